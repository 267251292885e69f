"""Copy the sample feeds and their settings into a folder."""

import argparse
import shlex
import shutil
from pathlib import Path

from tsrecon.cli import PASS
from tsrecon.cli.terminal import printable
from tsrecon.errors import TsreconError
from tsrecon.settings.samples import samples_folder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="where to put them; it is made if need be")


def run(args: argparse.Namespace) -> int:
    samples = samples_folder()
    originals = (path for path in sorted(samples.rglob("*")) if path.is_file() and path.suffix not in (".py", ".pyc"))
    copies = {args.folder / path.relative_to(samples): path for path in originals}
    for copy, original in copies.items():
        if copy.exists() and copy.read_bytes() != original.read_bytes():
            raise TsreconError(f"{copy} exists and is not the sample of that name. Choose another folder.")
    for copy, original in copies.items():
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)
    settings = printable(shlex.quote(str(args.folder / "settings.toml")))
    print(f"Copied {len(copies)} files. Audit them with:\n  tsrecon audit --settings {settings}")
    return PASS
