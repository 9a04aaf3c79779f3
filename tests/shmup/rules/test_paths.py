import math
import random

import numpy as np
import pytest

from pilotlab.kernel.jit import kernel
from pilotlab.kernel.structs import table
from pilotlab.shmup.rules.fixed import ONE, along_x, along_y, nearest_of_eight
from pilotlab.shmup.rules.observation import Body
from pilotlab.shmup.rules.paths import UNKNOWN_DRAW, Mode, Op, advance
from tests.naive import shmup_paths as naive
from tests.naive.shmup_game import aim

RIGHT, DOWN = 64 * ONE, 128 * ONE


@kernel
def advance_first(bodies, words, draw):
    advance(bodies[0].path, bodies[0].script, words, draw)


def run(words, frames, rate=1, draw=0, window=None, x=0):
    bodies = table(Body)
    bodies[0].script = (0, len(words) if window is None else window, rate, 0)
    bodies[0].path.x = x
    for _ in range(frames):
        advance_first(bodies, np.array(words, np.int32), draw)
    return bodies[0].path


def pixels(path):
    return path.x / ONE, path.y / ONE


def test_the_sine_table_is_the_rounded_sine():
    table_of = along_x.py_func
    assert [table_of(heading) for heading in range(-256, 256)] == naive.SINE * 2


def test_headings_and_the_nearest_of_eight():
    @kernel
    def evaluate(points, out):
        for index in range(len(points)):
            heading = nearest_of_eight(points[index, 0], points[index, 1])
            out[index, 0], out[index, 1] = heading, along_y(heading)

    points = np.mgrid[-40:41, -40:41].reshape(2, -1).T * ONE
    out = np.zeros_like(points)
    evaluate(points, out)
    headings = [aim(*point) for point in points.tolist()]
    assert out.tolist() == [[heading, naive.direction(heading)[1]] for heading in headings]


def test_origin_takes_no_substep():
    words = [Op.ORIGIN, 10 * ONE, -5 * ONE, Op.CURVE, DOWN, 0, 0, 100]
    assert pixels(run(words, 4, rate=3)) == (10, 7)


def test_leftover_substeps_go_to_the_next_command():
    words = [Op.CURVE, RIGHT, 0, 0, 2, Op.DELAY, 1, Op.CURVE, DOWN, 0, 0, 100]
    path = run(words, 1, rate=7)
    assert (*pixels(path), path.remaining) == (2, 4, 96)


def test_a_steady_turn_is_a_closed_circle():
    words = [Op.CURVE, 0, ONE, 0, 256, Op.JUMP, 0]
    diameter = 1 / math.sin(math.pi / 256)
    assert math.hypot(*pixels(run(words, 16, rate=8))) == pytest.approx(diameter, abs=0.01)
    assert pixels(run(words, 3 * 32, rate=8)) == (0, 0)


def test_acceleration_makes_the_phase_quadratic_and_a_bend_goes_on_from_it():
    path = run([Op.CURVE, 5, 300, 7, 40, Op.BEND, -11, 0, 20], 10, rate=6)
    assert path.phase == 5 + 40 * 300 + 7 * 40 * 39 // 2 - 11 * 20


def test_end_stops_for_good():
    path = run([Op.CURVE, RIGHT, 0, 0, 5, Op.END, Op.CURVE, DOWN, 0, 0, 5], 9, rate=2)
    assert (*pixels(path), path.mode) == (5, 0, Mode.ENDED)


@pytest.mark.parametrize("draw", range(10))
def test_the_draw_picks_among_eight_targets(draw):
    branches = [word for n in range(8) for word in (Op.ORIGIN, n * ONE, 0, Op.END)]
    assert run([Op.RANDOM, 8, *range(10, 42, 4), *branches], 1, draw=draw).x == draw % 8 * ONE


@pytest.mark.parametrize(
    ("rest", "options"),
    [
        ([Op.RANDOM, 1, 0], {"draw": UNKNOWN_DRAW}),
        ([Op.CURVE, DOWN, 0, 0, 9], {"window": 9}),
        ([Op.RANDOM, 9, *[0] * 9], {}),
        ([Op.JUMP, -4], {}),
        ([99], {}),
        ([], {}),
    ],
    ids=["random", "cut", "nine targets", "wild jump", "no command", "missing"],
)
def test_what_cannot_be_foreseen_goes_along_the_tangent(rest, options):
    quarter = [Op.CURVE, 0, 4 * ONE, 0, 16]
    corner, path = run(quarter, 4, rate=4), run([*quarter, *rest], 9, rate=4, **options)
    assert (path.x - corner.x, path.y, path.mode) == (20 * ONE, corner.y, Mode.GUESSED)


def test_a_position_wraps_at_32_bits():
    assert run([Op.CURVE, RIGHT, 0, 0, 9], 1, rate=3, x=2**31 - ONE).x == -(2**31) + 2 * ONE


@pytest.mark.parametrize(
    "words", [[Op.JUMP, 0], [Op.DELAY, 0, Op.RANDOM, 1, 0], [Op.CURVE, 0, 0, 0, -1, Op.JUMP, 0]]
)
def test_a_circle_of_jumps_does_not_hang(words):
    assert pixels(run(words, 100, rate=64)) == (0, 0)


def random_script(dice):
    def word():
        return dice.choice([0, dice.randint(-ONE, ONE), dice.randint(-(2**31), 2**31 - 1)])

    ops = dice.choices([*Op, Op.CURVE, Op.BEND, Op.CURVE], k=dice.randint(1, 8))
    starts, words = [], []
    for op in ops:
        starts.append(len(words))
        steps, targets = dice.randint(-1, 25), dice.choices(starts, k=dice.randint(1, 8))
        words += {
            Op.END: [op],
            Op.ORIGIN: [op, word(), word()],
            Op.CURVE: [op, word(), word(), word(), steps],
            Op.BEND: [op, word(), word(), steps],
            Op.DELAY: [op, steps],
            Op.JUMP: [op, dice.choice([*starts, len(words) + 2, dice.randint(-3, 40)])],
            Op.RANDOM: [op, len(targets) + 1, len(words) + len(targets) + 3, *targets],
        }[op]
    return [int(each) for each in words]


def test_random_scripts_run_as_they_do_one_substep_at_a_time():
    dice, modes = random.Random(1), set()
    for _ in range(300):
        words, bodies = [7, 7, *random_script(dice), 3], table(Body)
        start, window = dice.choice([2, 2, 2, -1, 500]), len(words) + dice.choice([-3, -3, -5, 9])
        bodies[0].script = (start, window, dice.choice([0, 1, 3, 7, 70]), 0)
        bodies[0].path.x = dice.choice([0, 2**31 - 9 * ONE])
        path, script = naive.plain(bodies[0].path), naive.plain(bodies[0].script)
        for _ in range(12):
            draw = dice.choice([None, *range(20)])
            advance_first(bodies, np.array(words, np.int32), UNKNOWN_DRAW if draw is None else draw)
            naive.advance(path, script, words, draw)
            assert bodies[0].path.item() == tuple(vars(path).values()), words
            modes.add(path.mode)
    assert modes == set(Mode)
