"""Compressed files and zip archives, with a bound on what they may expand to."""

import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO

from tsrecon.errors import FeedError
from tsrecon.feeds import limits
from tsrecon.feeds.formats.streams import Stream, cut_short, joined, too_large
from tsrecon.feeds.sources.filenames import SNIFFED_BYTES, is_data_name, is_never_data, looks_like_ticks

if TYPE_CHECKING:
    from zipfile import ZipFile

MAGIC_BYTES = 512
_USUAL_EXPANSION = 4
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OTHER_ARCHIVES = re.compile(rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|\x04\x22\x4d\x18|.{257}ustar[\0 ]", re.DOTALL)
_WORKBOOK_PART = "xl/workbook.xml"
_ENCRYPTED = 1
"""A bit of a zip member's flags."""


def unpack(stream: Stream) -> list[Stream]:
    """The streams of data in a file: itself, what it is compressed from, or its members."""
    if not is_zip(stream.head(4)):
        return [_expanded(stream, expansion_bound(stream))]
    with stream.source.open() as file:
        archive = open_zip(stream, file)
    return [stream] if is_workbook(archive) else _members(stream, archive)


def is_zip(magic: bytes) -> bool:
    return magic.startswith(_ZIP)


def is_workbook(archive: "ZipFile") -> bool:
    return _WORKBOOK_PART in archive.NameToInfo


def nested(name: str) -> FeedError:
    return FeedError(name, "this is an archive inside an archive. Unpack the outer one, and give what is in it.")


def open_zip(stream: Stream, file: BinaryIO) -> "ZipFile":
    """Open an archive, or refuse it by what its directory declares. No member ever yields more than that."""
    import zipfile

    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError) as error:
        raise cut_short(stream.name, "the zip's directory is missing or damaged") from error
    members = archive.infolist()
    if len(members) > limits.MAX_FILES:
        raise FeedError(stream.name, f"it holds over {limits.MAX_FILES:,} files. Audit one day at a time.")
    if any(member.flag_bits & _ENCRYPTED for member in members):
        raise FeedError(stream.name, "the archive is encrypted. Unpack it with its password first.")
    bound = min(expansion_bound(stream), limits.MAX_UNPACKED_BYTES) if is_workbook(archive) else expansion_bound(stream)
    if sum(member.file_size for member in members) > bound:
        raise too_large(stream.name, bound)
    return archive


def expansion_bound(stream: Stream) -> int:
    bound = max(limits.FREE_EXPANSION_BYTES, limits.MAX_EXPANSION * stream.source.size)
    return min(bound, limits.MAX_EXPANDED_UPLOAD_BYTES) if stream.source.is_in_memory else bound


def _members(stream: Stream, archive: "ZipFile") -> list[Stream]:
    import zipfile

    members = [each for each in archive.infolist() if not each.is_dir() and is_data_name(each.filename)]
    if not members:
        raise FeedError(stream.name, "the archive holds no data file.")
    if len({member.filename for member in members}) < len(members):
        raise FeedError(stream.name, "two of its members have the same name. Unpack it, and keep one.")
    # zipfile puts no bound on one step of the other methods.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise FeedError(stream.name, "the archive is not compressed with Deflate. Unpack it, and give what is in it.")
    total = sum(member.file_size for member in members) or 1
    return [
        _expanded(_member_stream(stream, archive, each), expansion_bound(stream) * each.file_size // total)
        for each in members
    ]


def members_left_out(stream: Stream) -> tuple[str, ...]:
    """The members of a zip that are not read because of their names, though they could hold ticks."""
    if not is_zip(stream.head(4)):
        return ()
    with stream.source.open() as file:
        archive = open_zip(stream, file)
    doubtful = [
        _member_stream(stream, archive, each)
        for each in archive.infolist()
        if not each.is_dir() and not is_data_name(each.filename) and not is_never_data(each.filename)
    ]
    return tuple(each.name for each in doubtful if looks_like_ticks(each.head(SNIFFED_BYTES)))


def _member_stream(stream: Stream, archive: "ZipFile", member: Any) -> Stream:
    name = f"{stream.name}/{member.filename}"
    return stream.through(partial(_member, archive, member), name=name, size=member.file_size)


def _member(archive: "ZipFile", member: Any, file: BinaryIO) -> Any:
    """Open a member through a new file object, without reading the archive's directory again."""
    import copy

    reopened = copy.copy(archive)
    reopened.fp = file
    return reopened.open(member)


def _expanded(stream: Stream, limit: int) -> Stream:
    magic = stream.head(MAGIC_BYTES)
    if unwrap := _decompressor(magic):
        stream = stream.through(unwrap, size=_USUAL_EXPANSION * stream.size, limit=limit)
        magic = stream.head(MAGIC_BYTES)
        if _decompressor(magic):
            raise nested(stream.name)
    if _OTHER_ARCHIVES.match(magic):
        raise FeedError(stream.name, "this kind of archive is not read. Unpack it, or use gzip, zstd, bz2 or zip.")
    return stream


def _decompressor(magic: bytes) -> Any:
    kinds = {rb"\x1f\x8b": _gunzip, rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": _unzstd, rb"BZh[1-9][1\x17]": _bunzip}
    return next((unwrap for pattern, unwrap in kinds.items() if re.match(pattern, magic)), None)


def _gunzip(file: BinaryIO) -> Any:
    from zlib_ng import gzip_ng

    return gzip_ng.GzipFile(fileobj=file, mode="rb")


def _bunzip(file: BinaryIO) -> Any:
    import bz2

    return bz2.BZ2File(file)


def _unzstd(file: BinaryIO) -> Any:
    return joined(_zstd_pieces(file))


def _zstd_pieces(file: BinaryIO) -> Iterator[bytes]:
    """Decompress frame by frame, since zstandard's own reader takes a cut frame for a whole one.

    Small reads bound what one of them can expand to.
    """
    import zstandard

    decompressor, frame = zstandard.ZstdDecompressor(), None
    while data := file.read(4096):
        while data:
            frame = frame or decompressor.decompressobj()
            yield frame.decompress(data)
            frame, data = (None, frame.unused_data) if frame.eof else (frame, b"")
    if frame:
        raise EOFError("the compressed data stops short")
