"""Quantiles by group, and windows of the clock, against sorted lists and plain division."""

from math import ceil

import numpy as np
import pytest

from tsrecon.checks.league.grouped_times import GroupedTimes
from tsrecon.checks.league.load import RateWindows
from tsrecon.engine import ranked
from tsrecon.engine.spool import Spool


@pytest.mark.parametrize("run_length", [50, 10**6])
def test_every_groups_quantiles_are_those_of_its_sorted_durations(run_length, monkeypatch):
    monkeypatch.setattr(ranked, "RUN_LENGTH", run_length)
    rng, thousandths = np.random.default_rng(1), np.array([1, 300, 500, 990, 1000])
    groups, ns = rng.integers(0, 60, 3_000), rng.lognormal(3, 4, 3_000).astype(np.uint64)
    times = GroupedTimes(60, Spool(0))
    for rows in np.split(np.arange(3_000), 10):
        times.add(groups[rows], ns[rows])
    by_group = [sorted(ns[groups == group].tolist()) for group in range(60)]
    found = times.quantiles(np.array([own.count(0) for own in by_group]), thousandths)
    assert found.tolist() == [[own[ceil(len(own) * each / 1000) - 1] for each in thousandths] for own in by_group]


@pytest.mark.parametrize(("days", "width_ns"), [(1, 10**8), (30, 10**9)])
def test_a_stamp_is_in_the_window_that_division_gives_and_a_stray_at_an_end(days, width_ns):
    first_ns, last_ns = -5 * width_ns - 1, days * 86_400 * 10**9
    windows = RateWindows.spanning(first_ns, last_ns)
    stamps_ns = np.array([-(2**62), first_ns, first_ns + 1, last_ns, 2**62])
    assert windows.index(stamps_ns).tolist() == [0, 0, 1, last_ns // width_ns + 6, last_ns // width_ns + 6]
