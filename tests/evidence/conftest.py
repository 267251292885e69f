import pytest

from tests.export.conftest import files, pack, report
from tests.export.feeds import zipped
from tsrecon.cli import main

__all__ = ["files", "pack", "report"]


@pytest.fixture
def verify(tmp_path, capsys):
    def run(content, *files):
        (tmp_path / "pack.zip").write_bytes(content if isinstance(content, bytes) else zipped(content))
        status = main(["verify", str(tmp_path / "pack.zip"), *map(str, files)])
        return status, "".join(capsys.readouterr())

    return run
