"""Each vendor's figures for each day: in words for a page, and as numbers for a workbook."""

from collections.abc import Sequence
from typing import Any

from tsrecon.charts.model import Section, Table
from tsrecon.history import figures
from tsrecon.history.changes import WatchedRun
from tsrecon.history.figures import Measure, in_words
from tsrecon.history.skews import widest_of_vendor
from tsrecon.history.trends import TrendView
from tsrecon.stamps.text import format_duration

_WIDEST = "widest_skew_ns"
_COLUMNS = {
    figures.TICKS: "Ticks",
    _WIDEST: "Widest skew",
    figures.SKEW: "Median skew",
    figures.LATE_TAIL: "99th percentile",
    figures.LATENCY: "Median latency",
    figures.LATE: "Late",
    figures.MISSING: "Missing",
    figures.PRECISION: "Precision",
}


def daily_figures(watched: Sequence[WatchedRun], view: TrendView, *, as_numbers: bool) -> Section:
    """The daily figures: a table for each vendor, or `as_numbers` one to sort and filter in a workbook."""
    values = {vendor: [_values(day, vendor, view.reference) for day in watched] for vendor in view.vendors}
    if as_numbers:
        heads = [f"{head} (ns)" if figure.endswith("_ns") else head for figure, head in _COLUMNS.items()]
        rows: list[list[Any]] = [
            [day.run.day, vendor, *map(values[vendor][at].get, _COLUMNS), day.run.id]
            for at, day in enumerate(watched)
            for vendor in view.vendors
        ]
        tables = [Table("Each vendor's days", ("Day", "Vendor", *heads, "Run"), rows)]
    else:
        tables = [_in_words(vendor, watched, values[vendor]) for vendor in view.vendors]
    answer = "An empty cell was not measured. The widest skew is in either direction, against any other feed"
    answer += ", unless the rest show that feed to be the cause."
    if view.reference:
        reference = view.aliases.get(view.reference, view.reference)
        answer += f" Other skews are the vendor's stamp minus that of {reference}."
    return Section("Daily figures", "Daily figures", answer, tables)


def _values(day: WatchedRun, vendor: str, reference: str) -> dict[str, float]:
    measures = (
        Measure(vendor, each, reference if each in (figures.SKEW, figures.LATE_TAIL) else "") for each in _COLUMNS
    )
    values = {measure.figure: day.values[measure].value for measure in measures if measure in day.values}
    widest = widest_of_vendor(day.run, vendor)
    return values | ({_WIDEST: widest.size_ns} if widest else {})


def _in_words(vendor: str, watched: Sequence[WatchedRun], values: Sequence[dict[str, float]]) -> Table:
    def said(figure: str, value: float | None) -> str | None:
        if value is None:
            return None
        return format_duration(round(value)) if figure == _WIDEST else in_words(figure, value)

    shown = [figure for figure in _COLUMNS if any(figure in each for each in values)]
    rows = [
        [day.run.day, *(said(figure, each.get(figure)) for figure in shown), day.run.id]
        for day, each in zip(watched, values, strict=True)
    ]
    return Table(vendor, ("Day", *map(_COLUMNS.__getitem__, shown), "Run"), rows)
