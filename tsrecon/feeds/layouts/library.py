"""The built-in layouts: every TOML file in this folder."""

from functools import cache
from pathlib import Path

from tsrecon.feeds.layouts.schema import Layout, parse_layout


@cache
def built_in() -> tuple[Layout, ...]:
    paths = sorted(Path(__file__).parent.glob("*.toml"))
    return tuple(parse_layout(path.read_text("utf-8"), path.name) for path in paths)
