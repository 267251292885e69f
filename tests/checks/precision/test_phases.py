"""Timers that keep to no one grid, and sound feeds that keep to one by a schedule or an auction."""

import numpy as np
import pytest

from tests.checks.building import MS, OPEN_NS, SECOND, US, codes, only
from tests.checks.precision.test_timers import TIMER_NS, arrivals, audited

COUNT = 1_500


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def assert_all_on_step(report, step_ns):
    assert report.feeds["a"]["grid_ns"] == pytest.approx(step_ns, rel=1e-4)
    assert report.precision_violation_count == COUNT


@pytest.mark.parametrize("mean_ns", [5 * MS, 200 * MS, 5 * SECOND])
@pytest.mark.parametrize(("step_ns", "unit_ns"), [(4 * MS, 1), (10 * MS, US), (TIMER_NS, 100)])
def test_a_timer_is_found_though_its_rate_is_steered(rng, step_ns, unit_ns, mean_ns):
    elapsed_ns = (arrivals(COUNT, mean_ns) - OPEN_NS) // step_ns * step_ns
    polls_ns = np.arange(200) * 64 * SECOND
    errors_ns = np.interp(elapsed_ns, polls_ns, np.cumsum(rng.normal(12, 1, 200)) * 64 * US).astype(np.int64)
    ns = (OPEN_NS + elapsed_ns + errors_ns) // unit_ns * unit_ns
    assert_all_on_step(audited(ns, "1ms", np.zeros(COUNT, int)), step_ns)


@pytest.mark.parametrize("mean_ns", [MS // 3, 200 * MS])
def test_a_running_counter_is_no_precision(mean_ns):
    assert_all_on_step(audited(arrivals(COUNT, mean_ns) // MS * MS + np.arange(COUNT) % 1_000, "1us"), MS)


def test_milliseconds_with_any_last_three_digits_do_not_pass(rng):
    assert audited(np.sort(arrivals() // MS * MS + rng.integers(0, 1_000, COUNT)), "1us").verdict == "inconclusive"


@pytest.mark.parametrize("by_symbol", [False, True])
def test_every_tick_is_counted_though_the_phase_varies(rng, by_symbol):
    symbols = rng.integers(0, 30, COUNT)
    phases_ns = rng.integers(0, MS, 30)[symbols if by_symbol else np.arange(COUNT) // 50]
    assert_all_on_step(audited(arrivals() // MS * MS + phases_ns, "1us", symbols), MS)


@pytest.mark.parametrize("fine", [5, 100])
def test_fine_ticks_among_padded_ones_are_not_counted(fine):
    ns = arrivals()
    ns[fine:] = ns[fine:] // MS * MS
    assert audited(ns, "1us").precision_violation_count == COUNT - fine


@pytest.mark.parametrize(("unit_ns", "jitter_ns"), [(1, 40 * US), (US, 3 * US)])
def test_a_fine_clock_is_not_blamed_for_being_read_on_some_beats_of_a_timer(rng, unit_ns, jitter_ns):
    beats_ns = np.unique(arrivals() // (100 * MS)) * 100 * MS
    ns = (beats_ns + rng.integers(0, jitter_ns, len(beats_ns))) // unit_ns * unit_ns
    assert audited(ns, "1us").precision_violation_count == 0


@pytest.mark.parametrize("jitter", [0.25, 0.4, 0.8, 3])
@pytest.mark.parametrize(("period_ns", "unit_ns"), [(100 * MS, MS), (SECOND, MS), (100 * MS, US)])
def test_punctual_snapshots_pass(rng, period_ns, unit_ns, jitter):
    ns = OPEN_NS + np.arange(6_000) * period_ns + rng.exponential(jitter, 6_000).astype(np.int64) * unit_ns
    assert audited(ns, f"{unit_ns}ns").verdict == "pass"


def test_punctual_snapshots_of_several_symbols_have_no_counter(rng):
    ns = OPEN_NS + np.arange(COUNT) // 3 * SECOND + rng.exponential(0.4, COUNT).astype(np.int64) * MS
    assert audited(np.sort(ns), "1ms").verdict == "pass"


def test_punctual_snapshots_that_skip_beats_are_unconfirmed(rng):
    beats_ns = np.unique(arrivals() // (100 * MS)) * 100 * MS
    ns = beats_ns + rng.exponential(0.4, len(beats_ns)).astype(np.int64) * MS
    assert audited(ns, "1ms").verdict == "inconclusive"


@pytest.mark.parametrize("coarse", [40, 300])
def test_punctual_snapshots_do_not_hide_a_coarse_symbol(rng, coarse):
    snapshots = OPEN_NS + np.arange(COUNT) * 100 * MS + rng.exponential(0.4, COUNT).astype(np.int64) * MS
    ns = np.concatenate([snapshots, arrivals(coarse) // (10 * MS) * 10 * MS])
    order = np.argsort(ns)
    assert audited(ns[order], "1ms", (order >= COUNT).astype(int)).precision_violation_count == coarse


def test_symbols_that_each_open_on_a_whole_second_pass(rng):
    opening = np.arange(30).repeat(20)
    ns = np.concatenate([OPEN_NS + opening * SECOND, arrivals(5_000)])
    symbols, order = np.concatenate([opening, rng.integers(0, 30, 5_000)]), np.argsort(ns)
    report = audited(ns[order], "1us", symbols[order])
    assert (report.verdict, codes(report)) == ("pass", set())


def test_many_symbols_on_the_same_few_seconds_are_unconfirmed(rng):
    ns = arrivals(5_000, 4 * MS)
    ns = np.sort(np.where(rng.random(5_000) < 0.04, ns // SECOND * SECOND, ns))
    assert audited(ns, "1us", rng.integers(0, 500, 5_000)).verdict == "inconclusive"


@pytest.mark.parametrize("count", [5, 20, 40])
def test_a_few_ticks_that_fit_the_system_timer_are_unconfirmed(count):
    ns = arrivals(count, 300 * SECOND)
    report = audited((ns // TIMER_NS * TIMER_NS + 1_234) // MS * MS, "1ms")
    assert "fit a timer" in only(report, "precision_unconfirmed").message
    assert audited(ns // MS * MS, "1ms").verdict == "pass"


@pytest.mark.parametrize("hertz", [1_024, 32_768])
def test_a_binary_timer_is_no_float(hertz):
    report = audited(OPEN_NS + (arrivals() - OPEN_NS) * hertz // SECOND * SECOND // hertz, "1us")
    assert_all_on_step(report, SECOND / hertz)
    assert "float_damage" not in codes(report)
