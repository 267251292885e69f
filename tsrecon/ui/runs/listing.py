"""The History page's list, with its filters and comparison."""

import streamlit as st

from tsrecon.store.compare import comparison
from tsrecon.store.runs import STATUSES, ListedRun, matching
from tsrecon.store.saved import Store
from tsrecon.ui.draw import draw_section
from tsrecon.ui.runs.view import who_and_when
from tsrecon.ui.text import plain

_OPENED = "history opened"
_COLOURS = {"pass": "green", "inconclusive": "violet", "fail": "red"}


def _filtered(runs: list[ListedRun]) -> list[ListedRun]:
    words, verdicts, statuses, days = st.columns(4)
    return matching(
        runs,
        words.text_input("Search", placeholder="Title, vendor, person, comment or id"),
        verdicts.multiselect("Verdict", list(_COLOURS), placeholder="Any"),
        statuses.multiselect("Status", STATUSES, placeholder="Any"),
        [str(day) for day in days.date_input("Days", [], format="YYYY-MM-DD")],
    )


def draw_list(runs: list[ListedRun]) -> None:
    by_day = sorted(_filtered(runs), key=lambda run: run.day, reverse=True)
    if not by_day:
        plain("No saved run fits these filters.")
        return
    chosen = _choose("Open a run", by_day, None)
    rows = [
        {
            "Open": "Open",
            "Day": run.day,
            "Title": run.title,
            "Verdict": [run.verdict],
            "Problems": run.outline["problems"],
            "Status": run.standing + f", moved from {run.saved_day}" * bool(run.move),
            "Prepared by": who_and_when(run.preparer),
            "Run": run.id,
            "Reviewed by": who_and_when(run.signoff.review),
        }
        for run in by_day
    ]
    opening = st.column_config.ButtonColumn("", type="tertiary", key=_OPENED, pinned=True)
    verdict = st.column_config.MultiselectColumn(options=_COLOURS, color=list(_COLOURS.values()))
    st.dataframe(rows, hide_index=True, column_config={"Open": opening, "Verdict": verdict})
    if click := st.session_state.get(_OPENED):
        chosen = by_day[click["row"]].id
    if chosen:
        st.switch_page("pages/history.py", query_params={"run": chosen})


def draw_comparison(runs: list[ListedRun]) -> None:
    if len(runs) < 2:
        plain("A comparison needs two saved runs.")
        return
    left, right = st.columns(2)
    with left:
        first = _choose("Compare", runs, 1)
    with right:
        second = _choose("With", runs, 0)
    if first and second:
        draw_section(comparison(Store().run(first), Store().run(second)), titled=False)


def _choose(label: str, runs: list[ListedRun], index: int | None) -> str | None:
    labels = {run.id: run.label for run in runs}
    return st.selectbox(label, labels, index, labels.__getitem__, placeholder="Choose here, or in the list below")
