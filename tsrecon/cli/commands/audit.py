"""Audit vendors' files for precision, order and skew."""

import argparse
from pathlib import Path

from tsrecon.cli import FAIL, PASS
from tsrecon.cli.options import add_settings, settings_of
from tsrecon.cli.summary import summary
from tsrecon.cli.terminal import progress_bar
from tsrecon.engine.workers import reporting_to
from tsrecon.export.files import check_table_path, refuse_overwriting
from tsrecon.report import reconcile


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="[VENDOR=]FILE", help="a file, a folder, a glob or a pattern")
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="print the result as JSON instead of text")
    output.add_argument("--ticks", type=Path, metavar="FILE", help="write the normalized ticks, .csv or .parquet")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_of(args)
    if args.ticks:
        check_table_path(args.ticks)
    with progress_bar() as progress, reporting_to(progress):
        report = reconcile(args.files or None, settings=settings, progress=progress)
        refuse_overwriting(report, [args.ticks])
        if args.ticks:
            from tsrecon.export.tables import write_ticks

            write_ticks(report, args.ticks)
    print(report.to_json() if args.json else summary(report))
    return PASS if report.verdict == "pass" else FAIL
