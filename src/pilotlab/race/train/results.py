"""What a training run comes to, and its learning curve."""

import io
import textwrap
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.run_files import POLICY_FILE, RECORDING_FILE
from pilotlab.race.sim.policy import Policy
from pilotlab.race.train.history import Generation

_TRIAL, _BEST = "#8fb3d9", "#1f5fa8"


class TrackResult(msgspec.Struct, frozen=True):
    track: str
    clean_lap_s: float | None
    # From drives that took no part in choosing the policy: laps in a row in its own car, and
    # drives from rest in cars that are varied as the heats' were.
    clean_laps: int
    laps: int
    stress_clean: int
    stress_drives: int
    # With traffic: short drives in such cars, each behind new traffic, and those of them that had
    # no contact, and that also ended past an opponent.
    encounters: int = 0
    encounters_clean: int = 0
    encounters_passed: int = 0


class _Figures(msgspec.Struct, frozen=True):
    ticks: int  # of live cars, trials included
    first_lap_ticks: int | None
    lap_s: float | None  # this and `contacts` are of the recording, on the first track
    contacts: int
    rollout_cpu_s: float
    policy_hash: str
    generations: int
    tracks: list[TrackResult]
    improved: bool  # False if the policy is the one that the run began with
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
        return _curve_png(self.history, ", ".join(row.track for row in self.tracks), dpi)

    def __repr__(self) -> str:
        lap_s, more = self.tracks[0].clean_lap_s, len(self.tracks) - 1
        where = repr(self.tracks[0].track) + f" and {more} more" * bool(more)
        lap = f"clean lap {lap_s:.3f} s" if lap_s else "no clean lap"
        ending = ", interrupted" * self.interrupted
        return f"<TrainingRun on {where}: {lap} after {self.ticks / 1e6:,.1f} M ticks{ending}>"

    def _repr_png_(self) -> bytes:
        return self.curve_png(dpi=90)


def _curve_png(history: list[Generation], title: str, dpi: int) -> bytes:
    from matplotlib.figure import Figure  # slow to import, and only needed at the end

    from pilotlab.core.typefaces import set_title

    def column(name: str) -> NDArray[np.float64]:
        return np.array([getattr(row, name) for row in history], float)

    millions = column("ticks") / 1e6
    figure = Figure(figsize=(8, 6.5), layout="constrained")
    laps, progress, rewards = figure.subplots(3, sharex=True, height_ratios=(2, 1, 1))
    set_title(figure.suptitle(""), textwrap.shorten(title, 80) or "Training")
    laps.plot(millions, column("lap_s"), ".", color=_TRIAL, markersize=4, label="champion's trial")
    laps.step(millions, column("best_lap_s"), where="post", color=_BEST, label="best so far")
    laps.set_ylabel("Clean lap from a standing start (s)")
    if history and history[-1].best_lap_s:
        laps.legend(frameon=False)
    else:
        laps.set_yticks([])
        laps.text(0.5, 0.5, "No clean lap yet", ha="center", transform=laps.transAxes)
    progress.plot(millions, 100 * column("progress"), ".", color=_BEST, markersize=4)
    progress.set(ylabel="Lap driven\nwithout contact (%)", ylim=(-5, 105))
    rewards.plot(millions, column("mean_reward"), color=_TRIAL, linewidth=0.8)
    rewards.set(ylabel="Mean reward\nof an episode", xlabel="Million ticks simulated")
    for axes in (laps, progress, rewards):
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=dpi)
    return data.getvalue()
