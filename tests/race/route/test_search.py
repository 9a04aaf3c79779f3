import itertools
import math

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from pilotlab.race.route.raster import rasterise
from pilotlab.race.route.regions import track_regions
from pilotlab.race.route.search import Budget, PieceSearch
from pilotlab.race.track.layout import Tile
from tests.race.route.examples import STRAIGHT, oval


def graph(raster):
    """Each step between free neighbours costs its length over its mean clearance."""
    room, columns = raster.clearance_m.ravel(), raster.clearance_m.shape[1]
    free, steps = np.flatnonzero(room), []
    for down, across in set(itertools.product((-1, 0, 1), repeat=2)) - {(0, 0)}:
        a = free[room[free + down * columns + across] > 0]
        b = a + down * columns + across
        steps.append((math.hypot(down, across) * raster.cell_m / ((room[a] + room[b]) / 2), a, b))
    costs, a, b = map(np.concatenate, zip(*steps, strict=True))
    return coo_array((costs, (a, b)), shape=(room.size, room.size))


@pytest.mark.parametrize("kind", ["posts", "chicane", "split"])
def test_the_search_finds_what_dijkstra_finds(kind):
    region = track_regions(oval(STRAIGHT, Tile(kind)))[1]
    raster, search = rasterise(region, 1.0, 0.25), PieceSearch(region, 1.0, 0.25, Budget())
    cells = np.random.default_rng(0).choice(np.flatnonzero(raster.clearance_m), 12, replace=False)
    source, *goals = map(tuple, raster.centres(cells))
    least = dijkstra(graph(raster), indices=cells[0])[cells[1:]]
    legs = [search.leg(source, goal) for goal in goals]
    assert [leg.cost for leg in legs] == pytest.approx(least, rel=1e-12)
    for leg in legs:
        lengths = np.linalg.norm(np.diff(leg.points, axis=0), axis=1)
        paid = lengths / ((leg.clearance_m[1:] + leg.clearance_m[:-1]) / 2)
        assert paid.sum() == pytest.approx(leg.cost)
