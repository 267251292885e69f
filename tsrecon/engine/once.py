"""A cached property for values that are slow to compute, and that several threads may ask for."""

from collections.abc import Callable
from threading import Lock
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class computed_once(Generic[Value]):
    """Like `functools.cached_property`, with a lock for each instance: other threads that ask wait for the value.

    Python 3.11's has one lock for all instances, so they are computed one at a time, and later versions have none.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: Any, _owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        known, lock_name = vars(instance), f"_{self._name}_lock"
        with known.setdefault(lock_name, Lock()):
            try:
                if self._name not in known:
                    known[self._name] = self._compute(instance)
            finally:
                known.pop(lock_name, None)  # A lock cannot be pickled.
        return known[self._name]
