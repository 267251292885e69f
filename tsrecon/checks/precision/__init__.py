"""How fine are each vendor's stamps really, and is that fine enough?"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tsrecon.checks.outcome import Finding, Outcome, Severity
from tsrecon.checks.precision.delivered import Delivered, delivered_precision
from tsrecon.checks.precision.grid import CONFIRMING_STAMPS
from tsrecon.checks.run import Run
from tsrecon.engine.kernels import Array
from tsrecon.settings import Settings
from tsrecon.settings.requirement import Requirement
from tsrecon.stamps.text import counted, format_duration, format_share
from tsrecon.stamps.tiers import TIER_STEPS_NS, TIERS

CODES = {
    "precision_shortfall": "Ticks whose delivered precision is coarser than required.",
    "padded_precision": "Stamps written with more digits than they use.",
    "float_damage": "Stamps that went through a 64-bit float, whose last digits are not a measurement.",
}
_IS_PADDED = np.tri(4, k=-1, dtype=bool)


def check(run: Run, settings: Settings) -> Outcome:
    delivered = run.once(delivered_precision)
    feeds, findings, required_of = {}, [], 0
    for code, vendor in enumerate(run.tape.vendors):
        ticks, grid = delivered.ticks[code], delivered.grids[code]
        requirement = settings.thresholds.requirement(vendor)
        violations = int(ticks[:, delivered.falls_short(code, requirement)].sum())
        required_of += int(ticks.sum()) if requirement else 0
        feeds[vendor] = {
            "written_tiers": _by_tier(ticks.sum(axis=1)),
            "delivered_tiers": _by_tier(ticks.sum(axis=0)),
            "precision_confirmed": grid.distinct >= CONFIRMING_STAMPS,
            "grid_ns": grid.step_ns,
            "required": None if requirement is None else str(requirement),
            "precision_violation_count": violations,
        }
        if requirement and violations:
            findings.append(_shortfall(delivered, code, requirement, violations))
        findings += _coarser_than_written(delivered, code)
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


def _shortfall(delivered: Delivered, code: int, requirement: Requirement, count: int) -> Finding:
    vendor, ticks = delivered.tape.vendors[code], delivered.ticks[code]
    short, total = delivered.falls_short(code, requirement), int(ticks.sum())
    step_ns = max(TIER_STEPS_NS[int(np.argmax(ticks.sum(axis=0) * short))], delivered.grids[code].step_ns or 1)
    return Finding(
        "precision_shortfall", Severity.PROBLEM, "precision", (vendor,), count, total,
        f"{vendor}'s observed step of {format_duration(step_ns)} is coarser than {requirement.in_words}, "
        f"on {count:,} of {counted(total, 'tick')} ({format_share(count, total)}).",
        {"grid_ns": step_ns, "required": str(requirement), "required_ns": requirement.step_ns},
        partial(delivered.listing, code, np.tile(short, (4, 1))),
    )  # fmt: skip


def _coarser_than_written(delivered: Delivered, code: int) -> Iterator[Finding]:
    vendor, ticks, grid = delivered.tape.vendors[code], delivered.ticks[code], delivered.grids[code]
    total, padded = int(ticks.sum()), _IS_PADDED.copy()
    note = partial(Finding, severity=Severity.NOTE, topic="precision", vendors=(vendor,), total=total)
    if grid.float_step_ns:
        padded[3, 2] = False
        message = (
            f"{vendor}'s stamps went through a 64-bit float: they move in steps of about {grid.float_step_ns} ns, "
            "so their digits below the microsecond are not a measurement."
        )
        rows = partial(delivered.listing, code, np.ones((4, 4), bool))
        yield note("float_damage", count=total, message=message, evidence={"grid_ns": grid.float_step_ns}, rows=rows)
    if count := int(ticks[padded].sum()):
        written, real = divmod(int(np.argmax(ticks * padded)), 4)
        step_ns = max(TIER_STEPS_NS[real], grid.step_ns or 1)
        message = (
            f"{vendor} writes {TIERS[written].lower()} but delivers {TIERS[real].lower()} on "
            f"{'all' if count == total else f'{count:,} of'} {counted(total, 'tick')}: "
            f"the last {3 * (written - real)} digits are always zero."
        )
        rows = partial(delivered.listing, code, padded)
        yield note("padded_precision", count=count, message=message, evidence={"grid_ns": step_ns}, rows=rows)
