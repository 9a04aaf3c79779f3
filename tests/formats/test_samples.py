"""Every release opens the samples of every format version whole, and names a newer one."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from pilotlab.blackbox import provenance
from pilotlab.blackbox.writer import write_recording
from pilotlab.core.errors import InputError
from pilotlab.film.scene_file import load_scene
from pilotlab.film.schedule.priors import load_priors
from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.track.load import load_track
from pilotlab.race.track.options import MapOptions
from pilotlab.race.train.config import load_config
from pilotlab.race.train.folder import load_checkpoint
from pilotlab.race.train.history import read_history
from pilotlab.race.train.job import Request
from pilotlab.race.train.run import train
from pilotlab.race.train.track_options import saved_options
from pilotlab.runs.recordings import export_recording, open_recording, verify_recording
from pilotlab.shmup.play.attach.protocol import parse
from pilotlab.shmup.world.load import load_level

V1, V2 = Path(__file__).with_name("v1"), Path(__file__).with_name("v2")


def test_typed_race_files():
    car, config = load_car(V1 / "car.toml"), load_config(V1 / "config.toml")
    assert (car.top_speed_mps, car.command_delay_ticks, car.mass_kg) == (20, 1, 1200)
    assert (config.ticks, config.mutation.start, len(config.sensors)) == (40_000, 0.3, 2)
    assert (
        load_track(V1 / "track.toml").content_hash()
        == open_recording(V1 / "race.mcap").log.track_hash
    )
    assert load_track(V1 / "circuit.csv").car == "gt"
    assert load_track(V1 / "map.yaml").car == "f1tenth"
    assert saved_options(V1) == MapOptions(start=(40, 16, 0), reverse=True)


@pytest.mark.parametrize(("samples", "version"), [(V1, 1), (V2, 2)])
def test_a_policy_keeps_its_hash(samples, version):
    stored = json.loads((samples / "policy.json").read_text())
    policy = load_policy(samples / "policy.json")
    assert (policy.content_hash(), policy.version) == (stored["hash"], version)


@pytest.mark.parametrize("samples", [V1, V2])
@pytest.mark.parametrize("config", [None, "config.toml"])
def test_a_training_folder_resumes_to_the_policy_that_its_own_release_reached(
    samples, config, tmp_path
):
    folder = shutil.copytree(samples / "training", tmp_path / "run")
    assert [row.generation for row in read_history(folder)] == [1, 2]
    assert len([load_policy(path) for path in folder.glob("champions/*")]) == 2
    request = Request(config=config and samples / config)
    result = train([load_track(V1 / "track.toml")], folder, request, resume=True)
    assert result.policy_hash == load_policy(samples).hash


def test_a_run_that_was_stopped_in_practice_resumes_with_its_critic_and_its_replay(tmp_path):
    folder = shutil.copytree(V2 / "training-traffic", tmp_path / "run")
    checkpoint, typed = load_checkpoint(folder), load_config(V2 / "config-traffic.toml")
    assert checkpoint.progress.practice
    assert len(checkpoint.config.traffic.replays) == 1
    assert checkpoint.config.traffic.pace == typed.traffic.pace == (0.3, 0.5)
    result = train([load_track(V1 / "track.toml")], folder, Request(), resume=True)
    stored = load_policy(V2 / "policy-traffic.json")
    assert (result.policy_hash, result.improved) == (stored.hash, True)
    assert (stored.version, stored.layout.steering_smoothing_s) == (2, 0.05)


def test_an_agents_drive_keeps_its_scan_its_target_speed_and_its_traffic():
    recording = open_recording(V2 / "race-agent.mcap")
    assert sum(sensor.kind == "ray" for sensor in recording.log.sensors) == 5
    assert recording.values["output_speed"] == (0, 1, 2, 3)
    assert recording.log.traffic.bodies == 1
    assert verify_recording(recording).identical


@pytest.mark.parametrize("name", ["race.mcap", "exchange-2.json"])
@pytest.mark.parametrize("samples", [V1, V2])
def test_a_race_recording_verifies_and_exports_all_that_it_held(samples, name, tmp_path):
    assert verify_recording(samples / name).identical
    export_recording(samples / name, tmp_path / "out.json")
    then, now = (
        json.loads(path.read_text())
        for path in (samples / "exchange-2.json", tmp_path / "out.json")
    )
    assert holds(now, then)


@pytest.mark.parametrize("name", ["race-traffic.mcap", "exchange-2-traffic.json"])
def test_a_race_in_traffic_verifies_and_exports_all_that_it_held(name, tmp_path):
    check = verify_recording(V2 / name)
    assert check.identical
    assert check.opponent_contacts
    export_recording(V2 / name, tmp_path / "out.json")
    paths = tmp_path / "out.json", V2 / "exchange-2-traffic.json"
    assert holds(*(json.loads(path.read_text()) for path in paths))


def test_a_drive_on_a_games_track_keeps_its_car_and_its_files_hash():
    recording = open_recording(V2 / "race-altd.mcap")
    assert (recording.log.track.car, len(recording.log.track.file_sha256)) == ("rally", 64)
    assert verify_recording(recording).identical


def test_poses_export_whole(tmp_path):
    export_recording(V1 / "exchange-1.json", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        rows = [
            {key: float(cell) for key, cell in row.items() if cell} for row in csv.DictReader(file)
        ]
    assert holds(rows, json.loads((V1 / "exchange-1.json").read_text())["frames"])


def holds(now, then):
    """A later release may add keys, and nothing else."""
    if isinstance(then, dict):
        return all(holds(now.get(key), value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize(
    ("name", "read", "noun"),
    [
        ("car.toml", load_car, "car"),
        ("config.toml", load_config, "config"),
        ("track.toml", load_track, "track"),
        ("level.toml", load_level, "level"),
        ("scene.toml", load_scene, "scene"),
    ],
)
def test_a_typed_file_may_state_its_format_and_a_newer_one_is_named(name, read, noun, tmp_path):
    path = shutil.copytree(V1, tmp_path / "v1") / name
    text = path.read_text().removeprefix("format = 1\n")
    path.write_text(f"format = 1\n{text}")
    assert read(path)
    path.write_text(f"novelty = 1\nformat = 2\n{text}")
    with pytest.raises(InputError, match=f"{name}: has {noun} format version 2; .* upgrade"):
        read(path)


@pytest.mark.parametrize(
    ("name", "read", "message"),
    [
        ("policy.json", load_policy, "has policy format version 9"),
        ("priors.json", load_priors, "has priors format version 9"),
        ("exchange-2.json", open_recording, "not 9; a newer pilotlab"),
        (
            "training/checkpoint.json",
            lambda path: load_checkpoint(path.parent),
            "has checkpoint format version 9",
        ),
    ],
)
def test_a_newer_json_file_is_named(name, read, message, tmp_path):
    path = tmp_path / Path(name).name
    path.write_text(
        json.dumps({"novelty": 1} | json.loads((V1 / name).read_text()) | {"version": 9})
    )
    with pytest.raises(InputError, match=message):
        read(path)


def test_a_newer_protocol_is_named():
    with pytest.raises(InputError, match="version: is 9"):
        parse(b'{"pilotlab": "hello", "version": 9, "novelty": 1}')


@pytest.mark.parametrize("world", ["race", "shmup", "film"])
def test_a_newer_recording_is_named(world, tmp_path, run_cli, monkeypatch):
    out, newer = tmp_path / "new.mcap", provenance.current_provenance(world, 1)
    newer = replace(newer, format_version=9, pilotlab="7.0")
    monkeypatch.setattr("pilotlab.blackbox.writer.current_provenance", lambda *_: newer)
    with write_recording(out, world=world, rules_version=1, header=newer, channels=[]):
        pass
    result = run_cli("verify", out)
    assert result.exit_code == 2
    assert "has format version 9, from pilotlab 7.0" in " ".join(result.stderr.split())


def test_an_open_road_and_its_options_open_whole():
    recording = open_recording(V2 / "race-open-road.mcap")
    assert (recording.log.track.finish, recording.log.summary.laps) == ((3, -1, 3, 1), 1)
    assert verify_recording(recording).identical
    assert saved_options(V2) == MapOptions(finish=(6, -3), via=((3, 0),), wall=((5, -6, 7, -6),))
