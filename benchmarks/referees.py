"""A deployed driver in two outside simulators, which run unmodified. Neither is a dependency."""

import contextlib
import importlib
import importlib.util
import io
import sys
import tempfile
import warnings
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

TRIAL_LAPS = 10  # in f1tenth_benchmarks
GYM_LAPS = 3
GYM_STEP_HZ = 100
STALL_S = 10
DUEL_S = 8
LOOK_AHEAD_M = 0.8  # of the opponent's pure pursuit
# The defaults of f1tenth_gym's environment, which its Simulator must be given.
GYM_CAR = {
    **{"mu": 1.0489, "C_Sf": 4.718, "C_Sr": 5.4562, "lf": 0.15875, "lr": 0.17145, "h": 0.074},
    **{"m": 3.74, "I": 0.04712, "s_min": -0.4189, "s_max": 0.4189, "sv_min": -3.2, "sv_max": 3.2},
    **{"v_switch": 7.319, "a_max": 9.51, "v_min": -5.0, "v_max": 20.0},
    **{"width": 0.31, "length": 0.58},
}


class Outcome(NamedTuple):
    lap_times_s: list[float]  # of the clean laps
    failures: list[str]
    stopped_share: float  # of the commands, in which a guard stopped the car


def benchmarks_root() -> Path:
    """The folder with f1tenth_benchmarks' maps. Raises ImportError without that referee."""
    simulator = importlib.import_module("f1tenth_benchmarks.simulator")
    return Path(simulator.__file__).resolve().parents[2]


def benchmarks_trial(driver, map_name: str) -> Outcome:
    """Ten single laps from rest, as the referee's own `simulate_laps` runs them."""
    from f1tenth_benchmarks.simulator import F1TenthSim_TrueLocation

    times, failures, stops = [], [], []
    root = benchmarks_root()
    # It reads and writes relative to the working folder, and prints every lap.
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        for name in ("maps", "params"):
            Path(name).symlink_to(root / name)
        Path("Logs/pilotlab").mkdir(parents=True)
        sim = F1TenthSim_TrueLocation(map_name, "pilotlab", "trial", save_detail_history=False)
        sim.pr.disable()  # its profiler
        beams = -sim.params.fov / 2, sim.scan_simulator.get_increment()
        dt = sim.params.timestep * sim.params.n_sim_steps
        for _ in range(TRIAL_LAPS):
            seen, done, _ = sim.reset()
            driver.reset()
            while not done:
                speed, yaw_rate = seen["vehicle_speed"], seen["vehicle_state"][5]
                command = driver.drive(seen["scan"], *beams, speed, yaw_rate, dt)
                stops.append(driver.stopped_because is not None)
                seen, done = sim.step(np.array(command))
            if seen["collision"] or seen["progress"] <= 0.995:
                cause = "crash" if seen["collision"] else "out of time"
                failures.append(f"{cause} at {seen['centre_line_progress']:.0%}")
            else:
                times.append(seen["laptime"])
    return Outcome(times, failures, float(np.mean(stops)))


def gym_simulator() -> type:
    """Raises ImportError without f1tenth_gym.

    Its packages' `__init__` files load `gym` and a window, which the Simulator does not need.
    """
    for name in ("f110_gym", "f110_gym.envs"):
        if name not in sys.modules:
            if not (spec := importlib.util.find_spec(name)):
                raise ImportError(f"No module named {name!r}")
            sys.modules[name] = importlib.util.module_from_spec(spec)
    return importlib.import_module("f110_gym.envs.base_classes").Simulator


def gym_at(map_file: Path, start, seed: int, car: dict = GYM_CAR, cars: int = 1):
    with warnings.catch_warnings(action="ignore"):  # that its default integrator is new
        sim = gym_simulator()(car, cars, seed)
    sim.set_map(str(map_file), Path(yaml.safe_load(map_file.read_text())["image"]).suffix)
    sim.reset(np.array([start] * cars))
    return sim


def gym_run(
    driver, map_file: Path, start, line, seed: int, rate_hz: int, car=GYM_CAR, late_steps: int = 0
) -> Outcome:
    """Three laps from rest at the pose `start`. They are counted along the closed `line`.

    Each command reaches the simulator `late_steps` after it is given.
    """
    sim, on_the_way = gym_at(map_file, start, seed, car), deque([(0.0, 0.0)] * late_steps)
    lidar = sim.agents[0].scan_simulator
    beams = -lidar.fov / 2, lidar.get_increment()
    progress = _Progress(line, start[:2])
    command, ends, stops, failure = (0.0, 0.0), [0.0], [], None
    step = commanded = advanced = farthest = 0
    while len(ends) <= GYM_LAPS and not failure:
        on_the_way.append(command)
        seen = sim.step(np.array([on_the_way.popleft()]))
        step += 1
        if step * rate_hz // GYM_STEP_HZ > len(stops):
            motion = seen["linear_vels_x"][0], seen["ang_vels_z"][0]
            dt, commanded = (step - commanded) / GYM_STEP_HZ, step
            command = driver.drive(seen["scans"][0], *beams, *motion, dt)
            stops.append(driver.stopped_because is not None)
        place = seen["poses_x"][0], seen["poses_y"][0]
        metres = progress.at(place)
        if metres > farthest:
            farthest, advanced = metres, step
        if seen["collisions"][0]:
            failure = "crash"
        elif step - advanced > STALL_S * GYM_STEP_HZ:
            failure = "turned back" if farthest - metres > 2 else "stalled"
        elif metres >= len(ends) * progress.length_m:
            ends.append(step / GYM_STEP_HZ)
    failures = [f"{failure} after {farthest:.0f} m"] if failure else []
    return Outcome(np.diff(ends).tolist(), failures, float(np.mean(stops)))


class Duel(NamedTuple):
    collided: bool
    passed: bool  # at the end, by a whole length and without a collision
    stopped_share: float


def gym_duel(driver, sim, start, rival_start, line, rival_line, rival_mps, rate_hz: int) -> Duel:
    """Both cars begin at rest. The rival follows its own line, and progress is along `line`."""
    sim.reset(np.array([start, rival_start]))
    lidar = sim.agents[0].scan_simulator
    beams = -lidar.fov / 2, lidar.get_increment()
    own, rival, pursuit = (
        _Progress(*way)
        for way in ((line, start[:2]), (line, start[:2]), (rival_line, rival_start[:2]))
    )
    for share in np.linspace(0, 1, 5):  # so that both are counted from the same place
        rival.at(np.add(np.multiply(start[:2], 1 - share), np.multiply(rival_start[:2], share)))
    commands, stops, commanded, lead_m = np.zeros((2, 2)), [], 0, 0.0
    for step in range(1, DUEL_S * GYM_STEP_HZ + 1):
        seen = sim.step(commands)
        if seen["collisions"][0]:
            return Duel(True, False, float(np.mean(stops or [0])))
        if step * rate_hz // GYM_STEP_HZ > len(stops):
            motion = seen["linear_vels_x"][0], seen["ang_vels_z"][0]
            dt, commanded = (step - commanded) / GYM_STEP_HZ, step
            commands[0] = driver.drive(seen["scans"][0], *beams, *motion, dt)
            stops.append(driver.stopped_because is not None)
            place, rival_place = zip(seen["poses_x"], seen["poses_y"], strict=True)
            goal = pursuit.ahead_of(rival_place, LOOK_AHEAD_M) - complex(*rival_place)
            aside_m = (goal * np.exp(-1j * seen["poses_theta"][1])).imag
            bend = 2 * aside_m / abs(goal) ** 2
            commands[1] = np.arctan(bend * (GYM_CAR["lf"] + GYM_CAR["lr"])), rival_mps
            lead_m = own.at(place) - rival.at(rival_place)
    return Duel(False, lead_m > GYM_CAR["length"], float(np.mean(stops)))


class _Progress:
    """Metres along a closed line, by its nearest point among those round the last one."""

    _SPACING_M = 0.02
    _WINDOW = np.arange(-150, 151)

    def __init__(self, line, start):
        closed = np.vstack([line, line[:1]]) @ [1, 1j]
        along = np.r_[0, np.cumsum(abs(np.diff(closed)))]
        self._points = np.interp(np.arange(0, along[-1], self._SPACING_M), along, closed)
        self.length_m = len(self._points) * self._SPACING_M
        self._first = self._index = int(abs(self._points - complex(*start)).argmin())

    def at(self, place) -> float:
        near = self._points.take(self._index + self._WINDOW, mode="wrap")
        self._index += self._WINDOW[abs(near - complex(*place)).argmin()]
        return (self._index - self._first) * self._SPACING_M

    def ahead_of(self, place, metres: float) -> complex:
        self.at(place)
        return self._points.take(self._index + round(metres / self._SPACING_M), mode="wrap")
