"""The race of generations, live and afterwards, and the way to and from other views."""

import os
import re
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import ImageColor
from playwright.sync_api import expect

from pilotlab.blackbox.writer import write_recording
from pilotlab.inspector import calls
from pilotlab.inspector.packet import Block
from pilotlab.race.lab.generations import race_generations
from pilotlab.race.record.samples import TimedPose
from pilotlab.race.run_files import champion_file
from pilotlab.race.track.options import MapOptions
from tests.inspector.browser.servers import serving
from tests.inspector.browser.test_layout import OUT_OF_PLACE
from tests.inspector.examples import MARKUP, call, crash
from tests.race.lab.folders import SPEEDS_MPS, save_options, write_run

BEST = "Best lap\N{RIGHT SINGLE QUOTATION MARK}s black box"
DROP = """([bytes, name]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""
TOY_VIEW = """
import { readRecording } from "../shell/files.js";
import { mountShell } from "../shell/shell.js";

export async function mount(first) {
  const shell = mountShell();
  shell.open = (source) => shell.notices.run("Opening", "Recording refused", async () => {
    shell.recording.value = await readRecording(source, {});
  });
  if (first) shell.open(first);
  return shell;
}"""


@pytest.fixture
def show(blank):
    with ExitStack() as servers:

        def visit(*paths):
            blank.visit(servers.enter_context(serving(paths)))
            return blank

        yield visit
        blank.page.goto("about:blank")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("generations") / "run")


def leave(ui, action):
    with ui.page.expect_event("load"):
        action()
    ui.settle()


def rows(ui):
    return [re.sub(r"\s+", " ", text) for text in ui.panel.get_by_role("button").all_inner_texts()]


def test_champions_race_in_their_colours_beside_the_curve(show, run):
    ui, race = show(run), race_generations(run)
    expect(ui.caption).to_contain_text("Fresh drives of 4 champions, not replays of training")
    expect(ui.page.locator(".learning")).to_contain_text("4 generations")
    expect(ui.page.get_by_label("Colours by generation")).to_have_text("Generation 14")
    ui.click("Pause")
    ui.press("l")
    ui.scrub(0.25)
    corner, metres = ui.camera()
    pixels = ui.pixels(ui.map.locator("canvas").last)
    for column, champion in enumerate(race.champions):
        own = (pixels == (*ImageColor.getrgb(champion.colour), 255)).all(axis=2)
        seen = corner + (np.argwhere(own)[:, ::-1] + 0.5).mean(axis=0) * (metres, -metres)
        place = np.add(
            race.track.origin, [race.x_m[ui.sample, column], race.y_m[ui.sample, column]]
        )
        assert seen == pytest.approx(place, abs=2 * metres)
    ui.press("End")
    assert rows(ui)[0] == f"1 Generation 4 best {race.champions[3].lap_s:.3f} s"
    assert re.fullmatch(r"4 Generation 1 hit a wall at \d+%", rows(ui)[3])
    ui.press("Space", "End", "ArrowLeft", "Space")
    ui.page.wait_for_function("() => document.querySelector('[role=slider]').ariaValueNow < 900")
    expect(ui.button("Pause")).to_be_visible()  # it began again


def test_a_chosen_car_is_followed(show, run):
    ui, race = show(run), race_generations(run)
    ui.press("Home")
    ui.scrub(0.4)
    ui.panel.get_by_role("button", name="Generation 2").click()
    ui.click("Follow")
    (corner, metres), box = ui.camera(), ui.map.bounding_box()
    centre = corner + np.array([box["width"], -box["height"]]) / 2 * metres - race.track.origin
    assert centre == pytest.approx([race.x_m[ui.sample, 1], race.y_m[ui.sample, 1]], abs=0.3)
    chosen = ui.panel.locator("[aria-pressed=true]")
    ui.page.mouse.click(*ui.point_in(ui.map, 0.1))
    expect(chosen).to_have_count(0)
    ui.page.mouse.click(*ui.point_in(ui.map, 0.5))  # the camera has gone back to the winner
    expect(chosen).to_contain_text("Generation 4")


def test_it_follows_a_run_from_before_its_first_champion_to_its_end(show, tmp_path):
    folder = write_run(tmp_path / "run", (), ended=False)
    ui = show(folder)
    standing = ui.page.locator(".standing")
    expect(ui.caption).to_have_text("Waiting for the first champion.")
    expect(standing).to_have_text("Training")
    expect(ui.button(BEST)).to_be_disabled()
    write_run(folder, SPEEDS_MPS[:2], ended=False)
    expect(standing).to_have_text("Traininggeneration 2 · best lap 112.500 s")
    ui.click("Pause")
    ui.scrub(0.3)
    sample = ui.sample

    (folder / champion_file(2)).write_text("{")
    os.utime(folder / "history.csv", (1, 1))
    expect(ui.caption).to_contain_text("generation-000002.json")
    assert len(rows(ui)) == 2

    write_run(folder)
    expect(standing).to_contain_text("Run endedgeneration 4")
    expect(ui.page.locator(".learning")).to_contain_text("4 generations")
    expect(ui.button(BEST)).to_be_enabled()
    assert (len(rows(ui)), ui.sample) == (4, sample)


def test_the_best_lap_is_one_click_away_and_so_is_the_way_back(show, run):
    ui = show(run)
    leave(ui, ui.button(BEST).click)
    expect(ui.heading).to_contain_text("run/best.mcap")
    expect(ui.panel).to_contain_text("Sensors and network")
    assert ui.page.evaluate(OUT_OF_PLACE) == []
    leave(ui, ui.button("Race of generations").click)
    expect(ui.caption).to_contain_text("Fresh drives")
    leave(ui, ui.page.go_back)
    expect(ui.heading).to_contain_text("run/best.mcap")


def test_a_resumed_run_opens_its_best_lap_so_far_and_not_the_saved_one(show, tmp_path):
    folder = write_run(tmp_path / "run", SPEEDS_MPS[:2])
    write_run(folder, ended=False)
    ui = show(folder)
    leave(ui, ui.button(BEST).click)
    lap_s = race_generations(folder).champions[3].lap_s
    expect(ui.heading).to_contain_text("generation-4.mcap")
    expect(ui.heading).to_contain_text(f"lap {lap_s:.3f} s")


def test_any_champion_opens_in_the_black_box(show, run):
    ui = show(run)
    ui.press("End")
    ui.panel.get_by_role("button", name="Generation 3").click()
    leave(ui, ui.button(BEST.replace("Best lap", "Generation 3")).click)
    expect(ui.heading).to_contain_text(f"lap {race_generations(run).champions[2].lap_s:.3f} s")
    expect(ui.panel).to_contain_text("Sensors and network")
    leave(ui, ui.button("Back to the generations").click)
    expect(ui.caption).to_contain_text("Fresh drives")


def test_fifty_champions_and_a_long_name_fit_one_screen(show, tmp_path):
    name = "a-long-name-" * 12 + ("" if os.name == "nt" else MARKUP)
    ui = show(write_run(tmp_path / name, [60] * 64))
    assert len(rows(ui)) == 50
    expect(ui.page.locator("#toolbar h2")).to_have_text(name)
    for width, height in ((1280, 720), (1100, 640)):
        ui.page.set_viewport_size({"width": width, "height": height})
        ui.press("End")
        assert ui.page.evaluate(OUT_OF_PLACE) == [], width


def test_a_killed_run_is_not_called_live_and_links_out_are_not_read(run, tmp_path):
    folder = write_run(tmp_path / "run", ended=False)
    os.utime(folder / "history.csv", (1, 1))
    with serving([folder]) as address:
        look = {"key": call(address, "library")[0]["found"][0]["key"]}
        first = call(address, "race/generations", look)[0]
        again = call(address, "race/generations", look | {"stamp": first["stamp"]})[0]
        assert again == {"stamp": first["stamp"], "state": "quiet", "recordings": 0}
        (folder / champion_file(1)).unlink()
        (folder / champion_file(1)).symlink_to(run / champion_file(1))
        assert "is not below the paths" in call(address, "race/generations", look)


def test_a_file_takes_the_page_to_its_own_world(show, run, tmp_path, monkeypatch):
    def toy_replay(data, name, selection, send_file):
        block = Block()
        columns = [block.add_column("time_s", [0.0, 1.0])]
        header = {"name": name, "container": "mcap", "columns": columns, "events": []}
        return block.packet(header)

    def drop(data, name):
        ui.page.evaluate(DROP, [list(data), name])

    toy = tmp_path / "toy.mcap"
    header = TimedPose(0, 0, 0, 0)
    with write_recording(toy, world="toy", rules_version=1, header=header, channels=[]):
        pass
    ui = show(run, toy)
    drop(toy.read_bytes(), "new.mcap")
    expect(ui.alert).to_contain_text("new.mcap: is a toy recording, which this pilotlab cannot")
    drop(b"{}", "bad.json")
    expect(ui.alert).to_contain_text("bad.json")
    expect(ui.caption).to_contain_text("Fresh drives")

    # All that a world adds: a row of the table, its calls, a line in main.js, and its view.
    monkeypatch.setitem(calls.WORLDS, "toy", calls.WORLDS["film"]._replace(name="toy"))
    monkeypatch.setitem(calls.VIEWS, "toy", SimpleNamespace(replay=toy_replay))
    line = 'toy: () => import("./toy/view.js"), generations:'
    main = ui.page.request.get(f"{ui.address}main.js").text().replace("generations:", line)
    script = {"content_type": "text/javascript"}
    ui.page.route("**/main.js", lambda route: route.fulfill(body=main, **script))
    ui.page.route("**/toy/view.js", lambda route: route.fulfill(body=TOY_VIEW, **script))
    try:
        leave(ui, lambda: drop(toy.read_bytes(), "dropped.mcap"))
        expect(ui.heading).to_contain_text("dropped.mcap")
        expect(ui.page.locator("body")).to_have_attribute("data-view", "toy")
        leave(ui, lambda: drop(crash(), "crash.mcap"))
        assert ui.download("Download recording") == ("crash.mcap", crash())
        ui.open(toy.read_bytes(), using="Add ghost")
        expect(ui.alert).to_contain_text("is a toy recording, not a race recording")
        ui.click("Recordings to open")
        leave(ui, ui.button("toy.mcap").click)
        expect(ui.heading).to_contain_text("toy.mcap")
        expect(show(toy).page.locator("body")).to_have_attribute("data-view", "toy")
    finally:
        ui.page.unroute_all()


def test_a_track_that_is_read_as_trained_says_so(show, tmp_path):
    save_options(write_run(tmp_path / "run"), MapOptions(reverse=True))
    ui = show(tmp_path / "run" / "best.mcap", tmp_path / "run")
    ui.pick("Track", "meadow")
    expect(ui.alert).to_contain_text("run trained on it with the option “reverse”")
