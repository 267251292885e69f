"""The dashboard's charts as plotly figures, each from one call on a report."""

from collections.abc import Callable, Collection, Iterable
from html import escape

import plotly.graph_objects as go

from tsrecon.charts import basis, clean_tape, clocks, coverage, digits, episodes, health, league, order, precision, skew
from tsrecon.charts.model import Flow, HeatMap, Plot, Section
from tsrecon.errors import SettingError
from tsrecon.report import TimestampReconciliationReport
from tsrecon.ui.plots import flow_spec, heat_map_spec, plot_spec

_HEIGHT = 380
_TITLE_HEIGHT = 40

_PAGES: dict[str, Callable[[TimestampReconciliationReport], Iterable[Section]]] = {
    "ordering": lambda report: [order.section(report), *episodes.sections(report)],
    "precision": lambda report: [precision.section(report), *(digits.section(report, each) for each in report.vendors)],
    "coverage": lambda report: [
        coverage.summary(report),
        *(coverage.side_section(report, side) for side in coverage.sides(report)),
    ],
    "basis": lambda report: [
        Section("basis", name, "", basis.plots(report, pair)) for name, pair in basis.offered_pairs(report).items()
    ],
    "health": lambda report: [health.section(report)],
    "clean_tape": lambda report: [clean_tape.section(report)],
}


def time_behind(report: TimestampReconciliationReport) -> go.Figure:
    """Each vendor's time behind the winner."""
    return _figure(league.time_behind(report))


def league_by(report: TimestampReconciliationReport, by: str) -> go.Figure:
    """Who is first by `symbol`, `venue`, `time_of_day` or `rate`."""
    return _figure(league.breakdown_chart(report, by))


def skew_matrix(report: TimestampReconciliationReport) -> go.Figure:
    """Every pair's median skew and share of breaches."""
    return _figure(skew.matrix(report))


def skew_histogram(report: TimestampReconciliationReport, reference: str, vendor: str) -> go.Figure:
    """The vendor's stamps minus the reference's."""
    _refuse_unmeasured(report, reference, vendor)
    return _figure(skew.histogram(report, reference, vendor))


def skew_over_time(report: TimestampReconciliationReport, a: str, b: str) -> go.Figure:
    """A pair's skew through the run, with any clock step or drift. The first by name is the reference."""
    _refuse_unmeasured(report, a, b)
    return _figure(clocks.skew_over_time(report, clocks.sample_on_screen(report, min(a, b), max(a, b))))


def charts(report: TimestampReconciliationReport, page: str) -> dict[str, go.Figure]:
    """By title, the charts of `ordering`, `precision`, `coverage`, `basis`, `health` or `clean_tape`."""
    _refuse_unknown(page, _PAGES, "page")
    figures = {}
    for section in _PAGES[page](report):
        for each in section.figures:
            if isinstance(each, Plot | HeatMap | Flow):
                figures[each.title if each.title not in figures else f"{each.title} ({section.title})"] = _figure(each)
    return figures


def chart(report: TimestampReconciliationReport, page: str, words: str = "") -> go.Figure:
    """The first of a page's `charts` whose title holds these words."""
    figures = charts(report, page)
    title = next((title for title in figures if words.casefold() in title.casefold()), words)
    _refuse_unknown(title, figures, f"{page} chart")
    return figures[title]


def _refuse_unknown(name: str, known: Collection[str], noun: str) -> None:
    if name not in known:
        raise SettingError(f"There is no {noun} {name!r}. This report has: {'; '.join(known) or 'none'}.")


def _refuse_unmeasured(report: TimestampReconciliationReport, a: str, b: str) -> None:
    _refuse_unknown(" and ".join(sorted((a, b))), list(map(" and ".join, report.skew.pairs)), "skew between")


def _figure(chart: Plot | HeatMap | Flow) -> go.Figure:
    if isinstance(chart, Plot):
        spec = plot_spec(chart, _HEIGHT)
    else:
        spec = heat_map_spec(chart) if isinstance(chart, HeatMap) else flow_spec(chart, _HEIGHT)
    layout = spec["layout"]
    layout |= {
        "title": {"text": escape(chart.title, quote=False), "x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 12}},
        "height": layout["height"] + _TITLE_HEIGHT,
        "margin": layout["margin"] | {"t": layout["margin"]["t"] + _TITLE_HEIGHT},
        "template": "plotly_white",
        "dragmode": "zoom",
    }
    return go.Figure(spec["data"], layout)
