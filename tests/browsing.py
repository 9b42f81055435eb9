"""What the tests that drive Chromium share."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support import needs

CHROMIUM = shutil.which("chromium")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
USUAL_TEXT_PX, LARGE_TEXT_PX = 16, 32
needs_chromium = needs(CHROMIUM, "Chromium")
expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)) as it,
    ):
        yield it


@contextmanager
def opened(browser, url, width=1280, height=800, text_px=USUAL_TEXT_PX):
    """`text_px` is the browser's own setting for the size of text."""
    errors = []
    with closing(browser.new_page(viewport={"width": width, "height": height})) as page:
        page.on("pageerror", errors.append)
        page.context.new_cdp_session(page).send("Page.setFontSizes", {"fontSizes": {"standard": text_px}})
        page.goto(url)
        yield page
    assert not errors


def overflowing(page):
    """Elements that reach past the side of the screen, or whose text reaches past their own."""
    return page.evaluate("""() => [...document.querySelectorAll("body, body :not(svg *)")]
        .filter((it) => it.getBoundingClientRect().right > innerWidth + 1 || it.scrollWidth > it.clientWidth + 2)
        .map((it) => it.outerHTML.slice(0, 80))""")


def text_px_of(page):
    return page.evaluate("parseFloat(getComputedStyle(document.body).fontSize)")
