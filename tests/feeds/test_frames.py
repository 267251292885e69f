"""Frames and Parquet give what the same ticks give as text."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.feeds import helpers
from tests.tools import T0, audit, rejected, stamps
from tsrecon import NotStatedError, reconcile
from tsrecon.feeds.formats import parquet

NS = [T0, T0 + 2, T0 + 1]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"ts": NS}),
        pd.DataFrame({"ts": pd.array(NS, "Int64")}),
        pd.DataFrame({"ts": np.array(NS, object)}),
        pd.DataFrame({"when": pd.to_datetime(NS, utc=True).tz_convert("Asia/Tokyo")}),
        pd.DataFrame({"price": [1, 2, 3]}, index=pd.to_datetime(NS, utc=True)),
        pl.DataFrame({"ts": NS}),
        pl.DataFrame({"ts": NS}, schema={"ts": pl.UInt64}).lazy(),
        pl.DataFrame({"ts": [f" {ns} " for ns in NS]}),
        pl.DataFrame({"ts": [Decimal(ns).scaleb(-9) for ns in NS]}),
        pl.DataFrame({"ts": NS}).cast(pl.Datetime("ns", "America/Chicago")),
    ],
)
def test_no_nanosecond_is_lost(frame, tmp_path, both_ways):
    assert stamps(reconcile({"a": frame})) == NS
    if isinstance(frame, pl.DataFrame):
        frame.write_parquet(tmp_path / "a.parquet")
        report = reconcile([tmp_path / "a.parquet"])
        assert (stamps(report), report.out_of_order_count, report.vendors) == (NS, 1, ("a",))


def test_a_typed_column_keeps_its_unit_and_asks_for_its_zone():
    frame = pl.DataFrame({"ts": [1_700_000_000_123]}).cast(pl.Datetime("ms"))
    with pytest.raises(NotStatedError, match=r"2023-11-14T22:13:20\.123.*zone="):
        reconcile({"a": frame})
    report = reconcile({"a": frame}, zone="+01:00", unit="s")
    assert (stamps(report), report.tier_distribution) == ([1_699_996_400_123_000_000], {"MILLISECONDS": 1})


def test_nulls_and_null_markers_are_rejected_rows(both_ways):
    report = reconcile({"a": pl.DataFrame({"ts": [T0, None, 2**64 - 1, 0, T0]}, schema={"ts": pl.UInt64})})
    assert [line for line, _ in rejected(report)] == [2, 3, 4]


def test_float_columns_are_their_shortest_decimals_and_never_nanoseconds():
    assert stamps(reconcile({"a": pd.DataFrame({"ts": [1700000000.123]})})) == [1700000000123000000]
    with pytest.raises(ValueError, match="float cannot hold nanoseconds"):
        reconcile({"a": pd.DataFrame({"ts": [T0, None]})})
    with pytest.raises(ValueError, match="32-bit"):
        reconcile({"a": pd.DataFrame({"ts": np.array([1.7e9], np.float32)})})


@pytest.mark.parametrize(
    "keys", [[7, 0, -3, 10**18 + 1, None], [7.0, 0.0, -3.5, 2.0**40, None], ["007", "0", "a b", "x" * 40, None]]
)
def test_typed_keys_and_prices_match_their_text(keys, both_ways):
    prices = [0.1 + 0.2, 97000.01, 1e-8, 21.4, None]
    frame = pl.DataFrame({"ts": [T0] * 5, "symbol": ["é", "é", "B", "B", None], "trade_id": keys, "price": prices})
    text = frame.with_columns(pl.col("ts") + 5).write_csv().splitlines()
    source = audit(b=text).tape.inputs[0].plan.table.source
    pair = reconcile({"a": frame, "b": source}).pairs["a", "b"]
    assert [pair[name] for name in ("matched", "without_key_a", "conflicts", "min_ns", "max_ns")] == [5, 0, 0, 5, 5]


def test_changing_the_frame_afterwards_changes_no_report():
    frame = pd.DataFrame({"ts": NS, "trade_id": [1, 2, 3]})
    report = reconcile({"a": frame})
    frame.loc[0, "trade_id"] = 9
    ticks = report.normalized_ticks
    ticks.loc[0, "event_key"] = "changed"
    assert report.normalized_ticks["event_key"].tolist() == ["1", "3", "2"]


def test_a_column_that_would_spell_out_to_gigabytes_is_refused():
    symbols = pl.Series(["x" * 100_000]).cast(pl.Categorical).new_from_index(0, 6_000)
    with pytest.raises(ValueError, match="far too much text"):
        reconcile({"a": pl.DataFrame({"ts": [T0] * 6_000, "symbol": symbols})})


@pytest.mark.parametrize("group_rows", [1, 3, 7, 10, 11, 25, 47])
def test_each_row_of_a_parquet_file_is_read_once_whatever_its_groups(group_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "CHUNK_ROWS", 10)
    monkeypatch.setattr(parquet, "MAX_GROUP_ROWS", 10)
    ns = [T0 + n for n in range(47)]
    pd.DataFrame({"ts": ns}).to_parquet(tmp_path / "a.parquet", row_group_size=group_rows)
    tape = helpers.read([tmp_path / "a.parquet"])
    assert helpers.stamps(tape) == ns
    assert max(map(len, tape.blocks)) <= 10
