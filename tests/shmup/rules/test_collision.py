"""Gaps against Shapely: the hull's sweep as a convex hull, and radii taken off its distance."""

import itertools
import random

import pytest
import shapely

from pilotlab.kernel.jit import kernel
from pilotlab.kernel.structs import table
from pilotlab.shmup.rules.collision import hull_gap
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Body, Setup


@kernel
def gap_of(setups, bodies, x, y, before_x, before_y):
    return hull_gap(setups[0], bodies[0], x, y, before_x, before_y)


def shapes(hull, box, round_hull=False, round_body=False, swept=False):
    setups, bodies = table(Setup), table(Body)
    setups[["half_width", "half_height", "is_round", "swept"]] = (*hull, round_hull, swept)
    bodies[["left", "top", "right", "bottom", "is_round"]] = (*box, round_body)
    return setups, bodies


def solid(centres, halves, is_round):
    """A convex shape, and the radius that is added all around it."""
    width, height = (0, 0) if is_round else halves
    corners = [
        (x + dx, y + dy) for x, y in centres for dx in (-width, width) for dy in (-height, height)
    ]
    return shapely.multipoints(corners).convex_hull, min(halves) if is_round else 0


@pytest.mark.parametrize(
    ("round_hull", "round_body", "swept"), list(itertools.product([False, True], repeat=3))
)
def test_gaps_are_shapelys(round_hull, round_body, swept):
    dice, contacts = random.Random(2), 0

    def pair(low, high):
        return dice.randint(low * ONE, high * ONE), dice.randint(low * ONE, high * ONE)

    for _ in range(200):
        hull, (width, height), (x, y) = pair(1, 8), pair(1, 12), pair(-6, 6)
        now, before = pair(-28, 28), pair(-28, 28)
        box = x - width, y - height, x + width, y + height
        gap = gap_of(*shapes(hull, box, round_hull, round_body, swept), *now, *before)

        ship, ship_radius = solid([now, before] if swept else [now], hull, round_hull)
        body, body_radius = solid([(x, y)], (width, height), round_body)
        expected = ship.distance(body) - ship_radius - body_radius
        contacts += gap < 0
        if expected <= 0:
            assert gap < 0
        elif round_hull or round_body or swept:
            assert gap == pytest.approx(expected, abs=1.01)
        else:  # along one axis, so never more than the distance
            assert expected / 2**0.5 - 1 <= gap <= expected + 1e-6
    assert 10 < contacts < 190


@pytest.mark.parametrize(
    "options", [{}, {"swept": True}, {"round_hull": True}, {"round_body": True}]
)
def test_touching_is_not_contact(options):
    both = shapes((6 * ONE, 6 * ONE), (-2 * ONE, -2 * ONE, 2 * ONE, 2 * ONE), **options)
    assert [gap_of(*both, x, 0, x, 0) for x in (8 * ONE, 8 * ONE - 1)] == [0, -1]


def test_only_a_sweep_finds_a_body_that_was_jumped():
    sizes = (ONE, ONE), (-ONE, -ONE, ONE, ONE)
    assert gap_of(*shapes(*sizes), 9 * ONE, 0, -9 * ONE, 0) == 7 * ONE
    assert gap_of(*shapes(*sizes, swept=True), 9 * ONE, 0, -9 * ONE, 0) < 0
