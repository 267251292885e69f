"""Find the ticks that lie on a coarser grid than the rest of their vendor's.

They may be a streak in a file, a venue or a symbol, which has exact ends, or be interleaved with finer stamps. Grids
are tried from coarse to fine, and a tick that one has taken is no evidence for another.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tsrecon.checks.precision.crowds import Candidate, crowd_on
from tsrecon.checks.precision.grid import SIGNIFICANT, Grid
from tsrecon.checks.precision.polled import polled_on
from tsrecon.checks.precision.streaks import (
    FIRST,
    FIRST_NS,
    GROUP,
    LAST,
    LAST_NS,
    SKIPPED,
    STAMPS,
    TICKS,
    Grouping,
    StreakScan,
    is_in_streak,
)
from tsrecon.checks.precision.ticks import Part, PerTick, RowSample, VendorTicks
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import SpooledArray

UNMARKED, POLLED, EXCLUDED, FIRST_STRETCH = range(4)
"""A tick's *mark* is one of the first three, or FIRST_STRETCH plus the index of its stretch."""

_WORTH_A_SCAN = 8
"""The significance in a sample at which all ticks are scanned."""
_WHOLE_FILE_FLOAT = 4
"""The significance that a float needs where it fits a whole file: that is one trial, and not one for each tick."""


@dataclass
class Stretch:
    """A vendor's ticks on one step, at any phase. `spans_ns` has arrays of each streak's first and last stamp."""

    grid: Grid
    spans_ns: list[Array] = field(default_factory=list)
    is_interleaved: bool = False


class Stretches:
    """The stretches that have been `found` so far in one vendor's ticks, leaving out the `excluded` ones.

    `suspected` is a grid that holds more ticks than chance explains, though which of them are coarse cannot be told.
    """

    def __init__(self, ticks: VendorTicks, excluded: PerTick | None = None) -> None:
        self.ticks = ticks
        self.found: list[Stretch] = []
        self.suspected: Grid | None = None
        self._marks: dict[Part, SpooledArray] = {}
        self._sample: RowSample | None = ticks.sample
        if excluded:
            for part in ticks.parts:
                self._mark(part, excluded(part), EXCLUDED)

    @property
    def mark_count(self) -> int:
        return FIRST_STRETCH + len(self.found)

    def marks(self, part: Part) -> Array:
        return self._marks[part].read() if part in self._marks else np.zeros(len(part), np.uint8)

    def is_unmarked(self, part: Part) -> Array:
        return self.marks(part) == UNMARKED

    @property
    def sample(self) -> RowSample:
        """A sample of the ticks that are still unmarked."""
        if self._sample is None:
            self._sample = self.ticks.sampled(self.is_unmarked)
        return self._sample

    def set_aside_polled(self, grids: Iterable[Grid], *, clock_ns: int) -> bool:
        """Leave out of the search the lanes that are on these grids by a schedule, and say whether there are any."""
        has_polled = False
        for grid in grids:
            if polled := polled_on(grid, self.sample, clock_ns):
                has_polled = True
                if not polled.are_regular:
                    self.suspected = grid
                for part in self.ticks.parts:
                    self._mark(part, np.isin(part.lanes.read(), polled.lanes), POLLED)
        return has_polled

    def find_streaks(self, grid: Grid, *, chance: float, hinted_by: RowSample | None = None) -> None:
        """Mark the streaks on a grid, which a sound clock is on with that `chance`.

        With `hinted_by`, all ticks are scanned only if that sample has a streak.
        """
        if hinted_by and not hinted_by.is_whole:
            scans = self._scan(grid, self._groupings, [(hinted_by.ns, hinted_by.lanes, grid.weights(hinted_by.ns))])
            if not any(len(scan.significant(chance, _WORTH_A_SCAN)) for scan in scans):
                return
        self._take_streaks(self._scan(grid, self._groupings), chance)

    def find_nested_streaks(self, grids: Sequence[Grid], *, clock_ns: int) -> None:
        """The same for grids that each divide the next, so that most feeds are cleared by one scan for the finest."""
        if not grids:
            return
        scans, found_before = self._scan(grids[0], self._groupings), len(self.found)
        if any(len(scan.streaks()) for scan in scans):
            self.find_nested_streaks(grids[1:], clock_ns=clock_ns)
            if len(self.found) > found_before:
                scans = self._scan(grids[0], self._groupings)
            self._take_streaks(scans, grids[0].chance_for(clock_ns))

    def find_interleaved(self, candidates: Sequence[Candidate]) -> None:
        """Mark every tick on the grids that the sample crowds onto, the likeliest first: in each file, then in all."""
        by_file: dict[int, list[Part]] = {}
        for part in self.ticks.parts:
            by_file.setdefault(part.block.input, []).append(part)
        if len(by_file) > 1:
            sample = self.sample
            files = self.ticks.tape.lanes.input[sample.lanes]
            for file, parts in by_file.items():
                self._take_crowds(candidates, sample.where(files == file), parts)
        self._take_crowds(candidates, self.sample, self.ticks.parts)

    def _take_crowds(self, candidates: Sequence[Candidate], sample: RowSample, parts: Sequence[Part]) -> None:
        crowds = {candidate: crowd for candidate in candidates if (crowd := crowd_on(candidate, sample))}
        if not crowds:
            return
        best = max(crowds, key=lambda candidate: crowds[candidate].significance)
        grid = crowds[best].grid
        if not crowds[best].is_distinct:
            self.suspected = grid
            return
        stretch, mark = self._stretch_on(grid)
        stretch.is_interleaved = True
        for part in parts:
            self._mark(part, grid.holds(part.ns.read()), mark)
        others = [each for each in candidates if each != best]
        self._take_crowds(others, sample.where(~grid.holds(sample.ns)), parts)

    def _take_streaks(self, scans: list[StreakScan], chance: float) -> None:
        """Mark the significant streaks, one grouping at a time.

        The grouping with the longest streak goes first, since the others see pieces of it and a tick or two more.
        """
        while found := [(scan, streaks) for scan in scans if len(streaks := self._significant(scan, chance))]:
            best, streaks = max(found, key=lambda each: each[1][:, STAMPS].max())
            stretch, mark = self._stretch_on(best.grid)
            stretch.spans_ns.append(streaks[:, [FIRST_NS, LAST_NS]])
            position = 0
            for part in self.ticks.parts:
                if streaks[:, FIRST].min() < position + len(part) and position <= streaks[:, LAST].max():
                    self._mark(part, is_in_streak(streaks, best.grouping.codes[part.lanes.read()], position), mark)
                position += len(part)
            scans = self._scan(best.grid, [scan.grouping for scan in scans if scan is not best])

    def _significant(self, scan: StreakScan, chance: float) -> Array:
        if not scan.grid.is_float or scan.grouping is not self._groupings[0]:
            return scan.significant(chance)
        streaks = scan.streaks()
        is_whole_file = streaks[:, TICKS] == scan.grouping.ticks[streaks[:, GROUP]]
        return scan.significant(chance, np.where(is_whole_file, _WHOLE_FILE_FLOAT, SIGNIFICANT))

    def _scan(
        self, grid: Grid, groupings: Sequence[Grouping], batches: Iterable[tuple[Array, Array, Array]] | None = None
    ) -> list[StreakScan]:
        scans = [StreakScan(grid, grouping) for grouping in groupings]
        for batch in (batches or self._weighed(grid)) if scans else ():
            for scan in scans:
                scan.add(*batch)
        return scans

    def _weighed(self, grid: Grid) -> Iterator[tuple[Array, Array, Array]]:
        """Each part's stamps, lanes and weights, with the marked ticks skipped."""
        for part in self.ticks.parts:
            ns = part.ns.read()
            weights = grid.weights(ns)
            if part in self._marks:
                weights = np.where(self.is_unmarked(part), weights, np.int16(SKIPPED))
            yield ns, part.lanes.read(), weights

    def _stretch_on(self, grid: Grid) -> tuple[Stretch, int]:
        """The stretch on a grid's step, which is added if it is new, and its mark. Steps are few enough for a byte."""
        grid = replace(grid, phase_ns=0)
        grids = [each.grid for each in self.found]
        if grid not in grids:
            grids.append(grid)
            self.found.append(Stretch(grid))
        return self.found[grids.index(grid)], FIRST_STRETCH + grids.index(grid)

    def _mark(self, part: Part, is_chosen: Array, mark: int) -> None:
        if is_chosen.any():
            marks = self.marks(part)
            self._marks[part] = self.ticks.tape.spool.put(np.where(is_chosen & (marks == UNMARKED), mark, marks))
            self._sample = None

    @cached_property
    def _groupings(self) -> list[Grouping]:
        """The vendor's lanes by file, and within that by venue, by symbol and by both, where those differ."""
        lanes, is_own = self.ticks.tape.lanes, self.ticks.tape.lanes_of(self.ticks.vendor)
        files, venues, symbols = lanes.input[is_own], lanes.venue.codes[is_own], lanes.symbol.codes[is_own]
        by_file = _group_codes(np.zeros_like(files), files)
        by_venue = _group_codes(by_file, venues)
        groupings: dict[bytes, Grouping] = {}
        for own_codes in (by_file, by_venue, _group_codes(by_file, symbols), _group_codes(by_venue, symbols)):
            codes = np.zeros(len(lanes), np.int32)
            codes[is_own] = own_codes
            groupings.setdefault(codes.tobytes(), Grouping(codes, np.bincount(own_codes, lanes.ticks[is_own])))
        return list(groupings.values())


def _group_codes(outer: Array, inner: Array) -> Array:
    """A code from 0 for each distinct pair of codes."""
    return np.unique(outer.astype(np.int64) << 32 | inner, return_inverse=True)[1]
