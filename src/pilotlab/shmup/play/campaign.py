"""Play levels in a row, from their start or from a frame of a recording."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.writing import refuse_overwrite
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play.games import CampaignGame
from pilotlab.shmup.play.loop import OnFrame, play_game, record_game
from pilotlab.shmup.play.messages import LAYOUTS, MANEUVER, MAX_LEVELS, Campaign, Header, Summary
from pilotlab.shmup.play.pilots import describe_pilot, open_pilot
from pilotlab.shmup.play.recording import ShmupRecording, open_shmup
from pilotlab.shmup.play.replay import analysis_config, bring_pilot, game_at
from pilotlab.shmup.world.level import Level
from pilotlab.shmup.world.load import load_level


def play_levels(
    levels: Level | StrPath | Sequence[Level | StrPath],
    out: StrPath | None = None,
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
    if not -(2**63) <= seed < 2**63:
        raise InputError("must fit 64 bits", place="seed")
    info = describe_pilot(pilot, config)
    loaded = tuple(each if isinstance(each, Level) else load_level(each) for each in levels)
    if out is not None:
        _refuse_levels(Path(out), levels)
        refuse_overwrite(Path(out), force)
    campaign = Campaign(loaded, seed)
    game, flier = CampaignGame(campaign), open_pilot(info)
    assert flier is not None
    if out is None:
        return play_game(game, flier, frames=frames, on_frame=on_frame)
    header = Header(game=campaign, pilot=info, fps=loaded[0].fps)
    return record_game(game, flier, header, out, frames=frames, force=force, on_frame=on_frame)


def play_from(
    source: ShmupRecording | StrPath,
    out: StrPath,
    *,
    from_frame: int | None = None,
    pilot: str | None = None,
    config: PlannerConfig | None = None,
    frames: int | None = None,
    force: bool = False,
    on_frame: OnFrame | None = None,
) -> Summary:
    """Play on from a frame of a recording; by default from its last checkpoint.

    The pilot and its settings are the recorded ones unless given. Another pilot starts afresh.
    """
    refuse_overwrite(Path(out), force)
    recording = open_shmup(source)
    recorded = recording.header.pilot
    start = recording.checkpoint_frames[-1] if from_frame is None else from_frame
    name = pilot or recorded.name
    if name == MANEUVER:
        config = config or analysis_config(recording)
    info = recorded if pilot is None and config is None else describe_pilot(name, config)
    game, flier = game_at(recording, start), open_pilot(info)
    if flier is None:
        raise InputError(f"its pilot, {name}, cannot fly on; choose another", recording.name)
    if name == recorded.name:
        bring_pilot(flier, recording, start)
    header = msgspec.structs.replace(
        recording.header,
        pilot=info,
        first_frame=start,
        first_level=recording.level_at(start),
        layouts=LAYOUTS,
    )
    return record_game(game, flier, header, out, frames=frames, force=force, on_frame=on_frame)


def _refuse_levels(out: Path, levels: Sequence[Level | StrPath]) -> None:
    files = [Path(each) for each in levels if not isinstance(each, Level)]
    if out.is_file() and any(file.is_file() and out.samefile(file) for file in files):
        raise InputError("is one of the levels; give the recording another name", out)
