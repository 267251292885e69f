"""Plain text for a terminal: tables, a progress bar, and users' text made harmless."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from tsrecon.engine.plain_text import printable, table

__all__ = ["printable", "progress_bar", "table"]

_QUIET_SECONDS = 1.0


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None] | None]:
    """A bar on standard error, if that is a terminal and once the work has gone on for a moment."""
    started = time.monotonic()
    bars: list[Any] = []
    with ExitStack() as stack:

        def show(stage: str, share: float) -> None:
            if not bars and time.monotonic() - started > _QUIET_SECONDS:
                from tqdm import tqdm

                bars.append(stack.enter_context(tqdm(total=100, leave=False, bar_format="{l_bar}{bar}| {elapsed}")))
            for bar in bars:
                bar.n = int(100 * share)
                bar.set_description(stage)

        yield show if sys.stderr.isatty() else None
