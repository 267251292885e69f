import openpyxl
import plotly.graph_objects as go
import pytest

from tests.ui.feeds import MS, audit
from tsrecon import SettingError, notebook
from tsrecon.export.reports import write_report

HOSTILE = "<b>b"


@pytest.fixture(scope="module")
def report():
    return audit({"basis": True}, a=[0] * 30 + [2 * MS] * 10, **{HOSTILE: [MS] * 20 + [-90 * MS] + [MS] * 14})


def test_each_chart_is_a_valid_plotly_figure(report):
    figures = [notebook.skew_matrix(report), notebook.skew_over_time(report, "a", HOSTILE)]
    figures += (notebook.league_by(report, by) for by in ("symbol", "venue", "time_of_day", "rate"))
    figures += (notebook.chart(report, page) for page in ("precision", "coverage", "basis", "health"))
    figures += notebook.charts(audit(**{HOSTILE: [0, 0, -900 * MS]}), "ordering").values()
    figures += notebook.charts(report, "clean_tape").values()
    assert all(isinstance(each, go.Figure) and each.data and HOSTILE not in each.to_json() for each in figures)
    assert sum(sum(bars.y) for bars in notebook.skew_histogram(report, "a", HOSTILE).data) == 35
    lines = {line.name: line.y for line in notebook.time_behind(report).data}
    assert (lines["a"][0], lines["a"][-1]) == (pytest.approx(100 * 34 / 35), 100)


def test_a_chart_that_is_not_there_is_refused_with_those_that_are(report):
    with pytest.raises(SettingError, match="has: <b>b and a"):
        notebook.skew_histogram(report, "a", "c")
    with pytest.raises(SettingError, match="ordering; precision"):
        notebook.charts(report, "order")


def test_a_report_shows_itself_with_names_as_text(report):
    shown = report._repr_html_()
    assert "Verdict: fail" in shown and "82.9%" in shown and "&lt;b&gt;b" in shown and HOSTILE not in shown


def test_the_workbook_has_each_breakdown(report, tmp_path):
    write_report(report, tmp_path / "report.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "report.xlsx")["League by symbol"].values)
    assert [row[:4] for row in rows] == [
        ("symbol", "vendor", "events", "first"),
        ("X", HOSTILE, 35, 6),
        ("X", "a", 35, 29),
    ]
