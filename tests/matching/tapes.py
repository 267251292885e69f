"""Tapes whose events are numbered, so that the right pairs are known, and vendors' flawed deliveries of them."""

import numpy as np
import polars as pl

from tsrecon import matching
from tsrecon.feeds.sources import gather_sources
from tsrecon.matching.runs import run_of
from tsrecon.report import audit
from tsrecon.settings import Settings

MS, SECOND = 10**6, 10**9
HOUR = 3_600 * SECOND
OPEN_NS = 1_709_303_400_000_000_001
ROW, RECEIVED, VENUE = pl.int_range(pl.len()), pl.col("receive_time"), pl.col("exchange_time")


def tape(count, seed=0, *, symbols=1, sizes="lots", pause_ns=100 * MS, moves=0.3):
    """A price that wanders by a cent. In round `lots` neighbours often look alike, and with `rare` sizes never."""
    rng = np.random.default_rng([seed, 7])
    lots = np.where(rng.random(count) < 0.6, rng.choice([100, 100, 200, 300], count), rng.integers(1, 100, count))
    symbol = rng.integers(0, symbols, count)
    return pl.DataFrame(
        {
            "event": np.arange(count),
            "exchange_time": OPEN_NS + np.cumsum(rng.integers(pause_ns // 5, 2 * pause_ns, count)),
            "symbol": [f"S{code}" for code in symbol],
            "trade_id": np.arange(count) + 5_000,
            "price": 10_001 + 700 * symbol + np.cumsum(rng.choice([-1, 1], count) * (rng.random(count) < moves)),
            "size": {"lots": lots, "rare": 10 * rng.permutation(count) + 11, "same": np.full(count, 100)}[sizes],
        }
    )


def quotes(count, seed=0, **how):
    rows = tape(count, seed, **how).rename({"price": "bid", "size": "bid_size"})
    return rows.with_columns(ask=pl.col("bid") + 1, ask_size=100)


def delivered(events, seed, *, lost=0.0, has=(), jitter_ns=MS):
    """`has` may name `trade_id` and `exchange_time`. The ticks of one message share their delay."""
    rng = np.random.default_rng([seed, 11])
    sent = events["sent_ns" if "sent_ns" in events.columns else "exchange_time"].to_numpy()
    delays = rng.integers(0, jitter_ns, len(sent))[np.unique(sent, return_inverse=True)[1]]
    hidden = {"trade_id", "exchange_time", "sent_ns"} - set(has)
    rows = events.with_columns(receive_time=np.maximum.accumulate(sent + delays)).drop(hidden, strict=False)
    return rows.filter(rng.random(len(rows)) >= lost)


def changed(rows, where, **columns):
    return rows.with_columns(pl.when(where).then(new).otherwise(name).alias(name) for name, new in columns.items())


def moved(rows, *, start, count, by):
    places = np.arange(len(rows), dtype=float)
    places[start : start + count] += count + by - 0.5 - np.arange(count) * (1 - 0.4 / count)
    return rows[np.argsort(places)]


def with_fills(events, seed=0, share=0.3):
    """Some trades become further fills of the one before: at its instant and its price."""
    is_fill = pl.Series(np.random.default_rng(seed).random(len(events)) < share) & (ROW > 0)
    shared = ("exchange_time", "price", "symbol")
    return events.with_columns(pl.when(~is_fill).then(name).forward_fill() for name in shared)


def with_fills_joined(events, keeps="first"):
    kept = getattr(pl.exclude("size"), keeps)()
    orders = events.group_by(pl.struct("exchange_time", "price").rle_id().alias("order"), maintain_order=True)
    return orders.agg(kept, pl.col("size").sum()).select(events.columns)


def with_sweeps(events, seed=0, share=0.3):
    """Some trades are further fills of the order before them: at its instant, and at a price of their own."""
    is_fill = pl.Series(np.random.default_rng(seed).random(len(events)) < share) & (ROW > 0)
    return events.with_columns(pl.when(~is_fill).then(VENUE).forward_fill())


def with_sweeps_joined(events):
    size = pl.col("size")
    average = ((pl.col("price") * size).sum() / size.sum()).round(3)
    orders = events.group_by(VENUE, maintain_order=True).agg(pl.exclude("price", "size").first(), average, size.sum())
    return orders.select(events.columns)


def sent_twice(rows, where):
    return rows[np.repeat(np.arange(len(rows)), 1 + rows.select(where).to_series().to_numpy())]


def conflated(events, every_ns):
    flushed = events.with_columns(sent_ns=(VENUE // every_ns + 1) * every_ns)
    return flushed.filter(pl.struct("symbol", "sent_ns").is_last_distinct())


def run_on(feeds, **options):
    settings = Settings().updated(options)
    sources = gather_sources({vendor: rows.drop("event") for vendor, rows in feeds.items()})
    return run_of(audit._read(sources, settings), settings)


class Matched:
    """Two feeds as matching leaves them, with no check run. `links` has the events of each match, in a's order."""

    def __init__(self, a, b, **options):
        self.run = run_on({"a": a, "b": b}, **options)
        self.pair = matching.pairs(self.run)["a", "b"]
        events, batches = pl.concat([a["event"], b["event"]]).to_numpy(), list(self.pair.matches())
        refs = np.column_stack([np.concatenate([each[name] for each in batches]) for name in ("ref_a", "ref_b")])
        self.links = events[refs[np.argsort(refs[:, 0])]]
        self.shared = len(set(a["event"]) & set(b["event"]))
        self.wrong = int(np.count_nonzero(self.links[:, 0] != self.links[:, 1]))
        self.found = len(self.links) - self.wrong
        self.only = tuple(map(self.pair.only_count, "ab"))
        self.ambiguous = tuple(map(self.pair.ambiguous_count, "ab"))
        self.repeats = tuple(self.pair.events.duplicates.counts)
        self.conflicts = tuple(each.conflicts for each in self.pair.agreements.values())

    @property
    def is_exact(self):
        return (self.found, self.wrong, self.ambiguous) == (self.shared, 0, (0, 0))
