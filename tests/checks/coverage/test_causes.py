"""Whose doing a gap is: the vendor's, the user's, or nobody's that the files can show."""

import polars as pl
import pytest

from tests.checks.building import DAY, HOUR, MS, OPEN_NS, SECOND, codes, only
from tests.checks.subsets.market import delivered, down, trades
from tests.checks.subsets.test_simulated import compiled, grave  # noqa: F401
from tsrecon import reconcile
from tsrecon.stamps.text import format_instant

MARKET = trades(4_000, span_ns=20_000 * SECOND)
FULL, OTHER, RECEIVED = delivered(MARKET), delivered(MARKET, 1), pl.col("receive_time")


@pytest.mark.parametrize(
    ("part", "verdict"),
    [
        (down(OTHER, 9_000, 9_150), "fail"),
        (down(OTHER, 9_000, 9_040), "pass"),
        (down(OTHER, 9_000, 10_500, pl.col("symbol") == "T"), "fail"),
        (down(OTHER, 19_850, 21_000), "fail"),
    ],
)
def test_an_outage_of_a_minute_is_a_problem_whatever_its_share(part, verdict):
    assert 0 < len(OTHER) - len(part) < len(OTHER) / 100
    report = reconcile({"full": FULL, "part": part})
    assert (report.verdict, [each.laid_to for each in grave(report)]) == (verdict, [("part",)] * (verdict == "fail"))


def test_two_vendors_that_are_down_together_both_have_the_outage():
    report = reconcile({"a": down(OTHER, 900, 1_500), "b": down(delivered(MARKET, 2), 900, 1_500), "c": FULL})
    assert sorted(vendor for finding in grave(report) for vendor in finding.laid_to) == ["a", "b"]


def test_a_silence_that_all_share_is_a_note():
    full, part = (down(feed, 5_000, 12_200) for feed in (FULL, OTHER))
    report = reconcile({"full": full, "part": part})
    stamps = pl.concat([full, part])["receive_time"]
    is_before = stamps < OPEN_NS + 6_000 * SECOND
    ends = {
        "from": format_instant(stamps.filter(is_before).max()),
        "to": format_instant(stamps.filter(~is_before).min()),
    }
    assert (report.verdict, only(report, "shared_silence").evidence["silences"]) == ("pass", [ends])
    assert "shared_silence" not in codes(reconcile({"full": FULL, "part": OTHER}))


@pytest.mark.parametrize("split_by", ["hour", "symbol"])
@pytest.mark.parametrize("has_outage", [False, True])
def test_a_file_that_was_left_out_is_no_outage_but_one_in_another_file_is(tmp_path, split_by, has_outage):
    part = down(OTHER, 600, 900) if has_outage else OTHER
    files = part.with_columns(hour=(RECEIVED - OPEN_NS) // HOUR).partition_by(split_by, maintain_order=True)
    paths = [tmp_path / f"zeta-{n}.csv" for n in range(len(files))]
    for path, rows in zip(paths, files, strict=True):
        rows.drop("hour").write_csv(path)
    FULL.write_csv(tmp_path / "full.csv")
    report = reconcile(
        [tmp_path / "full.csv", *(f"zeta={path}" for path in paths if path != paths[2])], left_out="zeta-2.csv"
    )
    (left_out,) = (each for each in report.all_findings if each.code == "missing_events" and "files" in each.evidence)
    assert (left_out.severity, left_out.laid_to, left_out.evidence["outages"]) == ("inconclusive", (), [])
    assert "zeta-2.csv" in left_out.headline
    assert report.verdict == ("fail" if has_outage else "inconclusive")
    assert sum(len(each.evidence.get("outages", ())) for each in report.findings) == has_outage


@pytest.mark.parametrize("where", ["part=size>=100", "part=late=no"])
def test_a_filter_on_one_vendor_is_neither_its_rule_nor_its_outage(where):
    is_late = RECEIVED.is_between(OPEN_NS + HOUR, OPEN_NS + 2 * HOUR)
    part = OTHER.with_columns(late=pl.when(is_late).then(pl.lit("yes")).otherwise(pl.lit("no")))
    (finding,) = grave(reconcile({"full": FULL, "part": part}, where=where))
    assert (finding.severity, finding.laid_to, finding.evidence["outages"], finding.remedy) == (
        "inconclusive",
        (),
        [],
        None,
    )


def test_what_a_late_clock_moves_out_of_the_users_period_is_not_missing():
    feeds = {"full": FULL, "part": OTHER.with_columns(RECEIVED + HOUR)}
    report = reconcile(feeds, from_=format_instant(OPEN_NS + 2 * HOUR), to=format_instant(OPEN_NS + 5 * HOUR))
    assert "missing_events" not in codes(report)


def test_one_vendors_stale_tick_is_not_anothers_loss():
    stale = FULL.head(1).with_columns(RECEIVED - DAY + MS, trade_id=pl.lit(999_999, pl.UInt32))
    report = reconcile({"acme": OTHER, "cygnus": pl.concat([stale, FULL])})
    assert "missing_events" not in codes(report)
    assert only(report, "stale_ticks").headline == "cygnus has 1 tick from an earlier session."
