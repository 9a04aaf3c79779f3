"""Only who has the printed address gets in."""

import queue
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from pilotlab.inspector import launch
from pilotlab.inspector.server import serving
from tests.inspector.browser.page import Inspector
from tests.inspector.examples import without_secret


@pytest.fixture
def second(browser_context):
    """Another tab of the same browser."""
    tab = Inspector(browser_context.new_page())
    yield tab
    tab.page.close()
    assert not tab.faults


def test_reload_a_second_tab_and_two_inspectors(blank, second, folder):
    with serving(folder / "crash.mcap", 0) as one, serving(folder / "run", 0) as other:
        blank.visit(one)
        assert "token" not in blank.page.url
        second.visit(other)
        expect(second.heading).to_contain_text("run/best.mcap")
        blank.page.reload()
        expect(blank.heading).to_contain_text("crash.mcap")
        second.visit(blank.page.url)
        expect(second.heading).to_contain_text("crash.mcap")
        assert blank.page.context.cookies() == []  # they would go to every port


def test_without_the_secret_it_says_what_to_do_and_then_carries_on(blank, second, folder):
    with serving(folder / "crash.mcap", 0) as address:
        blank.go(without_secret(address))
        expect(blank.trouble).to_be_visible()
        expect(blank.trouble).to_contain_text("Open the whole address that it printed")
        assert "crash" not in blank.page.content()
        second.visit(address)
        expect(blank.heading).to_contain_text("crash.mcap")
        expect(blank.trouble).to_be_hidden()


def test_the_secret_of_an_earlier_server(blank, second, folder):
    with serving(folder / "crash.mcap", 0) as earlier:
        blank.visit(earlier)
    with serving(folder / "crash.mcap", urlsplit(earlier).port) as address:
        blank.click("Verify")
        expect(blank.alert).to_contain_text("This page is locked")
        second.go(earlier)
        expect(second.trouble).to_contain_text("it makes a new one each time that it starts")
        second.visit(address)
        second.visit(earlier)  # which must not displace the good secret
        blank.click("Try again")
        expect(blank.heading).to_contain_text("Verified")


def test_the_private_file_leads_the_browser_in(second, folder, tmp_path, monkeypatch):
    opened = queue.Queue()
    monkeypatch.setenv("BROWSER", "any")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(launch, "webbrowser", SimpleNamespace(get=object, open=opened.put))
    with serving(folder / "crash.mcap", 0) as address:
        launch.open_browser(address)
        second.served.add(without_secret(address))
        second.go(opened.get(timeout=60))
        expect(second.heading).to_contain_text("crash.mcap")
