"""Turned shapes, from a game's message to their gap and their picture, against Shapely."""

import random

import numpy as np
import pytest
import shapely
from shapely import affinity

from pilotlab.kernel.jit import kernel
from pilotlab.shmup.lab.draw import draw_observation
from pilotlab.shmup.play.picture.scene import boxes
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.turned import turned_gap
from tests.shmup.play.attach.messages import FIELD, SHIP, frame, hello, observations

Y_UP = FIELD | {"top": 240, "bottom": 0}


@kernel
def gap_of(status, bodies, details, later, from_x, from_y):
    ship, body = status[0].ship, bodies[0]
    x, y = ship.x - body.x, ship.y - body.y
    return turned_gap(status[0].setup, details[0], later, x, y, x + from_x, y + from_y)


def random_shape(dice):
    """Its keys, and its core as Shapely has it."""
    x, y, long, angle = 100, 120, dice.uniform(5, 90), dice.uniform(-400, 400)
    keys, line = {"id": 1, "x": x, "y": y}, shapely.LineString([(x, y), (x + long, y)])
    match dice.randrange(3):
        case 0:
            keys |= {"w": long, "h": 6, "angle": angle}
            core = shapely.box(x - long / 2, y - 3, x + long / 2, y + 3)
        case 1:
            keys, core = keys | {"length": long, "r": 2, "angle": angle}, line
        case _:
            x2, y2 = affinity.rotate(line, angle, (x, y)).coords[1]
            keys, core = keys | {"x2": x2, "y2": y2, "r": 0}, line
    return keys, affinity.rotate(core, angle, (x, y))


@pytest.mark.parametrize(("field", "facing"), [(FIELD, "up"), (Y_UP, "up"), (Y_UP, "right")])
@pytest.mark.parametrize("hull", [SHIP, {"r": 4, "speed": 3}])
def test_the_gap_is_the_distance_now_and_as_it_spins(field, facing, hull):
    dice, touching, near = random.Random(0), 0, 0
    for _ in range(300):
        (keys, core), x, y = random_shape(dice), dice.uniform(70, 130), dice.uniform(90, 150)
        spin, later = dice.uniform(-3, 3), dice.choice([0, 7])
        opening = hello(field=field, facing=facing, ship=hull)
        (seen,) = observations(opening, frame(keys | {"spin": spin}, x=x, y=y))
        ship = shapely.Point(x, y) if "r" in hull else shapely.box(x - 4, y - 4, x + 4, y + 4)
        core = affinity.rotate(core, spin * later, (100, 120))
        true = core.distance(ship) - keys.get("r", 0) - hull.get("r", 0)
        gap = gap_of(seen.status, seen.bodies, seen.details, later, 0, 0) / ONE
        assert gap < 0 if true <= 0 else gap <= true
        if 0 < true < 8:
            assert gap == pytest.approx(true, abs=0.1)
        touching, near = touching + (true <= 0), near + (0 < true < 8)
    assert min(touching, near) > 20


def test_a_swept_ship_cannot_jump_a_wire():
    wire = {"id": 1, "x": 0, "y": 100, "x2": 200, "y2": 110, "r": 0}
    for swept in (False, True):
        (seen,) = observations(hello(swept=swept), frame(wire, y=90))
        assert (gap_of(seen.status, seen.bodies, seen.details, 0, 0, 30 * ONE) < 0) == swept


def test_the_spin_is_the_last_turn():
    bars = (frame({"id": 1, "x": 9, "y": 9, "w": 9, "h": 2, "angle": a}) for a in (179, -178))
    first, second = observations(hello(), *bars)
    assert (first.details["spin"], second.details["spin"]) == (0, round(3 / 360 * 256 * ONE))


def test_it_is_drawn_where_it_is():
    dice = random.Random(1)
    for _ in range(6):
        keys, core = random_shape(dice)
        with_it, without = observations(hello(), frame(keys | {"kind": "bullet"}, x=5), frame(x=5))
        solid = core.buffer(keys.get("r", 0) + 1e-3)
        _, _, x, y, across, down, *_ = boxes(with_it)[1]
        assert (x - across, y - down, x + across, y + down) == pytest.approx(solid.bounds, abs=0.1)
        pictures = (
            draw_observation(each, scale=2, collision_boxes=True) for each in (with_it, without)
        )
        rows, columns = np.nonzero(np.not_equal(*pictures)[:370].any(axis=2))
        drawn = shapely.multipoints(np.column_stack([columns, rows]) / 2).convex_hull
        assert drawn.hausdorff_distance(solid & shapely.box(0, 0, 200, 185)) < 2
