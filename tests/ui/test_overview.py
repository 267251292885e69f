"""The Overview's grid and charts, and what the pages of detail say of a setting that is met or can do nothing."""

import csv
import html
import re

from tests.export.feeds import members
from tests.ui.feeds import MS, STEP_NS, T0, feed
from tests.ui.feeds_page.conftest import FeedsPage
from tests.ui.test_pages import audited, text_of
from tests.ui.test_second_click import fill
from tsrecon.export.reports import report_bytes


def grid(visitor):
    """By vendor, each cell as (status, figure) by its column's title."""
    titles = re.findall(r'<th scope="col">(.*?)</th>', visitor.html)
    return {
        html.unescape(vendor): dict(zip(titles, re.findall(r'class="ts-(\w+)".*?</b> (.*?)<', cells), strict=True))
        for vendor, cells in re.findall(r'<th scope="row" title="(.*?)">(.*?)</tr>', visitor.html)
    }


def failing(visitor):
    cells = ((vendor, title, *cell) for vendor, row in grid(visitor).items() for title, cell in row.items())
    return [(vendor, title, figure) for vendor, title, status, figure in cells if status == "fail"]


def test_the_grid_lays_each_fault_to_its_vendor_and_follows_the_three_controls():
    header, *rows = feed([0] * 200).splitlines(keepends=True)
    rows[50:52] = rows[51], rows[50]
    to_milliseconds = [-((T0 + event * STEP_NS) % MS) + event % 3 * MS for event in range(200)]
    files = {"a": feed([0] * 200), "b": feed(to_milliseconds), "c": feed([9 * MS] * 200), "d": header + b"".join(rows)}
    visitor = audited({f"{vendor}.csv": content for vendor, content in files.items()})
    assert failing(visitor) == [("c", "Skew", "9 ms later"), ("d", "Ordering", "1 out of order")]
    assert grid(visitor)["a"]["Precision"][0] == "not_checked"
    assert [len(chart["layout"]["yaxis"]["ticktext"]) for chart in visitor.charts] == [4, 4, 4]

    visitor.go_to("overview").set("selectbox", "required precision", "MICROSECONDS")
    visitor.set("text_input", "late tolerance exact", "1s").set("text_input", "skew threshold exact", "20ms")
    assert failing(visitor) == [("b", "Precision", "1 ms steps")]
    assert "Allowed ±20 ms" in [entry["words"] for entry in visitor.charts[2]["legend"]]


def test_a_vendor_that_fails_one_pairs_own_threshold_is_drawn_in_that_pair():
    files = {"a.csv": feed([0] * 40), "b.csv": feed([MS] * 40), "c.csv": feed([3 * MS] * 40)}
    visitor = FeedsPage().upload(files).upload({"s.toml": 'max_skew = ["b,c=1ms"]'}, "Load settings").click("Audit")
    chart = visitor.go_to("overview").charts[2]
    assert {"Allowed 1 ms to 5 ms", "Over the threshold"} <= {entry["words"] for entry in chart["legend"]}
    assert "own threshold for 1 pair" in visitor.html
    assert "own threshold" not in audited(files).html


def test_the_grid_shows_what_was_not_checked_and_a_vendor_that_sent_nothing():
    visitor = FeedsPage().upload({"a.csv": feed([0] * 40)}).upload({"s.toml": 'absent = ["z"]'}, "Load settings")
    cells = grid(visitor.click("Audit"))
    assert [cells["a"][title][0] for title in ("Skew", "Coverage", "Ordering")] == ["not_checked"] * 2 + ["pass"]
    assert grid(audited({"a.csv": feed([0] * 5)}))["a"]["Precision"] == ("not_checked", "step unknown")
    assert {status for status, _ in cells["z"].values()} == {"fail", "not_checked"}


def test_a_latency_limit_that_is_broken_or_met_is_the_first_thing_on_feed_health():
    rows = (f"{T0 + n * STEP_NS},{T0 + n * STEP_NS + (60 if n == 7 else 2) * MS + n},X\n" for n in range(40))
    visitor = audited({"a.csv": f"exchange_time,receive_time,symbol\n{''.join(rows)}"}).go_to("health")

    def answer():
        return re.search(r'class="ts-answer">(.*?)<', visitor.html)[1]

    visitor.set("text_input", "latency limit", "50ms")
    assert (answer(), visitor.charts[0]["title"]) == ("Over the latency limit: a.", "Latency of a")
    assert visitor.app.dataframe[0].value["line"].tolist() == [9]
    visitor.set("text_input", "latency limit", "70ms")
    assert answer() == "Within the latency limit: a, at 60 ms or less."
    assert grid(visitor.go_to("overview"))["a"]["Latency"] == ("pass", "at most 60 ms")


def test_a_basis_window_too_short_for_any_anomaly_says_so_and_the_window_that_it_names_finds_one():
    header, *rows = feed([MS] * 40).splitlines(keepends=True)
    rows[30] = rows[30].replace(b"10.5", b"11.5")
    visitor = audited({"a.csv": feed([0] * 40), "b.csv": header + b"".join(rows)}).go_to("basis")
    visitor.app.number_input[0].set_value(10)
    assert "No anomaly can be found" in visitor.click("Apply").html and "a window of 11 or more" in visitor.html
    assert "anomaly" not in [entry["words"] for entry in visitor.charts[0]["legend"]]
    visitor.app.number_input[0].set_value(11)
    assert "In 1 of " in visitor.click("Apply").html
    assert "usual range: mean ± 3 deviations" in [entry["words"] for entry in visitor.charts[0]["legend"]]


def test_a_halt_for_a_symbol_that_no_feed_has_is_refused_beside_a_sound_one():
    visitor = audited({"a.csv": feed([0] * 40, "TSLA")}).go_to("clean_tape")

    def add_halt(symbol):
        visitor.run(visitor.app.radio[0].set_value("halt"))
        period = {"Effective from (UTC)": "2024-03-01", "Until (UTC)": "2024-03-01 14:30:01"}
        return fill(visitor, period | {"Symbol": symbol, "Source of this fact": "notice"}).click("Add the break")

    assert add_halt("TSLA").complaints == []
    for typed in ("tsla", "TSLAA"):
        (refusal,) = add_halt(typed).complaints
        assert "Did you mean 'TSLA'?" in refusal
    assert len(visitor.result["clean_tape"]["breaks"]) == 1


def test_one_late_tick_has_one_time_and_one_lateness_on_ordering():
    offsets = [0] * 600
    offsets[500] = -STEP_NS - 5_891_234_567
    visitor = audited({"a.csv": feed(offsets)})
    assert "up to 5.89 s behind" in text_of(visitor, "ordering")
    shown = text_of(visitor, "ordering", view="Causes and remedies")
    # 499 steps after the open, less the lateness: 49.900018464 - 5.891234567 s.
    assert set(re.findall(r"14:30:\d\d\.\d{3}", shown)) <= {"14:30:44.008"} and "14:30:44.008783897" in shown
    assert set(re.findall(r"5\.\d+ s", shown)) == {"5.89 s"}


def test_a_proof_calls_the_vendors_files_by_name_unless_that_names_another():
    header, *rows = feed([9 * MS] * 40).splitlines(keepends=True)
    own = {"ice/monday.csv": header + b"".join(rows[:20]), "ice/not_lse.csv": header + b"".join(rows[20:])}
    visitor = (
        audited({"lse.csv": feed([0] * 40), "bats.csv": feed([1000] * 40)} | own).go_to("overview").open_findings()
    )
    assert "Download the proof for ice" in [each.label for each in visitor.app.get("download_button")]
    proof = members(report_bytes(visitor.app.session_state["desk"].report, ".zip", for_="ice"))
    (listed,) = (content for name, content in proof.items() if name.endswith("skew_breach.csv"))
    assert {row["file"] for row in csv.DictReader(listed.decode().splitlines())} == {"monday.csv", "file 2"}
