"""A real car's log as columns, and its scans as points on the track."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from pilotlab.race.record.logs import CarLog, DriveLog, Log, own_car
from pilotlab.race.record.readings import Command, Scan, Speed

Floats = NDArray[np.float64]

STALE_S = 0.5  # a speed or a scan that is older says nothing about a frame
_SAME_MOMENT_S = 1e-3


def fields_of(rows: Sequence[object], *names: str) -> Floats:
    """An array for each of the names."""
    return np.array([np.fromiter(map(attrgetter(name), rows), float, len(rows)) for name in names])


def reading_columns(log: CarLog) -> dict[str, Sequence[float | None]]:
    """The latest reading of each kind at each frame, or None. Nothing is interpolated."""
    times_s, headings = fields_of(log.frames, "time_s", "heading_rad")
    columns: dict[str, Sequence[float | None]] = {}

    def latest(rows: Sequence[Speed | Command | Scan], stale_s: float) -> NDArray[np.intp]:
        (own,) = fields_of(rows, "time_s")
        index = np.searchsorted(own, times_s + _SAME_MOMENT_S, "right") - 1
        return np.where(times_s - own[index] <= stale_s, index, -1)

    def add(index: NDArray[np.intp], **named: NDArray[np.generic]) -> None:
        if index.max() >= 0:
            for name, values in named.items():
                columns[name] = np.where(index >= 0, values.astype(object), np.array(None)).tolist()

    if log.speeds:
        at = latest(log.speeds, STALE_S)
        ahead, left, turn = fields_of(log.speeds, *Speed.__struct_fields__[1:])[:, at]
        velocity = (ahead + 1j * left) * np.exp(1j * headings)
        add(at, vx_mps=velocity.real, vy_mps=velocity.imag, speed_mps=abs(velocity))
        add(at, forward_speed_mps=ahead, yaw_rate_radps=turn)
    if log.commands:
        at = latest(log.commands, np.inf)
        steering, speed = fields_of(log.commands, "steering_rad", "speed_mps")[:, at]
        add(at, command_steering_rad=steering, command_speed_mps=speed)
    if log.scans:
        at = latest(log.scans, STALE_S)
        nearest = np.array([scan.nearest_m for scan in log.scans], object)
        add(at, scan_index=at, scan_nearest_m=nearest[at])
    return columns


def sent_commands(log: Log) -> Sequence[Command]:
    """A real car's, or those of a simulated driver that commands a speed, as it sent them."""
    if isinstance(log, CarLog):
        return log.commands
    if not isinstance(log, DriveLog) or (car := own_car(log)) is None:
        return ()
    return [
        Command(each.issued_tick / log.tick_hz, each.applied.steering * car.steering_rad, speed)
        for each in log.frames
        if each.issued_tick is not None and (speed := each.applied.speed) is not None
    ]


def scan_points(log: CarLog, index: int) -> tuple[Floats, Floats]:
    """Where the lidar was for a scan, between the poses round it, and where its echoes lie."""
    scan = log.scans[index]
    after = bisect_left(log.frames, scan.time_s, key=attrgetter("time_s"))
    near = log.frames[max(after - 1, 0) : after + 1]
    times_s, xs, ys, headings = fields_of(near, "time_s", "x_m", "y_m", "heading_rad")
    facing = np.exp(1j * np.interp(scan.time_s, times_s, np.unwrap(headings)))
    origin = np.interp(scan.time_s, times_s, xs + 1j * ys) + complex(*log.lidar) * facing
    ranges = scan.ranges_m()
    seen = np.isfinite(ranges)
    echoes = origin + facing * ranges[seen] * np.exp(1j * scan.angles_rad()[seen])
    return np.array([origin.real, origin.imag]), np.column_stack([echoes.real, echoes.imag])
