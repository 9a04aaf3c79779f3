"""Bounded reads, and writes that leave either the old file or the whole new one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pilotlab.core.errors import InputError, suggest

StrPath = str | os.PathLike[str]


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", path) from None
    if len(data) > limit_bytes:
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
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path to write, which becomes `path` if the block ends without an error.

    `durable` waits for the disk first, so that a power cut cannot leave an empty file.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.{uuid.uuid4().hex[:8]}.part{path.suffix}")
    try:
        with naming_failures(path, alias=scratch):
            yield scratch
            if durable:
                with scratch.open("rb+") as file:
                    os.fsync(file.fileno())
            scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as scratch:
        scratch.write_bytes(data)
