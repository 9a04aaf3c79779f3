"""The gun of an outside game in the maneuver in hand: when it fires, and what that gains.

The search chooses only the moves. Fire is held where a shot would destroy something useful, or
where shots are scarce and this one would miss. A shot's fate is settled as it leaves, unless
steering, a throttle or terrain can still change it.
"""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.attack.marks import (
    CAREFULLY,
    LAST_FRAME,
    MAX_MARKS,
    NO_MARK,
    PAST_DOOMED,
    SPARED_ONLY,
    UNTIL_DOOM,
    Marks,
    Ray,
    last_frame_of,
    trace,
)
from pilotlab.shmup.pilot.combat import harm_body
from pilotlab.shmup.pilot.costs import nearness_cost
from pilotlab.shmup.pilot.decision import FRAMES, Verdict
from pilotlab.shmup.pilot.prediction.clearance import Scene
from pilotlab.shmup.rules.collision import box_gap
from pilotlab.shmup.rules.observation import FIRE, Body, Row, ScrollCamera, Setup, Ship
from pilotlab.shmup.rules.ship import pull_trigger
from pilotlab.shmup.rules.terrain import break_tiles, is_blocked
from pilotlab.shmup.rules.traits import ShipGun

MAX_SHOTS = 128
SLOW_RELOAD = 20  # frames; from here on a shot is too scarce to waste

_PATIENCE = 192  # frames, after which a prize would be worth nothing
_MOST_HITS = 8  # that a prize is shared among
_SECOND_SHOT = 2  # one that arrives with the first gains this part: it hits if that misses
_GHOST_CONTACT = 6_000


class Shot:
    x: int  # in the frame `fired`; from the ship, if it is steered
    y: int
    vx: int
    vy: int
    fired: int
    due: int  # the frame in which it meets its mark, or else its last
    last: int
    mark: int


class Volleys:
    count: int
    shots: Annotated[Table[Shot], MAX_SHOTS]


class Hunt:
    active: int  # else the gun is held down, as in our own game
    stepwise: int  # shots are flown frame by frame
    walled: int  # terrain stops them
    thrifty: int  # scarce ones are kept for prey
    wary: int  # so are all, as a stray one could meet a supply that is yet to appear
    sparing: int  # there is something to spare
    blind: int  # the game does not report them
    doubt_frames: int  # for which a destroyed enemy is still avoided, as the shot may miss
    prey: int  # the mark that the goal is set for
    prizes: int  # all that there is to gain
    gained: int
    gun: ShipGun
    shape: Setup  # with a shot's size, for the terrain
    observed: Volleys
    flying: Volleys
    fallen_count: int
    fallen: Annotated[Table[int], MAX_MARKS]
    marks: Marks
    claimed: Annotated[Table[int], MAX_MARKS]  # of each mark, with only the observed shots
    dooms: Annotated[Table[int], MAX_MARKS]


@step
def begin_hunt(hunt: Hunt) -> None:
    hunt.gained = hunt.fallen_count = 0
    hunt.flying.count = hunt.observed.count
    for number in range(hunt.observed.count):
        copy_into(hunt.flying.shots[number], hunt.observed.shots[number])
    for number in range(hunt.marks.count):
        mark = hunt.marks.all[number]
        mark.claimed, mark.doom, mark.gone_at = hunt.claimed[number], hunt.dooms[number], 0


@routine
def add_shot(hunt: Hunt, volleys: Volleys, ray: Ray, ship: Ship, frame: int, shift: int) -> None:
    """`shift` is a query's correction."""
    last = last_frame_of(hunt.gun, ray, frame, hunt.shape.width, hunt.shape.height)
    manner = PAST_DOOMED if hunt.stepwise or hunt.gun.at_once else UNTIL_DOOM
    mark, due = trace(hunt.marks, ray, frame, last, shift, manner)
    if volleys.count == MAX_SHOTS or not (mark != NO_MARK or hunt.stepwise or hunt.gun.at_once):
        return
    shot = volleys.shots[volleys.count]
    volleys.count += 1
    shot.x, shot.y, shot.vx, shot.vy = ray[0] - ship.x * hunt.gun.steered, ray[1], ray[2], ray[3]
    shot.fired, shot.due, shot.last, shot.mark = frame, due, last, mark
    if mark != NO_MARK:
        hunt.marks.all[mark].doom = due
    _claim(hunt, mark, ship.power)


@step
def barrel_ray(gun: ShipGun, barrel: int, x: int, y: int) -> Ray:
    return x + gun.x[barrel], y + gun.y[barrel], gun.vx[barrel] + 0, gun.vy[barrel] + 0


@routine
def shoot(
    hunt: Hunt,
    scene: Scene,
    bodies: Table[Body],
    terrain: Table[Row],
    ship: Ship,
    camera: ScrollCamera,
    frame: int,
    shift: int,
    held: int,
    verdict: Verdict,
) -> int:
    """Play a frame after the ship's move. Returns the input, with FIRE as it should be."""
    gun, flying, kept = hunt.gun, hunt.flying, 0
    for number in range(flying.count):
        shot = flying.shots[number]
        mark, has_ended = shot.mark, frame >= shot.due
        if hunt.stepwise:
            mark, has_ended = _step(hunt, shot, terrain, ship, camera.y, frame, shift, verdict)
        if not has_ended:
            copy_into(flying.shots[kept], shot)
            kept += 1
        elif mark != NO_MARK:
            _strike(hunt, scene, bodies, mark, ship.power, frame, verdict)
    flying.count = kept

    has_room = gun.at_once == 0 or kept <= (gun.at_once - 1) * gun.barrels
    if frame > scene.forecast.delay:
        # The next command is judged even so, as the gun may be ready sooner than foreseen.
        is_due = (has_room and ship.reload <= 1) or frame == scene.forecast.delay + 1
        fires = is_due and _is_worth_firing(hunt, terrain, ship, camera, frame, shift)
        held = held & ~FIRE | FIRE * fires
    if pull_trigger(hunt.shape, ship, held * has_room):
        for barrel in range(gun.barrels):
            add_shot(hunt, flying, barrel_ray(gun, barrel, ship.x, ship.y), ship, frame, shift)
    return held


@step
def doubt_cost(
    hunt: Hunt, setup: Setup, bodies: Table[Body], ship: Ship, frame: int, shift: int, comfort: int
) -> int:
    """Of flying where an enemy would be, had the shot at it missed."""
    cost = 0
    for number in range(hunt.fallen_count):
        mark = hunt.marks.all[hunt.fallen[number]]
        body = bodies[mark.index]
        if body.damage > 0 and frame < min(mark.gone_at + hunt.doubt_frames, mark.end):
            x = ship.x - mark.x[frame] + (body.left + body.right) // 2
            y = ship.y - mark.y[frame] - shift * mark.rides + (body.top + body.bottom) // 2
            gap = box_gap(body, x, y, setup.half_width, setup.half_height)
            cost += nearness_cost(gap, comfort) + _GHOST_CONTACT * (gap < 0)
    return cost


@routine
def end_hunt(
    hunt: Hunt,
    scene: Scene,
    bodies: Table[Body],
    terrain: Table[Row],
    ship: Ship,
    camera: ScrollCamera,
    frame: int,
    shift: int,
    verdict: Verdict,
) -> None:
    """Credit the shots still in flight, and charge for every prize that is left."""
    for number in range(hunt.flying.count):
        shot = hunt.flying.shots[number]
        mark, due = shot.mark, shot.due
        if hunt.stepwise:
            ray = _ray_at(hunt, shot, ship, frame)
            mark, due = trace(hunt.marks, ray, frame, shot.last, shift, CAREFULLY)
            if mark != NO_MARK and is_walled_off(hunt, terrain, camera, ray, due - frame):
                continue
        if mark != NO_MARK:
            _strike(hunt, scene, bodies, mark, ship.power, due, verdict)
    verdict.cost += max(hunt.prizes - hunt.gained, 0)


@routine
def is_walled_off(
    hunt: Hunt, terrain: Table[Row], camera: ScrollCamera, ray: Ray, frames: int
) -> bool:
    x, y, vx, vy = ray
    for frame in range(min(frames, FRAMES) if hunt.walled else 0):
        map_y = y + camera.y + frame * (vy - camera.speed)
        if is_blocked(hunt.shape, terrain, x + frame * vx, map_y, hunt.shape.bolt_half_height):
            return True
    return False


@step
def _is_worth_firing(
    hunt: Hunt, terrain: Table[Row], ship: Ship, camera: ScrollCamera, frame: int, shift: int
) -> bool:
    gun = hunt.gun
    is_last = gun.at_once > 0 and hunt.flying.count > (gun.at_once - 2) * gun.barrels
    is_scarce = hunt.thrifty != 0 and (is_last or gun.reload_frames >= SLOW_RELOAD)
    is_scarce |= hunt.wary != 0
    hits = not is_scarce
    for barrel in range(gun.barrels if is_scarce or hunt.sparing else 0):
        ray = barrel_ray(gun, barrel, ship.x, ship.y)
        last = last_frame_of(gun, ray, frame, hunt.shape.width, hunt.shape.height)
        manner = CAREFULLY + PAST_DOOMED
        if hunt.blind and not is_scarce:  # what covers a mark may be doomed already
            manner += SPARED_ONLY
        mark, due = trace(hunt.marks, ray, frame, last, shift, manner)
        if mark != NO_MARK and not is_walled_off(hunt, terrain, camera, ray, due - frame):
            if hunt.marks.all[mark].prize < 0:
                return False
            hits |= hunt.marks.all[mark].prize > 0
    return hits


@step
def _step(
    hunt: Hunt,
    shot: Shot,
    terrain: Table[Row],
    ship: Ship,
    camera_y: int,
    frame: int,
    shift: int,
    verdict: Verdict,
) -> tuple[int, bool]:
    """The mark that the shot hits in this frame, and whether it ends. A graze is not counted on."""
    ray, shape, mark = _ray_at(hunt, shot, ship, frame), hunt.shape, NO_MARK
    if hunt.walled and is_blocked(
        shape, terrain, ray[0], ray[1] + camera_y, shape.bolt_half_height
    ):
        verdict.tiles_broken += break_tiles(shape, terrain, ray[0], ray[1] + camera_y)
    elif frame <= shot.last:
        mark, _ = trace(hunt.marks, ray, frame, frame, shift, CAREFULLY)
        if mark == NO_MARK:
            return NO_MARK, False
    _claim(hunt, shot.mark, -ship.power)
    _claim(hunt, mark, ship.power)
    return mark, True


@step
def _ray_at(hunt: Hunt, shot: Shot, ship: Ship, frame: int) -> Ray:
    flown = frame - shot.fired
    x = shot.x + flown * shot.vx + ship.x * hunt.gun.steered
    return x, shot.y + flown * shot.vy, shot.vx + 0, shot.vy + 0


@step
def _claim(hunt: Hunt, mark: int, power: int) -> None:
    if mark != NO_MARK:
        hunt.marks.all[mark].claimed += power


@routine
def _strike(
    hunt: Hunt,
    scene: Scene,
    bodies: Table[Body],
    number: int,
    power: int,
    frame: int,
    verdict: Verdict,
) -> None:
    mark = hunt.marks.all[number]
    if mark.gone_at == frame and mark.prize > 0 and mark.health == 1:
        hunt.gained += mark.prize // _SECOND_SHOT
    if mark.gone_at or mark.health <= 0 or power <= 0:
        return
    if mark.prize < 0:
        verdict.cost -= mark.prize
    else:
        hits = min((mark.health - 1) // power + 1, _MOST_HITS)
        hunt.gained += mark.prize * (_PATIENCE - min(frame, LAST_FRAME)) // (_PATIENCE * hits)
    harm_body(scene, bodies, mark.index, power, verdict)
    if scene.destroyed[mark.index]:
        mark.gone_at, hunt.fallen[hunt.fallen_count] = max(frame, 1), number
        hunt.fallen_count += 1
