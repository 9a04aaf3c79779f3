"""The ideal lap: a point mass within a car's grip, drive and drag, on any closed line."""

from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from pilotlab.race import Car


def ideal_lap_s(racing_line: Path, car: Car) -> float:
    """From a standing start, on a published line."""
    return float(_step_times_s(np.loadtxt(racing_line, delimiter=","), car).sum())


def flying_lap_s(points, car: Car) -> float:
    """The second of three laps."""
    return float(_step_times_s(np.tile(points, (3, 1)), car).reshape(3, -1)[1].sum())


def resampled(points, spacing_m: float) -> np.ndarray:
    """Along the periodic cubic spline through the points. The first may be repeated."""
    points = np.asarray(points)
    points = points[np.hypot(*(np.roll(points, -1, axis=0) - points).T) > spacing_m / 100]
    ring = np.vstack((points, points[:1]))
    along_m = np.r_[0, np.cumsum(np.hypot(*np.diff(ring, axis=0).T))]
    marks_m = np.linspace(0, along_m[-1], round(along_m[-1] / spacing_m), endpoint=False)
    return CubicSpline(along_m, ring, bc_type="periodic")(marks_m)


def _step_times_s(points: np.ndarray, car: Car) -> np.ndarray:
    """From rest and without boost, by a forward and a backward pass."""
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
    return 2 * steps / (speed[:-1] + speed[1:])
