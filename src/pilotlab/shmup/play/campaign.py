"""Play levels in a row, from their start or from a frame of a recording."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, cast

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.writing import output_files
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play.games import CampaignGame, Playable, Watched
from pilotlab.shmup.play.loop import OnFrame, check_seed, play_game, record_game
from pilotlab.shmup.play.messages import (
    LAYOUTS,
    MANEUVER,
    MAX_LEVELS,
    Campaign,
    Emulated,
    GameInfo,
    Header,
    Summary,
)
from pilotlab.shmup.play.pilots import describe_pilot, in_mode, open_pilot
from pilotlab.shmup.play.recording import Flight, ShmupRecording, Source, open_shmup
from pilotlab.shmup.play.replay import analysis_config, bring_pilot, game_at
from pilotlab.shmup.play.screens import earlier_commands, pack_commands
from pilotlab.shmup.world.level import Level
from pilotlab.shmup.world.load import level_names, load_level


def fly(
    levels: Level | StrPath | Sequence[Level | StrPath] = (),
    *,
    out: StrPath | None = None,
    pilot: str | None = None,
    architecture: str | Sequence[str] | None = None,
    prediction_reuse: bool | None = None,
    without: str | Sequence[str] | None = None,
    config: PlannerConfig | None = None,
    seed: int | None = None,
    frames: int | None = None,
    from_recording: Source | None = None,
    from_frame: int | None = None,
    game: StrPath | None = None,
    force: bool = False,
    on_frame: OnFrame | None = None,
) -> Flight:
    """Fly a level, or several in a row. `out` names an MCAP file to record to.

    A level is a bundled name, a file or a Level. The `pilot` is the autopilot, "maneuver", unless
    it is "reflex", "idle", "novice", "skilled" or "expert". `config` holds the autopilot's
    settings, of which `architecture` chooses the features, and `prediction_reuse` and `without`
    the mode. `seed` decides the game's chances, `frames` ends the flight early, and `on_frame`
    gets the number of frames so far.

    `from_recording` plays on from `from_frame` of an earlier flight, by default from its last
    checkpoint, with the recorded levels, pilot and settings. If that flight was in an emulator,
    and its memory map is not a bundled one, give the map as `game`.
    """
    if from_recording is not None and (levels or seed is not None):
        raise InputError("takes the levels and the seed from the recording", place="from_recording")
    for name, value in (("from_frame", from_frame), ("game", game)):
        if from_recording is None and value is not None:
            raise InputError("needs `from_recording=`", place=name)
    if from_recording is None and not levels:
        raise InputError(f"give level files, or any of {', '.join(level_names())}")
    target, pilot, note = BytesIO() if out is None else Path(out), pilot and pilot.lower(), None
    with output_files(out, force=force):
        earlier = None if from_recording is None else open_shmup(from_recording)
        if (architecture, prediction_reuse, without) != (None, None, None):
            recorded = earlier.header.pilot.planner if earlier else None
            config = in_mode(config or recorded, prediction_reuse, without, architecture)
        shared: dict[str, Any] = {"frames": frames, "force": force, "on_frame": on_frame}
        if earlier is None:
            summary = play_levels(
                levels, target, pilot=pilot or MANEUVER, config=config, seed=seed or 0, **shared
            )
        else:
            summary = play_from(
                earlier,
                target,
                from_frame=from_frame,
                memory_map=game,
                pilot=pilot,
                config=config,
                **shared,
            )
            if earlier.other_pilot_version and pilot in (None, earlier.header.pilot.name):
                note = f"{earlier.other_pilot_version} It flew on with a plan of its own."
    source = target.getvalue() if isinstance(target, BytesIO) else target.absolute()
    return Flight(**msgspec.structs.asdict(summary), source=source, note=note)


def play_levels(
    levels: Level | StrPath | Sequence[Level | StrPath],
    out: StrPath | BytesIO | None = None,
    *,
    pilot: str = MANEUVER,
    config: PlannerConfig | None = None,
    seed: int = 0,
    frames: int | None = None,
    force: bool = False,
    on_frame: OnFrame | None = None,
) -> Summary:
    """Levels are files, bundled names or Levels. Without `out`, nothing is recorded."""
    if isinstance(levels, str) or not isinstance(levels, Sequence):
        levels = [levels]
    if not 1 <= len(levels) <= MAX_LEVELS:
        raise InputError(f"give between 1 and {MAX_LEVELS} levels")
    check_seed(seed)
    info = describe_pilot(pilot, config)
    with output_files(None if isinstance(out, BytesIO) else out, force=force):
        loaded = tuple(each if isinstance(each, Level) else load_level(each) for each in levels)
        campaign = Campaign(loaded, int(seed))
        game, flier = CampaignGame(campaign), open_pilot(info)
        assert flier is not None
        if out is None:
            return play_game(game, flier, frames=frames, on_frame=on_frame)
        header = Header(game=campaign, pilot=info, fps=loaded[0].fps)
        return record_game(game, flier, header, out, frames=frames, force=force, on_frame=on_frame)


def play_from(
    source: Source,
    out: StrPath | BytesIO,
    *,
    from_frame: int | None = None,
    memory_map: StrPath | None = None,
    pilot: str | None = None,
    config: PlannerConfig | None = None,
    frames: int | None = None,
    force: bool = False,
    on_frame: OnFrame | None = None,
) -> Summary:
    """Play on from a frame of a recording; by default from its last checkpoint.

    The pilot and its settings are the recorded ones unless given. Another pilot starts afresh.
    """
    with output_files(None if isinstance(out, BytesIO) else out, force=force):
        recording = open_shmup(source)
        recorded = recording.header.pilot
        start = recording.checkpoint_frames[-1] if from_frame is None else from_frame
        name = pilot or recorded.name
        if name == MANEUVER:
            config = config or analysis_config(recording)
        info = recorded if pilot is None and config is None else describe_pilot(name, config)
        game, flier = game_at(recording, start, memory_map), open_pilot(info)
        if flier is None:
            raise InputError(f"its pilot, {name}, cannot fly on; choose another", recording.name)
        if name == recorded.name:
            bring_pilot(flier, recording, start)
        header = msgspec.structs.replace(
            recording.header,
            game=_continued(recording, game, start),
            pilot=info,
            first_frame=start,
            first_level=recording.level_at(start),
            layouts=LAYOUTS,
        )
        return record_game(game, flier, header, out, frames=frames, force=force, on_frame=on_frame)


def _continued(recording: ShmupRecording, game: Playable, start: int) -> GameInfo:
    """An emulator is brought to a frame by its inputs, so those before `start` go with it."""
    info = recording.header.game
    if not isinstance(info, Emulated):
        return info
    since = [message.command for message in recording.messages[: start - recording.first_frame]]
    earlier = pack_commands(earlier_commands(info) + since)
    return msgspec.structs.replace(cast(Watched, game).info, earlier=earlier)
