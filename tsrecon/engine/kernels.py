"""Loops written once and run two ways: compiled by numba on large inputs, interpreted on small ones.

Interpreted, a kernel sees its arrays as memoryviews, so its arithmetic is on Python integers. For both ways to agree,
a kernel must not overflow int64 (use `wrapping_product`), slice, allocate or call NumPy. Arrays that belong together
may come in a named tuple.
"""

import os
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

SMALL_ROWS = 20_000
SMALL_BYTES = 1_200_000

Choice = bool | Callable[[str], bool] | None

_compile: ContextVar[Choice] = ContextVar("compile", default=None)
_listener: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)
_inlined: dict[Callable[..., Any], Callable[..., Any]] = {}
_registered: set[Callable[..., Any]] = set()
_emitters: set[Callable[..., Any]] = set()
_lock = threading.Lock()


@contextmanager
def compiling(choice: Choice) -> Iterator[None]:
    """Compile every kernel (True), none (False), or those whose names pass a test, unless an outer block has chosen.

    None leaves it to each call.
    """
    outer = _compile.get()
    token = _compile.set(choice if outer is None else outer)
    try:
        yield
    finally:
        _compile.reset(token)


@contextmanager
def before_compiling(listener: Callable[[str], object]) -> Iterator[None]:
    """Tell the listener the name of each kernel that the disk cache lacks, as its compiling starts."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def inlined(function: Function) -> Function:
    """Mark a function that kernels call. It stays an ordinary function for everyone else."""
    _inlined[function] = function
    return function


def inlined_as(compiled: Callable[..., Any]) -> Callable[[Function], Function]:
    """Mark a primitive that Python and machine code spell differently."""

    def mark(function: Function) -> Function:
        _inlined[function] = compiled
        return function

    return mark


def lowered_as(emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Mark a primitive that gives an int64, and whose LLVM instructions `emit` writes, as numba's `lower` takes it."""
    _emitters.add(emit)
    return inlined_as(emit)


class Kernel:
    """A loop whose first argument is the number of items that it walks."""

    def __init__(self, function: Callable[..., Any], small: int = SMALL_ROWS) -> None:
        self.function, self.small = function, small
        self.name = f"{function.__module__}.{function.__name__}"
        self.__doc__ = function.__doc__
        self._machine: Callable[..., Any] | None = None

    def __call__(self, count: int, *args: Any) -> Any:
        choice = _compile.get()
        if choice is None:
            choice = self._machine is not None or count > self.small
        if choice(self.name) if callable(choice) else choice:
            return (self._machine or self._build())(count, *args)
        return self._interpret(count, *args)

    def without_compiling(self, count: int, *args: Any) -> Any:
        """Run the kernel, interpreted unless it is compiled already. This is for a few rows of a large input."""
        return (self if self._machine else self._interpret)(count, *args)

    def _interpret(self, count: int, *args: Any) -> Any:
        return self.function(count, *map(_as_interpreted, args))

    def _announce(self) -> None:
        if listener := _listener.get():
            listener(self.name)

    def _build(self) -> Callable[..., Any]:
        with _lock:
            import numba
            from numba.extending import lower_builtin, overload, type_callable

            from tsrecon.engine.kernel_cache import KernelCache

            # Kernels allocate nothing, so they need no reference counts.
            options: Any = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
            for function in _inlined.keys() - _registered:
                _registered.add(function)
                if _inlined[function] in _emitters:
                    type_callable(function)(_always(wraps(function)(_always(numba.int64))))
                    lower_builtin(function, numba.types.VarArg(numba.types.Any))(_inlined[function])
                    continue
                register = overload(function, jit_options=options | {"forceinline": True}, strict=False)
                register(_always(_inlined[function]))
            if self._machine is None:
                # numba's cache misses changes to inlined functions and constants in other files, and does not tell
                # checked code from unchecked, so those go into the cached name.
                fingerprint = repr([*_code_and_constants(self.function), os.environ.get("NUMBA_BOUNDSCHECK")])
                self.function.__qualname__ += f"_{zlib.crc32(fingerprint.encode()):08x}"
                machine = numba.njit(nogil=True, **options)(self.function)
                with suppress(RuntimeError):  # No folder can be written, so each process compiles.
                    machine._cache = KernelCache(self.function, on_miss=self._announce)
                self._machine = machine
            return self._machine


def _as_interpreted(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.data
    if hasattr(argument, "_make"):
        return argument._make(map(_as_interpreted, argument))
    return argument


def _code_and_constants(function: Any) -> Iterator[object]:
    """The code and constants that a function's machine code is made from."""
    code = function.__code__
    yield code.co_code, code.co_names, [each for each in code.co_consts if isinstance(each, int | float)]
    scopes = [function.__globals__]
    for name in code.co_names:
        for value in [scope[name] for scope in scopes if name in scope]:
            if isinstance(value, ModuleType) and value.__name__.startswith("tsrecon"):
                scopes.append(vars(value))
            elif isinstance(value, FunctionType) and value in _inlined:
                yield from _code_and_constants(_inlined[value])
            elif isinstance(value, int | float | tuple | np.ndarray):
                yield np.asarray(value).tolist()


def _always(result: object) -> Callable[..., Any]:
    return lambda *_types: result


def kernel(function: Callable[..., Any]) -> Kernel:
    """A loop over rows."""
    return Kernel(function)


def byte_kernel(function: Callable[..., Any]) -> Kernel:
    """A loop over bytes."""
    return Kernel(function, SMALL_BYTES)


@inlined_as(lambda a, b: np.int64(np.uint64(a) * np.uint64(b)))
def wrapping_product(a: int, b: int) -> int:
    return (a * b + 2**63) % 2**64 - 2**63


@inlined_as(lambda a, b: np.int64(np.uint64(a) - np.uint64(b)))
def wrapping_difference(a: int, b: int) -> int:
    return (a - b + 2**63) % 2**64 - 2**63


@inlined_as(lambda array, index: np.int64(array[np.uint64(index)]))
def at(array: Any, index: int) -> int:
    """`array[index]` for an index that is never negative, which spares hot loops a test."""
    return array[index]


@inlined_as(lambda index: np.uint64(index))
def unsigned(index: int) -> int:
    """An index that is never negative, which spares hot loops a test. Do no arithmetic on the result."""
    return index


@inlined
def scramble(value: int) -> int:
    """A one-to-one mix of 64 bits, by xorshift and multiplication as in MurmurHash3's finalizer."""
    value = wrapping_product(value ^ ((value >> 32) & 0xFFFFFFFF), 0x2545F4914F6CDD1D)
    value = wrapping_product(value ^ ((value >> 29) & 0x7FFFFFFFF), 0x3C79AC492BA7B653)
    return value ^ ((value >> 32) & 0xFFFFFFFF)
