"""All vendors on one scale, and which bar a click means."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.report.market import RECEIVED, ROW, vendor
from tests.report.market import audit as market_audit
from tests.ui.feeds import MS, audit
from tsrecon.charts import skew
from tsrecon.charts.bars import placed_bars
from tsrecon.charts.faults import small_chart
from tsrecon.charts.grid import vendor_grid
from tsrecon.export.svg import chart_svg
from tsrecon.ui.gestures import Gesture, points_meant

HOUR_NS = 3_600_000 * MS


def bars_of(plot, name):
    """(legend, middle, range of skews, hover) from left to right."""
    own = (each for each in plot.series if each.kind == "bars" and each.name == name)
    found = [(each.label, *point) for each in own for point in zip(each.x, each.picks, each.hover, strict=True)]
    return sorted(found, key=lambda bar: bar[1])


@settings(max_examples=15)
@given(
    st.lists(st.integers(-50, 50) | st.integers(-(10**7), 10**7) | st.integers(-(10**13), 10**13), min_size=1),
    st.sampled_from([0, 7, 5 * MS]),
    st.sampled_from([0, 8 * MS]),
)
def test_every_event_is_in_one_bar_on_its_side_of_the_band_and_zero_and_the_band_are_on_the_axis(skews, limit, delay):
    skews = [*skews, *(delay + side * limit + miss for side in (-1, 1) for miss in (-1, 0, 1))]
    options = {"max_skew": f"{limit}ns", "expected_delay": {"b": f"{delay}ns"}}
    plot = skew.all_vendors(audit(options, a=[0] * len(skews), b=skews), "a")
    counted = 0
    for legend, x, (low, high), hover in bars_of(plot, "b"):
        inside = [ns for ns in skews if low <= ns <= high]
        assert hover.startswith(f"b: {len(inside):,} event")
        assert {abs(ns - delay) > limit for ns in inside} == {legend == "Over the threshold"}
        assert plot.x.range[0] < x < plot.x.range[1]
        counted += len(inside)
    assert counted == len(skews)
    assert all(plot.x.range[0] < x < plot.x.range[1] for x in (0, *plot.series[0].x))


def test_nine_milliseconds_and_150_microseconds_look_unlike_though_another_vendor_is_an_hour_out():
    offsets_ns = {"a": 0, "b": 150_000, "c": 9 * MS, "d": -HOUR_NS, "e": 1000}
    plot = skew.all_vendors(audit(**{name: [ns] * 40 for name, ns in offsets_ns.items()}), "a")
    assert [*plot.y.ticks.values()] == ["a: reference", "b: +150 µs", "c: +9 ms", "d: −1 h", "e: +1 µs"]
    (near,), (late,), (far,) = (bars_of(plot, name) for name in "bcd")
    assert (near[0], late[0]) == ("Within", "Over the threshold")
    assert (near[1], late[1]) == pytest.approx((0.15, 9), abs=0.3)
    assert min(plot.x.ticks.items()) == (pytest.approx(far[1]), "less")
    assert [rule.at for rule in plot.rules] == [0, -5, 5]
    assert "c: +9 ms" in chart_svg(plot)


def test_the_reference_is_not_the_vendor_at_fault():
    assert skew.references(audit(a=[9 * MS] * 40, b=[0] * 40, c=[1000] * 40))[-1] == "a"


@pytest.mark.parametrize("late", "az")
def test_the_pictures_of_a_fault_are_the_same_whatever_its_vendor_is_called(late):
    stepping = vendor(3).with_columns(RECEIVED + (ROW >= 300) * 12 * MS)
    report = market_audit(m=vendor(1), **{late: stepping})
    assert [(cell.vendor, cell.check) for row in vendor_grid(report) for cell in row if cell.status == "fail"] == [
        (late, "skew")
    ]
    _, line = small_chart(report, report.findings[0]).series
    assert (line.y[0], line.y[-1]) == pytest.approx((0, 12 * MS), abs=MS / 5)


def test_an_expected_delay_is_the_middle_of_its_vendors_band():
    report = audit({"expected_delay": {"b": "8ms"}}, a=[0] * 40, b=[9 * MS] * 40, c=[1000] * 40)
    plot = skew.all_vendors(report, "a")
    band, line = plot.series[0], plot.series[-1]
    assert (band.x[:2], band.x[3:5], line.name, line.x) == ([3, 13], [-5, 5], "Expected delay", [8, 8])
    labels = {rule.label: rule.at for rule in skew.histogram(report, "a", "b").rules if rule.label}
    assert labels == {"+3 ms threshold": 3, "+8 ms expected": 8, "+13 ms threshold": 13}


@pytest.mark.parametrize(
    ("left", "right", "y", "meant"),
    [
        (1.2, 1.2, 1.1, [("b", MS)]),
        (3.4, 3.4, 1.99, [("b", 3 * MS)]),
        (1.2, 1.2, 0.5, [("c", MS)]),
        (-4, -4, 1.5, []),
        (0, 4, 1.5, [("b", MS), ("b", 3 * MS)]),
    ],
    ids=["on a bar", "above a low bar", "in another row", "far from all", "a drag keeps to its row"],
)
def test_a_gesture_means_the_bars_of_its_own_row(left, right, y, meant):
    plot = skew.all_vendors(audit(a=[0] * 40, b=[MS] * 39 + [3 * MS], c=[MS] * 40), "a")
    points = points_meant(plot, Gesture(left, right, y, x_per_px=0.015, y_per_px=0.015))
    assert sorted((plot.series[place].name, plot.series[place].picks[at][0]) for place, at in points) == meant
    assert all(0 < bar.end - bar.start < 1 for bars in placed_bars(plot.series) for bar in bars)


@pytest.mark.parametrize("options", [{}, {"subset": "a"}])
def test_a_vendor_that_lacks_events_is_not_the_reference_though_it_is_the_earliest(options):
    offsets = {"b": [MS] * 400, "c": [2 * MS] * 400}
    assert skew.references(audit(a=[0] * 400, **offsets))[0] == "a"
    assert skew.references(audit(options, a=[0] * 300, **offsets))[-1] == "a"


def test_a_close_ups_labels_do_not_touch_on_a_phone():
    offsets = [MS + event * 2_500 for event in range(400)] + [-90 * MS, 90 * MS]
    axis = skew.histogram(audit({"max_skew": "50ms"}, a=[0] * 402, b=offsets), "a", "b").x
    plot_px, letter_px = 270, 7
    placed = sorted((at * plot_px / (axis.range[1] - axis.range[0]), label) for at, label in axis.ticks.items())
    assert (placed[0][1], placed[-1][1]) == ("lower", "higher") and len(placed) > 3
    for (left_px, left), (right_px, right) in pairwise(placed):
        assert right_px - left_px >= letter_px * len(left + right) / 2


def test_the_answer_names_a_pair_that_breaches_though_another_has_the_widest_median():
    report = audit(a=[0] * 40, b=[2 * MS] * 40, c=[MS] * 30 + [6 * MS] * 10)
    assert skew.answer(report).endswith("The worst is c against a, with 25% of events over it.")
