"""A job's figures from day to day, each with its usual range."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from statistics import median

from tsrecon.charts.axes import duration_unit
from tsrecon.charts.model import Axis, Plot, Section, Series, Table
from tsrecon.charts.palette import FAULT, vendor_colour
from tsrecon.checks.wording import listed
from tsrecon.history import figures
from tsrecon.history.changes import Change, WatchedRun
from tsrecon.history.figures import Measure, in_words
from tsrecon.history.usual import MIN_DAYS
from tsrecon.stamps.text import counted

_MAX_DATES, _MAX_MARKS = 7, 5
_MAX_TIMES_TYPICAL = 50
"""An axis turns logarithmic once one day's figure is this many times the median day's."""
_POWERS_NS = {0.0: "1 ns", 3.0: "1 µs", 6.0: "1 ms", 9.0: "1 s"}
_CAPTIONS = {
    figures.SKEW: "Above zero, the vendor stamps the same events later; below zero, earlier.",
    figures.LATE_TAIL: "One event in a hundred has a skew above this.",
    figures.LATENCY: "Latency is the receive stamp minus the event stamp.",
    figures.LATENCY_TAIL: "One tick in a hundred takes longer than this.",
    figures.LATE: "A tick is late when its stamp is earlier than one that arrived before it.",
    figures.MISSING: "Events that the vendor's closest peer has, and it does not.",
    figures.TICKS: "The ticks that could be read.",
    figures.PRECISION: "The step in which a vendor's stamps really move. Lower is finer.",
}


@dataclass(frozen=True)
class TrendView:
    """Whose figures are shown, and against whom. `aliases` replace other vendors' names."""

    vendors: Sequence[str]
    reference: str
    aliases: Mapping[str, str]


def trends(watched: Sequence[WatchedRun], view: TrendView) -> Section:
    """A chart of each figure. `watched` is in order of day, and a point's pick is its run's position there."""
    plots = (trend(watched, view, figure) for figure in figures.NAMES)
    answer = "A dot is a run, and a band is what its earlier days made usual. A line breaks at a day with no run."
    return Section("Trends", "Trends", answer, [plot for plot in plots if plot])


def changes_section(watched: Sequence[WatchedRun], view: TrendView) -> Section:
    rows = [
        (each.run.day, str(replace(change, against=view.aliases.get(change.against, change.against))), each.run.id)
        for each in watched
        for change in each.changes
        if change.vendor in view.vendors
    ]
    compared = {each.run.day for each in watched if any(measure.vendor in view.vendors for measure in each.ranges)}
    days = {each.run.day for each in watched}
    if not compared:
        answer = f"There are too few days to tell a change: a day needs {MIN_DAYS} before it."
    else:
        changed = len({day for day, _, _ in rows})
        answer = f"{'Something changed on ' + str(changed) if changed else 'Nothing changed on any'} of "
        answer += f"{counted(len(compared), 'day')}."
        if early := sorted(days - compared):
            answer += f" Too few earlier days to tell: {listed(early, _MAX_DATES)}."
    tables = [Table("What changed", ("Day", "Change", "Run"), rows)] if rows else []
    return Section("Changes from the usual", "Changes from the usual", answer, tables)


def cautions(watched: Sequence[WatchedRun]) -> str:
    """Sentences on the days whose figures are not like the others'."""
    runs = [each.run for each in watched]
    days = {
        "Inconclusive, so measured only in part": {run.day for run in runs if run.verdict == "inconclusive"},
        "Judged under another release's rules": {run.day for run in runs if run.has_other_rules},
    }
    return " ".join(f"{words}: {listed(sorted(found), _MAX_DATES)}." for words, found in days.items() if found)


def trend(watched: Sequence[WatchedRun], view: TrendView, figure: str) -> Plot | None:
    against = view.reference if figure in (figures.SKEW, figures.LATE_TAIL) else ""
    measures = [Measure(vendor, figure, against) for vendor in view.vendors]
    values = [each.values[measure].value for each in watched for measure in measures if measure in each.values]
    if not values:
        return None
    y_axis, to_y = _y_axis(figure, values)
    first = date.fromisoformat(watched[0].run.day)
    places = [(date.fromisoformat(each.run.day) - first).days for each in watched]
    step = math.ceil((places[-1] + 1) / _MAX_DATES)
    dates = {float(x): str(first + timedelta(x)) for x in range(0, places[-1] + 1, step)}
    series, changed = [], []
    for measure in measures:
        if positions := [at for at, each in enumerate(watched) if measure in each.values]:
            colour = vendor_colour(view.vendors, measure.vendor)
            dots = Series(
                name=measure.vendor,
                kind="points",
                x=[places[at] for at in positions],
                y=[to_y(watched[at].values[measure].value) for at in positions],
                colour=colour,
                hover=[_hover(watched[at], measure) for at in positions],
                picks=[(at, at) for at in positions],
            )
            last_of_day = {places[at]: at for at in positions}
            series += [dots, *_line_and_band(watched, last_of_day, measure, colour, to_y)]
            changed += [
                (dots.x[point], dots.y[point], f"{dots.hover[point]}\n{change}", dots.picks[point])
                for point, at in enumerate(positions)
                if (change := _change_at(watched[at], measure, view))
            ]
    if changed:
        x, y, hover, picks = map(list, zip(*changed, strict=True))
        series.append(Series("Changed", "points", x=x, y=y, colour=FAULT, hover=hover, marked=True, picks=picks))
    name = figures.NAMES[figure]
    title = name[0].upper() + name[1:] + (f" against {view.aliases.get(against, against)}" if against else "")
    return Plot(title, Axis("Day", dates, (-0.5, places[-1] + 0.5)), y_axis, series, caption=_CAPTIONS[figure])


def _change_at(day: WatchedRun, measure: Measure, view: TrendView) -> Change | None:
    """The change to mark on a dot. The reference has no dots, so a change in its skew marks all the others'."""
    for change in day.changes:
        is_of_reference = (change.vendor, change.figure) == (measure.against, figures.SKEW)
        is_shown = change.figure == measure.figure and change.vendor in view.vendors
        if is_shown and (change.vendor == measure.vendor or is_of_reference):
            return replace(change, against=view.aliases.get(change.against, change.against))
    return None


def _y_axis(figure: str, values: Sequence[float]) -> tuple[Axis, Callable[[float], float]]:
    if figure == figures.PRECISION:
        top = max(9, math.log10(max(values))) + 0.5
        return Axis("Step", _POWERS_NS, (-0.5, top)), lambda ns: math.log10(max(ns, 1))
    if figure == figures.TICKS:
        return Axis("Ticks"), float
    if figure in (figures.LATE, figures.MISSING):
        return Axis("Share (%)"), lambda share: 100 * share
    quantity = "Skew" if figure in (figures.SKEW, figures.LATE_TAIL) else "Latency"
    typical, greatest = median(map(abs, values)), max(map(abs, values))
    if typical and greatest > _MAX_TIMES_TYPICAL * typical:
        return _axis_by_tens(quantity, figure, values, typical)
    unit, unit_ns = duration_unit(greatest)
    return Axis(f"{quantity} ({unit})"), lambda ns: ns / unit_ns


def _axis_by_tens(
    quantity: str, figure: str, values: Sequence[float], typical_ns: float
) -> tuple[Axis, Callable[[float], float]]:
    """An asinh axis, linear near zero and logarithmic beyond, so that one bad day does not flatten the rest."""
    least, most = math.floor(math.log10(max(typical_ns, 1))), math.ceil(math.log10(max(map(abs, values))))

    def to_y(ns: float) -> float:
        return math.asinh(ns / 10**least)

    powers = range(least, most + 1, math.ceil((most - least + 1) / _MAX_MARKS))
    marks = [0, *(sign * 10**power for power in powers for sign in (-1, 1))]
    return Axis(f"{quantity} (log scale)", {to_y(ns): in_words(figure, ns) for ns in sorted(marks)}), to_y


def _line_and_band(
    watched: Sequence[WatchedRun],
    by_place: Mapping[int, int],
    measure: Measure,
    colour: str,
    to_y: Callable[[float], float],
) -> list[Series]:
    """A vendor's line, and the band of its usual range. `by_place` has the position of each day's last run."""
    places = sorted({*by_place, *(place + 1 for place in by_place)})[:-1]
    days = [watched[by_place[place]] if place in by_place else None for place in places]
    line = Series(
        name=measure.vendor,
        kind="line",
        x=places,
        y=[to_y(day.values[measure].value) if day else None for day in days],
        colour=colour,
        hover=[_hover(day, measure) if day else "" for day in days],
        picks=[(by_place.get(place, 0),) * 2 for place in places],
    )
    ranges = {float(place): usual for place, at in by_place.items() if (usual := watched[at].ranges.get(measure))}
    if not ranges:
        return [line]
    first, last = min(ranges), max(ranges)
    # Half a day more at each end gives a lone day a band too.
    edges = {first - 0.5: ranges[first], **ranges, last + 0.5: ranges[last]}
    band = Series(
        name=measure.vendor,
        kind="band",
        x=list(edges),
        y=[to_y(each.high) for each in edges.values()],
        low=[to_y(each.low) for each in edges.values()],
        colour=colour,
        hover=[f"Usual: {_range_in_words(measure.figure, each.low, each.high)}" for each in edges.values()],
        legend=f"{measure.vendor}'s usual range",
    )
    return [line, band]


def _hover(day: WatchedRun, measure: Measure) -> str:
    run, expected = day.run, day.ranges.get(measure)
    lines = [f"{run.day}, {measure.vendor}: {in_words(measure.figure, day.values[measure].value)}"]
    if expected:
        lines.append(f"Usual: {_range_in_words(measure.figure, expected.low, expected.high)}")
    return "\n".join([*lines, f"{run.title}, run {run.id}: {run.verdict}"])


def _range_in_words(figure: str, low: float, high: float) -> str:
    return f"{in_words(figure, low)} to {in_words(figure, high)}"
