"""Copy the saved runs, their inputs and the profiles into one file.

The dashboard may keep running. Exit status 1 means that the backup was written, but a run or input is damaged.
"""

import argparse
from pathlib import Path

from tsrecon.cli.saving import add_data_dir, report_faults
from tsrecon.cli.terminal import printable
from tsrecon.stamps.text import counted


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the .zip to write")
    add_data_dir(parser)


def run(args: argparse.Namespace) -> int:
    from tsrecon.store.backup import back_up
    from tsrecon.store.saved import Store

    store = Store()
    print(printable(f"Backed up {counted(back_up(store, args.file), 'run')} to {args.file}."))
    return report_faults(store)
