import random
from dataclasses import replace

import pytest

from tests.ui.feeds_page.files import TOKYO, TWO_CLOCKS, ticks
from tsrecon import reconcile
from tsrecon.engine.workers import reporting_to
from tsrecon.feeds.plan.profiles import save_profile
from tsrecon.feeds.sources import MemorySource
from tsrecon.feeds.sources.gather import apply_name_pattern
from tsrecon.settings import Settings
from tsrecon.ui.feeds.workspace import Workspace


def workspace_of(**files):
    workspace = Workspace()
    workspace.add_uploads([MemorySource(f"{name}.csv", text.encode()) for name, text in files.items()])
    return workspace


def audited(workspace):
    sources, settings = workspace.to_audit()
    return reconcile(sources, settings=settings)


def test_two_files_of_one_name_are_both_kept_and_a_repeat_is_not():
    workspace = workspace_of(trades=ticks())
    again = [MemorySource("trades.csv", text.encode()) for text in (ticks(1), ticks(), ticks(1))]
    assert workspace.add_uploads(again) == ["trades.csv", "trades.csv"]
    assert audited(workspace).to_dict()["pairs"][0]["median_ns"] == 1


def test_the_clock_shown_is_the_one_that_is_audited():
    workspace = workspace_of(both=TWO_CLOCKS, exchange=ticks().replace("timestamp", "exchange_time"))
    assert [entry.clock for entry in workspace.files] == ["exchange_time", "exchange_time"]
    assert audited(workspace).to_dict()["pairs"][0]["max_ns"] == 0
    workspace.remove(workspace.files[1:])
    assert [entry.clock for entry in workspace.files] == ["receive_time"]


def test_one_answer_holds_for_all_of_a_vendors_files_and_for_no_other_vendor():
    workspace = workspace_of(a_1=TOKYO, a_2=TOKYO + "\n", b_1=TOKYO)
    workspace.reassign(dict(zip(workspace.sources, apply_name_pattern(workspace.sources, "{vendor}_*"), strict=True)))
    workspace.override(workspace.files[0], "zone", "Asia/Tokyo")
    assert [entry.is_ready for entry in workspace.files] == [True, True, False]


def test_a_file_that_joins_another_vendor_keeps_its_own_zone():
    workspace = workspace_of(tokyo=TOKYO, london=TOKYO + "\n")
    workspace.override(workspace.files[0], "zone", "Asia/Tokyo")
    workspace.override(workspace.files[1], "zone", "Europe/London")
    workspace.rename(workspace.files[0], "london")
    assert [entry.preview.rows[0].utc[:16] for entry in workspace.files] == ["2023-11-14T22:13", "2023-11-15T07:13"]
    assert workspace.unused_names() == []


def test_a_threshold_moved_on_another_page_joins_the_choices_made_here():
    workspace = workspace_of(tokyo=TOKYO)
    workspace.override(workspace.files[0], "zone", "Asia/Tokyo")
    workspace.follow([], Settings().updated({"max_skew": "7ms"}))
    assert (workspace.settings.thresholds.max_skew_ns(), workspace.files[0].is_ready) == (7_000_000, True)


def test_a_cancelled_look_at_the_files_is_noted_and_can_go_on():
    def cancel(stage, share):
        raise KeyboardInterrupt

    workspace = workspace_of(a=ticks(), b=ticks(1))
    with reporting_to(cancel), pytest.raises(KeyboardInterrupt):
        _ = workspace.files
    assert workspace.previews.unfinished == workspace.sources
    assert (len(workspace.files), workspace.previews.unfinished) == (2, [])


@pytest.mark.parametrize("seed", range(10))
def test_after_any_edits_the_audit_reads_what_the_page_shows(seed):
    rng = random.Random(seed)
    workspace = workspace_of(a=TOKYO, b=TOKYO + "\n", c=ticks(), d=TWO_CLOCKS)
    local_files = ("a.csv", "b.csv")
    for _ in range(6):
        entry = rng.choice(workspace.files)
        rng.choice(
            [
                lambda entry: workspace.override(
                    entry, "zone", rng.choice(["Asia/Tokyo", "-05:00"]) if entry.source.name in local_files else "UTC"
                ),
                lambda entry: workspace.rename(entry, rng.choice(["a", "c", "z", None])),
                lambda entry: workspace.reassign({entry.source: replace(entry.source, facts={"symbol": "X"})}),
                workspace.forget_choices,
            ]
        )(entry)
    shown = {(entry.vendor, row.utc) for entry in workspace.files for row in entry.preview.rows}
    ticks_read = audited(workspace).normalized_ticks
    assert set(zip(ticks_read["vendor_id"], ticks_read["timestamp_utc"], strict=True)) == shown


def test_a_name_typed_in_the_same_click_as_a_button_is_kept():
    workspace = workspace_of(one=TWO_CLOCKS)
    (as_drawn,) = workspace.files
    workspace.rename(as_drawn, "zulu")
    workspace.compare_clocks(as_drawn, "exchange_time")
    assert [entry.vendor for entry in workspace.files] == ["zulu receive_time", "zulu exchange_time"]


def test_a_reopened_run_can_be_given_another_layout():
    workspace = Workspace()
    workspace.follow([MemorySource("a.csv", ticks().encode(), layouts={"a.csv": "generic"})], Settings())
    assert workspace.is_audited and workspace.files[0].plan.layout == "generic"
    save_profile("mine", replace(workspace.files[0].plan, key=(), keys=()))
    assert workspace.files[0].plan.layout == "generic"
    workspace.override(workspace.files[0], "layout", "mine")
    assert not workspace.is_audited and (workspace.files[0].plan.layout, workspace.files[0].plan.key) == ("mine", ())
