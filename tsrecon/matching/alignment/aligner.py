"""Align two feeds, stage by stage. Feed a is the fuller of the two."""

from dataclasses import dataclass

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.matching.alignment.bits import BIT
from tsrecon.matching.alignment.coincidences import doubt_coincident_losses
from tsrecon.matching.alignment.costs import ONLY_A, ONLY_B, EditCounter, Prior, Tally, costs_of, first_costs
from tsrecon.matching.alignment.edits import Scoring
from tsrecon.matching.alignment.joins import settle_joins
from tsrecon.matching.alignment.leftovers import settle_leftovers
from tsrecon.matching.alignment.links import (
    GROUP,
    MISSING,
    OFF_TIME,
    are_whole_groups,
    gaps_in,
    two_sided,
    whole_groups,
)
from tsrecon.matching.alignment.moved_ticks import link_moved_ticks
from tsrecon.matching.alignment.out_of_turn import (
    joined_moves,
    link_identified,
    link_moved_stretches,
    weak_links_set_aside,
)
from tsrecon.matching.alignment.prevailing import as_prevailing
from tsrecon.matching.alignment.proof import withdraw_unproven
from tsrecon.matching.alignment.seed_ends import free_doubtful_ends
from tsrecon.matching.alignment.seeds import seeded_links
from tsrecon.matching.alignment.sides import Side
from tsrecon.matching.alignment.small_trades import with_small_trades_omitted
from tsrecon.matching.alignment.timing import measure_timing
from tsrecon.matching.alignment.units import in_units_of
from tsrecon.matching.alignment.windows import link_windows


@dataclass(frozen=True, eq=False)
class Alignment:
    """Two feeds' links, and what they showed of the pair.

    `a` and `b` have each tick's partner, or MISSING, AMBIGUOUS or REPEAT. A record that joins several fills is the
    partner of each, and has the first as its own. `joined` lists such records, as `settle_joins` gives them.

    `sure` lists a's ticks whose link is certain although its skew is unusual. `false_matches` is how many links by
    content are expected to be wrong, in `ONE_MATCH`. The other fields are for a `Prior`.
    """

    a: Array
    b: Array
    sure: Array
    joined: dict[str, tuple[Array, Array]]
    false_matches: int
    scores: Array
    tally: Tally
    residuals: Array
    unit_powers: Array
    losses_coincide: bool


def align(a: Side, b: Side, prior: Prior) -> Alignment:
    groups, stamps_identify = whole_groups(a, b), prior.stamps_identify
    is_prevailing = prior.sending_delay_ns is not None
    if prior.sending_delay_ns is not None:
        b = as_prevailing(a, b, prior.sending_delay_ns)
    a = with_small_trades_omitted(a, b, size_scale=10.0 ** -prior.unit_powers[1])
    links = seeded_links(a, b, is_prevailing=is_prevailing, trusts_ids=not prior.ids_change)
    b, unit_powers = in_units_of(a, b, links, prior.unit_powers)
    price_scales, size_scales = 10.0**-unit_powers
    free_doubtful_ends(a, b, links)
    timing, residuals = measure_timing(a, b, links, prior)
    moves = [link_identified(a, b, links, stamps_identify=stamps_identify, takes_surplus=False)]

    # The first pass counts the edits that this group takes, and the second takes its costs from those counts.
    counter, windows = EditCounter(a, b, links), two_sided(gaps_in(groups, links))
    guessed = first_costs(len(groups), prior)
    scoring = Scoring(a, b, timing, guessed, price_scales, size_scales, stamps_identify, is_prevailing)
    link_windows(windows, scoring, links, withdraws_doubtful=False)
    scoring = scoring._replace(costs=costs_of(counter.tally(), prior).bits)
    links.a[counter.free[0]] = links.b[counter.free[1]] = MISSING
    wrong_choices = link_windows(windows, scoring, links, withdraws_doubtful=True)
    scores, likeness = withdraw_unproven(scoring, links, are_related=prior.are_related)

    gaps = gaps_in(groups, links)
    moves.append(link_moved_stretches(a, b, links))
    with weak_links_set_aside(a, b, links) as changed:
        moves.append(link_identified(a, b, links, stamps_identify=stamps_identify, takes_surplus=True))
        single = link_moved_ticks(
            a,
            b,
            links,
            unlinked=gaps[are_whole_groups(gaps, a), GROUP],
            changed=changed,
            timing=timing,
            recount=lambda moved: costs_of(counter.tally(moved.a, is_late=moved.is_sure), prior),
        )
    tally = counter.tally(single.a, is_late=single.is_sure)
    costs = costs_of(tally, prior)
    settle_leftovers(a, b, links, gaps=gaps, costs=costs, timing=timing, prior=prior)
    losses_coincide = doubt_coincident_losses(a, b, links, gaps=gaps, timing=timing, prior=prior)

    scored = counter.free[0][links.a[counter.free[0]] >= 0]
    joined = settle_joins(a, b, links, scored)
    moved = joined_moves([*moves, single])
    links.a[moved.a], links.b[moved.b] = moved.b, moved.a
    # Where each feed loses one of two equal ticks, in either order, the survivors look like a match.
    hidden_losses = 2 * likeness >> (costs.bits[:, ONLY_A] + costs.bits[:, ONLY_B]) // BIT
    return Alignment(
        a=links.a,
        b=links.b,
        sure=np.concatenate([scored[links.notes[scored] & OFF_TIME != 0], moved.a[moved.is_sure]]),
        joined=joined,
        false_matches=int(hidden_losses.sum()) + wrong_choices + moved.false_matches,
        scores=scores,
        tally=tally,
        residuals=residuals,
        unit_powers=unit_powers,
        losses_coincide=losses_coincide,
    )
