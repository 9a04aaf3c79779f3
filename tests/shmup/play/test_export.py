import csv
import json

import pytest

from pilotlab.core.errors import InputError
from pilotlab.runs.recordings import export_recording
from pilotlab.shmup.play.messages import GameEvent
from pilotlab.shmup.play.recording import open_shmup
from tests.shmup.play.examples import at_frame, recorded, rewritten


def rows_of(data, tmp_path):
    export_recording(data, tmp_path / "run.csv")
    with (tmp_path / "run.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_csv_has_a_row_for_each_frame_that_agrees_with_its_tables(tmp_path):
    rows, recording = rows_of(recorded(), tmp_path), open_shmup(recorded())
    for row, (_, seen, decision) in zip(rows, recording.frames(), strict=True):
        status, verdict = seen.status[0], decision[0].maneuver.verdict
        assert (int(row["frame"]), float(row["time_s"])) == (status.frame, status.frame / 25)
        assert (float(row["y_px"]) * 65536, int(row["score"])) == (status.ship.y, status.ship.score)
        assert (int(row["verified"]), int(row["destroyed"])) == (
            verdict.verified,
            verdict.destroyed,
        )
        buttons = ("left", "right", "up", "down", "fire", "focus", "buy")
        assert sum(int(row[name]) << bit for bit, name in enumerate(buttons)) == decision[0].command
    assert (rows[0]["level"], rows[-1]["level"]) == ("0", "1")
    assert "level_end" in rows[-1]["events"].split()


def test_a_baseline_leaves_the_planners_cells_empty(tmp_path):
    row = rows_of(recorded("idle"), tmp_path)[0]
    assert (row["stage"], row["verified"], row["formation_roots"]) == ("", "", "")


def test_no_formula_reaches_the_csv(tmp_path):
    edit = at_frame(1, events=(GameEvent("=1+2", 0, 0, 0, 0),))
    with pytest.raises(InputError, match="invalid message"):
        rows_of(rewritten(recorded("idle"), frames=edit), tmp_path)


def test_the_json_holds_every_observation_and_maneuver(tmp_path):
    export_recording(recorded(), tmp_path / "run.json")
    document, recording = json.loads((tmp_path / "run.json").read_text()), open_shmup(recorded())
    phase = document["body_fields"].index("path.phase")
    for entry, (_, seen, decision) in zip(document["frames"], recording.frames(), strict=True):
        held = entry["observation"]
        if "terrain" in held:
            blocked = [int(mask, 16) for mask in held["terrain"]["blocked"]]
        assert blocked == seen.terrain["blocked"].tolist()
        assert [body[phase] for body in held["bodies"]] == seen.bodies["path"]["phase"].tolist()
        assert held["status"]["camera"]["y"] == seen.status[0].camera.y
        assert entry["maneuver"]["path_x"] == decision[0].path_x[: decision[0].frames].tolist()
    assert document["summary"]["state_hash"] == recording.summary.state_hash
    assert [level["name"] for level in document["game"]["levels"]] == ["skirmish", "second"]
