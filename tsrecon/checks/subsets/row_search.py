"""Look for the condition on a row that explains most of what a vendor lacks, in a sample of the fuller feed.

A condition is borne out if the vendor has none of the events that fail it, and scattered losses at the same rate would
hardly ever leave so many out, counting every way in which the condition could have been chosen.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from math import comb, log

import numpy as np

from tsrecon.checks.subsets.chance import LEAST_EVENTS, draws_in, too_long_from
from tsrecon.checks.subsets.owed import Owed, all_marks
from tsrecon.checks.subsets.sides import MATCHED, UNDECIDED, UNMATCHED, Side, marks_of, ticks_by_name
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
MOST_NAMES = 1_000
"""A rule that needs a longer list is not simple."""
MOST_CATEGORIES, MOST_COLUMNS = 64, 60
"""Another column is tried if it has this few values, and is among the first so many."""
READ_STRETCHES, READ_TICKS = 4, 50_000
"""Other columns must be read again, so only some stretches of the files are."""
FALSE_MATCH_SHARE = 0.02
"""A vendor's tick can be matched with a lookalike from a class that it does not carry, up to this share of it."""
CARRIED_SHARE = 0.1
"""The sizes that a vendor carries begin where it has this share of the events."""
OWN_SHARE = 0.1
"""The vendor does send what a rule denies it, if its own unmatched ticks hold this share of as many."""
SIZE_CLASSES, CHOICE_CHANCE = 4, 1e-3
"""Sizes are split at each quartile, and scattered losses may seem to go by size this often."""


@dataclass(frozen=True)
class Sample:
    """Events in row order, each standing for `weight`. Outages and the files' ends are left out: no rule made them."""

    refs: Array
    ns: Array
    lanes: Array
    is_kept: Array
    weight: float

    def part(self, rows: Array) -> "Sample":
        return Sample(self.refs[rows], self.ns[rows], self.lanes[rows], self.is_kept[rows], self.weight)

    def explained(self, is_excused: Array) -> float:
        """The share of all events that are excused and lacking, less those that are excused and yet kept."""
        return float((is_excused & ~self.is_kept).mean() - (is_excused & self.is_kept).mean())

    def surprise(self, is_excused: Array) -> float:
        """Minus the log of the chance that scattered losses take all of these, counted on the rarer outcome."""
        is_lost = is_excused & ~self.is_kept
        if np.count_nonzero(is_lost) < LEAST_EVENTS:
            return 0
        if 2 * np.count_nonzero(self.is_kept) < len(self.is_kept):
            return -draws_in(self.ns[self.is_kept & ~is_excused]) * log(1 - is_excused.mean())
        return -draws_in(self.ns[is_lost]) * log(1 - self.is_kept.mean())


@dataclass(frozen=True)
class _Candidate:
    """It explains that `share` of the sample, and the log of the number of rules like it is its `cost`."""

    rule: RowRule
    share: float
    cost: float


def sample_of(run: Run, owed: Owed) -> Sample:
    marks = all_marks(run, owed)
    ticks = sum(map(len, marks))
    chosen = np.arange(ticks)
    if ticks > SAMPLE_TICKS:
        # One from each of so many even stretches, so that no period in the data can hide a symbol.
        edges = np.arange(SAMPLE_TICKS + 1) * ticks // SAMPLE_TICKS
        chosen = edges[:-1] + chosen_offsets(np.diff(edges))
    columns, start = [], 0
    for block, own in marks.items():
        positions = chosen[slice(*chosen.searchsorted([start, start + len(block)]))] - start
        start += len(block)
        columns.append([positions + block.start, *(held.take(positions) for held in (block.ns, block.lanes, own))])
    refs, ns, lanes, found = map(np.concatenate, zip(*columns, strict=True))
    sample = Sample(refs, ns, lanes, found == MATCHED, ticks / len(chosen)).part(found <= UNDECIDED)
    return sample.part(~_in_long_run(sample))


def chosen_offsets(lengths: Array) -> Array:
    """Below each length, and the same in every version of NumPy."""
    return (np.arange(len(lengths)) ** 2 * 2_654_435_761 % 2**31 >> 8) % lengths


def _in_long_run(sample: Sample) -> Array:
    order = np.argsort(sample.ns, kind="stable")
    gaps = np.empty(len(order), np.int64)
    gaps[order] = sample.is_kept[order].cumsum()
    lengths = np.bincount(gaps[~sample.is_kept], minlength=np.count_nonzero(sample.is_kept) + 1)
    return (lengths >= too_long_from(np.bincount(lengths), len(lengths)))[gaps] & ~sample.is_kept


def row_rule(run: Run, owed: Owed, sample: Sample, *, reads_columns: bool) -> RowRule | None:
    """By venue, symbol or size, or else, if it `reads_columns`, by any other column."""
    side = owed.side
    if not sample.is_kept.any():
        return None
    candidates = _by_other_columns(side, sample) if reads_columns else _by_roles(side, sample)
    for each in sorted(filter(None, candidates), key=lambda each: (-each.share, each.cost)):
        explained = each.share * len(sample.refs) * sample.weight
        if not _sends_them_all_the_same(run, side, each.rule, explained):
            return each.rule
    return None


def _by_roles(side: Side, sample: Sample) -> Iterator[_Candidate | None]:
    yield _by_lanes("venue", side.tape.lanes.venue, side, sample)
    if not _may_be_renamed(side):
        yield _by_lanes("symbol", side.tape.lanes.symbol, side, sample)
    yield from _by_size(_sizes(side.tape, sample.refs), sample, unsure=_unsure_matches(side) + _size_conflicts(side))


def _by_lanes(column: str, names: Categorical, side: Side, sample: Sample) -> _Candidate | None:
    """Where the vendor has these names too, its own file says which it carries, even those too thin to be sampled."""
    tape, values = side.tape, Categorical(names.codes[sample.lanes], names.names)
    theirs, own = (ticks_by_name(tape, each, names) for each in (side.has, side.lacks))
    is_held = (own > 0) & (theirs > 0)
    if not is_held.any():
        return _by_values(column, values, sample, unsure=_unsure_matches(side))
    is_absent = _are_absent(values, sample, unsure=0) & ~is_held
    return _by_names(column, values, sample, absent=np.flatnonzero(is_absent), carried=np.flatnonzero(is_held))


def _by_values(column: str, values: Categorical, sample: Sample, *, unsure: int) -> _Candidate | None:
    is_absent = _are_absent(values, sample, unsure=unsure)
    carried = np.unique(values.codes[~is_absent[values.codes]])
    return _by_names(column, values, sample, absent=np.flatnonzero(is_absent), carried=carried)


def _are_absent(values: Categorical, sample: Sample, *, unsure: int) -> Array:
    """By value. So many `unsure` matches may have been made with a lookalike that differs only in this."""
    events = np.bincount(values.codes, minlength=len(values.names))
    kept = np.bincount(values.codes[sample.is_kept], minlength=len(values.names))
    return (events > 0) & (kept <= np.minimum(FALSE_MATCH_SHARE * events, unsure))


def _by_names(column: str, values: Categorical, sample: Sample, *, absent: Array, carried: Array) -> _Candidate | None:
    """The rule lists the values that are `absent` or those that are `carried`, whichever are fewer."""
    is_excused = np.isin(values.codes, absent)
    share = is_excused.mean()
    if not 0 < share < 1 or min(len(absent), len(carried)) > MOST_NAMES:
        return None
    cost = log(comb(len(absent) + len(carried), len(absent)) * (len(absent) + len(carried)))
    if sample.surprise(is_excused) - cost < -log(RULE_CHANCE):
        return None
    operator, codes = ("=", carried) if (len(carried), 1 - share) < (len(absent), share) else ("!=", absent)
    rule = RowRule(column, operator, tuple(sorted(values.names[code] for code in codes)))
    return _Candidate(rule, sample.explained(is_excused), cost) if _can_be_spelled(rule) else None


def _unsure_matches(side: Side) -> int:
    """How many matches could have been made with another event: those that no shared id vouches for."""
    pair = side.pair
    return pair.matched - pair.matched_by.get("key", 0) + pair.ambiguous_count(side.has)


def _size_conflicts(side: Side) -> int:
    return side.pair.agreements["size"].conflicts if "size" in side.pair.agreements else 0


def _can_be_spelled(rule: RowRule) -> bool:
    try:
        return str(rule).isprintable() and parse_rules(str(rule)) == (rule,)
    except SettingError:
        return False


def _may_be_renamed(side: Side) -> bool:
    """Each vendor has about as many ticks in symbols of its own."""
    ours, theirs = (ticks_by_name(side.tape, vendor, side.tape.lanes.symbol) for vendor in (side.has, side.lacks))
    fewer, more = sorted([ours[theirs == 0].sum(), theirs[ours == 0].sum()])
    return bool(fewer > (1 - OWN_SHARE) * more)


def _sizes(tape: Tape, refs: Array) -> Array:
    packed = np.full(len(refs), NO_NUMBER)
    for block, positions, places in tape.locate(refs):
        if "size" in block.amounts:
            packed[places] = block.amounts["size"].take(positions)
    return packed


def _by_size(packed: Array, sample: Sample, *, unsure: int) -> Iterator[_Candidate]:
    """The smallest sizes, and then the largest, as far as the vendor has hardly any."""
    all_sizes, has_size = as_floats(packed), packed != NO_NUMBER
    sizes, first, codes = np.unique(all_sizes[has_size], return_index=True, return_inverse=True)
    events, kept = np.bincount(codes), np.bincount(codes, sample.is_kept[has_size])

    def exactly(position: int) -> Decimal:
        value = int(packed[has_size][first[position]])
        return Decimal(value >> PLACES_BITS).scaleb(-(value & PLACES_MASK))

    for operator, order in ((">=", slice(None)), ("<", slice(None, None, -1))):
        events_so_far, kept_so_far = events[order].cumsum(), kept[order].cumsum()
        gains = np.where(kept_so_far <= unsure, events_so_far - kept_so_far / CARRIED_SHARE, 0)[:-1]
        if gains.max(initial=0) <= 0:
            continue
        above = int(gains.argmax()) + 1 if operator == ">=" else len(sizes) - 1 - int(gains.argmax())
        is_excused = all_sizes < sizes[above] if operator == ">=" else all_sizes >= sizes[above]
        if sample.surprise(is_excused) - (cost := log(len(sizes))) >= -log(RULE_CHANCE):
            bound = _roundest(exactly(above - 1), exactly(above))
            yield _Candidate(RowRule("size", operator, (f"{bound:f}",)), sample.explained(is_excused), cost)


def _roundest(above: Decimal, at_most: Decimal) -> Decimal:
    """The number with the fewest digits between the two, and the highest of those."""
    unit = Decimal(10) ** at_most.adjusted()
    while (bound := at_most // unit * unit) <= above or bound > at_most:
        unit /= 10
    return bound.normalize() + 0


def _by_other_columns(side: Side, sample: Sample) -> Iterator[_Candidate | None]:
    tape = side.tape
    starts = sample.refs[np.arange(READ_STRETCHES) * len(sample.refs) // READ_STRETCHES]
    read = sample.part(sample.refs - starts[starts.searchsorted(sample.refs, "right") - 1] < READ_TICKS)
    located = list(tape.locate(read.refs))
    plans = {block.input: tape.inputs[block.input].plan for block, _, _ in located}
    plan = next(iter(plans.values()))
    if not read.is_kept.any() or any(each.table.columns != plan.table.columns for each in plans.values()):
        return
    roles = (plan.roles.get(role) for role in (*AMOUNT_ROLES, "symbol"))
    taken = {*roles, *plan.key, *(column for clock in (plan.clock, *plan.clocks) for column in clock.columns)}
    columns = [column for column in range(min(len(plan.table.columns), MOST_COLUMNS)) if column not in taken]
    if not columns:
        return
    parts = [block.cells(columns, positions) for block, positions, _ in located]
    for at, column in enumerate(columns):
        name = plan.table.columns[column]
        _, first, codes = np.unique(
            np.concatenate([cells[at].hashes() for cells in parts]), return_index=True, return_inverse=True
        )
        if 1 < len(first) <= MOST_CATEGORIES and name.lower() not in ("venue", "symbol"):
            texts = [text for cells in parts for text in cells[at].texts()]
            yield _by_values(
                name, Categorical(codes, tuple(texts[row] for row in first)), read, unsure=_unsure_matches(side)
            )


def _sends_them_all_the_same(run: Run, side: Side, rule: RowRule, explained: float) -> bool:
    """Then those events could not be matched, which is no rule."""
    test = RowTest(run.tape, [rule])
    if side.reverse.unmatched < OWN_SHARE * explained:
        return False
    if test.unknown_column(side.lacks):
        return side.pair.events.without_key(side.pair.code_of(side.lacks)) >= OWN_SHARE * explained
    marks = run.once(marks_of, side.reverse)
    unmatched = (np.isin(own.read(), UNMATCHED) & ~test.meets(block) for block, own in marks.items())
    return sum(map(np.count_nonzero, unmatched)) >= OWN_SHARE * explained


def is_selective(side: Side, sample: Sample) -> bool:
    """Whether an event's size bears on the vendor's having it. No loss on the way does that, so the vendor chooses."""
    sizes = as_floats(_sizes(side.tape, sample.refs))
    sizes, is_kept = sizes[~np.isnan(sizes)], sample.is_kept[~np.isnan(sizes)]
    if not 0 < (rate := is_kept.mean() if len(sizes) else 0) < 1:
        return False
    for bound in np.unique(np.quantile(sizes, np.arange(1, SIZE_CLASSES) / SIZE_CLASSES, method="lower")):
        classes = [is_kept[sizes <= bound], is_kept[sizes > bound]]
        surprise = sum(len(each) * _divergence(each.mean(), rate) for each in classes if len(each))
        # The fills of one order are alike in size and are lost together.
        if surprise * draws_in(sample.ns[sample.is_kept]) / np.count_nonzero(sample.is_kept) > -log(CHOICE_CHANCE):
            return True
    return False


def _divergence(rate: float, usual: float) -> float:
    """Kullback–Leibler, of one coin from another."""
    return sum(own * log(own / other) for own, other in ((rate, usual), (1 - rate, 1 - usual)) if own)
