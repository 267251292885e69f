"""Tell bars from ticks: each row has the open, high, low and close of an interval."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.feeds.column_names import PRICE_ROLES, plain
from tsrecon.feeds.plan import Plan
from tsrecon.feeds.plan.first_stamps import mostly
from tsrecon.feeds.plan.sample import Sample
from tsrecon.stamps import status
from tsrecon.stamps.text import SECOND_NS

_NAMES = [
    re.compile(rf"{word[0]}|(bid|ask|mid|price|px)?{word}(price|px)?") for word in ("open", "high", "low", "close")
]
_MIN_ROWS = 10
"""It takes this many rows to know bars by their values alone."""


def are_bars(sample: Sample, plan: Plan) -> bool:
    """Whether a table holds bars.

    Its columns' names decide only if it has no tick's price, since a ticker carries the day's open, high, low and close
    too. Otherwise the values must show it.
    """
    if (found := columns_of_bars(sample.table.columns)) and plan.roles.keys().isdisjoint(PRICE_ROLES):
        return mostly(_are_ordered(*map(sample.floats, found)))
    if (plan.layout_text and "price" in plan.roles) or len(sample.texts(0)) < _MIN_ROWS:
        return False
    return any(_move_as_bars(sample, plan, four) for four in _four_in_a_row(sample))


def columns_of_bars(columns: Sequence[str]) -> list[int]:
    """The columns named as open, high, low and close, if all four are. Case counts where `L` stands beside `l`."""
    names = [name if name.isupper() and name.lower() in columns else plain(name) for name in columns]
    found = [[at for at, name in enumerate(names) if pattern.fullmatch(name)] for pattern in _NAMES]
    return [each[0] for each in found] if all(found) else []


def _four_in_a_row(sample: Sample) -> Iterator[range]:
    """Each four numeric columns that stand side by side."""
    length = 0
    for column in sample.others(()):
        length = length + 1 if sample.is_numeric(column) else 0
        if length >= len(_NAMES):
            yield range(column + 1 - len(_NAMES), column + 1)


def _are_ordered(opening: Array, high: Array, low: Array, close: Array) -> Array:
    return (low <= np.minimum(opening, close)) & (np.maximum(opening, close) <= high)


def _move_as_bars(sample: Sample, plan: Plan, columns: Sequence[int]) -> bool:
    """Whether four columns are an open, high, low and close, in rows that are a whole number of seconds apart."""
    stamps = sample.stamps(plan.clock)
    own = status.is_stamp(stamps.statuses)
    if "symbol" in plan.roles:
        symbols = np.array(sample.texts(plan.roles["symbol"]))
        own &= symbols == symbols[0]
    prices = np.array([sample.floats(column) for column in columns])
    own &= ~np.isnan(prices).any(axis=0)
    (opening, high, low, close), ns = prices[:, own], stamps.ns[own]
    is_regular = not (np.diff(ns) % SECOND_NS).any() and len(np.unique(ns)) == len(ns)
    if len(ns) < _MIN_ROWS or not is_regular or not _are_ordered(opening, high, low, close).all():
        return False
    # Unlike the day's high that a ticker carries, a bar's high also falls.
    if (close > opening).any() and (close < opening).any() and (np.diff(high) < 0).any():
        return True
    # Flat or one-way bars are known by less, so the table must have no price of a tick. A ticker's open stands still
    # while its last price moves, and so do sizes beside a bid. A bar's two ends move together or not at all.
    ends_agree = (np.ptp(opening) > 0) == (np.ptp(close) > 0)
    return bool(plan.roles.keys().isdisjoint(PRICE_ROLES) and ends_agree and (low > 0).all())
