"""Changes of symbol, followed to the latest name."""

from collections.abc import Iterable

from tsrecon.settings.breaks import refuse_conflicting_changes

SPLIT, HALT, FORK, DIVIDEND, SYMBOL_CHANGE = range(5)
KIND_CODES = {"split": SPLIT, "halt": HALT, "fork": FORK, "dividend": DIVIDEND, "symbol_change": SYMBOL_CHANGE}


class Renames:
    """Changes of symbol, as (old, new, at_ns). A name that one asset gave up and another took joins neither chain."""

    def __init__(self, changes: Iterable[tuple[str, str, int]]) -> None:
        changes = [(old, new, at_ns) for old, new, at_ns in changes if old != new]
        refuse_conflicting_changes((old, new) for old, new, _ in changes)
        self._next = {old: (new, at_ns) for old, new, at_ns in changes}
        self._taken_ns = {new: at_ns for _, new, at_ns in changes if new in self._next and self._next[new][1] < at_ns}

    def __contains__(self, name: str) -> bool:
        return name in self._next

    def latest(self, name: str, first_ns: int | None = None) -> str:
        """The last name in the chain, for ticks that start at `first_ns`."""
        if name in self._taken_ns and first_ns is not None and first_ns >= self._taken_ns[name]:
            return name
        since_ns = -(2**63)
        while name in self._next and self._next[name][1] >= since_ns:
            name, since_ns = self._next[name]
        return name
