from collections import Counter
from math import gcd

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.checks import building
from tests.checks.building import (
    HIGHEST,
    HOUR,
    LOWEST,
    MINUTE,
    MS,
    OPEN_NS,
    SECOND,
    US,
    as_seconds,
    codes,
    cut,
    lines,
    only,
    stamps,
    write,
)
from tsrecon import Tick, reconcile
from tsrecon.charts import digits
from tsrecon.stamps.text import format_instant

DIAGNOSES = {"padded_precision", "float_damage", "precision_change"}
FLOATS = {
    "an integer epoch": (lambda ns: int(float(ns)), 256),
    "an integer epoch in its shortest digits": (lambda ns: (int(float(ns)) + 50) // 100 * 100, 256),
    "shortest seconds": (lambda ns: repr(ns / SECOND), 238),
    "seconds to seven places": (lambda ns: f"{ns / SECOND:.7f}", 238),
    "seconds to nine places": (lambda ns: f"{ns / SECOND:.9f}", 238),
    "milliseconds": (lambda ns: f"{ns / MS:.6f}", 244),
}


def test_a_millisecond_record_falls_short_of_microseconds_and_a_nanosecond_one_does_not():
    ticks = [
        Tick("1", "a", "X", "2024-03-01T14:30:00.123Z", "ISO8601"),
        Tick("2", "a", "X", OPEN_NS + SECOND, "NANOSECONDS"),
    ]
    report = reconcile(ticks, required_precision_tier="MICROSECONDS")
    assert report.normalized_ticks["meets_precision_requirement"].tolist() == [False, True]
    assert (report.precision_violation_count, report.feeds["a"]["precision_confirmed"]) == (1, False)


@pytest.mark.parametrize(
    ("count", "tier", "grid_ns"),
    [(4, "NANOSECONDS", None), (5, "MILLISECONDS", None), (29, "MILLISECONDS", None), (30, "MILLISECONDS", MS)],
)
def test_padding_takes_five_distinct_stamps_and_a_grid_takes_thirty(tmp_path, audit, count, tier, grid_ns):
    feed = audit([write(tmp_path / "a.csv", timestamp=[cut(ns, MS) for ns in stamps(count) for _ in "123"])]).feeds["a"]
    assert (feed["delivered_tiers"], feed["grid_ns"]) == ({tier: 3 * count}, grid_ns)


@settings(max_examples=40)
@given(
    st.lists(st.integers(LOWEST, HIGHEST) | st.sampled_from([LOWEST, HIGHEST]), min_size=1, max_size=45),
    st.sampled_from([1, 7, 100, US, MS, SECOND]), st.booleans(), st.sampled_from([200, 10_000]),
)  # fmt: skip
def test_the_grid_and_the_digits_agree_with_a_plain_loop(tmp_path_factory, values, step_ns, compiled, chunk_bytes):
    ns = [max(cut(value, step_ns), -cut(2**63, step_ns)) for value in [*values, *stamps(28, HOUR)]]
    path = write(tmp_path_factory.mktemp("grid") / "a.csv", timestamp=ns)
    report = building.audit([path], unit="ns", compiled=compiled, chunk_bytes=chunk_bytes)
    assert report.feeds["a"]["grid_ns"] == (gcd(*(value - ns[0] for value in ns)) if len(set(ns)) >= 30 else None)
    assert sum(report.tier_distribution.values()) == len(ns)
    changed = [value for before, value in zip([None, *ns], ns, strict=False) if value != before]
    seen = Counter(pair for value in changed for pair in enumerate(f"{value % SECOND:09}"))
    assert report.precision.digit_counts(report.vendors[0]) == [
        [seen[place, digit] for digit in "0123456789"] for place in range(9)
    ]
    assert digits.sections(report)[0].answer


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.sampled_from([1, US, MS, SECOND]), st.integers(12, 30)), min_size=1, max_size=5),
    st.booleans(), st.sampled_from([200, 10_000]),
)  # fmt: skip
def test_each_tick_of_a_patchwork_delivers_its_own_patch(tmp_path_factory, patches, compiled, chunk_bytes):
    tiers = {SECOND: "SECONDS", MS: "MILLISECONDS", US: "MICROSECONDS", 1: "NANOSECONDS"}
    steps = [step_ns for step_ns, length in patches for _ in range(length)]
    ns = [OPEN_NS + row * SECOND + cut(123_456_789 + row * 1_001_001, step_ns) for row, step_ns in enumerate(steps)]
    path = write(tmp_path_factory.mktemp("patchwork") / "a.csv", timestamp=ns)
    report = building.audit([path], require="MICROSECONDS", compiled=compiled, chunk_bytes=chunk_bytes)
    assert report.normalized_ticks["precision_tier"].tolist() == [tiers[step_ns] for step_ns in steps]
    assert report.precision_violation_count == sum(step_ns > US for step_ns in steps)


def test_an_hour_of_padding_is_named_and_its_ticks_are_the_violations(tmp_path, audit):
    ns = stamps(720, 15 * SECOND)
    ns[240:480] = [cut(value, MS) for value in ns[240:480]]
    # By chance a tick just before the hour is round too, which does not make it part of the stretch.
    ns[237] = cut(ns[237], MS)
    report = audit([write(tmp_path / "a.csv", timestamp=ns, symbol="ABC" * 240)], require="rts25-hft")
    assert report.feeds["a"]["delivered_tiers"] == {"MILLISECONDS": 240, "NANOSECONDS": 480}
    assert lines(only(report, "precision_shortfall").rows()) == list(range(242, 482))
    assert only(report, "precision_change").evidence["at"] == format_instant(ns[240])
    hour = f"from {format_instant(ns[240])[11:19]} to {format_instant(ns[479])[11:19]} UTC on 2024-03-01"
    assert all(hour in only(report, code).message for code in ("padded_precision", "precision_shortfall"))
    assert only(report, "padded_precision").evidence["grid_ns"] == MS
    plot = digits.sections(report)[0].figures[1]
    assert {series.name: sum(series.y) for series in plot.series} == {"milliseconds": 240, "nanoseconds": 480}
    assert lines(plot.drill(frozenset({"milliseconds"}), *plot.series[0].picks[0]).listing) == list(range(242, 250))


def test_a_feed_that_starts_padded_changes_at_its_first_fine_stamp(tmp_path, audit):
    ns = [cut(value, MS if row < 50 else 1) for row, value in enumerate(stamps(100))]
    assert only(audit([write(tmp_path / "a.csv", timestamp=ns)]), "precision_change").evidence["at"] == format_instant(
        ns[50]
    )


@pytest.mark.parametrize(("column", "words"), [("venue", "on venue K"), ("symbol", "in symbol K")])
def test_padding_on_one_venue_or_symbol_is_named(tmp_path, audit, column, words):
    names = "KNP" * 100
    ns = [cut(value, 10 * US if name == "K" else 1) for value, name in zip(stamps(300), names, strict=True)]
    report = audit([write(tmp_path / "a.csv", timestamp=ns, **{column: names})], require="1us")
    assert words in only(report, "padded_precision").message
    assert "precision_change" not in codes(report)
    assert lines(only(report, "precision_shortfall").rows()) == list(range(2, 302, 3))
    assert report.revised(require="MICROSECONDS").precision_violation_count == 0
    rows = digits.sections(report)[0].figures[2].rows
    assert rows == [["K", "10 µs", 100, 0], ["N", "1 ns", 0, 100], ["P", "1 ns", 0, 100]]


@pytest.mark.parametrize("name", FLOATS)
def test_stamps_that_went_through_a_float_are_told_by_their_steps(tmp_path, audit, name):
    damage, grid_ns = FLOATS[name]
    report = audit([write(tmp_path / "a.csv", timestamp=map(damage, stamps(300)))], require="eu2026-hft")
    assert codes(report) & DIAGNOSES == {"float_damage"}
    assert report.feeds["a"]["grid_ns"] == only(report, "float_damage").evidence["grid_ns"] == grid_ns
    assert report.precision_violation_count == only(report, "float_damage").count == 300
    assert report.revised(require="300ns").precision_violation_count == 0


@pytest.mark.parametrize("step_ns", [1, 10, 100, 250, 500])
def test_a_real_clock_is_left_alone(tmp_path, audit, step_ns):
    ns = [cut(value + row % 3, step_ns) for row, value in enumerate(stamps(400))]
    trimmed = [as_seconds(value).rstrip("0") for value in ns]
    report = audit([write(tmp_path / "a.csv", timestamp=trimmed)], require="NANOSECONDS")
    assert (report.findings, report.feeds["a"]["grid_ns"], report.tier_distribution) == (
        (),
        step_ns,
        {"NANOSECONDS": 400},
    )
    assert ("real 100 ns clock" in digits.sections(report)[0].answer) == (step_ns == 100)


def test_stamps_on_a_fixed_schedule_are_not_taken_for_floats(tmp_path):
    report = building.audit([write(tmp_path / "a.csv", timestamp=[OPEN_NS + 256 + n * MINUTE for n in range(99)])])
    assert not report.findings


def test_a_stretch_of_float_damage_has_exact_ends(tmp_path, audit):
    ns = stamps(600)
    ns[200:300] = [int(float(value)) for value in ns[200:300]]
    report = audit([write(tmp_path / "a.csv", timestamp=ns)], require="100ns")
    assert (
        lines(only(report, "float_damage").rows())
        == lines(only(report, "precision_shortfall").rows())
        == list(range(202, 302))
    )
    assert (report.feeds["a"]["grid_ns"], only(report, "float_damage").evidence["grid_ns"]) == (1, 256)
    assert only(report, "precision_change").evidence["at"] == format_instant(ns[200])


def test_a_damaged_stretch_is_found_in_a_file_that_is_only_probed():
    import numpy as np
    import polars as pl

    ns = OPEN_NS + np.cumsum(np.random.default_rng(1).integers(1, 10**6, 300_000)) * 10 + 7
    ns[100_001:100_201] = ns[100_001:100_201].astype(float).astype(np.int64)
    assert only(building.audit({"a": pl.DataFrame({"timestamp": ns})}, compiled=True), "float_damage").count == 200


def test_one_damaged_file_of_a_vendor_is_named(tmp_path, audit):
    second = stamps(100, start_ns=OPEN_NS + HOUR)
    paths = [
        write(tmp_path / "first.csv", timestamp=map(as_seconds, stamps(100))),
        write(tmp_path / "second.csv", timestamp=[repr(ns / SECOND) for ns in second]),
    ]
    report = audit([f"a={path}" for path in paths])
    finding = only(report, "float_damage")
    assert (finding.count, finding.total, finding.evidence["files"]) == (100, 200, ["second.csv"])
    assert "in file second.csv" in finding.message
    assert only(report, "precision_change").evidence["at"][:25] == format_instant(second[0])[:25]


def test_vendors_in_one_file_are_measured_apart(tmp_path, audit):
    ns = [(value, cut(value, MS), int(float(value)))[row % 3] for row, value in enumerate(stamps(300))]
    report = audit([write(tmp_path / "all.csv", timestamp=ns, vendor="abc" * 100)])
    assert [feed["grid_ns"] for feed in report.feeds.values()] == [10, MS, 256]
    assert {(it.code, it.vendors) for it in report.findings if it.code in DIAGNOSES} == {
        ("padded_precision", ("b",)),
        ("float_damage", ("c",)),
    }


def test_formats_that_alternate_keep_their_own_tiers(tmp_path, audit):
    texts = [as_seconds(ns)[: -6 if row % 2 else None] for row, ns in enumerate(stamps(200))]
    report = audit([write(tmp_path / "a.csv", timestamp=texts)])
    assert (report.tier_distribution, report.findings) == ({"MILLISECONDS": 100, "NANOSECONDS": 100}, ())


def test_padded_rows_that_are_mingled_with_fine_ones_are_counted(tmp_path, audit):
    ns = [cut(value, MS if row % 4 == 0 else 1) for row, value in enumerate(stamps(400))]
    report = audit([write(tmp_path / "a.csv", timestamp=ns)], require="us")
    assert lines(only(report, "precision_shortfall").rows()) == list(range(2, 402, 4))
    assert "mingled with finer stamps" in only(report, "padded_precision").message
    assert "precision_change" not in codes(report)


def test_a_few_round_stamps_or_a_venue_with_a_100_ns_clock_are_no_padding(tmp_path, audit):
    auctions = [cut(value, SECOND if row % 100 == 0 else 1) for row, value in enumerate(stamps(900))]
    two_clocks = [cut(value, 100 if row % 2 else 1) for row, value in enumerate(stamps(900))]
    for ns in (auctions, two_clocks):
        assert not audit([write(tmp_path / "a.csv", timestamp=ns, venue="NK" * 450)], require="ns").findings
