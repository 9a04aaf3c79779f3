"""Whole runs of an arena in compiled code: by a list of inputs, standing still, or by a player."""

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.bulletml.pool import Record, copy_pool
from pilotlab.shmup.pilot.players import Person, react, will_look
from pilotlab.shmup.play.arena_frame import (
    FAULT,
    NOBODY,
    Course,
    Run,
    list_shot,
    list_shots,
    play_frame,
    play_unlisted,
    shot_gap,
    show_bodies,
)
from pilotlab.shmup.rules.observation import Body

ANY_GAP = 2**31 - 1  # as a comfort, and the gap of a frame without harmful bullets

_WORK_PER_FRAME = 8


class Moment:
    """The end of a frame."""

    x: int
    y: int
    gap: int  # the least in the frame
    body: int  # the id of the bullet that had it
    bullets: int


class Sequel:
    """How a pattern goes on. Frames are -1 for never."""

    is_over: int  # no script is left, and no harmful bullet moves
    frames: int  # until then, or until a limit was reached
    last_shot: int
    last_hit: int
    aims: int


@step
def frame_work(run: Run) -> int:
    """What the last frame cost, in units of about one bullet's move. Budgets count these."""
    return int(_WORK_PER_FRAME + run.flights[0].count + run.pool.state[0]["steps"])


@kernel
def restart(course: Course, start: Run, run: Run) -> None:
    copy_pool(start.pool, run.pool)
    copy_into(run.flights[0], start.flights[0])
    list_shots(course, run)


@kernel
def fly_inputs(
    course: Course, run: Run, inputs: NDArray[np.uint8], moments: Table[Moment], budget: int
) -> int:
    """Fly on through any hit, and return the work. A fault, or the budget, ends it early."""
    flight, work = run.flights[0], 0
    for frame in range(len(inputs)):
        gap = play_frame(course, run, int(inputs[frame]), ANY_GAP)
        work += frame_work(run)
        if gap == FAULT or work > budget:
            break
        moment, ship = moments[frame], flight.status.ship
        moment.x, moment.y, moment.gap, moment.bullets = ship.x, ship.y, gap, 0
        moment.body = 0 if flight.nearest == NOBODY else run.shots[flight.nearest].id
        for index in range(flight.count):
            moment.bullets += not run.shots[index].is_emitter
    return work


@kernel
def follow(
    sequels: Table[Sequel],
    course: Course,
    run: Run,
    inputs: NDArray[np.uint8],
    frames: int,
    budget: int,
) -> None:
    """Fly a pattern's inputs, through any hit, and then hold still until it is over."""
    sequel, work = sequels[0], 0
    state: Record = run.pool.state[0]
    sequel.last_shot = sequel.last_hit = -1
    for frame in range(frames):
        gap = play_unlisted(course, run, int(inputs[frame]) if frame < len(inputs) else 0, 0)
        work += frame_work(run)
        if gap == FAULT or work > budget:
            return
        sequel.last_hit = frame if gap < 0 else sequel.last_hit
        sequel.last_shot = frame if state.fired else sequel.last_shot
        sequel.frames, sequel.aims = frame + 1, state.aim_frame <= frame
        # A run takes in the frame after the last shot, so that its recording shows that shot.
        if not state.fired and _is_at_rest(course, run):
            sequel.is_over = True
            return


@step
def _is_at_rest(course: Course, run: Run) -> bool:
    for index in range(run.flights[0].count):
        shot, bullet = run.shots[index], run.pool.bullets[index]
        list_shot(course, bullet, shot)
        if not bullet["finished"] or (shot.half and (shot.vx or shot.vy)):
            return False
    return True


@kernel
def fly_player(
    course: Course, run: Run, people: Table[Person], bodies: Table[Body], frames: int
) -> int:
    """Returns the frames survived."""
    status = run.flights["status"]  # type: ignore[index]
    for frame in range(frames):
        count = 0
        if will_look(people[0]):
            list_shots(course, run)
            count = show_bodies(run.flights, run.shots, bodies)
        command = react(people, status, bodies[:count], course.terrain)  # type: ignore[index,arg-type]
        if play_unlisted(course, run, command, 0) < 0:
            return frame
    return frames


@kernel
def stand_at_each(
    course: Course, start: Run, run: Run, frames: int, safe: NDArray[np.bool_]
) -> int:
    """Run the arena anew for a still ship at each point of a grid. Returns the work."""
    status, work = run.flights[0].status, 0
    setup = start.flights[0].status.setup
    across = _pitch(setup.min_x, setup.max_x, safe.shape[1])
    down = _pitch(setup.min_y, setup.max_y, safe.shape[0])
    for row in range(safe.shape[0]):
        for column in range(safe.shape[1]):
            restart(course, start, run)
            status.ship.x, status.ship.y = setup.min_x + column * across, setup.min_y + row * down
            alive = True
            while alive and status.frame < frames:
                alive = play_unlisted(course, run, 0, 0) >= 0
                work += frame_work(run)
            safe[row, column] = alive
    return work


@kernel
def count_touches(
    course: Course, run: Run, inputs: NDArray[np.uint8], touches: NDArray[np.int32]
) -> None:
    """For each point of a grid: in how many frames this run's bullets would hit a ship there."""
    flight = run.flights[0]
    setup, (rows, columns, _) = flight.status.setup, touches.shape
    across = _pitch(setup.min_x, setup.max_x, columns)
    down = _pitch(setup.min_y, setup.max_y, rows)
    for frame in range(1, len(inputs) + 1):
        if play_frame(course, run, int(inputs[frame - 1]), 0) == FAULT:
            return
        for index in range(flight.count):
            shot = run.shots[index]
            reach = shot.half + setup.half_width
            left, right = _under(shot.before_x, shot.x, reach, setup.min_x, across, columns)
            top, bottom = _under(shot.before_y, shot.y, reach, setup.min_y, down, rows)
            for row in range(top, bottom if shot.half else top):
                for column in range(left, right):
                    point = setup.min_x + column * across, setup.min_y + row * down
                    counted = touches[row, column, 1] == frame  # the latest that was
                    if not counted and shot_gap(setup, flight.shape, shot, point, point) < 0:
                        touches[row, column, 0] += 1
                        touches[row, column, 1] = frame


@step
def _pitch(low: int, high: int, points: int) -> int:
    return max((high - low) // max(points - 1, 1), 1)


@step
def _under(
    one: int, other: int, reach: int, origin: int, pitch: int, count: int
) -> tuple[int, int]:
    first = (min(one, other) - reach - origin) // pitch + 1
    return max(first, 0), min((max(one, other) + reach - origin) // pitch + 1, count)
