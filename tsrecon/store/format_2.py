"""What the outline of a run of format 2 lacks, taken from its stored result. It is migrated as it is read."""

import json
import sqlite3
from typing import Any

from tsrecon.store.outline import pair_outlines


def lacks_extremes(outline: dict[str, Any]) -> bool:
    return any("max_ns" not in pair for pair in outline["pairs"])


def pairs_with_extremes(database: sqlite3.Connection, run_id: str) -> list[dict[str, Any]]:
    """SQLite picks the pairs out of a result several times faster than Python reads the whole."""
    (pairs,) = database.execute("SELECT json_extract(result, '$.pairs') FROM runs WHERE id = ?", [run_id]).fetchone()
    return pair_outlines(json.loads(pairs))
