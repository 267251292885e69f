"""Turn a session's date into the calendar's, where the session opens on the evening before.

A night session shows itself by the order of the rows: under one trading day, the evening comes before the morning.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.errors import NotStatedError
from tsrecon.feeds.column_names import CTP_DAYS, TRADING_DAYS, plain
from tsrecon.feeds.parse.chunk_stamps import ChunkStamps
from tsrecon.feeds.plan import Clock, Plan
from tsrecon.feeds.plan.clock import parse_clock
from tsrecon.messages import setting
from tsrecon.stamps import status
from tsrecon.stamps.text import DAY_NS, HOUR_NS

_NOON_NS = 12 * HOUR_NS
_NIGHT_FALL_NS = 4 * HOUR_NS
"""From the evening session to the next one, the time of day falls by more than this."""
_NIGHT_OPENS_NS, _NIGHT_ENDS_NS = 20 * HOUR_NS, 6 * HOUR_NS
_LATE_TICK_NS = HOUR_NS // 12
_MONDAY = 4
"""In days since 1970-01-01, a Thursday."""

# What is known of each sequence: its trading day, when that opened, its last time of day, and whether night has passed.
_DAY, _OPENING_NS, _LAST_NS, _IS_PAST_NIGHT = range(4)
# What is known of the file: the earliest evening opening, the latest time after a night, its rises and falls,
# and the latest time at which any trading day opens.
_EVENING_NS, _CLOSE_NS, _RISES, _FALLS, _LATEST_OPENING_NS = range(5)


def date_night_sessions(
    plan: Plan, clock: Clock, chunks: Sequence[ChunkStamps], sequences: Callable[[], Array]
) -> None:
    """Move a night session's stamps to their calendar date. `sequences` gives each lane's sequence of rows."""
    assert clock.date_column is not None
    name = plan.table.columns[clock.date_column]
    if plain(name) not in TRADING_DAYS or not _are_times_of_day(plan, clock):
        return
    remedy = (
        f"Name a column of calendar dates with {setting('date_column')}, or give it none and the first day with "
        f"{setting('date')}."
    )
    evening_ns, close_ns, rises, falls, latest_opening_ns = _facts(chunks, sequences())
    if falls > rises:
        return
    if evening_ns == DAY_NS or close_ns >= evening_ns:
        if plain(name) == "tradingday" and latest_opening_ns >= _NIGHT_OPENS_NS and not plan.table.source.is_recomputed:
            problem = f"{name} is a trading day, and one opens at night, which may be on the day before. {remedy}"
            raise NotStatedError(plan.name, problem, option="date_column", choices=plan.table.columns)
        return
    # Other days may open a little earlier, with an auction, than those whose nights were seen.
    evening_ns = max(evening_ns - HOUR_NS, close_ns + 1)
    for stamps in chunks:
        ns, statuses = stamps.ns.read(), stamps.statuses()
        days, time_ns = np.divmod(ns, DAY_NS)
        is_local = statuses == status.WALL_CLOCK
        is_evening, is_monday = is_local & (time_ns >= evening_ns), is_local & (days % 7 == _MONDAY)
        days_back = is_evening.astype(np.int64)
        if plain(name) in CTP_DAYS:
            # Monday's night session runs from Friday evening into Saturday.
            days_back += 2 * (is_monday & (is_evening | (time_ns < _NIGHT_ENDS_NS)))
        elif (is_evening & is_monday).any():
            line, value = stamps.place(int(np.argmax(is_evening & is_monday)), [clock.date_column, clock.column])
            problem = f"{name} is a trading day, so {value!r} may be on the Friday or the Sunday before. {remedy}"
            raise NotStatedError(plan.name, problem, line, option="date_column", choices=plan.table.columns)
        stamps.update(ns - days_back * DAY_NS, statuses)


def _are_times_of_day(plan: Plan, clock: Clock) -> bool:
    times = plan.table.head().scan([clock.column]).cells[0]
    alone = Clock(clock.column, unit=clock.unit, date="any", packed_fraction=clock.packed_fraction)
    return bool(status.is_time_of_day(parse_clock(alone, {clock.column: times}).statuses).any())


def _facts(chunks: Sequence[ChunkStamps], sequences: Array) -> list[int]:
    by_sequence = np.full((int(sequences.max()) + 1, 4), -1, np.int64)
    facts = np.array([DAY_NS, 0, 0, 0, 0], np.int64)
    for stamps in chunks:
        is_local = stamps.statuses() == status.WALL_CLOCK
        _survey(len(is_local), stamps.ns.read(), is_local, sequences[stamps.lanes()], by_sequence, facts)
    return facts.tolist()


@kernel
def _survey(count: int, ns: Array, is_local: Array, sequences: Array, by_sequence: Array, facts: Array) -> None:
    """Follow each sequence through its trading days, and gather the file's `facts`."""
    for row in range(count):
        if not is_local[row]:
            continue
        own, day, time_ns = at(sequences, row), at(ns, row) // DAY_NS, at(ns, row) % DAY_NS
        opening_ns, last_ns = by_sequence[own, _OPENING_NS], by_sequence[own, _LAST_NS]
        if day != by_sequence[own, _DAY]:
            by_sequence[own, _DAY], by_sequence[own, _OPENING_NS], by_sequence[own, _IS_PAST_NIGHT] = day, time_ns, 0
            facts[_LATEST_OPENING_NS] = max(facts[_LATEST_OPENING_NS], time_ns)
        elif opening_ns > _NOON_NS and last_ns - time_ns > _NIGHT_FALL_NS and time_ns < opening_ns:
            by_sequence[own, _IS_PAST_NIGHT] = 1
            facts[_EVENING_NS] = min(facts[_EVENING_NS], opening_ns)
        else:
            facts[_RISES] += 1 if time_ns > last_ns else 0
            facts[_FALLS] += 1 if time_ns < last_ns else 0
        # A late tick from just before midnight is no part of the day session.
        if by_sequence[own, _IS_PAST_NIGHT] and not (time_ns >= opening_ns and last_ns < _LATE_TICK_NS):
            facts[_CLOSE_NS] = max(facts[_CLOSE_NS], time_ns)
        by_sequence[own, _LAST_NS] = time_ns
