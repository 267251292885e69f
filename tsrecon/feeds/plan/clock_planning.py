"""Choose a table's clocks, and how each is read."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from tsrecon.errors import FeedError, NotStatedError
from tsrecon.feeds.column_names import says_utc
from tsrecon.feeds.formats.fix import LOG_TIME
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.layouts.columns import find_column, first_column, named_column, present_columns, some
from tsrecon.feeds.layouts.schema import Layout, LayoutClock
from tsrecon.feeds.plan import Clock, generic, stamp_columns
from tsrecon.feeds.plan.first_stamps import (
    ask_about_numbers,
    ask_about_unit,
    counts_alike,
    has_other_dates,
    with_fractions,
    with_packed_fraction,
    with_zone_column,
)
from tsrecon.feeds.plan.precedence import chosen
from tsrecon.feeds.plan.sample import Sample
from tsrecon.messages import setting
from tsrecon.settings.feed import FeedSettings
from tsrecon.stamps.epochs import find_epoch


class ClockPlanner:
    """Plans one table's clocks. `facts` are from its path, and `roles` are the columns that are known so far."""

    def __init__(
        self,
        sample: Sample,
        layout: Layout | None,
        stated: FeedSettings,
        *,
        facts: Mapping[str, str],
        roles: Mapping[str, int],
        key: Collection[int],
        guesses: list[str],
    ) -> None:
        self.sample, self.table, self.layout, self.stated = sample, sample.table, layout, stated
        self.facts, self.roles, self.guesses = facts, roles, guesses
        self.taken = {*key, *(column for role, column in roles.items() if role != "date")}

    def clocks(self) -> list[Clock]:
        """Every clock that the table has, the one to audit first."""
        offered = self._offered()
        audited = self._audited(offered)
        clocks = [audited, *(clock for clock in offered if clock is not audited)]
        if self.layout is None:
            clocks = self._with_finest_copies(clocks)
        clocks = [self._as_stated(clock, audited=clocks[0]) for clock in clocks]
        if self.stated.epoch:
            clocks = _with_epoch(self.table, clocks, self.stated.epoch)
        if self.layout is None:
            clocks = [self._completed(clock, clocks) for clock in clocks]
        clocks = [with_packed_fraction(self.table, clock) for clock in clocks]
        clocks = [stamp_columns.with_meridiem(self.sample, clock) for clock in clocks]
        self._ask_if_unclear(clocks[0])
        return clocks

    def _offered(self) -> list[Clock]:
        """The clocks that the layout lists, and those with a usual name."""
        table, layout, usual = self.table, self.layout, generic.usual_clocks(self.table)
        if layout is None:
            # To some venues, `T` is a message's type.
            usual = [each for each in usual if not self._holds_words(each.column)] or usual
            is_only_recorders = [clock.column for clock in usual] == [table.receive_column]
            own = is_only_recorders and stamp_columns.venue_clock_in_log(
                self.sample, usual[0], self.taken, self.guesses
            )
            return [own, *usual] if own else usual
        listed: dict[int, Clock] = {}
        for clock in filter(None, (_layout_clock(table, each) for each in layout.clocks)):
            listed.setdefault(clock.column, clock)
        known = {*listed, *present_columns(table, [(name,) for name in layout.not_clocks])}
        return [*listed.values(), *(clock for clock in usual if clock.capture and clock.column not in known)]

    def _holds_words(self, column: int) -> bool:
        is_letter = len(self.table.columns[column]) == 1
        return is_letter and bool(self.sample.words(column)) and not self.sample.may_hold_stamps(column)

    def _audited(self, offered: list[Clock]) -> Clock:
        table, layout = self.table, self.layout
        by_column = {clock.column: clock for clock in reversed(offered)}
        if self.stated.time:
            column = named_column(table, self.stated.time, "time")
            return by_column.get(column, Clock(column))
        if table.receive_column in by_column and not (layout and layout.keeps_clock):
            return by_column[table.receive_column]
        if layout is None:
            return generic.first_clock(self.sample, offered, self.taken, self.guesses)
        if offered and offered[0].column == first_column(table, layout.clocks[0].column):
            return offered[0]
        problem = (
            f"layout {layout.name} reads the time from {layout.clocks[0].column[0]!r}, which this file lacks. Choose "
            f"another layout, or give {setting('time')} one of: {some(table.columns)}."
        )
        raise NotStatedError(table.name, problem, option="time", choices=table.columns)

    def _with_finest_copies(self, clocks: list[Clock]) -> list[Clock]:
        """Swap each clock for a finer copy of it, unless the user named it or a recorder wrote it."""
        fixed = (self.table.receive_column, clocks[0].column if self.stated.time else None)
        taken, finest = {*self.taken, *(clock.column for clock in clocks)}, []
        for clock in clocks:
            if clock.column not in fixed:
                clock = stamp_columns.finest_copy(self.sample, clock, taken, self.guesses)
                taken.add(clock.column)
            finest.append(clock)
        return finest

    def _as_stated(self, clock: Clock, *, audited: Clock) -> Clock:
        stated, name = self.stated, self.table.columns[clock.column]
        date_column = None if self.roles.get("date") == clock.column else self.roles.get("date")
        user = {"zone": stated.zone, "date": stated.date, "date_order": stated.date_order}
        path = {"date": self.facts.get("date")}
        guessed: dict[str, object] = {"date_column": date_column}
        if stated.date_column:
            clock = replace(clock, date_column=None, borrows_date=False, stated_date_column=None)
        if clock.column == audited.column:
            user |= {"unit": stated.unit, "capture": stated.capture}
            market_zones = dict(self.layout.market_zones) if self.layout else {}
            path["zone"] = None if clock.zone else market_zones.get(self.facts.get("market", ""))
            guessed["format_column"] = self.roles.get("format")
            self._note_overruled(user, chosen(path=path, layout=vars(clock)))
            # Whoever names a clock gets all its stamps.
            clock = replace(clock, void_bits=()) if stated.time else clock
        elif self.table.format == "fix" and self.table.columns[audited.column] == LOG_TIME and clock.zone:
            user["zone"] = None  # A logger's zone is its own, and says nothing of the messages' stamps.
        combined = replace(clock, **chosen(user=user, path=path, layout=vars(clock), guessed=guessed))
        # The user's zone corrects a layout's, but not what the file itself says.
        return (
            replace(combined, zone="UTC")
            if not clock.zone and says_utc(name)
            else with_zone_column(self.table, combined)
        )

    def _note_overruled(self, user: Mapping[str, object], known: Mapping[str, object]) -> None:
        for name in ("zone", "unit"):
            if name in known and user[name] not in (None, known[name]):
                self.guesses.append(f"the {name} is {user[name]} as told, though its layout says {known[name]}")

    def _completed(self, clock: Clock, clocks: list[Clock]) -> Clock:
        """The clock with what other columns' values add to it: a date, a unit and a fraction."""
        taken = {*self.taken, *(each.column for each in clocks)}
        if not (clock.date or self.stated.date_column or clock.date_column is not None or clock.epoch):
            clock = stamp_columns.with_date_column(
                self.sample, clock, taken, self.guesses if clock is clocks[0] else []
            )
        return with_fractions(self.table, stamp_columns.with_packed_unit(self.sample, clock), taken)

    def _ask_if_unclear(self, clock: Clock) -> None:
        table, is_new = self.table, not self.table.source.is_recomputed
        if self.layout:
            _ask_for_date(table, self.layout, clock)
        elif is_new:
            ask_about_numbers(table, clock)
        if is_new and (self.stated.unit or clock.format_column is not None):
            ask_about_unit(table, clock)
        if self.layout is None and clock.date_column is not None and has_other_dates(table, clock):
            self.guesses.append(
                f"the stamps' own dates are used, though {table.columns[clock.date_column]} has other ones"
            )


def _layout_clock(table: SourceTable, clock: LayoutClock) -> Clock | None:
    column = first_column(table, clock.column)
    if column is None or not clock.applies_to(table):
        return None
    return Clock(
        column=column,
        capture=clock.capture,
        unit=clock.unit,
        zone=clock.zone,
        date_order=clock.date_order,
        date_column=first_column(table, clock.date_column),
        borrows_date=clock.borrows_date,
        late_date_column=first_column(table, clock.late_date_column),
        stated_date_column=first_column(table, clock.stated_date_column),
        void_bits=tuple(
            (found, bit) for name, bit in clock.void_bits if (found := find_column(table, name)) is not None
        ),
        finest_unit=clock.finest_unit,
        nulls=clock.nulls,
        optional=clock.optional,
        rounds=clock.rounds,
        epoch=clock.epoch,
        fractions=tuple((named_column(table, name, "layout"), unit) for name, unit in clock.fractions),
    )


def _with_epoch(table: SourceTable, clocks: list[Clock], epoch: str) -> list[Clock]:
    """Give the audited clock this epoch, and any other with like numbers, unless that is a recorder's."""
    first = replace(clocks[0], epoch=epoch)
    if first.counts_ticks and first.unit:
        raise FeedError(table.name, f"{setting('epoch', epoch)} counts in 100 ns, so the unit cannot be {first.unit}.")
    others = []
    for clock in clocks[1:]:
        is_recorders = clock.capture == "receive" and find_epoch(epoch).zone
        is_shared = not is_recorders and counts_alike(table, first, clock)
        others.append(replace(clock, epoch=epoch) if is_shared else clock)
    return [first, *others]


def _ask_for_date(table: SourceTable, layout: Layout, clock: Clock) -> None:
    counts = [find_column(table, name) for each in layout.clocks if each.since_midnight for name in each.column]
    if clock.column in counts and not clock.date and clock.date_column is None:
        problem = (
            "its stamps count from midnight, and its name gives no date. Give the day with "
            f"{setting('date', placeholder='YYYY-MM-DD')}."
        )
        raise NotStatedError(table.name, problem, option="date")
