"""Make the pictures in docs/images from the sample feeds. From the project's folder: python -m docs.screenshots"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from tests.browser.driving import go_to, load_samples, serving, settle

IMAGES = Path(__file__).parent / "images"
WIDTH = 1440
HEIGHTS = {"Overview": 1042, "Feeds": 636}


def photograph(page: Page, name: str, height: int) -> None:
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.mouse.move(WIDTH - 1, 0)
    page.wait_for_timeout(2000)  # Charts fit themselves to the new size.
    settle(page)
    page.screenshot(path=IMAGES / f"{name}.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(reduced_motion="reduce")
        page.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        load_samples(page, url)
        for title, height in HEIGHTS.items():
            go_to(page, title)
            photograph(page, title.lower(), height)
        go_to(page, "Skew")
        page.get_by_text("Over time", exact=True).click()
        page.get_by_role("combobox", name="Pair").click()
        page.get_by_role("option", name="charlie against alpha").click()
        expect(page.get_by_text("charlie minus alpha, over time")).to_be_visible()
        photograph(page, "skew-over-time", 640)


if __name__ == "__main__":
    main()
