"""Every matched event of every pair, with both its rows, as Polars frames."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tsrecon.checks.limits import is_outside
from tsrecon.checks.skew.pair_skew import pair_skews
from tsrecon.engine.partitioning import counting_sort
from tsrecon.engine.workers import advance, in_order
from tsrecon.matching.listings import skew_series
from tsrecon.matching.pairing import Pair
from tsrecon.matching.row_order import regrouped
from tsrecon.report.frames import compiled_for, window_ticks
from tsrecon.settings import Settings
from tsrecon.settings.market import EVIDENCE
from tsrecon.tape.rows import Batch, no_rows
from tsrecon.tape.run import Run

if TYPE_CHECKING:
    import polars as pl

_KEPT = ("ref_a", "ref_b", "ns_a", "ns_b", "skew_ns", "matched_by")
_OF_EITHER = ("event_key", "price", "size")


def match_frames(run: Run, settings: Settings) -> Iterator["pl.DataFrame"]:
    """The matches of each pair whose skew is reported, in its first vendor's row order. The first frame has no rows.

    The key, venue, price and size are as the first vendor writes them, or the second where the first has none.
    """
    import polars as pl

    from tsrecon.tape.columns import TickColumns, fields_of, names_at, row_index

    skews_of = pair_skews(run, settings)
    pairs = [skew.comparison.pair for skew in skews_of.values()]
    # All frames of one file must have one type of skew.
    is_wide = any(pair.skews.beyond(2**63 - 1) for pair in pairs)
    venues = run.tape.lanes.venue.series.replace("", None)
    has_venue = venues.is_not_null().to_numpy()

    def frame(vendor_a: str, vendor_b: str, batch: Batch) -> "pl.DataFrame":
        tape, skews = run.tape, batch["skew_ns"].astype(object if is_wide else np.int64, copy=False)
        a = TickColumns(tape, tape.locate(batch["ref_a"]), fields_of(tape, _OF_EITHER))
        texts = {role: a.text(role) for role in _OF_EITHER}
        incomplete = [role for role, text in texts.items() if text.has_nulls()]
        b = TickColumns(tape, tape.locate(batch["ref_b"]), fields_of(tape, incomplete))
        texts |= {role: texts[role].fill_null(b.text(role)) for role in incomplete}
        columns = {
            "symbol": a.names(tape.lanes.symbol),
            "event_key": texts["event_key"],
            "vendor_a": names_at([vendor_a], np.zeros(len(skews), np.uint8)),
            "vendor_b": names_at([vendor_b], np.zeros(len(skews), np.uint8)),
            "skew_ns": skew_series(skews),
            "breach": is_outside(skews, skews_of[vendor_a, vendor_b].allowed_ns if len(skews) else (0, 0)),
            "timestamp_a_ns": pl.Series(batch["ns_a"], dtype=pl.Int64),
            "timestamp_b_ns": pl.Series(batch["ns_b"], dtype=pl.Int64),
            "file_a": a.files(),
            "line_a": a.lines(),
            "file_b": b.files(),
            "line_b": b.lines(),
            "venue": venues[row_index(np.where(has_venue.take(a.lanes), a.lanes, b.lanes))],
            "price": texts["price"],
            "size": texts["size"],
            "matched_by": names_at(EVIDENCE, batch["matched_by"]),
        }
        return pl.DataFrame(columns)

    yield frame("", "", no_rows(*_KEPT))
    done, total = 0, sum(pair.matched for pair in pairs)
    windows = ((pair, batch) for pair in pairs for batch in _windows(pair))
    frames = in_order(lambda window: frame(window[0].a, window[0].b, _in_row_order(window[1])), windows)
    for each in compiled_for(run.tape, frames):
        done += len(each)
        advance("Writing matches", done / total)
        yield each


def _windows(pair: Pair) -> Iterator[Batch]:
    """The matches whose first vendor's ticks are in one range of references, a range after another."""
    tape = pair.events.tape
    edges = np.arange(0, tape.ticks, window_ticks(tape))[1:]
    return (batch for _, batch in regrouped(tape, pair.matches(columns=_KEPT), by="ref_a", edges=edges))


def _in_row_order(batch: Batch) -> Batch:
    offsets = batch["ref_a"] - batch["ref_a"].min()
    order, bounds = counting_sort(offsets, int(offsets.max()) + 1)
    if np.diff(bounds).max() > 1:  # An aggregate has a match for each of its trades.
        order = np.lexsort((batch["ref_b"], batch["ref_a"]))
    return {name: column.take(order) for name, column in batch.items()}
