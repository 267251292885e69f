"""Months of daily figures with ordinary variation, Monday effects and planted changes.

`python -m tests.history.simulation MONTHS` prints the rates.
"""

import math
import random
import sys
from collections import Counter
from datetime import date, timedelta
from types import SimpleNamespace

from tsrecon.history.changes import Watch

KINDS = ("skew", "tail", "latency", "late", "lossy", "dead", "precision")
FIGURES = {
    "skew": "skew_median_ns",
    "tail": "skew_p99_ns",
    "latency": "latency_median_ns",
    "late": "late_share",
    "lossy": "missing_share",
    "dead": "missing_share",
    "precision": "precision_ns",
}


def weekdays(count):
    days = (date(2025, 3, 3) + timedelta(offset) for offset in range(2 * count))
    return [day for day in days if day.weekday() < 5][:count]


def vendor_habits(chance):
    """Each vendor's own level, and how much it varies: 4 to 12% from day to day, and up to 25% more on a Monday."""
    return SimpleNamespace(
        delay_ns=math.exp(chance.uniform(math.log(2e5), math.log(1e6))),
        variation=chance.uniform(0.04, 0.12),
        monday=chance.uniform(1, 1.25),
        late=chance.choice([0, 0.0005, 0.004]),
        lost=chance.choice([0, 0.0005, 0.003]),
    )


def vendor_day(chance, habits, is_monday, kind):
    def varied(value, variation):
        return value * chance.lognormvariate(0, variation) * (habits.monday if is_monday else 1)

    day = SimpleNamespace(
        delay_ns=varied(habits.delay_ns, habits.variation),
        tail_ns=varied(2 * habits.delay_ns, 0.2),
        late=varied(habits.late, 0.35),
        lost=varied(habits.lost, 0.35),
        grid_ns=1000,
        feed_delay_ns=0,
    )
    if kind == "skew":
        day.delay_ns += chance.uniform(2e6, 5e6)
    elif kind == "latency":
        day.feed_delay_ns = chance.uniform(2, 5) * habits.delay_ns
    elif kind == "tail":
        day.tail_ns += chance.uniform(5e6, 2e7)
    elif kind == "late":
        day.late += chance.uniform(0.02, 0.05)
    elif kind in ("lossy", "dead"):
        day.lost += chance.uniform(0.02, 0.05) if kind == "lossy" else chance.uniform(0.3, 0.9)
    elif kind == "precision":
        day.grid_ns, day.delay_ns = 10**6, day.delay_ns - 500_000
    return day


def outline(events, days, has_latency):
    def latency(day):
        median_ns = day.delay_ns + day.feed_delay_ns
        return {"median_ns": round(median_ns), "p99_ns": round(median_ns + day.tail_ns)} if has_latency else None

    feeds = [
        {
            "vendor": vendor,
            "accepted": round(events * (1 - day.lost)),
            "out_of_order_count": round(events * (1 - day.lost) * day.late),
            "grid_ns": day.grid_ns,
            "delivered_tiers": {},
            "precision_confirmed": True,
            "latency": latency(day),
        }
        for vendor, day in days.items()
    ]
    pairs = [
        {
            "a": a,
            "b": b,
            "matched": round(events * (1 - one.lost) * (1 - other.lost)),
            "only_a": round(events * (1 - one.lost) * other.lost),
            "only_b": round(events * (1 - other.lost) * one.lost),
            "resolution_ns": max(one.grid_ns, other.grid_ns),
            "median_ns": round(other.delay_ns - one.delay_ns),
            "p99_ns": round(other.delay_ns - one.delay_ns + other.tail_ns),
            "p01_ns": round(other.delay_ns - one.delay_ns - one.tail_ns),
        }
        for a, one in days.items()
        for b, other in days.items()
        if a < b
    ]
    return {"absent": [], "feeds": feeds, "pairs": pairs}


def run_on(day, facts):
    return SimpleNamespace(id=str(day), day=str(day), outline=facts)


def score(months, seed=0):
    """Each month starts with no history, has 2 to 4 vendors, and gets 3 changes from its fifth day on."""
    chance, counts = random.Random(seed), Counter()
    for _ in range(months):
        habits = {vendor: vendor_habits(chance) for vendor in "abcd"[: chance.randint(2, 4)]}
        has_latency, days, monday_volume = chance.random() < 0.5, weekdays(22), chance.uniform(0.7, 1.3)
        kinds = [kind for kind in KINDS if has_latency or kind != "latency"]
        planted = {day: (chance.choice(list(habits)), chance.choice(kinds)) for day in chance.sample(days[4:], 3)}
        runs = []
        for day in days:
            culprit, kind = planted.get(day, (None, None))
            is_monday = day.weekday() == 0
            events = 200_000 * chance.lognormvariate(0, 0.2) * (monday_volume if is_monday else 1)
            figures = {
                vendor: vendor_day(chance, each, is_monday, kind if vendor == culprit else None)
                for vendor, each in habits.items()
            }
            runs.append(run_on(day, outline(events, figures, has_latency)))
        for day, watched in list(zip(days, map(Watch(runs).of, runs), strict=True))[3:]:
            culprit, kind = planted.get(day, (None, None))
            flagged = {change.vendor for change in watched.changes}
            counts["sound vendor-days"] += len(habits.keys() - {culprit})
            counts["false alerts"] += len(flagged - {culprit})
            if culprit:
                is_named = any((each.vendor, each.figure) == (culprit, FIGURES[kind]) for each in watched.changes)
                counts["planted"] += 1
                counts["found" if is_named and flagged == {culprit} else f"missed {kind}"] += 1
    return counts


if __name__ == "__main__":
    print(dict(score(int(sys.argv[1]), seed=1)))
