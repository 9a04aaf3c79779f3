"""Writes that leave either the old file or the whole new one, from one writer at a time."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import chain, count, takewhile
from pathlib import Path

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.inputs import guarding_inputs, note_outputs
from pilotlab.files.sharing import MOMENT_S, HeldOpenError, move_over, remove

_BRIEF_WRITE_S = 60

_reserved: ContextVar[frozenset[str]] = ContextVar("reserved", default=frozenset())
_postponed: ContextVar[set[Path] | None] = ContextVar("postponed", default=None)


@contextmanager
def output_files(*paths: StrPath | None, force: bool) -> Iterator[None]:
    """Put this round all the work of a call that writes these files, its reading included.

    A file is refused if it exists without `force`, if another run is making it, or if the block
    reads it. Write it with `write_bytes`, `replacing` or `write_recording`. None is skipped.
    """
    wanted = [Path(path) for path in paths if path is not None]
    with ExitStack() as held:
        held.enter_context(guarding_inputs())
        for number, path in enumerate(wanted):
            if _place(path) in map(_place, wanted[:number]):
                raise InputError("is named for two different results", path)
            refuse_overwrite(path, force)
            held.enter_context(claiming(path))
            refuse_overwrite(path, force)  # another run may have ended since
        held.callback(_reserved.reset, _reserved.set(_reserved.get().union(map(_place, wanted))))
        yield


def refuse_overwrite(path: Path, force: bool) -> None:
    if path.is_dir():
        raise InputError("is a folder; give the name of a file", path)
    note_outputs(path)
    if path.exists() and not force:
        raise InputError("already exists; pass `force=True` to replace it", path)


@contextmanager
def naming_failures(path: Path, alias: Path | None = None) -> Iterator[None]:
    """Let an OSError that names no file (as from a full disk), or names `alias`, name `path`."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or str(error.filename) == str(alias)):
            error.filename = str(path)
        raise


@contextmanager
def claiming(path: Path, wait_s: float = 0) -> Iterator[None]:
    """Be the only writer of a file, or be refused. A killed process holds no claim."""
    if _place(path) in _reserved.get():
        yield
    else:
        with locking(path.with_name(f".{path.name}.lock"), path, wait_s):
            yield


@contextmanager
def replacing(path: Path, *, durable: bool = True, wait_s: float = 0) -> Iterator[Path]:
    """Yield a scratch path to write, which becomes `path` if the block ends without an error.

    `durable` waits for the disk first, so that a power cut cannot leave an empty file.
    """
    scratch, postponed = scratch_path(path), _postponed.get()
    with claiming(path, wait_s), naming_failures(path, alias=scratch):
        was_held = postponed is not None and path in postponed
        if postponed:
            postponed.discard(path)
        remove(scratch)
        try:
            yield scratch
            if durable:
                wait_for_disk(scratch)
            if postponed is None:
                _put_in_place(path)
            elif not _went_in_place(path, was_held):
                postponed.add(path)
        finally:
            if path not in (postponed or ()):
                remove(scratch)


@contextmanager
def outlasting_readers() -> Iterator[None]:
    """For long work that saves the same files again and again, and never reads them back.

    A file that another program holds open does not stop it. Its newest version waits under its
    scratch name until the next save, or until the block ends.
    """
    postponed: set[Path] = set()
    with ExitStack() as ending:
        ending.callback(_postponed.reset, _postponed.set(postponed))
        try:
            yield
        finally:
            for path in postponed:
                ending.callback(_put_in_place, path)


def _went_in_place(path: Path, was_held: bool) -> bool:
    try:
        move_over(scratch_path(path), path, 0 if was_held else MOMENT_S)
    except HeldOpenError:
        if not was_held:
            logging.getLogger(__name__).warning(
                "%s is open in another program, and is not updated until that closes it.", path
            )
        return False
    return True


def _put_in_place(path: Path) -> None:
    try:
        move_over(scratch_path(path), path)
    except HeldOpenError:
        kept = free_name(path.with_stem(f"{path.stem}.new"))
        move_over(scratch_path(path), kept)
        raise HeldOpenError(path, f"its new version is kept as {kept.name}") from None


def scratch_path(path: Path) -> Path:
    """Always the same name, so that the next write clears away what a killed one left."""
    return path.with_name(f".{path.stem}.part{path.suffix}")


def write_bytes(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Writers of one file take turns, since each needs only a moment."""
    with replacing(path, durable=durable, wait_s=_BRIEF_WRITE_S) as scratch:
        scratch.write_bytes(data)


def wait_for_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def locking(lock: Path, path: Path, wait_s: float = 0) -> Iterator[None]:
    """Hold the file `lock` on behalf of `path`. Folders made for it go again if they stay empty."""
    import filelock

    with ExitStack() as held:
        for folder in reversed(list(takewhile(lambda folder: not folder.is_dir(), lock.parents))):
            if folder.is_file():
                raise InputError("is a file, where a folder is needed", folder)
            folder.mkdir(exist_ok=True)
            held.callback(remove_if_empty, folder)
        try:
            with naming_failures(path, alias=lock):
                held.enter_context(filelock.FileLock(lock, timeout=wait_s))
        except filelock.Timeout:
            raise InputError("is in use by another run", path) from None
        try:
            yield
        finally:
            # While still held, or it might be the next writer's. On Windows, filelock removes it.
            with suppress(OSError):
                lock.unlink()


def free_name(path: Path) -> Path:
    """`path` if no file has that name, or else the first free one with a number added."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in chain([path], numbered) if not os.path.lexists(name))


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _place(path: Path) -> str:
    return os.path.normcase(Path(os.path.realpath(path.parent), path.name))
