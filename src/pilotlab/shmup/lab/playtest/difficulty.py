"""One figure for how hard a pattern is: how much luck a ship needs that cannot see.

Blind ships set out from round the start and press keys at random. If one in 2^B of them lives
through the pattern's worst stretch, a player must supply B bits of aim there. No pilot takes
part, so the figure depends on the pattern and its arena alone.

Survival can be far too rare to count, so the ships are a particle filter (Del Moral, 2004): after
each leg, those that were hit give way to copies of the others, and the legs' shares multiply.
"""

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.streams import bits
from pilotlab.shmup.lab.playtest.flights import ANY_GAP, restart
from pilotlab.shmup.lab.playtest.results import MAX_DIFFICULTY
from pilotlab.shmup.lab.playtest.saves import Saves, load, save
from pilotlab.shmup.pilot.players import MOVES, UNFOCUSED_MOVES
from pilotlab.shmup.play.arena_frame import Course, Run, play_unlisted
from pilotlab.shmup.rules.fixed import ONE, clamp

LEG_FRAMES = 8  # for which a blind ship holds its keys
STRETCH_FRAMES = 304

_HIT = 2.0**-10  # of a ship is left after a hit, so that a leg which hits all still has a share
_GRAZE = 1 / 16  # of a ship is lost in a frame that all but touches it; less as the gap squared
_WORK = 24_000_000
_FEWEST_SHIPS, _MOST_SHIPS = 48, 1024
_SAVED_BULLETS = 100_000


def ship_count(run_work: int, peak_bullets: int) -> int:
    """As many as the budgets of work and memory allow."""
    affordable = min(_WORK // run_work, _SAVED_BULLETS // max(peak_bullets, 1))
    return max(_FEWEST_SHIPS, min(affordable, _MOST_SHIPS))


def figure(shares: NDArray[np.float64], still_ship_survives: bool) -> float:
    """Below 1 where standing still survives, and else 1 more than the worst stretch's bits."""
    legs = min(STRETCH_FRAMES // LEG_FRAMES, len(shares))
    needed = float(np.convolve(np.log2(1 / np.maximum(shares, _HIT)), np.ones(legs), "valid").max())
    value = needed / (1 + needed) if still_ship_survives else min(1 + needed, MAX_DIFFICULTY - 1)
    return float(f"{value:.7g}")


@kernel
def fly_blind(
    course: Course,
    start: Run,
    run: Run,
    saves: Saves,
    weights: NDArray[np.float64],
    shares: NDArray[np.float64],
    frames: int,
    key: int,
) -> None:
    """Fill in the share of the ships that lives through each leg.

    `saves` and `weights` have two places for each ship: the legs take their halves in turn.
    """
    ships, status = len(weights) // 2, run.flights[0].status
    for ship in range(ships):
        restart(course, start, run)
        setup, place = status.setup, status.ship
        x = place.x + int((_uniform(key, -1, ship) - 0.5) * setup.width / 2)
        y = place.y + int((_uniform(key, -2, ship) - 0.5) * setup.height / 4)
        place.x, place.y = clamp(x, setup.min_x, setup.max_x), clamp(y, setup.min_y, setup.max_y)
        weights[ship] = save(saves, ship, run)

    share = 1.0
    for leg in range(len(shares)):
        old, new = leg % 2 * ships, (leg + 1) % 2 * ships
        parent, passed, total = old, weights[old], 0.0
        offset, end = _uniform(key, leg, ships), min((leg + 1) * LEG_FRAMES, frames)
        for ship in range(ships):
            while passed <= (ship + offset) * share and parent < old + ships - 1:
                parent += 1
                passed += weights[parent]
            load(saves, parent, run)
            move = MOVES[int(_uniform(key, leg, ship) * UNFOCUSED_MOVES)]
            left = _fly_leg(course, run, move, end)
            weights[new + ship] = left if save(saves, new + ship, run) else 0.0
            total += weights[new + ship]
        share = shares[leg] = total / ships
        if total == 0:
            return


@step
def _fly_leg(course: Course, run: Run, move: int, end: int) -> float:
    """How much of the ship is left."""
    flight, left, hit = run.flights[0], 1.0, False
    while flight.status.frame < end:
        gap = play_unlisted(course, run, move, ANY_GAP)
        hit |= gap < 0
        if 0 <= gap < ANY_GAP:
            room = 1 + gap / ONE
            left *= 1 - _GRAZE / (room * room)
    return left * _HIT if hit else left


@step
def _uniform(key: int, leg: int, ship: int) -> float:
    draw = bits(bits(np.uint64(key), np.uint64(leg + 3)), np.uint64(ship + 1))
    return float((draw >> np.uint64(11)) / 2.0**53)
