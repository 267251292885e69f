"""How fine are each vendor's stamps really, and is that fine enough?"""

from functools import partial

import streamlit as st

from tsrecon.charts import digits, precision
from tsrecon.settings.requirement import presets
from tsrecon.stamps.text import format_duration
from tsrecon.stamps.tiers import TIERS
from tsrecon.ui.controls import assign, setting_widget, view_choice, view_tabs
from tsrecon.ui.draw import draw, draw_section, draw_topic
from tsrecon.ui.state import remember, require_report
from tsrecon.ui.text import answer, note

st.title("Precision")
report = require_report()
section = remember(precision.section)
answer(section.answer)

required = report.settings.thresholds.requirement()
offered = {
    "": "No requirement",
    **{str(tier): tier.capitalize() for tier in TIERS},
    **{name: f"Preset {name} ({format_duration(preset.granularity_ns)})" for name, preset in presets().items()},
}
chosen = str(required or "")
control, about = st.columns([2, 3], gap="medium", vertical_alignment="bottom")
with control:
    setting_widget(
        st.selectbox, "Required precision", "required precision", chosen, partial(assign, "require", ""),
        options=list(offered | {chosen: chosen}), format_func=lambda name: offered.get(name, name),
        accept_new_options=True, help="A tier, a preset, or any step that you type, such as 100ns.",
    )  # fmt: skip
if required and (preset := required.preset):
    with about:
        note(f"{preset.description}. Source: {preset.source} ({preset.verified}). Only its step can be tested here.")

if view_tabs("precision view", ["Tiers", "Evidence by vendor"]) == "Tiers":
    for figure in section.figures:
        draw(figure)
else:
    vendors = [vendor for vendor, feed in report.feeds.items() if feed["accepted"]]
    vendor = view_choice("Vendor", "precision vendor", vendors, width=320)
    draw_section(remember(digits.sections)[vendors.index(vendor)])
    draw_topic("precision", "precision", "digits")
