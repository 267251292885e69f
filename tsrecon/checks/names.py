"""Could a name have split what belongs together, or joined what does not?"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from tsrecon.checks.outcome import Finding, Naming, Outcome, Severity
from tsrecon.engine.categorical import Categorical
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.settings.part import Part
from tsrecon.stamps.text import counted
from tsrecon.tape import Input, Tape
from tsrecon.tape.run import Run

CODES = {
    "similar_names": "Vendors or symbols that differ only in letter case, letter width or a final point.",
    "overlapping_files": "Files taken as one vendor's by their names, which hold one symbol at the same time.",
    "same_bytes": "One file under two vendors' names, read on the same clock.",
}
_LISTED = 20
_OVERLAP_SHARE = 0.5
"""Files overlap if they share this much of the shorter one's span. Successive files meet only at their edges."""


class SimilarNames(Finding):
    """Groups of names that are nearly the same. `kind` is `vendors` or `symbols`."""

    code = "similar_names"
    topic = "rows"

    kind: str
    groups: Sequence[Sequence[str]]

    def wording(self, name: Naming) -> Iterator[str]:
        first, second = (repr(each[:60]) for each in self.groups[0][:2])
        yield (
            f"{name(f'{first} and {second}', 'two names')} are taken as two {self.kind}, though they differ only in "
            "letter case, letter width or a final point."
        )
        if self.groups[1:]:
            yield f"So do {counted(len(self.groups) - 1, 'more set')} of {self.kind}."

    def advice(self) -> Iterator[str]:
        fix = "spell the name one way" if self.kind == "vendors" else f"join them with {setting('symbol_map')}"
        yield f"If they are one, {fix}."

    def figures(self) -> Mapping[str, Any]:
        return {self.kind: self.groups[:_LISTED]}


class _AboutFiles(Finding):
    topic = "rows"

    files: Sequence[str]

    def first_two(self, name: Naming) -> str:
        return name(f"{self.files[0]} and {self.files[1]}", "two files")

    def figures(self) -> Mapping[str, Any]:
        return {"files": self.files[:_LISTED]}


class SameBytes(_AboutFiles):
    code = "same_bytes"

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{self.first_two(name)} are the same, byte for byte, so their agreement shows nothing."
        yield "One is a copy of the other, or both pass on one source's file unchanged."

    def advice(self) -> Iterator[str]:
        yield (
            "Fetch each vendor's own file, with its receive time. To compare two clocks of one file, give each vendor "
            f"its own with {setting('time', placeholder='VENDOR=COLUMN')}."
        )


class OverlappingFiles(_AboutFiles):
    code = "overlapping_files"

    vendor: str

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{self.first_two(name)} are both taken as {name(self.vendor)}'s, but hold one symbol at the same time."

    def advice(self) -> Iterator[str]:
        yield "If they are two vendors', name each, as in alpha=FILE; if one's, give them all that name."


def check(run: Run, settings: Settings) -> Outcome:
    return run.once(_outcome, settings.part)


def _outcome(run: Run, part: Part) -> Outcome:
    tape = run.tape
    return Outcome(
        [
            *_similar(tape, tape.lanes.vendor, "vendors"),
            *_similar(tape, tape.lanes.symbol, "symbols"),
            *_overlapping(tape),
            *_same_bytes(tape, part),
        ]
    )


def _similar(tape: Tape, coded: Categorical, kind: str) -> Iterator[Finding]:
    """The note on names that differ only in case, width or a final point.

    They are not joined, since case can matter: on the US tape TpC is a preferred share, and TPC another company's.
    """
    if groups := _lookalikes(coded.names):
        names = {name for group in groups for name in group}
        lanes = np.flatnonzero(np.array([name in names for name in coded.names])[coded.codes])
        vendors = tuple(sorted(set(tape.lanes.vendor.texts(lanes))))
        count = int(tape.lanes.ticks[lanes].sum())
        yield SimilarNames(
            severity=Severity.NOTE, vendors=vendors, count=count, total=tape.ticks, kind=kind, groups=groups
        )


def _lookalikes(names: Sequence[str]) -> list[list[str]]:
    by_plain_name = defaultdict[str, list[str]](list)
    for name in names:
        if (plain := unicodedata.normalize("NFKC", name).upper().rstrip(".")) != name:
            by_plain_name[plain].append(name)
    for name in by_plain_name.keys() & names if by_plain_name else ():
        by_plain_name[name].insert(0, name)
    return [group for group in by_plain_name.values() if len(group) > 1]


def _same_bytes(tape: Tape, part: Part) -> Iterator[Finding]:
    """The finding on one file given as two vendors'. Two of its clocks, or two parts of its rows, are allowed."""
    by_content = defaultdict[tuple[object, ...], list[Input]](list)
    for each in tape.inputs:
        plan, source = each.plan, each.plan.table.source
        content = source.sha256 or source.identity
        by_content[content, plan.name.removeprefix(source.name), plan.clock.column, plan.symbol].append(each)
    copies = defaultdict[tuple[str, ...], list[Input]](list)
    for inputs in by_content.values():
        filters = {part.for_vendor(each.plan.vendor, tape.vendors).where for each in inputs}
        rows = inputs[0].ticks + sum(inputs[0].left_out.values())
        is_shared_out = len(filters) == len(inputs) and sum(each.ticks for each in inputs) <= rows
        if len({each.vendors for each in inputs}) > 1 and not is_shared_out:
            copies[tuple(sorted({vendor for each in inputs for vendor in each.vendors}))] += inputs
    for vendors, inputs in copies.items():
        yield SameBytes(
            severity=Severity.INCONCLUSIVE,
            vendors=vendors,
            count=sum(each.ticks for each in inputs),
            total=sum(map(tape.ticks_of, vendors)),
            files=[each.plan.name for each in inputs],
        )


def _overlapping(tape: Tape) -> Iterator[Finding]:
    """The finding on files that were taken as one vendor's by their names alone, and hold one symbol at once."""
    plans, lanes = [each.plan for each in tape.inputs], tape.lanes
    is_inferred = np.array(
        [not (plan.table.source.vendor or "vendor" in plan.roles or "dataset" in plan.facts) for plan in plans]
    )
    vendors = [vendor for each in compress(tape.inputs, is_inferred) for vendor in each.vendors]
    if len(set(vendors)) == len(vendors):
        return
    used = np.flatnonzero(is_inferred[lanes.input] & (lanes.ticks > 0))
    message_kinds = np.unique([plan.table.message_kind for plan in plans], return_inverse=True)[1]
    keys = (message_kinds[lanes.input], lanes.raw_venue.codes, lanes.raw_symbol.codes, lanes.vendor.codes)
    used = used[np.lexsort([column[used] for column in (lanes.lowest_ns, *keys)])]
    # Each lane is compared with the next to start that has the same vendor, symbol, venue and kind.
    first, second = used[:-1], used[1:]
    overlaps = np.logical_and.reduce([column[first] == column[second] for column in keys])
    overlaps &= (lanes.input[first] != lanes.input[second]) & (lanes.lowest_ns[second] < lanes.highest_ns[first])
    first, second = first[overlaps], second[overlaps]
    low_s, high_s = lanes.lowest_ns / 1e9, lanes.highest_ns / 1e9
    shorter_s = np.minimum(high_s[first] - low_s[first], high_s[second] - low_s[second])
    is_alongside = np.minimum(high_s[first], high_s[second]) - low_s[second] > _OVERLAP_SHARE * shorter_s
    for code, at in zip(*np.unique(lanes.vendor.codes[first], return_index=True), strict=True):
        vendor, own = lanes.vendor.names[code], lanes.vendor.codes[first] == code
        files = [plans[lanes.input[lane]].name for lane in (first[at], second[at])]
        count = int(lanes.ticks[np.union1d(first[own], second[own])].sum())
        yield OverlappingFiles(
            severity=Severity.INCONCLUSIVE if is_alongside[own].any() else Severity.NOTE,
            vendors=(vendor,),
            count=count,
            total=tape.ticks_of(vendor),
            vendor=vendor,
            files=files,
        )
