"""The SQLite file: its format, and transactions that happen whole or not at all."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from tsrecon.errors import TsreconError

STORE_FORMAT = 3
DATABASE_NAME = "runs.sqlite"

_WAIT_SECONDS = 120
# The long columns come last, so that listing the runs does not read them.
_FIRST_SCHEMA = (
    """CREATE TABLE runs (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, title TEXT NOT NULL, day TEXT NOT NULL,
        verdict TEXT NOT NULL, result_hash TEXT NOT NULL, supersedes TEXT UNIQUE REFERENCES runs (id),
        lineage TEXT, slot TEXT, job TEXT, outline TEXT NOT NULL,
        versions TEXT NOT NULL, recipe TEXT NOT NULL, result TEXT NOT NULL, document TEXT NOT NULL)""",
    """CREATE TABLE inputs (
        run TEXT NOT NULL REFERENCES runs (id), sha256 TEXT NOT NULL, held INTEGER NOT NULL,
        PRIMARY KEY (run, sha256))""",
    """CREATE TABLE trail (
        run TEXT NOT NULL REFERENCES runs (id), position INTEGER NOT NULL, entry TEXT NOT NULL,
        PRIMARY KEY (run, position))""",
    *(
        f"CREATE TRIGGER no_{change}_of_{table} BEFORE {change} ON {table} "
        f"BEGIN SELECT RAISE(ABORT, 'the table {table} is append-only'); END"
        for table in ("runs", "trail")
        for change in ("update", "delete")
    ),
)
# What takes a store to each format from the one before. A reader needs none of it, so only a writer migrates.
_MIGRATIONS = {
    1: _FIRST_SCHEMA,
    2: ("CREATE TABLE notified (subject TEXT PRIMARY KEY)",),
    3: (
        """CREATE TABLE gaps (
            batch_file TEXT NOT NULL, title TEXT NOT NULL, day TEXT NOT NULL, is_closed INTEGER NOT NULL,
            reason TEXT NOT NULL, PRIMARY KEY (batch_file, title, day))""",
        *(f"CREATE INDEX runs_by_{column} ON runs ({column})" for column in ("day", "result_hash")),
    ),
}


class StoreError(TsreconError):
    """The saved runs cannot be read or changed as asked."""


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """A connection with one consistent view. A folder with no store reads as empty, and is left as it is."""
    path = folder / DATABASE_NAME
    with explained(folder):
        if path.exists():
            with closing(_connect(path)) as database:
                database.execute("BEGIN")
                if _format_of(database, folder):
                    yield database
                    return
        with closing(_connect(":memory:")) as database:
            _migrate(database, 0)
            yield database


@contextmanager
def changing(folder: Path) -> Iterator[sqlite3.Connection]:
    """A transaction, for one writer at a time across processes. An error leaves everything as it was."""
    path = folder / DATABASE_NAME
    with explained(folder):
        make_private_folder(folder)
        with closing(_connect(path)) as database:
            database.execute("BEGIN IMMEDIATE")
            if not (found := _format_of(database, folder)):
                path.chmod(0o600)
            _migrate(database, found)
            yield database
            database.execute("COMMIT")


@contextmanager
def taking_turns(folder: Path, name: str) -> Iterator[None]:
    """A lock across processes for the work called `name`. It holds up no save, and a killed process drops it."""
    with ExitStack() as stack:
        with explained(folder):
            make_private_folder(folder)
            lock = stack.enter_context(closing(_connect(folder / f"{name}.lock")))
            lock.execute("PRAGMA journal_mode = MEMORY")
            lock.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turn an error of SQLite or of the disk into a `StoreError` that says what to do."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise StoreError(
            f"The saved runs in {folder} cannot be read or written ({cause}). Check the disk's free space and the "
            "folder's permissions, or restore a backup."
        ) from error


def has_table(database: sqlite3.Connection, name: str) -> bool:
    """Whether a table exists. A store that nobody has written to since an upgrade lacks the newer ones."""
    return database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone() is not None


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
    database.row_factory = sqlite3.Row
    database.execute("PRAGMA foreign_keys = ON")
    database.execute("PRAGMA synchronous = EXTRA")
    return database


def _format_of(database: sqlite3.Connection, folder: Path) -> int:
    """The store's format, or 0 for a file that holds none yet. A newer one is refused."""
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found > STORE_FORMAT:
        raise StoreError(
            f"The saved runs in {folder} have format {found}, from a newer tsrecon; this one reads format "
            f"{STORE_FORMAT}. Nothing was changed. Upgrade tsrecon."
        )
    return found


def _migrate(database: sqlite3.Connection, found: int) -> None:
    for number in range(found + 1, STORE_FORMAT + 1):
        for statement in _MIGRATIONS[number]:
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {number}")
