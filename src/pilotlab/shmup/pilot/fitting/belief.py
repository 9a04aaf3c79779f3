"""The outside game that the planner plans in: what was told, with what was learned filled in."""

from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.struct_memory import clear, copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.attack.marks import UNTOLD_HEALTH
from pilotlab.shmup.pilot.attack.stalls import Stall
from pilotlab.shmup.pilot.decide import PlannerState
from pilotlab.shmup.pilot.fitting.gunnery import (
    Fragility,
    Gunnery,
    believe_gun,
    learn_fragility,
    learn_gun,
)
from pilotlab.shmup.pilot.fitting.handling import (
    Handling,
    Scrolling,
    believe_throttle,
    has_inertia,
    learn_handling,
    learn_throttle,
    track_speeds,
)
from pilotlab.shmup.pilot.fitting.probing import Probing, next_probe
from pilotlab.shmup.pilot.fitting.walls import draw_passage
from pilotlab.shmup.pilot.missions import NO_PROBE
from pilotlab.shmup.pilot.validation import Trial
from pilotlab.shmup.rules.fixed import ONE, clamp, times
from pilotlab.shmup.rules.handling import lag_frames
from pilotlab.shmup.rules.observation import (
    BOMB,
    DOWN,
    LEFT,
    MAX_INPUT_DELAY,
    RIGHT,
    UP,
    Body,
    Kind,
    Row,
    Status,
)
from pilotlab.shmup.rules.traits import (
    TOLD_INERTIA,
    TOLD_RELOAD,
    TOLD_THROTTLE,
    TOLD_VELOCITY,
    Detail,
    Traits,
)

_LONGEST_HORIZON = 80
_SPARE_FRAMES = 8  # in the horizon, beyond a sidestep
_BOMB_REST = 4  # frames, for the game to show what a bomb did


class Lore:
    """All that the planner has learned of an outside game. It is part of the snapshot."""

    run: int
    next_frame: int  # 0 before the first
    bomb_rest: int  # frames
    has_prey: int  # it has seen any
    calm_frames: int
    handling: Handling
    scrolling: Scrolling
    probing: Probing
    gunnery: Gunnery
    fragility: Fragility
    stall: Stall


@kernel
def fit_frame(
    states: Table[PlannerState],
    lores: Table[Lore],
    told: Table[Traits],
    details: Table[Detail],
    statuses: Table[Status],
    bodies: Table[Body],
    terrain: Table[Row],
) -> None:
    """The status and the bodies are copies, which it changes. `details` may be empty."""
    trial, lore, status = states[0].trial, lores[0], statuses[0]
    scene, settings = trial.scene, trial.scene.forecast.settings
    follows = (lore.run, lore.next_frame) == (status.run, status.frame) and status.frame > 0
    lore.run, lore.next_frame = status.run, status.frame + 1
    copy_into(trial.traits, told[0])
    scene.has_details = len(details) > 0
    for index in range(len(details)):
        copy_into(scene.details[index], details[index])
        scene.details[index].is_turned *= settings.shapes
        scene.details[index].wait *= settings.shapes

    trial.goal.probe, trial.unusable, scene.forecast.extra_frames = NO_PROBE, 0, 0
    if settings.motion:
        _fit_motion(trial, lore, status, terrain, follows and status.ship.grace == 0)
        scene.forecast.extra_frames = _extra_frames(trial, status, bodies)
    else:
        clear(trial.traits.inertia)
        clear(trial.traits.throttle)
    if settings.attack:
        _fit_gun(trial, lore, status, bodies)
        _fit_bombs(trial.traits, lore, status)
    else:
        clear(trial.traits.bombs)
    if settings.terrain:
        draw_passage(trial.passage, scene, trial.traits, status, bodies, terrain)


@step
def _fit_motion(
    trial: Trial, lore: Lore, status: Status, terrain: Table[Row], is_sound: bool
) -> None:
    traits, handling, ship = trial.traits, lore.handling, status.ship
    if not traits.told & TOLD_INERTIA:
        learn_handling(handling, traits, status, terrain, is_sound)
        response = handling.response
        if has_inertia(response.inertia):
            copy_into(traits.inertia, response.inertia)
        ship.speed_x = times(ship.speed_x, response.scales[0])
        ship.speed_y = times(ship.speed_y, response.scales[1])
        status.setup.slant = response.slant
    scroll_changed = status.camera.speed != lore.scrolling.speed
    if not traits.told & TOLD_THROTTLE:
        learn_throttle(lore.scrolling, traits, status, is_sound)
        believe_throttle(traits.throttle, lore.scrolling)
    is_sluggish = traits.inertia.ramp > 0 or (traits.vx == 0) != (traits.held & (LEFT | RIGHT) == 0)
    trial.goal.probe = next_probe(lore.probing, traits, status, is_sluggish, scroll_changed)

    track_speeds(handling, traits.inertia, traits, ship.speed_x, ship.speed_y)
    if traits.told & TOLD_VELOCITY:
        handling.speeds[0], handling.speeds[1] = traits.vx, traits.vy
    trial.start.vx = clamp(handling.speeds[0], -ship.speed_x, ship.speed_x)
    trial.start.vy = clamp(handling.speeds[1], -ship.speed_y, ship.speed_y)
    trial.unusable = (LEFT | RIGHT) * (ship.speed_x == 0)
    if ship.speed_y == 0 and not traits.throttle.fast and trial.goal.probe == NO_PROBE:
        trial.unusable |= UP | DOWN


@step
def _extra_frames(trial: Trial, status: Status, bodies: Table[Body]) -> int:
    """So that the horizon has room to step aside from the widest body, however slow the ship."""
    setup, widest, horizon = status.setup, 0, trial.scene.forecast.settings.horizon
    for index in range(len(bodies)):
        widest = max(
            widest, (bodies[index].right - bodies[index].left) * (bodies[index].damage > 0)
        )
    sidestep = min(widest // 2, setup.width // 4) + setup.half_width
    frames = sidestep // max(status.ship.speed_x, status.ship.speed_y, ONE // 16) + _SPARE_FRAMES
    wanted = max(frames, horizon) + lag_frames(trial.traits.inertia)
    return clamp(wanted, horizon, _LONGEST_HORIZON) - horizon


@step
def _fit_gun(trial: Trial, lore: Lore, status: Status, bodies: Table[Body]) -> None:
    traits, gunnery, setup, gun = trial.traits, lore.gunnery, status.setup, trial.hunt.gun
    learn_gun(gunnery, traits, status, bodies)
    copy_into(gun, traits.gun)
    believe_gun(gun, gunnery, traits.told, status)
    if gunnery.seen.barrels and not traits.told & TOLD_RELOAD:
        status.ship.reload = max(gun.reload_frames - gunnery.since, 0)
    if traits.gun.speed or gunnery.seen.barrels:
        setup.bolt_speed, setup.reload_frames = gun.speed, gun.reload_frames
        setup.bolt_half_height = gun.half_height
    health = learn_fragility(lore.fragility, gunnery, status, bodies)
    for index in range(len(bodies)):
        body = bodies[index]
        if body.health == 0 and body.kind == Kind.CORE:
            body.health = UNTOLD_HEALTH
        elif body.health == 0:
            is_enemy = body.kind == Kind.ENEMY and body.damage > 0
            body.health = 1 if body.worth else health * is_enemy


@step
def _fit_bombs(traits: Traits, lore: Lore, status: Status) -> None:
    """While one is on its way or at work, there is none to be had."""
    bombs = traits.bombs
    lore.bomb_rest = max(lore.bomb_rest - 1, 0)
    if traits.held & BOMB:
        lore.bomb_rest = bombs.wait + max(bombs.lasts - bombs.wait - _BOMB_REST, _BOMB_REST)
    pending = 0
    for frame in range(clamp(status.setup.input_delay, 0, MAX_INPUT_DELAY)):
        pending |= status.pending[frame]
    if lore.bomb_rest or pending & BOMB:
        bombs.stock = 0
