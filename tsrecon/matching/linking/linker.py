"""Link one pair's records in a batch: by their keys, or by aligning them under the pair's plan."""

from dataclasses import dataclass, field

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.matching.alignment.aligner import align
from tsrecon.matching.alignment.bits import ONE_MATCH
from tsrecon.matching.alignment.links import AMBIGUOUS, MISSING
from tsrecon.matching.alignment.sides import UNKNOWN
from tsrecon.matching.events import BY_CONTENT, BY_EVENT_STAMP, BY_KEY, MatchDoubt
from tsrecon.matching.linking.batches import NO_KEY_NUMBER, Batch
from tsrecon.matching.linking.plan import PairPlan


@dataclass(frozen=True, eq=False)
class LinkedSide:
    """Some `rows` of one vendor, with `partners` as an `Alignment` has them: positions among the other side's rows."""

    vendor: int
    rows: Array
    partners: Array


@dataclass(frozen=True, eq=False)
class PairLinks:
    """`evidence` goes by a's rows. `joined` has, by amount, the rows of the records whose fills bear it out."""

    a: LinkedSide
    b: LinkedSide
    evidence: Array
    joined: dict[str, Array] = field(default_factory=dict)
    doubt: MatchDoubt = field(default_factory=MatchDoubt)


def link_by_key(batch: Batch, a: int, b: int) -> PairLinks:
    def unlinked(vendor: int) -> LinkedSide:
        rows = np.arange(*batch.bounds[vendor : vendor + 2])
        is_in_doubt = batch.is_unclear[rows] | (batch.key_numbers[rows] == NO_KEY_NUMBER)
        return LinkedSide(vendor, rows, np.where(is_in_doubt, AMBIGUOUS, MISSING).astype(np.int32))

    ours, theirs = unlinked(a), unlinked(b)
    _link_equal_keys(batch, ours, theirs)
    return PairLinks(ours, theirs, evidence=np.full(len(ours.rows), BY_KEY, np.uint8))


def link_by_alignment(batch: Batch, plan: PairPlan) -> PairLinks:
    (a, rows_a), (b, rows_b) = batch.sides(plan.fuller, plan.thinner, plan.reading)
    found = align(a, b, plan.prior)
    ours, theirs = LinkedSide(plan.fuller, rows_a, found.a), LinkedSide(plan.thinner, rows_b, found.b)
    if plan.reading.has_ids and not plan.prior.ids_change:
        # What is left may have one id and yet differ in its venue, or in all its amounts.
        _link_equal_keys(batch, ours, theirs)

    evidence, sure = np.full(len(rows_a), BY_CONTENT, np.uint8), found.sure
    for kind, is_used, own, other in (
        (BY_EVENT_STAMP, plan.reading.stamp_step_ns, a.stamps, b.stamps),
        (BY_KEY, plan.reading.has_ids, a.ids, b.ids),
    ):
        if is_used and len(other):
            agrees = (found.a >= 0) & (own != UNKNOWN) & (own == other.take(found.a, mode="clip"))
            evidence[agrees] = kind
            if kind == BY_KEY or plan.prior.stamps_identify:
                sure = np.concatenate([sure, np.flatnonzero(agrees)])
    if plan.needs_stamps:
        unstamped = np.flatnonzero((found.a >= 0) & (evidence == BY_CONTENT))
        found.b[np.isin(found.b, unstamped)] = found.a[unstamped] = MISSING
        sure = sure[found.a[sure] >= 0]

    doubt = MatchDoubt(found.false_matches / ONE_MATCH)
    if len(sure):
        skews_ns = (b.ns[found.a[sure]] - a.ns[sure]) * (1 if plan.fuller < plan.thinner else -1)
        doubt = MatchDoubt(doubt.expected_false, int(skews_ns.min()), int(skews_ns.max()))
    joined = {
        role: np.concatenate([rows_a[in_a[found.a[in_a] >= 0]], rows_b[in_b[found.b[in_b] >= 0]]])
        for role, (in_a, in_b) in found.joined.items()
    }
    return PairLinks(ours, theirs, evidence, joined=joined, doubt=doubt)


def _link_equal_keys(batch: Batch, a: LinkedSide, b: LinkedSide) -> None:
    """Link the records that have one key and no link yet."""
    free_a, free_b = (np.flatnonzero(side.partners < 0) for side in (a, b))
    ours, theirs = batch.key_numbers[a.rows[free_a]], batch.key_numbers[b.rows[free_b]]
    place_of_key = np.full(int(batch.key_numbers.max(initial=0)) + 2, MISSING)
    place_of_key[ours] = free_a
    place_of_key[NO_KEY_NUMBER] = MISSING
    in_a = place_of_key[theirs]
    in_a, in_b = in_a[in_a >= 0], free_b[in_a >= 0]
    a.partners[in_a], b.partners[in_b] = in_b, in_a
