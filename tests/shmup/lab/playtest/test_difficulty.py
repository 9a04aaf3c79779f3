"""The difficulty figure, against a plain count and against patterns whose order is known."""

import math

import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.shmup.lab.playtest import difficulty
from pilotlab.shmup.lab.playtest.presets import PRESETS
from pilotlab.shmup.lab.playtest.runner import ArenaRunner
from pilotlab.shmup.pilot.players import MOVES
from pilotlab.shmup.play.arena_info import Arena, ArenaRules
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.play.verify import verify_shmup
from pilotlab.shmup.rules.fixed import ONE
from tests.shmup.bulletml.samples import document, fire, repeat, wait
from tests.shmup.lab.playtest.walls import ring, wall


def figure(pattern, frames=200, **more):
    return ArenaRunner(Arena(name="", pattern=pattern, frames=frames, **more)).difficulty()


def aimed(count, pause=20):
    return document(repeat(count, fire(0, 5, kind="aim") + wait(pause)))


def test_it_is_the_luck_that_independent_blind_ships_need():
    pattern, frames, random = (
        document(repeat(6, ring(6, 40) + wait(12))),
        160,
        np.random.default_rng(0),
    )
    left = []
    for _ in range(30):
        start = random.uniform((80, 340), (240, 460)).tolist()
        rules = ArenaRules(start_px=tuple(start))
        runner = ArenaRunner(Arena(name="", pattern=pattern, rules=rules, frames=frames))
        for _ in range(100):
            inputs = np.repeat(random.choice(MOVES[:9], frames // 8), 8).astype(np.uint8)
            gaps = runner.fly(inputs)["gap"] / ONE
            left.append((gaps >= 0).all() * np.prod(1 - 1 / 16 / (1 + gaps.clip(0)) ** 2))
    bits = -math.log2(np.mean(left))
    assert bits > 1.5
    assert figure(pattern, frames) == pytest.approx(1 + bits, abs=0.3)


def test_the_worst_stretch_counts_and_not_the_length():
    calm, storm = [1.0] * 100, [0.5] * 4
    once, twice = (np.array((calm + storm) * n) for n in (1, 2))
    assert difficulty.figure(once, False) == difficulty.figure(twice, False) == 1 + 4
    assert difficulty.figure(once, True) == 4 / 5


def test_more_bullets_and_narrower_gaps_are_harder():
    streams = [figure(aimed(count, 120 // count)) for count in (1, 4, 20)]
    walls = [figure(wall(range(200, 200 + gap, 4), 4)) for gap in (100, 40, 16)]
    assert streams == sorted(set(streams))
    assert walls == sorted(set(walls))
    by_rank = [figure(document(ring(4, "10+$rank*60")), rank=rank) for rank in (0, 0.5, 1)]
    assert by_rank == sorted(set(by_rank))


def test_a_storm_that_spares_a_still_ship_is_easier_than_one_aimed_shot():
    lane = "".join(fire(180 + side * turn, 5) for side in (-1, 1) for turn in range(3, 40, 3))
    assert 0.5 < figure(document(repeat(60, lane + wait(2)))) < 1 < figure(aimed(1))


def test_a_last_wait_counts_only_where_the_script_starts_again():
    assert figure(aimed(1, 60)) == figure(aimed(1, 10))
    again = ArenaRules(repeat_frames=120)
    for pause in (60, 10):
        repeated = figure(aimed(1, pause), rules=again)
        assert repeated == pytest.approx(figure(aimed(120 // pause, pause)), rel=0.1)
    assert figure(aimed(1, 10), rules=again) > 1.2 * figure(aimed(1, 60), rules=again)


def test_a_script_starts_again_in_the_frame_after_its_end_until_the_stated_frame(judge):
    slow = fire(0, 0.25) + wait(9)  # it ends in its tenth frame
    for frames, volleys in ((0, 1), (10, 1), (11, 2), (50, 5)):
        assert judge(document(slow), repeat_frames=frames).peak_bullets == volleys
    assert judge(document(slow + "<vanish/>"), repeat_frames=50).peak_bullets == 1


@pytest.mark.parametrize("preset", PRESETS)
def test_a_presets_emitter_faces_its_ship_and_its_runs_verify(judge, preset, tmp_path):
    result = judge(document(fire(0, 3, kind="relative")), preset=preset, out=tmp_path / "out")
    assert (result.verdict, result.safe_spots.at_start) == ("survivable", False)
    assert verify_shmup(open_shmup(result.recording)).identical


def test_options_change_a_preset_and_games_without_one_say_why(judge, tmp_path):
    result = judge(aimed(1), preset="Noiz2sa", ship_speed=6, out=tmp_path / "out")
    recording = open_shmup(result.recording)
    assert recording.header.game.rules.ship_speed_px == 6
    assert recording.frame(1).observation.bodies["vy"][-1] / ONE == pytest.approx(5 * 3.125)
    for name, message in (("mu-cade", "rigid bodies"), ("noizsa", "did you mean 'noiz2sa'")):
        with pytest.raises(InputError, match=message):
            judge(aimed(1), preset=name)
