"""The one test of a grid, and the feeds whose sound parts look like a coarse grid by chance."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.checks.building import HIGHEST, LOWEST, MS, OPEN_NS, SECOND, US, audit, codes, only
from tests.checks.precision.test_timers import arrivals
from tsrecon.checks.precision.grid import Grid
from tsrecon.engine.kernels import compiling

ROWS = np.arange(3_000)


def audited(ns, require, **columns):
    return audit({"a": pl.DataFrame({"timestamp": ns, **columns})}, unit="ns", require=require, compiled=True)


@settings(max_examples=60)
@given(st.integers(1, 60 * SECOND), st.integers(0, 60 * SECOND), st.lists(st.integers(LOWEST // 2, HIGHEST // 2)))
def test_a_grid_holds_the_stamps_that_leave_its_phase_as_their_remainder(step_ns, phase_ns, values):
    grid = Grid(step_ns, phase_ns % step_ns)
    ns = [*values, *(value // step_ns * step_ns + grid.phase_ns + near for value in values for near in (0, 1, 64))]
    for compiled in (False, True):
        with compiling(compiled):
            assert grid.holds(np.array(ns, np.int64)).tolist() == [each % step_ns == grid.phase_ns for each in ns]


@pytest.mark.parametrize("step_ns", [100, 250, 500])
@pytest.mark.parametrize("is_coarse", [ROWS % 3 == 0, ROWS // 600 == 2], ids=["a venue", "a period"])
def test_a_part_of_a_feed_on_a_clock_that_just_meets_the_requirement_passes(step_ns, is_coarse):
    ns = np.where(is_coarse, arrivals(3_000) // step_ns * step_ns, arrivals(3_000))
    assert not codes(audited(ns, f"{step_ns}ns", venue=np.where(ROWS % 3, "N", "K")))


def test_five_round_stamps_are_padding_among_nanoseconds_and_chance_on_a_100_ns_clock():
    ns = arrivals(3_000) // 10 * 10 + 7
    ns[1_000:1_005] = ns[1_000:1_005] // US * US
    assert only(audited(ns, None), "padded_precision").count == 5
    ns[1_005:1_010] = ns[1_005:1_010] // US * US + 300
    assert not codes(audited(ns, None))


def test_a_symbol_that_is_sent_on_a_schedule_is_no_coarse_clock():
    is_snapshot = ROWS % 5 == 0
    ns = np.where(is_snapshot, OPEN_NS + ROWS // 5 * SECOND + 123_456_789, arrivals(3_000))
    assert audited(np.sort(ns), "1us", symbol=np.where(is_snapshot, "INDEX", "A")[ns.argsort()]).passed


def test_a_busy_period_in_which_every_step_has_ticks_is_no_schedule():
    ns = arrivals(3_000, mean_ns=2 * MS)
    ns[1_000:1_600] = ns[1_000:1_600] // (5 * MS) * 5 * MS + 37
    finding = only(audited(ns, "1ms"), "precision_shortfall")
    assert (finding.count, finding.evidence["grid_ns"]) == (600, 5 * MS)


def test_a_real_millisecond_feed_that_is_polled_twice_a_second_meets_a_millisecond(shared):
    assert audit([shared / "feeds/histdata/eurusd-20200101.csv"], require="1ms").passed


def test_a_coarse_venue_that_trades_in_bursts_takes_no_tick_from_its_neighbours():
    is_coarse = ROWS // 30 % 2 == 0
    ns = np.where(is_coarse, arrivals(3_000) // (10 * MS) * 10 * MS, arrivals(3_000) // MS * MS)
    finding = only(audited(ns, "1ms", venue=np.where(is_coarse, "K", "N")), "precision_shortfall")
    assert finding.message.endswith("on 1,500 of 3,000 ticks (50%), on venue K.")


def test_two_faults_on_different_grids_are_both_counted():
    ns, is_coarse_venue = arrivals(3_000) // 10 * 10 + 7, ROWS % 4 == 0
    ns[is_coarse_venue] = ns[is_coarse_venue] // (5 * US) * 5 * US
    ns[2_000:2_100] = ns[2_000:2_100] // (20 * MS) * 20 * MS + 11
    report = audited(ns, "1us", venue=np.where(is_coarse_venue, "K", "N"))
    assert report.precision_violation_count == 750 + 100 - 25


def test_rows_that_are_padded_in_one_file_of_many_are_found_there():
    ns = arrivals(12_000) // 10 * 10 + 7
    ns[:400:4] = ns[:400:4] // MS * MS
    frames = [pl.DataFrame({"timestamp": part}) for part in np.split(ns, [400])]
    assert only(audit({"a": frames}, compiled=True), "padded_precision").count == 100


def test_hundreds_of_files_that_each_add_their_own_constant_all_fall_short():
    days = np.split(arrivals(260 * 40) // MS * MS, 260)
    frames = [pl.DataFrame({"timestamp": ns + 1 + 3_001 * day}) for day, ns in enumerate(days)]
    finding = only(audit({"a": frames}, require="500us", compiled=True), "precision_shortfall")
    assert (finding.count, finding.evidence["grid_ns"]) == (260 * 40, MS)


def test_one_fine_stamp_that_no_sample_holds_sets_the_grid():
    ns = arrivals(60_000) // MS * MS
    ns[75] += 250 * US
    assert audited(ns, None).feeds["a"]["grid_ns"] == 250 * US
