"""The whole loop, with a changed f1tenth_gym as the real car: drive, import, identify, train.

The referee is unmodified, and is only given other parameters and late commands. Put its folder
`gym` on PYTHONPATH. With --hour, this instead measures the import of an hour's bag.
"""

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import referees
from pilotlab import race
from tests.race.logs import driving
from tests.race.logs.bags import FORMATS, Bag, rear_axle

LOG_S, PARKED_S, RATE_HZ = 120, 3, 40
NOISE = (0.02, 0.02, 0.01)  # of a logged pose, in metres and radians
WHEELBASE_M = referees.GYM_CAR["lf"] + referees.GYM_CAR["lr"]


def pilotlab(*arguments) -> tuple[dict, float, float]:
    """A race command's result, its CPU seconds and its peak memory in MB (on Linux)."""
    command = [sys.executable, "-m", "pilotlab", "race", *map(str, arguments), "--json", "--force"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        printed, (_, status, used) = child.stdout.read(), os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return json.loads(printed), used.ru_utime + used.ru_stime, used.ru_maxrss / 1e3


def pursuit(line, time_s, x, y, heading, speed) -> tuple[float, float]:
    """As a team's first controller drives: it follows the centre line, and slows for bends."""
    place, ahead_m = complex(x, y), 0.7 + 0.2 * speed
    coming = np.roll(line, -abs(line - place).argmin()) - place
    near, far = (coming[(abs(coming) > reach).argmax()] for reach in (ahead_m, 2.5 + 0.5 * speed))
    near_bend, far_bend = (
        2 * (to * np.exp(-1j * heading)).imag / abs(to) ** 2 for to in (near, far)
    )
    pace = 1 - 0.25 * (time_s // 3 % 2)
    target = pace * min(6, (3.5 / max(abs(near_bend), abs(far_bend), 1e-3)) ** 0.5)
    return float(np.arctan(WHEELBASE_M * near_bend)), target * (time_s > PARKED_S)


def log_drive(bag: Bag, sim, line, late_steps: int) -> None:
    random, sent = np.random.default_rng(0), 0
    command, on_the_way = (0.0, 0.0), deque([(0.0, 0.0)] * late_steps)
    for step in range(1, LOG_S * referees.GYM_STEP_HZ + 1):
        on_the_way.append(command)
        seen, time_s = sim.step(np.array([on_the_way.popleft()])), step / referees.GYM_STEP_HZ
        if seen["collisions"][0]:
            sys.exit(f"The logging drive crashed after {time_s} s.")
        keys = "poses_x", "poses_y", "poses_theta", "linear_vels_x", "ang_vels_z"
        *pose, speed, yaw_rate = (seen[key][0] for key in keys)
        if step % 2 == 0:
            logged = random.normal(rear_axle(*pose), NOISE)
            bag.odometry("/pf/pose/odom", time_s, logged, (speed, 0, yaw_rate))
        if step * RATE_HZ // referees.GYM_STEP_HZ > sent:
            command, sent = pursuit(line, time_s, *pose, speed), sent + 1
            bag.drive("/drive", time_s, *command)
            bag.scan("/scan", time_s, seen["scans"][0])


def closed_loop(options, folder: Path) -> None:
    map_file, late_steps = options.map, round(options.delay * referees.GYM_STEP_HZ)
    # Its speed loop's gain is ten times a_max over v_max.
    changed = {"mu": options.friction, "v_max": 10 * referees.GYM_CAR["a_max"] / options.gain}
    car = referees.GYM_CAR | changed
    track = race.load_track(map_file, start=options.start)
    line = np.add([(s.x_m, s.y_m) for p in track.pieces for s in p.stations], track.origin)
    start = *np.add((track.start.x_m, track.start.y_m), track.origin), track.start.heading_rad
    placed = [f"--start={options.start}"] if options.start else []
    if not (folder / "run").exists():
        with Bag(folder) as bag:
            fine = np.interp(
                np.arange(0, len(line), 0.1), range(len(line)), line @ [1, 1j], period=len(line)
            )
            log_drive(bag, referees.gym_at(map_file, start, 0, car), fine, late_steps)
    log, fitted = folder / "log.mcap", folder / "car.toml"
    found, cpu_s, _ = pilotlab("import", folder / "run", "--track", map_file, *placed, "--out", log)
    print(f"import: {found['samples']:,} poses and {found['laps']} laps in {cpu_s:.1f} CPU-s")
    fit, cpu_s, _ = pilotlab("identify", log, "--out", fitted)
    before_m, after_m = fit["error_before_m"], fit["error_after_m"]
    ratio = before_m / after_m
    print(f"identify: {before_m:.3f} m to {after_m:.3f} m, {ratio:.1f}x, {cpu_s:.0f} CPU-s")
    truth = {
        "front_slope_mps2_per_rad": 9.81 * car["mu"] * car["C_Sf"],
        "rear_slope_mps2_per_rad": 9.81 * car["mu"] * car["C_Sr"],
        "gain_per_s": options.gain,
        "delay_s": options.delay,
    }
    for name, true in truth.items():
        value, low, high, _ = fit["estimates"][name].values()
        print(f"  {name}: {value} ({low} to {high}); true {true:.4g}")
    print(f"  not determined: {', '.join(fit['undetermined'])}", flush=True)
    if not options.ticks:
        return
    run = folder / "trained"
    budget = "--ticks", options.ticks
    _, cpu_s, _ = pilotlab("train", map_file, *placed, "--car", fitted, *budget, "--out", run)
    print(f"train: {options.ticks:,} ticks in {cpu_s:.0f} CPU-s")
    for name, policy in (("trained on the fitted car", run), ("bundled f1tenth", "f1tenth")):
        race.deploy_policy(policy, out=folder / "deployed", force=True)
        make = runpy.run_path(str(folder / "deployed/driver.py"))["Driver"]
        for seed in range(options.seeds):
            laps, failures, _ = referees.gym_run(
                make(), map_file, start, line, seed, RATE_HZ, car, late_steps
            )
            print(f"{name}, seed {seed}: clean laps {np.round(laps, 2)}", *failures, flush=True)


def long_bag(kind: str, minutes: float, folder: Path) -> Path:
    """Odometry at 50 Hz; commands and scans of 1,081 noisy beams at 40 Hz."""
    random = np.random.default_rng(0)
    scans = 5 + 3 * np.sin(np.arange(1081) / 90) + random.normal(0, 0.01, (997, 1081))
    times_s = np.arange(round(minutes * 60 * 200)) / 200
    along_m = driving.distance_m(times_s)
    poses = np.column_stack(
        [driving.on_ring(along_m, 0.02), along_m / driving.RADIUS_M + np.pi / 2]
    )
    with Bag(folder, kind) as bag:
        for step, time_s in enumerate(times_s.tolist()):
            if step % 4 == 0:
                bag.odometry("/odom", time_s, rear_axle(*poses[step]), (7, 0, 0.7))
            if step % 5 == 0:
                bag.drive("/drive", time_s, 0.03, 7)
                bag.scan("/scan", time_s, scans[step % len(scans)])
    return bag.path


def long_import(kind: str, minutes: float, folder: Path) -> None:
    with ProcessPoolExecutor(1) as apart:  # a child's peak memory includes its parent's
        bag = apart.submit(long_bag, kind, minutes, folder).result()
    track, out = driving.write_ring(folder / "ring.csv"), folder / "hour.mcap"
    found, cpu_s, peak_mb = pilotlab("import", bag, "--track", track, "--out", out)
    bag_mb = sum(file.stat().st_size for file in folder.rglob("run*") if file.is_file()) / 1e6
    print(
        f"{kind}, {minutes:g} min, {bag_mb:.0f} MB: {found['scans']:,} scans, {found['laps']} laps"
    )
    print(f"{cpu_s:.0f} CPU-s, peak {peak_mb:.0f} MB, {out.stat().st_size / 1e6:.0f} MB written")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("map", type=Path, nargs="?", help="a ROS map's YAML file")
    add("--start", help="X,Y,HEADING")
    add("--friction", type=float, default=0.75, help="the referee's own is 1.0489")
    add("--delay", type=float, default=0.06, help="seconds by which every command is late")
    add("--gain", type=float, default=2.5, help="of the speed loop; the referee's own is 4.755")
    add("--ticks", type=int, default=150_000_000, help="of training; 0 ends after the fit")
    add("--seeds", type=int, default=3, help="of the lidar's noise")
    add("--keep", type=Path, help="work in this folder, and reuse the bag that is there")
    add("--hour", choices=FORMATS, help="the format of the long bag")
    add("--minutes", type=float, default=60, help="its length")
    options = parser.parse_args()
    if not (options.map or options.hour):
        parser.error("give a map, or --hour")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        if options.hour:
            long_import(options.hour, options.minutes, folder)
        else:
            closed_loop(options, folder)


if __name__ == "__main__":
    main()
