"""Which files a call reads and which it is going to replace, so that none is both.

Readers report each file as they open it. That also covers a file that is only named in another,
such as a map's picture. Files are told apart as the system does, whatever link or letter case
leads to them.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath

_Identity = tuple[int, int]


@dataclass
class _Call:
    inputs: set[_Identity] = field(default_factory=set)
    outputs: set[_Identity] = field(default_factory=set)


_call: ContextVar[_Call | None] = ContextVar("call", default=None)
_lists: ContextVar[tuple[list[str], ...]] = ContextVar("lists", default=())


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """The extent of one call. A call made within another shares that one's inputs."""
    outer = _call.get() or _Call()
    token = _call.set(_Call(outer.inputs, set(outer.outputs)))
    try:
        yield
    finally:
        _call.reset(token)


@contextmanager
def unguarded() -> Iterator[None]:
    """For a look at an earlier result, which does not make that an input."""
    token = _call.set(None)
    try:
        yield
    finally:
        _call.reset(token)


@contextmanager
def listing_inputs() -> Iterator[list[str]]:
    """The absolute paths that are read within, for what is loaded now and used in a later call."""
    paths: list[str] = []
    token = _lists.set((*_lists.get(), paths))
    try:
        yield paths
    finally:
        _lists.reset(token)


def note_inputs(*paths: StrPath) -> None:
    for listed in _lists.get():
        listed.extend(str(Path(path).absolute()) for path in paths)
    if call := _call.get():
        _add(paths, call.inputs, call.outputs)


def note_outputs(*paths: StrPath) -> None:
    if call := _call.get():
        _add(paths, call.outputs, call.inputs)


def _add(paths: Iterable[StrPath], these: set[_Identity], others: set[_Identity]) -> None:
    for path in paths:
        status = None
        with suppress(OSError, ValueError):
            status = os.stat(path)  # noqa: PTH116
        if status is None or not status.st_ino:
            continue
        if (status.st_dev, status.st_ino) in others:
            raise InputError("is an input, so it cannot be replaced; write somewhere else", path)
        these.add((status.st_dev, status.st_ino))
