"""Settle the facts about a pair by aligning the start of its busiest symbols, with nothing assumed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.feeds.column_names import PRICE_ROLES
from tsrecon.feeds.parse.decimals import PLACES_MASK
from tsrecon.matching.alignment.aligner import Alignment, align
from tsrecon.matching.alignment.bits import BIT, PROOF
from tsrecon.matching.alignment.costs import ONLY_A, Prior
from tsrecon.matching.alignment.links import AMBIGUOUS
from tsrecon.matching.alignment.prevailing import sending_delay_ns
from tsrecon.matching.alignment.sides import UNKNOWN, Side, groups_of
from tsrecon.matching.alignment.timing import BINS
from tsrecon.matching.contents import CUT, EXPONENT_BITS, HALF_EVEN, HALF_UP, decimal_places, shared_places
from tsrecon.matching.keys.scope import name_venues_alike
from tsrecon.matching.linking.batches import Batch, Batches
from tsrecon.matching.linking.needs import Need
from tsrecon.matching.linking.plan import Decimals, PairPlan, Reading
from tsrecon.settings.thresholds import is_over_one_percent
from tsrecon.stamps.bounds import HIGHEST_NS
from tsrecon.tape import Tape

SAMPLE_TICKS = 16_384
"""Of each feed: enough to count losses of one tick in a few thousand."""
TICKS_A_SYMBOL = (4_096, 262_144)
"""How much of one symbol is taken: a part, so that several have a say; then more, in case one feed starts late."""
NEARLY_ALL = 0.9
"""Two sessions of one market agree in far fewer ticks than this, and two feeds of one session in far more."""
AGREEING_SHARE = 0.75
"""The venue's stamps are evidence if this share of the links have the same. Rounding against cutting leaves half."""
IDENTIFYING_STEP_NS = 1_000_000
"""Equal ticks within one such step are as good as one event. Under a coarser step, the stamp is only more content."""


@dataclass(frozen=True, eq=False)
class _Trial:
    """The sample aligned under one reading. `in_a` and `in_b` are its links."""

    reading: Reading
    a: Side
    b: Side
    found: Alignment
    in_a: Array
    in_b: Array

    @property
    def are_related(self) -> bool:
        """Whether the feeds hold the same events. One symbol may prove it, or many thin ones that nearly all agree."""
        do_nearly_all_agree = self.agreeing >= NEARLY_ALL * max(len(self.a.ns), len(self.b.ns))
        values = len(np.unique(self.a.tokens[self.in_a]))
        return self.found.scores.max(initial=0) >= PROOF or (do_nearly_all_agree and values * BIT >= PROOF)

    @property
    def agreeing(self) -> int:
        """The links whose amounts have the same digits."""
        a, b = self.a, self.b
        differing = (a.prices[self.in_a] ^ b.prices[self.in_b]) | (a.sizes[self.in_a] ^ b.sizes[self.in_b])
        return int(np.count_nonzero(differing >> EXPONENT_BITS == 0))

    @property
    def accounted_for(self) -> int:
        """The agreeing links, and the ambiguous ticks of b in groups that are proven to hold the same events."""
        groups = groups_of(self.b, np.flatnonzero(self.found.b == AMBIGUOUS))
        return self.agreeing + int(np.count_nonzero(self.found.scores[groups] >= PROOF))

    @property
    def do_stamps_agree(self) -> bool:
        ours, theirs = self.a.stamps[self.in_a], self.b.stamps[self.in_b]
        are_known = (ours != UNKNOWN) & (theirs != UNKNOWN)
        return bool(are_known.any() and (ours == theirs)[are_known].mean() >= AGREEING_SHARE)


def plan_pair(batches: Batches, need: Need, *, stamp_step_ns: int, needs_stamps: bool) -> PairPlan:
    """The pair's plan. `stamp_step_ns` is the coarser of their steps, or 0 if either has no venue's stamps."""
    tape = batches.tape
    fuller, thinner = sorted((need.a, need.b), key=lambda code: fullness_rank(tape, code))
    vendors = (tape.vendors[fuller], tape.vendors[thinner])
    has_venues = all(each.plan.venue for vendor in vendors for each in tape.inputs_of(vendor))
    roles = shared_places(tape, vendors)
    as_written = Reading(
        prices=Decimals(tuple((role, PLACES_MASK) for role in roles if role in PRICE_ROLES)),
        sizes=Decimals(tuple((role, PLACES_MASK) for role in roles if role not in PRICE_ROLES)),
        stamp_step_ns=stamp_step_ns,
        by_venue=has_venues and name_venues_alike(tape, vendors),
        has_ids=need.shares_ids,
    )
    # The sample's thin symbols must be linked to have a say. Whether they may stay so is what the trial decides.
    unknown = Prior(ticks=max(tape.ticks_of(vendors[1]), 1), are_related=True, ids_change=need.ids_change)
    unproven = replace(unknown, are_related=False, residuals=np.zeros(BINS, np.int64))
    plan = PairPlan(fuller, thinner, as_written, unproven, needs_stamps)

    for sample in _samples(batches, fuller, thinner):
        trial = _best_trial(sample, plan, unknown)
        if trial.are_related:
            if trial.found.tally.total().is_thinned(ONLY_A) and "size" not in roles:
                unknown = replace(unknown, sending_delay_ns=sending_delay_ns(trial.a, trial.b, trial.in_a, trial.in_b))
                trial = _tried(sample, plan, trial.reading, unknown)
            return replace(plan, reading=trial.reading, prior=_learnt(trial, unknown))
    return plan


def fullness_rank(tape: Tape, vendor: int) -> tuple[int, ...]:
    """Lowest for the fullest vendor. Stamps settle a tie, so that names do not."""
    lanes, is_own = tape.lanes, tape.lanes_of(tape.vendors[vendor])
    return -int(lanes.ticks[is_own].sum()), int(lanes.lowest_ns[is_own].sum()), int(lanes.highest_ns[is_own].sum())


def _samples(batches: Batches, a: int, b: int) -> Iterator[Batch]:
    lanes = batches.tape.lanes
    is_own = [batches.tape.lanes_of(batches.tape.vendors[code]) & lanes.is_compared for code in (a, b)]
    ticks = [np.bincount(lanes.symbol.codes, lanes.ticks * own, len(lanes.symbol.names)) for own in is_own]
    shared, first_ns = np.minimum(*ticks), np.full(len(lanes.symbol.names), HIGHEST_NS)
    np.minimum.at(first_ns, lanes.symbol.codes[is_own[0]], lanes.lowest_ns[is_own[0]])
    busiest = np.lexsort((first_ns, -shared))[: np.count_nonzero(shared)]
    for most_ticks in TICKS_A_SYMBOL if len(busiest) else ():
        enough = int(shared[busiest].clip(max=most_ticks).cumsum().searchsorted(SAMPLE_TICKS))
        last = busiest[min(enough, len(busiest) - 1)]
        # Symbols that tie with the last are all taken, or their names would choose among them.
        symbols = np.flatnonzero((shared > shared[last]) | (shared == shared[last]) & (first_ns <= first_ns[last]))
        yield batches.sample((a, b), symbols, most_ticks)
        if np.maximum(*ticks)[symbols].max() <= most_ticks:
            return


def _tried(sample: Batch, plan: PairPlan, reading: Reading, prior: Prior) -> _Trial:
    (a, _), (b, _) = sample.sides(plan.fuller, plan.thinner, reading)
    found = align(a, b, prior)
    in_a = np.flatnonzero(found.a >= 0)
    return _Trial(reading, a, b, found, in_a, found.a[in_a])


def _best_trial(sample: Batch, plan: PairPlan, unknown: Prior) -> _Trial:
    tried = partial(_tried, sample, plan, prior=unknown)
    best = tried(plan.reading)
    if best.reading.stamp_step_ns and not best.do_stamps_agree and not plan.needs_stamps:
        best = tried(best.reading._replace(stamp_step_ns=0))
    if best.reading.by_venue and is_over_one_percent(len(best.b.ns) - best.accounted_for, len(best.b.ns)):
        # One vendor may place some events on the wrong venue.
        other = tried(best.reading._replace(by_venue=False))
        best = other if is_over_one_percent(other.agreeing - best.accounted_for, len(best.b.ns)) else best
    vendors = [sample.tape.vendors[code] for code in (plan.fuller, plan.thinner)]

    def better(reading: Reading) -> _Trial:
        other = tried(reading) if best.agreeing < len(best.b.ns) else best
        return other if other.agreeing > best.agreeing else best

    for decimals in _roundings(sample.tape, vendors, plan.reading.prices):
        best = better(best.reading._replace(prices=decimals))
    for decimals in _roundings(sample.tape, vendors, plan.reading.sizes):
        best = better(best.reading._replace(sizes=decimals))
    return best


def _roundings(tape: Tape, vendors: list[str], as_written: Decimals) -> list[Decimals]:
    """Where one feed writes fewer decimals, the ways in which it may have dropped them."""
    places = {role: [decimal_places(tape, vendor, role) for vendor in vendors] for role, _ in as_written.places}
    if all(ours == theirs for ours, theirs in places.values()):
        return []
    fewest = tuple((role, min(both)) for role, both in places.items())
    return [Decimals(fewest, rounding) for rounding in (HALF_UP, CUT, HALF_EVEN)]


def _learnt(trial: _Trial, unknown: Prior) -> Prior:
    def median(values: Array) -> int:
        return int(np.sort(values)[len(values) // 2]) if len(values) else 0

    price_powers, size_powers = trial.found.unit_powers[:, groups_of(trial.a, trial.in_a)]
    return replace(
        unknown,
        tally=trial.found.tally.total(),
        residuals=trial.found.residuals,
        losses_coincide=trial.found.losses_coincide,
        usual_skew_ns=median(trial.b.ns[trial.in_b] - trial.a.ns[trial.in_a]),
        unit_powers=(median(price_powers), median(size_powers)),
        stamps_identify=0 < trial.reading.stamp_step_ns <= IDENTIFYING_STEP_NS and trial.do_stamps_agree,
    )
