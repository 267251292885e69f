"""How the pairs were matched, in words."""

from collections import Counter
from collections.abc import Iterable, Sequence

from tsrecon.checks.skew.queries import PairSkew
from tsrecon.settings.market import EVIDENCE
from tsrecon.stamps.text import format_share

EVIDENCE_WORDS = {"key": "key", "event_stamp": "venue stamp", "content": "content"}


def kinds_of_evidence(skews: Iterable[PairSkew]) -> str:
    """What the pairs were matched by, strongest first, each with its share if there are several."""
    counts = sum((Counter(skew.matched_by) for skew in skews), Counter[str]())
    shares = {kind: f" ({format_share(count, counts.total())})" * (len(counts) > 1) for kind, count in counts.items()}
    return ", ".join(EVIDENCE_WORDS[kind] + shares[kind] for kind in EVIDENCE if kind in counts)


def shares_matched(skews: Sequence[PairSkew]) -> list[str]:
    """The shares of the pairs' ticks that are matched, ambiguous, and missing from the other feed."""
    counts = [sum(each) for each in zip(*((2 * it.matched, it.ambiguous, it.missing) for it in skews), strict=True)]
    return [format_share(count, sum(counts)) for count in counts]


def matching_in_words(skews: Sequence[PairSkew]) -> str:
    """One sentence on how all these pairs were matched. Empty if there are none."""
    if not skews:
        return ""
    matched, ambiguous, missing = shares_matched(skews)
    return (
        f"Matched by {kinds_of_evidence(skews)}: {matched} of the ticks compared are matched, {ambiguous} ambiguous "
        f"and {missing} missing from the other feed."
    )
