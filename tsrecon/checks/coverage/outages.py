"""Find the periods in which a vendor has none of its expected events, for longer than scattered losses would give.

The matched events split time into gaps, and an outage is a gap that holds too many missing events. For the whole feed,
a sample of the matches finds the likely gaps, and only those are then split by all the matches. For one symbol or one
venue, the gaps are read off the fuller feed's rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

import numpy as np

from tsrecon.checks.coverage.absences import INSIDE, Absences, shifted
from tsrecon.checks.subsets.chance import BURST_NS, MIN_EVENTS, OUTAGE_CHANCE, shortest_outage
from tsrecon.checks.subsets.directions import IGNORED, MATCHED, MISSING, UNMATCHED, Direction, marks_of, refs_marked
from tsrecon.checks.subsets.expected import all_marks, events_at
from tsrecon.engine.categorical import Categorical
from tsrecon.engine.instructions import unlikely
from tsrecon.engine.kernels import Array, at, inlined, kernel, unsigned
from tsrecon.engine.ranked import distinct
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.stamps.text import SECOND_NS
from tsrecon.tape import Tape
from tsrecon.tape.rows import Batch
from tsrecon.tape.run import Run

MIN_NS = SECOND_NS // 10
"""Anything shorter is a lost packet or two, and no outage."""
LONG_NS = 60 * SECOND_NS
"""An outage this long is a problem whatever its share."""
STILL_UP = 0.1
"""A vendor was not down if, in that period, it sent this share of the number of events that it lacks."""
_MIN_BURSTS = 4
"""Chance explains any shorter streak."""
_MAX_TALLIED = 4_095
"""Streaks of more bursts than this are tallied together."""
_GROUP, _EVENTS, _BURSTS, _FIRST, _LAST, _LATEST_BURST, _MATCHES, _STREAKS = _STATE_COLUMNS = range(8)
"""The state of a symbol or venue. The columns up to `_LAST` describe its open streak of missing events."""


@dataclass(frozen=True)
class Outage:
    """A period from the first missing event to the last, on the clock of the vendor that has them.

    `scope` is `symbol` or `venue`, with its `name`, or empty for the whole feed.
    """

    first_ns: int
    last_ns: int
    events: int
    scope: str = ""
    name: str = ""

    @property
    def is_long(self) -> bool:
        """Whether it lasted `LONG_NS`, with one mean gap between its events added at each end."""
        return (self.last_ns - self.first_ns) * (self.events + 1) >= LONG_NS * (self.events - 1)


def outages(run: Run, absent: Absences) -> list[Outage]:
    """The outages of the whole feed and of single symbols and venues, the largest first."""
    if absent.count(INSIDE) < _MIN_BURSTS:
        return []
    found = _of_whole_feed(absent)
    # A feed that lacks most events all day, as trades lack a book's updates, has quiet spells in every symbol.
    if absent.count(INSIDE) - sum(each.events for each in found) > absent.direction.pair.matched:
        found = [each for each in found if each.is_long]
    else:
        for scope in ("symbol", "venue"):
            found += _of_single(scope, run, absent, found)
    notable = (each for each in found if each.events >= MIN_EVENTS or each.is_long)
    found = [each for each in notable if each.last_ns - each.first_ns >= MIN_NS]
    return sorted(_without_ticks(run, absent.direction, found), key=lambda each: (-each.events, each.first_ns))


def in_outages(tape: Tape, found: Sequence[Outage], batch: Batch) -> Array:
    """A mask of the events, given by `ns` and `lane`, that lie in any of these outages."""
    is_inside = np.zeros(len(batch["ns"]), bool)
    for scope, name in {(each.scope, each.name) for each in found}:
        spans = [(each.first_ns, each.last_ns) for each in found if (each.scope, each.name) == (scope, name)]
        starts_ns, ends_ns = np.sort(np.array(spans, np.int64), axis=0).T
        rows = np.flatnonzero(_in_scope(tape, scope, name, batch["lane"])) if scope else slice(None)
        is_inside[rows] |= starts_ns.searchsorted(batch["ns"][rows], "right") > ends_ns.searchsorted(batch["ns"][rows])
    return is_inside


def _names(tape: Tape, scope: str) -> Categorical:
    return tape.lanes.venue if scope == "venue" else tape.lanes.symbol


def _in_scope(tape: Tape, scope: str, name: str, lanes: Array) -> Array:
    names = _names(tape, scope)
    return names.codes[lanes] == names.code_of[name]


def _of_whole_feed(absent: Absences) -> list[Outage]:
    pair, column = absent.direction.pair, "ns" + absent.direction.suffix
    edges = distinct(getattr(pair.sample, column))
    events, bursts, first_ns, last_ns = _missing_in_gaps(absent, edges)
    needed = shortest_outage(np.bincount(bursts), len(bursts))
    is_likely = bursts >= needed
    if is_likely.any() and len(pair.sample) < pair.matched:
        starts, ends = first_ns[is_likely], last_ns[is_likely]
        inside = []
        for batch in pair.matches(columns=[column]):
            ns = batch[column][(batch[column] >= starts[0]) & (batch[column] <= ends[-1])]
            inside.append(ns[ns <= ends[starts.searchsorted(ns, "right") - 1]])
        events, bursts, first_ns, last_ns = _missing_in_gaps(absent, distinct(np.concatenate([edges, *inside])))
    facts = zip(*(each[bursts >= needed].tolist() for each in (first_ns, last_ns, events)), strict=True)
    return [Outage(*each) for each in facts]


def _is_new(ordered: Array) -> Array:
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return is_new


def _missing_in_gaps(absent: Absences, edges: Array) -> tuple[Array, Array, Array, Array]:
    """For each gap between `edges`, ends excluded: its missing events, their bursts, and the first and last stamp."""
    events, first_ns, last_ns = (np.full(len(edges) + 1, start) for start in (0, HIGHEST_NS, LOWEST_NS))
    bursts_ns = [edges[:0]]
    for ns in (spooled.read() for spooled in absent.inside_ns):
        gaps = edges.searchsorted(ns)
        is_inside = ns != edges[np.minimum(gaps, len(edges) - 1)]
        ns, gaps = ns[is_inside], gaps[is_inside]
        np.add.at(events, gaps, 1)
        np.minimum.at(first_ns, gaps, ns)
        np.maximum.at(last_ns, gaps, ns)
        bursts_ns.append(ns[_is_new(ns // BURST_NS)])
    slots = distinct(np.concatenate(bursts_ns) // BURST_NS)
    gaps, bursts = np.flatnonzero(events), np.zeros_like(events)
    first_slots, last_slots = first_ns[gaps] // BURST_NS, last_ns[gaps] // BURST_NS
    bursts[gaps] = slots.searchsorted(last_slots, "right") - slots.searchsorted(first_slots)
    return events, bursts, first_ns, last_ns


def _of_single(scope: str, run: Run, absent: Absences, known: Sequence[Outage]) -> list[Outage]:
    """The outages of single symbols or venues, among the events that are in none of the `known` ones."""
    direction, names = absent.direction, _names(run.tape, scope)
    left = absent.count(INSIDE) - sum(each.events for each in known)
    codes = names.codes[run.tape.lanes_of(direction.has)]
    if left < _MIN_BURSTS or codes.min() == codes.max():
        return []
    # Column by column, so that the two which every tick touches stay in the cache, however many symbols there are.
    state = np.zeros((len(names.names), len(_STATE_COLUMNS)), np.int64, order="F")
    tally = np.zeros(_MAX_TALLIED + 1, np.int64)
    state[:, _GROUP] = np.arange(len(state))
    streaks, filled = np.empty((absent.count(INSIDE) // _MIN_BURSTS + 1, _LAST + 1), np.int64), np.zeros(1, np.int64)
    for block, spooled in all_marks(run, absent.expected).items():
        marks = spooled.read().copy()
        positions = np.flatnonzero(marks == MISSING)
        batch = events_at(direction, block, positions)
        is_explained = (absent.reasons(batch) != INSIDE) | in_outages(run.tape, known, batch)
        marks[positions[is_explained]] = IGNORED
        lanes = block.lanes.read()
        _follow_streaks(
            len(block), lanes, names.codes, marks, batch["ns"][~is_explained], state, tally, streaks, filled
        )
    _end_open_streaks(len(state), state, tally, streaks, filled)

    streaks = streaks[: filled[0]]
    streaks = streaks[streaks[:, _BURSTS] >= shortest_outage(tally, direction.pair.matched + 1)]
    # A thin symbol may be matched worse than the rest, so each must also be beyond the chance that its own losses show.
    matches, own_streaks = state[streaks[:, _GROUP], _MATCHES], state[streaks[:, _GROUP], _STREAKS]
    is_beyond = streaks[:, _BURSTS] * np.log(own_streaks / (matches + 2)) < log(OUTAGE_CHANCE) - np.log(matches + 1)
    facts = streaks[is_beyond & (matches > 0)][:, [_GROUP, _FIRST, _LAST, _EVENTS]].tolist()
    return _overlaps_joined(
        [Outage(first, last, events, scope, names.names[code]) for code, first, last, events in facts]
    )


def _overlaps_joined(found: Sequence[Outage]) -> list[Outage]:
    """Join the outages of one name that overlap. In a file that is sorted by symbol, a venue's shows once in each."""
    joined: list[Outage] = []
    for each in sorted(found, key=lambda each: (each.name, each.first_ns)):
        if joined and (last := joined[-1]).name == each.name and each.first_ns <= last.last_ns:
            joined[-1] = replace(last, last_ns=max(last.last_ns, each.last_ns), events=last.events + each.events)
        else:
            joined.append(each)
    return joined


def _without_ticks(run: Run, direction: Direction, found: Sequence[Outage]) -> list[Outage]:
    """The outages in which the vendor sent next to nothing. In the others, its ticks could not be matched."""
    if not found or not direction.reverse.unmatched:
        return list(found)
    refs = np.concatenate(list(refs_marked(run.once(marks_of, direction.reverse), *UNMATCHED)))
    ns = run.tape.take("ns", refs)
    order = np.argsort(ns)
    refs, ns = refs[order], shifted(ns[order], direction.skew_ns())
    names_venues = any(direction.tape.lanes.venue.texts(direction.tape.lanes_of(direction.lacks)))

    def sent(outage: Outage) -> int:
        during = refs[ns.searchsorted(outage.first_ns) : ns.searchsorted(outage.last_ns, "right")]
        if outage.scope == "symbol" or (outage.scope == "venue" and names_venues):
            return int(_in_scope(direction.tape, outage.scope, outage.name, direction.tape.take("lanes", during)).sum())
        return len(during)

    return [each for each in found if sent(each) < STILL_UP * each.events]


@inlined
def _end_streak(group: int, state: Array, tally: Array, streaks: Array, filled: Array) -> None:
    tally[min(state[group, _BURSTS], _MAX_TALLIED)] += 1
    if state[group, _BURSTS] >= _MIN_BURSTS:
        for column in range(_LAST + 1):
            streaks[filled[0], column] = state[group, column]
        filled[0] += 1
    state[group, _STREAKS] += 1
    state[group, _EVENTS] = state[group, _BURSTS] = 0


@kernel
def _follow_streaks(
    count: int,
    lanes: Array,
    groups: Array,
    marks: Array,
    missing_ns: Array,
    state: Array,
    tally: Array,
    streaks: Array,
    filled: Array,
) -> None:
    """Follow each group's streaks of missing ticks. `tally` counts all by length, and `streaks` gets the longer ones.

    `missing_ns` has the stamps of the missing ticks alone.
    """
    passed = 0
    for row in range(count):
        group, mark = at(groups, at(lanes, row)), at(marks, row)
        if mark == MATCHED:
            state[unsigned(group), _MATCHES] += 1
            if unlikely(state[unsigned(group), _EVENTS]):
                _end_streak(group, state, tally, streaks, filled)
        elif mark == MISSING:
            ns, is_first = at(missing_ns, passed), state[group, _EVENTS] == 0
            passed += 1
            state[group, _FIRST] = ns if is_first else min(ns, state[group, _FIRST])
            state[group, _LAST] = ns if is_first else max(ns, state[group, _LAST])
            state[group, _BURSTS] += is_first or ns // BURST_NS != state[group, _LATEST_BURST]
            state[group, _EVENTS] += 1
            state[group, _LATEST_BURST] = ns // BURST_NS


@kernel
def _end_open_streaks(count: int, state: Array, tally: Array, streaks: Array, filled: Array) -> None:
    for group in range(count):
        if state[group, _EVENTS]:
            _end_streak(group, state, tally, streaks, filled)
