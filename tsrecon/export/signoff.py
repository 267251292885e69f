"""Who prepared and who reviewed a result, as a hash-chained trail.

Each entry's hash covers the one before it, and the first covers the result hash. That shows an entry that was changed,
dropped from the middle or moved to another result. It is no signature: whoever can rewrite the trail can rehash it.
A pack's signature covers the trail as it stood when the pack was made.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from tsrecon.export.fingerprint import digest

PREPARED, SIGNED, RETURNED = "prepared", "signed", "returned"
ACCEPTED, ESCALATED = "accepted", "escalated"
NOTED, CLOSED = "noted", "closed"
"""The acts on an escalation, after the review. Such an entry has the subject of the one that escalated."""
SUPERSEDES, SUPERSEDED = "supersedes", "superseded"
UNREVIEWED = "unreviewed"
TOGETHER = "together with"
"""These words are in the subject of a signature that was one act for several runs."""


@dataclass(frozen=True)
class TrailEntry:
    """One act. `at` is ISO text in UTC. `subject` says what it concerns, such as a finding or another run.

    `authenticated` is True where `person` came from a sign-in, and False where it was typed.
    """

    action: str
    person: str
    authenticated: bool
    at: str
    result_hash: str
    subject: str = ""
    comment: str = ""
    previous: str = ""
    hash: str = ""

    def true_hash(self) -> str:
        return digest({name: value for name, value in asdict(self).items() if name != "hash"})


def same_person(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()


@dataclass(frozen=True)
class SignOff:
    """The trail of one result, oldest entry first. `run_id` and `title` name the saved run, if it is one."""

    result_hash: str
    entries: tuple[TrailEntry, ...] = ()
    run_id: str = ""
    title: str = ""

    @property
    def head(self) -> str:
        return self.entries[-1].hash if self.entries else self.result_hash

    @property
    def preparer(self) -> TrailEntry | None:
        return next((entry for entry in self.entries if entry.action == PREPARED), None)

    @property
    def review(self) -> TrailEntry | None:
        """The last entry that signed or returned the result."""
        return next((entry for entry in reversed(self.entries) if entry.action in (SIGNED, RETURNED)), None)

    @property
    def was_signed_with_others(self) -> bool:
        return self.review is not None and TOGETHER in self.review.subject

    @property
    def status(self) -> str:
        return self.review.action if self.review else UNREVIEWED

    @property
    def escalations(self) -> list[TrailEntry]:
        return [entry for entry in self.entries if entry.action == ESCALATED]

    def follow_up(self, escalation: TrailEntry) -> list[TrailEntry]:
        """An escalation's notes and its closing, oldest first."""
        return [each for each in self.entries if each.action in (NOTED, CLOSED) and each.subject == escalation.subject]

    @property
    def supersession(self) -> TrailEntry | None:
        """The entry that put a later run in this one's place."""
        return next((entry for entry in self.entries if entry.action == SUPERSEDED), None)

    @property
    def standing(self) -> str:
        """The status for a reader. It is plainly "signed" only if nothing was escalated and the run still stands."""
        words = f"{self.status}, {len(self.escalations):,} {ESCALATED}" if self.escalations else self.status
        if closed := sum(entry.action == CLOSED for entry in self.entries):
            words += f", {closed:,} {CLOSED}"
        if self.supersession:
            return f"{SUPERSEDED} (was {words})" if self.review else SUPERSEDED
        return words

    @property
    def standing_for_vendor(self) -> str:
        """The status for a vendor, who is not told what was escalated."""
        return SUPERSEDED if self.supersession else self.status

    def extended(
        self, action: str, person: str, authenticated: bool, at: str, subject: str = "", comment: str = ""
    ) -> "SignOff":
        entry = TrailEntry(action, person, bool(authenticated), at, self.result_hash, subject, comment, self.head)
        return replace(self, entries=(*self.entries, replace(entry, hash=entry.true_hash())))

    def faults(self, result_hash: str) -> list[str]:
        """A sentence for each way in which this is not a sound trail of that result."""
        return list(self._faults(result_hash))

    def _faults(self, result_hash: str) -> Iterator[str]:
        if {self.result_hash, *(entry.result_hash for entry in self.entries)} != {result_hash}:
            yield f"The review trail is for another result than {result_hash}."
        previous = self.result_hash
        preparers = [entry.person for entry in self.entries if entry.action == PREPARED]
        for number, entry in enumerate(self.entries, 1):
            if entry.hash != entry.true_hash():
                yield f"Entry {number} of the review trail does not match its hash."
            if entry.previous != previous:
                yield f"Entry {number} of the review trail does not follow the one before it."
            if entry.action in (SIGNED, RETURNED):
                if not preparers:
                    yield f"Entry {number} of the review trail reviews a result that has no preparer."
                if any(same_person(entry.person, preparer) for preparer in preparers):
                    yield f"In entry {number} of the review trail, the reviewer is the preparer."
            previous = entry.hash

    def to_dict(self) -> dict[str, Any]:
        return {
            "result_hash": self.result_hash,
            "run_id": self.run_id,
            "title": self.title,
            "status": self.status,
            "standing": self.standing,
            "entries": list(map(asdict, self.entries)),
        }

    @classmethod
    def from_dict(cls, facts: Mapping[str, Any]) -> "SignOff":
        """The inverse of `to_dict`. The first release's packs do not name their run."""
        return cls(
            result_hash=facts["result_hash"],
            entries=tuple(TrailEntry(**entry) for entry in facts["entries"]),
            run_id=facts.get("run_id", ""),
            title=facts.get("title", ""),
        )
