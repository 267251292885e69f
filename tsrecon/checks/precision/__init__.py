"""How fine are each vendor's stamps really, and is that fine enough?"""

from dataclasses import replace
from functools import partial

import numpy as np

from tsrecon.checks.outcome import Finding, Outcome, Severity
from tsrecon.checks.precision.delivered import delivered_precision
from tsrecon.checks.precision.grid import CONFIRMING_STAMPS
from tsrecon.checks.precision.places import place_of, place_of_runs
from tsrecon.checks.precision.shortfall import shortfall
from tsrecon.checks.precision.stretches import COARSE_TO_FINE, FLOAT, KIND_NAMES, KINDS, NOT_COARSE, TIER_OF_KIND
from tsrecon.checks.run import Run
from tsrecon.engine.kernels import Array
from tsrecon.settings import Settings
from tsrecon.settings.requirement import Requirement
from tsrecon.stamps.text import counted, format_duration, format_instant, format_share
from tsrecon.stamps.tiers import TIERS

CODES = {
    "precision_shortfall": "Ticks whose delivered precision is coarser than required.",
    "padded_precision": "Stamps written with more digits than they use.",
    "float_damage": "Stamps that went through a 64-bit float, whose last digits are not a measurement.",
    "precision_change": "A feed whose delivered precision changes over time.",
}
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
            findings.append(_shortfall_finding(run, code, requirement))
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


def _so_many(count: int, total: int) -> str:
    return f"all {total:,} ticks" if 1 < count == total else f"{count:,} of {counted(total, 'tick')}"


def _shortfall_finding(run: Run, code: int, requirement: Requirement) -> Finding:
    delivered = run.once(delivered_precision)
    vendor, ticks = delivered.tape.vendors[code], delivered.ticks_by_kind[code].sum(axis=0)
    short = run.once(shortfall, code, requirement)
    count, total, by_kind = short.count, int(ticks.sum()), ticks * short.tiers[TIER_OF_KIND]
    kind = int(np.argmax(by_kind))
    if short.within and short.within_by_lane.sum() > by_kind[kind]:
        step_ns = short.within_step_ns
        where = "" if by_kind.any() else place_of_runs(run, code, short.within_by_lane, short.within.runs).in_words
    else:
        step_ns = delivered.kind_step_ns(code, kind)
        where = run.once(place_of, code, kind).in_words if by_kind[kind] == count else ""
    share = f" ({format_share(count, total)})" * (count < total)
    return Finding(
        "precision_shortfall", Severity.PROBLEM, "precision", (vendor,), count, total,
        f"{vendor}'s observed step of {format_duration(step_ns)} is coarser than {requirement.in_words}, "
        f"on {_so_many(count, total)}{share}{where}.",
        {"grid_ns": step_ns, "required": str(requirement), "required_ns": requirement.step_ns},
        short.listing,
    )  # fmt: skip


def _diagnoses(run: Run, code: int) -> list[Finding]:
    delivered = run.once(delivered_precision)
    vendor, ticks = delivered.tape.vendors[code], delivered.ticks_by_kind[code]
    total, findings = int(ticks.sum()), []

    def note(name: str, wanted: Array, message: str, kind: int, **evidence: object) -> None:
        evidence = {
            "grid_ns": delivered.kind_step_ns(code, kind),
            **evidence,
            **run.once(place_of, code, kind).evidence,
        }
        count, rows = int(ticks[wanted].sum()), partial(delivered.kind_listing, code, wanted)
        finding = Finding(name, Severity.NOTE, "precision", (vendor,), count, total, message, evidence, rows)
        findings.append(replace(finding, is_addendum=name == "precision_change"))

    def extent(wanted: Array, kind: int) -> str:
        return _so_many(int(ticks[wanted].sum()), total) + run.once(place_of, code, kind).in_words

    if ticks[:, FLOAT].any():
        message = (
            f"{vendor}'s stamps went through a 64-bit float on {extent(of_kind(FLOAT), FLOAT)}: they move in steps of "
            f"about {delivered.float_steps_ns[code]} ns, so their digits below the microsecond are not a measurement."
        )
        note("float_damage", of_kind(FLOAT), message, FLOAT)
    for kind in range(NOT_COARSE):
        if ticks[padded := _IS_PADDED & of_kind(kind)].any():
            written = int(np.argmax((ticks * padded)[:, kind]))
            message = (
                f"{vendor} writes {KIND_NAMES[written]} but delivers {KIND_NAMES[kind]} on {extent(padded, kind)}: "
                f"their last {3 * (written - kind)} digits are zero."
            )
            note("padded_precision", padded, message, kind)
    present = [kind for kind in COARSE_TO_FINE if ticks[:, kind].any()]
    for kind in present[:-1]:
        if (place := run.once(place_of, code, kind)).change_ns is not None:
            finer = max(present[present.index(kind) + 1 :], key=lambda other: ticks[:, other].sum())
            message = (
                f"{vendor}'s precision changes at {format_instant(place.change_ns)}: it delivers {KIND_NAMES[kind]}"
                f"{place.in_words}, and otherwise {KIND_NAMES[finer]}."
            )
            note("precision_change", of_kind(kind), message, kind, at=format_instant(place.change_ns))
    return findings
