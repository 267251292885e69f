"""Each rule at its very edge, and one step beyond."""

from tests.market.feeds import SECOND, START_NS, at, feed, found
from tsrecon import CrossFeed, Validator, reconcile


def test_a_latency_of_zero_is_not_listed_as_negative():
    report = reconcile({"a": feed(exchange_time=[at(0), at(1) + 1])}, time="timestamp")
    (finding,) = found(report, "negative_latency")
    assert finding.rows().frame()["latency_ns"].to_list() == [-1]


def test_a_price_exactly_as_old_as_the_staleness_is_still_fresh():
    def is_sampled(age_ns):
        basis = CrossFeed("a", "b", staleness="1s")
        basis.update("a", START_NS, "100")
        return basis.update("b", START_NS + age_ns, "101") is not None

    assert [is_sampled(SECOND), is_sampled(SECOND + 1)] == [True, False]


def test_the_minimum_size_itself_may_trade():
    rules = Validator(min_trade_size="0.10")
    assert [rules.check_tick(None, size) for size in ("0.1", "0.099")] == [(), ("min_trade_size",)]
