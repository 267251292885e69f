"""A saved run as it was saved. Nothing here reads its inputs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from itertools import islice
from typing import Any

import streamlit as st

from tsrecon.charts.model import Figure, Plot, Section, Table
from tsrecon.export.document.front import review_lines
from tsrecon.export.document.text import with_text
from tsrecon.export.signoff import SIGNED, SUPERSEDES, TrailEntry
from tsrecon.history.incidents import finding_faults
from tsrecon.history.jobs import Job, job_of, saved_jobs
from tsrecon.history.trends import TrendView, trend
from tsrecon.store.compare import correction_in_words
from tsrecon.store.database import StoreError
from tsrecon.store.review import lapse_in_words, move_in_words, review_comment
from tsrecon.store.runs import AWAITING, SavedRun
from tsrecon.store.saved import Store
from tsrecon.ui.draw import draw, draw_plot, folded
from tsrecon.ui.markup import card_html, cards_html, help_html, verdict_html
from tsrecon.ui.runs.escalations import draw_escalation
from tsrecon.ui.text import answer, for_this_page, heading, note, show_error
from tsrecon.ui.wording import read_flags

_MARKS = {"pass": "✓", "inconclusive": "?", "fail": "✕"}
_MOVES = ("steps", "drifts")
_PICTURE_PX, _TREND_DAYS = 250, 22
_SKEW = (
    "Skew is the gap between two vendors' times for the same trade, and zero means that they agree. Trades beyond a "
    "threshold line count against this run. Skew cannot show which of the two is right."
)


def linked_run(page: str, back: str) -> SavedRun | None:
    """The run that the page's address names, if it names one. `back` labels the way to the page's list."""
    if "run" not in st.query_params:
        return None
    st.page_link(page, label=back, icon=":material/arrow_back:")
    try:
        run = Store().run(st.query_params["run"])
    except StoreError as error:
        show_error(error)
        st.stop()
    if faults := run.faults():
        show_error(f"Do not rely on run {run.id}. {' '.join(faults)} Restore a backup.")
        st.stop()
    return run


def with_control_names(run: SavedRun, saved: Any) -> Any:
    """A saved text or table, naming controls in place of flags."""
    names = [*run.vendors, *(each["name"] for each in run.result["inputs"]), *run.outline["symbols"]]
    return with_text(saved, lambda text: for_this_page(read_flags(text, names)) if "--" in text else text)


def who_and_when(entry: TrailEntry | None) -> str:
    return f"{entry.person}, {entry.at[:16].replace('T', ' ')} UTC" if entry else ""


def job_around(run: SavedRun) -> Job:
    return job_of(run, saved_jobs(Store()))


def draw_front(run: SavedRun, job: Job, page: str) -> None:
    """The verdict, each check, the pictures, and then all that the record says of the run and of its day."""
    front = run.document.front
    heading(f"{run.title} · {run.day}", help=front.scope)
    changes = [f"Changed: {change}" for change in job.watch.of(run).changes if run.verdict == "pass"]
    problems = [str(fault) for fault in finding_faults(run).values() if fault.kind == "problem"]
    # A run of only a part of the files must not look like one of the whole.
    lines = [
        " · ".join(problems),
        *with_control_names(run, front.reasons),
        *changes,
        front.scope * bool(run.outline["filters"]),
    ]
    st.html(verdict_html(front.verdict, front.headline, lines))
    checks = zip(run.result["checks"], with_control_names(run, front.checks), strict=True)
    draw_statuses([(name.capitalize(), each.status, f"{each.question} {each.detail}.") for name, each in checks])
    _draw_pictures(run, job)
    _draw_standing(run, page)
    carried = [each for each in job.escalations if any(carrier.id == run.id for carrier, _ in each.carried_by)]
    earlier = [each for each in job.earlier_escalations(run) if each not in carried]
    for escalation in (*carried, *earlier):
        draw_escalation(escalation)


def draw_statuses(statuses: Sequence[tuple[str, str, str]]) -> None:
    """A tile for each (name, status, what it means). A mark sets the statuses apart as well as the colour."""
    tiles = (
        card_html(
            f"{_MARKS.get(status, '–')} {escape(name)}: {escape(status)}{help_html(meaning)}",
            style=f"ts-line ts-{status if status in _MARKS else 'unchecked'}",
        )
        for name, status, meaning in statuses
    )
    st.html(cards_html(tiles))


def _draw_pictures(run: SavedRun, job: Job) -> None:
    """Draw up to two charts: what failed or changed, and then the skew."""
    leading = [
        (section.topic, plot)
        for section in run.document.charts
        for plot in islice((each for each in section.figures if isinstance(each, Plot)), 1)
    ]
    failed = [topic for topic, status in run.result["checks"].items() if status == "fail" and topic != "skew"]
    faults = [plot for topic, plot in leading if topic in failed] or _changed(run, job)
    # The later charts of skew are close-ups without the threshold. One helps only where a clock moved.
    has_moved = any(pair["clock"].get(kind) for pair in run.result["pairs"] if pair.get("clock") for kind in _MOVES)
    plots = [*faults[:1], *[plot for topic, plot in leading if topic == "skew"][: 1 + has_moved]][:2]
    for position, (column, plot) in enumerate(zip(st.columns(len(plots) or 1), plots, strict=False)):
        with column:
            heading(plot.title, 3, help=f"{plot.caption} {_SKEW * ('skew' in plot.title.lower())}".strip())
            draw_plot(plot, f"leading {position}", height=_PICTURE_PX)


def _changed(run: SavedRun, job: Job) -> list[Plot]:
    """The trend chart of a passing run's first change from the usual, if it has one."""
    for change in job.watch.of(run).changes[: run.verdict == "pass"]:
        days = [job.watch.of(each) for each in [*(each for each in job.runs if each.day < run.day), run][-_TREND_DAYS:]]
        return list(filter(None, [trend(days, TrendView([change.vendor], change.against, {}), change.figure)]))
    return []


def _draw_standing(run: SavedRun, page: str) -> None:
    correction = correction_in_words(Store().run(run.supersedes), run) if run.supersedes else ""
    remarks = [correction, lapse_in_words(run), move_in_words(run), review_comment(run)]
    # The trail's own words on a correction are cut to fit the PDF's first page.
    entries = tuple(entry for entry in run.signoff.entries if entry.action != SUPERSEDES)
    who = review_lines(replace(run.signoff, entries=entries))
    if run.status == AWAITING:
        who = [f"Prepared by {who_and_when(run.preparer)}."]
    style = "" if run.standing in (AWAITING, SIGNED) and not run.move else "ts-fail-edge"
    st.html(card_html(f"Status: {escape(run.standing)}", *who, *remarks, style=style))
    for words, other in (("Supersedes", run.supersedes), ("Superseded by", run.superseded_by)):
        if other:
            st.page_link(page, label=f"{words} run {other}", icon=":material/history:", query_params={"run": other})


def draw_saved(run: SavedRun) -> None:
    """Every section, folded, and then the run's link."""

    def contents(section: Section) -> None:
        answer(with_control_names(run, section.answer))
        draw_figures(run, section.title, section.figures)

    heading("The run as it was saved", help=run.document.front.terms)
    for position, section in enumerate([*run.document.charts, *run.document.record]):
        folded(section.title, f"saved {section.title} {position}", partial(contents, section))
    note(f"The link to this run, whose result hash is {run.signoff.result_hash}:")
    st.code(f"{st.context.url}?run={run.id}", language=None)
    note(run.document.front.limits)


def draw_figures(run: SavedRun, key: str, figures: Iterable[Figure]) -> None:
    for position, figure in enumerate(figures):
        draw(with_control_names(run, figure) if isinstance(figure, Table) else figure, f"saved {key} {position}")
