"""What the ship's bolts and its hull meet in one frame."""

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.bodies import find, is_part, is_pickup, on_screen, place
from pilotlab.shmup.rules.collision import box_gap
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import BUY, Body, Gun, Kind, Row, Ware
from pilotlab.shmup.rules.ship import pull_trigger
from pilotlab.shmup.rules.terrain import break_tiles, is_blocked
from pilotlab.shmup.world.state import Happening, Terms, World, admit, has_room, report

PICKUP_HALF = 6 * ONE


@routine
def resolve_bolts(world: World, terms: Terms, terrain: Table[Row], held: int) -> None:
    """Oldest first. A bolt ends at the top of the screen, in a wall, or in the oldest body hit."""
    setup, ship = world.status.setup, world.status.ship
    if pull_trigger(setup, ship, held) and has_room(world):
        place(world.bodies, world.progress.body_count, Kind.BOLT, ship.x, ship.y, setup.half_width)
        new = world.bodies[world.progress.body_count]
        new.top, new.bottom = -setup.bolt_half_height, setup.bolt_half_height
        new.vy, new.health = -setup.bolt_speed, ship.power
        admit(world)
    for index in range(world.progress.body_count):
        bolt = world.bodies[index]
        if bolt.kind != Kind.BOLT:
            continue
        map_y = bolt.y + world.status.camera.y
        if bolt.y < 0:
            world.gone[index] = True
        elif is_blocked(setup, terrain, bolt.x, map_y, setup.bolt_half_height):
            world.gone[index] = True
            broken = break_tiles(setup, terrain, bolt.x, map_y)
            if broken:
                report(world, Happening.TILES_BROKEN, 0, broken, bolt.x, bolt.y)
        else:
            world.gone[index] = _strike(world, terms, bolt)


@step
def _strike(world: World, terms: Terms, bolt: Body) -> bool:
    for index in range(world.progress.body_count):
        body = world.bodies[index]
        if body.health == 0 or body.kind == Kind.BOLT or world.gone[index]:
            continue
        if box_gap(body, bolt.x - body.x, bolt.y - body.y, bolt.right, bolt.bottom) < 0:
            if body.health > bolt.health:
                body.health -= bolt.health
            elif body.health > 0:
                _destroy(world, terms, index)
            return True
    return False


@routine
def _destroy(world: World, terms: Terms, index: int) -> None:
    """A destroyed link stays on, unseen, so that the links behind it keep their course."""
    body = world.bodies[index]
    world.status.ship.score += body.worth
    report(world, Happening.KILL, body.id, body.worth, body.x, body.y)
    if body.wave:
        world.progress.wave_left[body.wave] -= 1
        if world.progress.wave_left[body.wave] == 0:
            _drop_cash(world, terms, body)
    world.gone[index] = True
    for later in range(index + 1, world.progress.body_count):
        part = world.bodies[later]
        if is_part(part):
            parent = find(world.bodies, later, part.link)
            world.gone[later] |= parent < 0 or world.gone[parent] != 0
    if body.kind == Kind.LINK:
        world.gone[index] = False
        body.kind, body.damage, body.health, body.weapon.gun = Kind.LEADER, 0, 0, Gun.NONE


@step
def _drop_cash(world: World, terms: Terms, last: Body) -> None:
    report(world, Happening.WAVE_DESTROYED, last.id, last.wave, last.x, last.y)
    if has_room(world) and on_screen(world.status.setup, last.x, last.y):
        place(world.bodies, world.progress.body_count, Kind.CASH, last.x, last.y, PICKUP_HALF)
        cash = world.bodies[world.progress.body_count]
        cash.worth, cash.vy = terms.wave_cash, ONE
        admit(world)


@routine
def resolve_hull(world: World, terms: Terms, held: int) -> None:
    setup, ship = world.status.setup, world.status.ship
    ship.grace = max(ship.grace - 1, 0)
    for index in range(world.progress.body_count):
        body = world.bodies[index]
        gap = box_gap(body, ship.x - body.x, ship.y - body.y, setup.half_width, setup.half_height)
        if gap >= 0 or world.gone[index]:
            continue
        if body.damage > 0 and ship.grace == 0:
            take_hit(world, body.id, body.damage)
            world.gone[index] = body.health == 0 or body.kind == Kind.HOMER
        elif is_pickup(body):
            _collect(world, terms, body)
            world.gone[index] = True
        elif body.kind == Kind.SHOP:
            _buy(world, terms, held // BUY % len(terms.prices))


@step
def take_hit(world: World, body_id: int, damage: int) -> None:
    ship = world.status.ship
    ship.shield = max(ship.shield - damage, 0)
    ship.grace = world.status.setup.grace_frames
    world.progress.damage += damage
    report(world, Happening.HIT, body_id, damage, ship.x, ship.y)


@step
def _collect(world: World, terms: Terms, pickup: Body) -> None:
    ship = world.status.ship
    if pickup.kind == Kind.CASH:
        ship.cash += pickup.worth
        ship.score += pickup.worth
    elif pickup.kind == Kind.REPAIR:
        ship.shield = min(ship.shield + pickup.worth, world.status.setup.full_shield)
    else:
        ship.power = min(ship.power + pickup.worth, terms.max_power)
    world.progress.pickups += 1
    report(world, Happening.PICKUP, pickup.id, pickup.kind, pickup.x, pickup.y)


@step
def _buy(world: World, terms: Terms, ware: int) -> None:
    ship, price = world.status.ship, world.status.prices[ware]
    if not 0 < price <= ship.cash:
        return
    ship.cash -= price
    if ware == Ware.WEAPON:
        ship.power = min(ship.power + 1, terms.max_power)
    elif ware == Ware.ENGINE:
        ship.engine += 1
    else:
        ship.shield = world.status.setup.full_shield
    refit(world, terms)
    report(world, Happening.PURCHASE, 0, ware, ship.x, ship.y)


@routine
def refit(world: World, terms: Terms) -> None:
    """Bring the speeds, and the list of what is for sale, in line with the ship."""
    ship, prices = world.status.ship, world.status.prices
    ship.engine = min(ship.engine, terms.tiers - 1)
    ship.speed_x, ship.speed_y = terms.speeds_x[ship.engine], terms.speeds_y[ship.engine]
    weapon, engine, shield = Ware.WEAPON.value, Ware.ENGINE.value, Ware.SHIELD.value
    prices[weapon] = terms.prices[weapon] * (ship.power < terms.max_power)
    prices[engine] = terms.prices[engine] * (ship.engine + 1 < terms.tiers)
    prices[shield] = terms.prices[shield] * (ship.shield < world.status.setup.full_shield)
