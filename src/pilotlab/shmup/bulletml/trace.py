"""Every shot that a pattern fires in a fixed arena, to compare with other BulletML engines."""

import time
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.writing import output_files, replacing
from pilotlab.kernel.jit import kernel
from pilotlab.shmup.bulletml.arena import EMITTER_X, EMITTER_Y, arena_conditions
from pilotlab.shmup.bulletml.compiler import compile_patterns
from pilotlab.shmup.bulletml.faults import check, fault
from pilotlab.shmup.bulletml.interpreter import advance, start_emitter
from pilotlab.shmup.bulletml.parser import Pattern, load_pattern
from pilotlab.shmup.bulletml.pool import MAX_BULLETS, NEVER, Pool, Record, Status, new_pool
from pilotlab.shmup.bulletml.program import Program
from pilotlab.shmup.bulletml.script import Conditions

MAX_FRAMES = 1_000_000
MAX_SHOTS = 2_000_000
_PLOTTED_SHOTS = 50_000
_FRAMES_PER_CALL = 2048  # Ctrl-C is only seen between calls

SHOT = np.dtype([("frame", "<i8"), ("direction", "<f8"), ("speed", "<f8")])


@dataclass(frozen=True, eq=False)
class Trace:
    """The `shots` of a pattern: an array with the fields `frame`, `direction` and `speed`."""

    shots: NDArray[np.void]  # SHOT, in the order fired; degrees clockwise from up
    bullet_frames: int  # the emitter counts as a bullet, here and in the peak
    peak_bullets: int
    aim_frame: int | None  # the first in which the target's position affected a bullet's motion
    cpu_s: float  # of the frames alone, without parsing or compiling
    note: str | None = None

    def __repr__(self) -> str:
        return f"<Trace: {len(self.shots):,} shots, at most {self.peak_bullets:,} bullets at once>"

    def _repr_png_(self) -> bytes:
        from matplotlib.figure import Figure  # slow to import

        shots, png = self.shots[:_PLOTTED_SHOTS], BytesIO()
        figure = Figure(figsize=(8, 3.6), layout="constrained")
        axes = figure.subplots()
        dots = axes.scatter(shots["frame"], shots["direction"] % 360, 6, shots["speed"], lw=0)
        axes.set(xlabel="Frame", ylabel="Degrees clockwise from up", yticks=range(0, 361, 90))
        first = "The first " * (len(shots) < len(self.shots))
        axes.set_title(f"{first}{len(shots):,} shots", fontsize=11)
        figure.colorbar(dots, label="Speed")
        figure.savefig(png, format="png")
        return png.getvalue()


def trace_pattern(
    pattern: Pattern | StrPath,
    *,
    out: StrPath | None = None,
    frames: int = 1200,
    rank: float = 0.5,
    rand: float | None = None,
    seed: int = 0,
    force: bool = False,
) -> Trace:
    """List every shot that a BulletML pattern fires. `out` names a CSV file to write.

    The field is 320 x 480, with the emitter at (160, 100) and a still target at (160, 400).
    `rand` gives every $rand that value; without it, `seed` chooses them.
    """
    if not 0 <= frames <= MAX_FRAMES:
        raise InputError(f"must be from 0 to {MAX_FRAMES:,}, not {frames}", place="frames")
    conditions = arena_conditions(rank=rank, rand=rand, seed=seed)
    with output_files(out, force=force):
        loaded = pattern if isinstance(pattern, Pattern) else load_pattern(pattern)
        trace = _trace(loaded, frames, conditions)
        if out is not None:
            write_trace(trace, out, force=force)
    return trace


def _trace(pattern: Pattern, frames: int, conditions: Conditions) -> Trace:
    compiled = compile_patterns([pattern])
    pool = new_pool()
    shots = np.empty(MAX_SHOTS + MAX_BULLETS, SHOT)
    start_emitter(compiled.program, pool, 0, EMITTER_X, EMITTER_Y, 0)
    totals = _run(compiled.program, pool, conditions, 0, shots, (0, 0, 1))  # loads the kernel

    began_s = time.thread_time()
    for done in range(0, frames, _FRAMES_PER_CALL):
        count = min(_FRAMES_PER_CALL, frames - done)
        totals = _run(compiled.program, pool, conditions, count, shots, totals)
    cpu_s = time.thread_time() - began_s

    check(compiled, pool)
    fired, bullet_frames, peak = totals
    if fired > MAX_SHOTS:
        raise fault(compiled, pool, f"fires more than a trace's limit of {MAX_SHOTS:,} shots")
    aim_frame = int(pool.state["aim_frame"][0])
    aimed = None if aim_frame == NEVER else aim_frame
    idle = "No action has a label that starts with 'top', so nothing ran."
    note = None if pattern.top_actions else idle
    return Trace(shots[:fired].copy(), bullet_frames, peak, aimed, cpu_s, note)


def write_trace(trace: Trace, path: StrPath, *, force: bool = False) -> None:
    """Write the shots as CSV, with the columns `frame,direction,speed`."""
    with output_files(path, force=force), replacing(Path(path)) as scratch:
        header = "frame,direction,speed"
        np.savetxt(scratch, trace.shots, "%d,%.9f,%.9f", header=header, comments="")


@kernel
def _run(
    program: Program,
    pool: Pool,
    conditions: Conditions,
    frames: int,
    shots: NDArray[np.void],
    totals: tuple[int, int, int],
) -> tuple[int, int, int]:
    state: Record = pool.state[0]
    fired, bullet_frames, peak = totals
    for _ in range(frames):
        bullet_frames += state.count
        if fired > MAX_SHOTS or advance(program, pool, conditions) != Status.RUNNING:
            break
        peak = max(peak, state.count)
        for index in range(state.count - state.fired, state.count):
            bullet: Record = pool.bullets[index]
            shot: Record = shots[fired]
            shot.frame, shot.direction = state.frame - 1, bullet.direction_deg
            shot.speed = bullet.speed
            fired += 1
    return fired, bullet_frames, peak
