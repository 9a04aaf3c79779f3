"""The driver that evolution starts from: a layout that suits the car, and cautious weights."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from pilotlab.kernel.streams import stream_key, uniforms
from pilotlab.race.sim.car import Car, choose_car
from pilotlab.race.sim.layout import Layout, Sensor
from pilotlab.race.sim.rules import Control
from pilotlab.race.track.model import Track
from pilotlab.race.train.mirror import mirror_of, weight_tables

# Degrees to each side, and range in car lengths. Rays crowd ahead, where a fast car must look.
_RAYS = ((0, 53), (2, 43), (5, 34), (10, 23), (18, 15), (32, 8.5), (55, 5.3), (90, 3.4))
# A model car's, in the same units. They look a little behind, to find the way out of a U-turn.
_LIDAR_RAYS = (
    *((0, 17.2), (5, 17.2), (11, 15), (19, 12), (29, 9), (41, 7.5)),
    *((55, 6), (71, 5.2), (90, 5.2), (115, 5.2)),
)
_BASIC_HIDDEN_UNITS = 16
_HIDDEN_LAYERS = (24, 16)
_MODEL_CAR_HIDDEN_LAYERS = (16, 12)
# A ray jumps as it passes a wall's corner, and would jerk the wheels. In units of the time that a
# car takes to swerve: the root of its length over its grip.
_SMOOTHING = 0.13
_HIDDEN_SPREAD = 0.3
_OUTPUT_SPREAD = 0.03
# Per control: its bias, and its weight on a reflex that asks for more speed.
_PEDALS: dict[Control, tuple[float, float]] = {
    "throttle": (0.5, 1.0),
    "brake": (-0.5, -1.0),
    "boost": (0.0, 1.0),
    "handbrake": (-2.0, 0.0),
}


class _Reflex(NamedTuple):
    """A hidden unit that is positive while the car should go faster."""

    bias: float
    per_speed: float  # at the top speed
    per_view: float  # at the full range of the ray straight ahead
    gain: float
    idle: float  # its value when it has nothing to say


_REFLEXES = (
    # Slow down near a wall: a driver at full throttle never finds the brake, since every small
    # change to it still crashes.
    _Reflex(bias=0.5, per_speed=-4.0, per_view=1.5, gain=2.0, idle=0.0),
    # Keep crawling: one that stops before a hairpin never crashes, and never learns to take it.
    _Reflex(bias=3.0, per_speed=-70.0, per_view=0.0, gain=8.0, idle=-0.9),
)
# A target speed needs no brake to be found: it only falls as the wall ahead comes nearer.
_TARGET_REFLEX = _Reflex(bias=-0.8, per_speed=0.0, per_view=2.0, gain=1.0, idle=0.0)
_STEERING_TWINS = slice(4, 6)
_STEERING_FAN = (15, 75)  # degrees
_STEERING_GAIN = 0.5
_FIRST_TARGET = (0.4, 0.5)  # its bias and its weight on that reflex, as shares of the top speed


def default_car(tracks: Iterable[Track]) -> Car:
    """The narrowest of the tracks' own cars, since it must fit them all."""
    usual = map(choose_car, {track.car: track for track in tracks}.values())
    return min(usual, key=lambda car: car.width_m)


def default_layout(car: Car) -> Layout:
    """What training gives a driver. A model car's senses and commands only what a real one can."""
    top, turn_s = car.top_speed_mps, math.sqrt(car.length_m / car.grip_mps2)
    if not car.is_model:
        plain = pedal_layout(car)
        rooted = tuple(replace(s, root=s.kind == "ray") for s in plain.sensors)
        easing_s = round(min(_SMOOTHING * turn_s, 1.0), 2)
        return replace(
            plain, sensors=rooted, hidden_layers=_HIDDEN_LAYERS, steering_smoothing_s=easing_s
        )
    sensors = (
        *_rays(car, _LIDAR_RAYS),
        Sensor("forward_speed", scale=_rounded(top / 4), offset=_rounded(top / 2)),
        Sensor("yaw_rate", scale=_rounded(0.4 / turn_s)),
    )
    return Layout(sensors, _MODEL_CAR_HIDDEN_LAYERS, ("steering", "speed"), 1)


def _rays(car: Car, fan: Iterable[tuple[float, float]]) -> list[Sensor]:
    """Sized by the car and within its lidar, with inputs that stay within a few units of zero."""
    braking_m = car.top_speed_mps * car.top_speed_mps / (2 * car.braking_mps2)
    rays = []
    for angle, lengths in fan:
        reach = max(lengths * car.length_m, 1.2 * braking_m if angle == 0 else 0)
        reach = min(_rounded(reach), car.scanner.range_m)
        for side in (angle, -angle) if angle else (0,):
            ray = Sensor("ray", float(side), reach, _rounded(reach / 3), _rounded(0.45 * reach))
            rays += [ray] * car.scanner.sees(side)
    return rays


def pedal_layout(car: Car) -> Layout:
    """Every sensor and the pedals, which an outside agent gets whatever its car."""
    top, turn_s = car.top_speed_mps, math.sqrt(car.length_m / car.grip_mps2)
    sensors = [
        *_rays(car, _RAYS),
        Sensor("forward_speed", scale=_rounded(top / 4)),
        Sensor("lateral_speed", scale=_rounded(top / 14)),
        Sensor("yaw_rate", scale=_rounded(0.625 / turn_s)),
        Sensor("grip", scale=0.5, offset=1.0),
    ]
    outputs: tuple[Control, ...] = ("steering", "throttle", "brake")
    if car.boost_mps2:
        sensors.append(Sensor("boost_energy"))
        outputs += ("boost",)
    return Layout(
        tuple(sensors), (_BASIC_HIDDEN_UNITS,), outputs, max(1, min(round(5 * turn_s), 6))
    )


def founder_genome(car: Car, layout: Layout, seed: int, steers: bool = True) -> NDArray[np.float32]:
    """Small random weights, the same for left and right, and reflexes on pedals and steering."""
    mirror = mirror_of(layout)
    draws = (2 * uniforms(stream_key(seed, "founder"), layout.weight_count) - 1) * math.sqrt(3)
    genome = draws[mirror.source] * mirror.sign * _HIDDEN_SPREAD
    *hidden, output = weight_tables(layout, genome)
    output *= _OUTPUT_SPREAD / _HIDDEN_SPREAD
    bias, push = np.transpose([_PEDALS.get(control, (0.0, 0.0)) for control in layout.outputs])
    output[:, 0] += bias
    reflexes: tuple[_Reflex, ...] = _REFLEXES
    if "speed" in layout.outputs:
        slot, reflexes = layout.outputs.index("speed"), (_TARGET_REFLEX,)
        output[slot, 0], push[slot] = np.multiply(_FIRST_TARGET, car.top_speed_mps)
    for number, reflex in enumerate(reflexes):
        twins = slice(2 * number, 2 * number + 2)
        feels_speed = any(sensor.kind == "forward_speed" for sensor in layout.sensors)
        if number and (min(layout.hidden_layers, default=0) < twins.stop or not feels_speed):
            break
        row, idle = _input_weights(reflex, car, layout), reflex.idle
        for depth, table in enumerate(hidden):
            table[twins] = row
            row = np.zeros(1 + len(table))
            row[1:][twins] = 1 / len(table[twins])
            idle /= 1 + abs(idle) if depth else 1
        row[0] -= idle
        output += np.outer(reflex.gain * push, row)
    if (
        steers
        and "steering" in layout.outputs
        and min(layout.hidden_layers, default=0) >= _STEERING_TWINS.stop
    ):
        _steer_to_open_road(layout, hidden, output[layout.outputs.index("steering")])
    return genome.astype(np.float32)


def _steer_to_open_road(
    layout: Layout, hidden: list[NDArray[np.float64]], steering: NDArray[np.float64]
) -> None:
    """One twin sees how much more room there is to the left, and the other to the right."""
    angles = np.array([sensor.angle_deg or 0 for sensor in layout.sensors])
    row = np.sign(angles) * ((_STEERING_FAN[0] <= abs(angles)) & (abs(angles) <= _STEERING_FAN[1]))
    if row.sum() or not row.any():
        return
    row = np.concatenate([[0], row * 2 / abs(row).sum()])
    for table in hidden:
        table[_STEERING_TWINS] = row, -row
        row = np.zeros(1 + len(table))
        row[1:][_STEERING_TWINS] = 0.75, -0.75
    steering += _STEERING_GAIN * row


def _input_weights(reflex: _Reflex, car: Car, layout: Layout) -> NDArray[np.float64]:
    """Its bias and weights, whatever the scale and offset of the layout's sensors."""
    row = np.zeros(1 + len(layout.sensors))
    row[0] = reflex.bias
    for column, sensor in enumerate(layout.sensors, 1):
        if sensor.kind == "forward_speed":
            per_reading = reflex.per_speed / car.top_speed_mps
        elif sensor.range_m and sensor.angle_deg == 0:
            per_reading = reflex.per_view / sensor.range_m
        else:
            continue
        row[column] = per_reading * sensor.divisor
        row[0] += per_reading * (sensor.offset or 0)
    return row


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
