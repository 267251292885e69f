"""A report's words, charts and tables as JSON, so that a saved run is shown and printed as it was.

That needs neither its inputs nor the engine that computed it. The classes' fields are part of the store's format: a
field may be added with a default, but not renamed or dropped.
"""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from tsrecon.charts import model
from tsrecon.export.document import Document, front
from tsrecon.export.document.record import sign_off
from tsrecon.export.document.text import legible, with_text
from tsrecon.export.signoff import SignOff

_KINDS = {
    kind.__name__: kind
    for kind in [Document, *vars(model).values(), *vars(front).values()]
    if isinstance(kind, type) and is_dataclass(kind)
}
# These lead from a chart to its rows, which only the inputs have.
_DRILLING = ("picks", "drill")


def document_to_json(document: Document) -> str:
    return json.dumps(_plain(document), separators=(",", ":"))


def document_from_json(text: str) -> Document:
    return json.loads(text, object_hook=_built)


def with_sign_off(document: Document, signoff: SignOff) -> Document:
    """The document as saved, with its trail as it now stands."""
    lines, section = with_text([front.review_lines(signoff), sign_off(signoff)], legible)
    return replace(
        document,
        front=replace(document.front, status=signoff.status, review=lines),
        record=[section if each.topic == section.topic else each for each in document.record],
    )


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if is_dataclass(value):
        names = (each.name for each in fields(value) if each.name not in _DRILLING)
        return {"is": type(value).__name__, **{name: _plain(getattr(value, name)) for name in names}}
    if isinstance(value, Mapping):
        # An axis's ticks have numbers for keys, which a JSON object cannot.
        return {"pairs": _plain(value.items())}
    return [_plain(each) for each in value]


def _built(facts: dict[str, Any]) -> Any:
    return _KINDS[facts.pop("is")](**facts) if "is" in facts else dict(facts["pairs"])
