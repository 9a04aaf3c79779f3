"""Boxes and opponents, against Shapely and closed forms."""

from functools import cache

import msgspec
import numpy as np
import pytest
import shapely

from pilotlab import race
from pilotlab.core.errors import InputError
from pilotlab.race.record.replays import choose_traffic
from pilotlab.race.sim import cpu
from pilotlab.race.sim.drive import Drive, line_up
from pilotlab.race.sim.layout import Sensor
from pilotlab.race.sim.model import new_fleet, put_bodies
from pilotlab.race.sim.placing import TrafficPlan
from pilotlab.race.sim.rules import Limits
from pilotlab.race.sim.state import BODY, LANES, POINT, ROW, TRAFFIC_STATE, Paths
from pilotlab.race.sim.traffic import Traffic
from pilotlab.race.track.geometry import free_space, track_length_m
from tests.race.drivers import car_with, constant, wall_follower
from tests.race.sim.grounds import bodies, endless_model, start_at, trace, yard

load_track = cache(race.load_track)
GT = car_with()


def outline(body):
    return bodies(body, *(np.array([value]) for value in body[1:5]))[0]


def body_at(x, y, half_length=1.0, half_width=1.0, heading=0.0, **fields):
    body = np.zeros(1, BODY)
    size = {
        "half_length": half_length,
        "half_width": half_width,
        "radius": half_length + half_width,
    }
    pose = {"x": x, "y": y, "cos": np.cos(heading), "sin": np.sin(heading), "present": 1}
    for name, value in (size | pose | fields).items():
        body[name] = value
    return body


def behind_opponent(policy, lead_m, speed_mps, aside_m=0.0, track=None, **start):
    """In an empty yard, with an opponent that drives along x."""
    points = np.zeros(3, POINT)
    points["x"][1:], points["y"], points["cos"] = (lead_m, lead_m + 1000), aside_m, 1
    points["gain"], points["per_tick"], points["per_metre"], points["next"][1] = 1000, 1, 1e-3, 2
    model = endless_model(track or yard(), policy)
    model = model._replace(paths=Paths(points, model.paths.hidden))
    body = body_at(lead_m, aside_m, 2.35, 1.0, point=1, cruise=speed_mps, head_start=lead_m)
    return Drive(model, policy.genome(), start_at(**start), 0, body)


def test_rays_end_on_the_nearest_body():
    rays = tuple(Sensor("ray", float(angle), 30) for angle in range(-180, 180, 3))
    policy, rng, hits = constant(sensors=rays), np.random.default_rng(0), 0
    model = endless_model(yard(), policy)
    for heading in (0.0, *rng.uniform(-3, 3, 7)):
        places = rng.uniform(8, 33, 6) * np.exp(1j * rng.uniform(-np.pi, np.pi, 6))
        boxes = [body_at(p.real, p.imag, *rng.uniform(0.5, 3, 2), 7 * heading) for p in places]
        drive = Drive(model, policy.genome(), start_at(heading=heading), 0, np.concatenate(boxes))
        drive.advance(1)
        solid = shapely.union_all([outline(body) for body in drive.bodies()])
        for ray, (distance, _, _) in zip(rays, drive.decision().ray_hits, strict=True):
            end = 30 * np.exp(1j * (heading + np.radians(ray.angle_deg)))
            within = shapely.LineString([(0, 0), (end.real, end.imag)]) & solid
            expected = 30 if within.is_empty else within.distance(shapely.Point(0, 0))
            assert distance == pytest.approx(expected, abs=1e-3)
            hits += expected < 30
    assert hits > 100


def test_a_car_bounces_off_a_box_that_is_thinner_than_a_ticks_move():
    policy = constant(car_with(length_m=0.3, width_m=0.2, drag_kg_per_m=0))
    for x in np.linspace(20, 21, 7):
        drive = Drive(
            endless_model(yard(), policy),
            policy.genome(),
            start_at(speed=60),
            0,
            body_at(x, 0, 0.05),
        )
        assert trace(drive, 40, "x").max() < x - 0.2
        assert drive["vx"] == pytest.approx(-15, abs=0.1)  # a quarter of the speed is left
        assert (drive["contacts"], drive["obstacle_contacts"]) == (1, 1)
        assert (drive["wall_contacts"], drive["opponent_contacts"]) == (0, 0)
        assert drive["contact_reward"] == -1


@pytest.mark.parametrize(("lead_m", "own_mps", "after_mps"), [(10, 30, 17.5), (-10, 10, 22.5)])
def test_a_contact_with_an_opponent_tells_who_was_behind(lead_m, own_mps, after_mps):
    drive = behind_opponent(constant(car_with(drag_kg_per_m=0)), lead_m, 20, speed=own_mps)
    drive.fleet.bodies["head_start"] += drive.model.road.length * (lead_m < 0)
    drive.advance(60)
    assert drive["vx"] == pytest.approx(after_mps, abs=0.1)
    assert (drive["contacts"], drive["opponent_contacts"], drive["wall_contacts"]) == (1, 1, 0)
    assert drive["rear_contacts"] == (lead_m < 0)
    assert drive.bodies()[0].x_m == pytest.approx(lead_m + 20, abs=1e-3)  # it does not react


def test_an_opponent_cannot_push_a_car_through_a_wall():
    drive = behind_opponent(constant(), -10, 30, track=yard(half=20.0))
    assert trace(drive, 120, "x").max() <= 20 - 1
    assert min(drive["wall_contacts"], drive["opponent_contacts"]) > 0
    assert drive["contacts"] < drive["wall_contacts"] + drive["opponent_contacts"]


def test_passes_count_once_the_bodies_are_clear():
    drive = behind_opponent(constant(car_with(drag_kg_per_m=12)), 10, 20, aside_m=3, speed=40)
    rows = []
    for _ in range(600):
        drive.advance(1)
        rows.append((drive["x"] - drive.bodies()[0].x_m, drive["overtakes"], drive["overtaken"]))
    ahead_m, overtakes, overtaken = np.transpose(rows)
    passed = np.maximum.accumulate(ahead_m > 4.7)
    assert (overtakes == passed).all()
    assert (overtaken == passed & (ahead_m < -4.7)).all()
    assert (overtakes[-1], overtaken[-1], drive["contacts"]) == (1, 1, 0)


def test_a_body_on_another_level_is_neither_seen_nor_touched():
    track, policy = load_track("pretzel"), constant(sensors=(Sensor("ray", 0, 20),))
    model, _, _ = line_up(track, GT, policy.layout, None, None, None)
    model = model._replace(paths=TrafficPlan(track, GT, Traffic(1), model.road).paths)
    own, (other,) = 5, set(track.pieces[5].hidden) & {17}
    x, y = free_space(track.pieces[own]).centroid.coords[0]
    station = model.road.pieces["first_station"][own]
    start = start_at(x, y - 6, np.pi / 2, 10, piece=own, station=station)
    for piece, distance, contacts in ((own, 5, 1), (other, 20, 0)):
        box = body_at(x, y, front_piece=piece, rear_piece=piece)
        drive = Drive(model, policy.genome(), start, 0, box)
        drive.advance(1)
        assert drive.decision().ray_hits[0][0] == pytest.approx(distance, abs=1e-3)
        drive.advance(60)
        assert drive["contacts"] == contacts


@pytest.mark.parametrize("name", race.bundled_tracks())
def test_opponents_keep_off_the_walls_and_boxes_leave_a_way_through(name):
    track = load_track(name)
    model, start, _ = line_up(track, GT, constant().layout, None, None, None)
    plan = TrafficPlan(track, GT, Traffic(obstacles=8, opponents=1), model.road)
    spaces = [free_space(piece) for piece in track.pieces]
    near = [
        shapely.union_all([spaces[i - 2], spaces[i - 1], spaces[i]]) for i in range(len(spaces))
    ]
    near = np.roll(near, -1)  # each piece with its two neighbours
    points = plan.paths.points[1:]
    outlines = bodies(GT, *(points[key] for key in ("x", "y", "cos", "sin")))
    assert shapely.contains(near[points["rear_piece"]], outlines).all()

    for box in plan.draw(np.array([start] * 8), range(8))[:, 1:].ravel():
        piece, size = int(box["rear_piece"]), 2 * box["half_width"]
        pose = (box[key][None] for key in ("x", "y", "cos", "sin"))
        (solid,) = bodies(car_with(length_m=size, width_m=size), *pose)
        assert solid.intersects(near[piece])
        assert solid.distance(shapely.Point(start["x"], start["y"])) > 3 * GT.length_m
        before, after = (
            area.buffer(-0.85 * GT.width_m) for area in (near[piece], near[piece] - solid)
        )
        # What is left for a disc of 1.7 car widths still reaches both ends.
        ends = before & spaces[piece - 1], before & spaces[(piece + 1) % len(spaces)]
        assert any(all(part.intersects(end) for end in ends) for part in shapely.get_parts(after))


def test_opponents_lap_at_their_share_of_racing_speed():
    track, policy = load_track("meadow"), constant()
    laps_s = []
    for pace in (0.1, 0.2):
        drive = race.start_drive(track, policy, traffic=Traffic(opponents=1, pace=(pace, pace)))
        model = endless_model(track, policy)._replace(paths=drive.model.paths)
        first = drive.fleet.bodies["progress"][0, 0, 0]
        drive.fleet.cars["x"] = 4000  # out of its way
        cpu.drive_car(model, drive.fleet, 9000)
        driven_m = drive.fleet.bodies["progress"][0, 0, 0] - first
        driven_m += (drive["overtaken"] - drive["overtakes"]) * model.road.length
        laps_s.append(150 * track_length_m(track) / driven_m)
    assert laps_s[0] == pytest.approx(2 * laps_s[1], rel=0.05)
    assert 0.1 * laps_s[0] == pytest.approx(race.plan(track, line="racing").lap_s, rel=0.3)


def test_a_block_gives_each_car_in_its_own_traffic_the_bits_that_it_gets_alone():
    track, policy = load_track("pretzel"), wall_follower(speed_mps=20)
    traffic = Traffic(obstacles=12, opponents=3)
    model, start, key = line_up(track, GT, policy.layout, Limits(contacts=3), None, None)
    plan = TrafficPlan(track, GT, traffic, model.road)
    model, weights = model._replace(paths=plan.paths), np.zeros((1, len(policy.genome())), ROW)
    weights["value"][0] = policy.genome()[:, None]
    fleet = new_fleet(model.brain, 1, weights, traffic.bodies)
    cpu.reset(model, fleet, 0, start, np.uint64(key))
    put_bodies(fleet, np.arange(LANES), plan.draw(np.array([start] * LANES), range(LANES)))
    cpu.advance_block(model, fleet, 0, 0, 1500)
    assert len(set(fleet.cars["ticks"][0])) > 10
    assert fleet.cars["obstacle_contacts"].any()
    assert fleet.cars["opponent_contacts"].any()
    for lane in range(0, LANES, 5):
        own = msgspec.structs.replace(traffic, seed=lane)
        drive = race.start_drive(track, policy, Limits(contacts=3), traffic=own)
        drive.advance(1500)
        for field in TRAFFIC_STATE.names:
            assert drive.fleet.cars[field][0, 0].tobytes() == fleet.cars[field][0, lane].tobytes()


def test_a_replay_repeats_its_recording_on_its_levels_and_then_leaves():
    track = load_track("pretzel")
    lap = race.drive(track, "gt", laps=1)
    columns = lap.columns
    drive = race.start_drive(track, wall_follower(speed_mps=3), traffic=choose_traffic(replay=lap))
    places = np.column_stack([columns["x_m"], columns["y_m"]]) - track.origin
    (first,) = np.flatnonzero(np.hypot(*(places - drive.bodies()[0][1:3]).T) < 1e-3)
    assert 4 <= columns["progress_m"][first] / GT.length_m <= 15
    for row in range(first + 1, len(places) - 2):
        drive.advance(columns["tick"][row] - columns["tick"][row - 1])
        (body,) = drive.bodies()
        assert body[1:3] == pytest.approx(places[row], abs=0.02)
        assert (columns["piece"][row] - body.piece) % len(track.pieces) <= 1
    drive.advance(30)
    assert (drive.active, drive.bodies()[0].present) == (True, False)

    backwards = race.load_track("pretzel", reverse=True)
    for other, cause in ((backwards, "the way that"), (load_track("meadow"), "keep to the road")):
        with pytest.raises(InputError, match=cause):
            race.start_drive(other, "gt", traffic=choose_traffic(replay=lap))


def ring(folder, radius_m, width_m):
    turns = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    rows = [(radius_m * np.cos(a), radius_m * np.sin(a), width_m / 2, width_m / 2) for a in turns]
    path = folder / f"ring-{radius_m}-{width_m}.csv"
    np.savetxt(path, rows, delimiter=",", header="x_m,y_m,w_tr_right_m,w_tr_left_m")
    return race.load_track(path)


def test_a_replay_that_would_be_absent_or_drive_through_walls_is_refused(tmp_path):
    track = ring(tmp_path, 5, 1.6)
    lap, brief = (race.drive(track, "f1tenth", max_speed=2, seconds=s) for s in (8, 1))
    assert race.start_drive(track, "f1tenth", traffic=choose_traffic(replay=lap)).bodies()[0][-1]
    with pytest.raises(InputError, match="ends before its starting place"):
        race.start_drive(track, "f1tenth", traffic=choose_traffic(replay=[lap, brief]))
    with pytest.raises(InputError, match="off it for 100% of its drive"):
        race.start_drive(ring(tmp_path, 7, 1.6), "f1tenth", traffic=choose_traffic(replay=lap))


def test_a_road_that_is_too_narrow_for_boxes_says_how_wide_it_must_be(tmp_path):
    with pytest.raises(InputError, match=r"too narrow for a box .* about 1\.4 m"):
        race.start_drive(ring(tmp_path, 5, 1.2), "f1tenth", traffic=Traffic(1))
    assert race.start_drive(ring(tmp_path, 5, 1.4), "f1tenth", traffic=Traffic(1)).bodies()


def test_too_much_traffic_is_refused():
    with pytest.raises(InputError, match=r"has room for \d+ obstacles"):
        race.start_drive("meadow", "gt", traffic=Traffic(obstacles=32))
    for count in (-1, 33, 1.5, float("nan")):
        with pytest.raises(InputError, match="opponents: must be a whole number"):
            choose_traffic(opponents=count)


@pytest.mark.golden
def test_the_golden_drive_in_traffic_has_the_same_bits_on_every_processor():
    """A change here is a change of the rules: raise RULES_VERSION with the hash."""
    traffic = Traffic(obstacles=5, opponents=4, seed=1)
    drive = race.start_drive(load_track("pretzel"), wall_follower(speed_mps=20), traffic=traffic)
    drive.advance(3000)
    assert drive["opponent_contacts"] > 0
    assert drive.state_hash()[:16] == "969426149ac98a74"
