"""The few shmup recordings that were used last, kept open since the page fetches frames singly."""

import hashlib
import threading

from pilotlab.shmup.play.recording import ShmupRecording

KEPT = 3


class Shelf:
    """A recording is known by the hash of its bytes, so only who has the file can ask for it."""

    def __init__(self) -> None:
        self._open: dict[str, ShmupRecording] = {}  # the least recently used first
        self._lock = threading.Lock()

    def put(self, data: bytes, recording: ShmupRecording) -> str:
        key = hashlib.sha256(data).hexdigest()
        with self._lock:
            self._open.pop(key, None)
            self._open[key] = recording
            if len(self._open) > KEPT:
                del self._open[next(iter(self._open))]
        return key

    def get(self, key: str) -> ShmupRecording | None:
        with self._lock:
            if recording := self._open.pop(key, None):
                self._open[key] = recording
            return recording
