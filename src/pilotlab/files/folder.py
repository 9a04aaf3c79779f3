"""The one way to write a folder of results.

A first result is written in place. One that replaces another grows in the subfolder `unfinished`,
and is handed over when it is whole. Either stays where it is if its run stops early.
"""

import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.file_list import (
    Files,
    add_to_list,
    checksum_of,
    list_name,
    listed_by_others,
    read_list,
    remove_file,
    write_list,
)
from pilotlab.files.handover import LOCK, UNFINISHED, Plan, finish_handover, hand_over, settle
from pilotlab.files.inputs import guarding_inputs, note_inputs, note_outputs, unguarded
from pilotlab.files.writing import free_name, locking, remove_if_empty, write_bytes

_log = logging.getLogger(__name__)


class ResultKind(NamedTuple):
    command: str  # that writes it, such as "film render"
    # The files of a result without a list, as from 0.2.0 or after `cp DIR/*`. They may be removed,
    # so it names only what the result itself vouches for.
    recognise: Callable[[Path], Iterable[str]]
    refusal: str = "already holds results; pass `force=True` to replace them"
    # False for a listed file that a larger command added, as the demo does to a training run.
    owns: Callable[[str], bool] = lambda name: True


class OutputFolder:
    """Get one from `output_folder`. Only files that were named through it become the result."""

    def __init__(self, path: Path, kind: ResultKind, force: bool, resume: str | None) -> None:
        self.path = path  # where the result ends up
        self.finished = True  # a run that stops early without an error sets this to False
        self._command, self._force, self._list = kind.command, force, list_name(kind.command)
        self._earlier = _files_of(path, kind)
        self._others = listed_by_others(path, kind.command)
        listed = read_list(path / self._list)
        self._guests = {name: listed[name] for name in listed if not kind.owns(name)}
        self._is_listed = (path / self._list).exists()
        self._files: Files = {}
        self._begun = False
        unfinished = path / UNFINISHED
        resumable = [place for place in (unfinished, path) if resume and (place / resume).exists()]
        self.resumed = bool(resumable)
        if resumable:
            self.stage = resumable[0]  # where its files are while it runs
            self._files = dict.fromkeys(_files_of(self.stage, kind))
        elif self._earlier and not force:
            raise InputError(kind.refusal, path)
        elif force and any(file.name not in (LOCK, self._list) for file in path.iterdir()):
            self.stage = unfinished
            waiting = read_list(unfinished / self._list)
            if any(checksum is not None for checksum in waiting.values()):
                raise InputError(
                    "holds a finished result, which is in the way; move it", unfinished
                )
            note_outputs(*(unfinished / name for name in waiting))
        else:
            self.stage = path
        if self.stage != path:
            if unfinished.is_symlink() or unfinished.is_file():
                raise InputError("is in the way of the new results; move it", unfinished)
            note_outputs(*(path / name for name in self._earlier))

    def file(self, name: str) -> Path:
        """Where to write a file of the result, such as `recordings/a.mcap`."""
        if name not in self._files:
            self.check(name)
        self._begin()
        path = self.stage / name
        if name not in self._files:
            if self.stage != self.path and os.path.lexists(path):
                raise self._not_ours(path)
            add_to_list(self.stage / self._list, name)
            self._files[name] = None
            path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name: str, data: bytes, *, durable: bool = False) -> None:
        write_bytes(self.file(name), data, durable=durable)

    def check(self, *names: str) -> None:
        """Refuse now, rather than after the work, if other files have these names."""
        for name in names:
            path = self.path / name
            if name in self._earlier or not os.path.lexists(path):
                continue
            if self._is_listed or name in self._others or path.is_dir():
                raise self._not_ours(path)
            note_outputs(path)
            if self.stage == self.path or not (self._force or self.resumed):
                raise InputError("already exists; pass `force=True` to replace it", path)

    def publish(self) -> None:
        """Make the files so far the folder's result. Any further ones are written in place."""
        if not self._begun and self.stage == self.path:
            return
        self._begin()
        paths = {name: self.stage / name for name in self._files}
        self._files = {name: checksum_of(path) for name, path in paths.items() if path.is_file()}
        listed = self._guests | self._files
        if self.stage == self.path:
            write_list(self.path / self._list, listed)
            return
        self._others = listed_by_others(self.path, self._command)
        self.check(*self._files)
        ours = {name for name in self._earlier if self._is_unchanged(name)}
        for name in self._files.keys() - ours:
            self._keep_a_copy(self.path / name)
        stale = sorted(ours - self._files.keys())
        hand_over(self.path, Plan(self._list, listed, [*self._files], stale))
        self.stage, self._earlier, self._is_listed = self.path, {}, True

    def _begin(self) -> None:
        """An unfinished run goes only once the new one has something to write."""
        if self._begun:
            return
        if not self.resumed and self.stage != self.path:
            if waiting := read_list(self.stage / self._list):
                _log.warning("Discarding the interrupted run in %s.", self.stage)
            # Newest first, so that what is left after a kill is still the start of that run.
            for name in reversed(waiting):
                remove_file(self.stage, name)
        guests = self._guests if self.stage == self.path else {}
        write_list(self.stage / self._list, guests | self._files)
        self._begun = True

    def _is_unchanged(self, name: str) -> bool:
        """A file that was changed after we wrote it is no longer ours to remove."""
        path, checksum = self.path / name, self._earlier[name]
        return checksum is None or (path.is_file() and checksum_of(path) == checksum)

    def _keep_a_copy(self, path: Path) -> None:
        if path.is_file():
            copy = free_name(path.with_stem(f"{path.stem}.kept"))
            shutil.copy2(path, copy)
            _log.warning(
                "%s was not as %s left it, so it is kept as %s.", path, self._command, copy.name
            )

    def _not_ours(self, path: Path) -> InputError:
        cause = f"was not written by {self._command}, which needs its name"
        return InputError(f"{cause}; move it, or choose another folder", path)


@contextmanager
def output_folder(
    out: StrPath, kind: ResultKind, *, force: bool, resume: str | None = None
) -> Iterator[OutputFolder]:
    """Put this round all the work of a call that fills a folder, its reading included.

    With `resume`, the name of a checkpoint, it goes on with the newest run that has that file.
    """
    with guarding_inputs(), holding_folder(out, kind, force=force, resume=resume) as folder:
        yield folder


@contextmanager
def holding_folder(
    out: StrPath, kind: ResultKind, *, force: bool, resume: str | None = None
) -> Iterator[OutputFolder]:
    """The same for an object that keeps a folder between its calls, and so guards no inputs."""
    path = Path(out)
    with locking(path / LOCK, path):
        finish_handover(path)
        folder = OutputFolder(path, kind, force, resume)
        try:
            yield folder
            if folder.finished:
                folder.publish()
        finally:
            if folder.stage != path:
                remove_if_empty(folder.stage)


def read_result(folder: Path, kind: ResultKind) -> None:
    """Call it before reading a folder of results, so that it is whole, and all of it an input."""
    settle(folder)
    note_inputs(*(folder / name for name in _files_of(folder, kind)))


def _files_of(folder: Path, kind: ResultKind) -> Files:
    if (listed := folder / list_name(kind.command)).exists():
        files = read_list(listed)
    else:
        with unguarded():
            names = set(kind.recognise(folder)) - listed_by_others(folder, kind.command)
        files = dict.fromkeys(sorted(names))
    return {name: files[name] for name in files if kind.owns(name) and (folder / name).is_file()}
