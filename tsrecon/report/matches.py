"""Every matched event of every pair, with both its rows, as Polars frames."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tsrecon.checks.limits import is_outside
from tsrecon.checks.skew.pair_skew import pair_skews
from tsrecon.engine.workers import advance, in_order
from tsrecon.matching.listings import chosen, evidence_series, skew_series
from tsrecon.matching.pairing import Pair
from tsrecon.matching.row_order import in_row_order
from tsrecon.report.frames import window_ticks
from tsrecon.settings import Settings
from tsrecon.tape.rows import Batch, no_rows, tick_rows
from tsrecon.tape.run import Run

if TYPE_CHECKING:
    import polars as pl

_KEPT = ("ref_a", "ref_b", "ns_a", "ns_b", "skew_ns", "matched_by")
_SIDE_COLUMNS = ("event_key", "file", "line", "venue", "price", "size")


def match_frames(run: Run, settings: Settings) -> Iterator["pl.DataFrame"]:
    """The pairs whose skew is reported, each in the row order of its first vendor. The first frame has no rows.

    The key, venue, price and size are as the first vendor writes them, or the second where the first has none.
    """
    import polars as pl

    skews_of = pair_skews(run, settings)
    pairs = [skew.comparison.pair for skew in skews_of.values()]
    # All frames of one file must have one type of skew.
    is_wide = any(pair.skews.beyond(2**63 - 1) for pair in pairs)

    def frame(vendor_a: str, vendor_b: str, batch: Batch) -> "pl.DataFrame":
        a = tick_rows(run.tape, batch["ref_a"], ("symbol", *_SIDE_COLUMNS))
        b = tick_rows(run.tape, batch["ref_b"], _SIDE_COLUMNS)
        skews = batch["skew_ns"].astype(object if is_wide else np.int64)

        def of_either(name: str) -> "pl.Expr":
            return pl.coalesce(pl.lit(side[name]).replace("", None) for side in (a, b))

        return a.select(
            "symbol",
            event_key=of_either("event_key"),
            vendor_a=pl.lit(vendor_a),
            vendor_b=pl.lit(vendor_b),
            skew_ns=skew_series(skews),
            breach=pl.Series(is_outside(skews, skews_of[vendor_a, vendor_b].allowed_ns if len(skews) else (0, 0))),
            timestamp_a_ns=pl.Series(batch["ns_a"], dtype=pl.Int64),
            timestamp_b_ns=pl.Series(batch["ns_b"], dtype=pl.Int64),
            file_a="file",
            line_a="line",
            file_b=b["file"],
            line_b=b["line"],
            venue=of_either("venue"),
            price=of_either("price"),
            size=of_either("size"),
            matched_by=evidence_series(batch["matched_by"]),
        )

    yield frame("", "", no_rows(*_KEPT))
    done, total = 0, sum(pair.matched for pair in pairs)
    windows = ((pair.a, pair.b, batch) for pair in pairs for batch in _in_row_order(pair))
    for each in in_order(lambda window: frame(*window), windows):
        done += len(each)
        advance("Writing matches", done / total)
        yield each


def _in_row_order(pair: Pair) -> Iterator[Batch]:
    tape = pair.events.tape
    batches = ({name: batch[name] for name in _KEPT} for batch in pair.matches())
    size = -(-window_ticks(tape) // 2)
    edges = range(0, tape.ticks + size, size)
    for _, batch in in_row_order(tape, batches, by="ref_a", edges=edges):
        # An aggregate has a match for each of its trades.
        yield chosen(batch, np.lexsort((batch["ref_b"], batch["ref_a"])))
