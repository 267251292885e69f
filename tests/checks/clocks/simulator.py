"""Seeded feeds with bursty arrivals, heavy-tailed delay and busy spells, in which clock faults can be planted."""

from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
import polars as pl

from tsrecon import normalize_timestamp_to_ns, reconcile

MS, SECOND = 10**6, 10**9
HOUR = 3_600 * SECOND
OPEN_NS = 1_709_303_400 * SECOND  # 2024-03-01T14:30:00Z
VENDORS = ("alpha", "bravo", "charlie", "delta", "echo")
KINDS = ("step", "drift", "step_then_drift", "steps", "late_drift", "offset")
DAY_KINDS = ("even", "wandering", "busy_opens", "sparse")
LOAD_KINDS = ("queue", "rate", "open", "session")
USUAL_OFFSETS = (
    ("time_zone", HOUR), ("time_zone", -5 * HOUR), ("time_zone", 11 * HOUR // 2), ("time_zone", 23 * HOUR // 4),
    ("tai", 37 * SECOND), ("gps", 18 * SECOND),
)  # fmt: skip


@dataclass(frozen=True)
class Planted:
    """`size` is in ns, or in ppm for a drift, as the vendor minus the others."""

    code: str
    vendor: str
    size: float
    at_ns: int = 0
    cause: str = ""


@dataclass
class Session:
    """`times` are the events' true ones, in ns from the open, and `lags` what each vendor adds to them."""

    length_ns: int
    times: np.ndarray
    symbols: np.ndarray
    lags: dict[str, np.ndarray]
    grids: dict[str, int] = field(default_factory=dict)
    kept: dict[str, np.ndarray] = field(default_factory=dict)
    planted: list[Planted] = field(default_factory=list)
    open_ns: int = OPEN_NS
    has_ids: bool = True

    def step(self, vendor, at_ns, size_ns):
        self.lags[vendor] = self.lags[vendor] + (self.times >= at_ns) * size_ns
        self.planted.append(Planted("clock_step", vendor, size_ns, self.open_ns + at_ns))

    def drift(self, vendor, from_ns, ppm, to_ns=None):
        self.lags[vendor] = self.lags[vendor] + (self.times.clip(from_ns, to_ns) - from_ns) * ppm / 1e6
        self.planted.append(Planted("clock_drift", vendor, ppm))

    def offset(self, vendor, size_ns, cause=""):
        self.lags[vendor] = self.lags[vendor] + size_ns
        self.planted.append(Planted("clock_offset", vendor, size_ns, cause=cause))

    def stamps(self, vendor):
        ns = self.open_ns + self.times + self.lags[vendor].astype(np.int64)
        return ns - ns % self.grids.get(vendor, 1)

    def jitter_ns(self):
        """That of the noisiest pair: the interquartile range of its skews over 1.349, and at least half its grid."""
        skews = (self.stamps(b) - self.stamps(a) for a, b in combinations(self.lags, 2))
        spread = max(np.diff(np.quantile(each, [0.25, 0.75]))[0] for each in skews) / 1.349
        return max(spread, max(self.grids.values(), default=1) / 2)

    def frames(self):
        columns = {"symbol": np.char.add("S", self.symbols.astype(str)), "trade_id": np.arange(len(self.times)) + 1}
        if not self.has_ids:
            columns = {"symbol": columns["symbol"], **self._contents()}
        frames = {vendor: pl.DataFrame({"timestamp": self.stamps(vendor), **columns}) for vendor in self.lags}
        return {name: frame.filter(self.kept[name]) if name in self.kept else frame for name, frame in frames.items()}

    def _contents(self):
        """As repetitive as a stock's: a price seldom moves, and by one cent, and half the sizes are a round lot."""
        rng, cents = np.random.default_rng(len(self.times)), np.zeros(len(self.times), np.int64)
        for symbol in np.unique(self.symbols):
            own = self.symbols == symbol
            cents[own] = 10_000 + rng.choice([-1, 0, 1], own.sum(), p=[0.15, 0.7, 0.15]).cumsum()
        return {"price": cents, "size": 100 * np.minimum(rng.zipf(1.7, len(cents)), 50)}

    def audit(self, **options):
        return reconcile(self.frames(), unit="ns", **options)


def calm(vendors=3, events=2_000, length_ns=2 * HOUR, seed=0):
    """Evenly random arrivals, and delays of about 100 µs."""
    rng = np.random.default_rng(seed)
    names = VENDORS[:vendors] if vendors <= len(VENDORS) else [f"v{number:02}" for number in range(vendors)]
    lags = {name: rng.exponential(100_000, events) for name in names}
    return Session(length_ns, np.sort(rng.integers(0, length_ns, events)), rng.integers(0, 5, events), lags)


def between(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def clean(seed, most_events=20_000):
    """One to six and a half hours from two to five vendors, whose clocks are all sound."""
    rng = np.random.default_rng([seed, 0])
    length_ns, events = int(between(rng, 1, 6.5) * HOUR), int(between(rng, 2_000, most_events))
    times, crowding = _arrivals(rng, length_ns, events)
    symbols = rng.zipf(1.5, events) % 40
    session = Session(length_ns, times, symbols, {})
    spells = [(0, between(rng, 0.005, 0.04) * length_ns)] if rng.random() < 0.8 else []
    if rng.random() < 0.3:
        spells.append((rng.uniform(0.1, 0.95) * length_ns, between(rng, 0.002, 0.015) * length_ns))
    is_everyone_busy = rng.random() < 0.5
    for vendor in VENDORS[: rng.choice([2, 3, 3, 3, 4, 5])]:
        scale_ns = between(rng, 10_000, 300_000)
        tail = rng.lognormal(0, rng.uniform(0.7, 1.3), events) if rng.random() < 0.5 else 2 * rng.pareto(1.8, events)
        delay = tail + rng.uniform(0, 0.03) * crowding + rng.uniform(0, 0.5, 40)[symbols]
        for start_ns, decay_ns in spells if is_everyone_busy or rng.random() < 0.4 else ():
            swell = between(rng, 2, 30) * (times >= start_ns) * np.exp(-np.abs(times - start_ns) / decay_ns)
            # A queue either stretches each delay, or adds the same wait to all of them.
            delay += swell * (tail if rng.random() < 0.6 else 1)
        session.lags[vendor] = rng.uniform(0, 3e6) + scale_ns * delay
        session.lags[vendor][rng.integers(0, events, rng.integers(0, 3))] += rng.choice([-1, 1]) * 9_000 * HOUR
        session.grids[vendor] = int(rng.choice([1, 1, 1_000, 1_000_000]))
        session.kept[vendor] = rng.random(events) < 0.995
    return session


def days(seed):
    """Two to five trading days with nights between, whose clocks are all sound. Seeds take the kinds in turn.

    Delay is even between 0 and 1 ms, or wanders, or swells at each open; or the capture is sparse.
    """
    rng, kind = np.random.default_rng([seed, 2]), DAY_KINDS[seed % len(DAY_KINDS)]
    count = int(rng.integers(2, 4 if kind == "even" else 6))
    each = {"even": 1_500, "sparse": int(between(rng, 60, 500))}.get(kind, int(between(rng, 1_000, 4_000)))
    hours = int(between(rng, 0.25, 6.5) * HOUR) if kind in ("sparse", "even") else 13 * HOUR // 2
    since_open = np.sort(rng.integers(0, hours, (count, each))).ravel()
    times = since_open + np.repeat(np.arange(count), each) * 24 * HOUR
    lags = {"alpha": np.zeros(len(times)), "bravo": rng.uniform(0, 1e6, len(times))}
    if kind == "wandering":
        lags["bravo"] += 3e6 + between(rng, 1e5, 1e6) * _wandering(rng, times, between(rng, 60, 1_800) * SECOND)
    if kind == "busy_opens":
        swell = np.repeat([between(rng, 2, 30) for _ in range(count)], each)
        swell *= np.exp(-since_open / (between(rng, 0.005, 0.04) * hours))
        lags["bravo"] += swell * (lags["bravo"] if rng.random() < 0.6 else 3e5)
    return Session(int(times[-1]), times, rng.integers(0, 5, len(times)), lags)


def under_load(seed, step_ns=0):
    """One sound file with two clocks, whose latency follows the load. Seeds take the kinds in turn.

    A queue serves the ticks; or latency is in proportion to the rate of the last seconds, which may jump at an open; or
    it is that of a vendor in a clean session. `step_ns` is planted in the middle half of the ticks.
    """
    rng, kind = np.random.default_rng([seed, 4]), LOAD_KINDS[seed % len(LOAD_KINDS)]
    length_ns, events = int(between(rng, 0.2, 6.5) * HOUR), int(between(rng, 2_000, 20_000))
    times = _arrivals(rng, length_ns, events)[0]
    if kind == "open":
        open_ns, busier = rng.uniform(0.2, 0.7) * length_ns, between(rng, 2, 30)
        times = rng.uniform(0, length_ns, events)
        times = np.sort(np.where(times < open_ns, times, open_ns + (times - open_ns) / busier)).astype(np.int64)
    if kind == "queue":
        served = np.cumsum(rng.exponential(between(rng, 0.01, 0.4) * length_ns / events, events))
        lags = MS + served + np.maximum.accumulate(times - np.append(0, served[:-1])) - times
    elif kind == "session":
        session = clean(seed)
        times, lags = session.times, MS + session.lags["alpha"] % HOUR
    else:
        rate = np.arange(events) - times.searchsorted(times - between(rng, 10, 300) * length_ns / events) + 1
        lags = between(rng, 0.1, 5) * MS + between(rng, 1, 30) * MS * rate / rate.mean() * rng.lognormal(0, 0.1, events)
    lags = lags + step_ns * (np.arange(len(times)) > rng.uniform(0.25, 0.75) * len(times))
    stamps = {"exchange_time": OPEN_NS + times, "receive_time": OPEN_NS + times + lags.astype(np.int64)}
    return pl.DataFrame(stamps).with_columns(symbol=pl.lit("S"))


def latency_findings(frame):
    return [
        each for each in reconcile({"alpha": frame}).all_findings if each.code in ("latency_step", "latency_offset")
    ]


def stepped_overnight(seed):
    """Several days, with a step of 5 to 200 jitters planted before the second open."""
    session, rng = days(seed), np.random.default_rng([seed, 3])
    size_ns = int(rng.choice([-1, 1]) * between(rng, 5, 200) * session.jitter_ns())
    session.step("bravo", int(session.times[session.times.searchsorted(24 * HOUR)]), size_ns)
    return session


def _wandering(rng, times, memory_ns):
    """A level with a standard deviation of 1, which forgets where it was in about `memory_ns`."""
    levels = rng.normal(size=len(times))
    for event, kept in enumerate(np.exp(-np.diff(times) / memory_ns).tolist(), 1):
        levels[event] = kept * levels[event - 1] + (1 - kept * kept) ** 0.5 * levels[event]
    return levels


def _arrivals(rng, length_ns, events):
    """Bursts of heavy-tailed size, thickest at the open and the close, and each event's place in its burst."""
    sizes = np.minimum(rng.zipf(2.0, events), events // 100)
    burst = np.repeat(np.arange(events), sizes)[:events]
    starts = np.where(rng.random(events) < 0.5, rng.beta(0.5, 0.7, events), rng.random(events)) * length_ns
    place = np.arange(events) - burst.searchsorted(burst)
    times = (starts[burst] + place * rng.exponential(2e7, events)[burst]).astype(np.int64)
    order = np.argsort(times)
    return times[order], place[order]


def faulty(seed, most_events=20_000):
    """A clean session with one kind of fault planted in one vendor. Seeds take the kinds in turn."""
    session, rng = clean(seed, most_events), np.random.default_rng([seed, 1])
    kind, vendor = KINDS[seed % len(KINDS)], str(rng.choice(list(session.lags)))
    length_ns, jitter_ns = session.length_ns, session.jitter_ns()

    def step(at_ns):
        session.step(vendor, int(at_ns), int(rng.choice([-1, 1]) * between(rng, 5, 200) * jitter_ns))

    ppm = rng.choice([-1, 1]) * between(rng, 1, 50)
    an_hour_left_ns = int(rng.uniform(0.1 * length_ns, max(length_ns - HOUR, 0.1 * length_ns)))
    if kind == "step":
        step(rng.uniform(0.05, 0.95) * length_ns)
    elif kind == "steps":
        for share in rng.choice(np.arange(0.1, 0.9, 0.1), rng.integers(2, 5), replace=False):
            step((share + rng.uniform(0, 0.05)) * length_ns)
    elif kind == "offset":
        cause, size_ns = USUAL_OFFSETS[rng.integers(len(USUAL_OFFSETS))]
        session.offset(vendor, size_ns, cause)
    else:
        session.drift(vendor, 0 if kind == "drift" else an_hour_left_ns, ppm)
        if kind == "step_then_drift":
            step(an_hour_left_ns)
    return session


def clock_findings(report):
    return [finding for finding in report.all_findings if finding.code.startswith("clock_")]


def instant(text):
    return normalize_timestamp_to_ns(text, "ISO8601")[0]


def is_found(planted, finding, session):
    """Laid to the right vendor, or to the pair where there are only two; sized within 10%; placed within 1%."""
    names, evidence = tuple(session.lags), finding.evidence
    if finding.code != planted.code or finding.vendors not in ((planted.vendor,), names if len(names) == 2 else None):
        return False
    size = planted.size if planted.vendor == finding.vendors[-1] else -planted.size
    seen = evidence[{"clock_step": "step_ns", "clock_drift": "ppm", "clock_offset": "offset_ns"}[planted.code]]
    is_placed = planted.code != "clock_step" or abs(instant(evidence["at"]) - planted.at_ns) <= session.length_ns / 100
    return is_placed and abs(seen - size) <= abs(size) / 10 and evidence.get("cause", "") == planted.cause


def score(session, has_ids=True):
    """The planted faults that an audit misses, and its clock findings that match none."""
    findings = clock_findings(replace(session, has_ids=has_ids).audit())
    missed = [each for each in session.planted if not any(is_found(each, finding, session) for finding in findings)]
    return missed, [each for each in findings if not any(is_found(fault, each, session) for fault in session.planted)]
