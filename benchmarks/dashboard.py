"""Time the dashboard in Chromium on a folder's CSV feeds: `python benchmarks/dashboard.py FOLDER [--by-content]`.

A time runs from the click or key to the frame that shows the finished page, by the browser's own clock. Bytes are
those that the server sends for it, without the scripts that the browser caches. Exits 1 if a page takes 1 s to open, a
control 300 ms to redraw, or either sends 2 MB. A control is moved several times, each time to a value that is new.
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
from tests.browser.driving import IS_IDLE, click, enter, go_to, serving, settle

MAX_MS = {"open": 1_000, "control": 300}
MAX_BYTES = 2_000_000
PAGES = (
    *("League table", "Skew", "Ordering", "Precision", "Coverage"),
    *("Feed health", "Symbols", "Basis", "Clean tape", "Export", "Overview"),
)
_STOPWATCH = f"""() => {{
    let started, hasRun = false;
    for (const name of ["click", "keydown"]) addEventListener(name, () => {{ started = performance.now() }}, true);
    const app = document.querySelector('[data-testid="stApp"]');
    const watcher = new MutationObserver(() => {{ hasRun = true }});
    watcher.observe(app, {{attributeFilter: ["data-test-script-state"]}});
    window.elapsed = new Promise((done, fail) => {{
        setTimeout(() => fail(new Error("the page was not drawn again")), 30_000);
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
            settle(self.page)
            self.page.evaluate(_STOPWATCH)
            action()
            times.append(self.page.evaluate("window.elapsed"))
            sizes.append(self.sent - before)
        is_over = median(times) >= MAX_MS.get(kind, float("inf")) or max(sizes) >= MAX_BYTES
        self.is_over |= is_over
        print(
            f"{kind:8} {name:44} median {median(times):6.0f} ms  worst {max(times):6.0f} ms  "
            f"{max(sizes) / 1000:7.1f} kB{'  OVER' * is_over}",
            flush=True,
        )


def press(page: Page, label: str) -> None:
    click(page, page.get_by_test_id("stMain").get_by_text(label, exact=True).first)


def pick(page: Page, label: str, position: int) -> None:
    box = page.get_by_role("combobox", name=label)
    click(page, box)
    box.press("ArrowDown")
    page.get_by_role("option").nth(position).click()
    box.blur()


def open_finding(page: Page, _label: str, position: int) -> None:
    click(page, page.get_by_test_id("stCheckbox").get_by_text("Details", exact=True).nth(position))


def view(page: Page, _label: str, name: str) -> None:
    press(page, name)


CONTROLS = {
    "Overview": [
        (open_finding, "Details of a finding", (0, 0, 1, 1, 2, 2, 3, 3)),
        (enter, "Exact threshold", ("1.5ms", "2.5ms", "3.5ms", "4.5ms", "5ms")),
        (enter, "Exact tolerance", ("2us", "20us", "200us", "3ms", "0ns")),
        (enter, "Required precision", ("200ns", "2us", "20us", "2ms", "20ms")),
    ],
    "League table": [(view, "League view", ("By symbol", "By venue", "By time of day", "By message rate"))],
    "Skew": [
        (enter, "Exact threshold", ("1ms", "2ms", "3ms", "4ms", "6ms")),
        (pick, "Reference vendor", (1, 2)),
        (view, "Skew view", ("All pairs", "Over time", "One pair")),
        (pick, "Pair", (1, 2)),
        (enter, "Threshold for this pair alone", ("7ms", "8ms", "9ms")),
    ],
    "Ordering": [
        (enter, "Exact tolerance", ("1us", "10us", "100us", "1ms", "2ms")),
        (pick, "Symbol", (1, 2, 3)),
        (view, "Ordering view", ("Causes and remedies", "Timeline")),
        (pick, "Scope", (1, 2, 3)),
    ],
    "Precision": [
        (enter, "Required precision", ("100ns", "1us", "10us", "1ms", "10ms")),
        (view, "Precision view", ("Evidence by vendor", "Tiers")),
    ],
    "Coverage": [(pick, "Show", (1, 2, 3)), (pick, "Vendors that hold only a part", (1,))],
    "Basis": [
        (pick, "Pair of feeds", (1, 2)),
        (enter, "Window (samples)", ("50", "200", "500")),
        (enter, "Anomaly beyond (deviations)", ("4", "5", "6")),
    ],
    "Export": [(pick, "For", (1, 2))],
}


def measure(page: Page, url: str, *, is_by_content: bool, only: str | None) -> bool:
    meter = Meter(page)
    page.goto(url)
    page.get_by_test_id("stMain").get_by_text("Pick on the server", exact=True).click()
    enter(page, "Or a pattern, from this folder", "*.csv")
    press(page, "Add")
    expect(page.get_by_text("ready.")).to_be_visible()
    settle(page)
    meter.report("audit", "the folder", [partial(press, page, "Audit")])
    expect(page).to_have_title("Overview · tsrecon")
    if is_by_content:
        go_to(page, "Skew")
        meter.report("audit", "by content", [partial(pick, page, "Match by", 3)])
    for title in ["Export", only] if only else PAGES:
        meter.report("open", title, [partial(go_to, page, title)])
    for title, controls in ({only: CONTROLS[only]} if only else CONTROLS).items():
        go_to(page, title)
        for move, label, values in controls:
            meter.report("control", f"{title}: {label}", [partial(move, page, label, value) for value in values])
    return meter.is_over


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--by-content", action="store_true", help="match as if the feeds had no ids")
    parser.add_argument("--page", choices=CONTROLS, help="time this page alone")
    args = parser.parse_args()
    expect.set_options(timeout=600_000)
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch), "--folder", args.folder.absolute()) as url,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        return int(measure(page, url, is_by_content=args.by_content, only=args.page))


if __name__ == "__main__":
    sys.exit(main())
