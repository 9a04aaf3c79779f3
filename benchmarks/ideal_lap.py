"""The ideal lap: a point mass within a car's grip, drive and drag, on a published racing line."""

from pathlib import Path

import numpy as np

from pilotlab.race import Car


def ideal_lap_s(racing_line: Path, car: Car) -> float:
    """From a standing start and without boost, by a forward and a backward pass."""
    points = np.loadtxt(racing_line, delimiter=",")
    ahead = np.roll(points, -1, axis=0) - points
    steps = np.hypot(*ahead.T)
    headings = np.arctan2(ahead[:, 1], ahead[:, 0])
    turns = np.abs(np.angle(np.exp(1j * (headings - np.roll(headings, 1)))))
    curvature = turns / ((steps + np.roll(steps, 1)) / 2)
    curvature = np.append(curvature, curvature[0])
    speed = np.minimum(np.sqrt(car.grip_mps2 / np.maximum(curvature, 1e-9)), car.top_speed_mps)
    speed[0] = 0

    def spare_grip(i: int) -> float:
        return np.sqrt(max(car.grip_mps2**2 - (speed[i] ** 2 * curvature[i]) ** 2, 0))

    def drag(i: int) -> float:
        return car.drag_kg_per_m * speed[i] ** 2 / car.mass_kg

    for i, step in enumerate(steps):
        drive = min(car.drive_mps2, car.power_w / car.mass_kg / max(speed[i], 1e-9), spare_grip(i))
        speed[i + 1] = min(speed[i + 1], np.sqrt(speed[i] ** 2 + 2 * (drive - drag(i)) * step))
    for i in range(len(steps), 0, -1):
        braking = spare_grip(i) + drag(i)
        speed[i - 1] = min(speed[i - 1], np.sqrt(speed[i] ** 2 + 2 * braking * steps[i - 1]))
    return float((2 * steps / (speed[:-1] + speed[1:])).sum())
