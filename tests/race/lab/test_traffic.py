"""Boxes and opponents in recordings, evaluations and pictures."""

import csv
import json
from functools import cache

import msgspec
import numpy as np
import pytest
import shapely
from PIL import ImageColor
from shapely import affinity

import pilotlab
from pilotlab.core.errors import InputError
from pilotlab.inspector.race.events import find_events
from pilotlab.race.lab.draw import OBSTACLE, OPPONENT
from pilotlab.race.record.exchange import encode_log
from pilotlab.race.record.verify import verify_race
from pilotlab.race.sim.rules import MEETINGS
from tests.race.drivers import wall_follower
from tests.race.record.examples import edited, meadow, open_document

SEED = 1
TRAFFIC = {"obstacles": 3, "opponents": 2, "traffic_seed": SEED}


@cache
def lap():
    """This driver knows only walls, so it hits things."""
    return pilotlab.race.drive(meadow(), wall_follower(), every=1, **TRAFFIC)


def outline(columns, name, sample, size=None):
    x, y, heading = (columns[name + key][sample] for key in ("x_m", "y_m", "heading_rad"))
    length, width = size or (columns[name + key][sample] for key in ("length_m", "width_m"))
    body = shapely.box(x - length / 2, y - width / 2, x + length / 2, y + width / 2)
    return affinity.rotate(body, heading, use_radians=True)


@pytest.mark.parametrize(("kind", "count"), [("obstacle", 3), ("opponent", 2)])
def test_a_counter_rises_where_the_car_touches_a_recorded_body_of_its_kind(kind, count):
    columns = lap().columns
    touches = np.flatnonzero(np.diff(columns[f"{kind}_contacts"], prepend=0))
    assert len(touches)
    for sample in touches:
        car = outline(columns, "", sample, (4.7, 2))
        assert (
            min(car.distance(outline(columns, f"{kind}_{n}_", sample)) for n in range(count)) < 0.3
        )


def test_events_name_what_was_hit_and_each_pass():
    events, end = find_events(lap().log), lap().summary

    def ticks(words):
        return sum(int(e.text.partition("+")[2]) for e in events if e.text.startswith(words))

    assert (ticks("Wall"), ticks("Box")) == (end.wall_contacts, end.obstacle_contacts)
    assert ticks("Contact with an opponent") == end.opponent_contacts
    assert ticks("Contact with an opponent behind") == end.rear_contacts
    assert sum(event.text.startswith("Overtook") for event in events) == end.overtakes > 0


def test_a_file_with_a_replay_verifies_alone_and_its_exports_carry_the_traffic(tmp_path, run_cli):
    rival, out = tmp_path / "rival.mcap", tmp_path / "race.mcap"
    path = pilotlab.race.drive("meadow", "gt", seconds=9, max_speed=12, out=rival).columns
    flags = "--seconds", 9, "--obstacles", 1, "--replay", rival, "--json"
    result = run_cli("race", "record", "meadow", "gt", "--out", out, *flags).json
    rival.unlink()
    for suffix in (".json", ".csv"):
        pilotlab.export(out, out.with_suffix(suffix))
    for file in (out, out.with_suffix(".json")):
        assert (
            run_cli("verify", file, "--json").json.items() >= {"identical": True, **result}.items()
        )
    with out.with_suffix(".csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [int(rows[-1][name]) for name in MEETINGS] == [result[name] for name in MEETINGS]
    assert [row["opponent_0_present"] for row in (rows[0], rows[-1])] == ["1", "0"]
    places = shapely.points([[float(row[f"opponent_0_{a}_m"]) for a in "xy"] for row in rows])
    assert shapely.LineString(np.c_[path["x_m"], path["y_m"]]).distance(places).max() < 0.01


@cache
def document():
    return b"".join(encode_log(pilotlab.race.drive(meadow(), "gt", seconds=1, **TRAFFIC).log))


@pytest.mark.parametrize(
    ("path", "value", "field"),
    [
        ("traffic.seed", 99, "y_m"),
        ("frames.3.traffic.bodies.2.width_m", 9, "obstacle_0_width_m"),
        ("frames.3.traffic.bodies.1.present", False, "opponent_1_present"),
        ("frames.10.traffic.overtakes", 1, "overtakes"),
        ("summary.rear_contacts", 1, "summary.rear_contacts"),
    ],
)
def test_verify_finds_an_edit(path, value, field):
    check = verify_race(open_document(edited(json.loads(document()), path, value)))
    assert check.first_difference.field == field


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("traffic", ..., "5 bodies, where the header's traffic has 0"),
        ("frames.3.traffic", ..., "0 bodies, where"),
        ("frames.3.traffic.overtakes", 1, "counter falls"),
    ],
)
def test_traffic_that_contradicts_itself_is_refused(path, value, message):
    with pytest.raises(InputError, match=message):
        open_document(edited(json.loads(document()), path, value))


def test_each_placement_of_an_evaluation_is_the_drive_that_would_be_recorded(run_cli, tmp_path):
    earlier = TRAFFIC | {"traffic_seed": SEED - 1, "placements": 2, "ideal": False}
    wider = {"wide": pilotlab.race.Handicap(margin_m=0.2)}
    first, second = pilotlab.race.evaluate(
        wall_follower(), meadow(), stress=wider, **earlier
    ).tracks
    assert (first.traffic_seed, second.traffic_seed) == (SEED - 1, SEED)
    for name in (*MEETINGS, "contacts", "lap_times_s", "status"):
        assert getattr(second, name) == getattr(lap().summary, name)
    assert msgspec.structs.replace(first, traffic_seed=SEED) != second
    flags = "--obstacles", 3, "--opponents", 2, "--traffic-seed", SEED, "--no-ideal"
    pilotlab.race.save_policy(wall_follower(), policy := tmp_path / "policy.json")
    printed = run_cli("race", "evaluate", policy, "meadow", *flags).stdout.splitlines()[-1]
    counts = second.overtakes, second.overtaken, second.wall_contacts, second.obstacle_contacts
    assert printed.split()[3:7] == list(map(str, counts))
    with pytest.raises(InputError, match="placements: needs"):
        pilotlab.race.evaluate("gt", meadow(), placements=2)


@pytest.mark.parametrize(("name", "colour"), [("obstacle", OBSTACLE), ("opponent", OPPONENT)])
def test_video_and_film_show_a_body_where_it_was_recorded(name, colour):
    from pilotlab.core.footage import Shot, VideoOptions
    from pilotlab.race.lab.video import recording_footage
    from pilotlab.runs.onboard.scene import drive_scene

    columns = lap().columns
    sample = np.flatnonzero(columns[f"{name}_contacts"])[0]
    bodies = [key[:-3] for key in columns if key.startswith(name) and key.endswith("_x_m")]
    places = np.array([[columns[f"{body}{a}_m"][sample] for a in "xy"] for body in bodies])
    away = places - (columns["x_m"][sample], columns["y_m"][sample])
    nearest = np.hypot(*away.T).argmin()
    frame = recording_footage(lap(), Shot((640, 480), 1, VideoOptions())).picture(
        sample / 60, False
    )
    across, up = np.rint((320, -240) + away[nearest] * 480 / 75.2).astype(
        int
    )  # 16 car lengths high
    patch = frame[-up - 3 : -up + 4, across - 3 : across + 4, :3]
    assert (patch == ImageColor.getrgb(colour)).all(axis=2).mean() > 0.4
    scene = drive_scene(lap(), start_s=sample / 60, frames=1)
    keys = [key for solid in scene.objects for key in getattr(solid, "keyframes", ())]
    placed = np.array([key.position[:2] for key in keys]) + meadow().origin
    assert np.hypot(*(placed - places[nearest]).T).min() < 1e-6
