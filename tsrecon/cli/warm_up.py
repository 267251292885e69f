"""Compile the kernels in other processes, ahead of the audit that needs them.

numba compiles one kernel at a time in a process, and keeps each in a cache on disk. So other processes audit a few
made-up ticks, and each compiles the kernels that nobody has claimed yet and interprets the rest.
"""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from tsrecon.engine import buckets
from tsrecon.engine.kernels import before_compiling, compiling
from tsrecon.engine.workers import thread_count

MAX_PROCESSES = 3
"""More would wait on the largest kernel."""


@contextmanager
def sharing_the_compiling() -> Iterator[None]:
    """Let other processes help with any kernels that the block has to compile.

    Nothing is started unless a kernel has to be compiled, and whatever is started ends with the block.
    """
    lock = threading.Lock()
    with ExitStack() as stack:

        @cache
        def claims() -> str:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tsrecon-", ignore_cleanup_errors=True))
            for _ in range(min(thread_count() - 1, MAX_PROCESSES)):
                stack.callback(stack.enter_context(start_warm_up(folder)).kill)
            return folder

        def claim(kernel: str) -> None:
            with lock, suppress(OSError):
                _claim(Path(claims()), kernel)

        with before_compiling(claim):
            yield


def start_warm_up(*claims: str) -> "subprocess.Popen[bytes]":
    """Start a process that fills the kernel cache.

    Without a folder of claims it compiles every kernel that it meets.
    """
    quiet = subprocess.DEVNULL
    return subprocess.Popen([sys.executable, "-P", "-m", __name__, *claims], stdin=quiet, stdout=quiet, stderr=quiet)


def _claim(folder: Path, kernel: str) -> bool:
    try:
        (folder / kernel).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _made_up_feed(vendor: int) -> bytes:
    """A CSV feed that needs the kernels that real ones need: it has a loss, a duplicate and a late tick."""
    rows = ["timestamp,symbol,trade_id,price,size"]
    for event in [*range(vendor, 600), 500]:
        ns = 1_700_000_000_000_000_000 + 1_000_003_717 * event + vendor * (event**2 % 99_991)
        rows.append(f"{ns},{'AB'[event % 2]},{event},{100 + event % 7}.25,{1 + event**2 % 997}")
    return "\n".join([*rows, ""]).encode()


def warm_up(claims: str | None = None) -> None:
    from tsrecon.feeds.sources.memory import MemorySource
    from tsrecon.report import reconcile

    feeds = [MemorySource(f"{name}.csv", data=_made_up_feed(code)) for code, name in enumerate("abc")]
    with compiling(cache(partial(_claim, Path(claims))) if claims else True):
        report = reconcile(feeds)
        buckets.warm_up()
        # The audit that is waiting may need none of the rest.
        if claims and hasattr(os, "nice"):
            os.nice(19)
        report.revised(match="content")
        # The grammar of written instants comes late. It is the largest kernel, and an audit meets it early.
        reconcile(
            [MemorySource("a.csv", data=b"timestamp\n2024-03-01T14:30:00.000001Z\n2024-03-01T14:30:01.000002Z\n")]
        )
        report.tape.source_row(0)
        # The dashboard's controls must answer at once, the first time too.
        report.league.breakdown("symbol")
        report.basis.totals()


if __name__ == "__main__":
    warm_up(*sys.argv[1:])
