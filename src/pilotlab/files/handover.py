"""Replace a folder's earlier result by the whole new one that waits in its subfolder.

The plan goes to disk first, so whoever next opens the folder finishes a handover that was killed.
Old files go before new ones come, so the two never mix. On Linux no half-way state can be seen at
all: a twin of the finished folder, made of hard links, stands in for it meanwhile.
"""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files.file_list import Files, is_within, remove_file, write_list
from pilotlab.files.sharing import HeldOpenError, move_over, remove
from pilotlab.files.writing import locking, remove_if_empty, wait_for_disk, write_bytes

UNFINISHED = "unfinished"
LOCK = ".pilotlab.lock"

_PLAN = ".pilotlab-handover.json"
_CAN_EXCHANGE = sys.platform == "linux" and hasattr(ctypes.CDLL(None), "renameat2")
_FROM_WORKING_FOLDER, _EXCHANGE = -100, 2  # AT_FDCWD and RENAME_EXCHANGE


class Plan(msgspec.Struct, frozen=True):
    list_name: str
    listed: Files  # what the list is to say afterwards
    new: list[str]
    stale: list[str]


def hand_over(folder: Path, plan: Plan) -> None:
    """The caller holds the folder's lock."""
    for name in plan.new:
        wait_for_disk(folder / UNFINISHED / name)
    write_bytes(folder / _PLAN, msgspec.json.encode(plan))
    finish_handover(folder)


def finish_handover(folder: Path) -> None:
    """The caller holds the folder's lock."""
    folder = folder.resolve()
    shutil.rmtree(_twin(folder), ignore_errors=True)
    if not (folder / _PLAN).is_file():
        return
    try:
        plan = msgspec.json.decode((folder / _PLAN).read_bytes(), type=Plan)
    except (msgspec.DecodeError, UnicodeError):
        raise InputError("is damaged; delete it", folder / _PLAN) from None
    arriving = [*plan.new, plan.list_name]
    names = [*arriving, *plan.stale, *(f"{UNFINISHED}/{name}" for name in arriving)]
    if not all(is_within(folder, name) for name in names):
        raise InputError("names files outside its folder; delete it", folder / _PLAN)
    try:
        with _twin_standing_in(folder, plan, names) as aside:
            _carry_out(aside, plan)
    except HeldOpenError as error:
        advice = "close it, and the next command on this folder puts the new results in place"
        raise HeldOpenError(Path(error.filename), advice) from None


def settle(folder: Path) -> None:
    """For a reader: finish a killed handover, if there was one."""
    if os.path.isfile(folder / _PLAN):  # noqa: PTH113
        with locking(folder / LOCK, folder, wait_s=10):
            finish_handover(folder)


def _carry_out(folder: Path, plan: Plan) -> None:
    """It can begin again after a kill at any point."""
    stage = folder / UNFINISHED
    waiting = [name for name in plan.new if (stage / name).exists()]
    for name in (*plan.stale, *waiting):
        remove_file(folder, name)
    for name in waiting:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        move_over(stage / name, folder / name)
    write_list(folder / plan.list_name, plan.listed)
    for name in (*plan.new, plan.list_name):
        remove_file(stage, name)
    remove_if_empty(stage)
    remove(folder / _PLAN)


@contextmanager
def _twin_standing_in(folder: Path, plan: Plan, names: list[str]) -> Iterator[Path]:
    """Yield where the real folder is. It comes back, since a terminal may have it open."""
    twin = _twin(folder)
    try:
        stands_in = _CAN_EXCHANGE and _holds_no_other_folder(folder, names)
        if stands_in:
            shutil.copytree(folder, twin, symlinks=True, copy_function=os.link)
            _carry_out(twin, plan)
            _exchange(twin, folder)
    except OSError:  # as on a disk without hard links, or in a parent that is not ours
        stands_in = False
    try:
        yield twin if stands_in else folder
    finally:
        if stands_in:
            _exchange(twin, folder)
            for path in twin.iterdir():  # somebody may have saved a file in that instant
                if path.is_file() and not path.is_symlink() and path.stat().st_nlink == 1:
                    path.replace(folder / path.name)
        shutil.rmtree(twin, ignore_errors=True)


def _twin(folder: Path) -> Path:
    return folder.parent / f".{folder.name}.pilotlab-twin"


def _holds_no_other_folder(folder: Path, names: list[str]) -> bool:
    """Another one might be vast, or have a writer of its own."""
    ours = {PurePosixPath(name).parts[0] for name in names}
    return all(path.name in ours for path in folder.iterdir() if path.is_dir())


def _exchange(one: Path, other: Path) -> None:
    paths = (_FROM_WORKING_FOLDER, bytes(one), _FROM_WORKING_FOLDER, bytes(other))
    if ctypes.CDLL(None).renameat2(*paths, _EXCHANGE):
        raise OSError(f"{one} and {other} cannot be exchanged")
