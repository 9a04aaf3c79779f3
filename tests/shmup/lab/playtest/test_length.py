"""No pass without a test: how long a pattern is judged for, and what becomes of its bullets."""

from functools import partial

import pytest

from pilotlab.core.errors import InputError
from pilotlab.shmup import trace_pattern
from pilotlab.shmup.bulletml.loops import one_turn
from pilotlab.shmup.bulletml.parser import parse_pattern
from pilotlab.shmup.lab.playtest import length
from tests.shmup.bulletml.samples import change, document, fire, repeat, shots, wait
from tests.shmup.lab.playtest.walls import ring

UP = fire(0, 4)  # harms nobody
AGAIN = '<actionRef label="top"/>'


@pytest.fixture
def small(judge, monkeypatch):
    """The emitter is at (50, 31.25), and the ship at (50, 125)."""
    monkeypatch.setattr(length, "ENDLESS_FRAMES", 100)
    monkeypatch.setattr(length, "_SEQUEL_WORK", 10**6)
    return partial(judge, field=(100, 150))


def second_top(commands):
    return f'<action label="top2">{commands}</action>'


@pytest.mark.parametrize(
    "pattern",
    [
        document(wait(1195) + ring()),
        document(UP + wait(6000) + ring()),
        document(fire(90, 0, wait(1300) + ring() + "<vanish/>")),
        document(repeat(99999, UP + wait(200)), second_top(wait(1500) + ring())),
        document(wait(1400) + ring() + AGAIN),
    ],
    ids=["in flight", "late", "from a mine", "beside a loop", "late in a loop"],
)
def test_a_late_ring_is_as_impossible_as_an_early_one(small, pattern):
    result = small(pattern)
    assert result.verdict == "impossible"
    assert 1200 < result.proof.closes_frame < result.frames


def test_a_pattern_is_judged_until_its_last_bullet_has_gone(small):
    result = small(document(wait(30) + fire(90, 0.25)))
    assert (result.verdict, result.ending) == ("survivable", "ended")
    assert result.frames == pytest.approx(30 + (50 + 3) / 0.25, abs=3)
    assert f"until it had ended and no danger was left: {result.frames} frames" in result.detail


def test_a_bullet_at_rest_keeps_no_run_going(small):
    result = small(document(wait(9) + fire(0, 0)))
    assert (result.verdict, result.ending, result.frames) == ("survivable", "ended", 11)
    assert result.moments[0].gap_px == pytest.approx(result.moments[0].y_px - 31.25 - 3 - 2)


def test_a_run_outlasts_its_own_aimed_bullets(small, monkeypatch):
    monkeypatch.setattr(length.PatternLength, "default_frames", lambda _: 40)
    result = small(document(wait(20) + fire(0, 2, kind="aim")))
    assert (result.verdict, result.ending) == ("survivable", "ended")
    assert result.frames > 20 + (150 - 31.25) / 2


@pytest.mark.parametrize(
    "commands",
    [
        repeat(99999, UP + wait(9)),
        UP + wait(9) + AGAIN,
        UP + wait(99999),
        fire(0, 1, change("direction", 9, 99999, "sequence")),
    ],
    ids=["a count", "a reference", "a last wait", "an orbit"],
)
def test_what_never_ends_is_judged_for_a_stated_length(small, commands):
    result = small(document(commands))
    assert (result.verdict, result.ending) == ("survivable", "endless")
    assert 100 < result.frames < 400
    assert f"It never ends, so it was judged for {result.frames} frames" in result.detail
    assert small(document(commands), frames=50).verdict == "survivable"


@pytest.mark.parametrize(
    ("pattern", "frames"),
    [
        (document(wait(60) + ring()), 50),
        (document(wait(48) + ring(shots=1440)), 50),
        (document(repeat(9999, UP + wait(9)), second_top(wait(48) + ring())), 50),
        (document(wait(40000) + ring()), None),
        (document(repeat(9999, wait(9)) + ring()), None),
    ],
    ids=["unfired", "in flight", "beside a loop", "past the limit", "after a long loop"],
)
def test_a_run_that_stops_early_is_no_pass(small, pattern, frames):
    result = small(pattern, frames=frames)
    assert (result.verdict, result.ending, result.found_by) == ("unknown", "cut_short", None)
    assert "still a danger" in result.detail


def test_a_short_run_does_not_pass_a_long_loop_that_ends(small):
    """Its first ring stands still, and each is faster than the last."""

    def shot(turn, faster):
        return fire(turn, faster, kind="sequence").replace("<speed>", '<speed type="sequence">')

    loop = repeat(999, repeat(360, shot(1, 0)) + shot(0, 12) + wait(9))
    result = small(document(fire(0, 0) + loop), frames=5)
    assert (result.verdict, result.ending) == ("unknown", "cut_short")


def test_a_run_may_stop_once_what_is_left_is_harmless(small):
    assert small(document(fire(0, 0.1) + wait(200)), frames=20).verdict == "survivable"


def test_only_a_script_that_ran_and_fired_nothing_is_no_threat(small):
    assert small(document(wait(2000))).verdict == "no_threat"
    for text, cause in (
        (f'<bulletml><action label="TOP">{ring()}</action></bulletml>', "rename 'TOP'"),
        (f'<bulletml><action label="main">{ring()}</action></bulletml>', "starts with 'top'"),
        (document("<action/>"), "top actions are empty"),
        (document('<actionRef label="a"/>', '<action label="a"/>'), "top actions are empty"),
        (document(repeat(3, "")), "top actions are empty"),
    ):
        result = small(text)
        assert result.verdict == "error"
        assert "no action runs" in result.detail
        assert cause in result.detail


def test_a_file_whose_top_action_reaches_none_of_its_shots_is_an_error(small):
    result = small(document(wait(5), f'<action label="Top2">{ring()}</action>'))
    assert result.verdict == "error"
    assert "none of its shots is ever fired" in result.detail
    assert "rename 'Top2'" in result.detail


def growing(shots, more):
    """Rings for ever, each of more shots than the last."""
    again = '<actionRef label="wave"><param>{}</param></actionRef>'.format
    wave = ring(shots="$1") + wait(100) + again(f"$1 + {more}")
    return document(again(shots), f'<action label="wave">{wave}</action>')


def test_an_endless_pattern_that_turns_deadly_late_is_no_pass(small, monkeypatch):
    result = small(growing(4, 10))
    assert result.verdict == "impossible"
    assert 500 < result.proof.closes_frame < result.frames
    assert small(growing(4, 10), frames=200).verdict == "survivable"
    steady = small(growing(4, 0))
    assert (steady.verdict, steady.ending) == ("survivable", "endless")
    assert steady.frames < 300

    monkeypatch.setattr(length, "_LEAD_FRAMES", -300)  # as if the first search gave up too soon
    result = small(growing(4, 10))
    assert (result.verdict, result.best_frames) == ("unknown", result.frames)
    assert "for what it fires later" in result.detail


def carrier(outside_px):
    """It leaves by the left edge, returns to the middle, and bursts."""
    frames = (50 + outside_px) // 5
    back = wait(frames) + change("direction", 90, 1) + wait(frames)
    return document(fire(270, 5, back + ring() + "<vanish/>"))


def test_a_carrier_returns_from_the_margin_and_one_beyond_it_is_counted(small):
    inside, beyond = small(carrier(100)), small(carrier(300))
    assert (inside.verdict, inside.culled_with_script) == ("impossible", 0)
    assert (beyond.verdict, beyond.culled_with_script) == ("unknown", 1)
    assert "Pass `bullet_margin=`" in beyond.detail
    assert small(carrier(300), bullet_margin=128).verdict == "survivable"
    assert small(document(fire(270, 5, wait(99) + UP))).verdict == "survivable"
    assert "1 bullet was removed beyond the margin with script left" in beyond.detail
    assert small(carrier(300), bullet_margin=400).verdict == "impossible"


def test_an_emitter_may_stand_in_the_margin_and_no_further_out(small):
    assert not small(document(fire(180, 5)), emitter=(50, -60)).safe_spots.at_start
    with pytest.raises(InputError, match="emitter: is so far outside"):
        small(document(UP), emitter=(50, -200))


def test_shots_that_take_the_emitters_speed_get_one(small):
    def inheriting(extra):
        shot = f'<direction type="relative">0</direction><speed type="relative">{extra}</speed>'
        return document(f"<fire>{shot}<bullet/></fire>")

    carried = small(inheriting(0))
    assert (carried.emitter_speed, carried.safe_spots.at_start) == (1, False)
    assert small(inheriting(0), emitter_speed=0).safe_spots.at_start
    assert small(inheriting(2)).emitter_speed == 0
    flown_off = inheriting(0).replace("</action>", wait(400) + ring() + "</action>")
    assert small(flown_off).verdict == "unknown"
    assert "Pass your game's `emitter_speed=`" in small(flown_off).detail


def test_one_turn_runs_each_phase_of_a_cycle_once():
    def phase(name, following):
        commands = f'{fire(name * 10)}{wait(5)}<actionRef label="p{following}"/>'
        return f'<action label="p{name}">{commands}</action>'

    text = document('<actionRef label="p1"/>', phase(1, 2) + phase(2, 3) + phase(3, 1))
    once = trace_pattern(one_turn(parse_pattern(text)), frames=100).shots.tolist()
    assert once == shots(text, frames=100)[:3]
    for finite in (repeat(5000, UP), repeat(50, UP + wait(2000)), wait(5000) + UP):
        assert one_turn(parse_pattern(document(finite))) is None
