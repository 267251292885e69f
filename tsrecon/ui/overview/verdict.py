"""The verdict, whom to call, and the one step that accepts how the feeds differ by design."""

import streamlit as st

from tsrecon.charts.calls import notices, whom_to_call
from tsrecon.charts.verdict import RULE, caveats_in_words, problems_in_words
from tsrecon.checks.outcome import Severity
from tsrecon.report import TimestampReconciliationReport
from tsrecon.report.verdict import LIMITS
from tsrecon.ui.markup import verdict_html
from tsrecon.ui.remedies import remedy_button, remedy_in_words
from tsrecon.ui.text import for_this_page, note


def draw_verdict(report: TimestampReconciliationReport) -> None:
    in_the_way = [finding for finding in report.findings if finding.severity is not Severity.NOTE]
    count, caveats = f"{problems_in_words(report)} found.", caveats_in_words(report)
    call = "" if report.acceptance else whom_to_call(notices(report))
    if report.verdict == "inconclusive":
        found, rest = "Not all could be checked.", [in_the_way[0].headline, " ".join(caveats)]
    elif report.verdict == "fail" and call:
        found, rest = call, [" ".join([count, *caveats])]
    else:
        found, rest = count, [*(finding.headline for finding in in_the_way[:1]), " ".join(caveats)]
    meaning = f"The verdict is against the thresholds chosen for this run. {RULE} {LIMITS}"
    st.html(verdict_html(report.verdict, found, list(map(for_this_page, rest)), help=meaning))
    if report.acceptance:
        note(f"If this is by design: {'; '.join(remedy_in_words(report.acceptance))}.")
        remedy_button(report.acceptance, "acceptance", label="Accept, and pass", type="primary")
