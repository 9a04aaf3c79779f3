"""A training folder: its files, and the checkpoint from which a killed run goes on."""

from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from pilotlab.core.documents import content_hash, convert, read_table
from pilotlab.core.errors import InputError
from pilotlab.core.files import write_bytes
from pilotlab.core.single import f32
from pilotlab.race.sim.policy import Policy, save_policy
from pilotlab.race.sim.rules import RULES_VERSION
from pilotlab.race.sim.state import START
from pilotlab.race.train.config import TrainConfig
from pilotlab.race.train.curriculum import Lessons
from pilotlab.race.train.evolution import State, Tally
from pilotlab.race.train.history import HISTORY_FILE, Generation, write_history
from pilotlab.race.train.job import Job
from pilotlab.race.train.strategy import Search

POLICY_FILE = "policy.json"
RECORDING_FILE = "best.mcap"
CURVE_FILE = "learning-curve.png"
CHECKPOINT_FILE = "checkpoint.json"
CHAMPIONS_FOLDER = "champions"
CHECKPOINT_VERSION = 1

_FILES = (CHECKPOINT_FILE, POLICY_FILE, RECORDING_FILE, CURVE_FILE, HISTORY_FILE)
_MAX_CHECKPOINT_BYTES = 2**27


class Progress(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A `State`, with its arrays as little-endian bytes."""

    search: tuple[bytes, bytes, bytes]
    lessons: tuple[tuple[bytes, bytes, bool], ...]
    tally: Tally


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

    def content_hash(self) -> str:
        return content_hash(msgspec.structs.replace(self, hash=""))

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
        if path.exists() and not path.is_dir():
            raise InputError("is a file; give the name of a folder", path)
        self.path = path

    def earlier_results(self) -> list[Path]:
        champions = (self.path / CHAMPIONS_FOLDER).glob("generation-*.json")
        return [*(self.path / name for name in _FILES if (self.path / name).exists()), *champions]

    def clear(self) -> None:
        """Remove what an earlier run wrote, and nothing else."""
        for path in self.earlier_results():
            path.unlink()

    def load_checkpoint(self) -> Checkpoint | None:
        path = self.path / CHECKPOINT_FILE
        if not path.exists():
            return None
        table = read_table(path, _MAX_CHECKPOINT_BYTES)
        versions = table.get("version"), table.get("rules_version")
        if versions != (CHECKPOINT_VERSION, RULES_VERSION):
            raise InputError(
                f"has format {versions[0]} and rules {versions[1]}, and this pilotlab resumes"
                f" format {CHECKPOINT_VERSION} with rules {RULES_VERSION}; use --from instead",
                path,
            )
        checkpoint = convert(table, Checkpoint, path)
        if checkpoint.hash != checkpoint.content_hash():
            raise InputError("was edited or damaged; continue from the policy with --from", path)
        return checkpoint

    def save(
        self, job: Job, track_hashes: tuple[str, ...], state: State, history: list[Generation]
    ) -> None:
        """The checkpoint goes last, so the other files are never behind it."""
        write_history(self.path, history[: state.tally.generation])
        if state.tally.best:
            save_policy(state.tally.best.policy, self.path / POLICY_FILE)
        centre, velocity, champion = (part.tobytes() for part in state.search)
        lessons = tuple(
            (one.path.tobytes(), one.troubles.tobytes(), one.lapped) for one in state.lessons
        )
        checkpoint = Checkpoint(
            seed=job.seed,
            config=job.config,
            track_hashes=track_hashes,
            founder=job.founder,
            progress=Progress((centre, velocity, champion), lessons, state.tally),
        )
        checkpoint = msgspec.structs.replace(checkpoint, hash=checkpoint.content_hash())
        write_bytes(self.path / CHECKPOINT_FILE, msgspec.json.encode(checkpoint))

    def keep_champion(self, generation: int, policy: Policy) -> None:
        path = self.path / CHAMPIONS_FOLDER / f"generation-{generation:06}.json"
        write_bytes(path, msgspec.json.encode(policy), durable=False)
