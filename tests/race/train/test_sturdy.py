"""Training on varied cars, and choosing and reporting the winner under the same variation."""

import csv

import numpy as np
import pytest
from msgspec.structs import replace

import pilotlab
from pilotlab import race
from pilotlab.core.errors import InputError
from pilotlab.race.sim.drive import Drive
from pilotlab.race.sim.equipment import Lidar, Variation
from pilotlab.race.sim.variants import DICE, draw_variants, largest, with_variant
from pilotlab.race.train.config import MODEL_CAR_VARIATION, TrainConfig, Trials
from pilotlab.race.train.evolution import Evolution
from pilotlab.race.train.founder import default_layout
from pilotlab.race.train.job import Request, new_job
from tests.race.drivers import car_with, constant, wall_follower
from tests.race.record.examples import meadow
from tests.race.sim.grounds import endless_model, free_drive, start_at, yard
from tests.race.track.halls import u_turn_hall

SMALL = race.load_car("f1tenth")


@pytest.fixture(scope="module")
def hall(tmp_path_factory):
    return race.load_track(u_turn_hall(tmp_path_factory.mktemp("hall"), 1.7, 1.7, 1.6))


@pytest.fixture(scope="module")
def trained(hall):
    return race.evolve(hall, ticks=5e6)


def test_a_variant_drives_as_the_car_that_it_stands_for():
    fixed = {"grip": 2, "stiffness": 0.5, "balance": 2, "load_transfer": 2, "drive": 0.5}
    fixed |= {"delay_s": 0.05, "steering_lag_s": 0.125, "control_hz": 25, "brake": 0.5}
    variation = Variation(**{key: (value, value) for key, value in fixed.items()})
    twin = replace(
        SMALL,
        grip_mps2=2 * SMALL.grip_mps2,
        front_stiffness_per_rad=SMALL.front_stiffness_per_rad / 2,
        rear_stiffness_per_rad=SMALL.rear_stiffness_per_rad / 8,
        gravity_height_m=2 * SMALL.gravity_height_m,
        drive_mps2=SMALL.drive_mps2 / 2,
        power_w=SMALL.power_w / 2,
        brake_mps2=SMALL.grip_mps2 / 2,
        command_delay_ticks=3,
        steering_lag_s=0.125,
        lidar=Lidar(rate_hz=25),
    )
    commands = {"steering": 0.6, "speed": 3}
    policy = constant(largest(SMALL, variation), **commands)
    (variant,) = draw_variants(SMALL, policy.layout, variation, np.full((1, DICE), 0.3))
    model = with_variant(endless_model(yard(), policy), variant)
    drives = (
        Drive(model, policy.genome(), start_at(speed=6)),
        free_drive(constant(twin, **commands), speed=6),
    )
    for drive in drives:
        drive.advance(100)
    assert len({(drive.state_hash(), drive.decision().tick) for drive in drives}) == 1


def test_heats_span_the_ranges_of_the_car_file_unless_the_config_has_its_own(hall):
    def cars(config):
        car = replace(SMALL, variation=Variation(grip=(0.5, 2.0), delay_s=(0.0, 0.1)))
        run = Evolution(new_job([hall], Request(car=car, config=replace(config, episodes=200))))
        return run.plan(run.first_state())[1].variants.ravel()

    drawn = cars(TrainConfig())
    shares = drawn["grip"] / SMALL.grip_mps2
    assert np.percentile(1 / shares, [0, 50, 100]) == pytest.approx([0.5, 1.25, 2], abs=0.05)
    np.testing.assert_allclose(drawn["rear_stiffness"] * shares, 5.4562, rtol=1e-5)
    caps = drawn["top_speed"][drawn["top_speed"] < 8]
    assert (len(caps) / len(drawn), min(caps), max(caps)) == pytest.approx((0.12, 1.2, 4), rel=0.15)
    assert set(drawn["delay"]) == set(range(7))
    assert len(np.unique(cars(TrainConfig(variation=Variation(), capped=0)))) == 1


def test_a_range_that_takes_the_delay_past_its_limit_is_refused():
    with pytest.raises(InputError, match=r"variation\.delay_s"):
        largest(car_with(command_delay_ticks=59), Variation(delay_s=(0.0, 0.1)))


def test_a_model_cars_driver_keeps_to_what_its_lidar_gives():
    layout = default_layout(replace(SMALL, lidar=Lidar(field_of_view_deg=180, range_m=6)))
    rays = [sensor for sensor in layout.sensors if sensor.kind == "ray"]
    assert {sensor.kind for sensor in layout.sensors} == {"ray", "forward_speed", "yaw_rate"}
    assert (max(r.angle_deg for r in rays), max(r.range_m for r in rays)) == (90, 6)
    assert layout.outputs == ("steering", "speed")


def test_a_hall_gets_a_sturdy_smooth_driver_with_no_option(hall, trained):
    (report,) = trained.tracks
    assert new_job([hall], Request()).config.variation == MODEL_CAR_VARIATION
    assert (trained.improved, report.clean_laps, report.stress_drives) == (True, 10, 16)
    assert report.stress_clean >= 12
    harder = {"late": race.Handicap(grip=0.9, delay_ticks=2, sensor_noise=0.02)}
    (outcome,) = race.evaluate(trained.policy, hall, laps=5, stress=harder, ideal=False).tracks
    assert outcome.clean
    assert outcome.stress["late"].clean
    commands = race.drive(hall, trained.policy, laps=3, every=1).columns["applied_steering"]
    assert abs(np.diff(commands)).mean() * SMALL.steering_rad * 60 < 1  # rad/s


@pytest.mark.parametrize("cap", [2, 4])
def test_default_drivers_get_round_under_a_speed_cap(cap, hall, trained):
    """2 m/s is the ROS node's."""
    for policy in ("f1tenth", trained.policy):
        assert race.evaluate(policy, hall, laps=3, max_speed=cap, ideal=False).clean


def test_a_few_stress_drives_are_sure_to_be_capped(hall):
    for seed in range(3):
        tests = Evolution(new_job([hall], Request(seed=seed))).tests(Trials(), "choosing")
        assert sum(test.model.chassis.top_speed < 8 for test in tests) == 2


def test_a_target_speed_is_recorded_exported_and_verified(hall, trained, tmp_path):
    lidar = Lidar(rate_hz=40, noise_m=0.01, dropout=0.01)
    car = replace(SMALL, top_speed_mps=3.3, lidar=lidar, command_delay_ticks=2)
    race.drive(hall, trained.policy, seconds=3, every=1, car=car, out=tmp_path / "lap.mcap")
    for name in ("lap.csv", "lap.json"):
        pilotlab.export(tmp_path / "lap.mcap", tmp_path / name)
    assert pilotlab.verify(tmp_path / "lap.json").identical
    with (tmp_path / "lap.csv").open() as file:
        rows = list(csv.DictReader(file))
    asked, raw, applied, default = (
        np.array([float(row[f"{part}_speed"]) for row in rows])
        for part in ("output", "raw", "applied", "default")
    )
    assert raw.tolist() == [0, 0, *asked[:-2]]
    assert default.tolist() == [1, 1] + [0] * 178
    assert raw.max() > 3.3
    np.testing.assert_allclose(applied, np.clip(raw, 0, 3.3), rtol=1e-6)


def test_the_winner_is_chosen_under_the_handicap(hall, trained):
    """By single laps of the car itself the faster parent would always win."""
    handicap = race.Handicap(grip=0.5, delay_ticks=6)
    config = TrainConfig(handicap=handicap, trials=Trials(crash_cost=0.03))
    safer = race.evolve(hall, ticks=5e6, start_from=trained.policy, config=config)
    assert safer.improved
    assert safer.lap_s > trained.lap_s
    before, after = (
        race.evaluate(run.policy, hall, laps=3, stress={"hard": handicap}, ideal=False)
        for run in (trained, safer)
    )
    assert (before.stress_clean, after.stress_clean) == ({"hard": 0}, {"hard": 1})


def test_a_run_says_when_nothing_improved_and_when_its_driver_fails(run_cli, tmp_path):
    race.save_policy(wall_follower(), tmp_path / "parent.json")
    (tmp_path / "c.toml").write_text(
        "[mutation]\nstart = 1e-6\nend = 1e-6\n[handicap]\ngrip = 0.1\n[trials]\nlaps = 2\n"
    )
    options = "--from", tmp_path / "parent.json", "--config", tmp_path / "c.toml", "--ticks", 1
    said = " ".join(
        run_cli("race", "train", "meadow", *options, "--out", tmp_path / "run").stdout.split()
    )
    assert "Clean for 2 of 2 laps in a row, and in 0 of 16 drives with a varied car." in said
    assert "Nothing improved" in said


def test_episodes_also_start_on_the_flying_lap():
    request = Request(start_from=wall_follower(), config=TrainConfig(end_on_exits=False))
    run = Evolution(new_job([meadow()], request))
    state, tried = run.try_champion(run.first_state(), "cpu")
    assert len(state.lessons[0].path) == pytest.approx(tried.lap_s + 20, abs=1.5)
