"""A memory map with its hook, and recordings of our own NES shooter that were flown with it."""

from pathlib import Path

import numpy as np
import pytest

from pilotlab.runs.recordings import export_recording, open_recording
from pilotlab.shmup.emulate.emulator import Moment
from pilotlab.shmup.emulate.memory_map import load_map
from pilotlab.shmup.emulate.translator import Translator
from pilotlab.shmup.play.screens import earlier_commands
from tests.formats.test_shmup_samples import assert_opens_whole

SAMPLES = Path(__file__).with_name("emulated-v1")


def test_the_map_is_the_recorded_one_and_reads_as_it_did():
    found = load_map(SAMPLES / "map.toml")
    assert found.sha256 == open_recording(SAMPLES / "whole.mcap").header.game.map_sha256
    frame = Translator(found, b"").message(Moment(bytes(range(256)), None))
    assert (frame["ship"], frame["score"]) == ({"x": 24, "y": 25, "lives": 17}, 0x1312)
    assert frame["bodies"][0] == {"id": "0:1", "x": 37, "y": 53, "w": 8, "h": 8, "health": 1}
    assert frame["terrain"]["rows"] == ["#."]


@pytest.mark.parametrize(("name", "frames"), [("whole", 53), ("continued", 4)])
def test_a_recording_opens_whole_without_its_rom(name, frames, tmp_path):
    assert_opens_whole(SAMPLES / f"{name}.mcap", frames, tmp_path)
    export_recording(SAMPLES / f"{name}.mcap", tmp_path / "out.gif")


def test_the_continued_one_has_the_earlier_inputs_and_the_same_pictures():
    whole, rest = (open_recording(SAMPLES / f"{name}.mcap") for name in ("whole", "continued"))
    assert earlier_commands(rest.header.game) == [each.command for each in whole.messages[:48]]
    assert len(np.unique(whole.game_picture(51).reshape(-1, 3), axis=0)) == 4
    assert np.array_equal(rest.game_picture(51), whole.game_picture(51))
