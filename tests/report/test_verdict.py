"""What passes, what fails, and what is neither."""

import pytest

from tests.report.feeds import MS, SECOND, as_lines, audited, changed, figures, found, later, trades, without
from tsrecon import SettingError
from tsrecon.cli import main
from tsrecon.export.tables import write_ticks
from tsrecon.stamps.text import format_instant

A = trades()


def statuses(report):
    return {name: check.status for name, check in report.checks.items()}


def test_a_vendor_that_was_compared_with_nobody_makes_the_run_inconclusive():
    report = audited(a=A, b=A[1:], c=without(A, "trade_id", "price", "size"))
    assert [finding.vendors for finding in found(report, "not_compared")] == [("c",)]
    assert (report.verdict, statuses(report)["skew"]) == ("inconclusive", "inconclusive")
    assert report.revised(skip="skew").verdict == "inconclusive"
    assert report.revised(skip=["skew", "coverage"]).verdict == "pass"


def test_a_problem_outranks_what_was_not_checked():
    report = audited(a=A, b=later(A, 6 * MS), c=without(A, "trade_id", "price", "size"))
    assert (report.verdict, [finding.severity for finding in report.findings[:2]]) == (
        "fail",
        ["problem", "inconclusive"],
    )


def test_a_skipped_check_is_recorded_and_hides_no_other():
    report = audited({"skip": "skew"}, a=A, b=later(A, SECOND)[:300])
    assert (statuses(report)["skew"], statuses(report)["coverage"]) == ("not_checked", "fail")
    assert (report.to_dict()["settings"]["skip"], found(report, "skew_breach")) == (["skew"], [])
    assert report.covered.endswith("Skipped: skew.")


@pytest.mark.parametrize("options", [{"skip": "skwe"}, {"subset": "z"}, {"skip": "rows,order,precision,skew,coverage"}])
def test_a_check_or_vendor_that_is_not_there_is_refused(options):
    with pytest.raises(SettingError):
        audited(options, a=A, b=A[1:])


def test_a_filter_that_empties_a_vendor_and_a_file_left_out_are_no_pass():
    only_x = [row for row in A if row["symbol"] == "X"]
    emptied = audited({"only": "Y"}, a=A, b=A[1:], c=only_x)
    assert (emptied.verdict, found(emptied, "not_compared")[0].evidence) == ("inconclusive", {"cause": "filtered"})
    partial = audited({"left_out": "c.csv"}, a=A, b=A[1:])
    assert (partial.verdict, partial.covered.endswith("Left out: c.csv.")) == ("inconclusive", True)


def test_the_line_on_what_was_covered():
    rows = [A[0] | {"ts": 1_709_303_400 * SECOND}, A[1] | {"ts": 1_709_303_520 * SECOND, "symbol": A[0]["symbol"]}]
    symbol = A[0]["symbol"]
    assert audited({"only": symbol, "to": "2024-03-02"}, a=rows).covered == (
        f"2 ticks of 1 vendor in 1 symbol ({symbol}), from 14:30:00 to 14:32:00 UTC on 2024-03-01. "
        f"Filtered: before 2024-03-02T00:00:00.000000000Z; only {symbol}."
    )


@pytest.mark.parametrize(
    ("spacing_ns", "cut", "verdict"),
    [(SECOND, 25, "pass"), (SECOND, 35, "fail"), (5 * SECOND, 10, "pass"), (5 * SECOND, 14, "fail")],
)
def test_an_edge_is_ragged_under_a_minute_and_under_five_percent_of_the_span(spacing_ns, cut, verdict):
    rows = changed(A, ts=lambda n, row: A[0]["ts"] + n * spacing_ns + row["size"] ** 3 % 999_983)
    for kept in (rows[cut:], rows[:-cut]):
        report = audited(a=rows, b=later(kept, MS))
        assert (report.verdict, found(report, "missing_events")[0].count) == (verdict, cut * (verdict == "fail"))


def test_a_short_edge_that_holds_most_events_is_a_loss():
    auction = changed(A, range(300), ts=lambda n, _: A[300]["ts"] - (300 - n) * 1_000_003)
    assert audited(a=auction, b=auction[300:]).verdict == "fail"


def test_a_symbol_that_traded_only_in_a_ragged_edge_is_not_lost():
    rows = changed(A, range(10), symbol="EARLY")
    assert audited(a=rows, b=rows[10:]).verdict == "pass"


def test_a_subset_may_lack_events_but_its_own_must_be_found():
    assert audited({"subset": "b"}, a=A, b=A[::10]).verdict == "pass"
    assert audited({"subset": "a"}, a=A, b=A[::10]).verdict == "fail"
    (finding,) = found(audited({"subset": "b"}, a=A[:300] + A[301:], b=A[::10]), "missing_events")
    assert (finding.severity, finding.lacking, finding.count, finding.total) == ("inconclusive", "a", 1, 60)
    holed = [row for n, row in enumerate(A) if n % 100 != 50]
    (finding,) = found(audited({"subset": "b"}, a=holed, b=A[::10]), "missing_events")
    assert (finding.severity, finding.lacking, finding.count, finding.total) == ("problem", "a", 6, 60)
    assert audited({"subset": ["a", "b"]}, a=A[::2], b=A[::3]).verdict == "fail"
    assert audited({"subset": ["a", "b"]}, a=A[::2], b=A[::3], c=A).verdict == "pass"


@pytest.mark.parametrize("role", ["price", "size"])
@pytest.mark.parametrize(("wrong", "verdict"), [(6, "pass"), (7, "fail")])
def test_conflicts_over_one_percent_fail(role, wrong, verdict):
    report = audited(a=A, b=changed(A, range(wrong), **{role: 7777}))
    (finding,) = found(report, f"{role}_conflict")
    assert (report.verdict, sorted(finding.rows().frame()["line_b"])) == (verdict, list(range(2, 2 + wrong)))


def test_sizes_in_lots_are_another_unit_and_no_conflict():
    report = audited(a=A, b=changed(A, size=lambda _, row: row["size"] * 100))
    assert (report.verdict, found(report, "size_scale")[0].evidence) == ("pass", {"ratio": 100, "larger": "b"})


def test_prices_that_cannot_be_read_were_not_checked():
    assert audited(a=A, b=changed(A, range(7), price="ten")).verdict == "inconclusive"


def test_an_allowance_works_both_ways():
    report = audited(a=A, b=changed(A, range(2), price="1"))
    assert [report.revised(allow={"price_conflict": most}).verdict for most in (1, 2)] == ["fail", "pass"]
    keyless = audited({"match": "key"}, a=A, b=changed(A, range(50, 110), trade_id=""))
    assert [keyless.revised(allow={"not_compared": most}).verdict for most in ("9%", "10%")] == ["fail", "pass"]


def test_both_tails_show_and_the_late_side_is_named_whatever_the_vendors_are_called():
    late = later(A, 40 * MS, where=range(200, 212))
    for name, other, tail, expected in (("a", "b", "p01_ns", -40 * MS), ("b", "a", "p99_ns", 40 * MS)):
        report = audited(**{name: late, other: A})
        (finding,) = found(report, "skew_breach")
        assert figures(report, tail, "median_ns") == [expected, 0]
        assert f"{name} stamps later than {other} in all of them, by up to 40 ms." in finding.message
        assert finding.evidence["cluster"] == {"from": format_instant(A[200]["ts"]), "to": format_instant(A[211]["ts"])}


def test_breaches_in_one_symbol_name_it_and_scattered_ones_name_nothing():
    in_y = [n for n, row in enumerate(A) if row["symbol"] == "Y"][::5]
    clusters = [
        found(audited(a=A, b=later(A, 9 * MS, where)), "skew_breach")[0].evidence["cluster"]
        for where in (in_y, range(0, 600, 15))
    ]
    assert clusters == [{"symbols": ["Y"]}, {}]


def test_the_command_line_exits_3_and_gives_the_reason_beside_the_verdict(tmp_path, capsys):
    for name, rows in (("a", A), ("b", without(A, "trade_id", "price", "size"))):
        (tmp_path / f"{name}.csv").write_text("\n".join(as_lines(rows)) + "\n")
    assert main(["audit", str(tmp_path / "a.csv"), str(tmp_path / "b.csv")]) == 3
    verdict, reasons, *_ = capsys.readouterr().out.split("\n\n")
    assert verdict.startswith("Verdict: INCONCLUSIVE")
    assert "b was compared with no other vendor" in reasons


def test_the_library_writes_no_output_over_a_table_that_it_read(tmp_path):
    table = tmp_path / "map.csv"
    table.write_text("vendor,raw,canonical\na,X,EX\n")
    with pytest.raises(SettingError, match=r"map\.csv"):
        write_ticks(audited({"symbol_map": table}, a=A), table)
    assert table.read_text().startswith("vendor,raw")


def test_a_burst_in_the_last_seconds_is_no_ragged_edge():
    closing = changed(A, range(540, 600), ts=lambda n, _: A[539]["ts"] + (n - 539) * 30_000_001)
    assert [audited(a=closing, b=closing[:end]).verdict for end in (540, 590)] == ["fail", "pass"]


def test_events_that_a_filter_took_from_one_vendor_alone_are_not_its_loss():
    marked = [row | {"cond": "X" if n % 10 == 5 else "R"} for n, row in enumerate(A)]
    report = audited({"where": "cond=R"}, a=marked, b=A)
    assert (report.verdict, report.attribution) == ("inconclusive", ())
    assert "--where left out 60 more of a's rows" in report.findings[0].message
    assert audited({"where": "cond=R"}, a=marked[:300] + marked[400:], b=A).verdict == "fail"


def test_coverage_speaks_only_of_the_vendors_that_were_compared():
    report = audited(a=A, b=later(A, MS), c=without(A, "trade_id", "price", "size"))
    assert report.checks["coverage"].detail == "no compared vendor lacks events; c not compared; 0 duplicates"


def test_an_allowance_is_not_spent_on_a_ragged_edge():
    (finding,) = found(audited({"allow": "missing_events=0"}, a=A, b=A[1:]), "missing_events")
    assert finding.message.endswith("start or stop a moment apart, and does not count.")


def test_a_check_that_could_not_be_made_in_full_still_fails_on_what_it_found():
    assert [statuses(audited(a=rows))["coverage"] for rows in (A, A + A[-10:])] == ["not_checked", "fail"]


@pytest.mark.parametrize("skip", ["rows", "coverage", "rows,order,skew,coverage"])
def test_no_skipped_check_hides_a_file_left_out(skip):
    report = audited({"left_out": "c.csv", "skip": skip, "require": "1ms"}, a=A, b=A[1:])
    assert (report.verdict, len(found(report, "file_left_out"))) == ("inconclusive", 1)


@pytest.mark.parametrize(("cut", "verdict"), [(10, "pass"), (11, "fail")])
def test_ragged_edges_hold_a_quarter_of_a_small_file_at_most(cut, verdict):
    rows = changed(A[:40], range(cut), ts=lambda n, _: A[cut]["ts"] - (cut - n) * 1_000_003)
    assert audited(a=rows, b=rows[cut:]).verdict == verdict


def test_two_vendors_with_faults_on_different_events_are_each_blamed_and_the_sound_one_is_not():
    late, early = later(later(A, 1), 15 * MS, range(7, 600, 40)), later(later(A, 2), -20 * MS, (51, 201, 403))
    report = audited(a=A, b=late, c=early)
    assert sorted(finding.laid_to for finding in found(report, "skew_breach")) == [("b",), ("c",)]


def test_what_is_lacking_and_what_could_not_be_compared_add_up_to_one_limit():
    rows = trades(1_000)
    lossy = [row for n, row in enumerate(rows) if n % 160 != 80]

    def report(without_price):
        return audited(a=rows, b=changed(lossy, range(3, 3 + 100 * without_price, 100), price=""))

    assert report(without_price=3).verdict == "pass"
    (finding,) = (each for each in report(without_price=7).findings if each.severity != "note")
    assert (finding.code, finding.severity, finding.vendors) == ("unaccounted", "inconclusive", ("b",))
    assert report(without_price=7).revised(allow="missing_events=1%").verdict == "pass"
