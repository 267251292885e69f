"""An invented market, and vendors that carry it by a known rule. `event` numbers the market's ticks."""

import numpy as np
import polars as pl

from tests.checks.building import MS, OPEN_NS, SECOND, US

SYMBOLS = ["KO", "MMM", "PG", "T"]


def _ticks(count, span_ns, rng):
    """Orders arrive at random, and each sets off a flurry of ticks in its symbol."""
    order = np.cumsum(rng.random(count) < 0.4)
    starts_ns = np.sort(rng.integers(0, span_ns, order[-1] + 1))
    symbols = rng.choice(len(SYMBOLS), order[-1] + 1, p=[0.55, 0.25, 0.15, 0.05])
    ns = OPEN_NS + starts_ns[order] + rng.exponential(40 * MS, count).astype(np.int64)
    ticks = pl.DataFrame({"true_ns": ns, "symbol": pl.Series(SYMBOLS).gather(symbols[order])}).sort("true_ns")
    steps = pl.Series(rng.choice([-1, 0, 1], count, p=[0.2, 0.6, 0.2]))
    return (
        ticks.with_columns(cents=steps)
        .with_columns(pl.col("cents").cum_sum().over("symbol") + 900_000)
        .with_row_index("event")
    )


def trades(count=2_000, seed=0, span_ns=1_200 * SECOND):
    rng = np.random.default_rng(seed)
    return (
        _ticks(count, span_ns, rng)
        .with_columns(
            price=pl.col("cents") / 100,
            size=pl.Series(np.ceil(rng.lognormal(4.5, 1, count)).astype(int)),
            venue=pl.Series(["N", "D", "P", "Q"]).gather(rng.choice(4, count, p=[0.35, 0.3, 0.25, 0.1])),
            session=pl.Series(["lit", "auction"]).gather((rng.random(count) < 0.2).astype(int)),
        )
        .drop("cents")
    )


def quotes(count=2_000, seed=0, span_ns=600 * SECOND):
    rng = np.random.default_rng(seed)
    sizes = {name: pl.Series(rng.integers(1, 400, count)) for name in ("bid_size", "ask_size")}
    prices = {"bid": pl.col("cents") / 100, "ask": (pl.col("cents") + 2) / 100}
    return _ticks(count, span_ns, rng).with_columns(**prices, **sizes).drop("cents")


def on_a_grid(market, interval_ns, phase_ns=37 * MS):
    slot = (pl.col("true_ns") - phase_ns) // interval_ns
    sent = market.with_columns(sent_ns=(slot + 1) * interval_ns + phase_ns)
    return sent.unique(["symbol", "sent_ns"], keep="last", maintain_order=True)


def on_a_timer(market, interval_ns, *, waits):
    """It sends at once if its last send was an interval ago, or else it `waits` an interval from the first change."""
    parts = []
    for (_,), own in market.group_by("symbol", maintain_order=True):
        ns, rows, sent_ns = own["true_ns"].to_numpy(), [-1], [0]
        while (oldest := rows[-1] + 1) < len(ns):
            sent_ns.append(ns[oldest] + interval_ns if waits else max(ns[oldest], sent_ns[-1] + interval_ns))
            rows.append(int(ns.searchsorted(sent_ns[-1], "right")) - 1)
        parts.append(own[rows[1:]].with_columns(sent_ns=pl.Series(sent_ns[1:])))
    return pl.concat(parts)


def snapshots(market, interval_ns):
    ticks = pl.DataFrame({"sent_ns": np.arange(OPEN_NS, market["true_ns"].max() + interval_ns, interval_ns)})
    slots = ticks.join(pl.DataFrame({"symbol": SYMBOLS}), how="cross")
    standing = slots.join_asof(market, left_on="sent_ns", right_on="true_ns", by="symbol", check_sortedness=False)
    return standing.drop_nulls("event")


def price_changes(market):
    return market.filter(pl.col("bid").diff().over("symbol").ne_missing(0))


DESIGNS = {
    "venue!=D": (trades, lambda market: market.filter(pl.col("venue") != "D")),
    "venue=N": (trades, lambda market: market.filter(venue="N")),
    "symbol=KO": (trades, lambda market: market.filter(symbol="KO")),
    "size>=100": (trades, lambda market: market.filter(pl.col("size") >= 100)),
    "session!=auction": (trades, lambda market: market.filter(session="lit")),
    "price-changes": (quotes, price_changes),
    "conflated:250ms": (quotes, lambda market: on_a_grid(market, 250 * MS)),
    "conflated:200ms": (quotes, lambda market: on_a_timer(market, 200 * MS, waits=False)),
    "conflated:500ms": (quotes, lambda market: on_a_timer(market, 500 * MS, waits=True)),
    "snapshots:2s": (quotes, lambda market: snapshots(market, 2 * SECOND)),
}
"""By its rule: a design's market, and what the vendor sends of it."""


def delivered(sent, seed=0, evidence="trade_id"):
    """As a vendor's file has them, up to 2 ms after they were sent. The `evidence` may be `exchange_time` or none."""
    ns = sent["sent_ns" if "sent_ns" in sent.columns else "true_ns"]
    sent, ns = sent[ns.arg_sort()], ns.sort().to_numpy()
    received_ns = np.maximum.accumulate(ns + np.random.default_rng(seed).integers(500 * US, 2 * MS, len(ns)))
    proofs = {"trade_id": pl.col("event") + 1, "exchange_time": pl.col("true_ns")}
    columns = [proofs[evidence].alias(evidence)] if evidence else []
    return sent.with_columns(*columns, receive_time=received_ns).drop("event", "true_ns", "sent_ns", strict=False)


def losing(feed, share, seed=0):
    return feed.filter(np.random.default_rng(seed).permutation(len(feed)) >= share * len(feed))


def down(feed, from_s, to_s, *conditions):
    """Without those of its ticks, in these seconds of the session, that meet the conditions."""
    during = pl.col("receive_time").is_between(OPEN_NS + from_s * SECOND, OPEN_NS + to_s * SECOND)
    return feed.filter(~pl.all_horizontal(during, *conditions))
