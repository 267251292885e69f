"""Saving, superseding and reviewing, through the pages."""

import html

import numpy as np
import pytest

from tests.store.tools import ANALYST, REVIEWER, accepting, audited, feed, reviewed
from tests.ui.feeds_page.conftest import FeedsPage
from tsrecon.cli import main
from tsrecon.export.reports import report_bytes, write_report
from tsrecon.store.review import Decision
from tsrecon.store.saved import Store

ESCALATION = {1: Decision("escalated", "Ask about the gateway.")}


@pytest.fixture
def store(data_dir):
    return Store(data_dir)


@pytest.fixture
def run(store):
    return store.save(audited(), ANALYST, "Monday's trades")


def opened(page, run=None, visitor=None):
    visitor = visitor or FeedsPage()
    visitor.go_to(page)
    visitor.app.query_params = {"run": run.id} if run else {}
    return visitor.run()


def shown(visitor):
    return html.unescape(visitor.html)


def notices(visitor):
    return [each.proto.label for each in visitor.app.sidebar.get("page_link") if each.proto.icon]


def escalating(run):
    reviewer = opened("review", run).set("radio", f"decision {run.id} 1", "escalated")
    return reviewer.set("text_input", f"comment {run.id} 1", "Ask about the gateway.")


def test_history_tells_a_plain_signature_from_the_others_and_finds_escalations(store, run):
    reviewed(store, run.id, REVIEWER, "signed", accepting(run) | ESCALATION)
    plain, replaced = (store.save(audited(day=day), ANALYST) for day in (1, 2))
    for each in (plain, replaced):
        reviewed(store, each.id, REVIEWER, "signed", accepting(each))
    later = store.save(audited(1, day=2), ANALYST, supersedes=replaced.id)

    def statuses(visitor):
        table = visitor.app.dataframe[0].value
        return dict(zip(table["Run"], table["Status"], strict=True))

    visitor = FeedsPage()
    visitor.app.session_state["history view"] = "Runs"
    opened("history", visitor=visitor)
    assert statuses(visitor) == {
        run.id: "signed, 1 escalated",
        plain.id: "signed",
        replaced.id: "superseded (was signed)",
        later.id: "awaiting review",
    }
    for words in ("escalated", "GATEWAY", "skew_breach"):
        assert list(statuses(visitor.run(visitor.app.text_input[0].set_value(words)))) == [run.id]
    visitor.app.text_input[0].set_value("")
    (status,) = (each for each in visitor.app.multiselect if each.label == "Status")
    assert list(statuses(visitor.run(status.set_value(["escalated"])))) == [run.id]


def test_verify_says_what_was_escalated_and_that_the_run_was_superseded(store, run, tmp_path, capsys):
    reviewed(store, run.id, REVIEWER, "signed", accepting(run) | ESCALATION)
    later = store.save(audited(1), ANALYST, supersedes=run.id)
    pack = tmp_path / "pack.zip"
    write_report(audited(), pack, signoff=store.run(run.id).signoff, with_inputs=True)
    assert main(["verify", str(pack)]) == 0
    printed = capsys.readouterr().out
    assert "Signed" not in printed
    expected = ["Monday's trades", "superseded (was signed, 1 escalated)", f"by run {later.id}", "about the gateway"]
    assert [words for words in expected if words not in printed] == []


def test_a_vendors_copy_tells_of_no_escalation(store, run):
    signoff = reviewed(store, run.id, REVIEWER, "signed", accepting(run) | ESCALATION).signoff
    copy = report_bytes(audited(), ".html", signoff=signoff, for_="bravo").lower()
    assert b"signed" in copy and b"escalat" not in copy


def test_success_is_told_from_refusal_and_a_reviewer_who_came_second_keeps_their_words(store, run):
    first, second = (escalating(run).set("text_input", "reviewer", name) for name in ("first", "second"))
    second.set("text_area", f"comment {run.id}", "Mine, at length.")
    first.click("Sign off")
    assert ([each.value.replace("\\", "") for each in first.app.success], first.complaints) == (
        ["Your review is recorded: you signed the run of 2025-03-03."],
        [],
    )
    second.click("Return to the preparer")
    assert not second.app.success
    assert second.complaints[0].startswith(
        "Nothing that you entered was recorded. This run was already signed by first"
    )
    assert "Mine, at length." in shown(second)
    assert store.run(run.id).signoff.review.person == "first"


def test_a_returned_run_and_its_comment_reach_the_preparer_until_it_is_answered(store, run, tmp_path, capsys):
    preparer = FeedsPage()
    preparer.app.session_state["declared_name"] = ANALYST.name
    assert notices(preparer.run()) == []
    reviewed(store, run.id, REVIEWER, "returned", {}, "These are Friday's files.")
    assert notices(preparer.run()) == ["**1 run returned to you**"]
    assert "These are Friday's files." in shown(preparer.go_to("review"))
    colleague = FeedsPage()
    colleague.app.session_state["declared_name"] = "colleague"
    assert notices(colleague.run()) == []

    (tmp_path / "alpha.csv").write_bytes(feed())
    audit = ["audit", str(tmp_path / "alpha.csv"), "--prepared-by", ANALYST.name]
    main([*audit, "--save"])
    assert "These are Friday's files." in capsys.readouterr().err
    assert [main([*audit, "--supersedes", run.id]), main([*audit, "--save", "--supersedes", "0"])] == [2, 2]
    main([*audit, "--save", "--supersedes", run.id])
    assert (notices(preparer.run()), store.run(run.id).standing) == ([], "superseded (was returned)")


@pytest.mark.parametrize(("skew_ns", "read"), [(700_000_000, 700), (-700_000_000, -700), (-3_600_400_000_000, -3600.4)])
def test_a_large_skew_is_read_off_its_axis_with_its_own_sign(store, skew_ns, read):
    run, reviewer = store.save(audited(skew_ns), ANALYST), FeedsPage()
    for position, section in enumerate(run.document.charts):
        reviewer.app.session_state[f"saved {section.title} {position}"] = section.topic == "skew"
    opened("review", run, reviewer)
    (chart,) = (each for each in reviewer.charts if each["layout"]["yaxis"]["title"]["text"].startswith("Skew"))
    axis = chart["layout"]["yaxis"]
    labels = [float(label.replace("−", "-")) for label in axis["ticktext"]]
    (medians,) = (trace["y"] for trace in chart["data"] if trace["name"] == "Median")
    assert axis["title"]["text"] == ("Skew (ms)" if abs(skew_ns) < 10**9 else "Skew (s)")
    assert set(np.interp(medians, axis["tickvals"], labels)) == {read}
