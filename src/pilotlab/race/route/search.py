"""The cheapest way across one piece, by A* (Hart, Nilsson and Raphael, 1968) on its raster.

A step costs its length divided by its clearance. That keeps a path on the ridge between the
walls, makes wide lanes cheaper than narrow ones, and is the same at any scale.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, step
from pilotlab.race.route.frontier import (
    SETTLED,
    UNSEEN,
    Frontier,
    empty_frontier,
    offer,
    settle_least,
)
from pilotlab.race.route.model import MAX_EXPANSIONS, NoRouteError
from pilotlab.race.route.raster import needed_clearance_m, rasterise
from pilotlab.race.route.regions import Floats, Region, chord_clearances_m, chords, line_segments
from pilotlab.race.track.model import Point, Pose

_LINK_CELLS = 3  # how far from an anchor its first free cell may be
_EASING = 0.3  # metres of clearance for each metre from the start
_GUIDE_PULL = 3.0  # a step far from a guide costs this much more than one on it
_DIAGONAL = math.sqrt(2)


class Leg(NamedTuple):
    """A line from one anchor to the next, all in one piece."""

    region: Region
    points: Floats
    clearance_m: Floats  # as the search counted it; the two anchors repeat their neighbours'
    cost: float


@dataclass
class Budget:
    """The node expansions of all the searches for one route."""

    spent: int = 0


class _Tree(NamedTuple):
    """The best way found so far to each cell that the frontier has seen."""

    cost: Floats
    parent: NDArray[np.int32]


class PieceSearch:
    """Searches in one piece, which share its raster."""

    def __init__(self, region: Region, margin_m: float, cell_m: float, budget: Budget) -> None:
        self._region = region
        self._margin_m = margin_m
        self._budget = budget
        self._raster = rasterise(region, margin_m, cell_m)

    def ease_from(self, start: Pose) -> None:
        """Let more room than the start has count only gradually, ahead of it and behind it.

        Otherwise a path would dart between a start at the roadside and the middle of the road.
        """
        raster = self._raster
        rows, columns = raster.clearance_m.shape
        east_m = raster.first_x_m + np.arange(columns) * raster.cell_m - start.x_m
        north_m = raster.first_y_m + np.arange(rows)[:, None] * raster.cell_m - start.y_m
        ahead_m = east_m * math.cos(start.heading_rad) + north_m * math.sin(start.heading_rad)
        away_m = np.maximum(np.abs(ahead_m), np.hypot(east_m, north_m) / 2)
        start_m = self._region.wall_lines.distance(shapely.Point(start.x_m, start.y_m))
        counted_m = start_m + raster.cell_m + _EASING * away_m
        np.minimum(raster.clearance_m, counted_m, out=raster.clearance_m)

    def keep_near(self, guide: Floats) -> None:
        """Let a cell count as roomy by how near it is to that line, instead of by its walls."""
        raster, space = self._raster, self._region.space
        rows = chords(guide)
        shapely.prepare(space)
        rows = rows[shapely.intersects(space, line_segments(rows))]
        away_m = rasterise(self._region._replace(walls=rows), -math.inf, raster.cell_m).clearance_m
        near = 1 / (1 + away_m / self._margin_m)
        least_m = needed_clearance_m(self._margin_m, raster.cell_m)
        free = raster.clearance_m > 0
        raster.clearance_m[free] = least_m * (1 + _GUIDE_PULL * near[free])

    def leg(self, source: Point, goal: Point) -> Leg | None:
        first, last = self._linked_cell(source), self._linked_cell(goal)
        if first is None or last is None:
            return None
        clearance_m = self._raster.clearance_m
        frontier = empty_frontier(clearance_m.size)
        tree = _Tree(np.empty(clearance_m.size), np.empty(clearance_m.size, np.int32))
        allowed = MAX_EXPANSIONS - self._budget.spent
        expanded = _search(clearance_m, clearance_m.max(), first, last, allowed, frontier, tree)
        self._budget.spent += expanded
        if frontier.slots[last] != SETTLED:
            if expanded < allowed:
                return None
            reason = (
                f"the search reached the limit of {MAX_EXPANSIONS:,} node expansions; "
                f"use cells larger than {self._raster.cell_m:g} m"
            )
            raise NoRouteError(reason, self._region.piece, source)
        backwards = [last]
        while backwards[-1] != first:
            backwards.append(tree.parent.item(backwards[-1]))
        cells = np.array(backwards[::-1])
        return Leg(
            self._region,
            np.vstack((source, self._raster.centres(cells), goal)),
            clearance_m.ravel()[np.r_[first, cells, last]],
            float(tree.cost[last]) * self._raster.cell_m,
        )

    def _linked_cell(self, anchor: Point) -> int | None:
        """The nearest free cell to which a straight line from the anchor keeps the margin."""
        cells = self._raster.free_cells_near(np.array(anchor), _LINK_CELLS)
        for cell, centre in zip(cells.tolist(), self._raster.centres(cells), strict=True):
            if chord_clearances_m(self._region, np.array((anchor, centre)))[0] >= self._margin_m:
                return int(cell)
        return None


@cache
def compile_kernels() -> None:
    """Search a small square, so that no later search waits for the compiler or its cache."""
    wall = shapely.MultiLineString([((0, 0), (4, 0))])
    region = Region(0, shapely.box(0, 0, 4, 4), wall, np.array([[0.0, 0.0, 4.0, 0.0]]), wall)
    PieceSearch(region, 1.0, 1.0, Budget()).leg((0.0, 3.0), (4.0, 3.0))


@kernel
def _search(
    clearance_m: Floats,
    widest_m: float,
    source: int,
    goal: int,
    allowed: int,
    frontier: Frontier,
    tree: _Tree,
) -> int:
    """Settle cells until the goal, or `allowed` of them. Returns how many. Lengths are in cells."""
    columns = clearance_m.shape[1]
    goal_row, goal_column = divmod(goal, columns)
    least_toll = 1 / widest_m
    tree.cost[source] = 0.0
    size = offer(frontier, 0, source, 0.0)
    expanded = 0
    while size > 0 and expanded < allowed:
        cell = settle_least(frontier, size)
        size -= 1
        expanded += 1
        if cell == goal:
            break
        row, column = divmod(cell, columns)
        for next_row in range(row - 1, row + 2):
            for next_column in range(column - 1, column + 2):
                neighbour = next_row * columns + next_column
                room_m = clearance_m[next_row, next_column]
                if room_m == 0 or frontier.slots[neighbour] == SETTLED:
                    continue
                # A diagonal step touches only the corner that its two free cells share.
                length = 1.0 if next_row == row or next_column == column else _DIAGONAL
                cost = tree.cost[cell] + 2 * length / (room_m + clearance_m[row, column])
                if frontier.slots[neighbour] == UNSEEN or cost < tree.cost[neighbour]:
                    tree.cost[neighbour] = cost
                    tree.parent[neighbour] = cell
                    ahead = _fewest_cells(goal_row - next_row, goal_column - next_column)
                    size = offer(frontier, size, neighbour, cost + ahead * least_toll)
    return expanded


@step
def _fewest_cells(rows: int, columns: int) -> float:
    """The length of the shortest way in eight directions."""
    return max(abs(rows), abs(columns)) + (_DIAGONAL - 1) * min(abs(rows), abs(columns))
