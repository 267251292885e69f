"""Time the dashboard in Chromium on a folder's CSV feeds: `python benchmarks/dashboard.py FOLDER`.

A time runs from the click or key to the frame that shows the finished page, by the browser's own clock. Bytes are
those that the server sends for it, without the scripts that the browser caches. Exits 1 if a page takes 1 s to open, a
control 300 ms to redraw, or either sends 2 MB.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, expect, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser.driving import IS_IDLE, enter, go_to, serving, settle

MOST_MS = {"open": 1_000, "control": 300}
MOST_BYTES = 2_000_000
PAGES = ("Skew", "Ordering", "Precision", "Coverage", "Export", "Overview")
CONTROLS = {
    "Skew": ("Exact threshold", ("1ms", "2ms", "3ms", "4ms", "6ms")),
    "Ordering": ("Exact tolerance", ("1us", "10us", "100us", "1ms", "2ms")),
    "Precision": ("Required precision", ("100ns", "1us", "10us", "1ms", "10ms")),
}
_STOPWATCH = f"""() => {{
    let started, hasRun = false;
    for (const name of ["click", "keydown"]) addEventListener(name, () => {{ started = performance.now() }}, true);
    const app = document.querySelector('[data-testid="stApp"]');
    const watcher = new MutationObserver(() => {{ hasRun = true }});
    watcher.observe(app, {{attributeFilter: ["data-test-script-state"]}});
    window.elapsed = new Promise(done => {{
        const look = () => hasRun && ({IS_IDLE})() ? done(performance.now() - started) : requestAnimationFrame(look);
        look();
    }}).finally(() => watcher.disconnect());
}}"""


class Meter:
    def __init__(self, page: Page) -> None:
        self.page, self.sent, self.is_over = page, 0, False
        page.on("websocket", lambda socket: socket.on("framereceived", self._count))

    def _count(self, frame: bytes | str) -> None:
        self.sent += len(frame)

    def report(self, kind: str, name: str, actions: list[Callable[[], None]]) -> None:
        times, sizes = [], []
        for action in actions:
            before = self.sent
            self.page.evaluate(_STOPWATCH)
            action()
            times.append(self.page.evaluate("window.elapsed"))
            sizes.append(self.sent - before)
        is_over = median(times) >= MOST_MS.get(kind, float("inf")) or max(sizes) >= MOST_BYTES
        self.is_over |= is_over
        print(
            f"{kind:8} {name:22} median {median(times):6.0f} ms  worst {max(times):6.0f} ms  "
            f"{max(sizes) / 1000:7.1f} kB{'  OVER' * is_over}"
        )


def measure(page: Page, url: str) -> bool:
    meter = Meter(page)

    def click(label: str) -> None:
        page.get_by_test_id("stMain").get_by_text(label, exact=True).click()

    page.goto(url)
    click("Pick on the server")
    enter(page, "Or a pattern, from this folder", "*.csv")
    click("Add")
    expect(page.get_by_text("ready.")).to_be_visible()
    settle(page)
    meter.report("audit", "the folder", [partial(click, "Audit")])
    expect(page).to_have_title("Overview · tsrecon")
    settle(page)
    for turn in ("first", "again"):
        for title in PAGES:
            meter.report("open", f"{title}, {turn}", [partial(go_to, page, title)])
    for title, (label, values) in CONTROLS.items():
        go_to(page, title)
        meter.report("control", label, [partial(enter, page, label, value) for value in values])
    go_to(page, "Skew")
    for view in ("All pairs", "One pair", "Over time"):
        meter.report("open", view, [partial(click, view)])
    return meter.is_over


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.absolute()
    expect.set_options(timeout=600_000)
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch), "--folder", folder) as url,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        return int(measure(browser.new_page(viewport={"width": 1280, "height": 900}), url))


if __name__ == "__main__":
    sys.exit(main())
