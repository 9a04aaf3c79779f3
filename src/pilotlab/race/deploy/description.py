"""A policy as plain data, for a driver that knows nothing of pilotlab."""

from typing import Any

import msgspec

from pilotlab.race.sim.layout import SensorKind
from pilotlab.race.sim.policy import Policy
from pilotlab.race.sim.rules import CONTROLS, TICK_HZ

_UNITS: dict[SensorKind, str] = {
    "ray": "m",
    "forward_speed": "m/s",
    "lateral_speed": "m/s",
    "yaw_rate": "rad/s",
    "steering_angle": "rad",
    "boost_energy": "1",
    "grip": "1",
}


def describe(policy: Policy) -> dict[str, Any]:
    """What `Pilot` is built from: weights.json, and without `layers` an ONNX model's metadata."""
    car, layout = policy.car, policy.layout
    ranges = dict(zip(CONTROLS, car.control_ranges(), strict=True))
    sensors = [
        msgspec.to_builtins(sensor)
        | {"unit": _UNITS[sensor.kind], "offset": sensor.offset or 0.0, "scale": sensor.divisor}
        for sensor in layout.sensors
    ]
    return {
        "policy_hash": policy.content_hash(),
        "car": msgspec.to_builtins(car),
        "sensors": sensors,
        "outputs": list(layout.outputs),
        "control_ranges": [ranges[control] for control in layout.outputs],
        "decision_period_s": layout.decision_interval / TICK_HZ,
        # A speed loop pushes in proportion to its error, so pedals need a target this far ahead.
        "pedal_period_s": 1 / car.loop.gain_per_s,
        "lidar_range_m": car.scanner.range_m,
        "steering_smoothing_s": layout.steering_smoothing_s or 0.0,
        "delay_s": car.command_delay_ticks / TICK_HZ,
        # What a driver carries from step to step, and the readings that a car cannot give.
        "state": {
            "steering_command": 0.0,
            "steering_angle": 0.0,
            "lateral_speed": 0.0,
            "boost_energy": 1.0,
            "grip": 1.0,
        },
        "layers": msgspec.to_builtins(policy.layers),
    }
