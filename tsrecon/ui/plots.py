"""Charts as plotly figures, in SVG only: the content security policy leaves no room for WebGL."""

from collections.abc import Collection, Iterator, Sequence
from html import escape
from itertools import groupby
from math import inf
from typing import Any, NamedTuple

from tsrecon.charts.model import Axis, Flow, HeatMap, Plot, Series
from tsrecon.charts.palette import NEUTRAL

Spec = dict[str, Any]

_MARGIN = {"l": 10, "r": 30, "t": 10, "b": 10}
_SHADES = [[0, "#E8F1F8"], [1, "#4A9FD4"]]
_SHAPES = ("circle", "square", "diamond", "triangle-up", "triangle-down", "star", "circle-open", "square-open")
_LONGEST_LABEL = 32
_LABEL_HEIGHT = 13
_UNSELECTED_OPACITY = 0.25
_ALONG_AND_ACROSS = {"x": ("x", "y"), "y": ("y", "x")}


class Point(NamedTuple):
    """A bar or a marker, by its series' position in the plot and its own in the series."""

    series: int
    position: int


class LegendEntry(NamedTuple):
    """One entry of a legend. `group` is the traces' `legendgroup`, and `shape` the swatch's CSS classes."""

    group: str
    words: str
    colour: str
    shape: str


def plot_spec(plot: Plot, height: int, *, is_selectable: bool = False, selected: Collection[Point] = ()) -> Spec:
    """A plot as a plotly figure.

    A trace's `meta` is its series' position. Points not `selected` are faded, if any are.
    """
    labels = [series.label for series in plot.series]
    traces = []
    for position, series in enumerate(plot.series):
        for part, trace in enumerate(_traces(series, position, selected)):
            is_first = bool(series.label) and not part and labels.index(series.label) == position
            naming = {"name": _label(series.label or series.name), "legendgroup": _text(series.label), "meta": position}
            traces.append(trace | naming | {"showlegend": is_first})
    is_few = all(isinstance(y, int) and 0 <= y < 5 for series in plot.series for y in series.y) and not plot.y.ticks
    y_axis = _axis(plot.y) | {"separatethousands": True, "dtick": 1 if is_few else None}
    layout: Spec = {
        "height": height,
        "margin": _margins(plot),
        "xaxis": _axis(plot.x),
        "yaxis": y_axis | (_rows(plot.y) if plot.y.has_rows else {}),
        "barmode": "relative",
        "showlegend": bool(legend_of(plot)),
        "legend": {"orientation": "h", "y": 1.04, "yanchor": "bottom", "x": 0, "traceorder": "normal"},
        "hovermode": "closest",
        "dragmode": "select" if is_selectable else "zoom",
        "selectdirection": "h",
        # A zoom lasts for as long as the axes mean the same.
        "uirevision": _text(repr((plot.x.title, plot.x.range, plot.y.title, plot.y.range))),
        "shapes": [],
        "annotations": [],
    }
    _add_rules(layout, plot)
    if not plot.series:
        layout["annotations"] = [
            {"text": "None found", "xref": "paper", "yref": "paper", "showarrow": False, "font": {"size": 18}}
        ]
    return {"data": traces, "layout": layout}


def legend_of(plot: Plot) -> list[LegendEntry]:
    """A plot's legend, which is empty if its one series is named by the title or the axis."""
    entries: dict[str, LegendEntry] = {}
    for position, series in enumerate(plot.series):
        shape = _symbol(series, position) if series.kind == "points" else series.kind + " marked" * series.marked
        if series.label and len(series.x):
            entries.setdefault(series.label, LegendEntry(_text(series.label), series.label, series.colour, shape))
    is_named = len(entries) == 1 and next(iter(entries)).lower() in f"{plot.title} {plot.y.title}".lower()
    return [] if is_named else list(entries.values())


def _margins(plot: Plot) -> Spec:
    """Margins that are nearly always wide enough, since plotly draws a chart twice if it has to widen them."""
    longest = max((len(_label(label)) for label in (plot.y.ticks or {0: "0,000"}).values()), default=0)
    return {
        "l": min(14 + 6 * longest, 120) + 22 * bool(plot.y.title),
        "r": _MARGIN["r"],
        "t": 8 + _LABEL_HEIGHT * min(sum(bool(rule.label) for rule in plot.rules), 2),
        "b": 26 + 22 * bool(plot.x.title),
    }


def _rows(axis: Axis) -> Spec:
    """Axis options that draw lines between the rows, with each label between two lines."""
    lines = {"tickvals": list(range(len(axis.ticks or ()) + 1)), "showgrid": True, "gridcolor": "rgba(136,136,136,.25)"}
    return {"fixedrange": True, "showgrid": False, "zeroline": False, "minor": lines}


def _symbol(series: Series, position: int) -> str:
    """A series' marker. Each series with its own legend entry gets its own shape."""
    return "x" if series.marked else _SHAPES[position % len(_SHAPES) if series.legend is None else 0]


def _add_rules(layout: Spec, plot: Plot) -> None:
    for rule in plot.rules:
        along, across = _ALONG_AND_ACROSS[rule.axis]
        line = {f"{along}0": rule.at, f"{along}1": rule.at, f"{across}0": 0, f"{across}1": 1, f"{across}ref": "paper"}
        stroke = {"color": NEUTRAL, "dash": "solid" if rule.is_solid else "5px,3px", "width": 1.2}
        layout["shapes"].append(line | {"type": "line", "line": stroke})
    low, high = plot.x.range or (-inf, inf)
    for position, rule in enumerate(sorted((rule for rule in plot.rules if rule.label), key=lambda rule: rule.at)):
        along, across = _ALONG_AND_ACROSS[rule.axis]
        label = {along: rule.at, across: 1, f"{across}ref": "paper", "text": _text(rule.label), "showarrow": False}
        if rule.axis == "y":
            label |= {"xanchor": "right", "yanchor": "top" if rule.at < 0 else "bottom"}
        else:
            # Neighbours take turns on two lines, and a label near either edge leans in.
            edge = (high - low) / 8
            anchor = "left" if rule.at - low < edge < inf else "right" if high - rule.at < edge < inf else "center"
            label |= {"xanchor": anchor, "yanchor": "bottom", "yshift": position % 2 * _LABEL_HEIGHT}
        layout["annotations"].append(label)


def _traces(series: Series, position: int, selected: Collection[Point]) -> Iterator[Spec]:
    colour, x, y = series.colour, list(series.x), list(series.y)
    # Coordinates are never shown: they count bins, or are logarithms or offsets from some origin.
    points: Spec = {"x": x, "y": y, "hoverinfo": "text" if len(series.hover) else "skip"}
    opacity: float | list[float] = 1
    if len(series.hover):
        points["hovertext"] = [_text(text).replace("\n", "<br>") for text in series.hover]
    if len(series.picks) and selected:
        opacity = [1 if Point(position, point) in selected else _UNSELECTED_OPACITY for point in range(len(x))]
    if series.kind == "bars":
        pattern = {"shape": "/" if series.marked else "", "fillmode": "overlay", "fgcolor": "#FFFFFF", "size": 6}
        marker: Spec = {"color": colour, "pattern": pattern, "opacity": opacity, "line": {"width": 0}}
        if len(series.low):
            heights = [(high or 0) - (low or 0) for low, high in zip(series.low, y, strict=True)]
            points |= {"base": list(series.low), "y": heights}
        yield points | {"type": "bar", "width": list(series.widths) or series.width, "marker": marker}
    elif series.kind == "points":
        marker = {
            "color": colour,
            "opacity": opacity,
            "symbol": _symbol(series, position),
            "size": 8 if len(x) <= 120 else 5,
        }
        yield points | {"type": "scatter", "mode": "markers", "marker": marker}
    elif series.kind == "line":
        line = {"color": colour, "dash": "dash" if series.marked else "solid", "width": 2}
        # A point with no neighbour shows only as a marker.
        padded = [None, *y, None]
        sizes = [
            5 if before is None and after is None else 1 for before, after in zip(padded, padded[2:], strict=False)
        ]
        marker = {"size": sizes, "color": colour, "line": {"width": 0}, "opacity": 1}
        yield points | {"type": "scatter", "mode": "lines+markers", "line": line, "marker": marker}
    else:
        yield _outline(series)
        if len(series.hover):
            yield points | {"type": "scatter", "mode": "markers", "marker": {"color": colour, "size": 1}}


def _outline(band: Series) -> Spec:
    corners: list[tuple[float | None, float | None]] = []
    for is_gap, group in groupby(zip(band.x, band.low, band.y, strict=True), lambda point: None in point):
        if not is_gap:
            piece = list(group)
            corners += [*((x, high) for x, _, high in piece), *((x, low) for x, low, _ in piece[::-1]), (None, None)]
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [x for x, _ in corners],
        "y": [y for _, y in corners],
        "fill": "toself",
        "fillcolor": band.colour,
        "opacity": 0.22,
        "zorder": -1,
        "line": {"width": 1, "color": band.colour},
        "hoverinfo": "skip",
    }


def _axis(axis: Axis) -> Spec:
    spec: Spec = {"title": {"text": _text(axis.title)}, "automargin": True, "type": "linear"}
    if axis.range is not None:
        spec["range"] = axis.range
    if axis.ticks is not None:
        spec |= {"tickvals": list(axis.ticks), "ticktext": list(map(_label, axis.ticks.values()))}
        spec["ticklabeloverflow"] = "allow"
    return spec


def heat_map_spec(chart: HeatMap) -> Spec:
    def axis(title: str, names: Sequence[str]) -> Spec:
        return _axis(Axis(title, dict(enumerate(names)))) | {"showgrid": False, "zeroline": False, "fixedrange": True}

    hover = [
        [_text(f"{row}, {column}: {label}") for column, label in zip(chart.columns, labels, strict=True)]
        for row, labels in zip(chart.rows, chart.labels, strict=True)
    ]
    cells = {
        "type": "heatmap",
        "z": [list(row) for row in chart.shades],
        "zmin": 0,
        "zmax": 1,
        "colorscale": _SHADES,
        "text": [[_text(label).replace("\n", "<br>") for label in row] for row in chart.labels],
        "texttemplate": "%{text}",
        "textfont": {"color": "#10202E", "size": 13 if len(chart.columns) < 11 else 10},
        "hovertext": hover,
        "hoverinfo": "text",
        "hoverongaps": False,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    layout = {
        "height": min(110 + 38 * len(chart.rows), 900),
        "margin": _MARGIN,
        "xaxis": axis(chart.x_title, chart.columns),
        "yaxis": axis(chart.y_title, chart.rows) | {"autorange": "reversed"},
    }
    return {"data": [cells], "layout": layout}


def flow_spec(flow: Flow, height: int) -> Spec:
    links = [link for link in flow.links if link[2]]
    stages = list(dict.fromkeys(stage for link in links for stage in link[:2]))
    totals = [max(sum(link[2] for link in links if link[end] == stage) for end in (0, 1)) for stage in stages]

    def label(stage: str, total: int) -> str:
        """A tall stage has room for two lines, which keeps it clear of its neighbour's label on a phone."""
        is_tall = 8 * total >= sum(link[2] for link in links)
        return f"{_text(stage)}{'<br>' if is_tall else ': '}{total:,}"

    sankey = {
        "type": "sankey",
        "valueformat": ",d",
        "arrangement": "fixed",
        "textfont": {"shadow": "none", "size": 13},
        "node": {
            "label": list(map(label, stages, totals)),
            "color": NEUTRAL,
            "align": "left",
            "pad": 18,
            "thickness": 12,
            "line": {"width": 0},
        },
        "link": {
            "source": [stages.index(link[0]) for link in links],
            "target": [stages.index(link[1]) for link in links],
            "value": [link[2] for link in links],
            "color": "rgba(74, 159, 212, 0.3)",
        },
    }
    return {"data": [sankey], "layout": {"height": max(height, 22 * len(stages)), "margin": _MARGIN}}


def _text(text: str) -> str:
    return escape(text, quote=False)


def _label(text: str) -> str:
    return _text(text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 12]}…{text[-11:]}")
