"""Predictions of held-out driving, before and after a fit."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from pilotlab.core.typefaces import set_title
from pilotlab.race.identify.windows import MARK_TICKS, MARKS, Complex, Windows
from pilotlab.race.sim.rules import TICK_HZ

_COLOURS = {"before": "#e07b00", "after": "#1f5fa8", "set-up corrected": "#2a9d5c"}
_SHOWN = 16  # seconds on the map


class HeldOut(NamedTuple):
    windows: Windows
    predicted: dict[str, Complex]  # by the names of `_COLOURS`


def fit_figure(held_out: HeldOut, title: str) -> Figure:
    windows = held_out.windows
    figure = Figure(figsize=(12, 7), layout="constrained")
    axes = figure.subplot_mosaic([["map", "growth"], ["map", "each"]], width_ratios=[3, 2])
    firsts = np.unique(windows.block, return_index=True)[1]
    rows = firsts[:: -(-len(firsts) // _SHOWN)]

    def on_track(points: Complex) -> Complex:
        lines: Complex = windows.place[rows] + windows.facing[rows] * np.pad(
            points[rows].T, ((1, 0), (0, 0))
        )
        return lines

    axes["map"].plot(windows.place.real, windows.place.imag, ".", color="#cccccc", markersize=3)
    logged = on_track(windows.points)
    axes["map"].plot(logged.real, logged.imag, color="#12263a", linewidth=3)[0].set_label("logged")
    ahead_s = np.arange(MARKS + 1) * MARK_TICKS / TICK_HZ
    for name, points in held_out.predicted.items():
        colour, lines, errors_m = _COLOURS[name], on_track(points), abs(points - windows.points)
        axes["map"].plot(lines.real, lines.imag, color=colour, linewidth=1.2)[0].set_label(name)
        axes["map"].plot(lines[-1].real, lines[-1].imag, "o", color=colour, markersize=4)
        label = f"{name}: {errors_m[:, -1].mean():.3f} m after a second"
        axes["growth"].plot(ahead_s, np.append(0, errors_m.mean(0)), color=colour, label=label)
        axes["each"].plot(errors_m[:, -1], ".", color=colour, markersize=3)
    axes["map"].set(xlabel="x (m)", ylabel="y (m)", title="Some held-out seconds")
    axes["map"].set_aspect("equal", "datalim")
    axes["growth"].set(
        xlabel="time ahead (s)", ylabel="mean error (m)", xlim=(0, 1), ylim=(0, None)
    )
    axes["each"].set(xlabel="held-out starts, in order", ylabel="error after a second (m)")
    axes["map"].legend()
    axes["growth"].legend()
    set_title(figure.suptitle(""), title)
    return figure
