"""What only resembles a finer clock, a bar or a cancel is not taken for one, and the user has the last word."""

import random

from tests.feeds.helpers import read
from tests.feeds.test_mechanisms import OPEN_S, ROWS, instants_us, saved


def plan_of(records, **told):
    return read(saved(records, "csv"), **told).inputs[0].plan


def test_a_counter_after_the_second_is_no_finer_clock():
    records = [{"time": OPEN_S + n // 4, "wuz": (OPEN_S + n // 4) * 10**6 + n % 4} for n in range(ROWS)]
    assert plan_of(records).describe()["time"] == "time"


def test_ticks_that_carry_a_range_of_prices_are_no_bars():
    rng = random.Random(0)
    records = []
    for us in instants_us(rng):
        low = rng.randrange(100, 200)
        records.append({"time": us, "price": low + 2, "fa": low + 4, "ka": low, "za": low + rng.choice((1, 3))})
    assert plan_of(records).kind == "trade"


def test_an_orders_cancel_is_an_event_like_any_other():
    words = ("add", "cancel", "trade", "cancel")
    records = [{"time": OPEN_S + n, "symbol": "X", "price": 1.5, "type": words[n % 4]} for n in range(ROWS)]
    assert plan_of(records).kind_columns == ()


def test_the_users_column_comes_before_the_layouts():
    records = [{"trade_id": 7, "product_id": "X", "time": OPEN_S, "price": 1.5, "side": "buy", "net": 1.4}]
    plan = plan_of(records, price_column="net")
    assert (plan.layout, plan.describe()["columns"]["price"]) == ("coinbase-trades", "net")
