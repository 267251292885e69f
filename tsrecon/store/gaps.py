"""The days for which a batch saved no run, and why: the market was closed, or the day could not run."""

import sqlite3
from dataclasses import astuple, dataclass

from tsrecon.store.database import has_table


@dataclass(frozen=True)
class Gap:
    """A day without a run. `batch_file` and `title` name the batch, and `reason` is the holiday or the error."""

    batch_file: str
    title: str
    day: str
    is_closed: bool
    reason: str


def list_gaps(database: sqlite3.Connection) -> list[Gap]:
    rows = database.execute("SELECT * FROM gaps ORDER BY day") if has_table(database, "gaps") else ()
    return [Gap(**{**row, "is_closed": bool(row["is_closed"])}) for row in rows]


def add_gap(database: sqlite3.Connection, gap: Gap) -> None:
    """Record a gap, in the place of any from an earlier attempt at that day."""
    database.execute("INSERT OR REPLACE INTO gaps VALUES (?, ?, ?, ?, ?)", astuple(gap))


def fill_gap(database: sqlite3.Connection, gap: Gap) -> None:
    database.execute(
        "DELETE FROM gaps WHERE (batch_file, title, day) = (?, ?, ?)", [gap.batch_file, gap.title, gap.day]
    )
