"""Where a car is along the ring, and what that earns or ends.

A car changes piece only by driving through a gate, in order. Its level follows from its piece,
and no short cut or reversing can add progress.
"""

import numpy as np

from pilotlab.kernel.float32 import ONE, ZERO, clamp, f32, greater, length, unrotate
from pilotlab.kernel.jit import step
from pilotlab.kernel.simd import choose
from pilotlab.race.sim.cells import take_grid
from pilotlab.race.sim.rules import ACTIVE, CRASHED, FINISHED, STALL_TICKS, STALLED, WRONG_WAY
from pilotlab.race.sim.state import CarLanes, PieceRow, Road, Scoring, StationRow

_ON_GATE = f32(0.01)  # m; a start on a gate may be rounded to either side of it
_MIN_SPAN = f32(1e-6)
_NEXT = np.uint32(1)


@step
def follow_gates(road: Road, cars: CarLanes, lane: int) -> None:
    """Update the piece for the move from the present to the `next_` position."""
    last = np.uint32(len(road.pieces) - 2)
    for _ in range(len(road.pieces)):
        piece = cars.piece[lane]
        if _passes(road.pieces[piece + _NEXT], cars, lane, ONE):
            cars.turns[lane] += piece == last
            if road.is_open and piece == last:
                return
            piece = np.uint32(0) if piece == last else np.uint32(piece + _NEXT)
            cars.station[lane] = road.pieces[piece].first_station
        elif _passes(road.pieces[piece], cars, lane, -ONE) and (piece > 0 or not road.is_open):
            cars.turns[lane] -= piece == 0
            piece = last if piece == 0 else np.uint32(piece - _NEXT)
            cars.station[lane] = road.pieces[piece + _NEXT].first_station - _NEXT
        else:
            return
        enter_piece(road, cars, lane, piece)


@step
def enter_piece(road: Road, cars: CarLanes, lane: int, piece: np.uint32) -> None:
    cars.piece[lane], cars.grip[lane] = piece, road.pieces[piece].grip
    take_grid(road.pieces[piece], cars, lane)


@step
def _passes(gate: PieceRow, cars: CarLanes, lane: int, way: f32) -> bool:
    cos, sin = gate.gate_along_x * way, gate.gate_along_y * way
    past, aside = unrotate(
        cars.next_x[lane] - gate.gate_x, cars.next_y[lane] - gate.gate_y, cos, sin
    )
    if past <= ZERO:
        return False
    was_past, was_aside = unrotate(cars.x[lane] - gate.gate_x, cars.y[lane] - gate.gate_y, cos, sin)
    time = clamp(-was_past / greater(past - was_past, _MIN_SPAN), ZERO, ONE)
    through = abs(was_aside + (aside - was_aside) * time) <= gate.gate_half_width
    return bool(through and was_past <= _ON_GATE)


@step
def distance_along(road: Road, cars: CarLanes, lane: int) -> f32:
    """From the first gate to the car, between the two stations whose cross-sections enclose it."""
    piece, station = cars.piece[lane], cars.station[lane]
    x, y = cars.x[lane], cars.y[lane]
    first, end = road.pieces[piece].first_station, road.pieces[piece + _NEXT].first_station
    past = _past(road.stations[station], x, y)
    while past < ZERO and station > first:
        station = np.uint32(station - _NEXT)
        past = _past(road.stations[station], x, y)
    past_next = _past(road.stations[station + _NEXT], x, y)
    while past_next > ZERO and station + _NEXT < end:
        station = np.uint32(station + _NEXT)
        past, past_next = past_next, _past(road.stations[station + _NEXT], x, y)
    cars.station[lane] = station
    behind, ahead = road.stations[station], road.stations[station + _NEXT]
    done, left = greater(past, ZERO), greater(-past_next, ZERO)
    share = done / greater(done + left, _MIN_SPAN)
    return f32(behind.distance + (ahead.distance - behind.distance) * share)


@step
def _past(station: StationRow, x: f32, y: f32) -> f32:
    return f32((x - station.x) * station.along_x + (y - station.y) * station.along_y)


@step
def keep_score(road: Road, scoring: Scoring, cars: CarLanes, lane: int) -> None:
    cars.ticks[lane] += 1
    tick = cars.ticks[lane]
    within_lap = distance_along(road, cars, lane) - cars.start_distance[lane]
    progress = within_lap if road.is_open else f32(cars.turns[lane]) * road.length + within_lap
    cars.progress[lane] = progress
    cars.progress_reward[lane] = progress * scoring.per_metre
    farthest, since = cars.farthest[lane], cars.farthest_tick[lane]
    gained = progress > farthest + scoring.stall_distance  # too often to be worth a branch
    cars.farthest[lane] = farthest = choose(gained, progress, farthest)
    cars.farthest_tick[lane] = since = since + int(gained) * (tick - since)
    if progress < farthest - scoring.wrong_way_distance:
        cars.status[lane] = WRONG_WAY
    elif tick - since >= STALL_TICKS:
        cars.status[lane] = STALLED
    if cars.turns[lane] - (within_lap < ZERO and not road.is_open) > cars.laps[lane]:
        cars.laps[lane] += 1
        cars.last_lap_ticks[lane] = tick - cars.lap_start_tick[lane]
        cars.lap_start_tick[lane] = tick
        cars.lap_reward[lane] += scoring.per_lap
        if cars.laps[lane] >= scoring.max_laps or road.is_open:
            cars.status[lane] = FINISHED
    if cars.touched[lane]:
        cars.contacts[lane] += 1
        cars.contact_reward[lane] += scoring.per_contact
        if cars.contacts[lane] >= scoring.max_contacts:
            cars.status[lane] = CRASHED


@step
def total_reward(cars: CarLanes, lane: int) -> f32:
    earned = cars.progress_reward[lane] + cars.contact_reward[lane] + cars.impact_reward[lane]
    return f32(earned + cars.steering_reward[lane] + cars.lap_reward[lane])


@step
def heat_score(scoring: Scoring, cars: CarLanes, lane: int) -> f32:
    """The reward, less jerky commands, plus the speed that a live car would carry onwards.

    A car that reaches an open road's finish is scored as if it had kept its pace to the heat's end.
    """
    steered = cars.steering_travel[lane] * scoring.per_steering_travel
    jerks = steered + cars.pedal_travel[lane] * scoring.per_pedal_travel
    is_home = cars.status[lane] == FINISHED
    speed = length(cars.vx[lane], cars.vy[lane]) if is_home or cars.status[lane] == ACTIVE else ZERO
    score = f32(total_reward(cars, lane) + jerks + speed * scoring.per_end_speed)
    if is_home:
        score += cars.progress_reward[lane] * (scoring.heat_ticks / f32(cars.ticks[lane]) - ONE)
    return score
