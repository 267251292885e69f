"""Chart sections as JSON, so that a saved run is shown as it was, whatever a later engine would draw."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from tsrecon.charts import model
from tsrecon.charts.model import Rows, Section

_KINDS = {name: kind for name, kind in vars(model).items() if isinstance(kind, type) and is_dataclass(kind)}


def sections_to_json(sections: Iterable[Section]) -> str:
    """Long lists of rows are left out: they come from the inputs."""
    kept = [replace(each, figures=[one for one in each.figures if not isinstance(one, Rows)]) for each in sections]
    return json.dumps(_plain(kept), separators=(",", ":"))


def sections_from_json(text: str) -> list[Section]:
    return json.loads(text, object_hook=_built)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if is_dataclass(value):
        return {"is": type(value).__name__, **{each.name: _plain(getattr(value, each.name)) for each in fields(value)}}
    if isinstance(value, Mapping):
        # An axis's ticks have numbers for keys, which a JSON object cannot.
        return {"pairs": _plain(value.items())}
    return [_plain(each) for each in value]


def _built(facts: dict[str, Any]) -> Any:
    return _KINDS[facts.pop("is")](**facts) if "is" in facts else dict(facts["pairs"])
