import numpy as np
import pytest
import shapely

from pilotlab.race.route.raster import rasterise
from pilotlab.race.route.regions import track_regions
from pilotlab.race.track.load import load_track
from tests.race.route.examples import STRAIGHT, blocked, oval


def squares(raster, cells):
    x, y = raster.centres(cells).T
    half = raster.cell_m / 2
    return shapely.box(x - half, y - half, x + half, y + half)


@pytest.mark.parametrize("name", ["quarry", "pretzel"])
def test_free_cells_are_those_with_room_by_exact_distance_to_every_wall_of_the_level(name):
    track, margin_m, cell_m = load_track(name), 0.4, 1.37
    for region in track_regions(track):
        raster = rasterise(region, margin_m, cell_m)
        walls = shapely.multilinestrings(np.reshape(track.level_walls(region.piece), (-1, 2, 2)))
        shapely.prepare(walls)
        centres = shapely.points(raster.centres(np.arange(raster.clearance_m.size)))
        inside = shapely.contains(region.space, centres)
        exact_m = np.zeros(len(centres))
        exact_m[inside] = shapely.length(shapely.shortest_line(walls, centres[inside]))
        exact_m[exact_m <= margin_m + cell_m / 2**0.5] = 0
        np.testing.assert_allclose(raster.clearance_m.ravel(), exact_m, atol=1e-9)
        free = squares(raster, np.flatnonzero(raster.clearance_m))
        assert not shapely.dwithin(walls, free, margin_m).any()
        assert not raster.clearance_m[[0, -1]].any()
        assert not raster.clearance_m[:, [0, -1]].any()


@pytest.mark.parametrize(
    ("obstacle", "touched"),
    [((0, 0, 1 / 512, 1 / 512), 4), ((0.4, 0.4, 0.41, 0.41), 1), ((-3, 0, 3, 1 / 1024), 16)],
    ids=["a post on a corner", "a post inside a cell", "a divider on an edge"],
)
def test_whatever_touches_a_cell_blocks_it_even_with_almost_no_margin(obstacle, touched):
    region = track_regions(oval(STRAIGHT, blocked(obstacle)))[1]
    raster = rasterise(region, 1e-12, 1.0)
    cells = squares(raster, np.arange(raster.clearance_m.size))
    touching = shapely.intersects(cells, shapely.Polygon(region.space.interiors[0]))
    assert touching.sum() == touched
    assert not raster.clearance_m.ravel()[touching].any()
    assert np.count_nonzero(raster.clearance_m) == 32 * 12 - touched
