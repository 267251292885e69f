"""Print the public key with which this data folder signs evidence packs, as PEM.

The first use makes the key. Give what is printed to an auditor, apart from any pack, for `tsrecon verify --key`.
"""

import argparse

from tsrecon.cli import PASS
from tsrecon.cli.saving import add_data_dir


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_dir(parser)


def run(args: argparse.Namespace) -> int:
    from tsrecon.export.pack.signing import Signer

    print(Signer().public.pem, end="")
    return PASS
