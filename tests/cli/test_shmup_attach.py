"""Games as child processes: those of the docs and examples, and some that misbehave."""

import importlib.util
import json
import re
import shutil
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from pilotlab.shmup.play.attach import child
from pilotlab.shmup.play.recording import open_shmup
from tests.shmup.play.attach.messages import frame, hello

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/attach.md").read_text(encoding="utf-8")
RAIN, IN_PROCESS = re.findall("```py(?:thon)?\n(.*?)```", PAGE, re.DOTALL)

THREE_FRAMES = f"""
import os, pathlib, sys, time
pathlib.Path("pid").write_text(str(os.getpid()))
FRAME = {json.dumps(frame())!r}
print({json.dumps(hello())!r})
for _ in range(3):
    print(FRAME, flush=True)
    input()
"""
LAST_INPUT = "\npathlib.Path('last').write_text(input())"


@pytest.fixture
def attach(run_cli, tmp_path, monkeypatch):
    """However slow a game is, it has time to leave, and is never late before it `stalls`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(child, "_PARTING_S", 60)
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() * Path("stalls").exists())

    def run(game, *options):
        if "--timeout" in options:
            monkeypatch.setattr(child, "time", clock)
        command = [sys.executable, "-S", "-c", game] if isinstance(game, str) else game
        return run_cli("shmup", "attach", "--out", "run.mcap", *options, "--", *command)

    return run


def was_released():
    last = json.loads(Path("last").read_text())
    return [name for name, value in last.items() if value is True] == ["stop"]


def test_the_example_of_the_docs(attach, run_cli):
    assert attach(RAIN, "--pilot", "idle", "--json").json["outcome"] == "game_over"
    assert "already exists" in attach(RAIN).stderr
    result = attach(RAIN, "--json", "--force", "--horizon", 30).json
    assert (result["cleared"], result["frames"], result["lives_lost"]) == (True, 600, 0)
    header = open_shmup("run.mcap").header
    assert (header.game.title, header.pilot.planner.horizon) == ("Rain", 30)
    assert run_cli("verify", "run.mcap", "--json").json["identical"]
    assert run_cli("export", "run.mcap", "--out", "run.json").exit_code == 0
    compared = run_cli("shmup", "compare", "run.mcap", "--out", "compared", "--json").json
    assert (compared["decisions"], compared["changed_actions"]) == (600, 0)


def test_the_python_example_of_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(IN_PROCESS, {})
    ships = [message.ship for message in open_shmup("run.mcap").messages]
    assert min(abs(ship.x_px - 100 + 1j * (ship.y_px - 3 * n)) for n, ship in enumerate(ships)) > 24


def test_other_lines_are_logged_and_skipped(attach):
    noise = r"""
sys.stdout.buffer.write(b'\xef\xbb\xbf[red]Engine \xff\x1b\r\n\n{"level": "info"}\nLoading...')
sys.stdout.buffer.write(FRAME.encode() + b'\r\n')
sys.stdout.flush()"""
    result = attach(THREE_FRAMES + noise + LAST_INPUT, "--frames", 3, "--json")
    assert result.json["frames"] == 3
    lines = [line for line in result.stderr.splitlines() if line.startswith("game: ")]
    assert lines == ["game: [red]Engine \ufffd\\x1b", 'game: {"level": "info"}', "game: Loading..."]
    assert was_released()
    assert not open_shmup("run.mcap").cut


@pytest.mark.parametrize(
    ("then", "status", "words"),
    [
        ("sys.exit(3)", 1, 'exited with status 3 before its frame 3, and sent no "end"'),
        ("open('stalls', 'w')" + LAST_INPUT, 1, "sent no frame 3 within 1.5 s"),
        ("print(FRAME[:-1], flush=True)" + LAST_INPUT, 2, "frame 3: the message is not valid JSON"),
        ("print('x' * 9_000_000, flush=True)" + LAST_INPUT, 2, "a line is longer than 8 MiB"),
    ],
    ids=["dies", "stalls", "bad", "long"],
)
def test_a_failure_keeps_the_recording_and_releases_the_input(attach, then, status, words):
    result = attach(THREE_FRAMES + then, "--pilot", "reflex", "--timeout", 1.5)
    assert (result.exit_code, result.stdout) == (status, "")
    assert words in result.stderr
    assert "run.mcap holds the frames so far" in result.stderr
    assert open_shmup("run.mcap").last_frame == 2
    assert LAST_INPUT not in then or was_released()


def test_a_game_that_never_listens_is_ended(attach, monkeypatch):
    monkeypatch.setattr(child, "_PARTING_S", 0.1)
    result = attach(THREE_FRAMES + "while True: print(FRAME)", "--pilot", "idle", "--timeout", 1.5)
    assert result.exit_code == 1
    assert "has not read its inputs" in result.stderr
    assert not psutil.pid_exists(int(Path("pid").read_text()))


def test_a_missing_program_leaves_no_file(attach):
    result = attach(["no-such-game"])
    assert result.exit_code == 2
    assert "no-such-game: cannot be started" in result.stderr
    assert not Path("run.mcap").exists()


@pytest.mark.skipif(not importlib.util.find_spec("pyxel"), reason="Pyxel is not installed")
def test_mega_wing(attach):
    adapter = ROOT / "examples/attach_mega_wing.py"
    assert len(adapter.read_text().splitlines()) < 100
    game = [sys.executable, adapter]
    assert attach(game, "--pilot", "idle", "--json").json["outcome"] == "game_over"
    result = attach(game, "--frames", 500, "--json", "--force").json
    assert (result["outcome"], result["frames"]) == ("playing", 500)
    assert result["score"] > 0


@pytest.mark.skipif(not shutil.which("godot3-server"), reason="godot3-server is not installed")
def test_godot(attach):
    game = ["godot3-server", "--fixed-fps", "60", "-s", ROOT / "examples/attach_godot.gd"]
    idle = attach(game, "--pilot", "idle", "--json")
    assert (idle.json["outcome"], idle.json["lives_lost"]) == ("game_over", 3)
    assert "game: Godot Engine" in idle.stderr
    result = attach(game, "--frames", 200, "--json", "--force").json
    assert (result["frames"], result["lives_lost"]) == (200, 0)


def test_the_guide_shows_the_example_game_as_it_is():
    assert (ROOT / "examples/attach_rain.py").read_text(encoding="utf-8").endswith(RAIN)
