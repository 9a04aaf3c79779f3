"""From a call's keywords to its traffic, with recordings as opponents."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import msgspec
import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.race.record.logs import CarLog
from pilotlab.race.record.recording import RaceRecording, open_race
from pilotlab.race.sim.traffic import MAX_BODIES, MAX_REPLAY_POSES, Replay, Traffic

Recorded = RaceRecording | StrPath
ReplayOption = Recorded | Sequence[Recorded] | None

_STEP_S = 0.04  # between the poses that are kept, at least
_MOVED_LENGTHS = 0.25  # of the car; a log is parked until it has gone this far
_PULLING_AWAY_S = 0.5


def choose_traffic(
    obstacles: int = 0, opponents: int = 0, replay: ReplayOption = None, seed: int = 0
) -> Traffic:
    """Each replay is an opponent, also where `opponents` is fewer."""
    for name, number, most in (
        ("obstacles", obstacles, MAX_BODIES),
        ("opponents", opponents, MAX_BODIES),
        ("traffic_seed", seed, 2**63 - 1),
    ):
        if not (0 <= number <= most and number == int(number)):
            raise InputError(f"must be a whole number from 0 to {most:,}", place=name)
    sources = [replay] if isinstance(replay, RaceRecording | str | PathLike) else replay or ()
    if len(sources) > MAX_BODIES:
        raise InputError(f"takes at most {MAX_BODIES} recordings", place="replay")
    replays = tuple(_load_replay(each, MAX_REPLAY_POSES // len(sources)) for each in sources)
    return Traffic(int(obstacles), max(int(opponents), len(replays)), int(seed), replays=replays)


def _load_replay(source: Recorded, most_poses: int) -> Replay:
    """A recording's longest unbroken stretch, from when the car pulls away."""
    recording = source if isinstance(source, RaceRecording) else open_race(source)
    log, name = recording.log, recording.name
    if not (log.car_length_m and log.car_width_m):
        raise InputError("gives no car_length_m and car_width_m for an opponent", name)
    poses = np.array([recording.columns[k] for k in ("time_s", "x_m", "y_m", "heading_rad")]).T
    breaks = [each.frame for each in log.breaks] if isinstance(log, CarLog) else []
    poses = max(np.split(poses, breaks), key=len)
    moved = abs(poses[:, 1:3] - poses[0, 1:3]).max(axis=1) > _MOVED_LENGTHS * log.car_length_m
    if not moved.any():
        raise InputError("its car does not move, so it cannot be an opponent", name)
    first = np.searchsorted(poses[:, 0], poses[moved.argmax(), 0] - _PULLING_AWAY_S, "right")
    kept = [poses[max(first - 1, 0)].tolist()]
    for pose in poses[first:].tolist():
        if pose[0] - kept[-1][0] >= _STEP_S:
            kept.append(pose)
    replay = Replay(Path(name).name, log.car_length_m, log.car_width_m, tuple(kept[:most_poses]))
    return convert(msgspec.to_builtins(replay), Replay, name)
