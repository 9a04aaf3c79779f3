"""From a LaserScan's ranges to a steering angle and a speed, with NumPy and onnxruntime alone.

pilotlab race export-policy f1tenth --out driver.onnx
python examples/race_laser_scan.py driver.onnx
"""

import json
import sys

import numpy as np
import onnxruntime


class Driver:
    def __init__(self, path):
        self.session = onnxruntime.InferenceSession(path)
        about = self.session.get_modelmeta().custom_metadata_map
        self.sensors, self.outputs, self.car, self.period_s = (
            json.loads(about[key]) for key in ("sensors", "outputs", "car", "decision_period_s")
        )

    def drive(self, ranges, angle_min, angle_increment, speed, yaw_rate, **others):
        """Return the steering angle, and the speed to reach in `period_s`; SI units throughout."""
        ranges = np.asarray(ranges, float)
        (echoes,) = np.nonzero(ranges > 0)  # 0 and NaN are dropouts; infinity is open road
        if not len(echoes):
            return 0.0, 0.0
        bearings = angle_min + angle_increment * echoes
        known = {"forward_speed": speed, "yaw_rate": yaw_rate, "lateral_speed": 0, "grip": 1}
        known |= others
        readings = []
        for sensor in self.sensors:
            if sensor["kind"] == "ray":
                nearest = np.cos(bearings - np.radians(sensor["angle_deg"])).argmax()
                readings.append(min(ranges[echoes[nearest]], sensor["range_m"]))
            else:
                readings.append(known[sensor["kind"]])
        (controls,) = self.session.run(["controls"], {"readings": np.float32([readings])})
        control, car = dict(zip(self.outputs, controls[0].tolist(), strict=True)), self.car

        motor = min(car["drive_mps2"], car["power_w"] / car["mass_kg"] / max(abs(speed), 1e-3))
        push = control.get("throttle", 0) * motor - control.get("brake", 0) * car["grip_mps2"]
        target = speed + np.clip(push, -car["grip_mps2"], car["grip_mps2"]) * self.period_s
        steering_angle = control["steering"] * car["steering_rad"]
        return steering_angle, float(np.clip(target, 0, car["top_speed_mps"]))


if __name__ == "__main__":
    # 1,081 beams over 270 degrees in a straight corridor, 0.5 m from its right wall.
    angles = np.linspace(-0.75 * np.pi, 0.75 * np.pi, 1081)
    scan = np.where(angles > 0, 1.5, 0.5) / np.maximum(abs(np.sin(angles)), 1e-9)
    steering, speed = Driver(sys.argv[1]).drive(scan, angles[0], angles[1] - angles[0], 2.0, 0.0)
    print(f"steering_angle {steering:+.3f} rad, speed {speed:.2f} m/s")
