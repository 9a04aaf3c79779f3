"""Coloured triangles from outlines, sheets and lofts. z is up."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from pilotlab.film.checks import rgb
from pilotlab.film.scene import Mesh

Floats = NDArray[np.float64]
Paint = str | ArrayLike  # one colour, or red, green and blue for each face


class Triangles(NamedTuple):
    corners: Floats  # [triangle, corner, xyz]
    colors: NDArray[np.uint8]


def painted(corners: ArrayLike, paint: Paint) -> Triangles:
    corners = np.asarray(corners, float).reshape(-1, 3, 3)
    colors = np.asarray(rgb(paint) if isinstance(paint, str) else paint).reshape(-1, 3)
    return Triangles(corners, np.broadcast_to(colors, (len(corners), 3)).astype(np.uint8))


def quads(corners: ArrayLike, paint: Paint) -> Triangles:
    """From [..., 4, xyz], with a colour for each quad."""
    halves = np.asarray(corners, float).reshape(-1, 4, 3)[:, [0, 1, 2, 0, 2, 3]]
    if not isinstance(paint, str):
        paint = np.reshape(paint, (-1, 3)).repeat(2, axis=0)
    return painted(halves, paint)


def choose(colors: Iterable[str], choice: ArrayLike) -> NDArray[np.int64]:
    return np.array([rgb(color) for color in colors]).take(np.asarray(choice, int), axis=0)


def at_height(points: ArrayLike, z: float) -> Floats:
    return np.insert(np.asarray(points, float), 2, z, axis=-1)


def flat(area: Any, z: float, color: str) -> Triangles:
    polygons = [part for part in shapely.get_parts(area) if part.area]
    pieces = shapely.constrained_delaunay_triangles(shapely.MultiPolygon(polygons))
    return painted(at_height(shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3], z), color)


def sheets(segments: ArrayLike, low: float, high: float, paint: Paint) -> Triangles:
    """Upright, on [segment, end, xy]."""
    ends = np.asarray(segments, float).reshape(-1, 2, 2)
    return quads(np.hstack([at_height(ends, low), at_height(ends[:, ::-1], high)]), paint)


def prism(area: Any, low: float, high: float, top: str, side: str) -> list[Triangles]:
    points, ring = shapely.get_coordinates(
        shapely.get_rings(shapely.get_parts(area)), return_index=True
    )
    edges = np.stack([points[:-1], points[1:]], axis=1)[ring[:-1] == ring[1:]]
    return [flat(area, high, top), sheets(edges, low, high, side)]


def loft(rings: Floats, paint: Paint) -> Triangles:
    """The skin over [..., ring, point, xyz]."""
    near, far = rings[..., :-1, :, :], rings[..., 1:, :, :]
    corners = [near[..., :-1, :], near[..., 1:, :], far[..., 1:, :], far[..., :-1, :]]
    return quads(np.stack(corners, axis=-2), paint)


def mesh(parts: Iterable[Triangles], **settings: Any) -> Mesh:
    corners, colors = map(np.concatenate, zip(*parts, strict=True))
    vertices, faces = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    faces = faces.reshape(-1, 3).astype(np.int32)
    return Mesh(vertices=vertices, faces=faces, face_colors=colors, **settings)
