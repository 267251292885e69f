"""Which findings are something to tell a vendor, and what each vendor is to be told."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tsrecon.checks.outcome import Finding, Severity
from tsrecon.settings import Settings

_OURS_TO_FIX = ("no_matches", "keys_not_shared")
_COARSE_DIGITS = ("padded_precision", "float_damage")
_NOT_ABOUT_STAMPS = ("basis_anomaly", "tick_size", "min_trade_size", "halted_ticks")
_NEGLIGIBLE = 100
"""A step this many times smaller than the tightest skew threshold cannot matter to it."""


@dataclass(frozen=True)
class Attribution:
    """A vendor, and the findings that are laid to it, worst first."""

    vendor: str
    findings: tuple[Finding, ...]

    @property
    def codes(self) -> tuple[str, ...]:
        related = (note for finding in self.findings for note in finding.related if self.vendor in note.laid_to)
        return tuple(dict.fromkeys(finding.code for finding in (*self.findings, *related)))

    def to_dict(self) -> dict[str, Any]:
        return {"vendor": self.vendor, "codes": list(self.codes)}


def attribution_of(findings: Iterable[Finding]) -> tuple[Attribution, ...]:
    """Only the vendors that something is laid to, in the order of their worst findings."""
    by_vendor: dict[str, list[Finding]] = {}
    for finding in findings:
        for vendor in finding.laid_to:
            # A note that many vendors get holds each one's own among its related ones.
            own = (note for note in finding.related if note.code == finding.code and vendor in note.laid_to)
            by_vendor.setdefault(vendor, []).append(next(own, finding))
    return tuple(Attribution(vendor, tuple(own)) for vendor, own in by_vendor.items())


def is_vendor_fault(finding: Finding, settings: Settings) -> bool:
    """Whether this is something to tell a vendor, be it known which one or not."""
    if finding.code in _OURS_TO_FIX or not finding.vendors:
        return False
    if finding.severity is not Severity.NOTE:
        return finding.severity is Severity.PROBLEM or bool(
            finding.laid_to or (finding.implicates and len(finding.vendors) > 1)
        )
    if finding.allowance or is_minor(finding, settings):
        return False
    return (
        finding.is_worth_telling
        or finding.code in ("clock_step", "clock_drift", *_COARSE_DIGITS)
        or bool(finding.evidence.get("outages"))
    )


def is_minor(finding: Finding, settings: Settings) -> bool:
    """Whether this is a note that cannot matter at the chosen thresholds."""
    if finding.severity is not Severity.NOTE or finding.allowance:
        return False
    tightest_ns = min(limit_ns for _, limit_ns in settings.thresholds.max_skew)
    if finding.code in _COARSE_DIGITS:
        step_ns, required = finding.evidence["grid_ns"], settings.thresholds.requirement(finding.vendors[0])
        return _NEGLIGIBLE * step_ns <= tightest_ns and (required is None or step_ns <= required.step_ns)
    if finding.code == "negative_latency":
        return -finding.evidence["min_ns"] <= tightest_ns
    is_ragged_edge = finding.code == "missing_events" and not finding.count
    return is_ragged_edge or finding.code in _NOT_ABOUT_STAMPS
