"""The few recordings that were used last, kept open since the page fetches parts of them singly."""

import hashlib
import threading
from typing import Generic, TypeVar

T = TypeVar("T")


class Shelf(Generic[T]):
    """A recording is known by the hash of its bytes, so only who has the file can ask for it."""

    def __init__(self, kept: int) -> None:
        self._kept = kept
        self._open: dict[str, T] = {}  # the least recently used first
        self._lock = threading.Lock()

    def put(self, data: bytes, recording: T) -> str:
        key = hashlib.sha256(data).hexdigest()
        with self._lock:
            self._open.pop(key, None)
            self._open[key] = recording
            if len(self._open) > self._kept:
                del self._open[next(iter(self._open))]
        return key

    def get(self, key: str) -> T | None:
        with self._lock:
            if (recording := self._open.pop(key, None)) is not None:
                self._open[key] = recording
            return recording
