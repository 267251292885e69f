"""How each vendor differs by design: the rules that the user declared, and those that the files show besides."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tsrecon.checks.subsets.chance import MIN_EVENTS
from tsrecon.checks.subsets.directions import IN_DOUBT, Direction, all_directions, refs_marked, ticks_by_name
from tsrecon.checks.subsets.expected import Expected, expected_under
from tsrecon.checks.subsets.row_search import OWN_SHARE, is_selective, row_rule, sample_of
from tsrecon.checks.subsets.thinning_search import thinning_rule
from tsrecon.errors import SettingError
from tsrecon.matching.listings import ambiguous_listing
from tsrecon.matching.pairing import Pair
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.settings.subset import Conflated, RowRule, Rule, Subsets
from tsrecon.settings.thresholds import is_over_one_percent
from tsrecon.tape.rows import Listing, tick_listing
from tsrecon.tape.run import Run

MAX_FOUND = 3
"""More rules than this at once are no simple explanation."""
NEARLY_ALL = 0.9
"""A venue or a symbol has gone if this share of its events is missing."""


@dataclass(frozen=True)
class Design:
    """The rules that one vendor's feed follows.

    `declared` is None if the user said nothing of the vendor, and empty for a bare `--subset VENDOR`. `found` are
    further rules that the search confirmed. A vendor that `has_hidden_rule` keeps a small part of the events, not at
    random, by something that no column shows.
    """

    declared: tuple[Rule, ...] | None
    found: tuple[Rule, ...] = ()
    has_hidden_rule: bool = False

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (*(self.declared or ()), *self.found)

    @property
    def is_any_part(self) -> bool:
        """Whether any part of the events will do, so that only an outage counts against the vendor."""
        return self.declared == () or self.has_hidden_rule

    @property
    def needs_accepting(self) -> bool:
        """Whether the search found something that the user has yet to declare."""
        return self.declared != () and bool(self.found or self.has_hidden_rule)

    @property
    def conflation(self) -> Conflated | None:
        """The rule by which the vendor conflates, if any.

        One that was found under a bare `--subset` is left out: nobody is asked to accept it, so it must not excuse a
        delay.
        """
        rules = () if self.declared == () else self.rules
        return next((rule for rule in rules if isinstance(rule, Conflated)), None)


def designs(run: Run, settings: Settings) -> Mapping[str, Design]:
    """The design of each vendor that carries only a part.

    It includes rules that were found and not declared. Coverage reports those once, and other checks then allow for
    them.
    """
    return run.once(_designs, settings.thresholds.subset, "coverage" not in settings.thresholds.skip)


def expected_by_design(run: Run, known: Mapping[str, Design], direction: Direction) -> Expected:
    """What the vendor that lacks is expected to have, given the `known` designs of both vendors."""
    design, other = (known.get(vendor, Design(None)) for vendor in (direction.lacks, direction.has))
    intervals_ns = [each.interval_ns for each in other.rules if isinstance(each, Conflated)]
    if intervals_ns and any(isinstance(each, Conflated) for each in design.rules):
        return run.once(expected_under, direction, design.rules, intervals_ns[0])
    return run.once(expected_under, direction, design.rules)


def held_back_ns(run: Run, settings: Settings, vendor: str) -> int:
    """How much later than other vendors this one may stamp an event, because it conflates."""
    design = designs(run, settings).get(vendor, Design(None))
    if settings.thresholds.allowance("missing_events", [vendor]):
        # An allowance may make a note of the rule that was found, and a note must not widen the threshold.
        design = Design(design.declared)
    return design.conflation.interval_ns if design.conflation else 0


def expected_ambiguous(run: Run, settings: Settings, pair: Pair, vendor: str) -> Listing:
    """The vendor's events that the other of the pair is expected to have, and may or may not have."""
    direction = Direction(pair, vendor)
    design = designs(run, settings).get(direction.lacks) if pair.has_skew and pair.ambiguous_count(vendor) else None
    if design is None:
        return ambiguous_listing(pair, vendor)
    expected = expected_by_design(run, designs(run, settings), direction)
    marks = {} if design.is_any_part else expected.marks or {}
    count = expected.ambiguous if marks else 0
    return tick_listing(run.tape, count, lambda: ({"ref": refs} for refs in refs_marked(marks, IN_DOUBT)))


def _designs(run: Run, subsets: Subsets, searches: bool) -> dict[str, Design]:
    declared: dict[str, tuple[Rule, ...]] = dict.fromkeys(run.tape.partial_vendors, ()) | dict(subsets)
    found = {}
    for vendor in run.tape.vendors:
        design = Design(declared.get(vendor))
        if design.declared:
            _refuse_unknown_column(run, vendor, design.declared)
        if searches:
            design = run.once(_searched, vendor, design.declared)
        if design != Design(None):
            found[vendor] = design
    return found


def _against_each_other(run: Run, vendor: str, rules: tuple[Rule, ...]) -> list[Expected]:
    """What the vendor is expected to have of each other's events, with the most missing first."""
    against_each = [
        run.once(expected_under, direction, rules) for direction in all_directions(run) if direction.lacks == vendor
    ]
    return sorted(against_each, key=lambda expected: -expected.missing - expected.ambiguous)


def _refuse_unknown_column(run: Run, vendor: str, rules: tuple[Rule, ...]) -> None:
    against_each = _against_each_other(run, vendor, rules)
    if against_each and all(expected.unknown_column for expected in against_each):
        raise SettingError(
            f"{setting('subset')}: {vendor}'s rule names {against_each[0].unknown_column!r}, but no vendor that it is "
            f"compared with has that column. Name one of theirs, or give {setting('subset', vendor)} for any part."
        )


def _searched(run: Run, vendor: str, declared: tuple[Rule, ...] | None) -> Design:
    """Greedy search: add the rule that explains most of what is still missing, until none does."""
    design = Design(declared)
    if declared and any(expected.is_misdescribed for expected in _against_each_other(run, vendor, declared)[:1]):
        return design
    while len(design.found) < MAX_FOUND:
        against_each = _against_each_other(run, vendor, design.rules)
        if not (rule := next(filter(None, (_next_rule(run, expected) for expected in against_each)), None)):
            break
        design = Design(declared, (*design.found, rule))
    if design.found and _explains_most(run, _against_each_other(run, vendor, declared or ())[0], design.rules):
        return design
    if declared is None and (against_each := _against_each_other(run, vendor, ())):
        return Design(None, has_hidden_rule=_has_hidden_rule(run, against_each[0]))
    return Design(declared)


def _explains_most(run: Run, before: Expected, rules: tuple[Rule, ...]) -> bool:
    """Whether the rules explain more missing events than they leave, outages aside.

    If not, they may only be a trace of the true cause: a feed without odd lots also lacks a venue of odd lots alone.
    """
    after = run.once(expected_under, before.direction, rules)
    explained = before.missing - after.missing
    if after.missing <= explained or not is_over_one_percent(after.missing, after.total):
        return True
    without_outages = run.once(sample_of, after)
    return int((~without_outages.is_kept).sum()) * without_outages.weight <= explained


def _next_rule(run: Run, expected: Expected) -> Rule | None:
    """One more rule that explains missing events. The searches that cost least come first."""
    if expected.missing < MIN_EVENTS:
        return None
    is_much = is_over_one_percent(expected.missing + expected.ambiguous, expected.total)
    if not is_much and not _lacks_a_whole_name(expected):
        return None
    sample = run.once(sample_of, expected)
    found: Rule | None = row_rule(run, expected, sample, reads_columns=False)
    if is_much and not found and all(isinstance(rule, RowRule) for rule in expected.rules):
        found = thinning_rule(run, expected)
    if is_much and not found:
        found = row_rule(run, expected, sample, reads_columns=True)
    if found is None or found in expected.rules:
        return None
    explained = expected.missing - run.once(expected_under, expected.direction, (*expected.rules, found)).missing
    return found if explained >= MIN_EVENTS else None


def _lacks_a_whole_name(expected: Expected) -> bool:
    """Whether a whole venue or symbol is missing, which matters whatever its share."""
    tape, lanes = expected.direction.tape, expected.direction.tape.lanes
    refs = np.concatenate([np.zeros(0, np.int64), *(batch["ref"] for batch in expected.missing_events())])
    lost_lanes = tape.take("lanes", refs)
    for names in (lanes.venue, lanes.symbol):
        lost = np.bincount(names.codes[lost_lanes], minlength=len(names.names))
        if lost[lost >= NEARLY_ALL * ticks_by_name(tape, expected.direction.has, names)].sum() >= MIN_EVENTS:
            return True
    return False


def _has_hidden_rule(run: Run, expected: Expected) -> bool:
    """Whether the vendor has under half of another's events, hardly any others, and not a random half."""
    direction = expected.direction
    is_small_part = (
        expected.missing > direction.pair.matched and direction.reverse.unmatched < OWN_SHARE * direction.pair.matched
    )
    return is_small_part and is_selective(direction, run.once(sample_of, expected))
