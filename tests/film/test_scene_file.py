"""Scene files, and the files that they refer to."""

import re
from functools import partial
from pathlib import Path
from typing import get_args

import nrrd
import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import fields, replace
from numpy.testing import assert_allclose
from PIL import Image

from pilotlab.core.errors import InputError
from pilotlab.film import scene
from pilotlab.film.readers.meshes import read_mesh
from pilotlab.film.readers.pictures import read_picture
from pilotlab.film.readers.volume import Request
from pilotlab.film.readers.volumes import read_volume
from pilotlab.film.render import render_frames
from pilotlab.film.scene import Film, Mesh, Scene, Sphere
from pilotlab.film.scene_file import BUNDLED, load_scene
from tests.film.scenes import CAMERA

HEAD = "[camera]\nposition = [0, 0, 5]\nlook_at = [0, 0, 0]\n"
GRID = '[[field]]\nkind = "grid"\nbounds = [[-1, -1, -1], [1, 1, 1]]\nfile = '
VALUES = 1 + np.arange(24.0).reshape(2, 3, 4) / 1000


def scene_file(folder, text):
    (folder / "s.toml").write_text(HEAD + text)
    return folder / "s.toml"


def write_vti(path, names=("n",), cells=False):
    xml = pytest.importorskip("vtkmodules.vtkIOXML", reason="the extra vtk is not installed")
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonDataModel import vtkImageData

    image, writer = vtkImageData(), xml.vtkXMLImageDataWriter()
    image.SetDimensions(*(count + cells for count in VALUES.shape))
    image.SetSpacing(0.001, 0.002, 0.003)
    for offset, name in enumerate(names):
        array = numpy_to_vtk(VALUES.ravel("F") + offset, deep=True)
        array.SetName(name)
        (image.GetCellData() if cells else image.GetPointData()).AddArray(array)
    writer.SetFileName(str(path))
    writer.SetInputData(image)
    writer.Write()


def write_sample(path):
    if path.suffix == ".npy":
        np.save(path, VALUES)
    elif path.suffix == ".nrrd":
        nrrd.write(str(path), VALUES, {"spacings": [1, 2, 3], "units": ["mm"] * 3})
    elif path.suffix == ".vti":
        write_vti(path)
    elif path.suffix == ".png":
        Image.new("RGBA", (4, 2), (10, 20, 30, 255)).save(path)
    else:
        box = trimesh.creation.box((1, 2, 3))
        box.visual.vertex_colors = (200, 10, 10, 255)
        box.export(path, **({"embed_buffers": True} if path.suffix == ".gltf" else {}))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fov = 3", "camera: unknown key 'fov'; did you mean 'fov_deg'"),
        ("fov_deg = 30\northo_height = 2", "not both"),
        ("up = [0, 0, 1]", "straight along up"),
        ("up = [0, 0, 0]", "camera.up: a direction cannot be zero"),
        (
            "[[camera.keyframe]]\nframe = 2\nposition = [0, 0, 0]",
            "at frame 2, position and look_at",
        ),
        (
            "[[camera.keyframe]]\nframe = 2\n[[camera.keyframe]]\nframe = 2",
            "must come after frame 2",
        ),
        ("[film]\nwidth = 1000000000", "film.width"),
        ("[film]\nwidth = 8000\nheight = 8000", "limit of 8,847,360 pixels"),
        ("[film]\nstride = 0", "film.stride"),
        ('[[field]]\nkind = "luneberg"', "did you mean 'luneburg'"),
        ('[[field]]\nkind = "luneburg"\nradius = nan', r"field\[0\].radius: must be a finite"),
        ('[[field]]\nkind = "luneburg"\nradius = 1e300', r"field\[0\].radius"),
        ('[[field]]\nkind = "blob"\nsigma = 1\namplitude = -1', "index is not positive"),
        ('[[field]]\nkind = "mirage"\ngradient = 2\ntop = 1', "not positive at the layer's bottom"),
        ('[[field]]\nkind = "radial"\nradius = 1\nindex = [1, 0]', r"index\[1\]"),
        ('[[field]]\nkind = "radial"\nradius = 1', "either index"),
        ('[[field]]\nkind = "rod"\nradius = 1\nlength = 1\nindex = 1\ngradient = 1', "at the rim"),
        (GRID + '"gone.npy"', r"field\[0\]: .*gone.npy: no such file"),
        (GRID + '"nan.npy"', r"the index at \[1, 0, 2\] is NaN"),
        (GRID + '"zero.npy"', "is 0.0; it must be positive"),
        (GRID + '"flat.npy"', "must have three axes"),
        ('[[object]]\nkind = "mesh"\nfile = "gone.obj"', "gone.obj: no such file"),
        ('[[object]]\nkind = "mesh"\nvertices = [[0, 0, 0]]\nfaces = [[0, 0, 1]]', "from 0 to 0"),
        ('[[object]]\nkind = "sphere"\nradius = 1\ncolor = "rde"', "unknown colour 'rde'"),
        ('[sky]\nfile = "nan.npy"', "sky.file: .*cannot be read as a picture"),
    ],
)
def test_a_bad_scene_names_file_place_and_cause(tmp_path, text, cause):
    np.save(tmp_path / "nan.npy", np.where(np.isclose(VALUES, 1.014), np.nan, VALUES))
    np.save(tmp_path / "zero.npy", 0 * VALUES)
    np.save(tmp_path / "flat.npy", VALUES[0])
    with pytest.raises(InputError, match=f"s.toml: .*{cause}"):
        load_scene(scene_file(tmp_path, text))


def test_a_scene_from_python_is_checked_too_and_may_hold_numpy_values():
    ball = Sphere(center=np.array([1, 2, 3]), radius=np.float32(2))
    assert load_scene(Scene(camera=CAMERA, objects=[ball])).objects[0].center == (1, 2, 3)
    with pytest.raises(InputError, match=r"object\[0\].radius"):
        load_scene(Scene(camera=CAMERA, objects=[Sphere(radius=-1)]))
    with pytest.raises(InputError, match="vertices: must be finite"):
        load_scene(Scene(camera=CAMERA, objects=[Mesh(vertices=[[np.nan] * 3], faces=[[0] * 3])]))


@pytest.mark.parametrize("suffix", [".npy", ".nrrd", ".vti"])
def test_a_grids_file_keeps_its_axes(tmp_path, suffix):
    write_sample(tmp_path / f"v{suffix}")
    assert (load_scene(scene_file(tmp_path, f'{GRID}"v{suffix}"')).fields[0].values == VALUES).all()


def test_a_grid_does_not_take_a_density_for_an_index(tmp_path):
    write_vti(tmp_path / "v.vti", ("pressure", "density"), cells=True)
    text = GRID + '"v.vti"\n'
    grid = load_scene(scene_file(tmp_path, text + 'quantity = "density"')).fields[0]
    assert_allclose(grid.values, VALUES + 1)
    with pytest.raises(InputError, match='needs quantity = "density"'):
        load_scene(scene_file(tmp_path, text + 'array = "density"'))


@pytest.mark.parametrize("suffix", [".npy", ".nrrd", ".vti", ".obj", ".stl", ".glb", ".png"])
def test_damaged_files_are_read_or_refused_in_words(tmp_path, suffix):
    path, random = tmp_path / f"f{suffix}", np.random.default_rng(7)
    write_sample(path)
    read = {".png": read_picture}.get(suffix, read_mesh)
    read = partial(read_volume, request=Request()) if suffix in (".npy", ".nrrd", ".vti") else read
    whole, refused = path.read_bytes(), 0
    for trial in range(40):
        data, place = bytearray(whole), random.integers(len(whole))
        data[place] = random.integers(256)
        path.write_bytes(data if trial % 2 else data[:place])
        try:
            read(path)
        except InputError:
            refused += 1
    assert refused


@given(
    st.sampled_from(["lens", "mirage", "black_hole", "curved_minimal"]),
    st.integers(0, 60),
    st.sampled_from(["0", "-1", "1e-12", "1e12", "-1e12", "0.999", "inf", '"x"', "[]", "true"]),
)
def test_any_value_in_a_scene_is_refused_or_renders(tmp_path_factory, name, place, value):
    text = (BUNDLED / f"{name}.toml").read_text()
    numbers = list(re.finditer(r"(?<=[=,] )-?\d[\d.e-]*", text))
    number = numbers[place % len(numbers)]
    path = tmp_path_factory.mktemp("scene") / "s.toml"
    path.write_text(text[: number.start()] + value + text[number.end() :])
    try:
        frame = next(render_frames(replace(load_scene(path), film=Film(width=8, height=6))))
    except InputError:
        return
    assert all(np.isfinite(array).all() for array in frame.arrays)


def test_the_manuals_scene_loads(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "film.md").read_text("utf-8")
    (tmp_path / "scene.toml").write_text(re.search("```toml\n(.*?)```", page, re.DOTALL)[1])
    assert load_scene(tmp_path / "scene.toml").fields


@pytest.mark.parametrize("union", ["AnyField", "AnyObject"])
def test_the_reference_has_each_kinds_keys_and_defaults(union):
    page = (Path(__file__).parents[2] / "docs/reference/film-files.md").read_text("utf-8")
    table = page.partition(f"<!-- kinds: pilotlab.film.scene.{union} -->\n")[2].partition("\n\n")[0]
    rows = dict(re.findall(r"^\| `(\w+)` \|([^|]*)", table, re.MULTILINE))
    for kind in get_args(getattr(scene, union)):
        keys = rows.pop(kind.__struct_config__.tag)
        own = [field for field in fields(kind) if field.name not in scene.Object.__struct_fields__]
        assert set(re.findall(r"`(\w+)`", keys)) == {field.encode_name for field in own}
        for field in own:
            if type(field.default) in (int, float):
                assert float(re.search(rf"`{field.name}` \((.*?)\)", keys)[1]) == field.default
    assert not rows
