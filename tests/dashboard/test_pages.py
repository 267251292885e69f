import html
import json

import pytest

from tests.dashboard.feeds import MS, STEP_NS, T0, feed
from tests.feeds_page.conftest import FeedsPage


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
    assert [each["median_ns"] for each in visitor.result["pairs"]][-1] == pair["median_ns"]


def test_settings_survive_moving_between_pages():
    visitor = audited({"a.csv": feed([0] * 39 + [-STEP_NS - MS]), "b.csv": feed([MS] * 40)})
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
