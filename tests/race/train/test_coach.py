"""Practice on empty roads: the coach against closed forms, the mirror and the focus."""

import numpy as np
import pytest

from pilotlab import InputError, race
from pilotlab.race.run_files import champion_file
from pilotlab.race.train.coach import Coach
from pilotlab.race.train.learner import Learner
from pilotlab.race.train.mirror import mirror_images
from pilotlab.race.train.outings import Outings
from tests.race.train.test_practice import config

CAR = race.load_car("f1tenth")


def road_along(points, tmp_path):
    path = tmp_path / "road.csv"
    rows = "".join(f"{point.real:.4f},{point.imag:.4f},0.8,0.8\n" for point in points)
    path.write_text(f"x_m,y_m,w_tr_right_m,w_tr_left_m\n{rows}")
    return race.load_track(path)


def coach_on(track):
    return Coach([race.start_drive(track, "f1tenth").model.road], CAR)


def advice_at(coach, distance_m, turned=0.0):
    """For a slow car in the middle of the road, which faces along it but for `turned`."""
    back, here, ahead = [1, 1j] @ coach.middles[0].at(np.float32([-0.5, 0, 0.5]) + distance_m)
    facing = (ahead - back) / abs(ahead - back) * np.exp(1j * turned)
    motion = np.array([here, facing, facing], np.complex64).view("f4").reshape(6, 1, 1)
    commands = coach.advise(np.array([0]), np.float32([[distance_m]]), motion).commands
    return commands["steering"].item(), commands["speed"].item()


@pytest.mark.parametrize("side", [1, -1])
def test_on_a_circle_it_steers_that_circle_within_the_grip(side, tmp_path):
    coach = coach_on(road_along(3 * np.exp(side * 2j * np.pi * np.arange(90) / 90), tmp_path))
    for distance_m in (1, 18.5, 60):  # across the line, and in a later lap
        steering, speed = advice_at(coach, distance_m)
        assert steering * CAR.steering_rad == pytest.approx(side * 0.3302 / 3, abs=0.005)
        assert 0.7 < speed * speed / 3 / CAR.grip_mps2 < 1
    assert side * advice_at(coach, 1, turned=-side * 2.5)[0] > 1  # the road goes on behind it


def test_it_brakes_for_a_bend_and_not_for_an_open_roads_end(tmp_path):
    straight, bend = np.arange(0, 20, 0.25), 1j - 1j * np.exp(1j * np.pi * np.arange(12) / 12)
    line = np.r_[straight, 20 + 2 * bend, 20 + 4j - straight / 2]
    coach = coach_on(road_along(line, tmp_path))
    speeds = np.array([advice_at(coach, metres)[1] for metres in range(6, 42)])
    assert speeds[0] == speeds[-1] >= CAR.top_speed_mps
    assert speeds.min() < np.sqrt(2 * CAR.grip_mps2)
    assert -np.diff(speeds * speeds).min() / 2 < 0.6 * CAR.braking_mps2


def test_a_practice_setting_turns_practice_on_unless_the_share_is_zero():
    tables = {}, {"coaching": 10}, {"coaching": 10, "share": 0}, {"coaching": 10, "share": 0.5}
    shares = [config(practice=table).for_car(CAR).practice.share for table in tables]
    assert shares == [None, 1, 0, 0.5]


def test_mirroring_is_refused_for_rays_without_twins():
    rays = [{"kind": "ray", "angle_deg": angle, "range_m": 10} for angle in (0, 30, -45)]
    with pytest.raises(InputError, match="twin on the other side"):
        race.evolve("meadow", config=config(sensors=rays, practice={"mirrored": True}), ticks=1)


@pytest.mark.golden
def test_a_coached_driver_nears_the_coach_and_treats_left_and_right_alike(monkeypatch, tmp_path):
    """A change of the hash is a change of how the bundled f1tenth was made."""
    errors, drive = [], Outings.drive

    def noting(*arguments):
        outing = drive(*arguments)
        errors.append(abs(outing.means - outing.advice)[:, outing.going[:-1]].mean(axis=1))
        return outing

    monkeypatch.setattr(Outings, "drive", noting)
    practice = {"share": 1, "cars": 64, "episode_s": 3, "learning_rate": 0.02}
    practice |= {"coaching": 30, "mirrored": True, "focus": 1, "leeway": (0, 0.2)}
    tracks = race.generate(seed=2000, scale="small", count=3)
    settings = config(hidden_layers=(12,), practice=practice, population=32, episode_s=1)
    run = race.evolve(tracks, config=settings, ticks=300_000, threads=1, out=tmp_path)
    policy = race.load_policy(tmp_path / champion_file(run.generations))
    assert (np.mean(errors[-4:], axis=0) < 0.7 * np.mean(errors[:2], axis=0)).all()

    layout = policy.layout
    learner = Learner(layout.widths, policy.genome(), np.zeros(0, "f4"))
    given = np.random.default_rng(0).normal(size=(len(layout.sensors), 5))
    rows, signs = np.transpose(mirror_images(layout)[0])
    seen, mirrored = (
        learner.outputs(np.vstack([np.ones(5), inputs]).astype("f4"))
        for inputs in (given, given[rows] * signs[:, None])
    )
    assert mirrored == pytest.approx(seen * [[-1], [1]], abs=1e-4)
    assert policy.hash[:12] == "0b85bcc862b5"
