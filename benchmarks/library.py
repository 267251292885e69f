"""Time the library against plain `Decimal` loops that give the same answers, as ratios from one run."""

import argparse
import random
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import combinations
from typing import Any

from tsrecon import Tick, normalize_timestamp_to_ns, reconcile

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TIERS = ("SECONDS", "MILLISECONDS", "MICROSECONDS", "NANOSECONDS")
ISO = re.compile(r"(.{19})(?:\.(\d+))?(.*)")


def decimal_ns(raw: Any, form: str) -> tuple[int, str]:
    if form == "ISO8601":
        whole, fraction, zone = ISO.fullmatch(raw).groups("")
        seconds = (datetime.fromisoformat(whole + zone) - EPOCH) // timedelta(seconds=1)
        return int((seconds + Decimal(f"0.{fraction}")) * 10**9), TIERS[(len(fraction) + 2) // 3]
    value, unit = Decimal(str(raw)), TIERS.index(form)
    return int(value * 1000 ** (3 - unit)), TIERS[min(unit + (2 - value.as_tuple().exponent) // 3, 3)]


def decimal_normalize(raw: Any, form: str) -> tuple[int, str, str]:
    ns, tier = decimal_ns(raw, form)
    seconds, nanos = divmod(ns, 10**9)
    return ns, f"{(EPOCH + timedelta(seconds=seconds)).isoformat()[:19]}.{nanos:09}Z", tier


def decimal_audit(ticks: list[Tick]) -> tuple[int, int, list[tuple[int, int]]]:
    """Late ticks, precision violations, and each pair's breaches and median."""
    ids, highest, late, coarse = set(), -(2**63), 0, 0
    earliest: dict[str, dict[tuple[str, Any], int]] = {}
    for tick in ticks:
        if tick.tick_id in ids:
            raise ValueError(tick.tick_id)
        ids.add(tick.tick_id)
        ns, tier = decimal_ns(tick.raw_timestamp, tick.precision_format)
        late += ns < highest
        highest = max(highest, ns)
        coarse += TIERS.index(tier) < 2
        events, event = earliest.setdefault(tick.vendor_id, {}), (tick.symbol, tick.event_key)
        events[event] = min(ns, events.get(event, ns))
    pairs = []
    for a, b in combinations(sorted(earliest), 2):
        skews = sorted(earliest[b][event] - ns for event, ns in earliest[a].items() if event in earliest[b])
        pairs.append((sum(abs(skew) > 5_000_000 for skew in skews), skews[(len(skews) + 1) // 2 - 1]))
    return late, coarse, pairs


def tsrecon_audit(ticks: list[Tick]) -> tuple[int, int, list[tuple[int, int]]]:
    report = reconcile(ticks, required_precision_tier="MICROSECONDS")
    pairs = [(pair["breaches"], pair["median_ns"]) for pair in report.pairs.values()]
    return report.out_of_order_count, report.precision_violation_count, pairs


def make_ticks(count: int, seed: int) -> list[Tick]:
    """Three vendors: integer nanoseconds, ISO microseconds, and decimal seconds to the millisecond."""
    rng, now, ticks = random.Random(seed), 1_700_000_000 * 10**9, []
    for event in range(count // 3):
        now += rng.randrange(20_000_000)
        symbol, key = f"S{rng.randrange(500)}", f"T{event}"
        a, b, c = (now + int(rng.lognormvariate(13, 1.1)) for _ in range(3))
        iso = (EPOCH + timedelta(microseconds=b // 1000)).isoformat(timespec="microseconds").replace("+00:00", "Z")
        ticks += [
            Tick(f"a{event}", "alpha", symbol, a, "NANOSECONDS", key),
            Tick(f"b{event}", "bravo", symbol, iso, "ISO8601", key),
            Tick(f"c{event}", "charlie", symbol, f"{c // 10**9}.{c // 10**6 % 1000:03}", "SECONDS", key),
        ]
    return ticks


def race(name: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> None:
    seconds: list[list[float]] = [[], []]
    for _ in range(3):
        answers = []
        for times, contender in zip(seconds, (ours, theirs), strict=True):
            start = time.perf_counter()
            answers.append(contender())
            times.append(time.perf_counter() - start)
        if answers[0] != answers[1]:
            raise SystemExit(f"{name}: the answers differ")
    own, other = (sorted(times)[1] for times in seconds)
    print(f"{name}: tsrecon {own:.2f} s, Decimal loop {other:.2f} s, {other / own:.2f}× its speed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    ticks = make_ticks(1_000_000, parser.parse_args().seed)
    values = [(tick.raw_timestamp, tick.precision_format) for tick in ticks[:100_000]]
    race(
        "100,000 single values",
        lambda: [normalize_timestamp_to_ns(*value) for value in values],
        lambda: [decimal_normalize(*value) for value in values],
    )
    race("1,000,000 Tick records", lambda: tsrecon_audit(ticks), lambda: decimal_audit(ticks))


if __name__ == "__main__":
    main()
