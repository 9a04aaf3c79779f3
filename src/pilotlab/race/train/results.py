"""What a training run comes to."""

from pathlib import Path
from typing import Any

import msgspec

from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.run_files import POLICY_FILE, RECORDING_FILE
from pilotlab.race.sim.policy import Policy
from pilotlab.race.train.curve import learning_curve_png
from pilotlab.race.train.history import Generation


class TrackResult(msgspec.Struct, frozen=True):
    track: str
    clean_lap_s: float | None


class _Figures(msgspec.Struct, frozen=True):
    ticks: int  # of live cars, trials included
    first_lap_ticks: int | None
    lap_s: float | None  # this and `contacts` are of the recording, on the first track
    contacts: int
    rollout_cpu_s: float
    policy_hash: str
    generations: int
    tracks: list[TrackResult]
    device: str
    interrupted: bool


class TrainResult(_Figures, frozen=True):
    """A run's figures and files: the keys that `pilotlab race train` prints as JSON."""

    policy: Path
    recording: Path


class TrainingRun(_Figures, frozen=True):
    """An evolved driver: its `policy`, a `recording` of its lap, and the run's `history`.

    `lap_s` and `contacts` are of that recording, on the first track. `folder` is where the run's
    files are, if it was saved. In a notebook it draws its learning curve.
    """

    policy: Policy
    recording: RaceRecording
    history: list[Generation]
    folder: Path | None

    def saved(self) -> TrainResult:
        """The figures, with the paths of the policy and the recording."""
        if self.folder is None:
            raise ValueError("this run was not given `out=`, so it has no files")
        figures: dict[str, Any] = {key: getattr(self, key) for key in _Figures.__struct_fields__}
        return TrainResult(
            **figures, policy=self.folder / POLICY_FILE, recording=self.folder / RECORDING_FILE
        )

    def curve_png(self, dpi: int = 110) -> bytes:
        """The learning curve."""
        return learning_curve_png(self.history, ", ".join(row.track for row in self.tracks), dpi)

    def __repr__(self) -> str:
        lap_s, more = self.tracks[0].clean_lap_s, len(self.tracks) - 1
        where = repr(self.tracks[0].track) + f" and {more} more" * bool(more)
        lap = f"clean lap {lap_s:.3f} s" if lap_s else "no clean lap"
        ending = ", interrupted" * self.interrupted
        return f"<TrainingRun on {where}: {lap} after {self.ticks / 1e6:,.1f} M ticks{ending}>"

    def _repr_png_(self) -> bytes:
        return self.curve_png(dpi=90)
