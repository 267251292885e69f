"""One file: what was recognised, its first stamps beside their UTC reading, and the means to correct it."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from tsrecon.charts.model import Table
from tsrecon.feeds.plan import NO_KEY_IN_WORDS, Clock, Plan
from tsrecon.stamps import status, tiers
from tsrecon.stamps.scalar import parse_text
from tsrecon.tape.preview import Preview
from tsrecon.ui.controls import setting_widget
from tsrecon.ui.feeds.fields import FIELDS, draw_field
from tsrecon.ui.feeds.previews import FeedFile, names_of
from tsrecon.ui.feeds.profiles import draw_save_profile
from tsrecon.ui.feeds.visit import attempt, show_refusal
from tsrecon.ui.feeds.workspace import Workspace
from tsrecon.ui.markup import table_html, vendor_html
from tsrecon.ui.text import escape_markdown, for_this_page, note, plain, show_error
from tsrecon.ui.wording import CAPTURES, UNITS

_SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_CHARACTERS = 3, 30, 120
_PER_LINE = 4
_TERMS = "The clock is the column of times to audit. The event key, such as a trade id, pairs vendors' rows."


def draw_card(workspace: Workspace, file: FeedFile) -> None:
    with st.container(border=True):
        _draw_title(workspace, file)
        if earlier := workspace.namesake(file):
            with st.container(horizontal=True, vertical_alignment="center"):
                note(f"Another file here is called {earlier.source.name}, and both are kept.")
                st.button("Replace that file", f"replace {file.key}", on_click=workspace.replace_namesake, args=(file,))
        if file.error:
            show_error(file.error)
        elif file.plan:
            plain(_in_words(file.plan, file.preview), help=_TERMS)
            for guess in file.plan.guesses:
                st.info(escape_markdown(f"{for_this_page(guess)}."), icon=":material/help:")
        for question in file.preview.questions:
            message, answer = st.columns([2, 1], vertical_alignment="center")
            message.warning(escape_markdown(for_this_page(question)))
            with answer:
                draw_field(workspace, file, question.option, asked=question.choices)
        if file.preview.rows:
            _draw_readings(file)
        else:
            _draw_head(file)
        is_corrected = not names_of([file]).isdisjoint(workspace.settings.feeds)
        if file.preview.columns or is_corrected:
            fold = st.expander("Correct how it is read", key=f"correct {file.key}", on_change="rerun")
            if fold.open:
                with fold:
                    _draw_corrections(workspace, file, is_corrected)


def _draw_title(workspace: Workspace, file: FeedFile) -> None:
    vendors = sorted({each.vendor for each in workspace.files if not each.error})
    has_many = file.plan is not None and "vendor" in file.plan.roles
    vendor = "" if file.error or has_many else f"<b>{vendor_html(vendors, file.vendor)}</b> &nbsp; "
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(f'<p class="ts-answer">{vendor}{escape(file.source.name)}</p>')
        colour, icon = ("green", "check") if file.is_ready else ("red", "close") if file.error else ("orange", "help")
        st.badge(file.status, icon=f":material/{icon}:", color=colour)  # type: ignore[arg-type]
        st.button("Remove", f"remove {file.key}", on_click=workspace.remove, args=([file],), type="tertiary")


def _in_words(plan: Plan, shown: Preview) -> str:
    names, clock = plan.table.columns, plan.clock
    about_clock = [
        names[clock.column],
        clock.capture and f"stamped {CAPTURES[clock.capture]}",
        *_spelling(clock, shown),
    ]
    key = " + ".join(names[column] for column in plan.key) or NO_KEY_IN_WORDS
    scope = f", within each {' and '.join(plan.key_scope)}" if plan.key and plan.key_scope else ""
    vendors = f" Vendors: from column {names[plan.roles['vendor']]}." if "vendor" in plan.roles else ""
    layout = f"{plan.layout_title}. " if plan.layout_text else ""
    return f"{layout}Clock: {', '.join(filter(None, about_clock))}. Event key: {key}{scope}.{vendors}"


def _spelling(clock: Clock, shown: Preview) -> list[str | None]:
    """The unit, zone and date of the stamps, where they bear on how the first one is read."""
    kind = next((parse_text(row.raw)[1] for row in shown.rows if row.utc), status.EMPTY)
    if status.has_inferred_unit(kind) and clock.unit in (None, *tiers.UNITS):
        return [f"in {UNITS[clock.unit or tiers.UNITS[kind]]} since 1970 UTC"]
    if kind == status.INSTANT:
        return ["with its own UTC offset"]
    day = clock.date if kind != status.WALL_CLOCK else None
    return [clock.unit and f"in {UNITS[clock.unit]}", clock.zone and f"zone {clock.zone}", day and f"on {day}"]


def _draw_readings(file: FeedFile) -> None:
    read = [row for row in file.preview.rows if row.utc][:_SHOWN_ROWS]
    rejected = [row for row in file.preview.rows if not row.utc][:_SHOWN_ROWS]
    rows = [
        [str(row.line), row.raw, row.utc or f"Rejected: {for_this_page(row.problem)}", row.symbol, row.key]
        for row in sorted([*read, *rejected], key=lambda row: row.line)
    ]
    columns = ["Line", "Stamp as written", "Read as (UTC)", "Symbol", "Event key"]
    _draw_table(f"First stamps of {file.source.name}", columns, rows)


def _draw_head(file: FeedFile) -> None:
    if rows := file.preview.head[:_SHOWN_ROWS]:
        _draw_table(f"First rows of {file.source.name}", file.preview.columns[:_SHOWN_COLUMNS], rows)


def _draw_table(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    cells = [[cell[:_SHOWN_CHARACTERS] or None for cell in row[: len(columns)]] for row in rows]
    st.html(table_html(Table(title, columns, cells), ()))


def _draw_corrections(workspace: Workspace, file: FeedFile, is_corrected: bool) -> None:
    if file.preview.rows:
        _draw_head(file)
    sharing = len(workspace.sharing_choices(file))
    scope = f" All but the vendor, date and symbol hold for the {sharing:,} files of {file.vendor}." * (sharing > 1)
    note(f"Grey values were recognised; choose another to overrule one.{scope}")
    asked = {question.option for question in file.preview.questions}
    options = ["vendor", *(option for option in FIELDS if option not in asked)]
    for start in range(0, len(options), _PER_LINE):
        for option, column in zip(options[start:], st.columns(_PER_LINE), strict=False):
            with column:
                if option != "vendor":
                    draw_field(workspace, file, option)
                    continue
                setting_widget(
                    st.text_input,
                    "Vendor",
                    f"vendor of {file.key}",
                    file.source.vendor or "",
                    lambda name: workspace.rename(file, name),
                    placeholder=file.vendor,
                    help="Files with the same vendor are audited as one feed.",
                )
    if file.is_ready and file.plan:
        clocks, profile = st.columns(2, gap="large")
        with clocks:
            _draw_compare_clocks(workspace, file, file.plan)
        with profile:
            draw_save_profile(file, file.plan)
    if is_corrected:
        st.button("Undo my corrections", f"undo {file.key}", on_click=workspace.forget_choices, args=(file,))


def _draw_compare_clocks(workspace: Workspace, file: FeedFile, plan: Plan) -> None:
    names = [*(plan.table.columns[clock.column] for clock in plan.clocks), *plan.table.columns]
    others = [name for name in dict.fromkeys(names) if name != file.clock]
    key = f"other clock of {file.key}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Compare with another clock of this file",
            others,
            key=key,
            help="The file is taken twice, once on each clock, and matched by its event key.",
        )
        st.button(
            "Compare",
            f"compare {file.key}",
            disabled=not others,
            on_click=attempt,
            args=(key, lambda: workspace.compare_clocks(file, st.session_state[key])),
        )
    show_refusal(key)
