"""The road on one tile, in metres from the tile's top left corner, with y up.

Points are complex numbers, so that `1j * way` points to the left of `way`. Only their sums, and
their products with a real or an imaginary number, are taken: those round alike on every machine.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pilotlab.kernel.exact import hypot
from pilotlab.race.track.altd.tiles import OUTWARDS, Port, Visit
from pilotlab.race.track.layout import TILE_M

UNITS_PER_M = 768 / TILE_M  # of the game's own coordinates

_HALF_ROAD_M = 4.0
_LANE_M = TILE_M / 3  # from one port of a side to the next
_STEPS = 64  # of a curve, before it is thinned
_STATION_STEP_M = 2.0

# These figures are fitted to pictures of the game. By shape, how far a bend's handles reach
# towards the point where its two ends would meet, on its inner and on its outer wall:
_SQUARENESS = {
    1: (0.92, 0.92),
    2: (0.75, 0.75),
    3: (0.85, 0.85),
    4: (1.02, 0.96),
    7: (0.98, 0.98),
    8: (0.66, 0.66),
}
# By kind, the distance along a straight and its half width there, up to the tile's middle:
_HALF_WIDTHS_M = {
    "narrowing": ((7.7, _HALF_ROAD_M), (11.3, 2.0)),
    "pinch": ((12.7, _HALF_ROAD_M), (15.7, 2.0)),
    "widening": ((3.7, _HALF_ROAD_M), (7.0, 6.0)),
}
_POSTS_M = {"post": (TILE_M / 2,), "posts": (_LANE_M, 2 * _LANE_M)}  # along a straight
_POST_HALF_LENGTH_M, _POST_HALF_WIDTH_M = 1.4, 0.75

Line = list[complex]


class Place(NamedTuple):
    at: complex
    way: complex  # the unit vector of travel
    skew: int = 0  # how far its cross-section runs ahead for each metre to the left

    def ahead(self, along_m: float) -> "Place":
        return self._replace(at=self.at + self.way * along_m)

    def moved(self, left_m: float) -> "Place":
        return Place(self.at + (1j * self.way + self.skew * self.way) * left_m, self.way)


class Road(NamedTuple):
    """All in driving order."""

    right: Line
    left: Line
    obstacles: list[Line]
    stations: list[Place]  # from the entry to just before the exit


def lap_roads(lap: Sequence[Visit]) -> Iterator[Road]:
    """Where two diagonals meet at a right angle, both roads end along the tiles' common side."""
    ends = [_ends(visit.entry, visit.exit) for visit in lap]
    turns = [round(_cross(a.way, b.way)) for (_, a), (b, _) in pairwise([ends[-1], *ends, ends[0]])]
    for visit, (start, end), (into, out) in zip(lap, ends, pairwise(turns), strict=True):
        yield _road(visit, start._replace(skew=into), end._replace(skew=-out))


def _road(visit: Visit, start: Place, end: Place) -> Road:
    if visit.tile.shape in _SQUARENESS:
        return _bend(start, end, *_SQUARENESS[visit.tile.shape])
    if visit.tile.kind in ("fork", "lanes"):
        return _divided(start, end, visit.entry.form == "divided", visit.exit.form == "divided")
    if visit.tile.kind == "kink":
        return _kink(start, end, visit.entry.form == "diagonal")
    if visit.tile.kind == "chicane":
        return _lane(start, end)
    return _straight(start, end, visit.tile.kind)


def _ends(entry: Port, exit: Port) -> tuple[Place, Place]:
    def outwards(port: Port) -> complex:
        return complex(*OUTWARDS[port.side]).conjugate()

    def position(port: Port) -> complex:
        along = 1 if outwards(port).imag else -1j
        middle = (1 - 1j + outwards(port)) * (TILE_M / 2)
        return middle + along * ((port.lane - 1) * _LANE_M)

    slant = _unit(outwards(exit) - outwards(entry))
    return (
        Place(position(entry), slant if entry.form == "diagonal" else -outwards(entry)),
        Place(position(exit), slant if exit.form == "diagonal" else outwards(exit)),
    )


def _straight(start: Place, end: Place, kind: str) -> Road:
    half = [(0.0, _HALF_ROAD_M), *_HALF_WIDTHS_M.get(kind, ())]
    sections = [(start.ahead(along_m), wide_m) for along_m, wide_m in half]
    sections += [(end.ahead(-along_m), wide_m) for along_m, wide_m in half[::-1]]
    right, left = (
        [place.moved(side * wide_m).at for place, wide_m in sections] for side in (-1, 1)
    )
    ahead, aside = start.way * _POST_HALF_LENGTH_M, 1j * start.way * _POST_HALF_WIDTH_M
    centres = [start.ahead(along_m).at for along_m in _POSTS_M.get(kind, ())]
    posts = [[at + ahead, at + aside, at - ahead, at - aside] for at in centres]
    return Road(right, left, posts, _lane(start, end).stations)


def _lane(start: Place, end: Place) -> Road:
    """Of even width, between two ends that point the same way."""
    handle_m = _cross(end.at - start.at, 1j * start.way) / 2
    middle = _cubic(start, end, handle_m, handle_m)
    return _between(lambda left_m: [place.moved(left_m) for place in middle])


def _bend(start: Place, end: Place, inner: float, outer: float) -> Road:
    """Each wall is a curve of its own, since the middle may turn too tightly to be offset."""

    def curve(left_m: float) -> list[Place]:
        first, last = start.moved(left_m), end.moved(left_m)
        chord, turn = last.at - first.at, _cross(first.way, last.way)
        legs_m = _cross(chord, last.way) / turn, _cross(first.way, chord) / turn
        squareness = inner if left_m * turn > 0 else outer
        return _cubic(first, last, squareness * legs_m[0], squareness * legs_m[1])

    return _between(curve)


def _kink(start: Place, end: Place, from_diagonal: bool) -> Road:
    """An eighth of a turn, close to the square port. The inner wall has no room to curve."""
    shares = (0.5, 0.2) if from_diagonal else (0.2, 0.5)  # of the chord, as the game has them

    def curve(left_m: float) -> list[Place]:
        first, last = start.moved(left_m), end.moved(left_m)
        if left_m * _cross(start.way, end.way) > 0:
            return [first, last]
        return _cubic(first, last, *(share * _length(last.at - first.at) for share in shares))

    return _between(curve)


def _between(curve: Callable[[float], list[Place]]) -> Road:
    """From the curve that runs a given distance to the left of the middle."""
    right, left = ([place.at for place in curve(side * _HALF_ROAD_M)] for side in (-1, 1))
    return Road(right, left, [], _spaced(curve(0.0)))


def _divided(start: Place, end: Place, at_entry: bool, at_exit: bool) -> Road:
    """Two lanes round an island. Progress follows the left one, and is measured straight ahead."""

    def lane(left_m: float) -> Road:
        return _lane(start.moved(left_m * at_entry), end.moved(left_m * at_exit))

    def leftness_m(point: complex) -> float:
        return _cross(start.way, point - start.at)

    right, left = lane(-_LANE_M), lane(_LANE_M)
    shore = [point for point in left.right if leftness_m(point) > 0]
    shore += [point for point in right.left[::-1] if leftness_m(point) < 0]
    stations = [Place(station.at, start.way) for station in left.stations]
    return Road(right.right, left.left, [shore], stations)


def _cubic(start: Place, end: Place, first_handle_m: float, last_handle_m: float) -> list[Place]:
    controls = start.at, start.at + start.way * first_handle_m, end.at - end.way * last_handle_m

    def place(share: float) -> Place:
        points: Sequence[complex] = (*controls, end.at)
        while len(points) > 2:
            points = [a + (b - a) * share for a, b in pairwise(points)]
        return Place(points[0] + (points[1] - points[0]) * share, _unit(points[1] - points[0]))

    return [start, *(place(step / _STEPS) for step in range(1, _STEPS)), end]


def _spaced(places: list[Place]) -> list[Place]:
    kept = [places[0]]
    for place in places:
        behind_m, ahead_m = _length(place.at - kept[-1].at), _length(places[-1].at - place.at)
        if behind_m >= _STATION_STEP_M and ahead_m >= _STATION_STEP_M / 2:
            kept.append(place)
    return kept


def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


def _length(vector: complex) -> float:
    return hypot(vector.real, vector.imag)


def _unit(vector: complex) -> complex:
    return complex(vector.real / _length(vector), vector.imag / _length(vector))
