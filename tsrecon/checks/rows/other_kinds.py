"""What was read and is compared with nothing: snapshots, bars, and kinds of message that only one feed has."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tsrecon.checks.outcome import Finding, Naming, Severity, past_one_percent
from tsrecon.checks.wording import listed
from tsrecon.engine.kernels import Array
from tsrecon.feeds import kinds
from tsrecon.feeds.sources import Source
from tsrecon.settings import Settings
from tsrecon.settings.remedies import Remedy
from tsrecon.stamps import status
from tsrecon.stamps.text import counted
from tsrecon.tape import Tape
from tsrecon.tape.rows import tick_place


class _NoFault(Finding):
    topic = "rows"
    vendor: str

    @property
    def implicates(self) -> tuple[str, ...]:
        return ()


class NotLive(_NoFault):
    code = "not_live"

    def wording(self, name: Naming) -> Iterator[str]:
        if self.count == self.total:
            yield f"{name(self.vendor)} has only a snapshot, of {counted(self.count, 'row')}, and no live tick."
        else:
            yield f"{name(self.vendor)} has {counted(self.count, 'row')} of snapshots or replays."
        yield "They count for no order, latency or skew."

    def advice(self) -> Iterator[str]:
        if self.severity is not Severity.NOTE and self.count < self.total:
            yield "They go on among the live ticks, and outnumber them."
            yield "To audit them, save them as a file of their own."


class Bars(_NoFault):
    code = "bars"

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendor)} has {counted(self.count, 'bar')}, and bars are not ticks."
        yield "Each has the open, high, low and close of an interval, so they are compared with nothing."

    def advice(self) -> Iterator[str]:
        yield "Give the trades or quotes that they were made from."


class KindNotShared(_NoFault):
    code = "kind_not_shared"
    counts: tuple[tuple[str, int], ...]

    def wording(self, name: Naming) -> Iterator[str]:
        each = listed([f"{name(kind, 'another kind') or 'other'} ({count:,})" for kind, count in self.counts])
        yield f"{name(self.vendor)} has {counted(self.count, 'message')} of kinds that no other feed has: {each}."
        yield "Their order, precision and latency are checked, and they are compared with nothing."

    def figures(self) -> Mapping[str, Any]:
        return {"kinds": dict(self.counts)}

    @property
    def remedy(self) -> Remedy | None:
        return self.allowing("100%")

    @property
    def is_by_design(self) -> bool:
        return True


def kinds_sent(tape: Tape, vendor: str) -> dict[str, int] | None:
    """The vendor's ticks by kind of message, or None if the run distinguishes no kinds."""
    counts = _by_kind(tape, tape.lanes_of(vendor)) if any(tape.lanes.kind.names) else {}
    return counts if any(counts) else None


def _by_kind(tape: Tape, lanes: Array) -> dict[str, int]:
    kind = tape.lanes.kind
    counts = np.bincount(kind.codes[lanes], tape.lanes.ticks[lanes], len(kind.names)).astype(np.int64).tolist()
    return {name: count for name, count in zip(kind.names, counts, strict=True) if count}


def uncompared_kinds(tape: Tape, settings: Settings) -> Iterator[Finding]:
    has_uncompared = not tape.lanes.is_compared.all()
    for vendor in tape.vendors:
        uncompared = _by_kind(tape, tape.lanes_of(vendor) & ~tape.lanes.is_compared) if has_uncompared else {}
        excluded = tape.left_out_of(vendor)[status.REPLAY]
        if not (uncompared or excluded):
            continue
        ticks, vendors = tape.ticks_of(vendor), (vendor,)
        if replays := excluded + uncompared.pop(kinds.REPLAY, 0):
            is_most = replays == ticks + excluded or (excluded > ticks and _late_replays(tape, vendor) > ticks)
            severity = Severity.INCONCLUSIVE if is_most else Severity.NOTE
            yield NotLive(severity=severity, vendor=vendor, vendors=vendors, count=replays, total=ticks + excluded)
        if bars := uncompared.pop(kinds.BAR, 0):
            severity = past_one_percent(bars, ticks, Severity.INCONCLUSIVE) if len(tape.vendors) > 1 else Severity.NOTE
            yield Bars(severity=severity, vendor=vendor, vendors=vendors, count=bars, total=ticks)
        if uncompared:
            # An echo or a cancel is no event that another feed lacks, and a declared subset may lack any.
            events = sum(count for kind, count in uncompared.items() if kind not in kinds.ABOUT_OTHER_EVENTS)
            is_declared = set(tape.vendors) - {vendor} <= dict(settings.thresholds.subset).keys()
            yield KindNotShared(
                severity=Severity.NOTE if is_declared else past_one_percent(events, ticks, Severity.INCONCLUSIVE),
                vendor=vendor,
                vendors=vendors,
                count=sum(uncompared.values()),
                total=ticks,
                counts=tuple(uncompared.items()),
            )


def _late_replays(tape: Tape, vendor: str) -> int:
    """How many replayed messages come after their file's first live tick, where no layout's flag marks them."""
    inputs = [each for each in tape.inputs_of(vendor) if not any(c.replay_bits for c in each.plan.kind_columns)]
    first_lines: dict[Source, int] = {}
    for each in inputs:
        if (first_block := next((block for block in each.blocks if len(block)), None)) is not None:
            source, line = each.plan.table.source, tick_place(tape, first_block.start)[1]
            first_lines[source] = min(line, first_lines.get(source, line))
    count = 0
    for each in (each for each in inputs if each.plan.table.source in first_lines):
        for block in each.blocks:
            rows, statuses, _ = block.left_out.read().T
            lines = np.unique(block.chunk.lines(rows[statuses == status.REPLAY])) + block.first_line
            count += int(np.count_nonzero(lines > first_lines[each.plan.table.source]))
    return count
