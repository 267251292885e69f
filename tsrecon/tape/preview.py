"""How one source would be read, from its first rows alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from tsrecon.errors import NotStatedError, TsreconError
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.layouts.columns import head_columns
from tsrecon.feeds.plan import Plan
from tsrecon.feeds.plan.recognise import Recogniser
from tsrecon.feeds.sources import Source
from tsrecon.settings import Settings
from tsrecon.stamps.text import format_instant
from tsrecon.tape import Tape
from tsrecon.tape.reading import read_tape
from tsrecon.tape.rows import first_rejected_rows

SHOWN_ROWS = 5
_STAND_INS = {"date": "2001-01-01", "zone": "UTC", "date_order": "day-first"}
"""Answers that serve only to reach the next question."""


@dataclass(frozen=True)
class PreviewRow:
    """A stamp as it is written, beside its UTC reading or the `problem` for which it is rejected."""

    file: str
    line: int
    raw: str
    utc: str | None = None
    symbol: str = ""
    key: str = ""
    problem: str | None = None


@dataclass(frozen=True)
class Preview:
    """What a file's first rows show, before any audit.

    `columns` and `head` are the first table's. There are `rows` once there is no question and no error.
    """

    vendor: str
    columns: tuple[str, ...] = ()
    head: tuple[tuple[str, ...], ...] = ()
    plans: tuple[Plan, ...] = ()
    rows: tuple[PreviewRow, ...] = ()
    questions: tuple[NotStatedError, ...] = ()
    error: TsreconError | None = None

    @property
    def is_ready(self) -> bool:
        return not self.questions and self.error is None


def preview(
    source: Source, settings: Settings, vendor: str | None = None, recogniser: Recogniser | None = None
) -> Preview:
    """Filters are not applied. What is wrong with the source is returned, not raised."""
    recogniser = recogniser or Recogniser()
    shown = Preview(vendor or recogniser.vendors([source], settings)[0])
    overrides = settings.for_feed(shown.vendor, source.name)
    while True:
        alone = Settings(feed=overrides, resources=settings.resources)
        try:
            table = recogniser.tables(source, shown.vendor, alone)[0]
            shown = replace(shown, columns=table.columns, head=_head(table))
            plans = recogniser.plans(source, shown.vendor, alone)
            shown = replace(shown, plans=shown.plans or tuple(_without_stand_ins(plan, shown) for plan in plans))
            tape = read_tape(plans, alone, head_only=True)
        except NotStatedError as question:
            if any(question.option == earlier.option for earlier in shown.questions):
                return shown
            shown = replace(shown, questions=(*shown.questions, question))
            if question.option not in _STAND_INS or getattr(overrides, question.option):
                return shown
            overrides = overrides.updated({question.option: _STAND_INS[question.option]})
        except TsreconError as error:
            return shown if shown.questions else replace(shown, error=error)
        else:
            if shown.questions:
                return shown
            rejected = [
                PreviewRow(row["file"], row["line"], row["value"], problem=row["reason"])
                for row in first_rejected_rows(tape, SHOWN_ROWS)
            ]
            rows = (*islice(_ticks(tape), SHOWN_ROWS), *rejected)
            return replace(shown, plans=tuple(each.plan for each in tape.inputs), rows=rows)


def written_symbols(plans: Sequence[Plan]) -> tuple[str, ...]:
    """Every symbol in these tables, as they spell it. Unlike a preview, this reads all their rows."""
    return tuple(filter(None, read_tape(plans, Settings()).lanes.raw_symbol.names))


def _without_stand_ins(plan: Plan, shown: Preview) -> Plan:
    """The plan without the date that stood in for one still to be asked for. Nothing else ever stands in."""
    if not shown.questions:
        return plan
    clocks = tuple(replace(clock, date=None) for clock in plan.clocks)
    return replace(
        plan, clock=clocks[0], clocks=clocks, overrides=tuple(name for name in plan.overrides if name != "date")
    )


def _head(table: SourceTable) -> tuple[tuple[str, ...], ...]:
    columns = head_columns(table)
    return tuple(zip(*(cells.take(np.arange(min(len(cells), SHOWN_ROWS))).texts() for cells in columns), strict=True))


def _ticks(tape: Tape) -> Iterator[PreviewRow]:
    for block in tape.blocks:
        plan = tape.inputs[block.input].plan
        positions = np.arange(min(len(block), SHOWN_ROWS))
        rows = block.chunk_rows(positions)
        assert rows is not None
        lines = block.chunk.lines(rows) + block.first_line
        raw, *key = (cells.texts() for cells in block.cells([plan.clock.column, *plan.key], positions))
        symbols = tape.lanes.raw_symbol.texts(block.lanes.read()[positions])
        for at, ns in enumerate(block.ns.read()[positions].tolist()):
            joined = "+".join(part[at] for part in key)
            yield PreviewRow(plan.name, int(lines[at]), raw[at], format_instant(ns), symbols[at], joined)
