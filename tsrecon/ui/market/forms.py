"""Apply what a form holds, and edit the reference tables."""

import io
from collections.abc import Sequence
from typing import Any

import pandas as pd
import polars as pl
import streamlit as st

from tsrecon.errors import TsreconError
from tsrecon.export.fingerprint import digest
from tsrecon.export.tables import write_csv
from tsrecon.settings.reference import Upload, show_table
from tsrecon.ui import state
from tsrecon.ui.text import note, show_error


def apply(**options: Any) -> None:
    """Draw the page again under these options. If they are refused, say why here and keep the form as it was typed.

    Call it outside the form, since long work draws a button to cancel it.
    """
    try:
        state.update_settings(**options)
    except TsreconError as error:
        show_error(error)
    else:
        st.rerun()


def edit_table(option: str, noun: str, columns: Sequence[str], hint: str) -> None:
    """Draw a table option, to type or paste into, load from a file, and download."""
    rows = show_table(getattr(state.settings().market, option))
    version = digest(rows)[:12]
    with st.form(f"{option} {version}", border=False):
        note("Type or paste rows.", help=hint)
        edited = st.data_editor(
            pd.DataFrame(rows, columns=list(columns), dtype="string"),
            num_rows="dynamic",
            hide_index=True,
            column_config={name: name.replace("_", " ").capitalize() for name in columns},
            placeholder="",
            key=f"{option} rows {version}",
        )
        file = st.file_uploader(f"Or replace the {noun} with a CSV file", help=f"Its columns are {', '.join(columns)}.")
        is_sent = st.form_submit_button(f"Save the {noun}")
    if is_sent:
        typed = edited.fillna("").to_dict("records")
        apply(**{option: Upload(file.name, file.getvalue()) if file else typed})
    if rows:
        table = io.BytesIO()
        write_csv([pl.DataFrame(rows)], table)
        download(f"Download the {noun}", table.getvalue(), f"{noun.replace(' ', '-')}-{version}.csv")


def download(label: str, content: str | bytes, name: str) -> None:
    st.download_button(label, content, name, on_click="ignore", icon=":material/download:")
