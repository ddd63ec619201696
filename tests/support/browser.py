"""Chromium against a real `serve`. Fixtures: `page` (signed in, on the empty site `demo`), `studio` and `chromium`."""

import os
import re
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support import services

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SIZES = {"desktop": {"width": 1440, "height": 900}, "tablet": {"width": 820, "height": 1100}}
expect.set_options(timeout=20_000)


class Studio:
    """A server with the site `demo`. `api` has its admin key; `errors` gathers what the pages' consoles report."""

    def __init__(self, browser, installation, *arguments, **variables):
        self.browser, self.installation, self.errors = browser, installation, []
        key = installation.create_site()
        self.server = installation.serve(*arguments, **variables)
        self.api = self.server.api(key)
        self.server.wait_until(self._printed_password)
        self.password = self._printed_password()[1]

    def _printed_password(self):
        return re.search(r"Password +(\S+)", self.server.log.read_text())

    def visit(self, **options):
        """A page in a browser profile of its own, not signed in. It takes paths such as /admin/."""
        defaults = {"base_url": self.server.url, "viewport": SIZES["desktop"], "timezone_id": "Europe/Berlin"}
        context = self.browser.new_context(**defaults | options, permissions=["clipboard-read", "clipboard-write"])
        context.on("console", lambda said: said.type == "error" and self.errors.append(f"{said.text} {said.location}"))
        context.on("weberror", lambda thrown: self.errors.append(thrown.error.stack or thrown.error.message))
        return context.new_page()

    def sign_in(self, username="admin", password=None, **options):
        return self.log_in(self.visit(**options), username, password)

    def log_in(self, page, username="admin", password=None):
        page.goto("/admin/")
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill(password or self.password)
        page.get_by_role("button", name="Log in").click()
        page.wait_for_url(lambda url: "/login/" not in url)
        return page


@pytest.fixture
def chromium():
    """One for each test: while Playwright's event loop runs, Django refuses to use the database in this thread."""
    path = services.program("chromium", "apt install chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def studio(embedded, chromium):
    """Fails the test on any console error. Chromium reports a 4xx as one: clear `errors` if it was meant."""
    opened = Studio(chromium, embedded)
    yield opened
    assert opened.errors == []


@pytest.fixture
def page(studio):
    return studio.sign_in()


def assert_accessible(page):
    """axe finds no serious or critical violation."""
    violations = Axe().run(page, options={"resultTypes": ["violations"], "iframes": False}).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    found = [(each["id"], node["html"][:200], node["failureSummary"]) for each in serious for node in each["nodes"]]
    assert not found, found


def screenshot(page, name):
    """With SCREENSHOTS set to a folder, saves the page there in light and dark, at desktop and tablet size."""
    if not (folder := os.environ.get("SCREENSHOTS")):
        return
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        for size in ("tablet", "desktop"):
            page.set_viewport_size(SIZES[size])
            page.screenshot(path=Path(folder, f"{name}-{theme}-{size}.png"), full_page=True)


def look(page, name):

    page.wait_for_load_state()
    page.evaluate("scrollTo(0, 0)")
    assert_accessible(page)
    screenshot(page, name)
