"""A plot at the size of a line of text or two: its marks and rules, and a few labels along the bottom."""

from tsrecon.charts.bars import placed_bars
from tsrecon.charts.model import Plot
from tsrecon.charts.palette import NEUTRAL
from tsrecon.export.svg.canvas import Canvas, text_width
from tsrecon.export.svg.plot import Frame, draw_marks, scales_of

WIDTH, HEIGHT = 260, 58
_LABEL_SIZE, _LABEL_GAP = 10, 14


def thumbnail_svg(plot: Plot) -> str:
    """A plot's thumbnail. Its ink is grey, which shows on a light page and on a dark one."""
    canvas, bars = Canvas("thumbnail", hover=False), placed_bars(plot.series)
    frame = Frame(*scales_of(plot, bars), left=3, right=WIDTH - 3, top=3, height=HEIGHT - _LABEL_SIZE - 7)
    canvas.line(frame.left, frame.bottom, frame.right, frame.bottom, "0.6")
    draw_marks(canvas, plot, bars, frame)
    for rule in plot.rules:
        dashes = None if rule.is_solid else "3 2"
        if rule.axis == "x":
            canvas.line(frame.x(rule.at), frame.top, frame.x(rule.at), frame.bottom, "1", dashes)
        else:
            canvas.line(frame.left, frame.y(rule.at), frame.right, frame.y(rule.at), "1", dashes)
    free_from = 0.0
    for at, label in frame.xs.ticks:
        half = text_width(label, _LABEL_SIZE) / 2
        if free_from <= frame.x(at) - half and frame.x(at) + half <= WIDTH:
            canvas.text(frame.x(at), HEIGHT - 2, label, "middle", _LABEL_SIZE)
            free_from = frame.x(at) + half + _LABEL_GAP
    return canvas.svg(HEIGHT, plot.title, labelled=True, width=WIDTH, ink=NEUTRAL, font="sans-serif")
