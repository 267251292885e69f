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
    """`title` includes the unit. `ticks` gives positions and their labels, where round numbers will not do.

    A y axis that `has_rows` gives each of its ticks a row of its own, from one whole number to the next.
    """

    title: str
    ticks: Mapping[float, str] | None = None
    range: tuple[float, float] | None = None
    is_time: bool = False
    has_rows: bool = False


@dataclass(frozen=True)
class Series:
    """`colour` is from `palette`. A band runs from `low` to `y`, as do bars that have one. None breaks a line or band.

    `hover` is all that the pointer shows. `legend` has other words for the legend than the name, or "" for none.
    `widths` gives each bar its own `width`.

    `marked` sets a series apart by more than colour: hatched bars, a dashed line, crosses for points. `picks` has for
    each point the range, both ends included, of exact integers that it stands for, such as a bin's skews or instants.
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
    """Bars at one position stack.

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
    """`shades` run from 0 to 1, by row and then column, with None for an empty cell. `labels` are printed in them.

    A map of states has a `legend` of (label, meaning, colour), and each cell then takes its label's colour.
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
