"""Make the scratch copies of a run's pipes, Arrow streams and bucket objects, before any of them is read."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress

from tsrecon.engine.workers import advance, reporting_to
from tsrecon.errors import TsreconError
from tsrecon.feeds.sources.base import Source
from tsrecon.feeds.sources.bucket import BucketSource
from tsrecon.feeds.sources.copied import CopiedSource
from tsrecon.feeds.sources.pipe import PipeSource

_DOWNLOADS_AT_ONCE = 8


def fetch_all(sources: Sequence[Source]) -> None:
    """Make the scratch copy of every source that needs one.

    All pipes are drained at once, since one writer may feed several in any order.

    Arrow streams are read in turn on the caller's thread, since a database connection runs one query at a time.
    """
    for source in sources:
        if isinstance(source, PipeSource):
            # A daemon, so that a pipe that nobody writes to cannot keep a stopped command from ending.
            threading.Thread(target=_drain, args=[source], daemon=True).start()
    _download([source for source in sources if isinstance(source, BucketSource)])
    for source in sources:
        if isinstance(source, CopiedSource):
            source.fetch()


def _drain(pipe: PipeSource) -> None:
    """The copy keeps any error, and raises it again on the caller's thread."""
    with suppress(TsreconError):
        pipe.fetch()


def _download(objects: Sequence[BucketSource]) -> None:
    has_ended = threading.Event()

    def stop_if_ended(_stage: str, _share: float) -> None:
        if has_ended.is_set():
            raise CancelledError

    def download(source: BucketSource) -> None:
        with reporting_to(stop_if_ended):
            source.fetch()

    pool = ThreadPoolExecutor(_DOWNLOADS_AT_ONCE)
    try:
        for done, _ in enumerate(pool.map(download, objects), 1):
            advance("Fetching", done / len(objects))
    finally:
        has_ended.set()
        pool.shutdown(cancel_futures=True)
