"""The views that the demo leads to: the way back, and a narrow window."""

import shutil

import pytest
from playwright.sync_api import expect

from pilotlab.film.output import render_film
from pilotlab.runs.demo import AUTOPILOT_FILE, FILM_FILE
from tests.inspector.browser.servers import serving
from tests.race.lab.folders import write_run
from tests.shmup.lab.shows import parade, rain

BUTTONS = {
    "shmup": "Shooter autopilot",
    "film": "Film of the lap",
    "race": "Best lap\N{RIGHT SINGLE QUOTATION MARK}s black box",
}
OUTSIDE = """() => [...document.querySelectorAll("#panel, .tabs *, #toolbar button, #transport *")]
    .filter((part) => !part.closest(".scrubber") && part.getBoundingClientRect().right > innerWidth)
    .map((part) => part.id || part.textContent)
    .concat([...document.querySelectorAll("#world-controls, .map-controls")]
        .filter((bar) => bar.scrollWidth > bar.clientWidth).map((bar) => bar.id || bar.className))
    .concat(document.documentElement.scrollWidth > innerWidth ? ["width"] : [])
    .concat(document.documentElement.scrollHeight > innerHeight ? ["height"] : [])"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = write_run(tmp_path_factory.mktemp("demo") / "demo-1")
    (folder / AUTOPILOT_FILE).write_bytes(parade())
    film = render_film("curved_minimal", folder.parent / "film", arrays=False, frames=2)
    shutil.copy(film.recording, folder / FILM_FILE)
    with serving([folder]) as address:
        yield address


def follow(ui, name):
    with ui.page.expect_event("load"):
        ui.button(name).click()
    ui.settle()


@pytest.mark.parametrize("view", BUTTONS)
def test_each_view_leads_back_to_the_demo_and_fits_900_pixels(blank, demo, view):
    blank.page.set_viewport_size({"width": 900, "height": 700})
    blank.visit(demo)
    assert blank.page.evaluate(OUTSIDE) == []
    follow(blank, BUTTONS[view])
    expect(blank.page.locator("body")).to_have_attribute("data-view", view)
    for width in (1280, 1200, 1100, 760, 900):
        blank.page.set_viewport_size({"width": width, "height": 700})
        blank.settle()
        assert blank.page.evaluate(OUTSIDE) == [], width
    if view == "shmup":
        blank.open(rain())  # a tall field has a layout of its own
        assert blank.page.evaluate(OUTSIDE) == []
    expect(blank.button("Back to the demo")).to_have_text("Demo")
    follow(blank, "Back to the demo")
    expect(blank.page.locator("body")).to_have_attribute("data-view", "generations")
