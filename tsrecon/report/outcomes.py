"""Run every check. Some run beside others, so that no core waits while one file or one pair is finished."""

from functools import partial

from tsrecon import matching
from tsrecon.checks import all_checks
from tsrecon.checks.health.scorecard import latencies_if_any
from tsrecon.checks.outcome import Outcome
from tsrecon.engine.workers import meanwhile
from tsrecon.settings import Settings
from tsrecon.tape.run import Run

_FIRST_CHECKS = ("rows", "order", "precision", "skew", "coverage")
_BESIDE_MATCHING = ("order", "precision")
"""They need only the tape."""
_BESIDE_THE_REST = ("coverage", "costs")
"""The league has to wait for the skews, and coverage does not."""


def outcomes_of(run: Run, settings: Settings) -> dict[str, Outcome]:
    """By check, in the order in which they are reported."""
    checks, outcomes = all_checks(), dict[str, Outcome]()
    names = list(dict.fromkeys([*_FIRST_CHECKS, *checks]))

    def check(name: str) -> None:
        outcomes[name] = checks[name].check(run, settings)

    # Working memory is not taken twice over by a run that has used up its budget.
    early, late = ((), ()) if run.tape.spool.spilled_bytes else (_BESIDE_MATCHING, _BESIDE_THE_REST)
    with meanwhile(check, early), meanwhile(partial(latencies_if_any, run), [settings] if early else []):
        run.once(matching.pairs)
    with meanwhile(check, late):
        for name in names:
            if name not in (*early, *late):
                check(name)
    return {name: outcomes[name] for name in names}
