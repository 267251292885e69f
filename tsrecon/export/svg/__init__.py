"""Charts as SVG, for the HTML report, the PDF and the workbook alike."""

from tsrecon.export.svg.drawing import Chart, chart_drawing, chart_svg

__all__ = ["Chart", "chart_drawing", "chart_svg"]
