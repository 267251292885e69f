"""One visitor's current audit: the files, the settings, and the report that they give."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any, TypeVar

import streamlit as st

from tsrecon.engine.workers import Progress, reporting_to
from tsrecon.feeds.sources import Source
from tsrecon.report import TimestampReconciliationReport
from tsrecon.settings import Settings
from tsrecon.ui.chart import prepare_charts
from tsrecon.ui.sharing import shared_report

Made = TypeVar("Made")

_PATIENCE_S = 0.3
_REMEMBERED = 64


@dataclass
class _Desk:
    sources: list[Source] = field(default_factory=list)
    settings: Settings = field(default_factory=Settings)
    report: TimestampReconciliationReport | None = None
    remembered: dict[Hashable, Any] = field(default_factory=dict)


def _desk() -> _Desk:
    return st.session_state.setdefault("desk", _Desk())


def current_report() -> TimestampReconciliationReport | None:
    return _desk().report


def settings() -> Settings:
    return _desk().settings


def sources() -> list[Source]:
    return list(_desk().sources)


class NothingAuditedError(Exception):
    """Raised by a page that needs a report. The app then says what the page is `about`, and how to get one."""

    def __init__(self, about: str) -> None:
        self.about = about


def require_report(about: str = "") -> TimestampReconciliationReport:
    if (report := current_report()) is not None:
        return report
    raise NothingAuditedError(about)


def open_report(report: TimestampReconciliationReport, sources: Sequence[Source]) -> None:
    st.session_state["desk"] = _Desk(list(sources), report.settings, report)


def close_report() -> None:
    """Let go of the report and its files. The settings stay."""
    st.session_state["desk"] = _Desk(settings=settings())


def audit(sources: Sequence[Source], settings: Settings) -> TimestampReconciliationReport:
    """Audit the files, and make that the visitor's report. If it fails or is cancelled, the earlier report stays."""
    with working() as progress:
        report = shared_report(sources, settings, progress)
    open_report(report, sources)
    return report


def update_settings(**options: Any) -> None:
    apply_settings(settings().updated(options))


def apply_settings(chosen: Settings) -> None:
    """Judge the same ticks again, or read the files again if these settings change how they are read."""
    desk = _desk()
    if desk.report is None:
        desk.settings = chosen
    elif desk.report.can_revise(chosen):
        with working():
            report = desk.report.revised(chosen)
        open_report(report, desk.sources)
    else:
        audit(desk.sources, chosen)


def remember(make: Callable[..., Made], *args: Hashable) -> Made:
    """`make(report, *args)`, kept until this visitor's report changes."""
    desk = _desk()
    if (make, args) not in desk.remembered:
        with working():
            desk.remembered[make, args] = make(desk.report, *args)
        if len(desk.remembered) > _REMEMBERED:
            del desk.remembered[next(iter(desk.remembered))]
    return desk.remembered[make, args]


@contextmanager
def working() -> Iterator[Progress]:
    """Show the progress of slow work in this block, with a button to cancel it."""
    slot, bar = None, None
    due = time.monotonic() + _PATIENCE_S

    def show(stage: str, share: float) -> None:
        nonlocal slot, bar, due
        if time.monotonic() < due:
            return
        due = time.monotonic() + _PATIENCE_S / 2
        if bar is None:
            slot = st.empty()
            row = slot.container(horizontal=True, vertical_alignment="bottom")
            bar = row.progress(0)
            # Any click makes Streamlit raise from the next drawing call, and that ends the work.
            row.button("Cancel", key=f"cancel {token_hex(4)}")
            with row:
                prepare_charts(token_hex(4))
        bar.progress(share, stage)

    try:
        with reporting_to(show):
            yield show
    finally:
        if slot is not None:
            slot.empty()
