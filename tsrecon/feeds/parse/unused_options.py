"""Refuse a feed option that changes nothing, since whoever gave it believes that it does."""

from collections.abc import Iterator, Sequence
from datetime import UTC

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.errors import SettingError
from tsrecon.feeds.column_names import says_utc
from tsrecon.feeds.plan import Plan
from tsrecon.feeds.plan.first_stamps import first_stamps
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.stamps import status
from tsrecon.stamps.zones import find_zone

_REASONS = {
    "zone": "the stamps are counts since an epoch, or the file states their zone. If they count on that zone's wall "
    f"clock, give the zone with {setting('epoch')} instead, as ZONE or START@ZONE; otherwise leave it out",
    "date": f"the stamps have their own dates. Leave it out, or choose a day with {setting('from')} "
    f"and {setting('to')}",
    "date_order": "the stamps are plain numbers. Leave it out",
    "epoch": "the stamps are not plain numbers. Leave it out",
    "unit": "the column's type states its unit. Leave it out",
    "symbol": f"every row names its own symbol. Add {setting('symbol_column', 'none')} to override them, or use "
    f"{setting('only')}",
    "encoding": "the file is not plain text. Leave it out",
}
_SHIFTING = ("zone", "epoch", "date")
"""An option for all feeds is only a default, and may go unused, except for these, which must move stamps."""
_BINARY = ("parquet", "arrow", "dbn", "xlsx", "frame", "records")


def unused_options(plan: Plan, parsed_tally: Array, symbols: Sequence[str], *, uses_zone: bool) -> Iterator[str]:
    """The options that can do nothing for a table. `parsed_tally` tallies its stamps before they were resolved."""
    clock, table = plan.clock, plan.table
    is_typed = table.head().scan([clock.column]).cells[0].reading is not None
    is_count = status.is_accepted if clock.unit or clock.counts_ticks else status.has_inferred_unit
    counts = is_count.count(parsed_tally)
    tally = parsed_tally.copy()
    uses_zone = uses_zone and not clock.epoch and not (clock.zone == "UTC" and says_utc(table.columns[clock.column]))
    for other in plan.clocks:
        if other.column != clock.column:
            other_tally = np.bincount(first_stamps(table, other).statuses, minlength=status.STATUS_COUNT)
            uses_zone = uses_zone or bool(other_tally[[status.WALL_CLOCK, status.TIME_OF_DAY]].any())
            tally += other_tally
    is_idle = {
        "zone": not uses_zone,
        "date": not status.is_time_of_day.count(tally),
        "date_order": counts == status.is_stamp.count(tally) and clock.date_column is None,
        "epoch": is_typed or not counts,
        "unit": is_typed,
        "symbol": plan.symbol not in symbols,
        "encoding": table.format in _BINARY,
    }
    return (option for option, idle in is_idle.items() if idle)


def refuse_unused_options(settings: Settings, unused_by_plan: Sequence[tuple[Plan, set[str]]]) -> None:
    for name, overrides in {"": settings.feed, **settings.feeds}.items():
        idle = [each for plan, each in unused_by_plan if name in ("", plan.vendor, plan.table.source.name)]
        for option in _REASONS if name else _SHIFTING:
            value = getattr(overrides, option)
            if not value or (option == "zone" and find_zone(value) is UTC):
                continue
            if idle and all(option in each for each in idle):
                raise SettingError(f"{setting(option, value, vendor=name)} changes nothing: {_REASONS[option]}.")
