"""glTF and GLB files.

trimesh unpacks their arrays and pictures and places their nodes. But it drops fans, sparse values,
samplers and all but the first texture coordinates, and rounds linear colours to bytes. So it is
given a document in which each primitive's arrays are attributes that it passes on as they are.
"""

import io
import json
import math
from typing import Any

import numpy as np
import trimesh
from numpy.typing import NDArray
from PIL.Image import Image

from pilotlab.core.errors import InputError
from pilotlab.film.readers.mesh_parts import Beside, Part, Placed, triangle_meshes
from pilotlab.film.readers.pictures import FORMATS
from pilotlab.film.scene import Wrap
from pilotlab.film.srgb import displayed

Json = dict[str, Any]

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_NEAREST = 9728
_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
_PACKED_GEOMETRY = ("draco", "meshopt")  # trimesh would read it as zeros
_GLB_BODY = "\0"  # no file's name


def read_gltf(data: bytes, beside: Beside) -> Placed:
    text, body = _chunks(data) if data.startswith(b"glTF") else (data, b"")
    document = json.loads(text.decode("utf-8-sig", "replace").rstrip("\0"))
    for name in document.get("extensionsRequired", ()):
        if any(word in name for word in _PACKED_GEOMETRY):
            raise InputError(f"is compressed with {name[:80]}; export it without that", beside.mesh)
    file = _File(document, body, beside)
    scene = trimesh.load_scene(io.StringIO(json.dumps(file.plain())), "gltf", file, process=False)
    placed = triangle_meshes(scene)
    parts = {key: file.part(mesh) for key, mesh in {id(m): m for _, m in placed}.items()}
    return [(matrix, parts[id(mesh)]) for matrix, mesh in placed]


def _chunks(glb: bytes) -> tuple[bytes, bytes]:
    end = 20 + int.from_bytes(glb[12:16], "little")
    return glb[20:end], glb[end + 8 :]


class _File:
    def __init__(self, document: Json, body: bytes, beside: Beside) -> None:
        self._document, self._body, self._beside = document, body, beside
        self._accessors: list[Json] = list(document.get("accessors", ()))
        self._primitives: list[Json] = []
        self._materials: list[Json] = []

    def __getitem__(self, uri: str) -> bytes:
        """What trimesh asks for files."""
        return self._body if uri == _GLB_BODY else self._beside.read(uri)

    def plain(self) -> Json:
        """The document for trimesh. Each primitive has its own material, named by its number."""
        document = self._document
        meshes = [
            [self._plain(each) for each in mesh["primitives"] if _has_triangles(each)]
            for mesh in document.get("meshes", ())
        ]
        return document | {
            "buffers": [{"uri": _GLB_BODY} | buffer for buffer in document.get("buffers", ())],
            "accessors": self._accessors,
            "meshes": [{"primitives": primitives} for primitives in meshes],
            "materials": self._materials,
            "images": [{} if _is_file(image) else image for image in document.get("images", ())],
            "textures": [{"source": n} for n in range(len(document.get("images", ())))],
            # It would drop the mesh of a node that also holds a camera.
            "nodes": [_without(node, "camera") for node in document.get("nodes", ())],
        }

    def part(self, mesh: trimesh.Trimesh) -> Part:
        primitive = self._primitives[int(mesh.visual.material.name)]
        arrays = {role: self._array(mesh, role, n) for role, n in self._roles(primitive).items()}
        vertices = arrays["vertices"].astype(float)
        corners = arrays.get("indices", np.arange(len(vertices))).ravel().astype(np.int64)
        factor, use = self._base_color(primitive)
        part = Part(
            vertices,
            _faces(corners, primitive.get("mode", _TRIANGLES)),
            color=displayed(factor[:3]) if "material" in primitive else None,
            vertex_colors=displayed(arrays["colors"][:, :3]) if "colors" in arrays else None,
            uv=_placed_uv(arrays["uv"], _transform(use)) if "uv" in arrays else None,
        )
        if not use or part.uv is None:
            return part
        texture = self._texture(primitive)
        image = self._image(texture, mesh.visual.material.baseColorTexture)
        sampler = self._document["samplers"][texture["sampler"]] if "sampler" in texture else {}
        across, down = (_WRAPS.get(sampler.get(key, 0), "repeat") for key in ("wrapS", "wrapT"))
        smooth = sampler.get("magFilter") != _NEAREST
        return part._replace(image=image, wrap=(across, down), smooth=smooth)

    def _image(self, texture: Json, embedded: Image | None) -> Image | None:
        source = _source(texture)
        if source is not None and _is_file(image := self._document["images"][source]):
            return self._beside.picture(image["uri"])
        if embedded and embedded.format in (*FORMATS, "MPO"):  # a camera's JPEG may be called that
            return embedded
        note = "is drawn without one of its textures, which is not PNG, JPEG or WebP."
        self._beside.notes.append(f"{self._beside.mesh.name} {note}")
        return None

    def _plain(self, primitive: Json) -> Json:
        attributes = {"POSITION": primitive["attributes"]["POSITION"]}
        for role, number in self._roles(primitive).items():
            attributes[f"_{role}"] = number
            if sparse := (accessor := self._accessors[number]).get("sparse"):
                for key, like in (("indices", {"type": "SCALAR"}), ("values", accessor)):
                    attributes[f"_{role}_{key}"] = len(self._accessors)
                    kind = _without(like, "sparse") | {"byteOffset": 0, "count": sparse["count"]}
                    self._accessors.append(kind | sparse[key])
        material: Json = {"name": str(len(self._primitives))}
        if (source := _source(self._texture(primitive))) is not None:
            material["baseColorTexture"] = {"index": source}
        self._primitives.append(primitive)
        self._materials.append(material)
        # Any number of vertices make a strip. The faces that it builds are not used.
        return {"attributes": attributes, "mode": _STRIP, "material": len(self._materials) - 1}

    def _roles(self, primitive: Json) -> dict[str, int]:
        """The accessors that a primitive is drawn from."""
        use, attributes = self._base_color(primitive)[1], primitive["attributes"]
        roles = {
            "vertices": attributes["POSITION"],
            "indices": primitive.get("indices"),
            "colors": attributes.get("COLOR_0"),
            "uv": attributes.get(f"TEXCOORD_{(use | _transform(use)).get('texCoord', 0)}"),
        }
        return {role: number for role, number in roles.items() if number is not None}

    def _array(self, mesh: trimesh.Trimesh, role: str, number: int) -> NDArray[Any]:
        found, accessor = mesh.vertex_attributes, self._accessors[number]
        values = np.array(found[f"_{role}"])
        if accessor.get("sparse"):
            values[found[f"_{role}_indices"].ravel()] = found[f"_{role}_values"]
        if values.dtype.kind in "iu" and (accessor.get("normalized") or role == "colors"):
            return np.asarray(np.maximum(values / np.iinfo(values.dtype).max, -1))
        return values

    def _base_color(self, primitive: Json) -> tuple[list[float], Json]:
        """The linear factor, and the use of a texture, which may be empty."""
        material = (
            self._document["materials"][primitive["material"]] if "material" in primitive else {}
        )
        if older := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
            return older.get("diffuseFactor", [1, 1, 1]), older.get("diffuseTexture", {})
        usual = material.get("pbrMetallicRoughness", {})
        return usual.get("baseColorFactor", [1, 1, 1]), usual.get("baseColorTexture", {})

    def _texture(self, primitive: Json) -> Json:
        use = self._base_color(primitive)[1]
        return dict(self._document["textures"][use["index"]]) if use else {}


def _has_triangles(primitive: Json) -> bool:
    return primitive.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in primitive["attributes"]


def _is_file(image: Json) -> bool:
    return not image.get("uri", "data:").startswith("data:")


def _without(table: Json, key: str) -> Json:
    return {name: value for name, value in table.items() if name != key}


def _source(texture: Json) -> int | None:
    webp = texture.get("extensions", {}).get("EXT_texture_webp", {})
    source: int | None = texture.get("source", webp.get("source"))
    return source


def _transform(use: Json) -> Json:
    return dict(use.get("extensions", {}).get("KHR_texture_transform", {}))


def _placed_uv(uv: NDArray[Any], transform: Json) -> NDArray[np.float64]:
    """With v upwards, which in glTF runs down."""
    cos, sin = math.cos(angle := transform.get("rotation", 0)), math.sin(angle)
    turned = (uv * np.array(transform.get("scale", (1.0, 1.0)))) @ [[cos, -sin], [sin, cos]]
    return np.asarray((turned + transform.get("offset", (0, 0))) * (1, -1) + (0, 1))


def _faces(corners: NDArray[np.int64], mode: int) -> NDArray[np.int64]:
    """Both sides of a face look alike, so a strip's need not be turned in turn."""
    if mode == _TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    first = corners[:1].repeat(len(corners[2:])) if mode == _FAN else corners[:-2]
    return np.column_stack([first, corners[1:-1], corners[2:]])
