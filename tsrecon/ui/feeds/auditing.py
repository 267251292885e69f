"""Say whether the files are ready, and audit them."""

import streamlit as st

from tsrecon.checks.wording import listed
from tsrecon.errors import FeedError, TsreconError
from tsrecon.messages import joined
from tsrecon.stamps.text import counted
from tsrecon.ui import state
from tsrecon.ui.controls import current_refusals, setting_widget
from tsrecon.ui.feeds.dated_names import offer_undated_names
from tsrecon.ui.feeds.filters import filters_in_words
from tsrecon.ui.feeds.previews import FeedFile
from tsrecon.ui.feeds.workspace import Workspace
from tsrecon.ui.text import answer, escape_markdown, note, show_error
from tsrecon.ui.visits import keeping_in_words
from tsrecon.ui.wording import CAPTURES, LABELS, PAGES

_MAX_NAMED = 5


def draw_audit_bar(workspace: Workspace) -> None:
    """Preview any new files, then draw the Audit button and its notes. Cancelling the previews stops the page."""
    if workspace.previews.unfinished == workspace.sources:
        with st.container(horizontal=True, vertical_alignment="center"):
            answer(f"Stopped before all {len(workspace.sources):,} files were looked at.")
            st.button("Go on", type="primary", on_click=workspace.previews.unfinished.clear)
            _draw_start_over(workspace)
        st.stop()
    bar = st.container(horizontal=True, vertical_alignment="center")
    with state.working():
        files = workspace.files
    ready = [file for file in files if file.is_ready]
    is_whole = len(ready) == len(files)
    with bar:
        answer(_readiness(files, ready), help=keeping_in_words())
        label = "Audit" if is_whole or not ready else f"Audit only the {counted(len(ready), 'ready file')}"
        is_asked = st.button(label, "audit", type="primary" if is_whole else "secondary", disabled=not ready)
        _draw_start_over(workspace)
    if state.current_report() is not None and not workspace.is_audited:
        note("The other pages show the earlier audit until you audit again.")
    if ready and not is_whole:
        note("An audit that leaves a file out names it, and cannot pass. Remove any file that does not belong.")
    if workspace.absent_files:
        _draw_absent_files(workspace)
    if filters := filters_in_words(workspace):
        note(f"Only a part is audited: {filters}.")
    market = workspace.settings.market
    tables = {"symbol mapping": market.symbol_map, "asset rule": market.assets, "data break": market.breaks}
    if in_force := [counted(len(table), noun) for noun, table in tables.items() if table]:
        note(f"The settings also hold {', '.join(in_force)}.")
    offer_undated_names(workspace)
    if workspace.unused_names():
        _draw_unused(workspace)
    if workspace.replaced:
        _draw_replaced(workspace)
    if unlike := _unlike_clocks(ready):
        st.info(escape_markdown(unlike))
    if is_asked and (refusals := current_refusals()):
        show_error(joined(["Nothing was audited. Correct or empty what was not understood.", *refusals.values()]))
    elif is_asked:
        _audit(workspace)


def _draw_unused(workspace: Workspace) -> None:
    names = listed(workspace.unused_names(), _MAX_NAMED)
    labels = ", ".join(f"“{LABELS.get(option, option)}”" for option in workspace.unused_options())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(escape_markdown(f"The settings for {names} fit no vendor or file here, and are not used: {labels}."))
        st.button("Forget them", on_click=workspace.forget_unused)


def _draw_replaced(workspace: Workspace) -> None:
    files = [file for file in workspace.files if file.source.name in workspace.replaced]

    def keep_both() -> None:
        for file in files:
            workspace.keep_both(file)

    names = listed([file.source.name for file in files], _MAX_NAMED)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info(escape_markdown(f"A later upload of the same name took the place of {names}."))
        st.button("Keep both", on_click=keep_both, help="For another vendor's file that happens to have this name.")


def _draw_absent_files(workspace: Workspace) -> None:
    def keep(names: list[str]) -> None:
        workspace.settings = workspace.settings.updated({"left_out": names or None})

    setting_widget(
        st.multiselect,
        LABELS["left_out"],
        "absent files",
        workspace.absent_files,
        keep,
        options=workspace.absent_files,
        select_all=False,
        help="These settings say that the files belong in the audit. Add each one, or take it off this list.",
    )


def _readiness(files: list[FeedFile], ready: list[FeedFile]) -> str:
    if len(ready) == len(files):
        has_many = any(file.has_vendor_column for file in ready)
        vendors = "" if has_many else f" from {counted(len({file.vendor for file in ready}), 'vendor')}"
        return f"{counted(len(ready), 'file')}{vendors} {'is' if len(ready) == 1 else 'are'} ready."
    unreadable = sum(file.error is not None for file in files)
    asking = len(files) - len(ready) - unreadable
    parts = [
        f"{len(ready):,} {'is' if len(ready) == 1 else 'are'} ready" * bool(ready),
        f"{asking:,} {'needs' if asking == 1 else 'need'} an answer" * bool(asking),
        f"{unreadable:,} cannot be read" * bool(unreadable),
    ]
    return f"Of {counted(len(files), 'file')}, {', '.join(filter(None, parts))}."


def _unlike_clocks(ready: list[FeedFile]) -> str:
    vendors: dict[str, set[str]] = {}
    for file in ready:
        if file.plan and file.plan.clock.capture:
            vendors.setdefault(file.plan.clock.capture, set()).add(file.vendor)
    if len(vendors) < 2:
        return ""
    where = "; ".join(f"{listed(sorted(names), _MAX_NAMED)} {CAPTURES[capture]}" for capture, names in vendors.items())
    return f"These clocks are stamped at different points, so their skew includes the time between them: {where}."


def _draw_start_over(workspace: Workspace) -> None:
    def start_over() -> None:
        state.close_report()
        workspace.clear()
        workspace.mark_audited(state.sources(), state.settings())

    st.button("Start over", on_click=start_over)


def _audit(workspace: Workspace) -> None:
    try:
        _read_then_judge(workspace)
    except TsreconError as error:
        options = _options_of_other_pages(workspace, error)
        if not options and isinstance(error, FeedError) and workspace.attach_error(error):
            st.rerun()
        show_error(error)
        for option in options:
            st.button(f"Clear “{LABELS[option]}”", on_click=_clear, args=(workspace, option))
    else:
        workspace.mark_audited(state.sources(), state.settings())
        st.switch_page("pages/overview.py")


def _read_then_judge(workspace: Workspace) -> None:
    """Audit the files. With a vendor column, first read them to drop settings for vendors that are not there."""
    sources, settings = workspace.to_audit()
    for_any_vendor, named = settings.for_vendors([])
    if named and any(file.has_vendor_column for file in workspace.files):
        vendors = state.audit(sources, for_any_vendor).vendors
        settings, gone = settings.for_vendors(vendors)
        if gone:
            workspace.settings, _ = workspace.settings.for_vendors(vendors)
            names = listed(sorted(gone), _MAX_NAMED)
            st.toast(escape_markdown(f"The settings for {names} fit no vendor, and were dropped."))
    state.audit(sources, settings)


def _options_of_other_pages(workspace: Workspace, error: TsreconError) -> list[str]:
    """The options in an error whose controls are on other pages, which cannot be opened until an audit succeeds."""
    named = sorted({each.name for each in error.message.settings if PAGES.get(each.name, "Feeds") != "Feeds"})
    return [option for option in named if workspace.settings.updated({option: None}) != workspace.settings]


def _clear(workspace: Workspace, option: str) -> None:
    workspace.settings = workspace.settings.updated({option: None})
