"""Run a recording's game and pilot again, and compare all but the work counters and timings."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from pilotlab.blackbox.verification import Found, Verification, differences, first_difference
from pilotlab.core.errors import UnavailableError
from pilotlab.kernel.structs import table
from pilotlab.shmup.play.games import Rerunnable, open_game
from pilotlab.shmup.play.loop import OnFrame, summarise
from pilotlab.shmup.play.messages import MANEUVER, Summary
from pilotlab.shmup.play.pilots import Pilot, open_pilot
from pilotlab.shmup.play.recorder import frame_message
from pilotlab.shmup.play.recording import Frame, ShmupRecording
from pilotlab.shmup.play.replay import blaming, bring_pilot, game_at
from pilotlab.shmup.play.tables import Codec
from pilotlab.shmup.world.game import RULES_VERSION
from pilotlab.shmup.world.state import Event

_NO_EVENTS = table(Event, 0)


class ShmupRerun(msgspec.Struct, frozen=True):
    frames: int  # all, or up to the first difference
    game_rerun: bool
    pilot_rerun: bool
    result: Summary | None


def verify_shmup(
    recording: ShmupRecording, on_frame: OnFrame | None = None
) -> Verification[ShmupRerun]:
    """Raises `UnavailableError` if neither the game nor the pilot can be run again."""
    header, first = recording.header, recording.first_frame
    with blaming(recording, "header"):
        game, pilot = open_game(header.game), open_pilot(header.pilot)
    other_version = recording.other_pilot_version if pilot else None
    if other_version:
        pilot = None
    if game is None and pilot is None:
        cause = f"neither its game nor its pilot can be re-run. {other_version or ''}"
        raise UnavailableError(f"{recording.name}: {cause.rstrip('. ')}")
    if first and game:
        game = game_at(recording, first)
    if first and pilot:
        bring_pilot(pilot, recording, first)

    checkpoints, difference, frames = set(recording.checkpoint_frames), None, 0
    for frames, frame in enumerate(recording.frames(), 1):
        number = frame.message.frame
        found = _rerun(recording, frame, game, pilot, number in checkpoints)
        if difference := first_difference(found, frame=number):
            break
        if on_frame:
            on_frame(frames)
    result = summarise(game, frames) if game else None
    if difference is None and result and recording.summary:
        claimed = msgspec.structs.replace(recording.summary, decision_ms=None)
        found = differences("summary", claimed, result)
        difference = first_difference(found, frame=recording.last_frame)
    return Verification(
        first_difference=difference,
        rerun=ShmupRerun(frames, game is not None, pilot is not None, result),
        cut=recording.cut,
        rules_version=RULES_VERSION,
        recorded_rules_version=recording.provenance.rules_version,
        remarks=tuple(_notes(recording, game is not None, pilot is not None, other_version)),
    )


def _rerun(
    recording: ShmupRecording,
    frame: Frame,
    game: Rerunnable | None,
    pilot: Pilot | None,
    at_checkpoint: bool,
) -> Found:
    """Play one frame. Causes come before their effects."""
    message, observation = frame.message, frame.observation
    if game and game.outcome:
        yield "outcome", "playing", game.outcome.name.lower()
    if game:
        observation = game.observe()
        yield from _observation_differences(recording, frame.observation, observation)
    if at_checkpoint:
        checkpoint = recording.checkpoint(message.frame)
        if game and checkpoint.game is not None:
            yield from differences("checkpoint.game", checkpoint.game, game.snapshot() or b"")
        if pilot:
            yield from differences("checkpoint.pilot", checkpoint.pilot, pilot.snapshot())

    decision = None
    if pilot:
        if (command := int(pilot.decide(observation))) != message.command:
            yield "command", message.command, command
        if frame.decision is not None:
            decision = getattr(pilot, "decision", None)
    if decision is not None:
        made = np.frombuffer(decision.tobytes(), frame.decision.dtype)
        for _, name, *values in recording.codecs.decision.differences(frame.decision, made):
            yield f"decision.{name}", values[0], values[1]

    events = game.step(message.command) if game else _NO_EVENTS
    rerun = frame_message(message.frame, observation, message.command, decision, events)
    names = ["run", "ship", "camera_y_px"]
    names += ["decision"] * (pilot is not None) + ["events"] * (game is not None)
    for name in names:
        yield from differences(name, getattr(message, name), getattr(rerun, name))


def _observation_differences(recording: ShmupRecording, recorded: Any, rerun: Any) -> Found:
    codecs = recording.codecs
    for _, name, *values in codecs.status.differences(recorded.status, rerun.status):
        yield f"status.{name}", values[0], values[1]
    yield from _table_differences("bodies", codecs.body, recorded.bodies, rerun.bodies)
    yield from _table_differences("terrain", codecs.row, recorded.terrain, rerun.terrain)
    yield from differences("scripts", recorded.scripts.tobytes(), rerun.scripts.tobytes())


def _table_differences(table_name: str, codec: Codec, recorded: Any, rerun: Any) -> Found:
    if len(recorded) != len(rerun):
        yield f"{table_name}.length", len(recorded), len(rerun)
        return
    for row, name, *values in codec.differences(recorded, rerun):
        yield f"{table_name}[{row}].{name}", values[0], values[1]


def _notes(
    recording: ShmupRecording, game_rerun: bool, pilot_rerun: bool, other_version: str | None
) -> Iterator[str]:
    pilot = recording.header.pilot
    if recording.cut_note:
        yield recording.cut_note
    if not game_rerun:
        yield "Its game cannot be run again, so only the pilot was, on the recorded observations."
    elif recording.first_frame:
        yield f"It began at a checkpoint, frame {recording.first_frame}, which is taken on trust."
    if other_version:
        yield other_version
    if not pilot_rerun:
        yield "The re-run repeats the recorded inputs; no pilot was run again."
    elif pilot.name == MANEUVER and pilot.planner is None:
        yield "It holds no planner settings, so the re-run used the defaults."
