"""How the film is cut into bands, and each band into subtiles."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.scene import Film

Slice = tuple[int, int, int, int]  # y, height, x and width, in the film's pixels
T = TypeVar("T", bound=np.generic)


class Tiling:
    """Tables of subtiles are indexed [band, subtile], from the top left."""

    def __init__(self, film: Film) -> None:
        self.film = film
        self.y_edges = np.append(np.arange(0, film.height, film.band_height), film.height)
        self.x_edges = np.append(np.arange(0, film.width, film.subtile_width), film.width)
        # The same edges in traced pixels, which lie at the multiples of the stride.
        self.row_edges = -(-self.y_edges // film.stride)
        self.column_edges = -(-self.x_edges // film.stride)
        self.shape = (len(self.y_edges) - 1, len(self.x_edges) - 1)
        self.traced_shape = (int(self.row_edges[-1]), int(self.column_edges[-1]))

    def slice_of(self, band: int, subtile: int) -> Slice:
        top, bottom = self.y_edges[band : band + 2].tolist()
        left, right = self.x_edges[subtile : subtile + 2].tolist()
        return top, bottom - top, left, right - left

    def pixels_of(self, band: int, subtile: int) -> tuple[slice, slice]:
        """A subtile's place in an array of traced pixels."""
        rows, columns = self.row_edges[band : band + 2], self.column_edges[subtile : subtile + 2]
        return slice(*rows.tolist()), slice(*columns.tolist())

    def full_size(self, picture: NDArray[T]) -> NDArray[T]:
        """A picture of traced pixels at the film's size: each fills its block."""
        film = self.film
        if film.stride == 1:
            return picture
        return picture[np.arange(film.height) // film.stride][
            :, np.arange(film.width) // film.stride
        ]
