"""Turn a run's frames into a recording's messages."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from io import BytesIO
from typing import Any, cast

import numpy as np
import zstandard
from msgspec.structs import replace

from pilotlab.blackbox.layout import Channel
from pilotlab.blackbox.writer import RecordingWriter, write_recording
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.shmup.pilot.config import PILOT_VERSION
from pilotlab.shmup.pilot.decision import DecisionStage, Mission
from pilotlab.shmup.play.games import Playable, Watched
from pilotlab.shmup.play.messages import (
    CHECKPOINT_FRAMES,
    CHECKPOINTS,
    FRAMES,
    SCREENS,
    SUMMARY,
    WORLD,
    CheckpointMessage,
    DecisionOutcome,
    Emulated,
    FrameMessage,
    GameEvent,
    Header,
    ShipState,
    Summary,
    WorkCounts,
)
from pilotlab.shmup.play.pilots import Pilot
from pilotlab.shmup.play.recording import observation_fault
from pilotlab.shmup.play.screens import Screen, ScreenPacker
from pilotlab.shmup.play.tables import encode, pack
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import MAX_BODIES, Observation
from pilotlab.shmup.world.game import RULES_VERSION
from pilotlab.shmup.world.state import Happening

_STAGES, _MISSIONS, _HAPPENINGS = (
    {member.value: member.name.lower() for member in names}
    for names in (DecisionStage, Mission, Happening)
)


def open_black_box(
    header: Header, out: StrPath | BytesIO, force: bool = False, more: Sequence[Channel[Any]] = ()
) -> AbstractContextManager[RecordingWriter]:
    """For a Recorder. If the block fails, its frames so far stay in the file."""
    return write_recording(
        out,
        world=WORLD,
        rules_version=RULES_VERSION,
        header=replace(header, pilot_version=PILOT_VERSION),
        channels=[
            FRAMES,
            CHECKPOINTS,
            SUMMARY,
            *more,
            *[SCREENS] * isinstance(header.game, Emulated),
        ],
        force=force,
    )


class Recorder:
    """For each frame, call `before_decision` and then `after_step`."""

    def __init__(self, writer: RecordingWriter, header: Header) -> None:
        self._writer, self._header = writer, header
        self._frame = header.first_frame
        self._compressor = zstandard.ZstdCompressor()
        self._latest: dict[str, bytes] = {}
        self._watched: tuple[Watched, Screen] | None = None  # an emulator, before its step

    def before_decision(self, game: Playable, pilot: Pilot, observation: Observation) -> None:
        if len(observation.bodies) > MAX_BODIES:
            raise InputError(f"has more than {MAX_BODIES:,} bodies", place=f"frame {self._frame}")
        if fault := observation_fault(observation):
            raise InputError(fault, place=f"frame {self._frame}")
        if self._frame == self._header.first_frame or self._frame % CHECKPOINT_FRAMES == 0:
            saved = game.snapshot()
            message = CheckpointMessage(self._frame, pack(pilot.snapshot()), saved and pack(saved))
            self._writer.write(CHECKPOINTS, self._time_s, message)
            self._stream, self._screens = self._compressor.compressobj(), ScreenPacker()
        if isinstance(self._header.game, Emulated):
            watched = cast(Watched, game)
            self._watched = watched, watched.screen()

    def after_step(
        self, observation: Any, pilot: Pilot, command: int, decision_ms: float, events: Any
    ) -> None:
        decision, work = getattr(pilot, "decision", None), getattr(pilot, "work", None)
        data = observation.status.tobytes() + encode(observation.bodies)
        if decision is not None:
            data += decision.tobytes()
        traits, details = observation.traits, observation.details
        data += b"".join(encode(part) for part in (traits, details) if part is not None)
        tables = self._stream.compress(data) + self._stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
        message = frame_message(
            self._frame,
            observation,
            command,
            decision,
            events,
            work=None if work is None else WorkCounts(*work.item()),
            decision_ms=decision_ms,
            has_traits=traits is not None,
            has_details=details is not None,
            tables=tables,
            terrain=self._if_changed("terrain", observation.terrain),
            scripts=self._if_changed("scripts", observation.scripts),
        )
        if self._watched:
            game, screen = self._watched
            shown = self._screens.message(self._frame, screen, game.buttons)
            self._writer.write(SCREENS, self._time_s, shown)
        self._writer.write(FRAMES, self._time_s, message)
        self._frame += 1

    def finish(self, summary: Summary) -> None:
        self._writer.write(SUMMARY, self._time_s, summary)

    @property
    def _time_s(self) -> float:
        return self._frame / self._header.fps

    def _if_changed(self, name: str, table: Any) -> bytes | None:
        data = table.tobytes()
        if self._latest.get(name) == data:
            return None
        self._latest[name] = data
        return pack(encode(table))


def frame_message(
    frame: int, observation: Any, command: int, decision: Any, events: Any, **more: Any
) -> FrameMessage:
    """The plain fields that follow from a frame's tables, and `more`."""
    status = observation.status
    ship = _fields(status["ship"])
    return FrameMessage(
        frame=frame,
        run=status["run"].item(),
        ship=ShipState(
            ship["x"] / ONE,
            ship["y"] / ONE,
            *(ship[name] for name in ("shield", "lives", "score", "cash")),
        ),
        camera_y_px=status["camera"]["y"].item() / ONE,
        bodies=len(observation.bodies),
        command=command,
        decision=None if decision is None else decision_outcome(decision),
        events=tuple(
            GameEvent(_HAPPENINGS[happening], body, amount, x / ONE, y / ONE)
            for happening, body, amount, x, y in events.tolist()
        ),
        **more,
    )


def decision_outcome(decision: Any) -> DecisionOutcome:
    """Of one Decision, such as a planner's `decision`."""
    decision = np.asarray(decision)  # whose fields are found far faster than a record's
    verdict = _fields(decision["maneuver"]["verdict"])
    return DecisionOutcome(
        stage=_STAGES[int(decision["stage"])],
        mission=_MISSIONS[int(decision["mission"])],
        target=int(decision["target"]),
        maneuvers=int(decision["maneuvers"]),
        verified=bool(verdict["verified"]),
        contact_frame=verdict["contact_frame"],
        contact_id=verdict["contact_id"],
        clearance_px=verdict["clearance"] / ONE,
        destroyed=verdict["destroyed"],
        tiles_broken=verdict["tiles_broken"],
        collected=verdict["collected"],
    )


def _fields(struct: Any) -> dict[str, Any]:
    """In one call, which costs less than two lookups do."""
    return dict(zip(struct.dtype.names, struct.item(), strict=True))
