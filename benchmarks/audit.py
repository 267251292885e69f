"""Race `tsrecon audit` against hand-written scripts, as whole processes, on generated feeds with known truth.

Run from the project's root: python -m benchmarks.audit SCRIPTS

SCRIPTS is the folder that holds `make_feeds.py`, `race.py` and the scripts to beat.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.typed_parquet import adapted_scripts, type_the_stamps

WORK = {
    "1k": ("--ticks 1000", "pandas"),
    "10m": ("", "polars,duckdb,pandas"),
    "30m": ("--ticks 30000000", "polars,duckdb"),
    "text-keys": ("--keys text", "polars"),
    "parquet": ("--format parquet", "polars"),
    "typed-parquet": ("--format parquet", "polars"),
    "gzip": ("--format csv.gz", "polars"),
    "one-symbol": ("--symbols 1", "polars"),
    "50k-symbols": ("--symbols 50000", "polars"),
    "8-vendors": ("--vendors 8", "polars"),
    "200m": ("--ticks 200000000", ""),
}


def race(scripts: Path, folder: Path, rivals: str, runs: int) -> dict[str, dict[str, float]]:
    who = ",".join(filter(None, ["tsrecon", rivals]))
    tsrecon = shlex.join([sys.executable, "-m", "tsrecon"])
    command = [sys.executable, str(scripts / "race.py"), str(folder), "--who", who, "--tsrecon", tsrecon]
    return json.loads(subprocess.check_output([*command, "--runs", str(runs), "--json"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", type=Path, metavar="SCRIPTS")
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--seed", default="1")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the feeds here, and use them again")
    parser.add_argument("--rivals", metavar="NAMES", help="race only these scripts, such as polars")
    args = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in args.work:
        options, rivals = WORK[name]
        is_typed = name == "typed-parquet"
        with tempfile.TemporaryDirectory() as scratch:
            folder = (args.keep or Path(scratch)) / f"{name}-{args.seed}"
            if not (folder / "truth.json").exists():
                maker = [sys.executable, str(args.scripts / "make_feeds.py"), str(folder), "--seed", args.seed]
                subprocess.run([*maker, *options.split()], check=True)
                if is_typed:
                    type_the_stamps(folder)
            scripts = adapted_scripts(args.scripts, Path(scratch, "scripts")) if is_typed else args.scripts
            if name not in ("1k", "200m"):
                race(scripts, folder, "", 1)  # Compiles the kernels, and reads the files into the page cache.
            results = race(scripts, folder, args.rivals or rivals, 1 if name == "200m" else args.runs)
        own = results.pop("tsrecon")
        ratios = (
            f"; {other['seconds'] / own['seconds']:.2f}× {rival} ({other['peak_mib']:.0f} MiB)"
            for rival, other in results.items()
        )
        print(f"{name}: {own['seconds']:.2f} s, {own['peak_mib']:.0f} MiB{''.join(ratios)}", flush=True)


if __name__ == "__main__":
    main()
