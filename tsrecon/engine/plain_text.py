"""Tables as plain text, with users' text made harmless."""

import re
from collections.abc import Sequence


def printable(text: str) -> str:
    """The text with control characters spelled out, so that a file's content cannot drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def table(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """The rows in aligned columns: the first `left` of them to the left, and the others to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[at]) if at < left else cell.rjust(widths[at]) for at, cell in enumerate(row)
        ).rstrip()
        for row in cells
    )
