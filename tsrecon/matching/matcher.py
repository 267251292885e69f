"""Match a run's ticks: by their keys, and then by all the evidence where the keys leave a pair unsettled."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from tsrecon.matching.entries import Entries
from tsrecon.matching.events import Events
from tsrecon.matching.keys.matcher import match_by_key
from tsrecon.matching.keys.ranges import with_ranges_spread
from tsrecon.matching.keys.spellings import with_plain_spellings
from tsrecon.matching.linking.beyond_keys import match_beyond_keys
from tsrecon.matching.linking.needs import needs_of
from tsrecon.matching.measuring import measure_pairs
from tsrecon.matching.pairing import Pair
from tsrecon.settings.market import AUTO
from tsrecon.tape.run import Run


def matched_events(run: Run) -> Events:
    return run.once(_match)[0]


def pairs(run: Run) -> dict[tuple[str, str], Pair]:
    """Every pair of vendors, `a < b` by name."""
    return {(pair.a, pair.b): pair for pair in run.once(_match)[1]}


def match_keys(run: Run) -> tuple[list[Entries], Events, list[Pair]]:
    """What the keys alone match, in the spelling that matches most."""
    tape = run.tape
    entries = [Entries.of(tape, block) for block in tape.blocks]
    if run.match in (AUTO, "key"):
        entries = with_ranges_spread(tape, entries)
    else:
        entries = [replace(some, keys=None) for some in entries]
    events, found = _measured(match_by_key(tape, entries))
    is_unjoined = any(pair.both_have_keys and not (pair.has_skew and pair.matches_most) for pair in found)
    if is_unjoined and (respelled := with_plain_spellings(tape, entries)):
        other_events, other_pairs = _measured(match_by_key(tape, respelled))
        if _agreeing(other_pairs) > _agreeing(found):
            return respelled, other_events, other_pairs
    return entries, events, found


def _match(run: Run) -> tuple[Events, list[Pair]]:
    """Match by key, and then beyond the keys if any pair needs that and it gains anything."""
    entries, events, found = match_keys(run)
    needs = needs_of(found, run.match)
    if not any(need.is_aligned for need in needs):
        return events, found
    linked_events, linked_pairs = _measured(match_beyond_keys(events, entries, needs, run))
    # Where nothing more matched, the keys' own result says best why not.
    is_no_gain = _agreeing(linked_pairs) <= _agreeing(found) and not any(need.ids_change for need in needs)
    is_no_gain &= [pair.has_skew for pair in linked_pairs] == [pair.has_skew for pair in found]
    if is_no_gain and all(events.distinct):
        return events, found
    return linked_events, linked_pairs


def _measured(events: Events) -> tuple[Events, list[Pair]]:
    codes = list(combinations(range(len(events.tape.vendors)), 2))
    return events, measure_pairs(events, codes) if codes else []


def _agreeing(found: Sequence[Pair]) -> int:
    def conflicts(pair: Pair) -> int:
        return max((each.conflicts for each in pair.agreements.values()), default=0)

    return sum(pair.matched - conflicts(pair) for pair in found if pair.has_skew)
