"""One vendor's copy of a report, in any format. Its zip is the proof: what to say, and the rows that show it."""

import json
import zipfile
from collections.abc import Mapping
from functools import cached_property
from typing import BinaryIO, cast

from tsrecon.export.document import Document
from tsrecon.export.document.for_vendor import vendor_document
from tsrecon.export.document.text import legible
from tsrecon.export.exceptions import Exceptions, exceptions_of
from tsrecon.export.renderer import ReportRenderer
from tsrecon.export.signoff import SignOff
from tsrecon.export.tables import write_csv
from tsrecon.export.zip_members import zip_member
from tsrecon.report import TimestampReconciliationReport
from tsrecon.report.vendor_copy import VendorCopy
from tsrecon.stamps.text import counted
from tsrecon.tape.rows import Listing


class VendorRenderer(ReportRenderer):
    """Writes one vendor's copy, by replacing the `document`, `exceptions` and `json` that all formats use."""

    def __init__(self, report: TimestampReconciliationReport, vendor: str, signoff: SignOff | None = None) -> None:
        super().__init__(report, signoff)
        self.copy = VendorCopy(report, vendor)

    @cached_property
    def document(self) -> Document:
        lists = {each.number: each.listing for each in self.exceptions if each.listing.count}
        return vendor_document(self.report, self.copy, lists, self.signoff)

    @cached_property
    def exceptions(self) -> list[Exceptions]:
        return exceptions_of(self.copy.points, whole_in="The zip that goes with this report")

    def league_lists(self) -> Mapping[str, Listing]:
        """None, since they name every vendor."""
        return {}

    @cached_property
    def json(self) -> bytes:
        return f"{json.dumps(self.copy.to_dict() | {'result_hash': self.result_hash}, indent=2)}\n".encode()

    def write_proof(self, file: BinaryIO) -> None:
        front = self.document.front
        lines = [f"About the feed of {front.subject}: {front.headline}", front.scope]
        lines += [f"{number}. {legible(point.message)}" for number, point in enumerate(self.copy.points, 1)]
        with zipfile.ZipFile(file, "w") as archive:
            for rows in self.exceptions:
                name = f"{rows.number}-{rows.finding.code}.csv"
                lines.append(f"{name} has the {counted(rows.listing.count, 'row')} behind finding {rows.number}.")
                with archive.open(zip_member(name), "w", force_zip64=True) as member:
                    write_csv(rows.frames(), cast(BinaryIO, member))
            lines += [
                f"The SHA-256 of {legible(name)} is {sha256}."
                for name, sha256 in self.copy.own_rows.hashes.items()
                if sha256
            ]
            archive.writestr(zip_member("note.txt"), "\n\n".join([*lines, front.limits]) + "\n")
            archive.writestr(zip_member("report.pdf"), self.pdf)
            archive.writestr(zip_member("result.json"), self.json)
