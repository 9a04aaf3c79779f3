"""For each observation: what is prey, what is needed, and what the shots in flight will hit."""

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.attack.marks import LAST_FRAME, MAX_MARKS, Mark
from pilotlab.shmup.pilot.attack.shots import Hunt, add_shot
from pilotlab.shmup.pilot.attack.stores import MAX_STORES, Stores
from pilotlab.shmup.pilot.prediction.clearance import Scene
from pilotlab.shmup.pilot.prediction.forecast import Forecast
from pilotlab.shmup.pilot.prediction.history import free_track
from pilotlab.shmup.rules.bodies import is_pickup
from pilotlab.shmup.rules.collision import box_gap
from pilotlab.shmup.rules.fixed import ONE, clamp
from pilotlab.shmup.rules.observation import Body, Kind, Motion, Status
from pilotlab.shmup.rules.traits import Resource, ShipGun

_PRIZE = 8_000  # for the prey that is worth most; the least gets half
_BOSS_PRIZE = 4 * _PRIZE
_SPARED, _NEEDED = -3 * _PRIZE, -60_000
_TANK_PRICE = 100_000  # with enough; it rises to five times that
_FULL = ONE * 31 // 32
_SPARING_GAP = 2 * ONE
_USUAL, _LEISURE, _LAST_CHANCE = 100, 12, 380  # urgencies
_LONG_STAY = 108  # frames


@routine
def list_stores(
    stores: Stores, scene: Scene, resource: Resource, status: Status, bodies: Table[Body]
) -> None:
    """A supply that the ship is over stays needed until the tank is full."""
    setup, ship = status.setup, status.ship
    stores.count, stores.lacking_now = 0, ONE - resource.level
    shortage = max(resource.enough - resource.level, 0)
    stores.price = _TANK_PRICE + 4 * _TANK_PRICE * shortage // max(resource.enough, 1)
    for index in range(len(bodies) if scene.has_details and resource.level < _FULL else 0):
        body = bodies[index]
        if scene.details[index].refill <= 0 or not scene.forecast.tracks[index].selected:
            continue
        gap = box_gap(body, ship.x - body.x, ship.y - body.y, setup.half_width, setup.half_height)
        if (shortage or gap < 0) and stores.count < MAX_STORES:
            stores.indexes[stores.count] = index
            stores.count += 1


@routine
def list_marks(
    hunt: Hunt, stores: Stores, forecast: Forecast, status: Status, bodies: Table[Body]
) -> None:
    marks, best = hunt.marks, 1
    marks.count = hunt.prizes = hunt.sparing = 0
    for index in range(len(bodies)):
        best = max(best, bodies[index].worth)
    for spared in (True, False):  # first, in case there is no room for all
        for index in range(len(bodies)):
            body = bodies[index]
            if body.health == 0 or not forecast.tracks[index].selected:
                continue
            prize = _NEEDED if _is_needed(stores, index) else _prize(body, best)
            if (prize < 0) == spared and marks.count < MAX_MARKS:
                mark = marks.all[marks.count]
                marks.count += 1
                mark.index, mark.prize, mark.health = index, prize * (body.health > 0), body.health
                mark.claimed = mark.gone_at = 0
                _foresee(mark, forecast, status, body)
                _measure(mark, hunt.gun, status, body)
                hunt.sparing |= mark.prize < 0
    most = 1
    for number in range(marks.count):
        if marks.all[number].prize > 0:
            most = max(most, _urgency(marks.all[number], status))
    for number in range(marks.count):
        mark = marks.all[number]
        if mark.prize > 0:
            is_boss = bodies[mark.index].kind == Kind.CORE
            urgency = max(_urgency(mark, status), _USUAL * is_boss)
            mark.prize = mark.prize * urgency // (_USUAL if is_boss else min(most, _USUAL))
            hunt.prizes += mark.prize * (1 + is_boss)


@routine
def list_shots(hunt: Hunt, status: Status, bodies: Table[Body]) -> None:
    """A new shot may not have shown its velocity yet. It is taken to be the next barrel's."""
    gun, barrel = hunt.gun, 0
    hunt.observed.count = 0
    for index in range(len(bodies)):
        body = bodies[index]
        if body.kind == Kind.BOLT:
            vx, vy = body.vx * (gun.steered == 0), body.vy + 0
            if body.vx == 0 and body.vy == 0:
                vx, vy, barrel = gun.vx[barrel], gun.vy[barrel], (barrel + 1) % gun.barrels
            add_shot(hunt, hunt.observed, (body.x + 0, body.y + 0, vx, vy), status.ship, 0, 0)
    for number in range(hunt.marks.count):
        mark = hunt.marks.all[number]
        hunt.claimed[number], hunt.dooms[number] = mark.claimed, mark.doom
    copy_into(hunt.flying, hunt.observed)


@step
def _urgency(mark: Mark, status: Status) -> int:
    """Prey that will soon be past the ship, or gone, comes before what can be shot later."""
    lowest = status.setup.max_y if status.ship.speed_y else status.ship.y
    stay = 0
    while stay < min(mark.end, _LONG_STAY) and mark.y[stay] < lowest:
        stay += 1
    return _LEISURE + _LAST_CHANCE * (_LONG_STAY - stay) ** 2 // _LONG_STAY**2


@step
def _is_needed(stores: Stores, index: int) -> bool:
    found = False
    for number in range(stores.count):
        found |= stores.indexes[number] == index
    return found


@step
def _prize(body: Body, best: int) -> int:
    if body.worth < 0 or is_pickup(body) or (body.kind == Kind.SUPPLY and body.worth == 0):
        return _SPARED
    if body.kind == Kind.CORE:
        return _BOSS_PRIZE
    if body.worth == 0 and body.damage == 0:
        return 0
    if body.worth == 0 and body.kind == Kind.BULLET:
        return _PRIZE // 8
    return _PRIZE * (best + (body.worth if best > 1 else 1)) // (2 * best)


@step
def _foresee(mark: Mark, forecast: Forecast, status: Status, body: Body) -> None:
    """Past the forecast's span, a body with a script or a link flies straight on."""
    track, scroll = forecast.tracks[mark.index], 0
    mark.rides, mark.end = track.rides, track.length
    if track.length > forecast.span:
        mark.end = min(body.life, LAST_FRAME + 1) if body.life > 0 else LAST_FRAME + 1
    if body.motion == Motion.LINEAR:
        track, scroll = forecast.head, status.camera.speed * mark.rides
        free_track(forecast.history, body, mark.index, LAST_FRAME, track)
    last = track.length - 1
    before = max(last - 1, 0)
    vx, vy = track.x[last] - track.x[before], track.y[last] - track.y[before]
    dx, dy = (body.left + body.right) // 2, (body.top + body.bottom) // 2
    for frame in range(mark.end):
        known = min(frame, last)
        mark.x[frame] = track.x[known] + (frame - known) * vx + dx
        mark.y[frame] = track.y[known] + (frame - known) * vy + dy + frame * scroll


@step
def _measure(mark: Mark, gun: ShipGun, status: Status, body: Body) -> None:
    mark.half_width = (body.right - body.left) // 2 + gun.half_width
    mark.half_height = (body.bottom - body.top) // 2 + gun.half_height
    mark.min_x = mark.max_x = mark.x[0]
    mark.climb = 0
    for frame in range(1, mark.end):
        mark.min_x, mark.max_x = min(mark.min_x, mark.x[frame]), max(mark.max_x, mark.x[frame])
        mark.climb = max(mark.climb, abs(mark.y[frame] - mark.y[frame - 1]))
    doubt = mark.half_width // 2 if mark.min_x < mark.max_x else mark.half_width // 4
    most = max(mark.half_width - status.ship.speed_x * 3 // 4, 0)  # or no step might land there
    mark.inset = -_SPARING_GAP if mark.prize < 0 else clamp(doubt, 0, most) * (mark.prize > 0)
