"""Each rule at its very edge, and one step beyond."""

from tests.market.feeds import at, feed, found
from tsrecon import reconcile


def test_a_latency_of_zero_is_not_listed_as_negative():
    report = reconcile({"a": feed(exchange_time=[at(0), at(1) + 1])}, time="timestamp")
    (finding,) = found(report, "negative_latency")
    assert finding.rows().frame()["latency_ns"].to_list() == [-1]
