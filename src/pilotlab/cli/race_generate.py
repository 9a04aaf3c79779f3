"""`pilotlab race generate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pilotlab import race
from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import finish


def generate(
    out: Annotated[
        Path,
        typer.Option(
            "--out", metavar="FILE", help="A .toml of tiles, or a .csv free-form circuit."
        ),
    ],
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="Picks the track.")] = 0,
    scale: Annotated[
        Literal["full", "small", "hall", "room", "floor"],
        typer.Option(
            "--scale",
            help="A .csv circuit: full for gt; small (1:10), hall, room or floor for f1tenth.",
        ),
    ] = "full",
    count: Annotated[
        int | None,
        typer.Option("--count", metavar="N", help="Write N tracks, each named after its seed."),
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a random, valid tile track or circuit."""
    from pilotlab.race.track.generate import generated_files
    from pilotlab.race.track.geometry import track_length_m

    tracks = race.generate(seed=seed, scale=scale, count=count, out=out, force=force)
    rows = [
        {
            "out": path,
            "pieces": len(track.pieces),
            "length_m": track_length_m(track),
            "hash": track.content_hash(),
        }
        for path, track in zip(generated_files(out, seed, count), tracks, strict=True)
    ]
    lines = ["Wrote {out}: {pieces} pieces, {length_m:,.0f} m.".format_map(row) for row in rows]
    finish(rows[0] if count is None else {"tracks": rows}, as_json, lines=lines)
