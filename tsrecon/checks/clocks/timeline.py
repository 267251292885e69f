"""A pair's matched events by time. `column` says whose stamps tell the time, and a span includes both its ends."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.matching.listings import chosen, match_listing
from tsrecon.matching.pairing import Pair
from tsrecon.tape.rows import Batch, Listing, joined_batches

Span = tuple[int, int]

_SORTED_AT_ONCE = 2_000_000
"""A longer listing is sorted a period at a time, to bound its memory."""
_EVENTS_FOR_PERIODS = 10_000
"""Enough to split it into periods of about equal size."""


def gather(pair: Pair, enough: int) -> Batch:
    """All matches, or about `enough` of them sampled evenly by key, in no order."""
    partitions = pair.events.partitions
    return joined_batches(list(pair.matches(partitions[: ceil(len(partitions) * enough / pair.matched)])))


def gather_within(pair: Pair, column: str, span: Span, enough: int) -> tuple[Batch, bool]:
    """The matches in a span, and whether that is all of them: it stops, evenly by key, once it has `enough`."""
    found, size = [], 0
    for batch in pair.matches():
        found.append(chosen(batch, _within(batch[column], span)))
        if (size := size + len(found[-1][column])) >= enough:
            break
    return joined_batches(found), len(found) == len(pair.events.partitions)


def count_within(pair: Pair, column: str, spans: Sequence[Span]) -> list[int]:
    counts = np.zeros(len(spans), np.int64)
    for batch in pair.matches():
        counts += [np.count_nonzero(_within(batch[column], span)) for span in spans]
    return counts.tolist()


def listing_within(pair: Pair, column: str, span: Span, count: int | None = None) -> Listing:
    """Every match in a span, in order of time."""
    total = count_within(pair, column, [span])[0] if count is None else count

    def batches() -> Iterator[Batch]:
        starts, parts = [span[0]], ceil(total / _SORTED_AT_ONCE)
        if parts > 1:
            times = np.sort(gather_within(pair, column, span, _EVENTS_FOR_PERIODS)[0][column])
            starts = sorted({span[0], *times[np.arange(1, parts) * len(times) // parts].tolist()})
        for part in zip(starts, [*(start - 1 for start in starts[1:]), span[1]], strict=True):
            found, _ = gather_within(pair, column, part, pair.matched + 1)
            yield chosen(found, np.lexsort((found["ref_a"], found[column])))

    return match_listing(pair, total, batches)


def _within(ns: Array, span: Span) -> Array:
    return (ns >= span[0]) & (ns <= span[1])
