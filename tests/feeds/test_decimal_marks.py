"""A column whose values leave its decimal mark open goes by the prices beside it."""

import pytest

from tests.tools import T0, audit


@pytest.mark.parametrize(
    ("price", "sizes", "volume"),
    [("100,01", ["1.121", "57"], "1178"), ("100.01", ["1.121", "57"], "58.121"), ("100,01", ["1.121", "0.5"], "1.621")],
)
def test_a_point_groups_thousands_beside_decimal_commas(price, sizes, volume):
    rows = [f"{T0 + number};X;{price};{size}" for number, size in enumerate(sizes)]
    assert audit(a=["timestamp;symbol;price;size", *rows]).feeds["a"].volume == volume
