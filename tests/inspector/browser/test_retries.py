"""A request that failed is tried again, and a refusal is not."""

import pytest
from playwright.sync_api import expect

from pilotlab.core.errors import InputError
from pilotlab.inspector import calls
from pilotlab.inspector.server import serving
from tests.inspector.browser.shooter import Shooter
from tests.inspector.examples import crash
from tests.race.lab.folders import write_run
from tests.shmup.lab.shows import parade


@pytest.fixture
def cut(blank):
    """Makes the page's requests for a path fail, until what it returns is called."""

    def cut(path):
        blank.page.route(f"**/{path}", lambda route: route.abort("connectionreset"))
        return blank.page.unroute_all

    yield cut
    blank.page.unroute_all()
    blank.page.goto("about:blank")


def recovers(ui, mend):
    expect(ui.trouble).to_be_visible()
    expect(ui.trouble).to_contain_text("Trying again")
    mend()
    expect(ui.trouble).to_be_hidden()


@pytest.mark.parametrize("path", ["api/library", "api/open", "race/map.js", "race/race.css"])
def test_the_page_starts_in_the_end(blank, cut, folder, path):
    with serving(folder / "crash.mcap", 0) as address:
        mend = cut(path)
        blank.go(address)
        expect(blank.trouble).to_contain_text("Trying again")
        mend()
        expect(blank.heading).to_contain_text("crash.mcap")
        expect(blank.trouble).to_be_hidden()


def test_frames_and_their_analysis_arrive_after_an_outage(blank, cut, tmp_path):
    game = Shooter(blank)
    (tmp_path / "flight.mcap").write_bytes(parade())
    with serving(tmp_path, 0) as address:
        game.visit(address)
        game.go_to(200)
        whole = game.summaries()
        game.go_to(0)
        mend = cut("api/shmup/*")
        blank.press("r")
        blank.scrub(0.4)  # a place that is given up, since the playhead moves on
        passed = blank.sample
        expect(blank.trouble).to_be_visible()
        blank.press("End")
        recovers(blank, mend)
        game.go_to(passed)
        expect(game.caption).not_to_contain_text("does not answer")
        game.go_to(200)
        assert game.summaries()[0] == whole[0]
        assert game.summaries()[1]["Maneuver"] == whole[1]["Maneuver"]


def test_a_route_arrives_after_an_outage(ui, cut):
    ui.pick("Track", "meadow")
    mend = cut("api/race/route")
    ui.click("Suggested route")
    recovers(ui, mend)
    expect(ui.caption).to_contain_text("geometric guide")


def test_following_a_run_goes_on_after_an_outage(blank, cut, tmp_path):
    with serving(write_run(tmp_path / "run"), 0) as address:
        blank.visit(address)
        mend = cut("api/race/generations")
        expect(blank.caption).to_contain_text("still running? Trying again")
        mend()
        expect(blank.page.locator(".standing")).to_contain_text("Run ended")


def test_what_the_user_asked_for_is_tried_six_times_and_then_offered_again(ui, monkeypatch):
    tries = []

    def fail(library, packet):
        tries.append(packet)
        raise OSError("too many open files")

    with monkeypatch.context() as patch:
        patch.setitem(calls.CALLS, "open", fail)
        ui.open(crash(), "mine.mcap")
    expect(ui.alert).to_contain_text("The request failedtoo many open files")
    assert len(tries) == 6
    ui.click("Try again")
    expect(ui.heading).to_contain_text("mine.mcap")


def test_a_refusal_is_not_tried_again_and_spells_no_parameter(ui, monkeypatch):
    tries = []

    def refuse(library, packet):
        tries.append(packet)
        raise InputError("a wall leaks. `close_gaps=0.3` closes it, or try `despeckle=True`")

    monkeypatch.setitem(calls.CALLS, "race/track", refuse)
    ui.pick("Track", "meadow")
    said = "a wall leaks. The option “close gaps 0.3” closes it, or try the option “despeckle”"
    expect(ui.alert).to_have_text(f"Track refused{said}")
    assert len(tries) == 1
