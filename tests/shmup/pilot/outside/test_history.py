"""Tracks from a body's history, against the closed forms that it flies by."""

import cmath
import math

import numpy as np
import pytest

from pilotlab.kernel.structs import table
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Body
from pilotlab.shmup.world.compile import compile_level
from pilotlab.shmup.world.game import Game
from pilotlab.shmup.world.generate import generate_level
from pilotlab.shmup.world.state import Outcome
from tests.shmup.pilot.scenes import track_of
from tests.shmup.play.attach.messages import body, frame, hello, observations

AHEAD = 20


def zigzag(time, leg):
    return abs(time % (2 * leg) - leg)


def miss_px(paths, now, architecture=("history",), rounds=False, tells=False):
    """Of the last body's track. A path gives None while its body is not there."""

    def told(name, path, time):
        at = complex(round(path(time).real), round(path(time).imag)) if rounds else path(time)
        move = path(time + 1) - path(time)
        return body(name, at.real, at.imag, **({"vx": move.real, "vy": move.imag} if tells else {}))

    frames = [
        frame(*(told(n, path, time) for n, path in enumerate(paths) if path(time) is not None))
        for time in range(now + 1)
    ]
    planner = Planner(PlannerConfig(architecture=architecture, budget=1))
    for seen in observations(hello(), *frames):
        planner.decide(seen)
    track = np.array(track_of(planner, len(seen.bodies) - 1))[: AHEAD + 1] @ (1, 1j) / ONE
    return max(abs(track - [paths[-1](now + time) for time in range(AHEAD + 1)]))


CURVES = {
    "circle": lambda t: 100 + 80j + 40 * cmath.exp(0.06j * t),
    "spiral": lambda t: 100 + 80j + 20 * cmath.exp((0.01 + 0.08j) * t),
    "parabola": lambda t: 20 + 2 * t + 1j * (100 - 3 * t + 0.05 * t * t),
    "sine": lambda t: 100 + 30 * math.sin(t / 9) + 1.5j * t,
    "trochoid": lambda t: 100 + 1j * t + 25 * cmath.exp(0.1j * t),
}


@pytest.mark.parametrize("tells", [False, True])
@pytest.mark.parametrize("name", CURVES)
def test_a_curve_is_foreseen(name, tells):
    assert miss_px([CURVES[name]], 40, tells=tells) < 0.5
    assert miss_px([CURVES[name]], 40, architecture=()) > 10


def test_rounded_places_are_averaged():
    for path in (lambda t: 20 + 0.4 * t + 1.3j * t, CURVES["circle"]):
        fitted, plain = (
            np.mean([miss_px([path], now, each, rounds=True) for now in range(40, 46)])
            for each in (("history",), ())
        )
        assert fitted < plain / 3


def test_a_bounce_off_one_side_foretells_the_other():
    assert miss_px([lambda t: 3 + 2 * zigzag(2 * t + 60, 97) + 1j * t], 55) < 4.5


def test_a_patrol_turns_where_it_did_before():
    assert miss_px([lambda t: 60 + 2 * zigzag(t + 5, 22) + 50j], 75) < 0.1


def test_a_zigzag_is_learned_from_the_others_of_its_kind():
    def flier(x, born):
        return lambda t: x + zigzag(t - born + 10, 15) + 1j * (t - born) if t >= born else None

    assert miss_px([flier(30, 0), flier(90, 7), flier(140, 50)], 60) < 0.1


def test_with_scripts_links_and_guns_hidden_it_keeps_its_lives():
    """benchmarks/bench_autopilot.py flies a hundred. Homers do the harm in these two."""
    blank = table(Body)[0]
    for seed in (9, 15):
        damage = []
        for architecture in ((), ("history",)):
            game = Game([compile_level(generate_level(seed))])
            planner = Planner(PlannerConfig(architecture=architecture))
            while not game.outcome:
                seen = game.observe()
                for name in ("motion", "link", "heading", "speed", "path", "script", "weapon"):
                    seen.bodies[name] = blank[name]
                game.step(planner.decide(seen))
            damage.append(int(game.progress.damage))
        assert (game.outcome, game.progress.lives_lost) == (Outcome.CLEARED, 0)
        assert damage[1] < damage[0] / 2
