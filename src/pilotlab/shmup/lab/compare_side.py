"""One side of a comparison. It runs as a process of its own, which reads its Job from its input."""

import gc
import hashlib
import os
import sys
import time
from pathlib import Path

import msgspec
import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.kernel.sources import source_hash
from pilotlab.shmup.lab.compare_report import Fingerprints
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.play.messages import COUNTERS
from pilotlab.shmup.play.pilots import warm_up
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.play.replay import planner_before

DECISIONS_FILE, MEASURES_FILE = "decisions.bin", "measures.npy"
REFUSED = 65  # the exit status with a Refusal; Python has its own uses for 1 and 2
MEASURES = ("frame", "command", "decode_ns", "decide_ns", *COUNTERS)


class Job(msgspec.Struct, frozen=True):
    recording: bytes  # a path, as the file system spells it
    folder: bytes
    config: PlannerConfig
    from_frame: int
    to_frame: int


class Refusal(msgspec.Struct, frozen=True):
    cause: str
    place: str | None


def run_side(job: Job) -> Fingerprints:
    path, folder = Path(os.fsdecode(job.recording)), Path(os.fsdecode(job.folder))
    recording = open_shmup(path)
    planner = planner_before(recording, recording.first_frame, job.config)
    warm_up(planner, recording.frame(recording.first_frame).observation)
    frames = recording.frames(last=job.to_frame)
    for _ in range(recording.first_frame, job.from_frame):
        planner.decide(next(frames).observation)

    measures = np.zeros((job.to_frame + 1 - job.from_frame, len(MEASURES)), np.int64)
    gc.collect()
    gc.freeze()  # or a sweep of Numba's many objects would count as one frame's time
    with (folder / DECISIONS_FILE).open("wb") as decisions:
        for row, number in enumerate(range(job.from_frame, job.to_frame + 1)):
            start = time.thread_time_ns()
            observation = next(frames).observation
            decoded = time.thread_time_ns()
            command = planner.decide(observation)
            decided = time.thread_time_ns()
            times = decoded - start, decided - decoded
            measures[row] = (number, command, *times, *planner.work.item())
            decisions.write(planner.decision.tobytes())
    np.save(folder / MEASURES_FILE, measures)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    assets = hashlib.sha256(msgspec.json.encode(recording.header.game)).hexdigest()
    return Fingerprints(source_hash(Planner.__module__), digest, assets)


def main() -> None:
    job = msgspec.json.decode(sys.stdin.buffer.read(), type=Job)
    try:
        sys.stdout.buffer.write(msgspec.json.encode(run_side(job)))
    except InputError as error:
        sys.stdout.buffer.write(msgspec.json.encode(Refusal(error.cause, error.place)))
        sys.exit(REFUSED)


if __name__ == "__main__":
    main()
