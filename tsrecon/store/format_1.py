"""What a run of format 1 lacks, worked out from its stored result and charts.

Its record is sealed by its trail, so it is migrated as it is read and never rewritten. The words that are looked for
here are those that format 1 wrote, and cannot change.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from tsrecon.store.outline import outline_of

# What the chart "What a vendor delivers over time" says of each of its bins.
_BIN = re.compile(r"([\d,]+) ticks? from (\d{4}-\d\d-\d\d) ")


def outline_and_day(result_json: str, document_json: str) -> tuple[dict[str, Any], str]:
    """A run's outline, and the day of most of its ticks. Format 1 stored that of the earliest."""
    result = json.loads(result_json)
    figures = [figure for section in json.loads(document_json)["charts"] for figure in section["figures"]]
    return outline_of(result, _symbols(figures)), _bulk_day(result, figures)


def _bulk_day(result: Mapping[str, Any], figures: list[dict[str, Any]]) -> str:
    ends = sorted({feed[end][:10] for feed in result["feeds"] for end in ("first", "last") if feed[end]})
    ticks = Counter[str]()
    for text in (text for figure in figures for series in figure.get("series", ()) for text in series["hover"]):
        if found := _BIN.match(text):
            ticks[found[2]] += int(found[1].replace(",", ""))
    busiest = max(sorted(ticks), key=ticks.__getitem__, default="")
    # A stray stamp makes the bins wide, and the busiest one may then start some days before its ticks.
    return next((day for day in ends if day >= busiest), "")


def _symbols(figures: list[dict[str, Any]]) -> set[str]:
    """The run's symbols, or none if they are not all known. Format 1 named only those of its examples."""
    named = set(_cells(figures, "The widest skews", "Symbol"))
    counts = [count for count in _cells(figures, "What each vendor's files cover", "Symbols") if isinstance(count, int)]
    return named if len(named) >= max(counts, default=0) else set()


def _cells(figures: list[dict[str, Any]], title: str, column: str) -> Iterator[Any]:
    for table in figures:
        if table["title"].startswith(title) and column in table.get("columns", ()):
            yield from (row[table["columns"].index(column)] for row in table["rows"])
