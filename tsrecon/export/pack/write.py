"""Write an evidence pack. The same result, sign-off, versions and key give the same bytes."""

import hashlib
import io
import json
import os
import shutil
import textwrap
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO, cast

import polars as pl

from tsrecon.engine.workers import advance
from tsrecon.errors import TsreconError
from tsrecon.export.document.method import HOW_TO_CHECK, NOT_A_SIGNATURE
from tsrecon.export.document.text import legible
from tsrecon.export.exceptions import Exceptions
from tsrecon.export.pack import file_names
from tsrecon.export.pack.replay import ReplaySpec
from tsrecon.export.pack.signing import Signer
from tsrecon.export.renderer import ReportRenderer
from tsrecon.export.tables import write_csv, write_parquet
from tsrecon.export.versions import PACK_FORMAT
from tsrecon.export.zip_members import zip_member

MAX_CSV_ROWS = 100_000
"""A longer list of exceptions is Parquet, which is far quicker to write."""
_LARGE_INPUT_BYTES = 16 * 2**20
_CONTENTS = {
    "report.pdf, report.html, report.xlsx": "The report, to read. Start with the PDF's first page.",
    file_names.RESULT: "Every figure and finding. The result hash is computed from it.",
    "exceptions/": "Every row behind each finding, by the finding's number. In a CSV, text that a spreadsheet would "
    "run as a formula has an apostrophe before it.",
    f"{file_names.REPLAY_SPEC}, settings.toml": "Each input's name, size and SHA-256, and the settings, "
    "with layouts and tables.",
    f"{file_names.VERSIONS}, {file_names.SIGNOFF}": "What computed the result, and who prepared and reviewed it.",
    file_names.INPUTS: "The input files, if the preparer asked for them.",
    f"{file_names.MANIFEST}, {file_names.SEAL}": "The SHA-256 of every file here, and of the manifest itself.",
    file_names.SIGNATURE: "The manifest's Ed25519 signature.",
}
_WITHOUT_TSRECON = """Without tsrecon, both of these must succeed. Get ours.pem from its maker, never from a pack.
  openssl pkeyutl -verify -pubin -inkey ours.pem -rawin -in manifest.json -sigfile manifest.sig
  jq -r '.files | to_entries[] | "\\(.value.sha256)  \\(.key)"' manifest.json | sha256sum -c"""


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
    """Adds members to a pack, and lists their hashes. With no archive, it only takes the hashes."""

    def __init__(self, archive: zipfile.ZipFile | None) -> None:
        self.archive = archive
        self.listed: dict[str, dict[str, Any]] = {}

    @contextmanager
    def member(self, name: str, *, is_large: bool = False) -> Iterator[BinaryIO]:
        """A member to write to. A large one is not compressed, which would take longer than the audit."""
        info = zip_member(name, is_stored=is_large or name.endswith(".xlsx"))
        with self.archive.open(info, "w", force_zip64=is_large) if self.archive else open(os.devnull, "wb") as file:
            member = _Member(file)
            yield cast(BinaryIO, member)
        self.listed[name] = {"size": member.size, "sha256": member.digest.hexdigest()}

    def add(self, name: str, content: bytes) -> None:
        with self.member(name) as file:
            file.write(content)


def write_pack(renderer: ReportRenderer, file: BinaryIO, with_inputs: bool) -> None:
    signer = Signer()
    with zipfile.ZipFile(file, "w") as archive:
        writer = _Writer(archive)
        if with_inputs:
            _add_inputs(writer, renderer)
        _add_evidence(writer, renderer, with_inputs=with_inputs)
        files = dict(sorted(writer.listed.items()))
        facts = {"format": PACK_FORMAT, "result_hash": renderer.result_hash, "claimed_key": signer.public.raw.hex()}
        manifest = _json(facts | {"files": files})
        writer.add(file_names.MANIFEST, manifest)
        writer.add(file_names.SIGNATURE, signer.sign(manifest))
        writer.add(file_names.SEAL, file_names.seal_of(writer.listed[file_names.MANIFEST]["sha256"]))


def member_hashes(renderer: ReportRenderer) -> dict[str, dict[str, Any]]:
    """What the manifest of a pack without inputs would list."""
    writer = _Writer(None)
    _add_evidence(writer, renderer, with_inputs=False)
    return writer.listed


def _add_evidence(writer: _Writer, renderer: ReportRenderer, *, with_inputs: bool) -> None:
    replay_spec, lists = ReplaySpec.of(renderer.report), renderer.exceptions
    with renderer.drawing("pictures", "pdf", "html") as (pictures, pdf, html):
        for done, rows in enumerate(lists):
            advance("Writing exceptions", done / len(lists))
            _add_exceptions(writer, rows)
        pictures.result()
        writer.add("README.txt", _readme(renderer))
        writer.add("report.xlsx", renderer.xlsx)
        writer.add("report.pdf", pdf.result())
        writer.add("report.html", html.result())
    writer.add(file_names.RESULT, renderer.json)
    writer.add(file_names.REPLAY_SPEC, _json(replay_spec.to_dict() | {"with_inputs": with_inputs}))
    writer.add(file_names.SETTINGS, replay_spec.settings_toml().encode())
    writer.add(file_names.VERSIONS, _json(renderer.versions))
    writer.add(file_names.SIGNOFF, _json(renderer.signoff.to_dict()))


def _json(value: Any) -> bytes:
    return f"{json.dumps(value, indent=2)}\n".encode()


def write_exceptions(rows: Exceptions, file: BinaryIO, *, as_parquet: bool) -> None:
    reason = pl.lit(rows.finding.code).alias("reason")
    frames = (frame if "reason" in frame.columns else frame.with_columns(reason) for frame in rows.frames())
    (write_parquet if as_parquet else write_csv)(frames, file)


def _add_exceptions(writer: _Writer, rows: Exceptions) -> None:
    is_long = rows.listing.count > MAX_CSV_ROWS
    with writer.member(_name_of(rows), is_large=is_long) as file:
        write_exceptions(rows, file, as_parquet=is_long)


def _name_of(rows: Exceptions) -> str:
    suffix = ".parquet" if rows.listing.count > MAX_CSV_ROWS else ".csv"
    return file_names.exceptions_name(rows.number, rows.finding.code, suffix)


def _add_inputs(writer: _Writer, renderer: ReportRenderer) -> None:
    sources = renderer.report.tape.sources
    for number, source in enumerate(sources, 1):
        advance("Adding the inputs", number / len(sources))
        if source.size is None:
            raise TsreconError(f"{source.name} is not a file, so a pack cannot hold it. Leave the inputs out.")
        name = file_names.input_name(number, source.name)
        with source.open() as content, writer.member(name, is_large=source.size > _LARGE_INPUT_BYTES) as file:
            shutil.copyfileobj(content, file, 2**20)
        if writer.listed[name]["sha256"] != source.sha256:
            raise TsreconError(f"{source.name} has changed since it was read. Audit it again.")


def _readme(renderer: ReportRenderer) -> bytes:
    front = renderer.document.front

    def terms(meanings: dict[str, str]) -> str:
        return "\n".join(f"  {term}\n{_filled(text, '      ')}" for term, text in meanings.items())

    parts = [
        f"tsrecon evidence pack, format {PACK_FORMAT}\nResult hash: {front.result_hash}",
        _filled(f"Verdict: {front.verdict}. {front.headline}"),
        *map(_filled, [*front.reasons, front.scope]),
        _filled(" ".join([*front.review, NOT_A_SIGNATURE])),
        _filled(front.limits),
        f"How to check it\n{terms(HOW_TO_CHECK)}",
        _WITHOUT_TSRECON,
        f"What it holds\n{terms(_CONTENTS)}",
    ]
    if lists := {_name_of(rows): legible(rows.finding.message) for rows in renderer.exceptions}:
        parts.append(f"The exceptions\n{terms(lists)}")
    return "\n\n".join(parts).encode() + b"\n"


def _filled(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=indent)
