"""Dataclasses that cost nothing until they are used."""

from dataclasses import dataclass, field
from threading import Lock
from typing import Self, dataclass_transform

_lock = Lock()
_completed: set[type] = set()


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class DeferredDataclass:
    """Every subclass is a frozen, keyword-only dataclass, with no decorator. It becomes one at its first instance.

    `dataclass` compiles six methods for each class. An audit defines a hundred kinds of finding and makes a few, so
    decorating them all would be a fifth of its imports.
    """

    def __new__(cls, **_fields: object) -> Self:
        if cls not in _completed:
            with _lock:
                for each in reversed(cls.__mro__):
                    if DeferredDataclass in each.__mro__[1:] and "__dataclass_fields__" not in vars(each):
                        dataclass(frozen=True, kw_only=True)(each)
                _completed.add(cls)
        return super().__new__(cls)
