"""Finish the links that join several fills to one record."""

import numpy as np

from tsrecon.engine.kernels import Array, kernel
from tsrecon.matching.alignment.links import ADDS_UP, AVERAGED, HAS_REPEATS, REPEAT, Links
from tsrecon.matching.alignment.sides import COPY, Side


def settle_joins(a: Side, b: Side, links: Links, linked: Array) -> dict[str, tuple[Array, Array]]:
    """Mark the repeats among the fills, and return the records whose `size` or `price` their fills bear out.

    Each is given as the records of a and those of b. `linked` are the ticks of a at which a join may start.
    """
    in_a = linked[links.notes[linked] & ADDS_UP != 0]
    in_b = links.a[in_a]
    are_fills_in_a = (in_a + 1 < len(links.a)) & (links.a.take(in_a + 1, mode="clip") == in_b)
    has_repeats = links.notes[in_a] & HAS_REPEATS != 0
    for side, partners, firsts in ((a, links.a, in_a[has_repeats]), (b, links.b, in_b[has_repeats])):
        _mark_repeats(len(firsts), firsts.astype(np.int64), side.repetition, partners)
    is_averaged = links.notes[in_a] & AVERAGED != 0
    return {
        "size": (in_a[~are_fills_in_a], in_b[are_fills_in_a]),
        "price": (in_a[~are_fills_in_a & is_averaged], in_b[are_fills_in_a & is_averaged]),
    }


@kernel
def _mark_repeats(count: int, firsts: Array, repetition: Array, partners: Array) -> None:
    for join in range(count):
        record, row = partners[firsts[join]], firsts[join] + 1
        while row < len(partners) and partners[row] == record:
            if repetition[row] == COPY:
                partners[row] = REPEAT
            row += 1
