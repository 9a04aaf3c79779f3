"""Training in traffic: the learner against closed forms, and whole runs."""

from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from pilotlab import race
from pilotlab.core.errors import InputError
from pilotlab.race.run_files import champion_file
from pilotlab.race.sim.drive import Drive, line_up
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.train.config import TrainConfig
from pilotlab.race.train.growing import for_traffic, grown
from pilotlab.race.train.job import Request, new_job
from pilotlab.race.train.learner import Learner, multiply
from pilotlab.race.train.mirror import mirror_images
from pilotlab.race.train.practising import new_evolution
from tests.race.drivers import car_with
from tests.race.train.small import results_in

(HALL,) = race.generate(seed=2000, scale="hall")
TESTS = {"laps": 1, "stress_drives": 1, "stress_laps": 1, "encounters": 6}


def config(**settings):
    return msgspec.convert({"trials": TESTS} | settings, TrainConfig)


def test_the_product_is_numpys_but_for_rounding():
    rng = np.random.default_rng(0)
    for rows, inner, columns in ((1, 1, 1), (5, 7, 300), (48, 42, 129)):
        left, right = rng.normal(size=(rows, inner)), rng.normal(size=(inner, columns))
        product = multiply(left.astype("f4"), right.astype("f4"))
        assert product == pytest.approx(left @ right, abs=1e-4)


def test_the_gradient_is_that_of_finite_differences():
    rng, widths = np.random.default_rng(1), (3, 5, 4, 2)
    weights = rng.normal(size=54).astype("f4")
    learner = Learner(widths, weights, np.zeros(Learner.moment_count(54), "f4"))
    given = np.vstack([np.ones(9), rng.normal(size=(3, 9))]).astype("f4")
    slopes, expected = rng.normal(size=(2, 9)).astype("f4"), []
    for index, weight in enumerate(weights.copy()):
        losses = []
        for change in (2e-3, -2e-3, 0):
            weights[index] = weight + change
            losses.append((learner.outputs(given).astype(float) * slopes).sum())
        expected.append((losses[0] - losses[1]) / 4e-3)
    assert learner.gradient(slopes) == pytest.approx(expected, abs=0.01)


def test_a_grown_driver_drives_as_before_and_misses_no_box_ahead():
    policy = load_policy("f1tenth")
    layout = for_traffic(policy.layout)
    assert for_traffic(layout) == layout
    assert mirror_images(layout)
    ahead = sorted(s.angle_deg for s in layout.sensors if s.range_m and abs(s.angle_deg) < 8)
    assert np.radians(np.diff(ahead).max()) * 5 < policy.car.width_m  # at 5 m
    places = []
    for own, genome in (
        (policy.layout, policy.genome()),
        (layout, grown(policy.genome(), policy.layout, layout, 0)),
    ):
        model, start, key = line_up(HALL, policy.car, own, None, None, None)
        drive = Drive(model, genome, start, key)
        drive.advance(200)
        places.append((drive["x"], drive["y"], drive["progress"]))
    assert places[0] == places[1]


def test_a_run_in_traffic_begins_with_the_bundled_driver_only_where_that_suits():
    bundled = load_policy("f1tenth-traffic")
    for changes, suits in (
        ({"max_speed_mps": 5}, True),
        ({"car": car_with("f1tenth", length_m=0.3, width_m=0.15)}, False),
        ({"config": config(hidden_layers=(8,))}, False),
        ({"opponents": 0}, False),
    ):
        job = new_job([HALL], Request(**{"car": "f1tenth", "opponents": 1} | changes))
        assert (job.founder.layers == bundled.layers) == suits
        assert bool(job.config.practice.share) == ("opponents" not in changes)


def test_practice_teaches_a_new_driver_to_get_farther():
    practice = {"cars": 64, "episode_s": 3, "learning_rate": 0.01, "shake": 0.4, "contact": -10}
    settings = config(hidden_layers=(8,), practice=practice, traffic={"obstacles": 1})
    run = new_evolution(new_job([HALL], Request(car="f1tenth", config=settings, ticks=600_000)))
    state, rewards, rollouts = run.first_state(), [], type("Idle", (), {"device": "cpu"})
    while not state.tally.done:
        state, row = run.advance(state, rollouts)
        rewards.append(row.mean_reward)
    assert state.tally.ticks <= 600_000
    assert np.mean(rewards[-8:]) > np.mean(rewards[:8]) + 2


@pytest.mark.golden
def test_a_run_in_traffic_resumes_to_the_same_end_and_reports_its_encounters(tmp_path):
    """It practises, and then evolves. A change of the hash is a change of how drivers learn."""
    practice = {"share": 0.6, "cars": 32, "episode_s": 2}
    settings = config(practice=practice, population=32, episode_s=2, hidden_layers=(6,))
    options = {"car": "f1tenth", "config": settings, "ticks": 70_000, "threads": 1}
    whole = race.evolve(HALL, obstacles=1, opponents=1, out=tmp_path / "whole", **options)

    def interrupt(tally, budget):
        if tally.generation == 3:
            raise KeyboardInterrupt

    out = tmp_path / "broken"
    race.evolve(HALL, obstacles=1, opponents=1, out=out, on_progress=interrupt, **options)
    with pytest.raises(InputError, match="another `obstacles=`, `opponents=`"):
        race.evolve(HALL, opponents=2, out=out, resume=True)
    race.evolve(HALL, out=out, resume=True, threads=2)
    assert results_in(out) == results_in(tmp_path / "whole")
    assert whole.recording.log.traffic.bodies == 2
    assert whole.tracks[0].encounters == 6
    assert load_policy(out / champion_file(4)).hash[:12] == "78b426b6f985"


def test_a_result_names_neither_an_idle_device_nor_encounters_with_nothing(tmp_path, monkeypatch):
    idle = SimpleNamespace(device="cuda", close=lambda: None)
    monkeypatch.setattr("pilotlab.race.train.run.local_rollouts", lambda *_: idle)
    road = tmp_path / "road.csv"
    rows = "".join(f"{x / 2},0,1,1\n" for x in range(30))
    road.write_text(f"x_m,y_m,w_tr_right_m,w_tr_left_m\n{rows}")
    settings = config(practice={"cars": 32, "episode_s": 1}, trials=TESTS | {"encounters": 30})
    run = race.evolve(road, opponents=1, config=settings, ticks=1, device="cuda", threads=1)
    assert run.device == run.policy.training.device == "cpu"
    assert 10 < run.tracks[0].encounters < 25  # the others began too near the finish


def test_the_bundled_driver_passes_traffic_on_tracks_that_it_never_saw():
    policy = load_policy("f1tenth-traffic")
    assert {name.rpartition("-")[0] for name in policy.training.tracks} <= {"circuit"}
    tracks = race.generate(seed=2000, scale="small", count=2)
    drives = race.evaluate(policy, tracks, ideal=False, obstacles=2, opponents=1, placements=10)
    assert drives.clean >= 17
    assert sum(drive.overtakes for drive in drives.tracks) >= 17
