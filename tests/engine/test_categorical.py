"""A column of few distinct texts."""

from tsrecon.engine.categorical import Categorical


def test_a_part_has_only_the_names_of_its_own_rows():
    part = Categorical.of(["a", "c", "d", "b", "d", "e"]).part(range(2, 5))
    assert (part.names, part.codes.tolist()) == (("b", "d"), [1, 0, 1])
