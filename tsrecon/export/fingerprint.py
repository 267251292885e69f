"""The result hash: one SHA-256 that stands for a run's inputs, settings and measured figures.

It leaves out what may differ between two true computations of one result: sentences, and the names of files and
folders. A file is known by its place among the inputs and by its own hash. The rules work on plain JSON, so a pack's
hash can be checked without its inputs. Changing them needs a new pack format.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from tsrecon.report import TimestampReconciliationReport

_PROSE = frozenset({"message", "reason", "detail", "check_details", "limits"})
# The columns that a layout chose are hashed; where the layout was kept, and who chose it, are not.
_PROVENANCE = frozenset({"layout", "told"})
# A sentence at the top of a result. Further down, the same name may be a figure.
_COVERED = "covered"
_FLOAT_DIGITS = 9


def result_hash(report: TimestampReconciliationReport) -> str:
    return hash_of_result(report.to_dict())


def hash_of_result(result: Mapping[str, Any]) -> str:
    """The hash of a result as the JSON export holds it."""
    return digest(canonical(result))


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def canonical(result: Mapping[str, Any]) -> dict[str, Any]:
    """A result as it is hashed: without sentences or provenance, with files by their place, and floats rounded."""
    vendors = {feed["vendor"] for feed in result["feeds"]}
    places = {each["name"]: f"input {place}" for place, each in enumerate(result["inputs"], 1)}
    files = {name: place for name, place in places.items() if name not in vendors}

    def plain(value: Any, key: str = "") -> Any:
        if isinstance(value, Mapping):
            if key.endswith("_by_reason"):
                return sorted(value.values())
            kept = ((str(name), each) for name, each in value.items() if not _is_left_out(str(name), each))
            return {files.get(name, name): plain(each, name) for name, each in kept}
        if isinstance(value, list | tuple):
            return [plain(each, key) for each in value]
        return files.get(value, value) if isinstance(value, str) else value

    form = rounded(plain({name: value for name, value in result.items() if name != _COVERED}))
    overrides = {name: each for name, each in form["settings"].get("feeds", {}).items() if each}
    form["settings"] = {**form["settings"], "feeds": overrides}
    return form


def rounded(value: Any) -> Any:
    """A value as JSON holds it, with floats as text, less the last digits in which machines may differ."""
    return json.loads(json.dumps(value), parse_float=lambda text: f"{float(text) + 0.0:.{_FLOAT_DIGITS}g}")


def _is_left_out(name: str, value: Any) -> bool:
    return name in _PROSE or name in _PROVENANCE or (name.endswith("_text") and isinstance(value, str | None))
