"""Threads that share their work, their measures and their working memory."""

import threading
import time
from types import SimpleNamespace

import pytest

from tsrecon.engine.workers import WorkingMemory, advance, in_order, meanwhile, reporting_to
from tsrecon.tape.run import Run


@pytest.mark.parametrize("sizes", [[6] * 8, [4] * 8, [3, 50, 3, 3, 50, 3]])
def test_threads_together_take_no_more_than_the_allowance(monkeypatch, sizes):
    monkeypatch.setenv("TSRECON_THREADS", "4")
    working_memory, working = WorkingMemory(10), []

    def work(size):
        with working_memory.taking(size):
            working.append(size)
            time.sleep(0.005)
            together = list(working)
            working.remove(size)
        return together

    assert all(sum(together) <= 10 or len(together) == 1 for together in in_order(work, sizes))


def test_work_within_shared_work_starts_no_more_threads(monkeypatch):
    monkeypatch.setenv("TSRECON_THREADS", "3")

    def outer(_):
        return {threading.get_ident(), *in_order(lambda _: threading.get_ident(), range(9))}

    assert all(len(threads) == 1 for threads in in_order(outer, range(6)))


def test_an_error_in_work_done_meanwhile_is_not_lost():
    with pytest.raises(ZeroDivisionError), meanwhile(lambda divisor: 1 / divisor, [1, 0]):
        pass


def test_threads_that_want_one_measure_make_it_once_and_a_failure_is_tried_again(monkeypatch):
    monkeypatch.setenv("TSRECON_THREADS", "4")
    run, calls = Run(SimpleNamespace(ticks=0), match="auto"), []

    def measure(_run, name):
        calls.append(name)
        time.sleep(0.01)
        if calls == ["fails"]:
            raise MemoryError
        return [name]

    with pytest.raises(MemoryError):
        run.once(measure, "fails")
    found = list(in_order(lambda name: run.once(measure, name), ["a", "b", "fails"] * 4))
    assert sorted(calls) == ["a", "b", "fails", "fails"]
    assert all(each is first for each, first in zip(found, found[:3] * 4, strict=True))


def test_progress_is_told_only_on_the_callers_thread():
    told = []
    with reporting_to(lambda stage, _: told.append(stage)), meanwhile(lambda stage: advance(stage, 1), ["beside"]):
        advance("own", 1)
    assert told == ["own"]
