"""Check a pack's reports and exception lists against a fresh result, which shows what a rewritten manifest hides.

The versions that a pack records can explain why a member comes out otherwise. They never confirm it.
"""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from tsrecon.evidence.figures import FigureComparison, labelled
from tsrecon.evidence.read import PackReader, PackRecord
from tsrecon.evidence.rows import compare_rows
from tsrecon.export.exceptions import Exceptions
from tsrecon.export.fingerprint import canonical, hash_of_result, rounded
from tsrecon.export.pack import file_names
from tsrecon.export.pack.write import member_hashes
from tsrecon.export.renderer import ReportRenderer
from tsrecon.export.versions import CODE, FONTS, other_versions
from tsrecon.report import TimestampReconciliationReport
from tsrecon.report.merging import all_findings
from tsrecon.report.methods import method_of_code

_RELEASE = ("tsrecon", CODE)
_CHARTS = (*_RELEASE, "numpy", "platform")
_SHAPED_BY = {
    "README.txt": _RELEASE,
    "report.pdf": (*_CHARTS, "typst", *FONTS),
    "report.xlsx": (*_CHARTS, "typst", *FONTS, "xlsxwriter", "python", "zlib"),
    "report.html": (*_CHARTS, "jinja2"),
    file_names.RESULT: _RELEASE,
}
"""For each report, the versions that can change its bytes."""
_UNLIKE = "is not what the inputs give"
_MISSING = "is missing from the pack and from its manifest"


class Doubt(NamedTuple):
    """A member that was not confirmed. With no `explanation`, the pack was changed."""

    member: str
    fault: str
    explanation: str | None = None


class MemberCheck:
    """Writes a pack's members again from a fresh report, and compares them with those recorded."""

    def __init__(
        self,
        *,
        reader: PackReader,
        record: PackRecord,
        report: TimestampReconciliationReport,
        figures: FigureComparison,
        scratch: Path,
    ) -> None:
        self.reader, self.record, self.figures, self.scratch = reader, record, figures, scratch
        self.is_same_result = hash_of_result(report.to_dict()) == hash_of_result(record.result)
        self.renderer = ReportRenderer(report, record.signoff if self.is_same_result else None, record.versions)
        self.lists_confirmed = 0

    def doubts(self) -> list[Doubt]:
        with self.renderer.compiling():
            # Every report prints the result hash, so that of another result cannot come out the same.
            fresh = member_hashes(self.renderer) if self.is_same_result else {}
            alike = {name for name, facts in self.record.files.items() if facts == fresh.get(name)}
            if _without_settings(self.record.result) == _without_settings(self.renderer.result) and self.is_same_result:
                alike.add(file_names.RESULT)
            return [*self._reports(alike), *self._settings(), *self._exceptions(alike)]

    def _made_otherwise(self, parts: tuple[str, ...]) -> str | None:
        if others := other_versions(self.record.versions, parts):
            return f"the pack was made with {others}"
        return None if self.is_same_result else next(iter(self.figures.changed_rules.values()), None)

    def _reports(self, alike: set[str]) -> Iterator[Doubt]:
        for name, parts in _SHAPED_BY.items():
            if name not in self.record.files:
                yield Doubt(name, _MISSING)
            elif name not in alike:
                fault = (
                    "differs in its sentences or in what has been added since"
                    if name == file_names.RESULT
                    else "comes out otherwise"
                )
                explanation = self._made_otherwise(parts)
                yield Doubt(name, fault if explanation else _UNLIKE, explanation)

    def _settings(self) -> Iterator[Doubt]:
        if file_names.SETTINGS not in self.record.files:
            yield Doubt(file_names.SETTINGS, _MISSING)
        elif tomllib.loads(self.reader.text(file_names.SETTINGS)) != self.record.replay_spec.settings:
            yield Doubt(file_names.SETTINGS, f"does not hold the settings of {file_names.REPLAY_SPEC}")

    def _exceptions(self, alike: set[str]) -> Iterator[Doubt]:
        """Compare each finding's file with the same finding of the fresh result, whatever its number is now."""
        by_number = {rows.number: rows for rows in self.renderer.exceptions}
        fresh_labels = labelled(all_findings(canonical(self.renderer.result)))
        fresh = {label: by_number.get(number) for number, label in enumerate(fresh_labels, 1)}
        unclaimed = self.record.exception_files()
        for number, (label, finding) in enumerate(labelled(all_findings(canonical(self.record.result))).items(), 1):
            names = [file_names.exceptions_name(number, finding["code"], suffix) for suffix in (".csv", ".parquet")]
            name, rows = next((each for each in names if each in unclaimed), names[0]), fresh.get(label)
            changed_rule = self.figures.changed_judging(method_of_code(finding["code"]))
            if name not in unclaimed:
                yield from [Doubt(name, _MISSING, changed_rule)] if rows else []
                continue
            unclaimed.remove(name)
            if name in alike:
                self.lists_confirmed += 1
            elif rows is None:
                yield Doubt(name, _UNLIKE, changed_rule)
            else:
                yield from self._rows(name, rows, changed_rule)
        yield from (Doubt(name, _UNLIKE) for name in sorted(unclaimed))

    def _rows(self, name: str, rows: Exceptions, changed_rule: str | None) -> Iterator[Doubt]:
        compared = compare_rows(self.reader.unpack(name, self.scratch / f"recorded{PurePosixPath(name).suffix}"), rows)
        if compared.fault:
            yield Doubt(name, f"{_UNLIKE}: {compared.fault}", changed_rule)
            return
        self.lists_confirmed += 1
        if compared.form:
            yield Doubt(name, f"has the right rows, but {compared.form}", self._made_otherwise(_RELEASE))


def _without_settings(result: Mapping[str, Any]) -> Any:
    """A result less its settings, which name a layout in a pack and hold its text when computed again."""
    return rounded({name: value for name, value in result.items() if name != "settings"})
