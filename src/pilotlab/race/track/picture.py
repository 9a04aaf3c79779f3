"""Drawing a track, over its map if it has one, or what was found in a map that gave none."""

import io
import math
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from pilotlab.core.errors import InputError
from pilotlab.core.typefaces import set_title
from pilotlab.files import StrPath
from pilotlab.files.writing import output_files, replacing
from pilotlab.race.track.finding import PICTURE_SUFFIXES, Finding, MapError
from pilotlab.race.track.geometry import course, free_space
from pilotlab.race.track.model import Track
from pilotlab.race.track.sections import Floats

_SURFACES = {"asphalt": "#cfe0f2", "dirt": "#e2c9a0", "ice": "#d9f7f4"}
_FREE, _UNKNOWN, _OCCUPIED, _REACHED = (255,) * 3, (222,) * 3, (70,) * 3, (160, 200, 240)
_WALL, _MIDDLE, _START, _MENDED, _LEAK = "#12263a", "#1f5fa8", "#0a8a43", "#e07b00", "#d1162c"
_DRAWN = "#8a2be2"
_MOST_PIXELS = 1500  # along the map's longer side
_MOST_NUMBERS = 25


def draw_finding(finding: Finding, out: StrPath, *, force: bool = False) -> None:
    out = Path(out)
    if out.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"a picture's name must end in {', '.join(PICTURE_SUFFIXES)}", out)
    with output_files(out, force=force), replacing(out) as scratch:
        finding_figure(finding).savefig(scratch, dpi=130)


def drawn_in(error: MapError, picture: Path) -> InputError:
    draw_finding(error.finding, picture, force=True)
    return InputError(f"{error.cause}.\nWhat was found is drawn in {picture}", error.file)


def notebook_png(figure: Figure) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=80)
    return data.getvalue()


def line_png(
    title: str, track: Track | None, points: ArrayLike = (), speeds_mps: ArrayLike | None = None
) -> bytes:
    """A track for a notebook, with a line in the track file's own coordinates."""
    line = np.reshape(points, (-1, 2)).astype(float)
    if track:
        figure = finding_figure(Finding(name=title, track=track), guides=not len(line))
    else:
        figure = Figure(figsize=(11, 7), layout="constrained")
        figure.subplots().set(xlabel="x (m)", ylabel="y (m)", aspect="equal")
    axes = figure.axes[0]
    set_title(axes.title, textwrap.shorten(title, 110))
    if len(line) == 1:
        axes.plot(*line.T, "o", color=_LEAK, markersize=20, fillstyle="none")
    elif speeds_mps is None:
        axes.plot(*line.T, color=_LEAK, linewidth=1.5)
    else:
        steps = LineCollection(list(np.stack([line[:-1], line[1:]], 1)), linewidths=2.5, zorder=3)
        steps.set(array=np.asarray(speeds_mps, float)[:-1], cmap="plasma", capstyle="round")
        axes.add_collection(steps)
        axes.autoscale(not track)
        figure.colorbar(steps, label="speed (m/s)", shrink=0.7)
    return notebook_png(figure)


def finding_figure(finding: Finding, *, guides: bool = True) -> Figure:
    """`guides` are the gates, the pieces' numbers and the centre line."""
    low, high = _view(finding)
    width, height = high - low
    figure = Figure(figsize=(11, min(max(10 * height / width + 1.3, 4), 12)), layout="constrained")
    axes = figure.subplots()
    _draw_map(axes, finding)
    if finding.track:
        _draw_track(axes, finding.track, guides, on_map=finding.grid is not None)
    elif finding.start:
        axes.plot([], [], "s", color=np.divide(_REACHED, 255), label="free space that was tried")
        axes.plot(*finding.start, "P", color=_START, markersize=9, label="start")
    _draw_marks(axes, finding)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal")
    axes.ticklabel_format(useOffset=False, style="plain")
    name = textwrap.shorten(finding.name, 80)
    set_title(axes.title, name if finding.track else f"{name}: no track")
    figure.legend(loc="outside lower center", ncols=8, frameon=False)
    return figure


def _view(finding: Finding) -> tuple[Floats, Floats]:
    if track := finding.track:
        points = np.vstack([piece.footprint for piece in track.pieces]) + track.origin
    else:
        assert finding.grid is not None
        grid = finding.grid
        # Blank or unknown margins are often most of a map.
        shown = np.logical_xor(grid.free[1:-2, 1:-1], grid.free[2:-1, 1:-1])
        rows, columns = (np.flatnonzero(shown.any(axis)) + 1 for axis in (1, 0))
        ys, xs = (rows[[0, -1]], columns[[0, -1]]) if len(rows) else np.c_[[0, 0], grid.free.shape]
        points = grid.metres([(x + k, y + k) for x in xs for y in ys for k in (-1, 1)])
    margin = 0.04 * np.ptp(points, axis=0).max()
    return points.min(axis=0) - margin, points.max(axis=0) + margin


def _draw_map(axes: Axes, finding: Finding) -> None:
    if (grid := finding.grid) is None:
        return
    kinds = (~grid.free).astype(np.uint8) * 2 + grid.occupied
    if finding.region is not None and not finding.track:
        kinds[finding.region] = 1
    # Each block shows its darkest pixel, so that a thin wall stays whole.
    block = math.ceil(max(kinds.shape) / _MOST_PIXELS)
    rows, columns = kinds.shape
    kinds = np.pad(kinds, ((0, -rows % block), (0, -columns % block)))
    kinds = np.max([kinds[row::block] for row in range(block)], axis=0)
    kinds = np.max([kinds[:, column::block] for column in range(block)], axis=0)
    colours = np.array((_FREE, _REACHED, _UNKNOWN, _OCCUPIED), np.uint8)[kinds]
    x_m, y_m, yaw = grid.origin
    placed = Affine2D().translate(-1, -1).scale(grid.pixel_m).rotate(yaw).translate(x_m, y_m)
    extent = (0, columns + -columns % block, 0, rows + -rows % block)
    axes.imshow(colours, origin="lower", extent=extent, transform=placed + axes.transData)


def _draw_track(axes: Axes, track: Track, guides: bool, on_map: bool) -> None:
    def placed(points: Any) -> Floats:
        return np.asarray(np.reshape(points, (-1, 2)) + track.origin)

    def lines(segments: Any, **style: Any) -> None:
        axes.add_collection(LineCollection(list(placed(segments).reshape(-1, 2, 2)), **style))

    pieces = track.pieces
    surfaces = [_SURFACES[piece.surface] for piece in pieces]
    roads = [free_space(piece) for piece in pieces]
    outlines = [placed(road.exterior.coords) for road in roads]
    axes.add_collection(PolyCollection(outlines, facecolors=surfaces))
    # A tile's verges are obstacles too, but only what stands in the road is worth marking.
    islands = [np.array(hole.coords) for road in roads for hole in road.interiors]
    marked: list[Any] = [ring for p in pieces for ring in p.obstacles] if on_map else islands
    if obstacles := list(map(placed, marked)):
        axes.add_collection(PolyCollection(obstacles, facecolors=_LEAK, label="obstacle"))
    lines([w for p in pieces for w in p.walls], colors=_WALL, linewidths=0.8, label="wall")
    x, y = placed((track.start.x_m, track.start.y_m))[0]
    axes.plot(x, y, "o", color=_START, label="start")
    heading = track.start.heading_rad
    axes.quiver(x, y, math.cos(heading), math.sin(heading), color=_START, scale=20, width=0.004)
    if track.finish:
        lines([track.finish], colors=_WALL, linewidths=3, linestyles=(0, (1, 1)), label="finish")
    if not guides:
        return
    lines([p.gate for p in pieces], colors="#7f93a8", linewidths=0.6, label="gate")
    middle = placed([(s.x_m, s.y_m) for s in course(track)])
    axes.plot(*middle.T, color=_MIDDLE, linewidth=0.7, label="centre line")
    for index in range(0, len(pieces), math.ceil(len(pieces) / _MOST_NUMBERS)):
        station = pieces[index].stations[len(pieces[index].stations) // 2]
        x, y = placed((station.x_m, station.y_m))[0]
        axes.annotate(str(index), (x, y), (3, 3), textcoords="offset points", fontsize=8)


def _draw_marks(axes: Axes, finding: Finding) -> None:
    seals = np.reshape(finding.seals, (-1, 2, 2))
    axes.add_collection(LineCollection(list(seals), colors=_MENDED, linewidths=2.5, zorder=3))
    if finding.walls:
        drawn = list(np.reshape(finding.walls, (-1, 2, 2)))
        axes.add_collection(LineCollection(drawn, colors=_DRAWN, linewidths=3, label="drawn wall"))
    if finding.lap:
        axes.plot(*np.transpose(finding.lap), color=_MIDDLE, label="lap that was found")
    for points, marker, colour, size, label in (
        (seals.mean(axis=1), "o", _MENDED, 15, "seal"),
        (finding.specks, "x", _MENDED, 5, "cleared speck"),
        (finding.via, "D", _DRAWN, 8, "via"),
        (finding.leaks, "o", _LEAK, 20, "leak"),
    ):
        if len(points):
            x, y = np.transpose(points)
            axes.plot(x, y, marker, color=colour, markersize=size, fillstyle="none", label=label)
