"""Check a pack's records against each other: the manifest, the result, the recipe, the settings and the sign-off.

No release writes records that disagree, so no change of version or rule can excuse what is found here.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from tsrecon.evidence.read import PackReader, PackRecord
from tsrecon.export.fingerprint import hash_of_result
from tsrecon.export.pack import file_names
from tsrecon.export.totals import broken_sums
from tsrecon.report.verdict import verdict_of


def contradictions(reader: PackReader, record: PackRecord) -> Iterator[str]:
    result_hash = hash_of_result(record.result)
    if result_hash != reader.manifest["result_hash"]:
        yield f"{file_names.RESULT} has the result hash {result_hash}, which is not the manifest's."
    if (written_in := record.versions["pack format"]) != str(reader.manifest["format"]):
        yield f"{file_names.VERSIONS} says pack format {written_in!s:.20}, which is not the manifest's."
    yield from _of_inputs(record)
    yield from _of_settings(record)
    yield from _of_verdict(record.result)
    yield from broken_sums(record.result)
    yield from record.signoff.faults(result_hash)
    written, implied = reader.json(file_names.SIGNOFF), record.signoff.to_dict()
    for name in ("status", "standing"):
        if written.get(name, implied[name]) != implied[name]:
            yield f"{file_names.SIGNOFF} says {written[name]!r:.80}, but its trail gives {implied[name]!r}."


def _of_inputs(record: PackRecord) -> Iterator[str]:
    sources, inputs = record.replay_spec.sources, record.result["inputs"]
    in_recipe = {(name, source.sha256) for source in sources for name in source.layouts}
    if in_recipe != {(each["name"], each["sha256"]) for each in inputs}:
        yield f"{file_names.REPLAY_SPEC} and {file_names.RESULT} name different inputs."
    vendors = {feed["vendor"] for feed in record.result["feeds"]}
    for source in sources:
        own = {vendor for each in inputs if each["name"] in source.layouts for vendor in each["vendors"]}
        if own and source.vendor in vendors - own:
            yield f"{file_names.REPLAY_SPEC} and {file_names.RESULT} give {source.name} to different vendors."
    wanted = {file_names.input_name(number, each.name): each.sha256 for number, each in enumerate(sources, 1)}
    for name, facts in record.files.items():
        if name.startswith(file_names.INPUTS) and facts["sha256"] != wanted.get(name):
            is_another = facts["sha256"] in wanted.values()
            yield f"{name} {'holds another of' if is_another else 'is none of'} the recorded inputs."


def _of_settings(record: PackRecord) -> Iterator[str]:
    in_recipe, used = (_without_layouts(each) for each in (record.replay_spec.settings, record.result["settings"]))
    for name in sorted(in_recipe.keys() | used.keys()):
        if in_recipe.get(name) != used.get(name):
            one, other = (f"{json.dumps(each.get(name)):.100}" for each in (in_recipe, used))
            yield f"The setting {name} is {one} in {file_names.REPLAY_SPEC}, and {other} in {file_names.RESULT}."


def _without_layouts(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings less their layouts, which a result names and a recipe holds as text."""
    kept = {name: value for name, value in settings.items() if name != "layout"}
    return kept | {"feeds": {name: _without_layouts(each) for name, each in settings.get("feeds", {}).items()}}


def _of_verdict(result: Mapping[str, Any]) -> Iterator[str]:
    implied = verdict_of({finding["severity"] for finding in result["findings"]})
    if result["verdict"] != implied:
        yield f"{file_names.RESULT} has the verdict {result['verdict']!r:.40}, but its findings give {implied!r}."
    elif implied != "fail" and "fail" in result["checks"].values():
        yield f"{file_names.RESULT} has the verdict {implied!r} beside a check that failed."
