import json
import sys

import numpy as np
import pytest

from pilotlab.race.lab.onnx_policy import export_policy
from pilotlab.race.record.recorder import record_bytes
from pilotlab.race.record.recording import open_race
from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.layout import Layout, Sensor
from pilotlab.race.sim.policy import load_policy, make_policy
from pilotlab.race.track.generate import random_circuit
from tests.race.deploy.world import ask, corridor, deployed, scan
from tests.race.drivers import constant
from tests.race.record.examples import meadow, wanderer

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
from examples.race_laser_scan import Driver  # noqa: E402

POLICIES = {
    "gt": lambda: load_policy("gt"),
    "rays with a root": lambda: load_policy("f1tenth-traffic"),
    "two hidden layers": wanderer,
    "no hidden layer": lambda: constant(throttle=3, brake=-1),
}


@pytest.mark.parametrize(("gemm", "tolerance"), [(False, 1e-5), (True, 1e-4)])
@pytest.mark.parametrize("name", POLICIES)
def test_onnxruntime_reproduces_a_recording(tmp_path, name, gemm, tolerance):
    policy = POLICIES[name]()
    path = export_policy(policy, tmp_path / "p.onnx", gemm=gemm).out
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    about = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    log = open_race(record_bytes(meadow(), policy, seconds=20)).log
    scale, offset = (np.float32([s[key] for s in about["sensors"]]) for key in ("scale", "offset"))
    readings = np.array([frame.decision.inputs for frame in log.frames]) * scale + offset
    rays = [sensor["kind"] == "ray" for sensor in about["sensors"]]
    readings[:, rays] = [frame.decision.rays.distance_m for frame in log.frames]
    found = session.run(["commands", "controls"], {"readings": np.float32(readings)})
    for values, part in zip(found, ("raw", "applied"), strict=True):
        own = about["outputs"][: len(policy.layout.outputs)]  # a speed loop's pedals follow
        recorded = [[getattr(getattr(f, part), c) for c in own] for f in log.frames]
        np.testing.assert_allclose(values[:, : len(own)], recorded, rtol=0, atol=tolerance)
    assert about["policy_hash"] == log.policy_hash


def test_the_command_keeps_earlier_files_and_names_the_extra(run_cli, tmp_path, monkeypatch):
    command = ["race", "export-policy", "f1tenth", "--out", tmp_path / "p.onnx"]
    assert run_cli(*command, "--json").json["outputs"][-2:] == ["throttle", "brake"]
    assert "--force" in run_cli(*command).stderr
    assert run_cli(*command[:-1], tmp_path / "p.json").exit_code == 2
    monkeypatch.setitem(sys.modules, "onnx", None)
    missing = run_cli(*command, "--force")
    assert (missing.exit_code, ".[onnx]" in missing.stderr) == (1, True)


def test_the_laser_scan_example_drives_a_lap_through_a_speed_controller(tmp_path):
    gymnasium = pytest.importorskip("gymnasium")
    driver = Driver(export_policy(load_policy("f1tenth"), tmp_path / "p.onnx").out)
    angles_deg = np.linspace(-135, 135, 251)  # on which most of the policy's rays do not lie
    beams = [
        {"kind": "ray", "angle_deg": a, "range_m": 30, "scale": 1} for a in angles_deg.tolist()
    ]
    env = gymnasium.make(
        "pilotlab.gym:pilotlab/Race-v0",
        track=random_circuit(2000, "small"),
        like="f1tenth",
        sensors=[*beams, {"kind": "forward_speed"}, {"kind": "yaw_rate"}],
        controls=["steering", "throttle"],
    )
    first, second = np.radians(angles_deg[:2])
    (seen, _), ended, car, rng = env.reset(seed=0), False, driver.car, np.random.default_rng(0)
    while not ended:
        ranges, (speed, yaw_rate) = seen[:-2].copy(), seen[-2:]
        ranges[ranges > 15] = np.inf
        ranges[rng.integers(len(ranges), size=10)] = [0, np.nan] * 5
        angle, target = driver.drive(ranges, first, second - first, speed, yaw_rate)
        throttle = (target - speed) / driver.period_s / car["drive_mps2"]
        seen, _, ended, _, info = env.step([angle / car["steering_rad"], throttle])
    assert (info["status"], info["contacts"]) == ("finished", 0)
    assert driver.drive([np.nan] * 9, -1, 0.25, 3, 0) == (angle, 0)


@pytest.mark.parametrize("gemm", [False, True])
def test_a_reading_that_is_no_number_gives_a_stop(gemm):
    exported = export_policy(constant(throttle=1, steering=0.5), gemm=gemm)
    readings = np.float32([[1], [np.nan], [-np.inf]])
    (rows,) = onnxruntime.InferenceSession(exported.model).run(["controls"], {"readings": readings})
    pressed = [{c: v for c, v in zip(exported.outputs, row, strict=True) if v} for row in rows]
    assert pressed == [{"steering": 0.5, "throttle": 1}, {"brake": 1}, {"brake": 1}]


@pytest.mark.parametrize("flags", [["--scan"], ["--gemm"], ["--scan", "--gemm"]])
def test_every_kind_of_model_gives_the_deployed_drivers_command(run_cli, tmp_path, flags):
    run_cli("race", "export-policy", "f1tenth", "--out", tmp_path / "p.onnx", *flags)
    onnx.checker.check_model(tmp_path / "p.onnx", full_check=True)
    ranges = scan(corridor(left=1.5, right=0.5))
    expected = ask(deployed("f1tenth", tmp_path / "car"), ranges)
    assert ask(Driver(tmp_path / "p.onnx"), ranges) == pytest.approx(expected, abs=1e-4)


def test_the_example_takes_further_readings_and_a_period(tmp_path):
    layout = Layout((Sensor("lateral_speed"), Sensor("grip")), (), ("steering", "throttle"), 1)
    policy = make_policy(load_car("f1tenth"), layout, np.float32([0, 1, 0, 0, 0, 1]))
    driver, ranges = Driver(export_policy(policy, tmp_path / "p.onnx").out), scan(corridor())
    driver.period_s = 0.1
    assert ask(driver, ranges, lateral_speed=1, grip=0.5) == pytest.approx((0.4189, 2.4755))
    assert ask(driver, ranges, grip=np.nan) == (0.4189, 0)
    assert ask(driver, ranges) == pytest.approx((0, 2.951))


def test_a_target_speed_comes_with_the_pedals_that_its_loop_would_press():
    layout = Layout((Sensor("yaw_rate"), Sensor("forward_speed")), (), ("steering", "speed"), 1)
    policy = make_policy(load_car("f1tenth"), layout, np.float32([0, 0, 0, 0, 1, 0]))
    exported = export_policy(policy)
    session = onnxruntime.InferenceSession(exported.model)
    named = json.loads(session.get_modelmeta().custom_metadata_map["outputs"])
    assert named == exported.outputs == ["steering", "speed", "throttle", "brake"]
    readings = np.float32([[3, 2], [3, 3.25], [20, 8], [np.nan, 0]])
    expected = [[0, 3, 0.5, 0], [0, 3, 0, 4.755 / 10.289709], [0, 8, 0, 0], [0, 0, 0, 1]]
    np.testing.assert_allclose(session.run(["controls"], {"readings": readings})[0], expected, 1e-6)


def test_the_example_refuses_a_model_without_fail_safes(tmp_path):
    model = onnx.load_from_string(export_policy("f1tenth").model)
    del model.metadata_props[-1]
    onnx.save(model, tmp_path / "old.onnx")
    with pytest.raises(ValueError, match="export its policy again"):
        Driver(tmp_path / "old.onnx")
