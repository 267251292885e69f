"""Work out how to read each source, from its columns and from what the user told."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from tsrecon.errors import FeedError, NotStatedError, SettingError
from tsrecon.feeds import names
from tsrecon.feeds.containers import open_tables
from tsrecon.feeds.containers.table import Table
from tsrecon.feeds.plan import Clock, Plan
from tsrecon.feeds.sources import Source
from tsrecon.settings import Settings
from tsrecon.settings.feed import NONE, FeedSettings
from tsrecon.settings.option import flag_of
from tsrecon.stamps import forms
from tsrecon.stamps.scalar import parse_text

_SUFFIXES = {".csv", ".tsv", ".psv", ".txt", ".parquet", ".pq", ".gz"}


def plan_sources(sources: Sequence[Source], settings: Settings) -> list[Plan]:
    """One plan for each table, with the same kind of clock chosen in all of them where that is possible."""
    vendors = [vendor_of(source) for source in sources]
    for name in settings.feeds:
        if name not in {*vendors, *(source.name for source in sources)}:
            raise SettingError(f"A setting is for {name!r}, but the feeds are {', '.join(sorted(set(vendors)))}.")
    plans = [plan for source in sources for plan in plan_source(source, settings)]
    return _like_with_like(plans)


def plan_source(source: Source, settings: Settings) -> list[Plan]:
    vendor = vendor_of(source)
    told = settings.for_feed(vendor, source.name)
    return [_plan(table, vendor, told) for table in open_tables(source, told)]


def vendor_of(source: Source) -> str:
    """The name given, or else the file's stem, or its folder where stems collide."""
    path = PurePosixPath(source.name)
    if source.vendor or len(path.parts) > 1:
        return source.vendor or path.parts[0]
    while path.suffix.lower() in _SUFFIXES:
        path = path.with_suffix("")
    return path.name


def find_column(table: Table, name: str) -> int | None:
    """A column by its name in any spelling, or as `column 3`."""
    numbered = [f"column{position}" for position in range(1, len(table.columns) + 1)]
    for columns, wanted in (
        (list(table.columns), name),
        (list(map(names.plain, table.columns)), names.plain(name)),
        (numbered, names.plain(name)),
    ):
        if wanted in columns:
            return columns.index(wanted)
    return None


def _told_column(table: Table, name: str, option: str) -> int:
    column = find_column(table, name)
    if column is None:
        problem = f"there is no column {name!r}. Give {flag_of(option)} one of: {_some(table.columns)}."
        raise NotStatedError(table.name, problem, option=option, choices=table.columns)
    return column


def _some(columns: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in columns[:20]) + (", …" if len(columns) > 20 else "")


def _usual(table: Table, usual_names: Sequence[str]) -> list[int]:
    plain = list(map(names.plain, table.columns))
    return [column for usual in usual_names for column, name in enumerate(plain) if name == usual]


def _plan(table: Table, vendor: str, told: FeedSettings) -> Plan:
    roles = {role: found[0] for role, usual in names.ROLES.items() if (found := _usual(table, usual))}
    if table.source.vendor:
        roles.pop("vendor", None)
    for role in ("symbol", "price", "size", "date", "vendor", "sequence"):
        option = role if role == "sequence" else f"{role}_column"
        if name := getattr(told, option):
            roles.pop(role, None)
            if name.lower() != NONE:
                roles[role] = _told_column(table, name, option)
    guesses: list[str] = []
    key = _key(table, told, guesses)
    clocks = _clocks(table, told, {*key, *roles.values()} - {roles.get("date")}, guesses)
    shared = {"zone": told.zone, "date": told.date, "date_order": told.date_order}
    date_column, format_column = roles.pop("date", None), roles.pop("format", None)
    clocks = [
        replace(clock, date_column=None if date_column == clock.column else date_column, **shared)  # type: ignore[arg-type]
        for clock in clocks
    ]
    clocks[0] = replace(
        clocks[0], capture=told.capture or clocks[0].capture, unit=told.unit, format_column=format_column
    )
    venue = (roles.pop("venue"),) if "venue" in roles else ()
    scope = [part for part in (told.key_scope or "").split("+") if part.lower() not in ("", NONE)]
    within = tuple(_told_column(table, part, "key_scope") for part in scope if part.lower() != "day")
    key_scope = ("venue",) * bool(within) + ("day",) * (len(within) < len(scope))
    return Plan(
        table, "generic" if format_column is None else "records", vendor, clocks[0], tuple(clocks), roles,
        told.symbol or "", within or venue, key, key_scope, guesses=tuple(guesses), told=tuple(told.to_options()),
    )  # fmt: skip


def _key(table: Table, told: FeedSettings, guesses: list[str]) -> tuple[int, ...]:
    if told.key:
        parts = [] if told.key.lower() == NONE else told.key.split("+")
        return tuple(_told_column(table, part, "key") for part in parts)
    found = _usual(table, names.KEYS) or [
        column for column in _usual(table, names.DOUBTFUL_KEYS) if not _counts_rows(table, column, guesses)
    ]
    if len(found) > 1:
        first, second = (table.columns[column] for column in found[:2])
        guesses.append(f"{first} is taken as the event key, though {second} could be; choose with --key")
    return tuple(found[:1])


def _counts_rows(table: Table, column: int, guesses: list[str]) -> bool:
    values = _head_values(table, column)
    counts = len(values) > 1 and any(values == list(map(str, range(n, n + len(values)))) for n in (0, 1))
    if counts:
        guesses.append(f"{table.columns[column]} only counts rows, so it is not the event key unless --key says so")
    return counts


def _head_values(table: Table, column: int) -> list[str]:
    return table.head().scan([column]).cells[0].texts()


def _clocks(table: Table, told: FeedSettings, taken: set[int], guesses: list[str]) -> list[Clock]:
    """Every clock that the table has, the one to audit first."""
    plain = _usual(table, names.PLAIN_CLOCKS)
    clocks = [Clock(column) for column in plain]
    clocks += [Clock(column, at) for at, usual in names.CLOCKS_BY_CAPTURE.items() for column in _usual(table, usual)]
    if told.time:
        column = _told_column(table, told.time, "time")
        chosen = next((clock for clock in clocks if clock.column == column), Clock(column))
        return [chosen, *(clock for clock in clocks if clock is not chosen)]
    if len(plain) > 1:
        first, second = (table.columns[column] for column in plain[:2])
        guesses.append(f"{first} is taken as the clock, though {second} could be; choose with --time")
    if clocks:
        return clocks
    found = _columns_of_stamps(table, taken)
    if len(found) > 1:
        choices = tuple(table.columns[column] for column in found)
        problem = f"several columns could be the clock. Choose one with --time: {_some(choices)}."
        raise NotStatedError(table.name, problem, option="time", choices=choices)
    if not found:
        if not table.has_header and len(table.columns) == 1:
            raise FeedError(table.name, "this is not a table of ticks: it has neither a header nor timestamps.")
        problem = f"no column holds timestamps. If one does, name it with --time: {_some(table.columns)}."
        raise NotStatedError(table.name, problem, option="time", choices=table.columns)
    return [Clock(found[0])]


def _columns_of_stamps(table: Table, taken: set[int]) -> list[int]:
    """Columns whose first values are stamps. A number counts only where no name speaks against it."""
    free = [column for column in range(len(table.columns)) if column not in taken]
    found = []
    for column, cells in zip(free, table.head().scan(free).cells if free else (), strict=True):
        kinds = [parse_text(text)[1] for text in cells.take(np.arange(min(len(cells), 9))).texts()]
        lowest = 0 if names.suggests_time(table.columns[column]) or not table.has_header else forms.INSTANT
        if cells.reading is not None or 2 * sum(lowest <= kind < forms.DATE for kind in kinds) > len(kinds):
            found.append(column)
    return found


def _like_with_like(plans: list[Plan]) -> list[Plan]:
    """Receive time if every vendor has it: vendors often copy the exchange's stamp, which says nothing of delivery."""
    if len({plan.vendor for plan in plans}) == 1 and not any("vendor" in plan.roles for plan in plans):
        return plans

    def offered(plan: Plan, capture: str) -> Clock | None:
        if {"time", "unit", "capture"} & set(plan.told):
            return plan.clock if plan.clock.capture == capture else None
        return plan.clock_taken_at(capture)

    are_alike = len({plan.clock.capture for plan in plans}) == 1
    for capture in ("receive",) if are_alike else ("receive", "consolidator", "event"):
        clocks = [offered(plan, capture) for plan in plans]
        if all(clocks):
            return [replace(plan, clock=clock or plan.clock) for plan, clock in zip(plans, clocks, strict=True)]
    return plans
