"""What a table's first stamps show: which columns make up a clock, and whether its numbers read two ways."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.errors import NotStatedError
from tsrecon.feeds import column_names as names
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.layouts.columns import first_column, head_values
from tsrecon.feeds.plan import Clock
from tsrecon.feeds.plan.clock import Stamps, parse_clock, parse_fraction, restates_fraction
from tsrecon.messages import setting
from tsrecon.stamps import forms, status
from tsrecon.stamps.numbers import TWO_DAYS_NS, YEAR_1990_NS
from tsrecon.stamps.scalar import parse_text
from tsrecon.stamps.text import DAY_NS, HOUR_NS, SECOND_NS, format_instant
from tsrecon.stamps.tiers import TIER_STEPS_NS, UNITS
from tsrecon.stamps.zones import states_zone

_UNIT_NS = dict(zip(UNITS, TIER_STEPS_NS, strict=True))
ZONE_STEP_NS = HOUR_NS // 4
"""Every zone's offset is a multiple of this, so stamps that agree modulo it may be one clock in two zones."""
_FIRST_FINE_COUNT_NS = 10**18
"""September 2001. No feed counted micro- or nanoseconds before it, but .NET ticks and kdb+ counts read as if it had."""
_USUAL_OFFSET_NS = 10 * HOUR_NS
"""While a market is open, its date runs no further than this ahead of UTC's or behind it."""
_MIN_SPREAD_ROWS, _WIDEST_SPREAD_NS = 20, 90 * DAY_NS
"""A feed's first rows do not lie months apart. Fine counts since midnight do, if they are read as coarse ones."""


def first_stamps(table: SourceTable, clock: Clock) -> Stamps:
    return parse_clock(clock, dict(zip(clock.columns, table.head().scan(clock.columns).cells, strict=True)))


def needs_date(table: SourceTable, clock: Clock) -> bool:
    return bool(status.is_time_of_day(first_stamps(table, clock).statuses).any())


def shown_date_order(table: SourceTable, clock: Clock) -> str | None:
    """`day-first` or `month-first`, if the first dates can be read in only that way."""
    orders = {forms.ONLY_DAY_FIRST: "day-first", forms.ONLY_MONTH_FIRST: "month-first"}
    return orders.get(first_stamps(table, clock).remarks & sum(orders))


def step_of(stamps: Stamps) -> int:
    """The coarsest unit of which every stamp is a whole number."""
    ns = stamps.ns[status.is_stamp(stamps.statuses)]
    return next(step_ns for step_ns in _UNIT_NS.values() if not (ns % step_ns).any())


def with_fractions(table: SourceTable, clock: Clock, taken: set[int]) -> Clock:
    """Add the columns that are named as the clock's fraction, and whose values fit below its step or refine it."""
    units = {
        column: unit
        for column in range(len(table.columns))
        if column not in {*taken, *clock.columns} and (unit := _fraction_unit(table, column, clock))
    }
    for column in sorted(units, key=lambda column: -_UNIT_NS[units[column]]):
        stamps = first_stamps(table, clock)
        step_ns = step_of(stamps)
        part = parse_fraction(table.head().scan([column]).cells[0], units[column])
        fits = (part.statuses == status.INSTANT) & ((part.ns < step_ns) | restates_fraction(stamps, part, step_ns))
        if _UNIT_NS[units[column]] < step_ns and mostly(fits):
            clock = replace(clock, fractions=(*clock.fractions, (column, units[column])))
    return clock


def _fraction_unit(table: SourceTable, column: int, clock: Clock) -> str | None:
    """The unit of a column that holds the clock's fraction of a second, or None.

    Where its name states no unit, it must follow the clock's column, and have 3, 6 or 9 digits at its longest.
    """
    name, clock_name = table.columns[column], table.columns[clock.column]
    if column == clock.column + 1 and names.is_fraction_without_unit(name, clock_name):
        digits = max((len(value) for value in head_values(table, column) if value.isdigit()), default=0)
        return {3: "ms", 6: "us", 9: "ns"}.get(digits)
    return names.fraction_unit(name, clock_name)


def distinct_clocks(table: SourceTable, clocks: Sequence[Clock]) -> list[Clock]:
    """The clocks that hold stamps, less any that only repeats another, as finely or less so, in any zone."""
    stamps = {clock: first_stamps(table, clock) for clock in clocks}
    filled = [clock for clock in clocks if mostly(status.is_stamp(stamps[clock].statuses))]
    distinct: list[Clock] = []
    for clock in sorted(filled, key=lambda each: _rank(stamps[each])):
        if not any(_is_truncated_from(stamps[clock], stamps[finer]) for finer in distinct):
            distinct.append(clock)
    return distinct


def _rank(stamps: Stamps) -> tuple[int, bool, bool]:
    """A sort key: the finest clock first, then one that needs no date, then one that needs no zone."""
    return step_of(stamps), mostly(~status.is_dated(stamps.statuses)), mostly(~status.is_accepted(stamps.statuses))


def _is_truncated_from(coarse: Stamps, fine: Stamps) -> bool:
    """Whether the coarse stamps are the fine ones, truncated or rounded, even to whole minutes."""
    both = status.is_stamp(coarse.statuses) & status.is_stamp(fine.statuses)
    step_ns = step_of(coarse) if (coarse.ns[both] % (60 * SECOND_NS)).any() else 60 * SECOND_NS
    apart_ns = (fine.ns[both] % ZONE_STEP_NS - coarse.ns[both] % ZONE_STEP_NS) % ZONE_STEP_NS
    return mostly(np.minimum(apart_ns, ZONE_STEP_NS - apart_ns) < step_ns)


def counts_alike(table: SourceTable, one: Clock, other: Clock) -> bool:
    """Whether two clocks' numbers are so near that they must count from one epoch."""
    first, second = (first_stamps(table, replace(clock, epoch=None)) for clock in (one, other))
    both = status.is_accepted(first.statuses) & status.is_accepted(second.statuses)
    return mostly(np.abs(first.ns[both] // DAY_NS - second.ns[both] // DAY_NS) <= 1)


def with_packed_fraction(table: SourceTable, clock: Clock) -> Clock:
    """Find how many digits follow HHMMSS. As numbers they lose leading zeros, so their length alone does not say."""
    if clock.unit != "hhmmss":
        return clock
    texts = [text for text in head_values(table, clock.column) if text.isdigit()]
    lengths = sorted(set(map(len, texts)))
    is_padded = any(text.startswith("0") and text != "0" for text in texts)
    if not lengths or lengths[-1] - lengths[0] >= (1 if is_padded else len(lengths)):
        return clock
    hour_digits = (2,) if is_padded else (1, 2)
    options = [digits for digits in forms.PACKED_FRACTIONS if lengths[-1] - len("MMSS") - digits in hour_digits]
    if len(options) > 1:
        readings = {digits: first_stamps(table, replace(clock, packed_fraction=digits)) for digits in options}
        counts = {digits: status.is_stamp(stamps.statuses).sum() for digits, stamps in readings.items()}
        options = [digits for digits in options if counts[digits] == max(counts.values())]
    if len(options) > 1 and not table.source.is_recomputed:
        problem = (
            f"{texts[0]!r} may end in hundredths or in milliseconds. Say which with {setting('unit', 'hhmmsscc')} or "
            "hhmmssmmm."
        )
        raise NotStatedError(table.name, problem, option="unit", choices=tuple(forms.FRACTION_OF_UNIT))
    return replace(clock, packed_fraction=options[-1]) if options else clock


def with_zone_column(table: SourceTable, clock: Clock) -> Clock:
    """Add the column that gives each row's zone, by name or by offset. An abbreviation is not enough."""
    column = first_column(table, names.ZONES)
    if column is None or not mostly(np.array(list(map(states_zone, head_values(table, column))))):
        return clock
    return replace(clock, zone_column=column)


def has_other_dates(table: SourceTable, clock: Clock) -> bool:
    """Whether the stamps have dates of their own, which are not those in the date column."""
    if clock.date_column is None:
        return False
    stamps, dates = first_stamps(table, replace(clock, date_column=None)), head_values(table, clock.date_column)
    rows = np.flatnonzero(status.is_dated(stamps.statuses))
    if not len(rows):
        return False
    row = rows[len(rows) // 2]
    date_ns, date_status = parse_text(dates[row], forms.AS_DATE)
    is_year_first = dates[row].startswith(format_instant(date_ns)[:4])
    is_that_day = -_USUAL_OFFSET_NS <= int(stamps.ns[row]) - date_ns < DAY_NS + _USUAL_OFFSET_NS
    return date_status == status.DATE and is_year_first and not is_that_day


def ask_about_unit(table: SourceTable, clock: Clock) -> None:
    """Raise where the stated unit puts the stamps before 1990, though another unit makes them recent."""
    is_stated = clock.unit in UNITS or clock.format_column is not None
    if not is_stated or clock.epoch or table.format == "records":
        return
    stated = first_stamps(table, clock)
    inferred = first_stamps(table, replace(clock, unit=None, format_column=None))
    is_too_early = (stated.statuses == status.INSTANT) & (stated.ns < YEAR_1990_NS)
    is_doubtful = is_too_early & status.has_inferred_unit(inferred.statuses)
    if mostly(is_doubtful):
        row = int(is_doubtful.argmax())
        origin = setting("unit") if clock.format_column is None else table.columns[clock.format_column]
        problem = (
            f"{head_values(table, clock.column)[row]!r} is {format_instant(stated.ns[row])[:10]} in its stated unit, "
            f"and {format_instant(inferred.ns[row])[:10]} in {UNITS[inferred.statuses[row]]}. Correct {origin}, give "
            f"{setting('date')} if it counts from midnight, or say what it counts from with {setting('epoch')}."
        )
        raise NotStatedError(table.name, problem, option="unit", choices=UNITS)


def ask_about_numbers(table: SourceTable, clock: Clock) -> None:
    """Raise where numbers whose unit would be inferred may as well count from midnight, or from another epoch."""
    if clock.unit or clock.epoch or clock.format_column is not None:
        return
    stamps = first_stamps(table, clock)
    rows = np.flatnonzero(status.has_inferred_unit(stamps.statuses))
    if not len(rows):
        return
    row = int(rows[len(rows) // 2])
    text, ns, unit = head_values(table, clock.column)[row], int(stamps.ns[row]), int(stamps.statuses[row])
    reading = f"{text!r} would be {format_instant(ns)[:10]}"
    if "gps" in names.plain(table.columns[clock.column]):
        problem = (
            f"{reading} if it counts from 1970, but GPS time counts from 1980-01-06. Say which with "
            f"{setting('epoch', '1980-01-06')} or unix."
        )
        raise NotStatedError(table.name, problem, option="epoch", choices=("1980-01-06", "unix"))
    low_ns, high_ns = np.quantile(stamps.ns[rows], [0.25, 0.75], method="lower")
    is_spread = len(rows) >= _MIN_SPREAD_ROWS and high_ns - low_ns > _WIDEST_SPREAD_NS
    if is_spread and UNITS[unit] in ("s", "ms"):
        problem = (
            f"{reading}, and its first rows would lie months apart. Give {setting('unit', UNITS[unit])} if they do. If "
            f"they count from midnight, give their unit and {setting('date')}."
        )
        raise NotStatedError(table.name, problem, option="unit", choices=UNITS)
    date = (clock.date or "") if clock.date_column is None else head_values(table, clock.date_column)[row]
    date_ns, date_kind = parse_text(date, forms.AS_DATE)
    if date_kind == status.DATE and abs(ns - date_ns) > 366 * DAY_NS:
        if ns // TIER_STEPS_NS[unit] < TWO_DAYS_NS:
            problem = (
                f"{reading}, but its date is {date}. If it counts from midnight, give its unit with "
                f"{setting('unit')}; if from another day, give {setting('epoch')}."
            )
            raise NotStatedError(table.name, problem, option="unit", choices=("ms", "us", "ns", "hhmmss"))
    elif date_kind == status.DATE or UNITS[unit] in ("s", "ms") or not mostly(stamps.ns[rows] < _FIRST_FINE_COUNT_NS):
        return
    problem = (
        f"{reading} if it counts from 1970. Say what it counts from with {setting('epoch')}: dotnet for .NET ticks, a "
        "date such as 2000-01-01 for kdb+, or unix."
    )
    raise NotStatedError(table.name, problem, option="epoch", choices=("dotnet", "2000-01-01", "unix"))


def mostly(mask: Array) -> bool:
    """Whether over half of a mask is true. A damaged row or two must not change a reading."""
    return 2 * int(np.count_nonzero(mask)) > len(mask)
