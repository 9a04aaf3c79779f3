"""From a playtest's report to its replay, and what the page says of a hit."""

import json
import re
import shlex
from pathlib import Path

import lxml.html
import numpy as np
import pytest
from playwright.sync_api import expect

from pilotlab.shmup import playtest_patterns
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Kind
from tests.inspector.browser.servers import serving
from tests.inspector.browser.shooter import Shooter
from tests.shmup.bulletml.samples import document, fire, repeat, wait
from tests.shmup.lab.playtest.walls import wall
from tests.shmup.lab.shows import parade

LONG = "stage 3's second boss, " + "in its long and final phase " * 3
EASY, AIMED, HARDEST = f"{LONG}1.xml", f"{LONG}2.xml", "z wall.xml"
FILES = {
    EASY: document(fire(90, 5)),
    AIMED: document(repeat(6, fire(0, 6, kind="aim") + wait(25))),
    HARDEST: wall(speed=8),
}


@pytest.fixture(scope="module")
def playtest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patterns")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return playtest_patterns(folder, folder / "my report", tries=1)


@pytest.fixture
def game(blank, playtest):
    with serving([Path(playtest.report).parent]) as address:
        game = Shooter(blank)
        game.visit(address)
        yield game


def result_of(playtest, name):
    return next(each for each in playtest.patterns if each.name == name)


def card_of(playtest, name):
    return lxml.html.parse(playtest.report).xpath("//section[h2/text()=$name]", name=name)[0]


def type_frame(game, text):
    game.page.get_by_label("Go to frame").fill(text)
    game.press("Enter")


def assert_marks(game, ink, recording, frame, body_id):
    """The ring and the brackets are round that body, and the panel shows its state."""
    bodies = recording.frame(frame).observation.bodies
    (body,) = bodies[bodies["id"] == body_id]
    game.tab("Decision")
    assert game.fields()["id"] == str(body_id)
    for colour in (ink, "selected"):
        places = game.places(colour)
        across = (places[:, 0].min() + places[:, 0].max()) / 2
        assert across == pytest.approx(body["x"] / ONE, abs=1.5)
        assert np.abs(places[:, 1] - body["y"] / ONE).max() < 30


def test_a_report_opens_on_its_hardest_and_the_menu_tells_long_names_apart(game, playtest):
    expect(game.heading).to_contain_text("z-wall-rank0.5.mcap")
    game.click("Recordings to open")
    names = game.page.locator(".menu:popover-open .item span")
    assert names.all_text_contents()[1:] == [
        f"{name}, rank 0.5" for name in (HARDEST, AIMED, AIMED, EASY, EASY)
    ]
    assert names.evaluate_all("all => all.every(name => name.scrollWidth <= name.clientWidth + 1)")
    names.nth(2).click()
    expect(game.heading).to_contain_text("2-rank0.5.mcap")
    with serving([playtest.report]) as address:
        game.visit(address)
        expect(game.heading).to_contain_text("z-wall-rank0.5.mcap")


def test_a_cards_command_opens_a_recording_whose_marks_are_the_cards_frames(blank, playtest):
    card, result, game = card_of(playtest, AIMED), result_of(playtest, AIMED), Shooter(blank)
    *command, path = shlex.split(card.xpath(".//p[@class='file']/text()")[0])
    assert command == ["pilotlab", "view"]
    captions = [each.text_content() for each in card.xpath(".//div[@class='tight']//figcaption")]
    frames = [int(re.match(r"Frame (\d+)", caption)[1]) for caption in captions]
    (tightest,) = (n for n, caption in zip(frames, captions, strict=True) if "tightest" in caption)
    with serving([path]) as address:
        game.visit(address)
        labels = game.page.locator(".marks :is(.close, .tightest)").evaluate_all(
            "all => all.map(mark => mark.title)"
        )
        assert [int(label.split()[-1]) for label in labels] == frames
        assert len(frames) > 1
        game.page.locator(".marks .tightest").click()
        game.settle()
        expect(game.page.locator(".clock")).to_contain_text(f"frame {tightest} of")
        call, recording = result.moments[0], open_shmup(path)
        ship = recording.message(tightest).ship
        assert (ship.x_px, ship.y_px) == pytest.approx((call.x_px, call.y_px), abs=0.01)
        assert_marks(game, "suspect", recording, tightest, call.body)
    saved = json.loads(Path(playtest.report).with_name("playtest.json").read_text())["patterns"]
    assert next(each for each in saved if each["name"] == AIMED)["moments"][0]["frame"] == tightest


def test_a_frame_number_can_be_typed(game):
    last = int(game.timeline.get_attribute("aria-valuemax"))
    for text, frame in (("37", 37), ("1,000", last), (" 0 ", 0), ("1.5", 0), ("soon", 0)):
        type_frame(game, text)
        assert game.sample == frame
    expect(game.page.get_by_label("Go to frame")).to_have_attribute("aria-invalid", "true")
    type_frame(game, "12")
    game.press("ArrowRight")
    expect(game.page.locator(".field")).to_have_attribute("data-frame", "13")


def test_a_hit_names_selects_and_marks_its_culprit_and_a_game_over_is_one(game, playtest):
    recording = open_shmup(result_of(playtest, HARDEST).recording)
    ((frame, hit),) = (each for each in recording.events if each[1].what == "hit")
    game.tab("Events")
    expect(game.panel).to_contain_text(f"Game over frame {frame}")
    expect(game.panel).not_to_contain_text("End of the level")
    game.panel.get_by_role("button", name=f"Hit by bullet {hit.body}, shield").click()
    game.settle()
    expect(game.panel).to_contain_text("Game over")
    expect(game.page.get_by_label("In this frame")).to_contain_text(f"Hit by bullet {hit.body},")
    assert_marks(game, "culprit", recording, frame, hit.body)


def test_a_hit_in_a_level_names_the_kind_of_its_culprit(game):
    recording = open_shmup(parade("idle"))
    frame, hit = next(each for each in recording.events if each[1].what == "hit")
    bodies = recording.frame(frame).observation.bodies
    kind = Kind(bodies["kind"][bodies["id"] == hit.body].item()).name.lower()
    game.open(parade("idle"))
    game.page.locator(".marks .hit").first.click()
    game.settle()
    expect(game.page.get_by_label("In this frame")).to_contain_text(f"Hit by {kind} {hit.body},")
    assert_marks(game, "culprit", recording, frame, hit.body)


def test_a_predicted_contact_is_named_selected_and_marked(game, playtest):
    recording = open_shmup(result_of(playtest, HARDEST).recording)
    message = recording.message(recording.last_frame - 5)
    body_id = message.decision.contact_id
    type_frame(game, str(message.frame))
    assert game.summaries()[0]["Contact with"] == f"bullet {body_id}"
    said = f"contact with bullet {body_id} in {message.decision.contact_frame} frames"
    expect(game.page.get_by_label("In this frame")).to_contain_text(said)
    assert_marks(game, "suspect", recording, message.frame, body_id)
    game.press("Escape")
    assert "id" not in game.fields()
