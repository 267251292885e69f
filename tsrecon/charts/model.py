"""Charts, tables and sections as plain data, which the dashboard, HTML, PDF and XLSX each draw in their own way.

All text here is plain text, users' included: whoever draws it escapes it. A chart holds bins, never all ticks. Its
numbers are floats in the unit that the axis names, so an exact instant belongs in `hover`, as text.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tsrecon.tape.rows import Listing

Cell = str | int | None


@dataclass(frozen=True)
class Axis:
    """One axis. `title` includes the unit. `ticks` gives positions and their labels, where round numbers will not do.

    A y axis that `has_rows` gives each of its ticks a row of its own, from one whole number to the next.
    """

    title: str
    ticks: Mapping[float, str] | None = None
    range: tuple[float, float] | None = None
    is_time: bool = False
    has_rows: bool = False


@dataclass(frozen=True)
class Series:
    """One set of marks. A `y` of None breaks a line or a band.

    - `colour`: one from `palette`.
    - `hover`: for each point, all that the pointer shows.
    - `low`: where a band starts, or a bar that does not stack.
    - `width`, `widths`: of all the bars, or of each.
    - `marked`: set apart by more than colour, with hatched bars, a dashed line, or crosses for points.
    - `picks`: for each point, the inclusive range of exact integers that it stands for, such as a bin's instants.
    - `legend`: other words for the legend than the name, or "" for none.
    """

    name: str
    kind: Literal["bars", "line", "points", "band"]
    x: Sequence[float]
    y: Sequence[float | None]
    colour: str
    hover: Sequence[str] = ()
    low: Sequence[float | None] = ()
    width: float | None = None
    marked: bool = False
    picks: Sequence[tuple[int, int]] = ()
    legend: str | None = None
    widths: Sequence[float] = ()

    @property
    def label(self) -> str:
        return self.name if self.legend is None else self.legend


@dataclass(frozen=True)
class Rule:
    """A labelled line across the chart, such as a threshold or a clock step. It is dashed unless `is_solid`."""

    axis: Literal["x", "y"]
    at: float
    label: str
    is_solid: bool = False


@dataclass(frozen=True)
class Plot:
    """Series on two axes. Bars at one position stack.

    `drill(names, low, high)` lists what a selection stands for, given its series' names and the ends of its `picks`.
    Without one, a selection on a time axis lists the ticks of that time.
    """

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    rules: Sequence[Rule] = ()
    caption: str = ""
    drill: "Callable[[frozenset[str], int, int], Rows] | None" = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class HeatMap:
    """A grid of cells. `shades` run from 0 to 1, by row and then column, with None for an empty cell.

    `labels` are printed in the cells. A map of states has a `legend` of (label, meaning, colour), and each cell then
    takes its label's colour.
    """

    title: str
    x_title: str
    y_title: str
    columns: Sequence[str]
    rows: Sequence[str]
    shades: Sequence[Sequence[float | None]]
    labels: Sequence[Sequence[str]]
    caption: str = ""
    legend: Sequence[tuple[str, str, str]] = ()


@dataclass(frozen=True)
class Flow:
    """Counts that pass from one stage to the next, as (from, to, count)."""

    title: str
    links: Sequence[tuple[str, str, int]]
    caption: str = ""


@dataclass(frozen=True)
class Table:
    """A short table. Integers are counts; instants and durations are text."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""


@dataclass(frozen=True)
class Rows:
    """A table of any length. A page or a report shows its first rows, says so, and offers the whole."""

    title: str
    listing: Listing = field(repr=False)
    caption: str = ""


Figure = Plot | HeatMap | Flow | Table | Rows


@dataclass(frozen=True)
class Section:
    """One question, its answer in a sentence or two, and the figures that show it. `topic` is as in findings."""

    topic: str
    title: str
    answer: str
    figures: Sequence[Figure] = ()
