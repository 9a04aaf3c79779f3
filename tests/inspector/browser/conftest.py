import os

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from pilotlab.inspector import guard
from tests.inspector.browser.page import PATIENCE_MS, Inspector, launch_chromium


@pytest.fixture(scope="package")
def kept_files():
    """Half the cost of a visit is asking whether each of the page's files has changed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(guard._HEADERS, "Cache-Control", "max-age=3600")
        yield


@pytest.fixture(scope="package")
def browser_context(kept_files):
    with sync_playwright() as playwright:
        try:
            browser = launch_chromium(playwright)
        except Error as error:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"needs Chromium on PATH, or `playwright install chromium`: {error.message}")
        context = browser.new_context(viewport={"width": 1280, "height": 720}, color_scheme="dark")
        context.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        yield context
        browser.close()


@pytest.fixture(scope="package")
def tab(browser_context):
    return Inspector(browser_context.new_page())


@pytest.fixture
def blank(tab):
    """A tab in which no test may cause a script error, break the policy or leave the server."""
    yield tab
    faults, tab.faults[:] = tab.faults[:], []
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    assert not faults


@pytest.fixture
def ui(blank, address):
    blank.visit(address)
    return blank
