import operator
from decimal import Decimal

import pytest

from tsrecon import SettingError, reconcile

SIZES = ["199", "199.999999", "200", "200.0", "200.000000000000000001", "2e2", "1000", "-5", "0.5", ""]
OPEN_NS = 1_709_303_400_000_000_001


@pytest.fixture
def feed(tmp_path):
    rows = (f"{OPEN_NS + at},AAPL,{at},10,{size}" for at, size in enumerate(SIZES))
    (path := tmp_path / "acme.csv").write_text("\n".join(["timestamp,symbol,trade_id,price,size", *rows]) + "\n")
    return path


@pytest.mark.parametrize("bound", ["200", "199.5"])
@pytest.mark.parametrize(("sign", "holds"), [("<", "lt"), ("<=", "le"), (">", "gt"), (">=", "ge")])
def test_a_comparison_keeps_the_rows_that_exact_decimals_would(feed, sign, holds, bound):
    kept = [size for size in SIZES if size and getattr(operator, holds)(Decimal(size), Decimal(bound))]
    figures = reconcile([feed], where=f"size{sign}{bound}").feeds["acme"]
    assert (figures.accepted, figures.excluded) == (len(kept), len(SIZES) - len(kept))


def test_comparisons_all_hold_and_tell_nanoseconds_apart(feed):
    report = reconcile([feed], where=[f"timestamp>{OPEN_NS + 1}", f"acme=timestamp<={OPEN_NS + 4}"])
    assert report.feeds["acme"].accepted == 3


@pytest.mark.parametrize("text", ["size>=big", "size=>200", "size==200", "size<>200"])
def test_a_mistyped_comparison_is_refused(feed, text):
    with pytest.raises(SettingError, match=r"number|operator"):
        reconcile([feed], where=text)
