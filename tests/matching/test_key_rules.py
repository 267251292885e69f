"""When a key is one event's. As in `test_alignment`, no test takes an argument."""

import polars as pl

from tests.matching.tapes import HOUR, MS, RECEIVED, ROW, SECOND, Matched, changed, delivered, tape
from tsrecon.feeds.sources import MemorySource
from tsrecon.matching.entries import Entries
from tsrecon.matching.keys.ranges import with_ranges_spread
from tsrecon.report import audit
from tsrecon.settings import Settings

ID, SIZE = pl.col("trade_id"), pl.col("size")


def keyed(count=300, **how):
    return (delivered(tape(count, sizes="rare", **how), seed, has=["trade_id"]) for seed in (1, 2))


def bare(rows):
    return rows.drop("price", "size")


def test_bare_keys_meet_across_any_zone_but_not_across_days():
    a, b = map(bare, keyed())
    assert len(Matched(a, b.with_columns(RECEIVED + 13 * HOUR)).links) == 300
    assert len(Matched(a, b.with_columns(RECEIVED + 24 * HOUR)).links) == 0


def test_a_few_trades_corrected_under_their_key_are_no_reuse():
    a, b = keyed()
    corrections = b[[10, 50]].with_columns(RECEIVED + SECOND, SIZE + 1)
    assert not Matched(a, pl.concat([b, corrections])).pair.events.scope.has_reuse
    assert Matched(*(rows.with_columns(ID % 100) for rows in (a, b))).pair.events.scope.has_reuse


def test_equal_trades_under_one_key_are_fills_only_where_unequal_ones_are_too():
    a, _ = keyed()
    fills = pl.concat([a, a.head(40), a.head(40).with_columns(SIZE + 1)]).sort(RECEIVED)
    assert Matched(fills, fills).repeats == (0, 0)
    copies = pl.concat([a, a, a.head(2).with_columns(SIZE + 1)]).sort(RECEIVED)
    assert Matched(copies, a).repeats == (300, 0)


def test_a_message_may_take_a_moment_but_a_later_copy_is_a_duplicate():
    a, _ = keyed()
    fills = pl.concat([a, a.with_columns(RECEIVED + MS // 2), a.with_columns(SIZE + 1)]).sort(RECEIVED)
    assert Matched(fills, fills).repeats == (0, 0)
    assert Matched(fills, pl.concat([fills, a.head(3).with_columns(RECEIVED + 10 * MS)])).repeats == (0, 3)


def test_a_key_that_many_unlike_ticks_share_is_none():
    a, b = keyed()
    found = Matched(a, changed(b, ROW < 40, trade_id=0), match="key")
    assert found.pair.events.placeholders.counts == [0, 40]


def test_a_bare_key_that_comes_again_soon_is_a_duplicate():
    a, b = map(bare, keyed())
    assert Matched(a, pl.concat([b, b.head(30).with_columns(RECEIVED + 600 * SECOND)])).repeats == (0, 30)


def test_one_tick_on_a_venue_of_its_own_does_not_stop_keys_being_held_to_venues():
    a, b = (rows.with_columns(ID // 2, venue=pl.format("V{}", ROW % 2)) for rows in keyed(1_200))
    found = Matched(changed(a, ROW == 5, venue=pl.lit("X")), changed(b, ROW == 9, venue=pl.lit("Y")))
    assert found.pair.events.scope.by_venue
    renamed = changed(b, pl.col("venue") == "V1", venue=pl.lit("Z"))
    assert not Matched(a, renamed).pair.events.scope.by_venue


def test_a_prefix_is_seen_through_although_one_feed_starts_late():
    a, b = map(bare, keyed())
    assert len(Matched(a.head(200), b.tail(200).with_columns(pl.format("T-{}", ID))).links) == 100


def test_a_ratio_is_found_through_rounding():
    a, b = (rows.with_columns(SIZE + 2_000) for rows in keyed())
    for ratio in (100, 3):
        assert Matched(a, b.with_columns(SIZE // ratio), match="key").pair.agreements["size"].ratios.tolist() == [
            -ratio
        ]


def events_in_aggregates(count, width):
    lines = [
        f"{n},10.5,0.5,{width * n},{width * (n + 1) - 1},{1_751_376_601_747_363 + n},True,True\n" for n in range(count)
    ]
    single = MemorySource("BTCUSDT-trades-1.csv", b"0,10.5,0.01,1,1751376601747363,True,True\n")
    tape = audit._read([MemorySource("BTCUSDT-aggTrades-1.csv", "".join(lines).encode()), single], Settings())
    return max(map(len, with_ranges_spread(tape, [Entries.of(tape, block) for block in tape.blocks])))


def test_an_aggregate_stands_for_its_range_of_ids():
    assert events_in_aggregates(20, width=50) == 1_000


def test_a_day_of_long_aggregates_is_spread():
    assert events_in_aggregates(1_500, width=80) == 120_000
