"""One fault, one finding: merge what several pairs, or several checks, have seen of the same thing."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tsrecon.checks.blame import Ground, Ruling
from tsrecon.checks.outcome import MINOR_NOTES, Finding, Naming, Severity
from tsrecon.checks.wording import listed
from tsrecon.report.attribution import is_minor, is_vendor_fault
from tsrecon.report.disputes import ThirdVendors, is_dispute
from tsrecon.report.verdict import rank
from tsrecon.settings import Settings
from tsrecon.stamps.text import counted

_ABOUT_PAIRS = ("skew", "coverage", "matching")
_CANNOT_TELL = "No third feed singles either out, so the data cannot tell which side is the cause."
_EARLIER = "{} is earlier than the others: it is faster, or its clock is early. That is laid to no vendor."
_FULLER = "The others lack them too: {} sends too many, or they too few. That is laid to no vendor."


class MinorNotes(Finding):
    code = MINOR_NOTES
    topic = "notes"

    kinds: tuple[str, ...]

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{self.count:,} notes cannot matter at these thresholds: {listed(self.kinds, most=len(self.kinds))}."


def one_per_fault(
    findings: Sequence[Finding], compared: Collection[tuple[str, str]], settings: Settings
) -> tuple[Finding, ...]:
    """The checks' findings, merged, laid to vendors and ranked. The verdict is the same before and after."""
    disputes = list(filter(is_dispute, findings))
    about_pairs = [each for each in findings if _is_about_pair(each) and not is_dispute(each)]
    alike = _grouped(about_pairs, _matter)
    merged = [
        *_settled(disputes, ThirdVendors(disputes, compared)),
        *(_merged(pairs, [vendor for each in pairs for vendor in each.implicates]) for pairs in alike),
        *(
            replace(each, laid_to=each.implicates)
            for each in findings
            if not (_is_about_pair(each) or is_dispute(each))
        ),
    ]
    merged = [each if is_vendor_fault(each, settings) else replace(each, laid_to=()) for each in merged]
    merged = list(_with_symptoms(sorted(merged, key=rank)))
    minor = [each for each in merged if is_minor(each, settings)]
    others = [each for each in merged if not is_minor(each, settings)]
    return (*sorted(_alike_together(others), key=rank), *_in_one_line(minor, settings))


def all_findings(result: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Those of a JSON result, in the order of the report's `all_findings`. Early results have no related ones."""
    return [*result["findings"], *(note for each in result["findings"] for note in each.get("related", ()))]


def _is_about_pair(finding: Finding) -> bool:
    return len(finding.vendors) == 2 and finding.topic in _ABOUT_PAIRS and finding.merges_with_similar


def _matter(finding: Finding) -> Hashable:
    """What several pairs' findings share if they are one. Each vendor that is singled out has its own."""
    whose = finding.implicates if len(finding.implicates) == 1 else bool(finding.implicates)
    return type(finding).__name__, finding.severity, whose


def _grouped(findings: Iterable[Finding], key: Callable[[Finding], Hashable]) -> list[list[Finding]]:
    groups: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(key(finding), []).append(finding)
    return list(groups.values())


def _settled(disputes: Iterable[Finding], referee: ThirdVendors) -> Iterator[Finding]:
    """One finding for each code and vendor, and one for each code's disputes that nothing settles."""
    ruled = [(each, referee.ruling(each)) for each in disputes]
    groups: dict[Hashable, list[Finding]] = {}
    rulings: dict[Hashable, Ruling] = {}
    for finding, ruling in sorted(ruled, key=lambda each: not each[1].laid_to):
        keys: list[Hashable] = [(finding.code, ruling.laid_to, ruling.ahead)]
        if ruling == Ruling():
            # What a pair cannot settle is more evidence against either of the two that has as grave a fault anyway.
            own: list[Hashable] = [
                known for vendor in finding.vendors if (known := (finding.code, (vendor,), None)) in groups
            ]
            keys = [key for key in own if groups[key][0].severity.order <= finding.severity.order] or keys
        for key in keys:
            groups.setdefault(key, []).append(finding)
            rulings.setdefault(key, ruling)
    return (_with_ruling(pairs, rulings[key]) for key, pairs in groups.items())


def _with_ruling(pairs: Sequence[Finding], ruling: Ruling) -> Finding:
    merged = _merged(pairs, ruling.laid_to, is_about_one=ruling.ahead is not None)
    if ruling.ahead is not None:
        return merged.remarked((_FULLER if merged.worse else _EARLIER).format(ruling.ahead))
    if ruling.ground is Ground.OTHER_VENDORS and not merged.worse:
        return merged.remarked(f"The other feeds single {ruling.vendor} out.")
    return merged.remarked(_CANNOT_TELL) if ruling == Ruling() and merged.severity is Severity.PROBLEM else merged


def _merged(pairs: Sequence[Finding], at_fault: Iterable[str], *, is_about_one: bool = False) -> Finding:
    """The first pair is the worst, and gives the count and the rows."""
    worst, laid_to = pairs[0], tuple(sorted(set(at_fault)))
    everyone = tuple(sorted({vendor for each in pairs for vendor in each.vendors}))
    others = [vendor for vendor in everyone if vendor not in worst.vendors]
    if others and (len(laid_to) == 1 or is_about_one):
        worst = worst.remarked(f"It shows against {listed(others)} too.")
    elif others:
        worst = worst.remarked(f"It shows in {counted(len(pairs) - 1, 'more pair')}, with {listed(others)}.")
    vendors = laid_to if laid_to and others else everyone
    return replace(worst, vendors=vendors, pairs=tuple(pairs) if pairs[1:] else (), laid_to=laid_to)


def _with_symptoms(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Put each finding that only shows another's fault again under that one."""
    by_vendors = {_whose(each[0]): each for each in _grouped(findings, _whose)}
    shown_again = {
        id(fault): [other for other in by_vendors.get(_whose(fault), ()) if _is_symptom(other, fault)]
        for fault in findings
    }
    symptoms = {id(other) for others in shown_again.values() for other in others}
    related: dict[int, list[Finding]] = {id(each): [] for each in findings if id(each) not in symptoms}
    placed = set(related)
    for root, own in related.items():
        waiting = list(shown_again[root])
        while waiting:
            if id(other := waiting.pop(0)) not in placed:
                placed.add(id(other))
                own.append(other)
                waiting += shown_again[id(other)]
    for finding in (each for each in findings if id(each) in related or id(each) not in placed):
        own = related.get(id(finding), [])
        # The headline of what follows from a fault would only say its cause again.
        remarks = (each.headline for each in own if not (each.is_addendum and each.follows_from(finding)))
        yield replace(finding.remarked(*remarks), related=tuple(own)) if own else finding


def _whose(finding: Finding) -> tuple[str, ...]:
    return finding.laid_to or finding.vendors


def _is_symptom(other: Finding, fault: Finding) -> bool:
    """A symptom is no graver than its fault, so the verdict can still be read off the findings that are listed."""
    is_graver = other.severity.order < fault.severity.order
    is_explained = fault.explains(other) or other.follows_from(fault)
    return other is not fault and not is_graver and not other.allowance and is_explained


def _alike_together(findings: Sequence[Finding]) -> Iterator[Finding]:
    """One finding that many vendors get is told once."""

    def kind(finding: Finding) -> Hashable:
        is_common = finding.max_unmerged is not None and finding.severity is not Severity.PROBLEM
        return (finding.code, finding.severity, bool(finding.laid_to)) if is_common else id(finding)

    for alike in _grouped(findings, kind):
        if len({each.vendors for each in alike}) > (alike[0].max_unmerged or 1):
            yield _gathered(alike)
        else:
            yield from alike


def _in_one_line(minor: Sequence[Finding], settings: Settings) -> Iterator[Finding]:
    kinds = tuple(dict.fromkeys(filter(None, (each.minor_as(settings.thresholds) for each in minor))))
    if len(minor) == 1:
        yield from minor
    elif len(kinds) == 1:
        yield _gathered(minor)
    elif minor:
        count = len(minor)
        yield MinorNotes(
            severity=Severity.NOTE, vendors=(), count=count, total=count, related=tuple(minor), kinds=kinds
        )


def _gathered(alike: Sequence[Finding]) -> Finding:
    first = alike[0]
    vendors = sorted({vendor for each in alike for vendor in each.vendors})
    others = [vendor for vendor in vendors if vendor not in first.vendors]
    more = f"The like holds for {listed(others)}." if others else f"{len(alike):,} such notes in all."
    return replace(
        first.remarked(more),
        vendors=tuple(vendors),
        laid_to=tuple(sorted({vendor for each in alike for vendor in each.laid_to})),
        related=(*first.related, *(note for each in alike[1:] for note in (replace(each, related=()), *each.related))),
    )
