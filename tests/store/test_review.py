import pytest

from tests.store.tools import ANALYST, REVIEWER, accepting, audited, reviewed, sql
from tsrecon.store.database import StoreError
from tsrecon.store.escalations import escalations_of
from tsrecon.store.review import Decision, Review, decisions_of
from tsrecon.store.trail import Person


@pytest.fixture
def run(store, report):
    return store.save(report, ANALYST)


def test_a_signature_binds_the_result_and_other_thresholds_are_unsigned(store, report, run):
    signed = reviewed(store, run.id, REVIEWER, "signed", accepting(run) | {1: Decision("escalated", "Ask bravo.")})
    assert (signed.signoff.review.person, signed.signoff.review.result_hash) == (REVIEWER.name, run.record.result_hash)
    assert (decisions_of(signed)[1].action, decisions_of(signed)[1].comment) == ("escalated", "Ask bravo.")
    later = store.save(report.revised(max_skew="7ms"), ANALYST, supersedes=run.id)
    assert (later.status, later.supersedes, store.run(run.id).status) == ("awaiting review", run.id, "signed")
    assert store.faults() == []


@pytest.mark.parametrize("outcome", ["signed", "returned"])
@pytest.mark.parametrize("name", ["analyst@example.com", " Analyst@EXAMPLE.com "])
def test_the_preparer_cannot_review(store, run, name, outcome):
    with pytest.raises(StoreError, match="somebody else"):
        reviewed(store, run.id, Person(name), outcome, accepting(run), "Mine.")
    assert store.run(run.id) == run


@pytest.mark.parametrize("name", [" ", "analyst@example.com\u200b"])
def test_an_empty_or_disguised_name_is_refused(name):
    with pytest.raises(StoreError):
        Person(name)


@pytest.mark.parametrize(
    ("outcome", "decisions", "message"),
    [
        ("signed", {}, "Still open: 1"),
        ("signed", {1: Decision("escalated", " ")}, "why you escalate finding 1"),
        ("signed", {1: Decision(None, "Hm.")}, "so that your comment"),
        ("signed", {99: Decision("accepted")}, "no finding 99"),
        ("returned", {}, "what the preparer should change"),
    ],
)
def test_an_unfinished_review_leaves_no_trace(store, run, outcome, decisions, message):
    with pytest.raises(StoreError, match=message):
        reviewed(store, run.id, REVIEWER, outcome, decisions)
    assert store.run(run.id) == run


def test_an_inconclusive_finding_must_be_decided_before_signing(store):
    run = store.save(audited(skew_ns=700, left_out="charlie.csv"), ANALYST)
    assert run.verdict == "inconclusive"
    with pytest.raises(StoreError, match="Still open: 1"):
        reviewed(store, run.id, REVIEWER, "signed", {})


def test_a_returned_run_is_closed_and_may_be_sent_again(store, report, run):
    reviewed(store, run.id, REVIEWER, "returned", {}, "Give it a title.")
    with pytest.raises(StoreError, match="already returned"):
        reviewed(store, run.id, REVIEWER, "signed", accepting(run))
    assert ([each.id for each in store.returned(ANALYST.name)], store.returned(REVIEWER.name)) == ([run.id], [])
    assert store.save(report, ANALYST, supersedes=run.id).status == "awaiting review"
    assert store.returned() == []


def test_a_superseded_run_cannot_be_signed(store, report, run):
    later = store.save(report.revised(max_skew="7ms"), ANALYST, supersedes=run.id)
    with pytest.raises(StoreError, match=f"{later.id} supersedes"):
        reviewed(store, run.id, REVIEWER, "signed", accepting(run))


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE runs SET verdict = 'pass'",
        "UPDATE runs SET document = replace(document, 'bravo', 'delta')",
        "UPDATE runs SET result = replace(result, '6000000', '4000000')",
        "UPDATE trail SET entry = replace(entry, 'analyst@', 'another@')",
    ],
)
def test_an_edit_behind_the_stores_back_shows_and_stops_the_review(store, run, edit):
    sql(store, f"DROP TRIGGER no_update_of_runs; DROP TRIGGER no_update_of_trail; {edit}")
    assert [fault[:16] for fault in store.faults()] == [f"Run {run.id}"]
    with pytest.raises(StoreError, match="differs from its trail"):
        reviewed(store, run.id, REVIEWER, "signed", accepting(run))


def test_runs_are_signed_together_or_not_at_all(store, run):
    passes = [store.save(audited(700, day), ANALYST) for day in (1, 2)]
    with pytest.raises(StoreError, match=r"Still open: 1. No run was signed"):
        store.review_together([Review(each.id) for each in (*passes, run)], REVIEWER, "signed")
    assert {each.status for each in store.runs()} == {"awaiting review"}
    store.review_together([Review(each.id) for each in passes], REVIEWER, "signed")
    front = store.run(passes[0].id).document.front
    assert "together with 1 other run" in front.review[-1]
    assert (front.decision, bool(run.document.front.decision)) == ("", True)


def test_an_escalation_takes_notes_after_signing_and_is_closed_once_but_not_by_the_preparer(store, run):
    reviewed(store, run.id, REVIEWER, "signed", {1: Decision("escalated", "Ask bravo.")})
    (escalation,) = escalations_of(store.runs())
    store.follow_up(escalation.reference, ANALYST, "Ticket 7.")
    for person, text, message in [(ANALYST, "Done.", "somebody else"), (REVIEWER, " ", "how it was settled")]:
        with pytest.raises(StoreError, match=message):
            store.follow_up(escalation.reference, person, text, closes=True)
    store.follow_up(escalation.reference, REVIEWER, "Mended.", closes=True)
    with pytest.raises(StoreError, match="already closed"):
        store.follow_up(escalation.reference, REVIEWER, "Again.", closes=True)
    (escalation,) = escalations_of(store.runs())
    assert [(act.action, act.comment) for act in escalation.acts] == [
        ("escalated", "Ask bravo."),
        ("noted", "Ticket 7."),
        ("closed", "Mended."),
    ]
    assert (store.run(run.id).standing, store.faults()) == ("signed, 1 escalated, 1 closed", [])
