"""The address follows what is shown, so that reload, Back and Forward work."""

import re

import pytest
from playwright.sync_api import expect

from pilotlab.film.output import render_film
from tests.inspector.browser.servers import serving
from tests.inspector.examples import crash, delayed, lap
from tests.race.lab.folders import write_run
from tests.shmup.lab.shows import parade

RIGHT = ["ArrowRight"] * 3


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("address") / "all"
    folder.mkdir()
    write_run(folder / "run")
    write_run(folder / "other")  # so that the page starts on neither
    (folder / "crash.mcap").write_bytes(crash())
    (folder / "lap.mcap").write_bytes(lap())
    (folder / "flight.mcap").write_bytes(parade())
    render_film("curved_minimal", out=folder / "film", arrays=False, frames=4)
    with serving(folder) as address:
        yield address


@pytest.fixture
def ui(blank, served):
    blank.visit(served)
    yield blank
    blank.page.goto("about:blank")


def choose(ui, name):
    ui.click("Recordings to open")
    ui.page.locator(".menu:popover-open").get_by_role("button", name=name).last.click()
    shows(ui, name)


def shows(ui, name, sample=None):
    expect(ui.page).to_have_title(f"{name} · pilotlab")
    ui.settle()
    if sample is not None:
        expect(ui.timeline).to_have_attribute("aria-valuenow", str(sample))


def ends_in(ui, text):
    expect(ui.page).to_have_url(re.compile(f"{text}$"))


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("all/lap.mcap", "sample=4"),
        ("all/run", "sample=4"),
        ("all/flight.mcap", "frame=3"),
        ("all/film/film.mcap", "frame=3"),
    ],
)
def test_each_view_comes_back_at_its_frame(ui, name, place):
    choose(ui, "all/crash.mcap")
    ui.press("ArrowRight")
    choose(ui, name)
    entries = ui.page.evaluate("history.length")
    ui.press("Home", *RIGHT)
    ends_in(ui, place)
    ui.page.reload()
    shows(ui, name, 3)
    expect(ui.button("Play")).to_be_visible()
    assert ui.page.evaluate("history.length") == entries
    ui.page.go_back()
    shows(ui, "all/crash.mcap", 1)
    ui.page.go_forward()
    shows(ui, name, 3)


def test_back_and_forward_keep_what_was_uploaded_or_recorded(ui):
    ui.open(delayed(), "mine.mcap")
    ui.press(*RIGHT)
    ui.click("5 s")
    ui.click("Record")
    ui.press("End")
    ui.pick("Track", "quarry")
    ends_in(ui, "view=race")
    ui.page.go_back()
    shows(ui, "meadow-5s.mcap", 50)
    ui.page.go_back()
    shows(ui, "mine.mcap", 3)
    ui.page.go_back()
    expect(ui.page.locator(".welcome")).to_be_visible()
    ui.page.evaluate("history.go(2)")
    shows(ui, "meadow-5s.mcap", 50)


@pytest.mark.parametrize(("make", "place"), [(delayed, "sample=4"), (parade, "frame=3")])
def test_a_reload_says_that_an_upload_is_gone_and_keeps_its_frame(ui, make, place):
    ui.open(make(), "mine.mcap", leaves=make is parade)
    shows(ui, "mine.mcap")
    ui.press(*RIGHT)
    ends_in(ui, place)
    ui.page.reload()
    expect(ui.alert).to_contain_text("mine.mcap is no longer open")
    ui.open(make(), "mine.mcap", using="Choose the file again…", leaves=make is parade)
    shows(ui, "mine.mcap", 3)
    ui.page.go_back()
    expect(ui.page.locator(".welcome")).to_be_visible()
    expect(ui.alert).to_be_hidden()


def test_an_address_that_is_out_of_date_or_edited(ui):
    choose(ui, "all/lap.mcap")
    ends_in(ui, "sample=1")
    url, last = ui.page.url, ui.timeline.get_attribute("aria-valuemax")
    for view, number, sample in (("film", "9" * 30, last), ("generations", "soon", 0)):
        ui.go(url.replace("race", view).replace("sample=1", f"sample={number}"))
        shows(ui, "all/lap.mcap", sample)
    ui.visit(f"{ui.address}?view=shmup&open=gone")
    expect(ui.alert).to_contain_text("This recording is not here")


def test_scrubbing_writes_the_address_only_now_and_then(ui):
    choose(ui, "all/lap.mcap")
    writes = ui.page.evaluate("""() => {
        let writes = 0;
        const write = history.replaceState.bind(history);
        history.replaceState = (...state) => (writes++, write(...state));
        const key = "ArrowRight";
        for (let i = 0; i < 200; i++) dispatchEvent(new KeyboardEvent("keydown", {key}));
        return writes;
    }""")
    assert writes < 20
    ends_in(ui, "sample=201")
