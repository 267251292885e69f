"""Find the condition on a row that explains most of what a vendor lacks, in a sample of the fuller feed.

A condition is confirmed if the vendor has none of the events that fail it, and random losses at the same rate would
hardly ever take them all. The test has a Bonferroni correction for all the conditions that could have been chosen.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from math import comb, log

import numpy as np

from tsrecon.checks.subsets.chance import MIN_EVENTS, bursts_in, shortest_outage
from tsrecon.checks.subsets.directions import LAST_EXPECTED, MATCHED, UNMATCHED, Direction, marks_of, ticks_by_name
from tsrecon.checks.subsets.expected import Expected, all_marks
from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array
from tsrecon.errors import SettingError
from tsrecon.feeds.column_names import AMOUNT_ROLES
from tsrecon.feeds.parse.decimals import NO_NUMBER, PLACES_BITS, PLACES_MASK, as_floats
from tsrecon.settings.subset import RowRule, parse_rules
from tsrecon.tape import Tape
from tsrecon.tape.row_rules import RowTest
from tsrecon.tape.run import Run

SAMPLE_TICKS = 100_000
RULE_CHANCE = 1e-5
"""How often scattered losses may pass for a rule on one column."""
MAX_NAMES = 1_000
"""A rule that needs a longer list is not simple."""
MAX_CATEGORIES, MAX_COLUMNS = 64, 60
"""Another column is tried if it has this few values, and is among the first so many."""
READ_STRETCHES, READ_TICKS = 4, 50_000
"""Other columns must be read from the files again, so only this many stretches of this many ticks are."""
FALSE_MATCH_SHARE = 0.02
"""A vendor's tick can be matched with a lookalike from a class that it does not carry, up to this share of it."""
CARRIED_SHARE = 0.1
"""The sizes that a vendor carries begin where it has this share of the events."""
OWN_SHARE = 0.1
"""A rule is false if the vendor's own unmatched ticks that break it are this share of the events that it would explain.
"""
SIZE_CLASSES, CHOICE_CHANCE = 4, 1e-3
"""Sizes are split at each quartile, and scattered losses may seem to go by size this often."""


@dataclass(frozen=True)
class EventSample:
    """Some of the fuller feed's events, in row order, and whether the vendor kept each. One stands for `weight` events.

    Outages and the files' ends are left out, since no rule made them.
    """

    refs: Array
    ns: Array
    lanes: Array
    is_kept: Array
    weight: float

    def part(self, rows: Array) -> "EventSample":
        return EventSample(self.refs[rows], self.ns[rows], self.lanes[rows], self.is_kept[rows], self.weight)

    def explained(self, is_ruled_out: Array) -> float:
        """The share of all events that a rule leaves out and are missing, less those that are kept all the same."""
        return float((is_ruled_out & ~self.is_kept).mean() - (is_ruled_out & self.is_kept).mean())

    def significance(self, is_ruled_out: Array) -> float:
        """-log p, where p is the chance that random losses would take all the events that a rule leaves out.

        It counts the bursts that were kept, or those that were lost, whichever are the rarer.
        """
        is_lost = is_ruled_out & ~self.is_kept
        if np.count_nonzero(is_lost) < MIN_EVENTS:
            return 0
        if 2 * np.count_nonzero(self.is_kept) < len(self.is_kept):
            return -bursts_in(self.ns[self.is_kept & ~is_ruled_out]) * log(1 - is_ruled_out.mean())
        return -bursts_in(self.ns[is_lost]) * log(1 - self.is_kept.mean())


@dataclass(frozen=True)
class _Candidate:
    """A rule, the `share` of the sample that it explains, and the log of the number of rules like it."""

    rule: RowRule
    share: float
    penalty: float


def sample_of(run: Run, expected: Expected) -> EventSample:
    marks = all_marks(run, expected)
    ticks = sum(map(len, marks))
    chosen = np.arange(ticks)
    if ticks > SAMPLE_TICKS:
        # Stratified: a fixed stride could fall in step with the data, and miss a symbol.
        edges = np.arange(SAMPLE_TICKS + 1) * ticks // SAMPLE_TICKS
        chosen = edges[:-1] + pseudorandom_below(np.diff(edges))
    columns, start = [], 0
    for block, own in marks.items():
        positions = chosen[slice(*chosen.searchsorted([start, start + len(block)]))] - start
        start += len(block)
        columns.append([positions + block.start, *(held.take(positions) for held in (block.ns, block.lanes, own))])
    refs, ns, lanes, found = map(np.concatenate, zip(*columns, strict=True))
    sample = EventSample(refs, ns, lanes, found == MATCHED, ticks / len(chosen)).part(found <= LAST_EXPECTED)
    return sample.part(~_in_long_streak(sample))


def pseudorandom_below(limits: Array) -> Array:
    """A number below each limit, by Knuth's multiplicative hash. NumPy's generators may change between versions."""
    return (np.arange(len(limits)) ** 2 * 2_654_435_761 % 2**31 >> 8) % limits


def _in_long_streak(sample: EventSample) -> Array:
    """A mask of the missing events that lie in an outage."""
    order = np.argsort(sample.ns, kind="stable")
    gaps = np.empty(len(order), np.int64)
    gaps[order] = sample.is_kept[order].cumsum()
    lengths = np.bincount(gaps[~sample.is_kept], minlength=np.count_nonzero(sample.is_kept) + 1)
    return (lengths >= shortest_outage(np.bincount(lengths), len(lengths)))[gaps] & ~sample.is_kept


def row_rule(run: Run, expected: Expected, sample: EventSample, *, reads_columns: bool) -> RowRule | None:
    """The best confirmed rule on venue, symbol or size, or with `reads_columns` on any other column."""
    direction = expected.direction
    if not sample.is_kept.any():
        return None
    candidates = _by_other_columns(direction, sample) if reads_columns else _by_roles(direction, sample)
    for each in sorted(filter(None, candidates), key=lambda each: (-each.share, each.penalty)):
        explained = each.share * len(sample.refs) * sample.weight
        if not _sends_unmatched(run, direction, each.rule, explained):
            return each.rule
    return None


def _by_roles(direction: Direction, sample: EventSample) -> Iterator[_Candidate | None]:
    yield _by_lanes("venue", direction.tape.lanes.venue, direction, sample)
    if not _may_be_renamed(direction):
        yield _by_lanes("symbol", direction.tape.lanes.symbol, direction, sample)
    yield from _by_size(
        _sizes(direction.tape, sample.refs),
        sample,
        unsure_matches=_matches_without_id(direction) + _size_conflicts(direction),
    )


def _by_lanes(column: str, names: Categorical, direction: Direction, sample: EventSample) -> _Candidate | None:
    """A rule on venue or symbol.

    Where the vendor's file has that column too, it shows which names are carried, even those too thin to be sampled.
    """
    tape, values = direction.tape, Categorical(names.codes[sample.lanes], names.names)
    theirs, own = (ticks_by_name(tape, each, names) for each in (direction.has, direction.lacks))
    is_carried = (own > 0) & (theirs > 0)
    if not is_carried.any():
        return _by_values(column, values, sample, unsure_matches=_matches_without_id(direction))
    is_absent = _are_absent(values, sample, unsure_matches=0) & ~is_carried
    return _by_names(column, values, sample, absent=np.flatnonzero(is_absent), carried=np.flatnonzero(is_carried))


def _by_values(column: str, values: Categorical, sample: EventSample, *, unsure_matches: int) -> _Candidate | None:
    """A rule on a column of the fuller feed's, from the sample alone."""
    is_absent = _are_absent(values, sample, unsure_matches=unsure_matches)
    carried = np.unique(values.codes[~is_absent[values.codes]])
    return _by_names(column, values, sample, absent=np.flatnonzero(is_absent), carried=carried)


def _are_absent(values: Categorical, sample: EventSample, *, unsure_matches: int) -> Array:
    """A mask of the values of which the vendor has no event.

    A few are let pass, up to `unsure_matches`: a tick may have been matched with a lookalike that differs in this
    column.
    """
    events = np.bincount(values.codes, minlength=len(values.names))
    kept = np.bincount(values.codes[sample.is_kept], minlength=len(values.names))
    return (events > 0) & (kept <= np.minimum(FALSE_MATCH_SHARE * events, unsure_matches))


def _by_names(
    column: str, values: Categorical, sample: EventSample, *, absent: Array, carried: Array
) -> _Candidate | None:
    """The rule lists the values that are `absent` or those that are `carried`, whichever are fewer."""
    is_ruled_out = np.isin(values.codes, absent)
    share = is_ruled_out.mean()
    if not 0 < share < 1 or min(len(absent), len(carried)) > MAX_NAMES:
        return None
    penalty = log(comb(len(absent) + len(carried), len(absent)) * (len(absent) + len(carried)))
    if sample.significance(is_ruled_out) - penalty < -log(RULE_CHANCE):
        return None
    operator, codes = ("=", carried) if (len(carried), 1 - share) < (len(absent), share) else ("!=", absent)
    rule = RowRule(column, operator, tuple(sorted(values.names[code] for code in codes)))
    return _Candidate(rule, sample.explained(is_ruled_out), penalty) if _can_be_spelled(rule) else None


def _matches_without_id(direction: Direction) -> int:
    """How many matches could have been made with another event: those that no shared id vouches for."""
    pair = direction.pair
    return pair.matched - pair.matched_by.get("key", 0) + pair.ambiguous_count(direction.has)


def _size_conflicts(direction: Direction) -> int:
    return direction.pair.agreements["size"].conflicts if "size" in direction.pair.agreements else 0


def _can_be_spelled(rule: RowRule) -> bool:
    """Whether `--subset` would read the rule back from its text."""
    try:
        return str(rule).isprintable() and parse_rules(str(rule)) == (rule,)
    except SettingError:
        return False


def _may_be_renamed(direction: Direction) -> bool:
    """Whether each vendor has about as many ticks in symbols that the other lacks, as with two spellings."""
    ours, theirs = (
        ticks_by_name(direction.tape, vendor, direction.tape.lanes.symbol)
        for vendor in (direction.has, direction.lacks)
    )
    fewer, more = sorted([ours[theirs == 0].sum(), theirs[ours == 0].sum()])
    return bool(fewer > (1 - OWN_SHARE) * more)


def _sizes(tape: Tape, refs: Array) -> Array:
    packed = np.full(len(refs), NO_NUMBER)
    for block, positions, places in tape.locate(refs):
        if "size" in block.amounts:
            packed[places] = block.amounts["size"].take(positions)
    return packed


def _by_size(packed: Array, sample: EventSample, *, unsure_matches: int) -> Iterator[_Candidate]:
    """Rules on a least size, and on a greatest.

    From either end, the bound is where the gain peaks: the events so far, less those kept over `CARRIED_SHARE`.
    """
    all_sizes, has_size = as_floats(packed), packed != NO_NUMBER
    sizes, first, codes = np.unique(all_sizes[has_size], return_index=True, return_inverse=True)
    events, kept = np.bincount(codes), np.bincount(codes, sample.is_kept[has_size])

    def exactly(position: int) -> Decimal:
        value = int(packed[has_size][first[position]])
        return Decimal(value >> PLACES_BITS).scaleb(-(value & PLACES_MASK))

    for operator, order in ((">=", slice(None)), ("<", slice(None, None, -1))):
        events_so_far, kept_so_far = events[order].cumsum(), kept[order].cumsum()
        gains = np.where(kept_so_far <= unsure_matches, events_so_far - kept_so_far / CARRIED_SHARE, 0)[:-1]
        if gains.max(initial=0) <= 0:
            continue
        above = int(gains.argmax()) + 1 if operator == ">=" else len(sizes) - 1 - int(gains.argmax())
        is_ruled_out = all_sizes < sizes[above] if operator == ">=" else all_sizes >= sizes[above]
        if sample.significance(is_ruled_out) - (penalty := log(len(sizes))) >= -log(RULE_CHANCE):
            bound = _roundest(exactly(above - 1), exactly(above))
            yield _Candidate(RowRule("size", operator, (f"{bound:f}",)), sample.explained(is_ruled_out), penalty)


def _roundest(above: Decimal, at_most: Decimal) -> Decimal:
    """The number with the fewest digits in (`above`, `at_most`], and the highest of those."""
    unit = Decimal(10) ** at_most.adjusted()
    while (bound := at_most // unit * unit) <= above or bound > at_most:
        unit /= 10
    return bound.normalize() + 0


def _by_other_columns(direction: Direction, sample: EventSample) -> Iterator[_Candidate | None]:
    tape = direction.tape
    starts = sample.refs[np.arange(READ_STRETCHES) * len(sample.refs) // READ_STRETCHES]
    read = sample.part(sample.refs - starts[starts.searchsorted(sample.refs, "right") - 1] < READ_TICKS)
    located = list(tape.locate(read.refs))
    plans = {block.input: tape.inputs[block.input].plan for block, _, _ in located}
    plan = next(iter(plans.values()))
    if not read.is_kept.any() or any(each.table.columns != plan.table.columns for each in plans.values()):
        return
    roles = (plan.roles.get(role) for role in (*AMOUNT_ROLES, "symbol"))
    taken = {*roles, *plan.key, *(column for clock in (plan.clock, *plan.clocks) for column in clock.columns)}
    columns = [column for column in range(min(len(plan.table.columns), MAX_COLUMNS)) if column not in taken]
    if not columns:
        return
    parts = [block.cells(columns, positions) for block, positions, _ in located]
    for at, column in enumerate(columns):
        name = plan.table.columns[column]
        hashes = np.concatenate([cells[at].hashes() for cells in parts])
        _, first, codes = np.unique(hashes, return_index=True, return_inverse=True)
        if 1 < len(first) <= MAX_CATEGORIES and name.lower() not in ("venue", "symbol"):
            texts = [text for cells in parts for text in cells[at].texts()]
            values = Categorical(codes, tuple(texts[row] for row in first))
            yield _by_values(name, values, read, unsure_matches=_matches_without_id(direction))


def _sends_unmatched(run: Run, direction: Direction, rule: RowRule, explained: float) -> bool:
    """Whether the vendor does send what the rule leaves out, in ticks that could not be matched."""
    test = RowTest(run.tape, [rule])
    if direction.reverse.unmatched < OWN_SHARE * explained:
        return False
    if test.unknown_column(direction.lacks):
        return direction.pair.events.without_key(direction.pair.code_of(direction.lacks)) >= OWN_SHARE * explained
    marks = run.once(marks_of, direction.reverse)
    unmatched = (np.isin(own.read(), UNMATCHED) & ~test.meets(block) for block, own in marks.items())
    return sum(map(np.count_nonzero, unmatched)) >= OWN_SHARE * explained


def is_selective(direction: Direction, sample: EventSample) -> bool:
    """Whether an event's size bears on the vendor's having it, by a G-test at each quartile.

    No loss in transit goes by size, so such a vendor chooses its events.
    """
    sizes = as_floats(_sizes(direction.tape, sample.refs))
    sizes, is_kept = sizes[~np.isnan(sizes)], sample.is_kept[~np.isnan(sizes)]
    if not 0 < (rate := is_kept.mean() if len(sizes) else 0) < 1:
        return False
    for bound in np.unique(np.quantile(sizes, np.arange(1, SIZE_CLASSES) / SIZE_CLASSES, method="lower")):
        classes = [is_kept[sizes <= bound], is_kept[sizes > bound]]
        significance = sum(len(each) * _divergence(each.mean(), rate) for each in classes if len(each))
        # The fills of one order are alike in size and are lost together.
        bursts_per_event = bursts_in(sample.ns[sample.is_kept]) / np.count_nonzero(sample.is_kept)
        if significance * bursts_per_event > -log(CHOICE_CHANCE):
            return True
    return False


def _divergence(rate: float, usual: float) -> float:
    """The Kullback–Leibler divergence of one Bernoulli rate from another."""
    return sum(own * log(own / other) for own, other in ((rate, usual), (1 - rate, 1 - usual)) if own)
