"""Days with planted changes, and what History draws of them."""

from datetime import timedelta

import numpy as np

from tests.store.tools import FIRST_DAY, OPEN_NS
from tsrecon.cli import main
from tsrecon.history.jobs import jobs_of
from tsrecon.history.trends import TrendView, trends

SKEWS_NS = {"alpha": 0, "bravo": 350_000, "charlie": 800_000}


def write_eight_days(folder, vendors=("alpha", "bravo", "charlie")):
    """On 7 March bravo is 4 ms late, on the 9th the last vendor dies, and on the 10th alpha cuts its stamps to ms."""
    chance = np.random.default_rng(5)
    for number in range(8):
        day = FIRST_DAY + timedelta(number)
        events = OPEN_NS + number * 86_400 * 10**9 + np.cumsum(chance.integers(10**8, 10**9, chance.integers(500, 700)))
        for vendor in vendors:
            skew_ns = 4_000_000 if (vendor, day.day) == ("bravo", 7) else SKEWS_NS[vendor]
            stamps = events + int(skew_ns * chance.uniform(0.93, 1.07)) + chance.integers(-50_000, 50_000, len(events))
            step_ns = 10**6 if (vendor, day.day) == ("alpha", 10) else 1000
            stamps = stamps[: 150 if (vendor, day.day) == (vendors[-1], 9) else None] // step_ns * step_ns
            rows = "".join(f"{ns},SECRETSYMBOL,{key}\n" for key, ns in enumerate(stamps))
            (folder / f"{vendor}_{day}.csv").write_text(f"timestamp,symbol,trade_id\n{rows}")
    inputs = [f"{vendor}={vendor}_{{date}}.csv" for vendor in vendors]
    (folder / "nightly.toml").write_text(f"inputs = {inputs}\n[batch]\nfrom = 2025-03-03\nto = 2025-03-10\n")
    return folder / "nightly.toml"


def batch(settings, *more):
    return main(["batch", str(settings), *map(str, more)])


def watched(store):
    job = jobs_of(store.runs())[0]
    return list(map(job.watch.of, job.runs))


def dots(store, title, vendor):
    job = jobs_of(store.runs())[0]
    section = trends(watched(store), TrendView(job.vendors, "alpha", {}))
    (plot,) = (plot for plot in section.figures if plot.title == title)
    (series,) = (each for each in plot.series if (each.name, each.kind) == (vendor, "points"))
    return list(zip(series.x, series.y, strict=True))
