"""Check a pack's members against its own `result.json`, as far as that can be done without the inputs."""

import io
import re
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from tsrecon.evidence.read import PackReader, PackRecord
from tsrecon.evidence.rows import count_rows
from tsrecon.export.pack import file_names
from tsrecon.report.merging import all_findings

# Every release lists the rows of these findings. Of the others, the README says which have a list.
_ALWAYS_LISTED = ("skew_breach", "out_of_order", "precision_shortfall", "price_conflict", "rejected_rows")
_LIST_IN_README = re.compile(r"^  (exceptions/\S+)$", re.MULTILINE)
_MAX_WORKBOOK_BYTES = 256 * 2**20


def inconsistencies(reader: PackReader, record: PackRecord, scratch: Path) -> Iterator[str]:
    """A sentence for each member that is missing, is of another result, or lists other rows than its finding counts."""
    if missing := [
        name for name in (*file_names.REPORTS, file_names.RESULT, *file_names.RECORDS) if name not in record.files
    ]:
        yield from (f"{name} is missing from the pack and from its manifest." for name in missing)
        return
    result_hash = record.signoff.result_hash
    # The first release recorded no methods, and its PDF has the hash only as print.
    for name in file_names.REPORTS if "methods" in record.result else file_names.REPORTS[:-1]:
        if result_hash.encode() not in _searchable(reader, name):
            yield f"{name} is not the report of this result: it lacks the result hash."
    if tomllib.loads(reader.text(file_names.SETTINGS)) != record.replay_spec.settings:
        yield f"{file_names.SETTINGS} does not hold the settings of {file_names.REPLAY_SPEC}."
    yield from _list_faults(reader, record, scratch)


def _searchable(reader: PackReader, name: str) -> bytes:
    content = reader.content(name)
    if not name.endswith(".xlsx"):
        return content
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as workbook, workbook.open("xl/sharedStrings.xml") as texts:
            return texts.read(_MAX_WORKBOOK_BYTES)
    except (zipfile.BadZipFile, KeyError):
        return b""


def _list_faults(reader: PackReader, record: PackRecord, scratch: Path) -> Iterator[str]:
    unclaimed = record.exception_files()
    promised = set(_LIST_IN_README.findall(reader.text("README.txt")))
    for number, finding in enumerate(all_findings(record.result), 1):
        names = [file_names.exceptions_name(number, finding["code"], suffix) for suffix in (".csv", ".parquet")]
        counted = f"{file_names.RESULT} counts {finding['count']:,} for finding {number}"
        if name := next((each for each in names if each in unclaimed), None):
            unclaimed.remove(name)
            rows = count_rows(reader.unpack(name, scratch / f"listed{PurePosixPath(name).suffix}"))
            if rows != finding["count"]:
                yield f"{name} {'cannot be read as a table' if rows is None else f'has {rows:,} rows'}, but {counted}."
        elif finding["code"] in _ALWAYS_LISTED or promised.intersection(names):
            yield f"{names[0]} is missing from the pack and from its manifest, but {counted}."
    yield from (f"{name} belongs to no finding of {file_names.RESULT}." for name in sorted(unclaimed))
