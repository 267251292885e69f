import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

# Kernels read untrusted bytes, so the tests run them with bounds checks, in a cache of their own.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
# Little of their time goes on running kernels, and much on compiling them.
os.environ.setdefault("NUMBA_OPT", "1")
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".numba_cache"))


def pytest_collection_modifyitems(items):
    """The browser's tests are the longest, so they start early, but after `.ci/run` has had time to install it."""
    first = {"checks": 0, "matching": 0, "browser": 1}
    items.sort(key=lambda item: first.get(item.path.relative_to(ROOT / "tests").parts[0], 2))


def pytest_configure():
    """Left alone, the garbage collector spends a twentieth of the run on walking the imported libraries."""
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def shared():
    """The folder of others' files (`feeds`, `cases`, `bench`), which lies beside the project and not in it."""
    if not (SHARED / "feeds").is_dir():
        (pytest.fail if os.environ.get("TSRECON_REQUIRE_SHARED") else pytest.skip)("../shared/feeds is absent")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def data_dir_of_wider_fixtures(tmp_path_factory):
    """A fixture that outlives a test may write a pack, and so make a signing key."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TSRECON_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(autouse=True)
def data_dir(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own saved runs and profiles."""
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("TSRECON_DATA_DIR", str(folder))
    return folder


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """Streamlit's test runner leaves its script as `__main__`, which a process spawned later would run again."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(params=[False, True], ids=["interpreted", "compiled"])
def both_ways(request):
    from tsrecon.engine.kernels import compiling  # only once numba's settings above are in place

    with compiling(request.param):
        yield
