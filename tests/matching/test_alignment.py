"""Matching on all the evidence at once. No test here takes an argument, so that `test_numbers` can run any of them."""

from unittest.mock import patch

import numpy as np
import polars as pl

from tests.matching.tapes import (
    HOUR,
    MS,
    RECEIVED,
    ROW,
    SECOND,
    VENUE,
    Matched,
    changed,
    conflated,
    delivered,
    moved,
    quotes,
    sent_twice,
    tape,
    with_fills,
    with_fills_joined,
    with_sweeps,
    with_sweeps_joined,
)
from tsrecon.matching.alignment import windows

STAMPS, IDS = ["exchange_time"], ["trade_id"]
PRICE, SIZE = pl.col("price"), pl.col("size")


def both(events, *, lost=0.0, has=()):
    return delivered(events, 1, lost=lost, has=has), delivered(events, 2, lost=lost, has=has)


def without(rows, *events):
    return rows.filter(~pl.col("event").is_in(events))


def test_lossy_feeds_of_round_lots_are_matched():
    found = Matched(*both(tape(3_000), lost=0.01))
    assert (found.wrong, found.repeats) == (0, (0, 0))
    assert found.found >= found.shared - 3


def test_with_rare_sizes_exactly_the_lost_ticks_are_missing():
    a, b = both(tape(900, symbols=3, sizes="rare"), lost=0.05)
    found = Matched(a, b)
    assert found.is_exact
    assert found.only == (len(a) - found.shared, len(b) - found.shared)


def test_a_clock_that_is_out_steps_or_drifts_changes_no_match():
    a, b = both(tape(700), lost=0.01)
    sound = Matched(a, b).links.tolist()
    for error_ns in (-24 * HOUR, (ROW > 300) * 90 * SECOND, ROW * 20_000):
        assert Matched(a, b.with_columns(RECEIVED + error_ns)).links.tolist() == sound


def test_time_tells_which_of_three_equal_ticks_was_lost():
    a, b = both(changed(tape(200, sizes="rare"), ROW.is_between(100, 102), price=9_000, size=7))
    for lost in (100, 101, 102):
        assert Matched(a, without(b, lost).with_columns(RECEIVED + HOUR)).is_exact


def test_equal_ticks_that_time_cannot_tell_apart_are_ambiguous():
    events = changed(tape(300, sizes="rare"), ROW.is_between(100, 101), price=9_000, size=7)
    a, b = both(changed(events, ROW == 101, exchange_time=VENUE.shift() + 1_000))
    a = changed(a, ROW == 101, receive_time=RECEIVED.shift() + 1_000)
    found = Matched(without(a, 20, 50), without(b, 101, 150, 250))
    assert (found.ambiguous, found.only, found.wrong) == ((1, 1), (3, 2), 0)


def test_a_thin_symbol_is_timed_as_the_pair_is():
    thin = ROW.is_in([100, 101])
    a, b = both(changed(tape(300, sizes="rare"), thin, symbol=pl.lit("THIN"), price=9_000, size=7))
    assert Matched(a, without(b, 100).with_columns(RECEIVED + HOUR)).is_exact


def test_a_symbol_with_more_jitter_than_the_busiest_is_timed_by_its_own():
    calm = [delivered(tape(17_500, symbols=5, sizes="rare"), seed, lost=0.02, jitter_ns=1_000) for seed in (1, 2)]
    events = tape(500, 1).with_columns(symbol=pl.lit("SLOW"), event=ROW + 20_000)
    rough = (delivered(events, seed, lost=0.02, jitter_ns=15 * MS) for seed in (1, 2))
    found = Matched(*(pl.concat(parts) for parts in zip(calm, rough, strict=True)))
    assert found.found >= found.shared - 2


def test_a_lone_late_tick_is_sure_where_nothing_is_lost():
    events = tape(600)
    lot = events.filter(SIZE == 100, ROW > 300)["event"][0]
    a, b = both(events)
    found = Matched(a, changed(b, pl.col("event") == lot, receive_time=RECEIVED + 15 * MS))
    assert found.is_exact
    assert not found.pair.could_all_be_false(1, low_ns=-5 * MS, high_ns=5 * MS)


def test_two_equal_ticks_of_which_each_feed_lost_one_are_no_match():
    """Their contents agree, and in their place. But both feeds lose ticks, so the skew of 20 ms or more is no proof."""
    events = changed(tape(1_500), ROW.is_between(700, 703), price=PRICE.get(699), size=100)
    a, b = both(changed(events, ROW.is_in([701, 702]), size=200), lost=0.02)
    assert {701, 702} <= set(a["event"]) & set(b["event"])
    assert Matched(without(a, 701), without(b, 702)).wrong == 0


def test_unrelated_tapes_with_the_same_stamps_give_no_match():
    rng = np.random.default_rng(3)
    for symbols, kinds in ((1, 12), (1, 2), (12, 12), (200, 3)):
        events = tape(600, symbols=symbols).with_columns(price=10_001)
        a, b = (delivered(events.with_columns(size=1 + rng.integers(0, kinds, 600)), seed) for seed in (1, 2))
        assert len(Matched(a, b).links) == 0


def test_a_thin_unrelated_tape_is_not_found_within_a_full_one():
    rng = np.random.default_rng(4)
    events = tape(1_500).with_columns(price=10_001)
    a, b = (delivered(events.with_columns(size=1 + rng.integers(0, 12, 1_500)), seed) for seed in (1, 2))
    assert len(Matched(a, b[::15]).links) == 0


def test_two_sessions_of_one_market_give_no_match():
    for moves in (0.3, 0.9):
        a, b = (delivered(tape(900, seed, sizes="same", moves=moves), seed) for seed in (1, 2))
        assert len(Matched(a, b).links) == 0


def test_one_content_or_a_repeating_pattern_is_all_ambiguous():
    for period in (1, 2, 7):
        a, b = both(tape(300).with_columns(price=10_001, size=1 + ROW % period))
        assert Matched(a, without(b, 150)).ambiguous == (300, 299)


def test_a_symbol_of_one_content_is_ambiguous_beside_others_that_match():
    flat = ROW % 2 == 0
    a, b = both(changed(tape(400), flat, symbol=pl.lit("FLAT"), price=9_000, size=100))
    assert Matched(a, b).ambiguous == (200, 200)


def test_a_short_tape_proves_itself_by_its_prices_or_by_its_sizes():
    assert Matched(*both(tape(40, sizes="same").with_columns(price=10_001 + ROW))).is_exact
    assert Matched(*both(tape(12, sizes="rare", moves=0))).is_exact


def test_symbols_of_a_few_ticks_are_matched_when_the_feeds_agree():
    assert Matched(*both(tape(500, symbols=250))).is_exact


def test_a_thin_symbol_of_equal_ticks_is_matched_beside_a_busy_one():
    a, b = both(changed(tape(300), ROW % 50 == 0, symbol=pl.lit("THIN"), price=9_000, size=100))
    assert Matched(a, b).is_exact


def test_an_outage_is_missing_up_to_its_last_tick():
    a, b = both(tape(3_000))
    found = Matched(a, b.filter(~ROW.is_between(300, 2_699)))
    assert (found.is_exact, found.only) == (True, (2_400, 0))


def test_outages_back_to_back_are_two_outages():
    a, b = both(tape(900))
    found = Matched(a.filter(~ROW.is_between(300, 399)), b.filter(~ROW.is_between(400, 499)))
    assert (found.wrong, found.found) == (0, 700)
    assert found.only == (100, 100)


def test_a_stretch_in_which_every_amount_differs_is_disputed():
    a, b = both(tape(400, sizes="rare"))
    found = Matched(a, changed(b, ROW.is_between(100, 129), price=1, size=90_001 + ROW))
    assert (found.only, found.ambiguous) == ((0, 0), (30, 30))


def test_a_feed_with_far_fewer_ticks_in_a_disputed_stretch_lacks_the_rest():
    a, b = both(tape(500, sizes="rare"))
    stretch = pl.col("event").is_between(100, 199)
    b = changed(b, stretch, price=1, size=90_001 + ROW).filter(~stretch | (ROW % 10 == 0))
    assert Matched(a, b).only == (100, 0)


def test_two_losses_side_by_side_are_no_dispute():
    a, b = both(tape(400, sizes="rare"))
    found = Matched(without(a, 100, 102, 104), without(b, 101, 103, 105))
    assert (found.only, found.conflicts) == ((3, 3), (0, 0))


def test_ticks_delivered_out_of_turn_are_matched():
    a, b = both(tape(900, sizes="rare"))
    for count, by in ((1, 1), (1, 400), (4, 15), (30, 100), (200, 500)):
        assert Matched(a, moved(b, start=100, count=count, by=by)).is_exact


def test_round_lots_that_were_held_back_together_are_matched():
    a, b = both(tape(1_200), lost=0.005)
    found = Matched(a, moved(b, start=300, count=150, by=400))
    assert (found.wrong, found.found >= found.shared - 8) == (0, True)


def test_equal_ticks_that_two_lossy_feeds_lost_far_apart_are_no_move():
    events = tape(3_000, moves=0.02)
    found = Matched(*(delivered(events, seed, lost=0.02) for seed in (3, 4)))
    assert (found.wrong, sum(found.ambiguous) <= 12) == (0, True)


def test_ticks_sent_twice_without_ids_are_repeats():
    a, b = both(tape(900))
    twice = b[np.sort(np.append(np.arange(900), np.arange(5, 900, 20)))]
    found = Matched(a, twice)
    assert (found.repeats, found.only, found.found) == ((0, 45), (0, 0), 900)


def test_the_loss_of_equal_fills_is_no_repeat():
    events = with_fills(tape(2_000, sizes="same", moves=0.9))
    a, b = delivered(events, 1), delivered(events, 2, lost=0.02)
    found = Matched(a, b)
    assert (found.repeats, found.only[0] + found.ambiguous[0] - found.ambiguous[1]) == ((0, 0), len(a) - len(b))


def test_a_spell_of_wrong_prices_or_sizes_is_conflicts():
    a, b = both(tape(900))
    spell = ROW.is_between(300, 499)
    for wrong, conflicts in (({"price": PRICE + 700}, (200, 0)), ({"size": SIZE + 1_001}, (0, 200))):
        found = Matched(a, changed(b, spell, **wrong))
        assert (found.is_exact, found.conflicts) == (True, conflicts)


def test_scattered_wrong_prices_are_conflicts():
    a, b = both(tape(600, sizes="rare"))
    found = Matched(a, changed(b, ROW % 30 == 9, price=1))
    assert (found.is_exact, found.conflicts) == (True, (20, 0))


def test_each_symbol_may_have_a_unit_of_its_own():
    a, b = both(tape(900, symbols=3), lost=0.01)
    plain = Matched(a, b).links.tolist()
    b = changed(changed(b, pl.col("symbol") == "S0", price=PRICE * 100), pl.col("symbol") == "S1", size=SIZE * 10)
    found = Matched(a, b)
    assert (found.links.tolist(), found.conflicts) == (plain, (0, 0))


def test_a_few_sizes_in_another_unit_are_conflicts():
    a, b = both(tape(600, sizes="rare"))
    found = Matched(a, changed(b, ROW % 60 == 0, size=SIZE * 100))
    assert (found.is_exact, found.conflicts) == (True, (0, 10))


def test_the_noise_of_a_float_is_no_other_price():
    """As when pounds are multiplied by 100, so that rounding to the fewer decimals is no cure."""
    a, b = both(tape(300, sizes="same", moves=0.9))
    noise = pl.when(ROW % 3 == 0).then(pl.lit(".000000000004")).otherwise(pl.lit(""))
    pounds = a.with_columns(pl.format("0.{}", PRICE.cast(pl.String).str.zfill(12)).alias("price"))
    assert Matched(without(pounds, 40, 200), without(b.with_columns(pl.format("{}{}", PRICE, noise)), 99)).found >= 295


def test_long_prices_that_differ_in_their_last_digit_are_told_apart():
    events = tape(200, sizes="same").with_columns(price=10**11 + 7 * ROW + 1)
    assert Matched(*both(events)).is_exact


def test_the_venues_stamp_tells_two_losses_from_a_match():
    """The two are alike and side by side, and nothing else is lost."""
    events = changed(tape(400), ROW.is_in([200, 201]), price=9_000, size=37)
    a, b = both(events, has=STAMPS)
    found = Matched(without(a, 200), without(b, 201))
    assert (found.is_exact, found.only) == (True, (1, 1))


def test_venue_stamps_match_ticks_that_are_all_alike_in_any_order():
    a, b = both(tape(600, sizes="same", moves=0), lost=0.02, has=STAMPS)
    b = moved(moved(b, start=100, count=1, by=300), start=200, count=3, by=5).with_columns(VENUE // 1_000 * 1_000)
    found = Matched(a, b)
    assert (found.is_exact, list(found.pair.matched_by)) == (True, ["event_stamp"])


def test_a_venue_stamp_in_seconds_does_not_choose_among_equal_ticks():
    events = changed(tape(900, pause_ns=30 * MS), ROW.is_between(440, 460), price=9_000, size=100)
    a, b = (each.with_columns(VENUE // SECOND * SECOND) for each in both(events, lost=0.02, has=STAMPS))
    assert Matched(without(a, 450), without(b, 451)).wrong == 0


def test_a_stretch_with_other_venue_stamps_is_proven_by_its_contents():
    a, b = both(tape(900), lost=0.005, has=STAMPS)
    for stretch in (ROW.is_between(400, 499), ROW >= 0):
        found = Matched(a, changed(b, stretch, exchange_time=VENUE - HOUR))
        assert (found.wrong, found.found >= found.shared - 1) == (0, True)


def test_venue_stamps_that_one_feed_rounds_and_the_other_cuts_are_set_aside():
    a, b = both(tape(900), lost=0.02, has=STAMPS)
    found = Matched(a.with_columns(VENUE // MS * MS), b.with_columns((VENUE + MS // 2) // MS * MS))
    assert (found.wrong, list(found.pair.matched_by)) == (0, ["content"])


def test_ids_that_restart_midway_are_no_outage():
    a, b = both(tape(600, symbols=3), has=IDS)
    for first in (100, 400, 560):
        found = Matched(a, changed(b, first <= ROW, trade_id=ROW - first + 1))
        assert (found.is_exact, found.pair.matched_by) == (True, {"key": first, "content": 600 - first})


def test_a_thin_symbol_is_matched_across_a_restart_of_the_ids():
    a, b = both(changed(tape(600), ROW.is_in([50, 100, 500]), symbol=pl.lit("THIN")), has=IDS)
    assert Matched(a, changed(b, ROW >= 300, trade_id=ROW - 299)).is_exact


def test_joined_fills_are_no_loss_by_any_evidence():
    events = with_fills(tape(700))
    for has, keeps in (((), "first"), (STAMPS, "first"), (IDS, "first"), (IDS, "last")):
        joined = with_fills_joined(events, keeps)
        found = Matched(delivered(events, 1, has=has), delivered(joined, 2, has=has))
        assert (len(found.links), found.only, found.conflicts) == (700, (0, 0), (0, 0))
        assert found.pair.events.members == [0, 700 - len(joined)]


def test_joined_round_lots_are_not_taken_for_single_ones():
    """Two fills of 100 look like a trade of 200 nearby."""
    lots = pl.Series(np.random.default_rng(0).choice([100, 100, 100, 200, 300], 900))
    events = with_fills(tape(900, moves=0.1, pause_ns=10 * MS).with_columns(size=lots), share=0.4)
    found = Matched(delivered(events, 1), delivered(with_fills_joined(events), 2))
    assert events["exchange_time"][found.links[:, 1]].equals(events["exchange_time"])


def test_fills_that_are_stamped_one_by_one_are_joined():
    events = with_fills(tape(1_200, 4), 4)
    found = Matched(delivered(events, 1).with_columns(RECEIVED + ROW), delivered(with_fills_joined(events), 2))
    assert events["exchange_time"][found.links[:, 1]].equals(events["exchange_time"])


def test_fills_of_one_lot_are_joined_by_the_changes_of_price():
    events = with_fills(tape(1_500, sizes="same", moves=0.6), share=0.5)
    found = Matched(delivered(events, 1), delivered(with_fills_joined(events), 2))
    assert (len(found.links) >= 1_497, found.only[1]) == (True, 0)


def test_fractions_of_a_coin_add_up_and_a_short_record_is_a_conflict():
    events = with_fills(tape(300, sizes="rare"))
    a, b = (each.with_columns(SIZE / 1_000) for each in (events, with_fills_joined(events)))
    order = events.filter(VENUE.is_duplicated(), VENUE.is_first_distinct(), ROW > 100)["event"][0]
    b = changed(b, pl.col("event") == order, size=(SIZE - 0.001).round(3))
    found = Matched(delivered(a, 1), delivered(b, 2))
    assert (len(found.links), found.conflicts) == (300, (0, 1))


def test_fills_are_joined_while_a_clock_stands_still_for_longer_than_a_gap_may_be():
    events = with_fills(tape(3_000, moves=0.5), share=0.6)
    a, b = delivered(events, 1), delivered(with_fills_joined(events), 2)
    with patch.object(windows, "MAX_TICKS", 64):
        found = Matched(a, changed(b, ROW.is_between(500, 560), receive_time=RECEIVED.get(500)))
    assert (found.only, len(found.links)) == ((0, 0), 3_000)


def test_a_fill_with_a_hundred_times_the_size_of_the_last_is_no_copy():
    events = with_fills(tape(900, moves=0.5), share=0.6).with_columns(
        size=pl.when(ROW % 2 == 0).then(SIZE).otherwise(100 * SIZE.shift())
    )
    twice = sent_twice(delivered(events, 1), ROW % 9 == 0)
    found = Matched(twice, delivered(events, 2, lost=0.02))
    assert found.only[0] + found.ambiguous[0] >= 900 - found.shared


def test_fills_add_up_around_their_repeats():
    events = with_fills(tape(900, sizes="rare"))
    twice, joined = sent_twice(delivered(events, 1), ROW % 7 == 3), delivered(with_fills_joined(events), 2)
    found = Matched(twice, joined)
    assert (len(found.links), found.only, found.conflicts) == (900, (0, 0), (0, 0))
    assert found.repeats == (len(twice) - 900, 0)


def test_a_sweep_is_joined_at_its_average_price_by_any_evidence():
    events = with_sweeps(tape(700, moves=0.6))
    for has in ((), STAMPS, IDS):
        found = Matched(delivered(events, 1, has=has), delivered(with_sweeps_joined(events), 2, has=has))
        assert (len(found.links), found.only, found.conflicts) == (700, (0, 0), (0, 0))


def test_a_sweep_whose_fills_are_stamped_one_by_one_is_joined():
    events = with_sweeps(tape(400, moves=0.6)).with_columns(PRICE.sort().over(VENUE))
    found = Matched(delivered(events, 1).with_columns(RECEIVED + ROW), delivered(with_sweeps_joined(events), 2))
    assert (len(found.links), found.only, found.conflicts) == (400, (0, 0), (0, 0))


def test_trades_whose_price_turns_are_one_order_only_at_one_stamp():
    order = ROW.is_between(100, 102)
    events = changed(tape(300, sizes="rare"), order, exchange_time=VENUE.get(100), price=9_000 + ROW % 2)
    a, b = delivered(events, 1), delivered(with_sweeps_joined(events), 2)
    assert [len(Matched(each, b).links) for each in (a, a.with_columns(RECEIVED + ROW))] == [300, 297]


def test_losses_that_nearly_always_meet_are_ambiguous():
    """Every order of several fills has a wrong total, so no edit explains it."""
    events = with_sweeps(tape(500, sizes="rare", moves=0.9), share=0.2)
    joined = with_sweeps_joined(events)
    is_sweep = VENUE.is_in(events.filter(VENUE.is_duplicated())["exchange_time"].implode())
    found = Matched(delivered(events, 1), delivered(changed(joined, is_sweep, size=SIZE + 3, price=1), 2))
    assert (found.only, found.ambiguous) == ((0, 0), (len(events.filter(is_sweep)), len(joined.filter(is_sweep))))


def test_most_of_a_replay_is_found_in_a_feed_that_joins_fills():
    events = with_fills(tape(900, sizes="rare"), share=0.6)
    b = delivered(with_fills_joined(events), 2)
    replay = b[100:200].with_columns(receive_time=pl.lit(b["receive_time"][199]))
    found = Matched(delivered(events, 1), pl.concat([b[:200], replay, b[200:]]))
    assert (found.only[0], found.only[1] + found.repeats[1], found.repeats[1] >= 90) == (0, 100, True)


def test_a_replay_too_short_to_prove_in_any_symbol_is_no_loss():
    a, b = both(tape(900, symbols=12, sizes="rare"))
    replay = b[400:450].with_columns(receive_time=pl.lit(b["receive_time"][449]))
    assert Matched(a, pl.concat([b[:450], replay, b[450:]])).only == (0, 0)


def test_a_sweeps_price_that_is_not_its_average_is_a_conflict():
    events = with_sweeps(tape(300, sizes="rare", moves=1))
    joined = with_sweeps_joined(events)
    fills = events.filter(VENUE.filter(VENUE.is_duplicated()).get(40) == VENUE)
    joined = changed(joined, pl.col("event") == fills["event"][0], price=PRICE + 0.002)
    found = Matched(delivered(events, 1, has=STAMPS), delivered(joined, 2, has=STAMPS))
    assert (len(found.links), found.conflicts[0] > 0) == (300, True)


def test_long_sweeps_at_one_stamp_are_joined_with_their_smallest_fills():
    for moves, share in ((0.5, 0.6), (0.3, 0.9)):
        events = with_fills(tape(900, moves=moves), share=share)
        found = Matched(delivered(events, 1, has=STAMPS), delivered(with_fills_joined(events), 2, has=STAMPS))
        assert (len(found.links), found.only, found.conflicts) == (900, (0, 0), (0, 0))


def test_wrong_sizes_under_shared_ids_are_not_taken_for_joined_fills():
    a, b = both(with_fills(tape(900, sizes="same", moves=0.02), share=0.6), lost=0.01, has=IDS)
    found = Matched(a, changed(b, ROW.is_between(300, 499), size=SIZE * 3))
    assert (found.is_exact, found.pair.events.members) == (True, [0, 0])


def test_a_repeat_among_wrong_prices_shifts_no_match():
    """The equal sizes lie too close together for a shift by one to be off time."""
    burst, events = ROW.is_between(300, 304), tape(600, sizes="rare").with_columns(price=10_001 + ROW)
    events = changed(events, burst, size=7, exchange_time=VENUE.get(300) + (ROW - 300) * 2 * MS)
    a, b = delivered(events, 1), delivered(events, 2)
    assert Matched(sent_twice(a, ROW == 300), changed(b, ROW.is_between(200, 399), price=PRICE + 7_000)).wrong == 0


def test_a_likely_change_of_price_is_ambiguous_and_not_two_losses():
    a, b = both(tape(900), lost=0.004)
    lot = a.filter(SIZE == 100, SIZE.shift() != 100, SIZE.shift(-1) != 100, ROW > 600)["event"][0]
    plain, found = Matched(a, b), Matched(a, changed(b, pl.col("event") == lot, price=1))
    assert (found.only, found.conflicts, found.found) == (plain.only, (0, 0), plain.found - 1)


def test_wrong_prices_are_found_in_a_feed_without_small_trades():
    events = tape(3_000)
    large = delivered(events.filter(SIZE >= 100), 2)
    wrong = changed(large, ROW.is_between(300, 1_099), price=PRICE + 700)
    found = Matched(delivered(events, 1), wrong, subset={"b": "size>=100"})
    assert (found.is_exact, found.conflicts) == (True, (800, 0))


def test_equal_fills_in_a_disputed_stretch_are_disputed_too():
    events = changed(with_fills(tape(400, sizes="rare")), ROW.is_between(100, 199), size=5)
    a, b = both(events)
    found = Matched(a, changed(b, ROW.is_between(100, 199), price=1, size=90_001 + ROW))
    assert (found.only, found.ambiguous) == ((0, 0), (100, 100))


def test_a_thin_symbols_share_of_a_replay_is_no_loss():
    a, b = both(changed(tape(1_200), ROW % 100 == 50, symbol=pl.lit("THIN"), size=ROW))
    replay = b[500:800].with_columns(receive_time=pl.lit(b["receive_time"][799]))
    assert Matched(a, pl.concat([b[:800], replay, b[800:]])).only == (0, 0)


def test_a_shared_id_holds_against_an_equal_tick_that_is_better_timed():
    events = changed(tape(300), ROW.is_in([100, 101]), price=9_000, size=7)
    a, b = both(events, has=IDS)
    a = changed(a, ROW.is_in([100, *range(200, 210)]), trade_id=None)
    b = changed(without(b, 100), pl.col("event") == 101, receive_time=a["receive_time"][100])
    assert Matched(a, b).is_exact


def test_a_feed_without_small_trades_is_matched():
    events = tape(2_500)
    found = Matched(delivered(events, 1), delivered(events.filter(SIZE >= 200), 2))
    assert (found.is_exact, found.pair.events.members) == (True, [0, 0])


def test_a_declared_rule_chooses_among_ticks_that_are_otherwise_equal():
    trades = tape(300).with_columns(action=pl.lit("T"))
    book = pl.concat([trades.with_columns(action=pl.lit("C"), event=ROW + 1_000), trades]).sort(
        VENUE, maintain_order=True
    )
    assert Matched(delivered(book, 1), delivered(trades.drop("action"), 2), subset={"b": "action=T"}).is_exact


def test_a_conflated_quote_is_matched_with_the_one_that_was_standing():
    events = quotes(2_500, moves=0.1)
    for every_ns in (SECOND // 4, SECOND // 2):
        found = Matched(delivered(events, 1), delivered(conflated(events, every_ns), 2))
        assert (found.wrong <= 1, found.found >= found.shared - 2) == (True, True)


def test_a_conflated_quote_that_flickers_is_matched_with_its_last_appearance():
    rng, sources = np.random.default_rng(1), np.arange(1_500)
    for row in np.flatnonzero(rng.random(1_500) < 0.6):
        sources[row] = sources[max(row - 2, 0)]
    events = quotes(1_500, 1, moves=0.03, sizes="rare", pause_ns=300 * MS)
    events = events.with_columns(pl.col("bid", "ask", "bid_size").gather(sources))
    assert Matched(delivered(events, 1), delivered(conflated(events, SECOND), 2)).is_exact


def test_quotes_on_changes_of_price_alone_are_matched_without_sizes():
    events = quotes(1_500).drop("bid_size", "ask_size")
    changes = events.filter(pl.col("bid").ne_missing(pl.col("bid").shift()))
    found = Matched(delivered(events, 1), delivered(changes, 2))
    assert (found.found, found.wrong) == (len(changes), 0)


def test_quotes_that_stand_for_many_ticks_are_matched():
    events = tape(1_500, sizes="rare").with_columns(pl.col("price", "size").gather(ROW // 30 * 30))
    found = Matched(*both(events, lost=0.01))
    assert (found.wrong, found.found >= found.shared - 2) == (0, True)


def test_a_file_that_is_newest_first_or_shuffled_is_put_in_order():
    a, b = both(with_fills(tape(400, sizes="rare")))
    assert Matched(a, b.reverse()).is_exact
    a, b = both(tape(400))
    assert Matched(a, b.sample(fraction=1, shuffle=True, seed=1)).is_exact


def test_stamps_that_jump_back_do_not_reorder_a_file():
    a, b = both(tape(400))
    assert Matched(a, b.with_columns(RECEIVED - (ROW % 20 == 0) * HOUR)).is_exact


def test_a_feed_that_starts_hours_late_still_has_its_thin_symbols_matched():
    events = changed(tape(4_600, sizes="rare"), ROW == 4_500, symbol=pl.lit("THIN"))
    a, b = both(events)
    assert Matched(a, b.tail(300)).is_exact


def test_fills_in_another_order_are_no_wrong_sizes():
    events = with_fills(tape(900), share=0.5)
    turned = events.reverse().sort(VENUE, maintain_order=True)
    stamped = Matched(delivered(events, 1, has=STAMPS), delivered(turned, 2, has=STAMPS))
    assert (len(stamped.links), stamped.conflicts, stamped.pair.skews.beyond(MS)) == (900, (0, 0), 0)
    bare = Matched(delivered(events, 1), delivered(turned, 2))
    assert (len(bare.links) >= 875, bare.conflicts, bare.only) == (True, (0, 0), (0, 0))


def test_events_on_the_wrong_venue_are_matched_all_the_same():
    a, b = both(tape(400).with_columns(venue=pl.format("V{}", ROW % 3)))
    found = Matched(a, b.with_columns(pl.col("venue").replace("V1", "V2")))
    assert (found.is_exact, found.pair.other_venues.total()) == (True, 133)


def test_symbols_whose_labels_are_swapped_are_lacked_by_nobody():
    for has in (IDS, STAMPS):
        a, b = both(tape(600, symbols=3), has=has)
        found = Matched(a, b.with_columns(pl.col("symbol").replace({"S1": "S2", "S2": "S1"})))
        assert max(found.only) <= 6 < 380 <= min(found.ambiguous)


def test_of_a_stretch_that_was_sent_again_the_first_copy_is_matched():
    for has in ((), STAMPS):
        a, b = both(tape(500, sizes="rare"), has=has)
        again = b[2:102].with_columns(receive_time=b["receive_time"][101] + 1 + ROW)
        found = Matched(a, pl.concat([without(b[:102], 30, 70), again, b[102:]]))
        assert (found.repeats, found.pair.skews.beyond(MS)) == ((0, 98), 2)


def test_sizes_that_a_vendor_caps_are_conflicts_and_no_loss():
    events = with_fills(tape(600))
    a, b = both(events, has=STAMPS)
    found = Matched(a, b.with_columns(SIZE.clip(upper_bound=150)))
    assert (len(found.links), found.conflicts) == (600, (0, len(events.filter(SIZE > 150))))


def test_a_renamed_symbol_is_joined():
    a, b = both(tape(400, symbols=2), lost=0.02)
    found = Matched(a, b.with_columns(pl.col("symbol").replace("S1", "OTHER")))
    assert found.links.tolist() == Matched(a, b).links.tolist()
    assert [each[:3] for each in found.run.joined_symbols] == [(("b",), "OTHER", "S1")]


def test_other_instruments_are_not_joined():
    a, b = both(tape(400, symbols=3, sizes="rare"))
    several_in_one = b.with_columns(symbol=pl.lit("ALL"))
    another = delivered(tape(400, 5), 2).with_columns(symbol=pl.lit("OTHER"))
    assert not Matched(a, several_in_one).run.joined_symbols + Matched(a, another).run.joined_symbols


def test_a_lost_fill_is_not_made_up_from_the_next_order():
    events = with_fills(tape(900, moves=0.5), share=0.4)
    first_order, second_order = ROW.is_between(500, 502), ROW.is_between(503, 504)
    events = changed(events, first_order, exchange_time=VENUE.get(499) + MS, price=9_000, size=100)
    events = changed(events, second_order, exchange_time=VENUE.get(499) + 15 * MS, price=9_000, size=100)
    a, b = delivered(events, 1, has=STAMPS), delivered(with_fills_joined(events), 2, lost=0.003, has=STAMPS)
    for lost in (range(0), range(0, 900, 150), range(0, 900, 40)):
        skews = Matched(without(a, 500, *lost), b).pair.skews
        assert max(-skews.quantile(0), skews.quantile(1)) < 2 * MS


def test_a_record_before_an_outage_is_not_joined_with_fills_inside_it():
    events = changed(with_fills(tape(900, sizes="rare"), share=0.4), ROW == 400, exchange_time=VENUE + 1)
    events = changed(events, ROW == 400, price=9_000, size=700)
    events = changed(events, ROW.is_between(450, 456), exchange_time=VENUE.get(450), price=9_000, size=100)
    for has in ((), IDS):
        b = delivered(with_fills_joined(events), 2, has=has).filter(~pl.col("event").is_between(401, 500))
        assert Matched(delivered(events, 1, has=has), b).pair.skews.quantile(0) > -2 * MS


def test_a_renamed_symbol_is_joined_although_most_of_its_prices_are_empty():
    a, b = both(tape(900, symbols=2))
    b = changed(b, pl.col("symbol") == "S1", symbol=pl.lit("OTHER"))
    assert len(Matched(a, changed(b, ROW.is_between(200, 749), price=None)).run.joined_symbols) == 1
