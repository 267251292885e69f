"""The normalized ticks, as Polars frames in time order."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from tsrecon.checks.order.lateness import late_ticks
from tsrecon.checks.precision.delivered import delivered_precision
from tsrecon.checks.precision.shortfall import too_coarse
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import SpooledArray
from tsrecon.engine.workers import advance, in_order
from tsrecon.settings import Settings
from tsrecon.stamps.tiers import TIERS
from tsrecon.tape import Block, Tape
from tsrecon.tape.run import Run

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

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
_TIER, _TOO_COARSE, _LATE = 0x0F, 0x10, 0x20
_LEAST_WINDOW_TICKS, _MOST_WINDOW_TICKS = 20_000, 500_000
_BUDGET_BYTES_A_TICK = 12_000
"""A row as text takes some 500 bytes, several windows are in work at once, and most of the budget is the spool's."""


def window_ticks(tape: Tape) -> int:
    """How many ticks are made into rows at a time."""
    return min(max(tape.spool.memory_bytes // _BUDGET_BYTES_A_TICK, _LEAST_WINDOW_TICKS), _MOST_WINDOW_TICKS)


def to_pandas(frames: Iterable["pl.DataFrame"]) -> "pd.DataFrame":
    import polars as pl

    return pl.concat(frames, how="vertical_relaxed").to_pandas()


def normalized_ticks(
    run: Run, settings: Settings, roles: tuple[str, ...] = (), are_wanted: Callable[[Array], Array] | None = None
) -> Iterator["pl.DataFrame"]:
    """`TICK_COLUMNS`, and those of these `roles`, a window of time after another, so that memory stays bounded."""
    import polars as pl

    from tsrecon.tape.columns import TickColumns, names_at, utc_series

    tape, tiers, judged = run.tape, list(map(str, TIERS)), _judged(run, settings)

    def window(refs: Array) -> tuple["pl.DataFrame", int]:
        ticks = TickColumns(tape, refs if are_wanted is None else refs[are_wanted(refs)], by_time=True)
        texts, stamps_ns = ticks.texts(("tick_id", "event_key", *roles)), ticks.stamps_ns()
        marks = ticks.values(lambda block, positions: judged[block].take(positions))
        own_ids = texts.pop("tick_id")
        if own_ids.has_nulls():
            place = pl.format("{}:{}", pl.lit(ticks.files()), pl.lit(pl.Series(ticks.lines())))
            own_ids = pl.select(pl.coalesce(pl.lit(own_ids), place)).to_series()
        columns = {
            "tick_id": own_ids,
            "vendor_id": ticks.names(tape.lanes.vendor),
            "symbol": ticks.names(tape.lanes.symbol),
            "event_key": texts.pop("event_key"),
            "timestamp_ns": stamps_ns,
            "timestamp_utc": utc_series(stamps_ns),
            "precision_tier": names_at(tiers, marks & _TIER),
            "written_tier": names_at(tiers, ticks.values(lambda block, positions: block.tiers.take(positions))),
            "meets_precision_requirement": marks & _TOO_COARSE == 0,
            "is_out_of_order": marks & _LATE != 0,
            "arrival_index": ticks.refs(),
        }
        return pl.DataFrame(columns | texts), len(refs)

    done = 0
    for frame, count in in_order(window, _time_windows(tape)):
        done += count
        advance("Writing ticks", done / tape.ticks)
        yield frame


def _judged(run: Run, settings: Settings) -> dict[Block, SpooledArray]:
    """A byte for each tick of each block."""
    delivered = run.once(delivered_precision)
    late = late_ticks(run, settings).batches(settings.thresholds.late_tolerance_ns)
    judged = {}
    for block, batch in zip(run.tape.blocks, late, strict=True):
        marks = delivered.tiers(block).astype(np.uint8)
        marks[too_coarse(run, settings, block)] |= _TOO_COARSE
        marks[batch["ref"] - block.start] |= _LATE
        judged[block] = run.tape.spool.put(marks)
    return judged


def _time_windows(tape: Tape) -> Iterator[Array]:
    """The references of about `window_ticks` ticks at a time, each window's stamps before the next one's."""
    stride = 1_000
    sample = np.sort(np.concatenate([block.ns.read()[::stride] for block in tape.blocks]))
    step = max(window_ticks(tape) // stride, len(sample) // 2**16 + 1)
    edges = np.unique(sample[step::step])

    def by_window(block: Block) -> tuple[Array, Array]:
        windows = edges.searchsorted(block.ns.read(), "right").astype(np.uint16)
        order = np.argsort(windows, kind="stable")
        return (order + block.start).astype(np.int32), windows[order].searchsorted(np.arange(len(edges) + 2))

    dealt = [(tape.spool.put(refs), bounds) for refs, bounds in in_order(by_window, tape.blocks)]
    for window in range(len(edges) + 1):
        parts = [
            refs.read(*bounds[window : window + 2]) for refs, bounds in dealt if bounds[window] < bounds[window + 1]
        ]
        if parts:
            yield np.concatenate(parts).astype(np.int64)
