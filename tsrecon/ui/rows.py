"""A table of any length: a page of its rows, the whole as a download, and the raw records behind a selected row."""

import io
import re
from dataclasses import replace
from secrets import token_hex

import polars as pl
import streamlit as st

from tsrecon.charts.drill import event_records
from tsrecon.charts.matching import side_by_side
from tsrecon.charts.model import Rows
from tsrecon.export.tables import write_csv
from tsrecon.report import TimestampReconciliationReport
from tsrecon.report.tape_queries import SourceRow
from tsrecon.stamps.text import counted, format_duration, format_instant
from tsrecon.tape.rows import Batch, Listing
from tsrecon.ui import state
from tsrecon.ui.controls import page_start
from tsrecon.ui.download_button import download_button
from tsrecon.ui.markup import card_html, cards_html, table_html, vendor_html
from tsrecon.ui.text import heading, note

PAGE_ROWS = 50
_MAX_SHOWN = 10_000
_REFERENCE = "arrival_index"


class _Paged:
    """A listing as a cache key, compared by identity."""

    def __init__(self, listing: Listing) -> None:
        self.listing = listing

    def __hash__(self) -> int:
        return id(self.listing)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Paged) and other.listing is self.listing


@st.fragment
def draw_rows(rows: Rows, key: str) -> None:
    listing = rows.listing
    if not listing.count:
        note("There are no such rows.")
        return
    key = f"{key} {rows.title} {listing.count}"
    table, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with footer:
        start = page_start(min(listing.count, _MAX_SHOWN), PAGE_ROWS, key)
    with table:
        frame, refs = state.remember(_page, _Paged(listing), start)
        selection = st.dataframe(
            readable(frame),
            hide_index=True,
            height=min(len(frame), 8) * 33 + 37,
            row_height=33,
            placeholder="",
            key=f"{key} {start} {hash(tuple(refs))}",
            on_select="rerun" if refs else "ignore",
            selection_mode="single-row",
            alt=rows.title,
        )
    with footer:
        _offer_whole(rows, key)
        shown = f"Rows {start + 1:,} to {start + len(frame):,} of " if len(frame) < listing.count else ""
        hint = ""
        if refs:
            hint = f" Tick a row to see each vendor's raw record{', and both feeds around it' * (len(refs[0]) > 1)}."
        note(f"{shown}{f'{listing.count:,}' if shown else counted(listing.count, 'row')}.{hint}")
    for row in selection["selection"]["rows"] if refs else ():  # type: ignore[index]
        _draw_event(refs[row][0])
        if len(refs[row]) > 1:
            _draw_evidence(*refs[row])
    note(rows.caption)


def _page(_: object, paged: _Paged, start: int) -> tuple[pl.DataFrame, list[tuple[int, ...]]]:
    """The rows from `start`, and for each the reference of its tick, or of both ticks of its match."""
    refs: list[tuple[int, ...]] = []

    def describe(batch: Batch) -> pl.DataFrame:
        wanted = {name: column[start:] for name, column in batch.items()}
        names = ["ref"] if "ref" in wanted else [name for name in ("ref_a", "ref_b") if name in wanted]
        refs.extend(zip(*(wanted[name].tolist() for name in names), strict=True))
        return paged.listing.describe(wanted)

    return replace(paged.listing, describe=describe).frame(start + PAGE_ROWS), refs


def readable(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with nanoseconds as text, which no browser rounds, and each duration in words before its figure."""
    columns = []
    for column in frame:
        if re.search(r"(^|_)ns(_[ab])?$", column.name) and column.dtype.is_numeric():
            name = re.sub(r"_ns(?=(_[ab])?$)", "", column.name)
            if name not in frame.columns and not name.startswith("timestamp"):
                words = [None if ns is None else format_duration(ns, signed=name == "skew") for ns in column]
                columns.append(pl.Series(name, words, pl.String))
            columns.append(column.cast(pl.String))
        elif not column.name.startswith(_REFERENCE):
            columns.append(column)
    durations = [column for column in columns if column.name not in frame.columns]
    return pl.DataFrame([*durations, *(column for column in columns if column.name in frame.columns)])


def _offer_whole(rows: Rows, key: str) -> None:
    def whole() -> io.BytesIO:
        file = io.BytesIO()
        write_csv(rows.listing.frames(), file)
        return file

    name = f"{'-'.join(re.findall('[a-z0-9]+', rows.title.lower()))[:60]}-{token_hex(6)}.csv"
    label = f"Download {'all ' if rows.listing.count > 1 else ''}{counted(rows.listing.count, 'row')}"
    download_button(label, whole, name, "text/csv", key=f"{key} whole")


def _records(report: TimestampReconciliationReport, ref: int) -> list[SourceRow]:
    return event_records(report, ref)


def _draw_evidence(ref_a: int, ref_b: int) -> None:
    table = state.remember(side_by_side, ref_a, ref_b)
    heading(table.title, 3)
    st.html(f'<div class="ts-evidence">{table_html(table, ())}</div>')
    note(table.caption)


def _draw_event(ref: int) -> None:
    vendors, records = state.require_report().vendors, state.remember(_records, ref)
    first_ns = min(record.ns for record in records)

    def card(record: SourceRow) -> str:
        lag = f"{format_duration(record.ns - first_ns)} after the first" if record.ns > first_ns else "Stamped first"
        return card_html(
            vendor_html(vendors, record.vendor),
            f"{record.file}, line {record.line}",
            format_instant(record.ns),
            lag if len(records) > 1 else "",
            style="ts-record",
            code=f"{', '.join(record.columns)}\n\n{record.text}",
        )

    heading("This event in each vendor's file" if len(records) > 1 else "This tick in its file", 3)
    st.html(cards_html(map(card, records)))
