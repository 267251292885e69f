"""Controls for which checks are wanted."""

import streamlit as st

from tsrecon.charts.verdict import CHECK_TITLES, is_skipped, skipped_in_words
from tsrecon.report import TimestampReconciliationReport
from tsrecon.ui import state
from tsrecon.ui.controls import setting_widget
from tsrecon.ui.text import answer
from tsrecon.ui.wording import LABELS


def skip_control(report: TimestampReconciliationReport) -> None:
    setting_widget(
        st.multiselect,
        LABELS["skip"],
        "skipped checks",
        list(report.settings.thresholds.skip),
        lambda checks: state.update_settings(skip=checks or None),
        options=list(CHECK_TITLES),
        format_func=CHECK_TITLES.get,
        placeholder="None",
        select_all=False,
        help="A skipped check does not count towards the verdict, and every report says that it was skipped.",
    )


def stop_if_skipped(report: TimestampReconciliationReport, check: str) -> None:
    """If this check is skipped, say so, offer to run it, and stop the page."""
    if not is_skipped(report, check):
        return
    others = [name for name in report.settings.thresholds.skip if name != check]
    answer(skipped_in_words(check))
    st.button("Run this check", on_click=state.update_settings, kwargs={"skip": others or None})
    st.stop()
