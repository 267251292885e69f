import ast
import json
import pickle
import re

import pandas as pd
import pytest

from tests.conftest import ROOT
from tsrecon import NotStatedError, SettingError, Settings, reconcile
from tsrecon.cli import main
from tsrecon.messages import Message, NamedSetting, setting
from tsrecon.settings import OPTIONS
from tsrecon.ui.wording import name_controls

CORE = [path for path in (ROOT / "tsrecon").rglob("*.py") if not {"cli", "ui"} & set(path.relative_to(ROOT).parts)]
WHOLE_COMMAND = re.compile(r"(tsrecon verify|aws s3 cp) [^,.]*")
"""To be typed as it stands, by a reader of any front end."""
NAIVE = "timestamp\n2025-03-11 09:30:00\n"


def core_nodes():
    """All but the docstrings."""
    for path in CORE:
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {
            node.value for node in nodes if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        }
        yield from ((path, node) for node in nodes if node not in docstrings)


def test_no_text_in_the_core_names_a_flag_and_every_setting_that_it_names_exists():
    flags, named = [], set()
    for path, node in core_nodes():
        text = str(node.value) if isinstance(node, ast.Constant) else ""
        if re.search(r"(?<![\w-])--[a-z]", WHOLE_COMMAND.sub("", text)):
            flags.append(f"{path}:{node.lineno}")
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "setting":
            named |= {name.value for name in node.args[:1] if isinstance(name, ast.Constant)}
    assert flags == []
    commands = "".join(path.read_text() for path in (ROOT / "tsrecon" / "cli").rglob("*.py"))
    assert "zone" in named
    assert [name for name in named - OPTIONS.keys() if f'"--{name.replace("_", "-")}"' not in commands] == []


def test_someone_who_passes_a_frame_is_told_a_keyword():
    with pytest.raises(NotStatedError, match="zone with zone=, such as") as raised:
        reconcile({"a": pd.DataFrame({"timestamp": ["2025-03-11 09:30:00"]})})
    assert raised.value.message.settings == (NamedSetting("zone"),)


def test_each_front_end_words_the_setting_and_leaves_a_users_text_alone(tmp_path, capsys):
    path = tmp_path / "use --zone here.csv"
    path.write_text(NAIVE)
    with pytest.raises(NotStatedError, match=r"use --zone here\.csv.* with zone=,") as raised:
        reconcile([path])
    assert re.search(r"use --zone here\.csv.* with “Time zone”,", name_controls(raised.value, "Feeds"))
    assert main(["audit", str(path)]) == 2
    assert re.search(r"use --zone here\.csv.* with --zone,", capsys.readouterr().err)


def test_a_finding_names_a_flag_in_the_json_and_keeps_its_setting_under_an_allowance(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("timestamp,id\n2025-03-11T09:30:00Z,x1\n")
    report = reconcile(sorted(tmp_path.iterdir()), allow="same_bytes=5")
    (finding,) = (each for each in report.findings if each.code == "same_bytes")
    assert [each.name for each in finding.message.settings] == ["time"]
    (written,) = (each for each in json.loads(report.to_json())["findings"] if each["code"] == "same_bytes")
    assert re.search(r"That is within.* with --time VENDOR=COLUMN", written["message"])


def test_an_error_inside_another_keeps_its_setting():
    with pytest.raises(SettingError, match=r"^s\.toml: max_skew: 'soon'") as raised:
        Settings.from_toml('max_skew = "soon"', "s.toml")
    assert raised.value.message.startswith("s.toml: --max-skew: 'soon'")


def test_a_message_survives_the_trip_to_another_process():
    message = pickle.loads(pickle.dumps(Message(f"Use {setting('key', 'id', vendor='b')} and {setting('from')}.")))
    assert (message, message.in_keywords()) == ("Use --key b=id and --from.", "Use key={'b': 'id'} and from_=.")
