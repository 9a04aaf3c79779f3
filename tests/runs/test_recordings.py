import csv
import json
import math
from itertools import pairwise

import pytest

from pilotlab.core.errors import InputError
from pilotlab.race.record.recorder import record_bytes
from pilotlab.race.track.load import load_track
from pilotlab.runs import exports
from pilotlab.runs.recordings import export_recording, open_recording, verify_recording
from tests.race.drivers import wall_follower
from tests.race.record.examples import drive_document, edited, mcap_bytes, pose_document

PROMISED = {"tick", "x_m", "y_m", "heading_rad", "vx_mps", "vy_mps", "contacts"}


def exported_rows(source, tmp_path):
    export_recording(source, tmp_path / "run.csv")
    with (tmp_path / "run.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_csv_holds_every_column_exactly(tmp_path):
    rows, columns = exported_rows(mcap_bytes(), tmp_path), open_recording(mcap_bytes()).values
    assert PROMISED <= set(rows[0]) == set(columns)
    for name, values in columns.items():
        read = str if name == "status" else float
        assert [read(row[name]) for row in rows] == list(values)


def test_the_csv_is_in_the_track_files_own_utm_coordinates(tmp_path):
    east, north, radius = 712_345.678, 5_591_234.567, 60
    angles = [math.tau * step / 80 for step in range(80)]
    lines = [f"{east + radius * math.cos(a)},{north + radius * math.sin(a)},7,7" for a in angles]
    (tmp_path / "ring.csv").write_text("\n".join(["# x_m,y_m,w_tr_right_m,w_tr_left_m", *lines]))
    data = record_bytes(load_track(tmp_path / "ring.csv"), wall_follower(), every=1, seconds=25)
    rows = [
        {name: float(row[name]) for name in (*PROMISED, "ray_0_x_m", "ray_0_y_m")}
        for row in exported_rows(data, tmp_path)
    ]
    assert (rows[0]["x_m"], rows[0]["y_m"]) == pytest.approx((east + radius, north), abs=0.01)
    for before, row in pairwise(rows):
        x, y = row["x_m"] - east, row["y_m"] - north
        assert abs(math.hypot(x, y) - radius) < 6
        assert math.cos(row["heading_rad"] - math.atan2(x, -y)) > 0.95
        assert (row["x_m"] - before["x_m"]) * 60 == pytest.approx(row["vx_mps"], abs=0.2)
        assert (row["y_m"] - before["y_m"]) * 60 == pytest.approx(row["vy_mps"], abs=0.2)
        inner = math.hypot(row["ray_0_x_m"] - east, row["ray_0_y_m"] - north)
        assert inner == pytest.approx(radius - 7, abs=0.1)


def test_a_pose_log_leaves_unrecorded_cells_empty(tmp_path):
    first = exported_rows(json.dumps(pose_document()).encode(), tmp_path)[0]
    assert set(first) == PROMISED | {"time_s"}
    assert (first["x_m"], first["tick"], first["vx_mps"]) == ("500000.25", "", "")


def test_no_text_from_a_file_reaches_the_csv(tmp_path):
    formula = "=1+2"
    document = drive_document() | {"source": formula}
    for path in ("track.name", "policy.car.name"):
        edited(document, path, formula)
    export_recording(json.dumps(document).encode(), tmp_path / "run.csv")
    assert formula not in (tmp_path / "run.csv").read_text()


def test_a_json_export_verifies(tmp_path):
    export_recording(mcap_bytes(), tmp_path / "RUN.JSON")
    assert verify_recording(tmp_path / "RUN.JSON").identical


def test_an_export_replaces_a_file_only_by_force_and_whole(tmp_path, monkeypatch):
    def fail_midway(log, file):
        file.write(b"tick")
        raise OSError("disk full")

    out = tmp_path / "run.csv"
    out.write_text("earlier")
    with pytest.raises(InputError, match="already exists"):
        export_recording(mcap_bytes(), out)
    with monkeypatch.context() as patch:
        patch.setattr(exports, "write_csv", fail_midway)
        with pytest.raises(OSError, match="disk full"):
            export_recording(mcap_bytes(), out, force=True)
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "earlier")
    export_recording(mcap_bytes(), out, force=True)
    assert out.read_text().startswith("tick,")
