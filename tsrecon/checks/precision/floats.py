"""Find runs of stamps that went through a float64, which holds today's instants only in steps of about 250 ns.

Printed digits are never more than half their last place from the float that they came from. An honest stamp is that
near a float only by chance, so a long enough run of near stamps is damage. Whole microseconds say nothing either way.
"""

from collections.abc import Iterable, Iterator
from math import ceil

import numpy as np

from tsrecon.checks.precision.padding import FIRST, GROUP, KIND, LAST, LENGTH, NEEDED, STEP
from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.tape import Input, Tape

FLOAT = 4
"""The kind of these runs. The other kinds are the four tiers."""
FLOAT_UNITS_NS = (1, 10**9, 10**6)
"""What a float may have counted: nanoseconds, seconds or milliseconds."""

# Evidence is in hundredths of a power of ten: 1200 is what chance gives once in 10^12.
_IN_A_STRETCH, _IN_A_PROBE, _IN_A_WHOLE_FILE = 1200, 800, 400
_LEAST_STAMPS = 12
_LONGEST_SILENCE = 50
_PROBED_TICKS = 100_000
"""Damage is first sought in a sample of this size, so in 10 million ticks a stretch needs a few thousand rows."""
_SLACK_NS = np.array([50.5 if n % 100 == 0 else 5.5 if n % 10 == 0 else 1.0 for n in range(1000)])
_EVIDENCE, _STAMPS, _FIRST, _LAST_DAMAGED, _LAST, _SILENT, _BEFORE, _DIGITS, _WAS_BROKEN = range(9)


def float_steps_ns(ns: Array, unit_ns: int) -> Array:
    """The gap between neighbouring floats, at each of these instants counted in a unit, and 1 ns at least."""
    return np.maximum(np.spacing(np.abs((ns // unit_ns).astype(float))) * unit_ns, 1)


def float_runs(tape: Tape, input: Input, groupings: list[Array]) -> Iterator[Array]:
    """Runs, with the columns that `padding` names. Each grouping gives a group for each lane."""
    blocks = [block for block in input.blocks if len(block)]
    stride = min(ceil(tape.ticks / _PROBED_TICKS), ceil(input.ticks / 2_000))
    probe = [
        np.concatenate([getattr(block, name).take(np.s_[::stride]) for block in blocks]) for name in ("ns", "lanes")
    ]
    for unit_ns in FLOAT_UNITS_NS:
        evidence = _evidence(probe[0], unit_ns)
        for groups in groupings:
            if stride > 1 and not len(_runs([(0, probe[0], probe[1], evidence)], groups, _IN_A_PROBE)):
                continue
            pieces = ((block.start, block.ns.read(), block.lanes.read()) for block in blocks)
            runs = _runs(((*piece, _evidence(piece[1], unit_ns)) for piece in pieces), groups, _IN_A_STRETCH)
            runs[:, STEP] = np.rint(float_steps_ns(tape.take("ns", runs[:, STEP]), unit_ns))
            yield runs


def _evidence(ns: Array, unit_ns: int) -> Array:
    """For each stamp: −1 if no float prints so, 0 if it says nothing, or else how seldom chance puts it so near."""
    digits = (ns % 1000).astype(np.int16)
    steps = float_steps_ns(ns, unit_ns)
    part = ns & 4095 if unit_ns == 1 else ns % unit_ns
    slack = _SLACK_NS[digits]
    evidence = (100 * np.log10(steps / (2 * slack + 1))).astype(np.int16)
    evidence[(np.abs(part - np.rint(part / steps) * steps) > slack) | (evidence <= 0)] = -1
    evidence[digits == 0] = 0
    return evidence


def _runs(pieces: Iterable[tuple[int, Array, Array, Array]], groups: Array, needed: int) -> Array:
    """The runs of float-damaged stamps in pieces of (first reference, stamps, lanes, evidence).

    `STEP` holds the reference of a run's last damaged tick, at whose instant the caller works out the float's step.
    """
    state, found = np.zeros((int(groups.max()) + 1, 9), np.int64), []
    state[:, _FIRST] = -1
    for start, ns, lanes, evidence in pieces:
        runs = np.empty((len(ns), 7), np.int64)
        found.append(runs[: _find_runs(len(ns), ns, lanes, evidence, groups, state, start, needed, runs)].copy())
    enough = np.where(state[:, _WAS_BROKEN], needed, _IN_A_WHOLE_FILE)
    is_open = np.flatnonzero((state[:, _EVIDENCE] >= enough) & (state[:, _STAMPS] >= _LEAST_STAMPS))
    last = np.empty((len(is_open), 7), np.int64)
    last[:, GROUP] = is_open
    last[:, [FIRST, LAST, STEP, LENGTH]] = state[is_open][:, [_FIRST, _LAST, _LAST_DAMAGED, _STAMPS]]
    runs = np.concatenate([*found, last])
    runs[:, KIND], runs[:, NEEDED] = FLOAT, _LEAST_STAMPS
    return runs


@kernel
def _find_runs(
    count: int,
    ns: Array,
    lanes: Array,
    evidence: Array,
    groups: Array,
    state: Array,
    start: int,
    needed: int,
    runs: Array,
) -> int:
    """Write the runs that end in this piece to `runs`, and return how many there are.

    A run ends before a stamp that no float gives, or with its last damaged stamp if many whole microseconds follow.
    """
    found = 0
    for row in range(count):
        value, weight, group = at(ns, row), at(evidence, row), at(groups, at(lanes, row))
        if weight == 0:
            state[group, _SILENT] += 1 if value != state[group, _BEFORE] else 0
        else:
            state[group, _SILENT] = 0
        state[group, _BEFORE] = value
        if weight < 0 or state[group, _SILENT] >= _LONGEST_SILENCE:
            if state[group, _EVIDENCE] >= needed and state[group, _STAMPS] >= _LEAST_STAMPS:
                runs[found, GROUP], runs[found, FIRST] = group, state[group, _FIRST]
                runs[found, LAST] = state[group, _LAST] if weight < 0 else state[group, _LAST_DAMAGED]
                runs[found, STEP], runs[found, LENGTH] = state[group, _LAST_DAMAGED], state[group, _STAMPS]
                found += 1
            state[group, _EVIDENCE], state[group, _STAMPS], state[group, _FIRST] = 0, 0, -1
            state[group, _WAS_BROKEN] = 1
            continue
        if state[group, _FIRST] < 0:
            state[group, _FIRST] = start + row
        state[group, _LAST] = start + row
        if weight > 0:
            state[group, _LAST_DAMAGED] = start + row
            # Stamps that end in the same three digits, as on a fixed schedule, are one draw of chance.
            if value % 1000 != state[group, _DIGITS]:
                state[group, _EVIDENCE] += weight
                state[group, _STAMPS] += 1
            state[group, _DIGITS] = value % 1000
    return found
