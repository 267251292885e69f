import pytest
import tomli_w

from tests.ui.feeds import MS, feed
from tsrecon.cli import main
from tsrecon.feeds.sources import MemorySource
from tsrecon.ui.feeds.nightly import nightly_options
from tsrecon.ui.feeds.workspace import Workspace


def workspace_of(files, **options):
    workspace = Workspace()
    workspace.add_uploads([MemorySource(name, content) for name, content in files.items()])
    workspace.settings = workspace.settings.updated(options)
    return workspace


def test_dates_in_paths_become_patterns_and_other_files_get_a_folder_for_each_day():
    names = ("a/2025/03/11.csv", "b_20250310.csv", "b_20250311.csv", "c-2025-03-11.csv", "d.csv")
    workspace = workspace_of({name: feed([n] * 3) for n, name in enumerate(names)})
    for entry, vendor in zip(workspace.files, "abbcd", strict=True):
        workspace.rename(entry, vendor)
    assert nightly_options(workspace)["inputs"] == [
        "a=a/{date:%Y/%m/%d}.csv",
        "b=b_{date:%Y%m%d}.csv",
        "c=c-{date}.csv",
        "d={date}/d.csv",
    ]


def test_a_time_range_within_one_day_holds_each_day_and_a_longer_one_is_left_out():
    files = {"a.csv": feed([0] * 3)}
    within = nightly_options(workspace_of(files, from_="2024-03-01T14:30:00Z", to="2024-03-01T15:00:00Z"))
    assert (within["from"][:14], within["to"][:14]) == ("{date}T14:30:0", "{date}T15:00:0")
    assert "from" not in nightly_options(workspace_of(files, from_="2024-03-01T14:30:00Z", to="2024-03-03T15:00:00Z"))


def test_the_nightly_file_audits_another_day_with_the_same_choices(tmp_path, capsys):
    def files(day, late):
        times = "time,trade_id\n09:30:00.{0:03},71\n09:30:01.{0:03},95\n".format
        stamps = f"timestamp,trade_id\n{day}T00:30:00.000Z,71\n{day}T00:30:01.000Z,95\n"
        return {f"alpha_{day}.csv": stamps.encode(), f"tokyo_{day}.csv": times(late).encode()}

    told = {"tokyo_2025-03-11.csv": {"zone": "Asia/Tokyo", "date": "2025-03-11"}}
    workspace = workspace_of(files("2025-03-11", 0), max_skew=f"{20 * MS}ns", feeds=told)
    (tmp_path / "nightly.toml").write_text(tomli_w.dumps(nightly_options(workspace)))
    for day, late, status in (("2025-03-12", 20, 0), ("2025-03-13", 21, 1)):
        for name, content in files(day, late).items():
            (tmp_path / name).write_bytes(content)
        command = ["batch", str(tmp_path / "nightly.toml"), "--from", day, "--data-dir", str(tmp_path / "data")]
        assert main(command) == status, capsys.readouterr()


def test_a_choice_for_one_of_a_vendors_files_follows_it_to_the_next_day(tmp_path, capsys):
    def files(day):
        return {f"alpha/{hour}h_{day}.csv": f"timestamp\n{day} {hour}:30:00\n".encode() for hour in (10, 20)}

    zones = zip(files("20250311"), ("UTC", "Asia/Tokyo"), strict=True)
    workspace = workspace_of(files("20250311"), feeds={name: {"zone": zone} for name, zone in zones})
    (tmp_path / "nightly.toml").write_text(tomli_w.dumps(nightly_options(workspace)))
    (tmp_path / "alpha").mkdir()
    for name, content in files("20250312").items():
        (tmp_path / name).write_bytes(content)
    command = ["batch", str(tmp_path / "nightly.toml"), "--from", "2025-03-12", "--data-dir", str(tmp_path / "data")]
    assert main(command) == 0, capsys.readouterr()


@pytest.mark.parametrize(
    ("names", "vendors"),
    [
        (["acme_2025-03-11.csv", "20250311-zed.csv", "x_20250311_fut.csv", "y.csv"], ["acme", "zed", "x_fut", "y"]),
        (["acme_20250311.csv", "acme.csv"], ["acme_20250311", "acme"]),
        (["2025-03-11.csv", "zed_20250311.csv"], ["2025-03-11", "zed_20250311"]),
    ],
)
def test_a_nightly_job_drops_dates_from_names_unless_a_vendor_would_be_lost(names, vendors):
    workspace = workspace_of({name: feed([n] * 3) for n, name in enumerate(names)}, subset=[names[0][:-4]])
    before = list(workspace.sources), workspace.settings
    options = nightly_options(workspace)
    assert [each.partition("=")[0] for each in options["inputs"]] == vendors
    assert options["subset"] == vendors[:1]
    assert (workspace.sources, workspace.settings) == before


def test_one_click_drops_the_dates_from_the_names_on_the_page(page):
    page.upload({"acme_2025-03-11.csv": feed([0] * 3), "zed_2025-03-11.csv": feed([MS] * 3)})
    page.click("Drop the dates from the vendors' names").click("Audit")
    assert [each["vendor"] for each in page.result["feeds"]] == ["acme", "zed"]
