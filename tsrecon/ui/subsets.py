"""Controls for which vendors are meant to hold only a part of the events, and by what rule."""

from functools import partial

import streamlit as st

from tsrecon.report import TimestampReconciliationReport
from tsrecon.settings.subset import GRAMMAR, spelled
from tsrecon.ui import state
from tsrecon.ui.controls import setting_widget
from tsrecon.ui.text import escape_markdown
from tsrecon.ui.wording import LABELS


def subset_control(report: TimestampReconciliationReport) -> None:
    declared = _declared()
    setting_widget(
        st.multiselect,
        LABELS["subset"],
        "subset vendors",
        list(declared),
        _choose_vendors,
        options=report.vendors,
        placeholder="None",
        select_all=False,
        help="With a rule, such a vendor must have the events that the rule gives. An outage counts either way.",
    )
    for vendor, rule in declared.items():
        setting_widget(
            st.text_input,
            escape_markdown(f"Rule of {vendor}"),
            f"subset rule {vendor}",
            rule,
            partial(_set_rule, vendor),
            placeholder="Any part will do",
            help=escape_markdown(f"Write {GRAMMAR}. Join several with 'and'."),
        )


def _declared() -> dict[str, str]:
    return {vendor: spelled(rules) for vendor, rules in state.settings().thresholds.subset}


def _choose_vendors(vendors: list[str]) -> None:
    state.update_settings(subset={vendor: _declared().get(vendor, "") for vendor in vendors} or None)


def _set_rule(vendor: str, rule: str) -> None:
    state.update_settings(subset=_declared() | {vendor: rule.strip()})
