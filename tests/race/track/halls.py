"""Occupancy maps made from known shapes, as a scanner or a drawing program would save them."""

import numpy as np
import pytest
import shapely
from PIL import Image
from scipy import ndimage
from shapely import affinity
from skimage.measure import find_contours

FREE, UNKNOWN, OCCUPIED = 254, 205, 0
PIXEL_M = 0.05
CORNER = (-6.0, -10.0)
SHAPE = (260, 460)

# 20 x 10 m. A comb of barriers from the infield and one from the outer wall make three hairpins,
# and lanes from 1.3 to 2.9 m wide. (0, 0) is on the top straight.
ROOM = shapely.box(-4.5, -8.8, 15.5, 1.2)
INFIELD = shapely.union_all(
    [
        shapely.Polygon([(-2, -1.2), (13, -0.6), (13, -2.2), (2, -2.6), (2, -6.4), (-2, -6.4)]),
        shapely.box(1, -7.5, 12.6, -7.2),
        shapely.box(1, -7.5, 2, -6),
    ]
)
BARRIER = shapely.box(4.6, -5.1, 15.5, -4.8)
HALL = ROOM - INFIELD - BARRIER


def _midway_length_m():
    """Of the line that is as far from the infield as from the outer wall."""
    x, y = np.meshgrid(np.arange(-4.6, 15.7, 0.1), np.arange(-8.9, 1.4, 0.1))
    points = shapely.points(x, y)
    outer = ROOM.exterior | BARRIER
    (line,) = find_contours(
        shapely.distance(INFIELD, points) - shapely.distance(outer, points), 1e-6
    )
    return 0.1 * shapely.LineString(line).simplify(0.3).length


# A lap rounds the square corners of that line, so it is a little shorter.
HALL_LAP_M = pytest.approx(0.975 * _midway_length_m(), rel=0.025)


def centres(yaw=0.0):
    """The x and y of each pixel, top row first."""
    rows, columns = np.indices(SHAPE)
    u, v = (columns + 0.5) * PIXEL_M, (SHAPE[0] - rows - 0.5) * PIXEL_M
    cos, sin = np.cos(yaw), np.sin(yaw)
    return CORNER[0] + u * cos - v * sin, CORNER[1] + u * sin + v * cos


def inside(area):
    return shapely.contains_xy(area, *centres())


def paint(picture, area, shade):
    picture[inside(area)] = shade
    return picture


def drawn(road=HALL):
    """Thin walls, with free space behind them."""
    free = inside(road)
    walls = ndimage.binary_dilation(free, iterations=3) & ~free
    return np.where(walls, OCCUPIED, FREE).astype(np.uint8)


def scanned(road=HALL, seed=0):
    """Ragged walls with holes, crumbs along them, and unknown grey behind."""
    dice = np.random.default_rng(seed)
    clean = inside(road)
    depth = ndimage.distance_transform_edt(clean) - ndimage.distance_transform_edt(~clean)
    depth += 3 * ndimage.gaussian_filter(dice.normal(size=SHAPE), 2) + 0.5 * dice.normal(size=SHAPE)
    picture = np.full(SHAPE, UNKNOWN, np.uint8)
    picture[(depth > -2.5) & (dice.random(SHAPE) < 0.85)] = OCCUPIED
    picture[depth > 0] = FREE
    picture[(depth > 0) & (depth < 3) & (dice.random(SHAPE) < 0.05)] = OCCUPIED
    return picture


def save(folder, picture, name="hall.pgm", **settings):
    (picture if isinstance(picture, Image.Image) else Image.fromarray(picture)).save(folder / name)
    usual = {"image": name, "resolution": PIXEL_M, "origin": [*CORNER, 0.0], "negate": 0}
    settings = usual | {"occupied_thresh": 0.65, "free_thresh": 0.25} | settings
    path = folder / "hall.yaml"
    path.write_text("".join(f"{key}: {value}\n" for key, value in settings.items()))
    return path


def u_turn_hall(folder, lower_m, upper_m, end_m):
    """Two lanes round a thin barrier, with `end_m` past each end. (0, 0) is in the lower."""
    barrier = shapely.box(-1, lower_m / 2, 7, lower_m / 2 + 0.2)
    room = shapely.box(-1 - end_m, -lower_m / 2, 7 + end_m, lower_m / 2 + 0.2 + upper_m)
    lowered = affinity.translate(room - barrier, yoff=-6)  # into the picture
    return save(folder, drawn(lowered), origin=[CORNER[0], CORNER[1] + 6, 0.0])
