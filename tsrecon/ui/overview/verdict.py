"""The verdict, whom to call, and the one step that accepts how the feeds differ by design."""

import streamlit as st

from tsrecon.charts.calls import notices, whom_to_call
from tsrecon.charts.verdict import RULE, caveats_in_words, problems_in_words
from tsrecon.report import TimestampReconciliationReport
from tsrecon.report.verdict import LIMITS
from tsrecon.ui.markup import verdict_html
from tsrecon.ui.remedies import remedy_button, remedy_in_words
from tsrecon.ui.text import for_this_page, note


def draw_verdict(report: TimestampReconciliationReport) -> None:
    found, *rest = f"{problems_in_words(report)} found.", " ".join(caveats_in_words(report))
    if report.verdict == "inconclusive":
        found, rest = "Not all could be checked.", [report.findings[0].headline, *rest]
    elif report.verdict == "fail" and not report.acceptance and (call := whom_to_call(notices(report))):
        found, rest = call, [" ".join([found, *rest])]
    meaning = f"The verdict is against the thresholds chosen for this run. {RULE} {LIMITS}"
    st.html(verdict_html(report.verdict, found, list(map(for_this_page, rest)), help=meaning))
    if report.acceptance:
        note(f"If this is by design: {'; '.join(remedy_in_words(report.acceptance))}.")
        remedy_button(report.acceptance, "acceptance", label="Accept, and pass", type="primary")
