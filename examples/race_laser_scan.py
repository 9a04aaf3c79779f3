"""From a LaserScan's ranges to a steering angle and a speed, with NumPy and onnxruntime alone.

pilotlab race export-policy f1tenth --out driver.onnx
python examples/race_laser_scan.py driver.onnx

The model itself reads the scan and stops the car when it must, as a deployed driver.py does.
"""

import base64
import json
import sys

import numpy as np
import onnxruntime


class Driver:
    def __init__(self, path):
        self.session = onnxruntime.InferenceSession(path)
        texts = self.session.get_modelmeta().custom_metadata_map
        if "scan_model" in texts:
            model = base64.b64decode(json.loads(texts["scan_model"]))
            self.session = onnxruntime.InferenceSession(model)
            texts = self.session.get_modelmeta().custom_metadata_map
        if "stops" not in texts:
            raise ValueError(f"{path} has no fail-safes; export its policy again")
        self.about = {key: json.loads(text) for key, text in texts.items()}
        self.car, self.period_s = self.about["car"], self.about["pedal_period_s"]
        self.reset()

    def reset(self):
        self.state, self.stopped_because = dict(self.about["state"]), None

    def drive(self, ranges, angle_min, angle_increment, speed, yaw_rate, dt=None, **others):
        """Return the steering angle and the speed to command; SI units throughout.

        `others` are the scan's `range_min` and `range_max`, and any further readings by their kind.
        """
        given = {
            "ranges": np.ravel(ranges),
            "angle_min": angle_min,
            "angle_increment": angle_increment,
            "range_min": others.get("range_min", 0),
            "range_max": others.get("range_max", np.inf),
            "speed": speed,
            "yaw_rate": yaw_rate,
            "dt": self.about["decision_period_s"] if dt is None else dt,
            "period_s": self.period_s,
            "state": [others.get(kind, value) for kind, value in self.state.items()],
        }
        inputs = {name: np.asarray(value, np.float32) for name, value in given.items()}
        command, stops, state = self.session.run(["command", "stops", "next_state"], inputs)
        self.state = {kind: state[place] for place, kind in enumerate(self.state)}
        self.stopped_because = self.about["stops"][stops.argmax()] if stops.any() else None
        return round(float(command[0]), 6), round(float(command[1]), 6)


if __name__ == "__main__":
    # 1,081 beams over 270 degrees in a straight corridor, 0.5 m from its right wall.
    angles = np.linspace(-0.75 * np.pi, 0.75 * np.pi, 1081)
    scan = np.where(angles > 0, 1.5, 0.5) / np.maximum(abs(np.sin(angles)), 1e-9)
    steering, speed = Driver(sys.argv[1]).drive(scan, angles[0], angles[1] - angles[0], 2.0, 0.0)
    print(f"steering_angle {steering:+.3f} rad, speed {speed:.2f} m/s")
