"""The charts' figures against plain sorting."""

from math import ceil

import numpy as np
import polars as pl
import pytest

from tests.checks.clocks.simulator import HOUR, OPEN_NS, SECOND, calm, clock_findings
from tsrecon import reconcile
from tsrecon.charts.clocks import clocks_in_words, sample_on_screen, sections, skew_over_time
from tsrecon.charts.skew_tables import breakdown_tables, first_table
from tsrecon.checks.clocks import timeline
from tsrecon.checks.skew import SKEW_LIMIT

MS = 1_000_000


@pytest.fixture(scope="module")
def stepped():
    session = calm()
    session.step("bravo", HOUR, 12 * MS)
    return session, session.audit()


def series(plot, name):
    return next(each for each in plot.series if each.name == name)


@pytest.mark.parametrize("span", [None, (OPEN_NS + HOUR - 600 * SECOND, OPEN_NS + HOUR + 600 * SECOND - 1)])
def test_each_dot_is_the_median_of_the_events_that_it_lists(stepped, span):
    session, report = stepped
    view = sample_on_screen(report, "alpha", "bravo", span)
    plot = skew_over_time(report, view)
    times, skews = (
        session.stamps(report.clocks.fitted("alpha", "bravo").timed_by),
        session.stamps("bravo") - session.stamps("alpha"),
    )
    medians, seen = series(plot, "Median"), 0
    for y, (first_ns, last_ns) in zip(medians.y, medians.picks, strict=True):
        inside = sorted(skews[(times >= first_ns) & (times <= last_ns)])
        assert y == inside[ceil(len(inside) / 2) - 1] / MS
        seen += len(inside)
    assert seen == (np.count_nonzero((times >= span[0]) & (times <= span[1])) if span else len(times))
    assert sorted(plot.drill(frozenset(), first_ns, last_ns).listing.frame()["skew_ns"]) == inside
    assert [rule.label for rule in plot.rules] == ["+5 ms threshold", "Step +12 ms"]
    fitted = series(plot, "Fitted line").y
    assert (fitted[0], fitted[-1]) == pytest.approx((0, 12), abs=0.05)
    assert SKEW_LIMIT in plot.caption


def test_a_long_listing_is_in_order_across_its_parts(stepped, monkeypatch):
    monkeypatch.setattr(timeline, "_SORTED_AT_ONCE", 300)
    session, report = stepped
    listing = report.clocks.rows("alpha", "bravo", (0, 2**62))
    assert (
        listing.frame()["arrival_index_a"].to_list()
        == np.argsort(session.stamps(report.clocks.fitted("alpha", "bravo").timed_by)).tolist()
    )


def test_strays_and_a_large_offset_leave_the_scale_readable():
    session = calm(vendors=2)
    session.offset("bravo", 5 * HOUR)
    session.lags["alpha"][[3, 700]] = -9e18
    session.lags["bravo"][[700, 900]] = 7e18
    plot = next(sections(session.audit())).figures[0]
    assert plot.y.title == "Skew (s)"
    assert "2024-03-01)" in plot.x.title
    labels = [float(label) for label in plot.y.ticks.values()]
    assert len(set(labels)) > 1
    assert labels == pytest.approx([18_000] * len(labels), abs=0.005)


def test_skew_by_symbol_venue_and_hour_and_who_is_first():
    rows = {"symbol": list("XXYY"), "venue": list("NQNQ"), "trade_id": [1, 2, 3, 4]}
    stamps = OPEN_NS + np.array([0, 1, 2, HOUR])
    frames = {
        "alpha": pl.DataFrame({"timestamp": stamps, **rows}),
        "bravo": pl.DataFrame({"timestamp": stamps + np.array([10, 30, 0, -70]), **rows}),
    }
    report = reconcile(frames)
    tables = {by: table.rows for by, table in breakdown_tables(sample_on_screen(report, "alpha", "bravo"))}
    assert tables["symbol"] == [
        ["X", 2, "+10 ns", "+10 ns", "+30 ns", "100%", "0%"],
        ["Y", 2, "−70 ns", "−70 ns", "0 ns", "0%", "50%"],
    ]
    assert [row[:4] for row in tables["venue"]] == [["N", 2, "0 ns", "0 ns"], ["Q", 2, "−70 ns", "−70 ns"]]
    assert [row[:2] for row in tables["time of day"]] == [["14:00 to 15:00", 3], ["15:00 to 16:00", 1]]
    assert first_table(report, report.pairs).rows[0][:6] == ["alpha", "bravo", 4, "50%", "25%", "25%"]
    assert "not checked" in clocks_in_words(report)


def test_many_vendors_are_charted_against_one_sound_reference():
    session = calm(vendors=5, events=600)
    session.step("alpha", HOUR, 12 * MS)
    assert [plot.title for plot in next(sections(session.audit())).figures] == [
        f"{b} minus {a}, over time" for a, b in [("alpha", "bravo"), *(("bravo", b) for b in list(session.lags)[2:])]
    ]


@pytest.mark.parametrize(("vendors", "titles"), [(1, []), (2, ["Skew over time", "Skew in detail"])])
def test_a_single_event_is_charted_if_it_has_a_skew(vendors, titles):
    assert [section.title for section in sections(calm(vendors, events=1).audit())] == titles


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(16))
def test_wild_feeds_give_finite_charts_and_findings_with_their_rows(seed):
    rng = np.random.default_rng(seed)
    session = calm(int(rng.integers(2, 5)), int(10 ** rng.uniform(0.5, 3.2)), int(10 ** rng.uniform(3, 16)), seed)
    for vendor in session.lags:
        session.grids[vendor] = int(rng.choice([1, 1, MS, SECOND]))
        session.lags[vendor] *= rng.choice([0, 1, 1, 10**6])
        for _ in range(rng.integers(3)):
            session.step(vendor, rng.integers(session.length_ns), rng.choice([-1, 1]) * 10 ** rng.uniform(3, 18))
        session.drift(vendor, rng.integers(session.length_ns), rng.choice([0, 0, 5, -1e6]))
    report = session.audit()
    assert all(0 < each.count == len(each.rows().frame()) for each in clock_findings(report))
    for plot in next(sections(report)).figures if report.skew_pairs_evaluated else ():
        assert all(y is None or plot.y.range[0] <= y <= plot.y.range[1] for each in plot.series for y in each.y)
