"""The findings on ticks that were not compared, and the notes on how the others were matched."""

from collections.abc import Iterator, Mapping
from typing import Any

from tsrecon.checks.comparison.unmatched import Reason
from tsrecon.checks.outcome import Finding, Naming
from tsrecon.checks.wording import listed
from tsrecon.messages import setting
from tsrecon.settings.remedies import Remedy
from tsrecon.stamps.text import counted, format_share


class _AboutMatching(Finding):
    topic = "matching"


class NoMatches(_AboutMatching):
    code = "no_matches"

    pair: tuple[str, str]
    reasons: tuple[Reason, ...]

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.pair[0])} and {name(self.pair[1])} both have event keys, but none match."

    def advice(self) -> Iterator[str]:
        return (reason.advice for reason in self.reasons)

    def figures(self) -> Mapping[str, Any]:
        causes = [reason.cause for reason in self.reasons]
        return {"cause": causes[0], "causes": causes, **self.reasons[-1].evidence}

    @property
    def is_addendum(self) -> bool:
        return True


class NotCompared(_AboutMatching):
    """Some of a vendor's ticks, or all, were not compared. `why` may name other vendors, so it is only advice."""

    code = "not_compared"

    vendor: str
    cause: str
    why: str
    has_partner: bool

    def wording(self, name: Naming) -> Iterator[str]:
        if not self.has_partner:
            yield f"{name(self.vendor)} was compared with no other vendor."
            return
        share = format_share(self.count, self.total)
        yield f"{self.count:,} of {name(self.vendor)}'s {counted(self.total, 'tick')} ({share}) could not be compared."

    def advice(self) -> Iterator[str]:
        yield self.why

    def figures(self) -> Mapping[str, Any]:
        return {"cause": self.cause}

    @property
    def unaccounted(self) -> Mapping[str, int]:
        return {self.vendor: self.count} if self.has_partner else {}

    @property
    def is_addendum(self) -> bool:
        return self.cause == "no_partner"


class Ambiguous(NotCompared):
    """Ticks that are neither matched nor missing."""


class KeyNotUnique(NotCompared):
    code = "key_not_unique"


class AmbiguousKeys(KeyNotUnique):
    """Ticks whose key another vendor has too, though it cannot be told for which of them."""


class SeparateGroups(_AboutMatching):
    code = "not_compared"

    groups: tuple[tuple[str, ...], ...]

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"The vendors fall into {len(self.groups)} groups that share no event, and were not compared."

    def advice(self) -> Iterator[str]:
        yield f"They are {'; '.join(map(listed, self.groups))}."
        yield "Audit each group by itself, or check their symbols and periods."

    def figures(self) -> Mapping[str, Any]:
        return {"cause": "separate_groups", "groups": [list(group) for group in self.groups]}


class UnmatchedOnBothSides(_AboutMatching):
    code = "not_compared"

    pair: tuple[str, str]

    def wording(self, name: Naming) -> Iterator[str]:
        yield (
            f"{name(self.pair[0])} and {name(self.pair[1])} each have {self.count:,} or more events "
            f"({format_share(self.count, self.total)}) that match none of the other's."
        )
        yield "Their skew was not measured."

    def advice(self) -> Iterator[str]:
        yield f"If that is expected, give {setting('allow', 'not_compared=100%')}."

    def figures(self) -> Mapping[str, Any]:
        return {"cause": "unmatched_on_both_sides"}

    @property
    def remedy(self) -> Remedy:
        return {"allow": {self.code: "100%"}}


class KeysReused(_AboutMatching):
    """A key alone does not name one event. `ways` has the words for each way in which keys were narrowed."""

    code = "keys_reused"

    ways: Mapping[str, str]

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"A key alone does not name one event here, so each was matched {', and '.join(self.ways.values())}."

    def figures(self) -> Mapping[str, Any]:
        return {"refined_by": list(self.ways)}


class KeysDiffer(_AboutMatching):
    code = "keys_differ"

    pair: tuple[str, str]

    def wording(self, name: Naming) -> Iterator[str]:
        yield (
            f"{name(self.pair[0])} and {name(self.pair[1])} give different ids to {self.count:,} of "
            f"{counted(self.total, 'event')} that they share."
        )
        yield "The rest of those ticks proves them to be the same events. An id may have restarted, or be a row number."


class JoinedFills(_AboutMatching):
    code = "joined_fills"

    vendor: str

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendor)} joins the fills of one order, and so has {counted(self.count, 'row')} fewer."
        yield "Each such row was matched with all its fills, and none of those is lacking."

    @property
    def implicates(self) -> tuple[str, ...]:
        return ()


class SymbolsJoined(_AboutMatching):
    """Symbols taken as one. `joined` has each spelling, its symbol, and how many ticks were seen to match."""

    code = "symbols_joined"

    spelt_by: tuple[str, ...]
    joined: tuple[tuple[str, str, int], ...]

    def wording(self, name: Naming) -> Iterator[str]:
        spelling, symbol, matched = self.joined[0]
        more = f", and likewise for {counted(len(self.joined) - 1, 'more symbol')}" if self.joined[1:] else ""
        own = name(spelling[:60], "a symbol") or "unnamed symbol"
        spelt_by = listed([name(vendor) for vendor in self.spelt_by])
        yield f"{spelt_by}'s {own} was taken as {name(symbol[:60], 'another')}{more}."
        yield f"They are one instrument, since {matched:,} of their prices and sizes come in the same order."

    def advice(self) -> Iterator[str]:
        yield f"To say so yourself, or to choose the name, give {setting('symbol_map')}."

    def figures(self) -> Mapping[str, Any]:
        return {"joined": [{"spelling": spelling, "symbol": symbol} for spelling, symbol, _ in self.joined]}

    @property
    def implicates(self) -> tuple[str, ...]:
        return ()
