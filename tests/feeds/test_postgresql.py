"""A real PostgreSQL, read through ADBC as the manual says."""

import os
import shutil
import subprocess
import tempfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from adbc_driver_postgresql import dbapi

from tests.feeds.helpers import read, stamps
from tests.tools import program
from tsrecon import reconcile
from tsrecon.tape.rows import tick_rows

OPEN_NS = 1_741_012_200 * 10**9
TRADES = """
    select timestamptz '2025-03-03 14:30:00+00' + n * interval '1.000001 s' as "timestamp", 'IBM'::char(6) as symbol,
        (500 + n)::numeric as trade_id, (100.0001 + n)::numeric(12, 4) as price, 0.000000001 * n as size {}
    from generate_series(1, 30) n
"""
OTHERS = """, gen_random_uuid() as session, '{"a": 1}'::jsonb as extra, array[1.5, 2] as levels, 'NaN'::numeric as rate,
    interval '1 month' as tenor, '\\xff00'::bytea as raw, inet '10.0.0.1' as peer, 'infinity'::date as expiry,
    point(1, 2) as place, 1.5::money as fee, timetz '10:00+05:30' as opens, int4range(1, 3) as lots"""


@pytest.fixture(scope="module")
def connection():
    """The server listens on a socket in a private folder alone. It will not run as root."""
    programs = Path(program("pg_ctl")).parent
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(name, *words):
            command = [programs / name, "-D", Path(folder, "data"), *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "--auth=trust", "--username=ann")
        run("pg_ctl", "start", "--wait", "-l", Path(folder, "log"), "-o", f"-k {folder} -h '' -F")
        try:
            with dbapi.connect(f"postgresql://ann@/postgres?host={folder}") as connected:
                yield connected
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def query(connection, text, take=read):
    with connection.cursor() as cursor:
        cursor.execute(text)
        return take({"desk": cursor.fetch_record_batch()})


@pytest.mark.parametrize("others", ["", OTHERS], ids=["alone", "beside every other type"])
def test_numeric_columns_are_read_exactly(connection, others):
    tape = query(connection, TRADES.format(others))
    columns = ("timestamp_ns", "price", "size", "event_key", "symbol")
    ticks, numbers = tick_rows(tape, np.arange(30), columns).to_pandas(), range(1, 31)
    assert ticks["timestamp_ns"].tolist() == [OPEN_NS + n * 1_000_001_000 for n in numbers]
    assert list(map(Decimal, ticks["price"])) == [Decimal("100.0001") + n for n in numbers]
    assert list(map(Decimal, ticks["size"])) == [Decimal("1e-9") * n for n in numbers]
    assert (ticks["event_key"].tolist(), set(ticks["symbol"])) == ([str(500 + n) for n in numbers], {"IBM"})
    assert query(connection, TRADES.format(others), reconcile).verdict == "pass"


def test_nanoseconds_in_a_numeric_column_keep_every_digit(connection):
    tape = query(
        connection, f"select ({OPEN_NS} + n)::numeric / 1000000000::numeric(30, 9) as time from generate_series(1, 3) n"
    )
    assert stamps(tape) == [OPEN_NS + n for n in (1, 2, 3)]


def test_a_query_that_fails_midway_gives_no_report(connection):
    with pytest.raises(Exception, match="division by zero"):
        query(connection, f"select {OPEN_NS} + 1 / (5000 - n) as time from generate_series(1, 9000) n")
    connection.rollback()
