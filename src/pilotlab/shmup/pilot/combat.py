"""The ship's bolts in the maneuver in hand, against terrain, bodies and homers."""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.decision import Verdict
from pilotlab.shmup.pilot.missiles import Flight, least_missile_gap, missile_gap, remove
from pilotlab.shmup.pilot.prediction.clearance import NOBODY, Query, Scene
from pilotlab.shmup.pilot.prediction.field import GROUPS, hide, least_gap, member_gap, show
from pilotlab.shmup.pilot.prediction.lanes import Probe
from pilotlab.shmup.rules.bodies import is_part
from pilotlab.shmup.rules.observation import MAX_BODIES, Body, Kind, Row, Setup
from pilotlab.shmup.rules.terrain import break_tiles, is_blocked

_MAX_BOLTS = 64


class Bolt:
    x: int
    y: int
    power: int


class Combat:
    observed_count: int
    count: int
    observed: Annotated[Table[Bolt], _MAX_BOLTS]
    bolts: Annotated[Table[Bolt], _MAX_BOLTS]  # oldest first


@step
def find_bolts(combat: Combat, bodies: Table[Body]) -> None:
    combat.observed_count = 0
    for index in range(len(bodies)):
        body = bodies[index]
        if body.kind == Kind.BOLT and combat.observed_count < _MAX_BOLTS:
            bolt = combat.observed[combat.observed_count]
            bolt.x, bolt.y, bolt.power = body.x, body.y, body.health
            combat.observed_count += 1


@step
def begin_combat(combat: Combat) -> None:
    combat.count = combat.observed_count
    for number in range(combat.count):
        copy_into(combat.bolts[number], combat.observed[number])


@step
def end_combat(scene: Scene, bodies: Table[Body]) -> None:
    """Undo all harm."""
    for number in range(scene.casualty_count):
        index = scene.casualties[number]
        scene.destroyed[index] = scene.wounds[index] = 0
        show(scene.field, index, bodies[index])
    scene.casualty_count = 0


@step
def add_bolt(combat: Combat, x: int, y: int, power: int) -> None:
    if combat.count < _MAX_BOLTS:
        bolt = combat.bolts[combat.count]
        bolt.x, bolt.y, bolt.power = x, y, power
        combat.count += 1


@step
def move_bolts(combat: Combat, setup: Setup) -> None:
    for number in range(combat.count):
        combat.bolts[number].y -= setup.bolt_speed


@step
def stops_in_terrain(
    bolt: Bolt, setup: Setup, terrain: Table[Row], camera_y: int, verdict: Verdict
) -> bool:
    if bolt.y < 0:
        return True
    if not is_blocked(setup, terrain, bolt.x, bolt.y + camera_y, setup.bolt_half_height):
        return False
    verdict.tiles_broken += break_tiles(setup, terrain, bolt.x, bolt.y + camera_y)
    return True


@step
def body_in_the_way(scene: Scene, setup: Setup, bolt: Bolt, frame: int, query: Query) -> int:
    """The index of the oldest independent body that a bolt hits."""
    field, oldest = scene.field, MAX_BODIES
    for group in range(GROUPS):
        probe, targets = _bolt_box(setup, bolt, query.correction * group), field.targets[group]
        if least_gap(field, frame, group, targets, probe) >= 0:
            continue
        for member in range(targets):
            index = field.members[group][member]
            if member_gap(field, frame, group, member, probe) < 0 and not scene.destroyed[index]:
                oldest = min(oldest, index)
    return oldest if oldest < MAX_BODIES else NOBODY


@step
def homer_in_the_way(flight: Flight, setup: Setup, bolt: Bolt, older_than: int) -> int:
    """The oldest one hit, if its id is below `older_than`. Those yet to be fired come last."""
    oldest, oldest_id = NOBODY, older_than
    probe = _bolt_box(setup, bolt, 0)
    if not flight.has_targets or least_missile_gap(flight, probe) >= 0:
        return NOBODY
    for number in range(flight.count):
        homer = flight.missiles[number]
        rank = homer.id if homer.id else 2**31
        if homer.health != 0 and rank < oldest_id and missile_gap(flight, number, probe) < 0:
            oldest, oldest_id = number, rank
    return oldest


@step
def harm_homer(flight: Flight, number: int, power: int, verdict: Verdict) -> None:
    homer = flight.missiles[number]
    if homer.health > power:
        homer.health -= power
    elif homer.health > 0:
        remove(flight, number)
        verdict.destroyed += 1


@routine
def harm_body(scene: Scene, bodies: Table[Body], index: int, power: int, verdict: Verdict) -> None:
    if bodies[index].health < 0 or power <= 0:
        return
    _note_casualty(scene, index)
    if bodies[index].health - scene.wounds[index] > power:
        scene.wounds[index] += power
        return
    verdict.destroyed += 1
    _destroy(scene, index)
    for later in range(index + 1, len(bodies) if scene.forecast.tracks[index].has_parts else 0):
        parent = scene.forecast.tracks[later].parent
        if parent >= 0 and is_part(bodies[later]) and scene.destroyed[parent]:
            _note_casualty(scene, later)
            _destroy(scene, later)


@step
def _note_casualty(scene: Scene, index: int) -> None:
    if scene.wounds[index] == 0 and not scene.destroyed[index]:
        scene.casualties[scene.casualty_count] = index
        scene.casualty_count += 1


@step
def _destroy(scene: Scene, index: int) -> None:
    scene.destroyed[index] = True
    hide(scene.field, index)


@step
def _bolt_box(setup: Setup, bolt: Bolt, correction: int) -> Probe:
    y, half_width, half_height = bolt.y - correction, setup.half_width, setup.bolt_half_height
    return bolt.x - half_width, y - half_height, bolt.x + half_width, y + half_height
