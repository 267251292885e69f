"""Audit vendors' files for precision, order and skew."""

import argparse
from pathlib import Path

from tsrecon.cli import EXIT_STATUS
from tsrecon.cli.options import add_settings, settings_of
from tsrecon.cli.saving import add_saving, check_saving, save_if_asked
from tsrecon.cli.terminal import progress_bar
from tsrecon.cli.warm_up import sharing_the_compiling
from tsrecon.engine.workers import reporting_to
from tsrecon.errors import SettingError, TsreconError
from tsrecon.export.files import REPORT_SUFFIXES, check_path, check_table_path, refuse_overwriting, refuse_replacing
from tsrecon.feeds.sources.file import mapping_files
from tsrecon.report import TimestampReconciliationReport, reconcile
from tsrecon.report.verdict import refuse_unknown_recipient

_TABLES = {
    "ticks": TimestampReconciliationReport.tick_frames,
    "clean": TimestampReconciliationReport.clean_frames,
    "merged": TimestampReconciliationReport.merged_frames,
    "matches": TimestampReconciliationReport.match_frames,
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="[VENDOR=]FILE",
        help="a file, a folder, a glob or a pattern, here or at s3:// or gs://; a pipe; or - for standard input",
    )
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="print the result as JSON instead of text")
    output.add_argument("--ticks", type=Path, metavar="FILE", help="write the normalized ticks, .csv or .parquet")
    output.add_argument("--clean", type=Path, metavar="FILE", help="write the clean tape, .csv or .parquet")
    output.add_argument("--merged", type=Path, metavar="FILE", help="write one row for each event, .csv or .parquet")
    output.add_argument("--matches", type=Path, metavar="FILE", help="write the matched events, .csv or .parquet")
    output.add_argument(
        "--report",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="write .html, .pdf, .xlsx, .json, or .zip for an evidence pack; repeatable",
    )
    output.add_argument("--with-inputs", action="store_true", help="put the input files in the evidence pack")
    add_saving(parser)
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_of(args)
    outputs = _checked_outputs(args)
    if settings.recipient.vendor is not None:
        _check_for_vendor(args)
    check_saving(args)
    refuse_replacing(outputs, settings.files)
    with progress_bar() as progress, reporting_to(progress), sharing_the_compiling(), mapping_files():
        report = reconcile(args.files or None, settings=settings, progress=progress)
        refuse_overwriting(report, outputs)
        refuse_unknown_recipient(settings.recipient.vendor, report.vendors)
        signoff = save_if_asked(report, args)
        if args.report:
            from tsrecon.export.reports import write_report

            write_report(report, *args.report, signoff=signoff, with_inputs=args.with_inputs)
        refusals = [error for name, path in _tables(args).items() if (error := _write_table(report, name, path))]
    print(report.to_json() if args.json else report)
    for error in refusals:
        raise error
    return EXIT_STATUS[report.verdict]


def _write_table(report: TimestampReconciliationReport, name: str, path: Path) -> TsreconError | None:
    """A table that is refused, as a merged tape can be, costs the user neither the verdict nor the other outputs."""
    from tsrecon.export.tables import write_table

    try:
        write_table(_TABLES[name](report), path)
    except TsreconError as error:
        return error
    return None


def _check_for_vendor(args: argparse.Namespace) -> None:
    """Nothing that names other vendors may be taken for a part of the vendor's copy."""
    if not args.report:
        raise SettingError("--for shapes a report. Ask for one with --report.")
    if naming := [name for name in (*_TABLES, "json", "with_inputs") if getattr(args, name)]:
        flag = f"--{naming[0].replace('_', '-')}"
        raise SettingError(f"{flag} gives every vendor's name, so it cannot go with --for. Use a run of its own.")


def _tables(args: argparse.Namespace) -> dict[str, Path]:
    return {name: getattr(args, name) for name in _TABLES if getattr(args, name)}


def _checked_outputs(args: argparse.Namespace) -> list[Path]:
    tables = list(_tables(args).values())
    for path in tables:
        check_table_path(path)
    for path in args.report:
        check_path(path, REPORT_SUFFIXES)
    if args.with_inputs and not any(path.suffix.lower() == ".zip" for path in args.report):
        raise SettingError("--with-inputs is for an evidence pack. Add --report FILE.zip.")
    for position, path in enumerate(tables):
        if path.resolve() in (earlier.resolve() for earlier in tables[:position]):
            raise SettingError(f"{path} is named for two outputs. Give each its own file.")
    return [*tables, *args.report]
