"""The rules for stamps that need a whole file: lone units, day or month first, epochs, midnight, and local time."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, tzinfo
from typing import NamedTuple

import numpy as np

from tsrecon.engine.dictionary import Dictionary
from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.errors import NotStatedError
from tsrecon.feeds.parse.chunk_stamps import ChunkStamps
from tsrecon.feeds.parse.grouping import is_grouped
from tsrecon.feeds.parse.row_zones import stated_zones
from tsrecon.feeds.parse.trading_days import date_night_sessions
from tsrecon.feeds.plan import Clock, Plan
from tsrecon.feeds.plan.clock import LAST_SAFE_NS, dated_statuses, parse_clock
from tsrecon.messages import setting
from tsrecon.stamps import forms, status
from tsrecon.stamps.abbreviations import offsets_meant_ns
from tsrecon.stamps.epochs import Epoch, find_epoch
from tsrecon.stamps.scalar import parse_text
from tsrecon.stamps.text import DAY_NS, HOUR_NS
from tsrecon.stamps.zones import find_zone, offsets_ns

_INFERRED_UNITS = status.has_inferred_unit.members
_LONE_ROWS, _LONE_ONE_IN = 2, 20
"""A unit is rare if it has at most 2 rows, or at most one in 20."""
_NIGHTS_APART_NS = 30 * DAY_NS
"""Two repeated hours of one zone lie further apart than this."""
_MIDNIGHT_FALL_NS = 12 * HOUR_NS
"""A time of day that falls by more than this has crossed midnight."""
_LATE_NS, _LATE_ON_FIRST_DAY_NS = 3 * HOUR_NS, HOUR_NS // 12
"""A time that rises is a late tick from before midnight if it is this near. The first day allows less."""


class _RepeatedTimes(NamedTuple):
    """A chunk's local times that occurred twice, as the clocks went back by `shift_ns`."""

    stamps: ChunkStamps
    positions: Array
    first_pass_ns: Array
    shift_ns: Array


class TimestampResolver:
    """Turns every stamp of one table's clock into an instant or a fault. `vendors` and `symbols` give lanes' codes."""

    def __init__(
        self, plan: Plan, clock: Clock, chunk_stamps: list[ChunkStamps], vendors: Array, symbols: Array
    ) -> None:
        self.plan, self.clock, self.chunk_stamps = plan, clock, chunk_stamps
        self.vendors, self.symbols = vendors, symbols
        self.assumed_utc = 0
        self.uses_zone = False
        """Whether any stamp needed the clock's zone, having none of its own."""
        self.units: dict[int, list[int]] = {}
        """For each vendor whose unit changed, the units in the order of their first use."""

    def run(self) -> "TimestampResolver":
        self._resolve_date_order()
        if np.count_nonzero(self._tally()[list(status.has_inferred_unit.members)]) > 1:
            self._reject_lone_units()
        if self.clock.epoch:
            self._apply_epoch(find_epoch(self.clock.epoch))
        if self.clock.date_column is not None and not self.clock.borrows_date:
            date_night_sessions(self.plan, self.clock, self.chunk_stamps, self._sequences)
        if status.is_time_of_day.count(self._tally()):
            self._add_days()
        if self._tally()[status.WALL_CLOCK]:
            self._apply_zone(self.clock.zone)
        return self

    def _tally(self) -> Array:
        return sum((stamps.tally for stamps in self.chunk_stamps), np.zeros(status.STATUS_COUNT, np.int64))

    def _having(self, *statuses: int) -> Iterator[tuple[ChunkStamps, Array, Array]]:
        """The chunks that have any of these statuses, each with all its statuses and the positions of those."""
        for stamps in self.chunk_stamps:
            if count := stamps.tally[list(statuses)].sum():
                found = stamps.statuses()
                is_all = count == len(found)
                yield stamps, found, np.arange(count) if is_all else np.flatnonzero(np.isin(found, statuses))

    def _ask(self, statuses: tuple[int, ...], problem: str, option: str, *choices: str) -> NotStatedError:
        stamps, _, positions = next(self._having(*statuses))
        clock = self.clock
        dates = [clock.date_column] if clock.date_column is not None and option == "date_order" else []
        line, value = stamps.place(positions[0], [*dates, clock.column])
        return NotStatedError(self.plan.name, f"{value!r} {problem}", line, option=option, choices=choices)

    def _resolve_date_order(self) -> None:
        remarks = int(np.bitwise_or.reduce([0, *(stamps.remarks for stamps in self.chunk_stamps)]))
        evidence = remarks & (forms.ONLY_DAY_FIRST | forms.ONLY_MONTH_FIRST)
        if self.clock.date_order or evidence == forms.ONLY_DAY_FIRST:
            return
        if not (evidence or remarks & forms.READS_BOTH_WAYS):
            return
        if evidence != forms.ONLY_MONTH_FIRST:
            if not self._tally()[[status.WALL_CLOCK, status.INSTANT]].any():
                return
            doubt = "is among dates written both" if evidence else "reads both"
            problem = (
                f"{doubt} day-first and month-first. Say which with {setting('date_order', 'day-first')} or "
                "month-first."
            )
            raise self._ask((status.WALL_CLOCK, status.INSTANT), problem, "date_order", "day-first", "month-first")
        self.clock = replace(self.clock, date_order="month-first")
        for stamps in self.chunk_stamps:
            cells = stamps.chunk.cells(self.clock.columns, stamps.rows)
            again = parse_clock(self.clock, dict(zip(self.clock.columns, cells, strict=True)))
            earlier = stamps.statuses()
            again.statuses = np.where(status.is_candidate(earlier), again.statuses, earlier)
            stamps.take(again)

    def _reject_lone_units(self) -> None:
        """Reject a unit that a vendor uses rarely and never twice in a row. That is damage, not a change."""
        count = int(self.vendors.max()) + 1
        rows, runs, first_use = np.zeros((3, count, len(_INFERRED_UNITS)), np.int64)
        state = np.full(count + 1, -1, np.int64)
        for stamps in self.chunk_stamps:
            _tally_units(len(stamps.ns), stamps.statuses(), self.vendors[stamps.lanes()], state, rows, runs, first_use)
        main = np.argmax(rows * 2**31 - first_use, axis=1)
        is_lone = (rows == runs) & (rows <= np.maximum(_LONE_ROWS, rows.sum(axis=1, keepdims=True) // _LONE_ONE_IN))
        is_lone[range(count), main] = False
        for stamps, statuses, positions in self._having(*status.has_inferred_unit.members):
            vendors, units = self.vendors[stamps.lanes()[positions]], statuses[positions]
            statuses[positions[is_lone[vendors, units]]] = status.LONE_UNIT
            stamps.update(None, statuses)
        for vendor, used in enumerate((rows > 0) & ~is_lone):
            if used.sum() > 1:
                self.units[vendor] = sorted(np.flatnonzero(used).tolist(), key=first_use[vendor].__getitem__)

    def _apply_epoch(self, epoch: Epoch) -> None:
        """Turn counts into instants, through the epoch's own zone if it has one."""
        is_declared = self.clock.unit or self.clock.counts_ticks
        start = epoch.start_ns // epoch.tick_ns
        lowest = max(-LAST_SAFE_NS // epoch.tick_ns - start, -LAST_SAFE_NS)
        highest = min(LAST_SAFE_NS // epoch.tick_ns - start, LAST_SAFE_NS)
        counts = [status.INSTANT] if is_declared else _INFERRED_UNITS
        for stamps, statuses, positions in self._having(*counts):
            ns = stamps.ns.read().copy()
            fits = (lowest < ns[positions]) & (ns[positions] < highest)
            ns[positions] = np.where(fits, ns[positions] + start, 0) * epoch.tick_ns
            if epoch.zone:
                statuses[positions] = status.WALL_CLOCK
            statuses[positions[~fits]] = status.OUT_OF_RANGE
            stamps.update(ns, statuses)
        if epoch.zone and self._tally()[status.WALL_CLOCK]:
            self._apply_zone(epoch.zone)

    def _sequences(self) -> Array:
        """For each lane, the sequence in which time runs on: its symbol if the file is grouped so, or else the file."""
        rows = runs = 0
        last, seen = -1, np.zeros(len(self.symbols), bool)
        groups = np.unique(self.vendors.astype(np.int64) << 32 | self.symbols, return_inverse=True)[1].astype(np.int32)
        for stamps in self.chunk_stamps:
            codes = groups[stamps.lanes()][status.is_stamp(stamps.statuses())]
            if len(codes):
                rows, runs = rows + len(codes), runs + int(np.count_nonzero(np.diff(codes, prepend=last)))
                last, seen[codes] = codes[-1], True
        return groups if is_grouped(rows=rows, runs=runs, groups=int(seen.sum())) else self.vendors.astype(np.int32)

    def _add_days(self) -> None:
        undated = status.is_time_of_day.members
        if not self.clock.date:
            problem = (
                "is a time of day with no date. Give the file's first day with "
                f"{setting('date', placeholder='YYYY-MM-DD')}."
            )
            raise self._ask(undated, problem, "date")
        sequences = self._sequences()
        previous = np.full(len(sequences) + int(sequences.max()) + 1, -(2**63), np.int64)
        first_day_ns = parse_text(self.clock.date)[0]
        for stamps, statuses, positions in self._having(*undated):
            ns = stamps.ns.read().copy()
            _roll_days(len(ns), ns, status.is_time_of_day(statuses), sequences[stamps.lanes()], first_day_ns, previous)
            statuses[positions] = dated_statuses(statuses[positions])
            stamps.update(ns, statuses)

    def _apply_zone(self, name: str | None) -> None:
        tally = self._tally()
        last, statuses = self.chunk_stamps[-1], self.chunk_stamps[-1].statuses()
        is_lone = tally[status.INSTANT] and tally[status.WALL_CLOCK] == 1 and statuses[-1] == status.WALL_CLOCK
        if is_lone and self.clock.format_column is None:
            statuses[-1] = status.LONE_WALL_CLOCK
            last.update(None, statuses)
            return
        repeated = []
        for stamps, _, wall_clocks in self._having(status.WALL_CLOCK):
            for stated, positions in stated_zones(self.plan, self.clock, stamps, wall_clocks):
                if not (stated or name or self.plan.is_strict):
                    line, value = stamps.place(positions[0], [self.clock.column])
                    problem = (
                        f"{value!r} has no UTC offset. Give the file's zone with {setting('zone')}, such as UTC or "
                        "America/New_York."
                    )
                    raise NotStatedError(self.plan.name, problem, line, option="zone")
                self.assumed_utc += 0 if stated or name else len(positions)
                self.uses_zone |= not stated
                repeated += self._to_utc(stamps, positions, find_zone(stated or name or "UTC"))
        if repeated:
            self._resolve_repeated(repeated)

    def _to_utc(self, stamps: ChunkStamps, positions: Array, zone: tzinfo) -> list[_RepeatedTimes]:
        """Turn local times into instants, and return those that occurred twice, if any did."""
        statuses = stamps.statuses()
        statuses[positions] = status.INSTANT
        is_abbreviated = stamps.remarks & forms.ABBREVIATED
        if zone is UTC and not is_abbreviated:
            stamps.update(None, statuses)
            return []
        ns = stamps.ns.read().copy()
        wall_ns = ns[positions]
        before, after = offsets_ns(wall_ns, zone)
        if is_abbreviated:
            self._heed_abbreviations(stamps, positions, zone, before, after)
        ns[positions] = wall_ns - before
        twice = before > after
        statuses[positions[before < after]] = status.SKIPPED_TIME
        statuses[positions[twice]] = status.REPEATED_TIME
        statuses[positions[(wall_ns < -LAST_SAFE_NS) | (wall_ns > LAST_SAFE_NS)]] = status.OUT_OF_RANGE
        stamps.update(ns, statuses)
        if not twice.any():
            return []
        return [_RepeatedTimes(stamps, positions[twice], ns[positions[twice]], (before - after)[twice])]

    def _heed_abbreviations(
        self, stamps: ChunkStamps, positions: Array, zone: tzinfo, before: Array, after: Array
    ) -> None:
        """An abbreviation must agree with the zone. In a repeated hour, it chooses between `before` and `after`."""
        words = stamps.cells(self.clock.column, positions).last_words()
        codes, first_rows = Dictionary().encode(words.hashes())
        for code, word in enumerate(words.take(first_rows).texts()):
            if not word.upper().endswith("T"):
                continue
            rows = np.flatnonzero((codes == code) & (before >= after))
            meant = offsets_meant_ns(word, zone, int(stamps.ns.read()[positions[first_rows[code]]]))
            fits_before, fits_after = np.isin(before[rows], meant), np.isin(after[rows], meant)
            if len(wrong := rows[~fits_before & ~fits_after]):
                line, value = stamps.place(positions[wrong[0]], [self.clock.column])
                problem = (
                    f"{value!r} says {word}, which is not the time in {zone} then. Give {setting('zone')} the zone or "
                    f"offset that {word} stands for, or export the stamps without it."
                )
                raise NotStatedError(self.plan.name, problem, line, option="zone")
            before[rows[~fits_before]] = after[rows[~fits_before]]
            after[rows[~fits_after]] = before[rows[~fits_after]]

    def _resolve_repeated(self, repeated: list[_RepeatedTimes]) -> None:
        """Date the repeated hour. Where a sequence jumps back once, by over half of it, its second pass starts."""
        sequences = self._sequences()
        first_pass_ns = np.concatenate([each.first_pass_ns for each in repeated])
        shift_ns = np.concatenate([each.shift_ns for each in repeated])
        sequence = np.concatenate([sequences[stamps.lanes()[positions]] for stamps, positions, _, _ in repeated])
        nights = first_pass_ns // _NIGHTS_APART_NS - first_pass_ns.min() // _NIGHTS_APART_NS
        group = np.unique(sequence.astype(np.int64) << 20 | nights, return_inverse=True)[1]
        order = np.argsort(group, kind="stable")
        same_group = np.diff(group[order], prepend=-1) == 0
        jumps = same_group & (np.diff(first_pass_ns[order], prepend=0) < -(shift_ns[order] // 2))
        jumps_in_group = np.bincount(group[order], jumps).astype(np.int64)
        is_second = np.empty(len(order), bool)
        is_second[order] = np.cumsum(jumps) > (np.cumsum(jumps_in_group) - jumps_in_group)[group[order]]
        is_resolved, resolved_ns = jumps_in_group[group] == 1, first_pass_ns + is_second * shift_ns
        start = 0
        for stamps, positions, _, _ in repeated:
            ns, statuses, part = stamps.ns.read().copy(), stamps.statuses(), slice(start, start + len(positions))
            ns[positions] = resolved_ns[part]
            statuses[positions[is_resolved[part]]] = status.INSTANT
            stamps.update(ns, statuses)
            start = part.stop


@kernel
def _tally_units(
    count: int, statuses: Array, vendors: Array, last: Array, rows: Array, runs: Array, first: Array
) -> None:
    """Count each unit's rows and streaks. `last` has each vendor's last unit, and then a count of all streaks."""
    for row in range(count):
        unit, vendor = at(statuses, row), at(vendors, row)
        if unit in _INFERRED_UNITS:
            if unit != last[vendor]:
                last[len(last) - 1] += 1
                if runs[vendor, unit] == 0:
                    first[vendor, unit] = last[len(last) - 1]
                runs[vendor, unit] += 1
                last[vendor] = unit
            rows[vendor, unit] += 1


@kernel
def _roll_days(count: int, ns: Array, undated: Array, sequences: Array, first_day_ns: int, previous: Array) -> None:
    """Give each time of day its date, by following its sequence across midnights from the first day."""
    for row in range(count):
        if undated[row]:
            before = previous[sequences[row]]
            value = first_day_ns + ns[row]
            if before != -(2**63) and ns[row] < DAY_NS:
                value = min(before // DAY_NS * DAY_NS, LAST_SAFE_NS) + ns[row]
                late_ns = _LATE_NS if before >= first_day_ns + DAY_NS else _LATE_ON_FIRST_DAY_NS
                if before - value > _MIDNIGHT_FALL_NS:
                    value += DAY_NS
                elif value - before > DAY_NS - late_ns:
                    value -= DAY_NS
            ns[row] = previous[sequences[row]] = value
