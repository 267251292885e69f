"""Spread work over the cores, with results in a fixed order so that the thread count never shows in them."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, float], None]
"""Called with the stage's name and the share of it that is done, on the caller's thread. It cancels by raising."""

_progress: ContextVar[Progress | None] = ContextVar("progress", default=None)
_is_shared_out = ContextVar("is_shared_out", default=False)


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(os.environ.get("TSRECON_THREADS") or min(cores, 8))


@contextmanager
def reporting_to(progress: Progress | None) -> Iterator[None]:
    token = _progress.set(progress)
    try:
        yield
    finally:
        _progress.reset(token)


def advance(stage: str, share: float) -> None:
    if progress := _progress.get():
        progress(stage, min(share, 1.0))


def in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on threads, never more than a few items ahead of the consumer. Within such work it is plain `map`."""
    if _is_shared_out.get() or (isinstance(items, Sized) and len(items) < 2):
        yield from map(work, items)
        return

    def share(item: Item) -> Result:
        _is_shared_out.set(True)
        return _quietly(work, item)

    threads = thread_count()
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(copy_context().run, share, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def meanwhile(work: Callable[[Item], object], items: Iterable[Item]) -> Iterator[None]:
    """Work through the items on one other thread while the block runs. Any error is raised at its end."""
    pool = ThreadPoolExecutor(1)
    try:
        started = [pool.submit(copy_context().run, _quietly, work, item) for item in items]
        yield
        for future in started:
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _quietly(work: Callable[[Item], Result], item: Item) -> Result:
    with reporting_to(None):
        return work(item)


def each(stage: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """All results of `in_order`, with progress."""
    results = []
    for result in in_order(work, items):
        results.append(result)
        advance(stage, len(results) / len(items))
    return results


class WorkingMemory:
    """Memory that threads share for their work. One that needs more than all of it works alone."""

    def __init__(self, total_bytes: float) -> None:
        self._total_bytes, self._taken_bytes = total_bytes, 0
        self._changed = threading.Condition()

    @contextmanager
    def taking(self, size: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._taken_bytes or self._taken_bytes + size <= self._total_bytes)
            self._taken_bytes += size
        try:
            yield
        finally:
            with self._changed:
                self._taken_bytes -= size
                self._changed.notify_all()
