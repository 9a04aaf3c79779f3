"""Read a scene file, and turn a scene into plain data and back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import convert, read_typed_table
from pilotlab.files.inputs import listing_inputs, note_inputs
from pilotlab.files.reading import bundled_names, locate
from pilotlab.film.checks import as_array, check_scene, plain
from pilotlab.film.readers.meshes import read_mesh
from pilotlab.film.readers.pictures import read_picture
from pilotlab.film.readers.volumes import read_grid
from pilotlab.film.scene import (
    MAX_SAMPLES,
    MAX_TEXTURE_PIXELS,
    MAX_TRIANGLES,
    Grid,
    Mesh,
    Scene,
    Texture,
)

BUNDLED = Path(__file__).with_name("scenes")
MAX_FILE_BYTES = 8 * 2**20

_COLOR_KEYS = ("face_colors", "vertex_colors", "face_textures")
_ARRAY_KEYS = ("values", "vertices", "faces", "pixels", "uv", *_COLOR_KEYS)


def bundled_scenes() -> list[str]:
    """The names of the scenes that come with pilotlab."""
    return bundled_names(BUNDLED)


def load_scene(source: Scene | StrPath) -> Scene:
    """Check a scene, given as a name, a file or a `Scene`, and read the files that it names."""
    with listing_inputs() as sources:
        if isinstance(source, Scene):
            note_inputs(*source.sources)
            # Structs check nothing when Python builds them.
            scene = _completed(replace(_unpacked(*pack_scene(source)), notes=source.notes), Path())
        else:
            path = locate(source, BUNDLED, "scene")
            table = read_typed_table(path, MAX_FILE_BYTES, "scene")
            scene = convert({"name": path.stem[:200]} | table, Scene, path)
            with _within(path):
                scene = _completed(scene, path.parent)
    return replace(scene, sources=tuple(dict.fromkeys(sources)))


def pack_scene(scene: Scene) -> tuple[dict[str, Any], list[NDArray[Any]]]:
    """Plain data, in which each bulk array is replaced by its place in the list."""
    arrays: list[NDArray[Any]] = []

    def number(array: NDArray[Any]) -> int:
        arrays.append(array)
        return len(arrays) - 1

    table = plain(_with_arrays(scene, number))
    del table["sources"], table["notes"]
    return table, arrays


def unpack_scene(table: dict[str, Any], arrays: Sequence[NDArray[Any]]) -> Scene:
    """The checked scene that `pack_scene` took apart. It opens no file that the scene names."""
    return _completed(_unpacked(table, arrays), None)


def _unpacked(table: dict[str, Any], arrays: Sequence[NDArray[Any]]) -> Scene:
    def fetch(number: Any) -> NDArray[Any]:
        if type(number) is not int or not 0 <= number < len(arrays):
            raise InputError("the scene refers to an array that it does not hold")
        return arrays[number]

    return _with_arrays(convert(table, Scene), fetch)


def _with_arrays(scene: Scene, change: Callable[[Any], Any]) -> Scene:
    def changed(part: Any) -> Any:
        given = (key for key in _ARRAY_KEYS if getattr(part, key, None) is not None)
        arrays = {key: change(getattr(part, key)) for key in given}
        if isinstance(part, Mesh):
            arrays["textures"] = tuple(map(changed, part.textures))
        return replace(part, **arrays)

    fields, objects = tuple(map(changed, scene.fields)), tuple(map(changed, scene.objects))
    return replace(scene, sky=changed(scene.sky), fields=fields, objects=objects)


def _completed(scene: Scene, folder: Path | None) -> Scene:
    scene = _with_arrays(scene, as_array)
    sky, fields, objects = scene.sky, list(scene.fields), list(scene.objects)
    if sky.pixels is None and sky.file is not None:
        with _within(place="sky.file"):
            sky = replace(sky, pixels=read_picture(_beside(folder, sky.file)))
    samples = triangles = texels = 0
    notes = list(scene.notes)
    for index, field in enumerate(fields):
        if isinstance(field, Grid):
            with _within(place=f"field[{index}]"):
                fields[index] = grid = _with_values(field, folder)
                if (samples := samples + grid.values.size) > MAX_SAMPLES:
                    raise InputError(f"the grids pass the limit of {MAX_SAMPLES:,} samples")
    for index, solid in enumerate(objects):
        if isinstance(solid, Mesh):
            with _within(place=f"object[{index}]"):
                objects[index] = mesh = _with_textures(
                    _with_triangles(solid, folder, notes), folder
                )
                if (triangles := triangles + mesh.faces.size // 3) > MAX_TRIANGLES:
                    raise InputError(f"the meshes pass the limit of {MAX_TRIANGLES:,} triangles")
                texels += sum(texture.pixels.size // 3 for texture in mesh.textures)
                if texels > MAX_TEXTURE_PIXELS:
                    raise InputError(
                        f"the textures pass the limit of {MAX_TEXTURE_PIXELS:,} pixels"
                    )
    scene = replace(scene, notes=tuple(dict.fromkeys(notes)))
    scene = replace(scene, sky=sky, fields=tuple(fields), objects=tuple(objects))
    check_scene(scene)
    return scene


def _beside(folder: Path | None, name: str) -> Path:
    if folder is None:
        raise InputError(f"does not hold the content of '{name}'")
    return folder / name


def _with_values(grid: Grid, folder: Path | None) -> Grid:
    if grid.values is not None:
        return grid
    if grid.file is None:
        raise InputError("a grid needs a file")
    return replace(grid, values=read_grid(_beside(folder, grid.file), grid))


def _with_triangles(mesh: Mesh, folder: Path | None, notes: list[str]) -> Mesh:
    if mesh.vertices is not None and mesh.faces is not None:
        return mesh
    if mesh.file is None:
        raise InputError("a mesh needs a file, or vertices and faces")
    with_colors = mesh.color is None and not mesh.textures
    read, more = read_mesh(_beside(folder, mesh.file), with_colors)
    notes += more
    arrays = {key: getattr(read, key) for key in ("vertices", "faces", "uv", *_COLOR_KEYS)}
    return replace(mesh, **arrays, textures=mesh.textures or read.textures)


def _with_textures(mesh: Mesh, folder: Path | None) -> Mesh:
    def with_pixels(texture: Texture) -> Texture:
        if texture.pixels is not None:
            return texture
        if texture.file is None:
            raise InputError("a texture needs a file, or pixels")
        return replace(texture, pixels=read_picture(_beside(folder, texture.file)))

    return replace(mesh, textures=tuple(map(with_pixels, mesh.textures)))


@contextmanager
def _within(file: StrPath | None = None, place: str | None = None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(str(error), file, place) from None
