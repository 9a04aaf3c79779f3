"""Which files make up a ROS bag. They are known by their first bytes, whatever their names."""

import re
from contextlib import suppress
from glob import escape
from pathlib import Path
from typing import Literal

from mcap.writer import MCAP0_MAGIC

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.sharing import open_to_read

Storage = Literal["mcap", "sqlite3", "ros1", "zstd"]

ROS1_MAGIC = b"#ROSBAG V2.0\n"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
METADATA = "metadata.yaml"

_HEAD_BYTES = 64
_SUFFIX = re.compile(r"\.(bag|db3|mcap)(\.zstd|\.active)?$", re.IGNORECASE)
# As recorders name the parts of one bag: `run_0.db3`, or `run_2024-05-03-14-00-07_0.bag`.
_PART = re.compile(r"(_?\d{4}(-\d\d){5})?_(\d+)$")


def storage_of(head: bytes) -> Storage | None:
    """Of a file that begins so; None if it is no bag."""
    if head.startswith(MCAP0_MAGIC):
        profile = head[len(MCAP0_MAGIC) + 13 :]  # after a record's frame and a string's length
        return None if profile.startswith(b"pilotlab") else "mcap"
    magics: dict[bytes, Storage] = {
        ROS1_MAGIC: "ros1",
        b"SQLite format 3\0": "sqlite3",
        ZSTD_MAGIC: "zstd",
    }
    return next((kind for magic, kind in magics.items() if head.startswith(magic)), None)


def file_storage(path: Path) -> Storage | None:
    if not path.is_file():
        return None
    with open_to_read(path) as file:
        return storage_of(file.read(_HEAD_BYTES))


def is_bag_data(head: bytes) -> bool:
    """Stricter than `storage_of`, so that a damaged recording is still judged as one."""
    storage = storage_of(head)
    return head[len(MCAP0_MAGIC) + 13 :][:3] == b"ros" if storage == "mcap" else storage is not None


def is_bag(source: StrPath) -> bool:
    """Whether it is a bag's file, or a ROS 2 bag's folder, and not a folder of other things."""
    path = Path(source)
    with suppress(OSError, InputError):
        if path.is_dir():
            parts = bag_files(path)
            others = [child for child in path.iterdir() if not child.name.startswith(".")]
            is_alone = all(child.name.startswith(tuple(p.name for p in parts)) for child in others)
            return is_alone or (path / METADATA).is_file()
        if path.is_file():
            with open_to_read(path) as file:
                return is_bag_data(file.read(_HEAD_BYTES))
    return False


def refuse_bag(source: StrPath) -> None:
    if is_bag(source):
        raise InputError("is a ROS bag; make a recording of it with `pilotlab race import`", source)


def bag_files(source: StrPath) -> list[Path]:
    """The bag's files in order. A folder's `metadata.yaml` is not needed: a crash leaves none."""
    path = Path(source)
    if not path.exists():
        raise InputError("no such bag", path)
    if path.name == METADATA:
        path = path.parent
    if not path.is_dir():
        if file_storage(path) is None:
            cause = "is not a ROS bag: a .bag, .db3 or .mcap file as ROS records it, or its folder"
            raise InputError(cause, path)
        return [path]
    bags: dict[str, dict[int, Path]] = {}
    for file in sorted(path.iterdir()):
        if _SUFFIX.search(file.name) and file_storage(file):
            name, number = _name_and_number(file)
            parts = bags.setdefault(name, {})
            # An unpacked copy may lie beside a packed part; any other twin is of another run.
            if parts.setdefault(number, file) not in (file, file.with_suffix("")):
                bags[file.name] = {number: file}
    if not bags:
        raise InputError("holds no ROS bag: a .bag, .db3 or .mcap file as ROS records it", path)
    if len(bags) > 1:
        names = ", ".join(parts[min(parts)].name for parts in bags.values())
        raise InputError(f"holds several bags; name one of them: {names:.300}", path)
    (parts,) = bags.values()
    return [parts[number] for number in sorted(parts)]


def other_parts(path: Path) -> int:
    """How many more parts of the same bag lie beside a file."""
    name, number = _name_and_number(path)
    if number < 0 or not path.is_file():
        return 0
    beside = {_name_and_number(file) for file in path.parent.glob(f"*{escape(path.suffix)}")}
    return sum(each == name and other not in (-1, number) for each, other in beside)


def _name_and_number(file: Path) -> tuple[str, int]:
    stem = _SUFFIX.sub("", file.name)
    part = _PART.search(stem)
    return (stem[: part.start()], int(part[3])) if part else (stem, -1)
