"""The words that stand beside a verdict, on the screen and in print."""

from collections import Counter
from collections.abc import Iterable

from tsrecon.checks.outcome import Finding, Severity
from tsrecon.checks.wording import listed
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted, format_duration

CHECK_TITLES = {"rows": "Rows", "order": "Ordering", "precision": "Precision", "skew": "Skew", "coverage": "Coverage"}
RULE = (
    "One problem makes the verdict fail. With none, an inconclusive finding keeps it from passing, since something "
    "that matters could not be checked. A note does neither."
)
_NOUNS = {Severity.PROBLEM: "problem", Severity.INCONCLUSIVE: "inconclusive finding", Severity.NOTE: "note"}
_MAX_REASONS = 3


def kinds_in_words(findings: Iterable[Finding]) -> str:
    """`2 problems, 1 inconclusive finding and 4 notes`, or nothing if there are none."""
    counts = Counter(finding.severity for finding in findings)
    return listed([counted(counts[severity], noun) for severity, noun in _NOUNS.items() if counts[severity]])


def verdict_in_words(report: TimestampReconciliationReport) -> str:
    if report.verdict == "inconclusive":
        first = "Neither a pass nor a fail: something that matters could not be checked."
    else:
        first = f"{problems_in_words(report)} found against the thresholds chosen for this run."
    return " ".join([first, *caveats_in_words(report)])


def problems_in_words(report: TimestampReconciliationReport) -> str:
    problems = sum(finding.severity is Severity.PROBLEM for finding in report.findings)
    return counted(problems, "problem") if problems else "No problem"


def caveats_in_words(report: TimestampReconciliationReport) -> list[str]:
    """What the verdict lets by, and what it does not cover."""
    allowed = sum(finding.severity is Severity.NOTE and bool(finding.allowance) for finding in report.findings)
    sentences = [f"Allowances cover {counted(allowed, 'finding')}."] if allowed else []
    thresholds = report.settings.thresholds
    if delays := [f"{vendor} {format_duration(ns)}" for vendor, ns in thresholds.expected_delay]:
        sentences.append(f"Expected to be late: {listed(delays)}.")
    wanted = {name: check.status for name, check in report.checks.items() if not is_skipped(report, name)}
    shortfalls = {
        "Checked only in part": [name for name, status in wanted.items() if status == "inconclusive"],
        "Not checked": [name for name, status in wanted.items() if status == "not_checked"],
        "Skipped on request": list(thresholds.skip),
    }
    for words, names in shortfalls.items():
        if names:
            sentences.append(f"{words}: {listed([CHECK_TITLES[name].lower() for name in names], len(names))}.")
    return sentences


def reasons_in_words(report: TimestampReconciliationReport) -> list[str]:
    """Why a run is inconclusive, each with its remedy. One cause that many vendors share does not hide another."""
    if report.verdict != "inconclusive":
        return []
    found = [finding for finding in report.findings if finding.severity is Severity.INCONCLUSIVE]
    first_of_kind = {finding.code: finding for finding in reversed(found)}
    found.sort(key=lambda finding: finding is not first_of_kind[finding.code])
    reasons: list[str] = [finding.message for finding in found[:_MAX_REASONS]]
    if left := len(found) - len(reasons):
        reasons.append(f"The findings give {counted(left, 'more reason')}.")
    return reasons


def is_skipped(report: TimestampReconciliationReport, check: str | None) -> bool:
    return check in report.settings.thresholds.skip


def skipped_in_words(check: str) -> str:
    return f"{CHECK_TITLES[check]} is skipped on request, so the verdict says nothing of it."
