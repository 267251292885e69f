"""The manual's commands and examples run, and it names every command, option, preset and finding."""

import re
import shlex
from pathlib import Path

import pytest

from tsrecon import Settings
from tsrecon.checks import finding_codes
from tsrecon.cli import build_parser, main
from tsrecon.settings import OPTIONS
from tsrecon.settings.requirement import presets

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def text(name):
    return PAGES[name].read_text("utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(name), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "console")])
def test_commands_run_and_print_what_is_shown(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for step in "".join(blocks(name, "console")).split("$ tsrecon ")[1:]:
        command, *shown = step.splitlines()
        status, printed = main(shlex.split(command)), capsys.readouterr().out
        assert status == ("Verdict: FAIL" in shown), command
        assert all(line in printed for line in shown), command


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "python")])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["samples", "demo"]) == 0
    exec("\n".join(blocks(name, "python")), {})


def test_the_settings_example_loads(tmp_path):
    settings = Settings.from_toml(blocks("cli.md", "toml")[0], folder=tmp_path)
    assert settings.thresholds.max_skew_ns("alpha", "bravo") == 250_000


def test_everything_public_is_in_the_manual():
    manual = "".join(map(text, PAGES))
    for name, command in build_parser()[1].items():
        assert f"`tsrecon {name}" in text("cli.md")
        assert [flag for flag in re.findall(r"--[a-z-]+", command.format_usage()) if flag not in manual] == []
    rows = dict(re.findall(r"^\| `--([a-z-]+)[^`]*` \| (.*) \|$", text("cli.md").lower(), re.MULTILINE))
    helps = {name.replace("_", "-"): option.help.lower() for name, option in OPTIONS.items()}
    assert len(rows.keys() & helps.keys()) > 25
    assert [flag for flag in rows.keys() & helps.keys() if helps[flag] not in rows[flag]] == []
    assert [code for code, means in finding_codes().items() if f"| `{code}` | {means} |" not in text("method.md")] == []
    assert [name for name in presets() if f"`{name}`" not in text("review.md")] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(name)):
        path = PAGES[name].parent / target if target else PAGES[name]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
