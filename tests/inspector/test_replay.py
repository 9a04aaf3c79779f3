"""What the server derives from a recording for the page."""

import json
import math

import numpy as np
import pytest
import shapely

from pilotlab.inspector.race.drawing import track_drawing
from pilotlab.inspector.race.events import find_events
from pilotlab.race.logs.locate import locate
from pilotlab.race.track.geometry import free_space
from pilotlab.race.track.load import load_track
from tests.inspector.examples import call, columns, delayed, document, lap, over_bridges, poses_of
from tests.race.record.examples import meadow, open_document, pose_document


def received(address, file):
    header, block = call(address, "open", file=file)
    table = {}
    for column in header["columns"]:
        span = column["span"]
        data = block[span["offset"] :][: span["length"]]
        values = np.frombuffer(data, f"<f{column['bits'] // 8}").tolist()
        table[column["name"]] = [None if np.isnan(value) else value for value in values]
        if column["labels"] and column["labels"] != ["no", "yes"]:
            table[column["name"]] = [column["labels"][int(value)] for value in values]
    return table, {column["name"] for column in header["columns"] if column["analysis"]}


def test_every_column_arrives_unchanged(address):
    table, analysis = received(address, delayed())
    assert table == {name: list(values) for name, values in columns(delayed()).items()}
    assert table["issued_tick"][0] is None
    assert not analysis


def test_poses_keep_their_precision_and_gain_a_labelled_speed(address):
    log = pose_document()
    table, analysis = received(address, json.dumps(log).encode())
    for name in ("time_s", "x_m", "y_m"):
        assert table[name] == [frame[name] for frame in log["frames"]]
    assert analysis == {"speed_from_poses_mps"}
    assert table["speed_from_poses_mps"] == pytest.approx([2 / 2.5] * 3, rel=1e-4)


@pytest.mark.parametrize(("name", "drive"), [("meadow", lap), ("pretzel", over_bridges)])
def test_positions_from_poses_agree_with_the_simulator(name, drive):
    track, table = load_track(name), columns(drive())
    places = locate(track, np.column_stack([table["x_m"], table["y_m"]]) - track.origin)
    assert places.pieces.tolist() == list(table["piece"])
    assert places.progress_m == pytest.approx(table["progress_m"], abs=0.01)


def test_a_log_that_begins_before_the_line_begins_below_zero():
    table = columns(lap())
    points = np.column_stack([table["x_m"], table["y_m"]]) - meadow().origin
    progress = locate(meadow(), np.vstack([points[-10:-1], points[:5]])).progress_m
    assert -20 < progress[0] < 0 < progress[-1]


def test_a_log_of_the_end_of_a_lap_lies_on_that_lap():
    table = columns(lap())
    points = np.column_stack([table["x_m"], table["y_m"]]) - meadow().origin
    progress = locate(meadow(), points[-100:-10]).progress_m
    assert progress == pytest.approx(table["progress_m"][-100:-10], abs=0.01)


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        (lambda pose: {}, None),
        (lambda pose: {"heading_rad": pose["heading_rad"] + 3 * math.tau}, None),
        (lambda pose: {"x_m": 64 + pose["x_m"] % 0.1, "y_m": 16 + pose["y_m"] % 0.1}, None),
        (lambda pose: {"heading_rad": math.degrees(pose["heading_rad"])}, "does not point"),
        (lambda pose: {"heading_rad": math.pi / 2 - pose["heading_rad"]}, "does not point"),
        (lambda pose: {"x_m": pose["x_m"] + 5e5}, "positions are off the road"),
        (
            lambda pose: {"time_s": -pose["time_s"], "heading_rad": pose["heading_rad"] + math.pi},
            None,
        ),
    ],
    ids=["clean", "unwrapped", "parked", "degrees", "compass", "elsewhere", "backwards"],
)
def test_poses_in_other_units_or_places_are_doubted(address, change, doubt):
    log = poses_of(lap()) | {"track": document(delayed())["track"]}
    log["frames"] = sorted((p | change(p) for p in log["frames"]), key=lambda p: p["time_s"])
    doubts = call(address, "open", file=json.dumps(log).encode())[0]["doubts"]
    assert [doubt in text for text in doubts] == ([True] if doubt else [])


def test_contact_intervals_are_joined_only_where_every_tick_touched():
    log = document(delayed())
    counts = [1, 1, 3, 9, 15, 16, 16]
    log["frames"] = log["frames"][: len(counts)]
    del log["summary"]
    for frame, count in zip(log["frames"], counts, strict=True):
        frame["state"] |= {"contacts": count}
    log["frames"][-1]["state"] |= {"active": False, "status": "wrong_way"}
    found = find_events(open_document(log).log)
    assert [(e.after_tick, e.until_tick, e.sample, e.text) for e in found] == [
        (0, 1, 0, "Wall contact, counter +1"),
        (6, 12, 2, "Wall contact, counter +2"),
        (12, 24, 3, "Wall contact, counter +12"),
        (24, 30, 5, "Wall contact, counter +1"),
        (30, 36, 6, "Became inactive: wrong way"),
    ]


@pytest.mark.parametrize(("name", "bridges"), [("pretzel", 3), ("quarry", 0)])
def test_the_drawing_is_the_free_space_with_crossing_pieces_on_different_levels(name, bridges):
    track = load_track(name)
    pieces = track_drawing(track)["pieces"]
    areas = [shapely.Polygon(piece["outline"], piece["holes"]) for piece in pieces]
    assert all(map(shapely.equals, areas, map(free_space, track.pieces)))
    for drawn, piece in zip(pieces, track.pieces, strict=True):
        walls = shapely.MultiLineString([(wall[:2], wall[2:]) for wall in piece.walls])
        assert shapely.MultiLineString(drawn["walls"]).equals(walls)
    crossing = [
        (pieces[a]["level"], pieces[b]["level"])
        for b in range(len(areas))
        for a in range(b)
        if areas[a].intersection(areas[b]).area > 0
    ]
    assert crossing == [(0, 1)] * bridges
    assert sum(piece["level"] for piece in pieces) == bridges
