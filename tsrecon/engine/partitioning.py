"""Put rows in groups in linear time, by counting sort, keeping their order within each group."""

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, unsigned

_HIGHEST = 2**63 - 1


def counting_sort(codes: Array, count: int) -> tuple[Array, Array]:
    """The positions of `codes` in sorted order, and the `count + 1` bounds of each code's positions among those.

    Every code must be from 0 to `count - 1`.
    """
    order, bounds = np.empty(len(codes), np.int64), np.zeros(count + 1, np.int64)
    _sort(len(codes), np.ascontiguousarray(codes, np.int32), bounds[1:], order)
    return order, bounds


def by_range(values: Array, edges: Array) -> tuple[Array, Array]:
    """`counting_sort` by the range that each value is in. The sorted int64 `edges` start all ranges but the first."""
    ranges = np.empty(len(values), np.int32)
    _find_ranges(len(values), np.ascontiguousarray(values, np.int64), edges, ranges)
    return counting_sort(ranges, len(edges) + 1)


@kernel
def _find_ranges(count: int, values: Array, edges: Array, ranges: Array) -> None:
    """A binary search, which is skipped while the values stay in one range."""
    found, lowest, highest = 0, 0, -1
    for row in range(count):
        value = at(values, row)
        if value < lowest or value > highest:
            found, stop = 0, len(edges)
            while found < stop:
                middle = found + stop >> 1
                found, stop = (middle + 1, stop) if at(edges, middle) <= value else (found, middle)
            lowest = at(edges, found - 1) if found else -_HIGHEST
            highest = at(edges, found) - 1 if found < len(edges) else _HIGHEST
        ranges[row] = found


@kernel
def _sort(count: int, codes: Array, cursors: Array, order: Array) -> None:
    """Leave each code's cursor at the end of its positions."""
    for row in range(count):
        cursors[unsigned(at(codes, row))] += 1
    filled = 0
    for code in range(len(cursors)):
        cursors[code], filled = filled, filled + at(cursors, code)
    for row in range(count):
        code = at(codes, row)
        place = at(cursors, code)
        order[unsigned(place)], cursors[unsigned(code)] = row, place + 1
