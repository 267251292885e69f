"""Check a pack against itself and, given its inputs, against a fresh computation."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from tsrecon.engine.workers import Progress, reporting_to
from tsrecon.errors import TsreconError
from tsrecon.export import pack
from tsrecon.export.document.front import review_lines
from tsrecon.export.evidence import Evidence
from tsrecon.export.fingerprint import canonical, hash_of_result
from tsrecon.export.pack.read import PackError, PackReader
from tsrecon.export.pack.redraw import excuse, unlike_members
from tsrecon.export.recipe import Recipe, recompute
from tsrecon.export.signoff import SignOff
from tsrecon.export.totals import broken_sums
from tsrecon.export.versions import CODE, versions
from tsrecon.feeds.sources import Source
from tsrecon.stamps.text import counted

VERIFIED, DIFFERS, OTHER_VERSIONS = "verified", "differs", "other_versions"
_ENGINE = ("tsrecon", CODE, "tzdata", "preset table")
_NAMED_BY = ("vendor", "a", "b", "code")
_ABSENT = object()
_NO_SIGNATURE = (
    "Who made or signed the pack. A hash is not a signature: compare the manifest hash with one kept elsewhere."
)


@dataclass
class Verification:
    """`checked` and `not_checked` say what was and was not done. `about` is what a whole pack says of itself."""

    outcome: str = DIFFERS
    headline: str = ""
    differences: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    about: list[str] = field(default_factory=list)

    def lists(self) -> dict[str, list[str]]:
        """Those that are not empty, by their headings."""
        lists = {"Differences": self.differences, "Checked": self.checked, "Not checked": self.not_checked}
        return {title: lines for title, lines in (lists | {"The pack": self.about}).items() if lines}


@dataclass(frozen=True)
class _Record:
    result: Mapping[str, Any]
    recipe: Recipe
    versions: Mapping[str, str]
    signoff: SignOff
    files: Mapping[str, Any]


def verify_pack(source: Source, inputs: Sequence[Source] = (), progress: Progress | None = None) -> Verification:
    """With no `inputs`, the result is computed again from those in the pack, if it holds them."""
    found = Verification()
    with source.open() as file, reporting_to(progress), tempfile.TemporaryDirectory(prefix="tsrecon-") as folder:
        reader = PackReader(file, source.name)
        with _refusing_malformed(source.name):
            record = _check_pack(reader, found)
            if record is None:
                found.headline = "The pack differs from what was recorded."
                found.not_checked.append("The result was not computed again.")
                return found
            if inputs:
                found.differences = list(_input_faults(record.recipe, inputs))
                contents = {str(each.sha256): each.content for each in inputs}
            else:
                held = enumerate(reader.inputs().items())
                contents = {digest: reader.unpack(name, Path(folder, str(at))) for at, (digest, name) in held}
            if found.differences:
                found.headline = "The pack is whole, but the files given are not its inputs."
                found.not_checked.append("The result was not computed again.")
            elif contents:
                wanted = {each.sha256 for each in record.recipe.sources}
                found.not_checked += [
                    f"{each.name} is no input of this pack." for each in inputs if each.sha256 not in wanted
                ]
                _check_result(record, contents, found, progress)
            else:
                found.outcome = VERIFIED
                found.headline = "The pack matches its manifest. Its result was not computed again."
                found.not_checked.append(
                    "Whether the figures, the reports and the exception rows are those that the inputs give. To check "
                    "that, give the input files too."
                )
            found.not_checked.append(_NO_SIGNATURE)
    return found


@contextmanager
def _refusing_malformed(name: str) -> Iterator[None]:
    try:
        yield
    except TsreconError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise PackError(f"{name}: its records are not in the form that tsrecon writes ({error!r:.80}).") from error


def _check_pack(reader: PackReader, found: Verification) -> _Record | None:
    found.differences = reader.differences()
    if found.differences:
        return None
    found.checked.append(f"All {counted(len(reader.manifest['files']), 'file')} match the manifest.")
    record = _Record(
        reader.json(pack.RESULT), Recipe.from_dict(reader.json(pack.RECIPE)), reader.json(pack.VERSIONS),
        SignOff.from_dict(reader.json(pack.SIGNOFF)), reader.manifest["files"],
    )  # fmt: skip
    result_hash = hash_of_result(record.result)
    if result_hash != reader.manifest["result_hash"]:
        found.differences.append(f"{pack.RESULT} has the result hash {result_hash}, which is not the manifest's.")
    wanted = {each.sha256 for each in record.recipe.sources}
    if wanted != {each["sha256"] for each in record.result["inputs"]}:
        found.differences.append(f"{pack.RECIPE} and {pack.RESULT} name different inputs.")
    found.differences += [
        f"{name} is none of the recorded inputs." for sha256, name in reader.inputs().items() if sha256 not in wanted
    ]
    found.differences += [*broken_sums(record.result), *record.signoff.faults(result_hash)]
    if found.differences:
        return None
    found.checked.append("The totals add up, and the result hash and the review trail hold.")
    found.about = [
        f"The recorded verdict is {record.result['verdict']}.",
        *review_lines(record.signoff),
        f"Result hash: {result_hash}",
        f"Manifest hash: {reader.manifest_sha256}",
    ]
    return record


def _input_faults(recipe: Recipe, given: Sequence[Source]) -> Iterator[str]:
    """Files are known by their content. A name only tells which input a changed file was meant to be."""
    wanted, hashes = {each.sha256 for each in recipe.sources}, {each.sha256 for each in given}
    lacking = [each for each in recipe.sources if each.sha256 and each.sha256 not in hashes]
    strangers = [each for each in given if each.sha256 not in wanted]
    if not lacking or not strangers:
        return
    for each in lacking:
        twin = next((one for one in strangers if PurePosixPath(one.name).name == PurePosixPath(each.name).name), None)
        if twin is None:
            yield f"No file given is the input {each.name}, whose SHA-256 is {each.sha256}."
        else:
            strangers.remove(twin)
            yield f"{twin.name} differs from the recorded input: its SHA-256 is {twin.sha256}, and not {each.sha256}."
    for stranger in strangers:
        yield f"{stranger.name} is no input of this pack: its SHA-256 is {stranger.sha256}."


def _check_result(
    record: _Record, contents: Mapping[str, Path | bytes], found: Verification, progress: Progress | None
) -> None:
    here = versions()
    others = {name: record.versions[name] for name in _ENGINE if record.versions[name] != here[name]}
    made_with = " and ".join(f"{name} {version} (here: {here[name]})" for name, version in others.items())
    install = f"To confirm it, install tsrecon=={record.versions['tsrecon']} and tzdata=={record.versions['tzdata']}"
    install += ", from the same source as the preparer did." if CODE in others and "tsrecon" not in others else "."
    try:
        report = recompute(record.recipe, contents, progress)
    except TsreconError as error:
        if not others:
            raise
        raise TsreconError(f"{error} The pack is whole, and was made with {made_with}. {install}") from error
    result = json.loads(report.to_json())
    found.checked.append("Every input file has its recorded hash.")
    found.differences = list(_changes(canonical(record.result), canonical(result), ""))
    if hash_of_result(result) == hash_of_result(record.result):
        found.checked.append("The result was computed again, and has the same result hash.")
        _check_reports(record, Evidence(report, record.signoff, record.versions), found)
        return
    found.not_checked.append("The reports and the exception rows, beyond their hashes in the manifest.")
    if others:
        found.outcome = OTHER_VERSIONS
        found.headline = (
            f"The pack is whole, but other versions give other figures. It was made with {made_with}. {install}"
        )
    else:
        found.headline = "The pack's figures are not those that its inputs give."
        found.about += [
            f"It was made with {name} {version}; here it is {here.get(name, 'absent')}."
            for name, version in record.versions.items()
            if version != here.get(name)
        ]


def _check_reports(record: _Record, evidence: Evidence, found: Verification) -> None:
    unconfirmed: dict[str, list[str]] = {}
    for name in unlike_members(evidence, record.files, record.result):
        if reason := excuse(name, evidence):
            unconfirmed.setdefault(reason, []).append(name)
        elif name in record.files:
            found.differences.append(f"{name} is not what the inputs give, although the manifest lists it so.")
        else:
            found.differences.append(f"{name} is missing from the pack and from its manifest.")
    found.not_checked += [
        f"{', '.join(names)}: written again, not the same as in the pack, which was {reason}. Either that or a change "
        "to the pack is the cause. With the preparer's versions and fonts, this check tells which."
        for reason, names in unconfirmed.items()
    ]
    if found.differences:
        found.headline = "The inputs give the recorded figures, but the pack was changed and its manifest rewritten."
        return
    found.outcome = VERIFIED
    found.headline = "The pack matches its manifest, and its inputs give the same result again."
    if count := sum(map(len, unconfirmed.values())):
        found.headline += f" {counted(count, 'file')} in it could be held only to the manifest."
    else:
        found.checked.append("The reports and the exception rows were written again, and are the same.")


def _changes(recorded: Any, computed: Any, path: str) -> Iterator[str]:
    if isinstance(recorded, list) and isinstance(computed, list):
        for at in range(max(len(recorded), len(computed))):
            old, new = (side[at] if at < len(side) else _ABSENT for side in (recorded, computed))
            yield from _changes(old, new, f"{path}[{_label(new if old is _ABSENT else old) or at + 1}]")
    elif isinstance(recorded, dict) and isinstance(computed, dict):
        for key in recorded | computed:
            yield from _changes(recorded.get(key, _ABSENT), computed.get(key, _ABSENT), f"{path}.{key}".lstrip("."))
    elif recorded != computed or type(recorded) is not type(computed):
        old, new = ("absent" if side is _ABSENT else f"{json.dumps(side):.200}" for side in (recorded, computed))
        yield f"{path} is {old} in the pack, and {new} when computed again."


def _label(item: Any) -> str:
    return ", ".join(str(item[key]) for key in _NAMED_BY if key in item) if isinstance(item, dict) else ""
