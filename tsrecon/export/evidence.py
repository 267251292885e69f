"""A report with its hash and its sign-off, checked once and ready to be written in any format."""

from functools import cached_property

from tsrecon.errors import TsreconError
from tsrecon.export.document import Document, build_document
from tsrecon.export.exceptions import Exceptions, exceptions_of
from tsrecon.export.fingerprint import hash_of_result
from tsrecon.export.signoff import SignOff
from tsrecon.export.totals import broken_sums
from tsrecon.report import TimestampReconciliationReport


class Evidence:
    """Each format's library is loaded only when that format is asked for."""

    def __init__(self, report: TimestampReconciliationReport, signoff: SignOff | None = None) -> None:
        self.report, self.result = report, report.to_dict()
        self.result_hash = hash_of_result(self.result)
        self.signoff = signoff or SignOff(self.result_hash)
        if faults := [*broken_sums(self.result), *self.signoff.faults(self.result_hash)]:
            raise TsreconError(f"This result cannot be exported. {faults[0]}")

    @cached_property
    def document(self) -> Document:
        return build_document(self.report, self.result, self.signoff)

    @cached_property
    def exceptions(self) -> list[Exceptions]:
        return exceptions_of(self.report.findings)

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
    def xlsx(self) -> bytes:
        from tsrecon.export.workbook import workbook_bytes

        return workbook_bytes(self.document, self.exceptions)
