"""Is an evidence pack as it was written, and do its inputs give its result?"""

import streamlit as st

from tsrecon.export.pack.verify import DIFFERS, VERIFIED, verify_pack
from tsrecon.feeds.sources import Source
from tsrecon.ui import state
from tsrecon.ui.text import answer, escape_markdown, heading, note, plain

MOST_LINES = 200

st.title("Verify a pack")
answer("Check that an evidence pack matches its manifest, and that its input files give the same result again.")

left, right = st.columns(2)
pack = left.file_uploader("Evidence pack", type="zip")
files = right.file_uploader("Its input files, unless the pack holds them (optional)", accept_multiple_files=True)

if pack is None:
    note("The Export page writes packs. Nothing that you add here is saved.")
    st.stop()

with state.working() as progress:
    inputs = [Source(file.name, file.getvalue()) for file in files]
    found = verify_pack(Source(pack.name, pack.getvalue()), inputs, progress)

show, icon = {VERIFIED: (st.success, "check_circle"), DIFFERS: (st.error, "error")}.get(
    found.outcome, (st.warning, "warning")
)
show(escape_markdown(found.headline), icon=f":material/{icon}:")
for title, lines in found.lists().items():
    with st.container(gap="xxsmall"):
        heading(title)
        for line in lines[:MOST_LINES]:
            plain(line)
        if len(lines) > MOST_LINES:
            note(f"These are the first {MOST_LINES} of {len(lines):,}. The command tsrecon verify lists them all.")
