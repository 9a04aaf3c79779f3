"""Antialiasing for the edges of a picture alone, as a second pass over a finished frame."""

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.scene import Film
from pilotlab.film.trace.shading import Pixels
from pilotlab.film.trace.subtiles import World


def world_of_edges(world: World, film: Film, picture: Pixels) -> World:
    """What to trace so that the picture's edges get their further rays."""
    camera = world.camera.copy()
    camera["antialias"] = film.antialias
    return world._replace(camera=camera, skipped=~edge_pixels(picture, film.edge_contrast))


def edge_pixels(picture: Pixels, contrast: int) -> NDArray[np.bool_]:
    """Those that differ by `contrast` or more, in any channel, from a pixel beside them."""
    edges, channels = np.zeros(picture.shape[:2], bool), picture.transpose(2, 0, 1)
    channels = channels.astype(np.int16, order="C")
    down, across = (np.abs(np.diff(channels, axis=axis)).max(0) >= contrast for axis in (1, 2))
    edges[:-1] |= down
    edges[1:] |= down
    edges[:, :-1] |= across
    edges[:, 1:] |= across
    return edges
