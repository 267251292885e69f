"""Measure every pair of vendors in one pass over the partitions: its skews, its conflicts, and what each one lacks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from math import ceil

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import RUN_LENGTH, Ranked, SortedPart, in_32_bits_if_possible, sorted_part
from tsrecon.engine.spool import SpooledArray
from tsrecon.engine.workers import advance, in_order
from tsrecon.matching.amounts import Agreement, merged_tally
from tsrecon.matching.contents import decimal_places
from tsrecon.matching.events import BY_KEY, Events, Partition, Widened
from tsrecon.matching.pairing import Pair, Tallies
from tsrecon.matching.records import FIRST_AMOUNT
from tsrecon.settings.market import EVIDENCE

_SHARES, _MIN_MATCHES = 16, 250_000
"""The partitions are split into shares, to keep every thread busy, but not so that a pair has fewer matches in one."""
_HELD_SKEWS, _HELD_SYMBOLS = 2 * RUN_LENGTH, 200_000
"""As many pairs are measured together as keep one thread's skews, and its tallies by symbol, within these."""
_VENUE_CODES = 2**31


def measure_pairs(events: Events, codes: list[tuple[int, int]]) -> list[Pair]:
    tape = events.tape
    ones = np.ones(len(tape.lanes.symbol.names), np.int64)
    units = {
        role: [10.0 ** -decimal_places(tape, vendor, role) for vendor in tape.vendors] for role in events.scope.roles
    }

    def unmeasured(a: int, b: int) -> Pair:
        agreements = {
            role: Agreement(column=FIRST_AMOUNT + position, units=(units[role][a], units[role][b]), ratios=ones)
            for position, role in enumerate(events.scope.roles)
        }
        return Pair(events, a, b, agreements, Ranked([]))

    return [_with_scales(*found) for found in _measure([unmeasured(a, b) for a, b in codes])]


class _Measured:
    """What a pair has shown in some of the partitions."""

    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        self.tallies = {role: each.empty_tally() for role, each in pair.agreements.items()}
        self._sorted: list[SortedPart] = []
        self._unranked: list[Array] = []
        self._is_matched: list[SpooledArray] = []
        self._spans_ns: list[Array] = []
        self._other_venues = Counter[tuple[int, int]]()
        self._ambiguous, self._by_evidence = np.zeros(2, np.int64), np.zeros(len(EVIDENCE), np.int64)

    def add(self, widened: Widened) -> None:
        pair, events, partition = self.pair, self.pair.events, widened.partition
        joined = pair.join(widened, self.tallies)
        self._unranked.append(in_32_bits_if_possible(joined.skews))
        self._spans_ns.append(joined.spans_ns)
        if len(joined.other_venues):
            codes, counts = np.unique(joined.other_venues @ [_VENUE_CODES, 1], return_counts=True)
            for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
                self._other_venues[divmod(code, _VENUE_CODES)] += count
        self._is_matched.append(events.tape.spool.put(np.packbits(joined.is_matched, bitorder="little")))
        if events.goes_beyond_keys:
            evidence = events.evidence(
                partition, pair.code_a, pair.code_b, joined.matches.rows_a, joined.matches.rows_b
            )
            self._by_evidence += [np.count_nonzero(evidence == kind) for kind in range(len(EVIDENCE))]
        else:
            self._by_evidence[BY_KEY] += len(joined.skews)
        if events.goes_beyond_keys or partition.has_flags:
            left_a, left_b = map(np.flatnonzero, np.split(~joined.is_matched, [len(joined.ns[0])]))
            a, b = pair.code_a, pair.code_b
            self._ambiguous += [
                np.count_nonzero(events.ambiguous_among(partition, left + partition.bounds[code], other))
                for left, code, other in ((left_a, a, b), (left_b, b, a))
            ]

    def rank(self) -> None:
        for is_wide in (False, True):
            if alike := [each for each in self._unranked if each.dtype.hasobject == is_wide]:
                self._sorted.append(sorted_part(np.concatenate(alike), self.pair.events.tape.spool))
        self._unranked = []

    def extend(self, later: "_Measured") -> None:
        self.tallies = {role: merged_tally(self.tallies[role], more) for role, more in later.tallies.items()}
        self._sorted += later._sorted
        self._spans_ns += later._spans_ns
        self._other_venues += later._other_venues
        self._is_matched += later._is_matched
        self._ambiguous += later._ambiguous
        self._by_evidence += later._by_evidence

    def as_pair(self) -> Pair:
        lowest_ns, highest_ns = np.array(self._spans_ns).T
        return replace(
            self.pair,
            _spans_ns=tuple(zip(lowest_ns.min(axis=1).tolist(), highest_ns.max(axis=1).tolist(), strict=True)),
            skews=Ranked(self._sorted),
            other_venues=self._other_venues,
            agreements={role: each.counted(self.tallies[role]) for role, each in self.pair.agreements.items()},
            _ambiguous=(int(self._ambiguous[0]), int(self._ambiguous[1])),
            _by_evidence=tuple(self._by_evidence.tolist()),
            _is_matched=tuple(self._is_matched),
        )


def _measure(pairs: list[Pair]) -> Iterator[tuple[Pair, Tallies]]:
    events = pairs[0].events
    partitions, most = events.partitions, sorted(events.distinct)[-2] + 1
    matches = min(max(most // _SHARES, _MIN_MATCHES), RUN_LENGTH, most)
    size = ceil(len(partitions) * matches / most)
    together = max(min(_HELD_SKEWS // matches, _HELD_SYMBOLS // len(events.tape.lanes.symbol.names)), 1)
    jobs = [(first, start) for first in range(0, len(pairs), together) for start in range(0, len(partitions), size)]

    def measure(job: tuple[int, int]) -> tuple[int, list[_Measured]]:
        first, start = job
        return first, _measure_share(pairs[first : first + together], partitions[start : start + size])

    done = 0
    for _, shares in groupby(in_order(measure, jobs), lambda result: result[0]):
        totals: list[_Measured] = []
        for _, found in shares:
            for total, later in zip(totals, found, strict=False):
                total.extend(later)
            totals, done = totals or found, done + 1
            advance("Measuring skew", done / len(jobs))
        yield from ((total.as_pair(), total.tallies) for total in totals)


def _measure_share(pairs: Sequence[Pair], partitions: Sequence[Partition]) -> list[_Measured]:
    measured = list(map(_Measured, pairs))
    for partition in partitions:
        widened = Widened(partition, amounts=len(pairs[0].agreements))
        for each in measured:
            each.add(widened)
    for each in measured:
        each.rank()
    return measured


def _with_scales(pair: Pair, tallies: Tallies) -> Pair:
    """Compare again if some symbols' amounts seem to be in another unit, until every ratio that is left holds."""
    wanted = {role: each.rescaled(tallies[role]) for role, each in pair.agreements.items()}
    while any((wanted[role].ratios != each.ratios).any() for role, each in pair.agreements.items()):
        ((pair, tallies),) = _measure([replace(pair, agreements=wanted)])
        wanted = {role: each.without_failed_ratios(tallies[role]) for role, each in pair.agreements.items()}
    return pair
