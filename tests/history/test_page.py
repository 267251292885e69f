"""History, through its page."""

from datetime import date
from pathlib import Path

import pytest

from tests.history.tools import batch, write_eight_days
from tests.store.tools import ANALYST, audited, feed
from tests.ui.feeds_page.conftest import FeedsPage
from tsrecon import reconcile
from tsrecon.feeds.sources import MemorySource
from tsrecon.history.jobs import jobs_of
from tsrecon.store.backup import restore

# Saved by the first release, which filed its second run under the 5th and its fourth in January.
MISDATED = Path(__file__).parent / "format-1-misdated.zip"
PLANTED = [(9, 2, "X", 0), (1, 3, "X", 1), (7, 3, "Y", 0), (2, 4, "X", 40)]
"""bravo's skew in ms, the day after 3 March, the symbol, and how many days old one stale tick is."""


def history(view):
    visitor = FeedsPage()
    visitor.app.session_state["history view"] = view
    return visitor.go_to("history")


def traces(visitor, title, vendor):
    (chart,) = (each for each in visitor.charts if each["title"] == title)
    return [trace for trace in chart["data"] if trace["name"] == vendor]


def save_planted(store):
    for skew_ms, day, symbol, stale in PLANTED:
        sources = []
        for vendor, skew_ns in (("alpha", 0), ("bravo", skew_ms * 10**6)):
            header, *rows = feed(skew_ns, day).splitlines(keepends=True)
            old = feed(skew_ns, day - stale).splitlines()[1] + b"999\n" if stale else b""
            content = b"".join([header, old, *rows]).replace(b",X,", f",{symbol},".encode())
            sources.append(MemorySource(f"{vendor}.csv", content, vendor=vendor))
        store.save(reconcile(sources), ANALYST)


@pytest.mark.parametrize("save", [save_planted, lambda store: restore(store, MISDATED)], ids=["now", "format 1"])
def test_a_stale_tick_moves_no_run_and_another_symbol_replaces_none(store, save):
    save(store)
    visitor = history("Across days")
    dots = traces(visitor, "Median skew against alpha", "bravo")[0]
    assert (dots["mode"], dots["x"], dots["y"]) == ("markers", [0, 1, 2], [9, 1, 2])
    assert [text[:10] for text in dots["hovertext"]] == ["2025-03-05", "2025-03-06", "2025-03-07"]
    assert store.runs()[-1].id in dots["hovertext"][0]
    (job,) = (each for each in visitor.app.selectbox if each.label == "Job")
    assert job.options == ["alpha and bravo · X · 3 days to 2025-03-07", "alpha and bravo · Y · 1 day to 2025-03-06"]
    assert store.faults() == []


def test_two_runs_of_a_day_are_both_drawn_and_a_day_with_none_breaks_the_line(store):
    for skew_ms, day in [(1, 0), (2, 1), (3, 1), (4, 3)]:
        store.save(audited(skew_ms * 10**6, day), ANALYST)
    visitor = history("Across days")
    dots, line = traces(visitor, "Median skew against alpha", "bravo")
    assert (dots["x"], dots["y"], line["y"]) == ([0, 1, 1, 3], [1, 2, 3, 4], [1, 3, None, 4])
    assert "too few days" in visitor.html


def test_changes_are_told_and_the_usual_range_is_drawn(tmp_path):
    batch(write_eight_days(tmp_path, ("alpha", "bravo")))
    visitor = history("Across days")
    assert "Something changed on 3 of 5 days" in visitor.html and "from the usual 1 µs to 1 ms" in visitor.html
    assert traces(visitor, "Median skew against alpha", "Changed")[0]["x"] == [4]
    (band,) = (each for each in traces(visitor, "Median skew against alpha", "bravo's usual range") if "fill" in each)
    on_the_bad_day = [y for x, y in zip(band["x"], band["y"], strict=True) if x == 4]
    assert 0 < min(on_the_bad_day) < 0.35 < max(on_the_bad_day) < 1


def test_two_batches_of_one_title_on_other_symbols_are_two_jobs(store, tmp_path):
    for symbol in "XY":
        (tmp_path / symbol).mkdir()
        (tmp_path / symbol / "s.toml").write_text('inputs = ["alpha={date}.csv"]')
        for day in range(2):
            content = feed(0, day).replace(b",X,", f",{symbol * (day + 1)},".encode())
            (tmp_path / symbol / f"2025-03-0{3 + day}.csv").write_bytes(content)
        batch(tmp_path / symbol / "s.toml", "--from", "2025-03-03", "--to", "2025-03-04")
    assert [job.label for job in jobs_of(store.runs())] == [
        f"s · {name} · 2 days to 2025-03-04" for name in ("XX", "YY")
    ]


def test_a_runs_day_can_be_corrected_on_the_record(store):
    run = store.save(audited(), ANALYST)
    visitor = FeedsPage().go_to("history")
    visitor.app.query_params["run"] = run.id
    visitor.app.session_state["dating fold"] = True
    visitor.run()
    visitor.app.date_input[0].set_value(date(2025, 3, 4))
    visitor.app.text_input(key="dater").set_value("clerk")
    visitor.app.session_state["dating fold"] = True
    assert "Say why" in visitor.click("File it under this day").complaints[0]
    visitor.app.session_state["dating fold"] = True
    visitor.run().app.date_input[0].set_value(date(2025, 3, 4))
    visitor.app.text_input(key="dating reason").set_value("Sydney's session.")
    visitor.app.session_state["dating fold"] = True
    assert "Moved from 2025-03-03 to 2025-03-04 by clerk" in visitor.click("File it under this day").html
    corrected = store.run(run.id)
    assert (corrected.day, corrected.signoff.entries[-1].person, corrected.faults()) == ("2025-03-04", "clerk", [])
    assert corrected.record == run.record


def test_a_comparison_heads_its_columns_with_days_and_titles(store):
    ids = [store.save(audited(day=day), ANALYST, title).id for day, title in enumerate(["Monday", "Tuesday"])]
    shown = history("Compare two").html
    assert "2025-03-03 · Monday" in shown and "2025-03-04 · Tuesday" in shown
    assert [each for each in ids if each in shown] == []


def test_jobs_that_read_alike_can_each_be_chosen(store):
    store.save(audited(10**6), ANALYST, "whole")
    store.save(audited(2 * 10**6, only="X"), ANALYST, "filtered")
    visitor = history("Across days")
    (job,) = (each for each in visitor.app.selectbox if each.label == "Job")
    assert ["whole" in job.options[0], "filtered" in job.options[1]] == [True, True]


def test_a_change_of_the_reference_is_marked_and_a_wild_day_flattens_no_other(store):
    for day, skew_us in enumerate([350, 340, 360, 355, -4000, 345, 700_000]):
        store.save(audited(skew_us * 1000, day), ANALYST)
    visitor = history("Across days")
    (changed,) = traces(visitor, "Median skew against alpha", "Changed")
    assert changed["x"] == [4, 6]
    assert "median skew against bravo" in changed["hovertext"][0]
    heights = traces(visitor, "Median skew against alpha", "bravo")[0]["y"]
    assert heights[4] < 0 < heights[3] and heights[3] - heights[4] > (max(heights) - min(heights)) / 10
