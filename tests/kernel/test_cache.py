import errno
import os
from collections import namedtuple
from pathlib import Path

import numba
import numpy as np
import pytest

from pilotlab.kernel import cache as kernel_cache
from pilotlab.kernel.cache import Entries
from pilotlab.kernel.jit import kernel
from pilotlab.kernel.sources import source_hash

KEY = (numba.int64,)


@pytest.fixture
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("PILOTLAB_CACHE_DIR", str(tmp_path))
    return Entries(source_hash)


def test_a_file_damaged_anywhere_is_ignored_and_then_replaced(entries, tmp_path):
    entries.save(KEY, "code")
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
            path.write_bytes(damaged)
            assert entries.load(KEY) is None
    entries.save(KEY, "code")
    assert entries.load(KEY) == "code"


def test_a_full_disk_keeps_what_was_there_and_leaves_nothing(entries, tmp_path, monkeypatch):
    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    entries.save(KEY, "old")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    entries.save(KEY, "new")
    assert (entries.load(KEY), len(list(tmp_path.iterdir()))) == ("old", 1)


def test_only_our_least_used_files_go_at_the_limit(entries, tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "LIMIT_BYTES", 2500)
    users, abandoned = tmp_path / "notes.txt", tmp_path / ".killed.0123.part.kernel"
    users.write_bytes(bytes(5000))
    abandoned.write_bytes(bytes(1000))
    os.utime(abandoned, (0, 0))
    for name in "used", "unused":
        entries.save((name,), bytes(1000))
    for path in tmp_path.iterdir():
        os.utime(path, (1, 1))
    entries.load(("used",))
    entries.save(("new",), bytes(1000))
    assert [name for name in ("used", "unused", "new") if entries.load((name,))] == ["used", "new"]
    assert (users.exists(), abandoned.exists()) == (True, False)


def test_the_order_of_nested_fields_tells_entries_apart(entries):
    def key(tuple_fields, struct_fields):
        table = np.zeros(1, [("inner", [(name, "i4") for name in struct_fields], 2)])
        return (numba.typeof((1.0, namedtuple("Pair", list(tuple_fields))(table, table))),)

    entries.save(key("ab", "xy"), "code")
    found = [entries.load(key(*names)) for names in [("ab", "xy"), ("ba", "xy"), ("ab", "yx")]]
    assert found == ["code", None, None]


def test_code_with_bounds_checks_is_kept_apart(entries, monkeypatch):
    entries.save(KEY, "code")
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK)
    assert entries.load(KEY) is None


@pytest.mark.usefixtures("entries")
def test_a_kernel_whose_sources_are_unknown_is_not_stored(tmp_path):
    assert kernel(lambda: 7)() == 7
    assert not list(tmp_path.iterdir())
