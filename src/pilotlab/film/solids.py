"""A scene's objects as the tables and trees that the tracer reads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.film.camera import across, rotation, unit
from pilotlab.film.checks import rgb
from pilotlab.film.paints import build_paints, is_painted
from pilotlab.film.scene import AnyObject, Box, Disc, Mesh, Plane, Sphere, Vector
from pilotlab.film.trace.bvh import NODE, build_tree
from pilotlab.film.trace.primitives import BOX, DISC, PRIMITIVE, SPHERE, TRIANGLE
from pilotlab.film.trace.shading import MATERIAL
from pilotlab.film.trace.vectors import FAR, Table

Floats = NDArray[np.float64]

DEFAULT_COLOR = "#d8d8d8"

_HUGE = 16.0  # times the median shape


class Shapes(NamedTuple):
    table: Table
    boxes: Floats  # for each shape: low x, y, z, then high x, y, z

    def around(self) -> Floats:
        low, high = self.boxes[:, :3], self.boxes[:, 3:]
        return np.concatenate([low.min(axis=0, initial=FAR), high.max(axis=0, initial=-FAR)])


class Trees(NamedTuple):
    nodes: Table
    shapes: Table
    root: int
    object_root: int


class Solids:
    """What stands still is built into a tree once; what moves, again for each frame."""

    def __init__(self, objects: tuple[AnyObject, ...]) -> None:
        self.materials = np.zeros(len(objects), MATERIAL)
        self.paints, self._first_faces = build_paints(objects)
        self._moving: list[tuple[int, Mesh]] = []
        self._boxes = np.zeros((len(objects), 6))
        self.reach = 0.0
        self.last_frame = 0
        planes, still = [], []
        for index, solid in enumerate(objects):
            _fill_material(self.materials[index], solid)
            shapes = _shapes(solid, index, self._first_faces[index])
            self._boxes[index] = shapes.around()
            extent = np.abs(solid.point if isinstance(solid, Plane) else self._boxes[index]).max()
            if isinstance(solid, Mesh) and solid.keyframes:
                self._moving.append((index, solid))
                extent += np.abs([key.position for key in solid.keyframes]).max()
                self.last_frame = max(self.last_frame, solid.keyframes[-1].frame)
            elif isinstance(solid, Plane):
                planes.append(shapes)
            else:
                still.append(shapes)
            self.reach = max(self.reach, 3**0.5 * float(extent))
        self._still = _Forest()
        # Huge or endless boxes would spoil the tree of the rest.
        for shapes in (*_by_size(_joined(still)), _joined(planes)):
            self._still.plant(shapes)
        self._fixed = None if self._moving else self._trees(0)

    def at(self, frame: int) -> Trees:
        return self._fixed or self._trees(frame)

    def _trees(self, frame: int) -> Trees:
        forest, boxes = self._still.copy(), self._boxes.copy()
        moving = [_shapes(mesh, n, self._first_faces[n], frame) for n, mesh in self._moving]
        for (index, _), shapes in zip(self._moving, moving, strict=True):
            boxes[index] = shapes.around()
        forest.plant(_joined(moving))
        root = forest.root
        outlines = np.zeros(len(boxes), PRIMITIVE)
        outlines["kind"], outlines["a"], outlines["b"] = BOX, boxes[:, :3], boxes[:, 3:]
        object_root = forest.add_tree(Shapes(outlines, boxes))
        return Trees(np.concatenate(forest.nodes), np.concatenate(forest.shapes), root, object_root)


class _Forest:
    """Trees that share their tables, joined under one root."""

    def __init__(self) -> None:
        self.nodes: list[Table] = []
        self.shapes: list[Table] = []
        self.root = 0
        self._around: Floats | None = None

    def copy(self) -> "_Forest":
        other = _Forest()
        other.nodes, other.shapes = list(self.nodes), list(self.shapes)
        other.root, other._around = self.root, self._around
        return other

    def add_tree(self, shapes: Shapes) -> int:
        first_node, first_shape = sum(map(len, self.nodes)), sum(map(len, self.shapes))
        nodes, table = build_tree(shapes.boxes, shapes.table, first_node, first_shape)
        self.nodes.append(nodes)
        self.shapes.append(table)
        is_one_leaf = 0 < len(table) <= 2
        return int(nodes["children"][0, 0]) if is_one_leaf else first_node

    def plant(self, shapes: Shapes) -> None:
        if not len(shapes.table):
            return
        root, around = self.add_tree(shapes), shapes.around()
        if self._around is not None:
            both = np.array([self._around, around])
            self.nodes.append(np.array([(both.T, (self.root, root))], NODE))
            root, around = sum(map(len, self.nodes)) - 1, Shapes(None, both).around()
        self.root, self._around = root, around


def _joined(groups: list[Shapes]) -> Shapes:
    return Shapes(
        np.concatenate([np.zeros(0, PRIMITIVE), *(group.table for group in groups)]),
        np.concatenate([np.zeros((0, 6)), *(group.boxes for group in groups)]),
    )


def _by_size(shapes: Shapes) -> list[Shapes]:
    """The usual shapes, then any huge ones."""
    sizes = (shapes.boxes[:, 3:] - shapes.boxes[:, :3]).max(axis=1)
    huge = sizes > _HUGE * np.median(sizes) if len(sizes) else sizes > 0
    if not huge.any():
        return [shapes]
    return [Shapes(shapes.table[part], shapes.boxes[part]) for part in (~huge, huge)]


def _fill_material(material: Table, solid: AnyObject) -> None:
    rim = solid.rim_color if isinstance(solid, Disc) else None
    material["other_color"] = (np.array(rgb(rim or solid.checker_color)) / 255) ** 2
    material["checks"] = 1 / solid.checker if solid.checker else 0
    material["fades"], material["glows"] = rim is not None, solid.glow
    material["painted"] = is_painted(solid)
    if isinstance(solid, Plane | Disc):
        material["axes"] = across(solid.normal)


def _shapes(solid: AnyObject, index: int, first_face: int, frame: int | None = None) -> Shapes:
    table = np.zeros(len(solid.faces) if isinstance(solid, Mesh) else 1, PRIMITIVE)
    table["object"] = index
    table["color"][:, :3] = rgb(solid.color or DEFAULT_COLOR)
    match solid:
        case Sphere():
            table["kind"], table["a"], table["b"] = SPHERE, solid.center, solid.radius
            low, high = table["a"] - solid.radius, table["a"] + solid.radius
        case Box():
            half = np.array(solid.size) / 2
            table["kind"], table["a"], table["b"] = BOX, solid.center - half, solid.center + half
            low, high = table["a"], table["b"]
        case Plane() | Disc():
            normal = unit(solid.normal)
            table["kind"], table["b"] = DISC, normal
            if isinstance(solid, Plane):
                table["a"], table["c"] = solid.point, (0, FAR, 0)
            else:
                table["a"], table["c"] = solid.center, (solid.inner_radius, solid.radius, 0)
            half = table["c"][0, 1] * np.hypot(np.roll(normal, 1), np.roll(normal, 2))
            low, high = table["a"] - half, table["a"] + half
        case Mesh():
            corners = _placed(solid, frame)[solid.faces]
            a, b, c = corners[:, 0], corners[:, 1], corners[:, 2]
            table["kind"], table["a"], table["b"], table["c"] = TRIANGLE, a, b - a, c - a
            if is_painted(solid):
                numbers = np.arange(first_face, first_face + len(table), dtype="<u4")
                table["color"] = numbers.view(np.uint8).reshape(-1, 4)
            elif solid.face_colors is not None:
                table["color"][:, :3] = solid.face_colors
            low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    # Rounding must not let a ray miss the box of a surface that it hits.
    size = np.where(high - low < FAR / 1e12, high - low, 0).max(axis=1, keepdims=True)
    pad = 1e-9 * size + 1e-12 * (np.abs(low) + np.abs(high)) + 1e-20
    return Shapes(table, np.hstack([low - pad, high + pad]))


def _placed(mesh: Mesh, frame: int | None) -> Floats:
    vertices = _moved(mesh.scale * mesh.vertices.astype(float), mesh.rotate_deg, mesh.position)
    if frame is None:
        return vertices
    frames = [key.frame for key in mesh.keyframes]
    keys = np.array([(*key.rotate_deg, *key.position) for key in mesh.keyframes])
    a, b, c, x, y, z = (float(np.interp(frame, frames, column)) for column in keys.T)
    return _moved(vertices, (a, b, c), (x, y, z))


def _moved(vertices: Floats, rotate_deg: Vector, position: Vector) -> Floats:
    for axis, angle_deg in zip(np.eye(3), rotate_deg, strict=True):
        if angle_deg:
            vertices = vertices @ rotation(axis, angle_deg).T
    return vertices + position
