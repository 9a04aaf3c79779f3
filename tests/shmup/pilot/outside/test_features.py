"""Each architecture feature wins a game that the planner loses without it."""

import math
from itertools import pairwise

import pytest

from pilotlab.core.errors import InputError
from pilotlab.shmup.pilot.config import FEATURES, PlannerConfig
from pilotlab.shmup.pilot.decision import Mission
from pilotlab.shmup.play.attach.session import ATTACH_CONFIG
from pilotlab.shmup.play.pilots import in_mode
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.play.replay import replan
from pilotlab.shmup.play.verify import verify_shmup
from pilotlab.shmup.rules.fixed import ONE
from tests.shmup.pilot.outside.games import (
    Balls,
    Canyon,
    Curtains,
    Depots,
    Fork,
    Gallery,
    Gates,
    Rocks,
    Toy,
    Weavers,
    play,
)

V_GUN = (0, -3, -6), (0, 3, -6)


class Lighthouse(Toy):
    """A laser sweeps round the field after a warning, and the ship must circle ahead of it."""

    start, frames, speed = (90, 150), 330, (3, 3)

    def shown(self):
        beam = {"r": 2, "length": 400, "angle": 1.5 * self.frame, "wait": max(30 - self.frame, 0)}
        return [{"id": "beam", "kind": "bullet", "x": 90, "y": 110, **beam}]

    def is_hit(self):
        at = complex(self.ship["x"] - 90, self.ship["y"] - 110)
        at /= complex(math.cos(angle := math.radians(1.5 * self.frame)), math.sin(angle))
        return self.frame >= 30 and (abs(at.imag) if at.real > 0 else abs(at)) < 6


class Hostage(Gallery):
    """A friend drifts to and fro under the targets."""

    targets, health = ((60, 30), (120, 30)), 6

    def begin(self):
        super().begin()
        self.friend = self.add(20, 90, 30, 10, kind="harmless", health=1, worth=-100)

    def update(self, keys):
        self.friend["x"] = 90 - 70 * math.cos(self.frame / 60)
        super().update(keys)


class Untold(Gallery):
    """It says nothing of health."""

    health = 1

    def shown(self):
        return [{k: v for k, v in body.items() if k != "health"} for body in super().shown()]


def survives(game, architecture):
    return play(game, architecture).outcome != "game_over"


@pytest.mark.parametrize(
    ("feature", "make"),
    [
        ("motion", Rocks),
        ("motion", lambda: Rocks(rounds=True)),
        ("motion", lambda: Rocks(ramp=20, coast=1e9)),
        ("motion", lambda: Rocks(drag=0.96)),
        ("motion", lambda: Rocks(inertia={"ramp_frames": 24})),
        ("motion", Gates),
        ("attack", Curtains),
        ("attack", lambda: Curtains(wait=6)),
        ("terrain", Fork),
        ("terrain", lambda: Fork(side=-1, has_camera=False)),
        ("shapes", Lighthouse),
    ],
)
def test_one_feature_alone_saves_the_ship(feature, make):
    assert [survives(make(), each) for each in ("none", feature, "all")] == [False, True, True]


@pytest.mark.parametrize("settings", [{"count": 24}, {"count": 40, "turn": 0.02}])
def test_history_dodges_balls_that_bounce_or_curve(settings):
    def hits(architecture):
        games = [Balls(seed, **settings) for seed in range(3)]
        for game in games:
            play(game, architecture)
        return sum(game.hits for game in games)

    assert hits("history") < 0.7 * hits("none")


@pytest.mark.parametrize(("ramp", "coast"), [(24, 1), (12, 40)])
def test_inertia_is_learned_and_reported(ramp, coast):
    (note,) = play(Rocks(ramp=ramp, coast=coast)).notes
    assert f"ramp_frames {ramp}, coast_frames {coast}." in note


def test_a_plain_ship_gets_no_notes():
    assert play(Gallery()).notes == ()


def test_declared_motion_is_foreseen_to_the_pixel(tmp_path):
    play(Canyon(frames=300), out=tmp_path / "run.mcap")
    frames = list(open_shmup(tmp_path / "run.mcap").frames())
    for (*_, decision), (message, *_) in pairwise(frames):
        assert decision["path_x"][0, 0] / ONE == pytest.approx(message.ship.x_px, abs=0.01)
    assert len({message.ship.x_px for message, *_ in frames}) > 50


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"gun": False, "reports": False},
        {"barrels": V_GUN},
        {"barrels": V_GUN, "gun": False},
        {"barrels": ((-14, 0, -6), (14, 0, -6))},
        {"barrels": ((0, 6, 0), (0, -6, 0))},
        {"barrels": ((0, 5, -3),), "reports": False, "gun": {"barrels": [{"vx": 5, "vy": -3}]}},
    ],
)
def test_it_hunts_with_the_guns_real_shape(settings):
    game = Gallery(targets=((50, 40), (150, 70), (100, 20)), **settings)
    summary = play(game, "attack")
    assert (summary.outcome, summary.notes) == ("cleared", ())


@pytest.mark.parametrize("x", [10, 90, 170])
def test_a_gun_that_fires_backward_is_taken_round_its_prey(x):
    game = Gallery(barrels=((0, 0, 6),), targets=((x, 100),), start=(x, 190))
    game.bodies[0].update(w=24, h=24)
    summary = play(game)
    assert (summary.outcome, summary.notes) == ("cleared", ())


def test_without_attack_nothing_is_hunted():
    assert play(Gallery(), "none").outcome == "time_up"


def test_enemies_of_untold_health_are_tried():
    assert play(Untold()).outcome == "cleared"


def test_a_stall_is_reported_and_broken(tmp_path):
    game = Gallery(barrels=V_GUN, reports=False, targets=((90, 40),), kind="boss", health=10)
    summary = play(game, out=tmp_path / "run.mcap")
    assert (summary.outcome, summary.notes[0][:23]) == ("cleared", "The attack stalled once")
    missions = {message.decision.mission for message in open_shmup(tmp_path / "run.mcap").messages}
    assert missions == {Mission.BOSS.name.lower(), Mission.STALL.name.lower()}


@pytest.mark.parametrize("reports", [True, False])
def test_it_holds_fire_for_a_friend(reports):
    summary = play(Hostage(reports=reports))
    assert (summary.outcome, summary.score) == ("cleared", 20)


@pytest.mark.parametrize("declares", [True, False])
def test_a_single_shot_is_kept_for_a_weaving_target_and_leads_it(declares):
    game = Weavers(declares=declares, frames=900)
    kills = play(game).score // 10
    assert kills >= max(18, 0.75 * game.fired)


def test_it_flies_a_canyon_and_keeps_its_fuel_up():
    summary = play(game := Canyon())
    assert (summary.outcome, summary.notes) == ("time_up", ())
    assert (game.fuel > 30, summary.score > 2500) == (True, True)
    for lacking in ("motion", "attack", "terrain"):
        assert not survives(Canyon(), [name for name in FEATURES if name != lacking])


@pytest.mark.parametrize("has_prey", [True, False])
def test_no_stray_shot_meets_a_supply_as_it_appears(has_prey):
    summary = play(game := Depots(has_prey=has_prey))
    assert (summary.outcome, game.depots_shot, summary.score) == ("time_up", 0, 50 * has_prey)


def test_a_bomb_is_used_only_when_nothing_else_is_safe():
    play(game := Curtains(bombs=9))
    assert game.bombs == 9 - 3


@pytest.mark.parametrize("architecture", [*FEATURES, "all"])
@pytest.mark.parametrize("make", [Canyon, Weavers, Balls, Lighthouse])
def test_reuse_and_checkpoints_change_no_decision(tmp_path, architecture, make):
    summary = play(make(frames=120), architecture, tmp_path / "run.mcap")
    plain = play(make(frames=120), architecture, prediction_reuse=False)
    assert plain.state_hash == summary.state_hash
    recording = open_shmup(tmp_path / "run.mcap")
    saved = recording.header.pilot.planner
    assert saved == in_mode(ATTACH_CONFIG, None, None, architecture)
    again = replan(recording, recording.last_frame, in_mode(saved, False, None))
    assert again.decision.tobytes() == recording.frame(recording.last_frame).decision.tobytes()


def test_an_outside_recording_verifies(tmp_path):
    play(Canyon(frames=120), out=tmp_path / "run.mcap")
    assert verify_shmup(open_shmup(tmp_path / "run.mcap")).identical


@pytest.mark.parametrize(
    ("move", "words"),
    [
        (lambda self, dx, dy: None, "The ship ignores its inputs: "),
        (lambda self, dx, dy: self.shift(0, 2 * dy), "ignores its inputs left and right"),
        (lambda self, dx, dy: self.shift(2 * dx, -2 * dy), "up and down seem to be swapped"),
    ],
)
def test_a_ship_that_does_not_answer_is_reported(move, words):
    game = type("Broken", (Gallery,), {"move": move})(start=(90, 150), frames=100, health=99)
    assert words in " ".join(play(game).notes)


@pytest.mark.parametrize(("lag", "told"), [(1, 0), (5, 0), (3, 1), (2, 2)])
def test_an_input_delay_that_was_not_told_is_reported(lag, told):
    game, waiting = Balls(frames=150, speed=(2, 2)), [(0, 0)] * lag

    def move(dx, dy):
        waiting.append((dx, dy))
        Toy.move(game, *waiting.pop(0))

    game.move, game.hello = move, lambda: Toy.hello(game) | {"input_delay": told}
    notes = " ".join(play(game).notes)
    assert f"`input_delay` {lag} " in notes if lag > told else not notes


@pytest.mark.parametrize("pilot", ["maneuver", "idle"])
def test_a_ship_without_speed_is_reported(pilot):
    assert "cannot move" in play(Toy(speed=0, frames=3, move=lambda *_: 0), pilot=pilot).notes[0]


def test_a_gun_that_takes_taps_is_released_between_them():
    presses = []
    game = Gallery(gun={"reload_frames": 1, "tap": True}, frames=40)
    game.update = lambda keys: presses.append(keys["fire"])
    play(game, pilot="reflex")
    assert presses == [True, False] * 20


def test_names_of_features_are_checked():
    assert in_mode(None, None, None, "Shapes, motion").architecture == ("shapes", "motion")
    assert in_mode(None, None, None, "none") == PlannerConfig(architecture=())
    for names, words in (("atack", "did you mean 'attack'"), ("none,motion", "cannot be listed")):
        with pytest.raises(InputError, match=words):
            in_mode(None, None, None, names)
