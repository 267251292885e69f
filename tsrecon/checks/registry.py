"""Find the checks, and the codes of their findings."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from tsrecon.checks.outcome import MINOR_NOTES, UNACCOUNTED


@cache
def all_checks() -> dict[str, ModuleType]:
    names = (found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)]))
    modules = {name: import_module(f"{__package__}.{name}") for name in names}
    return {name: module for name, module in sorted(modules.items()) if hasattr(module, "check")}


def finding_codes() -> dict[str, str]:
    codes = {code: meaning for module in all_checks().values() for code, meaning in module.CODES.items()}
    return codes | {
        MINOR_NOTES: "Notes that cannot matter at the chosen thresholds, which are its `related` findings.",
        UNACCOUNTED: "A vendor's events that are lacking or could not be compared, which together are over 1%.",
    }
