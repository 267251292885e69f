"""What the user gave that is not among the ticks: rejected rows, messages that were not understood, and files."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from tsrecon.checks.outcome import Finding, Naming, Severity, past_one_percent
from tsrecon.checks.wording import listed
from tsrecon.feeds.formats.json_records import NAME_THE_VALUES
from tsrecon.messages import embed, setting
from tsrecon.settings import Settings
from tsrecon.settings.remedies import Remedy
from tsrecon.settings.thresholds import Thresholds
from tsrecon.stamps import status
from tsrecon.stamps.text import counted, format_share
from tsrecon.tape import Tape
from tsrecon.tape.rows import first_rejected_rows, rejected_listing

_QUOTED_CHARACTERS = 60


class _SomeRows(Finding):
    """A finding on rows that were left out, with the first of them as an example."""

    topic = "rows"
    vendor: str
    file: str
    line: int
    value: str
    reason: str

    def _example(self, name: Naming) -> str:
        quoted = name(f" {self.value[:_QUOTED_CHARACTERS]!r}:", "")
        return f"The first is in {name(self.file, 'a file')}, line {self.line},{quoted} {embed(self.reason)}."

    def figures(self) -> Mapping[str, Any]:
        return {"file": self.file, "line": self.line}


class RejectedRows(_SomeRows):
    code = "rejected_rows"

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendor)} has {counted(self.count, 'rejected row')} of {self.total:,}."
        yield self._example(name)


class NotUnderstood(_SomeRows):
    code = "not_understood"
    status: int

    def wording(self, name: Naming) -> Iterator[str]:
        share = format_share(self.count, self.total)
        rows = f"{counted(self.count, 'row')} ({share})"
        yield f"{name(self.vendor)} has {rows} that could not be read, and may hold ticks."
        yield self._example(name)

    def advice(self) -> Iterator[str]:
        if self.status == status.NO_CLOCK:
            yield f"Choose a clock that they have with {setting('time')}."
        elif self.status == status.LATE_KIND:
            yield "Save that kind of message in a file of its own."
        else:
            yield NAME_THE_VALUES

    @property
    def implicates(self) -> tuple[str, ...]:
        return ()

    @property
    def unaccounted(self) -> Mapping[str, int]:
        return {self.vendor: self.count}

    @property
    def remedy(self) -> Remedy | None:
        return self.allowing("100%")


class KeyLost(Finding):
    code, topic = "key_lost", "rows"
    vendor: str
    file: str
    line: int
    key: str

    def wording(self, name: Naming) -> Iterator[str]:
        key, file = name(f"the key {self.key}", "a key"), name(self.file, "a file")
        yield f"{name(self.vendor)} has {counted(self.count, 'record')} without {key}, which its first ones have."
        yield f"The first is in {file}, line {self.line}."

    def advice(self) -> Iterator[str]:
        yield "If the key was renamed there, split the file at that line, so that each part is read by its own keys."

    def figures(self) -> Mapping[str, Any]:
        return {"file": self.file, "line": self.line, "key": self.key}


class FilesLeftOut(Finding):
    code, topic = "file_left_out", "rows"
    files: tuple[str, ...]

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{counted(self.count, 'file')} could not be audited with the rest{name(f': {listed(self.files)}', '')}."

    def advice(self) -> Iterator[str]:
        yield "Mend or rename what was left out, or remove it if it is no part of the audit."

    def figures(self) -> Mapping[str, Any]:
        return {"files": list(self.files)}

    def is_skipped(self, thresholds: Thresholds) -> bool:
        """Never: a user who skips the check of rows still wants all the files."""
        return False


def unread_rows(tape: Tape, vendor: str) -> Iterator[Finding]:
    left_out, ticks = tape.left_out_of(vendor), tape.ticks_of(vendor)
    if rejected := sum(left_out[each] for each in status.is_rejected.members):
        yield RejectedRows(
            severity=Severity.PROBLEM,
            vendor=vendor,
            vendors=(vendor,),
            count=rejected,
            total=ticks + left_out.total(),
            rows=partial(rejected_listing, tape, vendor),
            **first_rejected_rows(tape, 1, vendor)[0],
        )
    if unchecked := sum(left_out[each] for each in status.is_unchecked.members):
        commonest = max(status.is_unchecked.members, key=left_out.__getitem__)
        yield NotUnderstood(
            severity=past_one_percent(unchecked, ticks + unchecked, Severity.INCONCLUSIVE),
            vendor=vendor,
            vendors=(vendor,),
            count=unchecked,
            total=ticks + unchecked,
            rows=partial(rejected_listing, tape, vendor, among=status.is_unchecked),
            status=commonest,
            **first_rejected_rows(tape, 1, vendor, among=status.StatusSet(commonest))[0],
        )
    inputs = [each for each in tape.inputs if each.lost_keys and each.vendors[0] == vendor]
    if inputs:
        lost = sum(max(key.ticks for key in each.lost_keys.values()) for each in inputs)
        column, first = max(inputs[0].lost_keys.items(), key=lambda item: item[1].ticks)
        total = sum(map(tape.ticks_of, inputs[0].vendors))
        yield KeyLost(
            severity=past_one_percent(lost, total, Severity.INCONCLUSIVE),
            vendor=vendor,
            vendors=(vendor,),
            count=lost,
            total=total,
            file=inputs[0].plan.name,
            line=first.line,
            key=inputs[0].plan.table.columns[column],
        )


def files_left_out(tape: Tape, settings: Settings) -> Iterator[Finding]:
    skipped = (name for each in tape.inputs for name in each.plan.left_out)
    if files := tuple(dict.fromkeys([*settings.part.left_out, *skipped])):
        total = len(files) + len(tape.inputs)
        yield FilesLeftOut(severity=Severity.INCONCLUSIVE, vendors=(), count=len(files), total=total, files=files)
