"""Find a vendor that wins while the market is quiet, and loses in bursts."""

from collections.abc import Iterator
from math import sqrt
from typing import Any

import numpy as np

from tsrecon.checks.league.load import BANDS
from tsrecon.checks.league.table import League
from tsrecon.checks.outcome import Finding, Naming, Severity
from tsrecon.stamps.text import counted, format_duration, format_share

_MIN_EVENTS = 30
_MIN_QUIET_WINDOWS = 20
_MIN_FALL = 0.25
"""How far a vendor's share of the races with a winner must fall in bursts. It must also fall by half."""
_MIN_DEVIATIONS = 4
"""The events of one window often come in one packet, so each window counts as a single trial."""


class SlowUnderLoad(Finding):
    """A vendor that falls behind in bursts. A burst is `burst_from` events or more in one window."""

    code = "slow_under_load"
    topic = "league"
    vendor: str
    window_ns: int
    burst_from: int
    calm_events: int
    calm_first: int
    burst_events: int
    burst_first: int

    def wording(self, name: Naming) -> Iterator[str]:
        calm, busy = format_share(self.calm_first, self.calm_events), format_share(self.burst_first, self.burst_events)
        yield f"{name(self.vendor)} falls behind in bursts."
        yield (
            f"It is first in {calm} of {counted(self.calm_events, 'event')} while the market is calm, but in {busy} of "
            f"the {self.burst_events:,} that come in bursts of {self.burst_from:,} or more in "
            f"{format_duration(self.window_ns)}."
        )

    def figures(self) -> dict[str, Any]:
        names = ("window_ns", "burst_from", "calm_events", "calm_first", "burst_events", "burst_first")
        return {name: getattr(self, name) for name in names}

    @property
    def implicates(self) -> tuple[str, ...]:
        return ()


def slow_under_load(league: League) -> Iterator[Finding]:
    """Each band of message rate is tried as the first of the bursts, and the one with the greatest fall is kept."""
    windows = np.bincount(league.bands[league.bands >= 0], minlength=BANDS)
    decided = league.wins[:, :-1].sum(axis=1)
    splits = [
        split
        for split in np.flatnonzero(windows).tolist()
        if min(decided[:split].sum(), decided[split:].sum()) >= _MIN_EVENTS
        and windows[:split].sum() >= _MIN_QUIET_WINDOWS
    ]
    for place in range(len(league.vendors)):
        falls = {}
        for split in splits:
            calm, busy = (league.wins[side, place].sum() / decided[side].sum() for side in np.s_[:split, split:])
            trials = min(windows[:split].sum(), windows[split:].sum())
            deviation = sqrt(max(calm * (1 - calm), 0.01) / trials)
            if calm - busy >= max(_MIN_FALL, calm / 2, _MIN_DEVIATIONS * deviation):
                falls[split] = calm - busy
        if falls:
            yield _finding(league, place, max(falls, key=falls.__getitem__))


def _finding(league: League, place: int, split: int) -> Finding:
    calm_first, busy_first = (int(league.wins[side, place].sum()) for side in np.s_[:split, split:])
    calm, busy = (int(league.wins[side].sum()) for side in np.s_[:split, split:])
    return SlowUnderLoad(
        severity=Severity.NOTE,
        vendors=(league.vendors[place],),
        vendor=league.vendors[place],
        count=busy - busy_first,
        total=league.events,
        window_ns=league.windows.width_ns,
        burst_from=2**split,
        calm_events=calm,
        calm_first=calm_first,
        burst_events=busy,
        burst_first=busy_first,
    )
