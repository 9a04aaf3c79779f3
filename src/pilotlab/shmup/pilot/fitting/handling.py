"""Learn how a ship answers its inputs: its inertia, its true speeds, and any throttle.

Inertia is fitted by flying the latest inputs under one candidate after another. That needs no
speeds, which rounded places would hide.
"""

from typing import Annotated

import numpy as np

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.fixed import ONE, clamp, times
from pilotlab.shmup.rules.handling import next_speed
from pilotlab.shmup.rules.observation import FOCUS, Row, Status
from pilotlab.shmup.rules.ship import directions
from pilotlab.shmup.rules.terrain import is_blocked
from pilotlab.shmup.rules.traits import KEEPS_SPEED, Inertia, Throttle, Traits, Turn

_WINDOW = 64  # frames
_FRAMES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 96)
_RATES = np.array([-(-ONE // frames) for frames in _FRAMES])
_NUDGES = np.array([ONE * share for share in (0.5, 0.8, 0.94, 0.99, 1.01, 1.06, 1.25, 2)]).astype(
    int
)
_DIAGONALS = np.array([ONE, round(ONE * 0.5**0.5)])
_TURNS = len(Turn)
_STILL = ONE // 256
_THROTTLE_PROOFS = 2


class Response:
    inertia: Inertia
    slant: int
    scales: Annotated[Table[int], 2]  # of the stated speeds, for x and y


class Sample:
    pushes: Annotated[Table[int], 2]
    moves: Annotated[Table[int], 2]
    tops: Annotated[Table[int], 2]  # as stated; 0 where something else decided the move
    is_diagonal: int


class Handling:
    response: Response  # with a slant of 0 before the first frame
    trying: Response
    count: int
    grain: int  # every bit that a move has had
    speeds: Annotated[Table[int], 2]  # as believed
    samples: Annotated[Table[Sample], _WINDOW]


class Scrolling:
    throttle: Throttle
    speed: int  # a frame ago
    is_low: int
    proofs: int


@routine
def learn_handling(
    handling: Handling, traits: Traits, status: Status, terrain: Table[Row], is_sound: bool
) -> None:
    """Take in the last step. Unless it `is_sound`, the inputs did not decide it."""
    response = handling.response
    if response.slant == 0:
        response.inertia.ramp = response.inertia.coast = ONE
        response.slant, response.scales[0], response.scales[1] = status.setup.slant, ONE, ONE
    if not is_sound:
        handling.count = 0
    sample = handling.samples[handling.count & (_WINDOW - 1)]
    _take_sample(sample, handling, traits, status, terrain, is_sound)
    handling.count += 1
    surprise = 0
    for axis in range(2):
        if sample.tops[axis]:
            expected = _next(response, sample, axis, handling.speeds[axis])
            surprise = max(surprise, abs(expected - sample.moves[axis]))
    if surprise > _STILL:
        _refit(handling)


@step
def track_speeds(
    handling: Handling, inertia: Inertia, traits: Traits, top_x: int, top_y: int
) -> None:
    """Where places are rounded, the model knows the speed better than the last move shows it."""
    handling.grain |= traits.vx | traits.vy
    grain = handling.grain & -handling.grain if handling.grain else ONE
    across, down = directions(traits.held)
    for axis, push, move, top in ((0, across, traits.vx, top_x), (1, down, traits.vy, top_y)):
        speed = next_speed(inertia, handling.speeds[axis], push, top) if inertia.ramp else move
        handling.speeds[axis] = speed if abs(speed - move) < min(grain, ONE) else move


@step
def has_inertia(inertia: Inertia) -> bool:
    return inertia.ramp > 0 and (inertia.coast < ONE or inertia.ramp + inertia.start < ONE)


@step
def learn_throttle(scrolling: Scrolling, traits: Traits, status: Status, is_sound: bool) -> None:
    throttle, speed = scrolling.throttle, status.camera.speed
    change, push = speed - scrolling.speed, -directions(traits.held)[1]
    scrolling.speed = speed
    was_low = scrolling.is_low  # some games scroll back for a ship that pulls at the bottom edge
    scrolling.is_low = status.ship.speed_y > 0 and status.ship.y >= status.setup.max_y
    if not is_sound or was_low or scrolling.is_low:
        return
    if throttle.gain == 0:
        throttle.slow = throttle.fast = throttle.cruise = speed - change
    if abs(change) <= _STILL // 16:
        if push == 0 and throttle.settle:
            throttle.cruise = speed
        is_ignored = (push > 0 and speed < throttle.fast) or (push < 0 and speed > throttle.slow)
        scrolling.proofs = max(scrolling.proofs - is_ignored, min(scrolling.proofs, 0))
    elif push * change > 0:
        scrolling.proofs = min(scrolling.proofs + 1, 16)
        throttle.gain = max(throttle.gain, abs(change))
        throttle.slow, throttle.fast = min(throttle.slow, speed), max(throttle.fast, speed)
    elif (
        push == 0
        and throttle.gain
        and abs(speed - throttle.cruise) < abs(speed - change - throttle.cruise)
    ):
        throttle.settle = max(throttle.settle, abs(change))
    else:
        scrolling.proofs = max(scrolling.proofs - 2, -16)


@step
def has_throttle(scrolling: Scrolling) -> bool:
    return scrolling.proofs >= _THROTTLE_PROOFS


@step
def believe_throttle(out: Throttle, scrolling: Scrolling) -> None:
    if has_throttle(scrolling):
        copy_into(out, scrolling.throttle)
        out.cruise = out.cruise if out.settle else KEEPS_SPEED


@step
def _take_sample(
    sample: Sample,
    handling: Handling,
    traits: Traits,
    status: Status,
    terrain: Table[Row],
    is_sound: bool,
) -> None:
    setup, ship = status.setup, status.ship
    across, down = directions(traits.held)
    share = setup.focus if traits.held & FOCUS and setup.focus else ONE
    sample.is_diagonal = across != 0 and down != 0
    for axis, push, move, top, place, low, high in (
        (0, across, traits.vx, ship.speed_x, ship.x, setup.min_x, setup.max_x),
        (1, down, traits.vy, ship.speed_y, ship.y, setup.min_y, setup.max_y),
    ):
        # The game's own limits may lie a little inside the range that it stated.
        way = handling.speeds[axis] if handling.speeds[axis] else push
        room = high - place if way > 0 else place - low
        is_stopped = way != 0 and room < (high - low) // 8 and (move == 0 or room < top)
        x, y = ship.x + push * top * (1 - axis), ship.y + status.camera.y + push * top * axis
        is_stopped |= is_blocked(setup, terrain, x, y, setup.half_height + status.camera.speed)
        is_free = is_sound and not is_stopped and abs(move) <= 6 * top
        sample.pushes[axis], sample.moves[axis] = push, move * (abs(move) <= 6 * top)
        sample.tops[axis] = times(top, share) * is_free


@step
def _next(response: Response, sample: Sample, axis: int, speed: int) -> int:
    top = times(sample.tops[axis], response.scales[axis])
    top = times(top, response.slant) if sample.is_diagonal else top
    return next_speed(response.inertia, speed, sample.pushes[axis], top)


@routine
def _misfit(handling: Handling, response: Response) -> float:
    """Of the place, with old errors fading: rounding then counts for little, a lag for much."""
    total, first = 0.0, max(handling.count - _WINDOW, 0)
    for axis in range(2):
        speed = miss = 0
        for number in range(first, handling.count):
            sample = handling.samples[number & (_WINDOW - 1)]
            if sample.tops[axis] == 0 or number == first:
                speed, miss = sample.moves[axis], 0
            else:
                speed = _next(response, sample, axis, speed)
                miss += speed - sample.moves[axis] - (miss >> 2)
                total += float(miss) * miss
    return total


@routine
def _try(handling: Handling, least: float, gain: float) -> float:
    """Take the response on trial if its misfit is below `gain` times the least so far."""
    misfit = _misfit(handling, handling.trying)
    if misfit < gain * least:
        copy_into(handling.response, handling.trying)
        return misfit
    copy_into(handling.trying, handling.response)
    return least


@routine
def _refit(handling: Handling) -> None:
    """One pass over the parameters. A ship that has not moved at all teaches nothing."""
    trying, inertia, moved = handling.trying, handling.trying.inertia, 0
    for number in range(clamp(handling.count, 0, _WINDOW)):
        moved |= handling.samples[number].moves[0] | handling.samples[number].moves[1]
    if moved == 0:
        return
    copy_into(trying, handling.response)
    least = _misfit(handling, trying)
    for exponential in range(2):
        for rate in _RATES:
            inertia.ramp, inertia.exponential = rate, exponential
            least = _try(handling, least, 0.9)
            inertia.ramp, inertia.exponential, inertia.start = rate, exponential, 0
            trying.scales[0] = trying.scales[1] = ONE
            least = _try(handling, least, 0.9)
    for turn in range(_TURNS):
        for number in range(len(_RATES) + 1):
            inertia.turn, inertia.coast = turn, _RATES[number] if number < len(_RATES) else 0
            least = _try(handling, least, 0.9)
    for quarter in range(4):
        inertia.start = quarter * ONE // 4
        least = _try(handling, least, 0.8)
    for slant in _DIAGONALS:
        trying.slant = slant
        least = _try(handling, least, 0.8)
    for nudge in _NUDGES:
        inertia.ramp = clamp(times(inertia.ramp, nudge), _RATES[-1], ONE)
        least = _try(handling, least, 0.95)
        inertia.coast = min(times(inertia.coast, nudge), ONE)
        least = _try(handling, least, 0.95)
        for axis in range(2):
            trying.scales[axis] = clamp(times(trying.scales[axis], nudge), ONE // 4, 4 * ONE)
            least = _try(handling, least, 0.8)
    for axis in range(2):
        inertia.ramp, inertia.coast, inertia.start, inertia.turn = ONE, ONE, 0, Turn.STOP
        trying.scales[axis] = _fastest_share(handling, axis)
        least = _try(handling, least, 1.0)


@step
def _fastest_share(handling: Handling, axis: int) -> int:
    share = 0
    for number in range(clamp(handling.count, 0, _WINDOW)):
        sample = handling.samples[number]
        if sample.tops[axis] > 0 and not sample.is_diagonal:
            share = max(share, abs(sample.moves[axis]) * ONE // sample.tops[axis])
    return clamp(share, ONE // 4, 4 * ONE) if share else handling.response.scales[axis]
