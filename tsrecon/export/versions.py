"""The versions of everything that can shape a figure."""

import platform
from importlib.metadata import version

from tsrecon import __version__
from tsrecon.settings.requirement import preset_table

PACK_FORMAT = 1
_LIBRARIES = ("tzdata", "numpy", "numba", "polars", "pyarrow", "python-calamine", "databento-dbn", "isal", "zstandard")


def versions() -> dict[str, str]:
    """A library goes by the name that installs it."""
    return {
        "tsrecon": __version__,
        "python": platform.python_version(),
        **{name: version(name) for name in _LIBRARIES},
        "preset table": str(preset_table()["version"]),
        "pack format": str(PACK_FORMAT),
    }
