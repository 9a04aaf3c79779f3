"""A training folder: its files, and the checkpoint from which a killed run goes on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.files.documents import content_hash, convert, read_table, refuse_newer
from pilotlab.files.writing import claiming_folder, write_bytes
from pilotlab.kernel.float32 import f32
from pilotlab.race.sim.policy import Policy, save_policy
from pilotlab.race.sim.rules import RULES_VERSION
from pilotlab.race.sim.state import START
from pilotlab.race.track.geometry import check_track
from pilotlab.race.track.model import Track
from pilotlab.race.train.config import TrainConfig
from pilotlab.race.train.curriculum import Lessons
from pilotlab.race.train.evolution import State, Tally
from pilotlab.race.train.history import HISTORY_FILE, TRACK_FILE, Generation, write_history
from pilotlab.race.train.job import Job
from pilotlab.race.train.strategy import Search

POLICY_FILE = "policy.json"
RECORDING_FILE = "best.mcap"
CURVE_FILE = "learning-curve.png"
CHECKPOINT_FILE = "checkpoint.json"
CHAMPIONS_FOLDER = "champions"
CHECKPOINT_VERSION = 1

_FILES = (CHECKPOINT_FILE, POLICY_FILE, RECORDING_FILE, CURVE_FILE, HISTORY_FILE, TRACK_FILE)
_MAX_CHECKPOINT_BYTES = 2**29
_MAX_TRACK_BYTES = 2**25


class Progress(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A `State`, with its arrays as little-endian bytes, and the way there."""

    search: tuple[bytes, bytes, bytes]
    lessons: tuple[tuple[bytes, bytes, bool], ...]
    tally: Tally
    history: tuple[Generation, ...]


class Checkpoint(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    format: Literal["pilotlab-checkpoint"] = "pilotlab-checkpoint"
    version: Literal[1] = 1
    rules_version: int = RULES_VERSION
    seed: int
    config: TrainConfig
    track_hashes: tuple[str, ...]
    founder: Policy
    progress: Progress
    hash: str = ""  # of all the rest, since the kernels trust the indices in the arrays

    def state(self) -> State:
        search = Search(*(np.frombuffer(part, f32).copy() for part in self.progress.search))
        lessons = tuple(
            Lessons(
                np.frombuffer(path, START).copy(), np.frombuffer(troubles, START).copy(), lapped
            )
            for path, troubles, lapped in self.progress.lessons
        )
        return State(search, lessons, self.progress.tally)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._has_track = False

    def earlier_results(self) -> list[Path]:
        champions = (self.path / CHAMPIONS_FOLDER).glob("generation-*.json")
        return [*(self.path / name for name in _FILES if (self.path / name).exists()), *champions]

    def clear(self) -> None:
        """Remove what an earlier run wrote, and nothing else.

        Its policy stays until `save` replaces it, since the new run may be starting from it.
        """
        for path in self.earlier_results():
            if path.name != POLICY_FILE:
                path.unlink()

    def load_checkpoint(self) -> Checkpoint | None:
        path = self.path / CHECKPOINT_FILE
        if not path.exists():
            return None
        try:
            return _read_checkpoint(path)
        except InputError as error:
            hint = "--from starts a new run from the folder's policy"
            raise InputError(f"{error.cause}; {hint}", path, error.place) from None

    def save(
        self, job: Job, track_hashes: tuple[str, ...], state: State, history: list[Generation]
    ) -> None:
        """The checkpoint goes last, so the other files are never behind it."""
        if not self._has_track:
            write_bytes(self.path / TRACK_FILE, msgspec.json.encode(job.tracks[0]))
            self._has_track = True
        best = state.tally.best
        save_policy(best.policy if best else job.founder, self.path / POLICY_FILE)
        write_history(self.path, history)  # a page that follows the run takes this as its cue
        centre, velocity, champion = (part.tobytes() for part in state.search)
        lessons = tuple(
            (one.path.tobytes(), one.troubles.tobytes(), one.lapped) for one in state.lessons
        )
        checkpoint = Checkpoint(
            seed=job.seed,
            config=job.config,
            track_hashes=track_hashes,
            founder=job.founder,
            progress=Progress((centre, velocity, champion), lessons, state.tally, tuple(history)),
        )
        checkpoint = msgspec.structs.replace(checkpoint, hash=content_hash(checkpoint))
        write_bytes(self.path / CHECKPOINT_FILE, msgspec.json.encode(checkpoint))

    def keep_champion(self, generation: int, policy: Policy) -> None:
        path = self.path / champion_file(generation)
        write_bytes(path, msgspec.json.encode(policy), durable=False)


def champion_file(generation: int) -> Path:
    """Within a training folder."""
    return Path(CHAMPIONS_FOLDER, f"generation-{generation:06}.json")


def read_track(path: Path) -> Track:
    """A training folder's `TRACK_FILE`."""
    track = convert(read_table(path, _MAX_TRACK_BYTES), Track, path)
    check_track(track, path)
    return track


@contextmanager
def claim_folder(path: Path) -> Iterator[RunFolder]:
    with claiming_folder(path):
        yield RunFolder(path)


def _read_checkpoint(path: Path) -> Checkpoint:
    table = read_table(path, _MAX_CHECKPOINT_BYTES)
    refuse_newer(table.get("version"), CHECKPOINT_VERSION, "checkpoint", path)
    if (rules := table.get("rules_version", RULES_VERSION)) != RULES_VERSION:
        cause = f"is {rules}, and this pilotlab resumes {RULES_VERSION}"
        raise InputError(cause, path, "rules_version")
    checkpoint = convert(table, Checkpoint, path)
    # Of the keys in the file, so that a setting which it leaves to its default changes nothing.
    if checkpoint.hash != content_hash(table | {"hash": ""}):
        raise InputError("was edited or damaged", path)
    return checkpoint
