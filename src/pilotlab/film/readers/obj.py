"""OBJ files with their materials. trimesh parses both, but takes no options of a texture."""

import codecs
import io
import re

import numpy as np
import trimesh

from pilotlab.film.readers.mesh_parts import Beside, Part, Placed, triangle_meshes

_ALL_MATERIALS = "\0"  # no file's name
_LIBRARY = re.compile(r"^[ \t]*mtllib[ \t]+(\S.*?)\s*$", re.MULTILINE)
_TEXTURE = re.compile(r"^[ \t]*map_kd[ \t]+(\S.*?)\s*$", re.MULTILINE | re.IGNORECASE)
_OPTION = re.compile(r"-([ost]|mm)((?:\s+[-+.\d][-+.\de]*(?=\s)){1,3})\s+|-(\w+)\s+(\S+)\s+")


def read_obj(data: bytes, beside: Beside) -> Placed:
    text = _decoded(data)
    names = [
        name
        for line in dict.fromkeys(_LIBRARY.findall(text))
        for name in ([line] if beside.find(line) else re.split(r"(?i)(?<=\.mtl)\s+", line))
    ]
    materials = _Materials(beside, names)
    file = io.StringIO(f"mtllib {_ALL_MATERIALS}\n{text}")  # it follows only the first such line
    scene = trimesh.load_scene(file, "obj", materials, process=False)
    return [(matrix, materials.part(mesh)) for matrix, mesh in triangle_meshes(scene)]


class _Materials:
    """What trimesh asks for files."""

    def __init__(self, beside: Beside, libraries: list[str]) -> None:
        self._beside, self._text = beside, ""
        for name in libraries:
            if beside.find(name):
                self._text += _decoded(beside.read(name)) + "\n"
            else:
                beside.do_without(name)
        # trimesh passes over a texture that it cannot open, so each is kept as a key of our own.
        self._text = _TEXTURE.sub(r"texture_line \1", self._text)

    def __getitem__(self, _: str) -> str:
        return self._text

    def part(self, mesh: trimesh.Trimesh) -> Part:
        part, visual = Part(np.asarray(mesh.vertices), np.asarray(mesh.faces)), mesh.visual
        if visual.kind != "texture":
            return part._replace(
                vertex_colors=visual.vertex_colors[:, :3] if visual.defined else None
            )
        keys, color = getattr(visual.material, "kwargs", {}), None
        if "kd" in keys:
            color = 255 * np.clip(np.resize(keys["kd"], 3), 0, 1)
        part = part._replace(color=color, uv=None if visual.uv is None else visual.uv[:, :2])
        if "texture_line" not in keys or part.uv is None:
            return part
        options, name = _options(" ".join(keys["texture_line"]))
        if not (image := self._beside.picture(name)):
            return part
        scale = np.array([*options.get("s", ()), 1, 1][:2], float)
        offset = np.array([*options.get("o", ()), 0, 0][:2], float)
        return part._replace(
            # Some programs write black for the colour that a texture replaces.
            color=color if color is not None and color.any() else None,
            uv=part.uv * scale + offset,
            image=image,
            wrap=("clamp", "clamp") if options.get("clamp") == ["on"] else part.wrap,
        )


def _options(line: str) -> tuple[dict[str, list[str]], str]:
    """Those before a texture's name, and the name."""
    options = {}
    while found := _OPTION.match(line):
        options[found[1] or found[3]], line = (found[2] or found[4]).split(), line[found.end() :]
    return options, line.strip('"')


def _decoded(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")
