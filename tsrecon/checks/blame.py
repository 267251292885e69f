"""The one rule for whom to blame for a disagreement between two vendors. Names play no part.

It weighs, in this order:

1. The user's own doing. A check that finds a file left out, or a filter, calls its finding inconclusive, and no such
   finding comes here.
2. A vendor's own file, whichever side is then later.
3. The other vendors, where they agree against one. Being earlier or fuller than all of them is no fault.
4. The worse of the two, where there is one: the later on receive clocks that show nothing wrong, or the one that lacks.

Otherwise the files cannot tell.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Enum, auto

_MUCH_LESS = 5
"""A gap this many times smaller than another is only noise beside it."""
_MUCH_MORE = 20
"""A third vendor's own fault that is this many times the disputed one would drown it."""


class Ground(Enum):
    OWN_FILE = auto()
    OTHER_VENDORS = auto()
    BEING_WORSE = auto()


@dataclass(frozen=True)
class Ruling:
    """`vendor` is None where the files cannot tell. `ahead` is a vendor that stands out only by being better."""

    vendor: str | None = None
    ground: Ground | None = None
    ahead: str | None = None

    @property
    def laid_to(self) -> tuple[str, ...]:
        return () if self.vendor is None else (self.vendor,)


def assign_blame(
    *, own_file: Collection[str] = (), third_votes: Mapping[str, str | None], worse: str | None = None
) -> Ruling:
    """Whom to blame, where `own_file` has those of the two whose own files explain the fault.

    `third_votes` has each third vendor that can be compared with both, with the one of the two that it singles out.
    """
    if len(own_file) == 1:
        return Ruling(min(own_file), Ground.OWN_FILE)
    odd, is_majority = _vote(third_votes)
    if odd is not None and worse in (None, odd):
        return Ruling(odd, Ground.OTHER_VENDORS)
    if odd is not None and is_majority:
        return Ruling(ahead=odd)
    if worse is not None and not own_file:
        return Ruling(worse, Ground.BEING_WORSE)
    return Ruling()


def _vote(third_votes: Mapping[str, str | None]) -> tuple[str | None, bool]:
    """The vendor with more votes against it, and whether its lead is over half of all the third vendors.

    Vendors that share a fault single out the sound ones, so the larger number decides.
    """
    votes = Counter(vendor for vendor in third_votes.values() if vendor is not None)
    (odd, most), (_, fewer) = [*votes.most_common(), (None, 0), (None, 0)][:2]
    return odd if most > fewer else None, 2 * (most - fewer) > len(third_votes)


def singled_out(disputed: float, gaps: Mapping[str, float], *, adds_up: bool = False) -> str | None:
    """Whom a third vendor votes against, from its `gaps` to each of the two and the `disputed` gap between them.

    It must differ from that one as the other does, and much less from the other. Where a gap `adds_up`, as a share of
    the events does, the third may have a fault of its own on other events.
    """
    near, far = sorted(gaps.values())
    agrees_with_one = _MUCH_LESS * near < min(disputed, far)
    differs_from_other = far >= disputed / 2
    is_drowned = near > _MUCH_MORE * disputed
    is_sum = _MUCH_LESS * abs(far - near - disputed) < disputed
    if (agrees_with_one and differs_from_other) or (adds_up and is_sum and not is_drowned):
        return max(gaps, key=gaps.__getitem__)
    return None
