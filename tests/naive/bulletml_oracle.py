"""libbulletml as an outside oracle, and the patterns that Debian's games ship."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

SAMPLES = Path("/usr/share/doc/libbulletml-dev/doc/sample")
GAMES = (
    *("noiz2sa", "rrootage", "parsec47", "tumiki-fighters"),
    *("torus-trooper", "val-and-rick", "mu-cade"),
)


class MissingError(Exception):
    """Says what is not installed."""


class OracleRun(NamedTuple):
    shots: np.ndarray  # rows of frame, direction, speed
    bullet_frames: int
    cpu_s: float


def debian_patterns():
    games = [Path("/usr/share/games", game) for game in GAMES]
    if absent := [f"{game.name}-data" for game in games if not game.is_dir()]:
        raise MissingError(f"needs the Debian packages {', '.join(absent)}")
    # Slim container images leave out /usr/share/doc, and with it the library's 18 samples.
    return sorted(path for folder in (*games, SAMPLES) for path in folder.rglob("*.xml"))


def build_oracle(folder):
    data = os.environ.get("PILOTLAB_TEST_DATA")
    source = Path(data or "").resolve().parent / "tools" / "bulletml_oracle.cpp"
    if not data or not source.is_file():
        raise MissingError("needs tools/bulletml_oracle.cpp beside the folder PILOTLAB_TEST_DATA")
    if not shutil.which("g++") or not Path("/usr/include/bulletml").is_dir():
        raise MissingError("needs g++ and libbulletml-dev")
    program = Path(folder, "oracle")
    subprocess.run(["g++", "-O2", source, "-lbulletml", "-o", program], check=True)
    return program


def run_oracle(program, path, frames, rank, rand):
    command = [program, path, str(frames), repr(rank), repr(rand)]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    shots = np.array(done.stdout.replace(",", " ").split()[3:], float).reshape(-1, 3)
    bullet_frames, cpu_s = done.stderr.split()
    return OracleRun(shots, int(bullet_frames), float(cpu_s))


def assert_same_shots(trace, expected, name=""):
    """The same frames, in the same order, and the same courses to the oracle's printed digits."""
    frames, directions, speeds = np.reshape(expected, (-1, 3)).T
    assert trace.shots["frame"].tolist() == frames.tolist(), name
    turns = (trace.shots["direction"] - directions + 180) % 360 - 180
    assert np.abs(turns).max(initial=0) < 1e-8, name
    assert np.abs(trace.shots["speed"] - speeds).max(initial=0) < 1e-8, name
