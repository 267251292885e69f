"""What the outline of a run of format 2 lacks, taken from its stored result. It is migrated as it is read."""

import sqlite3
from typing import Any

_LACKING = ("min_ns", "max_ns", "threshold_ns")
# SQLite picks these out of a result several times faster than Python reads the whole.
_OF_EACH_PAIR = f"""
    SELECT {", ".join(f"json_extract(pair.value, '$.{name}')" for name in _LACKING)}
    FROM runs, json_each(runs.result, '$.pairs') AS pair WHERE runs.id = ? ORDER BY pair.key"""


def lacks_extremes(outline: dict[str, Any]) -> bool:
    return any("max_ns" not in pair for pair in outline["pairs"])


def add_extremes(database: sqlite3.Connection, run_id: str, outline: dict[str, Any]) -> None:
    for pair, values in zip(outline["pairs"], database.execute(_OF_EACH_PAIR, [run_id]), strict=True):
        pair.update(zip(_LACKING, values, strict=True))
