"""A remedy removes its finding and no other, and one step accepts feeds that differ only by design."""

import pickle
import shlex
from datetime import timedelta

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.report.market import (
    CLOCK_FAULTS,
    EVENTS,
    MARKET,
    MS,
    OPEN_NS,
    RECEIVED,
    ROW,
    SECOND,
    VENUE,
    audit,
    in_the_way,
    only,
    restamped,
    vendor,
    with_a_tail,
)
from tsrecon import SettingError, Settings, VerdictError, reconcile
from tsrecon.cli import main


def test_the_threshold_is_held_around_an_expected_delay_and_skews_stay_as_measured():
    a = vendor(1)
    b = a.with_columns(RECEIVED + 8 * MS + (ROW == 5) * 5 * MS + (ROW == 6) * (5 * MS + 1) - (ROW == 7) * (5 * MS + 1))
    report = audit({"expected_delay": {"b": "8ms"}}, a=a, b=b)
    pair, breach = report.pairs["a", "b"], only(report, "skew_breach")
    assert (pair.median_ns, pair.expected_ns, pair.breaches) == (8 * MS, 8 * MS, 2)
    assert sorted(breach.rows().frame()["skew_ns"]) == [3 * MS - 1, 13 * MS + 1]
    assert report.skew.between("b", "a").allowed_ns == (-13 * MS, -3 * MS)
    assert Settings.from_toml(report.settings.to_toml()) == report.settings


@pytest.mark.parametrize(
    ("delay", "words"), [("z=8ms", "names 'z'"), ("8ms", "Name the vendor"), ("b=8ms", "no delay")]
)
def test_an_expected_delay_that_cannot_apply_is_refused(delay, words):
    with pytest.raises(SettingError, match=words):
        audit({"expected_delay": delay}, a=MARKET, b=MARKET[1:])


def test_the_printed_options_turn_a_first_run_into_a_pass(tmp_path, capsys):
    feeds = {"a": vendor(1), "long route": vendor(2, 9), "c": with_a_tail(vendor(3))}
    paths = [str(tmp_path / f"{name}.csv") for name in feeds]
    for path, ticks in zip(paths, feeds.values(), strict=True):
        ticks.write_csv(path)
    assert main(["audit", *paths]) == 1
    printed = capsys.readouterr().out
    assert printed == f"{reconcile(paths)}\n"
    (line,) = (line for line in printed.splitlines() if line.startswith("  --"))
    assert sorted(shlex.split(line)) == ["--allow", "--expected-delay", "c=skew_breach=2%", "long route=8ms"]
    assert main(["audit", *paths, *shlex.split(line)]) == 0


@pytest.mark.parametrize(
    "harm",
    [
        lambda ticks: restamped(ticks, (pl.col("symbol") == "KO") & (ROW % 10 == 0), RECEIVED + 12 * MS),
        lambda ticks: with_a_tail(ticks, every=8),
        lambda ticks: ticks.with_columns(RECEIVED + 3_000 * MS),
        lambda ticks: ticks.with_columns(RECEIVED + 8 * MS + ROW * 20_000),
        lambda ticks: ticks.with_columns(RECEIVED + 20 * MS + ROW * 5_000),
        lambda ticks: ticks.with_columns(RECEIVED + 8 * MS).filter(~ROW.is_between(200, 299)),
    ],
    ids=["one symbol", "a thick tail", "longer than any route", "a drift", "a slight drift", "an outage as well"],
)
def test_one_step_accepts_no_fault(harm):
    report = audit(a=vendor(1), b=harm(vendor(2)))
    assert (report.verdict, report.acceptance) == ("fail", None)


def test_one_vendors_allowance_excuses_no_other_and_follows_its_name():
    report = audit({"allow": "b=skew_breach=2%"}, a=vendor(1), b=with_a_tail(vendor(2)), c=with_a_tail(vendor(3), 90))
    assert [finding.laid_to for finding in in_the_way(report)] == [("c",)]
    assert report.settings.with_vendors_changed({"b": "x"}).to_options()["allow"] == ["x=skew_breach=2%"]


FLAWS = {
    "none": lambda ticks: ticks,
    "8 ms": lambda ticks: ticks.with_columns(RECEIVED + 8 * MS),
    "17 ms": lambda ticks: ticks.with_columns(RECEIVED + 17 * MS),
    "tail": with_a_tail,
    "delay and tail": lambda ticks: with_a_tail(ticks.with_columns(RECEIVED + 30 * MS), 70),
    "no odd lots": lambda ticks: ticks.filter(pl.col("size") >= 100),
    "coarse": lambda ticks: ticks.with_columns(RECEIVED // (10 * MS) * (10 * MS)),
    "frozen": CLOCK_FAULTS["frozen"],
    "loses": lambda ticks: ticks.filter(ROW % 20 != 3),
}


@settings(max_examples=15)
@given(st.lists(st.sampled_from(list(FLAWS)), min_size=1, max_size=2), st.sampled_from([0, 0, 40]), st.booleans())
def test_a_remedy_removes_its_finding_and_no_other(flaws, venue_ahead_ms, has_requirement):
    feeds = {name: FLAWS[flaw](vendor(ord(name))) for name, flaw in zip("abc", ["none", *flaws], strict=False)}
    feeds = {name: ticks.with_columns(VENUE + venue_ahead_ms * MS) for name, ticks in feeds.items()}
    report = audit({"require": "1us"} if has_requirement else {}, **feeds)

    def told(findings):
        return {(each.code, each.severity, each.laid_to or each.vendors) for each in findings}

    for finding in (each for each in in_the_way(report) if each.remedy):
        mended = report.revised(report.settings.with_remedy(finding.remedy))
        assert told(in_the_way(mended)) == told(in_the_way(report)) - told([finding]), finding.remedy
    if report.acceptance:
        assert report.revised(report.settings.with_remedy(report.acceptance)).passed


def test_a_report_is_true_only_if_it_passed():
    passing, failing = audit(a=vendor(1), b=vendor(2)), audit(a=vendor(1), b=vendor(2, 21))
    unchecked = audit({"left_out": "c.csv"}, a=vendor(1), b=vendor(2))
    assert [(bool(each), each.passed) for each in (passing, failing, unchecked)] == [
        (True, True),
        *[(False, False)] * 2,
    ]
    passing.raise_for_verdict()
    with pytest.raises(VerdictError, match="inconclusive"):
        unchecked.raise_for_verdict()
    with pytest.raises(VerdictError, match="problem: b delivers 20 ms later than a") as raised:
        failing.raise_for_verdict()
    assert [finding.count for finding in raised.value.findings] == [EVENTS]
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_every_duration_takes_a_timedelta():
    exact, coarse = pd.Timedelta(nanoseconds=1_000_250_001), timedelta(days=1, microseconds=3)
    given = {"max_skew": [coarse, {("a", "b"): exact}], "expected_delay": {"b": exact}, "late_tolerance": coarse}
    chosen = Settings().updated(given | {"require": exact, "max_latency": coarse, "silence": exact})
    limits, exact_ns, coarse_ns = chosen.thresholds, 1_000_250_001, 86_400_000_003_000
    assert {limits.max_skew_ns(), limits.late_tolerance_ns, limits.max_latency_ns()} == {coarse_ns}
    assert {limits.max_skew_ns("a", "b"), limits.expected_delay_ns("b"), limits.requirement().step_ns} == {exact_ns}
    assert chosen.market.silence_ns == exact_ns
    with pytest.raises(SettingError, match="not a duration"):
        chosen.updated({"max_skew": -coarse})


def test_a_lost_snapshot_counts_as_a_loss_and_not_as_a_late_quote():
    quotes = MARKET.select(
        exchange_time=OPEN_NS + ROW * 2_500 * MS + 137 * MS, symbol=pl.lit("KO"), bid="price", ask=pl.col("price") + 1
    )
    seconds = pl.DataFrame({"sent": OPEN_NS + SECOND * pl.int_range(1, 1_500, eager=True)})
    standing = seconds.join_asof(quotes, left_on="sent", right_on="exchange_time")
    snapshots = standing.with_columns(receive_time=pl.col("sent") + MS + ROW * 7).drop("sent")
    assert snapshots["exchange_time"][500] != snapshots["exchange_time"][499]

    def report(feed):
        return audit({"subset": "b=snapshots:1s"}, a=vendor(1, ticks=quotes), b=feed)

    lost_one = report(snapshots.filter(ROW != 500))
    assert lost_one.passed and only(lost_one, "skew_undecided").unaccounted == {"b": 1}
    assert not report(snapshots.with_columns(RECEIVED + SECOND)).passed
