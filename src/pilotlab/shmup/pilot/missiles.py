"""What depends on the maneuver: homers, shells, and all that guns have yet to fire."""

from typing import Annotated

from pilotlab.core.jit import routine, step
from pilotlab.core.struct_memory import copy_into
from pilotlab.core.structs import Table
from pilotlab.shmup.pilot.decision import FRAMES
from pilotlab.shmup.pilot.prediction.clearance import NOBODY, Query
from pilotlab.shmup.pilot.prediction.field import is_missile
from pilotlab.shmup.pilot.prediction.forecast import Forecast
from pilotlab.shmup.rules.bodies import (
    expires,
    fragment_count,
    launch,
    on_screen,
    release_fragment,
    steer_homer,
    tick_gun,
)
from pilotlab.shmup.rules.collision import hull_gap
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import MAX_BODIES, Body, Gun, Kind, Motion, Setup, Ship

_MAX_FIRINGS = FRAMES * MAX_BODIES
_OUT_OF_PLAY = 32 * ONE


class Arsenal:
    """The same for every maneuver."""

    observed_count: int
    observed: Annotated[Table[int], MAX_BODIES]  # indexes of bodies
    gunners: Annotated[Table[int], MAX_BODIES]
    counters: Annotated[Table[int], MAX_BODIES]
    firings_end: Annotated[Table[int], FRAMES]
    firings: Annotated[Table[int], _MAX_FIRINGS]  # indexes of bodies, frame after frame


class Flight:
    """The missiles of the maneuver in hand. One yet to be fired has its source's id as its link."""

    count: int
    missiles: Annotated[Table[Body], MAX_BODIES]


@routine
def survey(arsenal: Arsenal, forecast: Forecast, bodies: Table[Body]) -> None:
    """When a gun fires does not depend on the ship; only where it aims does."""
    arsenal.observed_count = gunners = firings = 0
    for index in range(len(bodies)):
        if is_missile(bodies[index]):
            arsenal.observed[arsenal.observed_count] = index
            arsenal.observed_count += 1
        elif bodies[index].weapon.gun != Gun.NONE and forecast.tracks[index].selected:
            arsenal.gunners[gunners] = index
            arsenal.counters[gunners] = bodies[index].weapon.counter
            gunners += 1
    for frame in range(1, forecast.span + 1):
        for gunner in range(gunners):
            index = arsenal.gunners[gunner]
            counter, fires = tick_gun(bodies[index].weapon, arsenal.counters[gunner])
            arsenal.counters[gunner] = counter
            if fires and frame < forecast.tracks[index].length:
                arsenal.firings[firings] = index
                firings += 1
        arsenal.firings_end[frame] = firings


@step
def take_off(flight: Flight, arsenal: Arsenal, bodies: Table[Body]) -> None:
    flight.count = arsenal.observed_count
    for number in range(flight.count):
        copy_into(flight.missiles[number], bodies[arsenal.observed[number]])


@step
def fly_missiles(flight: Flight, setup: Setup, ship: Ship, scroll: int) -> None:
    """Last to first, so that those added or moved on the way are not flown twice."""
    for number in range(flight.count - 1, -1, -1):
        missile = flight.missiles[number]
        missile.age += 1
        if missile.motion == Motion.HOMING:
            steer_homer(missile, ship)
        missile.x += missile.vx
        missile.y += missile.vy + (scroll if missile.rides else 0)
        if expires(missile):
            _burst(flight, missile)
            remove(flight, number)
        elif missile.kind != Kind.SHELL and missile.motion != Motion.HOMING:
            inside_x = -_OUT_OF_PLAY < missile.x < setup.width + _OUT_OF_PLAY
            if not (inside_x and -_OUT_OF_PLAY < missile.y < setup.height + _OUT_OF_PLAY):
                remove(flight, number)


@step
def fire_gun(flight: Flight, setup: Setup, gunner: Body, x: int, y: int, ship: Ship) -> None:
    if on_screen(setup, x, y) and flight.count < MAX_BODIES:
        launch(flight.missiles, flight.count, gunner.weapon, x, y, ship)
        flight.missiles[flight.count].link = gunner.id
        flight.count += 1


@step
def nearest_missile(flight: Flight, setup: Setup, query: Query, least: int) -> tuple[int, int]:
    nearest = NOBODY
    for number in range(flight.count):
        missile = flight.missiles[number]
        x, y = query.x - missile.x, query.y - missile.y
        moved = missile.age > 0
        before_x = query.before_x - missile.x + missile.vx * moved
        before_y = query.before_y - missile.y + missile.vy * moved
        gap = hull_gap(setup, missile, x, y, before_x, before_y)
        if gap < least and missile.damage > 0:
            least, nearest = gap, number
    return least, nearest


@step
def remove(flight: Flight, number: int) -> None:
    flight.count -= 1
    if number != flight.count:
        copy_into(flight.missiles[number], flight.missiles[flight.count])


@step
def _burst(flight: Flight, shell: Body) -> None:
    for number in range(min(fragment_count(shell), MAX_BODIES - flight.count)):
        release_fragment(flight.missiles, flight.count, shell, number)
        flight.missiles[flight.count].link = shell.id if shell.id else shell.link
        flight.count += 1
