"""What a training folder holds. Readers in every layer need this, so it loads no simulator."""

from collections.abc import Iterator
from pathlib import Path

from pilotlab.files.folder import ResultKind
from pilotlab.files.sharing import open_to_read

CHECKPOINT_FILE = "checkpoint.json"
POLICY_FILE = "policy.json"
RECORDING_FILE = "best.mcap"
CURVE_FILE = "learning-curve.png"
HISTORY_FILE = "history.csv"
TRACK_FILE = "champions-track.json"  # the run's first track
OPTIONS_FILE = "track-options.json"
CHAMPIONS_FOLDER = "champions"

# Every run has these.
RUN_FILES = (CHECKPOINT_FILE, POLICY_FILE, RECORDING_FILE, CURVE_FILE, HISTORY_FILE, TRACK_FILE)
_MARKS = {CHECKPOINT_FILE: b'"pilotlab-checkpoint"', HISTORY_FILE: b"generation,ticks,mean_reward"}


def champion_file(generation: int) -> str:
    return f"{CHAMPIONS_FOLDER}/generation-{generation:06}.json"


def _recognise(folder: Path) -> Iterator[str]:
    if any(mark in _beginning(folder / name) for name, mark in _MARKS.items()):
        yield from (*RUN_FILES, OPTIONS_FILE)
        for path in folder.glob(f"{CHAMPIONS_FOLDER}/generation-{'[0-9]' * 6}.json"):
            yield f"{CHAMPIONS_FOLDER}/{path.name}"


def _beginning(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with open_to_read(path) as file:
        return file.read(100)


TRAINING = ResultKind(
    "race train",
    _recognise,
    "holds an earlier run; `resume=True` continues it, and `force=True` replaces it",
    lambda name: name in (*RUN_FILES, OPTIONS_FILE) or name.startswith(f"{CHAMPIONS_FOLDER}/"),
)
