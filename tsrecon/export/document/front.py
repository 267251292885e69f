"""The first page, which someone who has never handled market data can read alone."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from tsrecon.charts.calls import notices, whom_to_call
from tsrecon.charts.verdict import is_skipped, kinds_in_words, reasons_in_words, verdict_in_words
from tsrecon.checks.outcome import Finding, Severity
from tsrecon.checks.wording import listed
from tsrecon.export.signoff import RETURNED, SUPERSEDES, TOGETHER, SignOff, TrailEntry
from tsrecon.report import TimestampReconciliationReport
from tsrecon.report.verdict import LIMITS
from tsrecon.stamps.text import counted, format_duration

QUESTIONS = {
    "rows": "Could every record be read?",
    "order": "Are the records in time order?",
    "precision": "Are the times as fine as required?",
    "skew": "Do the vendors agree on when each event happened?",
    "coverage": "Does every vendor have every event, once?",
}
TERMS = (
    "A tick is one vendor's record of one market event, such as a trade; its stamp is the time written on it. Skew is "
    "the gap between two vendors' stamps for the same event, which is matched by its id or content. A median is the "
    "middle value. A threshold is the most skew that the preparer allows. "
    "UTC is the world's standard time. A tick is late if it "
    "comes after one with a later stamp. A feed's grid is the smallest step in which its stamps move. A second holds "
    "a thousand ms (milliseconds), a million µs (microseconds) and a billion ns (nanoseconds). A drift of "
    "1 ppm adds 1 µs each second."
)
_MAX_VENDORS = 6
# What is left of the page for findings, in lines of about this many characters.
_FINDING_LINES, _LINE = 19, 88
_SCOPE_LINES = _CORRECTION_LINES = 3


@dataclass(frozen=True)
class Check:
    question: str
    status: str
    detail: str


@dataclass(frozen=True)
class Front:
    """The first page. `findings` are the gravest, as (severity, sentence), and `more` says what that leaves out.

    `reasons` say why a verdict is inconclusive, and what to do. `scope` says what the run covered. `run` names the
    saved run, if it is one. `decision` is what the reader is asked to decide.
    """

    subject: str
    verdict: str
    headline: str
    scope: str
    checks: Sequence[Check]
    findings: Sequence[tuple[str, str]]
    more: str
    status: str
    review: Sequence[str]
    terms: str
    limits: str
    result_hash: str
    reasons: Sequence[str] = ()
    run: str = ""
    decision: str = ""


def front_page(report: TimestampReconciliationReport, result: Mapping[str, Any], signoff: SignOff) -> Front:
    details = {topic: check.detail[:1].upper() + check.detail[1:] for topic, check in report.checks.items()}
    # How many events matched does not say why the times disagree.
    measured = [pair for pair in result["pairs"] if pair["breaches"] is not None and pair["median_ns"] is not None]
    if measured and not is_skipped(report, "skew"):
        details["skew"] += f"; {report.skew.too_far_in_words()}"
    checks = [
        Check(QUESTIONS[topic], check.status.replace("_", " "), details[topic])
        for topic, check in report.checks.items()
    ]
    reasons, scope = reasons_in_words(report), _scope(report)
    decision = _decision(report) if is_to_decide(signoff) else ""
    others = [finding for finding in report.findings if finding.message not in reasons]
    main = _main_findings(others, _FINDING_LINES - sum(map(_lines, [*reasons, scope, decision])))
    if left := kinds_in_words(finding for finding in others if all(finding is not each for each in main)):
        more = f"The rest of the report has {left} not shown here."
    else:
        more = "" if main else f"The checks that ran gave no {'other ' if reasons else ''}findings."
    return Front(
        subject=listed(report.vendors, _MAX_VENDORS, 40),
        verdict=report.verdict,
        headline=verdict_in_words(report),
        reasons=reasons,
        scope=scope,
        decision=decision,
        checks=checks,
        findings=[(str(finding.severity), finding.message) for finding in main],
        more=more,
        run=run_name(signoff),
        status=signoff.standing,
        review=review_lines(signoff),
        terms=TERMS,
        limits=LIMITS,
        result_hash=signoff.result_hash,
    )


def is_to_decide(signoff: SignOff) -> bool:
    return not signoff.review and not signoff.supersession


def _decision(report: TimestampReconciliationReport) -> str:
    if report.verdict == "pass":
        return "Whether the thresholds and the extent of the checks are enough to sign this result."
    if report.verdict == "inconclusive":
        return "Whether to have the run repeated with what it lacks, or to sign it knowing what was not checked."
    problems = sum(finding.severity is Severity.PROBLEM for finding in report.findings)
    which = "the problem" if problems == 1 else f"each of the {problems:,} problems"
    return f"Whether to accept or escalate {which}. {whom_to_call(notices(report))}".strip()


def fitting(findings: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """The first of these (severity, sentence) that the page has room for."""
    used = accumulate(_lines(message) for _, message in findings)
    return [finding for finding, lines in zip(findings, used, strict=True) if lines <= _FINDING_LINES - _SCOPE_LINES]


def _lines(text: str) -> float:
    """About how many lines a finding takes, with the space after it."""
    return 1.4 + len(text) // _LINE


def _main_findings(findings: Sequence[Finding], room: float) -> list[Finding]:
    """As many findings as fit, in their own order. The first of each code gets room before any second."""
    seen = Counter[str]()
    ranks = []
    for position, finding in enumerate(findings):
        earlier = seen[finding.code]
        ranks.append((earlier > 0, finding.severity is Severity.NOTE, earlier, position))
        seen[finding.code] += 1
    chosen: list[int] = []
    lines = 0.0
    for *_, position in sorted(ranks):
        lines += _lines(findings[position].message)
        if lines > room and (chosen or findings[position].severity is not Severity.PROBLEM):
            break
        chosen.append(position)
    return [findings[position] for position in sorted(chosen)]


def run_name(signoff: SignOff) -> str:
    return ": ".join(filter(None, [signoff.run_id and f"Run {signoff.run_id}", signoff.title]))


def review_lines(signoff: SignOff) -> list[str]:
    """Who did what. That a later run has replaced this one comes first, since it outweighs the rest."""
    preparer, review = signoff.preparer, signoff.review
    lines = []
    if later := signoff.supersession:
        by_run = later.subject.partition(",")[0]
        lines.append(f"Superseded {by_run}, saved by {_who(later)}. Rely on that run, not on this one.")
    lines.append(f"Prepared by {_who(preparer)}." if preparer else "No preparer is recorded: this is not a saved run.")
    corrections = (entry.comment for entry in signoff.entries if entry.action == SUPERSEDES and entry.comment)
    lines += [textwrap.shorten(text, _LINE * _CORRECTION_LINES, placeholder=" …") for text in corrections]
    if review is None:
        return [*lines, "Unreviewed: no one has signed or returned this result."]
    escalated = f" with {counted(len(signoff.escalations), 'finding')} escalated" if signoff.escalations else ""
    if review.action == RETURNED:
        act = f"Returned to the preparer{escalated}"
    else:
        act = f"{'Earlier signed' if later else 'Signed'}{escalated}: reviewed"
    _, together, others = review.subject.partition(f", {TOGETHER}")
    lines.append(f"{act} by {_who(review)}{together}{others}, for result {review.result_hash[:16]}.")
    return lines


def escalation_lines(signoff: SignOff) -> list[str]:
    """Each escalation, and what has been done about it."""
    lines = []
    for escalation in signoff.escalations:
        lines.append(f"Escalated {escalation.subject}: “{escalation.comment}”")
        for entry in signoff.follow_up(escalation):
            lines.append(f"{entry.action.capitalize()} by {entry.person} on {entry.at[:10]}: “{entry.comment}”")
    return lines


def _who(entry: TrailEntry) -> str:
    return f"{entry.person} ({how_known(entry)}) on {_to_the_second(entry.at)} UTC"


def how_known(entry: TrailEntry) -> str:
    return "signed in" if entry.authenticated else "self-declared"


def _to_the_second(instant: str) -> str:
    return f"{instant[:10]} at {instant[11:19]}"


def _scope(report: TimestampReconciliationReport) -> str:
    text, thresholds = f"Covered: {report.covered}", report.settings.thresholds
    if report.skew_pairs_evaluated and not is_skipped(report, "skew"):
        text += f" Two vendors' times for one event may differ by up to {format_duration(thresholds.max_skew_ns())}"
        text += ", or by the threshold set for that pair." if len(thresholds.max_skew) > 1 else "."
    return text
