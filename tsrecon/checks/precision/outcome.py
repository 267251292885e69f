"""The findings and figures of the check of precision."""

from functools import partial
from typing import Any

import numpy as np

from tsrecon.checks.outcome import Finding, Outcome, Severity
from tsrecon.checks.precision.delivered import delivered_precision
from tsrecon.checks.precision.findings import FloatDamage, Padding, PrecisionChange, TooCoarse, Unconfirmed
from tsrecon.checks.precision.grid import CONFIRMING_STAMPS
from tsrecon.checks.precision.places import Place, place_of, place_of_runs
from tsrecon.checks.precision.shortfall import shortfall
from tsrecon.checks.precision.stretches import COARSE_TO_FINE, FLOAT, KIND_NAMES, KINDS, NOT_COARSE, TIER_OF_KIND
from tsrecon.engine.kernels import Array
from tsrecon.settings import Settings
from tsrecon.settings.requirement import Requirement
from tsrecon.stamps.text import counted, format_duration
from tsrecon.stamps.tiers import TIER_STEPS_NS, TIERS
from tsrecon.tape.run import Run

_IS_PADDED = np.tri(4, KINDS, k=-1, dtype=bool)


def of_kind(kind: int) -> Array:
    """The mask, by written tier and kind, that `Delivered.kind_listing` takes."""
    return np.tile(np.arange(KINDS) == kind, (4, 1))


def check(run: Run, settings: Settings) -> Outcome:
    delivered = run.once(delivered_precision)
    feeds, findings, required_of = {}, [], 0
    for code, vendor in enumerate(run.tape.vendors):
        ticks, grid = delivered.ticks[code], delivered.grids[code]
        requirement = settings.thresholds.requirement(vendor)
        violations = run.once(shortfall, code, requirement).count
        doubt = _doubt(run, code, requirement) if requirement and violations < ticks.sum() else None
        required_of += int(ticks.sum()) if requirement else 0
        feeds[vendor] = {
            "written_tiers": _by_tier(ticks.sum(axis=1)),
            "delivered_tiers": _by_tier(ticks.sum(axis=0)),
            "precision_confirmed": grid.distinct >= CONFIRMING_STAMPS and doubt is None,
            "grid_ns": grid.step_ns,
            "required": None if requirement is None else str(requirement),
            "precision_violation_count": violations,
        }
        if requirement and violations:
            findings.append(_shortfall_finding(run, code, requirement))
        if requirement and doubt:
            findings.append(_unconfirmed_finding(run, vendor, requirement, doubt))
        findings += run.once(_diagnoses, code)
    total = sum(feed["precision_violation_count"] for feed in feeds.values())  # type: ignore[misc]
    return Outcome(
        findings,
        {"precision_violation_count": total, "tier_distribution": _by_tier(delivered.ticks.sum(axis=(0, 1)))},
        feeds,
        not_checked={} if required_of else {"precision": "no precision is required"},
        scope={"precision": f"{total:,} of {counted(required_of, 'tick')} coarser than required"},
    )


def _by_tier(counts: Array) -> dict[str, int]:
    return {str(tier): count for tier, count in zip(TIERS, counts.tolist(), strict=True) if count}


def _doubt(run: Run, code: int, requirement: Requirement) -> str | None:
    """Why the stamps do not show that they meet the requirement. `Tick` records state their own precision."""
    grid, vendor = run.once(delivered_precision).grids[code], run.tape.vendors[code]
    is_stated = all(each.plan.table.format == "records" for each in run.tape.inputs_of(vendor))
    if is_stated or not sum(grid.ticks):
        return None
    if grid.distinct < CONFIRMING_STAMPS:
        return f"it has only {counted(grid.distinct, 'distinct stamp')}"
    if grid.spacing_ns > requirement.limit_ns:
        return f"every gap between its stamps is a multiple of {format_duration(grid.spacing_ns)}"
    if lattice := run.once(shortfall, code, requirement).suspected:
        return f"more of its stamps fall on steps of {format_duration(lattice.step_ns)} than chance explains"
    return None


def _unconfirmed_finding(run: Run, vendor: str, requirement: Requirement, doubt: str) -> Finding:
    total = run.tape.ticks_of(vendor)
    return Unconfirmed(
        severity=Severity.INCONCLUSIVE,
        vendors=(vendor,),
        count=total,
        total=total,
        vendor=vendor,
        requirement=requirement,
        doubt=doubt,
    )


def _shortfall_finding(run: Run, code: int, requirement: Requirement) -> Finding:
    delivered = run.once(delivered_precision)
    vendor, ticks = delivered.tape.vendors[code], delivered.ticks_by_kind[code].sum(axis=0)
    short = run.once(shortfall, code, requirement)
    count, total, by_kind = short.count, int(ticks.sum()), ticks * short.tiers[TIER_OF_KIND]
    kind = int(np.argmax(by_kind))
    if short.scattered and short.scattered_count > max(by_kind[kind], short.within_by_lane.sum()):
        step_ns, place = short.scattered.step_ns, Place(", mingled with finer stamps")
    elif short.within and short.within_by_lane.sum() > by_kind[kind]:
        step_ns = short.within_step_ns
        place = Place() if by_kind.any() else place_of_runs(run, code, short.within_by_lane, short.within.runs)
    else:
        step_ns = delivered.kind_step_ns(code, kind)
        place = run.once(place_of, code, kind) if by_kind[kind] == count else Place()
    return TooCoarse(
        severity=Severity.PROBLEM,
        vendors=(vendor,),
        count=count,
        total=total,
        rows=short.listing,
        vendor=vendor,
        step_ns=step_ns,
        place=place,
        requirement=requirement,
    )


def _diagnoses(run: Run, code: int) -> list[Finding]:
    delivered = run.once(delivered_precision)
    vendor, ticks, grid = delivered.tape.vendors[code], delivered.ticks_by_kind[code], delivered.grids[code]
    findings: list[Finding] = []

    def note_on(wanted: Array, kind: int) -> dict[str, Any]:
        return {
            "severity": Severity.NOTE,
            "vendors": (vendor,),
            "count": int(ticks[wanted].sum()),
            "total": int(ticks.sum()),
            "rows": partial(delivered.kind_listing, code, wanted),
            "vendor": vendor,
            "step_ns": delivered.kind_step_ns(code, kind),
            "place": run.once(place_of, code, kind),
        }

    if ticks[:, FLOAT].any():
        findings.append(FloatDamage(float_step_ns=delivered.float_steps_ns[code], **note_on(of_kind(FLOAT), FLOAT)))
    for kind in range(NOT_COARSE):
        if ticks[padded := _IS_PADDED & of_kind(kind)].any():
            written, timer = int(np.argmax((ticks * padded)[:, kind])), grid.timer
            why = f"their last {3 * (written - kind)} digits are zero"
            if timer and timer.step_ns >= TIER_STEPS_NS[kind] and grid.divisor_ns % TIER_STEPS_NS[kind]:
                why = f"they move in steps of {format_duration(timer.step_ns)}, and {timer.cause.value}"
            note = note_on(padded, kind)
            findings.append(Padding(written=KIND_NAMES[written], delivered=KIND_NAMES[kind], why=why, **note))
    present = [kind for kind in COARSE_TO_FINE if ticks[:, kind].any()]
    for kind in present[:-1]:
        if (at_ns := run.once(place_of, code, kind).change_ns) is not None:
            finer = max(present[present.index(kind) + 1 :], key=lambda other: ticks[:, other].sum())
            note = note_on(of_kind(kind), kind) | {"delivered": KIND_NAMES[kind], "otherwise": KIND_NAMES[finer]}
            findings.append(PrecisionChange(at_ns=at_ns, **note))
    return findings
