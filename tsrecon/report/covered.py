"""Say in one line what a run covered, so that nobody takes a verdict on a part for a verdict on the whole."""

from collections.abc import Iterator

import numpy as np

from tsrecon.checks.order.strays import usual_span_ns
from tsrecon.checks.wording import listed, span_in_words
from tsrecon.settings import Settings
from tsrecon.settings.subset import spelled
from tsrecon.stamps.text import counted, format_instant
from tsrecon.tape.run import Run


def covered_in_words(run: Run, settings: Settings) -> str:
    tape = run.tape
    codes = np.flatnonzero(np.bincount(tape.lanes.symbol.codes[tape.lanes.ticks > 0]))
    symbols = [tape.lanes.symbol.names[code] for code in codes.tolist()]
    where = "with no symbol" if symbols == [""] else f"in {counted(len(symbols), 'symbol')} ({listed(symbols)})"
    period = span_in_words(*usual_span_ns(run) or (0, 0))
    whole = f"{counted(tape.ticks, 'tick')} of {counted(len(tape.vendors), 'vendor')} {where}, {period}."
    best = [f"Only the market's best quotes: {listed(tape.partial_vendors, most=10)}."] if tape.partial_vendors else []
    return " ".join([whole, *best, *_narrowings(settings)])


def _narrowings(settings: Settings) -> Iterator[str]:
    part, thresholds = settings.part, settings.thresholds
    bounds = (("from", part.from_ns), ("before", part.to_ns))
    filters = [f"{word} {format_instant(ns)}" for word, ns in bounds if ns is not None]
    if part.only:
        filters.append(f"only {listed(part.only, most=10)}")
    filters += [f"where {condition}" for condition in part.where]
    if filters:
        yield f"Filtered: {'; '.join(filters)}."
    if part.absent:
        yield f"No file came from {listed(part.absent, most=5)}."
    if part.left_out:
        yield f"Left out: {listed(part.left_out, most=5)}."
    if thresholds.subset:
        parts = [f"{vendor} ({spelled(rules)})" if rules else vendor for vendor, rules in thresholds.subset]
        yield f"Meant to hold only a part: {listed(parts, most=10, width=200)}."
    if thresholds.skip:
        yield f"Skipped: {listed(thresholds.skip, most=len(thresholds.skip))}."
