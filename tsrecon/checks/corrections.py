"""Which trades does a vendor mark as cancelled or corrected? That is the market's doing, and no fault of the feed."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from tsrecon.checks.outcome import Finding, Naming, Outcome, Severity
from tsrecon.checks.subsets.directions import blocks_of
from tsrecon.engine.kernels import Array
from tsrecon.feeds.layouts.schema import CORRECTION_KINDS
from tsrecon.feeds.parse.corrections import REGULAR
from tsrecon.settings import Settings
from tsrecon.stamps.text import counted
from tsrecon.tape import Tape
from tsrecon.tape.rows import Batch, tick_listing
from tsrecon.tape.run import Run

CODES = {"corrected_trades": "Trades that a vendor marks as cancelled or corrected, and its notices of that."}


class CorrectedTrades(Finding):
    code = "corrected_trades"
    topic = "clean_tape"

    vendor: str
    by_kind: Mapping[str, int]

    def wording(self, name: Naming) -> Iterator[str]:
        notices = self.by_kind["cancel_notice"] + self.by_kind["correction_notice"]
        yield (
            f"{name(self.vendor)} marks {counted(self.by_kind['cancelled'], 'trade')} as cancelled and "
            f"{self.by_kind['corrected']:,} as corrected, and has {counted(notices, 'notice')} of that."
        )
        yield "None is a duplicate. The clean tape leaves out cancelled trades and notices."

    def figures(self) -> Mapping[str, Any]:
        return self.by_kind


def check(run: Run, settings: Settings) -> Outcome:
    return run.once(_outcome)


def _outcome(run: Run) -> Outcome:
    """The notes, and each vendor's counts, which are None if none of its files has a column for corrections."""
    tape = run.tape
    counts = {
        vendor: _counts(tape, vendor)
        for vendor in tape.vendors
        if any("correction" in each.plan.roles for each in tape.inputs_of(vendor))
    }
    return Outcome(
        findings=[_finding(tape, vendor, own) for vendor, own in counts.items() if any(own.values())],
        feeds={vendor: {"corrections": counts.get(vendor)} for vendor in tape.vendors},
    )


def _marked_refs(tape: Tape, vendor: str) -> Iterator[Array]:
    is_own = tape.lanes_of(vendor)
    for block in blocks_of(tape, vendor):
        if block.corrections is not None:
            rows = np.flatnonzero(block.corrections.read() != REGULAR)
            yield rows[is_own[block.lanes.take(rows)]] + block.start


def _counts(tape: Tape, vendor: str) -> dict[str, int]:
    kinds = tape.corrections_of(np.concatenate([np.zeros(0, np.int64), *_marked_refs(tape, vendor)]))
    _regular, *counts = np.bincount(kinds, minlength=1 + len(CORRECTION_KINDS)).tolist()
    return dict(zip(CORRECTION_KINDS, counts, strict=True))


def _finding(tape: Tape, vendor: str, counts: dict[str, int]) -> Finding:
    def batches() -> Iterator[Batch]:
        return ({"ref": refs} for refs in _marked_refs(tape, vendor))

    total = sum(counts.values())
    return CorrectedTrades(
        severity=Severity.NOTE,
        vendors=(vendor,),
        count=total,
        total=tape.ticks_of(vendor),
        rows=partial(tick_listing, tape, total, batches),
        vendor=vendor,
        by_kind=counts,
    )
