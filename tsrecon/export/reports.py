"""Write a report in the format that a file's name asks for."""

import io
from pathlib import Path
from typing import BinaryIO

from tsrecon.errors import SettingError
from tsrecon.export.files import REPORT_SUFFIXES, check_path, refuse_overwriting, writing
from tsrecon.export.renderer import ReportRenderer
from tsrecon.export.signoff import SignOff
from tsrecon.export.vendor_renderer import VendorRenderer
from tsrecon.messages import setting
from tsrecon.report import TimestampReconciliationReport


def write_report(
    report: TimestampReconciliationReport,
    *paths: str | Path,
    signoff: SignOff | None = None,
    with_inputs: bool = False,
    for_: str | None = None,
) -> None:
    """Write `.html`, `.pdf`, `.xlsx`, `.json`, or `.zip` for an evidence pack, which `with_inputs` holds the files.

    With `for_`, here or in the report's settings, each is for sending to that vendor and names no other.
    """
    targets = list(map(Path, paths))
    for path in targets:
        check_path(path, REPORT_SUFFIXES)
    refuse_overwriting(report, targets)
    renderer = _renderer(report, signoff, with_inputs, for_)
    for path in targets:
        with writing(path) as file:
            _write(renderer, path.suffix.lower(), file, with_inputs)


def report_bytes(
    report: TimestampReconciliationReport,
    suffix: str,
    *,
    signoff: SignOff | None = None,
    with_inputs: bool = False,
    for_: str | None = None,
) -> bytes:
    if suffix not in REPORT_SUFFIXES:
        raise SettingError(f"{suffix!r} is none of {', '.join(REPORT_SUFFIXES)}.")
    file = io.BytesIO()
    _write(_renderer(report, signoff, with_inputs, for_), suffix, file, with_inputs)
    return file.getvalue()


def _renderer(
    report: TimestampReconciliationReport, signoff: SignOff | None, with_inputs: bool, vendor: str | None
) -> ReportRenderer:
    vendor = report.settings.recipient.vendor if vendor is None else vendor
    if vendor is None:
        return ReportRenderer(report, signoff)
    if with_inputs:
        raise SettingError(f"A copy made with {setting('for')} cannot hold the inputs: they are other vendors' too.")
    return VendorRenderer(report, vendor, signoff)


def _write(renderer: ReportRenderer, suffix: str, file: BinaryIO, with_inputs: bool) -> None:
    with renderer.compiling():
        if suffix != ".zip":
            file.write(getattr(renderer, suffix[1:]))
        elif isinstance(renderer, VendorRenderer):
            renderer.write_proof(file)
        else:
            from tsrecon.export.pack.write import write_pack

            write_pack(renderer, file, with_inputs)
