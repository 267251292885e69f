from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.checks import building
from tests.checks.building import DAY, HIGHEST, HOUR, LOWEST, MS, OPEN_NS, lines, only, stamps, write
from tsrecon.charts import coverage, digits
from tsrecon.matching import pairing, partitions
from tsrecon.stamps.text import format_instant

NS = stamps(400)


def feed(path, events, delay_ns=0, **columns):
    """Event `n` is in line `n + 2` of a feed that has them all."""
    facts = {"timestamp": lambda n: NS[n] + delay_ns, "symbol": lambda n: "XY"[n % 2], "trade_id": str} | columns
    return write(path, **{name: list(map(fact, events)) for name, fact in facts.items() if fact})


def both(folder, events=range(400), **columns):
    return [feed(folder / "a.csv", range(400)), feed(folder / "b.csv", events, MS, **columns)]


@pytest.mark.parametrize(("lost", "severity"), [(4, "note"), (5, "problem")])
def test_over_one_percent_missing_is_a_problem(tmp_path, audit, lost, severity):
    gone = range(51, 51 + 50 * lost, 50)
    finding = only(audit(both(tmp_path, [n for n in range(400) if n not in gone])), "missing_events")
    assert (finding.severity, finding.count, finding.total, finding.evidence["outages"]) == (severity, lost, 400, [])
    assert lines(finding.rows()) == [n + 2 for n in gone]


def test_an_outage_is_told_from_a_late_start_and_an_early_end(tmp_path, audit):
    report = audit(both(tmp_path, [*range(30, 100), *range(101, 200), *range(260, 380)]))
    finding = only(report, "missing_events")
    assert finding.evidence == {
        "lacking": "b", "missing": 61, "outside_coverage": 50, "before_start": 30, "after_end": 20,
        "in_other_symbols": 0, "ragged_edge": 0, "in_outages": 60,
        "outages": [{"from": format_instant(NS[200]), "to": format_instant(NS[259]), "events": 60}],
    }  # fmt: skip
    assert finding.headline.startswith("b has an outage of 59")
    plot = list(coverage.sections(report))[1].figures[0]
    assert [sum(series.y) for series in plot.series] == [60, 1, 50]
    assert lines(plot.drill(frozenset({"in an outage"}), *plot.series[0].picks[0]).listing) == list(range(202, 207))


@pytest.mark.parametrize(("lost", "in_outages"), [(9, 0), (10, 10)])
def test_an_outage_holds_ten_events_or_more(tmp_path, audit, lost, in_outages):
    report = audit(both(tmp_path, [*range(200), *range(200 + lost, 400)]))
    assert only(report, "missing_events").evidence["in_outages"] == in_outages


def test_an_outage_has_exact_ends_when_only_a_sample_of_matches_is_kept(tmp_path):
    with (
        patch.object(pairing, "SAMPLE_EVENTS", 100),
        patch.object(partitions, "_PARTITION_TICKS", 150),
    ):
        report = building.audit(both(tmp_path, [n for n in range(400) if n not in (198, *range(200, 260), 261)]))
    assert only(report, "missing_events").evidence["outages"] == [
        {"from": format_instant(NS[200]), "to": format_instant(NS[259]), "events": 60}
    ]


@pytest.mark.parametrize("lost", [1, 398])
def test_an_event_next_to_an_end_is_missing_whichever_matches_are_in_the_sample(tmp_path, lost):
    """Skews elsewhere are wide enough to put it outside the other file, but it lies between two matches."""
    wide_ns = NS[20] - NS[0]
    skews_ns = {n: wide_ns * (n % 3 - 1) for n in range(100, 300)}
    paths = both(tmp_path, [n for n in range(400) if n != lost], timestamp=lambda n: NS[n] + skews_ns.get(n, 0))
    with patch.object(pairing, "SAMPLE_EVENTS", 10), patch.object(partitions, "_PARTITION_TICKS", 30):
        finding = only(building.audit(paths), "missing_events")
    assert (finding.count, finding.evidence["missing"]) == (1, 1)


def test_a_shorter_file_lacks_its_ends_even_with_a_stray_stamp(tmp_path, audit):
    report = audit(
        both(tmp_path, range(100, 300), timestamp=lambda n: NS[n] + {150: 400 * DAY, 160: -400 * DAY}.get(n, 0))
    )
    finding = only(report, "missing_events")
    assert (finding.severity, finding.evidence["missing"], finding.count) == ("problem", 0, 200)
    assert finding.message.endswith("a has 100 events before b's files start and 100 events after b's files end.")


def test_a_clock_offset_does_not_move_the_period_that_both_cover(tmp_path, audit):
    paths = [feed(tmp_path / "a.csv", range(400)), feed(tmp_path / "b.csv", [*range(100), *range(110, 400)], HOUR)]
    assert only(audit(paths), "missing_events").evidence["missing"] == 10


def test_a_symbol_that_one_vendor_lacks_or_drops_is_named(tmp_path, audit):
    absent = only(audit(both(tmp_path, range(0, 400, 2))), "missing_events")
    assert (absent.severity, absent.count, absent.total) == ("problem", 200, 400)
    assert absent.headline == "b has nothing from symbol Y, and lacks none of the rest."
    dropped = only(audit(both(tmp_path, [n for n in range(400) if n < 300 or n % 2 == 0])), "missing_events")
    assert (dropped.severity, dropped.count) == ("problem", 49)
    assert [(each["symbol"], each["events"]) for each in dropped.evidence["outages"]] == [("Y", 49)]


def test_a_file_for_one_symbol_has_its_own_period_and_an_absent_file_is_an_outage(tmp_path, audit):
    def evidence(*parts):
        paths = [f"b={feed(tmp_path / f'b{n}.csv', events)}" for n, events in enumerate(parts)]
        return only(audit([feed(tmp_path / "a.csv", range(400)), *paths]), "missing_events").evidence

    by_symbol, by_period = evidence(range(0, 400, 2), range(1, 200, 2)), evidence(range(100), range(300, 400))
    assert (by_symbol["missing"], by_symbol["after_end"]) == (0, 100)
    assert (by_period["missing"], by_period["in_outages"]) == (200, 200)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.sampled_from("XYZ"), st.sampled_from(["a", "b", "ab", "ab"])), max_size=25),
    st.sampled_from([LOWEST, OPEN_NS, HIGHEST - 200]), st.integers(0, 100), st.booleans(),
    st.sampled_from([90, 10_000]),
)  # fmt: skip
def test_missing_events_agree_with_a_plain_loop(tmp_path_factory, events, start_ns, skew_ns, compiled, chunk_bytes):
    events = [*events[:9], ("X", "ab"), *events[9:]]
    folder = tmp_path_factory.mktemp("coverage")
    held = {name: [n for n, (_, holders) in enumerate(events) if name in holders] for name in "ab"}
    paths = [
        feed(
            folder / f"{name}.csv",
            held[name],
            timestamp=lambda n, by=by: start_ns + n + by,
            symbol=lambda n: events[n][0],
        )
        for name, by in (("a", 0), ("b", skew_ns))
    ]
    report = building.audit(paths, unit="ns", compiled=compiled, chunk_bytes=chunk_bytes)
    expected = {}
    for has, lacks in ("ab", "ba"):
        symbols, alone = {events[n][0] for n in held[lacks]}, set(held[has]) - set(held[lacks])
        missing = sum(events[n][0] in symbols and held[lacks][0] < n < held[lacks][-1] for n in alone)
        expected |= {lacks: (missing, len(alone) - missing)} if alone else {}
    found = [finding.evidence for finding in report.findings if finding.code == "missing_events"]
    assert {it["lacking"]: (it["missing"], it["outside_coverage"]) for it in found} == expected
    assert len(list(coverage.sections(report))) == 1 + len(expected)


UNMATCHED = {
    "spelling": ({"symbol": lambda n: ("first", "second")[n % 2]}, "symbols", "a's 'Y' looks like b's 'second'"),
    "no symbol": ({"symbol": None}, "symbols", "b names no symbol. Give it with --symbol b=SYMBOL"),
    "other symbols": ({"symbol": lambda n: "Q", "trade_id": lambda n: n + 999}, "symbols", "no symbol in common"),
    "another day": ({"timestamp": lambda n: NS[n] + DAY, "trade_id": lambda n: n + 999}, "period", "UTC on 2024-03-02"),
    "another column": ({"trade_id": lambda n: n + 999, "venue_ref": str}, "keys", "use --key b=venue_ref"),
    "own keys": ({"trade_id": lambda n: n + 999}, "keys", "a's look like '1', and b's like '999'"),
}


@pytest.mark.parametrize("name", UNMATCHED)
def test_no_matches_says_why(tmp_path, audit, name):
    columns, cause, words = UNMATCHED[name]
    report = audit(both(tmp_path, **columns))
    finding = only(report, "no_matches")
    assert finding.evidence["cause"] == cause
    assert words in finding.message
    assert finding.message in coverage.summary(report).answer


def test_a_prefix_that_cannot_safely_be_dropped_is_named(tmp_path):
    paths = [*both(tmp_path, trade_id="T-{}".format), feed(tmp_path / "c.csv", range(400), trade_id="U-{}".format)]
    assert "but for b's prefix 'T-'" in only(building.audit(paths), "no_matches").message


def test_the_key_column_that_is_offered_mends_the_match(tmp_path):
    paths = both(tmp_path, **UNMATCHED["another column"][0])
    evidence = only(building.audit(paths), "no_matches").evidence
    assert building.audit(paths, key={evidence["vendor"]: evidence["column"]}).skew_pairs_evaluated == 400


def test_symbols_whose_keys_overlap_are_partnered_by_time(tmp_path):
    a = feed(tmp_path / "a.csv", range(400), trade_id=lambda n: n // 2)
    b = feed(tmp_path / "b.csv", range(400), MS, trade_id=lambda n: n // 2, symbol=lambda n: "QP"[n % 2])
    assert sorted(only(building.audit([a, b]), "no_matches").evidence["partners"]) == [["X", "Q"], ["Y", "P"]]


def test_venue_codes_that_differ_are_named(tmp_path, audit):
    paths = [
        feed(tmp_path / f"{name}.csv", range(400), venue=lambda n, code=code: code)
        for name, code in (("a", "v1"), ("b", "v2"))
    ]
    finding = only(audit(paths, key_scope="venue"), "no_matches")
    assert (finding.evidence["cause"], finding.evidence["partners"]) == ("venues", [["v1", "v2"]])
    assert audit(paths, key_scope="none").skew_pairs_evaluated == 400


@pytest.mark.parametrize(
    ("of_a", "of_b"),
    [(range(400), range(400)), (range(400), range(200, 400)), (range(400), [*range(5, 205), *range(210, 400)])],
)
def test_keys_that_start_again_each_day_give_no_day_long_skew(tmp_path, audit, of_a, of_b):
    def daily(name, events, delay_ns):
        return feed(
            tmp_path / name, events, timestamp=lambda n: NS[n] + n // 200 * DAY + delay_ns, trade_id=lambda n: n % 200
        )

    report = audit([daily("a.csv", of_a, 0), daily("b.csv", of_b, MS)])
    pair = report.pairs["a", "b"]
    assert (pair["matched"], pair["min_ns"], pair["max_ns"], pair["repeats_a"]) == (len(of_b), MS, MS, 0)
    assert only(report, "keys_reused").severity == "note"


def test_keys_scoped_by_day_do_not_match_across_days(tmp_path):
    report = building.audit(both(tmp_path, timestamp=lambda n: NS[n] + DAY), key_scope="day")
    assert only(report, "no_matches").evidence["cause"] == "period"


def test_a_vendor_whose_rows_are_all_filtered_out_is_still_charted(tmp_path):
    report = building.audit(both(tmp_path, range(0, 400, 2)), only="Y", order="merged")
    assert [feed["accepted"] for feed in report.feeds.values()] == [200, 0]
    assert coverage.summary(report).answer.startswith("Not checked")
    assert [section.title for section in digits.sections(report)] == ["What do a's digits show?"]
