"""Did every vendor that was expected send a file?"""

from collections.abc import Iterator, Mapping
from typing import Any

from tsrecon.checks.outcome import Finding, Naming, Outcome, Severity
from tsrecon.errors import SettingError
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.settings.thresholds import Thresholds
from tsrecon.tape.run import Run

CODES = {"vendor_absent": "A vendor that sent no file on a day when another did."}


class VendorAbsent(Finding):
    """A vendor that sent no file. It is not on the tape, so it has no figures, rows or charts."""

    code = "vendor_absent"
    topic = "rows"

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendors[0])} sent no file."

    def advice(self) -> Iterator[str]:
        yield "The others were audited without it. Get its file, and audit again."

    def figures(self) -> Mapping[str, Any]:
        return {"absent": self.vendors[0]}

    @property
    def is_allowable(self) -> bool:
        return False

    def is_skipped(self, thresholds: Thresholds) -> bool:
        return False


def check(run: Run, settings: Settings) -> Outcome:
    absent, present = settings.part.absent, run.tape.vendors
    for vendor in sorted({*absent} & {*present}):
        raise SettingError(f"{setting('absent')} names {vendor!r}, but that vendor's ticks are among the inputs.")
    expected = len(absent) + len(present)
    return Outcome(
        [VendorAbsent(severity=Severity.PROBLEM, vendors=(vendor,), count=1, total=expected) for vendor in absent]
    )
