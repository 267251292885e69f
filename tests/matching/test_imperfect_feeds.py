"""Feeds without ids that round, repeat or lose ticks: the sound one is not blamed, and each event is merged once."""

import random
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

import polars as pl
import pytest

from tests.matching.test_linking import BARE, HOUR, jittered, lossy, own_clocks
from tests.report.feeds import MS, SECOND, audited, changed, figures, found, later, trades, without

pytestmark = pytest.mark.filterwarnings("ignore:Ticks that could not be matched")


def merged_sizes(report):
    return sorted(int(size) for size in pl.concat(report.merged_frames())["size"])


@pytest.mark.usefixtures("both_ways")
@pytest.mark.parametrize("rounding", [ROUND_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP])
def test_prices_match_however_a_vendor_drops_decimals(rounding):
    fine = changed(without(BARE, "size"), price=lambda n, row: row["price"] + "5"[: n % 2])
    coarse = changed(fine, price=lambda _, row: Decimal(row["price"]).quantize(Decimal("0.01"), rounding))
    report = own_clocks(a=fine, b=later(coarse, 7))
    assert (report.verdict, *figures(report, "matched", "min_ns", "max_ns")) == ("pass", 600, 7, 7)


def test_one_symbol_in_another_unit_is_matched_by_its_sizes():
    pence = changed(BARE, price=lambda _, row: Decimal(row["price"]) * (100 if row["symbol"] == "X" else 1))
    report = own_clocks(a=BARE, b=later(pence, 7))
    assert figures(report, "matched") == [600]
    assert found(report, "price_scale")


@pytest.mark.usefixtures("both_ways")
@pytest.mark.parametrize("stop", [300, 600])
def test_a_stretch_that_is_sent_again_is_not_lacking_from_the_other_feed(stop):
    again = changed(BARE[stop - 120 : stop], ts=lambda n, _: BARE[stop - 1]["ts"] + 1 + n)
    report = own_clocks(a=BARE, b=later(BARE[:stop] + again + BARE[stop:], 7))
    assert figures(report, "matched", "only_a", "only_b", "repeats_b", "max_ns") == [600, 0, 0, 120, 7]
    assert [finding.laid_to for finding in found(report, "duplicate_events")] == [("b",)]
    assert merged_sizes(report) == list(range(1, 601))


def test_a_vendor_that_sends_ticks_twice_is_not_taken_for_the_fullest():
    twice = [row for n, row in enumerate(later(BARE, 7)) for _ in range(2 if n % 20 == 0 else 1)]
    assert merged_sizes(own_clocks(a=BARE[:50] + BARE[53:], b=twice)) == list(range(1, 601))


def test_two_losses_in_one_run_of_equal_trades_blame_nobody():
    """Their contents alone would match each of the three trades between the two losses with the next."""
    tape = changed(without(trades(2_000), "trade_id"), symbol="X", price="1", size=lambda n, _: 1 + n // 5)
    a, b = (lossy(tape[:1_000], seed, 0.006) + tape[1_000:] for seed in (1, 2))
    a.remove(tape[1_500])
    b.remove(tape[1_503])
    report = own_clocks(a=jittered(a, 1), b=jittered(b, 2))
    assert (report.pairs["a", "b"].breaches, report.verdict) == (0, "pass")


def test_a_feed_too_thin_and_plain_to_prove_is_no_pass_and_blames_nobody():
    chance = random.Random(21)
    tape = changed(without(trades(800), "trade_id"), symbol="X", price=lambda n, _: 1 + n // 40)
    tape = changed(tape, size=lambda *_: chance.choice([1, 1, 1, 2, 3]))
    report = own_clocks({"subset": "b"}, a=tape, b=jittered(lossy(tape, 1, 0.8), 1))
    assert (report.verdict, report.attribution) == ("inconclusive", ())


def test_one_vendors_outage_does_not_excuse_anothers_losses():
    rows = trades()
    report = own_clocks(a=rows, b=later(lossy(rows, 1), 7), c=later(rows[:200] + rows[400:], 9))
    assert sorted(each.laid_to for each in report.findings if each.code == "missing_events") == [("b",), ("c",)]


def test_a_resent_stretch_is_found_although_both_its_copies_lost_ticks():
    rows = changed(BARE, symbol="X")
    again = changed(rows[100:140] + rows[141:260] + rows[261:300], ts=lambda n, _: rows[299]["ts"] + 1 + n)
    report = own_clocks(a=rows, b=later(rows[:170] + rows[171:300] + again + rows[300:], 7))
    assert figures(report, "only_b")[0] <= 1
    assert "a" not in {each.vendor for each in report.attribution}


def test_feeds_that_overlap_only_by_way_of_a_third_are_merged_whole():
    rows = changed(BARE, symbol="X")
    report = own_clocks(a=rows[:250], b=later(rows[180:420], 7), c=later(rows[350:], 9))
    assert merged_sizes(report) == list(range(1, 601))


def test_like_trades_beside_a_loss_are_not_matched_as_altered_ones():
    """One feed lost one of two like trades. The other lost the trade after them."""
    rows, places = changed(BARE, symbol="X"), range(20, 580, 40)
    for first in places:
        rows[first + 1] = rows[first] | {"ts": rows[first]["ts"] + 1}
    a, b = ([row for n, row in enumerate(rows) if n - lost not in places] for lost in (2, 0))
    report = own_clocks(a=a, b=jittered(b, 1))
    assert figures(report, "conflicts", "size_conflicts", "only_b") == [0, 0, len(places)]


def round_lots(count, seed):
    """One symbol whose price seldom moves, and whose trades are mostly of a few sizes."""
    chance, cents = random.Random(seed), 10_000

    def price(_position, _row):
        nonlocal cents
        cents += chance.choice([-1, 0, 0, 0, 0, 1])
        return f"{cents / 100:.2f}"

    def size(_position, _row):
        return chance.choice([100, 100, 200, 300]) if chance.random() < 0.6 else chance.randrange(1, 99)

    return changed(without(trades(count, seed), "trade_id"), symbol="X", price=price, size=size)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_round_lots_that_come_late_do_not_pass_as_losses(seed):
    rows = round_lots(12_000, seed)
    late = [next(n for n in range(start, 12_000) if rows[n]["size"] == 100) for start in (2_000, 6_000, 10_000)]
    arrived = sorted(later(jittered(rows, seed), 8 * SECOND, late), key=lambda row: row["ts"])
    report = own_clocks(a=rows, b=arrived)
    assert [(finding.count, finding.laid_to) for finding in found(report, "skew_breach")] == [(3, ("b",))]
    assert figures(report, "max_ns")[0] > SECOND


@pytest.mark.parametrize("seed", range(3))
def test_ticks_that_change_places_are_not_taken_for_wrong_sizes(seed):
    rows = round_lots(3_000, seed)
    swapped = jittered(rows, seed)
    for n in range(50, 2_950, 97):
        swapped[n], swapped[n + 1] = swapped[n + 1], swapped[n]
    report = own_clocks(a=rows, b=swapped)
    assert not found(report, "size_conflict") + found(report, "price_conflict")


ONE_SYMBOL = changed(without(trades(1_000), "trade_id"), symbol="X")


@pytest.mark.parametrize("spell", [range(40), range(300, 340), range(960, 1_000)])
def test_a_spell_of_wrong_prices_is_a_conflict_and_nobodys_outage(spell):
    wrong = changed(jittered(ONE_SYMBOL, 1), spell, price=lambda _, row: Decimal(row["price"]) + 50)
    del wrong[spell[20]]
    report = own_clocks(a=ONE_SYMBOL, b=later(wrong, HOUR))
    assert figures(report, "matched", "only_a", "only_b", "ambiguous_a") == [999, 1, 0, 0]
    assert [finding.count for finding in found(report, "price_conflict")] == [39]


def test_a_spell_in_which_every_amount_differs_was_not_compared():
    wrong = changed(jittered(ONE_SYMBOL, 1), range(300, 340), price="1.00", size=lambda n, _: 9_000 + n)
    report = own_clocks(a=ONE_SYMBOL, b=wrong)
    assert figures(report, "matched", "only_a", "only_b", "ambiguous_a", "ambiguous_b") == [960, 0, 0, 40, 40]
    assert report.verdict == "inconclusive"


def test_outages_that_follow_each_other_are_still_outages():
    other = jittered(ONE_SYMBOL, 1)
    report = own_clocks(a=ONE_SYMBOL[:300] + ONE_SYMBOL[340:], b=later(other[:340] + other[380:], 40 * SECOND))
    assert figures(report, "matched", "only_a", "only_b") == [920, 40, 40]


def test_a_wrong_price_is_not_taken_for_a_much_later_tick_that_it_happens_to_equal():
    rows = changed(ONE_SYMBOL, [500], price=Decimal(ONE_SYMBOL[320]["price"]) + 50, size=ONE_SYMBOL[320]["size"])
    wrong = changed(jittered(rows, 1), range(300, 520), price=lambda _, row: Decimal(row["price"]) + 50)
    report = own_clocks(a=rows, b=wrong)
    assert figures(report, "matched", "only_a", "only_b") == [1_000, 0, 0]
    assert figures(report, "max_ns")[0] < MS


def test_trades_from_before_a_feed_starts_are_not_joined_because_they_happen_to_add_up():
    rows = changed(ONE_SYMBOL, range(11), price="100.00", size=lambda n, _: 1 + n if n < 10 else 55)
    rows = changed(rows, range(10), ts=rows[10]["ts"] - 50 * MS)
    report = own_clocks(a=rows, b=jittered(rows[10:], 1))
    assert figures(report, "matched", "only_a", "breaches") == [990, 10, 0]


def test_the_joined_fills_of_a_long_sweep_are_told_apart_although_all_share_one_stamp():
    fills, records = [], []
    for n, row in enumerate(ONE_SYMBOL):
        row = row | {"exchange_time": row["ts"] - MS}
        for level in range(9 if n % 100 == 50 else 1):
            count = 3 if n % 5 == 0 else 1
            fill = row | {"price": Decimal(row["price"]) + level, "size": 1 + level % 2 if level else row["size"]}
            fills += [fill] * count
            records.append(fill | {"size": fill["size"] * count})
    report = audited({"time": "ts", "capture": "receive"}, a=fills, b=later(records, 7))
    assert figures(report, "matched", "only_a", "only_b", "conflicts") == [len(fills), 0, 0, 0]


def test_ticks_that_have_lost_their_price_are_not_said_to_be_lacking_from_the_other_feed():
    blank = changed(jittered(ONE_SYMBOL, 1), range(100, 900, 40), price="", size=7_777)
    assert figures(own_clocks(a=ONE_SYMBOL, b=blank), "matched", "only_b", "ambiguous_b") == [980, 0, 20]


def test_equal_sizes_with_no_price_are_told_apart_by_their_time_beside_each_loss():
    rows = round_lots(3_000, 1)
    blank = changed(jittered(rows, 1), range(500, 2_500), price="")
    lost = [n for n in range(600, 2_400) if rows[n]["size"] == rows[n + 1]["size"]][::10]
    report = own_clocks(a=rows, b=[row for n, row in enumerate(blank) if n not in lost])
    assert figures(report, "matched", "breaches") == [3_000 - len(lost), 0]
