"""Lines across the road's width, for opponents to follow and boxes to leave open.

They come from the walls alone, in exact arithmetic, and no driver can sense them. The road is cut
into sections, and each section into cells. A line keeps to its share of the width, but for where
it must go round something.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.state import Road, Table

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]

LINES = 9  # from the right edge to the left one
CLEARANCE_WIDTHS = 0.9  # of the car, from a line to any wall
_CELLS = 65
_MAX_SECTIONS = 20_000
_BEND_SECTIONS = 40  # within which the road may fold back on itself
_BAY_SECTIONS = 4  # to either side; the road's edge passes over shorter bays
_INSIDE_SHARE = 0.75  # of a bend's radius, that a line may lie inside the middle
_TAUT_PASSES = 60
_MAX_SHIFT = 4  # cells, from one section to the next
_SHIFT_COST = 12.0
_CRAMPED_COST = 1e5
_RUN_UP = 60  # sections of a loop that are searched twice, so that a line meets its own start


class Lines(NamedTuple):
    spacing_m: float  # of the sections, the first of which is on the first gate
    is_loop: bool
    middle: Floats  # (sections, 2)
    points: Floats  # (sections, LINES, 2)
    clear: NDArray[np.bool_]  # (sections, LINES): whether the road leaves the line its clearance

    def around(self, values: NDArray[np.generic], reach: int) -> Floats:
        """For each section, along a new last axis, the values of those within `reach`."""
        ends = [(reach, reach)] + [(0, 0)] * (values.ndim - 1)
        padded = np.pad(values, ends, "wrap") if self.is_loop else np.pad(values, ends, "edge")
        return np.asarray(sliding_window_view(padded, 2 * reach + 1, axis=0))

    def smoothed(self, values: Floats, passes: int) -> Floats:
        for _ in range(passes):
            near = self.around(values, 1)
            values = (near[..., 0] + near[..., 2] + 2 * values) / 4
        return values

    def tangents(self, points: Floats) -> Floats:
        near = self.around(points, 1)
        along = near[..., 2] - near[..., 0]
        return along / np.maximum(norms(along), 1e-9)[..., None]

    def leftward(self, points: Floats) -> Floats:
        return self.tangents(self.smoothed(points, 6))[:, ::-1] * (-1, 1)


def road_width_m(road: Road) -> float:
    return 2 * float(np.median(road.pieces["gate_half_width"]))


def norms(vectors: Floats) -> Floats:
    return np.sqrt(vectors[..., 0] * vectors[..., 0] + vectors[..., 1] * vectors[..., 1])


def pieces_at(road: Road, distances_m: Floats) -> Ints:
    """Of places along the track, on any lap."""
    gates_m = road.stations["distance"][road.pieces["first_station"][1:-1]]
    within = distances_m if road.is_open else distances_m % float(road.length)
    return np.searchsorted(gates_m, within, "right")


def lay_lines(road: Road, car: Car) -> Lines:
    count = min(max(math.ceil(2 * float(road.length) / car.length_m), 8), _MAX_SECTIONS)
    spacing_m = float(road.length) / count
    distances_m = np.arange(count + bool(road.is_open)) * spacing_m
    lines = Lines(spacing_m, not road.is_open, np.zeros(0), np.zeros(0), np.zeros(0, bool))
    pieces, reach_m = pieces_at(road, distances_m), road_width_m(road)
    middle = lines.smoothed(_nominal_middle(road, distances_m), 4)
    # A middle that runs through an island may swerve round it too, and its sections would cross.
    blocked = _room(road, pieces, middle, lines.leftward(middle), np.zeros(1))[:, 0] == 0
    loose = lines.around(blocked[:, None], math.ceil(reach_m / spacing_m)).any(axis=-1)
    for _ in range(_TAUT_PASSES * blocked.any()):
        middle = np.where(loose, lines.smoothed(middle, 1), middle)
    leftward = lines.leftward(middle)
    offsets = (np.arange(_CELLS) - _CELLS // 2) * (reach_m / (_CELLS // 2))
    room = _room(road, pieces, middle, leftward, offsets)
    room[~_is_own(lines, middle, leftward, offsets)] = 0
    lack = np.maximum(1 - room / (CLEARANCE_WIDTHS * car.width_m), 0)
    free = lack == lack.min(axis=1, keepdims=True)
    cells = _cheapest_cells(lines, _wanted_cells(lines, free), _CRAMPED_COST * lack)
    low, high = (offsets[ends] for ends in _free_span(free, cells))
    aside = offsets[cells]
    for _ in range(24):
        aside = np.clip(lines.smoothed(aside, 1), low, high)
    points = middle[:, None] + leftward[:, None] * lines.smoothed(aside, 1)[..., None]
    clear = np.take_along_axis(lack, cells, axis=1) == 0
    return lines._replace(middle=middle, points=points, clear=clear)


def _nominal_middle(road: Road, distances_m: Floats) -> Floats:
    along = road.stations["distance"].astype(float)
    places = np.column_stack([road.stations["x"], road.stations["y"]]).astype(float)
    before = np.minimum(np.searchsorted(along, distances_m, "right"), len(along) - 1) - 1
    share = (distances_m - along[before]) / np.maximum(along[before + 1] - along[before], 1e-9)
    return np.asarray(places[before] + (places[before + 1] - places[before]) * share[:, None])


def are_on_road(road: Road, distances_m: Floats, places: Floats, headings: Floats) -> Table:
    """For poses that lie so far along the track."""
    pieces = pieces_at(road, distances_m)
    order, found = pieces.argsort(), np.zeros(len(pieces), bool)
    leftward = np.ascontiguousarray(headings[order, ::-1] * (-1, 1))
    found[order] = _room(road, pieces[order], places[order], leftward, np.zeros(1))[:, 0] > 0
    return found


def _room(road: Road, pieces: Ints, middle: Floats, leftward: Floats, offsets: Floats) -> Floats:
    """(sections, cells): the distance to the nearest wall; zero off the road."""
    walls = np.column_stack([road.walls[key] for key in ("ax", "ay", "bx", "by")]).astype(float)
    room, count = np.zeros((len(middle), len(offsets))), len(road.pieces) - 1
    for piece in np.unique(pieces):
        apart = road.walls["piece"].astype(int) - piece
        near = abs(apart) <= 1 if road.is_open else (apart + 1) % count <= 2
        rows = slice(*np.searchsorted(pieces, [piece, piece + 1]))
        _measure_room(walls[near], middle[rows], leftward[rows], offsets, room[rows])
    return room


@kernel
def _measure_room(
    walls: Floats, middle: Floats, leftward: Floats, offsets: Floats, room: Floats
) -> None:
    """A cell is on the road if the nearest wall across its section faces it."""
    for section in range(len(middle)):
        across_x, across_y = leftward[section, 0], leftward[section, 1]
        for cell in range(len(offsets)):
            x = middle[section, 0] + across_x * offsets[cell]
            y = middle[section, 1] + across_y * offsets[cell]
            nearest = crossing = 1e30
            faced = False
            for wall in range(len(walls)):
                ax, ay = walls[wall, 0] - x, walls[wall, 1] - y
                bx, by = walls[wall, 2] - x, walls[wall, 3] - y
                dx, dy, turn = bx - ax, by - ay, ax * by - ay * bx
                if ax * dx + ay * dy >= 0:
                    nearest = min(nearest, ax * ax + ay * ay)
                elif bx * dx + by * dy <= 0:
                    nearest = min(nearest, bx * bx + by * by)
                else:
                    nearest = min(nearest, turn * turn / (dx * dx + dy * dy))
                a_left, b_left = across_x * ay - across_y * ax, across_x * by - across_y * bx
                if (a_left > 0) != (b_left > 0) and abs(turn / (b_left - a_left)) < crossing:
                    crossing, faced = abs(turn / (b_left - a_left)), turn > 0
            room[section, cell] = math.sqrt(nearest) if faced else 0.0


def _is_own(lines: Lines, middle: Floats, leftward: Floats, offsets: Floats) -> NDArray[np.bool_]:
    """Cells that lie nearer to another part of the road's middle belong to that."""
    others = lines.around(middle, min(_BEND_SECTIONS, len(middle) // 2)) - middle[..., None]
    dx, dy = others[:, 0], others[:, 1]
    bends = 2 * (dx * leftward[:, :1] + dy * leftward[:, 1:]) / np.maximum(dx * dx + dy * dy, 1e-9)
    inward = np.maximum(bends.min(axis=1)[:, None] * offsets, bends.max(axis=1)[:, None] * offsets)
    return np.asarray(inward <= _INSIDE_SHARE)


def _wanted_cells(lines: Lines, free: NDArray[np.bool_]) -> Floats:
    right = lines.around(free.argmax(axis=1), _BAY_SECTIONS).max(axis=-1)
    left = lines.around(_CELLS - 1 - free[:, ::-1].argmax(axis=1), _BAY_SECTIONS).min(axis=-1)
    return lines.smoothed(
        right[:, None] + (left - right)[:, None] * np.arange(LINES) / (LINES - 1), 8
    )


def _cheapest_cells(lines: Lines, wanted: Floats, cramped: Floats) -> Ints:
    """(sections, LINES), by Viterbi's algorithm."""
    run_up = _RUN_UP * lines.is_loop
    order = np.arange(-run_up, len(wanted) + run_up) % len(wanted)
    cells, shifts = np.arange(_CELLS), np.arange(-_MAX_SHIFT, _MAX_SHIFT + 1)
    sources = np.clip(cells[:, None] + shifts, 0, _CELLS - 1)
    total, came_from = np.zeros((LINES, _CELLS)), np.zeros((len(order), LINES, _CELLS), np.int8)
    for step, section in enumerate(order):
        ways, astray = (
            total[:, sources] + _SHIFT_COST * shifts * shifts,
            cells - wanted[section, :, None],
        )
        came_from[step] = sources[cells, ways.argmin(axis=2)]
        total = ways.min(axis=2) + astray * astray + cramped[section]
    chosen = np.zeros((len(order), LINES), np.int64)
    chosen[-1] = total.argmin(axis=1)
    for step in range(len(order) - 1, 0, -1):
        chosen[step - 1] = came_from[step, np.arange(LINES), chosen[step]]
    return chosen[run_up : run_up + len(wanted)]


def _free_span(free: NDArray[np.bool_], cells: Ints) -> tuple[Ints, Ints]:
    """The ends of the run of free cells round each of `cells`."""
    numbers = np.arange(_CELLS)
    low = np.maximum.accumulate(np.where(free, 0, numbers + 1), axis=1)
    high = np.minimum.accumulate(np.where(free, _CELLS - 1, numbers - 1)[:, ::-1], axis=1)[:, ::-1]
    low, high = (np.take_along_axis(ends, cells, axis=1) for ends in (low, high))
    return np.minimum(low, cells), np.maximum(high, cells)
