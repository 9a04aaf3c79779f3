"""A track and its cars from above, as an RGB array. Positions are the track's local coordinates.

painter = Painter(track, (640, 480))
car = Body(x_m, y_m, heading_rad, length_m=4.7, width_m=2.0, piece=3)
painter.paint([car])                       # the whole circuit
painter.paint([car], painter.follow(car))  # close up
"""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from msgspec.structs import astuple
from numpy.typing import ArrayLike, NDArray

from pilotlab.core.picture import Box, Canvas, Shape, lines, polygons, segments
from pilotlab.core.video import Frame
from pilotlab.files import StrPath
from pilotlab.race.lab.draw_road import piece_areas, piece_levels, wall_lines
from pilotlab.race.track.geometry import track_length_m
from pilotlab.race.track.load import load_track
from pilotlab.race.track.model import Point, Surface, Track

# As in the inspector's dark theme.
GROUND, WALL, CAR, PATH, RAY = "#171c24", "#04060a", "#2f8bff", "#3ddc84", "#ffb38a"
OPPONENT, OBSTACLE = "#ff7a1a", "#e8d5a8"
SURFACES: dict[Surface, str] = {"asphalt": "#4b5361", "dirt": "#6f5a43", "ice": "#577d96"}

_GRID = "#1f242c"
_FOLLOW_LENGTHS = 16  # of the car, across the shorter side of the picture
_LEAST_BODY_PT = 13  # below this, a round marker stands for the car
_MARKER_PT = 6.0
_BOX = polygons([(0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)])
_ARROW = polygons([(1.3, 0), (-0.9, 1), (-0.4, 0), (-0.9, -1)])
# A body of length and width 1, and its glass.
_BODY = polygons([(0.5, -0.3), (0.5, 0.3), (0.4, 0.5), (-0.5, 0.5), (-0.5, -0.5), (0.4, -0.5)])
_GLASS = polygons(
    [(0.24, -0.3), (0.24, 0.3), (0.06, 0.37), (0.06, -0.37)],
    [(-0.22, -0.35), (-0.22, 0.35), (-0.34, 0.3), (-0.34, -0.3)],
)
_SQUARE = np.array([(-1, 0), (0, 0), (0, 1), (-1, 1)])
_CHEQUERS = polygons(*(_SQUARE + np.array([x, y]) for x in (0, 1) for y in range(x - 4, 4, 2)))


class Viewport(NamedTuple):
    x_m: float  # at the centre of the picture
    y_m: float
    scale: float  # points to a metre


class Body(NamedTuple):
    """A car for a `Painter` to draw, in the track's local coordinates."""

    x_m: float
    y_m: float
    heading_rad: float
    length_m: float | None = None  # a car of unknown size is a round marker
    width_m: float | None = None
    piece: int | None = None  # tells whether it is on a bridge or under it
    colour: str = CAR
    ray_ends: Sequence[Point] = ()
    ray_start: Point | None = None  # by default its centre
    edge: str = "#ffffffe0"
    is_box: bool = False  # an obstacle, which is a plain rectangle


class Trail(NamedTuple):
    points: NDArray[np.float64]  # a row of x and y for each
    pieces: NDArray[np.intp] | None = None
    colour: str = PATH
    width: float = 1.75


class _Level(NamedTuple):
    walls: Shape
    holes: Shape
    area: Shape
    surfaces: dict[Surface, Shape]


def blend(first: NDArray[np.float64], second: NDArray[np.float64], share: float) -> list[float]:
    """Between two poses of x, y and heading, turning the short way."""
    change = second - first
    change[2] = math.remainder(change[2], math.tau)
    return [float(value) for value in first + share * change]


class Painter:
    """Make one for a track and keep it: the road is drawn again only when the camera moves.

    `unit` is the pixels to a point, in which lines and markers are sized. Without a track, give
    the `extent` (left, bottom, right, top) that the whole picture is to show.
    """

    def __init__(
        self,
        track: Track | StrPath | None,
        size_px: tuple[int, int] = (640, 480),
        *,
        unit: float = 1.0,
        extent: Sequence[float] = (-50, -50, 50, 50),
    ) -> None:
        track = None if track is None else load_track(track)
        self.canvas = Canvas(size_px, GROUND, unit)
        self._track, self._extent = track, extent
        self._levels: list[_Level] = []
        self._under_bridge: list[int] = []
        self._road_width_m = 0.0
        self._camera: Viewport | None = None  # of the last picture
        self._scenery: NDArray[np.uint8] | None = None  # kept once the camera stands still
        if track:
            self._shape_road(track)

    def overview(self, box: Box | None = None) -> Viewport:
        """Fits the whole track into a box of the picture, by default nearly all of it."""
        width, height = self.canvas.width, self.canvas.height
        left, top, across, down = box or (0.04 * width, 0.04 * height, 0.92 * width, 0.92 * height)
        west, south, east, north = self._extent
        scale = min(across / max(east - west, 1), down / max(north - south, 1))
        return Viewport(
            (west + east) / 2 - (left + across / 2 - width / 2) / scale,
            (south + north) / 2 + (top + down / 2 - height / 2) / scale,
            scale,
        )

    def follow(self, car: Body) -> Viewport:
        span_m = max(_FOLLOW_LENGTHS * (car.length_m or 0), 4 * self._road_width_m) or 50
        return Viewport(car.x_m, car.y_m, min(self.canvas.width, self.canvas.height) / span_m)

    def paint(
        self, cars: Sequence[Body], camera: Viewport | None = None, trails: Sequence[Trail] = ()
    ) -> Frame:
        """A new array of rows, columns and RGB. Later cars are drawn over earlier ones."""
        self.draw(cars, camera or self.overview(), trails)
        return self.canvas.frame()

    def draw(self, cars: Sequence[Body], camera: Viewport, trails: Sequence[Trail] = ()) -> None:
        """Like `paint`, but leaves the picture on `canvas`, to add to."""
        with self._seen_by(camera):
            is_still, self._camera = camera == self._camera, camera
            if is_still and self._scenery is not None:
                self.canvas.rgba[:] = self._scenery
            else:
                self._draw_scenery(camera)
                self._scenery = self.canvas.rgba.copy() if is_still else None
            stretches = [(trail, *part) for trail in trails for part in self._stretches(trail)]
            for below in (True, False):
                for trail, is_under, points in stretches:
                    if is_under == below:
                        self.canvas.draw(lines(points), None, trail.colour, trail.width)
                for car in cars:
                    if (car.piece in self._under_bridge) == below:
                        self._draw_car(car, camera.scale)
                if below:  # a deck in its own colour dims what is under it, and nothing else
                    for level in self._levels[1:]:
                        for surface, shape in level.surfaces.items():
                            self.canvas.draw(shape, f"{SURFACES[surface]}99")

    def draw_outline(self, camera: Viewport, colour: str) -> None:
        """The road in one colour over what is there, as for a small map in a corner."""
        with self._seen_by(camera):
            for level in self._levels:
                self.canvas.draw(level.area, colour, colour, 0.75)

    def on_canvas(self, camera: Viewport, points_m: ArrayLike) -> NDArray[np.float64]:
        """Where the canvas has these places, in points."""
        offsets = np.asarray(points_m, float) - camera[:2]
        centre = np.array([self.canvas.width, self.canvas.height]) / 2
        places: NDArray[np.float64] = centre + offsets * (camera.scale, -camera.scale)
        return places

    def _seen_by(self, camera: Viewport) -> AbstractContextManager[None]:
        x, y = self.on_canvas(camera, (0, 0))
        return self.canvas.placed(x, y, camera.scale, flip=True)

    def _shape_road(self, track: Track) -> None:
        areas = piece_areas(track)
        levels = piece_levels(track, areas)
        self._extent = shapely.total_bounds(areas).tolist()
        self._road_width_m = sum(area.area for area in areas) / track_length_m(track)
        self._under_bridge = [
            index
            for index, piece in enumerate(track.pieces)
            if any(
                levels[deck] > levels[index]
                and areas[deck].dwithin(areas[index], self._road_width_m)
                for deck in piece.hidden
            )
        ]

        def filled(indices: list[int]) -> Shape:
            rings = shapely.get_rings([areas[index] for index in indices])
            return polygons(*map(shapely.get_coordinates, rings))

        for level in range(max(levels) + 1):
            own = [index for index, other in enumerate(levels) if other == level]
            holes = [ring.coords for index in own for ring in areas[index].interiors]
            walls = wall_lines([wall for index in own for wall in track.pieces[index].walls])
            paved = {s: [i for i in own if track.pieces[i].surface == s] for s in SURFACES}
            surfaces = {surface: filled(found) for surface, found in paved.items() if found}
            self._levels.append(_Level(lines(*walls), polygons(*holes), filled(own), surfaces))

    def _draw_scenery(self, camera: Viewport) -> None:
        canvas, scale = self.canvas, camera.scale
        self._draw_grid(camera)
        for height, level in enumerate(self._levels):
            if height:
                for spread in (1, 0.8, 0.6, 0.4):
                    canvas.draw(level.walls, None, "#00000022", spread * min(30, 4 * scale + 5))
                # Closes the hairline between a bridge and the road that leads onto it.
                canvas.draw(level.area, None, SURFACES["asphalt"], 1.5)
            # The road covers the inner half of each wall's stroke, so it keeps its true width.
            canvas.draw(level.walls, None, WALL, min(8, self._road_width_m / 10 * scale + 2.6))
            canvas.draw(level.holes, WALL)
            canvas.draw(level.area, SURFACES["asphalt"])
            for surface, shape in level.surfaces.items():
                if surface != "asphalt":
                    canvas.draw(shape, SURFACES[surface])
            canvas.draw(level.walls, None, WALL, min(1, scale / 2))  # a thin divider must show
        if self._track:
            lines = [astuple(self._track.start)]
            if self._track.is_open:
                end = self._track.pieces[-1].stations[-1]
                lines.append((end.x_m, end.y_m, math.atan2(end.along_y, end.along_x)))
            for x_m, y_m, heading_rad in lines:
                with canvas.placed(x_m, y_m, self._road_width_m / 12, heading_rad):
                    canvas.draw(_CHEQUERS, "#ffffffb0")

    def _draw_grid(self, camera: Viewport) -> None:
        """It shows the motion when the camera follows a car."""
        step = 10 ** math.ceil(math.log10(25 / camera.scale))
        step /= 2 if step * camera.scale > 90 else 1
        reach = np.array([self.canvas.width, self.canvas.height]) / 2 / camera.scale
        (west, south), (east, north) = camera[:2] - reach, camera[:2] + reach
        xs, ys = (
            np.arange(low // step * step, high, step)
            for low, high in ((west, east), (south, north))
        )
        across, down = (xs - west) * camera.scale, (north - ys) * camera.scale
        self.canvas.clear_to_grid(GROUND, _GRID, across, down)

    def _stretches(self, trail: Trail) -> list[tuple[bool, NDArray[np.float64]]]:
        """Its parts, and whether each is under a bridge."""
        if trail.pieces is None or not self._under_bridge:
            return [(False, trail.points)]
        under = (trail.pieces[:, None] == self._under_bridge).any(axis=1)
        cuts = [0, *((under[1:] != under[:-1]).nonzero()[0] + 1), len(under)]
        return [(under[a], trail.points[a : b + 1]) for a, b in pairwise(cuts) if a < b]

    def _draw_car(self, car: Body, scale: float) -> None:
        canvas = self.canvas
        if len(car.ray_ends):
            start = car.ray_start or (car.x_m, car.y_m)
            canvas.draw(segments([(start, end) for end in car.ray_ends]), None, f"{RAY}a0", 0.8)
            for x, y in car.ray_ends:
                canvas.circle(x, y, min(2.2, 1 + scale / 2) / scale, RAY)
        with canvas.placed(car.x_m, car.y_m, 1, car.heading_rad):
            if car.is_box:
                size = np.maximum([car.length_m or 0, car.width_m or 0], _MARKER_PT / scale)
                canvas.draw(Shape(_BOX.vertices * size, _BOX.codes), car.colour, WALL)
            elif car.length_m and car.width_m and car.length_m * scale >= _LEAST_BODY_PT:
                size = np.array([car.length_m, car.width_m])
                canvas.draw(Shape(_BODY.vertices * size, _BODY.codes), car.colour, car.edge)
                canvas.draw(Shape(_GLASS.vertices * size, _GLASS.codes), "#0b1220c0")
            else:
                canvas.circle(0, 0, _MARKER_PT / scale, car.colour, car.edge)
                with canvas.placed(0, 0, 0.45 * _MARKER_PT / scale):
                    canvas.draw(_ARROW, "#0b1220c0")
