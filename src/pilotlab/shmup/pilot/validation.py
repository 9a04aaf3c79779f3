"""Fly one maneuver through the forecast, in the order of the game's own frame."""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import clear, copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.attack.marks import NO_MARK, is_doomed
from pilotlab.shmup.pilot.attack.shots import Hunt, begin_hunt, doubt_cost, end_hunt, shoot
from pilotlab.shmup.pilot.attack.stores import Stores, begin_refills, lacking_cost, refill
from pilotlab.shmup.pilot.combat import (
    Combat,
    add_bolt,
    begin_combat,
    body_in_the_way,
    end_combat,
    find_bolts,
    harm_body,
    harm_homer,
    homer_in_the_way,
    move_bolts,
    stops_in_terrain,
)
from pilotlab.shmup.pilot.costs import (
    CHANGE,
    TRAP,
    UNPROBED,
    WARINESS,
    ending_cost,
    goal_cost,
    harm_cost,
    nearness_cost,
    pace_cost,
    travel_cost,
)
from pilotlab.shmup.pilot.decision import CRUSH, FRAMES, Maneuver, Verdict
from pilotlab.shmup.pilot.missiles import (
    Arsenal,
    Flight,
    fire_gun,
    fly_missiles,
    nearest_missile,
    survey,
    take_off,
)
from pilotlab.shmup.pilot.missions import NO_PROBE, Goal
from pilotlab.shmup.pilot.navigation import Chart, detour_at
from pilotlab.shmup.pilot.passage import (
    TRAPPED,
    Passage,
    late_ending_cost,
    lateness_at,
    lateness_cost,
    tile_contact,
)
from pilotlab.shmup.pilot.prediction.clearance import (
    NOBODY,
    Query,
    Scene,
    clearance,
    remembered_clearance,
)
from pilotlab.shmup.pilot.prediction.field import lay_out
from pilotlab.shmup.rules.bodies import is_pickup
from pilotlab.shmup.rules.collision import box_gap
from pilotlab.shmup.rules.handling import Momentum, fly_with, stopping_distance
from pilotlab.shmup.rules.observation import (
    DOWN,
    FIRE,
    LEFT,
    MAX_BODIES,
    MAX_ROWS,
    RIGHT,
    UP,
    Body,
    Observation,
    Row,
    ScrollCamera,
    Setup,
    Ship,
)
from pilotlab.shmup.rules.ship import fly, is_crushed, pull_trigger
from pilotlab.shmup.rules.traits import KEEPS_SPEED, Traits

STEER = -1  # an input that validation replaces with the move toward the goal
NO_LIMIT = 2**62

_ANY_AGE = 2**32
_DIRECTIONS = LEFT | RIGHT | UP | DOWN


class Path:
    """The ship after each input."""

    x: Annotated[Table[int], FRAMES]
    y: Annotated[Table[int], FRAMES]


class Trial:
    """What is known of this frame, and the state of the maneuver in hand."""

    goal: Goal
    pickup_count: int
    ship: Ship
    camera: ScrollCamera
    query: Query
    fetched: int  # the goal's target has been collected
    path: Path
    pickups: Annotated[Table[int], MAX_BODIES]  # indexes of bodies
    collected: Annotated[Table[int], MAX_BODIES]
    terrain: Annotated[Table[Row], MAX_ROWS]  # as observed, but for what the maneuver breaks
    combat: Combat
    flight: Flight
    arsenal: Arsenal
    chart: Chart
    scene: Scene
    # Of an outside game, as believed. For ours they stay empty.
    traits: Traits
    unusable: int  # the directions that do nothing
    start: Momentum
    momentum: Momentum
    stores: Stores
    hunt: Hunt
    passage: Passage


@routine
def set_scene(trial: Trial, observation: Observation) -> None:
    """Once for each observation, after the forecast."""
    scene, bodies = trial.scene, observation.bodies
    scene.clearances.decision += 1
    lay_out(scene.field, scene.forecast, observation)
    scene.field.plain &= not scene.has_details
    survey(trial.arsenal, scene.forecast, bodies)
    find_bolts(trial.combat, bodies)
    trial.pickup_count = 0
    for index in range(len(bodies)):
        if is_pickup(bodies[index]) and scene.forecast.tracks[index].selected:
            trial.pickups[trial.pickup_count] = index
            trial.pickup_count += 1


@routine
def validate(
    trial: Trial, observation: Observation, maneuver: Maneuver, fighting: bool, limit: int
) -> None:
    """Fill in the verdict, or stop at a cost of `limit`. Only `fighting` destroys anything."""
    status, bodies = observation.status[0], observation.bodies
    setup, ship, camera, forecast = status.setup, trial.ship, trial.camera, trial.scene.forecast
    terrain = observation.terrain
    if fighting and (trial.chart.has_breakable or trial.passage.deadly_tiles):
        for row in range(len(terrain)):
            copy_into(trial.terrain[row], terrain[row])
        terrain = trial.terrain[: len(terrain)]  # type: ignore[index,assignment]
    verdict, inputs = maneuver.verdict, maneuver.inputs
    _begin(trial, observation, maneuver, fighting)

    walls: Table[Row] = terrain[: blocking_rows(trial, terrain)]  # type: ignore[index,assignment]
    hunting = fighting and trial.hunt.active != 0
    is_fitted = trial.traits.inertia.ramp != 0 or trial.traits.throttle.fast != 0
    changes = ~FIRE if hunting else -1

    frame, alive = 0, True
    while frame < forecast.span and alive and verdict.cost < limit:
        if inputs[frame] == STEER:
            holding = (status.frame + frame) % forecast.settings.hold_frames != 0 and frame > 0
            inputs[frame] = inputs[frame - 1] if holding else _steer(trial, setup, frame + 1)
        held = inputs[frame] = inputs[frame] & ~trial.unusable
        if frame > 0 and (held ^ inputs[frame - 1]) & changes:
            verdict.cost += CHANGE
        frame += 1

        if is_fitted:
            scroll = fly_with(trial.traits, trial.momentum, setup, ship, camera, walls, held)
        else:
            scroll = fly(setup, ship, camera, walls, held)
        _place_hull(trial.query, setup, ship, status.camera.y - camera.y - forecast.shifts[frame])
        trial.path.x[frame - 1], trial.path.y[frame - 1] = ship.x, ship.y
        fly_missiles(trial.flight, trial.arsenal, ship, frame, scroll)
        _fire_guns(trial, setup, bodies, frame)
        if hunting:
            inputs[frame - 1] = _hunt(trial, setup, bodies, terrain, frame, held, verdict)
        elif fighting:
            _fight(trial, setup, bodies, terrain, frame, held, verdict)
        _touch(trial, setup, bodies, frame, fighting, verdict)
        _collect(trial, setup, bodies, frame, verdict)
        verdict.cost += _place_cost(trial, setup, frame, ship.x, ship.y)
        if trial.stores.count or trial.passage.deadly_tiles or trial.traits.throttle.fast:
            _meet_ground(trial, setup, bodies, terrain, frame, verdict)
        if is_crushed(setup, ship):
            _note_harm(trial, CRUSH, ship.shield, frame, verdict)
        alive = ship.shield > 0

    forecast.work.simulated_frames += frame
    if alive:
        cost, verdict.stranded = ending_cost(trial.chart, setup, ship, camera)
        verdict.cost += cost
    _end_outside(trial, bodies, terrain, frame, hunting, maneuver)
    for later in range(frame, forecast.span if not alive else 0):
        trial.path.x[later], trial.path.y[later] = ship.x, ship.y
        if inputs[later] == STEER:
            inputs[later] = inputs[later - 1]
    verdict.verified = verdict.contact_frame == 0 and frame == forecast.span
    end_combat(trial.scene, bodies)


@step
def blocking_rows(trial: Trial, terrain: Table[Row]) -> int:
    """Of the terrain that stops the ship: none, where it kills."""
    return 0 if trial.passage.deadly_tiles else len(terrain)


@step
def _begin(trial: Trial, observation: Observation, maneuver: Maneuver, fighting: bool) -> None:
    status, query = observation.status[0], trial.query
    copy_into(trial.ship, status.ship)
    copy_into(trial.camera, status.camera)
    trial.ship.shield = max(status.ship.shield, 1)
    query.x, query.y, query.correction = status.ship.x, status.ship.y, 0
    trial.fetched = False
    for number in range(trial.pickup_count):
        trial.collected[number] = False
    clear(maneuver.verdict)
    maneuver.verdict.clearance = trial.scene.forecast.settings.comfort
    take_off(trial.flight, trial.arsenal, status.setup, observation.bodies)
    if fighting:
        begin_combat(trial.combat)
        begin_hunt(trial.hunt)
    copy_into(trial.momentum, trial.start)
    begin_refills(trial.stores)


@step
def _end_outside(
    trial: Trial,
    bodies: Table[Body],
    terrain: Table[Row],
    frame: int,
    hunting: bool,
    maneuver: Maneuver,
) -> None:
    verdict, ship, camera, scene = maneuver.verdict, trial.ship, trial.camera, trial.scene
    if hunting:
        shift = trial.query.correction
        end_hunt(trial.hunt, scene, bodies, terrain, ship, camera, frame, shift, verdict)
    lateness = lateness_at(trial.passage, ship.x, ship.y, camera.y, frame)
    verdict.stranded |= lateness >= TRAPPED
    verdict.cost += TRAP if lateness >= TRAPPED else late_ending_cost(lateness)
    verdict.cost += lacking_cost(trial.stores)
    if trial.goal.probe != NO_PROBE:
        first = maneuver.inputs[scene.forecast.delay] & _DIRECTIONS
        verdict.cost += UNPROBED * (first != trial.goal.probe)


@step
def _hunt(
    trial: Trial,
    setup: Setup,
    bodies: Table[Body],
    terrain: Table[Row],
    frame: int,
    held: int,
    verdict: Verdict,
) -> int:
    hunt, scene, ship, shift = trial.hunt, trial.scene, trial.ship, trial.query.correction
    held = shoot(hunt, scene, bodies, terrain, ship, trial.camera, frame, shift, held, verdict)
    comfort = scene.forecast.settings.comfort
    verdict.cost += doubt_cost(hunt, setup, bodies, ship, frame, shift, comfort)
    if hunt.prey != NO_MARK:
        prey = hunt.marks.all[hunt.prey]
        trial.fetched |= prey.gone_at > 0 if hunt.gun.steered else is_doomed(prey)
    return held


@routine
def _meet_ground(
    trial: Trial,
    setup: Setup,
    bodies: Table[Body],
    terrain: Table[Row],
    frame: int,
    verdict: Verdict,
) -> None:
    """An outside game's supplies, scroll and deadly tiles."""
    ship, camera = trial.ship, trial.camera
    refill(trial.stores, trial.scene, setup, bodies, frame, trial.query)
    if trial.traits.throttle.fast > 0:
        verdict.cost += pace_cost(trial.goal, camera.speed, trial.traits.throttle.fast)
    if trial.passage.deadly_tiles:
        touches, cost = tile_contact(trial.passage, setup, terrain, ship.x, ship.y + camera.y)
        verdict.cost += cost
        if touches and ship.shield > 0:
            _note_harm(trial, CRUSH, ship.shield, frame, verdict)


@step
def _place_hull(query: Query, setup: Setup, ship: Ship, correction: int) -> None:
    query.before_x, query.before_y, query.before_correction = query.x, query.y, query.correction
    query.x, query.y, query.correction = ship.x, ship.y, correction
    if not setup.swept:
        query.before_x, query.before_y, query.before_correction = ship.x, ship.y, correction


@step
def _place_cost(trial: Trial, setup: Setup, frame: int, x: int, y: int) -> int:
    away = travel_cost(trial.goal, x, y) if trial.fetched else goal_cost(trial.goal, frame, x, y)
    away += lateness_cost(lateness_at(trial.passage, x, y, trial.camera.y, frame))
    return away + detour_at(trial.chart, setup, x, y + trial.camera.y)


@step
def _steer(trial: Trial, setup: Setup, frame: int) -> int:
    ship = trial.ship
    if trial.goal.probe != NO_PROBE and frame == trial.scene.forecast.delay + 1:
        return trial.goal.probe | FIRE
    holds, inertia = trial.scene.forecast.settings.hold_frames, trial.traits.inertia
    x, reach = ship.x + 2 * ship.drift, ship.speed_x * holds
    x += stopping_distance(inertia, trial.momentum.vx, ship.speed_x)
    move, best = 0, _place_cost(trial, setup, frame, x, ship.y) - CHANGE // 8
    for side, toward in ((LEFT, -reach), (RIGHT, reach)):
        cost = _place_cost(trial, setup, frame, x + toward, ship.y)
        if cost < best:
            move, best = side, cost
    below = ship.y - (trial.goal.home_y if trial.fetched else trial.goal.y[frame])
    below += stopping_distance(inertia, trial.momentum.vy, ship.speed_y)
    throttle = trial.traits.throttle
    if throttle.fast and ship.speed_y == 0:
        lacking = trial.goal.pace - trial.camera.speed
        settles = throttle.cruise == trial.goal.pace != KEEPS_SPEED
        keeps = throttle.cruise == KEEPS_SPEED and abs(lacking) < throttle.gain
        if not (settles or keeps):
            move |= UP if lacking > 0 or trial.goal.pace == throttle.fast else DOWN
    elif abs(below) > ship.speed_y * holds:
        move |= UP if below > 0 else DOWN
    return move | FIRE


@step
def _fire_guns(trial: Trial, setup: Setup, bodies: Table[Body], frame: int) -> None:
    arsenal = trial.arsenal
    for firing in range(arsenal.firing_counts[frame]):
        index = arsenal.firings[frame][firing]
        if not trial.scene.destroyed[index]:
            track = trial.scene.forecast.tracks[index]
            y = track.y[frame] + trial.query.correction * track.rides
            fire_gun(trial.flight, setup, bodies[index], track.x[frame], y, trial.ship, frame)


@step
def _fight(
    trial: Trial,
    setup: Setup,
    bodies: Table[Body],
    terrain: Table[Row],
    frame: int,
    held: int,
    verdict: Verdict,
) -> None:
    combat, ship = trial.combat, trial.ship
    move_bolts(combat, setup)
    if pull_trigger(setup, ship, held):
        add_bolt(combat, ship.x, ship.y, ship.power)
    flying = 0
    for number in range(combat.count):
        bolt = combat.bolts[number]
        if stops_in_terrain(bolt, setup, terrain, trial.camera.y, verdict):
            verdict.cost += trial.goal.miss_cost
            continue
        index = body_in_the_way(trial.scene, setup, bolt, frame, trial.query)
        older_than = _ANY_AGE if index == NOBODY else bodies[index].id
        homer = homer_in_the_way(trial.flight, setup, bolt, older_than)
        if homer != NOBODY:
            harm_homer(trial.flight, homer, bolt.power, verdict)
        elif index != NOBODY:
            verdict.cost += trial.goal.miss_cost * (bodies[index].health < 0)
            harm_body(trial.scene, bodies, index, bolt.power, verdict)
        else:
            kept = combat.bolts[flying]
            kept.x, kept.y, kept.power = bolt.x, bolt.y, bolt.power
            flying += 1
    combat.count = flying


@step
def _touch(
    trial: Trial, setup: Setup, bodies: Table[Body], frame: int, fighting: bool, verdict: Verdict
) -> None:
    scene, query, ship = trial.scene, trial.query, trial.ship
    settings = scene.forecast.settings
    query.incoming, missile = nearest_missile(trial.flight, setup, query, settings.comfort)
    if settings.clearance and not fighting:
        least, index = remembered_clearance(scene, setup, bodies, frame, query)
    else:
        least, index = clearance(scene, setup, bodies, frame, query)
    weight = 1 + WARINESS * scene.forecast.history.is_wary
    verdict.cost += weight * nearness_cost(least, settings.comfort)
    if least < verdict.clearance:
        verdict.clearance, verdict.tightest_frame = least, frame
    ship.grace = max(ship.grace - 1, 0)
    if least < 0 and ship.grace == 0:
        body = bodies[index] if index != NOBODY else trial.flight.missiles[missile]
        _note_harm(trial, body.id if body.id else body.link, body.damage, frame, verdict)
        ship.grace = setup.grace_frames


@step
def _note_harm(trial: Trial, body_id: int, damage: int, frame: int, verdict: Verdict) -> None:
    trial.ship.shield -= damage
    verdict.damage += damage
    verdict.cost += harm_cost(damage, trial.ship.shield <= 0, frame, trial.scene.forecast.span)
    if verdict.contact_frame == 0:
        verdict.contact_frame, verdict.contact_id = frame, body_id


@step
def _collect(trial: Trial, setup: Setup, bodies: Table[Body], frame: int, verdict: Verdict) -> None:
    query = trial.query
    for number in range(trial.pickup_count):
        index = trial.pickups[number]
        track = trial.scene.forecast.tracks[index]
        if trial.collected[number] or frame >= track.length:
            continue
        x, y = query.x - track.x[frame], query.y - track.y[frame] - query.correction * track.rides
        if box_gap(bodies[index], x, y, setup.half_width, setup.half_height) < 0:
            trial.collected[number] = True
            trial.fetched |= index == trial.goal.target
            verdict.collected += 1
