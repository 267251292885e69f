"""The verdict, whom to call, and the one step that accepts how the feeds differ by design."""

import streamlit as st

from tsrecon.charts.calls import notices, whom_to_call
from tsrecon.charts.verdict import RULE, verdict_in_words
from tsrecon.checks.outcome import Severity
from tsrecon.report import TimestampReconciliationReport
from tsrecon.report.verdict import LIMITS
from tsrecon.ui.markup import verdict_html
from tsrecon.ui.remedies import remedy_button, remedy_in_words
from tsrecon.ui.text import for_this_page, note


def draw_verdict(report: TimestampReconciliationReport) -> None:
    lines = [verdict_in_words(report)]
    if report.verdict == "inconclusive":
        lines += [each.headline for each in report.findings if each.severity is Severity.INCONCLUSIVE][:1]
    if report.verdict == "fail" and not report.acceptance:
        lines.insert(0, whom_to_call(notices(report)))
    headline, *rest = map(for_this_page, filter(None, lines))
    st.html(verdict_html(report.verdict, headline, rest, help=f"{RULE} {LIMITS}"))
    if report.acceptance:
        note(f"If this is by design: {'; '.join(remedy_in_words(report.acceptance))}.")
        remedy_button(report.acceptance, "acceptance", label="Accept, and pass", type="primary")
