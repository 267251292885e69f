"""Each run's trail in the database. Entries are only ever added."""

import json
import sqlite3
import time
from dataclasses import asdict, dataclass

from tsrecon.export.signoff import SignOff, TrailEntry
from tsrecon.stamps.text import format_instant
from tsrecon.store.database import StoreError

DATED = "dated"
INPUTS_ADDED, INPUTS_REMOVED = "added inputs", "removed inputs"


@dataclass(frozen=True)
class Person:
    """Who did something. `authenticated` is True where the name came from a sign-in."""

    name: str
    authenticated: bool = False

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise StoreError("Give your name first: the trail records who did what.")
        # An invisible character would let the preparer pass for somebody else.
        if not "".join(self.name.split()).isprintable():
            raise StoreError(f"The name {self.name!r} holds an invisible character. Type it again.")


def read_trail(database: sqlite3.Connection, run_id: str) -> SignOff:
    result_hash, title = database.execute("SELECT result_hash, title FROM runs WHERE id = ?", [run_id]).fetchone()
    rows = database.execute("SELECT entry FROM trail WHERE run = ? ORDER BY position", [run_id])
    entries = tuple(TrailEntry(**json.loads(entry)) for (entry,) in rows)
    return SignOff(result_hash, entries, run_id=run_id, title=title)


def log(
    database: sqlite3.Connection, run_id: str, action: str, person: Person, subject: str = "", comment: str = ""
) -> None:
    now = format_instant(time.time_ns())
    trail = read_trail(database, run_id)
    entry = trail.extended(action, person.name.strip(), person.authenticated, now, subject, comment.strip()).entries[-1]
    database.execute("INSERT INTO trail VALUES (?, ?, ?)", [run_id, len(trail.entries), json.dumps(asdict(entry))])
