"""Say where some of a vendor's ticks lie: in which files, on which venues, in which symbols, or when."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tsrecon.checks.order.strays import strays
from tsrecon.checks.precision.delivered import VendorPrecision
from tsrecon.checks.precision.stretches import Stretch, Stretches
from tsrecon.checks.precision.ticks import TICKS, VendorTicks
from tsrecon.checks.wording import listed, span_in_words
from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array
from tsrecon.stamps.text import format_instant
from tsrecon.tape import Tape
from tsrecon.tape.run import Run

_NEARLY_ALL = 0.9
_MAX_NAMED, _MAX_IN_EVIDENCE = 5, 100


@dataclass(frozen=True)
class Place:
    """`in_words` continues a sentence. `change_ns` is the first stamp whose precision differs from those before."""

    in_words: str = ""
    evidence: dict[str, Any] = field(default_factory=dict)
    change_ns: int | None = None


@dataclass(frozen=True)
class _Names:
    """Some files, venues or symbols, and their `lanes`. It `is_filled` if nearly all the ticks there are coarse."""

    lanes: Array
    count: int = 0
    in_words: str = ""
    evidence: dict[str, Any] = field(default_factory=dict)
    is_filled: bool = False


def place_of_kind(run: Run, precision: VendorPrecision, kind: int) -> Place:
    """Empty where the ticks are everywhere, or are known by how they are written. Get it through `run.once`."""
    stretches, count = precision.stretches_of(kind), precision.by_kind[kind]
    in_stretches = precision.tally[:, list(stretches), TICKS].sum()
    if count == precision.ticks.count or in_stretches < _NEARLY_ALL * count:
        return Place()
    return place_of(run, precision.stretches, stretches)


def place_of(run: Run, search: Stretches, stretches: Mapping[int, Stretch]) -> Place:
    """Where these of a search's stretches lie. They are given by their marks. Empty if they are everywhere."""
    tape, ticks = run.tape, search.ticks
    is_wanted = np.isin(np.arange(search.mark_count), list(stretches))
    by_lane = sum(
        np.bincount(part.lanes.read()[is_wanted[search.marks(part)]], minlength=len(tape.lanes)) for part in ticks.parts
    )
    own = tape.lanes_of(ticks.vendor)
    if np.sum(by_lane) == ticks.count:
        return Place()
    names = _fewest_names(tape, own, np.asarray(by_lane))
    if any(each.is_interleaved for each in stretches.values()):
        return Place(names.in_words + ("" if names.is_filled else ", mingled with finer stamps"), names.evidence)
    periods = _periods(np.concatenate([spans for each in stretches.values() for spans in each.spans_ns]))
    (first_ns, first_end_ns), last_ns = periods[0], periods[-1][1]
    lanes = names.lanes
    if names.is_filled:
        # Files that follow one another mark a change in time. Venues, symbols and files side by side do not.
        others, spans = own & ~lanes, run.once(strays)
        overlaps = (spans.lowest_ns[others] < first_end_ns) & (spans.highest_ns[others] > first_ns)
        if "files" not in names.evidence or overlaps.any():
            return Place(names.in_words, names.evidence)
        lanes = own
    count = f" in {len(periods):,} stretches" if len(periods) > 1 else ""
    opening_ns = (run.once(strays).span_ns(lanes) or periods[0])[0]
    return Place(
        f"{names.in_words},{count} {span_in_words(first_ns, last_ns)}",
        {**names.evidence, "from": format_instant(first_ns), "to": format_instant(last_ns), "stretches": len(periods)},
        change_ns=first_ns if first_ns > opening_ns else _next_stamp(ticks, lanes, first_end_ns),
    )


def _fewest_names(tape: Tape, own: Array, by_lane: Array) -> _Names:
    """The fewest files, venues or symbols that hold the ticks counted `by_lane`, or else all the `own` lanes."""
    total, options = tape.lanes.ticks[own].sum(), []
    files = Categorical(tape.lanes.input, tuple(each.plan.name for each in tape.inputs))
    facets = (("in", "file", files), ("on", "venue", tape.lanes.venue), ("in", "symbol", tape.lanes.symbol))
    for preposition, noun, coded in facets:
        codes = np.unique(coded.codes[by_lane > 0])
        names, lanes = [coded.names[code] for code in codes], np.isin(coded.codes, codes) & own
        ticks_there = tape.lanes.ticks[lanes].sum()
        is_filled = ticks_there < total and by_lane.sum() >= _NEARLY_ALL * ticks_there
        is_short_list = ticks_there < _NEARLY_ALL * total and len(names) <= _MAX_NAMED
        if is_filled or is_short_list:
            words = f", {preposition} {noun}{'s' * (len(names) > 1)} {listed(names, _MAX_NAMED)}"
            options.append(_Names(lanes, len(names), words, {f"{noun}s": names[:_MAX_IN_EVIDENCE]}, is_filled))
    return min(options, key=lambda names: (not names.is_filled, names.count), default=_Names(own))


def _periods(spans_ns: Array) -> list[list[int]]:
    """The first and last stamp of each period, with the spans that overlap joined."""
    spans_ns = np.sort(spans_ns)
    spans_ns = spans_ns[np.argsort(spans_ns[:, 0])]
    reached_ns = np.maximum.accumulate(spans_ns[:, 1])
    starts = np.flatnonzero(np.append(True, spans_ns[1:, 0] > reached_ns[:-1]))
    return np.column_stack([spans_ns[starts, 0], np.maximum.reduceat(spans_ns[:, 1], starts)]).tolist()


def _next_stamp(ticks: VendorTicks, lanes: Array, after_ns: int) -> int | None:
    later = (part.ns.read()[(part.ns.read() > after_ns) & lanes[part.lanes.read()]] for part in ticks.parts)
    return min((int(ns.min()) for ns in later if len(ns)), default=None)
