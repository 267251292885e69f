"""Check an evidence pack and, given its input files, compute its result again.

Exit status: 0 all is confirmed as far as the inputs given allow, 1 something differs or the key given did not sign
it, 2 the check could not be made, 3 a figure or a member could not be confirmed, as when a rule or a library has
changed since.
"""

import argparse
from pathlib import Path

from tsrecon.cli import FAIL, INCONCLUSIVE, PASS
from tsrecon.cli.options import add_reports
from tsrecon.cli.saving import add_data_dir
from tsrecon.cli.terminal import printable, progress_bar
from tsrecon.feeds.sources import FileSource, gather_sources


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pack", type=Path, metavar="PACK", help="an evidence pack, .zip")
    parser.add_argument("files", nargs="*", metavar="FILE", help="its input files, under any names and in any order")
    parser.add_argument("--key", type=Path, metavar="FILE", help="the public key that must have signed it, as PEM")
    add_data_dir(parser)
    add_reports(parser, "write a fresh .html, .pdf, .xlsx, .json or .zip from the result as computed again")


def run(args: argparse.Namespace) -> int:
    from tsrecon.evidence.verify import DIFFERS, UNCONFIRMED, VERIFIED, verify_pack
    from tsrecon.export.pack.signing import PublicKey, TrustedKey

    key = args.key and TrustedKey(PublicKey.from_pem(args.key.read_bytes(), str(args.key)), f"the key in {args.key}")
    inputs = gather_sources(args.files) if args.files else []
    with progress_bar() as progress:
        found = verify_pack(FileSource(str(args.pack), args.pack), inputs, progress, reports=args.report, key=key)
    print(printable(found.headline))
    for title, lines in found.lists().items():
        print(f"\n{title}", *(f"  {printable(line)}" for line in lines), sep="\n")
    return {VERIFIED: PASS, DIFFERS: FAIL, UNCONFIRMED: INCONCLUSIVE}[found.outcome]
