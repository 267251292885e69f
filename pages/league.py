import streamlit as st

from tsrecon.charts import league
from tsrecon.checks.league.queries import ONE_CLOCK
from tsrecon.ui.controls import view_tabs
from tsrecon.ui.draw import draw, draw_table
from tsrecon.ui.state import remember, require_report
from tsrecon.ui.text import answer

CHART_HEIGHT, LEGEND_HEIGHT = 380, 24

st.title("League table")
report = require_report("Which feed is fastest?")
answer(league.answer(report), help=ONE_CLOCK)
if not report.league.standings:
    st.page_link("pages/feeds.py", label="Add a vendor or correct how a file is read", icon=":material/arrow_forward:")
    st.stop()

if report.league.standings[0].events:
    breakdowns = {f"By {title.lower()}": by for by, title in league.TITLES.items()}
    if by := breakdowns.get(view_tabs("league view", ["Time behind", *breakdowns])):
        draw(remember(league.breakdown_chart, by))
        draw(remember(league.breakdown_rows, by))
    else:
        wins, behind = st.columns([2, 3], gap="medium")
        with wins:
            draw(league.wins(report), height=CHART_HEIGHT + LEGEND_HEIGHT)
        with behind:
            draw(remember(league.time_behind), height=CHART_HEIGHT)
draw_table(league.league_table(report))
