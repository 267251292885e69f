"""The findings and figures of the check of precision."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from tsrecon.checks.outcome import Finding, Outcome, Severity
from tsrecon.checks.precision.delivered import (
    COARSE_TO_FINE,
    FLOAT,
    KIND_NAMES,
    KINDS,
    NANOSECONDS,
    VendorPrecision,
    delivered_precision,
)
from tsrecon.checks.precision.displaced import displaced_precision
from tsrecon.checks.precision.findings import FloatDamage, Padding, PrecisionChange, TooCoarse, Unconfirmed
from tsrecon.checks.precision.grid import CONFIRMING_STAMPS
from tsrecon.checks.precision.own_step import SYSTEM_TIMER_NS, fits_system_timer
from tsrecon.checks.precision.places import Place, place_of, place_of_kind
from tsrecon.checks.precision.shortfall import Shortfall, shortfall
from tsrecon.checks.precision.stretches import FIRST_STRETCH
from tsrecon.checks.precision.ticks import DIVISOR, TICKS
from tsrecon.checks.precision.wandering import PUNCTUAL_NS, wandering_step_ns
from tsrecon.engine.kernels import Array
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.settings.requirement import Requirement
from tsrecon.stamps.text import counted, format_duration
from tsrecon.stamps.tiers import TIER_STEPS_NS, TIERS
from tsrecon.tape.run import Run

_IS_PADDED = np.tri(len(TIERS), KINDS, k=-1, dtype=bool)
"""By written tier and kind."""
_ON_USUAL_CLOCK = (
    "That is on its usual clock. Another of its clocks is audited and listed, to match the other vendors. "
    f"To check only one, name it with {setting('time')}."
)


def check(run: Run, settings: Settings) -> Outcome:
    vendors = run.once(delivered_precision).vendors
    feeds, findings = {}, list[Finding]()
    required_of = violations = 0
    for precision in vendors:
        vendor = precision.ticks.vendor
        requirement = settings.thresholds.requirement(vendor)
        short = run.once(shortfall, precision, requirement)
        doubt = _doubt(short, requirement) if requirement else None
        feeds[vendor] = {
            "written_tiers": _by_tier(precision.counts.sum(axis=1)),
            "delivered_tiers": _by_tier(precision.by_tier),
            "precision_confirmed": precision.own.distinct >= CONFIRMING_STAMPS and doubt is None,
            "grid_ns": precision.grid_ns,
            "required": None if requirement is None else str(requirement),
            "precision_violation_count": short.count,
        }
        if requirement:
            required_of += precision.ticks.count
            violations += short.count
            findings += run.once(_against_requirement, precision, requirement)
        findings += run.once(_diagnoses, precision)
    distribution = _by_tier(np.sum([each.by_tier for each in vendors], axis=0))
    scope = f"{violations:,} of {counted(required_of, 'tick')} coarser than required"
    if any(_ON_USUAL_CLOCK in finding.remarks for finding in findings):
        scope += " on the audited clocks"
    return Outcome(
        findings,
        {"precision_violation_count": violations, "tier_distribution": distribution},
        feeds,
        not_checked={} if required_of else {"precision": "no precision is required"},
        scope={"precision": scope},
    )


def _by_tier(counts: Array) -> dict[str, int]:
    return {str(tier): count for tier, count in zip(TIERS, counts.tolist(), strict=True) if count}


def _against_requirement(run: Run, audited: VendorPrecision, requirement: Requirement) -> list[Finding]:
    """One finding for each code, from the worse of the vendor's audited clock and its usual one."""
    worst = {finding.code: finding for finding in _unmet(run, audited, requirement)}
    if displaced := run.once(displaced_precision, audited.ticks.vendor):
        for finding in _unmet(run, displaced, requirement):
            if finding.code not in worst or finding.count > worst[finding.code].count:
                worst[finding.code] = finding.remarked(_ON_USUAL_CLOCK)
    return list(worst.values())


def _unmet(run: Run, precision: VendorPrecision, requirement: Requirement) -> Iterator[Finding]:
    short, vendor = run.once(shortfall, precision, requirement), precision.ticks.vendor
    total = precision.ticks.count
    common: dict[str, Any] = {"vendors": (vendor,), "vendor": vendor, "total": total, "requirement": requirement}
    if short.count:
        step_ns, place = _main_step_and_place(run, short)
        rows = partial(precision.ticks.listing, short.is_short, short.count)
        yield TooCoarse(severity=Severity.PROBLEM, count=short.count, rows=rows, step_ns=step_ns, place=place, **common)
    if doubt := _doubt(short, requirement):
        yield Unconfirmed(severity=Severity.INCONCLUSIVE, count=total, doubt=doubt, **common)


def _doubt(short: Shortfall, requirement: Requirement) -> str | None:
    """Why the ticks that do not fall short fail to show that they meet the requirement."""
    own, ticks = short.precision.own, short.precision.ticks
    # `Tick` records state their own precision.
    is_stated = all(each.plan.table.format == "records" for each in ticks.tape.inputs_of(ticks.vendor))
    if is_stated or short.count == ticks.count:
        return None
    if own.distinct < CONFIRMING_STAMPS:
        return f"it has only {counted(own.distinct, 'distinct stamp')}"
    if own.spacing_ns > requirement.limit_ns:
        return f"every gap between its stamps is a multiple of {format_duration(own.spacing_ns)}"
    if short.stretches and (grid := short.stretches.suspected):
        return f"more of its stamps fall on steps of {format_duration(grid.whole_step_ns)} than chance explains"
    if short.count:
        return None
    if requirement.limit_ns < SYSTEM_TIMER_NS and fits_system_timer(ticks.sample.stamps, own.spacing_ns):
        return f"its stamps fit a timer with steps of {format_duration(SYSTEM_TIMER_NS)}"
    step_ns = wandering_step_ns(ticks.sample, error_ns=PUNCTUAL_NS) if own.spacing_ns < PUNCTUAL_NS else None
    if step_ns and step_ns > requirement.limit_ns + PUNCTUAL_NS:
        return f"the gaps between its stamps are very nearly multiples of {format_duration(step_ns)}"
    return None


def _main_step_and_place(run: Run, short: Shortfall) -> tuple[int, Place]:
    """The step of the kind or stretch with the most ticks that fall short, and where it is if it has them all."""
    kind, in_stretches = int(short.by_kind.argmax()), short.by_stretch[:, TICKS]
    if not short.stretches or short.by_kind[kind] >= in_stretches.sum():
        place = run.once(place_of_kind, short.precision, kind) if short.by_kind[kind] == short.count else Place()
        return short.precision.kind_step_ns(kind), place
    stretches, largest = short.stretches.found, int(in_stretches.argmax())
    step_ns = max(stretches[largest].grid.whole_step_ns, int(short.by_stretch[largest, DIVISOR]))
    if short.by_kind.any():
        return step_ns, Place()
    return step_ns, place_of(run, short.stretches, dict(enumerate(stretches, FIRST_STRETCH)))


def _diagnoses(run: Run, precision: VendorPrecision) -> list[Finding]:
    """The notes on float damage, on padding and on changes of precision."""
    vendor, counts, findings = precision.ticks.vendor, precision.counts, list[Finding]()

    def note_on(kind: int, written: Array | bool = True) -> dict[str, Any]:
        wanted = np.tile(np.arange(KINDS) == kind, (len(TIERS), 1)) & written
        return {
            "severity": Severity.NOTE,
            "vendors": (vendor,),
            "count": int(counts[wanted].sum()),
            "total": precision.ticks.count,
            "rows": partial(precision.listing, wanted),
            "vendor": vendor,
            "step_ns": precision.kind_step_ns(kind),
            "place": run.once(place_of_kind, precision, kind),
        }

    if precision.by_kind[FLOAT]:
        findings.append(FloatDamage(float_step_ns=precision.float_step_ns, **note_on(FLOAT)))
    for kind in range(NANOSECONDS):
        if (padded := counts[:, kind] * _IS_PADDED[:, kind]).any():
            written = int(padded.argmax())
            why, note = _why_padded(precision, written, kind), note_on(kind, _IS_PADDED)
            findings.append(Padding(written=KIND_NAMES[written], delivered=KIND_NAMES[kind], why=why, **note))
    present = [kind for kind in COARSE_TO_FINE if precision.by_kind[kind]]
    for index, kind in enumerate(present[:-1]):
        if (at_ns := run.once(place_of_kind, precision, kind).change_ns) is not None:
            otherwise = KIND_NAMES[max(present[index + 1 :], key=precision.by_kind.item)]
            findings.append(
                PrecisionChange(at_ns=at_ns, delivered=KIND_NAMES[kind], otherwise=otherwise, **note_on(kind))
            )
    return findings


def _why_padded(precision: VendorPrecision, written: int, delivered: int) -> str:
    timer, tier_ns = precision.own.timer, TIER_STEPS_NS[delivered]
    if timer and timer.step_ns >= tier_ns and precision.own.divisor_ns % tier_ns:
        return f"they move in steps of {format_duration(timer.step_ns)}, and {timer.cause.value}"
    return f"their last {3 * (written - delivered)} digits are zero"
