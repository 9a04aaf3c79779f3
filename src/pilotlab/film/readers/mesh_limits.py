"""Refuse a mesh file from what it declares, before the library builds all of it in memory."""

import re
from pathlib import Path

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files.documents import convert, parse_table
from pilotlab.film.scene import MAX_TRIANGLES

MAX_NODES = 100_000
MAX_NODE_DEPTH = 100
MAX_VERTICES = 6 * MAX_TRIANGLES
MAX_ELEMENTS = 16 * MAX_TRIANGLES  # of all a glTF file's arrays

_OBJ_FACE = re.compile(rb"^[ \t]*+f[ \t](.*)", re.MULTILINE)
_GLB_JSON_START = 20
_STRIP = 5
# The library would read such geometry as zeros.
_PACKED_GEOMETRY = re.compile("draco|meshopt")


class _Accessor(msgspec.Struct):
    count: int


class _Primitive(msgspec.Struct):
    attributes: dict[str, int]
    indices: int | None = None
    mode: int = 4


class _Mesh(msgspec.Struct):
    primitives: list[_Primitive]


class _Node(msgspec.Struct):
    children: tuple[int, ...] = ()


class _Gltf(msgspec.Struct, rename="camel"):
    extensions_required: tuple[str, ...] = ()
    accessors: tuple[_Accessor, ...] = ()
    meshes: tuple[_Mesh, ...] = ()
    nodes: tuple[_Node, ...] = ()


def check_mesh_file(data: bytes, path: Path) -> None:
    match path.suffix.lower():
        case ".stl" if is_binary_stl(data):
            check_count(int.from_bytes(data[80:84], "little"), MAX_TRIANGLES, "triangles", path)
        case ".obj" if len(data) > 2 * MAX_TRIANGLES:
            check_count(data.count(b"\nf "), MAX_TRIANGLES, "triangles", path)
            count = sum(len(face[1].split()) - 2 for face in _OBJ_FACE.finditer(data))
            check_count(count, MAX_TRIANGLES, "triangles", path)
        case ".gltf":
            _check_gltf(data, path)
        case ".glb" if data.startswith(b"glTF"):
            length = int.from_bytes(data[12:16], "little")
            _check_gltf(data[_GLB_JSON_START : _GLB_JSON_START + length].rstrip(b"\0"), path)


def check_count(count: int, limit: int, noun: str, path: Path) -> None:
    if count > limit:
        raise InputError(f"holds more than the limit of {limit:,} {noun}", path)


def is_binary_stl(data: bytes) -> bool:
    return len(data) == 84 + 50 * int.from_bytes(data[80:84], "little")


def _check_gltf(text: bytes, path: Path) -> None:
    gltf = convert(parse_table(text.decode(errors="replace"), path, is_json=True), _Gltf, path)
    for name in filter(_PACKED_GEOMETRY.search, gltf.extensions_required):
        raise InputError(f"is compressed with {name[:80]}; export it without that", path)
    counts = [abs(accessor.count) for accessor in gltf.accessors]
    check_count(sum(counts), MAX_ELEMENTS, "array elements", path)
    primitives = [primitive for mesh in gltf.meshes for primitive in mesh.primitives]
    check_count(max(len(primitives), len(gltf.nodes)), MAX_NODES, "parts", path)
    vertices = triangles = 0
    for primitive in primitives:
        own = max((counts[index] for index in primitive.attributes.values()), default=0)
        corners = own if primitive.indices is None else counts[primitive.indices]
        vertices += own
        triangles += corners if primitive.mode == _STRIP else corners // 3
    check_count(triangles, MAX_TRIANGLES, "triangles", path)
    check_count(vertices, MAX_VERTICES, "vertices", path)
    level = set(range(len(gltf.nodes)))
    for _ in range(MAX_NODE_DEPTH):
        level = {child for node in level for child in gltf.nodes[node].children}
    if level:
        raise InputError(f"its nodes form a circle, or nest more than {MAX_NODE_DEPTH} deep", path)
