"""Bounded reads of the files that users name."""

from pathlib import Path

from pilotlab.core.errors import InputError, suggest
from pilotlab.files import StrPath
from pilotlab.files.inputs import note_inputs
from pilotlab.files.sharing import open_to_read


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    note_inputs(path)
    try:
        size = path.stat().st_size  # 0 for a pipe
        with open_to_read(path) as file:
            data = file.read(limit_bytes + 1) if size <= limit_bytes else b""
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", path) from None
    if max(size, len(data)) > limit_bytes:
        raise InputError(f"is larger than the limit of {limit_bytes / 2**20:g} MiB", path)
    return data


def read_text(path: Path, limit_bytes: int) -> str:
    return decode_text(read_bytes(path, limit_bytes), path)


def decode_text(data: bytes, file: StrPath) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("is not UTF-8 text; save it as UTF-8", file, f"line {line}") from None


def as_text(name: str) -> str:
    """A file's name that can be stored and shown: bytes that are no UTF-8 are spelled out."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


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
