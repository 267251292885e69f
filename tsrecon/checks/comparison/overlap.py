"""Findings for when every vendor was compared with some other, and yet much was not compared."""

from collections.abc import Iterator, Sequence

from tsrecon.checks.comparison.findings import SeparateGroups, UnmatchedOnBothSides
from tsrecon.checks.outcome import Finding, Severity
from tsrecon.matching.pairing import Pair, families_of
from tsrecon.settings.thresholds import is_over_one_percent
from tsrecon.tape import Tape


def separate_groups(tape: Tape, measured: Sequence[Pair]) -> Iterator[Finding]:
    """The finding on groups of vendors that match among themselves, but not with each other."""
    families = families_of(len(tape.vendors), measured)
    members = (
        [vendor for vendor, own in zip(tape.vendors, families, strict=True) if own == each] for each in set(families)
    )
    groups = sorted(group for group in members if len(group) > 1)
    if len(groups) > 1:
        ticks = [sum(map(tape.ticks_of, group)) for group in groups]
        yield SeparateGroups(
            severity=Severity.INCONCLUSIVE,
            vendors=tuple(sorted(vendor for group in groups for vendor in group)),
            count=sum(ticks) - max(ticks),
            total=sum(ticks),
            groups=tuple(map(tuple, groups)),
        )


def unmatched_on_both_sides(pair: Pair) -> Finding | None:
    """The finding on events that both vendors have left over, which may be the same events under other keys.

    It is for when coverage is skipped, since nothing else would then report them.
    """
    count = min(pair.only_count(pair.a), pair.only_count(pair.b))
    total = pair.matched + count
    if not is_over_one_percent(count, total):
        return None
    names = (pair.a, pair.b)
    return UnmatchedOnBothSides(severity=Severity.INCONCLUSIVE, vendors=names, count=count, total=total, pair=names)
