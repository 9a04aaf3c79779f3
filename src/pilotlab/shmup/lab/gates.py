"""Gameplay gates: two architectures each fly a recording's game, and one must do no worse."""

from collections.abc import Sequence

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.shmup.lab.compare_report import Gate
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.play.attach.child import attach_game
from pilotlab.shmup.play.loop import play_game
from pilotlab.shmup.play.messages import MAX_FRAMES, Attached, Summary
from pilotlab.shmup.play.recording import ShmupRecording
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
            return attach_game(command, config=config, frames=frames)
        return play_game(game_at(recording, first, game), Planner(config), frames=frames)

    before, after = flown(baseline), flown(candidate)
    figures = ((name, getattr(before, name), getattr(after, name)) for name in _SIGNS)
    return tuple(
        Gate(name, old, new, (new - old) * _SIGNS[name] >= 0) for name, old, new in figures
    )
