"""Columns come back from a spool as they went in, however few bytes they were kept in."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tsrecon.engine.spool import Spool

EDGES = [edge for bits in (7, 8, 15, 16, 31, 32) for edge in (2**bits - 1, 2**bits, -(2**bits), -(2**bits) - 1)]
VALUES = st.sampled_from([0, 1, -1, -(2**63), 2**63 - 1, *EDGES])
BUDGETS = st.sampled_from([0, 2**40])


@given(st.lists(VALUES, max_size=4), BUDGETS)
def test_a_narrow_column_gives_its_own_values_and_type(values, budget):
    kept = Spool(budget).put_narrow(np.array(values, np.int64))
    assert (kept.read().tolist(), kept.read().dtype, len(kept)) == (values, np.int64, len(values))
    assert kept.read(1, 3).tolist() == values[1:3]
    backwards = kept.take(np.arange(len(values))[::-1])
    assert (backwards.tolist(), backwards.dtype) == (values[::-1], np.int64)


@pytest.mark.parametrize(("values", "bytes_each"), [((7, 7), 0), ((0, 255), 1), ((0, 256), 2), ((0, 2**32 - 1), 4)])
def test_a_narrow_column_takes_only_the_bytes_that_it_needs(values, bytes_each):
    spool = Spool(0)
    spool.put_narrow(np.array(values * 4, np.int64))
    assert spool.spilled_bytes == 8 * bytes_each


@given(VALUES, st.lists(st.integers(0, 255) | st.integers(0, 70_000), max_size=4), st.sampled_from([1, 64]), BUDGETS)
def test_values_that_lie_close_together_come_back_whatever_bits_they_share(start, steps, stride, budget):
    values = [min(start + step * stride, 2**63 - 1) for step in steps]
    kept = Spool(budget).put_narrow(np.array(values, np.int64), shared_bits=6)
    assert kept.read().tolist() == kept.narrow.read().tolist() == values
    assert kept.narrow.read().dtype == kept.narrow.dtype
    assert kept.take(np.s_[::-1]).tolist() == values[::-1]


def test_prices_with_the_same_decimals_are_kept_without_them():
    spool = Spool(0)
    spool.put_narrow(np.array([6_700_000 * 64 + 2, 6_765_535 * 64 + 2] * 4), shared_bits=6)
    assert spool.spilled_bytes == 8 * 2


def test_whole_prices_from_zero_up_are_copied_as_they_were_given():
    values = [0, 200 * 64, 3 * 64]
    assert Spool(0).put_narrow(np.array(values), shared_bits=6).narrow.read().tolist() == values


def test_arrays_that_are_packed_side_by_side_do_not_overlap(monkeypatch):
    monkeypatch.setattr("tsrecon.engine.spool._ARENA_BYTES", 2**11)
    spool, columns = Spool(2**40), [list(range(size, 2 * size)) for size in range(1, 100)]
    kept = [spool.put(np.array(column, np.int64), np.uint16) for column in columns]
    assert [each.read().tolist() for each in kept] == columns
