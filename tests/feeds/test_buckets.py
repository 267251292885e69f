"""Ticks in a bucket give what the same files give, and a bucket's faults never give a shorter file."""

import gzip
import hashlib
import io
import json
import pickle
import zipfile
from dataclasses import replace
from itertools import count

import pyarrow.csv
import pyarrow.parquet
import pytest

from tests.feeds.s3 import KEY_ID, SECRET, serving_s3
from tests.store.tools import ANALYST, contents, feed
from tsrecon import FeedError, TsreconError, reconcile
from tsrecon.batch.days import plan_days
from tsrecon.batch.runner import audit_day, run_batch
from tsrecon.cli import main
from tsrecon.export.pack.replay import ReplaySpec, recompute
from tsrecon.feeds.sources import MemorySource, bucket, gather_sources
from tsrecon.feeds.sources.gather import list_sources
from tsrecon.settings import Settings
from tsrecon.store.saved import Store


@pytest.fixture(scope="module")
def server():
    with pytest.MonkeyPatch.context() as monkeypatch, serving_s3(monkeypatch) as s3:
        yield s3


@pytest.fixture
def s3(server):
    server.backend.get_bucket("ticks").keys.clear()
    server.requests.clear()
    server.should_cut = lambda path: False
    return server


def lay_out(s3, folder, files):
    for key, data in files.items():
        s3.put(key, data)
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        (folder / key).write_bytes(data)


def parquet_without_symbol(data):
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(io.BytesIO(data)).drop_columns("symbol"), file := io.BytesIO())
    return file.getvalue()


def test_partitioned_folders_give_the_result_of_the_same_files(s3, tmp_path):
    files = {
        f"lake/{vendor}/symbol={symbol}/date=2025-03-03/part-0.parquet": parquet_without_symbol(feed(skew_ns))
        for vendor, skew_ns in (("alpha", 0), ("bravo", 7_000_000))
        for symbol in ("IBM", "BRK%2EB")
    }
    lay_out(s3, tmp_path, files | {"lake/alpha/_SUCCESS": b""})
    s3.put("lake/alpha/", b"")
    s3.put("lake/bravo_$folder$", b"")
    report = reconcile("s3://ticks/lake")
    assert report.skew_observations["skew_ns"].tolist() == [7_000_000] * 80
    assert set(report.skew_observations["symbol"]) == {"IBM", "BRK.B"}
    assert report.to_json() == reconcile(tmp_path / "lake").to_json()
    assert len(s3.downloads()) == 4


@pytest.mark.parametrize(
    "pattern",
    [
        "d/",
        "d/a/X/2025-03-03.csv",
        "d/*/X/*.csv",
        "d/**/2025-03-0[34].csv",
        "d/**",
        "d/?/*/2025-03-03.csv",
        "d/{vendor}/{symbol}/{date}",
        "d/{vendor}/Y/{date}.csv",
        "d/y[1]",
    ],
)
def test_a_pattern_finds_in_a_bucket_what_it_finds_on_a_disk(s3, tmp_path, pattern):
    names = [f"d/{vendor}/{symbol}/2025-03-0{day}.csv" for vendor in "ab" for symbol in "XY" for day in "34"]
    names += ["d/a/X/2025-03-03.csv.part2", "d/a/X/.late.csv", "d/.old/X/2025-03-03.csv", "d/y[1]/é +1.csv", "dd/z.csv"]
    lay_out(s3, tmp_path, dict.fromkeys(names, feed()) | {"d/README.md": b"About", "d/b/Y/2025-03-03.md5": b"0"})
    remote, local = (gather_sources(f"{top}/{pattern}") for top in ("s3://ticks", tmp_path))
    assert [(each.name, each.vendor, each.facts, each.sha256) for each in remote] == [
        (each.name, each.vendor, each.facts, each.sha256) for each in local
    ]


def test_a_listing_of_over_a_thousand_objects_is_whole_though_a_page_is_cut(s3):
    names = [f"{number:04}.csv" for number in range(1_050)]
    for name in names:
        s3.put(f"many/{name}", b"x")
    second_pages = count(1)
    s3.should_cut = lambda path: "continuation-token" in path and next(second_pages) == 1
    assert [source.name for source in list_sources("s3://ticks/many/*.csv")] == names
    assert sum("continuation-token" in request for request in s3.requests) == 2


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("s3://ticks/b.csv", "s3://ticks/b.csv: there is no such object"),
        ("s3://absent/a.csv", "s3://absent/a.csv: there is no such object"),
        ("s3://ticks/*.parquet", "no file matches"),
    ],
)
def test_what_is_missing_is_named(s3, address, message):
    with pytest.raises(FeedError, match=message):
        reconcile([s3.put("a.csv", feed()), address])


def test_refused_credentials_are_an_error_that_does_not_show_them(s3, capsys):
    from moto.core import enable_iam_authentication

    s3.put("a/1.csv", feed())
    with enable_iam_authentication():
        assert main(["audit", "s3://ticks/a/1.csv"]) == 2
    error = capsys.readouterr().err
    assert "ACCESS_DENIED" in error and "Check the credentials" in error
    assert KEY_ID not in error and SECRET not in error


def test_a_cut_connection_is_tried_again_and_then_refused(s3, monkeypatch):
    monkeypatch.setattr(bucket, "BLOCK_BYTES", 4_000)
    data = feed(events=400)
    address, requests = s3.put("a.csv", data), count(1)
    s3.should_cut = lambda path: next(requests) == 2
    assert gather_sources(address)[0].sha256 == hashlib.sha256(data).hexdigest()
    assert len(s3.downloads()) == 1 + len(range(0, len(data), 4_000))
    requests = count(1)
    s3.should_cut = lambda path: next(requests) >= 2
    with pytest.raises(FeedError, match=r"s3://ticks/a\.csv: it cannot be read from the bucket"):
        reconcile(address)


def test_an_object_that_is_replaced_while_it_is_read_is_refused(s3, monkeypatch):
    monkeypatch.setattr(bucket, "BLOCK_BYTES", 4_000)
    address = s3.put("a.csv", feed(events=400))
    s3.should_cut = lambda path: not s3.put("a.csv", feed(5, events=401))
    with pytest.raises(FeedError, match="changed while it was read"):
        reconcile(address)


def test_one_download_serves_the_audit_the_store_and_the_pack_and_none_holds_credentials(
    s3, tmp_path, data_dir, capsys
):
    s3.put("a.csv.gz", gzip.compress(feed()))
    s3.put("b.csv", feed(7_000_000))
    settings, pack = tmp_path / "settings.toml", tmp_path / "pack.zip"
    settings.write_text('inputs = ["s3://ticks/a.csv.gz", "bravo=s3://ticks/b.csv"]')
    assert main(["audit", "--settings", str(settings), "--save", "--report", str(pack), "--with-inputs"]) == 1
    assert s3.downloads() == ["a.csv.gz", "b.csv"]
    s3.requests.clear()
    assert main(["verify", str(pack)]) == 0
    store = Store()
    assert store.recompute(store.run(store.runs()[0].id)).skew_observations["skew_ns"].tolist() == [7_000_000] * 40
    assert s3.requests == []
    with zipfile.ZipFile(pack) as archive:
        kept = [*map(archive.read, archive.namelist()), *contents(data_dir).values(), capsys.readouterr().out.encode()]
    assert not [secret for secret in (KEY_ID, SECRET, s3.url) for data in kept if secret.encode() in data]


@pytest.mark.parametrize(
    "address", ["s3://id:hunter2@ticks/a.csv", "s3://ticks/a.csv?secret_key=hunter2", "{url}/hunter2"]
)
def test_an_address_that_may_hold_a_secret_is_refused_unrepeated(s3, address):
    with pytest.raises(TsreconError, match="s3://") as raised:
        reconcile(address.format(url=s3.url))
    assert "hunter2" not in str(raised.value) and s3.requests == []


def test_neither_a_visitor_nor_a_pack_can_name_a_bucket(s3, tmp_path):
    address = s3.put("a.csv", feed())
    for typed in (address, f"alpha={address}", "-"):
        with pytest.raises(FeedError, match="cannot be opened"):
            reconcile(gather_sources(typed, root=tmp_path))
    assert Settings.from_toml(f"inputs = [{json.dumps(address)}]").inputs == ()
    source = MemorySource("a.csv", feed())
    spec = ReplaySpec.of(reconcile(source))
    spec = replace(spec, sources=(replace(spec.sources[0], name=address),), settings={"inputs": [address]})
    with pytest.raises(TsreconError, match="is missing"):
        recompute(spec, {})
    assert len(recompute(spec, {source.sha256: source}).normalized_ticks) == 40
    assert s3.requests == []


def plan(tmp_path, last):
    (tmp_path / "nightly.toml").write_text('inputs = ["s3://ticks/{vendor}/{date}.csv"]')
    return plan_days(tmp_path / "nightly.toml", {"from": "2025-03-03", "to": last})


def put_days(s3):
    """On day n, bravo is n + 1 ms later than alpha. No two days' files are of one size."""
    for day in range(2):
        s3.put(f"alpha/2025-03-0{3 + day}.csv", feed(0, day, events=40 + day))
        s3.put(f"bravo/2025-03-0{3 + day}.csv", feed((day + 1) * 10**6, day, events=40 + day))


def test_a_batch_downloads_each_object_once_and_sees_an_absent_vendor(s3, tmp_path):
    put_days(s3)
    assert [each.run.verdict for each in run_batch(plan(tmp_path, "2025-03-04"), Store(), ANALYST)] == ["pass"] * 2
    assert len(s3.downloads()) == len(Store().held_inputs()) == 4
    s3.put("alpha/2025-03-05.csv", feed(0, day=2))
    audited = audit_day(plan(tmp_path, "2025-03-05")[-1], {})
    assert "vendor_absent" in [finding["code"] for finding in json.loads(audited.record.result)["findings"]]
    assert SECRET.encode() not in pickle.dumps(audited)


def test_a_dask_worker_reads_its_own_days(s3, tmp_path):
    from distributed import LocalCluster

    put_days(s3)
    store = Store()
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path,
    ) as cluster:
        days = plan(tmp_path, "2025-03-04")
        list(run_batch(days, store, ANALYST, cluster.scheduler_address, with_inputs=False))
        assert (len(s3.downloads()), store.held_inputs()) == (4, [])
        list(run_batch(days, store, ANALYST, cluster.scheduler_address))
    assert sorted(run.outline["pairs"][0]["median_ns"] for run in store.runs()) == [1_000_000, 2_000_000]
    assert len(store.held_inputs()) == 4


@pytest.mark.parametrize(("key", "message"), [("odd//b.csv", "two slashes"), ("odd/a.csv/b.csv", "both an object")])
def test_a_key_that_no_folder_tree_can_hold_is_never_passed_over(s3, key, message):
    for name in ("odd/a.csv", key):
        s3.put(name, b"time\n1700000000\n")
    with pytest.raises(ValueError, match=message):
        reconcile("s3://ticks/odd")
