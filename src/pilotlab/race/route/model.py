"""A suggested route, its limits, and the refusal that any stage of planning may raise."""

import msgspec

from pilotlab.race.track.model import Point

MAX_EXPANSIONS = 6_000_000
MAX_POINTS = 2048


class Route(msgspec.Struct, frozen=True, kw_only=True):
    """A closed line, or why there is none. Coordinates are the track file's own."""

    available: bool
    reason: str | None = None
    place: str | None = None  # where planning stopped, for people
    place_xy: Point | None = None  # the same, unless the whole track is at fault
    points: tuple[Point, ...] = ()  # the first is the saved start, and is not repeated
    pieces: tuple[int, ...] = ()  # for each point, the piece of the segment that leaves it
    length_m: float | None = None
    clearance_m: float | None = None  # the least distance from the line to a wall of its level
    expanded_nodes: int
    plan_cpu_s: float  # without compilation
    margin_m: float
    cell_m: float


class NoRouteError(Exception):
    """Planning cannot go on. `point` is in metres from the track's origin."""

    def __init__(self, reason: str, piece: int | None = None, point: Point | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.piece = piece
        self.point = point
