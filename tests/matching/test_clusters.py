"""Gathering three vendors' links into events. Vendors a, b and c have two records each, in that order."""

from types import SimpleNamespace

import numpy as np

from tsrecon.matching.alignment.links import MISSING, REPEAT
from tsrecon.matching.events import BY_CONTENT
from tsrecon.matching.linking.clusters import Clusters
from tsrecon.matching.linking.linker import LinkedSide, PairLinks

A, B, C = range(3)


def clustered(*pairs):
    clusters = Clusters(SimpleNamespace(refs=np.arange(6), bounds=np.array([0, 2, 4, 6])))
    for pair in pairs:
        sides = [LinkedSide(code, np.arange(2) + 2 * code, np.array(own, np.int32)) for code, own in pair.items()]
        clusters.add(PairLinks(*sides, evidence=np.full(2, BY_CONTENT, np.uint8)))
    return clusters.finished()


def doubts(found, other):
    return (found.masks[2] >> other & 1).tolist()


def test_a_link_that_two_others_contradict_is_in_doubt_and_no_match_with_another_record():
    found = clustered({A: [0, 1], B: [0, 1]}, {A: [1, 0], C: [1, 0]}, {B: [0, 1], C: [0, 1]})
    assert found.events.tolist() == [0, 1, 0, 1, 1, 0]
    assert (doubts(found, C)[:4], doubts(found, B)[4:]) == ([0, 0, 1, 1], [1, 1])


def test_a_repeat_is_an_event_if_a_third_vendor_has_it_but_not_if_that_one_only_joins_it():
    repeated = {A: [0, REPEAT], B: [0, MISSING]}
    assert clustered(repeated, {A: [0, 1], C: [0, 1]}).repeats.tolist() == []
    joined = clustered(repeated, {A: [0, 0], C: [0, MISSING]})
    assert (joined.repeats.tolist(), joined.members.tolist()) == ([1], [0, 0, 0])
