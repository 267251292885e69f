"""Where saved runs and profiles live."""

import os
from pathlib import Path

DATA_DIR_VARIABLE = "TSRECON_DATA_DIR"


def data_dir() -> Path:
    """The folder that `TSRECON_DATA_DIR` names, or else the platform's usual one. It may not exist yet."""
    if chosen := os.environ.get(DATA_DIR_VARIABLE):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_data_path("tsrecon", appauthor=False)
