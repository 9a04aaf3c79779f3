"""Waiting for another process that compiles the same kernel."""

import os
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from pilotlab.cli.output import COMPILING, compile_status
from pilotlab.core.errors import InputError
from pilotlab.files.writing import locking
from pilotlab.kernel import turns


@pytest.fixture
def other():
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as child:
        yield psutil.Process(child.pid)
        child.kill()


@pytest.mark.parametrize(("holder", "looks"), [("at work", 3), ("suspended", 1), ("elsewhere", 1)])
def test_it_waits_only_for_a_process_at_work_and_says_so(
    holder, looks, other, tmp_path, monkeypatch, capsys
):
    def held(*_):
        said.append(capsys.readouterr().err)
        raise InputError("is in use by another run")

    said = []
    monkeypatch.setattr(turns, "locking", held)
    monkeypatch.setattr(turns, "_MOST_LOOKS", 3)
    (tmp_path / "a.pid").write_text(str(2**30 if holder == "elsewhere" else other.pid))
    while holder == "suspended" and other.status() != psutil.STATUS_STOPPED:
        other.suspend()
    with compile_status(), ExitStack() as turn:
        turns.take_turn(tmp_path / "a.kernel", turn)
    assert (len(said), said[0]) == (looks, f"{COMPILING}\n")


def test_what_a_killed_process_left_is_taken_over_and_cleared_away(tmp_path):
    entry, lock, holder = (tmp_path / f"a.{suffix}" for suffix in ("kernel", "lock", "pid"))
    lock.touch()
    holder.write_text("1")
    with ExitStack() as turn:
        turns.take_turn(entry, turn)
        assert int(holder.read_text()) == os.getpid()
        with pytest.raises(InputError), locking(lock, entry):
            pass
    assert not list(tmp_path.iterdir())
