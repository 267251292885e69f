"""A vendor's day against its own earlier days."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.history.simulation import outline, run_on, score, weekdays
from tests.history.tools import batch, write_eight_days
from tsrecon.history.changes import Watch


def test_simulated_months_find_planted_changes_with_few_false_alerts():
    counts = score(80)
    assert counts["found"] >= 0.95 * counts["planted"]
    assert counts["false alerts"] <= 0.01 * counts["sound vendor-days"]


def changes(skews_us):
    """bravo's skew on each weekday from a Monday on. Gives the positions and vendors of the changes."""

    def feed(delay_us):
        return SimpleNamespace(delay_ns=1000 * delay_us, tail_ns=10**5, late=0, lost=0, grid_ns=1, feed_delay_ns=0)

    days = zip(weekdays(len(skews_us)), skews_us, strict=True)
    runs = [run_on(day, outline(10_000, {"alpha": feed(0), "bravo": feed(us)}, False)) for day, us in days]
    return [(at, change.vendor) for at, each in enumerate(map(Watch(runs).of, runs)) for change in each.changes]


@pytest.mark.parametrize("bad_day", range(6))
def test_one_bad_day_in_the_past_hides_no_later_one(bad_day):
    skews_us = [350, 340, 365, 355, 330, 360, 345, 2000, 350]
    skews_us[bad_day] = 90_000
    assert [at for at, _ in changes(skews_us)] == [bad_day] * (bad_day >= 3) + [7]


def test_a_lasting_level_becomes_the_usual_and_the_way_back_is_a_change_of_the_same_vendor():
    skews_us = [350, 340, 365, 355] * 4 + [4000, 4200, 3900, 4100, 3800] * 3 + [350]
    assert changes(skews_us) == [(16, "bravo"), (17, "bravo"), (18, "bravo"), (31, "bravo")]


@settings(max_examples=30)
@given(before=st.integers(3, 30), between=st.integers(1, 15), chance=st.randoms(use_true_random=False))
def test_three_bad_days_hide_no_relapse_and_the_recovery_is_no_change(before, between, chance):
    def days(count, level_us):
        return [level_us * chance.uniform(0.95, 1.05) for _ in range(count)]

    skews_us = [*days(before, 350), *days(3, 3500), *days(between, 350), *days(1, 3500), *days(2, 350)]
    assert [at for at, _ in changes(skews_us)] == [before, before + 1, before + 2, before + 3 + between]


def test_bad_days_on_either_side_of_the_usual_make_no_new_usual():
    skews_us = [3500, 3400, 3650, 3550] * 4 + [40_000, 200, 40_000] + [3500]
    assert [at for at, _ in changes(skews_us)] == [16, 17, 18]


def test_a_weekday_that_is_always_different_stops_being_a_change():
    assert [at for at, _ in changes([1500, 340, 365, 355, 350] * 5 + [1500, 1500])] == [5, 26]


@pytest.mark.parametrize("vendors", [("alpha", "bravo"), ("alpha", "bravo", "charlie")])
def test_three_bad_days_among_eight_are_each_laid_to_their_vendor(store, tmp_path, capsys, vendors):
    settings = write_eight_days(tmp_path, vendors)
    batch(settings, "--json")
    days = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert {day["day"][-2:]: [(each["vendor"], each["figure"]) for each in day["changes"]] for day in days} == {
        **{day: [] for day in ("03", "04", "05", "06", "08")},
        "07": [("bravo", "skew_median_ns")],
        "09": [(vendors[-1], "missing_share"), (vendors[-1], "ticks")],
        "10": [("alpha", "precision_ns")],
    }
    assert [bool(day["too_few_days"]) for day in days] == [True] * 3 + [False] * 5
    skew = days[4]["changes"][0]
    assert skew["against"] == "alpha"
    assert (skew["usual"], skew["today"]) == (pytest.approx(350_000, rel=0.1), pytest.approx(4_000_000, rel=0.1))
    assert batch(settings, "--from", "2025-03-10") == 0
    assert "alpha's delivered precision went from the usual 1 µs to 1 ms." in capsys.readouterr().out
    assert [batch(settings, "--from", day, "--fail-on-change") for day in ("2025-03-08", "2025-03-10")] == [0, 1]
    assert len(store.runs()) == 8
