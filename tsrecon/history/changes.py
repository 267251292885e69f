"""Compare each vendor's day with its own earlier days of the same job, and say what changed."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from statistics import median_low

from tsrecon.history import figures
from tsrecon.history.figures import DayValue, Measure, to_scale, values_of
from tsrecon.history.usual import MIN_DAYS, RECENT_DAYS, DayLevel, UsualRange
from tsrecon.store.runs import ListedRun


@dataclass(frozen=True)
class Change:
    """A vendor's figure that left its usual range. A skew is `against` another vendor."""

    vendor: str
    figure: str
    usual: float
    today: float
    against: str = ""

    @property
    def measure(self) -> Measure:
        return Measure(self.vendor, self.figure, self.against)

    def to_dict(self) -> dict[str, str | float]:
        facts: dict[str, str | float]
        facts = {"vendor": self.vendor, "figure": self.figure, "usual": self.usual, "today": self.today}
        return {**facts, "against": self.against} if self.against else facts

    def __str__(self) -> str:
        against = f" against {self.against}" if self.against else ""
        usual, today = (figures.in_words(self.figure, value) for value in (self.usual, self.today))
        return f"{self.vendor}'s {figures.NAMES[self.figure]}{against} went from the usual {usual} to {today}."


@dataclass(frozen=True)
class WatchedRun:
    """A run beside its earlier days. `ranges` lacks each figure that has too few of them."""

    run: ListedRun
    values: Mapping[Measure, DayValue]
    ranges: Mapping[Measure, UsualRange]
    changes: tuple[Change, ...]

    @property
    def too_few_days(self) -> list[str]:
        """The vendors that have no usual yet."""
        return sorted({each.vendor for each in self.values} - {each.vendor for each in self.ranges})


class Watch:
    """Compares one job's runs with their earlier days, each only when it is asked for.

    `runs` are in order of day. Of several runs of one day, the last is the one that later days are compared with.
    """

    def __init__(self, runs: Sequence[ListedRun]) -> None:
        self._last_of_day = {run.day: run for run in runs}
        self._days = list(self._last_of_day)
        self._levels: dict[str, dict[Measure, DayLevel]] = {}
        self._watched: dict[str, WatchedRun] = {}

    def of(self, run: ListedRun) -> WatchedRun:
        if run.id not in self._watched:
            end = bisect_left(self._days, run.day)
            recent = [self._levels_of(self._last_of_day[day]) for day in self._days[max(end - RECENT_DAYS, 0) : end]]
            today, ranges = self._levels_of(run), {}
            for measure, day_level in today.items():
                earlier = [each for day in recent if (each := day.get(measure))]
                if len(earlier) >= MIN_DAYS:
                    ranges[measure] = UsualRange(measure.figure, earlier, day_level)
            values = {measure: day_level.day for measure, day_level in today.items()}
            self._watched[run.id] = WatchedRun(run=run, values=values, ranges=ranges, changes=_changes(values, ranges))
        return self._watched[run.id]

    def _levels_of(self, run: ListedRun) -> dict[Measure, DayLevel]:
        if run.id not in self._levels:
            weekday = date.fromisoformat(run.day).weekday() if run.day else 0
            self._levels[run.id] = {
                measure: DayLevel(to_scale(measure.figure, value.value), value, weekday)
                for measure, value in values_of(run.outline).items()
            }
        return self._levels[run.id]


def _changes(values: Mapping[Measure, DayValue], ranges: Mapping[Measure, UsualRange]) -> tuple[Change, ...]:
    outside = {measure for measure, expected in ranges.items() if expected.is_outside}
    if not outside:
        return ()
    moves = {
        measure: Change(measure.vendor, measure.figure, expected.usual, values[measure].value, measure.against)
        for measure, expected in ranges.items()
    }
    # A tail moves with its median, which says it already.
    outside -= {
        each for each in outside if each._replace(figure=figures.MEDIAN_OF_TAIL.get(each.figure, "")) in outside
    }
    changes = [moves[measure] for measure in outside if not measure.against]
    for figure in (figures.SKEW, figures.LATE_TAIL):
        of_figure = [move for move in moves.values() if move.figure == figure]
        changes += _blamed_changes(of_figure, outside, suspects={change.vendor for change in changes})
    order = list(figures.NAMES)
    return tuple(sorted(changes, key=lambda change: (change.vendor, order.index(change.figure))))


def _blamed_changes(moves: Sequence[Change], outside: set[Measure], suspects: set[str]) -> Iterator[Change]:
    """One change for each vendor that explains the pairs that moved.

    That is the vendor that moved against all the others. Of only two, it is the one with another change that day, or
    else the later one: a feed is not blamed for being early.
    """
    sizes: dict[frozenset[str], float] = {}
    for move in moves:
        sizes[_pair(move)] = max(sizes.get(_pair(move), 0), abs(move.today - move.usual))
    moved = {_pair(move) for move in moves if move.measure in outside}

    def blame(move: Change) -> tuple[float, bool, bool, float]:
        against_all = median_low(size for pair, size in sizes.items() if move.vendor in pair)
        return against_all, move.vendor in suspects, move.measure in outside, move.today + move.usual

    while moved:
        chosen = max((move for move in moves if _pair(move) in moved), key=blame)
        moved = {pair for pair in moved if chosen.vendor not in pair}
        yield chosen


def _pair(move: Change) -> frozenset[str]:
    return frozenset((move.vendor, move.against))
