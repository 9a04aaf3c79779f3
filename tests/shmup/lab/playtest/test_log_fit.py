"""A log is tested in its field, or refused with the options that put it there."""

import math
import re
from ast import literal_eval
from functools import partial

import pytest

from pilotlab.shmup.lab.playtest import length
from tests.shmup.lab.playtest.walls import closed_wall, log_text


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr(length, "_SEQUEL_WORK", 10**6)


def burst(x, y, frames=200):
    turns = list(enumerate(math.tau * n / 12 for n in range(12)))
    return [
        (f, n, round(x + 4 * f * math.sin(turn), 2), round(y + 4 * f * math.cos(turn), 2), 3)
        for f in range(frames)
        for n, turn in turns
    ]


@pytest.mark.parametrize(
    "rows",
    [
        closed_wall(place=lambda x, y: (x - 160, y - 240)),
        closed_wall(place=lambda x, y: (x + 500, y)),
        closed_wall(640, 720),
        closed_wall(240, 320),
        closed_wall(place=lambda x, y: (x / 32, y / 32), radius=0.2),
        closed_wall(place=lambda x, y: (x / 32 - 5, y / 32 - 7.5), radius=0.2),
        closed_wall(place=lambda x, y: (x * 256, y * 256), radius=1536),
    ],
    ids=["centred", "shifted", "larger", "smaller", "metres", "centred metres", "subpixels"],
)
def test_a_wall_in_other_coordinates_is_refused_and_the_advice_finds_it_impossible(judge, rows):
    refused = judge(log_text(rows))
    assert refused.verdict == "error"
    assert "field of 320 x 480" in refused.detail
    advice = re.search(r"pass (.*?)(, or|\. A log)", refused.detail)[1]
    options = {key: literal_eval(value) for key, value in re.findall(r"`(\w+)=(.*?)`", advice)}
    assert judge(log_text(rows), **options).verdict == "impossible"


def test_origin_scale_and_direction_give_the_same_result_as_pixels(judge):
    def gapped(**how):
        return log_text(row for row in closed_wall(**how) if row[1] not in (9, 10, 11))

    def facts(result):
        return result.verdict, result.difficulty, result.moments

    plain = facts(judge(gapped()))
    assert plain[0] == "survivable"
    assert facts(judge(gapped(place=lambda x, y: (x, 480 - y)), y_up=True)) == plain
    units = gapped(place=lambda x, y: ((x - 160) / 16, (240 - y) / 16), radius=6 / 16)
    assert facts(judge(units, log_origin="center", log_scale=16, y_up=True)) == plain


def test_a_burst_from_the_origin_is_refused_and_one_that_flies_far_out_is_not(judge):
    assert "`log_origin=" in judge(log_text(burst(0, 0, 50))).detail
    assert "do not fit" in judge(log_text(closed_wall(place=lambda x, y: (x, -y)))).detail
    assert judge(log_text(burst(160, 100))).verdict == "survivable"


def test_a_log_that_stops_before_its_wall_arrives_is_no_pass(judge):
    early = closed_wall(frames=20)
    for result in (judge(log_text(early)), judge(log_text(closed_wall()), frames=20)):
        assert (result.verdict, result.ending) == ("unknown", "cut_short")
    assert judge(log_text(row for row in early if row[1] > 22)).verdict == "survivable"


def test_a_log_of_harmless_bullets_is_refused(judge):
    assert "every radius is 0" in judge(log_text(closed_wall(radius=0))).detail


LATER = [(60, "last", 8, 8, 3)]  # the log goes on after its wall has gone


@pytest.mark.parametrize(
    ("width", "height", "rows", "options"),
    [
        (256, 480, closed_wall(256, 480), {}),
        (320, 240, closed_wall(320, 240) + LATER, {}),
        (
            240,
            320,
            closed_wall(240, 320, place=lambda x, y: (x - 120, y - 160)) + LATER,
            {"log_origin": "center"},
        ),
    ],
    ids=["narrower", "lower", "centred"],
)
def test_hiding_outside_a_smaller_field_is_no_pass(judge, width, height, rows, options):
    result = judge(log_text(rows), **options)
    assert result.verdict == "unknown"
    assert f"in a field of {width} x {height}" in result.detail
    assert judge(log_text(rows), field=(width, height), **options).verdict == "impossible"
    assert judge(log_text(rows), field=(320, 480), **options).verdict == "survivable"


def test_a_rising_wall_passes_only_once_the_direction_of_y_is_known(judge):
    wall = closed_wall(height=300, place=lambda x, y: (x, 300 - y))
    rising = partial(judge, log_text(wall + LATER), field=(320, 480))
    assert "if its y points up" in rising().detail
    verdicts = [rising(y_up=y_up).verdict for y_up in (None, True, False)]
    assert verdicts == ["unknown", "impossible", "survivable"]


def test_a_wall_is_deadly_however_fast_or_slow(judge):
    fast = closed_wall(frames=7, place=lambda x, y: (x, y * 40 / 6))
    assert judge(log_text(fast)).verdict == "impossible"
    slow = judge(log_text(closed_wall(place=lambda x, y: (x, y / 60))))
    assert (slow.verdict, slow.ending) == ("unknown", "cut_short")
