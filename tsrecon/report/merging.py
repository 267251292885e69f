"""One fault, one finding: merge what several pairs, or several checks, have seen of the same thing."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tsrecon.checks.clocks.queries import CLOCK_CODES
from tsrecon.checks.outcome import MINOR_NOTES, Finding, Severity
from tsrecon.checks.skew.queries import PairSkew
from tsrecon.checks.wording import listed
from tsrecon.report.attribution import is_minor, is_vendor_fault
from tsrecon.report.disputes import Referee, Ruling, is_dispute
from tsrecon.report.verdict import rank
from tsrecon.settings import Settings
from tsrecon.stamps.text import counted

_ABOUT_PAIRS = ("skew", "coverage", "matching")
_MOST_ALIKE_NOTES = 3
_CANNOT_TELL = "No third feed singles either out, so the data cannot tell which side is the cause."
_MINOR_WORDS = {
    "basis_anomaly": "unusual basis",
    "float_damage": "digits lost in a float",
    "halted_ticks": "ticks in a halt",
    "min_trade_size": "trades under the minimum size",
    "missing_events": "ragged edges",
    "negative_latency": "slightly negative latency",
    "padded_precision": "padded digits",
    "tick_size": "prices off the tick size",
}
_AHEAD = {
    "skew_breach": "{} is earlier than the others: it is faster, or its clock is early. That is laid to no vendor.",
    "missing_events": "The others lack them too: {} sends too many, or they too few. That is laid to no vendor.",
}


def one_per_fault(
    findings: Sequence[Finding], skews: Mapping[tuple[str, str], PairSkew], settings: Settings
) -> tuple[Finding, ...]:
    """The checks' findings, merged, laid to vendors and ranked. The verdict is the same before and after."""
    about_pairs = [each for each in findings if _is_about_pair(each) and not is_dispute(each)]
    merged = [
        *_settled(filter(is_dispute, findings), Referee(findings, skews)),
        *map(_same_in_pairs, _grouped(about_pairs, lambda each: (each.code, each.severity, bool(each.implicates)))),
        *(each for each in findings if not _is_about_pair(each)),
    ]
    merged = list(_with_symptoms([_with_blame(each, settings) for each in sorted(merged, key=rank)]))
    minor = [each for each in merged if is_minor(each, settings)]
    others = [each for each in merged if not is_minor(each, settings)]
    return (*sorted(_alike_notes_together(others), key=rank), *_in_one_line(minor))


def all_findings(result: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Those of a JSON result, in the order of the report's `all_findings`. Early results have no related ones."""
    return [*result["findings"], *(note for each in result["findings"] for note in each.get("related", ()))]


def _is_about_pair(finding: Finding) -> bool:
    """The clock check asks the third feeds itself, since one pair can show several faults of one code."""
    return len(finding.vendors) == 2 and finding.topic in _ABOUT_PAIRS and finding.code not in CLOCK_CODES


def _grouped(findings: Iterable[Finding], key: Callable[[Finding], Hashable]) -> list[list[Finding]]:
    groups: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(key(finding), []).append(finding)
    return list(groups.values())


def _same_in_pairs(pairs: Sequence[Finding]) -> Finding:
    return _merged(pairs, Ruling(tuple(sorted({vendor for each in pairs for vendor in each.implicates}))))


def _settled(disputes: Iterable[Finding], referee: Referee) -> Iterator[Finding]:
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
    return (_merged(pairs, rulings[key]) for key, pairs in groups.items())


def _merged(pairs: Sequence[Finding], ruling: Ruling) -> Finding:
    """The first pair is the worst, and gives the count and the rows."""
    worst, sentences = pairs[0], []
    everyone = sorted({vendor for each in pairs for vendor in each.vendors})
    others = [vendor for vendor in everyone if vendor not in worst.vendors]
    if others and (len(ruling.laid_to) == 1 or ruling.ahead):
        sentences.append(f"It shows against {listed(others)} too.")
    elif others:
        sentences.append(f"It shows in {counted(len(pairs) - 1, 'more pair')}, with {listed(others)}.")
    if ruling.ahead:
        sentences.append(_AHEAD[worst.code].format(ruling.ahead))
    elif is_dispute(worst) and worst.code != "missing_events":
        if ruling.is_singled_out:
            sentences.append(f"The other feeds single {ruling.laid_to[0]} out.")
        elif not ruling.laid_to and worst.severity is Severity.PROBLEM:
            sentences.append(_CANNOT_TELL)
    return replace(
        worst.remarked(*sentences),
        vendors=ruling.laid_to if ruling.laid_to and others else tuple(everyone),
        pairs=tuple(pairs) if len(pairs) > 1 else (),
        laid_to=ruling.laid_to,
    )


def _with_blame(finding: Finding, settings: Settings) -> Finding:
    laid_to = (finding.laid_to or finding.implicates) if is_vendor_fault(finding, settings) else ()
    return replace(finding, laid_to=laid_to)


def _with_symptoms(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Put each note that only shows another finding's fault again under that finding."""
    faults = [each for each in findings if each.code in ("clock_step", "missing_events")]
    symptoms: dict[int, list[Finding]] = {}
    rest = []
    for finding in findings:
        if fault := next((each for each in faults if _is_symptom(finding, each)), None):
            symptoms.setdefault(id(fault), []).append(finding)
        else:
            rest.append(finding)
    for finding in rest:
        own = symptoms.get(id(finding), [])
        yield replace(finding.remarked(*(each.message for each in own)), related=tuple(own)) if own else finding


def _is_symptom(note: Finding, fault: Finding) -> bool:
    if note.severity is not Severity.NOTE or note.allowance or note.vendors != (fault.laid_to or fault.vendors):
        return False
    if fault.explains(note):
        return True
    if note.code == "clock_drift":
        return note.is_addendum and "ppm_since" in fault.evidence
    return note.code in ("sequence_gap", "silence") and note.count <= len(fault.evidence.get("outages", ()))


def _alike_notes_together(findings: Sequence[Finding]) -> Iterator[Finding]:
    """One note that many vendors get is told once."""

    def kind(finding: Finding) -> Hashable:
        is_common = finding.severity is Severity.NOTE and finding.code not in CLOCK_CODES
        return (finding.code, bool(finding.laid_to)) if is_common else id(finding)

    for alike in _grouped(findings, kind):
        if len({each.vendors for each in alike}) > _MOST_ALIKE_NOTES:
            yield _gathered(alike)
        else:
            yield from alike


def _in_one_line(minor: Sequence[Finding]) -> Iterator[Finding]:
    codes = Counter(each.code for each in minor)
    if len(minor) == 1:
        yield from minor
    elif len(codes) == 1:
        yield _gathered(minor)
    elif minor:
        kinds = listed([_MINOR_WORDS[code] for code in codes], most=len(codes))
        yield Finding(
            code=MINOR_NOTES,
            severity=Severity.NOTE,
            topic="notes",
            vendors=(),
            count=len(minor),
            total=len(minor),
            message=f"{len(minor):,} notes cannot matter at these thresholds: {kinds}.",
            related=tuple(minor),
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
