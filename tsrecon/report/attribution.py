"""Which findings each vendor is blamed for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tsrecon.checks.outcome import Finding, Severity
from tsrecon.settings import Settings


@dataclass(frozen=True)
class Attribution:
    """A vendor, and the findings that it is blamed for, worst first."""

    vendor: str
    findings: tuple[Finding, ...]

    @property
    def codes(self) -> tuple[str, ...]:
        related = (note for finding in self.findings for note in finding.related if self.vendor in note.laid_to)
        return tuple(dict.fromkeys(finding.code for finding in (*self.findings, *related)))

    def to_dict(self) -> dict[str, Any]:
        return {"vendor": self.vendor, "codes": list(self.codes)}


def attribution_of(findings: Iterable[Finding]) -> tuple[Attribution, ...]:
    """One entry for each vendor that is blamed, in the order of their worst findings."""
    by_vendor: dict[str, list[Finding]] = {}
    for finding in findings:
        for vendor in finding.laid_to:
            # A note that many vendors get holds each one's own among its related ones.
            own = (note for note in finding.related if note.code == finding.code and vendor in note.laid_to)
            by_vendor.setdefault(vendor, []).append(next(own, finding))
    return tuple(Attribution(vendor, tuple(own)) for vendor, own in by_vendor.items())


def is_vendor_fault(finding: Finding, settings: Settings) -> bool:
    """Whether some vendor is to blame for this finding, whether or not it is known which."""
    if finding.severity is Severity.NOTE and (finding.allowance or is_minor(finding, settings)):
        return False
    return finding.severity is Severity.PROBLEM or finding.is_blamed_as_note


def is_minor(finding: Finding, settings: Settings) -> bool:
    """Whether this is a note that cannot matter at the chosen thresholds. One under an allowance always matters."""
    return finding.severity is Severity.NOTE and not finding.allowance and bool(finding.minor_as(settings.thresholds))
