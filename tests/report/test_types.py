"""The report cannot be changed, and a type checker knows it and the rest of the public names."""

import ast
import copy
import json
import pickle
import re
import subprocess
import sys
from operator import setitem
from pathlib import Path

import pytest

import tsrecon
from tests.ui.feeds import MS, audit
from tsrecon.report.figures import FeedFigures, PairFigures
from tsrecon.settings import OPTIONS
from tsrecon.settings.keywords import Keywords

PACKAGE = Path(tsrecon.__file__).parent
PROGRAM = """
from tsrecon import reconcile
from tsrecon import no_such_name

report = reconcile(["alpha.csv", "bravo.csv"])
reveal_type(report)
reveal_type(report.findings[0].count)
reveal_type(report.pairs["alpha", "bravo"].breaches)
report.feeds["alpha"].no_such_figure
"""


@pytest.fixture(scope="module")
def report():
    return audit(a=[0] * 20, b=[0] * 19 + [9 * MS])


@pytest.mark.parametrize(
    "change",
    [
        lambda report: setitem(report.pairs["a", "b"], "breaches", -1),
        lambda report: setattr(report.pairs["a", "b"], "breaches", -1),
        lambda report: report.pairs.clear(),
        lambda report: report.feeds["a"]["delivered_tiers"].update(SECONDS=1),
        lambda report: report.figures["rejected_rows"].append({}),
        lambda report: report.checks.pop("skew"),
        lambda report: setitem(report.findings[0].evidence, "threshold_ns", 0),
        lambda report: report.findings[0].evidence["late"].clear(),
    ],
)
def test_no_figure_can_be_changed(report, change):
    with pytest.raises(TypeError, match="cannot be changed"):
        change(report)


def test_figures_read_as_attributes_and_as_plain_mappings(report):
    pair = report.pairs["a", "b"]
    assert (pair.breaches, pair["breaches"], pair.max_ns) == (1, 1, 9 * MS)
    assert json.loads(json.dumps(pair)) == pickle.loads(pickle.dumps(pair)) == copy.deepcopy(pair) == pair
    result = report.to_dict()
    result["findings"][0]["evidence"]["late"].clear()
    assert result != report.to_dict()


def test_every_figure_has_a_declared_type(report):
    assert report.feeds["a"].keys() == FeedFigures.__annotations__.keys()
    assert report.pairs["a", "b"].keys() == PairFigures.__annotations__.keys()


def test_every_option_is_a_typed_keyword():
    assert {name.rstrip("_") for name in Keywords.__annotations__} == {*OPTIONS, "feeds"}


def test_type_checkers_are_shown_the_names_that_load():
    imports = [
        node for node in ast.walk(ast.parse((PACKAGE / "__init__.py").read_text())) if type(node) is ast.ImportFrom
    ]
    shown = {alias.name: node.module for node in imports if node.module.startswith("tsrecon") for alias in node.names}
    assert sorted(shown) == tsrecon.__all__
    assert all(getattr(tsrecon, name) is getattr(sys.modules[module], name) for name, module in shown.items())


def test_mypy_sees_real_types_from_outside_the_package(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "program.py").write_text(PROGRAM)
    # On PYTHONPATH, mypy treats the package as installed, and so reads it only if it has its py.typed marker.
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "tsrecon").symlink_to(PACKAGE)
    (tmp_path / "mypy.ini").write_text("[mypy]\n[mypy-numba.*,polars.*,pandas.*,pyarrow.*]\nfollow_imports = skip\n")
    said = subprocess.run(
        [sys.executable, "-m", "mypy", "program.py"],
        cwd=tmp_path,
        env={"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    ).stdout
    revealed = [name.rpartition(".")[2] for name in re.findall('Revealed type is "(.*)"', said)]
    assert revealed == ["TimestampReconciliationReport", "int", "int | None"]
    assert re.findall(r'error: .* has no attribute "(\w+)"', said) == ["no_such_name", "no_such_figure"]
