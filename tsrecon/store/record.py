"""What is kept of a report: plain text, which a worker on another machine can hand over too."""

import json
from dataclasses import dataclass

from tsrecon.checks.outcome import Severity
from tsrecon.export.fingerprint import digest
from tsrecon.export.pack.replay import ReplaySpec
from tsrecon.export.renderer import ReportRenderer
from tsrecon.export.versions import versions
from tsrecon.messages import Message
from tsrecon.report import TimestampReconciliationReport
from tsrecon.store.document import document_to_json
from tsrecon.store.outline import outline_of


@dataclass(frozen=True)
class RunRecord:
    """A run as it is stored. The fields are the table's columns, and their names are under each run's seal.

    `outline` has the few facts that lists and History need, among them a hash of the batch file's path. `slot` is a
    hash of one day of one batch, and `job` of all that the day's audit was given. `lineage` is from `lineage_of`. The
    last five fields are JSON, and `recipe` holds the `ReplaySpec`.
    """

    title: str
    day: str
    verdict: str
    result_hash: str
    lineage: str | None
    slot: str | None
    job: str | None
    outline: str
    versions: str
    recipe: str
    result: str
    document: str

    @classmethod
    def of(cls, report: TimestampReconciliationReport, title: str = "", *, batch_file: str = "") -> "RunRecord":
        renderer = ReportRenderer(report)
        result = renderer.result
        outline = outline_of(result, report.tape.symbols) | {"reason": _reason(report), "batch_file": batch_file}
        return cls(
            title=title.strip() or ", ".join(report.vendors),
            day=day_of(report),
            verdict=report.verdict,
            result_hash=renderer.result_hash,
            lineage=lineage_of(report),
            slot=None,
            job=None,
            outline=json.dumps(outline),
            versions=json.dumps(versions()),
            recipe=json.dumps(ReplaySpec.of(report).to_dict()),
            result=json.dumps(result),
            document=document_to_json(renderer.document),
        )


def day_of(report: TimestampReconciliationReport) -> str:
    """The day that the user stated, or else the UTC date that holds the most ticks."""
    return report.settings.part.day or report.tape.busiest_day


def lineage_of(report: TimestampReconciliationReport) -> str | None:
    """A hash that runs share when they audit the same clocks in the same part of the same files. None for frames."""
    inputs = report.tape.inputs
    audited = sorted(
        [each.source.sha256 or "", str(each.plan.describe()["time"]), list(each.vendors)] for each in inputs
    )
    return digest([audited, report.settings.part.filters()]) if all(each.source.sha256 for each in inputs) else None


def _reason(report: TimestampReconciliationReport) -> str:
    """The gravest problem. Where there is none, an inconclusive finding that names its remedy comes first."""
    reasons = [finding for finding in report.findings if finding.severity is not Severity.NOTE]
    if report.verdict == "inconclusive":
        reasons.sort(key=lambda finding: not Message(finding.message).settings)
    return reasons[0].message if reasons else ""
