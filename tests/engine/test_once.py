import threading
from concurrent.futures import ThreadPoolExecutor

from tsrecon.engine.once import computed_once


class Counted:
    def __init__(self, while_computing):
        self.calls, self._while_computing = 0, while_computing

    @computed_once
    def value(self):
        self.calls += 1
        self._while_computing()
        return object()


def test_threads_that_ask_together_get_one_value():
    one = Counted(lambda: threading.Event().wait(0.02))
    with ThreadPoolExecutor(4) as pool:
        values = set(pool.map(lambda _: one.value, range(4)))
    assert (len(values), one.calls) == (1, 1)


def test_two_instances_are_computed_at_the_same_time():
    both_are_computing = threading.Barrier(2, timeout=10)
    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(lambda _: Counted(both_are_computing.wait).value, range(2)))) == 2
