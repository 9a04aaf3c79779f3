"""The docs' examples run in order, page by page; a command with less work than it asks for."""

import json
import re
import shlex
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from pilotlab.race.record.recorder import record_drive
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.track.generate import generate_track
from pilotlab.race.track.load import load_track
from pilotlab.race.train.job import Request
from pilotlab.race.train.run import train
from pilotlab.runs.recordings import export_recording
from pilotlab.shmup.bulletml.parser import load_pattern
from pilotlab.shmup.play.campaign import play_levels
from tests.race.identify.test_identify import logged
from tests.race.record.altd_replays import replay, save_ring
from tests.race.route.halls import write_hall

ROOT = Path(__file__).parents[1]

# Appended to a command that starts so; the last of an option given twice counts.
SHORTER = {
    "race train": "--ticks 100000",
    "race record": "--seconds 2",
    "race record .*--out rival": "--seconds 10",  # a replay has to reach its starting place
    "race generate .*--count": "--count 1",
    "shmup play ": "--frames 60",
    "shmup compare .*--to-frame": "--to-frame 50",
    "shmup emulate": "--frames 60",
    "shmup attach": "--frames 30",
    "shmup playtest": "--tries 1",
    "shmup playtest pincer": "--frames 120",
    r"film render (runs/|\S+\.mcap)": "--size 32x18 --start 0 --seconds 0.1",
    r"film render \w+ ": "--size 32x18 --frames 2",
    r"export .*\.(mp4|gif)": "--size 320x180 --speed 50",
    "view": "--no-browser",
}
NEEDS_A_GPU_OR_RAY = re.compile("check-gpu|--device cuda|--ray")  # tests/race/train has those


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks_of(page):
    """A fragment that cannot run by itself is fenced as `py`."""
    return re.findall("```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands_in(block):
    lines = block.replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("pilotlab ")]


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """What the docs take a user to have."""
    folder = tmp_path_factory.mktemp("user")
    for seed, name in enumerate(["Spa.csv", "Monza.csv", "track.csv", "tracks/one.toml"]):
        generate_track(seed, folder / name)
    write_hall(folder, seed=0, cones=0)
    (folder / "replay.json").write_text(json.dumps(replay(save_ring(folder / "mine.track"))))
    meadow = load_track("meadow")
    train([meadow], folder / "runs/meadow", Request(ticks=300_000))
    record_drive(meadow, load_policy("gt"), folder / "lap.mcap", seconds=2)
    record_drive(
        load_track(folder / "track.csv"), load_policy("gt"), folder / "own.mcap", seconds=1
    )
    export_recording(folder / "own.mcap", folder / "poses.json")
    export_recording(logged(seconds=20), folder / "monday/monday_0.mcap")
    play_levels(["shallows"], folder / "flight.mcap", frames=60)
    for name in ("patterns", "steps"):
        (folder / name).mkdir()
    (folder / "patterns/lotus.xml").write_text(load_pattern("lotus").text)
    bell = np.exp(-(np.linspace(-2, 2, 12) ** 2))
    blob = np.einsum("i,j,k", bell, bell, bell)
    np.save(folder / "density.npy", 1.2 - 0.1 * blob)
    for step in range(2):
        np.save(folder / f"steps/{step}.npy", 1 + 1e-5 * step * blob)
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


def shortened(words):
    ours = words.index("--") if "--" in words else len(words)
    extra = [more for start, more in SHORTER.items() if re.match(start, " ".join(words))]
    child = [sys.executable if word == "python" else word for word in words[ours:]]
    expanded = [name for word in words[:ours] for name in expand(word)]
    return [*expanded, *" ".join(extra).split(), *child]


def expand(word):
    return sorted(map(str, Path().glob(word))) if "*" in word else [word]


@pytest.mark.parametrize("page", [*filter(blocks_of, PAGES)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, users_files, run_cli, tmp_path, monkeypatch):
    shutil.copytree(users_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pilotlab.inspector.launch.wait_for_interrupt", lambda: None)
    names = {}
    for language, block in blocks_of(page):
        if language == "python":
            exec(block, names)
        else:
            run_commands(block, run_cli, users_files)


def run_commands(block, run_cli, users_files):
    for words in commands_in(block):
        line = " ".join(words)
        if NEEDS_A_GPU_OR_RAY.search(line) or ("mega_wing" in line and not find_spec("pyxel")):
            words = [*words[:2], "--help"]
            options = run_cli(*words).stdout
            assert all(name in options for name in re.findall(r"--\w+", line.split(" -- ")[0]))
            continue
        if "--out" in words and (users_files / words[words.index("--out") + 1]).exists():
            words.insert(words.index("--out"), "--force")
        result = run_cli(*shortened(words))
        assert result.exit_code == 0, f"pilotlab {line}\n{result.stderr}"
