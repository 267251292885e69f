"""A clock's columns, and how one chunk of them is read. What needs the whole file is left to `parse.resolver`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tsrecon.engine.dictionary import Dictionary
from tsrecon.engine.kernels import Array
from tsrecon.feeds.cells import Cells
from tsrecon.stamps import forms, status
from tsrecon.stamps.epochs import find_epoch
from tsrecon.stamps.grammar import common_scaling, parse_column
from tsrecon.stamps.same_minute import find_models
from tsrecon.stamps.text import DAY_NS, HOUR_NS, SECOND_NS
from tsrecon.stamps.tiers import TIER_STEPS_NS, UNITS

LAST_SAFE_NS = 2**63 - 3 * DAY_NS
"""Nearer than this to either end of int64, adding a date or a zone's offset could wrap, so the row is rejected."""
_READINGS_OF_COUNTS = (*range(len(UNITS)), forms.AS_ANYTHING)
_FEW_MODELS, _ROWS_FOR_EACH_OF_FEW = 400, 50
"""So few of a chunk's stamps take Python some milliseconds, where compiling the grammar takes seconds."""
_PROMPT_NS = 60 * SECOND_NS
"""A report this near its trade's time of day is not late, even if its date is another: that is then a local date."""


@dataclass(frozen=True)
class Clock:
    """A column of stamps. `capture` says where they are taken: one of `CAPTURES`, or None if that is unknown.

    A time of day takes its date from `date_column` or else from `date`. With `borrows_date`, that column is another
    clock, and the day is the one that brings the two nearest. Where an `optional` clock is empty or one of `nulls`,
    the row is excluded and not rejected. `fractions` are further columns, each with its unit, that add up to the
    stamp's part of a second. `epoch` is as `find_epoch` takes it. `zone_column` names each row's zone.
    `packed_fraction` is how many digits follow HHMMSS in whole numbers, where the first rows show that.

    A trade that is reported late takes its day from `late_date_column`, not from the other clock. Digits below
    `finest_unit` only number the messages: they stay in the stamp, but are no precision. A date in
    `stated_date_column` comes before any other. `void_bits` are columns of flags, each with the bit that says that the
    row's stamp is not to be trusted, and so counts as none. `meridiem_column` holds AM or PM.
    """

    column: int
    capture: str | None = None
    unit: str | None = None
    zone: str | None = None
    date: str | None = None
    date_order: str | None = None
    date_column: int | None = None
    borrows_date: bool = False
    format_column: int | None = None
    nulls: tuple[str, ...] = ()
    optional: bool = False
    rounds: bool = False
    epoch: str | None = None
    fractions: tuple[tuple[int, str], ...] = ()
    late_date_column: int | None = None
    finest_unit: str | None = None
    zone_column: int | None = None
    packed_fraction: int | None = None
    stated_date_column: int | None = None
    meridiem_column: int | None = None
    void_bits: tuple[tuple[int, int], ...] = ()

    @property
    def columns(self) -> list[int]:
        dates = (self.date_column, self.late_date_column, self.stated_date_column)
        others = (column for column, _ in (*self.fractions, *self.void_bits))
        columns = (self.column, *dates, self.format_column, self.meridiem_column, *others)
        return [column for column in columns if column is not None]

    @property
    def counts_ticks(self) -> bool:
        """Whether its epoch has a unit of its own, as .NET's has."""
        return self.epoch is not None and find_epoch(self.epoch).tick_ns > 1


@dataclass
class Stamps:
    """Each row's value, status and written tier, with the remarks made on any of them (see `stamps.forms`)."""

    ns: Array
    statuses: Array
    tiers: Array
    remarks: int
    rounded: int


def parse_clock(clock: Clock, cells: Mapping[int, Cells]) -> Stamps:
    times = cells[clock.column]
    order = forms.MONTH_FIRST if clock.date_order == "month-first" else 0
    flags = order | (forms.ROUNDING if clock.rounds else 0)
    reading: int | Array = forms.READING_OF_UNIT["ns" if clock.counts_ticks else clock.unit]
    if clock.packed_fraction is not None:
        reading = forms.AS_PACKED_TIME + forms.PACKED_FRACTIONS.index(clock.packed_fraction)
    if clock.format_column is not None:
        reading = _readings(cells[clock.format_column], forms.READING_OF_UNIT[clock.unit])
    if clock.date or clock.date_column is not None:
        flags |= forms.HAS_DATE
    stamps = _parse(times, reading, flags)
    for column, unit in clock.fractions:
        _add_fraction(stamps, parse_fraction(cells[column], unit))
    if clock.meridiem_column is not None:
        _apply_meridiem(stamps, cells[clock.meridiem_column])
    if clock.nulls:
        stamps.statuses[times.is_in(clock.nulls)] = status.EMPTY
    for column, bit in clock.void_bits:
        stamps.statuses[has_bit(cells[column], bit)] = status.EMPTY
    if clock.optional:
        stamps.statuses[stamps.statuses == status.EMPTY] = status.NO_CLOCK
    if clock.stated_date_column is not None:
        dates = _parse(cells[clock.stated_date_column], forms.AS_DATE, order)
        _add_dates(stamps, status.is_time_of_day(stamps.statuses) & (dates.statuses != status.EMPTY), dates, False)
    if clock.date_column is not None and (undated := status.is_time_of_day(stamps.statuses)).any():
        dates = _parse(cells[clock.date_column], forms.AS_DATE, order)
        _add_dates(stamps, undated, dates, clock.borrows_date)
        if clock.borrows_date and clock.late_date_column is not None:
            own_dates = _parse(cells[clock.late_date_column], forms.AS_DATE, order)
            _date_late_reports(stamps, undated & (np.abs(dates.ns - stamps.ns) > _PROMPT_NS), own_dates)
    if clock.finest_unit:
        np.minimum(stamps.tiers, UNITS.index(clock.finest_unit), out=stamps.tiers)
    return stamps


def _apply_meridiem(stamps: Stamps, halves: Cells) -> None:
    """Hours of a 12-hour clock become those of 24. One that is already so stays as it is."""
    is_local = (stamps.statuses == status.WALL_CLOCK) | (stamps.statuses == status.TIME_OF_DAY)
    hours = stamps.ns % DAY_NS // HOUR_NS
    stamps.ns[is_local & halves.is_in(["PM", "pm"]) & (hours < 12) & (stamps.ns < LAST_SAFE_NS)] += DAY_NS // 2
    stamps.ns[is_local & halves.is_in(["AM", "am"]) & (hours == 12)] -= DAY_NS // 2


def has_bit(flags: Cells, bit: int) -> Array:
    """A mask of the whole numbers that have this bit set."""
    if numbers := flags.numbers():
        whole = numbers.digits // 10 ** numbers.places.astype(np.int64) if numbers.places.any() else numbers.digits
        return (whole > 0) & (whole & bit != 0)
    codes, first_rows = Dictionary().encode(flags.hashes())
    texts = (text.partition(".")[0] for text in flags.take(first_rows).texts())
    return np.array([text.isdecimal() and int(text[:18]) & bit != 0 for text in texts], bool)[codes]


def parse_fraction(cells: Cells, unit: str) -> Stamps:
    """Parts of a second, each with the status INSTANT or else UNREADABLE."""
    part = _parse(replace(cells, flags=0), forms.READING_OF_UNIT[unit], 0)
    part.statuses[(part.statuses != status.INSTANT) | (part.ns < 0) | (part.ns >= SECOND_NS)] = status.UNREADABLE
    return part


def restates_fraction(stamps: Stamps, part: Stamps, step_ns: Array | int) -> Array:
    """A mask of the parts that hold the whole fraction, of which the stamp has the first digits."""
    return (part.ns >= stamps.ns % SECOND_NS) & (part.ns < stamps.ns % SECOND_NS + step_ns)


def _add_fraction(stamps: Stamps, part: Stamps) -> None:
    """A part that would carry into the next second belongs to no such stamp."""
    is_stamp, own_ns = status.is_stamp(stamps.statuses), stamps.ns % SECOND_NS
    step_ns = np.take(TIER_STEPS_NS, stamps.tiers, mode="clip")
    added_ns = part.ns - own_ns * restates_fraction(stamps, part, step_ns)
    fits = (part.statuses == status.INSTANT) & (own_ns + added_ns < SECOND_NS) & (stamps.ns < LAST_SAFE_NS)
    np.add(stamps.ns, added_ns, out=stamps.ns, where=is_stamp & fits)
    np.maximum(stamps.tiers, part.tiers, out=stamps.tiers)
    stamps.statuses[is_stamp & ~fits] = status.UNREADABLE


def dated_statuses(statuses: Array) -> Array:
    """What times of day are once they have a date."""
    return np.where(statuses == status.TIME_OF_DAY, status.WALL_CLOCK, status.INSTANT)


def _parse(cells: Cells, reading: int | Array, flags: int) -> Stamps:
    mode = (reading | flags if cells.reading is None else cells.reading) | cells.flags
    stamps = _parse_counts(cells, mode) or _parse_by_minutes(cells, mode) if isinstance(mode, int) else None
    stamps = stamps or _parse_texts(cells, mode)
    if cells.is_wall_clock:
        stamps.statuses[stamps.statuses == status.INSTANT] = status.WALL_CLOCK
    return stamps


def _parse_texts(cells: Cells, mode: int | Array, *, is_few: bool = False) -> Stamps:
    parse = parse_column.without_compiling if is_few else parse_column
    ns, statuses, tiers = np.empty(len(cells), np.int64), np.empty(len(cells), np.uint8), np.empty(len(cells), np.uint8)
    remarks, rounded = parse(*cells.spans, np.array(mode, np.uint8, ndmin=1), ns, statuses, tiers)
    return Stamps(ns, statuses, tiers, remarks, rounded)


def _parse_by_minutes(cells: Cells, mode: int) -> Stamps | None:
    """A column in which stamps are like those before them; see `stamps.same_minute`."""
    model_rows, ns = np.empty(len(cells), np.int32), np.empty(len(cells), np.int64)
    count = find_models(*cells.spans, model_rows, ns)
    if count == len(cells):
        return None
    is_few = count <= min(_FEW_MODELS, len(cells) // _ROWS_FOR_EACH_OF_FEW)
    models = _parse_texts(cells.take(model_rows[:count]), mode, is_few=is_few)
    lengths = np.diff(model_rows[:count], append=len(cells))
    is_sound = status.is_dated(models.statuses) & (models.ns >= 0) & (models.ns < LAST_SAFE_NS)
    if not is_sound[lengths > 1].all():
        return None
    ns += np.repeat(models.ns, lengths)
    return replace(models, ns=ns, statuses=np.repeat(models.statuses, lengths), tiers=np.repeat(models.tiers, lengths))


def _parse_counts(cells: Cells, mode: int) -> Stamps | None:
    """A column of numbers, if the grammar reads its lowest and its highest alike. Then it does so with all between.

    Empty cells and zeros, which stand for no stamp, are read one by one.
    """
    if mode & forms.READING not in _READINGS_OF_COUNTS or not len(cells) or not (numbers := cells.numbers()):
        return None
    digits, places = numbers
    others = np.flatnonzero(digits <= 0)
    counts, count_places = (np.delete(digits, others), np.delete(places, others)) if len(others) else numbers
    if not len(counts) or count_places.min() != count_places.max():
        return None
    scaling = common_scaling(int(counts.min()), int(counts.max()), int(count_places[0]), mode)
    if scaling is None:
        return None
    factor, form = scaling
    statuses = np.full(len(cells), form & forms.STATUS_MASK, np.uint8)
    tiers = np.full(len(cells), form >> forms.TIER_SHIFT & forms.TIER_MASK, np.uint8)
    stamps = Stamps(digits * factor, statuses, tiers, remarks=form, rounded=0)
    if len(others):
        rest = _parse_texts(cells.take(others), mode)
        stamps.ns[others], statuses[others], tiers[others] = rest.ns, rest.statuses, rest.tiers
        stamps.remarks |= rest.remarks
    return stamps


def _readings(formats: Cells, when_empty: int) -> Array:
    codes, first_rows = Dictionary().encode(formats.hashes())
    known = forms.READING_OF_FORMAT | {"": when_empty}
    readings = [known.get(name.upper(), forms.AS_UNKNOWN_FORMAT) for name in formats.take(first_rows).texts()]
    return np.array(readings, np.uint8)[codes]


def _add_dates(stamps: Stamps, undated: Array, dates: Stamps, is_borrowed: bool) -> None:
    has_date = status.is_dated(dates.statuses) | (dates.statuses == status.DATE)
    has_date &= (dates.ns > -LAST_SAFE_NS) & (dates.ns < LAST_SAFE_NS)
    near_ns = dates.ns - stamps.ns + DAY_NS // 2 if is_borrowed else dates.ns
    np.add(stamps.ns, near_ns // DAY_NS * DAY_NS, out=stamps.ns, where=undated & has_date)
    stamps.statuses[undated] = np.where(has_date, dated_statuses(stamps.statuses), status.NO_DATE)[undated]
    stamps.remarks |= dates.remarks


def _date_late_reports(stamps: Stamps, is_late: Array, own_dates: Stamps) -> None:
    """Only an earlier day is taken, and only from a date that cannot be read two ways."""
    if own_dates.remarks & forms.READS_BOTH_WAYS:
        return
    is_earlier = (own_dates.ns > -LAST_SAFE_NS) & (own_dates.ns < stamps.ns)
    rows = np.flatnonzero(is_late & is_earlier & (own_dates.statuses == status.DATE))
    stamps.ns[rows] = own_dates.ns[rows] + stamps.ns[rows] % DAY_NS
