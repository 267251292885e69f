"""A process that saves runs until it is stopped. It forks for each trial, so that imports are paid for once."""

import itertools
import os
import random
import resource
import signal
import sqlite3
import sys
import time
from dataclasses import replace

from tests.store.tools import ANALYST, audited
from tsrecon.feeds.sources import MemorySource
from tsrecon.store.database import StoreError, changing
from tsrecon.store.record import RunRecord
from tsrecon.store.saved import Store


def save(record, title, size=100_000):
    source = MemorySource("input", title.encode().ljust(size))
    Store().keep(replace(record, title=title), {source.sha256: source}, ANALYST)


def kill_savers(record):
    """Prints each save as it is confirmed. The kill falls at a random point of a save, however slow the machine is."""
    chance = random.Random(6)
    for trial in range(50):
        hear, tell = os.pipe()
        if not (child := os.fork()):
            for number in itertools.count():
                started = time.monotonic()
                save(record, f"{trial}.{number}")
                os.write(1, f"{trial}.{number}\n".encode())
                os.write(tell, f"{time.monotonic() - started:20.9f}".encode())
        os.close(tell)
        time.sleep(chance.random() * float(os.read(hear, 20)))
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(hear)


def kill_migrations(record):
    """Kills a writer before each statement of its migration in turn, the commit too. Prints how many it killed."""
    connect = sqlite3.connect
    for fatal in itertools.count():
        if not (child := os.fork()):
            statements = itertools.count()

            def before(statement, fatal=fatal, statements=statements):
                if next(statements) == fatal:
                    os.kill(os.getpid(), signal.SIGKILL)
                if statement == "COMMIT":
                    os._exit(0)

            def traced(*args, **options):
                database = connect(*args, **options)
                # With so small a cache, the changes reach the file before the commit does.
                database.execute("PRAGMA cache_size = 1")
                database.set_trace_callback(before)
                return database

            sqlite3.connect = traced
            with changing(Store().folder):
                pass
        if not os.waitpid(child, 0)[1]:
            return print(fatal)


def fill_disk(record, limit, size):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    try:
        save(replace(record, document=record.document + " " * 100_000), "no room", size)
    except StoreError as error:
        print(error)


def save_at_once(record):
    hear, tell = os.pipe()
    for saver in range(8):
        if not os.fork():
            os.close(tell)
            os.read(hear, 1)
            for number in range(3):
                save(record, f"{saver}.{number}")
            os._exit(0)
    os.close(tell)
    sys.exit(any([os.wait()[1] for _ in range(8)]))  # noqa: C419


if __name__ == "__main__":
    globals()[sys.argv[1]](RunRecord.of(audited()), *map(int, sys.argv[2:]))
