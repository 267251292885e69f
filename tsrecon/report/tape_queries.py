"""Questions about the ticks themselves, whatever the checks make of them."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from tsrecon.feeds.plan import Plan
from tsrecon.feeds.sources import Source
from tsrecon.stamps.text import DAY_NS
from tsrecon.tape import Tape
from tsrecon.tape.rows import Batch, Listing, rejected_listing, tick_listing, tick_place, tick_text


@dataclass(frozen=True, eq=False)
class AuditedInput:
    """One table of a file or frame, and how it was read."""

    plan: Plan
    vendors: tuple[str, ...]

    @property
    def source(self) -> Source:
        return self.plan.table.source

    @property
    def clock_name(self) -> str:
        """The column that the stamps were taken from."""
        return self.plan.table.columns[self.plan.clock.column]


@dataclass(frozen=True)
class SourceRow:
    """One tick as its file has it."""

    vendor: str
    file: str
    line: int
    ns: int
    columns: tuple[str, ...]
    text: str


class TapeQueries:
    """Questions about the tape. A tick is named by its `ref`, which is its `arrival_index`.

    Reports on the same ticks under other thresholds share one instance, so it can key a cache of what rests on the
    ticks alone.
    """

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self.inputs = tuple(AuditedInput(plan=each.plan, vendors=each.vendors) for each in tape.inputs)

    @property
    def ticks(self) -> int:
        return self._tape.ticks

    @property
    def symbols(self) -> tuple[str, ...]:
        """The canonical symbols. Ticks that name none have the empty one."""
        return self._tape.lanes.symbol.names

    @property
    def sources(self) -> tuple[Source, ...]:
        """What was read, in order. A file that holds several tables comes once."""
        return tuple(dict.fromkeys(each.source for each in self.inputs))

    def ticks_of(self, vendor: str) -> int:
        return self._tape.ticks_of(vendor)

    def span_ns(self, vendor: str | None = None) -> tuple[int, int] | None:
        """The lowest and highest stamp of a vendor, or of all. None if there are no ticks."""
        return self._tape.span_ns(vendor)

    @cached_property
    def busiest_day(self) -> str:
        """The UTC date that holds the most ticks, or nothing if there are none."""
        if (span := self.span_ns()) is None:
            return ""
        day, last_day = (ns // DAY_NS for ns in span)
        if day != last_day:
            ticks = Counter[int]()
            for block in self._tape.blocks:
                days, counts = np.unique(block.ns.read() // DAY_NS, return_counts=True)
                ticks.update(dict(zip(days.tolist(), counts.tolist(), strict=True)))
            day = max(sorted(ticks), key=ticks.__getitem__)
        return str(date(1970, 1, 1) + timedelta(day))

    def inputs_of(self, vendor: str) -> tuple[AuditedInput, ...]:
        return tuple(each for each in self.inputs if vendor in each.vendors)

    def clock_names(self, vendor: str) -> tuple[str, ...]:
        """The columns that the vendor's stamps were taken from, in order of name."""
        return tuple(sorted({each.clock_name for each in self.inputs_of(vendor)}))

    def rejected(self, vendor: str | None = None) -> Listing:
        """Every row that could not be read, with its file, line and reason."""
        return rejected_listing(self._tape, vendor)

    def place(self, ref: int) -> tuple[str, int]:
        """One tick's file and line."""
        return tick_place(self._tape, ref)

    def source_row(self, ref: int) -> SourceRow:
        tape = self._tape
        lane, ns = (int(tape.take(column, np.array([ref]))[0]) for column in ("lanes", "ns"))
        file, line = self.place(ref)
        return SourceRow(
            vendor=tape.vendors[tape.lanes.vendor.codes[lane]],
            file=file,
            line=line,
            ns=ns,
            columns=tuple(self.inputs[tape.lanes.input[lane]].plan.table.columns),
            text=tick_text(tape, ref),
        )

    def between(self, vendors: Collection[str], first_ns: int, last_ns: int) -> Listing:
        """These vendors' ticks from one instant to another, both included, in order of arrival."""
        tape = self._tape
        lanes = np.any([tape.lanes_of(vendor) for vendor in vendors], axis=0)

        def batches() -> Iterator[Batch]:
            for block in tape.blocks:
                ns = block.ns.read()
                rows = np.flatnonzero((ns >= first_ns) & (ns <= last_ns))
                yield {"ref": rows[lanes[block.lanes.take(rows)]] + block.start}

        return tick_listing(tape, sum(len(batch["ref"]) for batch in batches()), batches)
