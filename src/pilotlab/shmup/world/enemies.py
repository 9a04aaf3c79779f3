"""Everything but the ship, for one frame: entering, moving, firing and leaving."""

import numpy as np

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.streams import bits
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.bodies import (
    expires,
    find,
    fragment_count,
    is_part,
    joint_offset,
    launch,
    on_screen,
    release_fragment,
    steer_homer,
    tick_gun,
)
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Body, Gun, Kind, Motion
from pilotlab.shmup.rules.paths import Mode, advance
from pilotlab.shmup.world.state import Spawn, World, admit, has_room

_SHOT_MARGIN = 16 * ONE
_SCRIPT_MARGIN = 1024 * ONE  # a path may leave the screen and come back


@routine
def enter_spawns(world: World, spawns: Table[Spawn]) -> None:
    progress, camera = world.progress, world.status.camera
    while progress.next_spawn < len(spawns) and spawns[progress.next_spawn].camera_y >= camera.y:
        spawn = spawns[progress.next_spawn]
        progress.next_spawn += 1
        if not has_room(world):
            continue
        copy_into(world.bodies[progress.body_count], spawn.body)
        body = world.bodies[progress.body_count]
        body.link = progress.next_id - spawn.link_back if spawn.link_back else 0
        if body.rides:
            body.script.camera_anchor = spawn.camera_y
            body.y += spawn.camera_y - camera.y
        if body.wave:
            progress.wave_left[body.wave] += 1
        if spawn.pattern and world.gunner_count < len(world.gunners):
            gunner = world.gunners[world.gunner_count]
            gunner.id, gunner.entry, gunner.rest = progress.next_id, spawn.pattern - 1, 0
            world.gunner_count += 1
        admit(world)
    camera.stop = _next_stop(world, spawns)


@step
def _next_stop(world: World, spawns: Table[Spawn]) -> int:
    if has_core(world):
        return world.status.camera.furthest
    for index in range(world.progress.next_spawn, len(spawns)):
        if spawns[index].body.kind == Kind.CORE:
            return spawns[index].camera_y
    return 0


@step
def has_core(world: World) -> bool:
    cores = 0
    for index in range(world.progress.body_count):
        cores += world.bodies[index].kind == Kind.CORE
    return cores > 0


@routine
def move_bodies(world: World, scripts: Table[int], scroll: int) -> None:
    """In order of id, so that a parent has moved before its parts."""
    for index in range(world.progress.body_count):
        body = world.bodies[index]
        carried = scroll if body.rides else 0
        world.before_x[index], world.before_y[index] = body.x, body.y + carried
        body.age += 1
        world.gone[index] = expires(body)
        if body.motion == Motion.LINEAR or body.motion == Motion.HOMING:
            if body.motion == Motion.HOMING:
                steer_homer(body, world.status.ship)
            body.x += body.vx
            body.y += body.vy + carried
            continue
        if body.motion == Motion.SCRIPT:
            _run_script(world, body, scripts)
            world.gone[index] |= body.path.mode == Mode.ENDED
        else:
            _follow_link(world, index)
        body.vx, body.vy = body.x - world.before_x[index], body.y - world.before_y[index]


@step
def _run_script(world: World, body: Body, scripts: Table[int]) -> None:
    progress = world.progress
    progress.draws += 1
    draw = np.int64(bits(np.uint64(progress.key), np.uint64(progress.draws)) >> np.uint64(33))
    advance(body.path, body.script, scripts, int(draw))
    body.x, body.y = body.path.x + body.offset_x, body.path.y + body.offset_y
    if body.rides:
        body.y += body.script.camera_anchor - world.status.camera.y


@step
def _follow_link(world: World, index: int) -> None:
    body = world.bodies[index]
    ahead = find(world.bodies, index, body.link)
    if ahead < 0 or (is_part(body) and world.gone[ahead]):
        world.gone[index] = True
    elif body.motion == Motion.FOLLOW:
        body.x, body.y = world.before_x[ahead], world.before_y[ahead]
    else:
        if body.motion == Motion.JOINTED:
            body.offset_x, body.offset_y = joint_offset(body.joint, 1)
            body.joint.phase += body.joint.rate
        body.x = world.bodies[ahead].x + body.offset_x
        body.y = world.bodies[ahead].y + body.offset_y


@routine
def fire_guns(world: World) -> None:
    """Shells burst first. What is released stands at its source until the next frame."""
    progress, status = world.progress, world.status
    count = progress.body_count
    for index in range(count):
        shell = world.bodies[index]
        for number in range(fragment_count(shell) if world.gone[index] else 0):
            if has_room(world):
                release_fragment(world.bodies, progress.body_count, shell, number)
                admit(world)
    for index in range(count):
        body = world.bodies[index]
        if body.weapon.gun == Gun.NONE or world.gone[index]:
            continue
        body.weapon.counter, fires = tick_gun(body.weapon, body.weapon.counter)
        if fires and on_screen(status.setup, body.x, body.y) and has_room(world):
            launch(world.bodies, progress.body_count, body.weapon, body.x, body.y, status.ship)
            admit(world)


@routine
def remove_gone(world: World) -> None:
    kept = 0
    for index in range(world.progress.body_count):
        if not world.gone[index] and not _has_left(world, world.bodies[index]):
            if kept != index:
                copy_into(world.bodies[kept], world.bodies[index])
            world.gone[kept] = False
            kept += 1
    world.progress.body_count = kept


@step
def _has_left(world: World, body: Body) -> bool:
    """Bodies with a link go with it, a homer lives out its life, and a core never leaves."""
    setup = world.status.setup
    if body.link or body.motion == Motion.HOMING or body.kind == Kind.CORE:
        return False
    margin = _SCRIPT_MARGIN if body.motion == Motion.SCRIPT else _SHOT_MARGIN
    if body.x + body.right < -margin or body.x + body.left > setup.width + margin:
        return True
    if body.rides:  # it may be yet to scroll in, or come back as the camera reverses
        return body.y + body.top > setup.height + setup.reverse_limit + margin
    return body.y + body.bottom < -margin or body.y + body.top > setup.height + margin
