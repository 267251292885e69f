import streamlit as st

from tsrecon.ui.state import require_report

st.title("Overview")
st.text(require_report().verdict)
