import heapq
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.checks import building
from tests.checks.building import HIGHEST, LOWEST, MS, OPEN_NS, SECOND, codes, lines, only, stamps, write
from tsrecon import FeedError
from tsrecon.charts import episodes as episode_charts
from tsrecon.checks.order import merged
from tsrecon.checks.order.episodes import episodes
from tsrecon.checks.order.lateness import late_ticks

STAMPS = st.one_of(
    st.integers(OPEN_NS, OPEN_NS + 12), st.sampled_from([LOWEST, LOWEST + 1, -1, 0, HIGHEST - 1, HIGHEST])
)
ENGINES = st.fixed_dictionaries({"compiled": st.booleans(), "chunk_bytes": st.sampled_from([90, 10_000])})


def lateness_by_loop(ticks):
    """From (reference, group, stamp) in order of arrival, to how late each late reference is."""
    highest, late = {}, {}
    for ref, group, ns in ticks:
        if ns < highest.setdefault(group, ns):
            late[ref] = highest[group] - ns
        highest[group] = max(highest[group], ns)
    return late


def measured(report):
    batches = late_ticks(report._run, report.settings).batches(report.settings.thresholds.late_tolerance_ns)
    return [pair for each in batches for pair in zip(each["ref"].tolist(), each["late_ns"].tolist(), strict=True)]


def test_every_tick_below_the_highest_before_it_is_late(tmp_path, audit):
    report = audit([write(tmp_path / "a.csv", timestamp=[OPEN_NS + n for n in (5, 1, 2, 3, 5)])])
    assert report.out_of_order_count == 3
    assert only(report, "out_of_order").rows().frame().select("line", "late_ns").rows() == [(3, 4), (4, 3), (5, 2)]
    assert [report.revised(late_tolerance=f"{n}ns").out_of_order_count for n in (1, 2, 3, 4)] == [3, 2, 1, 0]


def test_lateness_across_all_of_int64_does_not_wrap(tmp_path, audit):
    report = audit([write(tmp_path / "a.csv", timestamp=[HIGHEST, LOWEST])], unit="ns")
    assert report.feeds["a"]["max_late_ns"] == 2**64 - 1
    assert report.feeds["a"]["reorder_buffer_ns"]["all"] == 2**64 - 1
    assert [section.title for section in episode_charts.sections(report)]


@settings(max_examples=50)
@given(
    st.lists(st.tuples(st.sampled_from("AB"), STAMPS), min_size=1, max_size=29),
    st.sampled_from(["stream", "symbol"]), st.integers(0, 3), ENGINES,
)  # fmt: skip
def test_late_ticks_agree_with_a_plain_loop(tmp_path_factory, rows, scope, tolerance_ns, engine):
    symbols, ns = zip(*rows, strict=True)
    path = write(tmp_path_factory.mktemp("order") / "a.csv", timestamp=ns, symbol=symbols)
    report = building.audit([path], unit="ns", order=scope, late_tolerance=f"{tolerance_ns}ns", **engine)
    late = lateness_by_loop((ref, scope == "symbol" and symbol, ns) for ref, (symbol, ns) in enumerate(rows))
    assert measured(report) == [(ref, by) for ref, by in late.items() if by > tolerance_ns]
    assert report.out_of_order_count == len(measured(report))


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.tuples(st.integers(0, 9), STAMPS), min_size=1, max_size=12), min_size=1, max_size=3),
    st.booleans(), ENGINES,
)  # fmt: skip
def test_the_merged_scope_agrees_with_a_plain_loop(tmp_path_factory, files, has_receive_clock, engine):
    folder, paths, ticks = tmp_path_factory.mktemp("merged"), [], []
    for name, rows in zip("abc", files, strict=False):
        clock = {"ts_recv": [OPEN_NS + received for received, _ in rows]} if has_receive_clock else {}
        paths.append(write(folder / f"{name}.csv", timestamp=[ns for _, ns in rows], **clock))
        ticks.append([(ref, *row) for ref, row in enumerate(rows, sum(map(len, ticks)))])
    if has_receive_clock:
        arrivals = sorted((tick for each in ticks for tick in each), key=lambda tick: tick[1])
    else:
        arrivals = heapq.merge(*ticks, key=lambda tick: tick[2])
    with patch.object(merged, "WINDOW_TICKS", 4):
        report = building.audit(paths, unit="ns", time="timestamp", order="merged", **engine)
    assert measured(report) == sorted(lateness_by_loop((ref, 0, ns) for ref, _, ns in arrivals).items())


def test_feeds_that_are_each_in_order_can_be_late_when_merged(tmp_path, audit):
    def feed(name, symbol, events, delay):
        event_ns = [OPEN_NS + n * MS for n in events]
        received = [ns + delay * MS for ns in event_ns]
        return write(tmp_path / name, ts_event=event_ns, ts_recv=received, symbol=[symbol] * len(events))

    fast = feed("fast.csv", "X", [0, 10, 20, 30], 1)
    report = audit([fast, feed("slow.csv", "X", [5, 15, 35], 8)], time="ts_event")
    assert report.out_of_order_count == 0
    finding = only(report.revised(order="merged"), "out_of_order")
    assert (finding.vendors, finding.severity, lines(finding.rows())) == (("slow",), "problem", [2, 3])
    other_symbol = audit([fast, feed("slow.csv", "Y", [5, 15, 35], 8)], time="ts_event", order="merged")
    finding = only(other_symbol, "out_of_order")
    assert (other_symbol.out_of_order_count, finding.severity, lines(finding.rows())) == (2, "note", [2, 3])


def test_a_row_with_no_receive_stamp_arrives_with_the_row_before_it(tmp_path, audit):
    a = write(tmp_path / "a.csv", ts_event=[OPEN_NS + 1, OPEN_NS + 9], ts_recv=[OPEN_NS + 10, ""])
    b = write(tmp_path / "b.csv", ts_event=[OPEN_NS + 5], ts_recv=[OPEN_NS + 11])
    assert measured(audit([a, b], time="ts_event", order="merged")) == [(2, 4)]


def test_merging_without_a_receive_clock_names_the_option(tmp_path):
    path = write(tmp_path / "a.csv", ts_event=stamps(5))
    with pytest.raises(FeedError, match=r"a\.csv: order='merged' needs a receive clock.*capture='receive'"):
        building.audit([path], order="merged")
    assert building.audit([path], order="merged", capture="receive").out_of_order_count == 0


@pytest.mark.parametrize("scope", [None, "merged"])
def test_a_file_that_is_grouped_or_newest_first_is_judged_as_such(tmp_path, audit, scope):
    ns = stamps(200)
    ns[50], ns[51] = ns[51], ns[50]
    grouped = write(tmp_path / "grouped.csv", timestamp=ns + stamps(200, seed=1), symbol=["A"] * 200 + ["B"] * 200)
    backwards = write(tmp_path / "backwards.csv", timestamp=ns[::-1])
    for path, line, in_stream in ((grouped, 53, 200), (backwards, 150, 199)):
        report = audit([path], order=scope)
        assert lines(only(report, "out_of_order").rows()) == [line]
        assert ("not_arrival_order" in codes(report)) == (scope is None)
        assert report.revised(order="stream").out_of_order_count in (in_stream, in_stream + 1)


def test_a_file_of_under_thirty_rows_is_taken_as_it_comes(tmp_path):
    counts = [
        building.audit([write(tmp_path / "a.csv", timestamp=stamps(n)[::-1])]).out_of_order_count for n in (29, 30)
    ]
    assert counts == [28, 0]


def test_event_time_that_is_late_only_across_symbols_is_a_note(tmp_path, audit):
    path = write(tmp_path / "a.csv", ts_event=[OPEN_NS + n for n in (5, 1, 6, 2)], symbol="ABAB")
    report = audit([path])
    assert (report.out_of_order_count, report.verdict) == (2, "pass")
    assert audit([path], capture="receive").verdict == "fail"


def test_the_reorder_buffer_is_a_lateness_that_occurred(tmp_path, audit):
    ns = [stamp for n in range(1, 1002) for stamp in (OPEN_NS + n * SECOND, OPEN_NS + n * SECOND - n)]
    report = audit([write(tmp_path / "a.csv", timestamp=ns)])
    assert report.feeds["a"]["reorder_buffer_ns"] == {"99%": 991, "99.9%": 1000, "all": 1001}
    assert episode_charts.sections(report)[-1].figures[0].rows == [["a", 1001, "991 ns", "1 µs", "just over 1 µs"]]
    tolerant = report.revised(late_tolerance="901ns")
    assert tolerant.feeds["a"]["reorder_buffer_ns"] == {"99%": 1000, "99.9%": 1001, "all": 1001}
    assert report.revised(late_tolerance="1s").feeds["a"]["reorder_buffer_ns"] is None


def test_an_episode_ends_after_more_than_a_calm_second(tmp_path, audit):
    reached = [OPEN_NS + n * SECOND for n in range(100)] + [OPEN_NS + 100 * SECOND + 1]
    ns = [stamp for n, top in enumerate(reached) for stamp in (top, top - (500 if n == 70 else 3))]
    report = audit([write(tmp_path / "a.csv", timestamp=ns)])
    found = episodes(report._run, late_ticks(report._run, report.settings), 0, "a")
    assert found.from_ns.tolist() == [OPEN_NS, reached[-1]]
    assert found.to_ns.tolist() == [reached[-2], reached[-1]]
    assert (found.ticks.tolist(), found.worst_ns.tolist(), found.leader.tolist()) == ([100, 1], [500, 3], [140, 200])
    table = episode_charts.sections(report)[0].figures[0]
    assert table.rows[0] == ["a", "2024-03-01T14:29:59.999999997Z", "1.65 min", 100, "500 ns", "a.csv, line 142"]


def test_a_jump_within_the_session_is_named_though_it_is_no_stray(tmp_path, audit):
    ns = stamps(300)
    ns[100] = ns[150] + 1
    report = audit([write(tmp_path / "a.csv", timestamp=ns)])
    assert "stray_stamp" not in codes(report)
    assert only(report, "out_of_order").message.endswith("All are behind the stamp in a.csv, line 102.")
    assert report.out_of_order_count == 50


def test_a_file_is_newest_first_by_all_its_blocks_and_not_by_its_first(tmp_path):
    ns = stamps(200)[::-1]
    ns[:9] = ns[8::-1]
    path = write(tmp_path / "a.csv", timestamp=ns, symbol="AB" * 100)
    assert "newest first" in only(building.audit([path], chunk_bytes=200), "not_arrival_order").message
