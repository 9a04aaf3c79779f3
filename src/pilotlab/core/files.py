"""Bounded reads, and writes that leave either the old file or the whole new one."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pilotlab.core.errors import InputError, suggest

StrPath = str | os.PathLike[str]

_BRIEF_WRITE_S = 60


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        size = path.stat().st_size  # 0 for a pipe
        with path.open("rb") as file:
            data = file.read(limit_bytes + 1) if size <= limit_bytes else b""
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", path) from None
    if max(size, len(data)) > limit_bytes:
        raise InputError(f"is larger than the limit of {limit_bytes / 2**20:g} MiB", path)
    return data


def read_text(path: Path, limit_bytes: int) -> str:
    data = read_bytes(path, limit_bytes)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("is not UTF-8 text; save it as UTF-8", path, f"line {line}") from None


def bundled_names(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.iterdir() if path.is_file())


def locate(name: StrPath, folder: Path, noun: str) -> Path:
    """The file that `name` means: a path, or else the stem of a file bundled in `folder`."""
    path = Path(name)
    if path.is_file():
        return path
    for bundled in folder.iterdir():
        if bundled.stem == str(name).lower():
            return bundled
    if path.is_dir():
        raise InputError(f"is a folder, not a {noun} file", path)
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"no such {noun} file", path)
    hint = suggest(str(name), bundled_names(folder))
    raise InputError(f"is neither a file nor a bundled {noun}; {hint}", path)


def refuse_overwrite(path: Path, force: bool) -> None:
    if path.is_dir():
        raise InputError("is a folder; give the name of a file", path)
    if path.exists() and not force:
        raise InputError("already exists; pass --force to replace it", path)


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
    path.parent.mkdir(parents=True, exist_ok=True)
    with _locking(path.with_name(f".{path.name}.lock"), path, wait_s):
        yield


@contextmanager
def claiming_folder(path: Path) -> Iterator[None]:
    """The same for a folder of results. One made here goes again if it stays empty."""
    if any(part.is_file() for part in (path, *path.parents)):
        raise InputError("cannot be a folder, since a file is in the way", path)
    is_new = not path.exists()
    path.mkdir(parents=True, exist_ok=True)
    try:
        with _locking(path / ".lock", path, 0):
            yield
    finally:
        if is_new:
            with suppress(OSError):
                path.rmdir()


@contextmanager
def replacing(path: Path, *, durable: bool = True, wait_s: float = 0) -> Iterator[Path]:
    """Yield a scratch path to write, which becomes `path` if the block ends without an error.

    `durable` waits for the disk first, so that a power cut cannot leave an empty file.
    """
    # Always the same name, so that the next write clears away what a killed one left.
    scratch = path.with_name(f".{path.stem}.part{path.suffix}")
    with claiming(path, wait_s), naming_failures(path, alias=scratch):
        scratch.unlink(missing_ok=True)
        try:
            yield scratch
            if durable:
                with scratch.open("rb+") as file:
                    os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Writers of one file take turns, since each needs only a moment."""
    with replacing(path, durable=durable, wait_s=_BRIEF_WRITE_S) as scratch:
        scratch.write_bytes(data)


@contextmanager
def _locking(lock: Path, path: Path, wait_s: float) -> Iterator[None]:
    import filelock

    with ExitStack() as held:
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
