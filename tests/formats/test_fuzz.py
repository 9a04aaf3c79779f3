"""Edits of the typed and JSON samples: each is read, or refused in a short message."""

import random
import re
import shutil
from pathlib import Path

import pytest

from pilotlab.core.errors import InputError
from pilotlab.film.scene_file import load_scene
from pilotlab.film.schedule.priors import load_priors
from pilotlab.race.record.recording import open_race
from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.track.load import load_track
from pilotlab.race.track.maps.grid import read_grid
from pilotlab.race.train.config import load_config
from pilotlab.race.train.folder import load_checkpoint
from pilotlab.race.train.history import read_history
from pilotlab.race.train.track_options import saved_options
from pilotlab.shmup.bulletml.parser import load_pattern
from pilotlab.shmup.lab.playtest.log_file import read_log
from pilotlab.shmup.play.attach.protocol import parse
from pilotlab.shmup.world.load import load_level

V1 = Path(__file__).with_name("v1")
EDITS = 120
READERS = {
    "track.toml": load_track,
    "circuit.csv": load_track,
    "map.yaml": read_grid,
    "car.toml": load_car,
    "config.toml": load_config,
    "policy.json": load_policy,
    "training/checkpoint.json": lambda path: load_checkpoint(path.parent),
    "training/history.csv": lambda path: read_history(path.parent),
    "track-options.json": lambda path: saved_options(path.parent),
    "exchange-1.json": open_race,
    "exchange-2.json": open_race,
    "level.toml": load_level,
    "pattern.xml": load_pattern,
    "bullets.csv": read_log,
    "protocol.jsonl": lambda path: list(map(parse, path.read_bytes().splitlines())),
    "scene.toml": load_scene,
    "priors.json": load_priors,
}
# Those that say what a file is, and the names that the level gives its own parts.
NOT_KEYS = {"format", "version", "pilotlab", "drone", "turret", "swoop"}
TOKEN = re.compile(r'"[^"\n]*"|-?[\d.]+(?:e-?\d+)?|\w+|\[[^][]*\]|\S')
ODD = [
    *("0", "-1", "0.5", "1e-320", "1e308", "-1e999", "2147483648", "9" * 30, "9" * 5000),
    *("0x" + "f" * 5000, "nan", "inf", "true", "null", "1979-05-27", "[]", "[[]]", "{}", "[0]"),
    *('""', '"x"', '"\\u0000"', '"a\\nb"', f'"{"long" * 2000}"', "", ",", '"', "\0", "\n", "²"),
]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(V1, tmp_path / "v1")


@pytest.mark.parametrize("name", READERS)
def test_any_token_may_be_replaced(name, folder):
    path, dice, refusals = folder / name, random.Random(name), []
    text = re.sub(r'"hash": "\w+",', "", path.read_text())  # or it would refuse every edit
    tokens = list(TOKEN.finditer(text))
    for _ in range(EDITS):
        token, other = dice.choices(
            tokens, [4 if len(t[0]) > 1 or t[0].isdigit() else 1 for t in tokens], k=2
        )
        new = dice.choice([*ODD, *[other[0]] * 4])
        path.write_text(text[: token.start()] + new + text[token.end() :], encoding="utf-8")
        try:
            READERS[name](path)
        except InputError as error:
            refusals.append(str(error))
    assert len(max(refusals, key=len)) < 1000


@pytest.mark.parametrize(
    "name", [name for name in READERS if re.fullmatch(r"[\w-]+\.(toml|yaml|jsonl?)", name)]
)
def test_a_mistyped_key_suggests_the_right_one(name, folder):
    path, missed = folder / name, []
    text = re.sub(r'"provenance":{.*?},', "", path.read_text())  # which later versions may extend
    keys = {found[1]: found for found in re.finditer(r'\b([a-z_]{5,})(?="?:| =)', text)}
    for key, found in keys.items():
        if key in NOT_KEYS:
            continue
        path.write_text(text[: found.end()] + key[-1] + text[found.end() :])
        try:
            READERS[name](path)
            missed.append((key, "accepted"))
        except InputError as error:
            if f"did you mean '{key}'" not in str(error):
                missed.append((key, str(error)[-90:]))
    assert not missed, str(missed)
