"""The feature `history`: foresee a body that has no script or link from how it has moved."""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import clear, copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.prediction.bounces import (
    Habit,
    Swing,
    fold,
    has_reversed,
    may_reverse,
    note_passage,
    note_reversal,
)
from pilotlab.shmup.pilot.prediction.laws import (
    STRAIGHT,
    Moves,
    add_move,
    choose_law,
    is_erratic,
    is_settled,
    law_in_force,
    mirror,
    roll_out,
)
from pilotlab.shmup.pilot.prediction.pursuit import (
    Chase,
    Chaser,
    frames_since_turn,
    is_pursuing,
    note_course,
)
from pilotlab.shmup.pilot.prediction.track import Track
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import MAX_BODIES, Body, Kind, Motion, Status

_NO_TRAIL = -1
_BREEDS = 32
_STEADY = ONE // 256  # a change of velocity that is only rounding
_SHARP = 2 * ONE
_UPSET_FRAMES = 8


class Trail:
    id: int
    breed: int
    x: int  # as last observed
    y: int
    vx: int
    vy: int
    leads: int  # its velocity is its next move, and not its last
    across: Swing
    down: Swing
    chaser: Chaser
    moves: Moves


class Breed:
    """Bodies of one kind and size, which shots all destroy or all do not."""

    key: int
    across: Habit
    down: Habit
    chase: Chase


class Breeds:
    run: int
    frame: int
    count: int
    known: Annotated[Table[Breed], _BREEDS]


class History:
    """`breeds`, and the trails in `order`, are part of the planner's snapshot."""

    breeds: Breeds
    is_wary: int  # an enemy has been turning, so that its track is a guess
    count: int
    order: Annotated[Table[int], MAX_BODIES]  # slots, by rising id
    slot_of: Annotated[Table[int], MAX_BODIES]  # by a body's index
    taken: Annotated[Table[int], MAX_BODIES]  # scratch
    trails: Annotated[Table[Trail], MAX_BODIES]


@routine
def remember(history: History, status: Status, bodies: Table[Body]) -> None:
    """After a gap the trails begin afresh, and the habits stay."""
    breeds = history.breeds
    if (breeds.run, breeds.frame + 1) != (status.run, status.frame):
        history.count = 0
    breeds.run, breeds.frame = status.run, status.frame
    _match(history, bodies)
    history.count = history.is_wary = spare = 0
    for index in range(len(bodies)):
        body = bodies[index]
        if not _has_trail(body):
            continue
        if history.slot_of[index] == _NO_TRAIL:
            while history.taken[spare]:
                spare += 1
            history.slot_of[index], history.taken[spare] = spare, True
            _begin(history.trails[spare], breeds, body)
        else:
            trail = history.trails[history.slot_of[index]]
            _extend(trail, breeds, status, body)
            history.is_wary |= (
                is_erratic(trail.moves) and body.damage > 0 and body.kind != Kind.BULLET
            )
        history.order[history.count] = history.slot_of[index]
        history.count += 1
    for number in range(history.count):
        history.taken[history.order[number]] = False


@step
def free_track(history: History, body: Body, index: int, last: int, track: Track) -> None:
    """Up to frame `last`, as if the camera stood still. With no history, a straight line."""
    x, y, vx, vy = body.x, body.y, body.vx, body.vy
    track.length = last + 1
    for frame in range(last + 1):
        track.x[frame], track.y[frame] = x + frame * vx, y + frame * vy
    if history.count and history.slot_of[index] != _NO_TRAIL:
        trail = history.trails[history.slot_of[index]]
        breed = _breed_of(history.breeds, trail)
        if law_in_force(trail.moves) != STRAIGHT:
            roll_out(trail.moves, 0, int(trail.leads != 0), last, track.x)
            roll_out(trail.moves, 1, int(trail.leads != 0), last, track.y)
        if may_reverse(trail.across, breed.across):
            fold(trail.across, breed.across, True, last, track.x)
        if may_reverse(trail.down, breed.down):
            fold(trail.down, breed.down, not body.rides, last, track.y)


@step
def pursues(history: History, index: int) -> bool:
    if history.count == 0 or history.slot_of[index] == _NO_TRAIL:
        return False
    trail = history.trails[history.slot_of[index]]
    return is_pursuing(_breed_of(history.breeds, trail).chase, trail.chaser)


@step
def copy_chase(history: History, index: int, out: Chase) -> None:
    """Of a body that pursues. The phase is then the frames since its last turn."""
    trail = history.trails[history.slot_of[index]]
    copy_into(out, _breed_of(history.breeds, trail).chase)
    out.phase = frames_since_turn(out, trail.chaser, trail.moves.count - (trail.leads != 0))


@step
def _breed_of(breeds: Breeds, trail: Trail) -> Breed:
    return breeds.known[trail.breed & (_BREEDS - 1)]


@step
def _has_trail(body: Body) -> bool:
    return body.motion == Motion.LINEAR and body.kind != Kind.BOLT


@step
def _match(history: History, bodies: Table[Body]) -> None:
    number = 0
    for index in range(len(bodies)):
        history.slot_of[index], body = _NO_TRAIL, bodies[index]
        if _has_trail(body):
            while number < history.count and history.trails[history.order[number]].id < body.id:
                number += 1
            if number < history.count and history.trails[history.order[number]].id == body.id:
                history.slot_of[index] = history.order[number]
                history.taken[history.order[number]] = True
                number += 1


@routine
def _begin(trail: Trail, breeds: Breeds, body: Body) -> None:
    clear(trail)
    trail.id, trail.x, trail.y, trail.vx, trail.vy = body.id, body.x, body.y, body.vx, body.vy
    width, height = (body.right - body.left) >> 18, (body.bottom - body.top) >> 18  # 4 pixels
    key = 1 + body.kind + 32 * (body.health > 0) + (((width & 1023) << 10 | height & 1023) << 6)
    for number in range(_BREEDS):
        if breeds.known[number].key == key:
            trail.breed = number
            return
    trail.breed = breeds.count & (_BREEDS - 1)
    breeds.count += 1
    clear(breeds.known[trail.breed])
    breeds.known[trail.breed].key = key


@step
def _extend(trail: Trail, breeds: Breeds, status: Status, body: Body) -> None:
    breed, moves, setup = _breed_of(breeds, trail), trail.moves, status.setup
    change = abs(body.vx - trail.vx) + abs(body.vy - trail.vy)
    if change > _STEADY:
        dx, dy, free = body.x - trail.x, body.y - trail.y, body.rides == 0
        if_last = abs(dx - body.vx) + abs(dy - body.vy) * free
        trail.leads = abs(dx - trail.vx) + abs(dy - trail.vy) * free < if_last
    if change > _STEADY or breed.chase.proofs > 0:
        before, now = (trail.vx + 0, trail.vy + 0), (body.vx + 0, body.vy + 0)
        to_ship = status.ship.x - trail.x, status.ship.y - trail.y
        note_course(breed.chase, trail.chaser, moves.count + 1, before, now, to_ship)
    bounced = False
    if has_reversed(trail.across, body.vx):
        place = body.x if trail.leads else trail.x
        note_reversal(trail.across, breed.across, place, body.right, setup.width)
        mirror(moves, 0)
        bounced = True
    if has_reversed(trail.down, body.vy):
        place, extent = body.y if trail.leads else trail.y, 0 if body.rides else setup.height
        note_reversal(trail.down, breed.down, place, body.bottom, extent)
        mirror(moves, 1)
        bounced = True
    note_passage(trail.across, breed.across, body.x, body.vx)
    note_passage(trail.down, breed.down, body.y, body.vy * (body.rides == 0))
    if change > _SHARP and not bounced and moves.count:
        moves.upset = _UPSET_FRAMES
    add_move(moves, body.vx, body.vy)
    if change > _STEADY or not is_settled(moves):
        choose_law(moves)
    trail.x, trail.y, trail.vx, trail.vy = body.x, body.y, body.vx, body.vy
