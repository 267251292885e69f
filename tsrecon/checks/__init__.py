"""One module, or package, for each question.

A check has `check(run, settings) -> Outcome`, and `CODES`, which says what each of its finding codes means. That is
all it takes to reach the report, the command line and the exports. It does its slow work through `Run.once`, so that
only the judging is repeated when a threshold moves.

Any finding counts towards the verdict. To have a status of its own, and to be skipped on request, a check's topic must
also be in `settings.thresholds.CHECKS` and `charts.verdict.CHECK_TITLES`.
"""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType

from tsrecon.checks.outcome import MINOR_NOTES, UNACCOUNTED


@cache
def all_checks() -> dict[str, ModuleType]:
    modules = {found.name: import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)}
    return {name: module for name, module in sorted(modules.items()) if hasattr(module, "check")}


def finding_codes() -> dict[str, str]:
    codes = {code: meaning for module in all_checks().values() for code, meaning in module.CODES.items()}
    return codes | {
        MINOR_NOTES: "Notes that cannot matter at the chosen thresholds, which are its `related` findings.",
        UNACCOUNTED: "A vendor's events that are lacking or could not be compared, which together are over 1%.",
    }
