"""Notices, to a receiver on loopback that also refuses, fails and hangs."""

import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from openpyxl import load_workbook

from tests.history.tools import batch, write_eight_days
from tests.store.tools import ANALYST, REVIEWER, accepting, audited, contents, reviewed
from tsrecon.batch import notices
from tsrecon.batch.runner import DayResult

SECRET = "s3cr3t-t0ken"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status is None:
            self.server.released.wait()
            return
        self.server.notices.append(notice)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.notices, server.released = 200, [], threading.Event()
        server.url = f"json://user:{SECRET}@127.0.0.1:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


def test_one_notice_tells_of_the_bad_days_once_and_holds_no_tick(store, tmp_path, receiver):
    settings = write_eight_days(tmp_path)
    assert batch(settings, "--from", "2025-03-03", "--to", "2025-03-06", "--notify", receiver.url) == 0
    assert receiver.notices == []
    (tmp_path / "alpha_2025-03-08.csv").write_text("timestamp,symbol\n2025-03-08 14:30:00.123456,SECRETSYMBOL\n")
    assert [batch(settings, "--notify", receiver.url) for _ in range(2)] == [2, 2]
    (notice,) = receiver.notices
    lines = notice["message"].splitlines()
    assert [line[:15] for line in lines] == ["2025-03-07 pass", "2025-03-08 coul", "2025-03-09 fail", "2025-03-10 pass"]
    assert "bravo's median skew" in lines[0] and "missing_events" in lines[2]
    assert "14:30" not in str(notice) and "SECRETSYMBOL" not in str(notice)


@pytest.mark.parametrize("status", [403, 500, None, "closed"], ids=["refuses", "fails", "hangs", "is down"])
def test_a_failed_delivery_is_reported_loses_no_run_and_shows_no_secret(
    store, tmp_path, receiver, capsys, caplog, monkeypatch, status
):
    caplog.set_level(logging.DEBUG)
    command = [write_eight_days(tmp_path), "--from", "2025-03-09", "--notify", receiver.url]
    receiver.status = status
    if status == "closed":
        receiver.shutdown()
        receiver.server_close()
    with monkeypatch.context() as impatient:
        impatient.setattr(notices, "WAIT_SECONDS", 0.5)
        assert batch(*command) == 1
    printed = capsys.readouterr()
    assert "not delivered" in printed.err and len(store.runs()) == 1
    assert SECRET not in f"{printed} {caplog.text} {contents(store.folder)}"
    if status != "closed":
        receiver.status, receiver.notices = 200, []
        batch(*command)
        assert len(receiver.notices) == 1


def test_a_batch_that_cannot_start_says_so(tmp_path, receiver):
    assert batch(tmp_path / "absent.toml", "--notify", receiver.url) == 2
    assert [notice["title"] for notice in receiver.notices] == ["tsrecon, absent: the batch could not run"]


def test_a_url_that_is_no_service_is_refused_without_being_shown(store, tmp_path, capsys):
    assert batch(write_eight_days(tmp_path), "--notify", f"nosuchservice://{SECRET}") == 2
    printed = capsys.readouterr().err
    assert "--notify" in printed and SECRET not in printed and store.runs() == []


def test_a_mistyped_command_does_not_show_the_url(capsys):
    with pytest.raises(SystemExit):
        batch("nightly.toml", "--notfy", f"json://user:{SECRET}@127.0.0.1/ {SECRET}")
    printed = capsys.readouterr().err
    assert "--notfy" in printed and SECRET not in printed


def test_a_weekend_is_no_fault(store, tmp_path, receiver):
    saturday = ["--from", "2025-03-08", "--weekdays", "--report", tmp_path / "report.pdf"]
    assert batch(write_eight_days(tmp_path), *saturday, "--notify", receiver.url) == 0
    assert receiver.notices == []


def test_two_batches_at_once_send_one_notice(store):
    results = [DayResult(date(2025, 3, 3), store.save(audited(), ANALYST))]
    sent, both_sending = [], threading.Barrier(2)

    def send(title, body):
        sent.append(body)
        with suppress(threading.BrokenBarrierError):
            both_sending.wait(0.5)

    def tell(_):
        notices.tell(SimpleNamespace(send=send, room=2000), "nightly", results, store, has_stopped=False)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(tell, range(2)))
    assert len(sent) == 1


def test_a_store_that_cannot_be_used_stops_no_notice(store, tmp_path, receiver):
    (tmp_path / "file").touch()
    command = ["--from", "2025-03-03", "--data-dir", tmp_path / "file", "--notify", receiver.url]
    assert batch(write_eight_days(tmp_path), *command) == 2
    assert ["2025-03-03 could not run" in notice["message"] for notice in receiver.notices] == [True]


def test_a_long_notice_names_every_day_and_a_report_that_fails_is_told_with_them(store, tmp_path, receiver):
    period = ["--from", "2025-03-09", "--to", "2025-03-19", "--report", tmp_path / "report.pdf", "--for", "zulu"]
    assert batch(write_eight_days(tmp_path), *period, "--notify", receiver.url) == 2
    (notice,) = receiver.notices
    assert "the batch could not run" in notice["title"]
    assert "Earlier, fail: 2025-03-09." in notice["message"]
    assert all(f"2025-03-{day}" in notice["message"] for day in range(11, 20))


def test_replacing_a_signed_run_is_said_everywhere_until_the_new_run_is_reviewed(store, tmp_path, receiver, capsys):
    settings = write_eight_days(tmp_path)
    text, day = settings.read_text(), ["--from", "2025-03-07"]
    settings.write_text(f'max_skew = "1ms"\n{text}')
    assert batch(settings, *day) == 1
    failed = store.run(store.runs()[0].id)
    reviewed(store, failed.id, REVIEWER, "signed", accepting(failed))
    # The second replacement supersedes a run that nobody reviewed.
    for threshold in ("6ms", "7ms"):
        settings.write_text(f'max_skew = "{threshold}"\n{text}')
        assert batch(settings, *day) == 0
        assert f"It replaces the signed run {failed.id}" in capsys.readouterr().out
    for _ in range(2):
        assert batch(settings, *day, "--json", "--notify", receiver.url, "--report", tmp_path / "report.xlsx") == 0
        assert json.loads(capsys.readouterr().out)["replaces_signed"] == failed.id
    assert [f"signed run {failed.id}" in notice["message"] for notice in receiver.notices] == [True]
    assert f"signed run {failed.id}" in str(list(load_workbook(tmp_path / "report.xlsx")["Days"].values))
    kept = store.run(failed.id)
    assert (kept.standing, kept.record, kept.has_inputs) == ("superseded (was signed)", failed.record, True)
    assert store.faults() == []

    reviewed(store, store.runs()[0].id, REVIEWER, "returned", {}, "Keep the agreed threshold.")
    batch(settings, *day)
    printed = capsys.readouterr().out
    assert "Keep the agreed threshold." in printed and "signed run" not in printed


@pytest.mark.parametrize(("limit", "messages"), [(1024, 1), (160, 2)], ids=["a pager", "a text message"])
def test_a_notice_keeps_within_the_services_limit_and_calls_nobody(store, receiver, monkeypatch, limit, messages):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", limit)
    run = store.save(audited(vendors=("alpha", f"@everyone <!channel> {'x' * 40}")), ANALYST)
    days = [date(2025, 3, 3) + timedelta(offset) for offset in range(14)]
    results = [DayResult(day, replace(run, id=f"{at:012}")) for at, day in enumerate(days)]
    notices.tell(notices.Notifier(receiver.url), "@here", results, store, has_stopped=False)
    bodies = [notice["message"] for notice in receiver.notices]
    assert len(bodies) == messages and max(map(len, bodies)) <= limit
    assert [day for day in days if str(day) not in "".join(bodies)] == []
    assert not {"@", "<"} & set(str(receiver.notices))
