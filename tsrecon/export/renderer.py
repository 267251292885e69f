"""A report with its hash and its sign-off, checked once and ready to be written in any format."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import cached_property
from typing import Any

from tsrecon.engine.kernels import SMALL_ROWS, compiling
from tsrecon.engine.workers import reporting_to
from tsrecon.errors import TsreconError
from tsrecon.export.document import Document, build_document
from tsrecon.export.exceptions import Exceptions, exceptions_of
from tsrecon.export.fingerprint import hash_of_result
from tsrecon.export.signoff import SignOff
from tsrecon.export.totals import broken_sums
from tsrecon.export.versions import versions
from tsrecon.report import TimestampReconciliationReport
from tsrecon.tape.rows import Listing


class ReportRenderer:
    """Writes one report in any format. Each format's library is loaded only when that format is asked for."""

    def __init__(
        self,
        report: TimestampReconciliationReport,
        signoff: SignOff | None = None,
        made_with: Mapping[str, str] | None = None,
    ) -> None:
        """`made_with` has the versions to print, where an earlier pack is written again."""
        self._made_with = made_with
        self.report, self.result = report, report.to_dict()
        self.result_hash = hash_of_result(self.result)
        self.signoff = signoff or SignOff(self.result_hash)
        if faults := [*broken_sums(self.result), *self.signoff.faults(self.result_hash)]:
            raise TsreconError(f"This result cannot be exported. {faults[0]}")

    def compiling(self) -> AbstractContextManager[None]:
        """Compile kernels if the tape is large, although exceptions come only a few from each block."""
        return compiling(self.report.tape.ticks > SMALL_ROWS or None)

    @contextmanager
    def drawing(self, *parts: str) -> Iterator[list[Future[Any]]]:
        """Make these attributes in turn on another thread, while the caller fetches the exceptions."""
        pool = ThreadPoolExecutor(1)
        with reporting_to(None):
            futures = [pool.submit(copy_context().run, getattr, self, part) for part in parts]
        try:
            yield futures
        finally:
            pool.shutdown(cancel_futures=True)

    @cached_property
    def versions(self) -> Mapping[str, str]:
        return self._made_with or versions()

    @cached_property
    def document(self) -> Document:
        return build_document(self.report, self.result, self.signoff, self.versions)

    @cached_property
    def exceptions(self) -> list[Exceptions]:
        return exceptions_of(self.report.all_findings)

    def league_lists(self) -> Mapping[str, Listing]:
        return self.report.league.listings()

    @cached_property
    def json(self) -> bytes:
        return f"{self.report.to_json()}\n".encode()

    @cached_property
    def html(self) -> bytes:
        from tsrecon.export.html import html_bytes

        return html_bytes(self.document)

    @cached_property
    def pdf(self) -> bytes:
        from tsrecon.export.pdf import pdf_bytes

        return pdf_bytes(self.document)

    @cached_property
    def pictures(self) -> list[bytes]:
        from tsrecon.export.sheets import pictures_of

        return pictures_of(self.document.charts)

    @cached_property
    def xlsx(self) -> bytes:
        from tsrecon.export.workbook import workbook_bytes

        lists = self.exceptions
        with self.drawing("pictures") as (pictures,):
            for each in lists:
                each.sheet()
            drawn = pictures.result()
        return workbook_bytes(self.document, drawn, lists, self.league_lists())
