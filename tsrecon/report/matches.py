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
from tsrecon.tape.rows import Batch, no_rows
from tsrecon.tape.run import Run

if TYPE_CHECKING:
    import polars as pl

_KEPT = ("ref_a", "ref_b", "ns_a", "ns_b", "skew_ns", "matched_by")
_OF_EITHER = ("event_key", "price", "size")


def match_frames(run: Run, settings: Settings) -> Iterator["pl.DataFrame"]:
    """The pairs whose skew is reported, each in the row order of its first vendor. The first frame has no rows.

    The key, venue, price and size are as the first vendor writes them, or the second where the first has none.
    """
    import polars as pl

    from tsrecon.tape.columns import TickColumns, names_at

    skews_of = pair_skews(run, settings)
    pairs = [skew.comparison.pair for skew in skews_of.values()]
    # All frames of one file must have one type of skew.
    is_wide = any(pair.skews.beyond(2**63 - 1) for pair in pairs)

    def frame(vendor_a: str, vendor_b: str, batch: Batch) -> "pl.DataFrame":
        tape, skews = run.tape, batch["skew_ns"].astype(object if is_wide else np.int64)
        a, b = TickColumns(tape, batch["ref_a"]), TickColumns(tape, batch["ref_b"])
        texts = a.texts(_OF_EITHER)
        lacking = [role for role, column in texts.items() if column.has_nulls()]
        texts |= {role: texts[role].fill_null(column) for role, column in b.texts(lacking).items()}
        venues = tape.lanes.venue
        has_venue = np.array(list(map(bool, venues.names)))[venues.codes[a.lanes]]
        columns = {
            "symbol": a.names(tape.lanes.symbol),
            "event_key": texts["event_key"],
            "vendor_a": names_at([vendor_a], np.zeros(len(skews), np.int64)),
            "vendor_b": names_at([vendor_b], np.zeros(len(skews), np.int64)),
            "skew_ns": skew_series(skews),
            "breach": is_outside(skews, skews_of[vendor_a, vendor_b].allowed_ns if len(skews) else (0, 0)),
            "timestamp_a_ns": pl.Series(batch["ns_a"], dtype=pl.Int64),
            "timestamp_b_ns": pl.Series(batch["ns_b"], dtype=pl.Int64),
            "file_a": a.files(),
            "line_a": a.lines(),
            "file_b": b.files(),
            "line_b": b.lines(),
            "venue": names_at(
                [name or None for name in venues.names], venues.codes[np.where(has_venue, a.lanes, b.lanes)]
            ),
            "price": texts["price"],
            "size": texts["size"],
            "matched_by": evidence_series(batch["matched_by"]),
        }
        return pl.DataFrame(columns)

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
        has_aggregates = not np.diff(batch["ref_a"]).all()
        yield chosen(batch, np.lexsort((batch["ref_b"], batch["ref_a"]))) if has_aggregates else batch
