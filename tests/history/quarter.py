"""A quarter of nightly files for three vendors, with planted faults."""

from datetime import date, timedelta

import numpy as np

FIRST, LAST = date(2025, 1, 2), date(2025, 3, 31)
# From the New York Stock Exchange's own notices. That leaves 60 open days.
CLOSED = {"2025-01-09", "2025-01-20", "2025-02-17"}
INCIDENT, RELAPSE = ["2025-02-13", "2025-02-14", "2025-02-18"], "2025-03-04"
ABSENT, TENFOLD, ONE_TICK = "2025-01-28", "2025-03-19", "2025-03-26"
LATE_NS = dict.fromkeys([*INCIDENT, RELAPSE], 8_000_000) | {TENFOLD: 3_000_000}
"""bravo is usually 300 µs late. On `ONE_TICK` one of its ticks is 2 ms late, and on `ABSENT` charlie sends nothing."""
_MIDNIGHT = date(1970, 1, 1)


def open_days():
    days = (FIRST + timedelta(offset) for offset in range((LAST - FIRST).days + 1))
    return [str(day) for day in days if day.weekday() < 5 and str(day) not in CLOSED]


def write_day(folder, day, vendor, skew_ns, events=120):
    number = (date.fromisoformat(day) - _MIDNIGHT).days
    opening_ns = (number * 86_400 + 52_200) * 10**9
    stamps = opening_ns + np.cumsum(np.random.default_rng(number).integers(10**8, 10**9, events)) + skew_ns
    stamps += np.random.default_rng([number, *vendor.encode()]).integers(-20_000, 20_000, events)
    stamps[50] += 1_700_000 * ((vendor, day) == ("bravo", ONE_TICK))
    rows = "".join(f"{ns},X,{key}\n" for key, ns in enumerate(stamps))
    (folder / f"{vendor}_{day}.csv").write_text(f"timestamp,symbol,trade_id\n{rows}")


def write_quarter(folder):
    for day in open_days():
        for vendor, skew_ns in {"alpha": 0, "bravo": LATE_NS.get(day, 300_000), "charlie": 150_000}.items():
            if (vendor, day) != ("charlie", ABSENT):
                write_day(folder, day, vendor, skew_ns)
    inputs = [f"{vendor}={vendor}_{{date}}.csv" for vendor in ("alpha", "bravo", "charlie")]
    (folder / "nightly.toml").write_text(
        f'inputs = {inputs}\n[batch]\nfrom = {FIRST}\nto = {LAST}\ncalendar = "XNYS"\n'
    )
    return folder / "nightly.toml"
