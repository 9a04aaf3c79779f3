"""The shooter's samples, and recordings of another version's pilot or rules."""

import csv
import json
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from pilotlab.core.errors import UnavailableError
from pilotlab.inspector.shmup.calls import replay
from pilotlab.runs.recordings import export_recording, open_recording, verify_recording
from pilotlab.shmup.lab.analysis import analyse_frames
from pilotlab.shmup.lab.env_record import agent_observations
from pilotlab.shmup.lab.playtest.results import Playtest, recordings_in
from pilotlab.shmup.play.attach.session import Autopilot
from pilotlab.shmup.play.campaign import play_from
from pilotlab.shmup.play.tables import pack
from pilotlab.shmup.world.load import load_level
from tests.formats.test_samples import holds
from tests.shmup.play.examples import rewritten, saved

V1 = Path(__file__).with_name("v1")
FRAMES = {"campaign": 53, "continued": 4, "pattern": 53, "log": 53, "attached": 4, "agent": 4}


def sample(kind):
    return V1 / f"shmup-{kind}.mcap"


def of_another_pilot(kind, folder):
    data = rewritten(
        sample(kind).read_bytes(),
        header=lambda header: replace(header, pilot_version=77),
        checkpoints=lambda checkpoint: replace(checkpoint, pilot=pack(b"another struct")),
    )
    return saved(data, folder)


def assert_opens_whole(path, frames, folder):
    recording = open_recording(path)
    assert (len(list(recording.frames())), recording.summary.frames) == (frames, frames)
    assert replay(path.read_bytes(), "sample", {}, False)
    assert len(list(analyse_frames(recording, paths=False))) == frames
    for suffix in (".csv", ".json"):
        export_recording(recording, folder / f"out{suffix}")
    with (folder / "out.csv").open() as file:
        assert len(list(csv.DictReader(file))) == frames
    assert len(json.loads((folder / "out.json").read_text())["frames"]) == frames


@pytest.mark.parametrize("kind", FRAMES)
def test_each_kind_opens_whole_and_verifies(kind, tmp_path):
    assert_opens_whole(sample(kind), FRAMES[kind], tmp_path)
    result = verify_recording(sample(kind))
    assert result.identical, f"a pilot with no feature has changed: {result.first_difference}"
    assert result.pilot_rerun == (kind != "agent")


def test_protocol_2_is_read_and_its_recording_opens_whole(tmp_path):
    path = V1.with_name("v2") / "shmup-outside.mcap"
    assert_opens_whole(path, 4, tmp_path)
    recording = open_recording(path)
    seen = recording.frame(3).observation
    assert seen.traits["resource"]["level"] == 2**15
    assert seen.details["is_turned"].tolist() == [0, 1, 1, 1, 0]
    with Autopilot(pilot="idle") as autopilot:
        for line in path.with_name("protocol.jsonl").read_text().splitlines():
            autopilot.send(json.loads(line))
    assert autopilot.summary.frames == 4
    if not recording.other_pilot_version:
        assert verify_recording(path).identical, "raise PILOT_VERSION"


@pytest.mark.parametrize("kind", ["campaign", "pattern", "log"])
def test_the_game_goes_on_from_a_stored_checkpoint(kind, tmp_path):
    play_from(sample(kind), tmp_path / "on.mcap", frames=2)
    then, now = (open_recording(path).frame(50) for path in (sample(kind), tmp_path / "on.mcap"))
    assert len(then.observation.bodies)
    assert now.observation.bodies.tobytes() == then.observation.bodies.tobytes()


def test_a_playtests_recording_keeps_its_margin_and_its_close_calls(tmp_path):
    path = V1.with_name("v1-additions") / "shmup-playtest.mcap"
    recording = open_recording(path)
    assert_opens_whole(path, len(recording.messages), tmp_path)
    assert verify_recording(path).identical
    assert recording.header.game.rules.bullet_margin_px == 128
    assert min(frame.observation.bodies["x"].min() for frame in recording.frames()) < -10 * 2**16
    assert recording.close_calls[0].body == 3
    assert open_recording(sample("pattern")).header.game.rules.bullet_margin_px is None


def test_a_playtests_summary_opens_whole_and_names_its_recordings():
    path = V1.with_name("v1-additions") / "playtest.json"
    playtest = msgspec.json.decode(path.read_bytes(), type=Playtest)
    assert holds(json.loads(msgspec.json.encode(playtest)), json.loads(path.read_text()))
    assert recordings_in(path.parent)[0].name == "recordings/carrier-rank0.5.mcap"


def test_the_typed_samples_are_those_that_were_recorded():
    assert open_recording(sample("campaign")).header.game.levels == (load_level(V1 / "level.toml"),)
    assert [given.frame for given in agent_observations(sample("agent"))] == [0, 1, 2, 3]
    with Autopilot(pilot="idle") as autopilot:
        for line in (V1 / "protocol.jsonl").read_text().splitlines():
            autopilot.send(json.loads(line))
    assert autopilot.summary.state_hash == open_recording(sample("attached")).summary.state_hash


@pytest.mark.parametrize("kind", ["campaign", "continued"])
def test_another_versions_pilot_is_named_and_its_game_still_verifies(kind, tmp_path, run_cli):
    path = of_another_pilot(kind, tmp_path)
    assert_opens_whole(path, FRAMES[kind], tmp_path)
    result = verify_recording(path)
    assert (result.identical, result.game_rerun, result.pilot_rerun) == (True, True, False)
    assert "maneuver pilot was version 77" in " ".join(result.notes)
    played = run_cli("shmup", "play", "--from", path, "--frames", 3, "--out", tmp_path / "on.mcap")
    assert "maneuver pilot was version 77" in " ".join(played.stderr.split())
    result = verify_recording(tmp_path / "on.mcap")
    assert (result.identical, result.pilot_rerun) == (True, True)


def test_an_attached_game_of_another_versions_pilot_cannot_be_verified(tmp_path):
    with pytest.raises(UnavailableError, match="pilot was version 77"):
        verify_recording(of_another_pilot("attached", tmp_path))


def test_checkpoints_of_other_rules_are_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr("pilotlab.shmup.play.replay.RULES_VERSION", 77)
    with pytest.raises(UnavailableError, match=r"rules version 1, and this .* version 77"):
        play_from(sample("campaign"), tmp_path / "on.mcap")
