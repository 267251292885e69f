"""One fault is one finding, laid to the right vendor or to none."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.report.feeds import MS, SECOND, audited, changed, found, later, trades
from tests.report.planted import KINDS, laid_to, score, trial
from tsrecon import reconcile
from tsrecon.export.fingerprint import hash_of_result
from tsrecon.settings.samples import samples_folder

A = trades()


def delayed(by_ms, seed):
    chance = random.Random(seed)
    return changed(A, ts=lambda _, row: row["ts"] + by_ms * MS + chance.randrange(MS // 10))


def with_delays(capture, *delays_ms):
    return audited({"capture": capture}, **{"abcde"[n]: delayed(ms, n) for n, ms in enumerate(delays_ms)})


@pytest.mark.parametrize(
    ("capture", "delays_ms", "blamed", "words"),
    [
        ("event", (0, 20), "", "cannot tell which side"),
        ("event", (0, 20, 0, 0), "b", "The other feeds single b out."),
        ("event", (20, 0, 20), "b", "The other feeds single b out."),
        ("event", (0, 0, 20, 20), "", "cannot tell which side"),
        ("receive", (0, 20), "b", "b stamps later than a"),
        ("receive", (0, 20, 0), "b", "It shows against c too."),
        ("receive", (20, 0, 20), "", "b is earlier than the others"),
    ],
)
def test_a_skew_is_one_finding_however_many_pairs_show_it(capture, delays_ms, blamed, words):
    report = with_delays(capture, *delays_ms)
    (finding,) = report.findings
    assert report.to_dict()["attribution"] == [{"vendor": name, "codes": ["skew_breach"]} for name in blamed]
    assert words in finding.message
    breaching = [list(names) for names, pair in report.pairs.items() if pair.breaches]
    shown = finding.evidence.get("pairs", [{"vendors": list(finding.vendors)}])
    assert sorted(each["vendors"] for each in shown) == breaching
    assert finding.count == len(finding.rows().frame()) == 600


def test_the_earlier_receive_clock_is_blamed_only_when_it_is_shown_to_be_wrong():
    receive, slow = {"capture": "receive"}, {"b": delayed(1, 1), "c": delayed(1, 2)}
    assert laid_to(audited(receive, a=later(A, -3_600 * SECOND), **slow)) == {"a"}
    set_back = later(A, -50 * MS, range(300, 600))
    assert laid_to(audited(receive, a=set_back, **slow)) == {"a"}
    assert laid_to(audited(receive, a=set_back, b=slow["b"])) == set()

    def received(after_ms, seed):
        rows = zip(A, delayed(after_ms, seed), strict=True)
        return [
            {"exchange_time": row["ts"], "receive_time": own["ts"], "trade_id": row["trade_id"]} for row, own in rows
        ]

    assert laid_to(audited({"capture": "receive"}, a=received(-30, 1), b=received(10, 2))) == {"a"}
    assert laid_to(audited({"capture": "receive"}, a=received(1, 1), b=received(40, 2))) == {"b"}


def test_events_that_one_vendor_alone_has_are_laid_to_none_of_the_others():
    report = audited(a=A, b=A[::2], c=A[::2])
    (finding,) = found(report, "missing_events")
    assert (report.verdict, report.attribution) == ("fail", ())
    assert "a sends too many, or they too few" in finding.message
    assert laid_to(audited(a=A, b=A[::2], c=A[1::2])) == {"b", "c"}


def test_a_step_that_cannot_matter_is_one_line_and_nothing_to_tell_a_vendor():
    floats = {name: changed(delayed(0, name), ts=lambda _, row: int(float(row["ts"]))) for name in "abc"}
    report = audited(**floats)
    assert ([finding.code for finding in report.findings], report.attribution) == (["float_damage"], ())
    assert laid_to(report.revised(max_skew="1us", allow="skew_breach=100%")) == {"a", "b", "c"}


def test_the_samples_tell_each_fault_once_and_keep_every_note():
    report = reconcile(settings=samples_folder() / "settings.toml")
    codes = {each.vendor: set(each.codes) for each in report.attribution}
    assert len(report.findings) <= 14
    assert codes["charlie"] == {"skew_breach", "clock_step", "clock_drift", "latency_step"}
    assert codes["delta"] >= {"out_of_order", "missing_events"}
    assert "alpha" not in codes
    assert {"sequence_gap", "silence", "tick_size", "basis_anomaly"} <= {each.code for each in report.all_findings}


def test_the_attribution_is_under_the_hash_of_result():
    result = with_delays("event", 0, 20, 0).to_dict()
    assert hash_of_result(result) != hash_of_result(result | {"attribution": []})


@pytest.mark.parametrize("capture", ["bequant", "bequant-trades"])
def test_nothing_is_laid_to_the_fastest_of_three_real_connections(shared, capture):
    assert laid_to(reconcile(sorted((shared / "feeds" / "pairs" / capture).iterdir()))) == {"conn1", "conn2"}


def test_planted_faults_are_laid_to_their_vendor():
    wrong, sound = score(trial(seed, events=400) for seed in range(2 * len(KINDS)))
    assert (wrong, sound) == ([], [])


def test_many_vendors_give_few_findings():
    planted = trial(KINDS.index("step"), vendors=16, events=400)
    report = planted.audit()
    assert laid_to(report) == {planted.vendor}
    assert len(report.findings) <= 4


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.integers(2, 5), st.permutations("abcde"))
def test_renaming_the_vendors_changes_no_figure_and_no_attribution(seed, vendors, names):
    planted = trial(seed, vendors, events=400)
    new_name = dict(zip(planted.frames, names, strict=False))
    renamed = reconcile(
        {new_name[vendor]: frame for vendor, frame in planted.frames.items()}, unit="ns", capture=planted.capture
    )

    def told(report, name):
        return (
            report.verdict,
            {name(each.vendor): sorted(each.codes) for each in report.attribution},
            sorted((each.code, each.severity, sorted(map(name, each.laid_to))) for each in report.findings),
            {name(vendor): feed for vendor, feed in report.feeds.items()},
            {
                frozenset(map(name, names)): (skew.matched, skew.breaches, skew.undecided, skew.ties, skew.offset_ns)
                for names, skew in report.skew.pairs.items()
            },
        )

    assert told(planted.audit(), new_name.get) == told(renamed, str)


def test_padding_that_misses_a_requirement_is_told_however_loose_the_skew_threshold():
    padded = changed(A, ts=lambda _, row: row["ts"] // 1_000 * 1_000)
    assert audited(a=padded).attribution == ()
    (told,) = audited({"require": "100ns"}, a=padded).attribution
    assert set(told.codes) == {"precision_shortfall", "padded_precision"}


@pytest.mark.parametrize(("numbered", "related"), [("b", ["sequence_gap"]), ("a", [])])
def test_a_sequence_gap_is_a_symptom_only_of_its_own_vendors_outage(numbered, related):
    feeds = {"a": changed(A, symbol="X"), "b": changed(A[:300] + A[320:], symbol="X")}
    feeds[numbered] = changed(feeds[numbered], counter=lambda n, _: n + (n >= 300))
    report = audited({"sequence": {numbered: "counter"}}, **feeds)
    (outage,), (gap,) = found(report, "missing_events"), found(report, "sequence_gap")
    assert (gap.vendors, [note.code for note in outage.related]) == ((numbered,), related)
