"""Copy the saved runs, their inputs and the profiles into one file.

The dashboard may keep running. Exit status 1 means that the backup was written, but a run or input is damaged.
"""

import argparse

from tsrecon.cli.saving import add_backup_file, copy_and_check


def configure(parser: argparse.ArgumentParser) -> None:
    add_backup_file(parser, "the .zip to write")


def run(args: argparse.Namespace) -> int:
    from tsrecon.store.backup import back_up

    return copy_and_check(back_up, args.file, "Backed up {runs} to {file}.")
