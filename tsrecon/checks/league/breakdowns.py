"""The league by symbol, venue, time of day and message rate. Each is worked out when it is first asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsrecon import matching
from tsrecon.checks.league.grouped_times import TOO_LONG, GroupedTimes
from tsrecon.checks.league.load import BANDS, band_in_words
from tsrecon.checks.league.races import Races, races_in
from tsrecon.checks.league.standings import RaceFigures
from tsrecon.checks.league.table import League, league_of
from tsrecon.checks.league.vendors import LeagueVendors
from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array, at, kernel, unsigned
from tsrecon.engine.workers import in_order
from tsrecon.matching.events import Partition
from tsrecon.matching.records import EVENT_MASK, KEY
from tsrecon.stamps.text import DAY_NS, HOUR_NS, SECOND_NS, format_instant
from tsrecon.tape import Tape
from tsrecon.tape.run import Run

BREAKDOWNS = ("symbol", "venue", "time_of_day", "rate")
_PERIODS_NS = [seconds * SECOND_NS for seconds in (1, 5, 15, 60, 300, 900, 1800)]
_MAX_PERIODS = 16
_THOUSANDTHS = np.array([500, 990, 999])


class _Grouping(NamedTuple):
    """Groups are numbered below `size`, and `groups_of` gives each race's."""

    size: int
    name_of: Callable[[int], str]
    groups_of: Callable[[Partition, Races], Array]


@dataclass(frozen=True)
class _InGroup:
    group: str


@dataclass(frozen=True)
class GroupStanding(RaceFigures, _InGroup):
    """A vendor's results in the races of one `group`, which is the first field."""


def breakdown(run: Run, by: str, vendors: LeagueVendors) -> tuple[GroupStanding, ...]:
    """A row for each vendor in each group that has an event, in the groups' order."""
    league, events = run.once(league_of, vendors.racing), matching.matched_events(run)
    if league is None or not league.events:
        return ()
    size, name_of, groups_of = _grouping(run.tape, league, by)
    width = len(league.vendors) + 1
    behind = [GroupedTimes(size, run.tape.spool) for _ in league.vendors]

    def race(partition: Partition) -> Array:
        """Add the partition's times to `behind`, and return each race's cell of `wins`."""
        races = races_in(events, partition, league.codes)
        groups = groups_of(partition, races).astype(np.int64, copy=False)
        for own, ns in zip(behind, races.behind_ns, strict=True):
            own.add(groups, ns)
        return groups * width + races.winners

    wins = np.zeros((size, width), np.int64)
    for cells in in_order(race, events.partitions):
        np.add.at(wins.ravel(), cells, np.int64(1))
    counts = wins.sum(axis=1)
    groups = np.flatnonzero(counts)

    def rows_of(place: int) -> list[GroupStanding]:
        firsts, zeros = wins[:, place], counts - behind[place].count_above_zero()
        quantiles_ns = behind[place].quantiles(zeros, _THOUSANDTHS)
        columns = (each[groups].tolist() for each in (counts, firsts, zeros - firsts, quantiles_ns))
        return [
            GroupStanding(
                name_of(group),
                league.vendors[place],
                count,
                first,
                tied,
                *(None if ns == TOO_LONG else ns for ns in own_ns),
            )
            for group, count, first, tied, own_ns in zip(groups.tolist(), *columns, strict=True)
        ]

    by_vendor = list(in_order(rows_of, range(len(league.vendors))))
    for vendor in vendors.excluded:
        by_vendor.append([GroupStanding(row.group, vendor, row.events, 0, 0, None, None, None) for row in by_vendor[0]])
    return tuple(row for group in zip(*by_vendor, strict=True) for row in group)


def _grouping(tape: Tape, league: League, by: str) -> _Grouping:
    windows = league.windows
    if by == "symbol":
        return _by_name(tape.lanes.symbol, league.codes[:1])
    if by == "rate":
        return _Grouping(BANDS, band_in_words, lambda _, races: league.bands[windows.index(races.earliest_ns)])
    return (
        _by_name(tape.lanes.venue, league.codes) if by == "venue" else _by_time_of_day(windows.count * windows.width_ns)
    )


def _by_time_of_day(span_ns: int) -> _Grouping:
    """Periods of the day, each named by its start in UTC."""
    period_ns = next((ns for ns in _PERIODS_NS if span_ns <= _MAX_PERIODS * ns), HOUR_NS)
    digits = slice(11, 16 if period_ns >= 60 * SECOND_NS else 19)
    return _Grouping(
        size=DAY_NS // period_ns,
        name_of=lambda period: format_instant(period * period_ns)[digits],
        groups_of=lambda _, races: races.earliest_ns % DAY_NS // period_ns,
    )


def _by_name(by_lane: Categorical, codes: Sequence[int]) -> _Grouping:
    """Symbols or venues. Where vendors spell a venue differently or name none, the spelling that sorts last wins."""

    def groups_of(partition: Partition, races: Races) -> Array:
        by_event = np.zeros(partition.event_count, np.int32)
        for code in codes:
            lanes = partition.records.lanes.read(*partition.bounds[code : code + 2])
            _keep_highest(len(lanes), partition.column_of(code, KEY), by_lane.codes.take(lanes), by_event)
        return by_event.take(races.events)

    return _Grouping(len(by_lane.names), by_lane.names.__getitem__, groups_of)


@kernel
def _keep_highest(count: int, keys: Array, codes: Array, by_event: Array) -> None:
    for row in range(count):
        event = at(keys, row) & EVENT_MASK
        by_event[unsigned(event)] = max(at(by_event, event), at(codes, row))
