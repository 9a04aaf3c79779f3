"""The sideways moves that give the least lap time, with the speeds as further unknowns.

The car is the point mass of `speed.py`. Each step keeps within the friction circle at both of its
ends, so nothing can be gained by hiding a turn between two points.
"""

import numpy as np

from pilotlab.race.route.drafting import Room
from pilotlab.race.route.interior import Local, minimise
from pilotlab.race.route.ring import Floats, Ring, ring_of
from pilotlab.race.route.speed import step_grips_mps2
from pilotlab.race.sim.car import Car

# A step from point i depends on the moves of points i - 1 to i + 2, and on its two speeds. Moves
# count in mean spacings, and a squared speed changes by shares of itself.
_SLOTS = 6
_HERE, _NEXT, _SPEED_HERE, _SPEED_NEXT = 1, 2, 4, 5

# The cost counts in the mean time of a step.
_DRIVING_PRICE = 1e4
_WALL_PRICE = 1e3
_STEERING_PRICE = 3e2
# The price of a change in cornering force between two points. It costs a lap under 0.1%, and keeps
# the line as quick for whoever resamples it.
_JERK_PRICE = 0.5
# The most that one Newton step may change.
_SIDE_SWING = 0.5  # of the grip
_SPEED_SWING = 0.33  # of the squared speed
_HEADING_SWING_RAD = 0.33
_FIRST_SQUARE = 0.97  # of the squared speeds at the limit, so as to begin inside it
_PINNED = 1e-3  # a point with less room than this stays in the middle of it


def quickest_moves_m(
    ring: Ring,
    room: Room,
    car: Car,
    surfaces: Floats,
    speeds_mps: Floats,
    sharpest_per_m: float,
) -> Floats:
    """Each point's move to its left. `speeds_mps` are those of the line as it is."""
    lap = _Lap(ring, room, car, surfaces, speeds_mps, sharpest_per_m)
    found = minimise(lap.local_at, lap.take_step, lap.first, lap.stencil, lap.prices)
    # An inexact answer is still a move: the next round measures it, and the certificate judges.
    moves_m = np.nan_to_num(found[lap.stencil[_HERE]]) * lap.unit_m
    return np.asarray(np.clip(moves_m, np.minimum(lap.least_m, 0), np.maximum(lap.most_m, 0)))


class _Lap:
    def __init__(
        self,
        ring: Ring,
        room: Room,
        car: Car,
        surfaces: Floats,
        speeds_mps: Floats,
        sharpest_per_m: float,
    ) -> None:
        self._ring, self._car, self._sharpest_per_m = ring, car, sharpest_per_m
        grips_mps2 = step_grips_mps2(ring, car, surfaces)
        self._grips = grips_mps2, np.roll(grips_mps2, -1)
        count = len(ring.places)
        self.unit_m = float(ring.lengths_m.mean())
        self._lefts = room.lefts * self.unit_m
        self._driven = np.arange(count) < ring.steps
        self._unit_s = float(np.mean(2 * self.unit_m / (speeds_mps + np.roll(speeds_mps, -1))))

        # Numbering the points from both ends in turn keeps the two ends of a lap in the band.
        index = np.arange(count)
        moves = 2 * np.minimum(2 * index, 2 * (count - index) - 1)
        self.stencil = np.array(
            [
                *(np.roll(moves, -ahead) for ahead in (-1, 0, 1, 2)),
                moves + 1,
                np.roll(moves, -1) + 1,
            ]
        )
        self.least_m, self.most_m = np.clip(room.centre, -room.trust_m, room.trust_m)
        free = self.most_m - self.least_m > _PINNED * self.unit_m
        self._sliding = self._lefts * free
        self.first = np.empty(2 * count)
        self.first[moves] = np.where(free, 0, (self.least_m + self.most_m) / 2 / self.unit_m)
        self.first[moves + 1] = _FIRST_SQUARE * speeds_mps**2

        # Walls are linear in the moves: shares of this point's and the next's, and a bound.
        far_m = 10 * room.trust_m.max()
        shares = [0.0, *(probe.share for probe in room.probes)]
        ranges_m = [np.where(free, (self.least_m, self.most_m), [[-far_m], [far_m]])]
        ranges_m += [np.clip(probe.leeway, -far_m, far_m) for probe in room.probes]
        self._bounds = np.vstack([(most, -least) for least, most in ranges_m]) / self.unit_m
        self._riding = np.array([(way * (1 - at), way * at) for at in shares for way in (1, -1)])
        self._walls = np.zeros((len(self._bounds), _SLOTS, count))
        self._walls[:, [_HERE, _NEXT]] = self._riding[..., None] * (free, np.roll(free, -1))
        self.prices = np.r_[
            [_DRIVING_PRICE] * 6, [_STEERING_PRICE] * 2, [_WALL_PRICE] * len(self._bounds)
        ][:, None]

    def take_step(self, values: Floats, step: Floats) -> Floats:
        step[1::2] *= values[1::2]
        return values + step

    def local_at(self, values: Floats, forces: Floats) -> Local:
        """A name that begins with d_ is the gradient of the value that has the rest of the name."""
        car, around = self._car, values[self.stencil]
        ring = ring_of(self._ring.places + self._lefts * around[_HERE], self._ring.closed)
        length_m, bend = ring.lengths_m, ring.curvature_per_m
        next_bend = np.roll(bend, -1)
        d_stretch, d_heading, d_bend, d_next_bend = self._geometry(ring)
        square, next_square = around[_SPEED_HERE], around[_SPEED_NEXT]
        here, there = np.zeros((2, *around.shape))  # the relative changes of those two
        here[_SPEED_HERE] = there[_SPEED_NEXT] = 1

        speed, next_speed = np.sqrt(square), np.sqrt(next_square)
        mean_speed = (speed + next_speed) / 2
        weight, next_weight = speed / (4 * mean_speed), next_speed / (4 * mean_speed)
        d_faster = weight * here + next_weight * there  # relative, as is the stretch
        time = self._driven * length_m / mean_speed / self._unit_s

        # What the tyres give along the line, and across it at both ends of the step.
        drag, gain = car.drag_kg_per_m / car.mass_kg / 2, 1 / (2 * length_m)
        net = (next_square - square) * gain
        push = net + drag * (square + next_square)
        d_push = (drag - gain) * square * here + (drag + gain) * next_square * there
        d_push -= net * d_stretch
        grip, next_grip = self._grips
        side, next_side = square * bend / grip, next_square * next_bend / next_grip
        d_side = square / grip * d_bend + side * here
        d_next_side = next_square / next_grip * d_next_bend + next_side * there

        power = mean_speed * car.mass_kg / car.power_w
        top, sharpest = car.top_speed_mps**2, self._sharpest_per_m
        rows = [
            (((push / grip) ** 2 + side**2 + 1) / 2, push / grip**2 * d_push + side * d_side),
            (
                ((push / next_grip) ** 2 + next_side**2 + 1) / 2,
                push / next_grip**2 * d_push + next_side * d_next_side,
            ),
            (push / car.drive_mps2, d_push / car.drive_mps2),
            (push * power, power * (d_push + push * d_faster)),
            (-push / car.braking_mps2, -d_push / car.braking_mps2),
            (next_square / top, next_square / top * there),
            (bend / sharpest, d_bend / sharpest),
            (-bend / sharpest, -d_bend / sharpest),
        ]
        limits = np.array([used for used, _ in rows]) * self._driven - 1
        gradients = np.concatenate(([gradient for _, gradient in rows], self._walls))
        gradients[: len(rows), :, ring.steps :] = 0
        walls = self._riding @ around[[_HERE, _NEXT]] - self._bounds

        smooth = _JERK_PRICE * self._driven
        jerk, d_jerk = next_side - side, d_next_side - d_side
        first, second = forces[:2] * self._driven
        squares = [
            (time, d_heading),
            (2 * time, d_faster),
            (time * weight / 2, here),
            (time * next_weight / 2, there),
            (smooth, d_jerk),
            (first / grip**2 + second / next_grip**2, d_push),
            (first, d_side),
            (second, d_next_side),
        ]
        swings = (
            self._driven * d_side / _SIDE_SWING,
            here / _SPEED_SWING,
            d_heading / _HEADING_SWING_RAD,
        )
        return Local(
            slope=time * (d_stretch - d_faster) + smooth * jerk * d_jerk,
            squares=np.array([np.sqrt(share) * gradient for share, gradient in squares]),
            limits=np.concatenate((limits, walls)),
            gradients=gradients,
            swings=np.array(swings),
        )

    def _geometry(self, ring: Ring) -> Floats:
        """The gradients of each chord's relative length, its heading, and the bends at its ends."""
        # A chord's relative change: its real part stretches the chord, its imaginary part turns it.
        change = np.array([-self._sliding, np.roll(self._sliding, -1)]) / ring.chords
        change[:, ring.steps :] = 0
        longer, before = change.real * ring.lengths_m / 2, np.roll(change, 1, axis=1)
        bend = ring.curvature_per_m
        found = np.zeros((4, _SLOTS, len(bend)))
        stretch, heading, bending, next_bending = found
        stretch[1:3], heading[1:3] = change.real, change.imag
        bending[1:3] = change.imag - bend * longer
        bending[0:2] -= before.imag + bend * np.roll(longer, 1, axis=1)
        bending /= ring.spans_m
        if not ring.closed:
            bending[:, [0, -1]] = 0
        next_bending[1:4] = np.roll(bending[:3], -1, axis=1)
        return found
