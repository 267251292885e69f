"""What had to be assumed or guessed in reading the rows. Each is a note."""

from collections.abc import Iterator, Mapping
from typing import Any

from tsrecon.checks.outcome import Finding, Naming, Severity
from tsrecon.messages import embed
from tsrecon.stamps.text import counted
from tsrecon.stamps.tiers import TIERS
from tsrecon.tape import Tape


class _Assumption(Finding):
    topic = "rows"
    severity: Severity = Severity.NOTE
    file: str


class AssumedUtc(_Assumption):
    code = "assumed_utc"

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{counted(self.count, 'stamp')} with no UTC offset in {name(self.file, 'a file')}: read as UTC."


class RoundedStamps(_Assumption):
    code = "rounded_stamps"

    def wording(self, name: Naming) -> Iterator[str]:
        stamps = f"{counted(self.count, 'stamp')} in {name(self.file, 'a file')}"
        yield f"{stamps} had digits below the nanosecond, which were rounded."


class UnitChange(_Assumption):
    code = "unit_change"
    vendor: str
    units: tuple[str, ...]

    def wording(self, name: Naming) -> Iterator[str]:
        stamps = f"{name(self.vendor)}'s stamps in {name(self.file, 'a file')}"
        yield f"{stamps} change unit: {', then '.join(self.units).lower()}."
        yield "Each is read in its own."

    def figures(self) -> Mapping[str, Any]:
        return {"units": list(self.units)}


class SpreadsheetCut(_Assumption):
    code = "spreadsheet_cut"
    column: str

    def wording(self, name: Naming) -> Iterator[str]:
        holds = f"{name(self.file, 'A file')} holds {name(self.column, 'a column')}"
        yield f"{holds} as numbers, which a spreadsheet cuts to about 15 digits."

    def advice(self) -> Iterator[str]:
        yield "Later digits are lost: use the vendor's own file, or store the column as text."

    def figures(self) -> Mapping[str, Any]:
        return {"column": self.column}


class Guessed(_Assumption):
    """A column that had to be guessed in `count` files, of which `file` is the first."""

    code = "guessed"
    guess: str

    def wording(self, name: Naming) -> Iterator[str]:
        where = name(self.file, "a file") if self.count == 1 else counted(self.count, "file")
        yield f"In {where}, {name(embed(self.guess), 'a column was chosen that the file left open')}."


def assumptions(tape: Tape) -> Iterator[Finding]:
    guessed: dict[tuple[tuple[str, ...], str], list[str]] = {}
    for each in tape.inputs:
        file, vendors, ticks = each.plan.name, each.vendors, each.ticks
        if each.assumed_utc:
            yield AssumedUtc(vendors=vendors, count=each.assumed_utc, total=ticks, file=file)
        if each.rounded:
            yield RoundedStamps(vendors=vendors, count=each.rounded, total=ticks, file=file)
        for vendor, units in each.units.items():
            count, names = int(each.tally[list(units[1:])].sum()), tuple(str(TIERS[unit]) for unit in units)
            yield UnitChange(vendor=vendor, vendors=(vendor,), count=count, total=ticks, file=file, units=names)
        for column in each.plan.cut_columns:
            yield SpreadsheetCut(vendors=vendors, count=ticks, total=ticks, file=file, column=column)
        for guess in each.plan.guesses:
            guessed.setdefault((vendors, guess), []).append(file)
    for (vendors, guess), files in guessed.items():
        yield Guessed(vendors=vendors, count=len(files), total=tape.ticks, file=files[0], guess=guess)
