"""Distribute records over partitions, so that those which may be one event lie together and fit a processor's cache."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.engine.spool import WORKING_SHARE, Spool, SpooledArray, repeated
from tsrecon.engine.workers import advance, in_order
from tsrecon.tape import Tape

_PARTITION_TICKS = 200_000
_MANY_VENDORS = 5
"""From here on a pair has few of a partition's ticks, and calls would cost more than the work that they do."""
MAX_PARTITIONS = 1024


def partition_count(tape: Tape) -> int:
    """How many partitions a tape gets: a power of two that depends on its counts of ticks and vendors alone."""
    size = _PARTITION_TICKS * (2 if len(tape.vendors) >= _MANY_VENDORS else 1)
    return min(1 << (tape.ticks // size).bit_length(), MAX_PARTITIONS)


class Partitionable(Protocol):
    """Some records that know their partitions."""

    def __len__(self) -> int: ...

    def columns(self) -> Sequence[SpooledArray]: ...

    def places(self, cursors: Array) -> Array:
        """Give each record the place at the cursor of its partition and vendor, and move that on; or -1, for none."""


class _Survey(NamedTuple):
    """A part's count of records for each partition and vendor, and each column's type and `only_value`."""

    counts: Array
    columns: list[tuple[np.dtype[Any], int | None]]


class Partitions:
    """Records in order of partition and vendor, put there by a counting sort.

    Records are partitioned a slab at a time. A run that needs several slabs keeps them in a scratch file.
    """

    def __init__(self, tape: Tape, parts: Sequence[Partitionable], *, count: int, width: int) -> None:
        """`width` is the number of columns."""
        self.count, self._shape = count, (count, len(tape.vendors))
        surveys = dict(zip(parts, in_order(self._survey, parts), strict=True))
        by_column = [[survey.columns[column] for survey in surveys.values()] for column in range(width)]
        dtypes = [np.result_type(np.uint8, *{dtype for dtype, _ in kinds}) for kinds in by_column]
        # A column that is one value throughout, as the low bits of whole-number keys are, need not be partitioned.
        values = [{value for _, value in kinds} for kinds in by_column]
        only_values = [own.pop() if len(own) == 1 else None for own in values]
        varying = [column for column, value in enumerate(only_values) if value is None]
        record_bytes = sum(dtypes[column].itemsize for column in varying)
        working_bytes = tape.spool.memory_bytes * WORKING_SHARE
        fits = sum(map(len, parts)) * record_bytes <= tape.spool.free_bytes + working_bytes
        groups = [list(parts)] if fits else list(_fitting(parts, working_bytes / record_bytes))
        keep = SpooledArray if len(groups) == 1 else Spool(0).put
        self._slabs: list[tuple[list[SpooledArray], Array]] = []
        # The last place takes the records that have none.
        places = max(sum(map(len, group)) for group in groups) + 1
        room = {column: np.empty(places, dtypes[column]) for column in varying}
        for group in groups:
            bounds = self._distribute(group, [surveys[part].counts for part in group], room)
            columns = [
                keep(room[column][: bounds[-1]]) if value is None else repeated(value, bounds[-1], dtypes[column])
                for column, value in enumerate(only_values)
            ]
            self._slabs.append((columns, bounds))
            advance("Sorting by event", len(self._slabs) / len(groups))

    def size(self, partition: int) -> int:
        vendors = self._shape[1]
        return sum(int(bounds[(partition + 1) * vendors] - bounds[partition * vendors]) for _, bounds in self._slabs)

    def take(self, partition: int) -> tuple[list[Array], Array]:
        """A partition's columns, to change at will, by vendor and then in order; and where each vendor starts."""
        vendors = self._shape[1]
        edges = np.array([bounds[partition * vendors : (partition + 1) * vendors + 1] for _, bounds in self._slabs])
        slabs = [
            [column.read(edge[0], edge[-1]) for column in columns]
            for (columns, _), edge in zip(self._slabs, edges.tolist(), strict=True)
        ]
        edges -= edges[:, :1]
        if len(slabs) == 1:
            return slabs[0], edges[0]
        pieces = [
            (slab, slice(*edge[vendor : vendor + 2])) for vendor in range(vendors) for slab, edge in enumerate(edges)
        ]
        columns = [np.concatenate([column[slab][rows] for slab, rows in pieces]) for column in zip(*slabs, strict=True)]
        return columns, edges.sum(axis=0)

    def _survey(self, part: Partitionable) -> _Survey:
        counts = np.zeros(self._shape, np.int64)
        part.places(counts)
        return _Survey(counts.ravel().astype(np.int32), [(each.dtype, each.only_value) for each in part.columns()])

    def _distribute(self, parts: list[Partitionable], counts: list[Array], room: dict[int, Array]) -> Array:
        before = np.cumsum([np.zeros(self._shape, np.int64).ravel(), *counts], axis=0)
        bounds = np.concatenate([[0], before[-1].cumsum()])

        def scatter(position: int) -> None:
            part = parts[position]
            places, columns = part.places((bounds[:-1] + before[position]).reshape(self._shape)), part.columns()
            for column, into in room.items():
                # Unsigned, so that one loop is compiled for each width and not for each type.
                bits, values = f"u{into.itemsize}", np.ascontiguousarray(columns[column].read(), into.dtype)
                _scatter(len(places), values.view(bits), places, into.view(bits))

        list(in_order(scatter, range(len(parts))))
        return bounds


def _fitting(parts: Sequence[Partitionable], most_records: float) -> Iterator[list[Partitionable]]:
    group: list[Partitionable] = []
    size = 0
    for part in parts:
        if group and size + len(part) > most_records:
            yield group
            group, size = [], 0
        group.append(part)
        size += len(part)
    yield group


@kernel
def _scatter(count: int, values: Array, places: Array, into: Array) -> None:
    for row in range(count):
        into[at(places, row)] = values[row]
