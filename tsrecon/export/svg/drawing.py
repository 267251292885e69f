"""A chart of any kind as SVG: whole for a page, or without its text for the typesetter."""

from typing import Any

from tsrecon.charts.model import Flow, HeatMap, Plot
from tsrecon.export.svg.canvas import WIDTH, Canvas
from tsrecon.export.svg.flow import draw_flow
from tsrecon.export.svg.heatmap import draw_heatmap
from tsrecon.export.svg.plot import draw_plot

Chart = Plot | HeatMap | Flow


def chart_svg(chart: Chart, name: str = "chart") -> str:
    """A chart for a page, where marks show their values under the pointer. `name` keeps its ids apart."""
    canvas = Canvas(name, hover=True)
    return canvas.svg(_draw(canvas, chart), f"{chart.title}. {chart.caption}".strip(), labelled=True)


def chart_drawing(chart: Chart) -> dict[str, Any]:
    """A chart for the typesetter, as JSON: the SVG with no text in it, and the labels to set over it."""
    canvas = Canvas("chart", hover=False)
    height = _draw(canvas, chart)
    svg = canvas.svg(height, chart.title, labelled=False)
    return {"svg": svg, "width": WIDTH, "height": height, "labels": list(map(vars, canvas.labels))}


def _draw(canvas: Canvas, chart: Chart) -> float:
    """Draw any chart, and return its height."""
    match chart:
        case Plot():
            return draw_plot(canvas, chart)
        case HeatMap():
            return draw_heatmap(canvas, chart)
        case Flow():
            return draw_flow(canvas, chart)
