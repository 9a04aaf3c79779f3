"""Writers and readers under the refusals of Windows."""

import errno
import os

import msgspec
import pytest

from pilotlab.blackbox.writer import write_recording
from pilotlab.files import sharing
from pilotlab.files.folder import ResultKind, output_folder, read_result
from pilotlab.files.reading import read_bytes
from pilotlab.files.writing import outlasting_readers, write_bytes
from pilotlab.runs.worlds import recording_world
from tests.files.kills import visible
from tests.files.windows import Windows

KIND = ResultKind("test", lambda folder: ())


class Header(msgspec.Struct):
    pass


@pytest.fixture
def windows(monkeypatch):
    return Windows(monkeypatch)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"old")
    return tmp_path / "a.csv"


def everything(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def record(out, world):
    with write_recording(
        out, world=world, rules_version=1, header=Header(), channels=[], force=True
    ):
        pass


def fill(out, content):
    with output_folder(out, KIND, force=True) as folder:
        for name in "a", "b", content.decode():
            folder.write(name, content)


def test_a_write_waits_for_a_reader(windows, path):
    windows.hold(path, 5)
    write_bytes(path, b"new")
    assert everything(path.parent) == {"a.csv": b"new"}
    assert 5 <= windows.now_s < 5.2


def test_a_file_that_stays_open_keeps_both_versions(windows, path):
    windows.hold(path)
    for kept in "a.new.csv", "a.new-2.csv":
        with pytest.raises(PermissionError, match=f"open in another program.*kept as {kept}"):
            write_bytes(path, kept.encode())
        assert everything(path.parent)[kept] == kept.encode()
    assert (path.read_bytes(), len(everything(path.parent))) == (b"old", 3)


def test_elsewhere_a_refusal_is_final(path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "replace", refuse)
    monkeypatch.setattr(sharing, "_REFUSALS_PASS", False)
    monkeypatch.setattr(sharing, "time", None)
    with pytest.raises(PermissionError, match="not permitted"):
        write_bytes(path, b"new")
    assert everything(path.parent) == {"a.csv": b"old"}


def test_long_work_waits_once_and_leaves_the_newest_version(windows, path, caplog):
    windows.hold(path, 3)
    with outlasting_readers():
        for number in range(50):
            write_bytes(path, b"%d" % number)
        assert (path.read_bytes(), windows.now_s < 1.2) == (b"old", True)
    assert everything(path.parent) == {"a.csv": b"49"}
    assert caplog.text.count("is open in another program") == 1


def test_a_recording_waits_and_is_kept_if_that_is_in_vain(windows, tmp_path):
    out = tmp_path / "run.mcap"
    record(out, "race")
    windows.hold(out, 5)
    record(out, "shmup")
    windows.hold(out)
    with pytest.raises(PermissionError, match=r"kept as run\.partial\.mcap"):
        record(out, "film")
    assert [recording_world(path) for path in sorted(tmp_path.iterdir())] == ["shmup", "film"]


@pytest.mark.parametrize("held", ["b", "old", "unfinished/b", ".pilotlab-test.files"])
@pytest.mark.parametrize("seconds", [5, 15])
def test_a_folders_new_result_arrives_once_the_reader_has_gone(held, seconds, windows, tmp_path):
    fill(tmp_path, b"old")
    try:
        with output_folder(tmp_path, KIND, force=True) as folder:
            for name in "a", "b", "new":
                folder.write(name, b"new")
            windows.hold(tmp_path / held, seconds)
    except PermissionError:
        assert seconds > sharing.READER_S
        read_result(tmp_path, KIND)
    assert windows.refusals
    assert visible(tmp_path) == dict.fromkeys(("a", "b", "new"), b"new")


def test_readers_wait_for_a_file_that_is_being_replaced(windows, path):
    windows.lock(path, 0.5)
    assert read_bytes(path, 10) == b"old"
    record(path.with_suffix(".mcap"), "shmup")
    windows.lock(path.with_suffix(".mcap"), 0.5)
    assert recording_world(path.with_suffix(".mcap")) == "shmup"
