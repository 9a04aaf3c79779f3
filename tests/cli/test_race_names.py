"""Files named in any script or encoding, through the race commands."""

import os
import sys

import numpy as np
import pytest

from pilotlab.core.picture import Canvas
from tests.race.track.halls import drawn, save
from tests.race.track.test_buildings import corridors

NAME = "赛道 مضمار 🏁 \U0010fffd" + os.fsdecode(b"\xff") * (sys.platform == "linux")


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
def test_an_open_road_of_any_name_goes_through_the_commands(run_cli, tmp_path, caplog):
    folder = tmp_path / NAME
    folder.mkdir()
    track = save(folder, drawn(corridors([(-1, 0), (6, 0), (6, -8)]))).rename(
        folder / f"{NAME}.yaml"
    )
    (folder / "hall.pgm").rename(folder / f"{NAME}.pgm")

    def run(*args):
        done = run_cli(*args, "--json")
        assert done.exit_code == 0, done.stderr
        return done.json

    def out(suffix):
        return "--out", folder / f"{NAME}{suffix}"

    options = "--finish=6,-3", "--via=3,0", "--wall=5,-6,7,-6"
    found = run("race", "track", track, *options, *out(".png"))
    assert found["picture"] == str(folder / f"{NAME}.png")
    assert found["name"] == NAME.replace("\udcff", r"\xff")
    run("race", "train", track, *options, "--ticks=1e5", "--threads=1", *out(""))
    # The run's folder remembers the options.
    assert run("race", "record", track, folder / NAME, *out(".mcap"))["laps"] == 1
    assert run("verify", folder / f"{NAME}.mcap")["identical"]
    run("export", folder / f"{NAME}.mcap", "--fps=1", "--size=320x180", *out(".gif"))
    assert run("race", "route", track, *options, *out(".csv"))["length_m"] == pytest.approx(
        8.5, abs=1
    )
    assert b"Uses the picture" in caplog.text.encode()  # as a log file would have to


def test_a_letter_that_our_font_lacks_is_drawn_in_another_or_as_a_question_mark():
    def ink(text):
        canvas = Canvas((80, 40))
        canvas.text(2, 30, text, 30)
        return canvas.rgba.copy()

    assert np.array_equal(ink("a\U0010fffd"), ink("a?"))
    assert not any(np.array_equal(ink("Ж"), ink(other)) for other in "?Ω")
