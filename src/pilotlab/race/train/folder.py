"""A training folder: its files, and the checkpoint from which a killed run goes on."""

from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.files.documents import content_hash, convert, read_table, refuse_newer
from pilotlab.files.file_list import list_name, read_list
from pilotlab.files.folder import OutputFolder
from pilotlab.files.sharing import remove
from pilotlab.kernel.float32 import f32
from pilotlab.race.run_files import (
    CHECKPOINT_FILE,
    HISTORY_FILE,
    OPTIONS_FILE,
    POLICY_FILE,
    TRACK_FILE,
    TRAINING,
    champion_file,
)
from pilotlab.race.sim.policy import Policy, policy_json
from pilotlab.race.sim.rules import RULES_VERSION
from pilotlab.race.sim.state import START
from pilotlab.race.track.geometry import check_track
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import MapOptions
from pilotlab.race.train.config import TrainConfig
from pilotlab.race.train.curriculum import Lessons
from pilotlab.race.train.evolution import State, Tally
from pilotlab.race.train.first_recipe import completed
from pilotlab.race.train.history import Generation, write_history
from pilotlab.race.train.job import Job
from pilotlab.race.train.strategy import StrategyState
from pilotlab.race.train.whitening import first_moments

CHECKPOINT_VERSION = 2

_MAX_CHECKPOINT_BYTES = 2**29
_MAX_TRACK_BYTES = 2**25


class Progress(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A `State`, with its arrays as little-endian bytes, and the way there."""

    search: tuple[bytes, bytes, bytes]
    lessons: tuple[tuple[bytes, bytes, bool], ...]
    tally: Tally
    history: tuple[Generation, ...]
    moments: bytes = b""  # of the search; version 1 has none
    practice: bytes = b""


class Checkpoint(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    format: Literal["pilotlab-checkpoint"] = "pilotlab-checkpoint"
    version: Literal[1, 2] = 2
    rules_version: int = RULES_VERSION
    seed: int
    config: TrainConfig
    track_hashes: tuple[str, ...]
    founder: Policy
    progress: Progress
    hash: str = ""  # of all the rest, since the kernels trust the indices in the arrays

    def state(self) -> State:
        moments = self.progress.moments or first_moments(self.founder.layout).tobytes()
        parts = *self.progress.search, moments, self.progress.practice
        search = StrategyState(*(np.frombuffer(part, f32).copy() for part in parts))
        lessons = tuple(
            Lessons(
                np.frombuffer(path, START).copy(), np.frombuffer(troubles, START).copy(), lapped
            )
            for path, troubles, lapped in self.progress.lessons
        )
        return State(search, lessons, self.progress.tally)


class RunWriter:
    """Saves a run as it grows."""

    def __init__(self, folder: OutputFolder, job: Job, options: MapOptions) -> None:
        self._folder, self._job, self._options = folder, job, options
        self._track_hashes = tuple(track.content_hash() for track in job.tracks)

    def begin(self, state: State, history: list[Generation]) -> None:
        """The checkpoint comes first, so that whatever a kill leaves can be resumed."""
        folder = self._folder
        is_ours = CHECKPOINT_FILE in read_list(folder.stage / list_name(TRAINING.command))
        if is_ours and not folder.resumed:
            # An unfinished run is about to be cleared away, and half of it must not be resumed.
            remove(folder.stage / CHECKPOINT_FILE)
        self._save_checkpoint(state, history)
        if self._options != MapOptions():
            folder.write(OPTIONS_FILE, msgspec.json.encode(self._options), durable=True)
        folder.write(TRACK_FILE, msgspec.json.encode(self._job.tracks[0]), durable=True)
        self._save_results(state, history)

    def save(self, state: State, history: list[Generation]) -> None:
        """The checkpoint goes last, so the other files are never behind it."""
        self._save_results(state, history)
        self._save_checkpoint(state, history)

    def keep_champion(self, generation: int, policy: Policy) -> None:
        self._folder.write(champion_file(generation), msgspec.json.encode(policy))

    def _save_results(self, state: State, history: list[Generation]) -> None:
        policy = state.tally.best.policy if state.tally.best else self._job.founder
        self._folder.write(POLICY_FILE, policy_json(policy), durable=True)
        # A page that follows the run takes this file as its cue.
        write_history(self._folder.file(HISTORY_FILE).parent, history)

    def _save_checkpoint(self, state: State, history: list[Generation]) -> None:
        centre, velocity, champion, *learnt = (part.tobytes() for part in state.search)
        lessons = tuple(
            (one.path.tobytes(), one.troubles.tobytes(), one.lapped) for one in state.lessons
        )
        checkpoint = Checkpoint(
            seed=self._job.seed,
            config=self._job.config,
            track_hashes=self._track_hashes,
            founder=self._job.founder,
            progress=Progress(
                (centre, velocity, champion), lessons, state.tally, tuple(history), *learnt
            ),
        )
        checkpoint = msgspec.structs.replace(checkpoint, hash=content_hash(checkpoint))
        self._folder.write(CHECKPOINT_FILE, msgspec.json.encode(checkpoint), durable=True)


def read_track(path: Path) -> Track:
    """A training folder's `TRACK_FILE`."""
    track = convert(read_table(path, _MAX_TRACK_BYTES), Track, path)
    check_track(track, path)
    return track


def load_checkpoint(folder: Path) -> Checkpoint:
    path = folder / CHECKPOINT_FILE
    try:
        return _read_checkpoint(path)
    except InputError as error:
        hint = "`start_from=` starts a new run from the folder's policy"
        raise InputError(f"{error.cause}; {hint}", path, error.place) from None


def _read_checkpoint(path: Path) -> Checkpoint:
    table = read_table(path, _MAX_CHECKPOINT_BYTES)
    refuse_newer(table.get("version"), CHECKPOINT_VERSION, "checkpoint", path)
    if (rules := table.get("rules_version", RULES_VERSION)) != RULES_VERSION:
        cause = f"is {rules}, and this pilotlab resumes {RULES_VERSION}"
        raise InputError(cause, path, "rules_version")
    is_first = table.get("version") == 1 and isinstance(table.get("config"), dict)
    config = {"config": completed(table["config"])} if is_first else {}
    checkpoint = convert(table | config, Checkpoint, path)
    # Of the keys in the file, so that a setting which it leaves to its default changes nothing.
    if checkpoint.hash != content_hash(table | {"hash": ""}):
        raise InputError("was edited or damaged", path)
    return checkpoint
