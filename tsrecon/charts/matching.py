"""The evidence on which two vendors' rows were taken as one event: for each pair, and around any one match."""

from math import ceil
from typing import Any

from tsrecon.charts.model import Cell, Table
from tsrecon.checks.skew.queries import PairSkew
from tsrecon.feeds.column_names import AMOUNT_ROLES
from tsrecon.report import TimestampReconciliationReport
from tsrecon.report.evidence_words import kinds_of_evidence, matching_in_words, shares_matched
from tsrecon.stamps.text import format_duration, format_instant

_REASONS = {
    "key": "Both rows carry the same key.",
    "event_stamp": "Both rows carry the same stamp of the venue's, with the same contents.",
    "content": "Both feeds carry the same run of contents here, less what each lost. Closeness in time made no match.",
}


def evidence_in_words(report: TimestampReconciliationReport) -> str:
    """How all pairs were matched, with a bound on false matches. Empty if none has a skew."""
    skews = list(report.skew.pairs.values())
    words = matching_in_words(skews)
    if any("content" in skew.matched_by for skew in skews):
        most = ceil(sum(skew.false_matches for skew in skews))
        words += f" Of the matches by content, at most {max(most, 1):,} can be expected to be false."
    return words


def evidence_table(report: TimestampReconciliationReport) -> Table:
    def row(skew: PairSkew) -> list[Cell]:
        bound = f"{skew.false_matches:,.2f}" if "content" in skew.matched_by else None
        return [skew.vendor, skew.reference, kinds_of_evidence([skew]), *shares_matched([skew]), bound]

    return Table(
        title="How each pair was matched",
        columns=["Vendor", "Reference", "Matched by", "Matched", "Ambiguous", "Missing", "False matches, at most"],
        rows=[row(skew) for skew in report.skew.pairs.values()],
        caption="Shares are of both feeds' ticks. An ambiguous tick may or may not be in the other feed, and is "
        "neither a match nor missing. The last column bounds how many of the matches by content are due to chance.",
    )


def side_by_side(report: TimestampReconciliationReport, ref_a: int, ref_b: int) -> Table:
    """The two feeds around one match, with the match itself marked in the first column."""
    frame = report.skew.around(ref_a, ref_b)
    chosen = frame.filter("is_chosen").row(0, named=True)
    a, b = chosen["vendor_id_a"], chosen["vendor_id_b"]
    names = [name for name in ("event_key", *AMOUNT_ROLES) if f"{name}_a" in frame.columns]
    shown = {end: [name for name in names if frame[f"{name}_{end}"].count()] for end in "ab"}
    verdicts = {"only_a": f"{b} lacks it", "only_b": f"{a} lacks it", "set_aside": "set aside"}

    def side(row: dict[str, Any], end: str) -> list[Cell]:
        if row[f"line_{end}"] is None:
            return [""] * (len(shown[end]) + 2)
        time = format_instant(row[f"timestamp_ns_{end}"]).partition("T")[2].rstrip("Z")
        return [str(row[f"line_{end}"]), time, *(row[f"{name}_{end}"] for name in shown[end])]

    def cells(row: dict[str, Any]) -> list[Cell]:
        verdict = verdicts.get(row["status"], row["status"])
        if row["skew_ns"] is not None:
            verdict = format_duration(row["skew_ns"], signed=True)
        return ["▶" if row["is_chosen"] else "", *side(row, "a"), verdict, *side(row, "b")]

    def heads(end: str) -> list[str]:
        return ["Time (UTC)", *(name.removeprefix("event_").replace("_", " ").capitalize() for name in shown[end])]

    aside = " A tick that is set aside is a duplicate or a notice, or has no usable key."
    return Table(
        title=f"{a} and {b} around this match",
        columns=["", f"{a}'s line", *heads("a"), "Skew", f"{b}'s line", *heads("b")],
        rows=[cells(row) for row in frame.iter_rows(named=True)],
        caption=f"{_REASONS[chosen['matched_by']]} The rows are this symbol's, in {a}'s order."
        + aside * ("set_aside" in frame["status"]),
    )
