"""Does each vendor have the events that the others have?"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tsrecon.checks import matching
from tsrecon.checks.matching.listings import only_listing
from tsrecon.checks.matching.pairs import Pair
from tsrecon.checks.outcome import Finding, Outcome, Severity
from tsrecon.checks.run import Run
from tsrecon.engine.kernels import Array
from tsrecon.feeds.rows import Batch
from tsrecon.settings import Settings
from tsrecon.stamps.text import counted, format_share

CODES = {
    "missing_events": "Events that one vendor has and another lacks; a problem over 1% of what both cover.",
    "no_matches": "Two vendors that both have event keys, none of which match.",
}


def check(run: Run, settings: Settings) -> Outcome:
    return run.once(_outcome)


def _outcome(run: Run) -> Outcome:
    return Outcome([finding for pair in run.once(matching.pairs).values() for finding in _findings(pair)])


def _findings(pair: Pair) -> Iterator[Finding]:
    if pair.both_have_keys and not pair.matched:
        count = pair.only_count(pair.a) + pair.only_count(pair.b)
        message = f"{pair.a} and {pair.b} both have event keys, but none match."
        yield Finding("no_matches", Severity.PROBLEM, "skew", (pair.a, pair.b), count, count, message)
    for has, lacks in ((pair.a, pair.b), (pair.b, pair.a)):
        if pair.has_skew and pair.only_count(has):
            yield _missing(pair, has, lacks)


def _missing(pair: Pair, has: str, lacks: str) -> Finding:
    tape = pair.events.tape
    shift_ns = pair.skews.nth((pair.matched + 1) // 2) * (1 if has == pair.b else -1)
    first_ns, last_ns = (ns + shift_ns for ns in tape.span_ns(lacks) or (0, 0))
    symbols = np.zeros(len(tape.lanes.symbol.names), bool)
    symbols[tape.lanes.symbol.codes[tape.lanes_of(lacks)]] = True

    def is_covered(batch: Batch) -> Array:
        return symbols[batch["symbol"]] & (batch["ns"] >= first_ns) & (batch["ns"] <= last_ns)

    missing = sum(int(is_covered(batch).sum()) for batch in pair.only(has))
    outside, total = pair.only_count(has) - missing, pair.matched + missing
    if missing:
        message = (
            f"{lacks} lacks {missing:,} of the {counted(total, 'event')} ({format_share(missing, total)}) that "
            f"{has} has in the period and symbols that both cover."
        )
    else:
        message = f"{has} has {counted(outside, 'event')} outside the period or symbols that {lacks} covers."
    return Finding(
        "missing_events", Severity.PROBLEM if 100 * missing > total else Severity.NOTE, "skew", (pair.a, pair.b),
        missing or outside, total if missing else total + outside, message,
        {"lacking": lacks, "missing": missing, "outside_coverage": outside},
        partial(only_listing, pair, has, missing or outside, is_covered if missing else None),
    )  # fmt: skip
