"""The last row of a table, which may be a trailer, or a row that was cut short though its stamp still parses."""

import re
from collections.abc import Sequence

import numpy as np

from tsrecon.feeds.parse.scanning import ParsedChunk
from tsrecon.feeds.plan import Plan
from tsrecon.stamps import status

_COMPARED_ROWS = 100
_MIN_COMPARED_ROWS = 5
_TRIMMED_ZEROS = 3
"""Where zeros are trimmed from stamps, one in a thousand is this much shorter than a full one."""
_ROW_COUNT = re.compile(
    r"\W*(total )?((rows?|records?|lines?)( count)?\W+[\d,]+|[\d,]+ (rows?|records?|lines?)\b\D*)\W*", re.IGNORECASE
)
"""As a database's client ends its output: `(500 rows)`, `Total rows: 500`."""
_END_MARKER = re.compile(r"\D*(end|eof|trailer|done|complete)\D*|\W{2}\D*|\W\D*\W", re.IGNORECASE)


def mark_last_row(plan: Plan, chunks: Sequence[ParsedChunk]) -> None:
    stamps = chunks[-1].stamps
    statuses = stamps.statuses()
    if status.is_rejected(statuses[-1]) and _is_trailer(plan, chunks):
        statuses[-1] = status.NOT_DATA
    elif status.is_stamp(statuses[-1]) and _is_cut(plan, chunks):
        statuses[-1] = status.MALFORMED
    else:
        return
    stamps.update(None, statuses)


def _is_trailer(plan: Plan, chunks: Sequence[ParsedChunk]) -> bool:
    """Whether the last row is a trailer. A trailer's word in the place of a symbol is one if another row has it."""
    stamps = chunks[-1].stamps
    last = len(stamps.ns) - 1
    is_short, text = stamps.statuses()[last] == status.TOO_FEW_FIELDS, stamps.chunk.row_text(last)
    if is_short and _ROW_COUNT.fullmatch(text):
        return True
    word = stamps.place(last, [0])[1]
    # A short line that ends, and has no digit, was never a tick. Where a file was cut, its last line does not end.
    is_marker = is_short and not chunks[-1].is_open_ended and _END_MARKER.fullmatch(text)
    if not is_marker and (word not in plan.trailers or plan.clock.column == 0):
        return False
    return sum(int(parsed.stamps.chunk.cells([0], None)[0].is_in([word]).sum()) for parsed in chunks) == 1


def _is_cut(plan: Plan, chunks: Sequence[ParsedChunk]) -> bool:
    """Whether the file stops in its last stamp: there is no line end, and the stamp is shorter than those before."""
    if not chunks[-1].is_open_ended or len(plan.table.columns) - 1 != plan.clock.column:
        return False
    texts: list[str] = []
    for parsed in reversed(chunks):
        rows = np.flatnonzero(status.is_stamp(parsed.stamps.statuses()))[len(texts) - _COMPARED_ROWS :]
        texts = parsed.stamps.chunk.cells([plan.clock.column], rows)[0].texts() + texts
        if len(texts) == _COMPARED_ROWS:
            break
    *earlier, last = texts
    widths = set(map(len, earlier))
    # A whole number whose unit is inferred is judged by that unit.
    if len(earlier) < _MIN_COMPARED_ROWS or (not plan.clock.unit and all(map(str.isdigit, texts))):
        return False
    is_fixed_width = len(widths) == 1 and any(text.endswith("0") for text in earlier)
    return len(last) <= min(widths) - (1 if is_fixed_width else _TRIMMED_ZEROS)
