import pytest

from tests.store.tools import audited
from tsrecon.store.saved import Store


@pytest.fixture
def store(data_dir):
    return Store(data_dir)


@pytest.fixture(scope="session")
def report():
    return audited()
