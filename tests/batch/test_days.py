"""A batch's day passes only on that day's files, all of them, under today's rules."""

import json
from dataclasses import replace
from datetime import date, datetime, timedelta

import pytest

from tests.batch.test_batch import batch, write_days
from tests.history.tools import watched
from tests.store.tools import ANALYST, REVIEWER, accepting, feed, reviewed
from tsrecon import SettingError, reconcile
from tsrecon.batch.days import plan_days
from tsrecon.batch.runner import audit_day
from tsrecon.cli import main
from tsrecon.export.fingerprint import result_hash
from tsrecon.feeds.sources import MemorySource
from tsrecon.history.trends import cautions
from tsrecon.report.methods import METHODS
from tsrecon.store.runs import matching
from tsrecon.store.trail import Person


def session(vendor, start, hours, days_earlier=0):
    first = datetime.fromisoformat(start) - timedelta(days_earlier)
    rows = (f"{(first + timedelta(hours=hours * key / 100)).isoformat()},X,{key}\n" for key in range(100))
    return MemorySource(f"{vendor}.csv", f"timestamp,symbol,trade_id\n{''.join(rows)}".encode(), vendor=vendor)


def blamed(findings):
    return sorted(each["vendors"][0] for each in findings if each["code"] == "wrong_day")


SESSIONS = {
    "New York": ("2025-03-04T09:30-05:00", 6.5),
    "New York, extended hours": ("2025-03-04T04:00-05:00", 16),
    "Chicago, from the evening before": ("2025-03-03T17:00-06:00", 23),
    "Sydney": ("2025-03-04T10:00+11:00", 6),
    "Wellington": ("2025-03-04T10:00+13:00", 6.75),
    "Osaka, with its night session": ("2025-03-03T17:00+09:00", 22.5),
    "a UTC day": ("2025-03-04T00:00Z", 24),
    "a Tokyo day": ("2025-03-04T00:00+09:00", 24),
}


@pytest.mark.parametrize(("start", "hours"), SESSIONS.values(), ids=SESSIONS)
@pytest.mark.parametrize("stale", [[], ["bravo"], ["alpha", "bravo"]], ids=["none", "one", "both"])
def test_only_the_vendors_with_yesterdays_session_are_blamed(start, hours, stale):
    feeds = [session(vendor, start, hours, days_earlier=vendor in stale) for vendor in ("alpha", "bravo")]
    assert blamed(reconcile(feeds, day="2025-03-04").to_dict()["findings"]) == stale


def test_a_night_named_for_its_evening_is_blamed_only_when_it_is_a_day_behind_the_others():
    feeds = [
        session(vendor, "2025-03-04T17:00-06:00", 23, days_earlier=vendor == "bravo") for vendor in ("alpha", "bravo")
    ]
    assert blamed(reconcile(feeds, day="2025-03-04").to_dict()["findings"]) == ["bravo"]


@pytest.mark.parametrize("option", ["day", "stale"])
def test_what_is_no_day_or_hash_is_refused(option):
    with pytest.raises(SettingError, match=f"^{option}:"):
        reconcile([session("alpha", "2025-03-04T00:00Z", 1)], **{option: "03/04"})


def test_a_stale_day_fails_and_does_so_when_computed_again(store, tmp_path, capsys):
    settings = write_days(tmp_path, 2)
    (tmp_path / "a" / "2025-03-04.csv").write_bytes(feed())
    (tmp_path / "b" / "20250304.csv").write_bytes(feed(10**6))
    assert batch(settings, "2025-03-04") == 1
    assert "ticks are not of 2025-03-04" in capsys.readouterr().out
    stale, sound = (store.run(run.id) for run in store.runs())
    assert (sound.verdict, blamed(stale.result["findings"])) == ("pass", ["alpha", "bravo"])
    assert result_hash(store.recompute(stale)) == stale.record.result_hash


def test_a_copy_that_has_only_times_of_day_is_known_by_its_hash(store, tmp_path):
    for day in ("2025-03-03", "2025-03-04"):
        (tmp_path / f"{day}.csv").write_text("timestamp,symbol\n14:30:00.001,X\n14:30:01.002,X\n")
    (tmp_path / "s.toml").write_text('inputs = ["alpha={date}.csv"]\ndate = "{date}"\nzone = "UTC"')
    assert batch(tmp_path / "s.toml", "2025-03-04") == 1
    stale, sound = (store.run(run.id) for run in store.runs())
    assert (blamed(sound.result["findings"]), blamed(stale.result["findings"])) == ([], ["alpha"])
    assert result_hash(store.recompute(stale)) == stale.record.result_hash


@pytest.mark.parametrize("pattern", ["in/{date}/{vendor}.csv", "in/{date}/*.csv", "in/{date}"])
@pytest.mark.parametrize("day", ["2025-03-03", "2025-03-04"])
def test_a_day_without_one_vendor_fails_until_the_file_comes(store, tmp_path, capsys, pattern, day):
    for number, name in enumerate(("2025-03-03", "2025-03-04")):
        (tmp_path / "in" / name).mkdir(parents=True)
        for lag, vendor in enumerate(("alpha", "bravo", "charlie")):
            (tmp_path / "in" / name / f"{vendor}.csv").write_bytes(feed(lag * 1000, number))
    late = (tmp_path / "in" / day / "charlie.csv").rename(tmp_path / "late")
    (tmp_path / "s.toml").write_text(f'inputs = ["{pattern}"]')
    assert batch(tmp_path / "s.toml", "2025-03-04") == 1
    printed = capsys.readouterr().out
    assert f"{day}  fail" in printed and "charlie sent no file" in printed and "1 pass, 1 fail" in printed
    assert [run.day for run in matching(store.runs(), verdicts=["fail"])] == [day]
    late.rename(tmp_path / "in" / day / "charlie.csv")
    assert batch(tmp_path / "s.toml", "2025-03-04") == 0
    assert [run.verdict for run in store.runs() if not run.superseded_by] == ["pass", "pass"]


def test_inputs_join_the_reviewed_run_later_and_stay_out_once_removed(store, tmp_path):
    settings = write_days(tmp_path, 1)
    batch(settings, "2025-03-03", "--without-inputs")
    run = store.run(store.runs()[0].id)
    reviewed(store, run.id, REVIEWER, "signed", accepting(run))
    batch(settings, "2025-03-03")
    assert [(each.id, each.status, each.has_inputs) for each in store.runs()] == [(run.id, "signed", True)]
    assert (store.faults(), result_hash(store.recompute(store.run(run.id)))) == ([], run.record.result_hash)
    store.remove_inputs(run.id, REVIEWER, "The licence has ended.")
    batch(settings, "2025-03-03")
    assert store.held_inputs() == []


def test_a_day_done_under_other_rules_is_audited_again(store, tmp_path, monkeypatch):
    settings = write_days(tmp_path, 2)
    with monkeypatch.context() as earlier:
        earlier.setitem(METHODS, "skew", replace(METHODS["skew"], version=1))
        batch(settings, "2025-03-04")
    batch(settings, "2025-03-03")
    assert [(run.day, run.has_other_rules) for run in store.runs() if not run.superseded_by] == [
        ("2025-03-03", False),
        ("2025-03-04", True),
    ]
    assert "release's rules: 2025-03-04." in cautions(watched(store))


@pytest.mark.parametrize("excuse", ['allow = ["wrong_day=100%"]', 'skip = ["rows"]'])
def test_no_setting_lets_a_copy_of_yesterdays_file_pass(store, tmp_path, excuse):
    settings = write_days(tmp_path, 2, excuse)
    (tmp_path / "a" / "2025-03-04.csv").write_bytes(feed())
    (tmp_path / "b" / "20250304.csv").write_bytes(feed(10**6))
    assert batch(settings, "2025-03-04") == 1
    assert [run.verdict for run in store.runs()] == ["fail", "pass"]


def test_files_named_for_the_day_on_which_they_arrive_are_found_by_an_offset(store, tmp_path):
    for held, named in {3: "2025-03-07", 4: "2025-03-10", 7: "2025-03-11"}.items():
        (tmp_path / f"{named}.csv").write_bytes(feed(0, held))
    (tmp_path / "s.toml").write_text('inputs = ["alpha={date+1 weekday}.csv"]')
    command = ["batch", str(tmp_path / "s.toml"), "--from", "2025-03-06", "--to", "2025-03-10", "--weekdays"]
    assert main(command) == 0
    assert [run.day for run in store.runs()] == ["2025-03-10", "2025-03-07", "2025-03-06"]
    (tmp_path / "2025-03-11.csv").write_bytes(feed(0, 4))
    assert main(command) == 1


def test_the_days_line_names_the_vendor_that_can_mend_it(store, tmp_path, capsys):
    settings = write_days(tmp_path, 1)
    (tmp_path / "b" / "20250303.csv").write_bytes(
        b"".join(line.rsplit(b",", 1)[0] + b"\n" for line in feed(5).splitlines())
    )
    assert batch(settings, "2025-03-03") == 3
    line = capsys.readouterr().out.splitlines()[0]
    assert line.split("  ")[4].startswith("bravo") and "--key" in line


def test_a_run_whose_day_was_corrected_is_still_done(store, tmp_path):
    settings = write_days(tmp_path, 1)
    batch(settings, "2025-03-03")
    (run,) = store.runs()
    store.correct_day(run.id, date(2025, 3, 4), REVIEWER, "It is Tuesday's.")
    store.remove_inputs(run.id, REVIEWER, "The licence ended.")
    batch(settings, "2025-03-03")
    assert [(each.id, each.day, each.has_inputs) for each in store.runs()] == [(run.id, "2025-03-04", False)]


def test_two_people_who_start_one_batch_at_once_save_one_run(store, tmp_path):
    (day,) = plan_days(write_days(tmp_path, 1), {"from": "2025-03-03"})
    audited = audit_day(day, done={})
    for person in (Person("one"), Person("another")):
        store.keep(audited.record, audited.files, person)
    assert len(store.runs()) == 1


def three_vendors(folder, inputs, extra=""):
    """On 3 and 4 March. charlie's second file is not there, and bravo is 7 ms late that day."""
    for number, day in enumerate(("2025-03-03", "2025-03-04")):
        for vendor, skew_ns in {"alpha": 0, "bravo": 7_000_000 * number + 9, "charlie": 5}.items():
            (folder / f"{vendor}_{day}.csv").write_bytes(feed(skew_ns, number))
    (folder / "charlie_2025-03-04.csv").unlink()
    (folder / "s.toml").write_text(f"inputs = {inputs}\n{extra}")
    return folder / "s.toml"


@pytest.mark.parametrize("charlie", ["charlie=charlie_{date}.csv", "charlie=charlie_{date}*"])
def test_an_absent_vendor_fails_the_day_and_the_others_are_audited_under_their_terms(store, tmp_path, charlie):
    terms = """max_skew = ["alpha,charlie=1ms", "alpha,bravo=6ms"]
        require = ["charlie=1ms"]
        prefer = "charlie"
        skip = ["rows"]
        [feeds.charlie]
        unit = "ns"
    """
    settings = three_vendors(tmp_path, ["alpha=alpha_{date}.csv", "bravo=bravo_{date}.csv", charlie], terms)
    assert batch(settings, "2025-03-04") == 1
    run = store.run(store.runs()[0].id)
    problems = {(each["code"], each["vendors"][-1]) for each in run.outline["findings"]}
    assert problems == {("vendor_absent", "charlie"), ("skew_breach", "bravo")}
    assert run.result["pairs"][0]["threshold_ns"] == 6_000_000
    assert result_hash(store.recompute(run)) == run.record.result_hash


def test_a_vendor_with_one_of_its_two_files_is_not_absent_and_no_pass(store, tmp_path):
    settings = three_vendors(tmp_path, ["alpha=alpha_{date}.csv", "alpha=charlie_{date}.csv"])
    assert main(["batch", str(settings), "--from", "2025-03-04"]) == 3
    assert [each["code"] for each in store.runs()[0].outline["findings"]] == ["file_left_out"]


@pytest.mark.parametrize(
    ("calendar", "closed"),
    [("XNYS", ["2025-04-18"]), ("xlon", ["2025-04-18", "2025-04-21"])],
    ids=["Good Friday", "and Easter Monday"],
)
def test_a_closed_day_is_not_expected(store, tmp_path, capsys, calendar, closed):
    expected = sorted({"2025-04-17", "2025-04-21", "2025-04-22"} - set(closed))
    for day in expected:
        (tmp_path / f"{day}.csv").write_bytes(feed(0, (date.fromisoformat(day) - date(2025, 3, 3)).days))
    (tmp_path / "s.toml").write_text('inputs = ["alpha={date}.csv"]\n[batch]\nfrom = 2025-04-17\nto = 2025-04-22')
    assert main(["batch", str(tmp_path / "s.toml"), "--weekdays"]) == 2
    assert "--calendar" in capsys.readouterr().out
    assert main(["batch", str(tmp_path / "s.toml"), "--calendar", calendar, "--json"]) == 0
    assert [json.loads(line)["day"] for line in capsys.readouterr().out.splitlines()] == expected
    assert [gap.day for gap in store.gaps() if gap.is_closed and gap.reason != "Weekend"] == closed


@pytest.mark.parametrize("correction", [{"max_skew": "10ms"}, {"max_skew": "10ms", "only": "X"}])
def test_a_corrected_run_stands_for_its_day_until_a_file_comes_again(store, tmp_path, capsys, correction):
    settings = write_days(tmp_path, 2)
    (tmp_path / "b" / "20250304.csv").write_bytes(feed(7_000_000, 1))
    assert batch(settings, "2025-03-04") == 1
    failed = reviewed(store, store.runs()[0].id, REVIEWER, "returned", {}, "The contract says 10 ms.")
    report = reconcile({"alpha": tmp_path / "a/2025-03-04.csv", "bravo": tmp_path / "b/20250304.csv"}, **correction)
    corrected = store.save(report, ANALYST, supersedes=failed.id)
    reviewed(store, corrected.id, REVIEWER, "signed", {})
    assert corrected.title == "nightly"
    told = " ".join(corrected.document.front.review)
    assert "The contract says 10 ms." in told and "max skew from 5ms to 10ms" in told.replace(
        " ms to 10 ms", "ms to 10ms"
    )
    assert (batch(settings, "2025-03-04"), len(store.runs())) == (0, 3)
    assert f"run {corrected.id}  already done" in capsys.readouterr().out

    (tmp_path / "b" / "20250304.csv").write_bytes(feed(20_000_000, 1))
    assert batch(settings, "2025-03-04") == 1
    assert f"It replaces the signed run {corrected.id}" in capsys.readouterr().out
    assert [(each.run.day, each.run.verdict) for each in watched(store)] == [
        ("2025-03-03", "pass"),
        ("2025-03-04", "fail"),
    ]
    assert sum(not run.superseded_by for run in store.runs()) == 2


def test_a_day_has_one_run_when_a_vendor_joins_and_leaves(store, tmp_path):
    inputs = ["alpha=alpha_{date}.csv", "bravo=bravo_{date}.csv"]
    for chosen in (inputs, [*inputs, "charlie=charlie_{date}.csv"], inputs):
        batch(three_vendors(tmp_path, chosen), "2025-03-03")
        assert [len(run.vendors) for run in store.runs() if not run.superseded_by] == [len(chosen)]
