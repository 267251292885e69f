"""Restore a backup into a data folder that has no saved runs.

Exit status 1 means that the backup was restored, but a run or input in it is damaged.
"""

import argparse

from tsrecon.cli.saving import add_backup_file, copy_and_check


def configure(parser: argparse.ArgumentParser) -> None:
    add_backup_file(parser, "a .zip that `tsrecon backup` wrote")


def run(args: argparse.Namespace) -> int:
    from tsrecon.store.backup import restore

    return copy_and_check(restore, args.file, "Restored {runs} to {folder}.")
