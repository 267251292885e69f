"""The findings on prices, sizes and venues that differ between two vendors."""

from collections.abc import Iterator, Mapping
from typing import Any

from tsrecon.checks.outcome import Finding, Naming
from tsrecon.matching.amounts import power_of_ten_in
from tsrecon.messages import setting
from tsrecon.settings.remedies import Remedy
from tsrecon.settings.thresholds import Thresholds
from tsrecon.stamps.text import counted, format_share


class _AboutAmounts(Finding):
    topic = "skew"

    role: str

    @property
    def _amounts(self) -> str:
        return f"{self.role.replace('_', ' ')}s"

    @property
    def _share(self) -> str:
        return f"{self.count:,} of {counted(self.total, 'matched event')} ({format_share(self.count, self.total)})"


class _Conflict(_AboutAmounts):
    pair: tuple[str, str]

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.pair[0])} and {name(self.pair[1])} give different {self._amounts} for {self._share}."

    @property
    def is_disputed(self) -> bool:
        return True


class _ValueConflict(_Conflict):
    def is_skipped(self, thresholds: Thresholds) -> bool:
        """Whether the pair is checked for `--precedes` alone. To skip the stamps is not to skip the prices."""
        is_only_ordered = any({*self.pair} == {*pair} for pair in thresholds.precedes)
        return is_only_ordered and {"skew", "coverage"} <= {*thresholds.skip}


class PriceConflict(_ValueConflict):
    code = "price_conflict"


class SizeConflict(_ValueConflict):
    code = "size_conflict"


class KeysNotShared(_Conflict):
    code = "keys_not_shared"

    def wording(self, name: Naming) -> Iterator[str]:
        yield from super().wording(name)
        yield "So the keys name different events, and no skew is reported."

    def advice(self) -> Iterator[str]:
        yield f"Choose another {setting('key')}."

    @property
    def is_disputed(self) -> bool:
        return False


class VenueConflict(_Conflict):
    """Matched events on different venues. `commonest` is what each of the pair writes in most of them."""

    code = "venue_conflict"

    commonest: tuple[str, str]

    def wording(self, name: Naming) -> Iterator[str]:
        yield from super().wording(name)
        ours, theirs = (name(repr(venue[:60]), "one venue") for venue in self.commonest)
        yield f"Most often {name(self.pair[0])} has {ours} where {name(self.pair[1])} has {theirs}."

    def advice(self) -> Iterator[str]:
        yield f"If those are two codes for one venue, map them with {setting('venue_map')}."

    def figures(self) -> Mapping[str, Any]:
        return {"commonest": self.commonest}


class _ScaleConflict(_AboutAmounts):
    larger: str
    smaller: str
    ratio: int
    symbols: int

    def wording(self, name: Naming) -> Iterator[str]:
        yield (
            f"{name(self.larger)}'s {self._amounts} are {self.ratio:,} times {name(self.smaller)}'s in "
            f"{counted(self.symbols, 'symbol')}."
        )
        if self.is_disputed:
            yield "Only a power of ten is taken as a unit. A split, or a contract's size, may be the cause."
        else:
            yield "That is taken as another unit, and not as a conflict."

    def figures(self) -> Mapping[str, Any]:
        return {"ratio": self.ratio, "larger": self.larger}

    @property
    def is_disputed(self) -> bool:
        return power_of_ten_in(self.ratio) is None

    @property
    def remedy(self) -> Remedy | None:
        return {"allow": {self.code: "100%"}} if self.is_disputed else None


class PriceScale(_ScaleConflict):
    code = "price_scale"


class SizeScale(_ScaleConflict):
    code = "size_scale"


class EmptyValues(_AboutAmounts):
    code = "empty_values"

    vendor: str
    other: str

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendor)}'s {self._amounts} are empty in {self._share}."
        yield f"They are there in the ticks of {name(self.other)}, and could not be compared."

    def advice(self) -> Iterator[str]:
        yield f"Export it again, or give {setting(f'{self.role}_column', 'none', vendor=self.vendor)}."

    @property
    def implicates(self) -> tuple[str, ...]:
        return (self.vendor,)

    @property
    def unaccounted(self) -> Mapping[str, int]:
        return {self.vendor: self.count}


class UnreadableAmounts(_AboutAmounts):
    code = "unreadable_price"

    file: str

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"In {name(self.file, 'a file')}, {counted(self.count, self.role)} cannot be read as a number."
        yield "They cannot be compared with other vendors'."

    def advice(self) -> Iterator[str]:
        yield f"Export plain numbers, such as 1234.5, or give {setting(f'{self.role}_column', 'none')}."

    @property
    def unaccounted(self) -> Mapping[str, int]:
        return dict.fromkeys(self.vendors, self.count)
