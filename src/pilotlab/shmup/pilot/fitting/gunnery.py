"""Learn a ship's gun from the shots that the game reports, and whether its enemies die of them."""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.structs import Table, Wide
from pilotlab.shmup.pilot.attack.marks import UNTOLD_HEALTH
from pilotlab.shmup.rules.bodies import find, on_screen
from pilotlab.shmup.rules.collision import box_gap
from pilotlab.shmup.rules.fixed import ONE, clamp
from pilotlab.shmup.rules.observation import FIRE, Body, Kind, Status
from pilotlab.shmup.rules.traits import (
    MAX_BARRELS,
    TOLD_BARRELS,
    TOLD_LENGTH,
    TOLD_WIDTH,
    ShipGun,
    Traits,
)

_MUZZLE = 48 * ONE  # a new shot further from the hull is not from its gun
_SPARE_VOLLEYS = 2  # a barrel may rest for so many, as barrels can take turns
_STEERING_PROOFS, _FRAGILITY_PROOFS = 3, 2
_SUSPECTS = 32
_TRIAL_FRAMES = 600
_GUESSED_SPEED, _GUESSED_RELOAD = 8 * ONE, 8


class Gunnery:
    seen: ShipGun
    volleys: int
    since: int  # frames since the last
    waited: int  # of those, the latest with the trigger held
    size: int  # shots in it
    most_flying: int  # volleys
    steering: int  # proofs
    newest_id: int
    newest_x: int
    fresh_count: int  # the shots that were new a frame ago
    fresh_ids: Annotated[Table[int], MAX_BARRELS]
    fresh_x: Annotated[Table[int], MAX_BARRELS]  # from the ship
    fresh_y: Annotated[Table[int], MAX_BARRELS]
    last_volley: Annotated[Table[int], MAX_BARRELS]  # of each barrel


class Fragility:
    """Of enemies whose health the game does not tell."""

    proofs: int  # below 0 once it has told any enemy's
    tried: int  # frames
    score: Wide
    count: int
    suspects: Annotated[Table[int], _SUSPECTS]  # ids of those about to be hit


@routine
def learn_gun(gunnery: Gunnery, traits: Traits, status: Status, bodies: Table[Body]) -> None:
    seen, ship, setup = gunnery.seen, status.ship, status.setup
    seen.barrels = clamp(seen.barrels, 0, MAX_BARRELS)
    _learn_barrels(gunnery, traits, status, bodies)
    _learn_steering(gunnery, traits, bodies)
    gunnery.fresh_count = flying = 0
    for index in range(len(bodies)):
        shot = bodies[index]
        if shot.kind != Kind.BOLT:
            continue
        flying += 1
        if shot.id <= gunnery.newest_id:
            continue
        gunnery.newest_id, gunnery.newest_x = shot.id, shot.x
        x, y, number = shot.x - ship.x, shot.y - ship.y, gunnery.fresh_count
        is_ours = max(abs(x) - setup.half_width, abs(y) - setup.half_height) < _MUZZLE
        if is_ours and number < MAX_BARRELS:
            gunnery.fresh_ids[number], gunnery.fresh_count = shot.id, number + 1
            gunnery.fresh_x[number], gunnery.fresh_y[number] = x, y
    _learn_rate(gunnery, traits, flying, ship.grace == 0)


@routine
def believe_gun(gun: ShipGun, gunnery: Gunnery, told: int, status: Status) -> None:
    """Fill in what the game has not told of its `gun`: as seen, or else by a modest guess."""
    seen, is_told = gunnery.seen, gun.speed > 0
    if not is_told:
        gun.speed = seen.speed if seen.barrels else _GUESSED_SPEED
        gun.reload_frames = seen.reload_frames if seen.reload_frames else _GUESSED_RELOAD
        gun.half_height, gun.barrels, gun.vy[0] = gun.speed // 2, 1, -gun.speed
    if not told & TOLD_WIDTH:
        gun.half_width = seen.half_width if seen.barrels else status.setup.half_width // 4
    if seen.barrels and not told & TOLD_LENGTH:
        gun.half_height = max(seen.half_height, seen.speed // 2)
    if seen.barrels and not told & TOLD_BARRELS:
        gun.barrels = seen.barrels
        for barrel in range(seen.barrels):
            gun.x[barrel], gun.y[barrel] = seen.x[barrel], seen.y[barrel]
            gun.vx[barrel], gun.vy[barrel] = seen.vx[barrel], seen.vy[barrel]
    gun.at_once = gun.at_once if gun.at_once else seen.at_once
    gun.steered = gun.steered != 0 or gunnery.steering >= _STEERING_PROOFS
    gun.barrels = clamp(gun.barrels, 1, MAX_BARRELS)


@routine
def learn_fragility(
    fragility: Fragility, gunnery: Gunnery, status: Status, bodies: Table[Body]
) -> int:
    """The health to take them to have. An armed ship tries shooting at them for a while.

    The proof is that they vanish as a shot comes or, where none is reported, as the score rises.
    """
    if not 0 <= fragility.proofs < _FRAGILITY_PROOFS:
        return int(fragility.proofs > 0)
    if gunnery.volleys or status.ship.score > fragility.score:
        for number in range(clamp(fragility.count, 0, _SUSPECTS)):
            fragility.proofs += find(bodies, len(bodies), fragility.suspects[number]) < 0
    fragility.score, fragility.count, has_any = status.ship.score, 0, False
    for index in range(len(bodies)):
        body = bodies[index]
        if body.kind != Kind.ENEMY or body.damage == 0:
            continue
        if body.health > 0:
            fragility.proofs = -1
            return 0
        has_any = True
        stays = on_screen(status.setup, body.x + 8 * body.vx, body.y + 8 * body.vy)
        if (
            stays
            and fragility.count < _SUSPECTS
            and (not gunnery.volleys or _is_shot_at(body, bodies))
        ):
            fragility.suspects[fragility.count] = body.id
            fragility.count += 1
    is_on_trial = status.setup.bolt_speed > 0 and fragility.tried < _TRIAL_FRAMES
    fragility.tried += is_on_trial and has_any
    return UNTOLD_HEALTH * is_on_trial


@step
def _is_shot_at(enemy: Body, bodies: Table[Body]) -> bool:
    for index in range(len(bodies)):
        shot = bodies[index]
        if shot.kind == Kind.BOLT:
            reach = abs(shot.vx - enemy.vx) + abs(shot.vy - enemy.vy) + ONE
            if box_gap(enemy, shot.x - enemy.x, shot.y - enemy.y, shot.right, shot.bottom) < reach:
                return True
    return False


@step
def _learn_barrels(gunnery: Gunnery, traits: Traits, status: Status, bodies: Table[Body]) -> None:
    """A frame after a volley, when its shots have shown their velocities."""
    seen, count, learned = gunnery.seen, clamp(gunnery.fresh_count, 0, MAX_BARRELS), False
    for number in range(count):
        index = find(bodies, len(bodies), gunnery.fresh_ids[number])
        if index < 0 or (bodies[index].vx == 0 and bodies[index].vy == 0):
            continue
        shot, x, learned = bodies[index], gunnery.fresh_x[number], True
        vx = 0 if shot.vx == traits.vx and count == 1 else shot.vx  # the ship's own move
        seen.speed = max(abs(vx), abs(shot.vy))
        seen.half_width, seen.half_height = shot.right, shot.bottom
        barrel = _barrel_of(gunnery, x, vx, shot.vy, 2 * status.ship.speed_x + ONE)
        if barrel == seen.barrels < MAX_BARRELS:
            seen.barrels, seen.x[barrel] = barrel + 1, x
        if barrel < MAX_BARRELS:
            seen.x[barrel], seen.y[barrel] = (seen.x[barrel] + x) // 2, gunnery.fresh_y[number]
            seen.vx[barrel], seen.vy[barrel] = vx, shot.vy
            gunnery.last_volley[barrel] = gunnery.volleys
    spare = 1 if max(seen.at_once, traits.gun.at_once) == 1 else _SPARE_VOLLEYS
    for barrel in range(seen.barrels - 1 if learned else -1, -1, -1):
        if gunnery.last_volley[barrel] <= gunnery.volleys - spare:
            last = seen.barrels = seen.barrels - 1
            seen.x[barrel], seen.y[barrel] = seen.x[last], seen.y[last]
            seen.vx[barrel], seen.vy[barrel] = seen.vx[last], seen.vy[last]
            gunnery.last_volley[barrel] = gunnery.last_volley[last]


@step
def _barrel_of(gunnery: Gunnery, x: int, vx: int, vy: int, within: int) -> int:
    """The nearest like it that this volley has not used yet; else the next number."""
    seen = gunnery.seen
    found = seen.barrels
    for barrel in range(seen.barrels):
        is_alike = 4 * (abs(seen.vx[barrel] - vx) + abs(seen.vy[barrel] - vy)) <= seen.speed
        is_unused = gunnery.last_volley[barrel] != gunnery.volleys
        if is_alike and is_unused and abs(seen.x[barrel] - x) < within:
            found, within = barrel, abs(seen.x[barrel] - x)
    return found


@step
def _learn_steering(gunnery: Gunnery, traits: Traits, bodies: Table[Body]) -> None:
    index = find(bodies, len(bodies), gunnery.newest_id)
    if index >= 0:
        move, gunnery.newest_x = bodies[index].x - gunnery.newest_x, bodies[index].x
        if abs(move - traits.vx) > ONE // 16:
            gunnery.steering = max(gunnery.steering - 2, -8)
        elif move:
            gunnery.steering = min(gunnery.steering + 1, 8)


@step
def _learn_rate(gunnery: Gunnery, traits: Traits, flying: int, is_sound: bool) -> None:
    """A gun that stays silent with its most volleys in flight has a limit on those."""
    seen = gunnery.seen
    gunnery.since += 1
    gunnery.waited = (gunnery.waited + (traits.held & FIRE != 0)) * is_sound
    gunnery.size = gunnery.fresh_count if gunnery.fresh_count else max(gunnery.size, 1)
    volleys = (flying + gunnery.size - 1) // gunnery.size
    gunnery.most_flying = max(gunnery.most_flying, volleys)
    reload = traits.gun.reload_frames if traits.gun.speed else seen.reload_frames
    if volleys > seen.at_once:
        seen.at_once = 0
    if gunnery.fresh_count:
        if gunnery.volleys:
            slower = seen.at_once == 0 and gunnery.waited >= gunnery.since
            least = seen.reload_frames + slower if seen.reload_frames else gunnery.since
            seen.reload_frames = min(gunnery.since, least)
        gunnery.volleys += 1
        gunnery.since = gunnery.waited = 0
    elif gunnery.volleys > 1 and gunnery.waited > reload + 2 and volleys == gunnery.most_flying:
        seen.at_once = volleys
