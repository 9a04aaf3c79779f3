"""The hidden list of what one command wrote in a folder: all that it may ever remove there.

Each line is a file's name and checksum. A name is added before its file is written, and the
checksums come when the result is whole.
"""

import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec

from pilotlab.files.sharing import open_to_read, remove
from pilotlab.files.writing import naming_failures, remove_if_empty, scratch_path, write_bytes

Files = dict[str, int | None]  # by their paths within the folder, with `/` between the parts

_LINE = msgspec.json.Decoder(tuple[str, int | None])
_BLOCK_BYTES = 2**20


def list_name(command: str) -> str:
    return f".pilotlab-{command.replace(' ', '-')}.files"


def read_list(path: Path) -> Files:
    files: Files = {}
    if not path.is_file():
        return files
    with open_to_read(path) as file:
        lines = file.read().splitlines()
    for line in lines:
        with suppress(msgspec.DecodeError, UnicodeError):  # a kill may cut the last line short
            name, checksum = _LINE.decode(line)
            files[name] = checksum
    return {name: checksum for name, checksum in files.items() if is_within(path.parent, name)}


def write_list(path: Path, files: Files) -> None:
    write_bytes(path, msgspec.json.Encoder().encode_lines(files.items()))


def add_to_list(path: Path, name: str) -> None:
    with naming_failures(path), path.open("ab") as file:
        file.write(msgspec.json.encode((name, None)) + b"\n")


def listed_by_others(folder: Path, command: str) -> set[str]:
    lists = set(folder.glob(list_name("*"))) - {folder / list_name(command)}
    return {name for path in lists for name in read_list(path)}


def is_within(folder: Path, name: str) -> bool:
    """A list may have come with a stranger's folder, and must not lead out of it."""
    spellings = PurePosixPath(name), PureWindowsPath(name)
    if "\0" in name or any(not way.parts or way.anchor or ".." in way.parts for way in spellings):
        return False
    return not any((folder / parent).is_symlink() for parent in spellings[0].parents[:-1])


def checksum_of(path: Path) -> int:
    checksum = 0
    with open_to_read(path) as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum


def remove_file(folder: Path, name: str) -> None:
    """With what a killed write of it left, and the subfolders that this empties."""
    path = folder / name
    for file in (path, scratch_path(path), path.with_name(f".{path.name}.lock")):
        remove(file)
    for parent in PurePosixPath(name).parents[:-1]:
        remove_if_empty(folder / parent)
