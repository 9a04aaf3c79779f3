"""The film view, by its pixels and its words, against what the recordings hold."""

import shutil

import numpy as np
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from pilotlab.film.output import render_film
from pilotlab.film.record.recording import open_film
from pilotlab.inspector.film import calls
from tests.film.test_recording import OLD_PREVIEW, rewritten
from tests.inspector.browser.servers import serving
from tests.inspector.examples import crash
from tests.race.lab.folders import write_run

RUNS = {
    "reorder": {"scheduler": "reorder", "frames": 3},
    "off": {"frames": 2},
    "observe": {"scheduler": "observe", "frames": 2},
    "seed": {"scheduler": "priors"},
    "preview": {"budget": 0.3, "frames": 2},
}
SPILLING = """() => {
    const parts = "html, #toolbar, #world-controls, .bar, .screen header, .tabs, .page, td";
    return [...document.querySelectorAll(parts)]
        .filter((part) => part.scrollWidth > part.clientWidth)
        .map((part) => part.id || part.className || part.textContent)
        .concat(document.documentElement.scrollHeight > innerHeight ? ["height"] : []);
}"""


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspector") / "films"
    for name, options in RUNS.items():
        render_film("curved_minimal", folder / name, arrays=False, **options)
    return folder


@pytest.fixture(scope="module")
def served(films):
    with serving([films / "reorder" / "film.mcap", films]) as address:
        yield address


@pytest.fixture
def ui(blank, served):
    blank.visit(served)
    return blank


def data(films, name):
    return (films / name / "film.mcap").read_bytes()


def on_screen(ui, side=0):
    """The drawn picture, and its colour at the middle of each of the film's 80 x 45 pixels."""
    expect(ui.page.locator(".screen[aria-busy=true]")).to_have_count(0)
    ui.settle()
    pixels = ui.pixels(ui.page.locator(".screen").nth(side).locator("canvas").first)
    rows, columns = np.nonzero(pixels[..., 3] > 128)
    drawn = pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1, :3]
    down, across = (
        ((np.arange(count) + 0.5) * size / count).astype(int)
        for count, size in zip((45, 80), drawn.shape, strict=False)
    )
    return drawn, drawn[down][:, across]


def subtile_colours(ui, side=0):
    return on_screen(ui, side)[1][1::6, 1::8]


def point_at(ui, x, y):
    box = ui.map.first.bounding_box()
    scale = min(box["width"] / 80, box["height"] / 45)
    middle = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return middle[0] + (x - 40) * scale, middle[1] + (y - 22.5) * scale


def figures(ui, key):
    return ui.panel.locator(f"[data-key={key}]").all_text_contents()


def test_the_picture_fills_in_in_the_recorded_order(ui, films):
    recording = open_film(films / "reorder")
    assert (on_screen(ui)[1] == recording.picture(0)).all()
    for frame, share in ((0, "0.0%"), (1, "53.3%")):
        for step in (4, 1):
            ui.page.get_by_label("Subtiles of each band").fill(str(step))
            traced = np.zeros((8, 10), bool)
            np.put_along_axis(traced, recording.frames[frame].order[:, :step], True, axis=1)
            traced = traced.repeat(6, 0).repeat(8, 1)[:45, :, None]
            expected = np.where(traced, recording.picture(frame), ui.colour("untraced"))
            assert (on_screen(ui)[1] == expected).all()
        expect(ui.page.locator(".screen footer").first).to_contain_text(f"{share} of 30 hits")
        ui.click("Next frame")
    expect(ui.caption).to_contain_text("when threads took them is not recorded")
    ui.press("k", "k", "j")
    expect(ui.page.locator("output")).to_contain_text("2 of 10")
    ui.press(*"k" * 7, "f")
    expect(ui.page.locator("output")).to_contain_text("10 of 10")
    ui.press("Home", "Space")
    expect(ui.timeline).to_have_attribute("aria-valuenow", "2")


def test_heat_maps_rank_subtiles_as_the_recording_does(ui, films):
    frame = open_film(films / "reorder").frames[1]
    ui.press("ArrowRight")
    ui.click("Order")
    lightness = subtile_colours(ui) @ (0.3, 0.6, 0.1)
    assert (np.argsort(-lightness, axis=1)[0] == frame.order[0]).all()
    assert (lightness.argmax(axis=1)[2:5] == frame.order[2:5, 0]).all()
    ui.click("Yield")
    green = subtile_colours(ui)[..., 1]
    hits = frame.counts.hits
    assert green[hits == 9].min() > green[hits == 5].max() > green[hits == 3].max()
    assert green[hits == 3].min() > green[hits == 0].max()


def test_a_click_gives_the_bands_numbers(ui):
    ui.press("End")
    assert figures(ui, "execTop1Share") == ["0.533"]
    ui.page.mouse.click(*point_at(ui, 44, 15))
    expect(ui.page.locator(".screen footer").first).to_contain_text(
        "Band 2, subtile 5: step 1, 5 hits of 12 rays"
    )
    expect(ui.panel).to_contain_text("band 2, from y = 12")
    assert figures(ui, "source") == ["history"]
    assert figures(ui, "order")[0].startswith("5 4 ")
    assert figures(ui, "hits") == ["8", "0", "0", "8", "18", "4", "0", "0", "0"]
    ui.click("3 y 18")
    ui.press("Home")
    assert (figures(ui, "hits")[0], figures(ui, "firstHitOrdinal")[0]) == ("18", "5")
    ui.click("Verify")
    expect(ui.heading).to_contain_text("Verified")
    ui.tab("Run")
    expect(ui.panel).to_contain_text("rays. Its counts are compared, but not its timings.")


def test_pixels_that_were_filled_in_are_tinted(ui, films):
    ui.open(data(films, "preview"))
    recording = open_film(films / "preview")
    filled = recording.samples(0) == 0
    marked = on_screen(ui)[1]
    ui.click("Stale")
    assert ((marked != on_screen(ui)[1]).any(axis=2) == recording.tiling.full_size(filled)).all()
    expect(ui.page.locator(".screen.first footer")).to_contain_text(f"{filled.sum()} pixels filled")


def test_an_old_previews_stale_subtiles_are_hatched_and_have_no_heat(ui):
    ui.open(OLD_PREVIEW.read_bytes())
    stale = open_film(OLD_PREVIEW).frames[1].counts.stale
    ui.press("End")
    marked = on_screen(ui)[0]
    ui.click("Stale")
    changed = (marked != on_screen(ui)[0]).any(axis=2)
    cell = len(changed) / 45
    for band, subtile in np.ndindex(stale.shape):
        top, left = round((6 * band + 1) * cell), round((8 * subtile + 1) * cell)
        assert changed[top : top + 8, left : left + 8].any() == stale[band, subtile]
    ui.click("Yield")
    assert ((subtile_colours(ui) == ui.colour("untraced")).all(axis=2) == stale).all()


def test_two_modes_stand_side_by_side(ui, films):
    ui.click("Films to compare")
    ui.page.get_by_role("button", name="off/film.mcap").click()
    expect(ui.page.locator(".screen.second")).to_contain_text("scheduler off")
    ui.press("ArrowRight")
    assert figures(ui, "avgHit50Ordinal") == ["1.000", "5.333"]
    expect(ui.panel).to_contain_text("are identical in both films")
    ui.page.get_by_label("Subtiles of each band").fill("2")
    shown = [(subtile_colours(ui, side) != ui.colour("untraced")).any(axis=2) for side in (0, 1)]
    assert [np.flatnonzero(side[3]).tolist() for side in shown] == [[4, 5], [0, 1]]
    ui.click("Next frame")
    expect(ui.page.locator(".screen.second")).to_contain_text("no such frame")
    ui.open(crash(), using="Compare")
    expect(ui.alert).to_contain_text("not a film recording")
    ui.click("Close the second film")
    assert figures(ui, "avgHit50Ordinal") == ["1.000"]


def test_a_seed_only_run_says_that_it_is_no_result_and_everything_fits(ui, films):
    expect(ui.caption).not_to_contain_text("no scheduler result")
    ui.open(data(films, "seed"), "a-name-" * 20 + ".mcap")
    expect(ui.caption).to_contain_text("it is no scheduler result")
    ui.open(data(films, "preview"), "b-name-" * 20 + ".mcap", using="Compare")
    ui.click("Candidates")
    ui.page.mouse.click(*point_at(ui, 44, 15))
    for width, height in ((1280, 720), (1100, 640)):
        ui.page.set_viewport_size({"width": width, "height": height})
        for tab in "1234":
            ui.press(tab)
            assert ui.page.evaluate(SPILLING) == [], (width, tab)


def test_faulty_and_oversized_films_say_so(ui, films, tmp_path, monkeypatch):
    torn = rewritten(films / "reorder", tmp_path / "f.mcap", lambda f: replace(f, png=f.png[:60]))
    ui.open(torn.read_bytes(), "torn.mcap")
    ui.press("End")
    expect(ui.page.get_by_text("picture is damaged")).to_be_visible()
    monkeypatch.setattr(calls, "MAX_SUBTILES", 100)
    ui.open(data(films, "off"))
    expect(ui.alert).to_contain_text("limit of 100 subtiles")
    expect(ui.heading).to_contain_text("torn.mcap")


def test_films_open_from_the_command_line_the_demo_and_a_drop(blank, films, tmp_path, address):
    with serving([films / "reorder", films / "off"]) as both:
        blank.visit(both)
    expect(blank.page.locator(".screen header strong")).to_have_text(["reorder", "scheduler off"])
    write_run(tmp_path / "demo")
    shutil.copy(films / "off" / "film.mcap", tmp_path / "demo" / "lap-film.mcap")
    with serving([tmp_path / "demo"]) as demo:
        blank.visit(demo)
        blank.button("Film of the lap").click()
        expect(blank.heading).to_contain_text("demo/lap-film.mcap")
        blank.settle()
    blank.visit(address)
    drop = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(bytes)], "dropped.mcap"));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    blank.page.evaluate(drop, list(data(films, "seed")))
    expect(blank.page.locator(".screen.first")).to_contain_text("dropped.mcap")
    blank.settle()


@pytest.mark.parametrize("typed", ["totalHits", "hits", "Total hits", "total_hits"])
def test_the_field_filter_finds_a_name_however_it_is_spelled(ui, typed):
    ui.tab("All fields")
    ui.page.get_by_label("Filter fields").fill(typed)
    names = ui.panel.locator("tr:visible th").all_text_contents()
    assert "totalHits" in names
    assert all("Hits" in name for name in names)


def test_an_observing_film_shows_the_order_that_it_would_have_taken(ui, films):
    ui.open(data(films, "observe"))
    bands = open_film(films / "observe" / "film.mcap").frames[1].bands
    band = next(band for band in bands if band.would_order != band.order)
    ui.press("ArrowRight")
    ui.tab("Bands")
    ui.panel.locator("table.bands tbody tr").nth(band.band).click()
    ui.settle()
    assert figures(ui, "wouldOrder") == [" ".join(map(str, band.would_order))]


def test_the_last_frames_of_a_longer_second_film_can_be_reached(ui, films):
    ui.open(data(films, "off"))
    ui.press("End")
    ui.open(data(films, "reorder"), using="Compare")
    expect(ui.page.locator(".clock")).to_contain_text("frame 1 of 2")
    ui.press("End")
    expect(ui.page.locator(".clock")).to_contain_text("frame 2 of 2")
    last = open_film(films / "reorder" / "film.mcap").frames[2].summary
    assert figures(ui, "totalHits") == ["\N{EN DASH}", str(last.total_hits)]
    assert on_screen(ui, 1)[0].any()
    ui.click("Close the second film")
    expect(ui.page.locator(".clock")).to_contain_text("frame 1 of 1")
