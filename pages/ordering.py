import streamlit as st

from tsrecon.charts import episodes, order
from tsrecon.ui.checks import stop_if_skipped
from tsrecon.ui.controls import setting_widget, tolerance_control, view_choice, view_tabs
from tsrecon.ui.draw import draw, draw_section, picture_and_controls
from tsrecon.ui.state import remember, require_report, update_settings
from tsrecon.ui.text import answer, note
from tsrecon.ui.wording import SCOPES

OFFERED_SCOPES = {"auto": "As each file is arranged"} | SCOPES

st.title("Ordering")
report = require_report("Do ticks arrive in the order of their stamps?")
stop_if_skipped(report, "order")
thresholds = report.settings.thresholds
summary = st.container()
picture, controls = picture_and_controls()

with controls:
    tolerance_control()
    setting_widget(
        st.selectbox,
        "Scope",
        key="order scope",
        value=thresholds.order or "auto",
        apply=lambda name: update_settings(order=None if name == "auto" else name),
        options=OFFERED_SCOPES,
        format_func=OFFERED_SCOPES.get,
        help="Which earlier ticks a tick is compared with: all in its file, those of its symbol, or those of all files "
        "interleaved by receive time, as a sequencer would see them.",
    )
    symbols = [None, *filter(None, report.tape.symbols)]
    symbol = view_choice(
        "Symbol", "ordering symbol", symbols, placeholder="All symbols", format_func=lambda name: name or "All symbols"
    )

section, causes = remember(order.section, symbol), remember(episodes.sections, symbol)
with summary:
    answer(section.answer, help=order.MEANING)
    if thresholds.order == "merged":
        note(f"In all: {report.checks['order'].detail}.")
    view = view_tabs("ordering view", ["Timeline", "Causes and remedies"]) if causes else "Timeline"
with picture:
    if view == "Timeline":
        for figure in section.figures or [order.timeline(report, report.vendors, symbol)]:
            draw(figure)
    else:
        for cause in causes:
            draw_section(cause)
