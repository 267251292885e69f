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

from tsrecon.ui.menu import STEPS

ROOT = Path(__file__).parents[2]
TSRECON_DASHBOARD = ("tsrecon", "dashboard", "--port")
STREAMLIT_RUN = ("streamlit", "run", ROOT / "app.py", "--server.port")
IS_IDLE = """() => document.querySelector('[data-testid="stApp"]')?.dataset.testScriptState === "notRunning"
    && document.querySelector("h1") && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
    && [...document.querySelectorAll('[data-testid="stBidiComponentRegular"]')]
        .every(each => each.closest('[class*="st-key-unseen-"]') || each.querySelector('[aria-busy="false"]'))"""

# A click reaches the server a frame or two later, and a fold or a scroll that is still moving closes any open list.
_STAYS_IDLE = f"""async () => {{
    const where = () => document.querySelector('[data-testid="stMain"]')?.scrollTop;
    const isMoving = each => each.playState === "running" && each.effect.getTiming().iterations !== Infinity;
    const deadline = performance.now() + 60_000;
    for (let still = 0, before; still < 5; ) {{
        if (performance.now() > deadline) throw new Error("the page did not come to rest");
        before = where();
        await new Promise(requestAnimationFrame);
        still = ({IS_IDLE})() && where() === before && !document.getAnimations().some(isMoving) ? still + 1 : 0;
    }}
}}"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(folder, *arguments, env=None, port=None, start=TSRECON_DASHBOARD):
    """Run a dashboard with its data and its log in `folder`, and give its address."""
    port = port or free_port()
    command = [sys.executable, "-m", *map(str, (*start, port, *arguments))]
    variables = os.environ | {"PYTHONPATH": str(ROOT), "TSRECON_DATA_DIR": folder / "data"} | (env or {})
    with running(command, folder, port, variables):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def running(command, folder, port, variables=None):
    """Start a server in `folder`, and wait until it listens."""
    log = folder / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(command, cwd=folder, env=variables, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not _is_listening(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield
    finally:
        server.kill()
        server.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def settle(page):
    """Wait until the page is drawn and at rest, charts too. After a click, first wait for something that it changes."""
    page.evaluate(_STAYS_IDLE)


def go_to(page, title):
    """Follow a link of the menu. `page.goto` would be a reload."""
    menu = page.locator(".st-key-menu")
    link = menu.get_by_role("link", name=title, exact=True)
    if fold := next((step.fold for step in STEPS if title in step.folded.values()), None):
        settle(page)
        if not link.is_visible():
            menu.get_by_text(fold).click()
    link.click()
    expect(page).to_have_title(f"{title} · tsrecon")
    settle(page)


def load_samples(page, url):
    page.goto(url)
    audit(page, "Try the sample feeds")


def upload(page, url, paths):
    """Audit files that need no questions answered, and end on the Overview."""
    page.goto(url)
    page.locator("input[type=file]").first.set_input_files(paths)
    expect(page.get_by_text(re.compile(rf"^{len(paths)} files? .*ready"))).to_be_visible()
    audit(page, "Audit")


def audit(page, button):
    settle(page)
    page.get_by_test_id("stMain").get_by_role("button", name=button, exact=True).click()
    expect(page).to_have_title("Overview · tsrecon")
    settle(page)


def enter(page, label, text):
    """Type into a box, or pick from a list by typing."""
    box = page.get_by_label(label, exact=True).and_(page.locator("input"))
    click(page, box)
    box.fill(text)
    box.press("Enter")


def choose(page, label, text):
    box = page.get_by_role("combobox", name=label)
    click(page, box)
    box.fill(text)
    page.get_by_role("option", name=text, exact=True).click()


def click(page, target):
    """Once the page is at rest with the target in view, so that no redraw can replace it or swallow the click."""
    settle(page)
    target.scroll_into_view_if_needed()
    settle(page)
    target.click()
