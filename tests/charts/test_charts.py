import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ui.feeds import MS, STEP_NS, T0, audit
from tsrecon import reconcile
from tsrecon.charts import order, overview, precision, skew
from tsrecon.charts.calls import notices, whom_to_call
from tsrecon.charts.drill import event_records, period_in_words, ticks_between
from tsrecon.settings.samples import samples_folder


def bars(plot):
    return [
        (series.name, x, count, pick)
        for series in plot.series
        if series.kind == "bars"
        for x, count, pick in zip(series.x, series.y, series.picks, strict=True)
    ]


@settings(max_examples=40)
@given(
    st.lists(st.integers(-50, 50) | st.integers(-(10**7), 10**7) | st.integers(-(10**13), 10**13), min_size=1),
    st.sampled_from([0, 7, 50, 5 * MS]),
    st.booleans(),
)
def test_every_event_is_in_exactly_one_bar_and_on_the_right_side_of_the_threshold(skews, threshold_ns, is_turned):
    report = audit({"max_skew": f"{threshold_ns}ns"}, a=[0] * len(skews), b=skews)
    plot = skew.histogram(report, *("ba" if is_turned else "ab"))
    shown = [-ns for ns in skews] if is_turned else skews
    assert sum(count for _, _, count, _ in bars(plot)) == len(skews)
    for name, x, count, (low, high) in bars(plot):
        inside = sorted(ns for ns in shown if low <= ns <= high)
        assert count == len(inside)
        assert {abs(ns) > threshold_ns for ns in inside} == {name == "Over the threshold"}
        assert plot.x.range[0] < x < plot.x.range[1]
    name, _, _, (low, high) = bars(plot)[-1]
    listed = plot.drill(frozenset([name]), low, high).listing.frame()
    assert sorted(listed["skew_ns"]) == sorted(ns for ns in shown if low <= ns <= high)
    assert (listed["vendor_a"][0], listed["file_a"][0]) == (("b", "b.csv") if is_turned else ("a", "a.csv"))


def test_wild_outliers_neither_flatten_the_histogram_nor_hide():
    chance = random.Random(1)
    skews = [round(chance.gauss(2 * MS, MS / 2)) for _ in range(997)] + [-3_600_000 * MS, 900 * MS, 7_200_000 * MS]
    plot = skew.histogram(audit(a=[0] * 1000, b=skews), "a", "b")
    assert len(bars(plot)) > 12 and max(count for _, _, count, _ in bars(plot)) < 250
    assert "lower holds 1 event, as far as −1 h" in plot.caption
    assert "higher holds 2 events, as far as +2 h" in plot.caption
    assert sorted(plot.series[-1].y) == [1, 2] and plot.series[-1].kind == "points"
    assert 5 in [rule.at for rule in plot.rules]


def test_the_matrix_reads_row_minus_column():
    chart = skew.matrix(audit(a=[0] * 9, b=[MS] * 9, c=[7 * MS] * 9))
    assert chart.labels[2] == ["+7 ms\n100%", "+6 ms\n100%", ""]
    assert chart.labels[0] == ["", "−1 ms\n0%", "−7 ms\n100%"]


@pytest.mark.parametrize(
    ("offsets_ms", "words"),
    [
        ({"a": 0, "b": 9, "c": 1}, "Call b."),
        ({"a": 0, "b": 9, "c": 1, "d": -9}, "Call b and d."),
        ({"a": 0, "b": 9}, "The files cannot tell which side is the cause, so ask both."),
        ({"a": 0, "b": 4, "c": 8}, "The files cannot tell which side is the cause, so ask both."),
        ({"a": 0, "b": 1}, ""),
    ],
)
def test_a_vendor_is_called_for_skew_only_when_a_third_feed_singles_it_out(offsets_ms, words):
    assert whom_to_call(notices(audit(**{name: [ms * MS] * 20 for name, ms in offsets_ms.items()}))) == words


def test_the_samples_say_whom_to_call_and_what_to_say():
    found = notices(reconcile(settings=samples_folder() / "settings.toml"))
    said = {notice.vendors: " ".join(notice.points) for notice in found if notice.has_problem}
    assert said.keys() == {("bravo",), ("charlie",), ("delta",)}
    assert "delivers milliseconds" in said["bravo",]
    assert said["charlie",].startswith("charlie's stamps stepped by +12 ms")
    assert "late ticks" in said["delta",]


def test_an_allowed_problem_needs_no_call_and_the_verdict_says_what_was_let_by():
    report = audit({"allow": "skew_breach=1"}, a=[0] * 20, b=[1] * 19 + [9 * MS])
    assert notices(report) == []
    assert overview.verdict_in_words(report) == (
        "No problem found against the thresholds chosen for this run. Allowances cover 1 finding. "
        "Not checked: precision."
    )


def test_a_bar_of_the_timeline_lists_just_its_late_ticks():
    offsets = [0] * 600
    offsets[100], offsets[500] = -STEP_NS - 3 * MS, -STEP_NS - 40 * MS
    report = audit(a=offsets, b=[0] * 600)
    plot = order.section(report).figures[0]
    assert [text.split(",")[0] for text in plot.series[0].hover] == ["a: 1 late tick"] * 2
    listed = plot.drill(frozenset("a"), *bars(plot)[1][3]).listing.frame()
    assert listed.select("line", "late_ns").rows() == [(502, 40 * MS)]
    assert order.section(report.revised(late_tolerance="3ms")).answer.startswith("1 of 1,200 ticks")
    assert order.section(report.revised(late_tolerance="40ms")).figures == ()


def test_a_padded_feed_is_written_in_one_tier_and_delivered_in_another():
    to_milliseconds = [-((T0 + event * STEP_NS) % MS) for event in range(50)]
    plot = precision.section(audit({"require": "us"}, a=[0] * 50, b=to_milliseconds)).figures[0]
    required, *drawn = plot.series
    assert [(each.name, each.label, plot.x.ticks[each.x[0]]) for each in drawn] == [
        ("a", "", "ns"), ("b", "Too coarse", "ms"), ("Empty digits", "Empty digits", "ns")
    ]  # fmt: skip
    assert [unit for x, unit in plot.x.ticks.items() if required.x[0] < x < required.x[1]] == ["µs", "ns"]
    assert plot.drill(frozenset("b"), *drawn[1].picks[0]).listing.frame()["vendor_id"].to_list() == ["b"] * 50


def test_a_time_range_includes_both_its_ends():
    report = audit(a=[0] * 9, b=[1] * 9)
    listed = ticks_between(report, ["a band"], T0 + STEP_NS, T0 + 2 * STEP_NS).listing.frame()
    assert listed.select("vendor_id", "line").rows() == [("a", 3), ("a", 4), ("b", 3)]
    assert ticks_between(report, ["b"], T0, T0 + 1).listing.count == 1
    assert period_in_words(T0 - 1, T0 - 2 + 500 * MS) == "from 2024-03-01 14:30:00 to 14:30:00.5 UTC"


def test_an_event_is_shown_as_each_vendor_wrote_it():
    report = audit(a=[0] * 5, b=[7] * 5, c=[9] * 3)
    assert [(each.file, each.line, each.text) for each in event_records(report, 6)] == [
        (f"{vendor}.csv", 3, f"{T0 + STEP_NS + offset},X,1,10.5") for vendor, offset in (("a", 0), ("b", 7), ("c", 9))
    ]
    assert [each.vendor for each in event_records(report, 4)] == ["a", "b"]
    assert [each.line for each in event_records(audit(a=[0] * 5), 4)] == [6]
