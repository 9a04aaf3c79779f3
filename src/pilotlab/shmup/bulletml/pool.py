"""Everything that changes while patterns run: bullets, their scripts, and the scripts' stacks.

Only the front of each array is in use, as far as `state` says, so copies and hashes cost what is
live and do not depend on the capacity. No record has padding.
"""

from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, step
from pilotlab.shmup.bulletml.program import MAX_TOP_ACTIONS, REGISTERS
from pilotlab.shmup.rules.fixed import ONE

MAX_BULLETS = 50_000  # a pool's capacity, unless it is given another
MAX_STACK_CELLS = 30_000  # for one script: one for each open reference, parameter and repeat
MAX_STEPS = 4_000_000  # instructions in one frame, for all scripts together
FAR_PX = 8192  # places are cut off here, so that their differences fit 16.16
CELLS_PER_BULLET = 16  # on average

NONE = 0  # no script or cell: slot 0 of both arrays is never given out
NEVER = 2**62  # a frame

Record: TypeAlias = Any  # one element of a record array, whose fields kernels read as attributes


class Status(IntEnum):
    RUNNING = 0
    TOO_MANY_BULLETS = 1
    TOO_MANY_STEPS = 2
    TOO_DEEP = 3
    OUT_OF_SCRIPT_MEMORY = 4
    DIVISION_BY_ZERO = 5
    NUMBER_TOO_LARGE = 6


STATE = np.dtype(
    [
        ("frame", "<i8"),  # the next to run
        ("count", "<i8"),  # live bullets, emitters included
        ("fired", "<i8"),  # by the last frame, which left them at the end of `bullets`, unmoved
        ("next_id", "<i8"),
        ("emitters_started", "<i8"),
        # The first frame in which the target's position affected a bullet's motion, or NEVER.
        ("aim_frame", "<i8"),
        # The first in which it was read at all, if only into a still bullet's direction.
        ("aim_read_frame", "<i8"),
        ("status", "<i8"),  # once it is not RUNNING, nothing advances
        ("address", "<i8"),  # of the instruction that failed, or else of the last that fired
        ("steps", "<i8"),  # in the last frame
        ("scripts_used", "<i8"),  # slots ever given out
        ("cells_used", "<i8"),
        ("free_script", "<i8"),  # the first of those given back
        ("free_cell", "<i8"),
    ]
)

BULLET = np.dtype(
    [
        ("x", "<f8"),
        ("y", "<f8"),
        ("dx", "<f8"),  # how far the last frame moved it; 0 if that frame fired it
        ("dy", "<f8"),
        ("vx", "<f8"),  # its velocity now, before the speed scale
        ("vy", "<f8"),
        ("wake_frame", "<i8"),  # when its scripts next have something to do
        ("id", "<i8"),  # from 1, never used again, ascending through `bullets`
        ("label", "<i4"),  # an index into Compiled.labels
        ("owner", "<i4"),  # the tag of the emitter that it descends from
        ("script", "<i4"),
        ("emitter", "?"),
        ("finished", "?"),  # it has no script left, and so flies straight on
        ("aimed", "?"),  # its direction depends on where the target was
        ("vanished", "?"),  # only within a frame
        ("direction_deg", "<f8"),
        ("speed", "<f8"),
        ("heading_x", "<f8"),  # the direction's unit vector
        ("heading_y", "<f8"),
        ("extra_x", "<f8"),  # the velocity that <accel> adds
        ("extra_y", "<f8"),
    ]
)

RAMP = np.dtype(
    [
        ("start_frame", "<i8"),
        ("end_frame", "<i8"),
        ("first", "<f8"),
        ("last", "<f8"),
        ("slope", "<f8"),
    ]
)

SCRIPT = np.dtype(
    [
        ("clock", "<i8"),  # the frame that its waits add up to
        ("draws", "<u8"),  # the counter of its own random stream
        ("shot_direction_deg", "<f8"),  # what `sequence` counts from
        ("shot_speed", "<f8"),
        ("address", "<i4"),
        ("next", "<i4"),  # the emitter's next top action, or the next free slot
        ("top_cell", "<i4"),
        ("depth", "<i4"),
        ("has_shot_direction", "?"),
        ("has_shot_speed", "?"),
        ("shot_aimed", "?"),
        ("turning", "?"),  # these four say which ramps are running
        ("throttling", "?"),
        ("drifting_x", "?"),
        ("drifting_y", "?"),
        ("acted", "?"),  # in this frame
        ("turn", RAMP),
        ("throttle", RAMP),
        ("drift_x", RAMP),
        ("drift_y", RAMP),
    ]
)

# Stacks are linked lists, so that one script can go deep while thousands hold a cell or two.
CELL = np.dtype([("value", "<f8"), ("below", "<i4"), ("return_address", "<i4")])


class Pool(NamedTuple):
    state: NDArray[np.void]  # one STATE
    bullets: NDArray[np.void]  # BULLET, oldest first; the first `count` are live
    scripts: NDArray[np.void]  # SCRIPT; slot 0 stays blank
    cells: NDArray[np.void]  # CELL
    registers: NDArray[np.float64]  # scratch, not state

    @property
    def live(self) -> NDArray[np.void]:
        """A view of the live bullets, for host code."""
        return self.bullets[: self.state["count"][0]]


def new_pool(capacity: int = MAX_BULLETS) -> Pool:
    """An empty pool at frame 0. Memory that no bullet reaches is never touched."""
    state = np.zeros(1, STATE)
    state["next_id"] = state["scripts_used"] = state["cells_used"] = 1
    state["aim_frame"] = state["aim_read_frame"] = NEVER
    return Pool(
        state,
        np.zeros(capacity, BULLET),
        np.zeros(1 + capacity + MAX_TOP_ACTIONS, SCRIPT),
        np.zeros(1 + capacity * CELLS_PER_BULLET + MAX_STACK_CELLS, CELL),
        np.zeros(REGISTERS),
    )


@intrinsic  # type: ignore[untyped-decorator]
def copy_records(_: Any, target: Any, source: Any, count: Any) -> Any:
    """Copy `count` records, given the first of each side. Numba would go byte by byte."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.raw_memmove(builder, *arguments, target.size)

    return types.void(target, target, types.intp), generate


@kernel
def copy_pool(source: Pool, target: Pool) -> bool:
    """Make `target` the same as `source`. False, with nothing changed, if it has no room."""
    state: Record = source.state[0]
    if (
        state.count > len(target.bullets)
        or state.scripts_used > len(target.scripts)
        or state.cells_used > len(target.cells)
    ):
        return False
    copy_records(target.bullets[0], source.bullets[0], state.count)
    copy_records(target.scripts[0], source.scripts[0], state.scripts_used)
    copy_records(target.cells[0], source.cells[0], state.cells_used)
    copy_records(target.state[0], state, 1)
    return True


@step
def push(pool: Pool, script: Record, value: float, return_address: int) -> None:
    state: Record = pool.state[0]
    slot = state.free_cell
    if script.depth >= MAX_STACK_CELLS:
        state.status = Status.TOO_DEEP
        return
    if slot != NONE:
        state.free_cell = pool.cells[slot]["below"]
    elif state.cells_used < len(pool.cells):
        slot = state.cells_used
        state.cells_used += 1
    else:
        state.status = Status.OUT_OF_SCRIPT_MEMORY
        return
    cell: Record = pool.cells[slot]
    cell.value = value
    cell.return_address = return_address
    cell.below = script.top_cell
    script.top_cell = slot
    script.depth += 1


@step
def pop(pool: Pool, script: Record) -> None:
    state: Record = pool.state[0]
    slot = script.top_cell
    cell: Record = pool.cells[slot]
    script.top_cell = cell.below
    script.depth -= 1
    cell.below = state.free_cell
    state.free_cell = slot


@step
def new_script(pool: Pool, address: int, clock: int, draws: np.uint64) -> int:
    """The slot of a script that starts at `address` in frame `clock`, or NONE."""
    state: Record = pool.state[0]
    slot: int = state.free_script
    if slot != NONE:
        state.free_script = pool.scripts[slot]["next"]
    elif state.scripts_used < len(pool.scripts):
        slot = state.scripts_used
        state.scripts_used += 1
    else:
        state.status = Status.OUT_OF_SCRIPT_MEMORY
        return NONE
    script: Record = pool.scripts[slot]
    copy_records(script, pool.scripts[NONE], 1)
    script.address = address
    script.clock = clock
    script.draws = draws
    return slot


@step
def release_scripts(pool: Pool, bullet: Record) -> None:
    state: Record = pool.state[0]
    while bullet.script != NONE:
        slot = bullet.script
        script: Record = pool.scripts[slot]
        while script.depth > 0:
            pop(pool, script)
        bullet.script = script.next
        script.next = state.free_script
        state.free_script = slot
    bullet.finished = True
    bullet.wake_frame = NEVER


@step
def new_bullet(pool: Pool, x: float, y: float, owner: int) -> Record:
    """Append a still bullet with no script. The caller has checked that there is room."""
    state: Record = pool.state[0]
    bullet: Record = pool.bullets[state.count]
    bullet.x, bullet.y, bullet.owner = x, y, owner
    bullet.dx = bullet.dy = bullet.vx = bullet.vy = bullet.extra_x = bullet.extra_y = 0.0
    bullet.direction_deg, bullet.heading_x, bullet.heading_y, bullet.speed = 180.0, 0.0, 1.0, 0.0
    bullet.emitter = bullet.aimed = bullet.vanished = False
    bullet.label, bullet.script, bullet.finished, bullet.wake_frame = 0, NONE, True, NEVER
    bullet.id = state.next_id
    state.next_id += 1
    state.count += 1
    return bullet


@step
def fixed(pixels: float) -> int:
    """A bullet's place or velocity, as a game in 16.16 fixed point takes it."""
    return round(ONE * (pixels if abs(pixels) < FAR_PX else FAR_PX if pixels > 0 else -FAR_PX))
