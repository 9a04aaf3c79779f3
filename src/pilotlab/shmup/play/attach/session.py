"""A pilot that answers a game's messages, for games that keep their own main loop."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from msgspec.structs import asdict

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.writing import claiming, refuse_overwrite
from pilotlab.kernel.structs import table
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play.attach.game import AttachedGame
from pilotlab.shmup.play.attach.protocol import End, Frame, Hello, Input, as_text, released
from pilotlab.shmup.play.attach.scan import SentBodies, read_message
from pilotlab.shmup.play.loop import frame_limit, summarise, timing_of
from pilotlab.shmup.play.messages import MANEUVER, Header, Summary
from pilotlab.shmup.play.pilots import describe_pilot, in_mode, open_pilot, warm_up
from pilotlab.shmup.play.recorder import Recorder, open_black_box
from pilotlab.shmup.rules.observation import Observation
from pilotlab.shmup.world.state import Event

# What an outside game does next is mostly a guess, so a plan soon goes stale.
ATTACH_CONFIG = PlannerConfig(horizon=24, patience=1, min_maneuvers=256, comfort_px=8)

_NO_EVENTS = table(Event, 0)


def attach_config(
    pilot: str,
    config: PlannerConfig | None,
    architecture: str | Sequence[str] | None,
    horizon: int | None,
    prediction_reuse: bool | None,
    without: str | Sequence[str] | None,
) -> PlannerConfig | None:
    """The settings for an outside game, with those changes. Another pilot has none by default."""
    changes = architecture, horizon, prediction_reuse, without
    if pilot.lower() != MANEUVER and changes == (None,) * 4:
        return config
    config = in_mode(config or ATTACH_CONFIG, prediction_reuse, without, architecture)
    return config if horizon is None else PlannerConfig(**{**asdict(config), "horizon": horizon})


class Autopilot:
    """A pilot for a game in this process. `send` it the protocol's messages, in a `with` block.

    If the block fails, the frames so far stay in `out`. Without `out`, nothing is recorded.
    """

    def __init__(
        self,
        out: StrPath | None = None,
        *,
        pilot: str = MANEUVER,
        config: PlannerConfig | None = None,
        frames: int | None = None,
        force: bool = False,
    ) -> None:
        pilot = pilot.lower()
        self._info = describe_pilot(pilot, config or (ATTACH_CONFIG if pilot == MANEUVER else None))
        flier = open_pilot(self._info)
        assert flier is not None
        self._limit = frame_limit(frames)
        self._file = ExitStack()
        if out is not None:
            refuse_overwrite(Path(out), force)
            self._file.enter_context(claiming(Path(out)))  # until the recording claims it
        self.summary: Summary | None = None  # once the run is over
        self._pilot, self._out, self._force = flier, out, force
        self._game: AttachedGame | None = None
        self._recorder: Recorder | None = None
        self._times_ms: list[float] = []
        self._unrecorded: tuple[Observation, int] | None = None  # its events are yet to come
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is None:
            self.close()
        else:
            self._abandon(error)

    @property
    def frames(self) -> int:
        """Answered so far."""
        return len(self._times_ms)

    @property
    def place(self) -> str:
        """The message that is due."""
        return f"frame {self.frames}" if self._game else "hello"

    def send(self, message: Mapping[str, Any] | bytes) -> Input | None:
        """The input for a frame; None for the hello. After one with `stop`, the run is over."""
        if self._closed:
            return self.released()
        try:
            return self._answer(message)
        except BaseException as error:
            self._abandon(error)
            raise

    def released(self) -> Input:
        """The last input of a run."""
        return released(self.frames, bool(self._game and self._game.view.hello.ship.bomb))

    def close(self) -> None:
        """End the run here, with a whole recording."""
        if self._closed:
            return
        self._closed = True
        with self._file:
            self._record(_NO_EVENTS)
            if self._game and self._times_ms:
                timing = timing_of(self._times_ms)
                self.summary = summarise(self._game, self.frames, timing, self._pilot)
                if self._recorder:
                    self._recorder.finish(self.summary)

    def _answer(self, sent: Mapping[str, Any] | bytes) -> Input | None:
        try:
            events = self._take(*read_message(sent if isinstance(sent, bytes) else as_text(sent)))
        except InputError as error:
            place = ", ".join(filter(None, (self.place, error.place)))
            raise InputError(error.cause, "the game", place) from None
        if events is None or self._game is None:
            return None
        self._record(events)
        if self._game.outcome or self.frames == self._limit:
            self.close()
            return self.released()
        return self._decide(self._game)

    def _take(self, message: Hello | Frame | End, bodies: SentBodies | None) -> Any:
        if isinstance(message, Hello):
            if self._game:
                raise InputError("a second hello; a run has one")
            self._game = AttachedGame(message)
            return None
        if self._game is None:
            raise InputError("the first message must be a hello")
        if isinstance(message, End) and self.frames == 0:
            raise InputError("the end came before any frame")
        return self._game.take(message, bodies)

    def _decide(self, game: AttachedGame) -> Input:
        observation, pilot = game.observe(), self._pilot
        if self.frames == 0 and self._out is not None:
            header = Header(game=game.info, pilot=self._info, fps=game.view.hello.fps)
            self._file.close()
            writer = self._file.enter_context(open_black_box(header, self._out, self._force))
            self._recorder = Recorder(writer, header)
        if self._recorder:
            self._recorder.before_decision(game, pilot, observation)
        if self.frames == 0:
            warm_up(pilot, observation)
        start_ns = time.thread_time_ns()
        command = int(pilot.decide(observation))
        self._times_ms.append((time.thread_time_ns() - start_ns) / 1e6)
        self._unrecorded = observation, command
        answer = game.view.input(self.frames - 1, game.pressed(command))
        game.step(command)
        return answer

    def _record(self, events: Any) -> None:
        frame, self._unrecorded = self._unrecorded, None
        if frame and self._recorder:
            self._recorder.after_step(frame[0], self._pilot, frame[1], self._times_ms[-1], events)

    def _abandon(self, error: BaseException) -> None:
        self._closed = True
        try:
            self._record(_NO_EVENTS)
        finally:
            self._file.__exit__(type(error), error, error.__traceback__)
