import pytest

from tsrecon.engine.kernels import compiling


@pytest.fixture(params=[False, True], ids=["interpreted", "compiled"])
def both_ways(request):
    with compiling(request.param):
        yield
