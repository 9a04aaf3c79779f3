import json
import math
import subprocess
import sys

import msgspec
import pytest

from pilotlab.blackbox.writer import write_recording
from pilotlab.core.errors import InputError
from pilotlab.race.record import exchange, recording, validate
from pilotlab.race.record.logs import SAMPLES, Header
from pilotlab.race.record.recorder import record_bytes
from pilotlab.race.record.recording import open_race
from pilotlab.race.sim.policy import make_policy
from pilotlab.race.track.load import load_track
from tests.race.drivers import wall_follower
from tests.race.record.examples import (
    drive_document,
    edited,
    mcap_bytes,
    meadow,
    open_document,
    pose_document,
    wanderer,
)

OTHER_HASH = "0" * 64

REFUSALS = [
    ("track_hash", OTHER_HASH, "track_hash: does not match the track that the recording holds"),
    ("track.origin.0", 5.0, "track_hash: does not match the track that the recording holds"),
    ("track.pieces.1.walls", [], "track.pieces[1]: has no walls"),
    ("policy_hash", OTHER_HASH, "policy_hash: does not match the policy that the recording holds"),
    ("policy.layers.0.biases.0", 0.5, "policy: the hash does not match the content"),
    ("tick_hz", 50, "tick_hz: does not match the policy"),
    ("trained_on", "cpu", "trained_on: does not match the policy"),
    ("frames", [], "frames: missing samples: the recording has none"),
    ("frames", ..., "frames: missing samples: the recording has none"),
    ("frames.0", ..., "frames[0].tick: missing samples: tick 1 is due, but this is 6"),
    ("frames.3", ..., "frames[3].tick: missing samples: tick 18 is due, but this is 24"),
    ("frames.-1", ..., "missing samples: the summary counts 51 up to tick 300, but there are 50"),
    ("frames.3.tick", 12, "frames[3].tick: ticks must rise from 1, but 12 follows 12"),
    ("frames.2.state.x_m", math.nan, "frames[2].state.x_m: non-finite value"),
    ("frames.2.raw.brake", -math.inf, "frames[2].raw.brake: non-finite value"),
    ("frames.2.decision.inputs.1", None, "frames[2].decision.inputs[1]: non-finite value"),
    ("rewards.lap", math.inf, "rewards.lap: non-finite value"),
    ("sensors", [], "sensors: invalid sensor layout"),
    ("sensors", ..., "invalid sensor layout: object missing required field `sensors`"),
    ("sensors.0.range_m", ..., "sensors[0]: invalid sensor layout: a ray needs angle_deg and"),
    ("sensors.0.range_m", -1, "sensors[0].range_m: invalid sensor layout"),
    ("sensors.1.kind", "yawrate", "invalid sensor layout: unknown name 'yawrate'; did you mean"),
    ("sensors.0.angle_deg", 61, "invalid sensor layout: it does not match the policy"),
    ("frames.4.decision.inputs.0", ..., "(tick 24): invalid sensor layout: 7 values for 8 sensors"),
    ("frames.4.decision.rays.y_m", [], "invalid sensor layout: 0 values for 2 rays"),
    ("frames.4.decision.activations", [0], "1 values for 8 hidden units"),
    ("frames.4.decision.outputs", [0], "1 values for 3 output slots"),
    ("output_slots.0", "steering", "output_slots: names a control twice"),
    ("control_ranges.0", ..., "control_ranges: must list steering, throttle"),
    ("control_ranges.0.low", 2, "control_ranges[0]: low is above high"),
    ("frames.5.applied.throttle", 0.5, "throttle (tick 30): 0.5 is not the normalised raw value"),
    ("frames.5.raw.brake", -1, "frames[5].raw.brake (tick 30): is marked as a default"),
    ("frames.5.defaults", [], "must name brake, which has no output slot"),
    (
        "frames.5.decision.tick",
        30,
        "frames[5].decision.tick (tick 30): decision tick in the future",
    ),
    ("frames.5.decision.tick", 3, "decision tick goes backwards, from 23 to 3"),
    ("frames.5.issued_tick", 30, "a command sent at tick 30 cannot have arrived"),
    ("frames.1.state.contacts", 2, "contacts (tick 12): contact counter falls, from 2 to 0"),
    ("frames.1.state.x", 2, "frames[1].state: unknown key 'x'"),
    ("frames.1.state.x_m", 1e300, "frames[1].state.x_m: expected `float` <="),
    ("limits.laps", 2**40, "limits.laps: must be from 1"),
    ("provenance.world", "film", "provenance.world: must be 'race'"),
    ("version", 4, "version: must be the integer 1, 2 or 3, not 4; a newer pilotlab"),
    ("version", ..., "version: is missing; give 1 for poses alone"),
    ("format", "pilotlab-policy", "is not a race recording"),
    ("sensor", [], "unknown key 'sensor'; did you mean 'sensors'?"),
]


def refusal(call, *args, **options):
    with pytest.raises(InputError) as caught:
        call(*args, **options)
    return str(caught.value)


@pytest.mark.parametrize(("path", "value", "message"), REFUSALS)
def test_each_fault_has_its_own_message(path, value, message):
    said = refusal(open_document, edited(drive_document(), path, value))
    assert said.startswith("run.json: ")
    assert message in said


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("frames", [], "missing samples"),
        ("frames.1.time_s", 1_700_000_000, "frames[1].time_s: times must rise"),
        ("frames.0.time_s", 1.7e12, "frames[0].time_s: looks like a date in milliseconds"),
        ("frames.1.y_m", math.nan, "frames[1].y_m: non-finite value"),
        ("frames.1.heading_rad", ..., "frames[1]: object missing required field `heading_rad`"),
    ],
)
def test_faults_in_a_pose_log(path, value, message):
    assert message in refusal(open_document, edited(pose_document(), path, value))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is not a recording"),
        (b"tick,x_m\n1,2\n", "is not a recording"),
        ('{"version": 1}'.encode("utf-16"), "a JSON object in UTF-8"),
        (b'{"format": "caf\xe9"}', "UTF-8"),
        (b'{\n"version": 1,\n}', "line 3: is not valid JSON: trailing comma"),
        (b'{"version": 1, "frames": [', "is not valid JSON: input data was truncated"),
        (b'{"a": ' + b"[" * 100_000, "is nested too deeply"),
    ],
    ids=range(7),
)
def test_what_is_not_a_recording(data, message):
    assert message in refusal(open_race, data)


def write_mcap(path, samples, world="race"):
    log = open_race(mcap_bytes()).log
    header = Header(**{field: getattr(log, field) for field in Header.__struct_fields__})
    with write_recording(
        path, world=world, rules_version=1, header=header, channels=[SAMPLES]
    ) as writer:
        for sample in samples:
            writer.write(SAMPLES, sample.tick / 60, sample)
    return path


def test_an_mcap_file_meets_the_same_refusals(tmp_path):
    first, second, third = open_race(mcap_bytes()).log.frames[:3]
    early = msgspec.structs.replace(third, decision=first.decision)
    blank = msgspec.structs.replace(first, raw=msgspec.structs.replace(first.raw, brake=None))
    for index, (samples, message) in enumerate(
        [
            ([], "missing samples"),
            ([first, third], "missing samples: tick 6 is due"),
            ([first, second, early], "decision tick goes backwards"),
            ([blank], "raw.brake: non-finite value"),
        ]
    ):
        assert message in refusal(open_race, write_mcap(tmp_path / f"{index}.mcap", samples))
    assert "is a film recording" in refusal(open_race, write_mcap(tmp_path / "f.mcap", [], "film"))


def test_only_the_selected_track_and_policy_are_accepted():
    policy = wanderer()
    other = make_policy(policy.car, policy.layout, -policy.genome())
    assert open_race(mcap_bytes(), track=meadow(), policy=policy).log.track == meadow()
    said = refusal(open_race, mcap_bytes(), track=load_track("quarry"))
    assert "the selected track: it was recorded on 'meadow', and '" in said
    assert "does not match the selected policy" in refusal(open_race, mcap_bytes(), policy=other)
    unhashed = edited(drive_document(), "policy_hash", ...)
    assert "does not match the selected policy" in refusal(open_document, unhashed, policy=other)
    claimed = pose_document() | {"track_hash": OTHER_HASH}
    assert "does not match the selected track" in refusal(open_document, claimed, track=meadow())
    assert open_document(pose_document(), track=meadow(), policy=other).log.track is None


def test_a_policy_built_with_whole_numbers_matches_its_own_recording():
    policy = wall_follower()
    assert open_race(record_bytes(meadow(), policy, seconds=0.1), policy=policy).log.policy


def test_what_was_not_recorded_is_absent():
    assert list(open_document(pose_document()).values) == ["time_s", "x_m", "y_m", "heading_rad"]
    document = drive_document()
    for frame in document["frames"]:
        del frame["decision"]["activations"], frame["rewards"]
    del document["frames"][1]["decision"]["rays"]
    columns = open_document(document).values
    assert not [name for name in columns if name.startswith(("hidden", "reward"))]
    assert [value is None for value in columns["ray_2_x_m"][:3]] == [False, True, False]


def test_columns_name_each_value():
    opened = open_race(mcap_bytes())
    sample = opened.log.frames[9]
    row = {name: values[9] for name, values in opened.values.items()}
    assert (row["tick"], row["time_s"], row["decision_tick"]) == (54, 0.9, 53)
    assert row["input_2_ray_-20"] == sample.decision.inputs[2]
    assert row["ray_2_distance_m"] == sample.decision.rays.distance_m[1]
    assert row["hidden_1_0"] == sample.decision.activations[5]
    assert row["output_throttle"] == row["raw_throttle"] > row["applied_throttle"] == 1
    assert (row["default_brake"], row["default_boost"]) == (True, False)


def test_a_cut_recording_opens_up_to_its_last_flush():
    data = record_bytes(meadow(), wall_follower(), seconds=10, every=1)
    whole, cut = open_race(data), open_race(data[: len(data) * 3 // 4])
    assert (whole.cut, whole.cut_note, cut.cut, cut.log.summary) == (False, None, True, None)
    assert 1 < len(cut.log.frames) < 600
    assert cut.log.frames == whole.log.frames[: len(cut.log.frames)]
    assert f"up to tick {len(cut.log.frames)}" in cut.cut_note


def test_limits(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(recording, "MAX_NUMBERS", 1000)
        assert "limit of 1,000 numbers" in refusal(open_race, mcap_bytes())
    with monkeypatch.context() as patch:
        patch.setattr(recording, "MAX_BYTES", 1000)
        assert "is larger than the limit" in refusal(open_race, mcap_bytes())
    with monkeypatch.context() as patch:
        patch.setattr(validate, "MAX_SAMPLES", 2)
        assert "limit of 2 samples" in refusal(open_document, pose_document())
    many = b'{"frames":[' + b"0," * (exchange.MAX_NUMBERS + 2_000_000)
    assert "limit of 15,000,000 numbers" in refusal(open_race, many)


def test_json_as_other_programs_save_it():
    text = json.dumps(drive_document(), indent=2, sort_keys=True).replace("\n", "\r\n")
    assert open_race(("\n" + text).encode("utf-8-sig")).log == open_race(mcap_bytes()).log


def test_opening_and_exporting_load_no_simulator(tmp_path):
    (tmp_path / "best.mcap").write_bytes(mcap_bytes())
    code = (
        "import sys; from pilotlab.runs.recordings import export_recording;"
        "print(export_recording('.', 'a.csv').samples, 'numba' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.split() == ["51", "False"]
