"""An unknown layout is asked about once, saved, and known from then on."""

from pathlib import Path

import pytest

from tests.feeds.helpers import stamps, symbols, upload
from tests.feeds.samples import NS
from tsrecon import NotStatedError, SettingError, reconcile
from tsrecon.cli import main
from tsrecon.feeds.plan.profiles import list_profiles, save_profile, saved_profiles
from tsrecon.feeds.plan.replay import recipes
from tsrecon.feeds.sources import MemorySource
from tsrecon.settings import Settings
from tsrecon.tape.preview import preview

TEXT = b"sent;seen;desk;ref\n23:13:20.1;23:13:20.123456789;X;7\n23:13:21;never;X;8\n"
TOLD = {"time": "seen", "zone": "Europe/Paris", "date": "2023-11-14", "key": "desk+ref", "symbol": "SAP"}
DAY_NS = 86_400 * 10**9


def shown(**told):
    return preview(MemorySource("fills_SAP_20231114.csv", TEXT), Settings().updated(told))


def test_a_preview_asks_all_that_it_can_foresee_and_then_shows_rows():
    assert [(question.option, question.choices) for question in shown(time="x").questions] == [
        ("time", ("sent", "seen", "desk", "ref"))
    ]
    assert [question.option for question in shown(time="seen").questions] == ["date", "zone"]
    good, bad = shown(**TOLD).rows
    assert (good.line, good.raw, good.utc, good.key) == (
        2,
        "23:13:20.123456789",
        "2023-11-14T22:13:20.123456789Z",
        "X+7",
    )
    assert (bad.line, bad.raw, bad.utc) == (3, "never", None)
    assert "empty" in str(preview(MemorySource("a.csv", b""), Settings()).error)


def test_the_next_file_needs_no_question_and_keeps_its_own_date_and_symbol():
    save_profile("Fills", shown(**TOLD).plans[0])
    tape = upload(TEXT, "fills_BMW_20231115.csv")
    assert (tape.inputs[0].plan.layout, stamps(tape), symbols(tape)) == ("Fills", [NS + DAY_NS], ["BMW"])
    with pytest.raises(NotStatedError, match="date="):
        upload(TEXT, "fills.csv")


def test_two_profiles_for_one_header_are_asked_about():
    paris, tokyo = (shown(**TOLD | {"zone": zone}).plans[0] for zone in ("Europe/Paris", "Asia/Tokyo"))
    save_profile("paris", paris)
    save_profile("tokyo", tokyo)
    assert shown().questions[0].choices == ("paris", "tokyo", "generic")
    assert shown(layout="Tokyo").rows[0].utc == "2023-11-14T14:13:20.123456789Z"


COMMON = b"timestamp,symbol,trade_id,price,size\n2025-03-11 09:30:00,AAPL,1,10,5\n"
RELEASED = Path(__file__).parent / "kept" / "profile-1.toml"
"""Saved from newyork_20250311.csv, before a profile said whom it was made for."""


def reading(name, content=COMMON, **told):
    return preview(MemorySource(name, content), Settings().updated(told))


@pytest.mark.parametrize("is_released", [False, True])
def test_a_zone_holds_for_its_own_vendors_files_and_another_vendor_is_asked(data_dir, is_released):
    if is_released:
        (data_dir / "profiles").mkdir()
        (data_dir / "profiles" / "kept.toml").write_text(RELEASED.read_text())
    else:
        save_profile("east coast", reading("newyork_20250311.csv", zone="America/New_York").plans[0])
    for name in ("newyork.csv", "newyork_20250312.csv", "NewYork-AAPL-2025-03-12.csv"):
        assert reading(name).rows[0].utc == "2025-03-11T13:30:00.000000000Z"
    assert [question.option for question in reading("london.csv").questions] == ["zone"]
    assert reading("london.csv", layout=list_profiles()[0].name).rows[0].utc == "2025-03-11T13:30:00.000000000Z"
    days = [MemorySource(f"london_202503{day}.csv", COMMON.replace(b"03-11", b"03-%d" % day)) for day in (11, 12)]
    with pytest.raises(NotStatedError, match="zone"):
        reconcile(days)
    save_profile("uk", reading("london.csv", zone="Europe/London").plans[0])
    report = reconcile(
        [MemorySource("newyork.csv", COMMON), MemorySource("london.csv", COMMON.replace(b"09:", b"13:"))]
    )
    assert report.pairs["london", "newyork"].median_ns == 0


@pytest.mark.parametrize(
    ("stamp", "told", "asked"),
    [
        ("1741685400000", {"epoch": "America/New_York"}, "layout"),
        ("03/11/2025 13:30:00Z", {"date_order": "month-first"}, "date_order"),
        ("2025-03-11 09:30:00", {"zone": "America/New_York"}, "zone"),
    ],
)
def test_nothing_that_one_vendor_was_told_of_its_clock_is_taken_for_another(stamp, told, asked):
    content = f"timestamp,symbol\n{stamp},AAPL\n".encode()
    save_profile("east coast", reading("newyork.csv", content, **told).plans[0])
    assert reading("newyork.csv", content).rows[0].utc == "2025-03-11T13:30:00.000000000Z"
    with pytest.raises(NotStatedError) as question:
        reconcile(MemorySource("london.csv", content))
    assert question.value.option == asked


def test_a_name_chooses_no_path_and_overwrites_nothing(data_dir):
    plan = shown(**TOLD).plans[0]
    save_profile("../../up", plan)
    assert [path.parent for path in data_dir.rglob("*.toml")] == [data_dir / "profiles"]
    for name in ("../../UP", "", "generic", "tardis-csv", "a.toml", "a=b", "a\nb"):
        with pytest.raises(SettingError):
            save_profile(name, plan)
    saved_profiles()[0].delete()
    assert not list_profiles()


def test_a_run_is_read_again_with_its_own_layout_whatever_profiles_there_are(tmp_path):
    paris, tokyo = (shown(**TOLD | {"zone": zone}).plans[0] for zone in ("Europe/Paris", "Asia/Tokyo"))
    text = save_profile("fills", paris).text
    report = reconcile(MemorySource("fills_SAP_20231114.csv", TEXT), layout="fills")
    save_profile("fills", tokyo, replace=True)
    (recipe,) = recipes(each.plan for each in report.tape.inputs)
    assert reconcile(MemorySource(data=TEXT, **recipe), layout="fills").to_json() == report.to_json()
    (tmp_path / "fills.toml").write_text(text)
    for layout in (text, str(tmp_path / "fills.toml")):
        assert shown(layout=layout).rows[0].utc == "2023-11-14T22:13:20.123456789Z"
    inline = Settings().updated({"layout": text})
    assert Settings.from_toml(inline.to_toml()).feed.layout == text


def test_inspect_names_the_missing_options_and_saves_a_profile(tmp_path, capsys):
    (path := tmp_path / "fills_20231114.csv").write_bytes(TEXT)
    assert main(["inspect", str(path), "--time", "seen"]) == 0
    assert "Still to tell: --date YYYY-MM-DD --zone NAME" in capsys.readouterr().out
    told = ["--time", "seen", "--date", "2023-11-14", "--zone", "Europe/Paris"]
    assert main(["inspect", str(path), *told[:2], "--save-profile", "fills"]) == 2
    assert main(["inspect", str(path), *told, "--save-profile", "fills"]) == 0
    capsys.readouterr()
    assert main(["inspect", str(path)]) == 0
    assert "2023-11-14T22:13:20.123456789Z" in capsys.readouterr().out
    assert main(["inspect", str(tmp_path / "absent.csv")]) == 2
