"""Download buttons. Each file is made only when its button is clicked."""

import io
import re
from collections.abc import Callable, Iterable
from functools import partial
from secrets import token_hex
from typing import TYPE_CHECKING

import streamlit as st

from tsrecon.export.fingerprint import digest
from tsrecon.export.renderer import ReportRenderer
from tsrecon.export.reports import report_bytes
from tsrecon.export.signoff import SignOff
from tsrecon.export.tables import write_csv, write_parquet
from tsrecon.report import TimestampReconciliationReport
from tsrecon.store.runs import ListedRun
from tsrecon.store.saved import Store
from tsrecon.ui.download_button import download_button
from tsrecon.ui.text import heading, note

if TYPE_CHECKING:
    import polars as pl

# A download is held in the server's memory. Larger ones are for the command line, which writes as it goes.
_MAX_INPUT_BYTES = 2**30
_MAX_TICKS = {".csv": 5_000_000, ".parquet": 20_000_000}
_REPORTS = {
    ".pdf": ("PDF", "application/pdf", "For compliance and the archive. Its first page can be read alone."),
    ".html": ("HTML", "text/html", "One file that opens offline. Charts show their values under the pointer."),
    ".xlsx": (
        "Excel",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "The figures and the rows behind each finding, to sort and filter.",
    ),
    ".json": ("JSON", "application/json", "Every figure and finding, exactly, for other programs to read."),
}
_TABLES = {".csv": ("CSV", "text/csv", write_csv), ".parquet": ("Parquet", "application/octet-stream", write_parquet)}


def draw_downloads(report: TimestampReconciliationReport, run: ListedRun | None = None) -> None:
    """The report in each format, and the evidence pack. `run` is the saved run that has this result."""

    def make(suffix: str, with_inputs: bool = False) -> bytes:
        # The page may have been open since before the run was reviewed or superseded.
        signoff = Store().run(run.id).signoff if run else None
        return report_bytes(report.revised(for_=vendor), suffix, signoff=signoff, with_inputs=with_inputs)

    vendor = _chosen_recipient(report)
    stem = _stem(report, run.signoff if run else None) if vendor is None else vendor_stem(vendor)
    for column, (suffix, (title, mime, use)) in zip(st.columns(4), _REPORTS.items(), strict=True):
        with column:
            _button(
                f"Download {title}", partial(make, suffix), f"report-{stem}{suffix}", mime, width="stretch", help=use
            )
    if vendor is not None:
        _button("Download the proof", partial(make, ".zip"), f"proof-{stem}.zip", "application/zip", type="primary")
        note("A zip of what to say, the PDF, and every one of this vendor's rows behind its findings.")
        return
    with st.container(border=True):
        heading(
            "Evidence pack",
            3,
            help="For an auditor: all four formats, every exception row, the settings, the versions and the review "
            "trail, with a manifest of hashes. With the input files, the result can be computed again.",
        )
        sizes = [source.size for source in report.tape.sources]
        can_hold = None not in sizes and sum(filter(None, sizes)) <= _MAX_INPUT_BYTES
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            slot = st.container(width="content")
            with_inputs = st.checkbox("Include the input files", disabled=not can_hold) and can_hold
        with slot:
            name = f"evidence{'-with-inputs' if with_inputs else ''}-{stem}.zip"
            _button(
                "Download evidence pack", partial(make, ".zip", with_inputs), name, "application/zip", type="primary"
            )
        if not can_hold:
            note("These inputs are too large to download. Use tsrecon audit with --report PACK.zip --with-inputs.")


def _chosen_recipient(report: TimestampReconciliationReport) -> str | None:
    choices, stated = [None, *report.vendors], report.settings.recipient.vendor
    return st.selectbox(
        "For",
        choices,
        choices.index(stated) if stated in choices else 0,
        format_func=lambda vendor: "Your own firm: every vendor" if vendor is None else f"Sending to {vendor}",
        help="A vendor's copy has its own findings and rows, and names no other vendor.",
        width=360,
    )


def vendor_stem(vendor: str) -> str:
    """A new file name for a vendor's copy. It is random, because Streamlit distinguishes large downloads by name."""
    return "-".join([*re.findall("[a-z0-9]+", vendor.lower()[:60]), token_hex(6)])


def draw_table_downloads(
    report: TimestampReconciliationReport, noun: str, frames: Callable[[], Iterable["pl.DataFrame"]], option: str
) -> None:
    """Draw the downloads of a table with a row for each tick. `option` writes it on the command line."""

    def make(write: Callable[[Iterable["pl.DataFrame"], io.BytesIO], None]) -> bytes:
        file = io.BytesIO()
        write(frames(), file)
        return file.getvalue()

    stem, ticks = _stem(report, None), report.tape.ticks
    with st.container(horizontal=True):
        for suffix, (title, mime, write) in _TABLES.items():
            name = f"{noun.replace(' ', '-')}-{stem}{suffix}"
            is_too_long = ticks > _MAX_TICKS[suffix]
            with st.container(width="content"):
                _button(f"{noun.capitalize()} as {title}", partial(make, write), name, mime, disabled=is_too_long)
    if ticks > min(_MAX_TICKS.values()):
        note(f"For a table of any size, use tsrecon audit with {option} FILE.")


def _stem(report: TimestampReconciliationReport, signoff: SignOff | None) -> str:
    """A file name that changes with the result and its review, since Streamlit knows large downloads by name."""
    renderer = ReportRenderer(report, signoff)
    return f"{renderer.result_hash[:12]}-{digest([renderer.result, renderer.signoff.head])[:12]}"


def _button(label: str, make: Callable[[], bytes], name: str, mime: str, **style: object) -> None:
    download_button(label, make, name, mime, key=f"download {label}", **style)
