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
_FEWEST_ROWS = 10
"""To go by values alone."""


def are_bars(sample: Sample, plan: Plan) -> bool:
    """By names if the table has no tick's price. Otherwise the values must show it, since a ticker has a day's too."""
    if (found := columns_of_bars(sample.table.columns)) and plan.roles.keys().isdisjoint(PRICE_ROLES):
        return mostly(_are_ordered(*map(sample.floats, found)))
    if (plan.layout_text and "price" in plan.roles) or len(sample.texts(0)) < _FEWEST_ROWS:
        return False
    return any(_move_as_bars(sample, plan, four) for four in _four_in_a_row(sample))


def columns_of_bars(columns: Sequence[str]) -> list[int]:
    """Those named as open, high, low and close, if all four are. Case counts where `L` stands beside `l`."""
    names = [name if name.isupper() and name.lower() in columns else plain(name) for name in columns]
    found = [[at for at, name in enumerate(names) if pattern.fullmatch(name)] for pattern in _NAMES]
    return [each[0] for each in found] if all(found) else []


def _four_in_a_row(sample: Sample) -> Iterator[range]:
    length = 0
    for column in sample.others(()):
        length = length + 1 if sample.is_numeric(column) else 0
        if length >= len(_NAMES):
            yield range(column + 1 - len(_NAMES), column + 1)


def _are_ordered(opening: Array, high: Array, low: Array, close: Array) -> Array:
    return (low <= np.minimum(opening, close)) & (np.maximum(opening, close) <= high)


def _move_as_bars(sample: Sample, plan: Plan, columns: Sequence[int]) -> bool:
    """One to each whole second at most, each with a high of its own that it may open or close at, up or down."""
    stamps = sample.stamps(plan.clock)
    own = status.is_stamp(stamps.statuses)
    if "symbol" in plan.roles:
        symbols = np.array(sample.texts(plan.roles["symbol"]))
        own &= symbols == symbols[0]
    prices = np.array([sample.floats(column) for column in columns])
    own &= ~np.isnan(prices).any(axis=0)
    (opening, high, low, close), ns = prices[:, own], stamps.ns[own]
    if len(ns) < _FEWEST_ROWS or not _are_ordered(opening, high, low, close).all():
        return False
    is_regular = not (np.diff(ns) % SECOND_NS).any() and len(np.unique(ns)) == len(ns)
    goes_both_ways = (close > opening).any() and (close < opening).any() and (np.diff(high) < 0).any()
    return bool(is_regular and goes_both_ways)
