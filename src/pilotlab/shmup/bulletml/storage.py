"""A pool as bytes, for hashes and checkpoints."""

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.shmup.bulletml.compiler import Compiled
from pilotlab.shmup.bulletml.pool import (
    MAX_BULLETS,
    MAX_STACK_CELLS,
    NONE,
    STATE,
    Pool,
    Status,
    new_pool,
)


def pool_to_bytes(pool: Pool) -> bytes:
    """The same history gives the same bytes, on any machine and whatever the capacity."""
    return b"".join(part.tobytes() for part in _used_parts(pool))


def pool_from_bytes(data: bytes, compiled: Compiled, capacity: int = MAX_BULLETS) -> Pool:
    """The pool that was saved while it ran these patterns. Damaged bytes are an InputError."""
    pool = new_pool(capacity)
    if len(data) >= STATE.itemsize:
        pool.state[:] = np.frombuffer(data, STATE, 1)
        parts = _used_parts(pool)
        if sum(part.nbytes for part in parts) == len(data):
            offset = 0
            for part in parts:
                part[:] = np.frombuffer(data, part.dtype, len(part), offset)
                offset += part.nbytes
            if _is_safe(pool, compiled):
                return pool
    raise InputError("the saved bullets are damaged, or belong to other patterns")


def _used_parts(pool: Pool) -> list[NDArray[np.void]]:
    state = pool.state[0]
    scripts, cells = pool.scripts[: state["scripts_used"]], pool.cells[: state["cells_used"]]
    return [pool.state, pool.live, scripts, cells]


def _is_safe(pool: Pool, compiled: Compiled) -> bool:
    """Whether every index stays inside its array, and every list of scripts ends."""
    state, bullets, scripts, cells = _used_parts(pool)
    addresses = len(compiled.program.code)
    counts = (state["count"][0], state["scripts_used"][0], state["cells_used"][0])
    limits = [
        (state["status"], len(Status)),
        (state["address"], addresses),
        (state["free_cell"], len(cells)),
        (bullets["label"], len(compiled.labels)),
        (scripts["address"], addresses),
        (scripts["top_cell"], len(cells)),
        (scripts["depth"], MAX_STACK_CELLS + 1),
        (cells["below"], len(cells)),
        (cells["return_address"], addresses),
    ]
    links = np.concatenate([state["free_script"], bullets["script"], scripts["next"]])
    return (
        counts == (len(bullets), len(scripts), len(cells))
        and all(((values >= 0) & (values < limit)).all() for values, limit in limits)
        and scripts[:1].tobytes() == bytes(scripts.itemsize)
        and np.array_equal(np.sort(links[links != NONE]), np.arange(1, len(scripts)))
        and all(np.isfinite(bullets[name]).all() for name in ("x", "y", "vx", "vy"))
    )
