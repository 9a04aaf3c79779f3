"""What the kernels read and write: a constant `Model`, and changing `Block`s of cars.

A block holds `LANES` cars, field by field, in one record: every field lies at a fixed offset, so
LLVM knows that none overlap and vectorises a loop over lanes, and a GPU warp reads a field in
one transaction. Each step of the tick takes the range of lanes to work on: all of a block on
the CPU, one on a GPU. Lengths are metres in the track's own frame, angles radians.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.race.sim.rules import CONTROLS, TICK_HZ

LANES = 32
DT = f32(1 / TICK_HZ)

Record: TypeAlias = Any  # one element of a structured array
Table: TypeAlias = NDArray[Any]

# Enough to start a drive from; a snapshot of a moving car is a valid start.
START = np.dtype(
    [
        ("x", "f4"),  # the body's centre
        ("y", "f4"),
        ("cos", "f4"),  # the heading, as a unit vector
        ("sin", "f4"),
        ("vx", "f4"),  # m/s
        ("vy", "f4"),
        ("yaw_rate", "f4"),  # rad/s
        ("steering_angle", "f4"),
        ("boost_energy", "f4"),  # share of a full store
        ("piece", "u4"),
        ("station", "u4"),
    ],
    align=True,
)

# With the start's fields, the whole state of a car; frozen once it retires.
STATE = np.dtype(
    [
        *START.descr,
        ("acceleration", "f4"),  # m/s² forwards in the last tick, which shifts the load
        ("grip", "f4"),  # of the surface under the centre; asphalt is 1
        ("status", "i4"),
        ("ticks", "i4"),  # that have updated the statistics below
        ("contacts", "i4"),  # ticks in which the body touched a wall
        ("turns", "i4"),  # entries into the first piece, less exits backwards
        ("start_distance", "f4"),  # along the track from the first gate
        ("progress", "f4"),  # along the track from the start, over all laps
        ("farthest", "f4"),  # the progress at which the stall clock was last reset
        ("farthest_tick", "i4"),
        ("laps", "i4"),
        ("lap_start_tick", "i4"),
        ("last_lap_ticks", "i4"),
        ("progress_reward", "f4"),
        ("contact_reward", "f4"),
        ("impact_reward", "f4"),
        ("steering_reward", "f4"),
        ("lap_reward", "f4"),
    ]
)

_WORKING = np.dtype(
    [
        ("noise_key", "u8"),  # `cpu` counts on this being first, and on 32 bits for the others
        # The latest decision: its pre-physics tick (-1 for none), and the sensor's pose then.
        ("decision_tick", "i4"),
        ("sensor_x", "f4"),
        ("sensor_y", "f4"),
        ("sensor_cos", "f4"),
        ("sensor_sin", "f4"),
        ("sensor_lists", "u4"),  # the first wall list of the sensor's cell
        ("near_pack", "u4"),  # the first of the walls within the body's reach
        # Where the tyres would take the car in this tick, if there were no walls.
        ("next_x", "f4"),
        ("next_y", "f4"),
        ("next_cos", "f4"),
        ("next_sin", "f4"),
        ("next_vx", "f4"),
        ("next_vy", "f4"),
        ("next_yaw_rate", "f4"),
        ("next_steering_angle", "f4"),
        ("next_boost_energy", "f4"),
        ("next_acceleration", "f4"),
        *((control, "f4") for control in CONTROLS),  # as applied in the latest tick
    ]
)


def _by_lane(fields: list[Any]) -> np.dtype[np.void]:
    return np.dtype([(name, kind, (LANES,)) for name, kind in fields], align=True)


CARS = _by_lane(_WORKING.descr + STATE.descr)
ROW = _by_lane([("value", "f4")])
RAY_HIT = _by_lane(
    [
        *((name, "f4") for name in ("distance", "x", "y")),  # free of sensor noise
        # While the ray is cast: its direction, and the first two packs of the walls in its way.
        *((name, "f4") for name in ("dx", "dy")),
        *((name, "u4") for name in ("pack", "second_pack")),
    ]
)


class Block(NamedTuple):
    cars: Record  # CARS
    weights: Table  # ROW (weights), in the order of `Policy.genome`
    units: Table  # ROW (inputs, each hidden layer, outputs) of the latest decision
    hits: Table  # RAY_HIT (sensors) of the latest decision; only the rays' are used
    commands: Table  # ROW ((delay + 1) * controls): a ring of raw commands on their way


class Fleet(NamedTuple):
    """Many blocks: each table of a `Block`, with one more axis in front."""

    cars: Table
    weights: Table  # may have fewer rows than the others: consecutive blocks then share one
    units: Table
    hits: Table
    commands: Table


WALL = np.dtype(
    [
        *((name, "f4") for name in ("ax", "ay", "bx", "by")),  # free space is on the left
        ("normal_x", "f4"),  # unit, into the free space
        ("normal_y", "f4"),
        ("length", "f4"),
        ("piece", "u4"),
    ],
    align=True,
)
# A link in a list of walls, with copies of their fields. The first wall also fills spare slots.
PACK_WIDTH = 4  # walls, which are tested in one register
PACKED_FIELDS = ("ax", "ay", "bx", "by", "normal_x", "normal_y")
PACK = np.dtype(
    [
        ("next", "u4"),
        ("count", "u4"),
        ("walls", "u2", (PACK_WIDTH,)),  # their rows
        *((name, "f4", (PACK_WIDTH,)) for name in PACKED_FIELDS),
    ],
    align=True,
)
NO_PACK = np.uint32(0)  # ends a list; as a pack, it has only walls of no length
PIECE = np.dtype(
    [
        ("grip", "f4"),
        ("first_station", "u4"),
        ("first_wall", "u4"),
        ("gate_x", "f4"),  # the middle of the way in
        ("gate_y", "f4"),
        ("gate_along_x", "f4"),  # unit, the way of travel
        ("gate_along_y", "f4"),
        ("gate_half_width", "f4"),
        ("grid_x", "f4"),  # the corner of the piece's grid of index cells
        ("grid_y", "f4"),
        ("grid_cos", "f4"),  # its first axis, divided by the size of a cell
        ("grid_sin", "f4"),
        ("columns", "u4"),
        ("rows", "u4"),
        ("first_cell", "u4"),
    ],
    align=True,
)
STATION = np.dtype(
    [(name, "f4") for name in ("x", "y", "along_x", "along_y", "distance")], align=True
)
SENSOR = np.dtype(
    [("kind", "i4"), *((name, "f4") for name in ("cos", "sin", "range", "offset", "divisor"))],
    align=True,
)
CHANNEL = np.dtype([("unit", "i4"), ("low", "f4"), ("high", "f4")], align=True)  # unit -1: none


class Road(NamedTuple):
    walls: Table  # WALL
    pieces: Table  # PIECE; the first is repeated at the end, with the counts as its first rows
    stations: Table  # STATION; the first is repeated at the end, at the lap's length
    lists: NDArray[np.uint32]  # the first pack of each list of the wall index
    packs: Table  # PACK
    length: f32


class Chassis(NamedTuple):
    """A car, per kilogram of its mass: forces are accelerations."""

    half_length: f32
    half_width: f32
    max_move: f32  # in one tick, walls' pushes included
    inverse_inertia: f32  # mass over yaw inertia, 1/m²
    front_axle: f32
    rear_axle: f32
    front_share: f32  # of the weight, at rest
    load_shift: f32  # share of the weight that moves rearwards per m/s²
    grip: f32  # m/s²
    front_stiffness: f32  # per radian
    rear_stiffness: f32
    drive: f32  # m/s²
    power: f32  # m²/s³
    drag: f32  # 1/m
    top_speed: f32
    reverse_speed: f32
    max_steering: f32
    steering_step: f32  # per tick
    boost: f32  # m/s²
    boost_drain: f32  # share of the store per tick
    boost_recharge: f32
    sensor_forward: f32
    sensor_left: f32
    sensor_noise: f32


class Brain(NamedTuple):
    sensors: Table  # SENSOR
    widths: NDArray[np.uint32]  # of the inputs, each hidden layer and the outputs
    channels: Table  # CHANNEL, in the order of `CONTROLS`
    decision_interval: int
    delay: int  # ticks


class Scoring(NamedTuple):
    per_metre: f32
    per_contact: f32
    per_impact: f32  # times the speed squared
    per_radian: f32
    per_lap: f32
    stall_distance: f32
    wrong_way_distance: f32
    max_laps: np.int32
    max_contacts: np.int32


class Model(NamedTuple):
    road: Road
    chassis: Chassis
    brain: Brain
    scoring: Scoring
