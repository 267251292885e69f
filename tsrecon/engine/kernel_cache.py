"""numba's disk cache, made so that it can only save time: what cannot be read or written is compiled instead."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.serialize import dumps


class KernelCache(FunctionCache):
    def __init__(self, function: Any, *, on_miss: Callable[[], None]) -> None:
        super().__init__(function)
        self._on_miss = on_miss
        self._cache_file: Any = _CheckedFiles(self._cache_file)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load a kernel from the cache, or return None.

        Unlike numba's own, this does not first load all that compiling needs, which is a third of its start.
        """
        found = None
        try:
            found = self._load_overload(sig, target_context)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
        if found is None:
            self._on_miss()
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


class _CheckedFiles:
    """Damaged machine code would crash or miscount, and a full disk can leave the index naming another key's file."""

    def __init__(self, files: Any) -> None:
        self._files = files
        self.flush = files.flush

    def save(self, key: Any, data: Any) -> None:
        content = dumps((key, data))
        self._files.save(key, (zlib.crc32(content), content))

    def load(self, key: Any) -> Any:
        if (entry := self._files.load(key)) is None:
            return None
        checksum, content = entry
        if checksum != zlib.crc32(content):
            return None
        saved_key, data = pickle.loads(content)
        return data if saved_key == key else None
