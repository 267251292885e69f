"""Is an evidence pack as it was written, who wrote it, and do its inputs give its result?"""

import tempfile
from pathlib import Path

import streamlit as st

from tsrecon.evidence.verify import DIFFERS, STEPS, VERIFIED, Verification, verify_pack
from tsrecon.export.pack.signing import PublicKey, TrustedKey
from tsrecon.feeds.sources import MemorySource
from tsrecon.ui import state
from tsrecon.ui.runs.view import draw_statuses
from tsrecon.ui.text import escape_markdown, note, plain

MAX_LINES = 200

st.title("Verify a pack")
picture = st.container()
left, middle, right = st.columns(3)
pack = left.file_uploader("Evidence pack", type="zip", help="The Export page writes packs. Nothing here is saved.")
files = middle.file_uploader("Its inputs", accept_multiple_files=True, help="Not needed if the pack holds them.")
pem = right.file_uploader("Public key", help="From the pack's maker, and never from a pack: tsrecon key prints it.")

found, fresh = Verification(), None
if pack is not None:
    wants_report = st.toggle("Write a fresh PDF from the inputs")
    key = TrustedKey(PublicKey.from_pem(pem.getvalue(), pem.name), f"the key in {pem.name}") if pem else None
    with state.working() as progress, tempfile.TemporaryDirectory(prefix="tsrecon-") as folder:
        source, *inputs = (MemorySource(file.name, file.getvalue()) for file in (pack, *files))
        path = Path(folder, "fresh-report.pdf")
        found = verify_pack(source, inputs, progress, reports=[path] if wants_report else [], key=key)
        fresh = path.read_bytes() if found.written else None

with picture:
    draw_statuses([(step, found.steps[step], meaning) for step, meaning in STEPS.items()])
    if pack is None:
        st.stop()
    if found.outcome == DIFFERS:
        show, icon = st.error, "error"
    elif found.outcome != VERIFIED:
        show, icon = st.warning, "warning"
    else:
        show, icon = (st.success, "check_circle") if set(found.steps.values()) == {"pass"} else (st.info, "info")
    show(escape_markdown(found.headline), icon=f":material/{icon}:")
    plain(found.recorded_verdict)
if fresh:
    st.download_button("Download the fresh PDF", fresh, "fresh-report.pdf", "application/pdf", on_click="ignore")
for title, lines in found.lists().items():
    with st.expander(title, lines in (found.differences, found.unconfirmed)), st.container(gap="xxsmall"):
        for line in lines[:MAX_LINES]:
            plain(line)
        if len(lines) > MAX_LINES:
            note(f"These are the first {MAX_LINES} of {len(lines):,}. The command tsrecon verify lists them all.")
