"""Every number that affects a match is held by a test, which fails when that number is changed grossly."""

import ast
import inspect
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.matching import test_alignment, test_key_rules
from tsrecon import matching
from tsrecon.engine.kernels import compiling

# For each number, a grossly different value and the test that it breaks.
HELD_BY = {
    "alignment.bits.PROOF": (1280, "a_short_tape_proves_itself_by_its_prices_or_by_its_sizes"),
    "alignment.bits.LIKELY": (0, "equal_ticks_that_time_cannot_tell_apart_are_ambiguous"),
    "alignment.bits.SURE": (720, "a_lone_late_tick_is_sure_where_nothing_is_lost"),
    "alignment.sides.MAX_PRICE_BITS": (0, "a_short_tape_proves_itself_by_its_prices_or_by_its_sizes"),
    "alignment.sides.MAX_SIZE_BITS": (4, "a_short_tape_proves_itself_by_its_prices_or_by_its_sizes"),
    "alignment.sides.MAX_STAMP_BITS": (0, "venue_stamps_match_ticks_that_are_all_alike_in_any_order"),
    "alignment.sides._RECENT": (2, "one_content_or_a_repeating_pattern_is_all_ambiguous"),
    "alignment.segments.MIN_NGRAMS": (0.001, "round_lots_that_were_held_back_together_are_matched"),
    "alignment.segments.MAX_NGRAMS": (2, "round_lots_that_were_held_back_together_are_matched"),
    "alignment.seeds.NGRAMS": ((800, 200, 3200), "round_lots_that_were_held_back_together_are_matched"),
    "alignment.seeds.STRETCH": (300, "wrong_sizes_under_shared_ids_are_not_taken_for_joined_fills"),
    "alignment.seeds.LONG_GAP": (1600, "quotes_on_changes_of_price_alone_are_matched_without_sizes"),
    "alignment.seeds.CHAIN_OVER_ROOT": (300, "quotes_on_changes_of_price_alone_are_matched_without_sizes"),
    "alignment.costs.THINNED_SHARE": (0.99, "a_feed_without_small_trades_is_matched"),
    "alignment.costs.FIRST_GUESS": (1e-12, "a_thin_symbol_is_matched_across_a_restart_of_the_ids"),
    "alignment.costs.COINCIDENCES": (200, "time_tells_which_of_three_equal_ticks_was_lost"),
    "alignment.costs._NEVER_SEEN": (-50, "a_lone_late_tick_is_sure_where_nothing_is_lost"),
    "alignment.costs.REPEAT_RATIO": (0.5, "the_loss_of_equal_fills_is_no_repeat"),
    "alignment.timing.OFF_TIME_BINS": (100, "two_equal_ticks_of_which_each_feed_lost_one_are_no_match"),
    "alignment.timing.TAIL_SHARE": (0.9, "lossy_feeds_of_round_lots_are_matched"),
    "alignment.timing.OWN_TIMING_TICKS": (6400, "a_symbol_with_more_jitter_than_the_busiest_is_timed_by_its_own"),
    "alignment.timing.RESCORED_COST": (320, "fills_that_are_stamped_one_by_one_are_joined"),
    "alignment.prevailing.PREVAILING_SHARE": (9, "a_conflated_quote_is_matched_with_the_one_that_was_standing"),
    "alignment.edits.ON_TIME": (-64, "with_rare_sizes_exactly_the_lost_ticks_are_missing"),
    "alignment.fills.ROUNDING": (0.1, "fractions_of_a_coin_add_up_and_a_short_record_is_a_conflict"),
    "alignment.windows.MAX_TICKS": (2, "time_tells_which_of_three_equal_ticks_was_lost"),
    "alignment.windows.BAND": (0, "two_equal_ticks_of_which_each_feed_lost_one_are_no_match"),
    "alignment.windows.CELLS_A_TICK": (1, "time_tells_which_of_three_equal_ticks_was_lost"),
    "alignment.proof.RELATED_CREDIT": (0, "a_thin_symbol_of_equal_ticks_is_matched_beside_a_busy_one"),
    "alignment.proof.CHANGE_COST": (640, "scattered_wrong_prices_are_conflicts"),
    "alignment.proof.THINNER_WEIGHT": (20, "with_rare_sizes_exactly_the_lost_ticks_are_missing"),
    "alignment.moved_ticks.DISTANCE_COST": (240, "ticks_delivered_out_of_turn_are_matched"),
    "alignment.moved_ticks.RECOUNTS": (0, "ticks_delivered_out_of_turn_are_matched"),
    "alignment.leftovers.DISPUTED_TICKS": (800, "outages_back_to_back_are_two_outages"),
    "alignment.leftovers.DISPUTED_RATIO": (20, "a_feed_with_far_fewer_ticks_in_a_disputed_stretch_lacks_the_rest"),
    "linking.pilot.SAMPLE_TICKS": (2, "symbols_of_a_few_ticks_are_matched_when_the_feeds_agree"),
    "linking.pilot.TICKS_A_SYMBOL": ((4, 26), "a_feed_that_starts_hours_late_still_has_its_thin_symbols_matched"),
    "linking.pilot.NEARLY_ALL": (9, "symbols_of_a_few_ticks_are_matched_when_the_feeds_agree"),
    "linking.pilot.AGREEING_SHARE": (0.075, "venue_stamps_that_one_feed_rounds_and_the_other_cuts_are_set_aside"),
    "linking.pilot.IDENTIFYING_STEP_NS": (1000000000, "a_venue_stamp_in_seconds_does_not_choose_among_equal_ticks"),
    "linking.sequences.SHUFFLED_SHARE": (0.01, "stamps_that_jump_back_do_not_reorder_a_file"),
    "linking.sequences.REVERSED_SHARE": (0.075, "a_file_that_is_newest_first_or_shuffled_is_put_in_order"),
    "aliases.SHINGLE": (300, "a_renamed_symbol_is_joined"),
    "aliases.MAX_TICKS": (4, "a_renamed_symbol_is_joined"),
    "aliases.MATCHED_SHARE": (0.05, "other_instruments_are_not_joined"),
    "contents.FLOAT_NOISE_FROM": (1000000000000000000, "the_noise_of_a_float_is_no_other_price"),
    "amounts.SCALE_EVIDENCE": (3000, "each_symbol_may_have_a_unit_of_its_own"),
    "keys.scope.SAME_DAY_NS": (3600000000000, "bare_keys_meet_across_any_zone_but_not_across_days"),
    "keys.scope.MIN_UNCONFIRMED": (1000, "bare_keys_meet_across_any_zone_but_not_across_days"),
    "keys.scope.MIN_REUSES": (500, "a_few_trades_corrected_under_their_key_are_no_reuse"),
    "keys.scope.MAX_ALIKE_PER_UNLIKE": (400, "equal_trades_under_one_key_are_fills_only_where_unequal_ones_are_too"),
    "keys.scope.NAMED_ALIKE_SHARE": (0.1, "one_tick_on_a_venue_of_its_own_does_not_stop_keys_being_held_to_venues"),
    "keys.repeats.MAX_STAMPS": (160, "a_key_that_many_unlike_ticks_share_is_none"),
    "keys.repeats.MESSAGE_NS": (100000000, "a_message_may_take_a_moment_but_a_later_copy_is_a_duplicate"),
    "keys.repeats.RESEND_NS": (10000000000, "a_bare_key_that_comes_again_soon_is_a_duplicate"),
    "keys.spellings.SAMPLE_KEYS": (50, "a_prefix_is_seen_through_although_one_feed_starts_late"),
    "keys.spellings.JOINING_SHARE": (1.0, "a_prefix_is_seen_through_although_one_feed_starts_late"),
    "amounts.UNIT_TOLERANCE": (0.00005, "a_ratio_is_found_through_rounding"),
    "keys.ranges.MAX_MEMBERS": (10, "an_aggregate_stands_for_its_range_of_ids"),
    "amounts.RATIO_TOLERANCE": (0.00002, "a_ratio_is_found_through_rounding"),
    "keys.ranges.MAX_MEMBERS_A_TICK": (1, "a_day_of_long_aggregates_is_spread"),
}
# Codes, layouts, hash multipliers and sizes of work, by module. None of them decides whether two ticks match.
NOT_TUNED = {
    "alignment.bits": "BIT IMPOSSIBLE ONE_MATCH _FLOAT_SHIFT _FLOAT_BIAS",
    "alignment.costs": "ONLY_A ONLY_B EDITS",
    "alignment.links": "MISSING AMBIGUOUS REPEAT OUT_OF_TURN ANCHORED JOINED ADDS_UP HAS_REPEATS OFF_TIME ALTERED "
    "AVERAGED DOUBTFUL",
    "alignment.out_of_turn": "_GROUP_WEIGHT",
    "alignment.segments": "_EMPTY _SEVERAL _BASE",
    "alignment.sides": "ID STAMP PRICE SIZE UNKNOWN _WEIGHTS",
    "alignment.timing": "BINS _BIN_WIDTH _QUARTER",
    "amounts": "_EMPTY_A_SHIFT _EMPTY_B_SHIFT",
    "contents": "NO_AMOUNT EXPONENT_BITS _EXPONENT_MASK _EXPONENT_BIAS _MIXER",
    "entries": "_BY_KEY _SYMBOL_BITS _MIXER COLUMNS_BEFORE_AMOUNTS",
    "keys.matcher": "_MAX_AT_A_TIME _WORKING_BYTES_A_TICK",
    "keys.numbering": "_TABLE_SHIFT _SPARE_BITS",
    "linking.batches": "BATCH_TICKS NO_KEY_NUMBER _LANES",
    "linking.beyond_keys": "_WORKING_BYTES_A_TICK",
    "measuring": "_SHARES _MIN_MATCHES _HELD_SKEWS _HELD_SYMBOLS _VENUE_CODES",
    "merging": "ONE_CLOCK_NS _NOT_ELIGIBLE _PREFERENCE _CORRECTED _WRONG_CLOCK _DISAGREEMENT",
    "neighbours": "AROUND _NONE",
    "pairing": "OTHER_VENUE SAMPLE_EVENTS _CLUMP _DEVIATIONS _CACHED_UNMATCHED",
    "partitions": "_PARTITION_TICKS _MANY_VENDORS MAX_PARTITIONS",
    "records": "REF_BITS SYMBOL_SHIFT REF_MASK EVENT_MASK UNCLEAR_KEY SHARED_SIZE KEYLESS",
}


@pytest.mark.parametrize("number", HELD_BY)
def test_a_gross_change_fails_a_test(number, monkeypatch):
    (module_name, _, name), (value, test_name) = number.rpartition("."), HELD_BY[number]
    home = import_module(f"tsrecon.matching.{module_name}")
    users = [each for path, each in sys.modules.items() if path.startswith("tsrecon.matching.") and each is not home]
    for module in users:
        if name in vars(module) and f"from {home.__name__} import" in inspect.getsource(module):
            monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(home, name, value)
    test = (vars(test_alignment) | vars(test_key_rules))[f"test_{test_name}"]
    # Compiled code has the numbers built in. Only the one large test needs it, and its number is not in a kernel.
    with compiling(name == "OWN_TIMING_TICKS"), pytest.raises(AssertionError):
        test()


def test_no_number_is_left_out():
    package, numbers = Path(matching.__file__).parent, set()
    for path in package.rglob("*.py"):
        module_name = ".".join(path.relative_to(package).with_suffix("").parts)
        for statement in ast.parse(path.read_text()).body:
            is_plain = isinstance(statement, ast.Assign) and not isinstance(statement.value, ast.Call)
            nodes = list(ast.walk(statement)) if is_plain else []
            if any(isinstance(node, ast.Constant) and isinstance(node.value, int | float) for node in nodes):
                names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
                numbers |= {f"{module_name}.{name}" for name in names - set(NOT_TUNED.get(module_name, "").split())}
    assert numbers | {"keys.repeats.RESEND_NS"} == set(HELD_BY)
