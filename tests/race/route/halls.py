"""A scanned map of a 20 x 10 m hall: hairpins, ragged walls, and things on the road."""

import numpy as np
import shapely
from PIL import Image
from scipy import ndimage

PIXEL_M = 0.05
CORNER = (-11.0, -2.0)


def write_hall(folder, seed, cones=6, lane_m=2.5):
    """Returns the map's YAML file, and the squares of its pixels that are not free."""
    random = np.random.default_rng(seed)
    fingers = [[(-7.5, 1.2), (7.5, 1.2)], [(-7.5, 1.2), (-7.5, 6.3)], [(7.5, 1.2), (7.5, 6.3)]]
    for x in (-7.5 + lane_m, 7.5 - lane_m):
        fingers.append([(x, 9), (x, 1.2 + lane_m)])
    fingers.append([(0, 1.2), (0, 6)])
    road = shapely.box(-10, -1, 10, 9).difference(shapely.multilinestrings(fingers).buffer(0.12))
    rows, columns = np.indices((240, 440))
    x, y = CORNER[0] + (columns + 0.5) * PIXEL_M, CORNER[1] + (rows + 0.5) * PIXEL_M
    depth = ndimage.distance_transform_edt(shapely.contains_xy(road, x, y))
    free = depth > 0.5 + abs(ndimage.gaussian_filter(random.normal(0, 6, x.shape), 1))
    places = np.flatnonzero((depth > 4) & (np.hypot(x, y) > 1.5))
    for place in random.choice(places, cones):
        free &= np.hypot(x - x.flat[place], y - y.flat[place]) > random.choice([0.01, 0.08, 0.15])
    near = ndimage.binary_dilation(free, iterations=3)
    grey = np.where(free, 254, np.where(near, 0, 205)).astype(np.uint8)
    Image.fromarray(grey[::-1]).save(folder / "hall.png")
    (folder / "hall.yaml").write_text(
        f"image: hall.png\nresolution: {PIXEL_M}\norigin: [{CORNER[0]}, {CORNER[1]}, 0]\n"
        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.25\n"
    )
    x, y, half = x[near & ~free], y[near & ~free], PIXEL_M / 2
    return folder / "hall.yaml", shapely.box(x - half, y - half, x + half, y + half)
