"""PLOT3D keeps a grid and its solution in two files, which only their names tie together."""

from collections.abc import Iterable
from pathlib import Path

GRID_SUFFIXES = (".xyz", ".x", ".g", ".grd")


def grid_of(solution: Path) -> Path | None:
    head, q, tail = solution.name.rpartition("q")
    names = [f"{head}xyz{tail}"] * bool(q) + [solution.stem + end for end in GRID_SUFFIXES]
    if grid := _first_file(solution, names):
        return grid
    # The steps of a series share the folder's only grid.
    grids = [file for file in solution.parent.iterdir() if file.suffix.lower() in GRID_SUFFIXES]
    return grids[0] if len(grids) == 1 else None


def solution_of(grid: Path) -> Path | None:
    """None, too, if the file is not named as a grid is."""
    head, xyz, tail = grid.name.rpartition("xyz")
    names = [f"{head}q{tail}"] * bool(xyz)
    return _first_file(grid, names + [f"{grid.stem}.q"] * (grid.suffix.lower() in GRID_SUFFIXES))


def _first_file(beside: Path, names: Iterable[str]) -> Path | None:
    return next(filter(Path.is_file, map(beside.with_name, names)), None)
