"""`pilotlab shmup trace`."""

from pathlib import Path
from typing import Annotated

import typer

from pilotlab import shmup
from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import compile_status, finish


def trace(
    pattern: Annotated[
        str, typer.Argument(metavar="PATTERN", help="A BulletML file or a bundled name.")
    ],
    out: Annotated[
        Path, typer.Option("--out", metavar="FILE.csv", help="Each shot's frame, direction, speed.")
    ],
    frames: Annotated[int, typer.Option("--frames", metavar="N", help="Run N frames.")] = 1200,
    rank: Annotated[
        float, typer.Option("--rank", metavar="R", help="The difficulty, $rank, from 0 to 1.")
    ] = 0.5,
    rand: Annotated[
        float | None,
        typer.Option(
            "--rand", metavar="X", help="Make every $rand X, from 0 to 1.", show_default="seeded"
        ),
    ] = None,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="The seed of $rand.")] = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """List every shot that a BulletML pattern fires.

    The field is 320 x 480, with the emitter at (160, 100) and a still target at (160, 400).
    """
    with compile_status():
        traced = shmup.trace_pattern(
            pattern, out=out, frames=frames, rank=rank, rand=rand, seed=seed, force=force
        )
    result = {
        "shots": len(traced.shots),
        "bullet_frames": traced.bullet_frames,
        "peak_bullets": traced.peak_bullets,
        "aim_frame": traced.aim_frame,
        "cpu_s": traced.cpu_s,
    }
    aim = (
        "Nothing was aimed at the target."
        if traced.aim_frame is None
        else f"The target's position first matters in frame {traced.aim_frame:,}."
    )
    lines = [
        f"Fired {len(traced.shots):,} shots in {frames:,} frames at rank {rank:g}. {aim}",
        f"Wrote {out}",
    ]
    if traced.note:
        lines.insert(1, traced.note)
    finish(result, as_json, lines=lines)
