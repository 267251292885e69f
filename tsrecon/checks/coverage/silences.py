"""Find the long pauses that all vendors share. No comparison can see what was lost in them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tsrecon.checks.outcome import Finding, Naming, Severity
from tsrecon.checks.wording import span_in_words
from tsrecon.engine.kernels import Array
from tsrecon.stamps.text import HOUR_NS, SECOND_NS, format_duration, format_instant
from tsrecon.tape.run import Run

MIN_NS, OVERNIGHT_NS = 300 * SECOND_NS, 8 * HOUR_NS
"""A shorter pause is not worth a note, and in a longer one the market is closed."""
NEIGHBOURS, LONGER = 20, 5
"""A silence lasts this many times as long as so many stamps take on either side of it, so a thin market has none."""
SAMPLE_TICKS = 200_000
LISTED = 10


class SharedSilence(Finding):
    """`spans_ns` run from the last tick before to the first after, the longest first."""

    code = "shared_silence"
    topic = "coverage"
    spans_ns: tuple[tuple[int, int], ...]

    def wording(self, name: Naming) -> Iterator[str]:
        first_ns, last_ns = self.spans_ns[0]
        yield f"No vendor has a tick for {format_duration(last_ns - first_ns)}, {span_in_words(first_ns, last_ns)}."
        if self.count > 1:
            yield f"That is the longest of {self.count:,} such silences."
        yield "The files cannot tell a pause in the market from an outage that all share."

    def figures(self) -> dict[str, Any]:
        spans = (map(format_instant, span_ns) for span_ns in self.spans_ns[:LISTED])
        return {"silences": [{"from": first, "to": last} for first, last in spans]}


def shared_silence(run: Run) -> list[Finding]:
    """Get it through `run.once`."""
    tape = run.tape
    stride = tape.ticks // SAMPLE_TICKS + 1
    ns = np.sort(np.concatenate([block.ns.take(slice(-block.start % stride, None, stride)) for block in tape.blocks]))
    ns = ns[np.append(True, ns[1:] != ns[:-1])]  # Several times as fast as `np.unique`, which hashes.
    seconds = ns / SECOND_NS
    before = np.arange(NEIGHBOURS, len(ns) - NEIGHBOURS - 1)
    around = np.maximum(
        seconds[before] - seconds[before - NEIGHBOURS], seconds[before + 1 + NEIGHBOURS] - seconds[before + 1]
    )
    before = before[seconds[before + 1] - seconds[before] >= np.maximum(LONGER * around, MIN_NS / SECOND_NS - 1)]
    # Where vendors' clocks or periods lie apart, a gap in just one of them is not shared.
    periods_ns = np.array(list(filter(None, map(tape.span_ns, tape.vendors))))
    is_spanned = (periods_ns[:, :1] <= ns[before]) & (periods_ns[:, 1:] > ns[before])
    before = before[is_spanned.sum(axis=0) >= min(len(periods_ns), 2)]
    spans_ns = _widest_pauses(run, ns[before], ns[before + 1])
    found = sorted(
        (each for each in spans_ns if MIN_NS <= each[1] - each[0] < OVERNIGHT_NS), key=lambda it: it[0] - it[1]
    )
    if not found:
        return []
    return [
        SharedSilence(severity=Severity.NOTE, vendors=(), count=len(found), total=tape.ticks, spans_ns=tuple(found))
    ]


def _widest_pauses(run: Run, starts_ns: Array, ends_ns: Array) -> Iterator[tuple[int, int]]:
    """Within each of the sample's gaps, by all the ticks."""
    inside = [starts_ns, ends_ns]
    for block in run.tape.blocks if len(starts_ns) else ():
        ns = block.ns.read()
        inside.append(ns[starts_ns.searchsorted(ns) > ends_ns.searchsorted(ns)])
    ns = np.sort(np.concatenate(inside))
    for start, end in zip(ns.searchsorted(starts_ns), ns.searchsorted(ends_ns), strict=True):
        widest = start + np.diff(ns[start : end + 1].view(np.uint64)).argmax()
        yield int(ns[widest]), int(ns[widest + 1])
