"""The findings on late ticks, stray stamps, and files that are not in arrival order."""

from collections.abc import Iterator, Mapping
from typing import Any

from tsrecon.checks.outcome import Finding, Naming
from tsrecon.stamps.text import counted, format_duration, format_instant, format_share


class LateTicks(Finding):
    """A vendor's late ticks. If most are behind one stamp, `leader` is its file and line, and `behind` counts them."""

    code = "out_of_order"
    topic = "order"

    vendor: str
    worst_ns: int
    tolerance_ns: int
    is_merged: bool
    behind: int
    leader: tuple[str, int] | None

    def wording(self, name: Naming) -> Iterator[str]:
        among = " in any of the merged feeds" if self.is_merged else ""
        yield (
            f"{name(self.vendor)} has {counted(self.count, 'late tick')} of {self.total:,} "
            f"({format_share(self.count, self.total)}), up to {format_duration(self.worst_ns)} behind a stamp that "
            f"arrived earlier{among}."
        )

    def advice(self) -> Iterator[str]:
        if self.leader:
            file, line = self.leader
            so_many = "All" if self.behind == self.count else f"{self.behind:,}"
            yield f"{so_many} are behind the stamp in {file}, line {line}."

    def figures(self) -> Mapping[str, Any]:
        return {"max_late_ns": self.worst_ns, "tolerance_ns": self.tolerance_ns}


class LateAcrossSymbols(Finding):
    code = "out_of_order"
    topic = "order"

    vendor: str
    tolerance_ns: int

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{name(self.vendor)} has {counted(self.count, 'tick')} late only against other symbols or venues."
        yield "That is usual for event time, because exchanges stamp each symbol on its own."

    def figures(self) -> Mapping[str, Any]:
        return {"tolerance_ns": self.tolerance_ns}


class StrayStamp(Finding):
    """A vendor's stray stamps, with the first one's place and distance from the rest. `late` counts late ticks."""

    code = "stray_stamp"
    topic = "order"

    vendor: str
    file: str
    line: int
    stamp_ns: int
    distance_ns: int
    late: int
    late_without: int

    def wording(self, name: Naming) -> Iterator[str]:
        subject = "a stray stamp" if self.count == 1 else f"{self.count:,} stray stamps, the first"
        yield (
            f"{name(self.vendor)} has {subject} in {name(self.file, 'its file')}, line {self.line}: "
            f"{format_instant(self.stamp_ns)} is {format_duration(abs(self.distance_ns))} "
            f"{'after' if self.distance_ns > 0 else 'before'} the rest of the file."
        )

    def advice(self) -> Iterator[str]:
        them = "it" if self.count == 1 else "them"
        if self.late != self.late_without:
            yield f"With {them} the count of late ticks is {self.late:,}; without {them}, {self.late_without:,}."

    def figures(self) -> Mapping[str, Any]:
        return {
            "file": self.file,
            "line": self.line,
            "at": format_instant(self.stamp_ns),
            "distance_ns": self.distance_ns,
            "out_of_order_count": self.late,
            "out_of_order_without_strays": self.late_without,
        }


class NotArrivalOrder(Finding):
    code = "not_arrival_order"
    topic = "order"

    first_file: str
    arrangement: str

    def wording(self, name: Naming) -> Iterator[str]:
        subject = name(self.first_file, "a file") if self.count == 1 else f"Each of {self.count:,} files"
        yield f"{subject} is not in arrival order: it is {self.arrangement}."
