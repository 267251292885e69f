"""Free the seeded links that may be wrong, so that they are scored."""

from tsrecon.engine.kernels import at, inlined, kernel
from tsrecon.matching.alignment.links import ALTERED, ANCHORED, MISSING, Links
from tsrecon.matching.alignment.seeds import STRETCH
from tsrecon.matching.alignment.sides import OMITTED, PRICE, SIZE, Side, differences


def free_doubtful_ends(a: Side, b: Side, links: Links) -> None:
    """A segment may have gone a tick too far, into ticks that only look alike, so its ends are freed.

    So are ticks that differ in some part, unless a whole stretch differs in that way.
    """
    _free_doubtful_ends(len(a.ns), a, b, links)


@kernel
def _free_doubtful_ends(_count: int, a: Side, b: Side, links: Links) -> None:
    for group in range(len(a.bounds) - 1):
        first, group_stop = at(a.bounds, group), at(a.bounds, group + 1)
        while first < group_stop:
            if at(links.a, first) < 0:
                first += 1
                continue
            parts = differences(a, first, b, at(links.a, first))
            last = _last_of_segment(a, b, links, first, group_stop, parts)
            first_b, last_b = at(links.a, first), at(links.a, last)
            is_no_stretch = last_b + 1 - first_b < STRETCH
            if (parts and is_no_stretch) or (first == last and at(a.repetition, first) == OMITTED):
                for row in range(first, last + 1):
                    _free(links, row)
            if first > a.bounds[group] or first_b > b.bounds[group]:
                _free_end(a, links, first, last + 1, 1, parts)
            if last + 1 < group_stop or last_b + 1 < b.bounds[group + 1]:
                _free_end(a, links, last, first - 1, -1, parts)
            for row in range(first, last + 1 if parts & (PRICE | SIZE) else 0):
                links.notes[row] |= ALTERED if links.a[row] >= 0 else 0
            first = last + 1


@inlined
def _last_of_segment(a: Side, b: Side, links: Links, first: int, stop: int, parts: int) -> int:
    """A segment links each of b's ticks in turn, with the same parts differing.

    It skips what b leaves out by design, unless the sizes differ: the skipped tick may then be one of several fills.
    """
    last, next_b = first, at(links.a, first) + 1
    for row in range(first + 1, stop):
        if at(links.a, row) == next_b and differences(a, row, b, next_b) == parts:
            last, next_b = row, next_b + 1
        elif at(links.a, row) >= 0 or at(a.repetition, row) != OMITTED or parts & SIZE:
            break
    return last


@inlined
def _free_end(a: Side, links: Links, end: int, stop: int, direction: int, ignored_parts: int) -> None:
    """Free the ticks that are like the one at this end, in the parts that the segment agrees in."""
    row = end
    while row != stop and not links.notes[row] & ANCHORED:
        is_skipped = links.a[row] < 0 and a.repetition[row] == OMITTED
        if not is_skipped and differences(a, row, a, end) & ~ignored_parts:
            break
        _free(links, row)
        row += direction


@inlined
def _free(links: Links, row: int) -> None:
    if links.a[row] >= 0:
        links.b[links.a[row]] = MISSING
        links.a[row] = MISSING
