"""Which records of one batch of symbols are one event so far. An event never holds two records of one vendor."""

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.matching.records import JOINED_BY_KEY_SHIFT, JOINED_BY_STAMP_SHIFT
from tsrecon.settings.thresholds import is_over_one_percent


def bit_of(vendor: int) -> np.int64:
    return np.int64(1) << np.int64(vendor)


class Links:
    """`events` is each record's event. By event, `holders` has a bit for each vendor that has it, and `lackers` for
    each that is known not to. An event that `is_doubted` may be a copy of another, until a second vendor shows it."""

    def __init__(self, events: Array, event_count: int, bounds: Array) -> None:
        self.events, self._bounds = events, bounds
        self.holders, self.lackers = np.zeros((2, event_count), np.int64)
        self.is_doubted = np.zeros(event_count, bool)
        self._history = np.zeros(len(events), np.int64)
        for vendor in range(len(bounds) - 1):
            self.holders[events[bounds[vendor] : bounds[vendor + 1]]] |= bit_of(vendor)

    def are_unmatched(self, rows: slice, other: int) -> Array:
        return self.holders.take(self.events[rows]) & bit_of(other) == 0

    def is_often_apart(self, vendor: int, others: list[int]) -> bool:
        """Whether over 1% of the vendor's events are held by none of the others."""
        holders = self.holders[self.events[self._bounds[vendor] : self._bounds[vendor + 1]]]
        is_apart = holders & np.bitwise_or.reduce([bit_of(other) for other in others]) == 0
        return is_over_one_percent(int(is_apart.sum()), len(holders))

    def join(self, rows_a: Array, rows_b: Array) -> int:
        """Join the events of these records, unless that would contradict an earlier match. Return how many were."""
        merged_into = np.arange(len(self.holders), dtype=np.int64)
        return _join(len(rows_a), rows_a, rows_b, self.events, self.holders, self.lackers, merged_into)

    def note_lacking(self, rows: Array, other: int) -> None:
        self.lackers[self.events[rows]] |= bit_of(other)

    def note_doubt(self, rows: Array) -> None:
        self.is_doubted[self.events[rows]] = True

    def close_keys(self) -> None:
        self._note_first_holders(JOINED_BY_KEY_SHIFT)

    def close_event_stamps(self) -> None:
        self._note_first_holders(JOINED_BY_STAMP_SHIFT)

    def keys_and_doubts(self) -> tuple[Array, Array]:
        """For each record, its event with its history, and the vendors that may or may not have it."""
        is_alone = self.holders & (self.holders - 1) == 0
        settled = self.holders | np.where(self.is_doubted & is_alone, 0, self.lackers)
        return self.events | self._history, ~settled.take(self.events)

    def _note_first_holders(self, shift: int) -> None:
        first_holders = np.full(len(self.holders), -1, np.int8)
        _note_first_holders(len(self.events), self.events, self._bounds, first_holders, shift, self._history)


@kernel
def _join(
    count: int, rows_a: Array, rows_b: Array, events: Array, holders: Array, lackers: Array, merged_into: Array
) -> int:
    joined = 0
    for match in range(count):
        a, b = at(events, at(rows_a, match)), at(events, at(rows_b, match))
        if holders[a] & holders[b] == 0:
            holders[a] |= holders[b]
            lackers[a] |= lackers[b]
            merged_into[b] = a
            joined += 1
    for row in range(len(events) if joined else 0):
        events[row] = at(merged_into, at(events, row))
    return joined


@kernel
def _note_first_holders(_count: int, events: Array, bounds: Array, first: Array, shift: int, history: Array) -> None:
    for vendor in range(len(bounds) - 1):
        for row in range(bounds[vendor], bounds[vendor + 1]):
            event = at(events, row)
            if first[event] < 0:
                first[event] = vendor
            history[row] |= at(first, event) << shift
