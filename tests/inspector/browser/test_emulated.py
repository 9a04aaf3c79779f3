"""An emulated game's own picture, beside what the pilot saw."""

import numpy as np
import pytest
from playwright.sync_api import expect

from pilotlab.shmup import emulate_game, fly
from tests.inspector.browser.servers import serving
from tests.inspector.browser.shooter import Shooter


def test_the_picture_is_the_recorded_one_of_the_frame_at_the_playhead(blank, tmp_path):
    pytest.importorskip("ale_py")
    flight = emulate_game("assault", out=tmp_path / "run.mcap", pilot="reflex", frames=120)
    game = Shooter(blank)
    with serving([flight.source]) as address:
        game.visit(address)
        game.go_to(83)
        canvas = game.page.locator(".game-picture canvas")
        expect(canvas).to_have_attribute("data-frame", "83")
        assert np.array_equal(game.pixels(canvas)[..., :3], flight.recording.game_picture(83))
        picture, field = canvas.bounding_box(), game.page.locator(".field").bounding_box()
        assert picture["x"] + picture["width"] <= field["x"]
        assert picture["width"] / picture["height"] == pytest.approx(4 / 3, abs=0.02)


def test_another_game_leaves_no_room_for_one(blank, tmp_path):
    flight = fly("shallows", out=tmp_path / "run.mcap", pilot="idle", frames=2)
    game = Shooter(blank)
    with serving([flight.source]) as address:
        game.visit(address)
        expect(game.page.locator(".game-picture")).to_be_hidden()
