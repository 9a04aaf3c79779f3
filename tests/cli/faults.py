"""Commands that die, or find the disk full, at a chosen byte of a file.

A limit on file size gives both: its signal kills the process, or, if ignored, the write fails.
"""

import multiprocessing
import signal
import sys
from pathlib import Path

import pytest

from pilotlab.core.errors import InputError
from pilotlab.runs.recordings import open_recording

SAMPLES = Path(__file__).parents[1] / "formats/v1"
MARKS = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork and file size limits"),
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]


def arguments(command, folder):
    """`@name` is a sample, and `>name` is in the folder."""
    places = {"@": SAMPLES, ">": folder}
    return [places[word[0]] / word[1:] if word[0] in places else word for word in command.split()]


def run_limited(run_cli, args, limit_bytes, *, kill):
    """The command's result, or None if it was killed."""
    import resource

    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def child():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if kill else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, limit_bytes))
        results.put(run_cli(*args))

    process = context.Process(target=child)
    process.start()
    process.join(timeout=60)
    process.kill()
    assert process.exitcode == (-signal.SIGXFSZ if kill else 0)
    return None if kill else results.get()


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_survives_faults(run_cli, command, folder, timed=()):
    """The files named in `timed` differ from run to run, but in no more than their numbers."""
    args = arguments(command, folder)
    forced = [*args[:2], "--force", *args[2:]]
    assert run_cli(*args).exit_code == 0
    earlier = files_in(folder)
    limit_bytes = max(map(len, earlier.values())) * 2 // 3

    counts = []
    for kill in (True, True, False):
        result = run_limited(run_cli, forced, limit_bytes, kill=kill)
        now = files_in(folder)
        counts.append(len(now))
        for path, data in earlier.items():
            assert now[path] == data or (
                path.name in timed and now[path].count(b"\n") == data.count(b"\n")
            ), path
        for path in now.keys() - earlier.keys():
            if path.suffix == ".mcap":
                assert_opens_or_is_short(path)
    assert counts[2] <= counts[1] <= counts[0]
    assert result.exit_code == 2
    assert f"error:{folder}" in "".join(result.stderr.split())
    assert "File too large" in " ".join(result.stderr.split())

    assert run_cli(*forced).exit_code == 0
    assert files_in(folder).keys() == earlier.keys()


def assert_opens_or_is_short(path):
    try:
        open_recording(path)
    except InputError as error:
        refusal = error.cause
    else:
        return
    assert "before its first" in refusal or "before the end of its header" in refusal
