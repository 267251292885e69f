"""Time each export of a folder's CSV feeds against the audit itself: `python benchmarks/exports.py FOLDER`.

Each is a whole process, so an export's time includes its audit. Exits 1 if one takes 3 times the audit or more, or if
the HTML or the PDF is over its size.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAX_RATIO = 3
MAX_BYTES = {".html": 8_000_000, ".pdf": 2_000_000}


def timed(arguments: list[str], repeats: int) -> tuple[float, float]:
    """The least wall time and CPU time of some runs, in seconds."""
    runs = []
    for _ in range(repeats):
        started, before = time.perf_counter(), os.times()
        done = subprocess.run([sys.executable, "-m", "tsrecon", "audit", *arguments], capture_output=True, text=True)
        if done.returncode not in (0, 1):
            sys.exit(done.stderr)
        after = os.times()
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        runs.append((time.perf_counter() - started, cpu))
    return min(wall for wall, _ in runs), min(cpu for _, cpu in runs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    files = sorted(map(str, args.folder.glob("*.csv")))
    audit, audit_cpu = timed(files, args.repeats)
    print(f"audit   {audit:6.2f} s ({audit_cpu:.2f} s of CPU)")
    is_over = False
    with tempfile.TemporaryDirectory() as folder:
        for suffix in (".json", ".html", ".pdf", ".xlsx", ".zip"):
            path = Path(folder, f"report{suffix}")
            wall, cpu = timed([*files, "--report", str(path)], args.repeats)
            ratio, size = wall / audit, path.stat().st_size
            is_over |= ratio >= MAX_RATIO or size >= MAX_BYTES.get(suffix, size + 1)
            print(f"{suffix:6} {wall:7.2f} s ({cpu:.2f} s of CPU)  {ratio:4.1f} × the audit  {size / 1e6:6.2f} MB")
    return int(is_over)


if __name__ == "__main__":
    sys.exit(main())
