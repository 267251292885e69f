"""The league: every race, summed up by vendor."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from tsrecon import matching
from tsrecon.checks.league.load import BANDS, WINNER_BITS, RateWindows, bands_of, count_events, count_wins
from tsrecon.checks.league.races import races_in
from tsrecon.checks.order.strays import usual_span_ns
from tsrecon.engine.kernels import Array, at, kernel, unsigned
from tsrecon.engine.ranked import RUN_LENGTH, Ranked, SortedPart, sorted_part
from tsrecon.engine.spool import SpooledArray
from tsrecon.engine.workers import each
from tsrecon.matching.events import Partition
from tsrecon.tape.run import Run

_MIN_BATCHES = 16
"""Enough to keep every thread busy to the end."""


@dataclass(frozen=True, eq=False)
class League:
    """The totals of all races. `behind` and `seen` are by place, as in `Races`.

    `wins` is by band of message rate and winner, with ties last. `bands` has the band of each of the `windows`.
    """

    codes: tuple[int, ...]
    vendors: tuple[str, ...]
    behind: tuple[Ranked, ...]
    seen: tuple[int, ...]
    known: int
    wins: Array
    windows: RateWindows
    bands: Array

    @property
    def events(self) -> int:
        return self.behind[0].count


@dataclass(frozen=True)
class _RaceBatch:
    """The races of some partitions: each vendor's times behind that are not zero, and each race's cell."""

    behind: list[SortedPart]
    cells: SpooledArray
    seen: Array
    known: int


def league_of(run: Run, vendors: tuple[str, ...]) -> League | None:
    """The races among these vendors, summed up. None if there are no vendors."""
    tape, events = run.tape, matching.matched_events(run)
    pairs = run.once(matching.pairs)
    codes = tuple(map(tape.vendors.index, vendors))
    if not codes:
        return None
    windows = RateWindows.spanning(*usual_span_ns(run) or (0, 0))
    has_doubts = any(pair.ambiguous_count(vendor) for names, pair in pairs.items() for vendor in names)

    def race_batch(partitions: Sequence[Partition]) -> _RaceBatch:
        room = sum(int(np.diff(partition.bounds)[list(codes)].min()) for partition in partitions)
        behind_ns, trailing = np.empty((len(codes), room), np.uint64), np.zeros(len(codes), np.int64)
        cells = np.empty(room, np.int32)
        seen, known, filled = np.zeros(len(codes), np.int64), 0, 0
        for partition in partitions:
            races = races_in(events, partition, codes, has_doubts=has_doubts)
            _add_trailing(len(races.winners), races.behind_ns, behind_ns, trailing)
            own = slice(filled, filled := filled + len(races.winners))
            cells[own] = windows.index(races.earliest_ns) << WINNER_BITS | races.winners
            seen, known = seen + races.seen, known + races.known
        return _RaceBatch(
            behind=[sorted_part(own_ns[:count], tape.spool) for own_ns, count in zip(behind_ns, trailing, strict=True)],
            cells=tape.spool.put(cells[:filled]),
            seen=seen,
            known=known,
        )

    size = ceil(len(events.partitions) / max(_MIN_BATCHES, ceil(2 * tape.ticks / RUN_LENGTH)))
    shares = [events.partitions[start : start + size] for start in range(0, len(events.partitions), size)]
    batches = each("Ranking vendors", race_batch, shares)

    events_by_window = np.zeros(windows.count, np.int32)
    for done in batches:
        count_events(len(done.cells), done.cells.read(), events_by_window)
    bands, wins = bands_of(events_by_window), np.zeros((BANDS, len(codes) + 1), np.int64)
    for done in batches:
        count_wins(len(done.cells), done.cells.read(), bands, wins)

    def behind(place: int) -> Ranked:
        parts = [done.behind[place] for done in batches]
        return Ranked(parts, zeros=sum(len(done.cells) for done in batches) - sum(map(len, parts)))

    return League(
        codes=codes,
        vendors=vendors,
        behind=tuple(map(behind, range(len(codes)))),
        seen=tuple(np.sum([done.seen for done in batches], axis=0).tolist()),
        known=sum(done.known for done in batches),
        wins=wins,
        windows=windows,
        bands=bands,
    )


@kernel
def _add_trailing(count: int, behind_ns: Array, kept_ns: Array, filled: Array) -> None:
    """Append the times that are not zero. A zero is written and then overwritten, which spares a branch."""
    for place in range(len(filled)):
        end = at(filled, place)
        for race in range(count):
            kept_ns[place, unsigned(end)] = behind_ns[place, race]
            end += behind_ns[place, race] != 0
        filled[place] = end
