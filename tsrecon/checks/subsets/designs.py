"""How each vendor differs by design: what the user declared, and what the files bear out beyond that."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tsrecon.checks.subsets.chance import LEAST_EVENTS
from tsrecon.checks.subsets.owed import Owed, owed_under
from tsrecon.checks.subsets.row_search import OWN_SHARE, is_selective, row_rule, sample_of
from tsrecon.checks.subsets.sides import UNDECIDED, Side, all_sides, refs_marked, ticks_by_name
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

MOST_FOUND = 3
"""More rules than this at once are no simple explanation."""
NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Design:
    """`declared` is None where the user said nothing of the vendor, and empty where any part will do.

    The rules that were `found` hold besides. A vendor that `chooses` keeps a small part by a rule that no column shows.
    """

    declared: tuple[Rule, ...] | None
    found: tuple[Rule, ...] = ()
    chooses: bool = False

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (*(self.declared or ()), *self.found)

    @property
    def is_any_part(self) -> bool:
        """Nothing but an outage counts against it."""
        return self.declared == () or self.chooses

    @property
    def needs_accepting(self) -> bool:
        return self.declared != () and bool(self.found or self.chooses)

    @property
    def conflation(self) -> Conflated | None:
        """A vendor of which any part will do is allowed no delay by a rule that nobody will be asked to accept."""
        rules = () if self.declared == () else self.rules
        return next((rule for rule in rules if isinstance(rule, Conflated)), None)


def designs(run: Run, settings: Settings) -> Mapping[str, Design]:
    """The vendors that hold only a part. A rule that was found is one problem, so other checks go by it too."""
    return run.once(_designs, settings.thresholds.subset, "coverage" not in settings.thresholds.skip)


def owed_by_design(run: Run, known: Mapping[str, Design], side: Side) -> Owed:
    """Under the rules of both vendors of a side."""
    design, other = (known.get(vendor, Design(None)) for vendor in (side.lacks, side.has))
    intervals_ns = [each.interval_ns for each in other.rules if isinstance(each, Conflated)]
    if intervals_ns and any(isinstance(each, Conflated) for each in design.rules):
        return run.once(owed_under, side, design.rules, intervals_ns[0])
    return run.once(owed_under, side, design.rules)


def held_back_ns(run: Run, settings: Settings, vendor: str) -> int:
    """How much later than any other vendor it may stamp an event, because it conflates."""
    design = designs(run, settings).get(vendor, Design(None))
    if settings.thresholds.allowance("missing_events", [vendor]):
        # An allowance may make a note of the rule that was found, and a note must not widen the threshold.
        design = Design(design.declared)
    return design.conflation.interval_ns if design.conflation else 0


def owed_ambiguous(run: Run, settings: Settings, pair: Pair, vendor: str) -> Listing:
    """The vendor's events that the other may or may not have, without those that the other did not owe."""
    side = Side(pair, vendor)
    design = designs(run, settings).get(side.lacks) if pair.has_skew and pair.ambiguous_count(vendor) else None
    if design is None:
        return ambiguous_listing(pair, vendor)
    owed = owed_by_design(run, designs(run, settings), side)
    marks = {} if design.is_any_part else owed.marks or {}
    count = owed.ambiguous if marks else 0
    return tick_listing(run.tape, count, lambda: ({"ref": refs} for refs in refs_marked(marks, UNDECIDED)))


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


def _owed_to_each(run: Run, vendor: str, rules: tuple[Rule, ...]) -> list[Owed]:
    """Against each other vendor, the one that it lacks most of first."""
    against_each = [run.once(owed_under, side, rules) for side in all_sides(run) if side.lacks == vendor]
    return sorted(against_each, key=lambda owed: -owed.missing - owed.ambiguous)


def _refuse_unknown_column(run: Run, vendor: str, rules: tuple[Rule, ...]) -> None:
    against_each = _owed_to_each(run, vendor, rules)
    if against_each and all(owed.unknown_column for owed in against_each):
        raise SettingError(
            f"{setting('subset')}: {vendor}'s rule names {against_each[0].unknown_column!r}, but no vendor that it is "
            f"compared with has that column. Name one of theirs, or give {setting('subset', vendor)} for any part."
        )


def _searched(run: Run, vendor: str, declared: tuple[Rule, ...] | None) -> Design:
    design = Design(declared)
    if declared and any(owed.is_misdescribed for owed in _owed_to_each(run, vendor, declared)[:1]):
        return design
    while len(design.found) < MOST_FOUND:
        against_each = _owed_to_each(run, vendor, design.rules)
        if not (rule := next(filter(None, (_next_rule(run, owed) for owed in against_each)), None)):
            break
        design = Design(declared, (*design.found, rule))
    if design.found and _explains_most(run, _owed_to_each(run, vendor, declared or ())[0], design.rules):
        return design
    if declared is None and (against_each := _owed_to_each(run, vendor, ())):
        return Design(None, chooses=_chooses(run, against_each[0]))
    return Design(declared)


def _explains_most(run: Run, before: Owed, rules: tuple[Rule, ...]) -> bool:
    """Or else the rules may be a mere trace of the true cause, as a venue is that has only small trades."""
    after = run.once(owed_under, before.side, rules)
    explained = before.missing - after.missing
    if after.missing <= explained or not is_over_one_percent(after.missing, after.total):
        return True
    without_outages = run.once(sample_of, after)
    return int((~without_outages.is_kept).sum()) * without_outages.weight <= explained


def _next_rule(run: Run, owed: Owed) -> Rule | None:
    if owed.missing < LEAST_EVENTS:
        return None
    is_much = is_over_one_percent(owed.missing + owed.ambiguous, owed.total)
    if not is_much and not _lacks_a_whole_name(owed):
        return None
    sample = run.once(sample_of, owed)
    found: Rule | None = row_rule(run, owed, sample, reads_columns=False)
    if is_much and not found and all(isinstance(rule, RowRule) for rule in owed.rules):
        found = thinning_rule(run, owed)
    if is_much and not found:
        found = row_rule(run, owed, sample, reads_columns=True)
    if found is None or found in owed.rules:
        return None
    explained = owed.missing - run.once(owed_under, owed.side, (*owed.rules, found)).missing
    return found if explained >= LEAST_EVENTS else None


def _lacks_a_whole_name(owed: Owed) -> bool:
    """A venue or a symbol that has gone matters whatever its share. This costs no pass over the ticks."""
    tape, lanes = owed.side.tape, owed.side.tape.lanes
    refs = np.concatenate([np.zeros(0, np.int64), *(batch["ref"] for batch in owed.missing_events())])
    lost_lanes = tape.take("lanes", refs)
    for names in (lanes.venue, lanes.symbol):
        lost = np.bincount(names.codes[lost_lanes], minlength=len(names.names))
        if lost[lost >= NEARLY_ALL * ticks_by_name(tape, owed.side.has, names)].sum() >= LEAST_EVENTS:
            return True
    return False


def _chooses(run: Run, owed: Owed) -> bool:
    """It has under half of another's events and hardly any others, and not those that chance would have left it."""
    side = owed.side
    is_small_part = owed.missing > side.pair.matched and side.reverse.unmatched < OWN_SHARE * side.pair.matched
    return is_small_part and is_selective(side, run.once(sample_of, owed))
