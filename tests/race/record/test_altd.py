import csv
import json
import math
from functools import reduce
from operator import getitem

import numpy as np
import pytest

import pilotlab
from pilotlab import race
from pilotlab.core.errors import InputError, UnavailableError
from tests.race.record.altd_replays import LAP_S, RADIUS, RING, replay, save_ring
from tests.race.track.altd_files import SAMPLER, save_track

GONE = object()


@pytest.fixture
def ring(tmp_path):
    return save_ring(tmp_path / "ring.track")


def saved(document, folder):
    path = folder / "replay.json"
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize("version", [1, 2])
def test_the_motion_is_in_the_tracks_metres_with_y_up(ring, version):
    recording = pilotlab.open(saved(replay(ring, version), ring.parent))
    assert recording.log.track == race.load_track(ring)
    columns = recording.columns
    assert columns["tick"][[0, 1, -2, -1]].tolist() == [1, 6, 600, 602]
    assert columns["time_s"] == pytest.approx(columns["tick"] / 60)
    turn = np.exp(-1j * (math.tau * columns["time_s"] / LAP_S - 0.2))  # clockwise
    assert columns["x_m"] + 1j * columns["y_m"] == pytest.approx(32 - 32j + 1j * turn * RADIUS / 24)
    assert np.exp(1j * columns["heading_rad"]) == pytest.approx(turn)
    speed_mps = math.tau * RADIUS / 24 / LAP_S
    assert columns["vx_mps"] + 1j * columns["vy_mps"] == pytest.approx(speed_mps * turn)
    if version == 1:
        assert len(columns) == 8  # what was not recorded has no column
    else:
        assert columns["yaw_rate_radps"] == pytest.approx(-math.tau / LAP_S)


def test_exports_hold_the_files_own_numbers(ring, tmp_path):
    path = saved(replay(ring), tmp_path)
    pilotlab.export(path, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        first, *_, last = csv.DictReader(file)
    expected = {
        **{"raw_steering": 0.25, "applied_throttle": 0.75, "applied_brake": -0.5},
        **{"raw_boost": -1, "applied_boost": 0, "default_handbrake": 1, "default_brake": 0},
        **{"decision_tick": 602, "input_0_ray_-30": 0.5, "input_1_velocityFront": 0.125},
        **{"contacts": 2, "active": 0, "metric_score": 60.2, "metric__best__lap": 8},
    }
    assert {name: float(last[name]) for name in expected} == expected
    assert first["decision_tick"] == first["input_2_grip"] == first["metric__best__lap"] == ""
    pilotlab.export(path, tmp_path / "out.json")
    assert (tmp_path / "out.json").read_bytes() == path.read_bytes()
    with pytest.raises(UnavailableError, match="AI Learns To Drive"):
        pilotlab.verify(path)


def test_it_lies_only_on_the_file_that_it_names(ring, tmp_path):
    document = replay(ring)
    document["track_sha256"] = document["track_sha256"].upper()
    path = saved(document, tmp_path)
    race.open_race(path, track=race.load_track(ring, reverse=True))
    save_track(ring, RING | {(0, 0): (202, 3)})
    assert race.open_race(path).log.track is None
    for other in (ring, "meadow"):
        with pytest.raises(InputError, match="does not match the selected track: its track_sha256"):
            race.open_race(path, track=race.load_track(other))


def test_an_unknown_tile_or_odd_conditions_are_told_and_lose_nothing(tmp_path):
    track = save_track(tmp_path / "new.track", SAMPLER | {(4, 2): (25, 0)})
    log = race.open_race(saved(replay(track) | {"seed": 7}, tmp_path)).log
    assert (log.track, len(log.frames)) == (None, 102)
    assert "seed is not 0" in log.doubts[0]
    assert "new.track: tile (4, 2): unknown tile" in log.doubts[1]


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["version"], 3, "version: is 3; pilotlab reads"),
        (["kind"], "training", "kind: unknown name 'training'"),
        (["physics_hz"], 120, "physics_hz: must be 60"),
        (["requested_ticks"], 901, "requested_ticks: expected `int` <= 900"),
        (["vehicle_type"], 4, "vehicle_type: expected `int` <= 3"),
        (["track_sha256"], "abc", "track_sha256: expected `str` matching"),
        (["position_units"], "metres", "position_units: unknown name 'metres'"),
        (["padding"], " " * 2**23, "larger than a replay's limit of 8 MiB"),
        (["frames"], [], "frames: missing samples"),
        (["frames", 5], GONE, "frames[5].tick: missing samples: tick 30 is due, but this is 36"),
        (["frames", -1], GONE, "missing samples: 602 requested ticks make 102, but there are 101"),
        (["frames", 5, "tick"], 24, "frames[5].tick: tick 30 is due, but this is 24"),
        (["frames", 5, "x"], math.nan, "frames[5].x: non-finite value"),
        (["frames", 5, "vy"], None, "frames[5].vy: non-finite value"),
        (["frames", 5, "active"], 1, "frames[5].active: expected `bool`"),
        (["frames", 30, "collision_count"], 1, "(tick 180): contact counter falls, from 2 to 1"),
        (["frames", 5, "controls"], GONE, "frames[5].controls (tick 30): is missing"),
        (["frames", 5, "controls", "brake"], 1.5, "controls.brake: expected `float` <= 1"),
        (["frames", 5, "applied_controls", "boost"], -1, "not the normalised raw value"),
        (["frames", 5, "applied_controls", "brake"], 0, "-0.5 gives -0.5"),
        (["frames", 5, "decision", "tick"], 31, "decision tick in the future"),
        (["frames", 5, "decision", "tick"], 23, "decision tick goes backwards, from 24 to 23"),
        (["frames", 1, "decision", "tick"], 0, "must be at least 1"),
        (["frames", 5, "decision"], None, "decision tick goes backwards"),
        (["frames", 0, "decision"], GONE, "frames[0].decision (tick 1): is missing"),
        (["frames", 5, "decision", "inputs"], [1], "invalid sensor layout: 1 values for 3"),
        (["telemetry"], GONE, "telemetry: is missing"),
        (["telemetry", "state_phase"], "pre_physics", "telemetry.state_phase: unknown name"),
        (["telemetry", "output_ids"], [0, 1, 1], "output_ids names a control twice"),
        (["telemetry", "sensors", 0, "Length"], GONE, "invalid sensor layout: a raycast needs"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_replay_is_refused_with_its_place(ring, keys, value, message):
    document = replay(ring)
    parent = reduce(getitem, keys[:-1], document)
    if value is GONE:
        del parent[keys[-1]]
    else:
        parent[keys[-1]] = value
    with pytest.raises(InputError) as error:
        race.open_race(json.dumps(document).encode())
    assert message in str(error.value)
