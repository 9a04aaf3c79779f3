"""What patterns mean."""

import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.shmup.bulletml.parser import bundled_patterns, load_pattern
from pilotlab.shmup.bulletml.trace import trace_pattern
from tests.naive.bulletml import Arena
from tests.naive.bulletml_oracle import assert_same_shots
from tests.shmup.bulletml.samples import (
    SHOT,
    RandomPattern,
    change,
    document,
    fire,
    repeat,
    shots,
    traced,
    wait,
)

AGAIN = '<actionRef label="top"/>'
OWN_COURSE = (
    '<fire><direction type="relative">0</direction><speed type="relative">0</speed><bullet/></fire>'
)


def test_random_patterns_agree_with_the_naive_twin():
    total = 0
    for seed in range(1000, 1060):
        text = RandomPattern(seed).text
        expected = Arena(text, 0.3, 0.7).run(80).shots
        assert_same_shots(traced(text, frames=80, rank=0.3, rand=0.7), expected, seed)
        total += len(expected)
    assert total > 2000


@pytest.mark.parametrize("name", bundled_patterns())
def test_bundled_patterns_are_busy_and_say_whether_they_aim(name):
    pattern = load_pattern(name)
    for rank in (0, 1):
        trace = trace_pattern(pattern, rank=rank)
        assert trace.peak_bullets > 80
        assert trace.shots["frame"][-1] > 750
        assert (trace.aim_frame is None) == ("Nothing is aimed" in pattern.text)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("-(-2)", 2),
        ("+3 - -1", 4),
        ("1e1 + .5 + 2.", 12.5),
        ("7 % 4 * 2", 6),
        ("-7 % 4", -3),
        ("8 / 4 / 2 - 1 - 1", -1),
        ("(2 + $1)\n * $RANK + $rand", 1.75),
        ("1 + 2 * (" * 32 + "0" + ")" * 32, 2**32 - 1),
    ],
)
def test_arithmetic(expression, value):
    assert shots(document(fire(speed=expression)), rand=0.25) == [(0, 180, value)]


def test_the_deepest_expression_fits_in_the_last_parameter():
    deep = "1 + 1 * (" * 32 + "1 + 1 * 1" + ")" * 32
    call = f'<actionRef label="a">{"<param>5</param>" * 31}<param>{deep}</param></actionRef>'
    text = document(call, f'<action label="a">{fire("$31", "$32")}</action>')
    assert shots(text) == [(0, 5, 34)]


def test_waits_and_repeats_are_truncated():
    text = document(repeat(0, SHOT) + wait(0.9) + repeat(2.9, SHOT + wait(3.9)) + SHOT)
    assert [frame for frame, *_ in shots(text)] == [0, 0, 3, 6]


def test_a_change_is_linear_from_the_next_frame_and_takes_the_shorter_arc():
    changes = change("direction", 270, 3, "relative") + change("speed", 3, 3)
    assert shots(document(changes + repeat(5, OWN_COURSE + wait(1)))) == [
        *[(0, 180, 0), (1, 150, 1), (2, 120, 2)],
        *[(3, 90, 3), (4, 90, 3)],
    ]


def test_a_change_overwrites_what_a_sequence_counts_from():
    text = document(fire(10) + change("direction", 50, 9) + fire(5, kind="sequence"))
    assert [direction for _, direction, _ in shots(text)] == [10, 55]


def test_commands_after_a_vanish_run_until_the_frame_ends():
    assert len(shots(document(f"<vanish/>{SHOT}{wait(1)}{SHOT}"))) == 1


def test_an_action_that_ends_by_naming_itself_runs_for_ever():
    assert len(shots(document(SHOT + wait(1) + AGAIN), frames=40_000)) == 40_000


def test_a_reference_to_a_top_or_nested_action_returns():
    top = f'<action label="in">{fire(1)}</action><actionRef label="in"/><actionRef label="top2"/>'
    text = document(top + fire(3), f'<action label="top2">{fire(2)}</action>')
    assert [direction for _, direction, _ in shots(text)] == [1, 1, 2, 3, 2]


def test_seeded_rand_is_uniform_repeats_and_differs_between_bullets():
    text = document(repeat(2000, fire(action=fire(speed="$rand"))))
    first, again, other = (traced(text, seed=seed).shots["speed"][2000:] for seed in (1, 1, 2))
    assert (first == again).all()
    assert len(set(first) | set(other)) == 4000
    assert np.abs(np.sort(first) - np.linspace(0, 1, 2000)).max() < 0.04


@pytest.mark.parametrize(
    ("top", "frame"),
    [
        (fire(), None),
        (wait(7) + SHOT, 7),
        (wait(2) + fire(kind="sequence"), 2),
        (fire() + fire(kind="sequence"), None),
        ('<fire><direction>0</direction><bullet><direction type="absolute">0</direction>'
         "</bullet></fire>", None),
        (fire(speed=0, kind="aim", action=fire()), None),
        (fire(speed=0, kind="aim", action=wait(3) + fire(kind="relative")), 4),
        (fire(speed=0, kind="aim", action=change("speed", 1, 5)), 2),
        (fire(speed=0, kind="aim") + wait(5) + fire(kind="sequence"), 5),
        (fire(action=wait(3) + change("direction", 0, 9, "aim")), 4),
    ],
)  # fmt: skip
def test_aim_counts_from_when_it_moves_a_bullet(top, frame):
    assert traced(document(top)).aim_frame == frame


def test_twenty_thousand_scripted_bullets_can_live_at_once():
    text = document(repeat(20_000, fire(speed=0, action=repeat(9, wait(1)) + SHOT)))
    assert traced(text, frames=20).peak_bullets == 40_001


@pytest.mark.parametrize(
    ("runaway", "cause"),
    [
        (AGAIN + SHOT, "runaway recursion"),
        (AGAIN, "never waits"),
        (repeat(1e12, wait(0)), "never waits"),
        (repeat(1e9, SHOT), "flood of bullets: more than the limit of 50,000"),
        (fire(speed=0, action=AGAIN) * 2, "flood of bullets"),
        (repeat(1e9, repeat(9000, fire(speed=999)) + wait(1)), "limit of 2,000,000 shots"),
        (wait(5) + fire("1 / ($rank - 0.5)"), "division by zero, in frame 5"),
        (wait("1 % 0"), "division by zero"),
        (fire("1e15 * 1e15"), "beyond the limit of 1e\\+15"),
    ],
    ids=range(9),
)
def test_runaways_stop_with_the_file_and_line(runaway, cause):
    with pytest.raises(InputError, match=f"test.xml: line 3: .*{cause}"):
        traced(f'<bulletml>\n\n<action label="top">{runaway}</action>\n</bulletml>')


def test_many_deep_scripts_run_out_of_memory_together():
    dive = f'<action label="a">{wait(1)}<actionRef label="a"/>{SHOT}</action>'
    text = document(repeat(5000, fire(speed=0, action='<actionRef label="a"/>')), dive)
    with pytest.raises(InputError, match="line 1: runaway recursion or a flood"):
        traced(text)
