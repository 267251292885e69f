"""Start a run under some settings, and tell whether it would match the same under others."""

from tsrecon.matching.aliases import with_symbols_joined
from tsrecon.matching.matcher import matched_events
from tsrecon.settings import Settings
from tsrecon.settings.subset import RowRule, Subsets
from tsrecon.tape import Tape, naming
from tsrecon.tape.run import Run


def run_of(as_read: Tape, settings: Settings) -> Run:
    tape, joined = with_symbols_joined(naming.with_canonical_names(as_read, settings), settings.market)
    return Run(tape, match=settings.market.match, subsets=_row_rules(settings), joined_symbols=joined)


def matches_the_same(run: Run, settings: Settings, others: Settings) -> bool:
    """Whether a run's matches hold under other settings. A subset's rule changes only those that go beyond keys."""
    if run.subsets != _row_rules(others) and matched_events(run).goes_beyond_keys:
        return False
    return naming.matching_settings(others) == naming.matching_settings(settings)


def _row_rules(settings: Settings) -> Subsets:
    by_vendor = (
        (vendor, [rule for rule in rules if isinstance(rule, RowRule)]) for vendor, rules in settings.thresholds.subset
    )
    return tuple((vendor, tuple(rules)) for vendor, rules in by_vendor if rules)
