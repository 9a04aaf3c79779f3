"""Whole commands, with their start-up. Each is one Python call, which is thereby timed too."""

import shlex
import subprocess
import sys
from pathlib import Path
from string import Formatter
from typing import NamedTuple

from benchmarks.entries.inputs import Inputs

# A small process in between, since a child's peak memory starts at its parent's size.
_METER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
_RAIN = shlex.join([sys.executable, str(Path(__file__).parents[2] / "examples/attach_rain.py")])


class Command(NamedTuple):
    """In `words`, `{n}` is one of the `counts`, and another name an input or a command's `out`."""

    name: str
    call: str  # of the Python API
    sizes: str
    words: str
    counts: tuple = ()
    out: str | None = None
    status: int = 0


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


class FailedError(Exception):
    """As when a release does not have the command."""


def _exports(kind, source, sizes, suffixes):
    for suffix in suffixes:
        words = f"export {{{source}}}"
        yield Command(f"export {kind} {suffix}", "export", sizes, words, out=f"{kind}.{suffix}")


_SAMPLES, _FLIGHTS, _FILMS = "600, 30,000 samples", "1, 5 levels", "640x360, 1920x1080"
_KM, _BULLETS = "2, 20 km", "100, 1,000 bullets"
# fmt: off
COMMANDS = [
    Command("--version", "", "", "--version"),
    Command("race generate", "race.generate", "1, 20 tracks",
            "race generate --seed {seed} {n}", ("", "--count 20"), "tiles.toml"),
    Command("race generate --scale", "race.generate", "1, 10 circuits",
            "race generate --seed {seed} --scale small --count {n}", (1, 10), "free.csv"),
    Command("race track, circuit", "race.survey", _KM, "race track {circuit}", out="circuit.png"),
    Command("race track, map", "race.survey", "60, 600 m", "race track {map}", out="survey.png"),
    Command("race train", "race.evolve", "2 km and 1 M ticks, 20 km and 10 M",
            "race train {circuit} --seed {seed} --ticks {n}", (10**6, 10**7), "run"),
    Command("race train, 1,001 tracks", "race.evolve", "",
            "race train --out refused" + " meadow" * 1001, status=2),
    Command("race record", "race.drive", _SAMPLES, "race record {circuit} gt {n}",
            ("--seconds 60", "--seconds 500 --every 1"), "drive.mcap"),
    Command("race record, short", "race.drive", "3, 12 s",
            "race record {circuit} gt --seconds {n}", (3, 12), "clip.mcap"),
    Command("race record, model car", "race.drive", "30 s, 2 minutes",
            "race record {model_circuit} f1tenth --every 1 --seconds {n}", (30, 120), "model.mcap"),
    Command("race record, traffic", "race.drive", "2, 16 bodies",
            "race record {model_circuit} f1tenth --opponents {n} --obstacles {n} --seconds 30",
            (1, 8), "traffic.mcap"),
    Command("race record, open road", "race.drive", "40, 400 m",
            "race record {road} f1tenth", out="trip.mcap"),
    Command("race evaluate", "race.evaluate", _KM, "race evaluate gt {circuit}"),
    Command("race route", "race.plan", _KM, "race route {circuit}", out="route.csv"),
    Command("race route --line racing", "race.plan", _KM,
            "race route {circuit} --line racing", out="racing.csv"),
    Command("race route --line fastest", "race.plan", "60, 600 m",
            "race route {model_circuit} --line fastest", out="fastest.csv"),
    Command("race deploy", "race.deploy_policy", "", "race deploy f1tenth", out="car"),
    Command("race export-policy", "race.export_policy", "network, with scan",
            "race export-policy f1tenth {n}", ("", "--scan"), "policy.onnx"),
    Command("export race mcap", "export", "30 s, 2 minutes", "export {model}", out="bag.mcap"),
    Command("race import", "race.import_bag", "30 s, 2 minutes",
            "race import {bag} --track {model_circuit}", out="log.mcap"),
    Command("race identify", "race.identify_car", "30 s, 2 minutes",
            "race identify {log}", out="fitted.toml"),
    Command("verify race", "verify", _SAMPLES, "verify {drive}"),
    Command("verify traffic", "verify", "2, 16 bodies", "verify {traffic}"),
    *_exports("race", "drive", _SAMPLES, ("csv", "json")),
    *_exports("race", "clip", "3, 12 s", ("mp4", "gif")),
    Command("export generations mp4", "export", _KM,
            "export {run} --speed {n}", (20, 100), "generations.mp4"),
    Command("shmup generate", "shmup.generate_level", "",
            "shmup generate --seed {seed}", out="level.toml"),
    Command("shmup play", "shmup.fly", _FLIGHTS,
            "shmup play {n}", ("{level}", "{level} " * 5), "flight.mcap"),
    Command("shmup play, short", "shmup.fly", "50, 300 frames",
            "shmup play {level} --frames {n}", (50, 300), "sortie.mcap"),
    Command("shmup compare", "shmup.compare_recording", "500, 4,000 frames",
            "shmup compare {flight} --to-frame {n}", (500, 4000), "comparison"),
    Command("shmup profile", "shmup.profile_recording", "500, 4,000 frames",
            "shmup profile {flight} --to-frame {n}", (500, 4000)),
    Command("shmup trace", "shmup.trace_pattern", _BULLETS,
            "shmup trace {pattern}", out="shots.csv"),
    Command("shmup playtest", "shmup.playtest_patterns", _BULLETS,
            "shmup playtest {pattern} --frames 600", out="report"),
    Command("shmup attach", "shmup.attach_game", "300, 3,000 frames",
            "shmup attach --frames {n} --out rain.mcap --force -- " + _RAIN, (300, 3000)),
    Command("shmup emulate", "shmup.emulate_game", "200, 2,000 frames",
            "shmup emulate riverraid --seed {seed} --frames {n}", (200, 2000), "emulated.mcap"),
    Command("verify shmup", "verify", _FLIGHTS, "verify {flight}"),
    *_exports("shmup", "flight", _FLIGHTS, ("csv", "json")),
    *_exports("shmup", "sortie", "50, 300 frames", ("mp4",)),
    Command("film render", "film.render_film", _FILMS, "film render {scene}", out="pictures"),
    Command("film render, grid", "film.render_film", "64³ at 320x180, 192³ at 640x360",
            "film render {grid_scene}", out="haze"),
    Command("film render, mesh", "film.render_film", "5,000, 500,000 triangles",
            "film render {mesh_scene}", out="hills"),
    Command("film render, drive", "film_recording", "320x180, 960x540",
            "film render {clip} --frames 2 --size {n}", ("320x180", "960x540"), "onboard"),
    Command("film schlieren", "film.render_schlieren", "64³, 192³",
            "film schlieren {volume} --spacing 0.001", out="air"),
    Command("verify film", "verify", _FILMS, "verify {pictures}"),
    *_exports("film", "pictures", _FILMS, ("json", "mp4")),
]
# These run only when they are named: one takes long, and the other needs a GPU.
ON_REQUEST = [
    Command("demo", "demo", "", "demo --no-view", out="demo"),
    Command("race check-gpu", "race.check_gpu", "", "race check-gpu"),
]
# fmt: on
_MAKERS = {Path(each.out).stem: each for each in reversed(COMMANDS) if each.out}


class Files(Inputs):
    """The inputs, and what commands make of them: `files.drive` is the `out` of `race record`."""

    def __getattr__(self, name: str) -> Path:
        if name not in _MAKERS:
            raise AttributeError(name)
        path = self.folder / _MAKERS[name].out
        if not path.exists():
            self.execute(_MAKERS[name])
        return path

    def execute(self, command: Command) -> Cost:
        text = command.words.replace("{n}", str(self.pick(*command.counts or ("", ""))))
        names = {name for _, name, _, _ in Formatter().parse(text) if name}
        words = shlex.split(text.format(**{n: shlex.quote(str(getattr(self, n))) for n in names}))
        words += ["--out", command.out, "--force"] if command.out else []
        meter = [sys.executable, "-c", _METER, sys.executable, "-m", "pilotlab", *words]
        done = subprocess.run(meter, cwd=self.folder, capture_output=True, text=True)
        status, cpu_s, peak = done.stdout.split()
        if int(status) != command.status:
            raise FailedError(f"{command.name}: {done.stderr.strip()[-400:]}")
        return Cost(float(cpu_s), megabytes(int(peak)))


def megabytes(max_rss: int) -> float:
    return max_rss / (1e6 if sys.platform == "darwin" else 1e3)
