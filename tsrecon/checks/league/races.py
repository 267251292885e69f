"""Each event that all the league's vendors have is a race: who stamped it first, and how far behind the others were."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, unsigned, wrapping_difference
from tsrecon.matching.events import Events, Partition
from tsrecon.matching.pairing import Pair
from tsrecon.matching.records import EVENT_MASK, KEY, NS


@dataclass(frozen=True)
class Races:
    """One partition's races. A vendor's *place* is its position among the league's vendors.

    `behind_ns` is by place and race, and unsigned, since two stamps can be further apart than int64 holds. `winners`
    has a place, or the number of vendors for a tie. `events` has each race's number in the partition.
    `seen` counts each vendor's events, raced or not, and `known` those that any has. Neither counts an ambiguous one.
    """

    behind_ns: Array
    earliest_ns: Array
    winners: Array
    events: Array
    seen: Array
    known: int


def compared_vendors(vendor_count: int, pairs: Mapping[tuple[str, str], Pair]) -> tuple[int, ...]:
    """The codes of vendors that were all compared with each other. The least compared are dropped until that is so."""
    matched = np.zeros((vendor_count, vendor_count), np.int64)
    for pair in pairs.values():
        matched[pair.code_a, pair.code_b] = matched[pair.code_b, pair.code_a] = pair.matched * pair.has_skew
    codes = np.arange(vendor_count)
    while len(codes) > 1:
        among = matched[np.ix_(codes, codes)]
        rivals = np.count_nonzero(among, axis=1)
        if rivals.min() == len(codes) - 1:
            return tuple(codes.tolist())
        codes = np.delete(codes, np.lexsort((among.sum(axis=1), rivals))[0])
    return ()


def races_in(events: Events, partition: Partition, codes: tuple[int, ...], *, has_doubts: bool = False) -> Races:
    """The partition's races among these vendors. Ambiguous records are in no race.

    They are taken off `seen` and `known` only if the run `has_doubts`, since looking for them takes time.
    """
    stamps_ns = np.empty((len(codes), partition.event_count), np.int64)
    holders = np.zeros(partition.event_count, np.uint8)
    doubted = []
    for code, own_ns in zip(codes, stamps_ns, strict=True):
        keys = partition.column_of(code, KEY)
        _line_up(len(keys), keys, partition.column_of(code, NS), own_ns, holders)
        doubted.append(keys[_ambiguous_rows(events, partition, code, codes) if has_doubts else slice(0)] & EVENT_MASK)
    alone = np.array([np.count_nonzero(holders[own] == 1) for own in doubted])

    raced = np.flatnonzero(holders == len(codes))
    behind_ns, earliest_ns = np.empty((len(codes), len(raced)), np.int64), np.empty(len(raced), np.int64)
    winners = np.empty(len(raced), np.uint8)
    _judge_races(len(raced), raced, stamps_ns, behind_ns, earliest_ns, winners)
    return Races(
        behind_ns=behind_ns.view(np.uint64),
        earliest_ns=earliest_ns,
        winners=winners,
        events=raced,
        seen=np.diff(partition.bounds)[list(codes)] - alone,
        known=int(np.count_nonzero(holders) - alone.sum()),
    )


def _ambiguous_rows(events: Events, partition: Partition, code: int, codes: tuple[int, ...]) -> Array:
    """The vendor's records that another in the league may or may not have."""
    start, stop = partition.bounds[code : code + 2]
    if not events.goes_beyond_keys:
        return np.flatnonzero(partition.records.flags.narrow.read(start, stop) != 0)
    return np.flatnonzero(partition.records.values[-1].read(start, stop) & np.bitwise_or.reduce(1 << np.array(codes)))


@kernel
def _line_up(count: int, keys: Array, ns: Array, ns_by_event: Array, holders: Array) -> None:
    for row in range(count):
        event = at(keys, row) & EVENT_MASK
        ns_by_event[event] = at(ns, row)
        holders[event] += 1


@kernel
def _judge_races(
    count: int, raced: Array, stamps_ns: Array, behind_ns: Array, earliest_ns: Array, winners: Array
) -> None:
    """Who wins is as good as random, so the winner is found by arithmetic: a branch would often be mispredicted."""
    places = len(stamps_ns)
    for race in range(count):
        event = unsigned(at(raced, race))
        first_ns = stamps_ns[0, event]
        for place in range(1, places):
            first_ns = min(first_ns, stamps_ns[place, event])
        firsts = winner = 0
        for place in range(places):
            lag_ns = wrapping_difference(stamps_ns[place, event], first_ns)
            behind_ns[place, race] = lag_ns
            firsts += lag_ns == 0
            winner += place * (lag_ns == 0)
        earliest_ns[race], winners[race] = first_ns, winner if firsts == 1 else places
