"""Controls that show a setting and change it. The setting is the truth, so it survives moving between pages."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tsrecon.errors import SettingError, TsreconError
from tsrecon.settings.requirement import presets
from tsrecon.stamps.text import format_duration, spell_duration
from tsrecon.stamps.tiers import TIERS
from tsrecon.ui import state
from tsrecon.ui.text import escape_markdown, note, show_error
from tsrecon.ui.wording import LABELS, MATCHES

_EXACT_WIDTH = 76
_ROUND_DURATIONS_NS = (0, *(step * 10**power for power in range(3, 10) for step in (1, 2, 5)), 10**10)


class _RefusedValue(NamedTuple):
    message: str
    setting: Any


def _refusals() -> dict[str, _RefusedValue]:
    """The refused values, by control key. One is dropped when its control leaves the page."""
    refusals = st.session_state.get("refusals", {})
    st.session_state["refusals"] = {key: each for key, each in refusals.items() if key in st.session_state}
    return st.session_state["refusals"]


def current_refusals() -> dict[str, str]:
    """Why each control that holds a refused value was refused, by its key."""
    return {key: refusal.message for key, refusal in _refusals().items()}


def try_change(key: str, change: Callable[[], None], setting: Any = None) -> None:
    """Make a change from a control's callback.

    If it is refused, keep the reason until the control or `setting` changes.
    """
    _refusals().pop(key, None)
    try:
        change()
    except TsreconError as error:
        _refusals()[key] = _RefusedValue(error.message, setting)


def setting_widget(
    widget: Callable[..., Any], label: str, key: str, value: Any, apply: Callable[[Any], None], **details: Any
) -> None:
    """Show `value`, and call `apply` with a new one. If that is refused, say why.

    Refused text stays where it was typed, to be corrected. Any other control goes back to `value`.
    """
    is_box = widget in (st.text_input, st.text_area)
    refusal = _refusals().pop(key, None)
    if refusal and refusal.setting != value:
        refusal = None
    if refusal and (is_box or details.get("accept_new_options")):
        _refusals()[key] = refusal
    # Sending a box the text that it already has would wipe what is being typed in it.
    elif not is_box or st.session_state.get(key) != value:
        st.session_state[key] = value
    widget(label, key=key, on_change=lambda: try_change(key, lambda: apply(st.session_state[key]), value), **details)
    if refusal:
        show_error(refusal.message)


def threshold_control(*, is_compact: bool = False) -> None:
    _duration_control(
        "Threshold",
        "skew threshold",
        value_ns=state.settings().thresholds.max_skew_ns(),
        apply=partial(assign, "max_skew", ""),
        help="An event breaches when two vendors stamp it further apart than this. Exactly the threshold is no breach.",
        is_compact=is_compact,
    )


def tolerance_control(*, is_compact: bool = False) -> None:
    _duration_control(
        "Tolerance",
        "late tolerance",
        value_ns=state.settings().thresholds.late_tolerance_ns,
        apply=lambda text: state.update_settings(late_tolerance=text),
        help="A late tick counts only when it is later than this.",
        is_compact=is_compact,
    )


def _duration_control(
    label: str, key: str, *, value_ns: int, apply: Callable[[str], None], help: str, is_compact: bool
) -> None:
    """A slider of round durations, and a box for any other. `apply` is given text such as `2.5ms`.

    A compact control takes one line, with its label at the side.
    """

    def apply_typed(text: str) -> None:
        if not text.strip():
            raise SettingError(f"The {label.lower()} cannot be empty. It is still {format_duration(value_ns)}.")
        apply(text)

    def in_words(ns: int) -> str:
        return format_duration(ns) if ns in _ROUND_DURATIONS_NS else spell_duration(ns)

    with _control_line(label, is_compact=is_compact):
        setting_widget(
            st.select_slider,
            label,
            f"{key} slider",
            value_ns,
            lambda ns: apply(spell_duration(ns)),
            help=help,
            options=sorted({*_ROUND_DURATIONS_NS, value_ns}),
            format_func=in_words,
            label_visibility="collapsed" if is_compact else "visible",
        )
        setting_widget(
            st.text_input,
            f"Exact {label.lower()}",
            f"{key} exact",
            spell_duration(value_ns),
            apply_typed,
            label_visibility="collapsed",
            width=_EXACT_WIDTH if is_compact else "stretch",
        )


def _control_line(label: str, *, is_compact: bool) -> DeltaGenerator:
    if not is_compact:
        return st.container(gap=None)
    line = st.container(horizontal=True, vertical_alignment="center", key=f"compact-{label.lower()}")
    line.html(f'<p class="ts-note">{label}</p>', width="content")
    return line


def pair_threshold_control(a: str, b: str) -> None:
    own_ns = state.settings().thresholds.pair_max_skew_ns(a, b)
    setting_widget(
        st.text_input,
        "Threshold for this pair alone",
        "pair threshold",
        "" if own_ns is None else spell_duration(own_ns),
        partial(assign, "max_skew", (a, b)),
        placeholder="the same as for all",
    )


def expected_delay_controls(vendors: Sequence[str]) -> None:
    delays_ns = dict(state.settings().thresholds.expected_delay)
    label = LABELS["expected_delay"] + (f" ({len(delays_ns)} set)" if delays_ns else "")
    with st.popover(label, key="expected delays", width="stretch"):
        note("If a vendor is known to stamp later, say by how much. Its skew is then judged from there.")
        for vendor in vendors:
            setting_widget(
                st.text_input,
                escape_markdown(f"Expected delay of {vendor}"),
                f"expected delay {vendor}",
                spell_duration(delays_ns[vendor]) if vendor in delays_ns else "",
                partial(assign, "expected_delay", vendor),
                placeholder="none",
            )


def match_control() -> None:
    setting_widget(
        st.selectbox,
        "Match by",
        "match by",
        state.settings().market.match,
        lambda kind: state.update_settings(match=kind),
        options=list(MATCHES),
        format_func=MATCHES.get,
        help="The evidence that two rows are one event. By default each pair uses the strongest that it has: a shared "
        "key, then the venue's own stamp, then the order of prices and sizes.",
    )


def requirement_control(label: str, vendor: str = "", *, is_compact: bool = False) -> None:
    """Draw the choice of required precision for one vendor or, with no `vendor`, for all the others."""
    offered = {
        "": "The same as for all" if vendor else "No requirement",
        **{str(tier): tier.capitalize() for tier in TIERS},
        **{name: f"Preset {name} ({format_duration(preset.granularity_ns)})" for name, preset in presets().items()},
    }
    chosen = str(dict(state.settings().thresholds.require).get(vendor) or "")
    with _control_line("Required", is_compact=is_compact):
        setting_widget(
            st.selectbox,
            escape_markdown(label),
            f"required precision {vendor}".strip(),
            chosen,
            partial(assign, "require", vendor),
            options=list(offered | {chosen: chosen}),
            format_func=lambda name: offered.get(name, name),
            accept_new_options=True,
            help="A tier, a preset, or any step that you type, such as 100ns.",
            label_visibility="collapsed" if is_compact else "visible",
        )


def assign(option: str, name: str | tuple[str, str], value: str | None) -> None:
    """Change one entry of an option such as `max_skew` or `allow`, or remove it. The name '' stands for all."""
    entries = state.settings().thresholds.to_options().get(option, [])
    state.update_settings(**{option: [*entries, {name: (value or "").strip() or None}]})


def view_choice(
    label: str, key: str, options: list[Any], widget: Callable[..., Any] = st.selectbox, **details: Any
) -> Any:
    """A choice of what to look at, which lasts for as long as it is on offer."""
    kept = st.session_state.get(f"{key} kept")

    def keep(choice: Any) -> None:
        st.session_state[f"{key} kept"] = choice

    choice = kept if kept in options else options[0]
    setting_widget(widget, label, key, choice, keep, options=options, **details)
    return choice


def view_tabs(key: str, views: list[str]) -> str:
    """Draw tabs, and return the chosen one. Unlike `st.tabs`, only that view is drawn, and `look_at` can set it."""
    return view_choice("View", key, views, st.segmented_control, required=True, label_visibility="collapsed")


def page_start(count: int, size: int, key: str) -> int:
    """The position of the first item to show, with a pager if they do not fit on one page."""
    pages = ceil(count / size)
    return size * (st.pagination(pages, max_visible_pages=5, key=f"{key} page of {pages}") - 1) if pages > 1 else 0


def look_at(key: str, choice: Any) -> None:
    """Set a `view_choice` from another page."""
    st.session_state[f"{key} kept"] = choice
