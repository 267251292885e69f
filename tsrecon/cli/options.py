"""The settings as command-line options."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from tsrecon.messages import flag_of
from tsrecon.settings import GROUPS, OPTIONS, Settings

_TITLES = {
    "thresholds": "what counts as a fault",
    "feed": "what a file does not say (VALUE for every feed, or VENDOR=VALUE for one; repeatable)",
    "part": "a part of the files",
    "market": "symbols, asset rules, data breaks, basis and feed health",
    "resources": "resources",
    "recipient": "whom the reports are for",
}


def add_settings(parser: argparse.ArgumentParser, groups: Iterable[str] = GROUPS) -> None:
    parser.add_argument("--settings", metavar="FILE", help="these options as TOML; the command line overrides it")
    for name in groups:
        add_options(parser, name)


def add_options(parser: argparse.ArgumentParser, name: str) -> None:
    """The options of one group."""
    group = parser.add_argument_group(_TITLES[name])
    for option_name, (_, option) in GROUPS[name].options().items():
        flag, help = flag_of(option_name), option.help.replace("%", "%%")
        if option.metavar is None:
            group.add_argument(flag, action="store_const", const=True, help=help)
        else:
            action = "append" if option.repeatable or name == "feed" else "store"
            group.add_argument(flag, action=action, metavar=option.metavar, help=help)


def settings_of(args: argparse.Namespace) -> Settings:
    base = Settings.load(args.settings) if args.settings else Settings()
    given = {name: value for name in OPTIONS if (value := getattr(args, name, None)) is not None}
    # One pair's threshold or one code's allowance adds to the file's others.
    saved = base.thresholds.to_options()
    for name in given.keys() & {"max_skew", "expected_delay", "allow", "require", "max_latency", "subset"}:
        given[name] = [*saved.get(name, []), *given[name]]
    return base.updated(given)


def add_reports(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument("--report", type=Path, action="append", default=[], metavar="FILE", help=f"{help}; repeatable")
