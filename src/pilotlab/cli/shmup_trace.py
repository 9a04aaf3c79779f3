"""`pilotlab shmup trace`."""

from pathlib import Path
from typing import Annotated

import typer

from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import compile_status, finish
from pilotlab.core.errors import InputError
from pilotlab.files.writing import refuse_overwrite

app = typer.Typer()


@app.command()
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
    from pilotlab.shmup.bulletml.parser import load_pattern
    from pilotlab.shmup.bulletml.trace import trace_pattern, write_trace

    if out.is_file() and Path(pattern).is_file() and out.samefile(pattern):
        raise InputError("is the pattern itself; give the trace another name", out)
    refuse_overwrite(out, force)
    loaded = load_pattern(pattern)
    with compile_status():
        traced = trace_pattern(loaded, frames=frames, rank=rank, rand=rand, seed=seed)
    write_trace(traced, out, force=force)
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
    if not loaded.top_actions:
        lines.insert(1, "No action has a label that starts with 'top', so nothing ran.")
    finish(result, as_json, lines=lines)
