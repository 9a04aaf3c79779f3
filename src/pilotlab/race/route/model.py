"""A suggested route, a racing line, their limits, and the refusal that planning may raise."""

from pathlib import Path
from typing import Literal

import msgspec

from pilotlab.race.sim.car import Car
from pilotlab.race.track.model import Point, Track

MAX_EXPANSIONS = 6_000_000
MAX_POINTS = 2048
MAX_RACING_POINTS = 8192  # about: on a longer lap they move apart


class Route(msgspec.Struct, frozen=True, kw_only=True):
    """A line, or why there is none. Coordinates are the track file's own."""

    available: bool
    reason: str | None = None
    place: str | None = None  # where planning stopped, for people
    place_xy: Point | None = None  # the same, unless the whole track is at fault
    closed: bool = True  # false on an open road, where it runs from the start to the finish
    points: tuple[Point, ...] = ()  # the first is the saved start, and is not repeated
    pieces: tuple[int, ...] = ()  # for each point, the piece of the segment that leaves it
    length_m: float | None = None
    clearance_m: float | None = None  # the least distance from the line to a wall of its level
    expanded_nodes: int
    plan_cpu_s: float  # without compilation
    margin_m: float
    cell_m: float
    # `plan` fills these in.
    track: Track | None = None
    car: Car | None = None
    files: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._outline()}>"

    def _repr_png_(self) -> bytes:
        from pilotlab.race.track.picture import line_png

        title = f"{self.track.name}: {self._outline()}" if self.track else self._outline()
        if not self.available:
            return line_png(title, self.track, self.place_xy or ())
        speeds = None
        if isinstance(self, RacingLine):
            speeds = self.speed_mps + self.speed_mps[: self.closed]
        return line_png(title, self.track, self.points + self.points[: self.closed], speeds)

    def _outline(self) -> str:
        if not self.available:
            return f"unavailable, {self.reason}"
        lap = f", {self.lap_s:.2f} s from rest" if isinstance(self, RacingLine) else ""
        return f"{self.length_m:,.1f} m in {len(self.points):,} points{lap}"


class RacingLine(Route, frozen=True, kw_only=True):
    """Its points are evenly spaced, the first abreast of the start; `pieces` hold the points."""

    line: Literal["racing", "fastest"] = "racing"  # it has the least curvature, or lap time
    spare_m: float | None  # the room asked for the body; None if only the centre is certified
    body_clearance_m: float | None = None
    curvature_sum_per_m: float | None = None
    lap_s: float | None = None  # from a standing start; on the fastest line, the ideal lap
    flying_lap_s: float | None = None  # on an open road the same, and so are the speeds and times
    # One value for each point.
    along_m: tuple[float, ...] = ()
    heading_rad: tuple[float, ...] = ()  # anticlockwise from +x
    curvature_per_m: tuple[float, ...] = ()  # positive to the left
    speed_mps: tuple[float, ...] = ()  # on the flying lap
    acceleration_mps2: tuple[float, ...] = ()  # from there to the next point
    flying_s: tuple[float, ...] = ()  # when the point is reached
    standing_s: tuple[float, ...] = ()


class NoRouteError(Exception):
    """Planning cannot go on. `point` is in metres from the track's origin."""

    def __init__(self, reason: str, piece: int | None = None, point: Point | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.piece = piece
        self.point = point


class NoRoomError(NoRouteError):
    """The road is too tight, so the message names the car if its size set the room."""
