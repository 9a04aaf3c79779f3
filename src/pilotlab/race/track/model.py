"""The one track geometry that physics, sensors, the route planner and the viewer share.

Coordinates are metres from the track's `origin`, x right and y up, and every polygon, wall and
gate vertex is a multiple of `GRID_M`, which float32 holds exactly out to `MAX_EXTENT_M`.
"""

from typing import Literal

import msgspec

from pilotlab.files.documents import content_hash

GRID_M = 1 / 1024
MAX_EXTENT_M = 8192.0  # from the origin, along either axis

Surface = Literal["asphalt", "dirt", "ice"]
SURFACE_GRIP: dict[Surface, float] = {"asphalt": 1.0, "dirt": 0.65, "ice": 0.3}

Point = tuple[float, float]
Ring = tuple[Point, ...]  # a simple polygon, anticlockwise; the first point is not repeated
Segment = tuple[float, float, float, float]  # from (x, y) to (x, y)


class Pose(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    x_m: float
    y_m: float
    heading_rad: float  # anticlockwise from +x


class Station(msgspec.Struct, frozen=True, array_like=True):
    """A cross-section by which progress is measured: a point on the road's nominal middle, and
    the unit vector, normal to the cross-section, that points the way of travel."""

    x_m: float
    y_m: float
    along_x: float
    along_y: float


class Piece(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One stretch of road. Its free space is the footprint minus the union of the obstacles.

    `walls`, `gate` and `hidden` follow from the polygons. They are stored so that a recording
    re-runs on the very geometry that it ran on, whatever the version of the geometry library.
    """

    kind: str  # a label for people, such as "chicane"
    surface: Surface
    footprint: Ring
    obstacles: tuple[Ring, ...]  # the collision polygons
    # In driving order. The first lies on the gate's line and is normal to it; the next piece's
    # first follows the last.
    stations: tuple[Station, ...]
    # The boundary of the free space, less the openings to the previous and the next piece, with
    # free space on each segment's left. Segments that meet share their end point exactly.
    walls: tuple[Segment, ...]
    # The straight line across which a car enters, from its right end to its left end as the
    # driver sees it. It spans every opening to the previous piece.
    gate: Segment
    # Pieces on another level. Of two pieces whose free spaces overlap, the one farther from this
    # piece around the ring is hidden; in a tie, the one behind.
    hidden: tuple[int, ...]


class Track(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A track, as an ordered ring of pieces. The start lies in the first piece, or on its gate.

    An open road is a chain of pieces instead. The first one's gate is then the start line, and the
    last one's last station lies on the `finish` line. Both lines cross the inside of their piece:
    the road goes on behind the start and beyond the finish, and ends in walls.
    """

    name: str
    origin: Point  # m, in the track file's own coordinates
    start: Pose
    pieces: tuple[Piece, ...]
    car: Literal["gt", "f1tenth", "rally"] = "gt"  # drives here unless another is chosen
    file_sha256: str | None = None  # of a game's file, by which the game's replays name it
    finish: Segment | None = None  # of an open road, from its right end to its left

    @property
    def is_open(self) -> bool:
        return self.finish is not None

    def exit_gate(self, piece: int) -> Segment:
        """The line across which a car leaves that piece, or finishes."""
        if piece + 1 < len(self.pieces):
            return self.pieces[piece + 1].gate
        return self.finish or self.pieces[0].gate

    def __repr__(self) -> str:
        from pilotlab.race.track.geometry import track_length_m

        return f"<Track {self.name!r}: {track_length_m(self):,.0f} m in {len(self.pieces)} pieces>"

    def _repr_png_(self) -> bytes:
        from pilotlab.race.track.picture import line_png

        return line_png(self.name, self)

    def content_hash(self) -> str:
        """Identifies the geometry; the name, the car and the file take no part."""
        return content_hash(msgspec.structs.replace(self, name="", car="gt", file_sha256=None))

    def level_walls(self, piece: int) -> list[Segment]:
        """Every wall that counts for a car in that piece."""
        hidden = self.pieces[piece].hidden
        return [w for i, other in enumerate(self.pieces) if i not in hidden for w in other.walls]
