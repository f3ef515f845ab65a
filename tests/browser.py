"""Opening a page in headless Chromium. Tests in `pages` ask for the `show` fixture."""

import io
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib.image import imread

VIEWS = ("desktop", "phone", "print", "dark", "contrast")
_WIDTHS = {"phone": 375, "print": 673}  # A4, less the margins.
_PATIENCE = 120_000  # In milliseconds. Only a failing test waits this long.


def find_chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(), args=["--disable-gpu", "--disable-quic"]
        )
        yield browser
        browser.close()


class Tab:
    """Offline, and by default with scripts off. Playwright's `page` can still query it."""

    def __init__(self, browser, *, width=1000, scale=1, scripts=False):
        self.width, self.errors, self.requests = width, [], []
        self.page = browser.new_page(
            device_scale_factor=scale, offline=True, java_script_enabled=scripts
        )
        self.page.set_default_timeout(_PATIENCE)
        self.page.on("console", self._on_console)
        self.page.on("request", lambda request: self.requests.append(request.url))

    def _on_console(self, message):
        if message.type in ("error", "warning"):
            self.errors.append(message.text)

    def open(self, path, view="desktop"):
        """The page must load cleanly, ask only for any site's stylesheet, and fit the window."""
        address = Path(path).resolve().as_uri()
        self.page.set_viewport_size({"width": _WIDTHS.get(view, self.width), "height": 800})
        self.page.emulate_media(
            media="print" if view == "print" else "screen",
            color_scheme="dark" if view in ("dark", "contrast") else "light",
            forced_colors="active" if view == "contrast" else "none",
        )
        self.errors.clear()  # Only now has the last page's every event arrived.
        self.requests.clear()
        self.page.goto(address)
        shared = [file.as_uri() for file in Path(path).resolve().parent.glob("site.css")]
        assert (self.errors, self.requests) == ([], [address, *shared])
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return self.page


def expect(subject):
    """Playwright's assertions, which wait. Whatever follows a click or a key is read with them."""
    from playwright import sync_api

    sync_api.expect.set_options(timeout=_PATIENCE)
    return sync_api.expect(subject)


def expect_at(page, anchor):
    """Wait until a link has led to the element of this id, and it is in the window."""
    expect(page).to_have_url(re.compile(f"#{anchor}$"))
    expect(page.locator(f"#{anchor}:target")).to_be_in_viewport()


def pixels(element):
    """An element as it is painted: rows of red, green and blue from 0 to 1."""
    return imread(io.BytesIO(element.screenshot()))[..., :3]


def contrast(element):
    """WCAG's ratio, from 1 to 21, between the lightest and the darkest of an element's pixels."""
    painted = pixels(element)
    linear = np.where(painted < 0.04045, painted / 12.92, ((painted + 0.055) / 1.055) ** 2.4)
    luminance = linear @ [0.2126, 0.7152, 0.0722] + 0.05
    return luminance.max() / luminance.min()


def printed(page):
    """The text of each sheet of A4."""
    import pypdfium2

    sheets = pypdfium2.PdfDocument(page.pdf(format="A4"))
    return [" ".join(sheet.get_textpage().get_text_bounded().split()) for sheet in sheets]


def broken_links(page):
    return page.eval_on_selector_all(
        "a[href^='#']",
        "all => all.map(a => a.getAttribute('href')).filter(to => !document.querySelector(to))",
    )
