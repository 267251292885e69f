"""Write an evidence pack. The same result, sign-off and versions give the same bytes."""

import hashlib
import io
import json
import re
import shutil
import textwrap
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO, cast

from tsrecon.engine.workers import advance
from tsrecon.errors import TsreconError
from tsrecon.export import pack
from tsrecon.export.document.method import HOW_TO_CHECK, NOT_A_SIGNATURE
from tsrecon.export.evidence import Evidence
from tsrecon.export.recipe import Recipe, sources_of
from tsrecon.export.tables import write_csv, write_parquet
from tsrecon.export.versions import PACK_FORMAT, versions

MOST_CSV_ROWS = 100_000
"""A longer list of exceptions is Parquet, which is far quicker to write."""
_CONTENTS = {
    "report.pdf, report.html, report.xlsx": "The report, to read. Start with the PDF's first page.",
    pack.RESULT: "Every figure and finding. The result hash is computed from it.",
    "exceptions/": "Every row behind each finding, by the finding's number. In a CSV, text that a spreadsheet would "
    "run as a formula has an apostrophe before it.",
    f"{pack.RECIPE}, settings.toml": "Each input's name, size and SHA-256, and the settings, with layouts and tables.",
    f"{pack.VERSIONS}, {pack.SIGNOFF}": "What computed the result, and who prepared and reviewed it.",
    pack.INPUTS: "The input files, if the preparer asked for them.",
    f"{pack.MANIFEST}, {pack.SEAL}": "The SHA-256 of every file here, and of the manifest itself.",
}


class _Member(io.RawIOBase):
    """Hashes what is written through it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.digest, self.size = file, hashlib.sha256(), 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.size

    def write(self, data: Any) -> int:
        self.digest.update(data)
        written = self.file.write(data)
        self.size += written
        return written


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.listed: dict[str, dict[str, Any]] = {}

    @contextmanager
    def member(self, name: str, *, is_large: bool = False) -> Iterator[BinaryIO]:
        """A large member is stored as it is: squeezing it would take longer than the audit."""
        info = zipfile.ZipInfo(name)
        info.create_system, info.external_attr = 3, 0o100644 << 16
        info.compress_type = zipfile.ZIP_STORED if is_large else zipfile.ZIP_DEFLATED
        with self.archive.open(info, "w", force_zip64=is_large) as file:
            member = _Member(file)
            yield cast(BinaryIO, member)
        self.listed[name] = {"size": member.size, "sha256": member.digest.hexdigest()}

    def add(self, name: str, content: bytes) -> None:
        with self.member(name) as file:
            file.write(content)


def write_pack(evidence: Evidence, file: BinaryIO, with_inputs: bool) -> None:
    recipe = Recipe.of(evidence.report)
    with zipfile.ZipFile(file, "w") as archive:
        writer = _Writer(archive)
        if with_inputs:
            _add_inputs(writer, evidence)
        _add_exceptions(writer, evidence)
        writer.add("README.txt", _readme(evidence))
        for suffix in ("pdf", "html", "xlsx"):
            writer.add(f"report.{suffix}", getattr(evidence, suffix))
        writer.add(pack.RESULT, evidence.json)
        writer.add(pack.RECIPE, _json(recipe.to_dict()))
        writer.add("settings.toml", recipe.settings_toml().encode())
        writer.add(pack.VERSIONS, _json(versions()))
        writer.add(pack.SIGNOFF, _json(evidence.signoff.to_dict()))
        files = dict(sorted(writer.listed.items()))
        writer.add(pack.MANIFEST, _json({"format": PACK_FORMAT, "result_hash": evidence.result_hash, "files": files}))
        writer.add(pack.SEAL, pack.seal_of(writer.listed[pack.MANIFEST]["sha256"]))


def _json(value: Any) -> bytes:
    return f"{json.dumps(value, indent=2)}\n".encode()


def _add_exceptions(writer: _Writer, evidence: Evidence) -> None:
    for done, rows in enumerate(evidence.exceptions):
        advance("Writing exceptions", done / len(evidence.exceptions))
        is_long = rows.listing.count > MOST_CSV_ROWS
        name = f"exceptions/{rows.number:03}-{rows.finding.code}.{'parquet' if is_long else 'csv'}"
        with writer.member(name, is_large=is_long) as file:
            (write_parquet if is_long else write_csv)(rows.frames(), file)


def _add_inputs(writer: _Writer, evidence: Evidence) -> None:
    sources = sources_of(evidence.report)
    for number, source in enumerate(sources, 1):
        advance("Adding the inputs", number / len(sources))
        if source.size is None:
            raise TsreconError(f"{source.name} is not a file, so a pack cannot hold it. Leave the inputs out.")
        # A name is the user's text, and must not choose where the file is unpacked.
        name = f"{pack.INPUTS}{number:03}-{re.sub(r'[^A-Za-z0-9._-]+', '_', source.name)[-80:].strip('.')}"
        with source.open() as content, writer.member(name, is_large=source.size > 16 * 2**20) as file:
            shutil.copyfileobj(content, file, 2**20)
        if writer.listed[name]["sha256"] != source.sha256:
            raise TsreconError(f"{source.name} has changed since it was read. Audit it again.")


def _readme(evidence: Evidence) -> bytes:
    front = evidence.document.front

    def terms(meanings: dict[str, str]) -> str:
        return "\n".join(f"  {term}\n{_filled(text, '      ')}" for term, text in meanings.items())

    parts = [
        f"tsrecon evidence pack, format {PACK_FORMAT}\nResult hash: {front.result_hash}",
        _filled(f"Verdict: {front.verdict}. {front.headline}"),
        _filled(" ".join([*front.review, NOT_A_SIGNATURE])),
        _filled(front.limits),
        f"How to check it\n{terms(HOW_TO_CHECK)}",
        f"What it holds\n{terms(_CONTENTS)}\n",
    ]
    return "\n\n".join(parts).encode()


def _filled(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=indent)
