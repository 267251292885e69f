"""Decide which of the vendors' records are one event. Closeness in time never makes or refuses a match.

`keys` joins records by a shared id. What that leaves, `linking` joins by the venue's stamp (`event_stamps`) and then by
the order of contents (`content`). Either gives `Events`, and `pairing` reads each pair of vendors out of those.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from tsrecon.matching.dealing import Entries
from tsrecon.matching.events import Events
from tsrecon.matching.keys.matcher import match_by_key
from tsrecon.matching.keys.ranges import with_ranges_spread
from tsrecon.matching.keys.spellings import with_plain_spellings
from tsrecon.matching.linking import match_beyond_keys
from tsrecon.matching.linking.plan import plan_links, shares_most_keys
from tsrecon.matching.measuring import measure_pairs
from tsrecon.matching.pairing import Pair
from tsrecon.settings.market import AUTO
from tsrecon.settings.thresholds import is_over_one_percent
from tsrecon.tape.run import Run


def matched_events(run: Run) -> Events:
    return run.once(_match)[0]


def pairs(run: Run) -> dict[tuple[str, str], Pair]:
    """Every pair of vendors, `a < b` by name."""
    return {(pair.a, pair.b): pair for pair in run.once(_match)[1]}


def _match(run: Run) -> tuple[Events, list[Pair]]:
    tape = run.tape
    entries = [Entries.of(tape, block) for block in tape.blocks]
    if run.match in (AUTO, "key"):
        entries = with_ranges_spread(tape, entries)
    else:
        entries = [replace(some, keys=None) for some in entries]
    events, found = _measured(match_by_key(tape, entries))
    is_unjoined = any(pair.both_have_keys and not shares_most_keys(pair) for pair in found)
    if is_unjoined and (respelled := with_plain_spellings(tape, entries)):
        other_events, other_pairs = _measured(match_by_key(tape, respelled))
        if _agreeing(other_pairs) > _agreeing(found):
            entries, events, found = respelled, other_events, other_pairs

    suspects = list(filter(_may_be_own_counters, found))
    if suspects and (linked := _linked(run, events, entries, found, distrusted=suspects)):
        rematched = [other for pair, other in zip(found, linked[1], strict=True) if pair in suspects]
        if 2 * (_agreeing(rematched) - _agreeing(suspects)) > sum(pair.price_conflicts for pair in suspects):
            return linked
    linked = _linked(run, events, entries, found)
    # Where nothing more matched, the keys' own result says best why not.
    if not linked or (_agreeing(linked[1]) <= _agreeing(found) and all(events.distinct)):
        return events, found
    return linked


def _may_be_own_counters(pair: Pair) -> bool:
    """Two vendors' own counters agree until one of them loses a tick. From there on, prices and sizes conflict."""
    conflicts = [each.conflicts for each in pair.agreements.values()]
    do_all_conflict = len(conflicts) > 1 and min(conflicts) > 1
    return pair.has_skew and (do_all_conflict or is_over_one_percent(pair.price_conflicts, pair.matched))


def _linked(
    run: Run, events: Events, entries: Sequence[Entries], keyed: Sequence[Pair], *, distrusted: Sequence[Pair] = ()
) -> tuple[Events, list[Pair]] | None:
    plan = plan_links(run.tape, keyed, run.match, distrusted=distrusted)
    return _measured(match_beyond_keys(events, entries, plan)) if plan.vendors_linked() else None


def _measured(events: Events) -> tuple[Events, list[Pair]]:
    codes = list(combinations(range(len(events.tape.vendors)), 2))
    return events, measure_pairs(events, codes) if codes else []


def _agreeing(found: Sequence[Pair]) -> int:
    return sum(pair.matched - pair.price_conflicts for pair in found if pair.has_skew)
