"""The league says so where rounding or a clock, and not delivery, may have made its leader."""

import pytest

from tests.matching.test_linking import HOUR, jittered, own_clocks
from tests.report.feeds import MS, changed, later, trades
from tsrecon.charts.league import answer, breakdown_chart, sections

A = trades()


@pytest.mark.parametrize(
    ("b", "doubt"),
    [
        (later(A, -MS), None),
        (changed(A, ts=lambda _, row: (row["ts"] + MS // 10) // MS * MS), "rounding alone"),
    ],
)
def test_a_doubtful_lead_is_called_so(b, doubt):
    words = answer(own_clocks(a=A, b=b, c=jittered(A, 1)))
    assert words.startswith("b is first")
    assert doubt in words if doubt else words.endswith("all 3 vendors have.")


def test_a_clock_that_is_found_wrong_wins_no_race():
    report = own_clocks(a=A, b=later(A, -HOUR), c=later(A, MS))
    standings = {each.vendor: each for each in report.league.standings}
    assert (standings["a"].first, standings["b"].first, standings["b"].behind_median_ns) == (len(A), 0, None)
    assert list(standings)[-1] == "b"
    assert "wins no race: b." in answer(report)
    assert {row.vendor for row in report.league.breakdown("symbol") if row.first} == {"a"}
    assert breakdown_chart(report, "rate").columns == ["a", "c", "b"]
    assert list(sections(report))
