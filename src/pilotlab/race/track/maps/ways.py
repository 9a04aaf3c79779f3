"""The way through named places, as the gaps of the mesh that it crosses."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from pilotlab.race.track.maps.grid import Mask
from pilotlab.race.track.maps.mesh import Indices, points_of, triangulate, wall_pixels
from pilotlab.race.track.sections import Floats, norms

_PASSABLE_M = 0.35  # a little wider than the f1tenth
_ROOMY_M = 1.0  # in a gap this wide, a metre of the way costs twice what it does in the open
_LEAST_RUNGS = 4
# A niche ends at the first rung with this share of the usual width, and is no larger than a
# square of that width.
_NICHE_SHARE = 0.9


class Ways:
    """Places are free pixels of the region. Each rung runs from the right wall to the left."""

    def __init__(self, region: Mask, pixel_m: float) -> None:
        self._mesh = mesh = triangulate(points_of(wall_pixels(region)))
        self._count = len(mesh.areas)
        sides, middles = mesh.sides.ravel(), mesh.points[mesh.ends].mean(axis=1).repeat(2, axis=0)
        sums = np.column_stack([np.bincount(sides, axis, self._count) for axis in middles.T])
        centres = sums / np.bincount(sides, minlength=self._count).clip(1)[:, None]
        narrowness = _ROOMY_M / (mesh.widths * pixel_m)
        lengths = norms(centres[mesh.sides[:, 0]] - centres[mesh.sides[:, 1]]) + 1e-3
        self._costs = lengths * (1 + narrowness * narrowness)
        self._passable = mesh.widths * pixel_m >= _PASSABLE_M

    def loop(self, places: Sequence[Floats]) -> Indices | None:
        """The shortest way from each place to the next, and home, that takes no stretch twice."""
        core = self._without_dead_ends([])
        stops = list(dict.fromkeys(self._nearest(place, core) for place in places))
        path = self._legs([*stops, stops[0]], self._passable) if len(stops) > 1 else None
        return None if path is None else self._rungs(path)

    def road(self, places: Sequence[Floats], facing: Floats | None) -> Indices | None:
        """From the first place to the last. It leaves the first the way that it is facing."""
        roomy = self._touched(self._passable)
        first, last = (self._nearest(place, roomy) for place in (places[0], places[-1]))
        core = self._without_dead_ends([first, last])
        stops = [first, *(self._nearest(place, core) for place in places[1:-1]), last]
        passable = self._passable
        if facing is not None:
            offsets = self._mesh.points[self._mesh.ends].mean(axis=1) - places[0]
            behind = -(offsets * facing).sum(axis=1) / self._mesh.widths
            passable = passable & ~((behind > 0.5) & (norms(offsets) < self._mesh.widths))
        path = self._legs(list(dict.fromkeys(stops)), passable)
        if path is None:
            return None
        return self._rungs(self._out_of_niche(self._out_of_niche(path)[::-1])[::-1])

    def farthest(self, place: Floats) -> Floats:
        """Of the places that a car can reach."""
        start = self._nearest(place, self._touched(self._passable))
        costs, _ = self._walk(self._passable, start)
        gaps = np.where(self._passable, costs[self._mesh.sides].max(axis=1), np.inf)
        gap = np.nan_to_num(gaps, posinf=-1).argmax()
        return np.asarray(self._mesh.points[self._mesh.ends[gap]].mean(axis=0))

    def _graph(self, gaps: Mask) -> Any:
        first, second = self._mesh.sides[gaps].T
        return coo_array((self._costs[gaps], (first, second)), (self._count,) * 2).tocsr()

    def _walk(self, gaps: Mask, origin: int) -> tuple[Floats, Indices]:
        """For each triangle, the cost of the way to it, and the one before it on that way."""
        graph = self._graph(gaps)
        costs, before = dijkstra(graph, False, [origin], return_predecessors=True)
        return costs[0], before[0]

    def _touched(self, gaps: Mask) -> Mask:
        return np.bincount(self._mesh.sides[gaps].ravel(), minlength=self._count) > 0

    def _nearest(self, place: Floats, wanted: Mask) -> int:
        """Of those triangles, as a point walks. It is the place's own if it can reach none."""
        corners = self._mesh.points[self._mesh.corners] - np.rint(place)
        x, y = corners.transpose(2, 0, 1)
        holds = (x * np.roll(y, -1, axis=1) >= y * np.roll(x, -1, axis=1)).all(axis=1)
        own = int((holds & (self._mesh.areas > 0)).argmax())
        costs, _ = self._walk(self._costs > 0, own)
        costs[~wanted] = np.inf
        return int(costs.argmin()) if np.isfinite(costs).any() else own

    def _without_dead_ends(self, kept: Sequence[int]) -> Mask:
        links = self._graph(self._passable)
        links = (links + links.T).tocsr()
        firsts, others = links.indptr.tolist(), links.indices.tolist()
        degrees = np.diff(firsts)
        degrees[list(kept)] += 2
        left, pending = degrees.tolist(), np.flatnonzero(degrees == 1).tolist()
        for triangle in pending:
            for other in others[firsts[triangle] : firsts[triangle + 1]]:
                left[other] -= 1
                if left[other] == 1:
                    pending.append(other)
        return np.array(left) > 1

    def _legs(self, stops: list[int], passable: Mask) -> list[int] | None:
        path, taken = stops[:1], np.zeros(self._count, bool)
        taken[stops] = True
        for here, there in pairwise(stops):
            taken[[here, there]] = False
            _, before = self._walk(passable & ~taken[self._mesh.sides].any(axis=1), there)
            while path[-1] != there:
                if before[path[-1]] < 0:
                    return None
                path.append(int(before[path[-1]]))
            taken[path] = True
        return path if len(path) > _LEAST_RUNGS else None

    def _out_of_niche(self, path: list[int]) -> list[int]:
        """Without its first triangles, if they only lead from a corner to the road's middle."""
        widths = rung_widths(self._rungs(path))
        first = int((widths >= _NICHE_SHARE * np.median(widths)).argmax())
        is_rung = np.isin(self._mesh.sides, path[first : first + 2]).all(axis=1)
        rooms = self._mesh.rooms(self._passable & ~is_rung)
        is_niche = self._mesh.areas[rooms == rooms[path[0]]].sum() <= widths[first] ** 2
        return path[first:] if is_niche and len(path) - first > _LEAST_RUNGS else path

    def _rungs(self, path: list[int]) -> Indices:
        mesh, (leaving, entering) = self._mesh, np.array([path[:-1], path[1:]])
        corner = (mesh.neighbours[leaving] == entering[:, None]).argmax(axis=1)
        ends = np.column_stack([mesh.corners[leaving, (corner + k) % 3] for k in (1, 2)])
        return np.asarray(mesh.points[ends])


def passes(rungs: Indices, place: Floats, widths: float) -> bool:
    """Whether the place is within so many of a rung's widths from its middle."""
    return bool((norms(rungs.mean(axis=1) - place) <= widths * rung_widths(rungs)).any())


def rung_widths(rungs: Indices) -> Floats:
    return norms((rungs[:, 1] - rungs[:, 0]).astype(float))
