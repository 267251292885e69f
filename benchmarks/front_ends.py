"""Time one audit through the library, `batch` and the dashboard, each against the command line.

Run from the project's root: python -m benchmarks.front_ends FOLDER

FOLDER holds one CSV file for each vendor. The library and the commands are timed as whole processes. `batch` saves its
run, so it is also compared with `audit --save`. The dashboard is timed in Chromium, on a server that has audited
nothing yet: from a click on Audit until the Overview opens, and until its charts are drawn. Each time is a median.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import click, enter, serving, settle

DAY = "2023-11-14"
"""That of the generated feeds."""
_LIBRARY = "import sys, tsrecon; print(tsrecon.reconcile(sys.argv[1:]).to_json())"
_UNTIL_OVERVIEW = """async () => {
    while (!document.title.startsWith("Overview")) await new Promise(requestAnimationFrame);
}"""
_WARM_UP_SECONDS = 5
"""The warm-up process that starts with the server should have ended, as it has once a user has chosen files."""


def process_seconds(*words: object) -> float:
    started = time.perf_counter()
    ended = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True, check=False)
    if ended.returncode not in (0, 1, 3) or not ended.stdout:
        sys.exit(f"could not run {words}: {ended.stderr or ended.stdout}")
    return time.perf_counter() - started


def audit_seconds(files: list[Path], scratch: Path, *options: str) -> float:
    return process_seconds("-m", "tsrecon", "audit", *files, "--json", "--data-dir", scratch, *options)


def library_seconds(files: list[Path], _scratch: Path) -> float:
    return process_seconds("-c", _LIBRARY, *files)


def batch_seconds(files: list[Path], scratch: Path, *options: str) -> float:
    (scratch / DAY).symlink_to(files[0].parent)
    inputs = [f"{file.stem}={{date}}/{file.name}" for file in files]
    (scratch / "batch.toml").write_text(f"inputs = {json.dumps(inputs)}")
    words = ["batch", scratch / "batch.toml", "--from", DAY, "--data-dir", scratch / "runs", *options]
    return process_seconds("-m", "tsrecon", *words)


def dashboard_seconds(files: list[Path], scratch: Path, *, until_drawn: bool) -> float:
    with serving(scratch, "--folder", files[0].parent) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        main = page.get_by_test_id("stMain")
        page.goto(url)
        main.get_by_text("Pick on the server", exact=True).click()
        enter(page, "Or a pattern, from this folder", "*.csv")
        click(page, main.get_by_text("Add", exact=True).first)
        expect(page.get_by_text("ready.")).to_be_visible()
        time.sleep(_WARM_UP_SECONDS)
        started = time.perf_counter()
        main.get_by_text("Audit", exact=True).first.click()
        page.evaluate(_UNTIL_OVERVIEW)
        if until_drawn:
            settle(page)
        return time.perf_counter() - started


WAYS: dict[str, Callable[[list[Path], Path], float]] = {
    "audit": audit_seconds,
    "library": library_seconds,
    "audit --save": lambda files, scratch: audit_seconds(files, scratch, "--save"),
    "batch": batch_seconds,
    "batch --without-inputs": lambda files, scratch: batch_seconds(files, scratch, "--without-inputs"),
    "dashboard": partial(dashboard_seconds, until_drawn=False),
    "dashboard, drawn": partial(dashboard_seconds, until_drawn=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS), help="compared with the first")
    args = parser.parse_args()
    expect.set_options(timeout=600_000)
    files = sorted(args.folder.absolute().glob("*.csv"))

    def seconds(way: str) -> float:
        with tempfile.TemporaryDirectory() as scratch:
            return WAYS[way](files, Path(scratch))

    seconds("audit")  # Compiles the kernels, and reads the files into the page cache.
    rounds = [{way: seconds(way) for way in args.ways} for _ in range(args.rounds)]
    medians = {way: median(each[way] for each in rounds) for way in args.ways}
    for way, own in medians.items():
        bases = [args.ways[0], *(["audit --save"] if way == "batch" and "audit --save" in medians else [])]
        print(f"{way}: {own:.2f} s", *(f"{own / medians[base]:.2f}× the time of {base}" for base in bases), sep="; ")


if __name__ == "__main__":
    main()
