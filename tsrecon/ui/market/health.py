"""The settings of feed health."""

import streamlit as st

from tsrecon.report import TimestampReconciliationReport
from tsrecon.settings.feed import NONE
from tsrecon.settings.market import MAX_SOURCES
from tsrecon.stamps.text import spell_duration
from tsrecon.ui.market.forms import apply
from tsrecon.ui.text import escape_markdown, note


def tune_health(report: TimestampReconciliationReport) -> None:
    market = report.settings.market
    plans = {each.plan.vendor: each.plan for each in report.tape.inputs}
    with st.form("health", border=False):
        with st.container(horizontal=True):
            shown = "" if market.silence_ns is None else spell_duration(market.silence_ns)
            silence = st.text_input("Longest usual pause", shown, placeholder="such as 30s", width=220)
            most = st.number_input("Sources to keep", 1, MAX_SOURCES, market.max_sources, width=220)
        note("Gaps are looked for only in a column that should rise by one, in each symbol or across the source.")
        feeds = {}
        with st.container(horizontal=True):
            for vendor, plan in plans.items():
                columns, now = (NONE, *plan.table.columns), plan.roles.get("sequence", -1) + 1
                chosen = st.selectbox(f"Counter of {escape_markdown(vendor)}", columns, now, width=220)
                if chosen != columns[now]:
                    feeds[vendor] = {"sequence": chosen}
        is_sent = st.form_submit_button("Apply")
    if is_sent:
        apply(health=market.health, silence=silence.strip() or None, max_sources=most, feeds=feeds)
