"""The one limit on other programs' readers: they run in a second process, which is watched.

Such libraries trust the sizes that a file declares, unpack all that it holds, and may crash or
loop on a damaged one. A reader starts with an allowance of memory that goes by its file's size, and
of time that goes by its memory. It is ended when it passes either. The process is kept for the
next file, since starting it takes longer than most files do.
"""

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, TypeVar

import numpy as np
import psutil

from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.files.inputs import note_inputs
from pilotlab.film.readers import reading

T = TypeVar("T")

MAX_FILE_BYTES = 64 * 2**30  # a file may hold a series, which is read a frame at a time
FIRST_BYTES = 512 * 2**20
BYTES_PER_FILE_BYTE = 64
MAX_BYTES = 8 * 2**30
BYTES_PER_CPU_S = 32 * 2**20
MAX_IDLE_S = 60
LARGE_ARRAY_BYTES = 2**24

_LOOK_EVERY_S = 0.01
_START = f"import {__name__} as module; module.serve()"

_lock = threading.Lock()
_readers: dict[int, "_Reader"] = {}  # by our own process, so that a fork starts its own
_to_parent: IO[bytes] | None = None


def confined(read: Callable[..., T], path: Path, noun: str, *more: Any) -> T:
    """`read(path, *more)`, for a function at the top of a module that loads no compiled code.

    Whatever goes wrong there is an `InputError`: the file "cannot be read as" the `noun`.
    """
    with reading(path, noun, MAX_FILE_BYTES):
        allowed = FIRST_BYTES + BYTES_PER_FILE_BYTE * path.stat().st_size
    # On NFS, a mapped file that is removed lingers under another name, and keeps its folder.
    scratch = tempfile.TemporaryDirectory(prefix="pilotlab-", ignore_cleanup_errors=True)
    with scratch as folder, _lock:
        reader = _readers.pop(os.getpid(), None)
        reader = reader if reader and reader.is_alive() else _Reader()
        # By way of a file, so that the two processes never hold a large result at once.
        answer = Path(folder, "answer")
        try:
            _send(reader.requests, (Path.cwd(), answer, noun, read, path, more))
            failure = reader.watch(allowed, path, noun)
        except BaseException:
            reader.end(at_once=True)
            raise
        _readers[os.getpid()] = reader
        if failure:
            raise failure
        result: T = _load(answer)
        return result


def allow(more_bytes: int) -> None:
    """For a reader that has checked a declared size against its limit, and now needs the room."""
    if _to_parent:
        _send(_to_parent, ("allow", more_bytes))


def also_reads(path: Path) -> None:
    """For a reader whose file names another: that is an input too, and its size counts."""
    if _to_parent and path.is_file():
        _send(_to_parent, ("input", path))
        allow(BYTES_PER_FILE_BYTE * path.stat().st_size)


class _Reader:
    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        )
        assert self._child.stdin
        self.requests = self._child.stdin
        self._messages = SimpleQueue[tuple[str, Any]]()
        threading.Thread(target=self._listen, daemon=True).start()
        kind, pid = self._messages.get()  # on Windows, the child may be only a launcher
        if kind != "started":
            raise UnavailableError("the process that reads files could not be started")
        self._process = psutil.Process(pid)

    def is_alive(self) -> bool:
        return self._child.poll() is None

    def watch(self, allowed: int, path: Path, noun: str) -> Exception | None:
        """Wait for the reader, and return its own refusal if it has one."""
        held, first_s = self._use()
        last_s, busy_at = first_s, time.monotonic()
        while True:
            with suppress(Empty):
                match self._messages.get(timeout=_LOOK_EVERY_S):
                    case "allow", more:
                        allowed += more
                    case "input", other:
                        note_inputs(other)
                    case "done", failure:
                        return failure if isinstance(failure, Exception) else None
                    case _:
                        raise InputError(f"cannot be read as {noun} (its reader crashed)", path)
                continue
            (memory, cpu_s), limit = self._use(), min(allowed, MAX_BYTES)
            if cpu_s > last_s:
                last_s, busy_at = cpu_s, time.monotonic()
            if memory - held > limit:
                cause = f"unpacks to more than its limit of {limit // 2**20:,} MiB of memory"
            elif cpu_s - first_s > limit / BYTES_PER_CPU_S:
                cause = f"takes more than its limit of {limit // BYTES_PER_CPU_S} s to read"
            elif time.monotonic() - busy_at > MAX_IDLE_S:
                cause = f"gave its reader nothing for {MAX_IDLE_S} s"
            else:
                continue
            raise InputError(f"{cause}; it is damaged, or too large", path)

    def end(self, *, at_once: bool = False) -> None:
        with suppress(psutil.Error):
            if at_once:
                self._process.kill()
        with suppress(OSError):
            self.requests.close()
        self._child.wait()

    def _use(self) -> tuple[int, float]:
        with suppress(psutil.Error):
            return self._process.memory_info().rss, sum(self._process.cpu_times()[:2])
        return 0, 0.0

    def _listen(self) -> None:
        assert self._child.stdout
        with self._child.stdout as replies, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._messages.put(pickle.load(replies))
        self._messages.put(("ended", None))


@atexit.register
def _end_reader() -> None:
    if reader := _readers.pop(os.getpid(), None):
        reader.end(at_once=True)


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _save(result: object, path: Path) -> None:
    """Each large array gets a file of its own, so that it can be mapped and need not be copied."""
    numbers = count()

    def stays_inside(array: pickle.PickleBuffer) -> bool:
        if array.raw().nbytes < LARGE_ARRAY_BYTES:
            return True
        path.with_suffix(f".{next(numbers)}").write_bytes(array.raw())
        return False

    with path.open("wb") as file:
        pickle.dump(result, file, 5, buffer_callback=stays_inside)


def _load(path: Path) -> Any:
    # Windows cannot remove a file while it is mapped.
    opened = np.fromfile if os.name == "nt" else partial(np.memmap, mode="c")
    arrays = (opened(path.with_suffix(f".{number}"), np.uint8) for number in count())
    with path.open("rb") as file:
        return pickle.load(file, buffers=arrays)


def serve() -> None:
    """The second process. What the libraries print goes nowhere."""
    global _to_parent
    _to_parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _send(_to_parent, ("started", os.getpid()))
    requests = os.fdopen(0, "rb")
    while requests.peek(1):
        folder, answer, noun, read, path, more = pickle.load(requests)
        failure = None
        try:
            os.chdir(folder)
            with reading(path, noun, MAX_FILE_BYTES):
                _save(read(path, *more), answer)
        except (InputError, UnavailableError) as error:
            failure = error.with_traceback(None)
        os.chdir(answer.anchor)  # Windows cannot remove a folder that a process stands in
        _send(_to_parent, ("done", failure))
