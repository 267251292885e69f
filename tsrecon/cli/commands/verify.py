"""Check an evidence pack and, given its input files, compute its result again.

Exits 0 if all that was checked holds, 1 if something differs, and 2 if the check could not be made, which includes
other versions of tsrecon or of the time zone database giving other figures.
"""

import argparse
from pathlib import Path

from tsrecon.cli import COULD_NOT_RUN, FAIL, PASS
from tsrecon.cli.terminal import printable, progress_bar
from tsrecon.feeds.sources import Source, gather_sources


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pack", type=Path, metavar="PACK", help="an evidence pack, .zip")
    parser.add_argument("files", nargs="*", metavar="FILE", help="its input files, under any names and in any order")


def run(args: argparse.Namespace) -> int:
    from tsrecon.export.pack.verify import DIFFERS, VERIFIED, verify_pack

    inputs = gather_sources(args.files) if args.files else []
    with progress_bar() as progress:
        found = verify_pack(Source(str(args.pack), args.pack), inputs, progress)
    print(printable(found.headline))
    for title, lines in found.lists().items():
        print(f"\n{title}", *(f"  {printable(line)}" for line in lines), sep="\n")
    return {VERIFIED: PASS, DIFFERS: FAIL}.get(found.outcome, COULD_NOT_RUN)
