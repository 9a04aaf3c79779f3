"""The meshes' textures and vertex colours, as the tables that the tracer reads."""

from collections.abc import Iterator
from typing import get_args

import numpy as np
from PIL import Image

from pilotlab.film.checks import rgb
from pilotlab.film.scene import AnyObject, Mesh, Wrap
from pilotlab.film.srgb import LINEAR, displayed
from pilotlab.film.trace.shading import Pixels
from pilotlab.film.trace.textures import FACE, LEVEL, Paints
from pilotlab.film.trace.vectors import Table


def is_painted(solid: AnyObject) -> bool:
    return isinstance(solid, Mesh) and (bool(solid.textures) or solid.vertex_colors is not None)


def build_paints(objects: tuple[AnyObject, ...]) -> tuple[Paints, list[int]]:
    """Also the number of each object's first face in them."""
    faces, firsts, count = [np.zeros(0, FACE)], [], 0
    levels: list[tuple[object, ...]] = []
    texels, first = [np.zeros((0, 3), np.uint8)], 0
    for solid in objects:
        firsts.append(count)
        if not (isinstance(solid, Mesh) and is_painted(solid)):
            continue
        finest = []
        for texture in solid.textures:
            finest.append(len(levels))
            wrap = [get_args(Wrap).index(way) for way in texture.wrap]
            pictures = list(_halvings(texture.pixels.astype(np.uint8, copy=False)))
            for coarser, picture in zip(range(len(pictures))[::-1], pictures, strict=True):
                levels.append((first, *picture.shape[:2], wrap, texture.smooth, coarser))
                texels.append(picture.reshape(-1, 3))
                first += len(texels[-1])
        faces.append(_faces(solid, finest))
        count += len(faces[-1])
    tables = np.concatenate(faces), np.array(levels, LEVEL), np.concatenate(texels)
    return Paints(*tables, LINEAR), firsts


def _faces(mesh: Mesh, finest: list[int]) -> Table:
    table, linear = np.zeros(len(mesh.faces), FACE), LINEAR.astype(np.float32)
    own = [rgb(mesh.color or "white")] if mesh.face_colors is None else mesh.face_colors
    table["colors"] = linear[np.asarray(own)][:, None]
    if mesh.vertex_colors is not None:
        table["colors"] *= linear[mesh.vertex_colors][mesh.faces]
    if mesh.textures:
        table["uv"] = mesh.uv[mesh.faces]
    table["level"] = np.array([*finest, -1])[
        0 if mesh.face_textures is None else mesh.face_textures
    ]
    return table


def _halvings(picture: Pixels) -> Iterator[Pixels]:
    """Down to one pixel. Light is averaged, or fine patterns would darken with distance."""
    yield picture
    planes = [Image.fromarray(LINEAR.astype(np.float32)[picture[..., c]]) for c in range(3)]
    while planes[0].size != (1, 1):
        size = max(planes[0].width // 2, 1), max(planes[0].height // 2, 1)
        planes = [plane.resize(size, Image.Resampling.BOX) for plane in planes]
        yield np.dstack([displayed(np.asarray(plane)) for plane in planes])
