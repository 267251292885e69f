"""Google's store has keys and no folders, and may serve an object unpacked."""

import gzip

import pytest

from tests.feeds.gcs import serving_gcs
from tests.store.tools import feed
from tsrecon import reconcile
from tsrecon.feeds.sources import gather_sources


@pytest.fixture
def gcs(monkeypatch):
    with serving_gcs(monkeypatch) as server:
        yield server


@pytest.mark.parametrize("pattern", ["d", "d/", "d/*/X/*.csv", "d/**/*3.csv", "d/{vendor}/{symbol}/{date}", "d/a/X/*"])
def test_a_pattern_finds_there_what_it_finds_on_a_disk(gcs, tmp_path, pattern):
    for name in [
        "d/top.csv",
        "dd/z.csv",
        *(f"d/{a}/{b}/2025-03-0{day}.csv" for a in "ab" for b in "XY" for day in "34"),
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(feed())
        gcs.objects[name] = feed()
    gcs.objects["d/b/"] = b""
    remote, local = (gather_sources(f"{top}/{pattern}") for top in ("gs://ticks", tmp_path))
    assert [(each.name, each.vendor, each.facts, each.sha256) for each in remote] == [
        (each.name, each.vendor, each.facts, each.sha256) for each in local
    ]


def test_a_late_vendor_in_a_subfolder_fails_the_tree(gcs):
    gcs.objects |= {"day/alpha.csv": feed(), "day/sub/bravo.csv": feed(7_000_000)}
    report = reconcile("gs://ticks/day/")
    assert (report.vendors, report.verdict) == (("alpha", "bravo"), "fail")


def test_an_object_that_is_served_unpacked_is_read_whole(gcs):
    gcs.objects["alpha.csv"], gcs.encoded = gzip.compress(feed()), {"alpha.csv"}
    (source,) = gather_sources("gs://ticks/alpha.csv")
    with source.open() as file:
        assert (file.read(), source.size) == (feed(), len(feed()))
