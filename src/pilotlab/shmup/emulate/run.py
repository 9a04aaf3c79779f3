"""Fly a game in an emulator, from its start."""

from collections.abc import Sequence
from contextlib import closing
from io import BytesIO
from pathlib import Path

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.writing import output_files
from pilotlab.shmup.emulate.game import EmulatedGame
from pilotlab.shmup.emulate.memory_map import load_map
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play.attach.session import attach_config
from pilotlab.shmup.play.loop import OnFrame, check_seed, record_game
from pilotlab.shmup.play.messages import MANEUVER, Header
from pilotlab.shmup.play.pilots import describe_pilot, open_pilot
from pilotlab.shmup.play.recording import Flight

EPISODE_FRAMES = 108_000  # half an hour, the usual limit of an Atari score


def emulate_game(
    game: StrPath,
    *,
    out: StrPath | None = None,
    pilot: str = MANEUVER,
    seed: int = 0,
    frames: int = EPISODE_FRAMES,
    stop_file: StrPath | None = None,
    architecture: str | Sequence[str] | None = None,
    horizon: int | None = None,
    prediction_reuse: bool | None = None,
    without: str | Sequence[str] | None = None,
    config: PlannerConfig | None = None,
    force: bool = False,
    on_frame: OnFrame | None = None,
) -> Flight:
    """Fly a game in an emulator, by reading its memory. `out` names an MCAP file to record to.

    `game` is a memory map: a TOML file, or "riverraid", "demon_attack" or "assault". A map may
    name a Python hook and a libretro core, which are run, so give only one that you trust.

    `seed` decides how long the game runs before the pilot takes over. The flight ends with the
    game, after `frames`, or as soon as the file `stop_file` exists. `architecture`, `horizon`,
    `prediction_reuse` and `without` change those settings of the autopilot's `config`.
    """
    check_seed(seed)
    stop = None if stop_file is None else Path(stop_file)
    if stop and stop.exists():
        raise InputError("already exists, and would stop the run at once; remove it", stop)
    config = attach_config(pilot, config, architecture, horizon, prediction_reuse, without)
    info = describe_pilot(pilot, config)
    flier, target = open_pilot(info), BytesIO() if out is None else Path(out)
    assert flier is not None
    with output_files(out, force=force), closing(EmulatedGame(load_map(game), seed)) as emulated:
        summary = record_game(
            emulated,
            flier,
            Header(game=emulated.info, pilot=info, fps=emulated.fps),
            target,
            frames=frames,
            force=force,
            on_frame=on_frame,
            is_stopped=stop.exists if stop else None,
        )
        emulated.release()
    note = f"{stop} stopped the run." if stop and stop.exists() and not emulated.outcome else None
    source = target.getvalue() if isinstance(target, BytesIO) else target.absolute()
    return Flight(**msgspec.structs.asdict(summary), source=source, note=note)
