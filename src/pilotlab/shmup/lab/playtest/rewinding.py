"""Search for inputs that survive, by flying the real arena and rewinding it after each hit.

The ship heads for random waypoints, and swerves from what it sees coming. After a hit it goes
back a little; when that keeps failing, a long way. So it also works where bullets are aimed.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, routine, step
from pilotlab.kernel.streams import bits
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table, Wide
from pilotlab.shmup.lab.playtest.flights import frame_work
from pilotlab.shmup.lab.playtest.saves import Peaks, Saves, load, new_saves, save
from pilotlab.shmup.pilot.players import MOVES
from pilotlab.shmup.play.arena_frame import (
    Course,
    Run,
    Shot,
    crosses,
    list_shots,
    play_unlisted,
    shot_gap,
)
from pilotlab.shmup.rules.fixed import ONE, clamp
from pilotlab.shmup.rules.observation import DOWN, FOCUS, LEFT, RIGHT, UP, Ship
from pilotlab.shmup.rules.ship import fly

_LEG = 4  # frames from one save to the next
_LOOK = 12  # frames
_SAVES = 128
_SAVED_BULLETS = 500_000  # over all saves, which bounds the memory
_MAX_NEAR = 256
_CANDIDATES = 12
_COMFORT = 4 * ONE
_PATIENCE = 48  # hits without progress, before a long rewind
_SHORT_REWIND = 12  # legs


class RewindSearch:
    key: Wide
    rolls: Wide
    work: Wide
    furthest: int  # the most frames survived
    goal_x: int
    goal_y: int
    ship: Ship  # scratch, like the rest
    moved: Shot
    near_count: int
    near: Annotated[Table[int], _MAX_NEAR]


def search_saves(peaks: Peaks) -> Saves:
    """A ring. A state with many more bullets than the peak so far counts as a dead end."""
    return new_saves(max(4, min(_SAVES, _SAVED_BULLETS // max(peaks.bullets, 1))), peaks, 512)


@kernel
def search_inputs(
    searches: Table[RewindSearch],
    course: Course,
    run: Run,
    saves: Saves,
    inputs: NDArray[np.uint8],
    budget: int,
) -> bool:
    """Follow `inputs` up to their first hit, and from there rewrite them. True if they survive."""
    search, status, ring = searches[0], run.flights[0].status, len(saves.flights)
    leg = oldest = record = hits = stalls = 0
    following = True
    if not save(saves, 0, run):
        return False
    while search.work < budget:
        end = min((leg + 1) * _LEG, len(inputs))
        if not following:
            list_shots(course, run)
            _choose(search, course, run, inputs[leg * _LEG : end])
        alive = True
        while alive and status.frame < end:
            alive = play_unlisted(course, run, int(inputs[status.frame]), 0) >= 0
            search.work += frame_work(run)
        survived = status.frame - (not alive)
        if survived > record:
            record, hits = survived, 0
        if survived > search.furthest:
            search.furthest, stalls = survived, 0
        if survived == len(inputs):
            return True
        if alive and save(saves, (leg + 1) % ring, run):
            leg += 1
            oldest = max(oldest, leg - ring + 1)
            continue

        following, hits = False, hits + 1
        back = _roll(search, 2 + min(hits // 3, _SHORT_REWIND))
        if hits > _PATIENCE:
            stalls, record, hits = stalls + 1, 0, 0
            back = _SHORT_REWIND + _roll(search, min(stalls * _SHORT_REWIND, ring))
        leg = max(leg - back, oldest)
        load(saves, leg % ring, run)
        search.work += frame_work(run)
        _pick_goal(search, run, (back + 1) * _LEG)
    return False


@step
def _roll(search: RewindSearch, sides: int) -> int:
    search.rolls += 1
    draw = np.int64(bits(np.uint64(search.key), np.uint64(search.rolls)) >> np.uint64(33))
    return int(draw * sides >> 31)


@routine
def _pick_goal(search: RewindSearch, run: Run, frames: int) -> None:
    """Within about so many frames' flight."""
    setup, ship = run.flights[0].status.setup, run.flights[0].status.ship
    across = min(frames * ship.speed_x, setup.width)
    down = min(frames * ship.speed_y, setup.height // 2)
    search.goal_x = clamp(ship.x - across + _roll(search, 2 * across), setup.min_x, setup.max_x)
    search.goal_y = clamp(ship.y - down + _roll(search, 2 * down), setup.min_y, setup.max_y)


@routine
def _choose(search: RewindSearch, course: Course, run: Run, inputs: NDArray[np.uint8]) -> None:
    """The way to the goal if that is clear, or else the best of a few random moves."""
    _gather(search, run)
    best, best_frames = _toward_goal(search, run.flights[0].status.ship)
    least = _danger(search, course, run, best, best_frames)
    for _ in range(_CANDIDATES):
        if least == 0:
            break
        move, frames = MOVES[_roll(search, len(MOVES))], 1 + _roll(search, _LEG + 2)
        frames = frames if frames <= _LEG else _LOOK
        danger = _danger(search, course, run, move, frames)
        if danger < least:
            best, best_frames, least = move, frames, danger
    for frame in range(len(inputs)):
        inputs[frame] = best if frame < best_frames else 0


@step
def _gather(search: RewindSearch, run: Run) -> None:
    flight, moved = run.flights[0], search.moved
    ship = flight.status.ship
    reach = _LOOK * ship.speed_x + flight.status.setup.half_width + _COMFORT
    search.near_count = 0
    for index in range(flight.count):
        _foresee(moved, run.shots[index], 0, _LOOK)
        near = crosses(moved, ship.x - reach, ship.y - reach, ship.x + reach, ship.y + reach)
        if near and search.near_count < _MAX_NEAR:
            search.near[search.near_count] = index
            search.near_count += 1


@step
def _foresee(moved: Shot, shot: Shot, first: int, last: int) -> None:
    moved.before_x, moved.before_y = shot.x + first * shot.vx, shot.y + first * shot.vy
    moved.x, moved.y, moved.half = shot.x + last * shot.vx, shot.y + last * shot.vy, shot.half


@step
def _toward_goal(search: RewindSearch, ship: Ship) -> tuple[int, int]:
    dx, dy = search.goal_x - ship.x, search.goal_y - ship.y
    away = max(abs(dx), abs(dy))
    move = (RIGHT if dx > 0 else LEFT) if 2 * abs(dx) > away else 0
    move |= (DOWN if dy > 0 else UP) if 2 * abs(dy) > away else 0
    if away < 2 * ship.speed_x:
        return move | FOCUS, 2 * away // ship.speed_x
    frames = away // ship.speed_x
    return move, frames if frames <= _LEG else _LOOK


@routine
def _danger(search: RewindSearch, course: Course, run: Run, move: int, frames: int) -> int:
    """Of holding a move for some frames and then letting go, if all flies straight on."""
    flight, ship, moved = run.flights[0], search.ship, search.moved
    setup = flight.status.setup
    copy_into(ship, flight.status.ship)
    danger = first = 0
    for last in (min(frames, _LEG), _LEG, _LOOK):
        if last == first:
            continue
        start = ship.x, ship.y
        for _ in range(first, min(last, frames)):
            fly(setup, ship, flight.status.camera, course.terrain, move)
        within, least = setup.half_width + _COMFORT, _COMFORT
        left, right = min(start[0], ship.x) - within, max(start[0], ship.x) + within
        top, bottom = min(start[1], ship.y) - within, max(start[1], ship.y) + within
        for number in range(search.near_count):
            _foresee(moved, run.shots[search.near[number]], first, last)
            if crosses(moved, left, top, right, bottom):
                least = min(least, shot_gap(setup, flight.shape, moved, start, (ship.x, ship.y)))
        search.work += 2 + search.near_count // 2
        contact = 0 if least >= 0 else 100 * _COMFORT if last <= _LEG else _COMFORT
        danger = max(danger, _COMFORT - least + contact)
        first = last
    return danger
