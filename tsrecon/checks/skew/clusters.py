"""Where a pair's breaches cluster: in which symbols, on which venues, or when."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np

from tsrecon.checks.limits import Range, is_outside
from tsrecon.checks.wording import listed, span_in_words
from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array
from tsrecon.matching.pairing import Pair
from tsrecon.stamps.text import format_instant

_CLUSTER_SHARE = 0.9
"""A symbol, venue or period is named if it holds this share of the breaches, and far less of all events."""
_MIN_BREACHES = 5
"""Fewer fall close together by chance."""
_MAX_OF_ALL_EVENTS = 0.75
"""A place with a larger share of all events narrows nothing down."""
_MAX_NAMES = 5
_CHANCE = 0.01
"""Names are given if chance would put the breaches in so few of them less often than this."""
_MAX_LOOKED_UP = 5_000
"""Venues are looked up for this many events, which gives their shares closely enough."""
_MAX_IN_PERIOD, _OTHERS_FOR_EACH_BREACH = 0.5, 0.02
"""A period may hold this share of the other events, or less where breaches are few and so close together by chance."""


@dataclass(frozen=True)
class Cluster:
    """Where most breaches lie. `is_measured` is False if they are too few, or too many, to tell."""

    is_measured: bool = False
    symbols: Sequence[str] = ()
    venues: Sequence[str] = ()
    period_ns: tuple[int, int] | None = None

    def in_words(self) -> Iterator[str]:
        words = [f"in {listed(self.symbols, most=_MAX_NAMES)}"] if self.symbols else []
        if self.venues:
            words.append(f"on {'venues' if self.venues[1:] else 'venue'} {listed(self.venues, most=_MAX_NAMES)}")
        if self.period_ns:
            words.append(span_in_words(*self.period_ns))
        if self.is_measured:
            yield f"Most are {', '.join(words)}." if words else "No one symbol, venue or period holds most of them."

    def figures(self) -> dict[str, Any]:
        places: dict[str, Any] = {"symbols": list(self.symbols), "venues": list(self.venues)}
        places |= zip(("from", "to"), map(format_instant, self.period_ns or ()), strict=False)
        return {name: place for name, place in places.items() if place}


def cluster_of(pair: Pair, excused_ns: Range) -> Cluster:
    """Where the skews outside a range lie, judged on the pair's sample."""
    sample, lanes = pair.sample, pair.events.tape.lanes
    is_breach = is_outside(sample.skews_ns, excused_ns)
    if not _MIN_BREACHES <= np.count_nonzero(is_breach) < _MAX_OF_ALL_EVENTS * len(is_breach):
        return Cluster()
    return Cluster(
        is_measured=True,
        symbols=_dominant(lanes.symbol, sample.symbols[is_breach], sample.symbols),
        venues=_dominant_venues(pair, is_breach),
        period_ns=_tightest_period(np.minimum(sample.ns_a, sample.ns_b), is_breach),
    )


def _dominant(names: Categorical, of_breaches: Array, of_all: Array) -> list[str]:
    """The few names that hold most of the breaches, unless their share of all events would explain that."""
    counts = np.bincount(of_breaches)
    codes = np.argsort(-counts, kind="stable")
    codes = codes[: counts[codes].cumsum().searchsorted(_CLUSTER_SHARE * len(of_breaches)) + 1]
    if len(codes) > _MAX_NAMES:
        return []
    share = float(np.isin(of_all, codes).mean())
    chance = comb(len(names.names), len(codes)) * share ** int(counts[codes].sum())
    is_cluster = share <= _MAX_OF_ALL_EVENTS and chance < _CHANCE
    return [names.names[code] for code in codes.tolist() if is_cluster and names.names[code]]


def _dominant_venues(pair: Pair, is_breach: Array) -> list[str]:
    tape = pair.events.tape
    if len(tape.lanes.venue.names) < 2:
        return []

    def venues(refs: Array) -> Array:
        return tape.lanes.venue.codes[tape.take("lanes", refs[:: len(refs) // _MAX_LOOKED_UP + 1])]

    by_time, *sides = pair.sample_refs
    return max(_dominant(tape.lanes.venue, venues(refs[is_breach[by_time]]), venues(refs)) for refs in sides)


def _tightest_period(ns: Array, is_breach: Array) -> tuple[int, int] | None:
    """All the breaches' period, or else that of most of them, if it holds few of the other events."""
    all_ns, breach_ns = np.sort(ns), np.sort(ns[is_breach])
    before, upto = all_ns.searchsorted(breach_ns), all_ns.searchsorted(breach_ns, "right")
    for share in (1, _CLUSTER_SHARE):
        held = int(np.ceil(share * len(breach_ns)))
        events = upto[held - 1 :] - before[: len(breach_ns) - held + 1]
        start = int(events.argmin())
        others_inside, others = events[start] - held, len(ns) - len(breach_ns)
        if others_inside <= others * min(_MAX_IN_PERIOD, _OTHERS_FOR_EACH_BREACH * len(breach_ns)):
            return int(breach_ns[start]), int(breach_ns[start + held - 1])
    return None
