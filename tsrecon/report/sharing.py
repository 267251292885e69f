"""Let several readers of the same files share what was read and measured."""

from collections.abc import Callable, Hashable
from weakref import WeakValueDictionary

from tsrecon.report.result import TimestampReconciliationReport
from tsrecon.settings import Settings
from tsrecon.tape import naming
from tsrecon.tape.run import Run


class SharedAudits:
    """The runs that some report still uses. It keeps nothing alive: the ticks go with the last report on them."""

    def __init__(self) -> None:
        self._runs: WeakValueDictionary[Hashable, Run] = WeakValueDictionary()

    def report(
        self, files: Hashable, settings: Settings, audit: Callable[[], TimestampReconciliationReport]
    ) -> TimestampReconciliationReport:
        """A report on a run that has read these `files` as these settings do. If none is alive, call `audit`."""
        reading = files, repr((settings.feed, settings.feeds, settings.part)), naming.matching_settings(settings)
        if run := self._runs.get(reading):
            return TimestampReconciliationReport.judge(run, settings)
        report = audit()
        self._runs[reading] = report._run
        return report
