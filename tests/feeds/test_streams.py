"""Pipes and Arrow streams are read once, give the figures of a file, and are kept while their rows may be asked for."""

import gc
import io
import json
import os
import subprocess
import sys
import tempfile
import threading
import traceback

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet
import pytest

from tests.conftest import ROOT
from tests.store.tools import ANALYST, OPEN_NS, feed
from tsrecon import FeedError, Tick, reconcile
from tsrecon.batch.days import plan_days
from tsrecon.batch.runner import audit_day
from tsrecon.cli import main
from tsrecon.feeds.sources import MemorySource, gather_sources
from tsrecon.store.saved import Store

FEEDS = {"alpha": feed(), "bravo": feed(7_000_000)}


def figures(result):
    return {key: result[key] for key in ("verdict", "feeds", "pairs")}


@pytest.fixture(scope="module")
def of_files():
    result = reconcile({vendor: MemorySource(f"{vendor}.csv", data) for vendor, data in FEEDS.items()}).to_dict()
    assert (result["pairs"][0]["matched"], result["pairs"][0]["median_ns"]) == (40, 7_000_000)
    return figures(result)


def table(data):
    return pyarrow.csv.read_csv(io.BytesIO(data))


def pipes(folder, files):
    """One writer fills them, last first."""
    for name in files:
        os.mkfifo(folder / name)

    def write():
        for name in reversed(files):
            (folder / name).write_bytes(files[name])

    threading.Thread(target=write, daemon=True).start()
    return [folder / name for name in files]


def test_named_pipes_give_the_figures_of_files_in_whatever_order_they_are_written(tmp_path, of_files):
    assert figures(reconcile(pipes(tmp_path, FEEDS)).to_dict()) == of_files


def test_standard_input_is_audited_and_packed(tmp_path, of_files):
    (tmp_path / "bravo.csv").write_bytes(FEEDS["bravo"])
    pack = str(tmp_path / "pack.zip")
    words = ["audit", "alpha=-", tmp_path / "bravo.csv", "--json", "--report", pack, "--with-inputs"]
    (scratch := tmp_path / "scratch").mkdir()
    ended = subprocess.run(
        [sys.executable, "-m", "tsrecon", *words],
        input=FEEDS["alpha"],
        capture_output=True,
        cwd=ROOT,
        env=os.environ | {"TMPDIR": str(scratch)},
    )
    assert (ended.returncode, figures(json.loads(ended.stdout))) == (1, of_files)
    assert (main(["verify", pack]), list(scratch.iterdir())) == (0, [])


def test_no_output_replaces_the_file_behind_standard_input(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(feed())
    with path.open("rb") as file:
        command = [sys.executable, "-m", "tsrecon", "audit", "-", "--ticks", path]
        ended = subprocess.run(command, stdin=file, capture_output=True, cwd=ROOT)
    assert (b"is one of the inputs" in ended.stderr, path.read_bytes()) == (True, feed())


def test_one_pipe_serves_two_clocks(tmp_path):
    rows = "".join(f"{OPEN_NS + key},{OPEN_NS + key + 5},{key}\n" for key in range(9))
    (pipe,) = pipes(tmp_path, {"both": f"sent,seen,trade_id\n{rows}".encode()})
    report = reconcile({"a": pipe, "b": pipe}, time={"a": "sent", "b": "seen"})
    assert report.skew_observations["skew_ns"].tolist() == [5] * 9


def test_an_empty_pipe_is_refused(tmp_path):
    with pytest.raises(FeedError, match="empty"):
        reconcile(pipes(tmp_path, {"alpha": FEEDS["alpha"], "bravo": b""}))


def test_a_batch_reads_no_pipe(tmp_path):
    os.mkfifo(tmp_path / "2025-03-03")
    (tmp_path / "2025-03-04").write_bytes(feed(day=1))
    (tmp_path / "nightly.toml").write_text('inputs = ["alpha={date}"]')
    piped, filed = plan_days(tmp_path / "nightly.toml", {"from": "2025-03-03", "to": "2025-03-04"})
    assert "reads no pipe" in audit_day(piped, {}).error
    assert audit_day(filed, {}).record


STREAMS = {
    "table": lambda rows: rows,
    "batch": lambda rows: rows.to_batches()[0],
    "reader": lambda rows: rows.to_reader(max_chunksize=7),
    "dataset": pyarrow.dataset.dataset,
    "scanner": lambda rows: pyarrow.dataset.dataset(rows).scanner(),
    "duckdb": duckdb.from_arrow,
}


@pytest.mark.parametrize("kind", STREAMS)
def test_an_arrow_stream_gives_the_figures_of_a_file(kind, of_files):
    report = reconcile({vendor: STREAMS[kind](table(data)) for vendor, data in FEEDS.items()})
    assert figures(report.to_dict()) == of_files


def test_a_databases_types_are_read_exactly():
    query = """
        select '2025-03-03 14:30:00.000000001'::timestamp_ns as timestamp, 'IBM'::enum('IBM') as symbol,
            12345678901234567890123::hugeint as trade_id, 0.1::decimal(9, 4) as price,
            interval 1 month as tenor, uuid() as session, [1] as flags, {'a': 1} as extra, '\\xff'::blob as raw
    """
    ticks = reconcile(duckdb.sql(query), zone="UTC").normalized_ticks
    assert ticks[["timestamp_ns", "symbol", "event_key"]].values.tolist() == [
        [OPEN_NS, "IBM", "12345678901234567890123"]
    ]


def test_a_time_of_day_may_be_an_interval():
    times = "values (interval '14:30:00.000001'), (null), (interval '1 month 14:30:01'), (interval '14:30:02')"
    report = reconcile(duckdb.sql(f"from ({times}) t(time)"), zone="UTC", date="2025-03-03")
    assert report.normalized_ticks["timestamp_ns"].tolist() == [OPEN_NS + 999, OPEN_NS + 1_999_999_999]


@pytest.mark.parametrize("zone", ["+05:30", "-03:30", "+09:00"])
def test_a_timestamps_zone_may_be_a_fixed_offset(zone, tmp_path):
    rows = pa.table({"timestamp": pa.array([OPEN_NS], pa.timestamp("ns", zone))})
    pyarrow.parquet.write_table(rows, tmp_path / "a.parquet")
    assert reconcile([rows, tmp_path / "a.parquet"]).normalized_ticks["timestamp_ns"].tolist() == [OPEN_NS] * 2


def test_a_stream_is_saved_and_its_copy_goes_with_the_report(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    report = reconcile({vendor: table(data).to_reader() for vendor, data in FEEDS.items()})
    breach = next(finding for finding in report.findings if finding.code == "skew_breach")
    assert len(breach.rows().frame(5)) == 5
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 2
    store, result = Store(), report.to_json()
    run = store.save(report, ANALYST)
    del report, breach
    gc.collect()
    assert list(tmp_path.iterdir()) == []
    assert store.recompute(run).to_json() == result


def test_a_stream_that_fails_midway_never_gives_a_part():
    rows = table(feed())

    def batches():
        yield from rows.to_batches()
        raise ConnectionError("the server went away")

    with pytest.raises(FeedError, match=r"alpha: its rows cannot be read \(.*the server went away"):
        gather_sources({"alpha": pa.RecordBatchReader.from_batches(rows.schema, batches())})


@pytest.mark.parametrize("nothing", [[], (), iter([]), table(feed())[:0], table(feed())[:0].to_pandas()])
def test_a_vendor_with_no_ticks_does_not_vanish(nothing):
    with pytest.raises(FeedError, match=r"^b: "):
        reconcile({"a": [Tick("1", "a", "X", OPEN_NS, "NANOSECONDS")], "b": nothing})


def test_a_lone_column_is_refused():
    with pytest.raises(FeedError, match="Give a table of rows"):
        reconcile(pa.chunked_array([[OPEN_NS]]))


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ann:hunter2@db/ticks",
        "postgresql://ann:p@ss/ hunter2@db/ticks",
        "host=db password='it\\'s hunter2' user=ann",
        "password=p@hunter2",
        "Pwd={a;hunter2};Uid=ann",
        "db?sslpassword=hunter2",
        "access_token=hunter2",
        '{"password": "a\\"hunter2"}',
    ],
)
def test_a_drivers_error_is_quoted_without_its_password(address):
    class Unreachable:
        def __arrow_c_stream__(self, requested_schema=None):
            raise RuntimeError(f"cannot connect to {address}")

    with pytest.raises(ValueError, match="cannot connect to") as caught:
        reconcile({"a": Unreachable()})
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
