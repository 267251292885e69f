"""Open a pack that anyone may have made. No member's name becomes a path, and nothing expands without bound."""

import hashlib
import json
import os
import re
import shutil
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from tsrecon.engine.workers import advance
from tsrecon.errors import TsreconError
from tsrecon.export.pack import file_names
from tsrecon.export.pack.replay import ReplaySpec
from tsrecon.export.pack.signing import PublicKey
from tsrecon.export.signoff import SignOff
from tsrecon.export.versions import PACK_FORMAT

_MAX_JSON_BYTES = 256 * 2**20
_FREE_EXPANSION_BYTES, _MAX_EXPANSION = 2**30, 100
_FIRST_SIGNED_FORMAT = 3
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError)


class PackError(TsreconError):
    """A pack cannot be checked at all."""


@dataclass(frozen=True)
class PackRecord:
    """What a pack says of itself. `files` is its manifest's list."""

    result: Mapping[str, Any]
    replay_spec: ReplaySpec
    versions: Mapping[str, str]
    signoff: SignOff
    files: Mapping[str, Any]
    was_made_with_inputs: bool

    def exception_files(self) -> set[str]:
        """The members that are no input, report or record, and so should each list a finding's rows."""
        known = {*file_names.REPORTS, file_names.RESULT, *file_names.RECORDS}
        return {name for name in self.files if not name.startswith(file_names.INPUTS)} - known


class PackReader:
    def __init__(self, file: BinaryIO, name: str) -> None:
        self.name = name
        self.manifest: dict[str, Any] = {}
        self.manifest_sha256 = ""
        try:
            self._archive = zipfile.ZipFile(file)
        except _DAMAGE as error:
            raise PackError(f"{name} is not a zip file, or is cut short. Get the pack again.") from error
        self._members = [info for info in self._archive.infolist() if not (info.is_dir() and not info.file_size)]
        self._names = Counter(info.filename for info in self._members)
        if not self._names.keys() & {file_names.MANIFEST, file_names.SEAL}:
            raise PackError(f"{name} is not an evidence pack: it has no {file_names.MANIFEST}.")
        if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in self._members):
            raise PackError(f"{name} is compressed in a way that packs are not. Use the pack as it was written.")
        most = max(_FREE_EXPANSION_BYTES, _MAX_EXPANSION * file.seek(0, os.SEEK_END))
        if sum(info.file_size for info in self._members) > most:
            raise PackError(f"{name} would expand to over {_MAX_EXPANSION} times its size, so it is not opened.")

    def differences(self) -> list[str]:
        """A sentence for each member that is not as the manifest says. Call this before anything else."""
        if faults := list(self._manifest_faults()):
            return faults
        self.manifest = self.json(file_names.MANIFEST)
        if self.manifest["format"] > PACK_FORMAT:
            raise PackError(
                f"{self.name} has pack format {self.manifest['format']}, and this release reads up to {PACK_FORMAT}. "
                "Install a newer tsrecon."
            )
        return list(self._member_faults(self.manifest["files"]))

    @property
    def claimed_key(self) -> PublicKey | None:
        """The key that the manifest names, or None in an unsigned format. A forger can put their own here."""
        claim = str(self.manifest.get("claimed_key"))
        is_signed = self.manifest["format"] >= _FIRST_SIGNED_FORMAT and re.fullmatch("[0-9a-f]{64}", claim)
        return PublicKey(bytes.fromhex(claim)) if is_signed else None

    def is_signed_by(self, key: PublicKey) -> bool:
        if file_names.SIGNATURE not in self._names or self._sha256(file_names.SIGNATURE) is None:
            return False
        return key.has_signed(self.content(file_names.MANIFEST), self.content(file_names.SIGNATURE))

    def _manifest_faults(self) -> Iterator[str]:
        names = (file_names.MANIFEST, file_names.SEAL)
        if missing := [name for name in names if name not in self._names]:
            yield f"{missing[0]} is missing from the pack."
            return
        manifest, seal = map(self._sha256, names)
        self.manifest_sha256 = manifest or ""
        if manifest is None or seal is None:
            yield f"{file_names.SEAL if manifest else file_names.MANIFEST} is damaged, and cannot be read."
        elif seal != hashlib.sha256(file_names.seal_of(manifest)).hexdigest():
            yield f"{file_names.MANIFEST} does not match its hash in {file_names.SEAL}, so one of the two was changed."

    def _member_faults(self, listed: dict[str, Any]) -> Iterator[str]:
        beside = [file_names.MANIFEST, file_names.SEAL]
        if self.manifest["format"] >= _FIRST_SIGNED_FORMAT:
            key = self.claimed_key
            beside.append(file_names.SIGNATURE)
            if file_names.SIGNATURE not in self._names:
                yield f"{file_names.SIGNATURE} is missing from the pack."
            elif key is None or not self.is_signed_by(key):
                yield f"{file_names.SIGNATURE} is not the signature of this manifest, so one of the two was changed."
        for name, count in self._names.items():
            if count > 1:
                yield f"{name} is in the pack {count} times."
            if name not in listed and name not in beside:
                yield f"{name} was added: the manifest does not list it."
        for done, (name, facts) in enumerate(listed.items()):
            advance("Checking the manifest", done / len(listed))
            if name not in self._names:
                yield f"{name} is missing from the pack."
            elif (found := self._sha256(name)) is None:
                yield f"{name} is damaged, and cannot be read."
            elif found != facts["sha256"]:
                yield f"{name} differs from the manifest: its SHA-256 is {found}, and not {facts['sha256']}."

    def _sha256(self, name: str) -> str | None:
        try:
            with self._archive.open(name) as file:
                return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        except _DAMAGE:
            return None

    def record(self) -> PackRecord:
        return PackRecord(
            result=self.json(file_names.RESULT),
            replay_spec=ReplaySpec.from_dict(self.json(file_names.REPLAY_SPEC)),
            versions=self.json(file_names.VERSIONS),
            signoff=SignOff.from_dict(self.json(file_names.SIGNOFF)),
            files=self.manifest["files"],
            was_made_with_inputs=self.json(file_names.REPLAY_SPEC).get("with_inputs", False),
        )

    def json(self, name: str) -> Any:
        return json.loads(self.text(name))

    def text(self, name: str) -> str:
        return self.content(name).decode()

    def content(self, name: str) -> bytes:
        if name not in self._names or self._archive.getinfo(name).file_size > _MAX_JSON_BYTES:
            raise PackError(f"{self.name}: {name} is absent or too large, so tsrecon did not write this pack.")
        with self._archive.open(name) as file:
            return file.read(_MAX_JSON_BYTES)

    def inputs(self) -> dict[str, str]:
        """The members that are input files, by their SHA-256."""
        return {
            facts["sha256"]: name
            for name, facts in self.manifest["files"].items()
            if name.startswith(file_names.INPUTS)
        }

    def unpack(self, name: str, path: Path) -> Path:
        with self._archive.open(name) as member, path.open("wb") as file:
            shutil.copyfileobj(member, file, 2**20)
        return path
