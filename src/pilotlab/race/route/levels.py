"""Finding the walls and the piece at a place, on a track that may cross itself."""

import cmath

import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.race.route.leeway import Nearby
from pilotlab.race.route.regions import line_segments
from pilotlab.race.route.ring import Floats, Places, as_places
from pilotlab.race.track.geometry import free_space
from pilotlab.race.track.model import SURFACE_GRIP, Track

Indices = NDArray[np.intp]


class Levels:
    def __init__(self, track: Track, without: NDArray[np.bool_] | None = None) -> None:
        """`without` marks walls to leave out."""
        pieces = track.pieces
        self.count = len(pieces)
        self.start = complex(track.start.x_m, track.start.y_m)
        self.start_forward = cmath.rect(1, track.start.heading_rad)
        self.finish_left: complex | None = None  # along the finish line of an open road
        if track.finish:
            across = complex(*track.finish[2:]) - complex(*track.finish[:2])
            self.finish_left = across / abs(across)
        self.grips = np.array([SURFACE_GRIP[piece.surface] for piece in pieces])
        walls = np.array([wall for piece in pieces for wall in piece.walls], np.float64)
        self._owners = np.repeat(np.arange(self.count), [len(piece.walls) for piece in pieces])
        if without is not None:
            walls, self._owners = walls[~without], self._owners[~without]
        self._starts, self._ends = as_places(walls[:, :2]), as_places(walls[:, 2:])
        self._walls = shapely.STRtree(line_segments(walls))
        self._spaces = shapely.STRtree([free_space(piece) for piece in pieces])
        self._seen = np.ones((self.count, self.count), np.bool_)
        for index, piece in enumerate(pieces):
            self._seen[index, list(piece.hidden)] = False

    def nearby(self, places: Places, pieces: Indices, reach_m: Floats) -> Nearby:
        """At least the walls of each place's level that are within its reach."""
        x, y = places.real, places.imag
        boxes = shapely.box(x - reach_m, y - reach_m, x + reach_m, y + reach_m)
        points, walls = self._on_level(self._walls.query(boxes), pieces)
        return Nearby(points, self._starts[walls], self._ends[walls])

    def clearances_m(self, shapes: NDArray[np.object_], pieces: Indices, reach_m: float) -> Floats:
        """From each shape to the nearest wall of its level, or `reach_m` if that is less."""
        near, walls = self._on_level(self._walls.query(shapes, "dwithin", reach_m), pieces)
        least_m = np.full(len(shapes), reach_m)
        np.minimum.at(least_m, near, shapely.distance(shapes[near], self._walls.geometries[walls]))
        return least_m

    def pieces_at(self, places: Places, guesses: Indices) -> Indices:
        """The piece that holds each place, on the level of its guess; -1 off the road."""
        points = shapely.points(places.real, places.imag)
        held, pieces = self._spaces.query(points, "intersects")
        on_level = self._seen[guesses[held], pieces]
        found = np.full(len(places), -1, np.intp)
        found[held[on_level]] = pieces[on_level]
        return found

    def surface_grips(self, places: Places, guesses: Indices) -> Floats:
        """At each place, as a share of the grip on asphalt."""
        found = self.pieces_at(places, guesses) if np.ptp(self.grips) else guesses
        return self.grips[np.where(found < 0, guesses, found)]

    def _on_level(self, pairs: Indices, pieces: Indices) -> tuple[Indices, Indices]:
        seen = self._seen[pieces[pairs[0]], self._owners[pairs[1]]]
        return pairs[0, seen], pairs[1, seen]
