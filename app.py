"""The dashboard. Start it with `tsrecon dashboard`, or with `streamlit run app.py`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from tsrecon.errors import TsreconError
from tsrecon.ui.access import draw_account, guarded_start, require_login, sign_in_secrets, visitor
from tsrecon.ui.chart import LIBRARY_ROUTE
from tsrecon.ui.empty_page import draw_empty_page
from tsrecon.ui.gate import Gate
from tsrecon.ui.guards import ContentSecurityPolicy
from tsrecon.ui.menu import current_page, draw_menu
from tsrecon.ui.runs.returned import draw_returned_notice
from tsrecon.ui.state import NothingAuditedError
from tsrecon.ui.text import dress_page, show_error
from tsrecon.ui.visits import BrowserCookie, begin_or_resume_visit, ending_visits

PAGES = Path(__file__).parent / "pages"


def main() -> None:
    page = current_page(PAGES)
    dress_page(page.title)
    require_login()
    begin_or_resume_visit(visitor().name)
    draw_menu(page.title)
    draw_returned_notice()
    draw_account()
    try:
        page.run()
    except NothingAuditedError as missing:
        draw_empty_page(missing.about)
    except TsreconError as error:
        show_error(error)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    async with guarded_start(app), ending_visits():
        yield


# Given a function, Streamlit does not serve pages/ by itself, which would bypass the sign-in.
app = st.App(
    main,
    routes=[LIBRARY_ROUTE],
    middleware=[Middleware(ContentSecurityPolicy), Middleware(Gate), Middleware(BrowserCookie)],
    secrets=sign_in_secrets(),
    lifespan=lifespan,
)
