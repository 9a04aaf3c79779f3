"""Boxes and opponents on the map, in the black box and among the events."""

import numpy as np
import pytest
from playwright.sync_api import expect

import pilotlab
from tests.inspector.browser.page import number
from tests.race.drivers import wall_follower
from tests.race.record.examples import meadow


def test_the_body_that_was_hit_is_named_and_drawn_where_it_was_recorded(ui, tmp_path):
    out = tmp_path / "traffic.mcap"
    table = pilotlab.race.drive(
        meadow(), wall_follower(), obstacles=3, opponents=2, traffic_seed=1, out=out
    ).columns
    ui.open(out.read_bytes())
    ui.press("c", "r")
    for kind, words, count in (("obstacle", "Box contact", 3), ("opponent", "opponent ahead", 2)):
        ui.tab("Events")
        expect(ui.panel).to_contain_text("Overtook an opponent")
        ui.panel.get_by_role("button", name=words).first.click()
        ui.tab("Black box")
        names, sample = [f"{kind}_{n}" for n in range(count)], ui.sample
        assert number(ui.fields()[f"{kind}_contacts"]) == table[f"{kind}_contacts"][sample] > 0
        places = np.array([[table[f"{name}_{a}_m"][sample] for a in "xy"] for name in names])
        away = np.linalg.norm(ui.on_map(kind)[:, None] - places, axis=2)
        assert away.min(axis=1).max() < 2.7  # half a car's diagonal
        assert away.min() == pytest.approx(0, abs=0.3)
