"""One id in several spellings: with a prefix, in hexadecimal, or in another letter case.

A plain spelling is only proposed here. It is used if samples show that it makes more of the vendors' ids agree.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from os.path import commonprefix
from string import ascii_lowercase, hexdigits

import numpy as np

from tsrecon.engine.workers import in_order
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.parse.keys import fingerprints
from tsrecon.matching.contents import shared_places
from tsrecon.matching.entries import Entries
from tsrecon.tape import Input, Tape

SAMPLE_KEYS = 5_000
"""Of the start of each file: enough to overlap although one feed starts a little late."""
JOINING_SHARE = 0.1
"""Two samples that share more of their keys than this are taken to share ids."""
_HEXADECIMAL = re.compile(r"[0-9a-f]{1,15}")


@dataclass(frozen=True)
class Spelling:
    prefix: str
    is_hexadecimal: bool

    @classmethod
    def of(cls, keys: Sequence[str]) -> "Spelling":
        keys = [key.lower() for key in keys]
        # What all keys start with may run on into their first digits, which belong to the number.
        shared = commonprefix(keys)  # noqa: RUF071
        prefix = max(shared.rstrip(hexdigits), shared.removesuffix(shared.lstrip(ascii_lowercase)), key=len)
        bare = [key.removeprefix(prefix) for key in keys]
        has_letters = prefix.endswith("0x") or not all(map(str.isdecimal, bare))
        return cls(prefix, has_letters and all(map(_HEXADECIMAL.fullmatch, bare)))

    def plain(self, cells: Cells) -> Cells:
        import polars as pl

        keys = cells.series().str.to_lowercase().str.strip_prefix(self.prefix).str.replace_all("-", "", literal=True)
        if self.is_hexadecimal:
            keys = keys.str.to_integer(base=16, strict=False).cast(pl.String).fill_null(keys)
        bounds = np.concatenate([[0], keys.str.len_bytes().to_numpy().cumsum()]).astype(np.int32)
        return Cells(np.frombuffer(keys.str.join("").item().encode(), np.uint8), bounds[:-1], bounds[1:])


def with_plain_spellings(tape: Tape, entries: Sequence[Entries]) -> list[Entries] | None:
    """The entries with plainly spelled keys, or None unless those join more vendors than the files' do."""
    samples = {each: cells for each in tape.inputs if (cells := _sample(each))}
    texts = {each: [text for text in cells.texts() if text] for each, cells in samples.items()}
    spellings = {each: Spelling.of(keys) for each, keys in texts.items() if keys and not all(map(str.isdecimal, keys))}
    prefixes = {spelling.prefix.removesuffix("0x") for spelling in spellings.values()} - {""}
    vendors = {vendor for each in samples for vendor in each.vendors}
    # A-1 and B-1 may be two vendors' own counters. Only amounts could show that they are not.
    if not spellings or (len(prefixes) > 1 and not shared_places(tape, vendors)):
        return None
    plain = samples | {each: spelling.plain(samples[each]) for each, spelling in spellings.items()}
    if _pairs_joined(plain) <= _pairs_joined(samples):
        return None

    def respelled(some: Entries) -> Entries:
        input = tape.inputs[some.block.input]
        if input not in spellings:
            return some
        highs, lows = fingerprints([spellings[input].plain(some.block.cells(input.plan.key)[0])])
        return replace(some, keys=(tape.spool.put(some.pick(highs)), tape.spool.put(some.pick(lows))))

    return list(in_order(respelled, entries))


def _sample(input: Input) -> Cells | None:
    block = next(filter(len, input.blocks), None)
    if block is None or len(input.plan.key) != 1:
        return None
    return block.cells(input.plan.key, np.arange(min(len(block), SAMPLE_KEYS)))[0]


def _pairs_joined(samples: dict[Input, Cells]) -> int:
    by_vendor: dict[tuple[str, ...], set[int]] = {}
    for input, cells in samples.items():
        by_vendor.setdefault(input.vendors, set()).update(fingerprints([cells])[0].tolist())
    return sum(len(a & b) > JOINING_SHARE * min(len(a), len(b)) for a, b in combinations(by_vendor.values(), 2))
