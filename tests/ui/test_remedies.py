"""Every remedy is a button, which gives the verdict that it promised and says what it changed."""

import json
import re

import polars as pl
import pytest

from tests.report.market import MARKET, MS, RECEIVED, ROW, SECOND, VENUE, vendor, with_a_tail
from tests.ui.feeds_page.conftest import FeedsPage
from tsrecon.checks.outcome import Finding
from tsrecon.report import finding_codes

A, B = vendor(1), vendor(2)
TRADES = A.with_columns(type=pl.lit("Trade"))


def json_log():
    rows = [{"time": ns // MS, "symbol": "X", "price": 1.5} for ns in A["receive_time"][:40]]
    rows[9] = {"method": "trades_update", "params": ["X", [{"time": rows[9]["time"], "price": "1.5"}]]}
    return "".join(f"{ns} {json.dumps(row)}\n" for ns, row in zip(A["receive_time"], rows, strict=False))


def whole_seconds(ticks):
    return ticks.drop("exchange_time").with_columns(RECEIVED // SECOND * SECOND)


CASES = {
    "SkewBreach": ({"a": A, "b": vendor(2, 9)}, ""),
    "MixedClocks": ({"a": MARKET, "b": vendor(2, 9, has_venue_stamp=False)}, ""),
    "SameStamps": ({"a": A, "b": A[1:]}, ""),
    "CoarseStamps": ({"a": whole_seconds(A), "b": whole_seconds(A)[1:]}, 'allow = ["same_stamps=100%"]'),
    "NegativeLatency": ({"a": A.with_columns(VENUE + 40 * MS)}, ""),
    "Unconfirmed": ({"a": A[:2]}, 'require = "100ns"'),
    "_ScaleConflict": ({"a": A, "b": B.with_columns(pl.col("size") * 50)}, ""),
    "LacksByRule": ({"a": A, "b": B.filter(pl.col("size") >= 100)}, ""),
    "UnmatchedOnBothSides": ({"a": A.filter(ROW % 20 != 3), "b": B.filter(ROW % 20 != 9)}, 'skip = ["coverage"]'),
    "KindNotShared": (
        {
            "a": pl.concat([TRADES, TRADES.with_columns(type=pl.lit("Quote"), trade_id=None)]).sort(RECEIVED),
            "b": B.with_columns(type=pl.lit("Trade")),
        },
        "",
    ),
    "NotUnderstood": ({"a": json_log()}, ""),
}
"""By the class that gives the remedy: the files, and any settings."""


def opened(feeds, settings=""):
    files = {
        f"{name}.{'log' if isinstance(ticks, str) else 'csv'}": ticks if isinstance(ticks, str) else ticks.write_csv()
        for name, ticks in feeds.items()
    }
    visitor = FeedsPage().upload(files)
    if settings:
        visitor.upload({"s.toml": settings}, "Load settings")
    return visitor.click("Audit").go_to("overview")


def in_the_way(visitor):
    return [each for each in visitor.app.session_state["desk"].report.findings if each.severity != "note"]


def remedy_buttons(visitor):
    return [each for each in visitor.app.button if (each.key or "").endswith(" remedy")]


def test_the_cases_cover_every_kind_of_finding_that_has_a_remedy():
    def kinds(base):
        return [each for kind in base.__subclasses__() for each in (kind, *kinds(kind))]

    assert finding_codes()  # It loads every check.
    assert {kind.__name__ for kind in kinds(Finding) if "remedy" in vars(kind)} == CASES.keys()


@pytest.mark.parametrize("kind", CASES)
def test_its_button_gives_the_promised_verdict(kind):
    visitor = opened(*CASES[kind]).open_findings()
    (finding,), before = in_the_way(visitor), visitor.result["verdict"]
    assert kind in [each.__name__ for each in type(finding).__mro__]
    assert "With its button, the verdict becomes pass." in visitor.html
    button = next(each for each in remedy_buttons(visitor) if each.key.startswith(f"finding {finding.code} "))
    visitor.run(button.click())
    assert "Verdict: pass" in visitor.html
    assert kind != "SameStamps" or "!</b> same stamps" in visitor.html
    assert re.search(f"Done: .+\\. The verdict went from {before} to pass", visitor.html)
    assert visitor.click("Undo").result["verdict"] == before


def test_one_button_shows_all_that_it_accepts():
    feeds = {"a": A, "b": vendor(2, 9), "c": with_a_tail(vendor(3)), "d": vendor(4).filter(pl.col("size") >= 100)}
    visitor = opened(feeds)
    (offer,) = re.findall("If this is by design: (.*?)</p>", visitor.html)
    assert all(
        words in offer for words in ("expect b to be 8ms later", "skew breach of c", "d to the rule size&gt;=100")
    )
    assert visitor.click("Accept\\, and pass").result["verdict"] == "pass"
    assert visitor.go_to("skew").app.text_input(key="expected delay b").value == "8ms"
    assert visitor.set("text_input", "expected delay b", "").result["verdict"] == "fail"


def test_the_real_coinbase_pair_can_be_allowed_by_its_buttons(shared):
    files = {path.name: path.read_bytes() for path in sorted((shared / "feeds/pairs/coinbase").iterdir())}
    visitor = FeedsPage().upload(files).click("Audit").go_to("overview")
    visitor.app.session_state["allowances"] = True
    assert "Allowance for negative_latency" in [each.label for each in visitor.run().app.text_input]
    assert visitor.run(remedy_buttons(visitor)[0].click()).result["verdict"] == "pass"


def test_a_remedy_beside_a_fault_promises_no_pass():
    visitor = opened({"a": A, "b": vendor(2, 9), "c": vendor(5).filter(~ROW.is_between(200, 299))}).open_findings()
    assert "With its button, the verdict stays fail." in visitor.html and "by design" not in visitor.html
    assert "The verdict is still fail." in visitor.run(remedy_buttons(visitor)[0].click()).html


def test_advice_names_a_choice_as_its_list_does_and_has_a_button_too():
    plain = MARKET.rename({"exchange_time": "timestamp"})
    visitor = opened({"a": plain, "b": plain[1:]})
    assert "“Stamped where: at the exchange”" in visitor.html
    assert visitor.click("Set “Stamped where” to at the exchange").result["settings"]["capture"] == "event"


def test_a_file_with_no_price_column_is_told_to_name_one():
    keyless = {"a": A.drop("trade_id", "exchange_time"), "b": B.drop("trade_id", "exchange_time", "size")}
    visitor = opened(keyless | {"b": keyless["b"].rename({"price": "level"})}).open_findings()
    assert "“Price column”" in visitor.html
    assert "Open Feeds" in [each.label for each in visitor.app.button]
