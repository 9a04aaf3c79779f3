"""Putting a traffic's boxes and opponents on the road, ahead of a car's start."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.kernel import exact
from pilotlab.kernel.streams import stream_key, uniforms
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.lines import LINES, Floats, Ints, Lines, lay_lines, norms, pieces_at
from pilotlab.race.sim.paths import line_path, replay_path
from pilotlab.race.sim.state import BODY, NO_PATHS, NO_POINT, START, Paths, Road, Table
from pilotlab.race.sim.traffic import Replay, Traffic
from pilotlab.race.track.model import Track

BODY_DICE = 4

# In lengths of the car.
_GAPS = (4.0, 14.0)  # from one car's centre to the next one's, at the start
_BOX_SPACING = 5.0  # at least; also from the start
_KEPT_FREE = 8.0  # behind the start, of opponents
_BOX_FREE = 2.0  # and of boxes
# In widths of the car.
_BOX_SIDES = (1.0, 1.6)
_PASSING = 1.3  # from a box to a line that is left open; the line's other side has its clearance
_BOXED_ROAD = 4.5  # about the narrowest road on which that leaves room for a box
_FULL_SPEED = 1e6  # m/s, which holds no replay back


class _Path(NamedTuple):
    first: int  # row
    farthest_m: Floats  # along the track, by each of its points


class TrafficPlan:
    """All that a traffic's placements on one track share. `car` sets the sizes and the speeds."""

    def __init__(self, track: Track, car: Car, traffic: Traffic, road: Road) -> None:
        self.traffic, self.paths = traffic, NO_PATHS
        self._car, self._road, self._name = car, road, track.name
        if not traffic:
            return
        lines = self._lines = lay_lines(road, car)
        self._check_count("opponents", int(self._free_m / (_GAPS[0] * car.length_m)))
        self._box_room = _box_room(lines, car) if traffic.obstacles else np.zeros((0, LINES))
        self._sites = np.flatnonzero(self._box_room.any(axis=1))
        if traffic.obstacles and not len(self._sites):
            cause = f"its road is too narrow for a box that leaves the car '{car.name}' a way past"
            needed_m = _BOXED_ROAD * car.width_m
            raise InputError(f"{cause}; `obstacles=` needs about {needed_m:.2g} m", track.name)
        self._box_step = math.ceil(_BOX_SPACING * car.length_m / lines.spacing_m)
        kept_free = math.ceil(_BOX_FREE * car.length_m / lines.spacing_m)
        self._box_span = len(self._sites) - kept_free
        self._check_count("obstacles", max(self._box_span // self._box_step - 1, 0))

        driven = range(LINES if traffic.opponents > len(traffic.replays) else 0)
        made = [line_path(road, car, lines, line) for line in driven]
        self._racing_mps = np.array([speed for _, speed in made])
        tables = [path for path, _ in made]
        tables += [replay_path(track, road, lines, replay) for replay in traffic.replays]
        self._paths, first = [], len(NO_PATHS.points)
        for number, path in enumerate(tables):
            path["next"] = first + 1 + np.arange(len(path))
            path["next"][-1] = first if lines.is_loop and number in driven else NO_POINT
            self._paths.append(_Path(first, np.maximum.accumulate(path["distance"].astype(float))))
            first += len(path)
        hidden = np.zeros((len(track.pieces),) * 2, np.uint8)
        for row, piece in zip(hidden, track.pieces, strict=True):
            row[list(piece.hidden)] = 1
        self.paths = Paths(np.concatenate([NO_PATHS.points, *tables]), hidden)
        self._check_replays(track)

    def _check_replays(self, track: Track) -> None:
        """One that ends before its place on the grid would never be on the road."""
        start, dice = np.zeros(1, START), np.zeros((1, self.traffic.bodies, BODY_DICE))
        start["x"], start["y"], dice[..., 0] = track.start.x_m, track.start.y_m, 1  # farthest
        for replay, body in zip(self.traffic.replays, self.place(start, dice)[0], strict=False):
            if not body["present"]:
                cause = f"ends before its starting place, up to {_GAPS[1]:g} car lengths ahead"
                advice = "replay a longer drive"
                raise InputError(f"{cause} of the car behind it; {advice}", replay.name)

    @property
    def _free_m(self) -> float:
        return max(float(self._road.length) - _KEPT_FREE * self._car.length_m, 0)

    def _check_count(self, kind: str, most: int) -> None:
        if (wanted := getattr(self.traffic, kind)) > most:
            cause = f"has room for {most} {kind} with the car '{self._car.name}'"
            raise InputError(f"{cause}, not `{kind}={wanted}`", self._name)

    def draw(self, starts: Table, seeds: Sequence[int]) -> Table:
        """BODY (starts, bodies): for each START, what the traffic is with that seed."""
        shape = self.traffic.bodies, BODY_DICE
        dice = [uniforms(stream_key(int(seed), "traffic"), math.prod(shape)) for seed in seeds]
        return self.place(starts, np.reshape(dice, (len(starts), *shape)))

    def place(self, starts: Table, dice: Floats, within_m: float = math.inf) -> Table:
        """`dice` is (starts, bodies, BODY_DICE). Boxes crowd into `within_m`, if they can."""
        bodies, opponents = np.zeros(dice.shape[:2], BODY), self.traffic.opponents
        if not self.traffic:
            return bodies
        station = self._road.stations[starts["station"]]
        x, y, vx, vy = (starts[key].astype(float) for key in ("x", "y", "vx", "vy"))
        at_m = (x - station["x"]) * station["along_x"] + (y - station["y"]) * station["along_y"]
        at_m += station["distance"]
        stopping_m = (vx * vx + vy * vy) / (2 * self._car.braking_mps2)
        bodies["present"] = 1
        if opponents:
            self._place_opponents(bodies[:, :opponents], at_m, stopping_m, dice[:, :opponents])
        if self.traffic.obstacles:
            self._place_boxes(
                bodies[:, opponents:], at_m + stopping_m, within_m, dice[:, opponents:]
            )
        halves = np.stack([bodies["half_length"], bodies["half_width"]], axis=-1).astype(float)
        bodies["radius"] = 1.01 * norms(halves)
        return bodies

    def _place_opponents(
        self, bodies: Table, at_m: Floats, stopping_m: Floats, dice: Floats
    ) -> None:
        car, replays, lap_m = self._car, self.traffic.replays, float(self._road.length)
        gap, side, pace, _ = np.moveaxis(dice, -1, 0)
        least_m, count = _GAPS[0] * car.length_m, bodies.shape[1]
        spare_m = self._free_m - count * least_m
        run_up_m = np.minimum(stopping_m / 2, spare_m)[:, None]
        spread_m = np.minimum((_GAPS[1] - _GAPS[0]) * car.length_m, (spare_m - run_up_m) / count)
        wanted_m = at_m[:, None] + run_up_m + np.cumsum(least_m + spread_m * gap, axis=1)
        lined, slow, fast = slice(len(replays), None), *self.traffic.pace
        paths = (side * LINES).astype(int)
        bodies["cruise"] = _FULL_SPEED
        shares = slow + (fast - slow) * pace[:, lined]
        bodies["cruise"][:, lined] = shares * self._racing_mps[paths[:, lined]]
        paths[:, : len(replays)] = len(self._racing_mps) + np.arange(len(replays))
        sizes: list[Replay | Car] = [*replays, *[car] * (count - len(replays))]
        bodies["half_length"] = [each.length_m / 2 for each in sizes]
        bodies["half_width"] = [each.width_m / 2 for each in sizes]
        for number in np.unique(paths):
            (first, farthest_m), chosen = self._paths[number], paths == number
            # On the first lap on which its path comes by there; failing that, where it begins.
            laps = np.floor((wanted_m[chosen] - farthest_m[0]) / lap_m) * self._lines.is_loop
            point = np.searchsorted(farthest_m, wanted_m[chosen] - laps * lap_m)
            missed = (point == len(farthest_m)) * self._lines.is_loop
            bodies["point"][chosen] = first + np.where(
                missed, 0, np.minimum(point, len(farthest_m) - 1)
            )
            bodies["head_start"][chosen] = (laps + missed) * lap_m - at_m[chosen.nonzero()[0]]
        points = self.paths.points[bodies["point"]]
        for key in ("x", "y", "cos", "sin", "front_piece", "rear_piece"):
            bodies[key] = points[key]
        bodies["progress"] = bodies["head_start"] + points["distance"]
        gone = (points["next"] == NO_POINT) | (bodies["progress"] > lap_m - least_m)
        bodies["point"][gone], bodies["present"][gone] = NO_POINT, 0

    def _place_boxes(self, bodies: Table, from_m: Floats, within_m: float, dice: Floats) -> None:
        lines, sites, step, count = self._lines, self._sites, self._box_step, bodies.shape[1]
        place, side, size, turn = np.moveaxis(dice, -1, 0)
        first = np.searchsorted(sites, from_m / lines.spacing_m)[:, None]
        span = max(min(self._box_span, within_m / lines.spacing_m), (count + 1) * step)
        numbers = (np.sort(place, axis=1) * (span - count * step)).astype(int)
        numbers += first + step * np.arange(1, count + 1)
        bodies["present"] = lines.is_loop | (numbers < len(sites))
        sections: Ints = sites[numbers % len(sites)]
        room = self._box_room[sections]
        allowed = np.cumsum(room > 0, axis=-1)
        line = (allowed > side[..., None] * allowed[..., -1:]).argmax(axis=-1)
        low, high = (share * self._car.width_m / 2 for share in _BOX_SIDES)
        most = self._box_room[sections, line]
        bodies["half_length"] = bodies["half_width"] = np.minimum(low + (high - low) * size, most)
        bodies["x"], bodies["y"] = np.moveaxis(lines.points[sections, line], -1, 0)
        bodies["cos"] = (1 - turn * turn) / (1 + turn * turn)  # all of a quarter turn
        bodies["sin"] = 2 * turn / (1 + turn * turn)
        for key, beyond_m in (("front_piece", 2 * high), ("rear_piece", -2 * high)):
            bodies[key] = pieces_at(self._road, sections * lines.spacing_m + beyond_m)


def _box_room(lines: Lines, car: Car) -> Floats:
    """(sections, LINES): half the side of the largest box there that leaves another line open."""
    reach = math.ceil((car.length_m + _BOX_SIDES[1] * car.width_m) / lines.spacing_m) + 1
    passing, is_open = lines.around(lines.points, reach), lines.around(lines.clear, reach)
    radius = np.zeros(lines.clear.shape)
    for line in range(LINES):
        away = np.moveaxis(passing[:, line, None] - lines.points[..., None], 2, -1)
        room = norms(away).min(axis=-1) - _PASSING * car.width_m
        radius = np.maximum(radius, room * is_open[:, line, None].all(axis=-1))
    half = radius / exact.hypot(1, 1)
    return np.where(half >= _BOX_SIDES[0] * car.width_m / 2, half, 0)
