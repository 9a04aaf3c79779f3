"""Fits to a plain single-track car of the test's own, whose true values are known."""

import json
import math
from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image
from typer.testing import CliRunner

from pilotlab import InputError, race
from pilotlab.cli.main import app
from pilotlab.race.identify.windows import split_windows
from pilotlab.race.record.exchange import encode_log
from pilotlab.race.record.logs import FORMAT, CarLog
from pilotlab.race.record.readings import Command
from pilotlab.race.record.samples import TimedPose
from tests.race.logs.driving import ring

STEP_HZ = 600
FRONT_M, REAR_M, SLOPES = 0.15875, 0.17145, (36.0, 44.0)


@cache
def logged(*, seconds=80, pull=4.0, grip=99.0, delay_s=0.05, scale=1.0, trim=0.0, behind_m=0.0):
    """It weaves and surges across a plain, asking for up to `pull` m/s2 sideways."""
    random, dt, wheelbase = np.random.default_rng(1), 1 / STEP_HZ, FRONT_M + REAR_M
    place, heading, ahead, left, turn, wheels, push = 0j, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0
    frames, commands, asked = [], [], []
    for step in range(seconds * STEP_HZ):
        time_s = step * dt
        if step % 15 == 0:
            speed = 3.5 + 0.8 * math.sin(0.9 * time_s) + 0.4 * (time_s // 2.3 % 2)
            weave = 0.7 * math.sin(1.3 * time_s) + 0.3 * math.sin(4.1 * time_s)
            commands.append(Command(time_s, pull * weave * wheelbase / speed**2, speed))
        if step % 12 == 0:
            seen = place - behind_m * np.exp(1j * heading)
            noisy = random.normal((seen.real, seen.imag, heading), (0.01, 0.01, 0.005))
            frames.append(TimedPose(time_s, *noisy.tolist()))
        asked.append(commands[-1])
        obeyed = asked[max(step - round(delay_s * STEP_HZ), 0)]
        wheels += min(max(obeyed.steering_rad + trim - wheels, -3.2 * dt), 3.2 * dt)
        error = scale * obeyed.speed_mps - ahead
        load = (REAR_M - 0.074 * push / 9.81) / wheelbase
        push = min(max(error * (2.5 if error > 0 else 8), -9), 9)
        slips = wheels - (left + FRONT_M * turn) / ahead, (REAR_M * turn - left) / ahead
        front, rear = (
            complex(push, slope * slip) for slope, slip in zip(SLOPES, slips, strict=True)
        )
        front *= load * min(1, grip / max(abs(front), 1e-9)) * np.exp(1j * wheels)
        rear *= (1 - load) * min(1, grip / max(abs(rear), 1e-9))
        push = (front + rear).real
        place += complex(ahead, left) * np.exp(1j * heading) * dt
        ahead, left = (
            ahead + (push + left * turn) * dt,
            left + ((front + rear).imag - ahead * turn) * dt,
        )
        heading += turn * dt
        turn += (FRONT_M * front.imag - REAR_M * rear.imag) * 3.74 / 0.04712 * dt
    log = CarLog(format=FORMAT, frames=tuple(frames), commands=tuple(commands))
    return race.RaceRecording("plain", "memory", log)


@cache
def gentle():
    return race.identify_car(logged())


def test_it_finds_the_true_car_and_predicts_held_out_driving():
    fit = gentle()
    assert fit.error_after_m < min(0.04, fit.error_before_m / 3)
    truth = {"gain_per_s": 2.5, "brake_gain_per_s": 8, "delay_s": 0.05}
    truth |= {"front_slope_mps2_per_rad": SLOPES[0], "rear_slope_mps2_per_rad": SLOPES[1]}
    for name, true in truth.items():
        assert fit.estimates[name].value == pytest.approx(true, rel=0.2), name
        assert name not in fit.undetermined
    assert fit.calibration == {}
    low, high = np.multiply(fit.car.variation.speed_gain, fit.car.loop.gain_per_s)
    assert low < 2.5 < high < 2 * low


def test_limits_that_were_never_neared_are_named_and_left_alone():
    fit, base = gentle(), race.load_car("f1tenth")
    assert "never neared the limit of its grip" in fit.undetermined["grip_mps2"]
    for name in ("grip_mps2", "top_speed_mps", "steering_rad", "power_w"):
        assert name in fit.undetermined
        assert getattr(fit.car, name) == pytest.approx(getattr(base, name), rel=1e-3)
    assert fit.car.variation.grip == (0.6, 2.5)


def test_a_car_that_slides_shows_its_grip():
    fit = race.identify_car(logged(pull=7.0, grip=4.5))
    assert "grip_mps2" not in fit.undetermined
    low, high = np.multiply(fit.car.variation.grip, fit.car.grip_mps2)
    assert 3.8 < low < 4.5 < high < 5.3


def test_faults_of_the_set_up_are_told_apart_from_the_car(tmp_path):
    fit = race.identify_car(logged(scale=0.85, trim=0.02, behind_m=0.17), out=tmp_path / "a.toml")
    assert fit.calibration == {
        "speed_scale": pytest.approx(0.85, abs=0.02),
        "steering_offset_rad": pytest.approx(0.02, abs=0.002),
        "pose_offset_m": pytest.approx(0.17, abs=0.08),  # softer rear tyres look much the same
    }
    # The file drives at the speed that it is told, 0.5 m/s too fast, and its error owns up to that.
    assert fit.error_after_m > 0.25 > 5 * fit.error_calibrated_m
    assert f"to {fit.error_after_m:.3f} m." in (tmp_path / "a.toml").read_text()
    assert f"would be {fit.error_calibrated_m:.3f} m" in fit.notes[-1]
    assert "times the speed that it is told" in fit.notes[0]


def test_a_drive_in_our_own_simulator_gives_its_car_back(tmp_path):
    rays = [{"kind": "ray", "angle_deg": angle, "range_m": 6} for angle in (50, -50, 0)]
    car = {"base": "f1tenth", "command_delay_ticks": 3, "speed_loop": {"gain_per_s": 2}}
    sensors, outputs = [*rays, {"kind": "forward_speed", "scale": 10}], ["steering", "speed"]
    layout = {"sensors": sensors, "hidden_layers": [], "outputs": outputs, "decision_interval": 40}
    layers = [{"biases": [0.08, 7], "weights": [[0.1, -0.1, 0, 0], [0, 0, 0, -20]]}]  # it surges
    (policy := tmp_path / "policy.json").write_text(
        json.dumps({"car": car, "layout": layout, "layers": layers})
    )
    fit = race.identify_car(race.drive(ring(), policy, seconds=25, every=1), car="f1tenth")
    assert fit.car.command_delay_ticks == 3
    assert fit.car.loop.gain_per_s == pytest.approx(2, rel=0.05)
    with pytest.raises(InputError, match="record it with `every=1`"):
        race.identify_car(race.drive(ring(), policy, seconds=1))


def test_no_moment_is_both_fitted_and_held_out_and_none_spans_a_jump():
    log = logged().log
    moved = [replace(f, x_m=f.x_m + 3 * (f.time_s > 30)) for f in log.frames]
    jumpy = race.RaceRecording("jumpy", "memory", replace(log, frames=tuple(moved)))
    fitted, held_out = split_windows([jumpy, logged(seconds=20)], 0.58)
    assert not set(fitted.block) & set(held_out.block)
    assert 0.2 < len(held_out.block) / len(fitted.block) < 0.45
    for windows in (fitted, held_out):
        assert abs(np.diff(windows.points)).max() < 0.6
        assert np.bincount(windows.block).max() <= 31  # 4 s hold no more starts of a whole second


def test_the_command_writes_a_car_and_its_plot(tmp_path):
    (log := tmp_path / "log.json").write_bytes(b"".join(encode_log(logged().log)))
    arguments = ["race", "identify", str(log), "--out", str(tmp_path / "ours.toml"), "--json"]
    printed = json.loads(CliRunner().invoke(app, arguments).stdout)
    assert printed["error_before_m"] == gentle().error_before_m
    assert printed["error_after_m"] == gentle().error_after_m
    assert race.load_car(tmp_path / "ours.toml") == replace(gentle().car, name="ours")
    assert Image.open(tmp_path / "ours.png").width > 1000


def test_logs_that_cannot_be_fitted_say_why(tmp_path):
    log = logged().log
    for change, said in [
        ({"commands": ()}, "holds no commands"),
        ({"frames": log.frames[:400]}, "too little driving"),
        ({"frames": log.frames[::50]}, "no second of unbroken forward driving"),
        ({"frames": log.frames[:1]}, "no second of unbroken forward driving"),
    ]:
        with pytest.raises(InputError, match=said):
            race.identify_car(
                race.RaceRecording("a", "memory", replace(log, **change)), out=tmp_path / "car.toml"
            )
    assert not list(tmp_path.iterdir())
