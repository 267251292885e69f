"""Plain text for a terminal: tables, a progress bar, and users' text made harmless."""

import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

_QUIET_SECONDS = 1.0


def printable(text: str) -> str:
    """Control characters spelled out, so that a file's content cannot drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def table(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first `left` columns are aligned to the left, and the others to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[at]) if at < left else cell.rjust(widths[at]) for at, cell in enumerate(row)
        ).rstrip()
        for row in cells
    )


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
