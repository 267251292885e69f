"""Restore a backup into a data folder that has no saved runs.

Exit status 1 means that the backup was restored, but a run or input in it is damaged.
"""

import argparse
from pathlib import Path

from tsrecon.cli.saving import add_data_dir, report_faults
from tsrecon.cli.terminal import printable
from tsrecon.stamps.text import counted


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a .zip that `tsrecon backup` wrote")
    add_data_dir(parser)


def run(args: argparse.Namespace) -> int:
    from tsrecon.store.backup import restore
    from tsrecon.store.saved import Store

    store = Store()
    print(printable(f"Restored {counted(restore(store, args.file), 'run')} to {store.folder}."))
    return report_faults(store)
