"""Enemies' BulletML patterns. Their bullets live in a pool, and each has a body in the world.

An emitter's `owner` is the id of its enemy, and any other bullet's the id of its own body.
"""

import numpy as np

from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.bulletml.interpreter import NOT_FOUND, advance, find_emitter, start_emitter
from pilotlab.shmup.bulletml.pool import Pool, Record, fixed, release_scripts
from pilotlab.shmup.bulletml.program import Program
from pilotlab.shmup.bulletml.script import SEEDED, Conditions
from pilotlab.shmup.rules.bodies import find, on_screen, place
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Kind
from pilotlab.shmup.world.state import BarrageTerms, World, admit

CROWD = 768  # with so many bodies no bullet enters, which leaves room for enemies and bolts


@kernel
def run_patterns(worlds: Table[World], program: Program, pool: Pool, terms: BarrageTerms) -> None:
    """Call it just before `play_frame`."""
    world, state = worlds[0], pool.state[0]
    _tend_emitters(world, program, pool, terms.rest_frames)
    for index in range(state["count"]):
        bullet: Record = pool.bullets[index]
        if find(world.bodies, world.progress.body_count, bullet.owner) < 0:
            _drop(pool, bullet)

    ship = world.status.ship
    aim, everywhere = (ship.x / ONE, ship.y / ONE), (-np.inf, -np.inf, np.inf, np.inf)
    conditions = Conditions(
        *aim, terms.rank, terms.speed_scale, *everywhere, world.progress.key, SEEDED
    )
    advance(program, pool, conditions)

    for index in range(world.progress.body_count):
        if world.bodies[index].kind == Kind.BULLET:
            world.bodies[index].life = 1  # it expires, unless its bullet is still there
    for index in range(state["count"]):
        bullet = pool.bullets[index]
        if index >= state["count"] - state["fired"]:
            _give_body(world, pool, bullet, terms)
        if not bullet.emitter and not bullet.vanished:
            _steer_body(world, bullet, terms.speed_scale)


@step
def _tend_emitters(world: World, program: Program, pool: Pool, rest_frames: int) -> None:
    """A pattern runs while its enemy is on the screen, and starts again after a rest."""
    kept = 0
    for number in range(world.gunner_count):
        gunner = world.gunners[number]
        index = find(world.bodies, world.progress.body_count, gunner.id)
        if index < 0:
            continue
        body, slot = world.bodies[index], find_emitter(pool, gunner.id)
        firing = body.kind != Kind.LEADER and on_screen(world.status.setup, body.x, body.y)
        if slot != NOT_FOUND:
            emitter: Record = pool.bullets[slot]
            emitter.x, emitter.y, gunner.rest = body.x / ONE, body.y / ONE, rest_frames
            if emitter.finished or not firing:
                _drop(pool, emitter)
        elif gunner.rest > 0:
            gunner.rest -= 1
        elif firing:
            start_emitter(program, pool, gunner.entry, body.x / ONE, body.y / ONE, gunner.id)
            gunner.rest = rest_frames
        copy_into(world.gunners[kept], gunner)
        kept += 1
    world.gunner_count = kept


@step
def _drop(pool: Pool, bullet: Record) -> None:
    """The next `advance` removes it."""
    release_scripts(pool, bullet)
    bullet.vanished = True


@step
def _give_body(world: World, pool: Pool, bullet: Record, terms: BarrageTerms) -> None:
    progress = world.progress
    if progress.body_count >= CROWD:
        _drop(pool, bullet)
        return
    place(world.bodies, progress.body_count, Kind.BULLET, 0, 0, terms.bullet_half)
    world.bodies[progress.body_count].damage, bullet.owner = terms.damage, progress.next_id
    admit(world)


@step
def _steer_body(world: World, bullet: Record, speed_scale: float) -> None:
    """So that the frame's straight move ends where the bullet is."""
    index = find(world.bodies, world.progress.body_count, bullet.owner)
    if index >= 0:
        body = world.bodies[index]
        body.vx, body.vy = fixed(bullet.vx * speed_scale), fixed(bullet.vy * speed_scale)
        body.x, body.y, body.life = fixed(bullet.x) - body.vx, fixed(bullet.y) - body.vy, 0
