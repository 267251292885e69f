"""A report as one document, which the HTML, the PDF and the workbook all draw, so their numbers cannot disagree."""

from tsrecon.export.document.whole import Document, build_document, is_numeric

__all__ = ["Document", "build_document", "is_numeric"]
