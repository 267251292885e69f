"""How much of each finding is tolerated."""

from functools import partial

import streamlit as st

from tsrecon.checks.outcome import Severity
from tsrecon.report import TimestampReconciliationReport, finding_codes
from tsrecon.settings.thresholds import split_allowed
from tsrecon.ui.controls import assign, setting_widget
from tsrecon.ui.text import escape_markdown, heading, note
from tsrecon.ui.wording import LABELS

_MEANING = (
    "A day of real ticks always has a few faults. Allow a count, such as 12, or a rate, such as 0.1%. Within it a "
    "finding is a note, and beyond it a problem. Every report shows the allowance."
)


def draw_allowances(report: TimestampReconciliationReport) -> None:
    allowed = {code: str(amount) for code, amount in report.settings.thresholds.allow}
    found = {each.code for each in report.findings if each.severity is not Severity.NOTE and each.is_allowable}
    heading(LABELS["allow"], 3, help=_MEANING)
    note("" if allowed or found else "There is nothing to allow.")
    with st.container(horizontal=True):
        for entry in sorted({*allowed, *found}):
            vendor, code = split_allowed(entry)
            setting_widget(
                st.text_input,
                f"Allowance for {code}" + f" of {escape_markdown(vendor)}" * bool(vendor),
                f"allow {entry}",
                allowed.get(entry, ""),
                partial(assign, "allow", entry),
                placeholder="such as 0.1%",
                help=escape_markdown(finding_codes()[code]),
                width=260,
            )
