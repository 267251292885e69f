"""Settings that name a vendor follow it when it is renamed, and go when it does.

Each option that can name one declares how, as its `follow`: a function of its value and a `Renaming`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Renaming:
    """Each known vendor's new name, or None if it has gone. Other names that come up are noted in `unknown`."""

    vendors: Mapping[str, str | None]
    keeps_unknown: bool = True
    unknown: set[str] = field(default_factory=set)

    def new_name(self, vendor: str) -> str | None:
        if vendor in self.vendors:
            return self.vendors[vendor]
        self.unknown.add(vendor)
        return vendor if self.keeps_unknown else None


def follow_name(vendor: str | None, renaming: Renaming) -> str | None:
    return vendor and renaming.new_name(vendor)


def follow_ranking(vendors: tuple[str, ...], renaming: Renaming) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(renaming.new_name, vendors))))


def follow_names(vendors: tuple[str, ...], renaming: Renaming) -> tuple[str, ...]:
    return tuple(sorted(follow_ranking(vendors, renaming)))


def follow_entries(entries: tuple[tuple[str, Any], ...], renaming: Renaming) -> tuple[tuple[str, Any], ...]:
    """Values by vendor, after a renaming. The name '' stands for all."""
    kept = {name: value for vendor, value in entries if (name := follow_name(vendor, renaming)) is not None}
    return tuple(sorted(kept.items()))
