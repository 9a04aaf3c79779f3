"""One frame of an arena. The bullets aim at where the ship was, and both then move at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, routine, step
from pilotlab.kernel.streams import u64
from pilotlab.kernel.struct_memory import clear, copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.bulletml.interpreter import NOT_FOUND, advance, start_emitter
from pilotlab.shmup.bulletml.pool import FAR_PX, Pool, Record, copy_records, fixed, release_scripts
from pilotlab.shmup.bulletml.program import Program
from pilotlab.shmup.bulletml.script import Conditions
from pilotlab.shmup.rules.collision import hull_gap
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import MAX_BODIES, Body, Kind, Row, Setup, Status
from pilotlab.shmup.rules.ship import fly

NOBODY = -1
FAULT = -(2**40)  # in place of a gap: the pattern broke a limit

_EMITTER_HALF = 8 * ONE


class Shot:
    """A bullet as it moved in one frame, in 16.16 pixels."""

    id: int
    x: int
    y: int
    before_x: int
    before_y: int
    vx: int  # as a pilot sees it
    vy: int
    half: int  # 0 for a harmless one
    is_emitter: int


class Flight:
    status: Status
    count: int  # of shots
    nearest: int  # the index of the shot that gave the last gap, or NOBODY
    culled: int  # bullets that passed the margin with script left
    shape: Body  # a bullet's, whose size is scratch


class Course(NamedTuple):
    """What never changes in an arena."""

    program: Program
    conditions: Conditions  # its bounds are the field
    margin_px: float  # round the field, in which bullets live on
    repeat_frames: int  # in which the emitter's script starts again when it ends
    halves: NDArray[np.int32]  # by label
    log: Table[Shot]  # by frame, then id
    log_starts: NDArray[np.int64]  # for each frame and the end; empty where a pattern runs
    terrain: Table[Row]  # none


class Run(NamedTuple):
    flights: Table[Flight]  # one
    pool: Pool
    shots: Table[Shot]  # they follow from the pool, or from the frame


@kernel
def play_frame(course: Course, run: Run, held: int, comfort: int) -> int:
    """Returns the least gap in it, up to `comfort`. Below zero is a hit, or FAULT."""
    gap = play_unlisted(course, run, held, comfort)
    if gap != FAULT and len(course.log_starts) == 0:
        list_shots(course, run)
    return gap


@routine
def play_unlisted(course: Course, run: Run, held: int, comfort: int) -> int:
    """The same in half the time, but the shots are stale until `list_shots`."""
    flight, is_log = run.flights[0], len(course.log_starts) > 0
    setup, ship = flight.status.setup, flight.status.ship
    from_x, from_y = ship.x, ship.y
    flight.status.frame += 1
    if is_log:
        list_shots(course, run)
    elif _run_pattern(course, run.pool, flight):
        flight.count = run.pool.state[0]["count"]
    else:
        return FAULT
    fly(setup, ship, flight.status.camera, course.terrain, held)

    least, flight.nearest = comfort, NOBODY
    left, right = min(from_x, ship.x), max(from_x, ship.x)
    top, bottom = min(from_y, ship.y), max(from_y, ship.y)
    x_px, y_px, moved = ship.x / ONE, ship.y / ONE, max(right - left, bottom - top)
    for index in range(flight.count):
        shot, within = run.shots[index], setup.half_width + max(least, 0)
        if not is_log:
            bullet: Record = run.pool.bullets[u64(index)]
            if _is_beyond(bullet, x_px, y_px, moved + within + course.halves[bullet.label]):
                continue
            list_shot(course, bullet, shot)
        if crosses(shot, left - within, top - within, right + within, bottom + within):
            gap = shot_gap(setup, flight.shape, shot, (from_x, from_y), (ship.x, ship.y))
            if gap < least:
                least, flight.nearest = gap, index
    return least


@step
def _is_beyond(bullet: Record, x_px: float, y_px: float, reach: int) -> bool:
    """Whether its shot's whole move is surely farther from a place in the field."""
    across, down = abs(bullet.x - x_px) - abs(bullet.dx), abs(bullet.y - y_px) - abs(bullet.dy)
    reach_px = reach / ONE + 1
    # A shot's place is cut off at FAR_PX, so it may be nearer than its bullet.
    return bool(((across > reach_px) | (down > reach_px)) & (reach_px < FAR_PX / 2))


@step
def crosses(shot: Shot, left: int, top: int, right: int, bottom: int) -> bool:
    """Whether it is harmful, and the box around its move meets another."""
    return (
        (shot.half > 0)
        & (min(shot.x, shot.before_x) - shot.half <= right)
        & (max(shot.x, shot.before_x) + shot.half >= left)
        & (min(shot.y, shot.before_y) - shot.half <= bottom)
        & (max(shot.y, shot.before_y) + shot.half >= top)
    )


@step
def shot_gap(
    setup: Setup, shape: Body, shot: Shot, start: tuple[int, int], end: tuple[int, int]
) -> int:
    """To a ship that flew from `start` to `end` meanwhile."""
    resize(shape, shot.half)
    before_x, before_y = start[0] - shot.before_x, start[1] - shot.before_y
    return hull_gap(setup, shape, end[0] - shot.x, end[1] - shot.y, before_x, before_y)


@step
def resize(body: Body, half: int) -> None:
    body.left, body.top, body.right, body.bottom = -half, -half, half, half


@routine
def _run_pattern(course: Course, pool: Pool, flight: Flight) -> bool:
    """A bullet that leaves goes only as the next frame begins: its last move can hit."""
    state: Record = pool.state[0]
    field, kept = course.conditions, 0
    for index in range(state.count):
        bullet: Record = pool.bullets[index]
        inside = field.left <= bullet.x <= field.right and field.top <= bullet.y <= field.bottom
        is_new = index >= state.count - state.fired
        if inside or bullet.emitter or is_new or _lives_on(course, flight.status.setup, bullet):
            if kept != index:
                copy_records(pool.bullets[kept], bullet, 1)
            kept += 1
        else:
            flight.culled += not bullet.finished
            release_scripts(pool, bullet)
    state.count = kept
    ship = flight.status.ship
    aim, motion = (ship.x / ONE, ship.y / ONE), (field.rank, field.speed_scale)
    everywhere = (-np.inf, -np.inf, np.inf, np.inf)
    conditions = Conditions(*aim, *motion, *everywhere, field.seed, field.fixed_rand)
    if advance(course.program, pool, conditions) == 0 and state.frame < course.repeat_frames:
        _start_again(course.program, pool)
    return bool(state.status == 0)


@step
def _start_again(program: Program, pool: Pool) -> None:
    """An emitter whose script has ended takes over that of a new one, and keeps its own motion."""
    state: Record = pool.state[0]
    emitter: Record = pool.bullets[0]  # the oldest, until it vanishes
    if not (state.count and emitter.emitter and emitter.finished):
        return
    if start_emitter(program, pool, 0, 0.0, 0.0, 0) != NOT_FOUND:
        state.count -= 1
        new: Record = pool.bullets[state.count]
        emitter.script, emitter.wake_frame, emitter.finished = new.script, new.wake_frame, False


@step
def _lives_on(course: Course, setup: Setup, bullet: Record) -> bool:
    """Outside the field. One that flies straight away goes as soon as it cannot touch the ship."""
    field, margin = course.conditions, course.margin_px
    reach = (course.halves[bullet.label] + max(setup.half_width - setup.min_x, 0)) / ONE
    across = max(field.left - bullet.x, bullet.x - field.right)
    down = max(field.top - bullet.y, bullet.y - field.bottom)
    leaves = (across > reach and bullet.x * bullet.vx >= 0) or (
        down > reach and bullet.y * bullet.vy >= 0
    )
    return bool(max(across, down) <= margin and not (bullet.finished and leaves))


@kernel
def list_shots(course: Course, run: Run) -> None:
    flight = run.flights[0]
    if len(course.log_starts):
        frame = min(flight.status.frame, len(course.log_starts) - 1)
        first = course.log_starts[max(frame - 1, 0)]
        flight.count = course.log_starts[frame] - first
        for index in range(flight.count):
            copy_into(run.shots[index], course.log[first + index])
        return
    flight.count = run.pool.state[0]["count"]
    for index in range(flight.count):
        list_shot(course, run.pool.bullets[index], run.shots[index])


@step
def list_shot(course: Course, bullet: Record, shot: Shot) -> None:
    scale = course.conditions.speed_scale
    shot.id, shot.x, shot.y = bullet.id, fixed(bullet.x), fixed(bullet.y)
    shot.before_x, shot.before_y = fixed(bullet.x - bullet.dx), fixed(bullet.y - bullet.dy)
    shot.vx, shot.vy = fixed(bullet.vx * scale), fixed(bullet.vy * scale)
    shot.half = 0 if bullet.emitter else course.halves[bullet.label]
    shot.is_emitter = bullet.emitter


@kernel
def show_bodies(flights: Table[Flight], shots: Table[Shot], bodies: Table[Body]) -> int:
    """Returns how many it wrote: all, or else the nearest that an observation has room for."""
    flight = flights[0]
    low, within = 0, 4 * FAR_PX * ONE
    while flight.count > MAX_BODIES and within - low > ONE:
        middle, inside = (low + within) // 2, 0
        for index in range(flight.count):
            inside += _distance(flight, shots[index]) <= middle
        low, within = (middle, within) if inside <= MAX_BODIES else (low, middle)
    spare = MAX_BODIES  # for those in the last pixel, once all that are nearer have their places
    for index in range(flight.count if low else 0):
        spare -= _distance(flight, shots[index]) <= low
    count = 0
    for index in range(flight.count):
        shot = shots[index]
        if not low or _distance(flight, shot) > low:
            if spare == 0 or _distance(flight, shot) > within:
                continue
            spare -= 1
        body = bodies[count]
        clear(body)
        body.id, body.x, body.y, body.vx, body.vy = shot.id, shot.x, shot.y, shot.vx, shot.vy
        body.kind = Kind.ENEMY if shot.is_emitter else Kind.BULLET
        body.is_round, body.damage = flight.shape.is_round, shot.half > 0
        resize(body, _EMITTER_HALF if shot.is_emitter else shot.half)
        count += 1
    return count


@step
def _distance(flight: Flight, shot: Shot) -> int:
    ship = flight.status.ship
    return max(abs(shot.x - ship.x), abs(shot.y - ship.y))
