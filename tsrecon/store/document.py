"""A report's words, charts and tables as JSON, so that a saved run is shown and printed as it was.

That needs neither its inputs nor the engine that computed it. Each part is stored under a tag, so a class may be
renamed or moved. Its fields are part of the store's format: one may be added with a default, not renamed or dropped.
"""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from tsrecon.charts import model
from tsrecon.export.document import Document, front
from tsrecon.export.document.appendix import sign_off
from tsrecon.export.document.text import legible, with_text
from tsrecon.export.signoff import SignOff

_CLASSES: dict[str, type] = {
    "document": Document,
    "front_page": front.Front,
    "check_line": front.Check,
    "section": model.Section,
    "plot": model.Plot,
    "axis": model.Axis,
    "series": model.Series,
    "rule": model.Rule,
    "heat_map": model.HeatMap,
    "flow": model.Flow,
    "table": model.Table,
}
_TAGS = {kind: tag for tag, kind in _CLASSES.items()}
# Format 1 wrote these words under "is". A run's text is sealed by its trail, so it is migrated as it is read.
_TAGS_OF_FORMAT_1 = {
    "Document": "document",
    "Front": "front_page",
    "Check": "check_line",
    "Section": "section",
    "Plot": "plot",
    "Axis": "axis",
    "Series": "series",
    "Rule": "rule",
    "HeatMap": "heat_map",
    "Flow": "flow",
    "Table": "table",
}
# These lead from a chart to its rows, which only the inputs have.
_DRILLING = ("picks", "drill")


def document_to_json(document: Document) -> str:
    return json.dumps(_plain(document), separators=(",", ":"))


def document_from_json(text: str) -> Document:
    return json.loads(text, object_hook=_built)


def with_sign_off(document: Document, signoff: SignOff) -> Document:
    """The document as saved, with its trail as it now stands."""
    run, lines, section = with_text([front.run_name(signoff), front.review_lines(signoff), sign_off(signoff)], legible)
    decision = document.front.decision if front.is_to_decide(signoff) else ""
    return replace(
        document,
        front=replace(document.front, run=run, status=signoff.standing, review=lines, decision=decision),
        record=[section if each.topic == section.topic else each for each in document.record],
    )


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if is_dataclass(value):
        unused = [
            each.name for each in fields(value) if each.default == () and getattr(value, each.name) is each.default
        ]
        names = (each.name for each in fields(value) if each.name not in (*_DRILLING, *unused))
        return {"tag": _TAGS[type(value)], **{name: _plain(getattr(value, name)) for name in names}}
    if isinstance(value, Mapping):
        # An axis's ticks have numbers for keys, which a JSON object cannot.
        return {"pairs": _plain(value.items())}
    return [_plain(each) for each in value]


def _built(facts: dict[str, Any]) -> Any:
    if "is" in facts:
        facts["tag"] = _TAGS_OF_FORMAT_1[facts.pop("is")]
    return _CLASSES[facts.pop("tag")](**facts) if "tag" in facts else dict(facts["pairs"])
