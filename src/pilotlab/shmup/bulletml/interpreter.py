"""Runs compiled patterns in a pool. Python and other kernels can both call these; none allocates.

A failure is a status in the pool, which `faults.check` turns into an error with file and line.
"""

from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.streams import bits, u64
from pilotlab.shmup.bulletml.pool import (
    NEVER,
    NONE,
    Pool,
    Record,
    Status,
    copy_records,
    new_bullet,
    new_script,
    release_scripts,
)
from pilotlab.shmup.bulletml.program import Op, Program
from pilotlab.shmup.bulletml.script import Conditions, run_script, set_velocity

NOT_FOUND = -1


@kernel
def start_emitter(program: Program, pool: Pool, entry: int, x: float, y: float, owner: int) -> int:
    """Add a still emitter that faces down and runs a pattern once, from the next `advance`.

    Returns its index, or NOT_FOUND if there is no such entry or the pool has failed. It stays,
    wherever it goes, until it vanishes or is removed; it is `finished` once the pattern is over.
    """
    state: Record = pool.state[0]
    if not 0 <= entry < len(program.entries) or state.status != Status.RUNNING:
        return NOT_FOUND
    first = end = program.entries[entry]
    if state.count >= len(pool.bullets):
        state.status, state.address = Status.TOO_MANY_BULLETS, first
        return NOT_FOUND
    emitter = new_bullet(pool, x, y, owner)
    emitter.emitter = True
    state.emitters_started += 1
    while program.code[end]["op"] != Op.END:
        end += 1
    for address in range(end - 1, first - 1, -1):
        draws = bits(bits(u64(state.emitters_started), u64(1)), u64(address - first))
        slot = new_script(pool, program.code[address]["target"], state.frame, draws)
        if slot == NONE:
            state.address = address
            return NOT_FOUND
        pool.scripts[slot]["next"] = emitter.script
        emitter.script, emitter.finished, emitter.wake_frame = slot, False, state.frame
    return int(state.count - 1)


@kernel
def find_emitter(pool: Pool, owner: int) -> int:
    """The index of an owner's oldest emitter, or NOT_FOUND."""
    for index in range(pool.state[0]["count"]):
        bullet: Record = pool.bullets[index]
        if bullet.emitter and bullet.owner == owner:
            return index
    return NOT_FOUND


@step
def _wake(program: Program, pool: Pool, bullet: Record, conditions: Conditions) -> None:
    wake_frame = NEVER
    slot = bullet.script
    while slot != NONE:
        script: Record = pool.scripts[slot]
        wake_frame = min(wake_frame, run_script(program.code, pool, bullet, script, conditions))
        slot = script.next
    set_velocity(pool.state[0], bullet)
    bullet.wake_frame = wake_frame
    if wake_frame == NEVER:
        release_scripts(pool, bullet)


@kernel
def advance(program: Program, pool: Pool, conditions: Conditions) -> int:
    """Run one frame, and return the pool's Status.

    Each bullet, oldest first, runs its scripts and then moves. Those that it fires start where
    it was, and first act in the next frame.
    """
    state: Record = pool.state[0]
    if state.status != Status.RUNNING:
        return int(state.status)
    frame, count, kept = state.frame, state.count, 0
    state.steps = 0
    for index in range(count):
        bullet: Record = pool.bullets[u64(index)]  # unsigned, to skip the test for a negative
        if bullet.wake_frame <= frame:
            _wake(program, pool, bullet, conditions)
        dx, dy = bullet.vx * conditions.speed_scale, bullet.vy * conditions.speed_scale
        x, y = bullet.x + dx, bullet.y + dy
        inside = (
            conditions.left <= x <= conditions.right and conditions.top <= y <= conditions.bottom
        )
        if bullet.vanished or not (inside or bullet.emitter):
            release_scripts(pool, bullet)
            continue
        if kept != index:
            copy_records(pool.bullets[u64(kept)], bullet, 1)
            bullet = pool.bullets[u64(kept)]
        bullet.x, bullet.y, bullet.dx, bullet.dy = x, y, dx, dy
        kept += 1
    state.fired = state.count - count
    if state.fired and kept != count:
        copy_records(pool.bullets[kept], pool.bullets[count], state.fired)
    state.count = kept + state.fired
    state.frame += 1
    return int(state.status)
