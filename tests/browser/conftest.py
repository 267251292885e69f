"""A real server and the system's Chromium. A test fails if its pages log an error or call another host.

Starting a dashboard takes seconds, and so does compiling its scripts in a new tab. So the tests share one of each, and
each test gets them empty: no saved runs, no cookies, and nothing in the browser's storage.
"""

import shutil
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import STREAMLIT_RUN, serving
from tests.tools import program

expect.set_options(timeout=60_000)
# Animations cost about a fifth of a test's processor time.
USUAL = {"viewport": {"width": 1280, "height": 900}, "reduced_motion": "reduce"}


@pytest.fixture(scope="session")
def server_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="session")
def server(server_folder):
    """The dashboard's address. `tsrecon dashboard`, which the sign-in tests use, would also compile every kernel."""
    with serving(server_folder, start=STREAMLIT_RUN) as url:
        yield url


@pytest.fixture(autouse=True)
def data_dir(server_folder, monkeypatch):
    """The dashboard's data folder, which is the test's too."""
    folder = server_folder / "data"
    shutil.rmtree(folder, ignore_errors=True)
    monkeypatch.setenv("TSRECON_DATA_DIR", str(folder))
    return folder


@pytest.fixture(scope="package")
def browser():
    chromium = program("chromium-headless-shell", "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="package")
def shared_tab(browser):
    return browser.new_context(**USUAL).new_page()


@contextmanager
def watched(page, faults):
    """Add to `faults` whatever goes wrong on the page."""

    def on_console(message):
        # On a deep link, Streamlit's own script first looks for the server below that page's path.
        is_probe = message.location["url"].endswith(("/_stcore/health", "/_stcore/host-config"))
        if message.type == "error" and not is_probe:
            faults.append(f"console: {message.text} ({message.location['url']})")

    def on_request(request):
        url = urlsplit(request.url)
        if url.scheme not in ("data", "blob", "file") and url.hostname not in ("127.0.0.1", "localhost"):
            faults.append(f"request: {request.url}")

    def on_dialog(dialog):
        faults.append(f"a script opened a dialog: {dialog.message}")
        dialog.dismiss()

    listeners = {
        "console": on_console,
        "request": on_request,
        "dialog": on_dialog,
        "pageerror": lambda error: faults.append(f"script: {error}"),
    }
    page.set_default_timeout(60_000)
    for event, listener in listeners.items():
        page.on(event, listener)
    yield page
    for tab in page.context.pages:
        faults += tab.locator('[data-testid="stException"], .no-webgl').all_inner_texts()
    for event, listener in listeners.items():
        page.remove_listener(event, listener)


@pytest.fixture
def faults():
    found = []
    yield found
    assert not found


@pytest.fixture
def page(shared_tab, faults):
    """A visitor whom the dashboard has not seen before. Do not close it."""
    shared_tab.context.clear_cookies()
    shared_tab.set_viewport_size(USUAL["viewport"])
    shared_tab.emulate_media(color_scheme="light")
    with watched(shared_tab, faults):
        yield shared_tab
    if shared_tab.url.startswith("http"):
        shared_tab.evaluate("localStorage.clear(); sessionStorage.clear()")
    shared_tab.goto("about:blank")


@pytest.fixture
def new_page(browser, faults):
    """`new_page(**context_options)` is a further visitor, with a tab and cookies of their own."""
    with ExitStack() as stack:

        def open_page(**options):
            context = stack.enter_context(browser.new_context(**USUAL | options))
            return stack.enter_context(watched(context.new_page(), faults))

        yield open_page
