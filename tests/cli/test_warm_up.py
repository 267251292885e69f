"""Kernels are compiled in other processes, ahead of the audit that needs them."""

from tsrecon import reconcile
from tsrecon.cli import warm_up
from tsrecon.engine.kernels import compiling
from tsrecon.feeds.sources.memory import MemorySource


def kernels_met(work):
    """They are all interpreted."""
    names = set()
    with compiling(lambda name: bool(names.add(name))):
        work()
    return names


def test_the_warm_up_meets_every_kernel_of_a_usual_audit():
    def feed(name, lost):
        rows = [f"2024-03-01T14:{n // 60:02}:{n % 60:02}.{n * 7919 % 999_983:06}Z,X,{n},{n}.5,1" for n in range(900)]
        del rows[lost]
        return MemorySource(name, "\n".join(["timestamp,symbol,trade_id,price,size", *rows, ""]).encode())

    needed = kernels_met(lambda: reconcile([feed("alpha.csv", 3), feed("bravo.csv", 40)]))
    assert len(needed) > 15
    assert needed - kernels_met(warm_up.warm_up) == set()


def test_a_warm_up_compiles_nothing_that_another_has_claimed(tmp_path, monkeypatch):
    claims, cache = tmp_path / "claims", tmp_path / "cache"
    claims.mkdir()
    for name in kernels_met(warm_up.warm_up) - {"tsrecon.matching.records._tag"}:
        (claims / name).touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(cache))
    assert warm_up.start_warm_up(str(claims)).wait() == 0
    assert [path.name.split("_")[:2] for path in cache.rglob("*.nbi")] == [["records.", "tag"]]
