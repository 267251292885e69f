"""Charts as SVG, for the HTML report, the PDF and the workbook alike."""

from tsrecon.charts.model import Flow, HeatMap, Plot
from tsrecon.export.svg.canvas import Canvas
from tsrecon.export.svg.flow import draw_flow
from tsrecon.export.svg.heatmap import draw_heatmap
from tsrecon.export.svg.plot import draw_plot

Chart = Plot | HeatMap | Flow


def chart_svg(chart: Chart, name: str = "chart", *, hover: bool = False) -> str:
    """`name` keeps apart the ids of charts that share a page. With `hover`, each mark tells its values."""
    canvas = Canvas(name, hover)
    match chart:
        case Plot():
            height = draw_plot(canvas, chart)
        case HeatMap():
            height = draw_heatmap(canvas, chart)
        case Flow():
            height = draw_flow(canvas, chart)
    return canvas.finish(height, f"{chart.title}. {chart.caption}".strip())
