import math
from itertools import pairwise

import msgspec
import numpy as np
import pytest
import shapely

from pilotlab.core.errors import InputError
from pilotlab.race.record import logs
from pilotlab.race.record.recorder import record_bytes, record_drive
from pilotlab.race.record.recording import open_race
from pilotlab.race.record.sampler import Sampler
from pilotlab.race.sim.drive import start_drive
from pilotlab.race.sim.rules import Limits, Rewards
from tests.race.drivers import PEDALS, car_with, constant, wall_follower
from tests.race.record.examples import mcap_bytes, meadow, wanderer


def take_sample(drive, origin, layout):
    sampler = Sampler(drive, origin, layout)
    sampler.mark()
    return sampler.take()[0]


def recorded(policy, **options):
    return open_race(record_bytes(meadow(), policy, **options)).log


@pytest.mark.parametrize("every", [1, 6, 7, 1000])
def test_recording_changes_no_bit_of_the_drive(every):
    policy = wanderer(3, sensor_noise=0.05, command_delay_ticks=2)
    plain = start_drive(meadow(), policy)
    plain.advance(250)
    log = recorded(policy, seconds=250 / 60, every=every)
    assert plain["contacts"] > 0
    assert log.summary.state_hash == plain.state_hash()
    assert log.frames[-1] == take_sample(plain, meadow().origin, policy.layout)
    assert [s.tick for s in log.frames] == sorted({1, *range(every, 250, every), 250})


def test_the_same_drive_gives_the_same_file():
    assert record_bytes(meadow(), wanderer(), seconds=5) == mcap_bytes()


def test_activations_and_outputs_are_the_network_of_the_recorded_inputs():
    policy = wanderer(sensor_noise=0.1)
    for sample in recorded(policy, seconds=3).frames:
        values, hidden = np.array(sample.decision.inputs), []
        for layer in policy.layers[:-1]:
            total = np.array(layer.weights) @ values + layer.biases
            values = total / (1 + abs(total))
            hidden += values.tolist()
        outputs = np.array(policy.layers[-1].weights) @ values + policy.layers[-1].biases
        assert sample.decision.activations == pytest.approx(hidden, abs=1e-5)
        assert sample.decision.outputs == pytest.approx(outputs.tolist(), abs=1e-5)


def test_a_decision_saw_the_state_of_its_stamp():
    track = meadow()
    frames = recorded(wanderer(4, sensor_forward_m=1.5), seconds=3, every=1).frames
    walls = shapely.multilinestrings(np.reshape(track.level_walls(0), (-1, 2, 2)) + track.origin)
    hits = 0
    for sample in frames[4:]:
        decision, rays = sample.decision, sample.decision.rays
        seen = frames[decision.tick - 1].state
        cos, sin = math.cos(seen.heading_rad), math.sin(seen.heading_rad)
        assert decision.inputs == pytest.approx(
            [
                rays.distance_m[0] / 40,
                (seen.vx_mps * cos + seen.vy_mps * sin) / 10,
                rays.distance_m[1] / 5,
                seen.vy_mps * cos - seen.vx_mps * sin,
                seen.yaw_rate_radps,
                seen.steering_angle_rad,
                seen.boost_energy,
                seen.grip,
            ],
            abs=1e-4,
        )
        assert rays.sensor_heading_rad == seen.heading_rad
        sensor = (seen.x_m + 1.5 * cos, seen.y_m + 1.5 * sin)
        assert (rays.sensor_x_m, rays.sensor_y_m) == pytest.approx(sensor, abs=1e-4)
        if rays.distance_m[0] < 40:
            hits += 1
            assert walls.distance(shapely.Point(rays.x_m[0], rays.y_m[0])) < 1e-3
    assert hits > 100


def test_a_held_decision_keeps_its_stamp():
    frames = recorded(wanderer(10), seconds=1, every=1).frames
    assert [s.decision.tick for s in frames] == [tick // 10 * 10 for tick in range(60)]
    for before, after in pairwise(frames):
        assert (before.decision == after.decision) == (before.tick % 10 != 0)
        assert before.state != after.state


def test_a_reset_leaves_no_decision_to_sample():
    drive = start_drive(meadow(), wanderer())
    drive.advance(5)
    drive.reset()
    with pytest.raises(ValueError, match="before its first tick"):
        take_sample(drive, (0, 0), wanderer().layout)


def test_a_delayed_command_arrives_with_the_tick_that_sent_it():
    frames = recorded(wanderer(2, command_delay_ticks=3), seconds=0.5, every=1).frames
    for sample in frames[:3]:
        assert (sample.defaults, sample.issued_tick) == (PEDALS, None)
        assert msgspec.structs.astuple(sample.raw) == (0, 0, 0, 0, 0, None)
    for sent, sample in zip(frames, frames[3:], strict=False):
        assert sample.issued_tick == sent.tick - 1
        assert (sample.raw.boost, sample.raw.steering, sample.raw.throttle) == sent.decision.outputs
        assert sample.defaults == ("brake", "handbrake")


def test_raw_and_applied_differ_by_what_the_car_can_do():
    policy = constant(car_with(handbrake=False), steering=-3, throttle=0.5, brake=-1, handbrake=1)
    (sample,) = recorded(policy, seconds=0.001).frames
    assert msgspec.structs.astuple(sample.raw) == (-3, 0.5, -1, 1, 0, None)
    assert msgspec.structs.astuple(sample.applied) == (-1, 0.5, 0, 0, 0, None)
    assert sample.defaults == ()


def test_laps_have_their_own_times_and_end_on_the_line(tmp_path):
    policy, out = wall_follower(speed_mps=10), tmp_path / "laps.mcap"
    summary = record_drive(meadow(), policy, out, laps=2, every=500, rewards=Rewards(lap=100))
    plain = start_drive(meadow(), policy, Limits(laps=2))
    plain.advance(10**5)
    first, second = summary.lap_times_s
    assert (summary.laps, summary.status, summary.ticks) == (2, "finished", plain.tick)
    assert summary.lap_s == first > second
    assert first + second == pytest.approx(summary.ticks / 60)
    log = open_race(out).log
    last = log.frames[-1]
    assert (log.summary, last.tick, last.state.active) == (summary, summary.ticks, False)
    assert last.rewards.lap == 200
    assert last.rewards.total == pytest.approx(200 + last.state.progress_m / 4.7, rel=1e-5)


def test_a_car_that_retires_ends_the_recording_without_a_lap():
    summary = recorded(constant(), every=7).summary
    assert (summary.status, summary.lap_s, summary.lap_times_s) == ("stalled", None, ())
    assert summary.ticks == 300


def test_the_header_states_what_ran(tmp_path):
    policy, car = wanderer(2), car_with(grip_mps2=9.0, command_delay_ticks=1)
    record_drive(meadow(), policy, tmp_path / "a.mcap", seconds=0.1, car=car)
    log = open_race(tmp_path / "a.mcap").log
    assert (log.track, log.track_hash) == (meadow(), meadow().content_hash())
    assert (log.policy.car, log.policy.layers) == (car, policy.layers)
    assert log.policy_hash == log.policy.hash != policy.hash
    assert (log.trained_on, log.provenance.world) == ("cuda", "race")
    assert (log.tick_hz, log.every, log.decision_interval, log.command_delay_ticks) == (60, 6, 2, 1)
    assert (log.phases.state, log.phases.decision) == ("post_physics", "pre_physics")


def test_laps_that_outlast_the_limit_end_in_a_whole_recording(monkeypatch):
    monkeypatch.setattr(logs, "MAX_SAMPLES", 20)
    log = recorded(wall_follower())
    assert (len(log.frames), log.summary.status, log.cut) == (20, "active", False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seconds": 1, "laps": 1}, "not both"),
        ({"seconds": 0}, "seconds: must be above 0"),
        ({"seconds": math.nan}, "seconds: must be above 0"),
        ({"seconds": 7201}, "at most 7,200"),
        ({"seconds": 7000, "every": 1}, "raise `every=`"),
        ({"laps": 0}, "laps: must be from 1"),
        ({"every": 0}, "every: must be from 1"),
        ({"car": car_with(width_m=20.0)}, "touches a wall"),
    ],
)
def test_a_refused_drive_writes_nothing(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        record_drive(meadow(), wanderer(), tmp_path / "a.mcap", **options)
    assert not list(tmp_path.iterdir())
