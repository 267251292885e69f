"""Matching without a shared id, through a whole audit. Each trade's size is its number, which gives the right pairs."""

import random

import numpy as np
import pytest

from tests.report.feeds import MS, SECOND, as_lines, audited, changed, figures, found, later, trades, without
from tests.tools import audit, text_source, tick
from tsrecon import reconcile
from tsrecon.export.totals import broken_sums
from tsrecon.matching import partitions
from tsrecon.matching.linking import batches

A = trades()
BARE = without(A, "trade_id")
HOUR = 3600 * SECOND


def own_clocks(options=None, **feeds):
    return audited({"capture": "receive"} | (options or {}), **feeds)


def jittered(rows, seed):
    chance = random.Random(seed)
    return changed(rows, ts=lambda _, row: row["ts"] + chance.randrange(MS))


def lossy(rows, seed, share=0.03):
    chance = random.Random(seed)
    return [row for row in rows if chance.random() > share]


@pytest.mark.usefixtures("both_ways")
@pytest.mark.parametrize("offset_ns", [0, 7 * MS, -HOUR])
def test_an_offset_of_any_size_is_measured_exactly(offset_ns):
    report = own_clocks(a=BARE[:300] + BARE[303:], b=later(BARE[:100] + BARE[102:], offset_ns))
    assert figures(report, "matched_by", "only_a", "only_b") == [{"content": 595}, 2, 3]
    assert figures(report, "min_ns", "max_ns") == [offset_ns, offset_ns]


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_keyed_and_keyless_vendors_gives_the_planted_events(seed, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_TICKS", 700)
    monkeypatch.setattr(partitions, "_PARTITION_TICKS", 500)
    chance = random.Random(seed)
    ids = [lambda rows: rows, lambda rows: without(rows, "trade_id"), lambda rows: changed(rows, trade_id=own_id)]

    def own_id(position, _):
        return 1000 + (position + 7) % 600

    kinds = [0, *(chance.choice([0, 1]) for _ in range(chance.randrange(1, 4))), chance.choice([1, 2])]
    feeds = {f"v{n}": ids[kind](jittered(lossy(A, 10 * seed + n), n)) for n, kind in enumerate(kinds)}
    report = own_clocks(**feeds)
    assert not list(broken_sums(report.to_dict()))
    for (a, b), pair in report.pairs.items():
        ours, theirs = ({row["size"]: row["ts"] for row in feeds[name]} for name in (a, b))
        skews = [theirs[size] - ours[size] for size in ours.keys() & theirs.keys()]
        evidence = "key" if kinds[int(a[1])] == kinds[int(b[1])] == 0 else "content"
        assert (pair.matched, pair.min_ns, pair.max_ns) == (len(skews), min(skews), max(skews))
        assert evidence in pair.matched_by
        assert pair.only_a + pair.ambiguous_a == len(ours) - len(skews)
        assert pair.ambiguous_a <= 3


def test_neither_names_nor_memory_change_the_figures():
    one, other = jittered(lossy(BARE, 1), 1), jittered(lossy(BARE, 2), 2)
    plain, turned = own_clocks(a=one, b=other), own_clocks({"memory": "64MiB"}, a=other, b=one)
    assert figures(plain, "matched", "only_a", "only_b") == figures(turned, "matched", "only_b", "only_a")
    assert plain.pairs["a", "b"].min_ns == -turned.pairs["a", "b"].max_ns


@pytest.mark.parametrize("placeholder", ["", "NULL"])
def test_ticks_with_no_usable_key_fall_through_to_their_contents(placeholder):
    rows = changed(A, symbol="X")
    harmed = later(changed(rows, range(100, 200), trade_id=placeholder), 50 * MS, range(100, 200))
    report = own_clocks(a=rows, b=harmed)
    assert figures(report, "matched_by", "breaches") == [{"key": 500, "content": 100}, 100]
    assert report.feeds["b"].without_key == 100


def test_different_shared_keys_are_different_events_whatever_their_contents():
    rows = changed(changed(A, symbol="X"), (300, 301), price="1.00", size=1)
    harmed = changed(rows[:300] + rows[301:], range(100, 120), trade_id="")
    assert figures(own_clocks(a=rows[:301] + rows[302:], b=harmed), "matched", "only_a", "only_b") == [598, 1, 1]


def test_keys_decide_for_a_vendor_that_has_only_a_third_of_the_events():
    rows = changed(changed(A, symbol="X"), (300, 301), price="1.00", size=1)
    report = own_clocks(a=rows[:301] + rows[302:], b=rows[200:300] + rows[301:400])
    assert figures(report, "matched_by", "only_b") == [{"key": 198}, 1]


@pytest.mark.parametrize("spelled", ["T-{}", "0x{:x}", "{:X}", "ID{}"])
def test_a_spelling_of_the_id_is_matched_as_a_key_without_any_price(spelled):
    bare = without(A, "price", "size")
    report = own_clocks(a=bare, b=changed(bare, trade_id=lambda _, row: spelled.format(row["trade_id"])))
    assert figures(report, "matched_by") == [{"key": 600}]


def test_row_counters_that_agree_until_a_loss_give_way_to_contents():
    rows = changed(BARE, symbol="X")
    a, b = (changed(each, trade_id=lambda n, _: n) for each in (rows, later(rows[:500] + rows[501:], 1)))
    assert figures(own_clocks(a=a, b=b), "matched_by", "conflicts", "max_ns") == [{"key": 500, "content": 99}, 0, 1]
    mispriced = changed(later(A, 1), range(0, 600, 10), price="1")
    assert figures(own_clocks(a=A, b=mispriced), "matched_by", "conflicts") == [{"key": 600}, 60]


def test_row_counters_that_part_only_at_the_very_end_blame_nobody():
    rows = changed(BARE, symbol="X")
    a, b = (changed(each, trade_id=lambda n, _: n) for each in (rows, later(rows[:595] + rows[596:], 1)))
    assert figures(own_clocks(a=a, b=b), "matched", "breaches") == [599, 0]


def test_two_small_vendors_are_aligned_where_the_fullest_lack_their_events():
    full, small = changed(BARE[:400], symbol="X"), changed(BARE[400:], symbol="X")
    feeds = {name: later(full if name in "cde" else small, n) for n, name in enumerate("abcde")}
    assert figures(own_clocks(**feeds), "matched") == [200]


def test_two_vendors_own_counters_are_not_taken_for_one_id():
    feeds = {
        name: changed(without(A, "price", "size"), trade_id=lambda n, _, name=name: f"{name}-{n}") for name in "ab"
    }
    assert (own_clocks(**feeds).verdict, own_clocks(**feeds).skew_pairs_evaluated) == ("inconclusive", 0)


def two_clocks(rows, delay_ns, step_ns=1):
    stamped = changed(
        rows,
        exchange_time=lambda _, row: row["ts"] // step_ns * step_ns,
        receive_time=lambda _, row: row["ts"] + delay_ns,
    )
    return as_lines(without(stamped, "ts"))


@pytest.mark.usefixtures("both_ways")
@pytest.mark.parametrize("step_ns", [1, 1_000, MS])
def test_the_venues_stamp_matches_ticks_that_all_look_alike(step_ns):
    alike = changed(BARE, price="10.00", size=100)
    report = audit(a=two_clocks(alike, MS), b=two_clocks(alike[:50] + alike[52:], 3 * MS, step_ns))
    assert figures(report, "matched_by", "only_a", "min_ns", "max_ns") == [{"event_stamp": 598}, 2, 2 * MS, 2 * MS]


@pytest.mark.parametrize(("step_ns", "matched"), [(1_000, 200), (MS, 200), (SECOND, 0)])
def test_venue_stamps_prove_an_overlap_unless_every_step_has_a_tick(step_ns, matched):
    alike = changed(without(trades(spacing_ns=SECOND // 9), "trade_id"), price="10.00", size=100)
    report = audit(a=two_clocks(alike[:400], MS, step_ns), b=two_clocks(alike[200:], 3 * MS, step_ns))
    assert report.skew_pairs_evaluated == matched


def test_a_row_whose_audited_venue_stamp_differs_is_still_found():
    report = audited(a=BARE, b=later(BARE, 50 * MS, range(0, 600, 10)))
    matched_by, breaches, only, ambiguous = figures(report, "matched_by", "breaches", "only_a", "ambiguous_a")
    assert (matched_by, breaches + ambiguous, only) == ({"event_stamp": 540, "content": breaches}, 60, 0)
    assert ambiguous <= 1
    assert figures(audited({"match": "content"}, a=A, b=A), "matched_by") == [{"content": 600}]


def test_a_wrong_price_is_a_conflict_and_no_loss():
    report = own_clocks(a=BARE, b=changed(BARE, range(10, 600, 40), price="1.00"))
    assert figures(report, "matched", "conflicts", "only_a") == [600, 15, 0]
    assert report.verdict == "fail"


def test_a_few_wrong_prices_are_found_among_many_losses():
    harmed = [row for n, row in enumerate(changed(BARE, (100, 300), price="1.00")) if n % 120 != 7]
    report = own_clocks(a=[row for n, row in enumerate(BARE) if n % 120 != 31], b=harmed)
    assert figures(report, "conflicts", "only_a", "only_b") == [2, 5, 5]


def test_two_losses_side_by_side_among_many_are_no_wrong_size():
    rows = changed(BARE, symbol="X", price="10.00")
    a, b = ([row for n, row in enumerate(rows) if n % 40 != at and n != lost] for at, lost in ((31, 300), (7, 301)))
    assert figures(own_clocks(a=a, b=b), "size_conflicts", "only_a", "only_b") == [0, 16, 16]


def test_sizes_in_lots_do_not_keep_prices_from_matching():
    report = own_clocks(a=BARE, b=later(changed(BARE, size=lambda _, row: 100 * row["size"]), 1))
    assert (figures(report, "matched"), len(found(report, "size_scale")), report.verdict) == ([600], 1, "pass")


def test_every_trade_sent_twice_is_laid_to_its_vendor():
    twice = [row for row in later(BARE, 1) for _ in range(2)]
    report = own_clocks(a=BARE, b=twice, c=later(BARE, 2))
    assert [(each.count, each.laid_to) for each in found(report, "duplicate_events")] == [(600, ("b",))]
    assert [(pair.only_a, pair.only_b) for pair in report.pairs.values()] == [(0, 0)] * 3


def test_files_in_any_arrangement_match():
    halves = [text_source(f"b{n}.csv", *as_lines(part)) for n, part in enumerate((BARE[300:], BARE[:300]))]
    dealt = [text_source(f"c{n}.csv", *as_lines(BARE[n::2])) for n in range(2)]
    newest_first = text_source("d.csv", *as_lines(BARE[::-1]))
    report = reconcile({"a": text_source("a.csv", *as_lines(BARE)), "b": halves, "c": dealt, "d": newest_first})
    assert {(pair.matched, pair.max_ns) for pair in report.pairs.values()} == {(600, 0)}


@pytest.mark.parametrize(
    "feeds",
    [
        [without(BARE, "price", "size")] * 2,
        [changed(BARE, price="1", size=1), changed(BARE[::2], price="1", size=1)],
        [changed(without(trades(seed=seed), "trade_id"), size=100) for seed in (1, 2)],
    ],
    ids=["only stamps", "all alike", "unrelated"],
)
def test_without_evidence_there_is_no_skew_and_no_drift(feeds):
    drifting = changed(feeds[1], ts=lambda n, row: row["ts"] + n * 100_000)
    report = own_clocks(a=feeds[0], b=drifting)
    assert (report.verdict, report.skew_pairs_evaluated) == ("inconclusive", 0)
    assert {finding.code for finding in report.all_findings} == {"not_compared"}


def test_tick_records_match_by_content_only_when_asked():
    ticks = [tick(vendor, row["ts"], price=row["price"]) for vendor in "ab" for row in A]
    assert [reconcile(ticks, match=match).skew_pairs_evaluated for match in ("auto", "content")] == [0, 600]


@pytest.mark.parametrize(("width", "matched", "members"), [(2, 99, 50), (3, 149, 100)])
def test_an_aggregate_covers_its_trades_and_shows_one_that_is_lost(width, matched, members):
    t0_us, singles, aggregates = 1_751_376_601_747_363, [], []
    for n in range(50):
        stamp, price = t0_us + 1_013 * n * n, f"{100 + n}.5"
        aggregates.append(f"{n},{price},0.{width},{width * n},{width * (n + 1) - 1},{stamp},True,True")
        singles += [f"{width * n + member},{price},0.1,1,{stamp},True,True" for member in range(width)]
    del singles[76]
    files = {"a": ("BTCUSDT-aggTrades-1.csv", *aggregates), "b": ("BTCUSDT-trades-1.csv", *singles)}
    report = reconcile({vendor: text_source(*file) for vendor, file in files.items()})
    assert figures(report, "matched", "members_a", "only_a", "only_b", "size_conflicts") == [
        matched,
        members,
        1,
        0,
        None,
    ]
    assert not list(broken_sums(report.to_dict()))


def test_groups_of_vendors_that_share_nothing_are_no_pass():
    other = changed(A, symbol="Q")
    report = audited(a=A, b=later(A, 1), c=other, d=later(other, 1))
    assert report.verdict == "inconclusive"
    assert [each.evidence["groups"] for each in found(report, "not_compared")] == [[["a", "b"], ["c", "d"]]]


def test_a_few_breaches_that_false_matches_could_explain_blame_nobody():
    chance = random.Random(4)
    tape = changed(trades(6_000), symbol="X", price=lambda *_: chance.choice("12"), size=lambda *_: chance.choice("12"))
    a, b = (without(jittered(lossy(tape, seed, 0.009), seed), "trade_id") for seed in (1, 2))
    report = own_clocks(a=a, b=b)
    assert report.pairs["a", "b"].breaches <= report.pairs["a", "b"].false_matches
    assert not found(report, "skew_breach")
    assert found(own_clocks(a=a, b=later(b, 9 * MS, range(3_000, 3_030))), "skew_breach")


@pytest.mark.parametrize(("ratio", "verdict"), [(100, "pass"), (2, "fail")])
def test_only_a_power_of_ten_is_a_unit_of_price(ratio, verdict):
    scaled = changed(A, price=lambda _, row: f"{float(row['price']) * ratio:.2f}")
    assert audited(a=A, b=scaled).verdict == verdict


def test_real_captures_give_the_same_skews_without_their_ids(shared):
    files = sorted((shared / "feeds/pairs/bequant").iterdir())
    keyed, bare = reconcile(files), reconcile(files, key="none")
    assert np.array_equal(*(np.sort(each.skew_observations["skew_ns"]) for each in (keyed, bare)))
    assert {tuple(pair.matched_by) for pair in bare.pairs.values()} <= {("content",), ("event_stamp",)}


def test_two_brokers_own_quotes_give_no_skew(shared):
    folder = shared / "feeds/lean"
    files = {broker: next(folder.glob(f"{broker}-eurusd-*quote.zip")) for broker in ("fxcm", "oanda")}
    report = reconcile(files, symbol="EURUSD", zone="UTC")
    assert (report.skew_pairs_evaluated, report.checks["skew"].status) == (0, "not_checked")
