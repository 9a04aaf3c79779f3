"""An attached game in the page."""

from pathlib import Path

import shapely.affinity

from pilotlab.shmup import Autopilot
from tests.inspector.browser.servers import serving
from tests.inspector.browser.shooter import Shooter

RELEASED = Path(__file__).parents[2] / "formats/v1/shmup-attached.mcap"


def test_turned_shapes_are_outlined_and_picked_as_they_lie(blank, tmp_path):
    field = {"left": 0, "top": 0, "right": 320, "bottom": 320}
    bodies = [
        {"id": "beam", "x": 30, "y": 40, "x2": 290, "y2": 200, "r": 6},
        {"id": "plank", "x": 80, "y": 240, "w": 90, "h": 20, "angle": -30},
    ]
    plank = shapely.affinity.rotate(shapely.box(35, 230, 125, 250), -30)
    rims = shapely.LineString([(30, 40), (290, 200)]).buffer(6).boundary | plank.boundary
    with Autopilot(tmp_path / "run.mcap", pilot="idle") as autopilot:
        ship = {"r": 3, "speed": 2}
        autopilot.send({"pilotlab": "hello", "version": 2, "field": field, "ship": ship})
        autopilot.send({"pilotlab": "frame", "ship": {"x": 250, "y": 290}, "bodies": bodies})
    game = Shooter(blank)
    with serving([tmp_path / "run.mcap"]) as address:
        game.visit(address)
        game.click("Collision boxes")
        drawn = shapely.multipoints(game.places("box"))
        assert shapely.hausdorff_distance(drawn, rims.segmentize(1)) < 2
        game.click_at(264, 184)
        assert game.fields()["id"] == "1"
        game.click_at(264, 60)
        assert "id" not in game.fields()


def test_a_released_recording_is_analysed_as_it_was_flown(blank):
    game = Shooter(blank)
    with serving([RELEASED]) as address:
        game.visit(address)
        game.go_to(2)
        recorded, analysis = game.summaries()
        for name in ("Run · frame", "Command", "Clearance"):
            assert analysis[name] == recorded[name] != "unavailable"
