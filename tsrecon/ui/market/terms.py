"""Controls for the terms that a contract or a regulator sets."""

from collections.abc import Mapping
from functools import partial
from itertools import permutations

import streamlit as st

from tsrecon.checks.outcome import Finding
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import spell_duration
from tsrecon.ui import state
from tsrecon.ui.controls import assign, setting_widget
from tsrecon.ui.text import escape_markdown, note
from tsrecon.ui.wording import LABELS

_CODES = ("latency_breach", "latency_unchecked", "causality", "causality_unchecked")


def is_about_terms(finding: Finding) -> bool:
    return finding.code in _CODES


def draw_terms(report: TimestampReconciliationReport) -> None:
    thresholds = report.settings.thresholds
    limits_ns, measured = dict(thresholds.max_latency), [each.vendor for each in report.health.vendor_latencies()]
    if measured or "" in limits_ns:
        _limit_control("", limits_ns)
    else:
        note("No latency limit can be set.", help="It needs a file with both an event stamp and a receive stamp.")
    if own := sorted({*limits_ns, *(measured if len(report.vendors) > 1 else [])} - {""}):
        with st.popover("Set it for one vendor", width="stretch"):
            for vendor in own:
                _limit_control(vendor, limits_ns)
    if len(report.vendors) > 1:
        setting_widget(
            st.multiselect,
            LABELS["precedes"],
            "precedes",
            list(thresholds.precedes),
            lambda pairs: state.update_settings(precedes=pairs or None),
            options=list(permutations(report.vendors, 2)),
            format_func=" before ".join,
            placeholder="No order is required",
            select_all=False,
            help="No record of the second may be stamped before the first one's, as a fill before its order.",
        )


def _limit_control(vendor: str, limits_ns: Mapping[str, int]) -> None:
    setting_widget(
        st.text_input,
        escape_markdown(f"{LABELS['max_latency']} of {vendor}" if vendor else LABELS["max_latency"]),
        f"latency limit {vendor}".strip(),
        spell_duration(limits_ns[vendor]) if vendor in limits_ns else "",
        partial(assign, "max_latency", vendor),
        placeholder="the same as for all" if vendor else "such as 50ms",
    )
