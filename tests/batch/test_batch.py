import os
import signal
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.conftest import ROOT
from tests.store.tools import ANALYST, FIRST_DAY, feed
from tsrecon import SettingError
from tsrecon.batch import cluster as clusters
from tsrecon.batch.days import plan_days
from tsrecon.batch.runner import run_batch
from tsrecon.cli import main
from tsrecon.history.question import parse_day
from tsrecon.store.saved import Store

INPUTS = 'inputs = ["alpha=a/{date}.csv", "bravo=b/{date:%Y%m%d}.csv"]\n'


def write_days(folder, count, extra=""):
    """On day n, bravo is n + 1 ms later than alpha."""
    for name in "ab":
        (folder / name).mkdir()
    for number in range(count):
        day = FIRST_DAY + timedelta(number)
        (folder / "a" / f"{day}.csv").write_bytes(feed(0, number))
        (folder / "b" / f"{day:%Y%m%d}.csv").write_bytes(feed((number + 1) * 10**6, number))
    (folder / "nightly.toml").write_text(INPUTS + extra)
    return folder / "nightly.toml"


def batch(settings, last, *more):
    return main(["batch", str(settings), "--from", "2025-03-03", "--to", last, *more])


def skews(store):
    return sorted((run.day, run.outline["pairs"][0]["median_ns"]) for run in store.runs() if not run.superseded_by)


def test_a_bad_and_a_missing_day_stop_no_other(store, tmp_path, capsys):
    settings = write_days(tmp_path, 4)
    (tmp_path / "a" / "2025-03-03.csv").unlink()
    (tmp_path / "b" / "20250303.csv").unlink()
    (tmp_path / "b" / "20250305.csv").write_bytes(b"\x1f\x8b cut short")
    assert batch(settings, "2025-03-06") == 2
    assert skews(store) == [("2025-03-04", 2_000_000), ("2025-03-06", 4_000_000)]
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("2025-03-03  could not run") and "20250305.csv" in lines[2]
    assert lines[-1] == "4 days: 2 pass, 0 fail, 0 inconclusive, 2 could not run; 0 already done."


def test_only_a_changed_day_or_setting_is_done_again(store, tmp_path, capsys):
    settings = write_days(tmp_path, 2)
    assert (batch(settings, "2025-03-04"), batch(settings, "2025-03-04"), len(store.runs())) == (0, 0, 2)
    (tmp_path / "b" / "20250304.csv").write_bytes(feed(9_000_000, 1))
    assert (batch(settings, "2025-03-04"), batch(settings, "2025-03-04"), len(store.runs())) == (1, 1, 3)
    assert capsys.readouterr().out.endswith(
        "2 days: 1 pass, 1 fail, 0 inconclusive, 0 could not run; 2 already done.\n"
    )
    settings.write_text(INPUTS + 'max_skew = "10ms"')
    assert (batch(settings, "2025-03-04"), len(store.runs())) == (0, 5)
    assert skews(store) == [("2025-03-03", 1_000_000), ("2025-03-04", 9_000_000)]


def test_the_file_may_hold_the_dates_and_any_value_the_pattern(store, tmp_path):
    extra = 'to = "{date}T14:30:10Z"\n[batch]\nfrom = 2025-03-07\nto = 2025-03-10\nweekdays = true\ntitle = "Opening"'
    assert main(["batch", str(write_days(tmp_path, 8, extra)), "--without-inputs"]) == 1
    facts = [(run.day, run.title, run.outline["feeds"][0]["accepted"], run.has_inputs) for run in store.runs()]
    assert facts == [("2025-03-10", "Opening", 10, False), ("2025-03-07", "Opening", 10, False)]


def test_days_are_counted_back_from_today(tmp_path):
    assert parse_day("Yesterday", date(2024, 3, 1)) == date(2024, 2, 29)
    assert parse_day("7 days ago", date(2024, 3, 1)) == date(2024, 2, 23)
    before = datetime.now(UTC).date()
    (day,) = plan_days(write_days(tmp_path, 0, "[batch]\nto = 2020-01-01"), {"from": "yesterday"})
    assert day.date + timedelta(1) in (before, datetime.now(UTC).date())


@pytest.mark.parametrize(
    ("text", "told", "message"),
    [
        (INPUTS, {}, "which days"),
        (INPUTS, {"from": "03/04/2025"}, "is not a date"),
        (INPUTS, {"from": "2025-03-04", "to": "2025-03-03"}, "comes before"),
        (INPUTS + "max_skwe = '1ms'", {"from": "today"}, "max_skew"),
        (INPUTS, {"from": "today", "calendar": "NYC"}, "no exchange 'NYC'.*XNYS"),
        (INPUTS, {"from": "1999-01-04", "calendar": "XLON"}, "not for 1999-01-04"),
        (INPUTS + "[batch]\nform = 1", {}, "no setting 'form'"),
        ('inputs = ["a.csv"]', {"from": "today"}, "no input holds"),
    ],
)
def test_bad_settings_stop_the_batch_before_any_day(tmp_path, text, told, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(SettingError, match=message):
        plan_days(tmp_path / "s.toml", told)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback. The workers' data folder is not the client's."""
    from distributed import Client, LocalCluster

    where = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, processes=False, scheduler_kwargs={"dashboard": False}, **where) as scheduler:
        options = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory"]
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address, *options]
        command.append(str(tmp_path / "dask"))
        env = os.environ | {"TSRECON_DATA_DIR": str(tmp_path / "workers"), "PYTHONPATH": str(ROOT)}
        workers = [subprocess.Popen(command, cwd=ROOT, env=env, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            with Client(scheduler) as client:
                client.wait_for_workers(2, timeout=120)
                yield client
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_eight_days_on_dask_with_a_worker_killed_match_the_local_run(store, tmp_path, cluster):
    days = plan_days(write_days(tmp_path, 8), {"from": "2025-03-03", "to": "2025-03-11"})
    local = Store(tmp_path / "local")
    assert sum(bool(ended.error) for ended in run_batch(days, local, ANALYST)) == 1
    process_ids, errors = cluster.run(os.getpid), []
    for ended in run_batch(days, store, ANALYST, cluster.scheduler.address):
        errors += [ended.date] * bool(ended.error)
        if ended.run and len(store.runs()) == 2:
            tasks = cluster.processing()
            os.kill(process_ids[max(tasks, key=lambda worker: len(tasks[worker]))], signal.SIGKILL)
    assert (errors, len(cluster.nthreads())) == ([date(2025, 3, 11)], 1)
    assert skews(store) == [(str(FIRST_DAY + timedelta(number)), (number + 1) * 10**6) for number in range(8)]
    here, there = ({run.day: each.run(run.id).record for run in each.runs()} for each in (local, store))
    assert here == there
    assert (store.faults(), (tmp_path / "workers").exists()) == ([], False)
    assert sum(ended.skipped for ended in run_batch(days, store, ANALYST, cluster.scheduler.address)) == 8


def test_the_name_of_a_feeds_table_takes_the_date(tmp_path):
    (tmp_path / "nightly.toml").write_text('inputs = ["a_{date}.csv"]\n[feeds."a_{date}.csv"]\nunit = "ms"\n')
    (day,) = plan_days(tmp_path / "nightly.toml", {"from": "2025-03-03"})
    assert day.settings.to_options()["feeds"] == {"a_2025-03-03.csv": {"unit": "ms"}}


def test_a_scheduler_with_no_worker_is_named_and_not_waited_for(store, tmp_path, monkeypatch, capsys):
    from distributed import LocalCluster

    monkeypatch.setattr(clusters, "WORKER_SECONDS", 0)
    monkeypatch.setattr(clusters, "_LOOK_SECONDS", 0.05)
    where = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, processes=False, scheduler_kwargs={"dashboard": False}, **where) as scheduler:
        assert batch(write_days(tmp_path, 1), "2025-03-03", "--scheduler", scheduler.scheduler_address) == 2
    said = capsys.readouterr().err
    assert "has no worker. Waiting" in said and "has no worker. Start one" in said
