"""Each design is named, passes once it is accepted, and still shows a fault."""

import numpy as np
import pytest

from tests.checks.subsets.market import DESIGNS, delivered, down, losing, quotes, trades
from tsrecon import reconcile
from tsrecon.engine.kernels import compiling


@pytest.fixture(autouse=True)
def compiled():
    with compiling(True):
        yield


def grave(report):
    return [finding for finding in report.findings if finding.severity != "note"]


@pytest.mark.parametrize(("seed", "rule"), list(enumerate(DESIGNS)))
def test_a_design_is_one_finding_and_one_step_accepts_it(seed, rule):
    make, design = DESIGNS[rule]
    market = make(seed=seed)
    evidence = ("trade_id", "exchange_time", None)[seed % 3]
    fuller = {name: losing(delivered(market, n, evidence), 0.002, n) for n, name in enumerate("ab"[: 1 + seed % 2])}
    report = reconcile({**fuller, "part": delivered(design(market), 9, evidence)})
    (finding,) = grave(report)
    assert (finding.evidence["rule"], finding.evidence["outages"], finding.laid_to) == (rule, [], ("part",))
    assert len(finding.rows().frame()) == finding.count
    assert report.acceptance == {"subset": {"part": rule}}
    accepted = report.revised(report.settings.with_remedy(report.acceptance))
    assert accepted.verdict == "pass"
    assert f"part ({rule})" in accepted.covered


@pytest.mark.parametrize("fault", ["loss", "outage"])
@pytest.mark.parametrize(("seed", "rule"), list(enumerate(DESIGNS, 100)))
def test_under_its_rule_a_vendor_answers_for_a_small_loss_and_an_outage(seed, rule, fault):
    make, design = DESIGNS[rule]
    market = make(3_000, seed)
    sent = delivered(design(market), 1)
    harmed = losing(sent, 0.02, seed) if fault == "loss" else down(sent, 200, 320)
    report = reconcile({"full": delivered(market), "part": harmed}, subset={"part": rule})
    assert (report.verdict, report.acceptance) == ("fail", None)
    assert {finding.laid_to for finding in grave(report)} == {("part",)}
    outages = [each for finding in grave(report) for each in finding.evidence.get("outages", ())]
    assert len(outages) == (fault == "outage")


@pytest.mark.parametrize("seed", range(10))
def test_random_loss_has_no_rule_and_no_outage(seed):
    market, lost = (trades, quotes)[seed % 2](1_000, seed), np.geomspace(0.02, 0.9, 10)[seed]
    report = reconcile({"full": delivered(market), "part": losing(delivered(market, 1), lost, seed)})
    (finding,) = grave(report)
    assert (finding.evidence.get("rule"), finding.evidence["outages"], finding.remedy) == (None, [], None)
