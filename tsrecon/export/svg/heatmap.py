"""A grid of shaded cells."""

import math

from tsrecon.charts.model import HeatMap
from tsrecon.export.svg.canvas import FONT_SIZE, INK, WIDTH, Canvas, element, shortened, text_width

_LIGHT, _DARK = (0xEA, 0xF2, 0xF9), (0x08, 0x45, 0x7E)
_MIN_FONT = 7.5
_MAX_HEIGHT = 760


def draw_heatmap(canvas: Canvas, chart: HeatMap) -> float:
    rows, columns = max(len(chart.rows), 1), max(len(chart.columns), 1)
    left = 32 + min(max(map(text_width, chart.rows), default=0), 170)
    lines = max((label.count("\n") + 1 for labels in chart.labels for label in labels), default=1)
    width, height = (
        min((WIDTH - left - 12) / columns, 30 if chart.legend else 190),
        min(14 * lines + (14 if rows <= 8 and not chart.legend else 4), _MAX_HEIGHT / rows),
    )
    top = 4 + max(0, text_width(chart.y_title) - rows * height) / 2 if rows > 2 else 4
    bottom = top + rows * height
    colours = {label: colour for label, _, colour in chart.legend}
    for row, name in enumerate(chart.rows):
        y = top + row * height
        if row % math.ceil(11 / height) == 0:
            canvas.text(left - 7, y + height / 2 + 4, shortened(name, 170), "end")
        for column, (shade, label) in enumerate(zip(chart.shades[row], chart.labels[row], strict=True)):
            tip = canvas.tip(f"{name}, {chart.columns[column]}: {label}" if label else "")
            fill = colours.get(label) or (None if shade is None else _shaded(shade))
            ink = INK if fill is None else "#FFF" if (shade or 0) > 0.64 else "#000"
            _cell(canvas, left + column * width, y, width, height, fill=fill, ink=ink, label=label, tip=tip)
    below = _column_names(canvas, chart, left, width, bottom)
    _legend(canvas, chart, left, below + 18)
    canvas.text(left + columns * width / 2, below + 18, shortened(chart.x_title, WIDTH - left), "middle")
    title, middle = shortened(chart.y_title, below + 24), max((top + bottom) / 2, text_width(chart.y_title) / 2)
    canvas.text(12, min(middle, below / 2 + 12), title, "middle", angle=-90)
    return below + 26


def _shaded(shade: float) -> str:
    mixed = (round(light + (dark - light) * min(max(shade, 0), 1)) for light, dark in zip(_LIGHT, _DARK, strict=True))
    return f"#{bytes(mixed).hex()}"


def _legend(canvas: Canvas, chart: HeatMap, x: float, baseline: float) -> None:
    """Draw the legend, in the place of the columns' title."""
    for label, meaning, colour in chart.legend:
        _cell(canvas, x, baseline - 12, 18, 17, fill=colour, ink="#000", label=label, tip="")
        canvas.text(x + 21, baseline, meaning)
        x += 32 + text_width(meaning)


def _cell(
    canvas: Canvas, x: float, y: float, width: float, height: float, *, fill: str | None, ink: str, label: str, tip: str
) -> None:
    gap = 1.5 if width > 14 else 0
    box = {"x": x, "y": y, "width": width - gap, "height": height - 1.5}
    canvas.add(element("rect", tip, fill=fill, fill_opacity=None if fill else "0.04", **box))
    lines = label.split("\n")
    size = min(FONT_SIZE, (height - 3) / len(lines) / 1.2, FONT_SIZE * (width - 6) / max(1, *map(text_width, lines)))
    for at, line in enumerate(lines if size >= _MIN_FONT else ()):
        baseline = y + height / 2 + size * (0.3 + 1.2 * (at - (len(lines) - 1) / 2))
        canvas.text(x + (width - gap) / 2, baseline, line, "middle", size, ink=ink)


def _column_names(canvas: Canvas, chart: HeatMap, left: float, width: float, bottom: float) -> float:
    """Draw the columns' names, level where they fit and slanted where they do not. Return where they end."""
    widest = min(max(map(text_width, chart.columns), default=0), 120)
    is_level = widest <= width - 4
    for column in range(0, len(chart.columns), 1 if is_level else math.ceil(20 / width)):
        x, name = left + (column + 0.5) * width, chart.columns[column]
        if is_level:
            canvas.text(x, bottom + 14, shortened(name, width - 4), "middle")
        else:
            canvas.text(x + 3, bottom + 10, shortened(name, 120), "end", angle=-45)
    return bottom + (18 if is_level else 14 + 0.71 * widest)
