import html
import json

import pytest

from tests.ui.feeds import MS, STEP_NS, T0, feed
from tests.ui.feeds_page.conftest import FeedsPage


def audited(files):
    return FeedsPage().upload(files).click("Audit")


def text_of(visitor, page, **views):
    for key, view in views.items():
        visitor.app.session_state[f"{page} {key} kept"] = view
    visitor.go_to(page)
    assert visitor.complaints == []
    return html.unescape(visitor.html)


@pytest.mark.parametrize("capture", ["bequant", "bequant-trades", "coinbase"])
def test_real_captures_show_the_expected_breaches(shared, capture):
    visitor = audited({path.name: path.read_bytes() for path in sorted((shared / "feeds/pairs" / capture).iterdir())})
    for pair in json.loads((shared / "feeds/EXPECTED.json").read_text())["pairs"][capture]:
        shown = text_of(visitor, "skew", view="One pair", pair=(pair["a"], pair["b"]))
        assert f"{pair['over_5ms']:,} of {pair['matched']:,} events are over the threshold" in shown
        (found,) = (each for each in visitor.result["pairs"] if (each["a"], each["b"]) == (pair["a"], pair["b"]))
        figures = ("matched", "only_a", "only_b", "min_ns", "median_ns", "max_ns")
        assert [found[name] for name in figures] == [pair[name] for name in figures]


def test_a_steady_offset_is_laid_to_its_vendor_even_when_every_pair_jitters_past_the_threshold():
    jitter = [0, 0, 8 * MS, -8 * MS] * 10
    visitor = audited({"a.csv": feed([0] * 40), "b.csv": feed(jitter), "c.csv": feed([-75 * MS] * 40)})
    shown = text_of(visitor, "overview")
    assert "Call c." in shown
    assert "✕</b> 75 ms earlier" in shown


def test_vendors_that_share_a_fault_are_outvoted_by_the_sound_ones():
    offsets_ns = {"a": 0, "b": 0, "c": 0, "y": 9 * MS, "z": 9 * MS}
    shown = text_of(audited({f"{vendor}.csv": feed([ns] * 40) for vendor, ns in offsets_ns.items()}), "overview")
    assert "Call y and z." in shown


def test_lost_events_fail_coverage_and_not_skew():
    header, *rows = feed([MS] * 40).splitlines(keepends=True)
    visitor = audited({"a.csv": feed([0] * 40), "b.csv": header + b"".join(rows[:10] + rows[30:])})
    assert "✕</b> lacks 50%" in text_of(visitor, "overview")
    assert [visitor.result["checks"][name] for name in ("skew", "coverage")] == ["pass", "fail"]


def test_one_vendor_can_be_held_to_its_own_precision():
    to_milliseconds = [-((T0 + event * STEP_NS) % MS) + event % 7 * MS for event in range(400)]
    visitor = audited({"a.csv": feed([0] * 400), "b.csv": feed(to_milliseconds)})
    visitor.go_to("precision").set("selectbox", "required precision", "MICROSECONDS")
    assert [each["precision_violation_count"] for each in visitor.result["feeds"]] == [0, 400]
    visitor.set("selectbox", "required precision b", "MILLISECONDS")
    assert [each["precision_violation_count"] for each in visitor.result["feeds"]] == [0, 0]
    assert "With a requirement of their own: b, 1 ms." in visitor.html
    visitor.set("selectbox", "required precision b", "")
    assert [each["precision_violation_count"] for each in visitor.result["feeds"]] == [0, 400]


def test_settings_survive_moving_between_pages():
    uneven = [MS + event**2 for event in range(40)]
    visitor = audited({"a.csv": feed([0] * 39 + [-STEP_NS - MS]), "b.csv": feed(uneven)})
    visitor.go_to("ordering").set("text_input", "late tolerance exact", "1ms").set("selectbox", "order scope", "symbol")
    visitor.go_to("precision").set("selectbox", "required precision", "rts25-hft")
    visitor.go_to("skew").set("text_input", "skew threshold exact", "0.25s")
    assert "Verdict: pass" in text_of(visitor, "overview")
    assert "None of the 80 ticks arrived more than 1 ms late" in text_of(visitor, "ordering")
    assert visitor.app.selectbox(key="order scope").value == "symbol"
    visitor.set("selectbox", "order scope", "merged")
    assert "merged by the audited clock" in text_of(visitor, "ordering")
    assert "RTS 25, Annex" in text_of(visitor, "precision")


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": feed([0])},
        {"a.csv": feed([0] * 40), "b.csv": feed([0] * 40)},
        {"a.csv": feed([0] * 40), "b.csv": f"timestamp\n{T0}\nsoon\n"},
        {"a.csv": feed([0] * 20 + [10**18] + [0] * 19), "b.csv": feed([3_600_000 * MS] * 40)},
    ],
    ids=["one tick", "no skew at all", "no key and a bad row", "a stray stamp and an hour's offset"],
)
def test_every_view_answers_on_awkward_feeds(files):
    visitor = audited(files)
    views = {
        "skew": ["By vendor", "All pairs", "One pair", "Over time"],
        "ordering": ["Timeline", "Causes and remedies"],
        "precision": ["Tiers", "Evidence by vendor"],
    }
    assert "Verdict: " in text_of(visitor, "overview")
    for page, names in views.items():
        for view in names:
            assert 'class="ts-answer"' in text_of(visitor, page, view=view)
