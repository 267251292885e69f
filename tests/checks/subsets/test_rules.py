import json

import polars as pl
import pytest

from tests.checks.building import MS, OPEN_NS, SECOND, lines, only
from tests.checks.subsets.market import delivered, down, losing, on_a_grid, on_a_timer, quotes, snapshots, trades
from tests.checks.subsets.test_simulated import compiled, grave  # noqa: F401
from tsrecon import Settings, TsreconError, reconcile
from tsrecon.charts import coverage

TRADES, QUOTES = trades(1_500), quotes(1_500)
FULL, VENUE = delivered(TRADES), pl.col("venue")
OTHER = delivered(TRADES, 1)
LIT = OTHER.filter(VENUE != "D")


def audit(part, full=FULL, **options):
    return reconcile({"full": full, "part": part}, **options)


@pytest.mark.parametrize(
    ("given", "saved"),
    [
        ("lit", ["lit"]),
        (["lit=venue != D", "lit=size>=100"], [{"lit": "venue!=D and size>=100"}]),
        ({"lit": ["venue=P, N", "conflated:0.1s"]}, [{"lit": "venue=N,P and conflated:100ms"}]),
        ('lit=conditions!="@,F",""', [{"lit": 'conditions!="","@,F"'}]),
        ("a=b", [{"a=b": ""}]),
    ],
)
def test_rules_are_saved_as_they_are_read(given, saved):
    settings = Settings().updated({"subset": given})
    assert settings.to_options()["subset"] == saved
    assert Settings().updated({"subset": saved}) == settings


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("conflated", "needs an interval"),
        ("snapshots:0s", "needs an interval"),
        ("conflated:100", "not a duration"),
        ("size>=many", "does not compare with a number"),
        ("price-change", "is no rule"),
        ("conflated:1s and snapshots:2s", "two intervals"),
        ("exchange=N", "no vendor that it is compared with has that column"),
    ],
)
def test_a_rule_that_cannot_apply_is_refused(rule, words):
    with pytest.raises(TsreconError, match=words):
        audit(LIT.head(50), FULL.head(70), subset={"part": rule})


def test_a_second_venue_that_has_gone_is_named_however_small_it_is():
    full = FULL.with_columns(venue=pl.when(pl.col("trade_id") % 120 == 0).then(pl.lit("Z")).otherwise(VENUE))
    (finding,) = grave(
        audit(
            full.filter(~VENUE.is_in(["D", "Z"])).with_columns(pl.col("receive_time") + MS),
            full,
            subset="part=venue!=D",
        )
    )
    assert finding.headline == "part also has nothing from venue Z, and lacks none of the rest."
    assert (finding.count, finding.evidence["rule"]) == (12, "venue!=D and venue!=Z")


@pytest.mark.parametrize("rule", ["size<300", "size>=0.5"])
def test_a_bound_on_size_is_given_in_round_figures(rule):
    scale, test = (1, pl.col("size") < 300) if "<" in rule else (200, pl.col("size") >= 0.5)
    full, part = (feed.with_columns(pl.col("size") / scale) for feed in (FULL, OTHER))
    (finding,) = grave(audit(part.filter(test), full))
    assert finding.message.endswith(f"--subset 'part={rule}'.")


def test_a_loss_beside_a_symbol_of_another_name_has_no_rule():
    renamed = losing(OTHER, 0.008).with_columns(pl.col("symbol").replace("KO", "ZZZ"))
    assert audit(renamed).verdict == "pass"


def test_trades_that_only_one_vendor_makes_up_give_the_others_no_rule():
    made_up = FULL.gather_every(20).with_columns(pl.col("trade_id") + 10_000)
    largest = FULL["size"].max()
    made_up = made_up.with_columns(size=pl.when(pl.int_range(75) % 5 == 0).then(largest + 13).otherwise(100))
    phantom = pl.concat([FULL, made_up], how="vertical_relaxed").sort("receive_time")
    (finding,) = grave(reconcile({"a": OTHER, "b": phantom, "c": delivered(TRADES, 2)}))
    assert (finding.count, finding.remedy) == (75, None)
    assert {"a", "c"}.isdisjoint(finding.laid_to)


def test_two_rules_at_once_are_both_found():
    (finding,) = grave(audit(LIT.filter(pl.col("size") >= 50)))
    assert sorted(finding.evidence["rule"].split(" and ")) == ["size>=50", "venue!=D"]


@pytest.mark.parametrize("by_symbol", [False, True])
def test_a_venue_that_vanishes_at_noon_is_an_outage(by_symbol):
    part = down(OTHER, 600, 1_300, VENUE == "Q")
    report = audit(part, FULL.sort("symbol", maintain_order=True) if by_symbol else FULL)
    (finding,) = grave(report)
    assert [each.get("venue") for each in finding.evidence["outages"]] == ["Q"]
    assert (finding.count, finding.remedy, report.acceptance) == (len(OTHER) - len(part), None, None)


def test_a_column_that_only_tells_the_time_is_no_rule_for_an_outage():
    period = ((pl.col("receive_time") - OPEN_NS) // (200 * SECOND)).cast(pl.String).alias("period")
    (finding,) = grave(audit(down(OTHER, 400, 600), FULL.with_columns(period)))
    assert (finding.evidence.get("rule"), len(finding.evidence["outages"])) == (None, 1)


def test_a_design_and_an_outage_are_two_findings_and_no_step_accepts_them():
    report = audit(down(LIT, 300, 420))
    found = {(each.evidence.get("rule"), len(each.evidence["outages"])) for each in grave(report)}
    assert (found, report.acceptance) == ({("venue!=D", 0), (None, 1)}, None)


@pytest.mark.parametrize("part", [OTHER.filter(venue="N"), losing(OTHER, 0.7)])
def test_any_part_will_do_but_an_outage_is_still_one(part):
    assert audit(part, subset="part").verdict == "pass"
    (finding,) = grave(audit(down(part, 300, 600), subset="part"))
    assert (finding.laid_to, len(finding.evidence["outages"])) == (("part",), 1)
    assert len(finding.rows().frame()) == finding.count


def test_a_part_that_ends_early_passes_with_a_note():
    report = audit(down(OTHER, 600, 1_300), subset="part")
    lost_ns = FULL["receive_time"].max() - down(FULL, 600, 1_300)["receive_time"].max()
    assert (report.verdict, only(report, "missing_events").evidence["cut_short_ns"]) == ("pass", lost_ns)


def test_a_venues_feed_that_dies_at_noon_fails_though_any_part_will_do():
    (finding,) = grave(audit(down(OTHER.filter(venue="N"), 600, 1_300), subset="part"))
    assert (finding.severity, finding.laid_to) == ("problem", ("part",))


def test_a_vendor_that_has_none_of_what_its_rule_gives_is_offered_no_further_rule():
    report = audit(OTHER.filter(venue="N"), subset="part=venue=P")
    finding = only(report, "missing_events")
    assert (report.acceptance, finding.total) == (None, len(FULL.filter(venue="P")))


def test_thinned_feeds_pass_against_each_other():
    feeds = {
        "a": on_a_grid(QUOTES, 200 * MS),
        "b": snapshots(QUOTES, SECOND),
        "c": on_a_timer(QUOTES, 300 * MS, waits=True),
    }
    rules = {"a": "conflated:200ms", "b": "snapshots:1s", "c": "conflated:300ms"}
    report = reconcile({name: delivered(sent) for name, sent in feeds.items()}, subset=rules)
    assert (report.verdict, [each.count for each in report.coverage.lacked if each.count]) == ("pass", [])


def test_on_a_grid_nearly_every_lost_quote_is_counted():
    sent = delivered(on_a_grid(quotes(1_500, span_ns=200 * SECOND), 250 * MS), 1)
    part = losing(sent, 0.1)
    report = audit(part, delivered(quotes(1_500, span_ns=200 * SECOND)), subset="part=conflated:250ms")
    assert 0.9 <= only(report, "missing_events").count / (len(sent) - len(part)) <= 1


def test_allowing_what_is_missing_does_not_accept_the_delay_of_conflation():
    report = audit(delivered(on_a_grid(QUOTES, 250 * MS), 1), delivered(QUOTES), allow="missing_events=100%")
    assert [finding.code for finding in grave(report)] == ["skew_breach"]


def test_two_conflated_feeds_out_of_phase_are_each_named():
    a, b = (delivered(on_a_grid(QUOTES, 100 * MS, phase_ns), phase_ns) for phase_ns in (0, 40 * MS))
    report = reconcile({"a": a, "b": b})
    assert sorted(each.evidence["rule"] for each in grave(report)) == ["conflated:100ms"] * 2
    assert report.revised(report.settings.with_remedy(report.acceptance)).passed


def test_a_rule_that_does_not_describe_its_vendor_does_not_pass():
    report = audit(LIT, subset="part=venue=NN")
    assert (report.verdict, only(report, "outside_rule").count) == ("inconclusive", len(LIT))


def test_what_the_fuller_feed_loses_is_not_laid_to_a_conflated_one():
    part = delivered(on_a_grid(QUOTES, 250 * MS), 1)
    report = audit(part, losing(delivered(QUOTES), 0.1), subset="part=conflated:250ms")
    assert [finding.laid_to for finding in grave(report)] == [("full",)]


@pytest.mark.parametrize(
    ("lost", "has_third", "verdict"), [(3, True, "pass"), (3, False, "inconclusive"), (9, True, "fail")]
)
def test_a_few_losses_that_a_thin_feed_happens_to_show_are_no_rate(lost, has_third, verdict):
    """Of about 200 events, 1% is 2, and chance gives up to 6."""
    part = OTHER.filter(pl.col("size") >= OTHER["size"].sort(descending=True)[200])
    gone = part["trade_id"].gather_every(20, offset=10).head(lost)
    feeds = {"full": FULL.filter(~pl.col("trade_id").is_in(gone.implode())), "part": part}
    feeds |= {"third": delivered(TRADES, 2)} if has_third else {}
    assert 200 < len(part) < 290
    assert reconcile(feeds, subset=f"part=size>={part['size'].min()}").verdict == verdict


def test_a_file_that_is_newest_first_owes_the_same():
    part = losing(delivered(on_a_grid(QUOTES, 250 * MS), 1), 0.03)
    reports = [
        audit(part, full, subset="part=conflated:250ms") for full in (delivered(QUOTES), delivered(QUOTES).reverse())
    ]
    forwards, backwards = (next(each.count for each in it.coverage.lacked if each.lacks == "part") for it in reports)
    assert forwards == backwards > 0


def test_snapshots_that_are_sent_twice_are_duplicates():
    part = delivered(snapshots(QUOTES, 2 * SECOND), 1, "exchange_time")
    twice = pl.concat([part, part.gather_every(10)]).sort("receive_time")
    report = audit(twice, delivered(QUOTES, 0, "exchange_time"), subset="part=snapshots:2s")
    assert only(report, "duplicate_events").count == len(twice) - len(part)


def test_the_league_counts_only_the_events_that_a_vendor_owed():
    standings = {each.vendor: each for each in audit(LIT[:-1], subset="part=venue!=D").league.standings}
    assert (standings["part"].seen, standings["part"].all_events) == (len(LIT) - 1, len(LIT))


def test_each_bar_by_venue_and_by_size_leads_to_its_rows(tmp_path):
    FULL.write_csv(tmp_path / "full.csv")
    report = audit(LIT, tmp_path / "full.csv")
    _, by_venue, by_size = coverage.side_section(report, next(iter(coverage.sides(report)))).figures
    lacking = FULL.with_row_index("line", 2).filter(venue="D")
    (series,) = by_venue.series
    assert ([by_venue.x.ticks[x] for x in series.x], series.y) == (["D"], [100])
    assert lines(by_venue.drill(frozenset({series.name}), *series.picks[0]).listing) == lacking["line"].to_list()
    place = next(x for x, label in by_size.x.ticks.items() if label == "100")
    rows = by_size.drill(frozenset({series.name}), place, place).listing
    assert lines(rows) == lacking.filter(pl.col("size").is_between(100, 199))["line"].to_list()


@pytest.mark.parametrize(("pattern", "rule"), [("databento/es-20240701.*", "action=T"), ("pairs/databento-es/*", None)])
def test_one_step_passes_the_real_trades_against_their_book(shared, pattern, rule):
    report = reconcile(sorted((shared / "feeds").glob(pattern)))
    assert only(report, "missing_events").evidence["rule"] == rule
    accepted = reconcile(
        sorted((shared / "feeds").glob(pattern)), settings=report.settings.with_remedy(report.acceptance)
    )
    assert json.loads(accepted.to_json())["verdict"] == "pass"
