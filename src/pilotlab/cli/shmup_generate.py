"""`pilotlab shmup generate`."""

from pathlib import Path
from typing import Annotated

import typer

from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import finish


def generate(
    out: Annotated[Path, typer.Option("--out", metavar="FILE.toml", help="The level to write.")],
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="Picks the level.")] = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a random level, as hard as the bundled ones."""
    from pilotlab.files.documents import content_hash
    from pilotlab.shmup.world.generate import generate_level
    from pilotlab.shmup.world.load import save_level

    level = generate_level(seed)
    save_level(level, out, force=force)
    result = {
        "out": out,
        "name": level.name,
        "rows": len(level.map.splitlines()),
        "waves": len(level.waves),
        "hash": content_hash(level),
    }
    finish(result, as_json, lines=["Wrote {out}: {rows} rows, {waves} waves.".format_map(result)])
