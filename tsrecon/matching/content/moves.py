"""Find the ticks that one feed delivered out of turn.

Such a tick is left over in both feeds, a little apart. So are two different events with one content, of which each feed
lost one. The pair is a move only when its content is too rare, and other leftovers too few, for that to be likely.

A common content can be told only by how few the leftovers are. That fails where feeds lose ticks in the same bursts, so
each such match counts as a false one in the bound. It then cannot fail a vendor alone, nor can it hide in a pass.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, step
from tsrecon.matching.content.chain import NONE
from tsrecon.matching.content.model import A_START, A_STOP, B_START, B_STOP, Pairing, tick_count

# A partner is sought among this many of the other feed's leftovers, the nearest first, and no further off than this.
MOST_LEFTOVERS, MOST_TICKS = 64, 4096
# More leftovers in a row are an outage or a replay.
LONGEST_RUN = 16
# How common a content is, is counted within this many ticks. One never seen there is taken to be this common.
NEARBY, UNSEEN_SHARE = 64, 1e-4
# A pair is rare when the chance of its coincidence is at most this. A group with this many times more rare pairs than
# coincidence explains is taken not to keep its order.
MOST_CHANCE, OVER_CHANCE = 0.005, 3
# A rare pair is a move when coincidence explains at most this share of the pairs whose chance is within a factor of
# BAND of its own. So many moves by a tick or two do not vouch for one pair that lies far apart.
MOST_FALSE_SHARE, BAND = 0.02, 4
# The same for a common pair. It is lower, since one such match that is false leaves two sound feeds inconclusive.
MOST_COMMON_FALSE_SHARE = 0.005
# Leftovers with one content that are no move are still not certainly missing when they are this close: the first in
# any group, and the second in a group that has moves.
SWAP_TICKS, DOUBT_TICKS = 2, 32
# A move among equal contents cannot be seen. The moves that are seen tell how many there are, given the share of equal
# contents around them, and each makes about this many false matches.
FALSE_PER_HIDDEN_MOVE, HIGHEST_SHARE = 3, 0.9

# The columns of the table of findings.
GROUP, IN_A, IN_B, DISTANCE, IS_RARE = range(5)
# The rows of the table of tries by group: those of the leftovers with a rare content, and of all.
RARE_TRIES, ALL_TRIES = range(2)


class Suspects(NamedTuple):
    """Pairs of leftovers, the chance of each one's coincidence, and how many leftovers could have made such a pair."""

    pairs: Array
    chances: Array
    tries: int


@dataclass(frozen=True)
class Moves:
    """The pairs of leftovers that may be moves, as rows of a position in a and one in b."""

    doubtful: Array
    rare: Suspects
    common: Suspects
    # For each group: whether it has moves, and the false matches that its unseen moves make.
    has_moves: Array
    false_matches: Array


def find_moves(pairing: Pairing, groups: Array) -> Moves:
    """Groups must come in rising order, and there must be at least one."""
    left_in_a = np.count_nonzero(pairing.partners_a[groups[0, A_START] : groups[-1, A_STOP]] < 0)
    left_in_b = np.count_nonzero(pairing.partners_b[groups[0, B_START] : groups[-1, B_STOP]] < 0)
    leftovers, found = np.empty(left_in_b, np.int32), np.empty((left_in_a, 5), np.int32)
    shares, chances = np.empty((2, left_in_a))
    tries = np.zeros((2, len(groups)), np.int64)
    a, b, partners = pairing.a.contents, pairing.b.contents, (pairing.partners_a, pairing.partners_b)
    count = _find(tick_count(groups), groups, a, b, *partners, leftovers, found, shares, chances, tries)
    found, shares, chances = found[:count], np.minimum(shares[:count], HIGHEST_SHARE), chances[:count]

    _, claimed, claims = np.unique(found[:, IN_B], return_inverse=True, return_counts=True)
    rare = (found[:, IS_RARE] == 1) & (claims[claimed] == 1)
    has_moves = np.bincount(found[rare, GROUP], minlength=len(groups)) > OVER_CHANCE * MOST_CHANCE * tries[RARE_TRIES]
    close = found[:, DISTANCE] <= np.where(has_moves, DOUBT_TICKS, SWAP_TICKS)[found[:, GROUP]]
    # Leftovers side by side are often those of one tie, and so are no coincidence to be explained.
    common = (found[:, IS_RARE] == 0) & (claims[claimed] == 1) & (found[:, DISTANCE] > SWAP_TICKS)
    hidden_moves = np.bincount(found[close, GROUP], (shares / (1 - shares))[close], minlength=len(groups))
    return Moves(
        doubtful=found[close | rare][:, [IN_A, IN_B]],
        rare=Suspects(found[rare][:, [IN_A, IN_B]], chances[rare], int(tries[RARE_TRIES].sum())),
        common=Suspects(found[common][:, [IN_A, IN_B]], chances[common], int(tries[ALL_TRIES].sum())),
        has_moves=has_moves,
        false_matches=FALSE_PER_HIDDEN_MOVE * hidden_moves,
    )


def match_moves(searches: list[tuple[Pairing, Moves]]) -> float:
    """Match the pairs that coincidence in all the groups together cannot explain. Return the false matches."""
    rare = _match_unlikely([(pairing, moves.rare) for pairing, moves in searches], MOST_FALSE_SHARE)
    common = _match_unlikely([(pairing, moves.common) for pairing, moves in searches], MOST_COMMON_FALSE_SHARE)
    return math.fsum(rare) + len(common)


def _match_unlikely(searches: list[tuple[Pairing, Suspects]], most_false_share: float) -> Array:
    """Return, for each match that is made, the chance that it is a coincidence."""
    tries = sum(suspects.tries for _, suspects in searches)
    chances = np.concatenate([np.empty(0), *(suspects.chances for _, suspects in searches)])
    _, band, pairs = np.unique(np.log(chances) // np.log(BAND), return_inverse=True, return_counts=True)
    false_shares = tries * chances / pairs[band]
    is_move = false_shares <= most_false_share
    start = 0
    for pairing, suspects in searches:
        in_a, in_b = suspects.pairs[is_move[start : start + len(suspects.pairs)]].T
        pairing.partners_a[in_a], pairing.partners_b[in_b] = in_b, in_a
        start += len(suspects.pairs)
    return false_shares[is_move]


def uncross_equal_ticks(pairing: Pairing, groups: Array) -> None:
    """In groups that have moves, pair neighbouring ticks of one content in the order of each feed's own stamps.

    A move among equal contents cannot be seen in the contents, so their order in such a group decides nothing.
    """
    ticks, a, b = tick_count(groups), pairing.a, pairing.b
    _uncross(ticks, groups, A_START, A_STOP, a.contents, a.ns, b.ns, pairing.partners_a, pairing.partners_b)
    _uncross(ticks, groups, B_START, B_STOP, b.contents, b.ns, a.ns, pairing.partners_b, pairing.partners_a)


@kernel
def _uncross(
    _ticks: int,
    groups: Array,
    start_column: int,
    stop_column: int,
    contents: Array,
    ns: Array,
    other_ns: Array,
    partners: Array,
    other_partners: Array,
) -> None:
    for group in range(len(groups)):
        start = groups[group, start_column]
        for late in range(start + 1, groups[group, stop_column]):
            if at(ns, late) >= at(ns, late - 1) or partners[late] < 0:
                continue
            for tick in range(late - 1, max(start, late - DOUBT_TICKS) - 1, -1):
                ours, theirs = partners[late], partners[tick]
                overtook = theirs >= 0 and contents[tick] == contents[late] and ns[tick] > ns[late]
                if overtook and other_ns[theirs] < other_ns[ours]:
                    partners[late], partners[tick] = theirs, ours
                    other_partners[theirs], other_partners[ours] = late, tick


@kernel
def _find(
    _ticks: int,
    groups: Array,
    a: Array,
    b: Array,
    partners_a: Array,
    partners_b: Array,
    leftovers: Array,
    found: Array,
    shares: Array,
    chances: Array,
    tries: Array,
) -> int:
    """For each leftover of a, list the nearest leftover of b with its content. Count the searches in `tries`."""
    count = 0
    for group in range(len(groups)):
        a_start, a_stop = groups[group, A_START], groups[group, A_STOP]
        b_start, b_stop = groups[group, B_START], groups[group, B_STOP]
        leftover_count = 0
        for in_b in range(b_start, b_stop):
            if at(partners_b, in_b) < 0:
                leftovers[leftover_count] = in_b
                leftover_count += 1

        # `due` is where a's tick would be in b, and `first_after` is the first leftover from there on.
        due, first_after, run_start, run_stop = b_start, 0, a_start, a_start
        for in_a in range(a_start, a_stop):
            if at(partners_a, in_a) >= 0:
                due = at(partners_a, in_a) + 1
                continue
            if in_a >= run_stop:
                run_start = run_stop = in_a
                while run_stop < a_stop and at(partners_a, run_stop) < 0:
                    run_stop += 1
            if run_stop - run_start > LONGEST_RUN:
                continue
            while first_after < leftover_count and leftovers[first_after] < due:
                first_after += 1
            before, after = first_after - 1, first_after
            partner, distance, passed = NONE, 0, 0
            while partner == NONE and passed < MOST_LEFTOVERS:
                back = due - leftovers[before] if before >= 0 else MOST_TICKS
                ahead = leftovers[after] - due if after < leftover_count else MOST_TICKS
                distance = min(back, ahead)
                if distance >= MOST_TICKS:
                    break
                if back < ahead:
                    in_b, before = leftovers[before], before - 1
                else:
                    in_b, after = leftovers[after], after + 1
                passed += 1
                if at(b, in_b) == at(a, in_a):
                    partner = in_b
            if passed == 0:
                continue
            share = _share_nearby(a, a_start, a_stop, in_a)
            tries[RARE_TRIES, group] += share <= MOST_CHANCE
            tries[ALL_TRIES, group] += 1
            if partner != NONE:
                share = max(share, _share_nearby(b, b_start, b_stop, partner))
                found[count, GROUP], found[count, IN_A], found[count, IN_B] = group, in_a, partner
                found[count, DISTANCE], shares[count] = distance, share
                found[count, IS_RARE] = passed * share <= MOST_CHANCE
                # The partner itself counts by how likely it was that any leftover should lie so close.
                closeness = min((2 * distance + 1) * leftover_count / (b_stop - b_start), 1.0)
                chances[count] = (passed - 1 + closeness) * share
                count += 1
    return count


@step
def _share_nearby(contents: Array, start: int, stop: int, tick: int) -> float:
    """The share of the ticks around this one that have its content."""
    low, high = max(start, tick - NEARBY), min(stop, tick + NEARBY + 1)
    content, same = at(contents, tick), -1
    for other in range(low, high):
        same += at(contents, other) == content
    return same / (high - low) + UNSEEN_SHARE
