"""From a game's messages to what a pilot is given."""

import math
import random

import numpy as np
import pytest

from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.play.recording import observation_fault
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import MAX_BODIES, Kind
from pilotlab.shmup.rules.paths import Op
from tests.shmup.play.attach.messages import body, frame, hello, observations


def px(bodies, *names):
    return [tuple(round(each[name] / ONE, 3) for name in names) for each in bodies]


def foreseen(observation, index, frames):
    planner = Planner()
    planner.decide(observation)
    track = planner.forecast["tracks"][index]
    return np.column_stack([track["x"], track["y"]])[1 : frames + 1] / ONE


def test_velocities_come_from_moves_unless_sent():
    first, second = observations(
        hello(),
        frame(body("a", 10, 10), body(7, 50.5, 50, vx=1, vy=-2)),
        frame(body(7.0, 50.5, 50, vx=0.25, vy=0), body("7", 5, 5), body("a", 11.5, 13)),
    )
    assert px(first.bodies, "vx", "vy") == [(0, 0), (1, -2)]
    assert second.bodies["id"].tolist() == [1, 2, 3]
    assert px(second.bodies, "x", "vx", "vy") == [(11.5, 1.5, 3), (50.5, 0.25, 0), (5, 0, 0)]


def test_a_reused_id_is_a_new_body():
    seen = observations(
        hello(),
        frame(body(0, 10, 230)),
        frame(body(0, 150, 0)),
        frame(body(0, 150, 2)),
        frame(body(0, 150, 4, kind="pickup")),
        frame(),
        frame(body(0, 150, 8, kind="pickup")),
    )
    assert [each.bodies["id"].tolist() for each in seen] == [[1], [2], [2], [3], [], [4]]
    assert [px(each.bodies, "vy") for each in seen[:3]] == [[(0,)], [(0,)], [(2,)]]


def test_a_very_fast_body_is_known_by_its_second_move():
    seen = observations(hello(), *(frame(body(0, 10, 60 * step)) for step in range(4)))
    assert [px(each.bodies, "vy") for each in seen[2:]] == [[(60,)], [(60,)]]


def test_of_too_many_bodies_the_nearest_harmful_ones_stay():
    far = [body(number, 100, 190 - number, kind="bullet") for number in range(1500)]
    dust = [body(f"dust{number}", 100, 200, kind="harmless") for number in range(50)]
    wall = body("wall", 100, -3000, w=10, h=6300)
    random.Random(0).shuffle(crowd := [*far, *dust, wall])
    (seen,) = observations(hello(), frame(*crowd))
    assert observation_fault(seen) is None
    assert sorted(seen.bodies["y"] // ONE) == [-3000, *range(192 - MAX_BODIES, 191)]


def test_links_get_lower_ids_in_any_order():
    def snake(y, *more):
        tail = body("tail", 50, y - 4, follows="neck")
        return frame(tail, body("neck", 50, y - 2, follows="head"), *more)

    arm = body("arm", 70, 22, attached_to="head")
    _, seen = observations(hello(), snake(20), snake(22, arm, body("head", 50, 22, vx=1, vy=2)))
    assert px(seen.bodies, "x", "y") == [(50, 22), (50, 20), (50, 18), (70, 22)]
    assert foreseen(seen, 2, 4).tolist() == [[50, 20], [50, 22], [51, 24], [52, 26]]
    assert foreseen(seen, 3, 2).tolist() == [[71, 24], [72, 26]]


def test_the_planner_foresees_the_points_sent_ahead():
    arc = [(100 + 40 * math.sin(step / 5), 20 + 2 * step) for step in range(1, 21)]
    (seen,) = observations(hello(), frame(body(1, 100, 20, ahead=[*arc, (arc[-1][0], 63)])))
    track = foreseen(seen, 0, 23)
    np.testing.assert_allclose(track[:20], arc, atol=1e-4)
    np.testing.assert_allclose(track[20:], [(arc[-1][0], y) for y in (63, 66, 69)], atol=1e-4)


def test_a_script_is_run_from_its_state():
    words = [0, Op.CURVE, 64 * ONE, 0, 0, 4, Op.CURVE, 128 * ONE, 0, 0, 100]
    script = {"start": 1, "window": 10, "rate": 2, "x": 0, "y": 0}
    later = frame(body(1, 30, 40, script=script))
    _, seen = observations(hello(), frame(scripts=words), later)
    assert foreseen(seen, 0, 4).tolist() == [[32, 40], [34, 40], [34, 42], [34, 44]]


def test_a_weapon_is_dodged_before_it_fires():
    slow = hello(ship={"w": 8, "h": 8, "speed": 0})
    gun = {"aim": "ship", "speed": 8, "period": 100, "wait": 5}
    (seen,) = observations(slow, frame(body(1, 100, 118, weapon=gun)))
    planner = Planner()
    planner.decide(seen)
    assert planner.decision["maneuver"]["verdict"]["contact_frame"] == 5 + 10


def test_kinds_set_harm_and_health():
    kinds = ["enemy", "bullet", "harmless", "pickup", "own_shot"]
    boss = body("boss", 9, 9, r=5, kind="boss", health=2.5, damage=7)
    (seen,) = observations(hello(), frame(*(body(kind, 9, 9, kind=kind) for kind in kinds), boss))
    assert seen.bodies[["kind", "damage", "health", "is_round"]].tolist() == [
        (Kind.ENEMY, 1, 0, 0),
        (Kind.BULLET, 1, 0, 0),
        (Kind.ENEMY, 0, 0, 0),
        (Kind.POWER, 0, 0, 0),
        (Kind.BOLT, 0, 1, 0),
        (Kind.CORE, 7, 3, 1),
    ]


def test_terrain_follows_the_camera():
    terrain = {"left": 0, "top": -100, "rows": ["#..+", "", ".##"]}
    turret = {"on_map": True}
    first, second = observations(
        hello(tile=10),  # 8 pixels
        frame(body(1, 50, 50, **turret), camera={"y": 100}, terrain=terrain),
        frame(body(1, 45, 55, **turret), camera={"x": 5, "y": 95}),
    )
    assert first.terrain.tolist() == [(0b1001, 0b1000), (0, 0), (0b0110, 0)]
    assert second.terrain.tolist() == [(0b1101, 0b1100), (0, 0), (0b0111, 0)]
    assert px(second.status["camera"], "y", "speed") == [(156, 4)]
    assert px(second.bodies, "x", "y", "vx", "vy") == [(36, 44, 0, 0)]


@pytest.mark.parametrize(
    ("facing", "rows", "masks"),
    [
        ("up", ["#.", ".."], [1, 0]),
        ("right", [".#", ".."], [1, 0]),
        ("down", ["..", "#."], [2, 0]),
        ("left", [".#", ".."], [0, 2]),
    ],
)
def test_terrain_turns_with_the_view(facing, rows, masks):
    field = {"left": 0, "top": 128, "right": 128, "bottom": 0}
    opening = hello(field=field, facing=facing, tile=64)
    (seen,) = observations(opening, frame(terrain={"top": 128, "rows": rows}))
    assert seen.terrain["blocked"].tolist() == masks
    assert seen.status["camera"]["y"] == 0
