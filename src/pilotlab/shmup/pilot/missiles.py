"""What depends on the maneuver: homers, shells, and all that guns have yet to fire."""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.decision import FRAMES
from pilotlab.shmup.pilot.prediction.clearance import NOBODY, Query, hull_box
from pilotlab.shmup.pilot.prediction.field import is_missile
from pilotlab.shmup.pilot.prediction.forecast import Forecast
from pilotlab.shmup.pilot.prediction.history import copy_chase
from pilotlab.shmup.pilot.prediction.lanes import FAR, NO_GAP, Probe, gap_to, padded
from pilotlab.shmup.pilot.prediction.pursuit import Chase, steer_pursuer
from pilotlab.shmup.rules.bodies import (
    HOMING_PERIOD,
    fragment_count,
    frames_to_fire,
    launch,
    on_screen,
    release_fragment,
    steer_homer,
)
from pilotlab.shmup.rules.collision import hull_gap
from pilotlab.shmup.rules.fixed import wrap
from pilotlab.shmup.rules.observation import MAX_BODIES, Body, Gun, Motion, Setup, Ship, Weapon

_ROOM = MAX_BODIES + 16  # a little over, so that the columns do not share cache sets


class Arsenal:
    """The same for every maneuver."""

    observed_count: int
    observed: Annotated[Table[int], MAX_BODIES]  # indexes of bodies
    chases: Annotated[Table[Chase], MAX_BODIES]  # of those; a period of 0 where none was learned
    firing_counts: Annotated[Table[int], FRAMES]
    firings: Annotated[Table[Annotated[Table[int], _ROOM]], FRAMES]  # indexes of bodies


class Flight:
    """The missiles of the maneuver in hand. They fly straight until they are due to turn or end."""

    count: int
    next_due: int
    has_targets: int  # a bolt might hit one
    plain: int  # as for a HazardField
    left: Annotated[Table[int], _ROOM]  # FAR for one that is gone
    top: Annotated[Table[int], _ROOM]
    width: Annotated[Table[int], _ROOM]
    height: Annotated[Table[int], _ROOM]
    vx: Annotated[Table[int], _ROOM]
    vy: Annotated[Table[int], _ROOM]
    rides: Annotated[Table[int], _ROOM]  # all bits, or none
    due: Annotated[Table[int], _ROOM]
    as_of: Annotated[Table[int], _ROOM]  # the frame for which the missile's age and life hold
    missiles: Annotated[Table[Body], _ROOM]  # one yet to be fired has its source's id as its link


@routine
def survey(arsenal: Arsenal, forecast: Forecast, bodies: Table[Body]) -> None:
    """When a gun fires does not depend on the ship; only where it aims does."""
    arsenal.observed_count = 0
    for frame in range(forecast.span + 1):
        arsenal.firing_counts[frame] = 0
    for index in range(len(bodies)):
        if is_missile(bodies[index], forecast.tracks[index]):
            arsenal.chases[arsenal.observed_count].period = 0
            if forecast.tracks[index].pursues:
                copy_chase(forecast.history, index, arsenal.chases[arsenal.observed_count])
            arsenal.observed[arsenal.observed_count] = index
            arsenal.observed_count += 1
        elif bodies[index].weapon.gun != Gun.NONE and forecast.tracks[index].selected:
            _list_firings(arsenal, index, bodies[index].weapon, forecast.tracks[index].length)


@step
def _list_firings(arsenal: Arsenal, index: int, weapon: Weapon, end: int) -> None:
    counter = weapon.counter
    frame = wait = frames_to_fire(weapon, counter)
    while wait > 0 and frame < end:
        arsenal.firings[frame][arsenal.firing_counts[frame]] = index
        arsenal.firing_counts[frame] += 1
        counter += wait * weapon.rate - weapon.cycle
        wait = frames_to_fire(weapon, counter)
        frame += wait


@step
def take_off(flight: Flight, arsenal: Arsenal, setup: Setup, bodies: Table[Body]) -> None:
    flight.count, flight.next_due, flight.has_targets = 0, FRAMES, False
    flight.plain = not (setup.swept or setup.is_round)
    for number in range(arsenal.observed_count):
        copy_into(flight.missiles[number], bodies[arsenal.observed[number]])
        if arsenal.chases[number].period > 0:
            pursuer = flight.missiles[number]
            pursuer.motion, pursuer.age = Motion.HOMING, arsenal.chases[number].phase
        _admit(flight, 0, False)


@step
def fly_missiles(flight: Flight, arsenal: Arsenal, ship: Ship, frame: int, scroll: int) -> None:
    if frame >= flight.next_due:
        _attend(flight, arsenal, ship, frame)
    for number in range(padded(flight.count)):
        flight.left[number] += flight.vx[number]
        flight.top[number] += wrap(flight.vy[number] + (wrap(scroll) & flight.rides[number]))


@step
def fire_gun(
    flight: Flight, setup: Setup, gunner: Body, x: int, y: int, ship: Ship, frame: int
) -> None:
    if on_screen(setup, x, y) and flight.count < MAX_BODIES:
        launch(flight.missiles, flight.count, gunner.weapon, x, y, ship)
        flight.missiles[flight.count].link = gunner.id
        _admit(flight, frame, False)


@step
def missile_gap(flight: Flight, number: int, probe: Probe) -> int:
    left, top = flight.left[number], flight.top[number]
    return gap_to(left, top, flight.width[number], flight.height[number], probe)


@step
def least_missile_gap(flight: Flight, probe: Probe) -> int:
    least = wrap(NO_GAP)
    for number in range(padded(flight.count)):
        least = min(least, missile_gap(flight, number, probe))
    return least


@step
def nearest_missile(flight: Flight, setup: Setup, query: Query, least: int) -> tuple[int, int]:
    """The lesser of `least` and the gaps, and the number of a missile that is touched."""
    gap = least_missile_gap(flight, hull_box(setup, query, 0))
    if flight.count == 0 or (gap >= 0 and flight.plain):
        return min(gap, least), NOBODY
    return _nearest(flight, setup, query, least)


@step
def remove(flight: Flight, number: int) -> None:
    flight.left[number], flight.due[number] = FAR, FRAMES
    flight.width[number] = flight.vx[number] = 0


@routine
def _nearest(flight: Flight, setup: Setup, query: Query, least: int) -> tuple[int, int]:
    nearest = NOBODY
    for number in range(flight.count):
        missile = _located(flight, number)
        if missile.damage > 0 and flight.left[number] != FAR:
            before_x = query.before_x - missile.x + missile.vx
            before_y = query.before_y - missile.y + missile.vy
            x, y = query.x - missile.x, query.y - missile.y
            gap = hull_gap(setup, missile, x, y, before_x, before_y)
            if gap < least:
                least, nearest = gap, number
    return least, nearest


@routine
def _admit(flight: Flight, frame: int, before_move: bool) -> None:
    """Take up the missile after the last. It is to stand where it is at the end of `frame`."""
    number = flight.count
    for spare in range(number, padded(number + 1) if number == padded(number) else 0):
        remove(flight, spare)
    flight.count += 1
    missile = flight.missiles[number]
    flight.plain &= missile.damage > 0 and not missile.is_round
    flight.has_targets |= missile.health != 0
    flight.left[number] = missile.x + missile.left - missile.vx * before_move
    flight.top[number] = missile.y + missile.top - missile.vy * before_move
    flight.width[number] = missile.right - missile.left
    flight.height[number] = missile.bottom - missile.top
    flight.vx[number], flight.vy[number] = missile.vx, missile.vy
    flight.rides[number], flight.as_of[number] = -(missile.rides != 0), frame
    wait = 1 if missile.motion == Motion.HOMING else missile.life if missile.life > 0 else FRAMES
    flight.due[number] = frame + min(wait, FRAMES)
    flight.next_due = min(flight.next_due, flight.due[number])


@routine
def _attend(flight: Flight, arsenal: Arsenal, ship: Ship, frame: int) -> None:
    """Turn the homers and end the lives that are due, before the frame's move."""
    flight.next_due = FRAMES
    for number in range(flight.count):
        if flight.due[number] == frame:
            missile, passed = _located(flight, number), frame - flight.as_of[number]
            missile.age += passed
            flight.as_of[number], flight.due[number] = frame, FRAMES
            if missile.motion == Motion.HOMING:
                period = arsenal.chases[number].period if number < arsenal.observed_count else 0
                if period <= 0:
                    period = HOMING_PERIOD
                    steer_homer(missile, ship)
                elif missile.age % period == 0:
                    steer_pursuer(arsenal.chases[number], missile, ship)
                flight.vx[number], flight.vy[number] = missile.vx, missile.vy
                flight.due[number] = frame + period - missile.age % period
            if missile.life > passed:
                missile.life -= passed
                flight.due[number] = min(flight.due[number], frame + missile.life)
            elif missile.life > 0:
                _burst(flight, missile, frame)
                remove(flight, number)
        flight.next_due = min(flight.next_due, flight.due[number])


@step
def _burst(flight: Flight, shell: Body, frame: int) -> None:
    shell.x += shell.vx
    shell.y += shell.vy
    for number in range(min(fragment_count(shell), MAX_BODIES - flight.count)):
        release_fragment(flight.missiles, flight.count, shell, number)
        flight.missiles[flight.count].link = shell.id if shell.id else shell.link
        _admit(flight, frame, True)


@step
def _located(flight: Flight, number: int) -> Body:
    missile = flight.missiles[number]
    missile.x, missile.y = flight.left[number] - missile.left, flight.top[number] - missile.top
    return missile
