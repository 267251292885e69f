"""Sort the events that one vendor has and another lacks: missing, or outside what the other's files cover.

Instants are on the clock of the vendor that has the events. The other's period is moved onto it by their skew.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from tsrecon.checks.matching.listings import only_listing
from tsrecon.checks.matching.pairing import Pair
from tsrecon.checks.order.strays import Strays, strays
from tsrecon.checks.run import Run
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Held
from tsrecon.feeds.rows import Batch, Listing
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS

MISSING, BEFORE, AFTER, OTHER_SYMBOL = range(4)


@dataclass(frozen=True, eq=False)
class Absences:
    """By symbol: the period that `lacks` covers, whether it has the symbol at all, and the events by their reason.

    `missing_ns` has the stamps of the missing ones, in sorted runs.
    """

    pair: Pair
    has: str
    lacks: str
    first_ns: Array
    last_ns: Array
    has_symbol: Array
    by_symbol: Array
    missing_ns: list[Held] = field(default_factory=list)

    def count(self, reason: int) -> int:
        return int(self.by_symbol[:, reason].sum())

    @property
    def covered(self) -> int:
        """The events of `has` in the period and symbols that both cover."""
        return self.pair.matched + self.count(MISSING)

    def reasons(self, batch: Batch) -> Array:
        symbol, ns = batch["symbol"], batch["ns"]
        tests = [~self.has_symbol[symbol], ns < self.first_ns[symbol], ns > self.last_ns[symbol]]
        return np.select(tests, [OTHER_SYMBOL, BEFORE, AFTER], MISSING)

    def listing(self, test: Callable[[Batch], Array]) -> Listing:
        """The events that pass a test of `pair.only`'s batches, in row order."""
        return only_listing(self.pair, self.has, sum(int(test(it).sum()) for it in self.pair.only(self.has)), test)


def absences(run: Run, pair: Pair, has: str) -> Absences:
    lacks = pair.b if has == pair.a else pair.a
    first_ns, last_ns = _periods(run.once(strays), lacks)
    by_symbol = np.zeros((len(first_ns), 4), np.int64)
    found = Absences(pair, has, lacks, *_on_clock_of(pair, has, first_ns, last_ns), first_ns <= last_ns, by_symbol)
    for batch in _enlarged(pair.only(has)):
        reasons = found.reasons(batch)
        np.add.at(by_symbol, (batch["symbol"], reasons), 1)
        found.missing_ns.append(run.tape.spool.put(np.sort(batch["ns"][reasons == MISSING])))
    return found


def _enlarged(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Most partitions hold only a few such events, and each NumPy call has its price."""
    while some := list(islice(batches, 16)):
        yield {name: np.concatenate([batch[name] for batch in some]) for name in some[0]}


def _periods(clean: Strays, vendor: str) -> tuple[Array, Array]:
    """For each symbol, from the start of the first file that could hold it to the end of the last.

    A file of several symbols could hold any of the vendor's, however thinly it trades. A day's file that is absent
    between two others leaves the period whole, so its events are missing.
    """
    lanes = clean.tape.lanes
    own = clean.tape.lanes_of(vendor)
    inputs, symbols = lanes.input[own].astype(np.int64), lanes.symbol.codes[own]
    is_shared = (np.bincount(np.unique(inputs << 31 | symbols) >> 31) > 1)[inputs]
    first_ns, last_ns = (np.full(len(lanes.symbol.names), end) for end in (HIGHEST_NS, LOWEST_NS))
    lowest_ns, highest_ns = clean.lowest_ns[own], clean.highest_ns[own]
    np.minimum.at(first_ns, symbols, np.where(is_shared, lowest_ns.min(where=is_shared, initial=HIGHEST_NS), lowest_ns))
    np.maximum.at(last_ns, symbols, np.where(is_shared, highest_ns.max(where=is_shared, initial=LOWEST_NS), highest_ns))
    return first_ns, last_ns


def _on_clock_of(pair: Pair, has: str, first_ns: Array, last_ns: Array) -> tuple[Array, Array]:
    """Skew varies, so an event beyond all the matched ones is in the period only if nearly any skew puts it there."""
    sign, matched_ns = (1, pair.sample["ns_b"]) if has == pair.b else (-1, pair.sample["ns_a"])
    low, usual, high = sorted(sign * (pair.skews.quantile(share) or 0) for share in (0.01, 0.5, 0.99))
    return (
        np.clip(matched_ns.min(), _moved(first_ns, usual), _moved(first_ns, high)),
        np.clip(matched_ns.max(), _moved(last_ns, low), _moved(last_ns, usual)),
    )


def _moved(ns: Array, shift_ns: int) -> Array:
    """Stopping at the ends of int64."""
    values, positions = np.unique(ns, return_inverse=True)
    return np.clip(values.astype(object) + shift_ns, LOWEST_NS, HIGHEST_NS).astype(np.int64)[positions]
