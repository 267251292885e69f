"""One price for each tick, for comparing feeds: a trade's own, or a quote's mid. Floats, so never for output."""

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.feeds.parse.corrections import is_withdrawn
from tsrecon.feeds.parse.decimals import as_floats
from tsrecon.feeds.plan import Plan
from tsrecon.tape import Block, Tape


def has_prices(plan: Plan) -> bool:
    return "price" in plan.roles or _has_mids(plan)


def _has_mids(plan: Plan) -> bool:
    return "bid" in plan.roles and "ask" in plan.roles


class Prices:
    """The ticks' prices. Of a tick with both a price and a mid, the mid is taken only if every feed has mids."""

    def __init__(self, tape: Tape) -> None:
        self._plans = [each.plan for each in tape.inputs]
        self._prefers_mid = all(map(_has_mids, filter(has_prices, self._plans)))
        self.blocks = [block for block in tape.blocks if has_prices(self._plans[block.input])]

    def of(self, block: Block, rows: Array | slice = slice(None)) -> Array:
        """Some ticks' prices, or NaN for one that has none or was cancelled. A quote with a side of 0 has no mid."""

        def floats(role: str) -> Array:
            return as_floats(block.amounts[role].take(rows))

        found = [floats("price")] if "price" in block.amounts else []
        if _has_mids(self._plans[block.input]):
            bids, asks = floats("bid"), floats("ask")
            found.append(np.where((bids == 0) | (asks == 0), np.nan, (bids + asks) / 2))
        prices, *others = reversed(found) if self._prefers_mid else found
        for other in others:
            prices = np.where(np.isnan(prices), other, prices)
        if block.corrections is not None:
            prices[is_withdrawn(block.corrections.take(rows))] = np.nan
        return prices
