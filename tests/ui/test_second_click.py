"""What the pages show on awkward files, and after a visitor changes their mind."""

import pytest

from tests.ui.feeds import MS, STEP_NS, T0, feed
from tests.ui.test_pages import audited, text_of
from tsrecon import Settings

TEN_YEARS_NS = 3_652 * 86_400 * 10**9


def fill(visitor, texts):
    for label, text in texts.items():
        next(each for each in visitor.app.text_input if each.label == label).set_value(text)
    return visitor


def with_row(content, row):
    lines = content.splitlines(keepends=True)
    return b"".join([*lines[:21], row.encode(), *lines[21:]])


@pytest.mark.parametrize("stray_ns", [T0 + TEN_YEARS_NS, T0 - TEN_YEARS_NS])
def test_a_stray_stamp_moves_no_time_axis_and_makes_nobody_stale(stray_ns):
    sound = {"a.csv": with_row(feed([0] * 40), f"{T0 + 19 * STEP_NS},X,99,10.5\n"), "b.csv": feed([MS] * 40)}
    visitors = audited(sound), audited(sound | {"b.csv": with_row(sound["b.csv"], f"{stray_ns},X,99,10.5\n")})
    for each in visitors:
        text_of(each, "skew", view="Over time")
    for page in ("skew", "basis", "health"):
        without, with_stray = ([chart["layout"]["xaxis"] for chart in each.go_to(page).charts] for each in visitors)
        assert with_stray == without != []
    visitor = fill(visitors[1], {"Longest usual pause": "1s"}).click("Apply")
    sources = visitor.result["health"]["sources"]
    assert [(each["ticks"], each["freshness_ns"], each["silences"]) for each in sources] == [(41, MS, 0), (41, 0, 0)]
    assert "from 14:30:00.000 to 14:30:03.901 UTC on 2024-03-01" in text_of(visitor, "overview")


def test_causes_and_remedies_are_those_of_the_chosen_symbol():
    late_ms = {10: 107, 31: 140, 33: 103}
    rows = (f"{T0 + n * 100 * MS - late_ms.get(n, 0) * MS},{'AB'[n % 2] if n else 'C'},{n}\n" for n in range(60))
    visitor = audited({"a.csv": f"timestamp,symbol,trade_id\n{''.join(rows)}"})
    for symbol, episodes, buffer in ((None, "2 episodes", 40), ("A", "1 episode", 7), ("B", "1 episode", 40)):
        shown = text_of(visitor, "ordering", view="Causes and remedies", symbol=symbol)
        assert f"The late ticks come in {episodes}." in shown
        assert f"Holding ticks for {buffer} ms would put every late tick in order" in shown
    shown = text_of(visitor, "ordering", symbol="C")
    assert "None of the 1 tick of C arrived late" in shown
    assert "episode" not in shown


def test_a_stray_of_another_symbol_is_named_only_where_it_is_the_cause():
    content = with_row(feed([0] * 40), f"{T0 + TEN_YEARS_NS},Y,99,10.5\n").replace(b",X,0,", b",Z,0,")
    visitor = audited({"a.csv": content.replace(b",X,5,", b",Y,5,")})
    shown = text_of(visitor, "ordering", view="Causes and remedies", symbol="X")
    assert "its count of late ticks is 20; without them, 0." in shown
    assert "stray" not in text_of(visitor, "ordering", symbol="Z")


@pytest.mark.parametrize("name", ["Acme, Inc.", "k=v", "x,y=1ms"])
def test_any_vendor_can_have_thresholds_of_its_own_and_they_are_saved(name):
    visitor = audited({f"{name}.csv": feed([0] * 40), "a.csv": feed([3 * MS] * 40), "z.csv": feed([3 * MS] * 40)})
    pair = tuple(sorted((name, "z")))
    text_of(visitor, "skew", view="One pair", pair=pair)
    visitor.set("text_input", "pair threshold", "2ms").set("text_input", "skew threshold exact", "4ms")
    visitor.go_to("precision").set("selectbox", f"required precision {name}", "SECONDS")
    assert [(each["a"], each["b"]) for each in visitor.result["pairs"] if each["breaches"]] == [pair]
    saved = Settings.from_toml(visitor.app.session_state["desk"].settings.to_toml()).thresholds
    assert [saved.max_skew_ns(name, other) for other in "az"] == [4 * MS, 2 * MS]
    assert [saved.requirement(vendor) is not None for vendor in (name, "a")] == [True, False]
    visitor.go_to("skew").set("text_input", "pair threshold", "")
    assert visitor.result["settings"]["max_skew"] == ["4ms"]


def test_a_pair_written_as_text_still_finds_a_name_with_a_comma():
    typed = Settings().updated({"max_skew": ["Acme, Inc.,b=2ms", "b,c=3ms"]})
    assert Settings.from_toml(typed.to_toml()) == typed
    assert [typed.thresholds.max_skew_ns("b", other) for other in ("Acme, Inc.", "c", "d")] == [2 * MS, 3 * MS, 5 * MS]
    removed = typed.updated({"max_skew": [*typed.to_options()["max_skew"], {("b", "Acme, Inc."): None}]})
    assert removed.to_options()["max_skew"] == ["5ms", {"b": {"c": "3ms"}}]


def test_zero_is_a_duration_and_an_emptied_one_is_refused():
    visitor = audited({"a.csv": feed([0] * 40), "b.csv": feed([1] * 39 + [-STEP_NS - 2])}).go_to("skew")
    assert visitor.set("text_input", "skew threshold exact", "0").result["pairs"][0]["breaches"] == 40
    visitor.set("text_input", "skew threshold exact", " ")
    assert visitor.complaints == ["The threshold cannot be empty. It is still 0 ns."]
    assert visitor.result["pairs"][0]["threshold_ns"] == 0


def test_a_proposed_partner_can_be_accepted():
    visitor = audited({"a.csv": feed([0] * 4, "BRK.B"), "b.csv": feed([MS] * 4, "brk b")}).go_to("symbols")
    assert "No symbol belongs to one vendor alone" in visitor.click("Accept every proposal").html


def test_tuning_a_page_puts_nothing_in_the_findings():
    visitor = audited({"a.csv": feed([0] * 40), "b.csv": feed([MS] * 40)}).go_to("basis")
    visitor.app.number_input[0].set_value(64)
    assert "the mean of the last 64" in visitor.click("Apply").html
    assert visitor.result["basis"] is None
    assert visitor.go_to("health").click("Apply").result["health"] is None


def test_the_pointer_never_shows_a_chart_s_own_coordinates():
    visitor = audited({"a.csv": feed([0] * 400), "b.csv": feed([MS + event % 7 for event in range(400)])})
    text_of(visitor, "skew", view="Over time")
    traces = [trace for page in ("skew", "basis") for chart in visitor.go_to(page).charts for trace in chart["data"]]
    assert "Fitted line" in {trace["name"] for trace in traces}
    assert {trace["hoverinfo"] for trace in traces} == {"text", "skip"}


def test_the_breaks_form_speaks_of_its_own_boxes_and_takes_plain_dates():
    visitor = audited({"a.csv": feed([0] * 40)}).go_to("clean_tape")
    visitor.run(visitor.app.radio[0].set_value("halt"))
    labels = ["Symbol", "Effective from (UTC)", "Until (UTC)", "Source of this fact"]
    assert [each.label for each in visitor.app.text_input] == labels

    def add(*texts):
        return fill(visitor, dict(zip(labels, texts, strict=True))).click("Add the break").complaints

    assert add("", "", "", "") == ["“Symbol” is missing."]
    assert add("X", "2024-03-01", "2024-02-01", "notice") == [
        "“Until (UTC)” must be later than “Effective from (UTC)”."
    ]
    assert add("X", "2024-03-01", "2024-03-01 14:30:01", "") == ["“Source of this fact” is missing."]
    assert add("X", "2024-03-01", "2024-03-01 14:30:01", "notice") == []
    (halt,) = visitor.result["clean_tape"]["breaks"]
    assert (halt["effective_at_ns"], halt["ticks"]) == ("2024-03-01T00:00:00.000000000Z", 10)


def test_a_receive_clock_that_is_behind_the_events_is_no_pass_on_the_overview():
    rows = (f"{T0 + n * STEP_NS},{T0 + n * STEP_NS - 10**9},X\n" for n in range(40))
    shown = text_of(audited({"a.csv": f"exchange_time,receive_time,symbol\n{''.join(rows)}"}), "overview")
    assert "Verdict: inconclusive" in shown
    assert "the file cannot tell which clock is at fault" in shown
