"""The report's attribution in words: which vendor to call, and what to say."""

from collections.abc import Sequence
from dataclasses import dataclass

from tsrecon.checks.outcome import Finding, Severity
from tsrecon.checks.wording import listed
from tsrecon.report import TimestampReconciliationReport
from tsrecon.report.attribution import is_vendor_fault


@dataclass(frozen=True)
class VendorNotice:
    """What to tell a vendor. If there are several `vendors`, the data cannot choose between them."""

    vendors: tuple[str, ...]
    has_problem: bool
    points: tuple[str, ...]


def notices(report: TimestampReconciliationReport) -> list[VendorNotice]:
    """What to tell each vendor, worst first, with one point for each kind of finding."""
    found = [_notice((each.vendor,), each.findings) for each in report.attribution]
    # A dispute between vendors that must all be called anyway adds nothing.
    called = {notice.vendors[0] for notice in found if notice.has_problem}
    disputes: dict[tuple[str, ...], list[Finding]] = {}
    for finding in report.findings:
        if is_vendor_fault(finding, report.settings) and not finding.laid_to and not called >= {*finding.vendors}:
            disputes.setdefault(finding.vendors, []).append(finding)
    found += [_notice(vendors, findings) for vendors, findings in disputes.items()]
    return sorted(found, key=lambda notice: (not notice.has_problem, len(notice.vendors)))


def _notice(vendors: tuple[str, ...], findings: Sequence[Finding]) -> VendorNotice:
    causes_first = sorted(findings, key=lambda finding: not finding.code.startswith("clock_"))
    worst_of_kind: dict[str, Finding] = {}
    for finding in causes_first:
        worst_of_kind.setdefault(finding.code, finding)
    return VendorNotice(
        vendors=vendors,
        has_problem=any(finding.severity is not Severity.NOTE for finding in findings),
        points=tuple(finding.message for finding in worst_of_kind.values()),
    )


def whom_to_call(found: list[VendorNotice]) -> str:
    names = [notice.vendors[0] for notice in found if notice.has_problem and len(notice.vendors) == 1]
    if names:
        return f"Call {listed(names, 6)}."
    if any(notice.has_problem for notice in found):
        return "The files cannot tell which side is the cause, so ask both."
    return "No vendor needs a call, but these points are worth a mention." if found else ""
