"""Rows are grouped as a stable sort by `bisect` would group them."""

from bisect import bisect_right

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tsrecon.engine.partitioning import by_range

VALUES = st.integers(-3, 3) | st.sampled_from([-(2**63), 2**63 - 1])


@settings(max_examples=60)
@given(st.lists(VALUES, min_size=8), st.sets(VALUES).map(sorted))
def test_each_value_goes_to_the_range_that_its_edge_starts(values, edges):
    order, bounds = by_range(np.array(values, np.int64), np.array(edges, np.int64))
    ranges = [bisect_right(edges, value) for value in values]
    assert order.tolist() == sorted(range(len(values)), key=ranges.__getitem__)
    assert np.diff(bounds).tolist() == [ranges.count(each) for each in range(len(edges) + 1)]
