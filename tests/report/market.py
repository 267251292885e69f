"""A small market, and vendors of it with known delays and faults, as frames."""

import numpy as np
import polars as pl

from tsrecon import reconcile

MS, SECOND = 10**6, 10**9
HOUR = 3_600 * SECOND
OPEN_NS = 1_709_303_400 * SECOND
EVENTS = 600
RECEIVED, VENUE, ROW = pl.col("receive_time"), pl.col("exchange_time"), pl.int_range(pl.len())


def market(seed=0, events=EVENTS):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "exchange_time": OPEN_NS + np.cumsum(rng.integers(20 * MS, 2 * SECOND, events)),
            "symbol": rng.choice(["AAPL", "KO", "XOM"], events),
            "trade_id": np.arange(events) + 7_000,
            "price": rng.integers(1_000, 9_000, events),
            "size": rng.integers(1, 900, events),
        }
    )


MARKET = market()


def vendor(seed, delay_ms=1.0, *, has_venue_stamp=True, ticks=MARKET):
    jitter = np.random.default_rng([seed, 1]).integers(0, MS // 2, len(ticks))
    ticks = ticks.with_columns(receive_time=VENUE + int(delay_ms * MS) + pl.Series(jitter))
    return ticks if has_venue_stamp else ticks.drop("exchange_time")


def restamped(ticks, where, stamp):
    return ticks.with_columns(receive_time=pl.when(where).then(stamp).otherwise(RECEIVED))


def with_a_tail(ticks, every=100):
    return restamped(ticks, ROW % every == 7, RECEIVED + 12 * MS)


STRETCH = ROW.is_between(200, 299)
CLOCK_FAULTS = {
    "whole seconds": lambda ticks: restamped(ticks, STRETCH, RECEIVED // SECOND * SECOND),
    "a day early": lambda ticks: restamped(ticks, ROW == 300, RECEIVED - 24 * HOUR),
    "one symbol an hour early": lambda ticks: restamped(ticks, pl.col("symbol") == "KO", RECEIVED - HOUR),
    "frozen": lambda ticks: restamped(ticks, STRETCH, RECEIVED.filter(STRETCH).min()),
    "one symbol a little early": lambda ticks: restamped(ticks, pl.col("symbol") == "KO", RECEIVED - 90 * MS),
    "set back for a moment": lambda ticks: restamped(ticks, ROW.is_between(300, 309), RECEIVED - 2 * SECOND),
    "set back": lambda ticks: restamped(ticks, ROW >= 300, RECEIVED - 9 * SECOND),
}


def audit(options=None, **feeds):
    return reconcile(feeds, **options or {})


def in_the_way(report):
    return [finding for finding in report.findings if finding.severity != "note"]


def blamed(report):
    return {vendor for finding in in_the_way(report) for vendor in finding.laid_to}


def only(report, code):
    (finding,) = (each for each in report.all_findings if each.code == code)
    return finding
