"""Random steps through the pages. Whatever they are, the command line gives the page's figures from its settings."""

import random
from types import SimpleNamespace

import pytest
import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tests.ui.feeds_page.conftest import FeedsPage
from tests.ui.feeds_page.files import START_NS, TOKYO
from tests.ui.feeds_page.repeating import figures, repeated
from tsrecon.ui import streamlit_internals, visits

STEPS = 16
VENDORS = ["alpha", "zulu", "a=b", "Acme, Inc.", ""]
FILTERS = {
    ("text_input", "filter only"): ["", "AAPL", "AAPL,MSFT"],
    ("text_input", "filter from"): ["", "2023-11-14T22:13:21Z"],
    ("text_area", "filter where"): ["", "trade_id!=T1"],
}


class Walk:
    """A visitor, and the files on their disk."""

    def __init__(self, seed, connected):
        self.rng, self.disk, self.connected = random.Random(seed), {}, connected
        self.page = FeedsPage()

    def any_file(self):
        return self.rng.choice(self.page.go_to("feeds").workspace.files)

    def upload(self, name=None):
        rng = self.rng
        stamps = (START_NS + nth * 10**9 + rng.randrange(9_000_000) for nth in range(12))
        rows = "".join(f"{ns},{('AAPL', 'MSFT')[nth % 2]},T{nth}\n" for nth, ns in enumerate(stamps))
        content = f"timestamp,symbol,trade_id\n{rows}"
        if name is None:
            name = rng.choice(["alpha.csv", "bravo.csv", "charlie.csv"])
            content = rng.choice([content, content, "<html>Gone</html>", TOKYO + "\n" * rng.randrange(99)])
        self.page.go_to("feeds").upload({name: content})
        self.disk = {file.source.name: file.source.data for file in self.page.workspace.files}

    def answer(self):
        if box := next((each for each in self.page.go_to("feeds").app.selectbox if each.label == "Time zone"), None):
            self.page.run(box.set_value("Asia/Tokyo"))

    def remove(self):
        key = f"remove {self.any_file().key}"
        self.page.run(self.page.app.button(key=key).click())

    def rename(self):
        if (file := self.any_file()).preview.columns:
            self.page.set("text_input", f"vendor of {file.key}", self.rng.choice(VENDORS), correcting=file.source.name)

    def filter(self):
        (kind, key), texts = self.rng.choice(list(FILTERS.items()))
        self.page.go_to("feeds").set(kind, key, self.rng.choice(texts))

    def move_threshold(self, key=None):
        report = self.page.app.session_state["desk"].report
        self.page.app.session_state["skew view kept"] = "One pair"
        self.page.go_to("skew")
        if report is not None and report.skew_pairs_evaluated:
            key = key or self.rng.choice(["skew threshold exact", "pair threshold"])
            self.page.set("text_input", key, f"{self.rng.randrange(1, 9)}ms")

    def go_back(self):
        self.page.go_to(self.rng.choice(["overview", "ordering", "precision", "coverage", "feeds"]))

    def reload(self):
        workspace, report = self.page.workspace, self.page.app.session_state["desk"].report
        self.connected.clear()
        self.page = FeedsPage()
        assert self.page.workspace is workspace and self.page.app.session_state["desk"].report is report

    def check(self, folder):
        """Now and then, changes are left unaudited, so that the next step meets an earlier audit."""
        page = self.page.go_to("feeds")
        if not any(file.is_ready for file in page.workspace.files):
            return False
        if not page.workspace.is_audited:
            if self.rng.random() < 0.25:
                return False
            page.run(page.app.button(key="audit").click())
        if not page.workspace.is_audited:
            # Both refuse, and for a setting that this page has a control for.
            with pytest.raises(AssertionError) as refused:
                repeated(page, self.disk, folder)
            assert any(flag in str(refused.value) for flag in ("--only", "--where", "--zone")), page.complaints
            return False
        assert figures(repeated(page, self.disk, folder)) == figures(page.result)
        return True


@pytest.fixture
def connected(monkeypatch):
    """The test client has no server, so this stands for one browser and its list of open connections."""
    sessions = set()

    def current_session():
        context = get_script_run_ctx()
        state = context.session_state._state
        sessions.add(name := str(id(state)))
        return streamlit_internals.Session(name, state, context.fragment_storage)

    runtime = SimpleNamespace(is_active_session=sessions.__contains__)
    monkeypatch.setattr(streamlit_internals, "Runtime", SimpleNamespace(instance=lambda: runtime))
    monkeypatch.setattr(type(st.context), "cookies", {"tsrecon_browser": "one"})
    monkeypatch.setattr(visits, "current_session", current_session)
    monkeypatch.setattr(visits, "_visits", {})
    return sessions


@pytest.mark.parametrize("seed", range(3))
def test_after_each_random_step_the_saved_settings_give_the_pages_figures(seed, connected, tmp_path_factory):
    walk, compared = Walk(seed, connected), 0
    walk.upload("alpha.csv")
    walk.upload("bravo.csv")
    # Each walk begins with a pair's threshold, for another awkward name.
    walk.page.set("text_input", "vendor of bravo.csv 1", VENDORS[seed + 1], correcting="bravo.csv").click("Audit")
    walk.move_threshold("pair threshold")
    assert walk.page.app.session_state["desk"].settings.thresholds.pair_max_skew_ns("alpha", VENDORS[seed + 1])
    assert walk.check(tmp_path_factory.mktemp("disk"))
    steps = [walk.upload, walk.answer, walk.remove, walk.rename, walk.filter, walk.move_threshold, walk.go_back]
    for step in walk.rng.sample([*steps, walk.reload] * 2, STEPS):
        count = len(walk.page.workspace.files)
        (walk.upload if count < 2 else walk.remove if count > 5 else step)()
        compared += walk.check(tmp_path_factory.mktemp("disk"))
    assert compared > STEPS // 4


def test_someone_else_who_signs_in_at_the_same_browser_gets_nothing(connected, monkeypatch):
    def visit(person):
        connected.clear()
        monkeypatch.setattr("app.visitor", lambda: SimpleNamespace(name=person))
        return FeedsPage()

    visit("analyst").upload({"tokyo.csv": TOKYO})
    assert visit("reviewer").statuses == {}
    assert list(visit("analyst").statuses) == ["tokyo.csv"]
