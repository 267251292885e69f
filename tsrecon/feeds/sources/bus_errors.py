"""End with a sentence, and not in silence, when the system cannot supply a page of a mapped file."""

import ctypes
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_COULD_NOT_RUN = 2


@contextmanager
def ending_on_bus_error(reason: Callable[[], str]) -> Iterator[None]:
    """Python's own handlers run only after the faulty read is tried again, which never ends. This one runs at once, on
    the thread that read, and does not return. Windows has no such signal, since it lets nobody cut a mapped file.
    """
    if not hasattr(signal, "SIGBUS"):
        yield
        return
    only_once = threading.Lock()

    @ctypes.CFUNCTYPE(None, ctypes.c_int)
    def end(_number: int) -> None:
        try:
            only_once.acquire()
            sentence = "".join(char if char.isprintable() else "?" for char in reason())
            os.write(2, f"tsrecon: {sentence}\n".encode(errors="backslashreplace"))
        finally:
            os._exit(_COULD_NOT_RUN)

    install = ctypes.CDLL(None).signal
    install.argtypes, install.restype = (ctypes.c_int, ctypes.c_void_p), ctypes.c_void_p
    earlier = install(signal.SIGBUS, end)
    try:
        yield
    finally:
        install(signal.SIGBUS, earlier)
