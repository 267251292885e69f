"""The one limit on what is unaccounted for: what a vendor lacks, and what could not be compared, add up."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from tsrecon.checks.outcome import UNACCOUNTED, Finding, Naming, Severity
from tsrecon.checks.wording import listed
from tsrecon.settings.thresholds import is_over_one_percent
from tsrecon.stamps.text import format_share


class Portion(NamedTuple):
    """One note's count of the events that are unaccounted for."""

    code: str
    events: int
    total: int

    @property
    def share(self) -> Fraction:
        return Fraction(self.events, max(self.total, 1))


class Unaccounted(Finding):
    code = UNACCOUNTED
    topic = "matching"

    vendor: str
    parts: tuple[Portion, ...]

    def wording(self, name: Naming) -> Iterator[str]:
        share = format_share(*sum((part.share for part in self.parts), Fraction()).as_integer_ratio())
        yield f"{share} of {name(self.vendor)}'s events are lacking or could not be compared, which is over 1%."
        parts = [f"{format_share(part.events, part.total)} as {part.code.replace('_', ' ')}" for part in self.parts]
        yield f"The notes count {listed(parts, most=len(parts))}."

    def figures(self) -> Mapping[str, Any]:
        return {"parts": [{"code": part.code, "count": part.events, "total": part.total} for part in self.parts]}


def unaccounted_findings(findings: Iterable[Finding]) -> Iterator[Finding]:
    """A finding for each vendor whose notes together leave over 1% unaccounted for.

    Several pairs see the same events, so each class of finding counts once, at its worst. One that is allowed does not.
    """
    worst: dict[str, dict[type, Portion]] = {}
    already_failing = set()
    for finding in findings:
        for vendor, events in finding.unaccounted.items():
            if finding.severity is not Severity.NOTE:
                already_failing.add(vendor)
            elif events and not finding.allowance:
                part, kinds = Portion(finding.code, events, finding.total), worst.setdefault(vendor, {})
                kinds[type(finding)] = max(kinds.get(type(finding), part), part, key=lambda each: each.share)
    for vendor in sorted(worst.keys() - already_failing):
        parts = tuple(sorted(worst[vendor].values(), key=lambda part: (-part.share, part.code)))
        if is_over_one_percent(*sum((part.share for part in parts), Fraction()).as_integer_ratio()):
            yield Unaccounted(
                severity=Severity.INCONCLUSIVE,
                vendors=(vendor,),
                count=sum(part.events for part in parts),
                total=max(part.total for part in parts),
                vendor=vendor,
                parts=parts,
            )
