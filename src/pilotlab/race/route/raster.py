"""A piece's free space as square cells, each with its exact distance from the walls."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pilotlab.kernel.jit import kernel, step
from pilotlab.race.route.regions import Floats, Region, chords


class Raster(NamedTuple):
    """A cell is free only if every point of its square, corners included, keeps the margin.

    The outermost cells are always blocked, so each free cell has eight neighbours.
    """

    first_x_m: float  # the centre of the cell in row 0, column 0
    first_y_m: float
    cell_m: float
    clearance_m: Floats  # (rows, columns), at each cell's centre; 0 where it is blocked

    def centres(self, cells: NDArray[np.integer]) -> Floats:
        """Cells are numbered row by row."""
        rows, columns = np.divmod(cells, self.clearance_m.shape[1])
        return np.column_stack(
            (self.first_x_m + columns * self.cell_m, self.first_y_m + rows * self.cell_m)
        )

    def free_cells_near(self, point: Floats, reach_cells: int) -> NDArray[np.intp]:
        """Those in a square window around the point, the nearest first."""
        middle = np.rint((point - (self.first_x_m, self.first_y_m)) / self.cell_m).astype(np.intp)
        left, low = np.maximum(middle - reach_cells, 0)
        right, high = middle + reach_cells + 1
        rows, columns = np.nonzero(self.clearance_m[low:high, left:right])
        cells: NDArray[np.intp] = (rows + low) * self.clearance_m.shape[1] + columns + left
        return cells[np.argsort(np.hypot(*(self.centres(cells) - point).T), kind="stable")]


def needed_clearance_m(margin_m: float, cell_m: float) -> float:
    """With more than this at its centre, a whole cell keeps the margin."""
    return margin_m + cell_m * math.sqrt(0.5) * (1 + 1e-9)


def rasterise(region: Region, margin_m: float, cell_m: float) -> Raster:
    low_x, low_y, high_x, high_y = region.space.bounds
    shape = math.ceil((high_y - low_y) / cell_m) + 2, math.ceil((high_x - low_x) / cell_m) + 2
    raster = Raster(low_x - cell_m / 2, low_y - cell_m / 2, cell_m, np.zeros(shape))
    rings = shapely.get_rings(region.space)
    edges = np.vstack([chords(shapely.get_coordinates(ring)) for ring in rings])
    crossings = np.zeros(shape, np.bool_)
    _fill(raster, edges, region.walls, needed_clearance_m(margin_m, cell_m), crossings)
    return raster


@kernel
def _fill(
    raster: Raster, edges: Floats, walls: Floats, needed_m: float, crossings: NDArray[np.bool_]
) -> None:
    _mark_crossings(raster, edges, crossings)
    for row in range(crossings.shape[0]):
        first = -1
        for column in range(crossings.shape[1]):
            if crossings[row, column]:
                if first < 0:
                    first = column
                else:
                    _measure_run(raster, walls, needed_m, row, first, column)
                    first = -1


@step
def _mark_crossings(raster: Raster, edges: Floats, crossings: NDArray[np.bool_]) -> None:
    """Mark the cells at which each row of centres passes into the polygon, or out of it."""
    for edge in range(len(edges)):
        x0 = (edges[edge, 0] - raster.first_x_m) / raster.cell_m
        y0 = (edges[edge, 1] - raster.first_y_m) / raster.cell_m
        x1 = (edges[edge, 2] - raster.first_x_m) / raster.cell_m
        y1 = (edges[edge, 3] - raster.first_y_m) / raster.cell_m
        for row in range(math.ceil(min(y0, y1)), math.ceil(max(y0, y1))):
            column = math.ceil(x0 + (x1 - x0) * ((row - y0) / (y1 - y0)))
            crossings[row, column] = not crossings[row, column]


@step
def _measure_run(
    raster: Raster, walls: Floats, needed_m: float, row: int, first: int, end: int
) -> None:
    run = raster.clearance_m[row, first:end]  # squared distances, until the last loop
    for cell in range(len(run)):
        run[cell] = math.inf
    for wall in range(len(walls)):
        along_x, along_y = walls[wall, 2] - walls[wall, 0], walls[wall, 3] - walls[wall, 1]
        inverse = 1 / (along_x * along_x + along_y * along_y)
        first_x = raster.first_x_m + first * raster.cell_m - walls[wall, 0]
        y = raster.first_y_m + row * raster.cell_m - walls[wall, 1]
        for cell in range(len(run)):
            x = first_x + cell * raster.cell_m
            share = (x * along_x + y * along_y) * inverse
            share = 0.0 if share < 0 else share
            share = 1.0 if share > 1 else share
            off_x, off_y = x - share * along_x, y - share * along_y
            squared = off_x * off_x + off_y * off_y
            run[cell] = squared if squared < run[cell] else run[cell]
    for cell in range(len(run)):
        clearance_m = math.sqrt(run[cell])
        run[cell] = clearance_m if clearance_m > needed_m else 0.0
