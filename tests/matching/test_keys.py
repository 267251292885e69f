"""Keys that repeat: duplicates, messages, counters that wrap, and placeholders."""

import pytest

from tests.report.feeds import MS, SECOND, audited, changed, figures, found, later, listed_lines, trades, without
from tsrecon.engine.kernels import compiling

A = trades()


@pytest.fixture(autouse=True, params=[False, True], ids=["interpreted", "compiled"])
def both_ways(request):
    with compiling(request.param):
        yield


def wrapped(rows, lap=100):
    return changed(rows, symbol="X", trade_id=lambda n, _: n % lap)


@pytest.mark.parametrize(("copies", "verdict"), [(6, "pass"), (7, "fail")])
def test_a_duplicate_is_taken_at_its_earliest_stamp_and_over_one_percent_fails(copies, verdict):
    report = audited(a=A, b=later(A, MS) + later(A[:copies], 700 * SECOND))
    (finding,) = found(report, "duplicate_events")
    assert (report.verdict, finding.vendors, finding.count, finding.total) == (verdict, ("b",), copies, 600 + copies)
    assert listed_lines(finding) == list(range(602, 602 + copies))
    assert figures(report, "matched", "repeats_b", "max_ns") == [600, copies, MS]


def test_a_lone_vendor_that_sends_everything_twice_fails():
    assert audited(a=[row for row in A for _ in "12"]).checks["coverage"].status == "fail"


def test_a_duplicate_whose_price_the_other_vendor_disputes_is_still_one_event():
    report = audited(a=[A[0], *A], b=changed(A, {0}, price="1.00"))
    assert figures(report, "matched", "repeats_a", "conflicts", "ambiguous_a") == [600, 1, 1, 0]


def test_equal_amounts_are_equal_however_they_are_written():
    twice = [A[0] | {"price": "10.5"}, A[0] | {"price": "10.500", "size": "1.0"}]
    assert audited(a=twice).feeds["a"]["repeats"] == 1


def test_ids_that_each_venue_counts_for_itself_are_matched_within_the_venue():
    rows = changed(A, symbol="X", size=100, price="10", trade_id=lambda n, _: n // 2, venue=lambda n, _: "NQ"[n % 2])
    report = audited(a=rows, b=later(rows, 50 * MS, where=range(1, 600, 2)))
    assert figures(report, "matched", "breaches", "repeats_a") == [600, 300, 0]
    assert found(report, "skew_breach")[0].evidence["cluster"] == {"venues": ["Q"]}


def test_venues_that_one_vendor_does_not_name_are_told_apart_by_content():
    rows = changed(A, symbol="X", trade_id=lambda n, _: n // 2, venue=lambda n, _: "NQ"[n % 2])
    report = audited(a=rows, b=without(later(rows, MS), "venue"))
    assert figures(report, "matched", "min_ns", "max_ns") == [600, MS, MS]


def test_a_venue_scope_is_not_dropped_to_get_matches():
    rows = changed(A, symbol="X", trade_id=lambda n, _: n // 2, venue=lambda n, _: "NQ"[n % 2])
    a = [row for n, row in enumerate(rows) if n % 4 in (0, 3)]
    b = without([row for n, row in enumerate(rows) if n % 4 in (1, 2)], "venue")
    for dropped in ((), ("price", "size")):
        report = audited({"key_scope": {"a": "venue"}}, a=without(a, *dropped), b=without(b, *dropped))
        assert (report.verdict, report.pairs["a", "b"]["matched"]) == ("inconclusive", 0)


@pytest.mark.parametrize("lap", [100, 400])
def test_the_laps_of_a_counter_are_never_paired(lap):
    rows = wrapped(A, lap)
    report = audited(a=rows[:550], b=later(rows, MS)[50:])
    assert figures(report, "matched", "min_ns", "max_ns", "conflicts", "repeats_a") == [500, MS, MS, 0, 0]


def test_laps_are_told_apart_at_the_coarser_decimals():
    rows = wrapped(A)
    finer = changed(rows, price=lambda _, row: row["price"] + "04")
    assert figures(audited(a=rows, b=finer), "matched", "conflicts") == [600, 0]


def test_a_counter_that_wraps_with_no_content_leaves_its_ticks_uncompared():
    rows = without(wrapped(A), "price", "size")
    report = audited(a=rows, b=rows[50:])
    assert (report.verdict, {finding.code for finding in report.findings}) == ("inconclusive", {"key_not_unique"})
    assert figures(report, "matched", "ambiguous_a", "ambiguous_b", "only_a") == [0, 600, 550, 0]


def test_two_laps_with_one_content_are_ambiguous_and_no_duplicate():
    rows = changed(wrapped(A), {7, 107}, price="5", size=5)
    report = audited(a=rows, b=rows[:7] + rows[8:])
    assert figures(report, "matched", "ambiguous_a", "ambiguous_b", "repeats_a", "max_ns") == [598, 2, 1, 0, 0]


def test_equal_trades_in_one_message_are_no_duplicates():
    fills = [row | {"size": size} for row in A[:200] for size in (1, 2, 2)]
    report = audited(a=fills, b=later(fills, MS))
    assert (report.verdict, *figures(report, "matched", "repeats_a")) == ("pass", 600, 0)


def test_a_message_sent_again_is_never_blamed_on_the_other_vendor():
    fills = [row | {"size": size} for row in A[:300] for size in (1, 2)]
    again = sorted(fills + fills[:40], key=lambda row: row["ts"])
    report = audited(a=fills, b=again)
    assert (report.verdict, *figures(report, "only_b", "ambiguous_b")) == ("inconclusive", 0, 40)


@pytest.mark.parametrize("placeholder", ["", "NULL", "0", "5.29835E+13"])
def test_ticks_with_no_usable_key_are_uncompared_and_not_missing(placeholder):
    rows = changed(A, symbol="X")
    report = audited({"match": "key"}, a=rows, b=changed(rows, range(100, 200), trade_id=placeholder))
    (finding,) = found(report, "key_not_unique" if placeholder else "not_compared")
    assert (report.verdict, finding.vendors, finding.count, finding.total) == ("inconclusive", ("b",), 100, 600)
    assert listed_lines(finding) == list(range(102, 202))
    assert report.checks["skew"].detail == "1,000 of 1,200 ticks matched (83.3%)"


@pytest.mark.parametrize(("blank", "verdict"), [(6, "pass"), (7, "inconclusive")])
def test_over_one_percent_uncompared_is_inconclusive(blank, verdict):
    assert audited({"match": "key"}, a=A, b=changed(A, range(50, 50 + blank), trade_id="")).verdict == verdict


def test_a_text_key_is_not_the_number_that_its_bytes_spell():
    number = int.from_bytes(b"\x01AB", "big")
    report = audited({"match": "key"}, a=changed(A[:20], {5}, trade_id="AB"), b=changed(A[:20], {5}, trade_id=number))
    assert figures(report, "matched", "only_a", "only_b") == [19, 1, 1]


def test_ids_that_meet_a_day_apart_are_not_matched_on_one_vendors_price_alone():
    report = audited({"match": "key"}, a=A[:30], b=without(later(A[:30], 86_400 * SECOND), "price", "size"))
    assert figures(report, "matched") == [0]


def test_a_size_that_each_vendor_keeps_to_is_still_its_own():
    report = audited(a=changed(A[:30], size=100), b=changed(A[:30], size=101))
    assert figures(report, "matched", "size_conflicts") == [30, 30]


def test_a_vendors_decimals_are_its_most_and_not_its_latest():
    rows = changed(A[:30], symbol="X", price="10.25")
    a = changed(rows, {29}, price="10.5")
    assert figures(audited(a=a, b=changed(a, {3}, price="10.29")), "matched", "conflicts") == [30, 1]
