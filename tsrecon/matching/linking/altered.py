"""Find events whose amounts differ between two aligned feeds, such as a wrong price.

Such an event leaves a gap of one length at one place in both feeds. So do two different losses side by side, and
the gaps are therefore matched only where there are far more of them than the feeds' losses would give.
"""

from collections.abc import Callable

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spans import numbers_in
from tsrecon.matching.content import MISSING, Alignment

LONGEST_GAP = 8
MOST_BY_CHANCE = 0.05
_SAMPLE_TICKS = 1_000


def match_altered(alignment: Alignment, bounds_a: Array, agree_in_part: Callable[[Array, Array], Array]) -> float:
    """Add the matches to the alignment, and return how many of them chance would explain."""
    starts, lengths = _gaps(alignment.a)
    other_gaps = len(_gaps(alignment.b)[0])
    before, after = alignment.a[starts - 1], alignment.a[starts + lengths]
    is_in_one_group = bounds_a.searchsorted(starts - 1, "right") == bounds_a.searchsorted(starts + lengths, "right")
    is_facing = (after - before - 1 == lengths) & (lengths <= LONGEST_GAP) & is_in_one_group
    facing = int(is_facing.sum())
    if not facing:
        return 0.0
    losses_side_by_side = 2 * (len(starts) - facing + 1) * (other_gaps - facing + 1) / len(alignment.a)
    by_chance = losses_side_by_side * _share_of_like_neighbours(alignment, agree_in_part)

    starts, lengths, before = starts[is_facing], lengths[is_facing], before[is_facing]
    in_a, in_b = numbers_in(starts, lengths), numbers_in(before + 1, lengths)
    # Two ticks that changed places face each other too, but the other feed has both their contents close by.
    is_unlike_any = (alignment.a[in_a] == MISSING) | (alignment.b[in_b] == MISSING)
    kept = (alignment.b[in_b] < 0) & is_unlike_any & agree_in_part(in_a, in_b)
    if by_chance > MOST_BY_CHANCE * kept.sum():
        return 0.0
    alignment.a[in_a[kept]], alignment.b[in_b[kept]] = in_b[kept], in_a[kept]
    return by_chance


def _share_of_like_neighbours(alignment: Alignment, agree_in_part: Callable[[Array, Array], Array]) -> float:
    """How often two successive events agree in part, and so would pass for one."""
    sample = np.arange(1, len(alignment.a), 1 + len(alignment.a) // _SAMPLE_TICKS)
    sample = sample[alignment.a[sample] >= 0]
    return (int(agree_in_part(sample - 1, alignment.a[sample]).sum()) + 1) / (len(sample) + 1)


def _gaps(partners: Array) -> tuple[Array, Array]:
    """The starts and lengths of the runs of unmatched ticks that have a match on either side."""
    unmatched = np.flatnonzero(partners < 0)
    starts = unmatched[np.diff(unmatched, prepend=-2) > 1]
    stops = unmatched[np.diff(unmatched, append=len(partners) + 1) > 1] + 1
    is_inside = (starts > 0) & (stops < len(partners))
    return starts[is_inside], (stops - starts)[is_inside]
