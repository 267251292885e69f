"""Propose the parts that columns play in a table of no known layout, from their names and first values."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from tsrecon.errors import FeedError, NotStatedError
from tsrecon.feeds import column_names as names
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.kinds import BOOK, kind_of_label
from tsrecon.feeds.layouts.columns import head_values, some
from tsrecon.feeds.plan import Clock
from tsrecon.feeds.plan.bars import columns_of_bars
from tsrecon.feeds.plan.first_stamps import distinct_clocks, mostly
from tsrecon.feeds.plan.sample import Sample
from tsrecon.feeds.plan.stamp_columns import columns_of_stamps, moving_rivals
from tsrecon.messages import setting
from tsrecon.settings.feed import NONE

_SYMBOL = re.compile(r"(?!(buy|sell|bid|ask)$)(?=.*[a-z]{2}).{3,}", re.IGNORECASE)
_ID = re.compile(r"[\w-]{4,}")
_MIN_REPEATS, _MIN_IDS = 2, 10


def usual_roles(sample: Sample) -> dict[str, int]:
    table = sample.table
    roles = {role: found[0] for role, usual in names.ROLES.items() if (found := _usual(table, usual))}
    if "source" in roles and table.format == "json" and sample.is_numeric(roles["source"]):
        del roles["source"]  # A flag, and no lineage.
    if "price" in roles and len(sizes := _usual(table, names.ROLES["size"])) > 1:
        roles["size"] = _size_of_a_trade(sample, roles["price"], sizes)
    if table.format != "json":
        return roles
    short = {
        role: found[0]
        for role, keys in names.AMOUNTS_IN_MESSAGES.items()
        if (found := [table.columns.index(key) for key in keys if key in table.columns])
        and (found := list(filter(sample.is_numeric, found)))
    }
    if short.keys().isdisjoint(names.PRICE_ROLES):
        short = {}
    for column in _usual(table, names.SYMBOLS_IN_MESSAGES):
        values = sample.texts(column)
        if 2 * sum(bool(_SYMBOL.fullmatch(value)) for value in values) > len(values):
            short.setdefault("symbol", column)
    return short | roles


def _size_of_a_trade(sample: Sample, price: int, sizes: list[int]) -> int:
    """The first of `sizes` that is neither another's running total nor its value in money."""

    def is_made_from(column: int, other: int) -> bool:
        own, others = sample.floats(column), sample.floats(other)
        is_total = len(own) > _MIN_IDS and mostly(np.isclose(np.diff(own), others[1:]))
        is_value = mostly(np.isclose(own, others * sample.floats(price), rtol=1e-3))
        return (is_total or is_value) and not mostly(own == others)

    return next((each for each in sizes if not any(is_made_from(each, other) for other in sizes)), sizes[0])


def usual_key(table: SourceTable, guesses: list[str]) -> tuple[int, ...]:
    # In a book, a bare id is that of a level or an order, which is updated many times.
    doubtful = () if kind_of_label(table.message_kind) == BOOK else names.DOUBTFUL_KEYS
    found = _usual(table, names.KEYS) or [
        column for column in _usual(table, doubtful) if not _counts_rows(table, column, guesses)
    ]
    if not found and table.format == "json" and {"i", "p"} <= {*table.columns}:
        ids = head_values(table, table.columns.index("i"))
        found = [table.columns.index("i")] * (_MIN_REPEATS * len(set(ids)) >= len(ids))
    if len(found) > 1:
        first, second = (table.columns[column] for column in found[:2])
        guesses.append(f"{first} is taken as the event key, though {second} could be; choose with {setting('key')}")
    return tuple(found[:1])


def ask_for_key(sample: Sample, taken: Collection[int]) -> None:
    """Ask for the key where whole rows come twice with what looks like an id, as a pass would hide duplicates."""
    free = [column for column in sample.others(taken) if not sample.may_hold_stamps(column)]
    if not free:
        return
    rows = list(zip(*map(sample.texts, sample.others({sample.table.receive_column})), strict=True))
    distinct = len(set(rows))
    if len(rows) - distinct < _MIN_REPEATS or distinct < _MIN_IDS:
        return
    ids = [
        each
        for each in free
        if len(set(sample.texts(each))) == distinct and all(map(_ID.fullmatch, sample.texts(each)))
    ]
    if choices := tuple(sample.table.columns[column] for column in ids):
        problem = f"some rows come twice, and {some(choices)} could be their id. Give {setting('key')} that, or none."
        raise NotStatedError(sample.table.name, problem, option="key", choices=(*choices, NONE))


def usual_clocks(table: SourceTable) -> list[Clock]:
    """The columns with a clock's usual name. Those of unknown capture come first."""
    by_capture = [(None, names.PLAIN_CLOCKS), *names.CLOCKS_BY_CAPTURE.items()]
    return [Clock(column, capture) for capture, usual in by_capture for column in _usual(table, usual)]


def first_clock(sample: Sample, clocks: list[Clock], taken: set[int], guesses: list[str]) -> Clock:
    """The clock to audit: the one of the first kind among `clocks`, or else the only free column of stamps."""
    table = sample.table
    rivals = [clock for clock in clocks if clock.capture == clocks[0].capture]
    if len(rivals) > 1:
        rivals = distinct_clocks(table, rivals) or rivals[:1]
    if len(rivals) == 1 and not table.source.is_recomputed:
        rivals += map(Clock, moving_rivals(sample, rivals[0], taken))
    if len(rivals) == 1 or (rivals and table.source.is_recomputed):
        return min(rivals, key=clocks.index)
    found = [clock.column for clock in rivals] or columns_of_stamps(sample, taken)
    if not rivals and len(found) > 1:
        found = [clock.column for clock in distinct_clocks(table, list(map(Clock, found)))] or found
    if len(found) > 1:
        choices = tuple(table.columns[column] for column in found)
        problem = f"several columns could be the clock. Choose one with {setting('time')}: {some(choices)}."
        raise NotStatedError(table.name, problem, option="time", choices=choices)
    if not found:
        if columns_of_bars(table.columns):
            raise FeedError(table.name, "it holds bars, and no ticks. Give the trades or quotes.")
        if not table.has_header and len(table.columns) == 1:
            raise FeedError(table.name, "this is not a table of ticks: it has neither a header nor timestamps.")
        if len(table.columns) == 1 and len(table.columns[0].split()) > 2:
            raise FeedError(
                table.name, "its first line is one field. Part the fields with commas, semicolons, tabs or bars."
            )
        problem = f"no column holds timestamps. If one does, name it with {setting('time')}: {some(table.columns)}."
        raise NotStatedError(table.name, problem, option="time", choices=table.columns)
    if not table.has_header and not taken and len(table.columns) > 1:
        guesses.append(
            f"there is no header, so only the stamps in {table.columns[found[0]]} are read; name other columns with "
            f"{setting('symbol_column')}, {setting('key')} and {setting('price_column')}"
        )
    return Clock(found[0])


def _usual(table: SourceTable, usual_names: Sequence[str]) -> list[int]:
    plain = list(map(names.plain, table.columns))
    return [column for usual in usual_names for column, name in enumerate(plain) if name == usual]


def _counts_rows(table: SourceTable, column: int, guesses: list[str]) -> bool:
    """Whether a column only numbers the rows, from 0 or 1. If so, that is added to `guesses`."""
    values = head_values(table, column)
    counts = len(values) > 1 and any(values == list(map(str, range(n, n + len(values)))) for n in (0, 1))
    if counts:
        guesses.append(
            f"{table.columns[column]} only counts rows, so it is not the event key unless {setting('key')} says so"
        )
    return counts
