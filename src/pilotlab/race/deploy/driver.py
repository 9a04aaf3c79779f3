"""A pilotlab driver: from a laser scan to a steering angle and a speed, in SI units.

    driver = Driver()
    steering_angle, speed = driver.drive(ranges, angle_min, angle_increment, speed, yaw_rate, dt)

It needs Python 3.8 or later, NumPy, and weights.json beside it. Angles are anticlockwise from
straight ahead.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

Array = Any  # NumPy's, or a tensor that records what is done to it, for the ONNX export

# Why the car is told to stop, in the order of `Step.stops`.
STOPS = (
    "an input is not a usable number",
    "the scan has too few valid beams where the driver looks",
    "something is right ahead",
    "no path leaves room to stop",
    "the scan shows no wall at all",
)

AHEAD_RAD = np.radians(5)  # to either side of the heading
FRONT_RAD = np.radians(60)  # farther round, a lidar may be seeing its own car
SIDE_RAD = np.radians(90)  # a road's walls are seen within this
RAY_GAP_RAD = np.radians(10)  # how far from a ray its beam may be, besides the beams' spacing
ECHO_GAP_RAD = np.radians(0.6)  # an echo this near to a beam without one makes that a dropout
WIDEST_SWEEP_RAD = np.radians(400)  # a wider scan has its angles in degrees
WILDEST_MOTION = 200  # m/s or rad/s; more is a fault of the odometry
VALID_SHARE = 0.5  # of the beams in front
AHEAD_M = 0.55  # from the lidar
DEAD_END_M = 0.55  # from the car's nose
LANE = 0.75  # of the car's width; whether it just clears a wall is the policy's business
BRAKING_GRIP = 0.9  # the share of its grip that a stopping car can count on
MARGIN_M = 0.1  # left after a stop
LATENCY_S = 0.03  # from a command to its effect, besides the car's own delay
LONGEST_DT_S = 0.1  # after a longer pause, the next scan is still expected this soon
PATHS = np.linspace(-1, 1, 15, dtype=np.float32)  # shares of the tightest turn that is possible


class Inputs(NamedTuple):
    ranges: Array
    angle_min: Array
    angle_increment: Array
    range_min: Array
    range_max: Array
    speed: Array
    yaw_rate: Array
    dt: Array
    period_s: Array
    state: Array  # from the step before


class Step(NamedTuple):
    command: Array  # the steering angle and the speed
    stops: Array  # whether each of `STOPS` holds
    next_state: Array


class Scan:
    """The beams of a LaserScan, sorted out as REP 117 asks."""

    def __init__(self, given: Inputs) -> None:
        ranges = np.concatenate([given.ranges, [np.nan]])  # never empty
        self.exists = np.concatenate([np.ones_like(given.ranges), [0.0]]) > 0
        numbers = np.cumsum(np.ones_like(ranges), axis=0) - 1
        angles = given.angle_min + given.angle_increment * numbers
        self.cos, self.sin = np.cos(angles), np.sin(angles)
        self.sweep = np.abs(given.angle_increment) * (_count(self.exists) - 1)
        self.spacing = np.minimum(np.abs(given.angle_increment), RAY_GAP_RAD)
        self.too_close = ranges == -np.inf
        self.open = (ranges == np.inf) | (ranges > given.range_max)
        self.echo = (ranges > 0) & (ranges >= given.range_min) & ~self.open
        self.valid = self.too_close | self.open | self.echo
        unseen = np.where(self.too_close, given.range_min, given.range_max)
        self.distances = np.where(self.echo, ranges, unseen)

    def within(self, angle: Array) -> Array:
        return self.cos >= np.cos(angle)

    def along(self, angles: Array) -> tuple[Array, Array]:
        """The distance along each of the directions, and whether the scan covers them all."""
        across, up = np.cos(angles)[:, None] - self.cos, np.sin(angles)[:, None] - self.sin
        handicap = np.where(self.valid, np.where(self.open, ECHO_GAP_RAD, 0.0), np.inf)
        gaps = np.sqrt(across * across + up * up) + handicap
        covered = np.all(np.min(gaps, axis=1) <= RAY_GAP_RAD + self.spacing)
        return np.take(self.distances, np.argmin(gaps, axis=1), axis=0), covered

    def sees_ahead(self) -> Array:
        front = self.exists & self.within(FRONT_RAD)
        enough = _count(front & self.valid) >= np.maximum(VALID_SHARE * _count(front), 2.0)
        return enough & np.any(self.valid & self.within(AHEAD_RAD + self.spacing))

    def sees_a_wall(self, range_max: Array) -> Array:
        """A covered or stalled lidar may give no return at all, just as an empty field does."""
        return np.any(self.valid & (self.distances < range_max) & self.within(SIDE_RAD))


class Pilot:
    """One step of driving, which changes nothing outside itself.

    No `if` here depends on an input, so the ONNX export can record this very code.
    """

    def __init__(self, about: dict[str, Any]) -> None:
        self.car, self.sensors, self.outputs = about["car"], about["sensors"], about["outputs"]
        self.start: dict[str, float] = about["state"]
        self.delay_s, self.lidar_range_m = about["delay_s"], about["lidar_range_m"]
        self.smoothing_s = about["steering_smoothing_s"]
        self.offsets = _floats([sensor["offset"] for sensor in self.sensors])
        self.roots = _floats([s["range_m"] if s.get("root") else 0 for s in self.sensors])
        self.scales = _floats([sensor["scale"] for sensor in self.sensors])
        self.low, self.high = _floats(about["control_ranges"]).T
        # A column for each unit: its bias, then its weights.
        self.layers = [
            _floats([layer["biases"], *np.transpose(layer["weights"])]) for layer in about["layers"]
        ]
        rays = [sensor for sensor in self.sensors if sensor["kind"] == "ray"]
        # Straight ahead comes last, so that there is a direction even without a ray.
        self.ray_angles = _floats(np.radians([*(ray["angle_deg"] for ray in rays), 0]))
        self.ray_ranges = _floats([*(ray["range_m"] for ray in rays), 1])
        measured = ["forward_speed", "yaw_rate", *self.start]
        places = iter(range(len(measured), len(measured) + len(rays)))
        kinds = [sensor["kind"] for sensor in self.sensors]
        self.order = np.array(
            [next(places) if kind == "ray" else measured.index(kind) for kind in kinds], np.int64
        )

    def step(self, given: Inputs) -> Step:
        # Not np.minimum, in which some ONNX runtimes lose a NaN.
        reach = np.where(given.range_max > self.lidar_range_m, self.lidar_range_m, given.range_max)
        given = given._replace(range_max=reach)
        scan, state = Scan(given), {name: given.state[n] for n, name in enumerate(self.start)}
        rays, covered = scan.along(self.ray_angles)
        motion = np.stack([given.speed, given.yaw_rate])
        known = np.concatenate([motion, given.state, np.minimum(rays, self.ray_ranges)])
        commands = self.think(np.take(known, self.order, axis=0)[None, :])[0]
        controls = self.clamp(commands)
        steering, speed = self._targets(given, controls)

        numbers = np.stack([given.angle_min, given.angle_increment, given.dt, given.period_s])
        sound = np.all(np.abs(np.concatenate([numbers, given.state])) < np.inf)
        sound = sound & np.all(np.abs(motion) < WILDEST_MOTION)
        sound = sound & (given.dt >= 0) & (given.period_s > 0)
        sound = sound & (given.range_min < given.range_max) & (scan.sweep <= WIDEST_SWEEP_RAD)
        sees = covered & scan.sees_ahead()
        # Absurd inputs can overflow in the network.
        sound = sound & (np.all(np.abs(commands) < np.inf) | ~sees)
        trapped = ~(self._spare_m(scan, given, speed) > 0)
        walled = scan.sees_a_wall(given.range_max)
        stops = np.stack([~sound, ~sees, self._is_touching(scan), trapped, ~walled])

        # A car that brakes in a bend must go on turning, even when it is blind.
        held = np.where(np.abs(state["steering_command"]) < np.inf, state["steering_command"], 0.0)
        if self.smoothing_s:
            steering = held + (steering - held) * given.dt / (self.smoothing_s + given.dt)
        steering = np.where(sound & sees & walled, steering, held)
        speed = np.where(np.any(stops), 0.0, speed)
        turn = self.car["steering_rate_radps"] * given.dt
        wheels = _clip(steering, state["steering_angle"] - turn, state["steering_angle"] + turn)
        changed = {"steering_command": steering, "steering_angle": np.where(sound, wheels, held)}
        following = np.stack([changed.get(name, value) for name, value in self.start.items()])
        return Step(np.stack([steering, speed]), stops, following)

    def think(self, readings: Array) -> Array:
        """The network's commands, for each row of readings."""
        if self.roots.any():
            readings = np.where(self.roots > 0, np.sqrt(np.abs(readings * self.roots)), readings)
        units = (readings - self.offsets) / self.scales
        for layer in self.layers[:-1]:
            units = self.soften(self.weigh(units, layer))
        return self.weigh(units, self.layers[-1])

    def weigh(self, units: Array, layer: Array) -> Array:
        """Adds in the simulator's order, and so gives its bits."""
        terms = np.concatenate([np.ones_like(units[:, :1]), units], axis=1)[:, :, None] * layer
        return np.cumsum(terms, axis=1)[:, len(layer) - 1]

    def soften(self, totals: Array) -> Array:
        return totals / (1 + np.abs(totals))

    def clamp(self, commands: Array) -> Array:
        halt = _floats([name == "brake" for name in self.outputs])
        return np.where(np.abs(commands) < np.inf, _clip(commands, self.low, self.high), halt)

    def _targets(self, given: Inputs, controls: Array) -> tuple[Array, Array]:
        car, control = self.car, {name: controls[n] for n, name in enumerate(self.outputs)}
        steering = control.get("steering", 0.0) * car["steering_rad"]
        if "speed" in control:
            return steering, control["speed"]
        power = car["power_w"] / car["mass_kg"] / np.maximum(np.abs(given.speed), 1e-3)
        push = control.get("throttle", 0.0) * np.minimum(power, car["drive_mps2"])
        push = push - control.get("brake", 0.0) * car.get("brake_mps2", car["grip_mps2"])
        speed = given.speed + _clip(push, -car["grip_mps2"], car["grip_mps2"]) * given.period_s
        return steering, _clip(speed, 0.0, car["top_speed_mps"])

    def _is_touching(self, scan: Scan) -> Array:
        nose = self.car["length_m"] / 2 - self.car["sensor_forward_m"]
        near = scan.echo & (scan.distances < max(AHEAD_M, nose + MARGIN_M))
        ahead = scan.within(np.maximum(AHEAD_RAD, scan.spacing))
        return np.any((near & ahead) | (scan.too_close & scan.within(FRONT_RAD)))

    def _spare_m(self, scan: Scan, given: Inputs, target: Array) -> Array:
        """What is left of the longest path, if the car obeys this command and then stops.

        A racing car always points at some wall, so the distance straight ahead would not do. Each
        path is the car's present arc until a command can act, and then an arc that the tyres and
        the steering allow.
        """
        car, speed = self.car, np.maximum(given.speed, 0.1)
        tightest = float(np.tan(car["steering_rad"])) / (car["front_axle_m"] + car["rear_axle_m"])
        present = _clip(given.yaw_rate / speed, -tightest, tightest)
        possible = np.minimum(car["grip_mps2"] / (speed * speed), tightest) * PATHS
        curvatures = np.concatenate([possible, np.stack([present])])
        dt = np.minimum(given.dt, LONGEST_DT_S)
        committed = speed * (self.delay_s + LATENCY_S + dt / 2)
        # In a fast bend the nose points inside the path, by an angle that no sensor gives. So the
        # car may be going straight ahead, or sliding as far as its rear tyres would.
        used_grip = _clip(speed * given.yaw_rate / car["grip_mps2"], -1.0, 1.0)
        slide = present * car["rear_axle_m"] - used_grip / car["rear_stiffness_per_rad"]
        turn = present * committed
        free = [self._free_m(scan, committed, slip, turn, curvatures) for slip in (0.0, slide)]
        room = np.minimum(np.maximum(*free), given.range_max - committed) - car["length_m"] / 2
        # Not the car's own brakes: with weak ones, a clean lap enters bends that it could not stop
        # in, and from afar those look just like dead ends.
        braking = BRAKING_GRIP * car["grip_mps2"]
        reached = _clip(target, speed - braking * dt, speed + car["drive_mps2"] * dt)
        stopping = reached * dt / 2 + reached * reached / (2 * braking)
        return room - np.maximum(stopping + MARGIN_M, DEAD_END_M - committed)

    def _free_m(
        self, scan: Scan, committed: Array, slip: Array, turn: Array, curvatures: Array
    ) -> Array:
        """The longest way to an echo, along any of the arcs that begin after `committed` metres."""
        car, halfway, course = self.car, slip + turn / 2, slip + turn
        distances = np.where(scan.echo, scan.distances, 0.0)
        x = distances * scan.cos + (car["sensor_forward_m"] - committed * np.cos(halfway))
        y = distances * scan.sin + (car["sensor_left_m"] - committed * np.sin(halfway))
        x, y = x * np.cos(course) + y * np.sin(course), y * np.cos(course) - x * np.sin(course)
        aside = y - curvatures[:, None] * ((x * x + y * y) / 2)  # of each arc, for points near it
        in_the_way = (np.abs(aside) < LANE * car["width_m"] / 2) & (scan.echo & (x > -committed))
        # Not the arc's length, by which a swerve would seem to put a wall across the road off.
        ways = np.where(x > 0, np.maximum(x, np.abs(y)), 0.0)
        return np.max(np.min(np.where(in_the_way, ways, np.inf), axis=1))


class Driver:
    """Call `drive` with every scan. `stopped_because` is then one of `STOPS`, or None."""

    def __init__(self) -> None:
        weights = Path(__file__).resolve().with_name("weights.json")
        about = json.loads(weights.read_text(encoding="utf-8"))
        self.pilot = Pilot(about)
        # A policy with pedals asks for the speed that they would give this much later.
        self.period_s: float = about["pedal_period_s"]
        self.reset()

    def reset(self) -> None:
        """Forget the drive so far, as before a start from rest."""
        self._state = _floats(list(self.pilot.start.values()))
        self.stopped_because: str | None = None

    def drive(
        self,
        ranges: Array,
        angle_min: float,
        angle_increment: float,
        speed: float,
        yaw_rate: float,
        dt: float,
        *,
        range_min: float = 0.0,
        range_max: float = np.inf,
    ) -> tuple[float, float]:
        """Return the steering angle and the speed to command; `dt` has passed since the last call.

        Both are always finite, and the speed is 0 whenever it is not safe to go on.
        """
        with np.errstate(all="ignore"):
            scan = np.ravel(ranges), angle_min, angle_increment, range_min, range_max
            given = Inputs(*map(_floats, (*scan, speed, yaw_rate, dt, self.period_s, self._state)))
            command, stops, self._state = self.pilot.step(given)
        self.stopped_because = STOPS[int(np.argmax(stops))] if stops.any() else None
        # Rounded, or float32 would put a full lock a hair past the car's limit.
        return round(float(command[0]), 6), round(float(command[1]), 6)


def _floats(values: Array) -> Array:
    return np.asarray(values, np.float32)


def _clip(value: Array, low: Array, high: Array) -> Array:
    return np.minimum(np.maximum(value, low), high)


def _count(truths: Array) -> Array:
    return np.sum(np.where(truths, 1.0, 0.0))
