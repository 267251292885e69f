"""The findings that concern one vendor, as it may read them, and its own status for each check."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from tsrecon.checks.outcome import Finding, Severity
from tsrecon.report import verdict
from tsrecon.tape.rows import Listing

if TYPE_CHECKING:
    from tsrecon.report.result import TimestampReconciliationReport

_OPEN = "The files cannot show which side is the cause, so this is laid to neither."
_FIGURES = ("rows", "accepted", "rejected", "excluded", "out_of_order_count", "repeats", "grid_ns")


@dataclass(frozen=True)
class VendorPoint:
    """A finding as one vendor reads it. `is_laid` says that the vendor is blamed; if not, the point is inconclusive.

    `other` is the vendor that it was measured against. That is for drawing charts, and is never written.
    """

    code: str
    checks: tuple[str, ...]
    severity: Severity
    is_laid: bool
    count: int
    total: int
    message: str
    other: str | None = field(repr=False)
    rows: Callable[[], Listing] | None = field(repr=False)


class VendorCopy:
    def __init__(self, report: "TimestampReconciliationReport", vendor: str) -> None:
        verdict.refuse_unknown_recipient(vendor, report.vendors)
        self._report, self.vendor = report, vendor
        self.own_rows = report.own_rows(vendor)

    @cached_property
    def points(self) -> tuple[VendorPoint, ...]:
        """The findings that concern the vendor, the gravest first."""
        points = (self._point(finding, is_laid) for finding, is_laid in self._findings())
        return tuple(sorted(points, key=lambda point: point.severity.order))

    @cached_property
    def checks(self) -> dict[str, str]:
        """The vendor's own status for each check, since the run's may be another vendor's doing."""
        report = self._report
        is_compared = any(self.vendor in pair for pair in report.skew.pairs)
        applies = {"precision": bool(report.feeds[self.vendor].required), "skew": is_compared, "coverage": is_compared}

        def status(check: str) -> str:
            found = verdict.verdict_of({point.severity for point in self.points if check in point.checks})
            was_made = applies.get(check, True) and report.checks[check].status != "not_checked"
            return found if was_made or found == "fail" else "not_checked"

        return {check: status(check) for check in report.checks}

    @property
    def verdict(self) -> str:
        return verdict.verdict_of({point.severity for point in self.points})

    def to_dict(self) -> dict[str, Any]:
        feed = self._report.feeds[self.vendor]
        shown = ("code", "severity", "is_laid", "count", "total", "message")
        return {
            "schema": self._report.schema,
            "for": self.vendor,
            "verdict": self.verdict,
            "checks": self.checks,
            "inputs": [{"file": name, "sha256": sha256} for name, sha256 in self.own_rows.hashes.items()],
            "feed": {name: feed[name] for name in _FIGURES},
            "findings": [{name: getattr(point, name) for name in shown} for point in self.points],
            "limits": verdict.LIMITS,
        }

    def _findings(self) -> Iterator[tuple[Finding, bool]]:
        """Each finding that concerns the vendor, and whether the vendor is blamed for it."""
        report, vendor = self._report, self.vendor
        blamed_for = [finding for each in report.attribution if each.vendor == vendor for finding in each.findings]
        for finding in blamed_for:
            yield self._as_seen(finding), True
            for symptom in finding.related:
                is_own = symptom.code != finding.code and (symptom.laid_to or symptom.vendors) == (vendor,)
                if is_own and (symptom.severity is not Severity.NOTE or not symptom.is_addendum):
                    yield self._as_seen(symptom), True
        for finding in report.findings:
            is_unsure = finding.severity is Severity.INCONCLUSIVE and vendor not in finding.laid_to
            if is_unsure or (finding.severity is Severity.PROBLEM and not finding.laid_to):
                seen = self._as_seen(finding)
                # Events that another vendor lacks, or a file that it did not send, are no matter for this one.
                if seen.worse in (None, vendor) and (vendor in seen.vendors or not seen.vendors):
                    yield seen, False

    def _as_seen(self, finding: Finding) -> Finding:
        """The vendor's own part of a merged finding, whose figures and rows may be another pair's."""
        parts = finding.pairs or [each for each in finding.related if each.code == finding.code]
        return next((each for each in parts if self.vendor in each.vendors), finding)

    def _point(self, finding: Finding, is_laid: bool) -> VendorPoint:
        other = seen_against(self._report, finding, self.vendor)
        is_open = not is_laid and finding.severity is Severity.PROBLEM
        return VendorPoint(
            code=finding.code,
            checks=finding.checks,
            severity=Severity.INCONCLUSIVE if is_open else finding.severity,
            is_laid=is_laid,
            count=finding.count,
            total=finding.total,
            message=_in_words(finding, self.vendor, is_open=is_open),
            other=other,
            rows=partial(self.own_rows.behind, finding) if finding.rows else None,
        )


def _in_words(finding: Finding, vendor: str, *, is_open: bool) -> str:
    """The finding's own wording, with no other vendor's name and no text from a file."""

    def name(text: str, instead: str = "another feed") -> str:
        return text if text == vendor else instead

    sentences = [each if each.startswith(vendor) else each[0].upper() + each[1:] for each in finding.wording(name)]
    if finding.allowance:
        sentences.append(f"The allowance is {finding.allowance}.")
    return " ".join([*sentences, _OPEN] if is_open else sentences)


def seen_against(report: "TimestampReconciliationReport", finding: Finding, vendor: str) -> str | None:
    """The vendor against which this one's finding was measured, if the two have a skew."""
    names = (finding.evidence.get("against", vendor), *finding.seen_between)
    return next((name for name in names if (min(name, vendor), max(name, vendor)) in report.skew.pairs), None)
