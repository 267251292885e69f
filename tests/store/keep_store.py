"""Write the store that every later version must open: `python -m tests.store.keep_store`, once for each format."""

import sys
import tempfile
from pathlib import Path

from tests.store.tools import ANALYST, REVIEWER, accepting, audited, reviewed
from tsrecon.store.backup import back_up
from tsrecon.store.database import STORE_FORMAT
from tsrecon.store.gaps import Gap
from tsrecon.store.review import Decision, Review
from tsrecon.store.saved import Store

if __name__ == "__main__":
    path = Path(__file__).parent / "kept" / f"format-{STORE_FORMAT}.zip"
    if path.exists():
        sys.exit(f"{path} exists, and a released store is never rewritten.")
    path.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        signed = store.save(audited(), ANALYST)
        reviewed(store, signed.id, REVIEWER, "signed", accepting(signed), "Known to the vendor.")
        returned = store.save(audited(1_000_000, day=1), ANALYST)
        change = {"change 1: tick count (bravo), from the usual 90 to 40": Decision("escalated", "Ask bravo.")}
        store.review_together([Review(returned.id, changes=change)], REVIEWER, "returned", "These are the wrong files.")
        store.follow_up(f"run {returned.id}, change 1", ANALYST, "Ticket 7.")
        store.follow_up(f"run {returned.id}, change 1", REVIEWER, "A half day.", closes=True)
        store.add_gap(Gap("file", "nightly", "2025-04-18", is_closed=True, reason="Good Friday"))
        store.remove_inputs(returned.id, REVIEWER, "Saved in error.")
        store.save(audited(max_skew="7ms"), ANALYST, supersedes=signed.id)
        back_up(store, path)
