"""One module, or package, for each question.

Each kind of finding is a subclass of `outcome.Finding`, and `blame` decides which vendor is at fault.

A check has `check(run, settings) -> Outcome`, and `CODES`, which says what each of its finding codes means. That is
all it takes to reach the report, the command line and the exports. It does its slow work through `Run.once`, so that
only the judging is repeated when a threshold moves.

Any finding counts towards the verdict. To have a status of its own, and to be skipped on request, a check's topic must
also be in `settings.thresholds.CHECKS` and `charts.verdict.CHECK_TITLES`.
"""

from tsrecon.checks.registry import all_checks, finding_codes

__all__ = ["all_checks", "finding_codes"]
