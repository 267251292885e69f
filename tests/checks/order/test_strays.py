import pytest

from tests.checks import building
from tests.checks.building import DAY, HIGHEST, HOUR, LOWEST, OPEN_NS, SECOND, codes, lines, only, stamps, write
from tsrecon.charts import episodes
from tsrecon.checks.order.strays import usual_span_ns


@pytest.mark.parametrize("scope", [None, "merged"])
@pytest.mark.parametrize("stray_ns", [OPEN_NS + HOUR, OPEN_NS + DAY, HIGHEST])
def test_one_future_stamp_is_named_as_the_cause_of_every_later_late_tick(tmp_path, audit, stray_ns, scope):
    ns = stamps(300)
    span = ns[0], ns[-1]
    ns[100], ns[200], ns[201] = stray_ns, ns[201], ns[200]
    report = audit([write(tmp_path / "a.csv", timestamp=ns)], unit="ns", order=scope)
    finding = only(report, "stray_stamp")
    assert (finding.severity, finding.evidence["line"], lines(finding.rows())) == ("problem", 102, [102])
    assert (report.out_of_order_count, report.feeds["a"]["out_of_order_without_strays"]) == (199, 1)
    assert lines(only(report, "out_of_order").rows()) == [203]
    assert "a.csv, line 102" in finding.message
    assert finding.message.endswith("With it the count of late ticks is 199; without it, 1.")
    assert finding.evidence["distance_ns"] == stray_ns - span[1]
    assert report.feeds["a"]["reorder_buffer_ns"]["all"] == ns[200] - ns[201]
    assert usual_span_ns(report._run) == usual_span_ns(report._run, "a") == span
    assert episodes.sections(report)[0].figures[0].listing.count == 1


def test_strays_in_the_past_and_the_future_are_all_listed(tmp_path, audit):
    ns = stamps(300)
    ns[0], ns[40], ns[41], ns[299] = 0, LOWEST, OPEN_NS - DAY, OPEN_NS + 365 * DAY
    report = audit([write(tmp_path / "a.csv", timestamp=ns)], unit="ns")
    assert lines(only(report, "stray_stamp").rows()) == [2, 42, 43, 301]
    assert (report.out_of_order_count, report.feeds["a"]["out_of_order_without_strays"]) == (2, 0)


@pytest.mark.parametrize("capture", ["receive", "event"])
def test_the_ticks_behind_a_stray_are_no_second_problem_for_any_vendor_in_its_file(tmp_path, audit, capture):
    ns = stamps(300)
    ns[100] += DAY
    path = write(tmp_path / "all.csv", timestamp=ns, vendor="ab" * 150)
    report = audit([path], capture=capture, skip=["skew", "coverage"])
    problems = [(each.code, each.laid_to) for each in report.all_findings if each.severity == "problem"]
    assert (problems, report.out_of_order_count) == ([("stray_stamp", ("a",))], 199)


def test_a_stray_is_found_in_a_file_that_is_only_sampled(tmp_path):
    import numpy as np
    import polars as pl

    ns = OPEN_NS + np.arange(600_000) * 1_000_003
    ns[123_457] += DAY
    report = building.audit({"a": pl.DataFrame({"timestamp": ns})}, compiled=True)
    assert (only(report, "stray_stamp").count, report.out_of_order_count) == (1, 600_000 - 123_458)


def test_a_stray_is_judged_against_its_own_file(tmp_path, audit):
    monday = stamps(100)
    monday[10] += DAY
    paths = [
        write(tmp_path / "1.csv", timestamp=monday),
        write(tmp_path / "2.csv", timestamp=stamps(100, start_ns=OPEN_NS + DAY)),
    ]
    finding = only(audit([f"a={path}" for path in paths]), "stray_stamp")
    assert (finding.evidence["file"], finding.evidence["line"]) == ("1.csv", 12)


HONEST = {
    "the first ticks after a long weekend": (stamps(200) + stamps(2, start_ns=OPEN_NS + 4 * DAY), "A" * 202),
    "the last ticks of the day before": (stamps(2, start_ns=OPEN_NS - DAY) + stamps(200), "A" * 202),
    "newest first, over a night": ((stamps(200) + stamps(2, start_ns=OPEN_NS + DAY))[::-1], "A" * 202),
    "a thin symbol's previous trade": (
        [*stamps(9), OPEN_NS - 3 * DAY, *stamps(99, start_ns=OPEN_NS + 9 * SECOND)],
        "A" * 9 + "T" + "A" * 99,
    ),
    "a thin symbol in a grouped file": (
        stamps(99) + stamps(2, HOUR, OPEN_NS + 5 * HOUR) + stamps(99),
        "A" * 99 + "TT" + "Z" * 99,
    ),
    "daily closes": (stamps(50, DAY), "A" * 50),
}


@pytest.mark.parametrize("name", HONEST)
def test_a_session_gap_or_a_thin_symbol_is_no_stray(tmp_path, audit, name):
    ns, symbols = HONEST[name]
    report = audit([write(tmp_path / "a.csv", timestamp=ns, symbol=symbols)])
    assert "stray_stamp" not in codes(report)
    assert usual_span_ns(report._run) == (min(ns), max(ns))
