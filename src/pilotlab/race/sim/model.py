"""Turning a track, a car and a layout into the tables that the kernels read."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files.documents import content_hash
from pilotlab.kernel import exact
from pilotlab.kernel.float32 import f32
from pilotlab.kernel.structs import aligned_zeros
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.cells import TURN
from pilotlab.race.sim.layout import SENSOR_KINDS, Layout
from pilotlab.race.sim.rules import (
    CONTROLS,
    GRAVITY_MPS2,
    STALL_LENGTHS,
    TICK_HZ,
    WRONG_WAY_LENGTHS,
    Limits,
    Rewards,
)
from pilotlab.race.sim.state import (
    BODIES,
    CARS,
    CHANNEL,
    CLOCK_STEP,
    LANES,
    PIECE,
    RAY_HIT,
    ROW,
    SENSOR,
    STATION,
    WALL,
    Brain,
    Chassis,
    Fleet,
    Model,
    Road,
    Scoring,
    Table,
)
from pilotlab.race.sim.wall_index import Reach, index_walls
from pilotlab.race.track.geometry import course
from pilotlab.race.track.model import SURFACE_GRIP, Track

_MAX_WALLS = 2**16  # the index names a wall in 16 bits
_NO_LIMIT = 2**31 - 1
_ROADS_KEPT = 4  # the index of a real circuit takes up to 25 MB


@dataclass(frozen=True)
class _Geometry:
    """Equal for equal pieces and finishes, which are all of a track that shapes its road."""

    pieces_hash: str
    track: Track = field(compare=False)


def build_model(track: Track, car: Car, layout: Layout, rewards: Rewards, limits: Limits) -> Model:
    chassis = chassis_of(smoothed(car, layout))
    reach = Reach(
        ray=float(max(sensor.range_m or 0 for sensor in layout.sensors)),
        body=exact.hypot(car.length_m, car.width_m) / 2 + float(chassis.max_move),
        sensor=exact.hypot(car.sensor_forward_m, car.sensor_left_m),
    )
    road = _road(_Geometry(content_hash((track.pieces, track.finish)), track), reach)
    return Model(road, chassis, _brain(car, layout), scoring(car, rewards, limits))


def with_car(model: Model, car: Car, layout: Layout) -> Model:
    """Another car on the same wall index: one that is no larger and no faster."""
    return model._replace(chassis=chassis_of(smoothed(car, layout)), brain=_brain(car, layout))


def scoring(car: Car, rewards: Rewards, limits: Limits) -> Scoring:
    return Scoring(
        per_metre=f32(rewards.progress / car.length_m),
        per_contact=f32(rewards.contact),
        per_impact=f32(rewards.impact / (2 * car.grip_mps2 * car.length_m)),
        per_radian=f32(rewards.steering),
        per_lap=f32(rewards.lap),
        stall_distance=f32(STALL_LENGTHS * car.length_m),
        wrong_way_distance=f32(WRONG_WAY_LENGTHS * car.length_m),
        max_laps=np.int32(limits.laps or _NO_LIMIT),
        max_contacts=np.int32(limits.contacts or _NO_LIMIT),
    )


def new_fleet(brain: Brain, blocks: int, weights: Table, bodies: int = 0) -> Fleet:
    """`weights` is ROW (groups, weights); each group drives `blocks / groups` blocks in a row."""
    return Fleet(
        cars=aligned_zeros((blocks,), CARS),
        weights=weights,
        units=aligned_zeros((blocks, brain.widths.sum()), ROW),
        hits=aligned_zeros((blocks, len(brain.sensors)), RAY_HIT),
        commands=np.zeros((blocks, (brain.delay + 1) * len(CONTROLS)), ROW),
        bodies=np.zeros((blocks, bodies), BODIES),
    )


def put_bodies(fleet: Fleet, numbers: NDArray[np.int64], bodies: Table) -> None:
    """Give each numbered car its row of BODY. Car `n` is lane `n % LANES` of block `n // LANES`."""
    if bodies.size:
        words = fleet.bodies.view(np.uint32).reshape(len(fleet.bodies), -1, LANES)
        words[numbers // LANES, :, numbers % LANES] = np.ascontiguousarray(bodies).view(np.uint32)


def shared_bodies(bodies: Table) -> Table:
    """BODIES from BODY: the same for every car of a block."""
    return np.repeat(np.ascontiguousarray(bodies).view(np.uint32), LANES, axis=-1).view(BODIES)


@lru_cache(_ROADS_KEPT)
def _road(geometry: _Geometry, reach: Reach) -> Road:
    """Drives share it, and none writes to it."""
    track = geometry.track
    walls, pieces, stations = _walls(track), _pieces(track), _stations(track)
    lists, packs = index_walls(track, walls, pieces, reach)
    return Road(walls, pieces, stations, lists, packs, stations["distance"][-1], track.is_open)


def _walls(track: Track) -> Table:
    counts = [len(piece.walls) for piece in track.pieces]
    if sum(counts) > _MAX_WALLS:
        raise InputError(f"has more than {_MAX_WALLS:,} walls", track.name)
    ax, ay, bx, by = np.reshape([w for piece in track.pieces for w in piece.walls], (-1, 4)).T
    length = np.sqrt((bx - ax) * (bx - ax) + (by - ay) * (by - ay))
    walls = np.zeros(len(ax), WALL)
    walls["ax"], walls["ay"], walls["bx"], walls["by"] = ax, ay, bx, by
    walls["normal_x"], walls["normal_y"] = (ay - by) / length, (bx - ax) / length
    walls["length"], walls["piece"] = length, np.repeat(np.arange(len(counts)), counts)
    return walls


def _pieces(track: Track) -> Table:
    ring = [*track.pieces, track.pieces[0]]
    gates = [*(piece.gate for piece in track.pieces), track.exit_gate(len(track.pieces) - 1)]
    right_x, right_y, left_x, left_y = np.transpose(gates)
    dx, dy = left_x - right_x, left_y - right_y
    width = np.sqrt(dx * dx + dy * dy)
    pieces = np.zeros(len(ring), PIECE)
    pieces["grip"] = [SURFACE_GRIP[piece.surface] for piece in ring]
    pieces["first_station"][1:] = np.cumsum([len(piece.stations) for piece in track.pieces])
    pieces["first_wall"][1:] = np.cumsum([len(piece.walls) for piece in track.pieces])
    pieces["gate_x"], pieces["gate_y"] = right_x + dx / 2, right_y + dy / 2
    pieces["gate_along_x"], pieces["gate_along_y"] = dy / width, -dx / width
    pieces["gate_half_width"] = width / 2
    return pieces


def _stations(track: Track) -> Table:
    ring = course(track)
    stations = np.array([(s.x_m, s.y_m, s.along_x, s.along_y, 0) for s in ring], STATION)
    dx, dy = np.diff([[s.x_m for s in ring], [s.y_m for s in ring]])
    stations["distance"][1:] = np.cumsum(np.sqrt(dx * dx + dy * dy))
    return stations


def smoothed(car: Car, layout: Layout) -> Car:
    """To the wheels, a driver that smooths its steering is so much more lag."""
    if not layout.steering_smoothing_s:
        return car
    return replace(car, steering_lag_s=(car.steering_lag_s or 0) + layout.steering_smoothing_s)


def chassis_of(car: Car) -> Chassis:
    wheelbase = car.front_axle_m + car.rear_axle_m
    return Chassis(
        half_length=f32(car.length_m / 2),
        half_width=f32(car.width_m / 2),
        # A wall may push a turning body farther than it drives.
        max_move=f32(car.top_speed_mps / TICK_HZ + 0.05 * car.length_m + 0.01),
        inverse_inertia=f32(car.mass_kg / car.yaw_inertia_kgm2),
        front_axle=f32(car.front_axle_m),
        rear_axle=f32(car.rear_axle_m),
        front_share=f32(car.rear_axle_m / wheelbase),
        load_shift=f32(car.gravity_height_m / (wheelbase * GRAVITY_MPS2)),
        grip=f32(car.grip_mps2),
        front_stiffness=f32(car.front_stiffness_per_rad),
        rear_stiffness=f32(car.rear_stiffness_per_rad),
        drive=f32(car.drive_mps2),
        power=f32(car.power_w / car.mass_kg),
        drag=f32(car.drag_kg_per_m / car.mass_kg),
        top_speed=f32(car.top_speed_mps),
        reverse_speed=f32(car.reverse_speed_mps),
        max_steering=f32(car.steering_rad),
        steering_step=f32(car.steering_rate_radps / TICK_HZ),
        boost=f32(car.boost_mps2),
        boost_drain=f32(1 / (car.boost_duration_s * TICK_HZ)),
        boost_recharge=f32(1 / (car.boost_recharge_s * TICK_HZ)),
        sensor_forward=f32(car.sensor_forward_m),
        sensor_left=f32(car.sensor_left_m),
        sensor_noise=f32(car.sensor_noise),
        brake=f32(car.braking_mps2),
        fade=f32(car.tyre_fade or 0),
        steering_lag=f32((car.steering_lag_s or 0) * TICK_HZ),
        speed_gain=f32(car.loop.gain_per_s),
        brake_gain=f32(car.loop.brake_gain_per_s),
        speed_scale=f32(1),
        dead_band=f32(car.loop.dead_band_mps),
        lidar_range=f32(car.scanner.range_m),
        lidar_noise=f32(car.scanner.noise_m),
        lidar_dropout=f32(car.scanner.dropout),
    )


def decision_period(car: Car, layout: Layout) -> int:
    """A driver waits for the next scan, unless its own interval is longer."""
    scan = round(CLOCK_STEP * TICK_HZ / car.scanner.rate_hz)
    return max(CLOCK_STEP * layout.decision_interval, scan)


def _brain(car: Car, layout: Layout) -> Brain:
    for sensor in layout.sensors:
        if not car.scanner.sees(sensor.angle_deg or 0):
            raise InputError(
                f"the driver has a ray at {sensor.angle_deg:g} degrees, which the lidar of the car"
                f" '{car.name}' does not see: its field_of_view_deg is"
                f" {car.scanner.field_of_view_deg:g}. Train a new driver for this car"
            )
    sensors = [
        (
            SENSOR_KINDS.index(s.kind),
            s.root,
            round((s.angle_deg or 0) / 360 * TURN) % TURN,
            *exact.cos_sin_deg(s.angle_deg or 0),
            s.range_m or 0,
            s.offset or 0,
            s.divisor,
        )
        for s in layout.sensors
    ]
    first_output = sum(layout.widths[:-1])
    units = {control: first_output + slot for slot, control in enumerate(layout.outputs)}
    channels = [
        (units.get(control, -1), low, high)
        for control, (low, high) in zip(CONTROLS, car.control_ranges(), strict=True)
    ]
    return Brain(
        sensors=np.array(sensors, SENSOR),
        widths=np.array(layout.widths, np.uint32),
        channels=np.array(channels, CHANNEL),
        decision_interval=layout.decision_interval,
        period=decision_period(car, layout),
        delay=car.command_delay_ticks,
    )
