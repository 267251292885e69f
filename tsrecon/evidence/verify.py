"""Check a pack against itself and, given its inputs, against a fresh computation."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tsrecon.engine.workers import Progress, reporting_to
from tsrecon.errors import SettingError, TsreconError
from tsrecon.evidence.consistency import inconsistencies
from tsrecon.evidence.figures import FigureComparison, changed_rules
from tsrecon.evidence.given import sort_given
from tsrecon.evidence.read import PackError, PackReader, PackRecord
from tsrecon.evidence.records import contradictions
from tsrecon.evidence.redraw import MemberCheck
from tsrecon.export.document.front import escalation_lines, review_lines, run_name
from tsrecon.export.files import REPORT_SUFFIXES, check_path, refuse_replacing
from tsrecon.export.fingerprint import hash_of_result
from tsrecon.export.pack import file_names
from tsrecon.export.pack.replay import recompute
from tsrecon.export.pack.signing import TrustedKey, own_key
from tsrecon.export.reports import write_report
from tsrecon.export.versions import CODE, other_versions, versions
from tsrecon.feeds.sources import FileSource, Source
from tsrecon.messages import Message
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted

VERIFIED, DIFFERS, UNCONFIRMED = "verified", "differs", "unconfirmed"
STEPS = {
    "Files": "Is every file as the manifest says?",
    "Signature": "Is the manifest signed with a key that came from outside the pack?",
    "Records": "Do the result, the settings, the inputs and the review trail agree?",
    "Recomputed": "Do the input files give the same figures and reports again?",
}


@dataclass
class Verification:
    """What `verify` found. `unconfirmed` came out otherwise for a reason that may be innocent.

    `about` is what the pack says of itself, `steps` has the status of each of `STEPS`, and `origin` says what is known
    of who made the pack.
    """

    outcome: str = DIFFERS
    headline: str = ""
    origin: str = ""
    recorded_verdict: str = ""
    steps: dict[str, str] = field(default_factory=lambda: dict.fromkeys(STEPS, "not checked"))
    is_recomputed: bool = False
    differences: list[str] = field(default_factory=list)
    unconfirmed: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    about: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)

    def lists(self) -> dict[str, list[str]]:
        """The lists that are not empty, by their headings."""
        lists = {
            "Differences": self.differences,
            "Not confirmed": self.unconfirmed,
            "Checked": self.checked,
            "Not checked": self.not_checked,
            "The pack": self.about,
            "Written from the inputs": self.written,
        }
        return {title: lines for title, lines in lists.items() if lines}


def verify_pack(
    source: Source,
    inputs: Sequence[Source] = (),
    progress: Progress | None = None,
    *,
    reports: Sequence[Path] = (),
    key: TrustedKey | None = None,
) -> Verification:
    """Check a pack. With a `key`, one that it did not sign differs.

    The result is computed again from `inputs` and those that the pack holds, and `reports` are written from it.
    """
    for path in reports:
        check_path(path, REPORT_SUFFIXES)
    refuse_replacing(reports, [each.local_path for each in (source, *inputs) if each.local_path])
    found = Verification()
    contents: dict[str, Source] = {}
    with source.open() as file, reporting_to(progress), tempfile.TemporaryDirectory(prefix="tsrecon-") as folder:
        reader = PackReader(file, source.name)
        with _refusing_malformed(source.name):
            record = _check_pack(reader, key, found)
            if record is None:
                return found
            given = sort_given(record.replay_spec, [each for each in inputs if each.identity != source.identity])
            found.checked += given.fits
            found.not_checked += given.skipped
            if given.faults:
                found.differences = given.faults
                found.headline = "The pack is whole, but not every file given is one of its inputs."
            elif contents := _contents(reader, given.inputs, Path(folder)):
                if (report := _recomputed(record, contents, found, progress)) is not None:
                    _check_result(reader, record, report, found, Path(folder))
                    _write_fresh(reader, record, report, reports, found)
            elif reports:
                raise SettingError(f"{source.name} does not hold its inputs. To write a report, give them too.")
            else:
                _check_without_inputs(reader, record, found, Path(folder))
    if not found.is_recomputed:
        remedy = " To check that, give the input files too." if found.outcome != DIFFERS and not contents else ""
        found.not_checked.append(
            f"Whether the figures, the reports and the exception rows are those that the inputs give.{remedy}"
        )
    if found.is_recomputed or found.outcome != VERIFIED:
        found.steps["Recomputed"] = {VERIFIED: "pass", DIFFERS: "fail", UNCONFIRMED: "inconclusive"}[found.outcome]
    if found.outcome != DIFFERS:
        found.headline += f" {found.origin}"
    return found


def _contents(reader: PackReader, inputs: Sequence[Source], scratch: Path) -> dict[str, Source]:
    contents = {str(each.sha256): each for each in inputs}
    for at, (sha256, name) in enumerate(reader.inputs().items()):
        if sha256 not in contents:
            contents[sha256] = FileSource(name, reader.unpack(name, scratch / str(at)))
    return contents


@contextmanager
def _refusing_malformed(name: str) -> Iterator[None]:
    try:
        yield
    except TsreconError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise PackError(f"{name}: its records are not in the form that tsrecon writes ({error!r:.80}).") from error


def _check_pack(reader: PackReader, key: TrustedKey | None, found: Verification) -> PackRecord | None:
    found.headline = "The pack differs from what was recorded."
    found.differences = reader.differences()
    found.steps["Files"] = "fail" if found.differences else "pass"
    if found.differences:
        return None
    found.checked.append(f"All {counted(len(reader.manifest['files']), 'file')} match the manifest.")
    _check_signature(reader, key, found)
    record = reader.record()
    faults = list(contradictions(reader, record))
    found.steps["Records"] = "fail" if faults else "pass"
    found.differences += faults
    if found.differences:
        return None
    found.checked.append("The totals add up, and the result hash and the review trail hold.")
    found.recorded_verdict = f"The recorded verdict is {record.result['verdict']}."
    found.about = [
        *filter(None, [run_name(record.signoff)]),
        found.recorded_verdict,
        f"Status when the pack was made: {record.signoff.standing}.",
        *review_lines(record.signoff),
        *escalation_lines(record.signoff),
        f"Result hash: {record.signoff.result_hash}",
        f"Manifest hash: {reader.manifest_sha256}",
    ]
    return record


def _check_signature(reader: PackReader, key: TrustedKey | None, found: Verification) -> None:
    """Check who signed. Only a key from outside the pack proves anything: the given one, or this folder's."""
    claimed, trusted = reader.claimed_key, key or own_key()
    if trusted and reader.is_signed_by(trusted.key):
        found.steps["Signature"] = "pass"
        found.origin = f"Its manifest is signed with {trusted.origin}."
        found.checked.append(f"The manifest is signed with {trusted.origin}, {trusted.key.fingerprint}.")
    elif key:
        found.steps["Signature"] = "fail"
        found.headline = f"The pack is not signed with {key.origin}."
        instead = f"it names the key {claimed.fingerprint}" if claimed else "it is unsigned"
        found.differences.append(f"The key {key.key.fingerprint} did not sign the manifest: {instead}.")
    elif claimed:
        found.origin = "Who made it was not checked" + (
            f": it is not signed with {trusted.origin}." if trusted else "."
        )
        found.not_checked.append(
            f"Who made the pack. It names the key {claimed.fingerprint}, which proves nothing: whoever changes a pack "
            "can put in their own. Give the public key that you got from its maker."
        )
    else:
        found.origin = "It is unsigned."
        found.not_checked.append(
            "Who made the pack. It is unsigned, like all of its format: compare the manifest hash with one kept "
            "elsewhere."
        )


def _check_without_inputs(reader: PackReader, record: PackRecord, found: Verification, scratch: Path) -> None:
    found.differences = list(inconsistencies(reader, record, scratch))
    if found.differences:
        found.headline = "The pack was changed, and its manifest rewritten."
        return
    found.checked.append("The reports carry the result hash, and each exception file has as many rows as its finding.")
    if record.was_made_with_inputs:
        found.outcome = UNCONFIRMED
        found.headline = "The pack could not be confirmed: it was made with its inputs, and they are gone."
        found.unconfirmed.append(f"{file_names.INPUTS} was removed, and the manifest rewritten.")
    else:
        found.outcome = VERIFIED
        found.headline = "The pack matches its manifest. Its result was not computed again."


def _recomputed(
    record: PackRecord, contents: Mapping[str, Source], found: Verification, progress: Progress | None
) -> TimestampReconciliationReport | None:
    record.replay_spec.refuse_lacking(contents)
    found.checked.append("Every input file has its recorded hash.")
    try:
        return recompute(record.replay_spec, contents, progress)
    except TsreconError as error:
        rules = changed_rules(record.result, made_with=record.versions, here=versions())
        if not rules and not other_versions(record.versions, ("tsrecon", CODE)):
            raise
        found.outcome = UNCONFIRMED
        found.headline = "The pack matches its manifest, but this release refuses its inputs or settings."
        found.unconfirmed.append(Message(error))
        found.not_checked.append(_how_to_confirm(record))
        return None


def _check_result(
    reader: PackReader, record: PackRecord, report: TimestampReconciliationReport, found: Verification, scratch: Path
) -> None:
    found.is_recomputed = True
    figures = FigureComparison(record.result, json.loads(report.to_json()), made_with=record.versions, here=versions())
    for figure in figures.differing:
        if rule := figures.explanation(figure):
            found.unconfirmed.append(f"{figure} The cause may be that {rule}.")
        else:
            found.differences.append(str(figure))
    members = MemberCheck(reader=reader, record=record, report=report, figures=figures, scratch=scratch)
    if members.is_same_result:
        found.checked.append("The result was computed again, and has the same result hash.")
    else:
        found.checked += figures.summary_by_method()
    if found.differences:
        found.headline = "The pack's figures are not those that its inputs give."
        found.not_checked.append("The reports and the exception rows, beyond their hashes in the manifest.")
        return
    for doubt in members.doubts():
        if doubt.explanation:
            found.unconfirmed.append(f"{doubt.member} {doubt.fault}. The cause may be that {doubt.explanation}.")
        else:
            found.differences.append(f"{doubt.member} {doubt.fault}.")
    if not found.differences and not found.unconfirmed:
        found.outcome = VERIFIED
        found.headline = "The pack matches its manifest, and its inputs give the same result again."
        found.checked.append("The reports and the exception rows were written again, and are the same.")
        return
    found.checked.append(f"The inputs give the rows of {counted(members.lists_confirmed, 'exception file')} again.")
    if found.differences:
        found.headline = "The pack was changed, and its manifest rewritten."
        return
    found.outcome = UNCONFIRMED
    reproduced = (
        f"{len(figures.figures) - len(figures.differing):,} of the {len(figures.figures):,}"
        if figures.differing
        else "all"
    )
    found.headline = (
        f"The pack could not be confirmed in full. Its inputs give {reproduced} recorded figures again, and the "
        f"verdict {report.verdict}; what is listed below may come from other versions, or from a change to the pack."
    )
    found.not_checked.append(_how_to_confirm(record))


def _how_to_confirm(record: PackRecord) -> str:
    here = versions()
    others = other_versions(
        record.versions, [part for part in here if part in record.versions and part != "pack format"]
    )
    source = f" The {CODE} is a hash of its source: use the commit that made the pack." if CODE in others else ""
    install = f"verify it where the versions are the pack's: {others}.{source} Or " if others else ""
    return f"What was not confirmed. To check it, {install}write a fresh report from the inputs, and read that."


def _write_fresh(
    reader: PackReader,
    record: PackRecord,
    report: TimestampReconciliationReport,
    paths: Sequence[Path],
    found: Verification,
) -> None:
    """Write reports from the fresh result, with the pack's review only if that is of the same result and unchanged.

    A fresh pack gets this data folder's signature, which must not vouch for a review that the folder never signed.
    """
    if not paths:
        return
    is_as_reviewed = hash_of_result(report.to_dict()) == record.signoff.result_hash and not found.differences
    is_ours = (own := own_key()) is not None and reader.is_signed_by(own.key)
    for path in paths:
        has_review = is_as_reviewed and (is_ours or path.suffix.lower() != ".zip")
        write_report(report, path, signoff=record.signoff if has_review else None)
        found.written.append(path.name if has_review or not record.signoff.entries else f"{path.name}, with no review")
