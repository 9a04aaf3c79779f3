import re

import numpy as np
import pytest

from pilotlab.kernel import jit
from pilotlab.race.sim import cpu
from pilotlab.race.sim.drive import Drive, start_drive
from pilotlab.race.sim.layout import Layout, Sensor
from pilotlab.race.sim.model import build_model, new_fleet
from pilotlab.race.sim.network import lone_weights
from pilotlab.race.sim.policy import load_policy, make_policy
from pilotlab.race.sim.rules import STALL_TICKS, Limits, Rewards
from pilotlab.race.sim.starts import standing_start
from pilotlab.race.sim.state import LANES, ROW, STATE
from pilotlab.race.track.geometry import track_length_m
from pilotlab.race.track.load import bundled_tracks, load_track
from tests.race.drivers import car_with, constant, wall_follower
from tests.race.sim.grounds import endless_model, trace

MEADOW = load_track("meadow")


def random_policy(hidden_layers, sensors=7, interval=1, seed=0, car=None):
    rays = tuple(Sensor("ray", 20.0 * i - 60, 50.0) for i in range(sensors))
    layout = Layout(rays, hidden_layers, ("brake", "steering", "throttle"), interval)
    genome = np.random.default_rng(seed).normal(size=layout.weight_count).astype(np.float32)
    return make_policy(car or car_with(), layout, genome)


@pytest.mark.parametrize(("hidden", "sensors"), [((), 1), ((5,), 4), ((8, 37, 16), 7)])
def test_the_network_equals_numpy(hidden, sensors):
    policy = random_policy(hidden, sensors)
    drive = start_drive(MEADOW, policy)
    drive.advance(1)
    seen = drive.decision()
    values = np.array(seen.inputs)
    for layer, recorded in zip(policy.layers, [*seen.hidden, seen.outputs], strict=True):
        values = np.array(layer.weights) @ values + layer.biases
        if recorded is not seen.outputs:
            values = values / (1 + abs(values))
        np.testing.assert_allclose(recorded, values, atol=1e-5)
    brake, steering, throttle = seen.outputs
    assert drive.commands().raw == [steering, throttle, brake, 0, 0]
    assert drive.commands().applied == np.clip(drive.commands().raw, [-1, -1, 0, 0, 0], 1).tolist()


def test_a_decision_is_held_with_its_stamp_and_a_reset_forgets_it():
    drive = start_drive(MEADOW, wall_follower(decision_interval=3))
    assert drive.decision() is None
    seen = [drive.advance(1) or drive.decision() for _ in range(7)]
    assert [decision.tick for decision in seen] == [0, 0, 0, 3, 3, 3, 6]
    assert seen[3] == seen[5] != seen[6]
    end = drive.state_hash()
    drive.reset()
    assert drive.decision() is None
    drive.advance(7)
    assert drive.state_hash() == end


def test_commands_arrive_after_the_delay():
    drive = start_drive(MEADOW, wall_follower(car_with(command_delay_ticks=4)))
    sent, arrived = [], []
    for _ in range(40):
        drive.advance(1)
        sent.append(drive.decision().outputs)
        arrived.append(drive.commands().raw[:2])
    assert arrived == [[0, 0]] * 4 + sent[:-4]
    assert len({throttle for _, throttle in sent}) > 30


def test_each_lap_has_its_own_time():
    drive = start_drive(MEADOW, wall_follower(speed_mps=10), Limits(laps=3), Rewards(lap=5.0))
    drive.advance(30_000)
    first, second, third = drive.lap_ticks
    assert (drive.status, drive.tick) == ("finished", first + second + third)
    assert first > second == pytest.approx(third, abs=2)
    assert second / 60 == pytest.approx(track_length_m(MEADOW) / 10, rel=0.05)
    assert drive["progress"] == pytest.approx(3 * track_length_m(MEADOW), abs=0.3)
    assert drive["progress_reward"] == pytest.approx(drive["progress"] / 4.7)
    assert drive["lap_reward"] == 15


def test_progress_is_smooth_over_gates_and_bridges():
    drive = start_drive(load_track("pretzel"), load_policy("gt"), Limits(laps=1))
    progress, vx, vy = trace(drive, 6000, "progress", "vx", "vy")
    assert (drive.status, drive["contacts"]) == ("finished", 0)  # so it met every gate and bridge
    assert (np.abs(np.diff(progress)) < 2.5 * np.hypot(vx, vy)[1:] / 60 + 1e-3).all()


def test_reversing_over_the_line_and_back_earns_nothing():
    drive = start_drive(MEADOW, constant(throttle=-1))
    drive.advance(240)
    assert (drive["turns"], drive["laps"]) == (-1, 0)
    assert drive["progress"] < -20
    drive.fleet.weights[:] = lone_weights(drive.model.brain.widths, constant(throttle=1).genome())
    drive.fleet.cars["farthest_tick"] = 1000
    drive.advance(450)
    assert (drive["turns"], drive["laps"]) == (0, 0)
    assert drive["progress"] == pytest.approx(drive["x"] - MEADOW.start.x_m, abs=0.01)
    assert drive["progress"] > 10


def test_a_whole_lap_the_wrong_way_is_no_lap():
    policy = wall_follower(speed_mps=10)
    model = endless_model(MEADOW, policy)
    start = standing_start(MEADOW, policy.car, model.road)[0]
    start["cos"] *= -1
    drive = Drive(model, policy.genome(), start)
    drive.advance(6000)
    assert drive["progress"] < -track_length_m(MEADOW)
    assert drive["laps"] == 0


def test_retirements():
    idle = start_drive(MEADOW, constant())
    idle.advance(1000)
    assert (idle.status, idle.tick) == ("stalled", STALL_TICKS)

    policy = wall_follower(speed_mps=16)
    model = build_model(MEADOW, policy.car, policy.layout, Rewards(), Limits())
    start = standing_start(MEADOW, policy.car, model.road)[0]
    start["cos"], start["vx"] = -1, -15
    backwards = Drive(model, policy.genome(), start)
    backwards.advance(1000)
    assert backwards.status == "wrong_way"
    assert backwards["progress"] == pytest.approx(-47, abs=0.5)

    reckless = start_drive(MEADOW, constant(throttle=1), Limits(contacts=1))
    reckless.advance(2000)
    assert (reckless.status, reckless["contacts"], reckless["contact_reward"]) == ("crashed", 1, -1)


def test_a_block_gives_each_car_the_bits_that_it_gets_alone():
    car = car_with(sensor_noise=0.02, command_delay_ticks=2)
    policies = [random_policy((19,), interval=2, seed=seed, car=car) for seed in range(LANES)]
    model = build_model(MEADOW, car, policies[0].layout, Rewards(steering=-1.0), Limits())
    start = standing_start(MEADOW, car, model.road)[0]
    start["vx"] = 25
    weights = np.zeros((1, policies[0].layout.weight_count), ROW)
    weights["value"][0] = np.transpose([policy.genome() for policy in policies])
    fleet = new_fleet(model.brain, 1, weights)
    cpu.reset(model, fleet, 0, start, np.uint64(9))
    cpu.advance_block(model, fleet, 0, 0, 600)
    assert len(set(fleet.cars["ticks"][0])) > 10, "cars should retire at different times"
    for lane, policy in enumerate(policies):
        drive = Drive(model, policy.genome(), start, 9)
        drive.advance(600)
        for field in STATE.names:
            assert drive.fleet.cars[field][0, 0].tobytes() == fleet.cars[field][0, lane].tobytes()


@pytest.mark.parametrize("name", bundled_tracks())
def test_the_bundled_driver_laps_every_bundled_track_cleanly(name):
    drive = start_drive(load_track(name), load_policy("gt"), Limits(laps=1))
    drive.advance(10_000)
    assert (drive.status, drive["contacts"]) == ("finished", 0)


@pytest.mark.golden
def test_the_golden_drive_has_the_same_bits_on_every_processor():
    """A change here is a change of the rules: raise RULES_VERSION with the hash."""
    car = car_with(sensor_noise=0.01, sensor_forward_m=1.0, command_delay_ticks=2)
    drive = start_drive(load_track("glacier"), wall_follower(car, 22, decision_interval=2))
    drive.advance(3000)
    assert drive["contacts"] > 0
    assert drive["progress"] > 100
    assert drive.state_hash()[:16] == "bd784994658c2b9f"


def test_the_tick_is_float32_unfused_and_vectorised():
    drive = start_drive(MEADOW, constant())
    fresh = jit.numba.njit(**jit._OPTIONS)(cpu._advance_live_cars.py_func)  # cached has no IR
    fresh(
        drive.model,
        drive.fleet,
        0,
        0,
        0,
        (np.zeros(0, ROW),) * 3,
        np.zeros(LANES, int),
        np.zeros((0, 0), "f4"),
    )
    (module,) = fresh.inspect_llvm().values()
    # The wrapper that unpacks Python's floats is not the tick.
    functions = re.findall(r"^define .*?^}", module, re.MULTILINE | re.DOTALL)
    tick = "\n".join(body for body in functions if "cpython" not in body.partition("\n")[0])
    assert re.search(r"llvm\.sqrt\.(nx)?v\d+f32", tick)
    assert not re.search(r"\b(double|fmuladd|fma|contract|reassoc|fast)\b", tick)
