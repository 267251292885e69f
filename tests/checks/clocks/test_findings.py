"""Faults of known size, planted in calm feeds, and things that only look like faults."""

import json

import numpy as np
import pytest

from tests.checks.clocks.simulator import HOUR, OPEN_NS, SECOND, calm, clean, clock_findings, faulty, instant, score
from tsrecon import reconcile

MS = 1_000_000


def only(session):
    (finding,) = clock_findings(session.audit())
    return finding


@pytest.mark.parametrize("vendor", ["alpha", "bravo", "charlie"])
def test_a_third_feed_names_the_vendor_that_stepped(vendor):
    session = calm(events=20_000)
    session.step(vendor, HOUR, -12 * MS)
    finding = only(session)
    assert (finding.code, finding.severity, finding.vendors) == ("clock_step", "note", (vendor,))
    assert finding.evidence["step_ns"] == pytest.approx(-12 * MS, abs=30_000)
    first = int(np.searchsorted(session.times, HOUR))
    reference = session.stamps(finding.evidence["against"])
    assert [instant(finding.evidence[name]) for name in ("last_before", "at")] == reference[
        first - 1 : first + 1
    ].tolist()
    others = " and ".join(sorted(set(session.lags) - {vendor}))
    assert finding.message == f"{vendor}'s stamps stepped by −12 ms at 15:30:00 UTC. {others} agree."


def test_two_feeds_cannot_tell_which_side_moved():
    session = calm(vendors=2)
    session.step("alpha", HOUR, 12 * MS)
    finding = only(session)
    assert finding.vendors == ("alpha", "bravo")
    assert finding.evidence["step_ns"] == pytest.approx(-12 * MS, rel=0.01)
    assert "cannot tell which side moved" in finding.message


def test_two_against_two_names_no_one():
    session = calm(vendors=4)
    for vendor in ("charlie", "delta"):
        session.step(vendor, HOUR, 12 * MS)
    assert sorted(finding.vendors for finding in clock_findings(session.audit())) == [
        ("alpha", "charlie"), ("alpha", "delta"), ("bravo", "charlie"), ("bravo", "delta"),
    ]  # fmt: skip


def test_a_step_and_the_drift_after_it_make_one_ticket():
    session = calm()
    session.step("charlie", HOUR // 2, 12 * MS)
    session.drift("charlie", HOUR // 2, 3.1)
    findings = {finding.code: finding for finding in clock_findings(session.audit())}
    assert findings["clock_drift"].evidence["ppm"] == pytest.approx(3.1, abs=0.015)
    assert abs(instant(findings["clock_drift"].evidence["from"]) - instant(findings["clock_step"].evidence["at"])) < MS
    assert "and have drifted at +3.1 ppm" in findings["clock_step"].message
    assert list(findings) == ["clock_step", "clock_drift"]
    assert findings["clock_drift"].message.startswith("On top of the step, charlie's drift had added +")


def test_the_rows_of_a_step_are_the_events_until_the_next_in_order():
    session = calm()
    session.step("bravo", HOUR // 2, 12 * MS)
    session.step("bravo", HOUR, -12 * MS)
    finding = next(each for each in clock_findings(session.audit()) if each.evidence["step_ns"] > 0)
    expected = np.flatnonzero((session.times >= HOUR // 2) & (session.times < HOUR)) + 1
    assert finding.count == len(expected)
    assert finding.rows().frame()["event_key"].to_list() == list(map(str, expected))


def test_different_vendors_faults_are_kept_apart():
    session = calm(vendors=4, events=5_000)
    session.step("alpha", HOUR // 2, 3 * MS)
    session.step("delta", 3 * HOUR // 2, 3 * MS)
    session.drift("bravo", 0, -2.0)
    assert score(session) == ([], [])


def test_a_clock_that_drifts_and_is_set_back_has_one_drift_and_many_steps():
    session = calm(events=5_000)
    session.drift("bravo", 0, 5.0)
    for number in range(1, 6):
        session.step("bravo", number * HOUR // 3, -6 * MS)
    assert score(session) == ([], [])
    assert len(clock_findings(session.audit())) == 6


def test_a_drift_may_start_and_stop():
    session = calm(length_ns=6 * HOUR, events=5_000)
    session.drift("alpha", 2 * HOUR, 1.0, 3 * HOUR)
    evidence = only(session).evidence
    assert evidence["ppm"] == pytest.approx(1, rel=0.05)
    assert [instant(evidence[end]) - OPEN_NS for end in ("from", "to")] == pytest.approx([2 * HOUR, 3 * HOUR], rel=0.02)


def test_drift_between_millisecond_feeds_is_no_staircase():
    session = calm(length_ns=HOUR)
    session.grids = dict.fromkeys(session.lags, MS)
    session.drift("bravo", 0, 1.0)
    assert score(session) == ([], [])


@pytest.mark.parametrize("vendor", ["alpha", "charlie"])
@pytest.mark.parametrize("size_ns", [HOUR, -HOUR])
def test_a_change_of_daylight_saving_is_placed_by_the_other_feeds(vendor, size_ns):
    session = calm(length_ns=4 * HOUR)
    session.step(vendor, 3 * HOUR, size_ns)
    assert score(session) == ([], [])
    assert "daylight saving" in only(session).message


@pytest.mark.parametrize(
    ("date", "size_ns", "cause"),
    [
        ("2024-03-01", -5 * HOUR, "time_zone"),
        ("2024-03-01", 23 * HOUR // 4, "time_zone"),
        ("2024-03-01", 37 * SECOND, "tai"),
        ("2024-03-01", 18 * SECOND, "gps"),
        ("2016-12-30", 36 * SECOND, "tai"),
        ("2013-06-03", 16 * SECOND, "gps"),
        ("2013-06-03", 37 * SECOND, None),
        ("2024-03-01", 20 * 60 * SECOND, None),
    ],
)
def test_an_offset_is_named_only_if_it_was_a_usual_one_on_that_date(date, size_ns, cause):
    session = calm(events=30)
    session.open_ns = instant(f"{date}T14:30:00Z")
    session.offset("alpha", size_ns)
    report = session.audit()
    found = [(each.severity, each.vendors, each.evidence["cause"], each.count) for each in clock_findings(report)]
    assert found == ([("problem", ("alpha",), cause, 30)] if cause else [])
    for finding in clock_findings(report):
        assert finding.evidence["offset_ns"] == pytest.approx(size_ns, abs=MS)
        assert len(finding.rows().frame()) == 30
    assert report.pairs["alpha", "bravo"]["median_ns"] == pytest.approx(-size_ns, abs=MS), "never applied"


def test_stamps_centuries_apart_do_not_hide_a_step():
    session = calm()
    session.step("bravo", HOUR, 5 * MS)
    session.lags["alpha"][[3, 700]] = -9e18
    session.lags["bravo"][[700, 900]] = 7e18
    assert score(session) == ([], [])


def test_one_vendor_of_many_is_named_once():
    session = calm(vendors=12, events=600)
    session.step("v00", HOUR, 5 * MS)
    session.drift("v07", 0, 4.0)
    session.offset("v11", HOUR, "time_zone")
    assert score(session) == ([], [])
    assert len(clock_findings(session.audit())) == 3


LOOKALIKES = {
    "busy open": lambda t, s: 20 * MS * np.exp(-t / 400),
    "slow busy open": lambda t, s: 5 * MS * np.exp(-t / 1_800),
    "busy close": lambda t, s: 20 * MS * np.exp((t - 7_200) / 600),
    "open after a quiet hour": lambda t, s: 20 * MS * (t > 3_600) * np.exp(-np.abs(t - 3_600) / 300),
    "queue that builds and is flushed": lambda t, s: 20 * MS * (t < 3_600) * np.exp(-np.abs(t - 3_600) / 200),
    "stall": lambda t, s: (t > 3_600) * (3_800 - t).clip(0) * SECOND,
    "swell": lambda t, s: 5 * MS * np.exp(-(((t - 3_600) / 900) ** 2)),
    "tide": lambda t, s: MS * np.sin(t / 500),
    "delay that widens": lambda t, s: np.random.default_rng(1).exponential(t * 500 + 1),
    "delay that widens at once": lambda t, s: (t > 3_600) * np.random.default_rng(1).exponential(5 * MS, len(t)),
    "slow symbol": lambda t, s: 5 * MS * (s == 1),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_delay_is_not_a_clock(name):
    session = calm(events=5_000)
    session.lags["bravo"] += LOOKALIKES[name](session.times / SECOND, session.symbols)
    assert clock_findings(session.audit()) == []


@pytest.mark.parametrize("seed", range(4))
def test_delay_that_wanders_at_random_is_not_a_clock(seed):
    session = calm(events=3_000, seed=seed)
    memory = np.exp(-np.arange(2_000) / 400) / np.sqrt(200)
    session.lags["bravo"] += MS * np.exp(np.convolve(np.random.default_rng(seed).normal(size=4_999), memory, "valid"))
    assert clock_findings(session.audit()) == []


def test_one_ppm_for_an_hour_shows_through_more_jitter_than_it_adds_up_to():
    session = calm(events=20_000, length_ns=HOUR)
    session.lags = {vendor: 40 * lags for vendor, lags in session.lags.items()}
    session.drift("bravo", 0, 1.0)
    assert score(session) == ([], [])


def test_a_slow_symbol_that_takes_over_is_not_a_step():
    session = calm()
    is_rare = np.arange(len(session.times)) % 10 == 0
    session.symbols = ((session.times > HOUR) ^ is_rare).astype(int)
    session.lags["bravo"] += 5 * MS * session.symbols
    assert clock_findings(session.audit()) == []


@pytest.mark.parametrize(("events", "length_ns"), [(1, HOUR), (2, HOUR), (40, HOUR), (2_000, SECOND), (500, 1)])
def test_too_little_data_says_nothing(events, length_ns):
    session = calm(events=events, length_ns=length_ns)
    session.step("bravo", length_ns // 2, 5 * MS)
    session.drift("bravo", 0, 10.0)
    assert clock_findings(session.audit()) == []


@pytest.mark.parametrize("folder", ["bequant", "bequant-trades", "coinbase", "databento-es"])
def test_real_pairs_are_left_alone(shared, folder):
    report = reconcile(sorted((shared / "feeds" / "pairs" / folder).iterdir()))
    assert report.skew_pairs_evaluated and clock_findings(report) == []


def test_the_thread_count_does_not_show(monkeypatch):
    session, results = calm(events=40_000), []
    session.step("bravo", HOUR, MS)
    session.drift("bravo", HOUR, 2.0)
    for threads in ("1", "3"):
        monkeypatch.setenv("TSRECON_THREADS", threads)
        results.append(session.audit().to_json())
    assert results[0] == results[1]
    assert len(json.loads(results[0])["pairs"][0]["clock"]["steps"]) == 1


def test_nearly_all_planted_faults_are_found():
    sessions = [faulty(seed, most_events=5_000) for seed in range(18)]
    missed = [fault for session in sessions for fault in score(session)[0]]
    assert len(missed) <= 0.05 * sum(len(session.planted) for session in sessions), missed


def test_clean_runs_raise_nothing():
    assert [each.message for seed in range(18) for each in score(clean(seed, most_events=5_000))[1]] == []
