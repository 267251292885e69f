"""Users' text, made fit to print. It stays text: each format escapes it in its own way."""

import re
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from tsrecon.charts.model import Cell

# Controls, marks that reorder the text around them, and code points that XML or PDF/A forbids.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]")


def code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def legible(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: code_point(found[0]), text)


def cell_text(cell: Cell) -> str:
    return "" if cell is None else cell if isinstance(cell, str) else f"{cell:,}"


def with_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of nested dataclasses, mappings and lists, with every text in them changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list | tuple):
        return [with_text(each, change) for each in value]
    if isinstance(value, Mapping):
        return {key: with_text(each, change) for key, each in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{each.name: with_text(getattr(value, each.name), change) for each in fields(value)})
    return value
