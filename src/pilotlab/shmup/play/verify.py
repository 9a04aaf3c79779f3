"""Run a recording's game and pilot again, and compare all but the work counters and timings."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from pilotlab.blackbox.verification import Found, Verification, differences, first_difference
from pilotlab.core.errors import UnavailableError
from pilotlab.files import StrPath
from pilotlab.kernel.structs import table
from pilotlab.shmup.play.games import Playable, Watched, needs_its_map, open_emulated, open_game
from pilotlab.shmup.play.loop import summarise
from pilotlab.shmup.play.messages import MANEUVER, Emulated, Summary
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


class _Watch:
    """Compares an emulator with what a recording keeps of it, frame after frame."""

    def __init__(self, recording: ShmupRecording, game: Watched) -> None:
        assert recording.screens
        info = recording.header.game
        assert isinstance(info, Emulated)
        self._opening = info.opening
        self._game, self._screens = game, recording.screens
        self._recorded = recording.screens.since(recording.first_frame)
        self.states_compare = game.info.exact_states and game.info.emulator == info.emulator

    def screen_differences(self) -> Found:
        recorded, rerun = next(self._recorded), self._game.screen()
        yield from differences("opening", self._opening, self._game.info.opening)
        yield from differences("ram_crc32", recorded.ram_crc32, rerun.ram_crc32)
        if recorded.picture.shape != rerun.picture.shape:
            yield "picture.shape", recorded.picture.shape, rerun.picture.shape
        elif recorded.picture.tobytes() != rerun.picture.tobytes():
            yield from differences("picture", recorded.picture, rerun.picture)

    def button_differences(self, frame: int) -> Found:
        yield from differences("buttons", self._screens.buttons(frame), self._game.buttons)


def verify_shmup(
    recording: ShmupRecording, memory_map: StrPath | None = None
) -> Verification[ShmupRerun]:
    """Raises `UnavailableError` if neither the game nor the pilot can be run again."""
    header, first = recording.header, recording.first_frame
    emulated = open_emulated(header.game, memory_map)
    with blaming(recording, "header"):
        game: Playable | None = emulated or open_game(header.game)
        pilot = open_pilot(header.pilot)
    other_version = recording.other_pilot_version if pilot else None
    if other_version:
        pilot = None
    if game is None and pilot is None:
        hint = needs_its_map(header.game) if isinstance(header.game, Emulated) else ""
        cause = f"neither its game nor its pilot can be re-run. {other_version or ''} {hint}"
        raise UnavailableError(f"{recording.name}: {cause.rstrip('. ')}")
    if first and game and not emulated:
        game = game_at(recording, first)
    if first and pilot:
        bring_pilot(pilot, recording, first)

    checkpoints, difference, frames = set(recording.checkpoint_frames), None, 0
    watch = _Watch(recording, emulated) if emulated else None
    for frame in recording.frames():
        number, frames = frame.message.frame, frames + 1
        found = _rerun(recording, frame, game, pilot, number in checkpoints, watch)
        if difference := first_difference(found, frame=number):
            break
    result = summarise(game, frames) if game else None
    if difference is None and result and recording.summary:
        claimed = msgspec.structs.replace(recording.summary, decision_ms=None, notes=result.notes)
        found = differences("summary", claimed, result)
        difference = first_difference(found, frame=recording.last_frame)
    return Verification(
        first_difference=difference,
        rerun=ShmupRerun(frames, game is not None, pilot is not None, result),
        cut=recording.cut,
        rules_version=RULES_VERSION,
        recorded_rules_version=recording.provenance.rules_version,
        remarks=tuple(
            _notes(recording, game is not None, pilot is not None, other_version, emulated)
        ),
    )


def _rerun(
    recording: ShmupRecording,
    frame: Frame,
    game: Playable | None,
    pilot: Pilot | None,
    at_checkpoint: bool,
    watch: _Watch | None,
) -> Found:
    """Play one frame. Causes come before their effects."""
    message, observation = frame.message, frame.observation
    if game and game.outcome:
        yield "outcome", "playing", game.outcome.name.lower()
    if watch:
        yield from watch.screen_differences()
    if game:
        observation = game.observe()
        yield from _observation_differences(recording, frame.observation, observation)
    if at_checkpoint:
        checkpoint = recording.checkpoint(message.frame)
        if game and checkpoint.game is not None and (not watch or watch.states_compare):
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
    if watch:
        yield from watch.button_differences(message.frame)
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
    for name, codec in (("traits", codecs.traits), ("details", codecs.detail)):
        one, other = getattr(recorded, name), getattr(rerun, name)
        if one is None or other is None:
            yield from differences(name, one is not None, other is not None)
        else:
            yield from _table_differences(name, codec, one, other)


def _table_differences(table_name: str, codec: Codec, recorded: Any, rerun: Any) -> Found:
    if len(recorded) != len(rerun):
        yield f"{table_name}.length", len(recorded), len(rerun)
        return
    for row, name, *values in codec.differences(recorded, rerun):
        yield f"{table_name}[{row}].{name}", values[0], values[1]


def _notes(
    recording: ShmupRecording,
    game_rerun: bool,
    pilot_rerun: bool,
    other_version: str | None,
    emulated: Watched | None,
) -> Iterator[str]:
    pilot = recording.header.pilot
    if recording.cut_note:
        yield recording.cut_note
    if isinstance(info := recording.header.game, Emulated):
        if emulated is None:
            yield "Only its pilot was run again, on the recorded observations."
            yield needs_its_map(info)
        elif (ours := emulated.info.emulator) != info.emulator:
            yield f"It was recorded with {info.emulator!r}, and re-run with {ours!r}."
    elif not game_rerun:
        yield "Its game cannot be run again, so only the pilot was, on the recorded observations."
    elif recording.first_frame:
        yield f"It began at a checkpoint, frame {recording.first_frame}, which is taken on trust."
    if other_version:
        yield other_version
    if not pilot_rerun:
        yield "The re-run repeats the recorded inputs; no pilot was run again."
    elif pilot.name == MANEUVER and pilot.planner is None:
        yield "It holds no planner settings, so the re-run used the defaults."
