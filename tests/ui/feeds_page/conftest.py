import json
from unittest.mock import patch

import pytest
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from tests.conftest import ROOT


def entry():
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    import app

    # Links between pages are relative to app.py, and not to the script that AppTest makes of this function.
    get_script_run_ctx().main_script_path = app.__file__
    app.main()


class FeedsPage:
    """One visitor on the Feeds page. No step may end in a traceback."""

    def __init__(self):
        self.app = AppTest.from_function(entry, default_timeout=120)
        # The first run would search every installed package for components, and ours are not packages.
        with patch.object(BidiComponentManager, "discover_and_register_components"):
            self.run()

    def run(self, _changed=None):
        self.app.run()
        assert [[*each.stack_trace[-2:], each.message] for each in self.app.exception] == []
        return self

    def go_to(self, page):
        return self.run(self.app.switch_page(str(ROOT / "pages" / f"{page}.py")))

    def upload(self, files, label="Tick files"):
        (uploader,) = (each for each in self.app.file_uploader if each.label.startswith(label))
        for name, content in files.items():
            uploader.upload(name, content if isinstance(content, bytes) else content.encode())
        return self.run()

    def click(self, label):
        return self.run(next(each for each in self.app.button if each.label == label).click())

    def set(self, kind, key, value, correcting=None, unfolding=None):
        """The test client forgets that an expander is open, so it is opened again for each step."""
        if correcting:
            self.correct(correcting).app.session_state[f"correct {correcting} 1"] = True
        if unfolding:
            self.app.session_state[unfolding] = True
            self.run().app.session_state[unfolding] = True
        return self.run(getattr(self.app, kind)(key=key).set_value(value))

    def open_findings(self):
        for toggle in (each for each in self.app.toggle if each.label == "Details"):
            toggle.set_value(True)
        return self.run()

    def correct(self, name):
        self.app.session_state[f"correct {name} 1"] = True
        return self.run()

    @property
    def workspace(self):
        return self.app.session_state["feeds workspace"]

    @property
    def result(self):
        return self.app.session_state["desk"].report.to_dict()

    @property
    def statuses(self):
        return {each.source.name: each.status for each in self.workspace.files}

    @property
    def complaints(self):
        return [each.value.replace("\\", "") for each in (*self.app.error, *self.app.warning)]

    @property
    def charts(self):
        """Each chart's plotly figure, with its `title` and its `legend`."""
        mounted = (json.loads(each.proto.json or "{}") for each in self.app.get("bidi_component"))
        return [each["spec"] | {"title": each["title"], "legend": each["legend"]} for each in mounted if "spec" in each]

    @property
    def html(self):
        return "\n".join(each.proto.body for each in self.app.get("html") if "<style>" not in each.proto.body)


@pytest.fixture
def page():
    return FeedsPage()


@pytest.fixture
def new_visitor():
    return FeedsPage
