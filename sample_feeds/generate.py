"""Write the sample feeds: four invented vendors' records of one morning's trades. Run it to make them again.

Every vendor receives the same trades after a short, heavy-tailed delay. Then each fault is planted:

    alpha    a sound receive clock; a few bad prices, sizes and exchange times
    bravo    writes nanoseconds, but they are milliseconds padded with zeros
    charlie  its stamps step by +12 ms at 14:02:11 UTC, and drift at +3.1 ppm from then on
    delta    loses a minute of trades at 14:40, and delivers a burst of ticks late at 15:20

delta has no trade id and no exchange time, so it can be matched only by the order of its prices and sizes.

A fifth vendor is no part of the tour. echo is sound, and by design carries only the shares, and no crypto.
"""

import math
import random
import sys
import time
from collections.abc import Callable, Iterable
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import polars as pl

SEED = 11
US, MS, SECOND, MINUTE = 10**3, 10**6, 10**9, 60 * 10**9
OPEN_NS = 1_741_699_800 * SECOND  # 2025-03-11T13:30:00Z, the open in New York
CLOSE_NS = OPEN_NS + 150 * MINUTE

STEP_AT_NS, STEP_NS, DRIFT_PPB = OPEN_NS + 32 * MINUTE + 11 * SECOND, 12 * MS, 3_100
OUTAGE_NS = range(OPEN_NS + 70 * MINUTE, OPEN_NS + 71 * MINUTE)
RUSH_AT_NS, RUSH_TRADES, LATE_TICKS = OPEN_NS + 110 * MINUTE, 90, 40
# Which of an instrument's trades, counting from 0.
OFF_TICK_TRADES, NO_SIZE_TRADES, EARLY_TRADES, SPIKE_TRADE = (150, 420, 610), (230, 540), (90, 330, 700), 400

SPELLINGS = {
    "alpha": ("AAPL", "MSFT", "META", "BTC/USDT", "BTC/USD"),
    "bravo": ("AAPL.O", "MSFT.O", "FB.O", "BTC/USDT", "BTC/USD"),
    "charlie": ("AAPL US Equity", "MSFT US Equity", "META US Equity", "XBT/USDT", "XBT/USD"),
    "delta": ("AAPL", "MICROSOFT", "META", "BTC/USDT", "BTC/USD"),
}
AAPL, MSFT, META, BTC_USDT, BTC_USD = range(5)
SHARES_OF_TRADES = (0.3, 0.12, 0.08, 0.3, 0.2)


class Trade(NamedTuple):
    event_ns: int
    instrument: int
    trade_id: int
    price: Decimal
    size: Decimal


class Row(NamedTuple):
    seq: int
    recv_ns: int
    trade: Trade


def trade_times(rng: random.Random) -> list[int]:
    """Bursts of trades, busiest at the open, with one rush of news and no lull over 20 seconds."""
    times, now_ns = [], OPEN_NS
    while now_ns < CLOSE_NS - MINUTE // 6:
        busyness = 1 + 2 * math.exp((OPEN_NS - now_ns) / (10 * MINUTE))
        now_ns += round(rng.expovariate(busyness / 5.5) % 20 * SECOND) + MS
        times.append(now_ns)
        while rng.random() < 0.42:
            now_ns += round(rng.expovariate(1 / 40) * MS) + 50 * US
            times.append(now_ns)
    times += [RUSH_AT_NS + rng.randrange(6 * SECOND) for _ in range(RUSH_TRADES)]
    # A step can only be placed between two trades.
    return sorted([*times, STEP_AT_NS - 310 * MS, STEP_AT_NS + 140 * MS])


def trades(rng: random.Random) -> list[Trade]:
    cents = {AAPL: 22_380, MSFT: 38_045, META: 60_570, BTC_USDT: 8_124_050}
    made, trade_id = [], 7_100_000
    for event_ns in trade_times(rng):
        (instrument,) = rng.choices(range(5), SHARES_OF_TRADES)
        trade_id += rng.randint(1, 9)
        if instrument in (AAPL, MSFT, META):
            cents[instrument] += rng.randint(-2, 2)
            price, size = cents[instrument], Decimal(rng.choice((1, 5, 20, 50, 100, 100, 100, 200, 300)))
        else:
            cents[BTC_USDT] += rng.randint(-400, 400)
            price = cents[BTC_USDT] - (instrument == BTC_USD) * rng.randint(2_000, 2_900)
            size = Decimal(rng.randint(1, 2_500)).scaleb(-4)
        made.append(Trade(event_ns, instrument, trade_id, Decimal(price).scaleb(-2), size))
    return made


def received(rng: random.Random, made: list[Trade], least_delay_ns: int) -> list[Row]:
    """Trades queue on one line, so none overtakes another. The tail stops short of the default 5 ms threshold."""
    rows, recv_ns = [], 0
    for seq, trade in enumerate(made, 1):
        while (jitter_ns := round(rng.lognormvariate(0, 0.9) * 110 * US)) > 3 * MS:
            pass
        recv_ns = max(recv_ns + US, trade.event_ns + least_delay_ns + jitter_ns)
        rows.append(Row(seq, recv_ns, trade))
    return rows


def with_bad_values(rows: list[Row]) -> list[Row]:
    trades = {row.seq: row.trade for row in rows}

    def add(instrument: int, nths: Iterable[int], field: str, error: Callable[[Trade], Decimal | int]) -> None:
        seqs = [row.seq for row in rows if row.trade.instrument == instrument]
        for seq in (seqs[nth] for nth in nths):
            trades[seq] = trades[seq]._replace(**{field: getattr(trades[seq], field) + error(trades[seq])})

    add(AAPL, OFF_TICK_TRADES, "price", lambda _: Decimal("0.004"))
    add(AAPL, NO_SIZE_TRADES, "size", lambda trade: -trade.size)
    add(AAPL, EARLY_TRADES, "event_ns", lambda _: 4 * MS)
    add(BTC_USD, [SPIKE_TRADE], "price", lambda _: 650)
    return [row._replace(trade=trades[row.seq]) for row in rows]


def padded(rows: list[Row]) -> list[Row]:
    return [row._replace(recv_ns=row.recv_ns // MS * MS) for row in rows]


def stepped_and_drifting(rows: list[Row]) -> list[Row]:
    def error_ns(true_ns: int) -> int:
        return 0 if true_ns < STEP_AT_NS else STEP_NS + (true_ns - STEP_AT_NS) * DRIFT_PPB // SECOND

    return [row._replace(recv_ns=row.recv_ns + error_ns(row.recv_ns)) for row in rows]


def with_outage_and_late_burst(rows: list[Row]) -> list[Row]:
    """The start of the rush is held up and written after the rest of it, numbered as it is written."""
    start = next(position for position, row in enumerate(rows) if row.trade.event_ns >= RUSH_AT_NS)
    held, end = start + LATE_TICKS, start + RUSH_TRADES
    written = rows[:start] + rows[held:end] + rows[start:held] + rows[end:]
    return [row._replace(seq=seq) for seq, row in enumerate(written, 1) if row.trade.event_ns not in OUTAGE_NS]


def iso(ns: int, digits: int, offset_hours: int = 0, between: str = "T") -> str:
    wall = time.strftime(f"%Y-%m-%d{between}%H:%M:%S", time.gmtime(ns // SECOND + offset_hours * 3600))
    return f"{wall}.{f'{ns % SECOND:09}'[:digits]}{f'{offset_hours:+03}:00' if offset_hours else 'Z'}"


def fields(vendor: str, row: Row) -> tuple[str, int, Decimal, Decimal, int]:
    trade = row.trade
    return SPELLINGS[vendor][trade.instrument], trade.trade_id, trade.price, trade.size, row.seq


def write_text(path: Path, separator: str, header: str, lines: Iterable[Iterable[object]]) -> None:
    path.write_bytes("".join(separator.join(map(str, line)) + "\n" for line in (header.split(), *lines)).encode())


def write_samples(folder: Path) -> None:
    rng = random.Random(SEED)
    made = trades(rng)
    alpha = with_bad_values(received(rng, made, 900 * US))
    bravo = padded(received(rng, made, 1_700 * US))
    charlie = stepped_and_drifting(received(rng, made, 1_050 * US))
    delta = with_outage_and_late_burst(received(rng, made, 1_300 * US))

    write_text(
        folder / "alpha.csv",
        ",",
        "receive_time exchange_time symbol trade_id price size seq",
        ((iso(row.recv_ns, 9), row.trade.event_ns // US, *fields("alpha", row)) for row in alpha),
    )
    (folder / "by_design").mkdir(exist_ok=True)
    echo = (row for row in received(rng, made, 1_200 * US) if row.trade.instrument in (AAPL, MSFT, META))
    write_text(
        folder / "by_design" / "echo.csv",
        ",",
        "receive_time symbol trade_id price size",
        ((iso(row.recv_ns, 9), *fields("alpha", row)[:-1]) for row in echo),
    )
    write_text(
        folder / "bravo.psv",
        "|",
        "RecvTime ExchTime Ticker TradeID Px Qty Seq",
        ((row.recv_ns, row.trade.event_ns // MS, *fields("bravo", row)) for row in bravo),
    )
    instant = pl.Datetime("ns", "UTC")
    pl.DataFrame(
        [(row.recv_ns, row.trade.event_ns, *fields("charlie", row)) for row in charlie],
        {
            "capture_time": pl.Int64,
            "event_time": pl.Int64,
            "instrument": pl.String,
            "trade_id": pl.Int64,
            "price": pl.Decimal(12, 2),
            "quantity": pl.Decimal(12, 4),
            "seq": pl.Int64,
        },
        orient="row",
    ).cast({"capture_time": instant, "event_time": instant}).write_parquet(folder / "charlie.parquet")
    write_text(
        folder / "delta.tsv",
        "\t",
        "received_at sym price volume seq",
        (
            (
                iso(row.recv_ns, 6, -4, " "),
                SPELLINGS["delta"][row.trade.instrument],
                row.trade.price,
                row.trade.size,
                row.seq,
            )
            for row in delta
        ),
    )


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
