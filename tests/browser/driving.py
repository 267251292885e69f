"""Start a dashboard and find one's way around it, for the browser tests and the benchmark."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
IS_IDLE = """() => document.querySelector('[data-testid="stApp"]')?.dataset.testScriptState === "notRunning"
    && document.querySelector("h1") && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
    && [...document.querySelectorAll('[data-testid="stPlotlyChart"]')].every(each => each.querySelector("svg"))"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(folder, *arguments, env=None, port=None):
    """Run `tsrecon dashboard` with its data and its log in `folder`, and give its address."""
    port, log = port or free_port(), folder / "server.log"
    command = [sys.executable, "-m", "tsrecon", "dashboard", "--port", str(port), *map(str, arguments)]
    variables = os.environ | {"PYTHONPATH": str(ROOT), "TSRECON_DATA_DIR": folder / "data"} | (env or {})
    with log.open("wb") as output:
        server = subprocess.Popen(command, cwd=folder, env=variables, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not _is_listening(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def settle(page):
    """Wait until the page has been drawn, charts included. After a click, first wait for something that it changes."""
    page.wait_for_function(f"({IS_IDLE})")


def go_to(page, title):
    """Follow a link of the menu. `page.goto` would begin a new visit."""
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title, exact=True).click()
    expect(page).to_have_title(f"{title} · tsrecon")
    settle(page)


def load_samples(page, url):
    page.goto(url)
    _audit(page, "Try the sample feeds")


def upload(page, url, paths):
    """Audit files that need no questions answered, and end on the Overview."""
    page.goto(url)
    page.locator("input[type=file]").first.set_input_files(paths)
    expect(page.get_by_text(re.compile(rf"^{len(paths)} files? .*ready"))).to_be_visible()
    settle(page)
    _audit(page, "Audit")


def _audit(page, button):
    page.get_by_test_id("stMain").get_by_role("button", name=button, exact=True).click()
    expect(page).to_have_title("Overview · tsrecon")
    settle(page)


def enter(page, label, text):
    """Type into a box, or pick from a list by typing."""
    box = page.get_by_label(label, exact=True).and_(page.locator("input"))
    box.click()
    box.fill(text)
    box.press("Enter")
