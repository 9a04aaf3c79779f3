"""Gameplay gates: two architectures each fly a recording's game, and one must do no worse."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.shmup.lab.compare_report import Gate
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.play.attach.child import attach_game
from pilotlab.shmup.play.loop import play_game
from pilotlab.shmup.play.messages import MAX_FRAMES, Attached, Summary
from pilotlab.shmup.play.recording import ShmupRecording, open_shmup
from pilotlab.shmup.play.replay import game_at

_SIGNS = {"lives_lost": -1, "damage": -1, "score": 1}  # of a change for the better
_OVERTIME = 2  # times the recorded frames, for a game that was played to its end


def run_gates(
    recording: ShmupRecording,
    baseline: PlannerConfig,
    candidate: PlannerConfig,
    span: tuple[int, int],
    game: StrPath | None,
    command: Sequence[StrPath] | None,
) -> tuple[Gate, ...]:
    """None at all for an attached game without its `command`. That is flown from its start."""
    (first, last), is_attached = span, isinstance(recording.header.game, Attached)
    if command and not is_attached:
        raise InputError("a game's command is only for the recording of an attached game")
    if is_attached and not command:
        return ()
    ended = recording.summary is not None and recording.summary.outcome != "playing"
    frames = last + 1 - (0 if is_attached else first)
    if ended and last == recording.last_frame:
        frames = min(frames * _OVERTIME, MAX_FRAMES)

    def flown(config: PlannerConfig) -> Summary:
        if command:
            return _fly_attached(recording, command, config, frames)
        return play_game(game_at(recording, first, game), Planner(config), frames=frames)

    before, after = flown(baseline), flown(candidate)
    figures = ((name, getattr(before, name), getattr(after, name)) for name in _SIGNS)
    return tuple(
        Gate(name, old, new, (new - old) * _SIGNS[name] >= 0) for name, old, new in figures
    )


def _fly_attached(
    recording: ShmupRecording, command: Sequence[StrPath], config: PlannerConfig, frames: int
) -> Summary:
    with TemporaryDirectory() as scratch:
        out = Path(scratch, "flight.mcap")
        summary = attach_game(command, out=out, config=config, frames=frames)
        flown = open_shmup(out.read_bytes()).header.game
    for key, name in (("name", "name"), ("field", "edges"), ("facing", "facing")):
        theirs, recorded = getattr(flown, name), getattr(recording.header.game, name)
        if theirs != recorded:
            raise InputError(
                f"the command starts another game: its {key} is {theirs!r}, not {recorded!r}",
                recording.name,
            )
    return summary
