"""The learning curve as a picture."""

import io
import textwrap

import numpy as np
from numpy.typing import NDArray

from pilotlab.race.train.history import Generation

_TRIAL, _BEST = "#8fb3d9", "#1f5fa8"


def learning_curve_png(history: list[Generation], title: str, dpi: int = 110) -> bytes:
    from matplotlib.figure import Figure  # slow to import, and only needed at the end

    def column(name: str) -> NDArray[np.float64]:
        return np.array([getattr(row, name) for row in history], float)

    millions = column("ticks") / 1e6
    figure = Figure(figsize=(8, 6.5), layout="constrained")
    laps, progress, rewards = figure.subplots(3, sharex=True, height_ratios=(2, 1, 1))
    figure.suptitle(textwrap.shorten(title, 80) or "Training", parse_math=False)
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
