"""Find the periods in which a vendor has none of the events that it owed, for longer than scattered losses would give.

The matched events cut time into gaps, and an outage is a gap that holds too many missing events. For the whole feed, a
sample of the matches finds the likely gaps, and only those are then cut by all of them. For one symbol or one venue,
the gaps are read off the fuller feed's rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from tsrecon.checks.coverage.absences import AMID, Absences, moved
from tsrecon.checks.subsets.chance import DRAW_NS, LEAST_EVENTS, OUTAGE_CHANCE, too_long_from
from tsrecon.checks.subsets.owed import all_marks, events_at
from tsrecon.checks.subsets.sides import IGNORED, MATCHED, MISSING, UNMATCHED, Side, marks_of, refs_marked
from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array, at, inlined, kernel
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.stamps.text import SECOND_NS
from tsrecon.tape import Tape
from tsrecon.tape.rows import Batch
from tsrecon.tape.run import Run

LEAST_NS = SECOND_NS // 10
LONG_NS = 60 * SECOND_NS
"""An outage this long is a problem whatever its share."""
STILL_UP = 0.1
"""A vendor that sent this share of as many ticks as it lacks in some period was not down."""
_LEAST_DRAWS, _MOST_TALLIED = 4, 4_095
"""Chance explains any shorter run, and longer ones than that are tallied together."""
_GROUP, _EVENTS, _DRAWS, _FIRST, _LAST, _LATEST_DRAW, _MATCHES, _RUNS = range(8)


@dataclass(frozen=True)
class Outage:
    """From the first missing event to the last, on the clock of the vendor that has them.

    An outage of one `symbol` or `venue` has that as its `scope`, and its `name`.
    """

    first_ns: int
    last_ns: int
    events: int
    scope: str = ""
    name: str = ""

    @property
    def is_long(self) -> bool:
        """It began before its first event and ended after its last, by about the time between two of them."""
        return (self.last_ns - self.first_ns) * (self.events + 1) >= LONG_NS * (self.events - 1)


def outages(run: Run, absent: Absences) -> list[Outage]:
    """The largest first."""
    if absent.count(AMID) < _LEAST_DRAWS:
        return []
    found = _of_whole_feed(absent)
    # A feed that lacks most events all day, as trades lack a book's updates, has quiet spells in every symbol.
    if absent.count(AMID) - sum(each.events for each in found) > absent.side.pair.matched:
        found = [each for each in found if each.is_long]
    else:
        for scope in ("symbol", "venue"):
            found += _of_one(scope, run, absent, found)
    is_plain = (each for each in found if each.events >= LEAST_EVENTS or each.is_long)
    found = [each for each in is_plain if each.last_ns - each.first_ns >= LEAST_NS]
    return sorted(_without_ticks(run, absent.side, found), key=lambda each: (-each.events, each.first_ns))


def in_outages(tape: Tape, found: Sequence[Outage], batch: Batch) -> Array:
    """A mask of the events, given by `ns` and `lane`, that lie in one."""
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
    pair, column = absent.side.pair, "ns" + absent.side.suffix
    edges = _distinct(getattr(pair.sample, column))
    events, draws, first_ns, last_ns = _between(absent, edges)
    needed = too_long_from(np.bincount(draws), len(draws))
    is_likely = draws >= needed
    if is_likely.any() and len(pair.sample) < pair.matched:
        starts, ends = first_ns[is_likely], last_ns[is_likely]
        inside = []
        for batch in pair.matches():
            ns = batch[column][(batch[column] >= starts[0]) & (batch[column] <= ends[-1])]
            inside.append(ns[ns <= ends[starts.searchsorted(ns, "right") - 1]])
        events, draws, first_ns, last_ns = _between(absent, _distinct(np.concatenate([edges, *inside])))
    facts = zip(*(each[draws >= needed].tolist() for each in (first_ns, last_ns, events)), strict=True)
    return [Outage(*each) for each in facts]


def _distinct(ns: Array) -> Array:
    ordered = np.sort(ns)
    return ordered[_is_new(ordered)]


def _is_new(ordered: Array) -> Array:
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return is_new


def _between(absent: Absences, edges: Array) -> tuple[Array, Array, Array, Array]:
    """For each gap, ends excluded: its missing events, their draws, and the first and last of them."""
    events, first_ns, last_ns = (np.full(len(edges) + 1, start) for start in (0, HIGHEST_NS, LOWEST_NS))
    draws_ns = [edges[:0]]
    for ns in (held.read() for held in absent.amid_ns):
        gaps = edges.searchsorted(ns)
        is_inside = ns != edges[np.minimum(gaps, len(edges) - 1)]
        ns, gaps = ns[is_inside], gaps[is_inside]
        np.add.at(events, gaps, 1)
        np.minimum.at(first_ns, gaps, ns)
        np.maximum.at(last_ns, gaps, ns)
        draws_ns.append(ns[_is_new(ns // DRAW_NS)])
    slots = _distinct(np.concatenate(draws_ns) // DRAW_NS)
    draws = (slots.searchsorted(last_ns // DRAW_NS, "right") - slots.searchsorted(first_ns // DRAW_NS)).clip(min=0)
    return events, draws, first_ns, last_ns


def _of_one(scope: str, run: Run, absent: Absences, known: Sequence[Outage]) -> list[Outage]:
    """The outages of single symbols or venues, among the events that are in none of the `known` ones."""
    side, names = absent.side, _names(run.tape, scope)
    left = absent.count(AMID) - sum(each.events for each in known)
    codes = names.codes[run.tape.lanes_of(side.has)]
    if left < _LEAST_DRAWS or codes.min() == codes.max():
        return []
    state, tally = np.zeros((len(names.names), 8), np.int64), np.zeros(_MOST_TALLIED + 1, np.int64)
    state[:, _GROUP] = np.arange(len(state))
    runs, filled = np.empty((absent.count(AMID) // _LEAST_DRAWS + 1, _LAST + 1), np.int64), np.zeros(1, np.int64)
    for block, held in all_marks(run, absent.owed).items():
        marks = held.read().copy()
        positions = np.flatnonzero(marks == MISSING)
        batch = events_at(side, block, positions)
        is_explained = (absent.reasons(batch) != AMID) | in_outages(run.tape, known, batch)
        marks[positions[is_explained]] = IGNORED
        lanes = block.lanes.read()
        _runs(len(block), lanes, names.codes, marks, batch["ns"][~is_explained], state, tally, runs, filled)
    _last_runs(len(state), state, tally, runs, filled)

    runs = runs[: filled[0]]
    runs = runs[runs[:, _DRAWS] >= too_long_from(tally, side.pair.matched + 1)]
    # A thin symbol may be matched worse than the rest, so each must also be beyond the chance that its own losses show.
    matches, own_runs = state[runs[:, _GROUP], _MATCHES], state[runs[:, _GROUP], _RUNS]
    is_beyond = runs[:, _DRAWS] * np.log(own_runs / (matches + 2)) < log(OUTAGE_CHANCE) - np.log(matches + 1)
    facts = runs[is_beyond & (matches > 0)][:, [_GROUP, _FIRST, _LAST, _EVENTS]].tolist()
    return list(_joined([Outage(first, last, events, scope, names.names[code]) for code, first, last, events in facts]))


def _joined(found: Sequence[Outage]) -> Iterator[Outage]:
    """In a file that is sorted by symbol, a venue's outage shows once in each."""
    held = None
    for each in sorted(found, key=lambda each: (each.name, each.first_ns)):
        if held and held.name == each.name and each.first_ns <= held.last_ns:
            each = Outage(
                held.first_ns, max(held.last_ns, each.last_ns), held.events + each.events, held.scope, held.name
            )
        elif held:
            yield held
        held = each
    if held:
        yield held


def _without_ticks(run: Run, side: Side, found: Sequence[Outage]) -> list[Outage]:
    """Those in which the vendor sent next to nothing. In the others, its ticks could not be matched."""
    if not found or not side.reverse.unmatched:
        return list(found)
    refs = np.concatenate(list(refs_marked(run.once(marks_of, side.reverse), *UNMATCHED)))
    ns = run.tape.take("ns", refs)
    order = np.argsort(ns)
    refs, ns = refs[order], moved(ns[order], side.lead_ns())
    names_venues = any(side.tape.lanes.venue.texts(side.tape.lanes_of(side.lacks)))

    def sent(outage: Outage) -> int:
        during = refs[ns.searchsorted(outage.first_ns) : ns.searchsorted(outage.last_ns, "right")]
        if outage.scope == "symbol" or (outage.scope == "venue" and names_venues):
            return int(_in_scope(side.tape, outage.scope, outage.name, side.tape.take("lanes", during)).sum())
        return len(during)

    return [each for each in found if sent(each) < STILL_UP * each.events]


@inlined
def _end_run(group: int, state: Array, tally: Array, runs: Array, filled: Array) -> None:
    tally[min(state[group, _DRAWS], _MOST_TALLIED)] += 1
    if state[group, _DRAWS] >= _LEAST_DRAWS:
        for column in range(_LAST + 1):
            runs[filled[0], column] = state[group, column]
        filled[0] += 1
    state[group, _RUNS] += 1
    state[group, _EVENTS] = state[group, _DRAWS] = 0


@kernel
def _runs(
    count: int,
    lanes: Array,
    groups: Array,
    marks: Array,
    missing_ns: Array,
    state: Array,
    tally: Array,
    runs: Array,
    filled: Array,
) -> None:
    """Follow each group's runs of missing ticks. `missing_ns` has the stamps of those alone."""
    passed = 0
    for row in range(count):
        group, mark = at(groups, at(lanes, row)), at(marks, row)
        if mark == MATCHED:
            state[group, _MATCHES] += 1
            if state[group, _EVENTS]:
                _end_run(group, state, tally, runs, filled)
        elif mark == MISSING:
            ns, is_first = at(missing_ns, passed), state[group, _EVENTS] == 0
            passed += 1
            state[group, _FIRST] = ns if is_first else min(ns, state[group, _FIRST])
            state[group, _LAST] = ns if is_first else max(ns, state[group, _LAST])
            state[group, _DRAWS] += is_first or ns // DRAW_NS != state[group, _LATEST_DRAW]
            state[group, _EVENTS] += 1
            state[group, _LATEST_DRAW] = ns // DRAW_NS


@kernel
def _last_runs(count: int, state: Array, tally: Array, runs: Array, filled: Array) -> None:
    for group in range(count):
        if state[group, _EVENTS]:
            _end_run(group, state, tally, runs, filled)
