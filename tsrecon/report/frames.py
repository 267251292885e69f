"""The normalized ticks, as Polars frames in time order."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from tsrecon.checks.order.lateness import late_ticks
from tsrecon.checks.precision.delivered import delivered_precision
from tsrecon.checks.precision.shortfall import too_coarse
from tsrecon.engine.kernels import SMALL_ROWS, compiling
from tsrecon.engine.spool import SpooledArray
from tsrecon.engine.workers import in_order
from tsrecon.settings import Settings
from tsrecon.stamps.tiers import TIERS
from tsrecon.tape import Block, Tape
from tsrecon.tape.rows import Batch
from tsrecon.tape.run import Run
from tsrecon.tape.time_windows import TickFilter, Window, time_windows

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from tsrecon.tape.columns import Field, TickColumns

Result = TypeVar("Result")

TICK_COLUMNS = (
    "tick_id",
    "vendor_id",
    "symbol",
    "event_key",
    "timestamp_ns",
    "timestamp_utc",
    "precision_tier",
    "written_tier",
    "meets_precision_requirement",
    "is_out_of_order",
    "arrival_index",
)
# What the checks say of a tick, as the bits of one byte.
_TIER, _WRITTEN_SHIFT, _TOO_COARSE, _LATE = 0x03, 2, 0x10, 0x20
_MIN_WINDOW_TICKS, _MAX_WINDOW_TICKS = 20_000, 250_000
_BUDGET_BYTES_PER_TICK = 20_000
"""A row takes some 300 bytes, a dozen windows may be in work or waiting, and most of the budget is the spool's."""


def window_ticks(tape: Tape) -> int:
    """How many ticks are made into rows at a time."""
    return min(max(tape.spool.memory_bytes // _BUDGET_BYTES_PER_TICK, _MIN_WINDOW_TICKS), _MAX_WINDOW_TICKS)


def compiled_for(tape: Tape, items: Iterator[Result]) -> Iterator[Result]:
    """The items, made with compiled kernels if the tape is large, however few ticks a window takes from one block."""
    while True:
        with compiling(tape.ticks > SMALL_ROWS or None):
            item = next(items, None)
        if item is None:
            return
        yield item


def to_pandas(frames: Iterable["pl.DataFrame"]) -> "pd.DataFrame":
    import polars as pl

    return pl.concat(frames, how="vertical_relaxed").to_pandas()


def normalized_ticks(run: Run, settings: Settings) -> Iterator["pl.DataFrame"]:
    """`TICK_COLUMNS` for every tick, a window of time after another."""
    return tick_windows(run, settings, lambda _, frame: frame)


def tick_windows(
    run: Run,
    settings: Settings,
    finish: Callable[["TickColumns", "pl.DataFrame"], Result],
    *,
    fields: Mapping[str, "Field"] | None = None,
    is_wanted: TickFilter | None = None,
) -> Iterator[Result]:
    """What `finish` makes of each window's ticks, with these further `fields`, and of their `TICK_COLUMNS`.

    Windows come in time order, and a few are worked on at a time, so memory stays bounded.
    """
    import polars as pl

    from tsrecon.tape.columns import TickColumns, fields_of, names_at
    from tsrecon.tape.formatting import utc_series

    tape, tiers, verdicts = run.tape, list(map(str, TIERS)), _verdicts(run, settings)
    fields = {**fields_of(tape, ("tick_id", "event_key")), **(fields or {})}

    def work(window: Window) -> Result:
        ticks = TickColumns.by_time(tape, window, fields)
        stamps_ns, bits = ticks.stamps_ns(), ticks.values(verdicts.__getitem__, np.uint8)
        columns = {
            "tick_id": ticks.tick_ids(),
            "vendor_id": ticks.names(tape.lanes.vendor),
            "symbol": ticks.names(tape.lanes.symbol),
            "event_key": ticks.text("event_key"),
            "timestamp_ns": stamps_ns,
            "timestamp_utc": utc_series(stamps_ns),
            "precision_tier": names_at(tiers, bits & _TIER),
            "written_tier": names_at(tiers, bits >> _WRITTEN_SHIFT & _TIER),
            "meets_precision_requirement": bits & _TOO_COARSE == 0,
            "is_out_of_order": bits & _LATE != 0,
            "arrival_index": ticks.refs(),
        }
        return finish(ticks, pl.DataFrame(columns))

    windows = time_windows(tape, ticks=window_ticks(tape), stage="Writing ticks", is_wanted=is_wanted)
    yield from compiled_for(tape, in_order(work, windows))


def _verdicts(run: Run, settings: Settings) -> dict[Block, SpooledArray]:
    """What the checks say of each tick of each block, as one byte."""
    delivered = run.once(delivered_precision)
    late = late_ticks(run, settings).batches(settings.thresholds.late_tolerance_ns)

    def of_block(job: tuple[Block, Batch]) -> tuple[Block, SpooledArray]:
        block, own_late = job
        bits = delivered.tiers(block).astype(np.uint8) | block.tiers.read().astype(np.uint8) << _WRITTEN_SHIFT
        bits[too_coarse(run, settings, block)] |= _TOO_COARSE
        bits[own_late["ref"] - block.start] |= _LATE
        return block, run.tape.spool.put(bits)

    return dict(in_order(of_block, zip(run.tape.blocks, late, strict=True)))
