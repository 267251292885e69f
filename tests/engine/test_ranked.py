"""Counts and quantiles are those of a sorted list, however the values are kept."""

from bisect import bisect_right
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tsrecon.engine import ranked
from tsrecon.engine.buckets import Buckets
from tsrecon.engine.ranked import Ranked, sorted_part
from tsrecon.engine.spool import Spool

NEAR = st.integers(-9, 9) | st.integers(-70_000, 70_000) | st.sampled_from([-(2**31), 2**31 - 1])
RUNS = st.lists(st.lists(NEAR) | st.lists(NEAR | st.integers(-(2**63), 2**63 - 1)), max_size=4)


@given(RUNS, st.integers(-10, 2**64) | NEAR, st.integers(0, 3), st.sampled_from([1, 5, 10**6]))
def test_ranks_over_runs_on_disk_are_exact(runs, limit, zeros, fewest_in_buckets):
    spool = Spool(0)
    with patch.object(ranked, "MIN_IN_BUCKETS", fewest_in_buckets):
        found = Ranked((sorted_part(np.array(run, np.int64), spool) for run in runs), zeros=zeros)
    values = sorted([0] * zeros + [value for run in runs for value in run])
    assert [found.nth(rank + 1) for rank in range(found.count)] == values
    assert found.at_most([limit, -limit]) == [bisect_right(values, limit), bisect_right(values, -limit)]
    assert found.beyond(limit) == sum(abs(value) > limit for value in values)


SHAPES = {
    "long tails": lambda rng, count: rng.standard_cauchy(count) * 3e5,
    "one value": lambda rng, count: np.full(count, -7),
    "whole milliseconds": lambda rng, count: rng.integers(-2, 4, count) * 10**6,
    "every int32": lambda rng, count: rng.integers(-(2**31), 2**31, count),
    "two clusters": lambda rng, count: rng.integers(0, 900, count) + (rng.random(count) < 0.2) * 2 * 10**9,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_many_values_in_buckets_rank_as_a_sort_does(shape):
    rng = np.random.default_rng(3)
    parts = [(SHAPES[shape](rng, 110_000) + shift).clip(-(2**31), 2**31 - 1).astype(np.int64) for shift in (0, 5_000)]
    values = np.sort(np.concatenate(parts))
    runs = [sorted_part(part, Spool(2**30)) for part in parts]
    assert all(isinstance(run, Buckets) for run in runs)
    found, ranks = Ranked(runs), [1, 2, len(values) - 1, len(values), *rng.integers(1, len(values), 30).tolist()]
    wanted = [int(values[rank - 1]) for rank in ranks]
    assert [found.nth(rank) for rank in ranks] == wanted
    limits = [value + step for value in wanted for step in (-1, 0, 1)]
    assert found.at_most(limits) == values.searchsorted(limits, "right").tolist()
