"""Find by their values the columns that give the time: a finer copy of a clock, its date, and a venue's clock."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from tsrecon.errors import NotStatedError
from tsrecon.feeds import column_names as names
from tsrecon.feeds.layouts.columns import some
from tsrecon.feeds.plan.clock import Clock, Stamps
from tsrecon.feeds.plan.first_stamps import ZONE_STEP_NS, mostly, step_of
from tsrecon.feeds.plan.sample import Sample
from tsrecon.messages import setting
from tsrecon.settings.feed import NONE
from tsrecon.stamps import forms, status
from tsrecon.stamps.numbers import YEAR_1990_NS, YEAR_2100_NS
from tsrecon.stamps.scalar import parse_text
from tsrecon.stamps.text import DAY_NS, SECOND_NS

_AGREEING_SHARE = 0.99
"""A copy agrees on every row but a damaged one. A second clock, a little later, at times falls a step on."""
_COUNTER_SHARE = 1_000
"""Digits that never pass a thousandth of the clock's step number its messages, and tell no time."""
_OTHER_DATES = re.compile("expir|matur|settle|deliver|valu|issue|prev")
_DATE_NAME = re.compile("dat|day|dt|ymd", re.IGNORECASE)
_HHMMSS = re.compile(r"([01]?\d|2[0-3])[0-5]\d[0-5]\d")
_MIN_PACKED_TIMES = 10
"""A count has about one chance in three of reading as HHMMSS, so this many do so by chance once in 27,000."""
_MIN_STILL_STAMPS, _LONGEST_STILL_NS = 10, 2 * SECOND_NS
_SECONDS_IN_A_DAY = DAY_NS // SECOND_NS


def columns_of_stamps(sample: Sample, taken: Collection[int | None]) -> list[int]:
    """Columns whose first values are stamps. A number counts only where no name speaks against it."""

    def is_doubtful(column: int) -> bool:
        is_count = not sample.is_typed_time(column) and mostly(status.has_inferred_unit(sample.first_statuses(column)))
        return is_count and sample.is_named(column) and not names.suggests_time(sample.table.columns[column])

    found = [column for column in sample.others(taken) if sample.may_hold_stamps(column) and not is_doubtful(column)]
    # A time of day as HHMMSS looks like any number, but for the date before it.
    after_dates = (column + 1 for column in ([] if found else _columns_of_dates(sample, taken)))
    return found or [column for column in after_dates if column in sample.others(taken) and _is_packed(sample, column)]


def moving_rivals(sample: Sample, clock: Clock, taken: Collection[int | None]) -> list[int]:
    """The columns whose stamps move on, if this clock stands still as an expiry or a funding time does."""

    def span_ns(each: Clock) -> int | None:
        stamps = sample.stamps(each)
        dated = stamps.ns[status.is_dated(stamps.statuses)]
        return int(np.ptp(dated)) if len(dated) >= _MIN_STILL_STAMPS else None

    if span_ns(clock) != 0:
        return []
    columns = _columns_of_times(sample, {*taken, clock.column})
    return [column for column in columns if (span_ns(Clock(column)) or 0) > _LONGEST_STILL_NS]


def finest_copy(sample: Sample, clock: Clock, taken: Collection[int | None], guesses: list[str]) -> Clock:
    """The column that holds the clock's stamps most finely, such as `microtimestamp` beside `timestamp`."""
    columns, finest = sample.table.columns, clock
    for column in _columns_of_times(sample, {*taken, clock.column}):
        copy = Clock(column, clock.capture)
        if _is_finer_copy(sample.stamps(finest), sample.stamps(copy), is_named=names.suggests_time(columns[column])):
            finest = copy
    if finest is not clock and not names.suggests_time(columns[finest.column]):
        guesses.append(
            f"{columns[finest.column]} is taken as the clock, since it agrees with {columns[clock.column]} and is "
            f"finer; choose with {setting('time')}"
        )
    return finest


def _is_finer_copy(coarse: Stamps, fine: Stamps, *, is_named: bool) -> bool:
    """Whether the coarse stamps are all truncated from the fine ones, or all rounded, in whatever zone."""
    both = status.is_stamp(coarse.statuses) & status.is_stamp(fine.statuses)
    if 2 * both.sum() <= status.is_stamp(coarse.statuses).sum() or step_of(fine) >= step_of(coarse):
        return False
    is_in_minutes = len(np.unique(coarse.ns[both])) > 1 and not (coarse.ns[both] % (60 * SECOND_NS)).any()
    step_ns = 60 * SECOND_NS if is_in_minutes else step_of(coarse)
    apart_ns = fine.ns[both] - coarse.ns[both]
    if not (status.is_accepted(coarse.statuses[both]).all() and status.is_accepted(fine.statuses[both]).all()):
        apart_ns = (apart_ns + ZONE_STEP_NS // 2) % ZONE_STEP_NS - ZONE_STEP_NS // 2
    is_truncated, is_rounded = (apart_ns >= 0) & (apart_ns < step_ns), np.abs(apart_ns) <= step_ns // 2
    is_counter = not is_named and np.abs(apart_ns).max() < step_ns // _COUNTER_SHARE
    return max(is_truncated.mean(), is_rounded.mean()) >= _AGREEING_SHARE and not is_counter


def venue_clock_in_log(
    sample: Sample, recorders: Clock, taken: Collection[int | None], guesses: list[str]
) -> Clock | None:
    """In a recorder's log, the column whose stamps lie nearest the recorder's own, and within a day of them."""
    received, gaps_ns = sample.stamps(recorders), {}
    for column in _columns_of_times(sample, {*taken, recorders.column}):
        stamps = sample.stamps(Clock(column))
        both = status.is_accepted(stamps.statuses) & status.is_dated(received.statuses)
        if both.any():
            gaps_ns[column] = np.median(np.abs(received.ns[both] - stamps.ns[both]))
    near = sorted((column for column, gap_ns in gaps_ns.items() if gap_ns < DAY_NS), key=gaps_ns.__getitem__)
    if len(near) > 1:
        first, second = (sample.table.columns[column] for column in near[:2])
        guesses.append(f"{first} is taken as the venue's stamp, being nearer than {second} to the recorder's")
    return Clock(near[0]) if near else None


def _columns_of_times(sample: Sample, taken: Collection[int | None]) -> list[int]:
    """The free columns that may hold stamps, less those named as ids, some of which are made from the time."""
    free = (column for column in sample.others(taken) if not names.suggests_id(sample.table.columns[column]))
    return list(filter(sample.may_hold_stamps, free))


def with_date_column(sample: Sample, clock: Clock, taken: Collection[int | None], guesses: list[str]) -> Clock:
    """Give a clock of times of day the column that holds their dates. If several differ, the user is asked."""
    is_packed = not clock.unit and _is_packed(sample, clock.column)
    is_count = bool(clock.unit) and not mostly(sample.stamps(clock).ns >= 2 * DAY_NS)
    if not (is_packed or is_count or mostly(status.is_time_of_day(sample.stamps(clock).statuses))):
        return clock
    found = {tuple(sample.texts(column)): column for column in reversed(_columns_of_dates(sample, taken))}
    choices = tuple(sample.table.columns[column] for column in sorted(found.values()))
    is_doubtful = len(found) > 1 or any(_may_be_a_number(sample, column) for column in found.values())
    if is_doubtful and not sample.table.source.is_recomputed:
        problem = (
            f"its times have no date, and {some(choices)} could hold it. Give {setting('date_column')} that column, or "
            f"the day with {setting('date', placeholder='YYYY-MM-DD')}."
        )
        raise NotStatedError(sample.table.name, problem, option="date_column", choices=(*choices, NONE))
    if len(found) != 1:
        return clock
    (column,) = found.values()
    if sample.is_named(column) or abs(column - clock.column) > 1:
        guesses.append(f"{choices[0]} is taken as the date; choose with {setting('date_column')}")
    return replace(clock, date_column=column)


def _may_be_a_number(sample: Sample, column: int) -> bool:
    """Whether a "date" may as well be an account: one value of eight digits, under a name of another kind."""
    values = set(filter(None, sample.texts(column)))
    is_named_otherwise = sample.is_named(column) and not _DATE_NAME.search(sample.table.columns[column])
    return is_named_otherwise and len(values) == 1 and values.pop().isdigit() and not sample.is_typed_time(column)


def with_meridiem(sample: Sample, clock: Clock) -> Clock:
    """Add the column after the clock's, if it holds AM and PM."""
    if clock.column + 1 == len(sample.table.columns):
        return clock
    words = {word.upper() for word in sample.words(clock.column + 1) if word}
    return replace(clock, meridiem_column=clock.column + 1) if words and words <= {"AM", "PM"} else clock


def with_packed_unit(sample: Sample, clock: Clock) -> Clock:
    """Take numbers beside a date as HHMMSS, where they cannot be counts since midnight."""
    if clock.unit or clock.epoch or clock.date_column is None or not _is_packed(sample, clock.column):
        return clock
    texts = set(filter(_HHMMSS.fullmatch, sample.texts(clock.column)))
    is_no_count = any(text.startswith("0") or int(text) > _SECONDS_IN_A_DAY for text in texts)
    return replace(clock, unit="hhmmss") if is_no_count and len(texts) >= _MIN_PACKED_TIMES else clock


def _is_packed(sample: Sample, column: int) -> bool:
    """Whether nearly all of a column reads as HHMMSS."""
    texts = list(filter(None, sample.texts(column)))
    return bool(texts) and sum(bool(_HHMMSS.fullmatch(text)) for text in texts) >= _AGREEING_SHARE * len(texts)


def _columns_of_dates(sample: Sample, taken: Collection[int | None]) -> list[int]:
    def is_date(text: str) -> bool:
        readings = (parse_text(text, forms.AS_DATE | order) for order in (0, forms.MONTH_FIRST))
        for ns, found in readings:
            is_day = found in (status.DATE, status.WALL_CLOCK) and not ns % DAY_NS
            if is_day and YEAR_1990_NS <= ns < YEAR_2100_NS:
                return True
        return False

    def holds_dates(column: int) -> bool:
        if sample.is_typed_time(column):
            stamps = sample.stamps(Clock(column))
            return mostly(status.is_dated(stamps.statuses) & (stamps.ns % DAY_NS == 0))
        dates = set(filter(is_date, set(sample.texts(column))))
        return mostly(np.array([text in dates for text in sample.texts(column)]))

    free = (column for column in sample.others(taken) if not _OTHER_DATES.search(sample.table.columns[column].lower()))
    return list(filter(holds_dates, free))
