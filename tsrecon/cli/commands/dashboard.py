"""Start the dashboard, on this machine only unless a team signs in."""

import argparse
import os
import sys
from pathlib import Path

from tsrecon.cli.warm_up import start_warm_up
from tsrecon.errors import SettingError
from tsrecon.settings.places import DATA_DIR_VARIABLE, data_dir
from tsrecon.settings.samples import samples_folder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="default: 8501, or the next that is free")
    parser.add_argument("--data-dir", type=Path, metavar="DIR", help="where saved runs and profiles live")
    parser.add_argument("--folder", type=Path, metavar="DIR", help="a folder on this machine to pick large files from")
    parser.add_argument("--address", default="127.0.0.1", help="where to listen; beyond loopback it needs a team file")
    parser.add_argument("--team", type=Path, metavar="FILE", help="who may sign in (default: team.toml in --data-dir)")


def run(args: argparse.Namespace) -> int:
    from tsrecon.ui.access import refuse_open_listening
    from tsrecon.ui.team import TEAM_VARIABLE

    if args.port is not None and not 0 < args.port < 2**16:
        raise SettingError(f"--port: {args.port} is not from 1 to 65535.")
    if args.folder and not args.folder.is_dir():
        raise SettingError(f"--folder: there is no folder {args.folder}.")
    for variable, path in {
        "TSRECON_FOLDER": args.folder,
        TEAM_VARIABLE: args.team,
    }.items():
        if path:
            os.environ[variable] = str(path.absolute())
    refuse_open_listening(args.address)
    options = [f"--server.address={args.address}", *([f"--server.port={args.port}"] if args.port else [])]
    # A fresh process reads the configuration beside app.py before any other. -P keeps this folder off its import path.
    app = samples_folder().with_name("app.py")
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(app), *options]
    start_warm_up()
    os.execve(sys.executable, command, os.environ | {DATA_DIR_VARIABLE: str(data_dir())})
