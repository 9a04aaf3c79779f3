"""The `pilotlab race` group."""

from pathlib import Path
from typing import Annotated

import typer

from pilotlab.cli import race_gpu, race_record, race_route, race_track, race_train
from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import finish

app = typer.Typer(no_args_is_help=True, help="Evolve, record and plan for race cars.")
app.command()(race_train.train)
app.command()(race_record.record)
app.command()(race_route.route)
app.command()(race_gpu.check_gpu)
app.add_typer(race_track.app)


@app.command()
def generate(
    out: Annotated[Path, typer.Option("--out", metavar="FILE.toml", help="The track file.")],
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="Picks the track.")] = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a random, valid tile track."""
    from pilotlab.race.track.generate import generate_track
    from pilotlab.race.track.geometry import track_length_m

    track = generate_track(seed, out, force=force)
    length_m, pieces = track_length_m(track), len(track.pieces)
    result = {"out": out, "pieces": pieces, "length_m": length_m, "hash": track.content_hash()}
    finish(result, as_json, lines=[f"Wrote {out}: {pieces} pieces, {length_m:,.0f} m."])
