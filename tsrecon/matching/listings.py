"""Matched and unmatched events as tables, with each vendor's raw row."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.feeds.parse.keys import NO_KEY
from tsrecon.matching.events import Events, SetAside
from tsrecon.matching.pairing import MATCH_COLUMNS, Pair
from tsrecon.matching.records import events_of, refs_of
from tsrecon.settings.market import EVIDENCE
from tsrecon.tape import Tape
from tsrecon.tape.rows import Batch, Listing, no_rows, tick_listing, tick_rows

if TYPE_CHECKING:
    import polars as pl


def skew_series(skews: Array) -> "pl.Series":
    """The skews as Int64, or as exact decimals where stamps are over 292 years apart."""
    import polars as pl

    if skews.dtype.hasobject:
        return pl.Series("skew_ns", skews.tolist(), pl.Int128).cast(pl.Decimal(38, 0))
    return pl.Series("skew_ns", skews)


def evidence_series(matched_by: Array) -> "pl.Series":
    """The name of what made each match."""
    import polars as pl

    return pl.Series("matched_by", EVIDENCE).gather(matched_by)


def chosen(batch: Batch, rows: Array) -> Batch:
    return {name: column[rows] for name, column in batch.items()}


def match_listing(pair: Pair, count: int, batches: Callable[[], Iterable[Batch]]) -> Listing:
    """List batches of `pair.matches()`. Each side's columns end in `_a` or `_b`."""
    tape = pair.events.tape
    columns = ("timestamp_utc", "raw_timestamp", *tape.amount_columns, "file", "line", "arrival_index")

    def describe(batch: Batch) -> "pl.DataFrame":
        import polars as pl

        a = tick_rows(tape, batch["ref_a"], ("symbol", "event_key", *columns))
        b = tick_rows(tape, batch["ref_b"], columns)
        sides = (side[name].alias(f"{name}_{end}") for name in columns for side, end in ((a, "a"), (b, "b")))
        return a.select(
            "symbol",
            "event_key",
            pl.lit(pair.a).alias("vendor_a"),
            pl.lit(pair.b).alias("vendor_b"),
            skew_series(batch["skew_ns"]),
            evidence_series(batch["matched_by"]),
            *sides,
        )

    return Listing(count, batches, describe, no_rows(*MATCH_COLUMNS))


def matches_where(pair: Pair, count: int, test: Callable[[Batch], Array]) -> Listing:
    """The `count` matches that pass a test, in no particular order."""
    return match_listing(pair, count, lambda: (chosen(batch, test(batch)) for batch in pair.matches()))


def skews_between(pair: Pair, reference: str, low_ns: int, high_ns: int) -> Listing:
    """The matches in which the other vendor's stamp minus the reference's is in a range. The reference is side `a`."""
    if reference == pair.a:
        count = pair.skews.between(low_ns, high_ns)
        return matches_where(pair, count, lambda batch: (batch["skew_ns"] >= low_ns) & (batch["skew_ns"] <= high_ns))

    def batches() -> Iterator[Batch]:
        for batch in skews_between(pair, pair.a, -high_ns, -low_ns).batches():
            yield {**batch, "ref_a": batch["ref_b"], "ref_b": batch["ref_a"], "skew_ns": -batch["skew_ns"]}

    turned = replace(pair, code_a=pair.code_b, code_b=pair.code_a)
    return match_listing(turned, pair.skews.between(-high_ns, -low_ns), batches)


def same_event(events: Events, pairs: Iterable[Pair], ref: int) -> list[int]:
    """This tick, and the ticks of the same event from each vendor that its vendor has a skew with."""
    tape = events.tape
    code = int(tape.lanes.vendor.codes[tape.take("lanes", np.array([ref]))[0]])
    sharing = {code}
    for pair in pairs:
        if pair.has_skew and code in (pair.code_a, pair.code_b):
            sharing |= {pair.code_a, pair.code_b}
    for partition in events.partitions if len(sharing) > 1 else ():
        for row in np.flatnonzero(partition.refs_of(code) == ref):
            event = events_of(partition.of(code))[row]
            sides = map(partition.of, sorted(sharing))
            return [each for side in sides for each in refs_of(side[events_of(side) == event]).tolist()]
    return [ref]


def widest_first(pair: Pair, beyond_ns: int = -1) -> Listing:
    """The matches whose skew is further than `beyond_ns` from zero, the widest first; by default, all of them."""
    total = pair.skews.beyond(beyond_ns)

    def batches() -> Iterator[Batch]:
        ceiling_ns, wanted = 2**64, 2_000
        while pair.skews.beyond(ceiling_ns) < total:
            floor_ns = _floor_for(pair, min(pair.skews.beyond(ceiling_ns) + wanted, total))
            yield _band(pair, max(floor_ns, beyond_ns), ceiling_ns)
            ceiling_ns, wanted = floor_ns, 4_000_000

    return match_listing(pair, total, batches)


def _band(pair: Pair, floor_ns: int, ceiling_ns: int) -> Batch:
    found = []
    for batch in pair.matches():
        sizes = np.abs(batch["skew_ns"])
        found.append(chosen(batch, (sizes > floor_ns) & (sizes <= ceiling_ns)))
    band = {name: np.concatenate([batch[name] for batch in found]) for name in MATCH_COLUMNS}
    band = dict(chosen(band, np.argsort(band["ref_a"])))
    return chosen(band, np.argsort(-np.abs(band["skew_ns"]), kind="stable"))


def _floor_for(pair: Pair, count: int) -> int:
    """The highest limit that `count` skews or more are beyond."""
    low, high = -1, max(abs(pair.skews.nth(1)), abs(pair.skews.nth(pair.matched)))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if pair.skews.beyond(middle) >= count else (low, middle)
    return low


def ambiguous_listing(pair: Pair, vendor: str) -> Listing:
    """The vendor's events that the other may or may not have, in row order."""

    def batches() -> Iterator[Batch]:
        yield {"ref": np.sort(np.concatenate([batch["ref"] for batch in pair.ambiguous(vendor)]))}

    return tick_listing(pair.events.tape, pair.ambiguous_count(vendor), batches)


def set_aside_listing(tape: Tape, set_aside: SetAside, code: int) -> Listing:
    """A vendor's keyed ticks that are no event of their own, in row order."""

    def batches() -> Iterator[Batch]:
        refs = np.sort(np.concatenate([each.read() for each in set_aside.refs]))
        yield {"ref": refs[tape.lanes.vendor.codes[tape.take("lanes", refs)] == code]}

    return tick_listing(tape, set_aside.counts[code], batches)


def keyless_listing(tape: Tape, vendor: str, count: int) -> Listing:
    """The `count` ticks of a vendor whose key is absent or empty, in row order."""
    lanes = tape.lanes_of(vendor) & tape.lanes.is_compared

    def batches() -> Iterator[Batch]:
        for block in tape.blocks:
            is_keyless = block.keys is None or block.keys[1].read() == NO_KEY
            yield {"ref": np.flatnonzero(lanes[block.lanes.read()] & is_keyless) + block.start}

    return tick_listing(tape, count, batches)


def key_text(tape: Tape, ref: int) -> str:
    """One tick's key, as its file writes it."""
    block, positions, _ = next(tape.locate(np.array([ref])))
    return "+".join(cells.texts()[0] for cells in block.cells(tape.inputs[block.input].plan.key, positions))
