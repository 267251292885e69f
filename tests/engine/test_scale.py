"""Generated feeds with known truth, in memory and spilled."""

import gc
import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tsrecon import reconcile
from tsrecon.engine import ranked
from tsrecon.export.tables import write_ticks
from tsrecon.feeds.formats import delimited, windows
from tsrecon.matching import measuring
from tsrecon.report import frames
from tsrecon.tape import reading


def generate(shared, folder, *options):
    subprocess.run([sys.executable, shared / "bench/make_feeds.py", folder, "--ticks", "240000", *options], check=True)
    truth = json.loads((folder / "truth.json").read_text())
    return [folder / name for name in truth["files"]], truth


@pytest.fixture(scope="module")
def feeds(shared, tmp_path_factory):
    return generate(shared, tmp_path_factory.mktemp("feeds"))


def assert_true(report, truth):
    for table in ("feeds", "pairs"):
        found = report.to_dict()[table]
        assert [{name: row[name] for name in truth[table][0]} for row in found] == truth[table]


@pytest.mark.parametrize(
    "options", ["--keys text --format csv.gz", "--format parquet --vendors 4", "--symbols 20000 --seed 2"]
)
def test_results_match_the_generators_truth(shared, tmp_path, options):
    files, truth = generate(shared, tmp_path, *options.split())
    assert_true(reconcile(files), truth)


def test_spilling_chunk_size_and_threads_change_no_byte(feeds, monkeypatch):
    files, truth = feeds
    whole = reconcile(files)
    assert_true(whole, truth)
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 2**18)
    monkeypatch.setattr(measuring, "RUN_LENGTH", 20_000)
    monkeypatch.setattr(ranked, "MIN_IN_BUCKETS", 1_000)
    monkeypatch.setenv("TSRECON_THREADS", "3")
    spilled = reconcile(files, memory="2MiB")
    assert spilled._run.tape.spool.spilled_bytes > 5 * 10**6
    assert spilled.to_json() == whole.to_json()
    assert spilled.skew_observations.equals(whole.skew_observations)


def test_ticks_are_written_in_order_across_windows(feeds, tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "_MAX_WINDOW_TICKS", 30_000)
    files, truth = feeds
    write_ticks(reconcile(files, memory="2MiB"), tmp_path / "ticks.parquet")
    ticks = pl.read_parquet(tmp_path / "ticks.parquet")
    assert ticks.equals(ticks.sort("timestamp_ns", "arrival_index"))
    assert ticks["is_out_of_order"].sum() == sum(feed["out_of_order_count"] for feed in truth["feeds"])
    alpha = ticks.filter(vendor_id="alpha").sort("arrival_index")
    written = pl.read_csv(files[0], schema_overrides={"trade_id": pl.String})
    assert alpha.select("timestamp_ns", "event_key").rows() == written.select("timestamp", "trade_id").rows()


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="needs /proc to list open files")
def test_scratch_files_go_on_success_and_on_cancel(feeds, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def scratch():
        return [fd for fd in Path("/proc/self/fd").iterdir() if fd.exists() and str(tmp_path) in os.readlink(fd)]

    def cancel(stage, _):
        if stage == "Matching events":
            raise KeyboardInterrupt

    report = reconcile(feeds[0], memory="2MiB")
    assert scratch()
    assert not list(tmp_path.iterdir())
    del report
    with pytest.raises(KeyboardInterrupt):
        reconcile(feeds[0], memory="2MiB", progress=cancel)
    gc.collect()
    assert not scratch()


def test_a_large_file_that_changes_is_not_read_again_as_if_it_had_not(feeds, tmp_path, monkeypatch):
    monkeypatch.setattr(windows, "KEPT_FILE_BYTES", 0)
    path = tmp_path / "a.csv"
    path.write_bytes(feeds[0][0].read_bytes())
    report = reconcile([path])
    path.write_text("timestamp\n")
    with pytest.raises(ValueError, match="has changed"):
        _ = report.normalized_ticks


def test_a_file_that_is_cut_short_in_the_middle_of_a_pass_is_refused(feeds, tmp_path, monkeypatch):
    """Were it mapped, the process would end here."""
    path = tmp_path / "a.csv"
    path.write_bytes(feeds[0][0].read_bytes())
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 2**18)
    split_rows, sizes = delimited.split_rows, []

    def cutting(size, *others):
        sizes.append(size)
        if size > 2**17:
            os.truncate(path, 10)
        return split_rows(size, *others)

    monkeypatch.setattr(delimited, "split_rows", cutting)
    with pytest.raises(ValueError, match="has changed"):
        reconcile([path])
    assert max(sizes) > 2**17


def test_a_file_that_changes_while_its_last_piece_is_read_is_refused(feeds, tmp_path, monkeypatch):
    path = tmp_path / "a.csv"
    path.write_bytes(feeds[0][0].read_bytes())
    tally_lanes = reading._tally_lanes

    def appending(*arguments):
        with path.open("ab") as file:
            file.write(b"\n")
        return tally_lanes(*arguments)

    monkeypatch.setattr(reading, "_tally_lanes", appending)
    with pytest.raises(ValueError, match="has changed"):
        reconcile([path])


def test_rows_that_a_file_has_lost_under_its_old_size_and_time_are_refused(feeds, tmp_path, monkeypatch):
    monkeypatch.setattr(windows, "KEPT_FILE_BYTES", 0)
    path, data = tmp_path / "a.csv", feeds[0][0].read_bytes()
    path.write_bytes(data)
    report, before = reconcile([path]), path.stat()
    path.write_bytes(data[:-2000] + data[-2000:].replace(b"\n", b" "))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(ValueError, match="has changed"):
        _ = report.normalized_ticks


def test_a_cached_kernel_follows_a_change_to_an_inlined_function_in_another_file(tmp_path):
    (tmp_path / "outer.py").write_text(
        "from tsrecon.engine.kernels import kernel\nfrom inner import part\n"
        "print(kernel(lambda count: part(count))(10**6))"
    )
    answers = []
    for addend in (1, 22):
        (tmp_path / "inner.py").write_text(
            f"from tsrecon.engine.kernels import inlined\nADDEND = {addend}\n@inlined\ndef part(n): return n + ADDEND"
        )
        answers.append(int(subprocess.check_output([sys.executable, tmp_path / "outer.py"])))
    assert answers == [1_000_001, 1_000_022]
