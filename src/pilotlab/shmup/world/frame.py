"""One frame of the game. The planner's validation follows the same order."""

from pilotlab.kernel.jit import kernel, routine, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.observation import Row
from pilotlab.shmup.rules.ship import fly, is_crushed
from pilotlab.shmup.world.contacts import refit, resolve_bolts, resolve_hull
from pilotlab.shmup.world.enemies import (
    enter_spawns,
    fire_guns,
    has_core,
    move_bodies,
    remove_gone,
)
from pilotlab.shmup.world.state import MAX_WAVES, CompiledLevel, Happening, Outcome, World, report


@kernel
def begin_level(worlds: Table[World], stage: CompiledLevel) -> None:
    _start_life(worlds[0], stage)


@kernel
def play_frame(
    worlds: Table[World], terrain: Table[Row], stage: CompiledLevel, command: int
) -> int:
    """Returns the Outcome."""
    world, terms = worlds[0], stage.terms[0]
    status, progress = world.status, world.progress
    world.event_count = 0
    status.frame += 1
    progress.level_frames += 1
    held, status.pending[0] = status.pending[0], command

    scroll = fly(status.setup, status.ship, status.camera, terrain, held)
    move_bodies(world, stage.scripts, scroll)
    fire_guns(world)
    resolve_bolts(world, terms, terrain, held)
    resolve_hull(world, terms, held)
    remove_gone(world)
    enter_spawns(world, stage.spawns)
    refit(world, terms)

    if status.ship.shield == 0 or is_crushed(status.setup, status.ship):
        _lose_life(world, terrain, stage)
    else:
        _pass_checkpoint(world, stage)
    progress.outcome = _outcome(world, stage)
    if progress.outcome != Outcome.PLAYING:
        report(world, Happening.LEVEL_END, 0, progress.outcome, status.ship.x, status.ship.y)
    return progress.outcome


@step
def _outcome(world: World, stage: CompiledLevel) -> int:
    if world.status.ship.lives == 0:
        return Outcome.GAME_OVER
    if world.status.camera.y <= 0 and not has_core(world):
        return Outcome.CLEARED
    if world.progress.level_frames >= stage.terms[0].frame_limit:
        return Outcome.TIME_UP
    return Outcome.PLAYING


@step
def _pass_checkpoint(world: World, stage: CompiledLevel) -> None:
    ship, ahead = world.status.ship, world.progress.checkpoint + 1
    if (
        ahead < len(stage.checkpoints)
        and stage.checkpoints[ahead].camera_y >= world.status.camera.y
    ):
        world.progress.checkpoint = ahead
        report(world, Happening.CHECKPOINT, 0, ahead, ship.x, ship.y)


@step
def _lose_life(world: World, terrain: Table[Row], stage: CompiledLevel) -> None:
    ship = world.status.ship
    how = Happening.SHOT_DOWN if ship.shield == 0 else Happening.CRUSHED
    report(world, how, 0, 1, ship.x, ship.y)
    ship.lives -= 1
    world.progress.lives_lost += 1
    if ship.lives > 0:
        for row in range(len(terrain)):
            copy_into(terrain[row], stage.terrain[row])
        _start_life(world, stage)


@routine
def _start_life(world: World, stage: CompiledLevel) -> None:
    """At the last checkpoint, with the waves from there on yet to come."""
    status, progress = world.status, world.progress
    ship, camera = status.ship, status.camera
    checkpoint = stage.checkpoints[progress.checkpoint]
    status.run += 1
    status.pending[0] = 0
    ship.x, ship.y, ship.shield = checkpoint.ship_x, checkpoint.ship_y, status.setup.full_shield
    ship.drift = ship.reload = ship.grace = 0
    camera.y = camera.furthest = checkpoint.camera_y
    camera.reserve = 0  # earned on new ground, so the camera never leaves the map
    for wave in range(MAX_WAVES + 1):
        progress.wave_left[wave] = 0
    progress.body_count = progress.next_spawn = world.gunner_count = 0
    while (
        progress.checkpoint > 0
        and progress.next_spawn < len(stage.spawns)
        and stage.spawns[progress.next_spawn].camera_y > camera.y
    ):
        progress.next_spawn += 1
    enter_spawns(world, stage.spawns)
    refit(world, stage.terms[0])
