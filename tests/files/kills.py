"""Work that is killed just before a chosen one of its changes to the disk."""

import itertools
import multiprocessing
import os
import random
import shutil
import signal
import sys

import pytest

MARKS = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork"),
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]

_CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.link", "ctypes.dlopen"}


def run_killed(work, moment=None):
    """Run `work` in a child. Returns how many moments it had, or None if it was killed."""
    context = multiprocessing.get_context("fork")
    totals = context.SimpleQueue()

    def child():
        moments = itertools.count()

        def watch(event, args):
            writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or event in _CHANGES) and next(moments) == moment:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(watch)
        work()
        totals.put(next(moments))

    process = context.Process(target=child)
    process.start()
    process.join(timeout=120)
    process.terminate()
    assert process.exitcode in (0, -signal.SIGKILL)
    return None if process.exitcode else totals.get()


def visible(folder):
    """What a user finds there, apart from an unfinished run."""
    paths = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if name.parts[0] != "unfinished" and not name.name.startswith(".")
    }


def assert_old_or_new_after_kills(write_old, write_new, folder, timed=(), kills=20):
    """`write_new` replaces the result of `write_old`, which must differ from its own.

    The files named in `timed` differ from run to run, and are new if they are not the old ones.
    """
    write_old()
    (folder / "notes.txt").write_text("the user's own")
    old = visible(folder)
    saved = shutil.copytree(folder, folder.with_name(f"{folder.name}-old"))

    def restore():
        shutil.rmtree(folder)
        shutil.copytree(saved, folder)

    def state():
        now = visible(folder)
        return now | {name: now[name] == old.get(name) for name in timed if name in now}

    is_old = state()
    write_new()  # here, so that no child has anything to compile
    is_new = state()
    assert is_new != is_old
    assert is_new["notes.txt"] == old["notes.txt"]

    restore()
    total = run_killed(write_new)
    # One from each stretch, so that the start and the handover both get their share.
    dice, edges = random.Random(0), [total * part // kills for part in range(kills + 1)]
    moments = [dice.randint(low, max(low, high - 1)) for low, high in itertools.pairwise(edges)]
    for moment in moments:
        restore()
        run_killed(write_new, moment)
        assert state() in (is_old, is_new), f"killed at moment {moment} of {total}"

    restore()
    run_killed(write_new, total // 2)
    write_new()
    assert state() == is_new
    assert not (folder / "unfinished").exists()
