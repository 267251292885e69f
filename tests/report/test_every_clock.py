"""Every clock is audited, and a fault of one is laid to the vendor whose own file shows it."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.checks.clocks.simulator import latency_findings, under_load
from tests.report.market import (
    CLOCK_FAULTS,
    EVENTS,
    HOUR,
    MARKET,
    MS,
    RECEIVED,
    ROW,
    SECOND,
    STRETCH,
    VENUE,
    audit,
    blamed,
    in_the_way,
    market,
    only,
    restamped,
    vendor,
)
from tsrecon import normalize_timestamp_to_ns
from tsrecon.checks import other_clocks


def test_the_exchanges_own_file_hides_no_late_vendor():
    report = audit(a=vendor(1, 51), c=vendor(2), exchange=MARKET)
    assert (report.verdict, blamed(report)) == ("fail", {"a"})
    assert {names: (pair.captures, pair.breaches) for names, pair in report.pairs.items()} == {
        ("a", "c"): (["receive", "receive"], EVENTS),
        ("a", "exchange"): (["event", "event"], 0),
        ("c", "exchange"): (["event", "event"], 0),
    }


def test_the_exchanges_own_file_hides_no_stray_receive_stamp():
    report = audit(a=CLOCK_FAULTS["a day early"](vendor(1)), exchange=MARKET)
    assert (report.verdict, blamed(report), only(report, "stray_stamp").evidence["line"]) == ("fail", {"a"}, 301)
    assert audit(a=vendor(1), exchange=MARKET).passed


@pytest.mark.parametrize("slab_bits", [24, 8])
def test_venue_stamps_that_differ_are_listed_as_each_file_writes_them(monkeypatch, slab_bits):
    monkeypatch.setattr(other_clocks, "_SLAB_BITS", slab_bits)
    early = vendor(2).with_columns(VENUE - HOUR)
    report = audit(a=vendor(1), b=early)
    (finding,) = in_the_way(report)
    assert (finding.code, finding.laid_to, finding.count) == ("venue_stamp_conflict", ("b",), EVENTS)
    assert [each.code for each in finding.related] == ["latency_offset"]
    rows = finding.rows().frame().sort("line_b")
    assert rows["raw_timestamp_b"].cast(pl.Int64).to_list() == early["exchange_time"].to_list()
    assert normalize_timestamp_to_ns(rows["timestamp_utc_b"][0], "ISO8601")[0] == early["exchange_time"][0]
    assert (set(rows["skew_ns"]), report.wrong_clocks) == ({-HOUR}, set())


def test_venue_stamps_need_agree_only_to_their_step():
    assert audit(a=vendor(1), b=vendor(2).with_columns(VENUE // SECOND * SECOND)).passed
    one_off = vendor(2).with_columns(VENUE - 6 * MS * (ROW == 9))
    assert only(audit(a=vendor(1), b=one_off), "venue_stamp_conflict").count == 1


@pytest.mark.parametrize(
    ("offset_ns", "cause"),
    [(4 * HOUR, "time_zone"), (-4 * HOUR, "time_zone"), (37 * SECOND, "tai"), (-37 * SECOND, "tai")],
)
def test_one_file_whose_clocks_are_a_zone_or_a_time_scale_apart_fails(offset_ns, cause):
    report = audit(a=vendor(1).with_columns(RECEIVED + offset_ns))
    (finding,) = in_the_way(report)
    assert (report.verdict, finding.code, finding.laid_to) == ("fail", "latency_offset", ("a",))
    assert (finding.evidence["cause"], finding.evidence["usual_ns"]) == (cause, offset_ns)
    assert finding.count == len(finding.rows().frame()) == EVENTS


@pytest.mark.parametrize(("step_ms", "verdict"), [(250, "fail"), (-250, "fail"), (3, "pass")])
def test_a_step_in_one_files_latency_is_a_problem_beyond_the_threshold(step_ms, verdict):
    report = audit({"late_tolerance": "1s"}, a=restamped(vendor(1, 300), ROW >= 400, RECEIVED + step_ms * MS))
    finding = only(report, "latency_step")
    assert (report.verdict, finding.count, len(finding.rows().frame())) == (verdict, 200, 200)
    assert finding.evidence["step_ns"] == pytest.approx(step_ms * MS, abs=MS / 5)


@pytest.mark.parametrize("step_ms", [15, -15])
def test_a_step_in_latency_is_placed_at_its_very_tick(step_ms):
    ticks = restamped(vendor(1, 30, ticks=market(events=4_000)), ROW >= 1_003, RECEIVED + step_ms * MS)
    finding = only(audit(a=ticks), "latency_step")
    assert finding.count == 4_000 - 1_003
    assert normalize_timestamp_to_ns(finding.evidence["at"], "ISO8601")[0] == ticks["exchange_time"][1_003]


def test_a_step_that_every_vendor_shows_is_laid_to_none():
    a, b = (vendor(seed).with_columns(VENUE - 250 * MS * (ROW >= 400)) for seed in (1, 2))
    report = audit(a=a, b=b)
    assert (report.verdict, blamed(report), only(report, "latency_step").vendors) == ("inconclusive", set(), ("a", "b"))


def test_latency_that_follows_the_load_is_no_clock():
    assert [finding.headline for seed in range(8) for finding in latency_findings(under_load(seed))] == []


@pytest.mark.parametrize("has_venue_stamp", [False, True])
@pytest.mark.parametrize("fault", CLOCK_FAULTS)
def test_a_vendors_own_file_explains_its_breaches_though_the_other_is_later(fault, has_venue_stamp):
    sound, harmed = (vendor(seed, has_venue_stamp=has_venue_stamp) for seed in (1, 2))
    report = audit(a=sound, b=CLOCK_FAULTS[fault](harmed))
    breach = only(report, "skew_breach")
    assert (blamed(report), breach.laid_to, report.wrong_clocks) == ({"b"}, ("b",), {"b"})
    assert breach.headline.startswith("b") and breach.evidence["cause"]
    assert (breach.remedy, report.acceptance) == (None, None)


def test_one_vendors_frozen_clock_does_not_excuse_anothers_delay():
    report = audit(a=vendor(1), b=CLOCK_FAULTS["frozen"](vendor(2)), c=vendor(3, 20))
    assert {each.laid_to: each.count for each in in_the_way(report)} == {("b",): 99, ("c",): EVENTS}


@pytest.mark.parametrize(
    ("harm", "code", "related"),
    [
        ([RECEIVED + 37 * SECOND], "clock_offset", {"skew_breach", "latency_offset"}),
        ([RECEIVED - HOUR, VENUE - HOUR], "clock_offset", {"skew_breach", "venue_stamp_conflict"}),
        ([RECEIVED - HOUR * (ROW >= 400)], "skew_breach", {"out_of_order", "latency_step", "negative_latency"}),
    ],
)
def test_one_fault_of_a_clock_is_one_problem(harm, code, related):
    (finding,) = in_the_way(audit(a=vendor(1), b=vendor(2).with_columns(harm), c=vendor(3)))
    assert (finding.code, finding.laid_to, {each.code for each in finding.related}) == (code, ("b",), related)


@pytest.mark.parametrize("early_ns", [24 * HOUR, 80 * MS])
def test_a_vendor_whose_two_clocks_are_both_early_does_not_make_the_other_late(early_ns):
    report = audit(a=vendor(1), b=vendor(2).with_columns(RECEIVED - early_ns, VENUE - early_ns))
    assert (report.verdict, blamed(report)) == ("fail", set())


def test_a_clock_that_leaves_and_comes_back_is_blamed_for_leaving():
    report = audit(a=vendor(1), b=restamped(vendor(2), STRETCH, RECEIVED - 30 * MS))
    assert "stepped by −30" in only(report, "skew_breach").headline


@pytest.mark.parametrize("late_ns", [20 * MS, 37 * SECOND])
def test_the_ticks_behind_a_stray_stamp_do_not_take_the_blame_for_anothers_fault(late_ns):
    stray = restamped(vendor(1, has_venue_stamp=False), ROW == 20, RECEIVED + 9_000 * HOUR)
    report = audit(a=stray, b=vendor(2).with_columns(RECEIVED + late_ns))
    assert {each.laid_to for each in report.all_findings if each.topic == "skew"} == {("b",)}


def test_a_burst_that_one_vendor_is_slow_to_work_off_is_not_the_others_frozen_clock():
    in_burst = ROW.is_between(200, 259)
    ticks = MARKET.with_columns(exchange_time=pl.lit(MARKET["exchange_time"][0]) + ROW * 7_000_003)
    ticks = ticks.with_columns(pl.when(in_burst).then(VENUE.filter(in_burst).max()).otherwise(VENUE))
    quick = ticks.with_columns(receive_time=VENUE + MS).drop("exchange_time")
    backlog_ns = pl.when(in_burst).then(ROW - 199).otherwise((ROW >= 260) * (360 - ROW).clip(0) * 0.6) * 6 * MS
    report = audit(a=quick, b=quick.with_columns(RECEIVED + backlog_ns.cast(pl.Int64) + 17))
    assert (blamed(report), report.wrong_clocks) == ({"b"}, set())


def test_a_venue_clock_that_is_ahead_of_both_vendors_spares_the_quicker():
    assert only(audit(a=vendor(1, -50), b=vendor(2, -30)), "skew_breach").laid_to == ("b",)


def test_no_latency_breaches_or_is_negative_by_less_than_the_steps_allow():
    latencies_ns = pl.Series(np.random.default_rng(1).integers(49 * MS, 49_900_000, EVENTS))
    cut_at_the_venue = MARKET.with_columns(VENUE // MS * MS, receive_time=VENUE + latencies_ns)
    report = audit({"max_latency": "50ms"}, a=cut_at_the_venue)
    assert report.passed and only(report, "latency_unchecked").severity == "note"
    report = audit(a=vendor(1).with_columns(RECEIVED // SECOND * SECOND))
    assert report.passed and "negative_latency" not in {finding.code for finding in report.all_findings}


def test_milliseconds_that_went_through_a_float_are_still_milliseconds():
    floats = MARKET.with_columns((VENUE // MS * MS).cast(pl.Float64).cast(pl.Int64))
    assert audit({"require": "100us"}, a=floats).precision_violation_count == EVENTS


def test_events_are_counted_once_however_many_pairs_see_them():
    report = audit(**{name: vendor(seed, 21 if name == "e" else 1) for seed, name in enumerate("abcde")})
    assert report.skew.too_far_in_words() == "600 of 600 events too far apart in time in the worst pair"


SOUND = {
    "both clocks": lambda: vendor(8, 1.5),
    "a receive clock": lambda: vendor(8, 1.5, has_venue_stamp=False),
    "the exchange": lambda: MARKET,
    "no ids": lambda: vendor(8, 1.5).drop("trade_id"),
    "milliseconds": lambda: vendor(8, 1.5).with_columns(VENUE // MS * MS, RECEIVED // MS * MS),
}
FAULTS = {
    **CLOCK_FAULTS,
    "none": lambda ticks: ticks,
    "late": lambda ticks: ticks.with_columns(RECEIVED + 50 * MS),
    "loses": lambda ticks: ticks.filter(ROW % 20 != 3),
    "venue stamps": lambda ticks: ticks.with_columns(VENUE - 40 * MS),
}


@settings(max_examples=10)
@given(st.sampled_from(list(FAULTS)), st.sampled_from(list(SOUND)), st.sampled_from("0cz"), st.booleans())
def test_adding_a_sound_vendor_changes_no_other_pair_and_lifts_no_problem(fault, kind, name, with_exchange):
    feeds = {"a": vendor(1), "d": FAULTS[fault](vendor(2))} | ({"venue": MARKET} if with_exchange else {})
    before, after = audit(**feeds), audit(**feeds, **{name: SOUND[kind]()})
    assert {names: after.pairs[names] for names in before.pairs} == before.pairs

    def problems(report):
        return {finding.code for finding in report.all_findings if finding.severity == "problem"}

    assert problems(before) <= problems(after)
    assert blamed(before) <= blamed(after) <= {"d"}


@pytest.mark.parametrize("others", [{}, {"exchange": MARKET}, {"exchange": MARKET, "c": vendor(2)}])
def test_a_coarse_receive_clock_falls_short_whichever_vendors_are_beside_it(others):
    report = audit({"require": "1us"}, a=vendor(1).with_columns(RECEIVED // MS * MS), **others)
    finding = only(report, "precision_shortfall")
    assert (finding.laid_to, finding.count, finding.evidence["grid_ns"]) == (("a",), EVENTS, MS)
    assert len(finding.rows().frame()) == EVENTS


def test_a_clock_that_the_user_set_aside_is_not_held_to_the_requirement():
    coarse = vendor(1).with_columns(RECEIVED // MS * MS)
    assert audit({"require": "1us", "time": "exchange_time"}, a=coarse).passed
