"""Run one function for each day on Dask, and give up on a cluster that has no worker."""

import time
import warnings
from collections.abc import Callable, Generator, Sequence
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from tsrecon.batch.days import Day
from tsrecon.errors import TsreconError
from tsrecon.messages import setting

if TYPE_CHECKING:
    from distributed import Client, Future

Result = TypeVar("Result")

WORKER_SECONDS = 60.0
"""How long to wait for a worker: enough for one to start, or to be started again."""
_CONNECT_SECONDS, _LOOK_SECONDS = 15, 1.0


def on_cluster(
    audit: Callable[[Day, Any], Result], work: Sequence[tuple[Day, Any]], scheduler: str
) -> Generator[tuple[Day, Result | Exception], None, None]:
    """Each day as it ends, with what `audit` gave or with why the cluster could not run it."""
    try:
        from distributed import Client
    except ImportError:
        raise TsreconError(
            f"{setting('scheduler')} needs Dask. Install tsrecon[cluster] here and on the workers."
        ) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TsreconError(f"No Dask scheduler answers at {scheduler}. Check the address, and that it runs.") from error
    with client:
        # One `map` lets the scheduler queue the days, and not hand them all to the workers at once.
        futures = client.map(audit, [day for day, _ in work], [more for _, more in work], pure=False)
        days = {future.key: day for future, (day, _) in zip(futures, work, strict=True)}
        ended: SimpleQueue[Future] = SimpleQueue()
        for future in futures:
            future.add_done_callback(ended.put)
        for _ in futures:
            future = _next_ended(client, ended, scheduler)
            result: Result | Exception
            try:
                result = future.result()
            except Exception as error:
                result = error
            future.release()
            yield days[future.key], result


def _next_ended(client: "Client", ended: "SimpleQueue[Future]", scheduler: str) -> "Future":
    """The next day to end. It gives up if there is no worker, where Dask would wait for ever in silence."""
    deadline = None
    while True:
        try:
            return ended.get(timeout=_LOOK_SECONDS)
        except Empty:
            lack = f"The Dask scheduler at {scheduler} has no worker."
        if client.nthreads():
            deadline = None
        elif deadline is None:
            deadline = time.monotonic() + WORKER_SECONDS
            warnings.warn(f"{lack} Waiting {WORKER_SECONDS:.0f} s for one.", stacklevel=1)
        elif time.monotonic() > deadline:
            raise TsreconError(f"{lack} Start one, and run the batch again. Finished days are saved.")
