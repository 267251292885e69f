"""Bars, lines, points and bands on two axes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from tsrecon.charts.bars import Bar, placed_bars
from tsrecon.charts.model import Plot, Rule, Series
from tsrecon.export.svg.canvas import WIDTH, Canvas, element, number, shortened, text_width
from tsrecon.export.svg.scale import Scale

_HEIGHT = 190
_ROW_HEIGHT, _MAX_HEIGHT = 40, 420
_LEGEND_ROW = 18
_MIN_BAR = 1.2
_DOT_RADIUS = 2.6
_MAX_TIPS = 1_500
_BAND_OPACITY = "0.22"
_DASHES = "6 3"
_LABEL_END = 11
"""A row's label ends in its figure, such as a median, so this many characters at its end are never cut."""


@dataclass(frozen=True)
class Frame:
    xs: Scale
    ys: Scale
    left: float
    right: float
    top: float
    height: float

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def x(self, value: float) -> float:
        return self.left + self.xs.share(value) * (self.right - self.left)

    def y(self, value: float) -> float:
        return self.bottom - self.ys.share(value) * self.height

    def point(self, x: float, y: float) -> str:
        return f"{number(self.x(x))} {number(self.y(y))}"


def draw_plot(canvas: Canvas, plot: Plot) -> float:
    stacks = placed_bars(plot.series)
    xs, ys = scales_of(plot, stacks)
    left = 32 + min(max((text_width(label) for _, label in ys.ticks), default=0), 150)
    top = _legend(canvas, plot.series, left) + _rule_room(plot.rules)
    height = min(_ROW_HEIGHT * max(len(ys.ticks), 2), _MAX_HEIGHT) if plot.y.has_rows else _HEIGHT
    frame = Frame(xs, ys, left=left, right=WIDTH - 24, top=top, height=height)
    _axes(canvas, plot, frame)
    canvas.hover &= sum(len(series.hover) for series in plot.series) <= _MAX_TIPS or any(stacks)
    draw_marks(canvas, plot, stacks, frame)
    _rules(canvas, plot.rules, frame)
    return frame.bottom + 44


def draw_marks(canvas: Canvas, plot: Plot, stacks: list[list[Bar]], frame: Frame) -> None:
    for series, bars in sorted(zip(plot.series, stacks, strict=True), key=lambda pair: pair[0].kind != "band"):
        if series.kind == "bars":
            _bars(canvas, series, bars, frame)
        elif series.kind == "points":
            _points(canvas, series, frame)
        else:
            _trace(canvas, series, frame)


def _is_drawn(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def _known(xs: Sequence[float], ys: Sequence[float | None]) -> Iterator[tuple[int, float, float]]:
    return ((at, x, y or 0.0) for at, (x, y) in enumerate(zip(xs, ys, strict=False)) if _is_drawn(y))


def scales_of(plot: Plot, stacks: list[list[Bar]]) -> tuple[Scale, Scale]:
    xs, ys = ([rule.at for rule in plot.rules if rule.axis == axis] for axis in "xy")
    for series, bars in zip(plot.series, stacks, strict=True):
        if series.kind == "bars":
            xs += [*series.x, *(edge for bar in bars for edge in (bar.left, bar.right))]
            ys += [0, *(bar.end for bar in bars)]
        else:
            xs += series.x
            ys += [y for values in (series.y, series.low) for *_, y in _known(series.x, values)]
    return Scale.of(plot.x, xs, 9, 0.02), Scale.of(plot.y, ys, 6, 0.06)


def _legend(canvas: Canvas, all_series: Sequence[Series], left: float) -> float:
    """Draw the legend, and return the height that it takes."""
    named = {series.label: series for series in reversed(all_series) if series.label and len(series.x)}
    x, y = left, 12.0
    for name in dict.fromkeys(series.label for series in all_series if series.label in named):
        label = shortened(name, 320)
        if x > left and x + 22 + text_width(label) > WIDTH:
            x, y = left, y + _LEGEND_ROW
        _swatch(canvas, named[name], x, y - 4)
        canvas.text(x + 21, y, label)
        x += 36 + text_width(label)
    return y + 12 if named else 10


def _swatch(canvas: Canvas, series: Series, x: float, y: float) -> None:
    if series.kind == "line":
        canvas.add(_stroke(series, f"M{number(x)} {number(y)}h16"))
    elif series.kind == "points":
        canvas.add(_dot(series, x + 8, y, ""))
    else:
        opacity = _BAND_OPACITY if series.kind == "band" else None
        canvas.add(element("rect", x=x, y=y - 5, width=16, height=10, fill=_fill(canvas, series), fill_opacity=opacity))


def _axes(canvas: Canvas, plot: Plot, frame: Frame) -> None:
    last = math.inf
    for y, label in sorted(((frame.y(at), label) for at, label in frame.ys.ticks), reverse=True):
        if last - y >= 12:
            level = y - frame.height / len(frame.ys.ticks) / 2 if plot.y.has_rows else y
            canvas.line(frame.left, level, frame.right, level, "0.11")
            canvas.text(frame.left - 7, y + 4, shortened(label, 150, keep_last=_LABEL_END), "end")
            last = y
    canvas.line(frame.left, frame.bottom, frame.right, frame.bottom, "0.55")
    # Where every bar has its own name, names are shortened. Elsewhere, a label with no room is left out.
    is_named = plot.x.ticks is not None and {x for series in plot.series for x in series.x} <= plot.x.ticks.keys()
    ticks = sorted((frame.x(at), label) for at, label in frame.xs.ticks)
    room = max(min((b - a for (a, _), (b, _) in pairwise(ticks)), default=200) - 7, 30) if is_named else 200
    last, rows = -math.inf, 1
    for x, label in ticks:
        lines = [shortened(line, room) for line in (label.rsplit(" ", 1) if text_width(label) > room else [label])]
        half = max(map(text_width, lines)) / 2
        middle = min(max(x, half), WIDTH - half)
        if middle - half >= last + 6:
            canvas.line(x, frame.bottom, x, frame.bottom + 4, "0.55")
            for row, line in enumerate(lines):
                canvas.text(middle, frame.bottom + 17 + 12 * row, line, "middle")
            last, rows = middle + half, max(rows, len(lines))
    below = frame.bottom + 33 + 4 * rows
    canvas.text((frame.left + frame.right) / 2, below, shortened(plot.x.title, WIDTH - 80), "middle")
    middle, size = frame.top + frame.height / 2 + 8, 11.5 if text_width(plot.y.title) < _HEIGHT + 30 else 9.5
    title = shortened(plot.y.title, _HEIGHT + 45, size)
    canvas.text(12, middle, title, "middle", size, angle=-90)


def _tip(canvas: Canvas, series: Series, at: int) -> str:
    return canvas.tip(series.hover[at]) if at < len(series.hover) else ""


def _fill(canvas: Canvas, series: Series) -> str:
    return canvas.hatched(series.colour) if series.marked and series.kind == "bars" else series.colour


def _bars(canvas: Canvas, series: Series, bars: list[Bar], frame: Frame) -> None:
    marks = []
    for bar in bars:
        left, right = sorted((frame.x(bar.left), frame.x(bar.right)))
        top, bottom = sorted((frame.y(bar.start), frame.y(bar.end)))
        width, height = max(right - left - 0.5, _MIN_BAR), max(bottom - top, _MIN_BAR)
        tip = _tip(canvas, series, bar.position)
        marks.append(element("rect", tip, x=left, y=bottom - height, width=width, height=height))
    if marks:
        # An outline keeps a thin hatched bar from vanishing into its stripes.
        outline = series.colour if series.marked else None
        canvas.add(element("g", "".join(marks), fill=_fill(canvas, series), stroke=outline, stroke_width=0.6))


def _dot(series: Series, x: float, y: float, tip: str, radius: float = _DOT_RADIUS) -> str:
    if series.marked:
        cross = f"M{number(x - 3)} {number(y - 3)}l6 6m0 -6l-6 6"
        return element("path", tip, d=cross, stroke=series.colour, stroke_width=1.6)
    return element("circle", tip, cx=x, cy=y, r=radius, fill=series.colour)


def _points(canvas: Canvas, series: Series, frame: Frame) -> None:
    radius = min(_DOT_RADIUS, max((frame.right - frame.left) / max(len(series.x), 1) / 2, 1))
    for at, x, y in _known(series.x, series.y):
        canvas.add(_dot(series, frame.x(x), frame.y(y), _tip(canvas, series, at), radius))


def _stroke(series: Series, path: str) -> str:
    return element(
        "path",
        d=path,
        fill="none",
        stroke=series.colour,
        stroke_width=1.7,
        stroke_linejoin="round",
        stroke_dasharray=_DASHES if series.marked else None,
    )


def _trace(canvas: Canvas, series: Series, frame: Frame) -> None:
    """Draw a line or a band, in its unbroken pieces. A piece of one point would not show, so it gets a dot."""
    is_band = series.kind == "band"
    points = [point for point in _known(series.x, series.y) if not is_band or _is_drawn(series.low[point[0]])]
    paths = []
    for _, numbered in groupby(enumerate(points), lambda each: each[1][0] - each[0]):
        piece = [point for _, point in numbered]
        corners = [frame.point(x, y) for _, x, y in piece]
        if is_band:
            corners += [frame.point(x, series.low[at] or 0.0) for at, x, _ in reversed(piece)]
        elif len(piece) == 1:
            canvas.add(element("circle", cx=frame.x(piece[0][1]), cy=frame.y(piece[0][2]), r=1.7, fill=series.colour))
        paths.append("M" + "L".join(corners) + ("z" if is_band else ""))
    if paths and is_band:
        canvas.add(element("path", d="".join(paths), fill=series.colour, stroke=series.colour, opacity=_BAND_OPACITY))
    elif paths:
        canvas.add(_stroke(series, "".join(paths)))
    tips = ((_tip(canvas, series, at), x, y) for at, x, y in points)
    if targets := "".join(element("circle", tip, cx=frame.x(x), cy=frame.y(y), r=5) for tip, x, y in tips if tip):
        canvas.add(element("g", targets, fill="transparent"))


def _rule_room(rules: Sequence[Rule]) -> float:
    return 13 * min(sum(rule.axis == "x" and bool(rule.label) for rule in rules), 2)


def _rules(canvas: Canvas, rules: Sequence[Rule], frame: Frame) -> None:
    """Draw the rules. Upright ones are labelled above the frame, on two rows, as far as there is room."""
    row_ends, last_y = [-math.inf, -math.inf], math.inf
    for rule in sorted(rules, key=lambda rule: rule.at):
        label, dashes = shortened(rule.label, 300, 10.5), None if rule.is_solid else "4 3"
        if rule.axis == "y":
            y = frame.y(rule.at)
            canvas.line(frame.left, y, frame.right, y, "0.8", dashes)
            last_y = min(y - 4, last_y - 12)
            canvas.text(frame.right - 2, last_y, label, "end", size=10.5)
            continue
        x, half = frame.x(rule.at), text_width(label, 10.5) / 2
        middle = min(max(x, frame.left + half), WIDTH - half)
        canvas.line(x, frame.top, x, frame.bottom, "0.8", dashes)
        row = next((row for row, end in enumerate(row_ends) if middle - half > end + 4), None)
        if row is not None and label:
            canvas.text(middle, frame.top - 4 - 13 * row, label, "middle", size=10.5)
            row_ends[row] = middle + half
