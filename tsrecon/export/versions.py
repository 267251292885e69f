"""The versions of everything that can shape a figure, or the bytes of a report."""

import hashlib
import platform
import zlib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

import tsrecon
from tsrecon.settings.requirement import preset_table

PACK_FORMAT = 3
CODE = "tsrecon code"
FONTS = ("manimgx-fonts", "noto-cjk-sans-otc")
_READERS = ("tzdata", "numpy", "numba", "polars", "pyarrow", "python-calamine", "databento-dbn", "zlib-ng", "zstandard")
_WRITERS = ("typst", "xlsxwriter", "jinja2", "tomli-w", *FONTS)


def versions() -> dict[str, str]:
    """The version of each part. A library goes by the name that installs it."""
    return {
        "tsrecon": tsrecon.__version__,
        CODE: _code_hash(),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        **{name: version(name) for name in (*_READERS, *_WRITERS)},
        "zlib": zlib.ZLIB_RUNTIME_VERSION,
        "preset table": str(preset_table()["version"]),
        "pack format": str(PACK_FORMAT),
    }


def other_versions(recorded: Mapping[str, str], parts: Iterable[str]) -> str:
    """Those of the parts whose recorded versions are not the ones here, in words."""
    here = versions()
    return " and ".join(
        f"{part} {recorded[part]} (here: {here[part]})" for part in parts if recorded[part] != here[part]
    )


@cache
def _code_hash() -> str:
    """A hash of the source, since two installs from a repository can share a version number and yet differ."""
    package = Path(tsrecon.__file__).parent
    paths = [*package.glob("**/*.py"), *package.glob("**/*.toml"), *package.glob("export/templates/*")]
    digest = hashlib.sha256()
    for path in sorted(paths, key=lambda path: path.parts):
        digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()[:12]
