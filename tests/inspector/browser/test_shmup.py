"""A shmup recording in the page: the game, and what was recorded beside what is analysed."""

import base64

import numpy as np
import pytest
from playwright.sync_api import expect

from pilotlab.inspector.shelf import Shelf
from pilotlab.inspector.shmup import calls
from pilotlab.shmup.lab.analysis import analyse_frames
from pilotlab.shmup.play.picture.art import ROCKS
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Kind
from tests.inspector.browser.servers import serving
from tests.inspector.browser.shooter import PATHS, Shooter
from tests.inspector.examples import MARKUP, crash
from tests.race.lab.folders import write_run
from tests.shmup.lab.shows import EMPTY, EVERYTHING, OFFSCREEN, SWARM, parade, rain
from tests.shmup.play.examples import at_frame, replace, rewritten, saved, without_settings

ROLES = ("root", "member", "script")
DECISION = ("Run · frame", "Maneuver", "Mission", "Command", "Verified", "Clearance")
COUNTERS = {
    "Formation roots": "formation_roots",
    "Formation tracks": "formation_tracks",
    "Bound rejections": "formation_bound_rejections",
    "Script frames computed": "script_computed_frames",
    "Script frames reused": "script_reused_frames",
    "Script rebuilds": "script_rebuilds",
    "Clearance checks reused": "independent_clearance_hits",
}


@pytest.fixture(scope="module")
def parade_address(tmp_path_factory):
    with serving([saved(parade(), tmp_path_factory.mktemp("shmup"))]) as address:
        yield address


@pytest.fixture
def game(blank, parade_address):
    game = Shooter(blank)
    game.visit(parade_address)
    return game


def body_at(frame, kind):
    bodies = open_shmup(parade()).frame(frame).observation.bodies
    return bodies[bodies["kind"] == kind][-1]


def roles(game):
    return {role for role in ROLES if len(game.places(role))}


def pick(summary, names):
    return {name: summary[name] for name in names}


def test_it_shows_the_recorded_game_and_plays(game):
    recording = open_shmup(parade())
    game.go_to(SWARM)
    ship = recording.message(SWARM).ship
    assert game.gauges() == {name: str(getattr(ship, name)) for name in game.gauges()}
    wings = game.places("#2563d9", overlay=False)
    assert np.allclose(wings.mean(axis=0), (ship.x_px, ship.y_px), atol=4)
    assert np.percentile(game.places(ROCKS[0][0], overlay=False)[:, 0], 99) < 32
    clearance = recording.message(SWARM).decision.clearance_px
    expect(game.chart("Clearance")).to_contain_text(f"{clearance:.1f}")
    expect(game.chart("Shield")).to_contain_text(str(ship.shield))
    expect(game.chart("Decision time")).to_contain_text(
        f"{recording.message(SWARM).decision_ms:.3f}"
    )
    game.pick("Playback speed", "16\N{MULTIPLICATION SIGN}")
    game.click("Play")
    expect(game.page.locator(".field")).to_have_attribute("data-frame", "259")
    game.click("Verify")
    expect(game.heading).to_contain_text("Verified")
    assert game.download("Download recording")[1] == parade()


def test_hits_deaths_and_pickups_are_marked(game):
    game.open(parade("idle"))
    first = {event.what: frame for frame, event in open_shmup(parade("idle")).events[::-1]}
    for mark, what in (("pickup", "pickup"), ("hit", "hit"), ("death", "crushed")):
        game.page.locator(f".marks .{mark}").first.click()
        game.settle()
        assert game.sample == first[what]
    game.click("Next frame")
    assert game.gauges()["lives"] == "2"
    game.tab("Events")
    expect(game.panel).to_contain_text(f"Life lost: crushed frame {first['crushed']}")


def test_a_click_selects_and_toggles_draw_what_they_name(game):
    game.go_to(SWARM)
    frame = open_shmup(parade()).frame(SWARM)
    end = frame.decision[0].frames - 1
    goal = np.array([frame.decision[0].path_x[end], frame.decision[0].path_y[end]]) / ONE
    assert np.hypot(*(game.places("maneuver") - goal).T).min() < 1
    game.click("Maneuver")
    assert not game.layer()[..., 3].any()
    game.click("Collision boxes")
    hull, ship = game.places("hull"), frame.message.ship
    assert np.allclose(
        [hull.min(0), hull.max(0)], np.add.outer([-6, 6], [ship.x_px, ship.y_px]), atol=1
    )
    game.click("Navigation spans")
    assert game.places("span")[:, 0].min() == pytest.approx(32, abs=1)

    game.go_to(EVERYTHING)
    fly = body_at(EVERYTHING, Kind.SWARMER)
    game.click_at(fly.x / ONE, fly.y / ONE)
    shown = pick(game.fields(), ("id", "kind", "x", "path.remaining"))
    assert list(shown.values()) == [
        str(fly.id),
        "swarmer",
        f"{fly.x / ONE:.2f}",
        str(fly.path.remaining),
    ]
    game.press("Home")
    expect(game.panel).to_contain_text(f"Object {fly.id} is not in this frame")


def test_each_mode_is_computed_afresh_and_never_shows_as_recorded(game):
    recording = open_shmup(parade())
    game.go_to(EVERYTHING)
    recorded, first = game.summaries()
    work = recording.message(EVERYTHING).work
    assert pick(recorded, COUNTERS) == {k: f"{getattr(work, v):,}" for k, v in COUNTERS.items()}
    for choice, reuse, caption in (
        ("Reference", False, "reference (selected)"),
        ("Optimized", True, "optimized (selected)"),
        ("Reference", False, "reference (selected)"),
        ("Recorded", True, "optimized (as recorded)"),
    ):
        game.click(choice)
        (fresh,) = analyse_frames(recording, EVERYTHING, EVERYTHING, prediction_reuse=reuse)
        left, right = game.summaries()
        assert left == recorded
        assert pick(right, DECISION) == pick(recorded, DECISION)
        assert pick(right, COUNTERS) == {
            k: f"{fresh.digest.work[v]:,}" for k, v in COUNTERS.items()
        }
        assert (right["Formation roots"] != "0") == reuse
        expect(game.caption).to_have_text(
            f"Recorded prediction mode: optimizedAnalysis mode: {caption}"
        )
    for overlay in (PATHS, "Maneuver", "Collision boxes"):
        game.click(overlay)
        assert game.summaries() == [recorded, first]


def test_an_answer_for_the_mode_before_is_dropped(game):
    held = []
    game.page.route("**/api/shmup/analysis", lambda route: held.append(route), times=1)
    with game.page.expect_request("**/api/shmup/analysis"):
        game.button("Reference").click()
    game.button("Optimized").click()
    expect(game.page.locator(".summaries tbody td").nth(1)).to_have_text("…")
    held[0].continue_()
    game.settle()
    assert game.summaries()[1]["Prediction"] == "optimized"


def test_the_preset_mode_outlasts_rewind_and_reset(blank, tmp_path):
    game = Shooter(blank)
    with serving([saved(parade(), tmp_path)], prediction_reuse=False) as address:
        game.visit(address)
        for button in ("Rewind", "Reset"):
            game.go_to(SWARM)
            game.click(button)
            assert (game.sample, game.mode()) == (0, "Reference")
            assert [side["Prediction"] for side in game.summaries()] == ["optimized", "reference"]


def test_an_analysis_by_another_planner_than_the_recorded_one_says_so(game):
    expect(game.panel).not_to_contain_text("decides differently")
    game.open(rewritten(parade(), header=lambda header: replace(header, pilot_version=77)))
    expect(game.panel).to_contain_text("pilot was version 77")


def test_what_a_file_lacks_is_not_made_up(game):
    bare = rewritten(parade(prediction_reuse=False), header=without_settings)
    game.open(bare)
    expect(game.caption).to_contain_text("mode: referenceAnalysis mode: reference (as recorded)")

    def forgetful(message):
        work = replace(message.work, script_rebuilds=None) if message.frame >= 40 else None
        return replace(message, work=work)

    game.open(rewritten(rewritten(bare, frames=forgetful), frames=at_frame(SWARM, run=7)))
    expect(game.caption).to_contain_text("Recorded prediction mode: unknown (not recorded)")
    expect(game.caption).to_contain_text("Analysis mode: optimized (the current default)")
    assert set(pick(game.summaries()[0], COUNTERS).values()) == {"unavailable"}
    game.go_to(SWARM)  # its row is of another run
    recorded, analysis = game.summaries()
    assert set(recorded.values()) == {"unavailable"}
    assert "unavailable" not in analysis.values()
    game.click("Next frame")
    recorded = game.summaries()[0]
    assert (recorded["Script rebuilds"], recorded["Formation roots"]) == ("unavailable", "0")


def test_paths_of_a_swarm_alone_and_of_all_three_kinds(game):
    game.go_to(SWARM)
    assert roles(game) == set()
    game.click(PATHS)
    assert roles(game) == {"script"}
    game.go_to(EVERYTHING)
    assert roles(game) == set(ROLES)
    assert {"1 root", "5 followers", "6 scripts"} <= set(game.legend())
    assert game.legend("Recorded") == ["maneuver"]
    chain = game.places("member")

    fly = body_at(EVERYTHING, Kind.SWARMER)
    game.click_at(fly.x / ONE, fly.y / ONE)
    assert roles(game) == {"script"}
    assert "1 script" in game.legend()
    later = body_at(EVERYTHING + 16, Kind.SWARMER)
    spot = np.hypot(*(game.places("script") - (later.x / ONE, later.y / ONE)).T) < 1.5
    assert spot.sum() > 20  # a time mark, far more than the line alone
    link = body_at(EVERYTHING, Kind.LINK)
    game.click_at(link.x / ONE, link.y / ONE)
    assert roles(game) == {"root", "member"}
    assert len(game.places("member")) == pytest.approx(len(chain), rel=0.1)

    game.press("Escape")
    game.click("Reference")
    assert roles(game) == {"script"}
    assert "Roots and followers need the optimized mode" in game.legend()


def test_an_empty_overlay_says_why(game):
    game.click(PATHS)
    for frame, reason in ((EMPTY, "nothing cached"), (OFFSCREEN, "paths offscreen")):
        game.go_to(frame)
        assert (game.legend(), roles(game)) == ([f"No paths: {reason}"], set())
    game.go_to(SWARM)
    ship = open_shmup(parade()).message(SWARM).ship
    game.click_at(ship.x_px, ship.y_px)
    assert (game.legend(), roles(game)) == (["No paths: filtered by selection"], set())
    game.click("Planner")
    assert game.legend() == ["No paths: planning inactive"]
    assert set(game.summaries()[1].values()) == {"unavailable"}


def test_a_frame_reached_backwards_is_the_frame_reached_forwards(game):
    def everything():
        return game.layer(False).tobytes(), game.layer().tobytes(), game.summaries(), game.fields()

    def walk(start, step):
        game.click("Reset")
        game.go_to(EVERYTHING)
        game.click_at(link.x / ONE, link.y / ONE)
        game.go_to(start)
        seen = {}
        for _ in range(3):
            game.click(step)
            seen[game.sample] = everything()
        return seen

    link = body_at(EVERYTHING, Kind.LINK)
    game.click(PATHS)
    forth = walk(148, "Next frame")  # over a checkpoint
    assert forth == walk(152, "Previous frame")
    assert forth[149][1] != forth[150][1]


def test_another_game_shows_what_it_has(game):
    game.open(rain(MARKUP))
    expect(game.page.locator(".level")).to_have_text(MARKUP)
    assert set(game.gauges().values()) == {"unavailable"}
    expect(game.chart("Clearance")).to_contain_text("unavailable")
    expect(game.caption).to_contain_text("planning inactive")
    box = game.page.locator(".field").bounding_box()
    assert box["height"] / box["width"] == pytest.approx(1.5, abs=0.01)
    game.click_at(315, 310)
    assert pick(game.fields(), ("id", "kind")) == {"id": "1024", "kind": "bullet"}
    game.click("Optimized")
    recorded, analysis = game.summaries()
    assert (recorded["Maneuver"], analysis["Verified"]) == ("unavailable", "yes")
    assert game.legend() == ["maneuver"]
    assert not len(game.places("maneuver"))


def test_it_carries_on_when_the_server_lets_go_and_names_a_damaged_frame(game, monkeypatch):
    monkeypatch.setattr(calls, "_shelf", Shelf(calls.KEPT))
    game.go_to(EVERYTHING)
    game.open(rewritten(parade(), frames=at_frame(SWARM, tables=b"?")), "torn.mcap")
    game.scrub(0.36)
    expect(game.caption).to_contain_text("torn.mcap")
    assert set(game.summaries()[0].values()) == {"unavailable"}
    game.go_to(EVERYTHING)
    expect(game.caption).not_to_contain_text("torn.mcap")


def test_the_demo_folder_leads_to_it_and_files_cross_between_views(blank, tmp_path):
    game, folder = Shooter(blank), tmp_path / "demo"
    write_run(folder)
    with serving([folder]) as address:
        game.visit(address)
        saved(parade(), folder, "autopilot.mcap")  # while the page is open
        game.button("Shooter autopilot").click()
        expect(game.heading).to_contain_text("demo/autopilot.mcap")
        drop = """text => {
            const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([bytes], "dropped.mcap"));
            dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }"""
        for data, view in ((crash(), "race"), (rain(), "shmup")):
            game.page.evaluate(drop, base64.b64encode(data).decode())
            expect(game.page.locator("body")).to_have_attribute("data-view", view)
            expect(game.heading).to_contain_text("dropped.mcap")
        game.click("Recordings to open")
        game.click("demo/autopilot.mcap")
        expect(game.heading).to_contain_text("260 frames")
        game.settle()


def test_a_folder_of_flights_opens_on_the_first(blank, tmp_path):
    game = Shooter(blank)
    for name in ("b.mcap", "a.mcap"):
        saved(rain(), tmp_path, name)
    with serving([tmp_path]) as address:
        game.visit(address)
        expect(game.page.locator("body")).to_have_attribute("data-view", "shmup")
        expect(game.heading).to_contain_text("a.mcap")


def test_nothing_overflows(game):
    spilling = """() => {
        const parts = "html, #toolbar, #world-controls, #transport fieldset, .layers, .tabs, .page";
        return [...document.querySelectorAll(`${parts}, .cabinet, aside, .caption, .summaries th`)]
            .filter((part) => part.scrollWidth > part.clientWidth)
            .map((part) => part.id || part.className || part.textContent);
    }"""
    game.open(rain("a long name " * 16), "a-name-" * 20 + ".mcap")
    game.press("p", "b", "n", "a")
    for width, height in ((1280, 720), (1440, 900), (1100, 640)):
        game.page.set_viewport_size({"width": width, "height": height})
        game.settle()
        assert game.page.evaluate(spilling) == [], width
        assert game.page.locator(".layers").bounding_box()["height"] < 40
