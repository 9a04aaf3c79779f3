"""What the kernels read and write: a constant `Model`, and changing `Block`s of cars.

A block holds `LANES` cars, field by field, in one record: every field lies at a fixed offset, so
LLVM knows that none overlap and vectorises a loop over lanes, and a GPU warp reads a field in
one transaction. Each step of the tick takes the range of lanes to work on: all of a block on
the CPU, one on a GPU. Lengths are metres in the track's own frame, angles radians.
"""

from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.streams import u64
from pilotlab.kernel.structs import Table as Lanes
from pilotlab.race.sim.rules import TICK_HZ

LANES = 32
DT = f32(1 / TICK_HZ)
CLOCK_STEP = 240  # a tick, on the clock that times decisions

Table: TypeAlias = NDArray[Any]
u32 = np.uint32

# Each record is declared once, as a class that only mypy and `_dtype` read.
Float = TypeVar("Float")
Index = TypeVar("Index")
_SCALARS: dict[Any, Any] = {Float: f32, Index: u32, int: np.int32}


def _dtype(*records: type, lanes: bool = False) -> np.dtype[np.void]:
    """The records' own fields, in order: one value of each, or one for each lane."""
    fields = []
    for record in records:
        for name, hint in record.__annotations__.items():
            (kind,) = get_args(hint) or (hint,)
            fields.append((name, _SCALARS.get(kind, kind), (LANES,) if lanes else ()))
    return np.dtype(fields, align=True)


class _Motion(Generic[Float, Index]):
    """Enough to start a drive from; a snapshot of a moving car is a valid start."""

    x: Float  # the body's centre
    y: Float
    cos: Float  # the heading, as a unit vector
    sin: Float
    vx: Float  # m/s
    vy: Float
    yaw_rate: Float  # rad/s
    steering_angle: Float
    boost_energy: Float  # share of a full store
    piece: Index
    station: Index


class _Grid(Generic[Float, Index]):
    """A piece's cells of the wall index. A car has a copy, so that many find theirs at once."""

    grid_x: Float  # the corner
    grid_y: Float
    grid_cos: Float  # the first axis, divided by the size of a cell
    grid_sin: Float
    columns: Index
    rows: Index
    first_cell: Index


class _Standing:
    """With its motion, the whole state of a car; frozen once it retires."""

    acceleration: Lanes[f32]  # m/s² forwards in the last tick, which shifts the load
    grip: Lanes[f32]  # of the surface under the centre; asphalt is 1
    status: Lanes[int]
    ticks: Lanes[int]  # that have updated the statistics below
    contacts: Lanes[int]  # ticks in which the body touched anything
    turns: Lanes[int]  # entries into the first piece, less exits backwards
    start_distance: Lanes[f32]  # along the track from the first gate
    progress: Lanes[f32]  # along the track from the start, over all laps
    farthest: Lanes[f32]  # the progress at which the stall clock was last reset
    farthest_tick: Lanes[int]
    laps: Lanes[int]
    lap_start_tick: Lanes[int]
    last_lap_ticks: Lanes[int]
    progress_reward: Lanes[f32]
    contact_reward: Lanes[f32]
    impact_reward: Lanes[f32]
    steering_reward: Lanes[f32]
    lap_reward: Lanes[f32]


class _Meetings:
    """With traffic, these belong to the state too."""

    wall_contacts: Lanes[int]  # ticks, as the next three
    obstacle_contacts: Lanes[int]
    opponent_contacts: Lanes[int]
    rear_contacts: Lanes[int]  # those of the last in which the opponent was behind
    overtakes: Lanes[int]
    overtaken: Lanes[int]


class _Working:
    noise_key: Lanes[u64]  # `cpu` counts on this being first, and on 32 bits for the others
    # The latest decision: its pre-physics tick (-1 for none), and the sensor's pose then.
    decision_tick: Lanes[int]
    sensor_x: Lanes[f32]
    sensor_y: Lanes[f32]
    sensor_cos: Lanes[f32]
    sensor_sin: Lanes[f32]
    sensor_lists: Lanes[u32]  # the first wall list of the sensor's cell
    sensor_bearing: Lanes[u32]  # its heading, as `cells.bearing` gives it
    near_pack: Lanes[u32]  # the first of the walls within the body's reach; at first, their list
    bumped: Lanes[int]  # whether it touches any traffic in this tick
    touched: Lanes[int]  # whether it touches that, or a wall
    # Where the tyres would take the car in this tick, if there were no walls.
    next_x: Lanes[f32]
    next_y: Lanes[f32]
    next_cos: Lanes[f32]
    next_sin: Lanes[f32]
    next_vx: Lanes[f32]
    next_vy: Lanes[f32]
    next_yaw_rate: Lanes[f32]
    next_steering_angle: Lanes[f32]
    next_boost_energy: Lanes[f32]
    next_acceleration: Lanes[f32]
    # The controls, as applied in the latest tick.
    steering: Lanes[f32]
    throttle: Lanes[f32]
    brake: Lanes[f32]
    handbrake: Lanes[f32]
    boost: Lanes[f32]
    speed: Lanes[f32]  # m/s
    # What motor and brakes were given: the pedals, or what the speed loop made of the target.
    motor: Lanes[f32]
    braking: Lanes[f32]
    # How far the commands have moved in all, which training may charge for.
    steering_travel: Lanes[f32]  # rad
    pedal_travel: Lanes[f32]  # from released to pressed is 1


class CarLanes(
    _Working, _Grid[Lanes[f32], Lanes[u32]], _Motion[Lanes[f32], Lanes[u32]], _Standing, _Meetings
):
    """The cars of a block."""


class ValueLanes:
    value: Lanes[f32]


class RayLanes:
    distance: Lanes[f32]  # free of sensor noise
    dx: Lanes[f32]  # the direction
    dy: Lanes[f32]
    # While the ray is cast: the list of the walls in its way, and its first pack.
    list: Lanes[u32]
    pack: Lanes[u32]
    to_body: Lanes[f32]  # the distance to the nearest traffic, if there is any


class BodyLanes:
    """A box or an opponent, as each car of a block has it."""

    x: Lanes[f32]
    y: Lanes[f32]
    cos: Lanes[f32]
    sin: Lanes[f32]
    vx: Lanes[f32]  # m/s, over the latest tick
    vy: Lanes[f32]
    half_length: Lanes[f32]
    half_width: Lanes[f32]
    radius: Lanes[f32]  # of a circle round it
    present: Lanes[int]  # an opponent leaves the road where its path ends
    front_piece: Lanes[u32]  # it is on a car's level unless either of these is hidden
    rear_piece: Lanes[u32]
    point: Lanes[u32]  # the latest of its path that it passed; a box has none
    share: Lanes[f32]  # of the way to the next
    cruise: Lanes[f32]  # m/s, at most
    head_start: Lanes[f32]  # what turns its path's `distance` into `progress`
    progress: Lanes[f32]  # as the car's, and a lap more for each time that the car has passed it
    seen_radius: Lanes[f32]  # while rays are cast; negative if none can reach it


StartRow: TypeAlias = _Motion[f32, u32]

START = _dtype(_Motion)
STATE = _dtype(_Motion, _Standing)
TRAFFIC_STATE = _dtype(_Motion, _Standing, _Meetings)
CARS = _dtype(_Working, _Grid, _Motion, _Standing, _Meetings, lanes=True)
BODY = _dtype(BodyLanes)
BODIES = _dtype(BodyLanes, lanes=True)
ROW = _dtype(ValueLanes, lanes=True)
RAY_HIT = _dtype(RayLanes, lanes=True)


class Block(NamedTuple):
    cars: CarLanes
    weights: Table  # ROW (weights), in the order of `Policy.genome`; or `network.lone_weights`
    units: Table  # ROW (inputs, each hidden layer, outputs) of the latest decision
    hits: Table  # RAY_HIT (sensors) of the latest decision; only the rays' are used
    commands: Table  # ROW ((delay + 1) * controls): a ring of raw commands on their way
    bodies: Table  # BODIES (opponents, then boxes)


class Fleet(NamedTuple):
    """Many blocks: each table of a `Block`, with one more axis in front."""

    cars: Table
    weights: Table  # may have fewer rows than the others: consecutive blocks then share one
    units: Table
    hits: Table
    commands: Table
    bodies: Table


class WallRow:
    ax: f32  # from a to b, with free space on the left
    ay: f32
    bx: f32
    by: f32
    normal_x: f32  # unit, into the free space
    normal_y: f32
    length: f32
    piece: u32


class PackRow:
    """A link in a list of walls, with copies of their fields. The first also fills spare slots."""

    next: u32
    count: u32
    walls: NDArray[np.uint16]  # their rows
    ax: NDArray[f32]
    ay: NDArray[f32]
    bx: NDArray[f32]
    by: NDArray[f32]
    normal_x: NDArray[f32]
    normal_y: NDArray[f32]
    length: NDArray[f32]


class PieceRow(_Grid[f32, u32]):
    grip: f32
    first_station: u32
    first_wall: u32
    gate_x: f32  # the middle of the way in
    gate_y: f32
    gate_along_x: f32  # unit, the way of travel
    gate_along_y: f32
    gate_half_width: f32


class StationRow:
    x: f32
    y: f32
    along_x: f32
    along_y: f32
    distance: f32


class PointRow:
    """A pose on an opponent's path, and the stretch from there to the next."""

    x: f32
    y: f32
    cos: f32
    sin: f32
    distance: f32  # along the track
    gain: f32  # of that distance, over the stretch
    per_tick: f32  # the share of the stretch that a tick covers at most
    per_metre: f32
    next: u32  # an earlier row begins another lap
    front_piece: u32
    rear_piece: u32


class ChannelRow:
    unit: int  # of the network, that commands this control; -1 for none
    low: f32
    high: f32


WALL, STATION, POINT, CHANNEL = map(_dtype, (WallRow, StationRow, PointRow, ChannelRow))
PIECE = _dtype(PieceRow, _Grid)
NO_POINT = u32(0)  # ends a path
PACK_WIDTH = 4  # walls, which are tested in one register
PACKED_FIELDS = tuple(PackRow.__annotations__)[3:]
PACK = np.dtype(
    [
        ("next", "u4"),
        ("count", "u4"),
        ("walls", "u2", (PACK_WIDTH,)),
        *((name, "f4", (PACK_WIDTH,)) for name in PACKED_FIELDS),
    ],
    align=True,
)
NO_PACK = u32(0)  # ends a list; as a pack, it has only walls of no length
SENSOR = np.dtype(
    [
        ("kind", "i4"),
        ("root", "i4"),
        ("bearing", "u4"),
        *((name, "f4") for name in ("cos", "sin", "range", "offset", "divisor")),
    ],
    align=True,
)


class Road(NamedTuple):
    walls: Table  # WALL
    pieces: Table  # PIECE; the first is repeated at the end, with the counts as its first rows
    stations: Table  # STATION; the first is repeated at the end, at the lap's length
    lists: NDArray[np.uint32]  # the first pack of each list of the wall index
    packs: Table  # PACK
    length: f32
    is_open: bool  # the rows at the end are then the finish line and its station


class Paths(NamedTuple):
    """What the tick needs of the road for traffic."""

    points: Table  # POINT: every opponent's path
    hidden: NDArray[np.uint8]  # (a car's piece, another): whether that is on another level


NO_PATHS = Paths(np.zeros(1, POINT), np.zeros((1, 1), np.uint8))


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
    brake: f32  # m/s²
    fade: f32  # share of the grip
    steering_lag: f32  # ticks
    speed_gain: f32  # 1/s
    brake_gain: f32
    speed_scale: f32  # on the target; 1, but for a variant
    dead_band: f32  # m/s
    lidar_range: f32
    lidar_noise: f32
    lidar_dropout: f32  # share of the rays


# One heat's car: a `Chassis`, and the two fields of a `Brain` that belong to the car.
VARIANT = np.dtype([*((name, "f4") for name in Chassis._fields), ("delay", "i4"), ("period", "i4")])


class Brain(NamedTuple):
    sensors: Table  # SENSOR
    widths: NDArray[np.uint32]  # of the inputs, each hidden layer and the outputs
    channels: Table  # CHANNEL, in the order of `CONTROLS`
    decision_interval: int  # ticks, of an outside agent's step
    period: int  # between the network's decisions, in which a tick is `CLOCK_STEP`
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
    # Only heats are scored with these.
    per_steering_travel: f32 = f32(0)
    per_pedal_travel: f32 = f32(0)
    per_end_speed: f32 = f32(0)
    heat_ticks: f32 = f32(0)


class Model(NamedTuple):
    road: Road
    chassis: Chassis
    brain: Brain
    scoring: Scoring
    paths: Paths = NO_PATHS
