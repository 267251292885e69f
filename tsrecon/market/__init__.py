"""Canonical symbols, asset rules, data breaks and lineage."""

from collections.abc import Hashable

from tsrecon.feeds.tape import Tape
from tsrecon.settings import Settings


def naming(settings: Settings) -> Hashable:
    """The settings that `with_canonical_names` depends on. Matching is done again when they change."""
    return None


def with_canonical_names(tape: Tape, settings: Settings) -> Tape:
    return tape
