"""Bring a game, a pilot or a planner to any frame of a recording."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.files import StrPath
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.play.games import Playable, Watched, needs_its_map, open_emulated, open_game
from pilotlab.shmup.play.messages import MANEUVER, Attached, Emulated
from pilotlab.shmup.play.pilots import Pilot, in_mode
from pilotlab.shmup.play.recording import ShmupRecording, Source, open_shmup
from pilotlab.shmup.world.game import RULES_VERSION


def game_at(recording: ShmupRecording, frame: int, memory_map: StrPath | None = None) -> Playable:
    """The game as it stood when a frame was observed."""
    checkpoint, info = recording.checkpoint(frame), recording.header.game
    if emulated := open_emulated(info, memory_map):
        return _replayed(emulated, recording, frame)
    if isinstance(info, Emulated):
        raise UnavailableError(f"{recording.name}: {needs_its_map(info)}")
    if isinstance(info, Attached):
        raise UnavailableError(
            f"{recording.name}: holds no checkpoint of its game, since an attached game keeps its"
            " own state. Attach the game again to fly it."
        )
    if (rules := recording.provenance.rules_version) != RULES_VERSION:
        raise UnavailableError(
            f"{recording.name}: its game's checkpoints are of rules version {rules},"
            f" and this pilotlab plays version {RULES_VERSION}"
        )
    with blaming(recording, "header"):
        game = open_game(recording.header.game)
    if game is None or checkpoint.game is None:
        raise UnavailableError(f"{recording.name}: holds no checkpoint of its game")
    with blaming(recording, f"frame {checkpoint.frame}"):
        game.restore(checkpoint.game)
    for number in range(checkpoint.frame, frame):
        if not game.outcome:
            game.step(recording.message(number).command)
    if game.outcome:
        raise recording.wrong(frame, "the game is over before it; `pilotlab verify` says more")
    return game


def _replayed(game: Watched, recording: ShmupRecording, frame: int) -> Watched:
    for number in range(recording.first_frame, frame):
        if not game.outcome:
            game.step(recording.message(number).command)
    assert recording.screens
    if game.outcome or game.screen().ram_crc32 != next(recording.screens.since(frame)).ram_crc32:
        raise recording.wrong(frame, "its inputs do not lead there; `pilotlab verify` says more")
    return game


def bring_pilot(pilot: Pilot, recording: ShmupRecording, frame: int) -> None:
    """Make a pilot of the recorded kind remember what it did just before it decided on a frame.

    Another version's memory means nothing to it, so then it only sees the frames since the
    checkpoint.
    """
    checkpoint = recording.checkpoint(frame)
    if not recording.other_pilot_version:
        with blaming(recording, f"frame {checkpoint.frame}"):
            pilot.restore(checkpoint.pilot)
    _feed(pilot, recording, checkpoint.frame, frame)


def analysis_config(
    recording: ShmupRecording,
    prediction_reuse: bool | None = None,
    without: str | Sequence[str] | None = None,
) -> PlannerConfig:
    """The recorded settings, or else the defaults; in the recorded mode unless another is given."""
    recorded = recording.header.pilot.planner
    known = recorded or in_mode(None, recording.prediction_reuse, None)
    return in_mode(known, prediction_reuse, without)


def planner_before(recording: ShmupRecording, frame: int, config: PlannerConfig) -> Planner:
    """A new planner, about to decide on a frame.

    It starts at the checkpoint before, with empty caches. Where another pilot flew, it starts
    there without a plan, so the result still depends on the frame alone.
    """
    planner = Planner(config)
    if recording.header.pilot.name == MANEUVER:
        bring_pilot(planner, recording, frame)
    else:
        _feed(planner, recording, recording.checkpoint(frame).frame, frame)
    return planner


def replan(recording: Source, frame: int, config: PlannerConfig | None = None) -> Planner:
    """Plan one frame of a recording again. The planner that is returned holds the `decision`."""
    recording = open_shmup(recording)
    planner = planner_before(recording, frame, config or analysis_config(recording))
    planner.decide(recording.frame(frame).observation)
    return planner


@contextmanager
def blaming(recording: ShmupRecording, place: str) -> Iterator[None]:
    """Let an InputError about something that a recording holds name that recording."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error), recording.name, place) from None


def _feed(pilot: Pilot, recording: ShmupRecording, first: int, end: int) -> None:
    for frame in recording.frames(first, end - 1) if first < end else ():
        pilot.decide(frame.observation)
