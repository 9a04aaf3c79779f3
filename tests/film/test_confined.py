"""The limit on readers, tried with readers that misbehave."""

import errno
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.film.readers import confined as limits
from pilotlab.film.readers.confined import allow, confined


def reader(path, manner, declared=0):
    allow(declared)
    print("chatter")
    if manner == "hoards":
        hoard = np.ones(2**26, np.uint8)
        time.sleep(0.5 if declared else 100)
        return int(hoard[0])
    while manner == "loops":
        pass
    if manner == "waits":
        time.sleep(100)
    if manner == "crashes":
        os._exit(1)
    if manner == "refuses":
        raise InputError("is wrong", path, "line 3")
    return int(path.read_text()) // (manner == "behaves")


@pytest.fixture(scope="module", autouse=True)
def new_reader():
    """One that has read large files may have room to spare."""
    limits._end_reader()


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("f").write_text("7")
    confined(reader, Path("f"), "a number", "behaves")  # its imports are outside the small limits
    return Path("f")


@pytest.mark.parametrize(
    ("manner", "cause"),
    [
        ("hoards", "limit of 32 MiB of memory"),
        ("loops", "limit of 1 s"),
        ("waits", "nothing for"),
        ("crashes", "its reader crashed"),
        ("refuses", "^f: line 3: is wrong$"),
        ("raises", r"cannot be read as a number \(integer division"),
    ],
)
def test_a_reader_that_fails_is_bad_input_and_the_next_file_is_read(
    file, manner, cause, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(limits, "FIRST_BYTES", 2**25)
        patch.setattr(limits, "MAX_IDLE_S", 0.3 if manner == "waits" else 60)
        with pytest.raises(InputError, match=cause) as raised:
            confined(reader, file, "a number", manner)
    assert raised.value.file == file
    assert confined(reader, file, "a number", "behaves") == 7


def large_and_small(path):
    allow(2**27)
    large = np.arange(limits.LARGE_ARRAY_BYTES // 4, dtype=np.int32)
    return large.reshape(64, -1).T, np.arange(3.0), -large


def test_large_arrays_come_back_whole_and_may_be_changed(file):
    answers = [confined(large_and_small, file, "arrays") for _ in range(2)]
    for array in answers.pop():
        array[:] = 0
    for array, sent in zip(answers[0], large_and_small(file), strict=True):
        assert type(array) is np.ndarray
        assert np.array_equal(array, sent)


def test_a_folder_that_a_mapped_file_keeps_in_being_is_no_fault(file, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOTEMPTY, "Directory not empty")

    monkeypatch.setattr(tempfile, "tempdir", str(Path.cwd()))
    monkeypatch.setattr(os, "rmdir", refuse)
    assert confined(reader, file, "a number", "behaves") == 7


def test_a_reader_may_ask_for_the_room_that_it_has_checked(file, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_BYTES", 2**25)
    assert confined(reader, file, "a number", "hoards", 2**27) == 1
