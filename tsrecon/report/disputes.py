"""Decide whom to blame for a disagreement between two vendors, from the same finding in the other pairs."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from tsrecon.checks.blame import Ruling, assign_blame, singled_out
from tsrecon.checks.outcome import Finding, Severity

Names = frozenset[str]


def is_dispute(finding: Finding) -> bool:
    """Whether one of a pair is to be blamed. Not if it is inconclusive, which may be the user's doing or nobody's."""
    return finding.is_disputed and len(finding.vendors) == 2 and finding.severity is not Severity.INCONCLUSIVE


class ThirdVendors:
    """Asks the third vendors about each dispute. `findings` are by pair, and `compared` are the pairs with matches."""

    def __init__(self, findings: Sequence[Finding], compared: Collection[tuple[str, str]]) -> None:
        self._compared = set(map(frozenset, compared))
        self._vendors = {vendor for names in compared for vendor in names}
        self._shares = defaultdict[tuple[str, Names, str | None], float](float)
        for each in filter(is_dispute, findings):
            self._shares[each.code, frozenset(each.vendors), each.worse] += each.count / max(each.total, 1)

    def ruling(self, finding: Finding) -> Ruling:
        if finding.ruling is not None:
            return finding.ruling
        disputed = self._shares[finding.code, frozenset(finding.vendors), finding.worse]
        third_votes = {
            third: singled_out(
                disputed,
                {vendor: self._gap(finding, vendor, third) for vendor in finding.vendors},
                adds_up=finding.worse is None,
            )
            for third in self._vendors.difference(finding.vendors)
            if all({third, vendor} in self._compared for vendor in finding.vendors)
        }
        return assign_blame(third_votes=third_votes, worse=finding.worse)

    def _gap(self, finding: Finding, vendor: str, third: str) -> float:
        """The finding's share between a vendor and a third, which takes the place of the other of the pair."""
        worse = finding.worse if finding.worse in (None, vendor) else third
        return self._shares[finding.code, frozenset((vendor, third)), worse]
