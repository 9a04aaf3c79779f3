"""A game as a child process, whose standard streams carry the protocol."""

import re
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, Full, Queue
from typing import IO

import msgspec

from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.files import StrPath
from pilotlab.files.inputs import note_inputs
from pilotlab.files.writing import output_files
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play.attach.protocol import MAX_MESSAGE_BYTES, Input
from pilotlab.shmup.play.attach.session import Autopilot, attach_config
from pilotlab.shmup.play.loop import OnFrame
from pilotlab.shmup.play.messages import MANEUVER, Summary

TIMEOUT_S = 30.0
MAX_TIMEOUT_S = 86_400.0

_PARTING_S = 2.0  # for the game to leave by itself, and again once it has been told to
_POLL_S = 0.2  # Windows holds Ctrl-C back during a wait
_SUSPENDED_S = 1.0  # a longer poll means that we were stopped, as by Ctrl-Z, and the game with us
_WAITING_LINES = 4
_LOGGED_BYTES = 500
# Single quotes too, so that a dict printed as it is gets an error and not a stall.
_MARK = re.compile(rb"""["']pilotlab["']\s*:""")


def attach_game(
    command: Sequence[StrPath],
    out: StrPath | None = None,
    *,
    pilot: str = MANEUVER,
    architecture: str | Sequence[str] | None = None,
    horizon: int | None = None,
    prediction_reuse: bool | None = None,
    without: str | Sequence[str] | None = None,
    config: PlannerConfig | None = None,
    frames: int | None = None,
    timeout: float = TIMEOUT_S,
    force: bool = False,
    on_log: Callable[[str], None] = lambda line: None,
    on_frame: OnFrame | None = None,
) -> Summary:
    """Start someone else's game, without a shell, and fly it. `out` names an MCAP file to write.

    `command` is the program and its arguments. `architecture`, `horizon`, `prediction_reuse` and
    `without` change those settings of the autopilot's `config`. `timeout` is the seconds to wait
    for each message, and `on_log` gets the game's other lines. A bad message raises InputError,
    and a game that hangs or dies raises UnavailableError. The summary's `notes` tell of a ship
    that ignores its inputs, of stalls, and of what was learned.
    """
    if isinstance(command, str) or not command:
        raise InputError("give the game's command as a list: the program, then its arguments")
    if not 0 < timeout <= MAX_TIMEOUT_S:
        raise InputError(f"must be above 0 and at most {MAX_TIMEOUT_S:,.0f} s", place="timeout")
    config = attach_config(pilot, config, architecture, horizon, prediction_reuse, without)
    with (
        output_files(out, force=force),
        Autopilot(out, pilot=pilot, config=config, frames=frames, force=force) as autopilot,
    ):
        note_inputs(*command)
        child = _Child(command, timeout, on_log)
        try:
            while autopilot.summary is None:
                answer = autopilot.send(child.receive(autopilot.place))
                if answer and not answer["stop"]:
                    child.send(answer)
                    if on_frame:
                        on_frame(autopilot.frames)
        finally:
            child.dismiss(autopilot.released())
    return autopilot.summary


class _Child:
    """A thread serves each pipe, as no portable read or write of one has a time limit."""

    def __init__(
        self, command: Sequence[StrPath], timeout_s: float, on_log: Callable[[str], None]
    ) -> None:
        try:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise InputError(f"cannot be started ({error.strerror})", command[0]) from None
        self._timeout_s, self._on_log = timeout_s, on_log
        self._lines: Queue[bytes] = Queue(_WAITING_LINES)  # an empty one ends each queue
        self._inputs: Queue[bytes] = Queue(_WAITING_LINES)
        self._dismissed = threading.Event()
        for serve, pipe in ((self._read, self._process.stdout), (self._write, self._process.stdin)):
            threading.Thread(target=serve, args=(pipe,), daemon=True).start()

    def receive(self, place: str) -> bytes:
        waited_s, then = 0.0, time.monotonic()
        while waited_s < self._timeout_s:
            now = time.monotonic()
            waited_s, then = waited_s + min(now - then, _SUSPENDED_S), now
            try:
                line = self._lines.get(timeout=_POLL_S)
            except Empty:
                continue
            if not line:
                raise UnavailableError(f"the game {self._fate()} before its {place}{_due(place)}")
            if len(line) > MAX_MESSAGE_BYTES:
                cause = f"a line is longer than {MAX_MESSAGE_BYTES // 2**20} MiB"
                raise InputError(cause, "the game", place)
            mark = _MARK.search(line)
            start = line.find(b"{", 0, mark.start()) if mark else -1
            self._log(line if start < 0 else line[:start])
            if start >= 0:
                return line[start:]
        raise UnavailableError(
            f"the game sent no {place} within {self._timeout_s:g} s. Each message needs its"
            ' "pilotlab" key, a newline and a flush, and a hello gets no answer'
        )

    def send(self, answer: Input) -> None:
        try:
            self._inputs.put(_line(answer), timeout=self._timeout_s)
        except Full:
            cause = f"the game has not read its inputs for {self._timeout_s:g} s"
            raise UnavailableError(f"{cause}; it must wait for one after each frame") from None

    def dismiss(self, last: Input) -> None:
        """Release the buttons, close the game's input, and see that it ends."""
        self._dismissed.set()
        with suppress(Full):
            for line in (_line(last), b""):
                self._inputs.put(line, timeout=_POLL_S)
        try:
            if not self._has_ended():
                self._process.terminate()
                self._has_ended()
        finally:
            self._process.kill()
            self._process.wait()

    def _has_ended(self) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_PARTING_S)
        return self._process.returncode is not None

    def _fate(self) -> str:
        if not self._has_ended():
            return "closed its output"
        status = self._process.returncode
        return f"died of signal {-status}" if status < 0 else f"exited with status {status}"

    def _log(self, line: bytes) -> None:
        if text := line[:_LOGGED_BYTES].decode("utf-8-sig", "replace").strip():
            self._on_log(text)

    def _read(self, pipe: IO[bytes]) -> None:
        """To the very end, so that a game's last words never block it."""
        with pipe:
            line = b"\n"
            while line:
                line = pipe.readline(MAX_MESSAGE_BYTES + 1)
                while not self._dismissed.is_set():
                    with suppress(Full):
                        self._lines.put(line, timeout=_POLL_S)
                        break

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # the reader tells of a game that has gone
            while line := self._inputs.get():
                pipe.write(line)
                pipe.flush()


def _line(answer: Input) -> bytes:
    return msgspec.json.encode(answer) + b"\n"


def _due(place: str) -> str:
    return "" if place == "hello" else ', and sent no "end"'
