"""Our own NES shooter in Debian's Nestopia core."""

import hashlib
import subprocess

import numpy as np
import psutil
import pytest

import pilotlab
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.shmup import emulate_game, fly
from pilotlab.shmup.emulate.emulator import BUTTON_BITS
from pilotlab.shmup.emulate.game import EmulatedGame
from pilotlab.shmup.emulate.memory_map import load_map
from pilotlab.shmup.play.picture.scene import boxes

CORE = 'core = "nestopia"'
TELLTALE = """
from pathlib import Path
Path(__file__).with_name("ran").touch()
def describe(frame, ram, rom):
    pass
"""


def test_the_autopilot_outlives_an_idle_ship_and_its_picture_shows_what_it_saw(rocks):
    game = rocks("== 0", "== 2")  # over at the first hit
    idle = emulate_game(game, pilot="idle", seed=1, frames=400)
    assert (idle.outcome, idle.lives_lost, idle.score) == ("game_over", 1, 0)
    flight = emulate_game(game, seed=1, frames=400)
    assert (flight.outcome, flight.lives_lost) == ("playing", 0)
    assert flight.score > 0
    _, _, x, y, *_ = boxes(flight.recording.frame(300).observation)[0]
    # The NES shows a frame late and a line low, and Nestopia crops eight lines.
    rows, columns = np.nonzero(flight.recording.game_picture(301).min(axis=2) > 240)
    assert (columns.min() + 4, rows.min() + 4 + 7) == (x, y)


def test_it_verifies_and_resumes_with_its_map(rocks, run_cli, tmp_path):
    before = set(psutil.Process().children())
    game, whole, rest = rocks(), tmp_path / "whole.mcap", tmp_path / "rest.mcap"
    flown = run_cli("shmup", "emulate", game, "--frames", 130, "--out", whole, "--json").json
    words = "--from", whole, "--from-frame", 77, "--frames", 53, "--game", game, "--out", rest
    assert run_cli("shmup", "play", *words, "--json").json["state_hash"] == flown["state_hash"]
    for path in (whole, rest):
        result = run_cli("verify", path, "--game", game, "--json").json
        assert (result["identical"], result["game_rerun"], result["pilot_rerun"]) == (True,) * 3
    assert set(psutil.Process().children()) <= before


def test_a_recording_alone_never_runs_a_hook_or_a_core(rocks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = rocks(hook=TELLTALE).rename("riverraid")  # named as a bundled map is
    emulate_game(game, out="run.mcap", frames=5)
    (tmp_path / "ran").unlink()
    monkeypatch.setattr(subprocess, "Popen", None)
    result = pilotlab.verify("run.mcap")
    assert (result.identical, result.game_rerun, result.pilot_rerun) == (True, False, True)
    assert "`game=`" in " ".join(result.notes)
    with pytest.raises(UnavailableError, match="give the memory map 'riverraid'"):
        fly(from_recording="run.mcap")
    pilotlab.export("run.mcap", "run.gif", size=(160, 120))
    assert not (tmp_path / "ran").exists()


def test_another_map_or_rom_than_the_recorded_one_is_refused(rocks, rocks_rom, tmp_path):
    recording = emulate_game(rocks(), pilot="idle", frames=2).recording
    with pytest.raises(InputError, match="not the map that the recording was flown with"):
        pilotlab.verify(recording, game=rocks("count = 12", "count = 11"))
    (tmp_path / "nes_rocks.nes").write_bytes(rocks_rom[:-1] + b"\1")
    with pytest.raises(InputError, match="is not the recording's ROM"):
        pilotlab.verify(recording, game=rocks())


def test_a_checkpoint_is_the_cores_save_state_and_can_start_a_map(rocks, rocks_rom, tmp_path):
    recording = emulate_game(rocks(), pilot="idle", frames=53).recording
    state = recording.checkpoint(50).game
    assert not any(rocks_rom[start : start + 16] in state for start in range(16, 400))
    (tmp_path / "fifty.state").write_bytes(state)
    game = rocks("presses = ", 'state = "fifty.state"\n# ')
    first = emulate_game(game, pilot="idle", frames=1).recording.frame(0)
    assert np.array_equal(*(boxes(f.observation)[:, 2:4] for f in (first, recording.frame(51))))


def test_a_state_that_holds_some_of_the_rom_is_left_out(rocks, rocks_rom, monkeypatch):
    game = EmulatedGame(load_map(rocks()), 0)
    monkeypatch.setattr(game._emulator, "save_state", lambda: b"state" + rocks_rom[101:180])
    assert game.snapshot() is None


def test_a_stop_file_ends_the_run_whole_and_releases_the_buttons(rocks, tmp_path, monkeypatch):
    from pilotlab.shmup.emulate.libretro import Libretro

    stop, held, step = tmp_path / "stop", [], Libretro.step
    monkeypatch.setattr(Libretro, "step", lambda self, bits: held.append(bits) or step(self, bits))
    flight = emulate_game(
        rocks(), pilot="reflex", stop_file=stop, on_frame=lambda done: done == 7 and stop.touch()
    )
    assert (flight.frames, flight.outcome, flight.recording.cut) == (7, "playing", False)
    assert (held[-2] & BUTTON_BITS["b"], held[-1]) == (1, 0)
    with pytest.raises(InputError, match="already exists, and would stop the run"):
        emulate_game(rocks(), stop_file=stop)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (CORE, 'core = "nestopa"', "emulator.core: no core called 'nestopa'"),
        (CORE, 'core = "cores/nes.so"', "emulator.core: there is no file"),
        (CORE, 'core = "nes_rocks.nes"', "emulator.core: nes_rocks.nes is not a libretro core"),
        (CORE, 'ale = "pong"', "give either `ale`, or a `core`"),
        (CORE, f'{CORE}\nsha256 = "{"0" * 64}"', "is not the ROM that this map was made for"),
        (CORE, f'{CORE}\noptions = {{nestopia_palete = "raw"}}', "did you mean 'nestopia_palette'"),
        (CORE, f'{CORE}\noptions = {{nestopia_palette = "rw"}}', "did you mean 'raw'"),
        ("nes_rocks.nes", "rocks.toml", "cannot load rocks.toml; it takes .nes"),
        ("nes_rocks.nes", "gone.nes", "gone.nes: cannot be read"),
        ("presses = ", 'state = "rocks.toml"\n# ', "start.state: is not a save state"),
        ("u8(0x14)", "u8(0x814)", "ship.x: the address 0x814 is outside the RAM"),
        ("health", "helth", "bodies[0]: unknown key 'helth'; did you mean 'health'?"),
        ("speed = 2", "sped = 2", "hello, ship: unknown key 'sped'"),
        ("w = 8\n", 'w = "-u8(0x11)"\n', "frame 0, bodies[0].w: expected `float` >= 0"),
        ("== 0", "== 3", "the game is over before its first frame"),
    ],
)
def test_a_wrong_core_rom_or_map_is_named(old, new, said, rocks, run_cli, tmp_path):
    result = run_cli("shmup", "emulate", rocks(old, new), "--out", tmp_path / "run.mcap")
    assert result.exit_code == 2
    assert said in " ".join(result.stderr.split())
    assert not (tmp_path / "run.mcap").exists()


def test_the_right_checksum_is_accepted_in_capitals(rocks, rocks_rom):
    game = rocks(CORE, f'{CORE}\nsha256 = "{hashlib.sha256(rocks_rom).hexdigest().upper()}"')
    assert emulate_game(game, pilot="idle", frames=1).frames == 1


def test_a_core_that_dies_is_reported_and_the_frames_so_far_stay(rocks, tmp_path):
    before = psutil.Process().children()

    def kill_the_core(done):
        if done == 3:
            (core,) = set(psutil.Process().children()) - set(before)
            core.kill()

    with pytest.raises(UnavailableError, match=r"the core nestopia_libretro\.so crashed"):
        emulate_game(rocks(), out=tmp_path / "run.mcap", pilot="idle", on_frame=kill_the_core)
    assert pilotlab.open(tmp_path / "run.mcap").last_frame == 2
