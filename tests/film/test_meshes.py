"""Mesh files by the rules of their formats, and textures against closed forms."""

import base64
import io
import json
import math
from pathlib import Path

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from PIL import Image

import pilotlab
from pilotlab.core.errors import InputError
from pilotlab.film import Blob, Camera, Film, Mesh, Scene, Stage, Texture, load_scene, render_film
from tests.film.scenes import CAMERA, rows, stage

SQUARE = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], "<f4")
CARD = {"vertices": SQUARE, "faces": [(0, 1, 2), (0, 2, 3)], "uv": SQUARE[:, :2], "glow": True}
RED, GREEN, BLUE, WHITE = [255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]
QUARTERS = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)
MIDDLES = [(0.25, 0.75), (0.75, 0.75), (0.25, 0.25), (0.75, 0.25)]  # of those quarters, in turn
OBJ_CARD = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def srgb(linear):
    return 255 * (1.055 * np.power(linear, 1 / 2.4) - 0.055)


def loaded(file, **keys):
    return load_scene(Scene(camera=CAMERA, objects=(Mesh(file=file, glow=True, **keys),)))


def colors(scene, places):
    x, y = np.transpose(places)
    return Stage(scene).trace_rays(rows(x, y, 1), (0, 0, -1)).picture.tolist()


class Gltf:
    """A square with the texture coordinates of an upright picture, to be changed and saved."""

    def __init__(self):
        self.data, self.views, self.accessors = b"", [], []
        attributes = {"POSITION": self.add(SQUARE)}
        attributes["TEXCOORD_0"] = self.add(np.array([(0, 1), (1, 1), (1, 0), (0, 0)], "<f4"))
        self.primitive = {"attributes": attributes, "mode": 6}
        self.document = {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}]}
        self.document |= {"nodes": [{"mesh": 0}], "meshes": [{"primitives": [self.primitive]}]}

    def view(self, data):
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)})
        self.data += data + bytes(-len(data) % 4)
        return len(self.views) - 1

    def add(self, array, **keys):
        keys |= {"bufferView": self.view(array.tobytes()), "count": len(array)}
        keys["type"] = "SCALAR" if array.ndim == 1 else f"VEC{array.shape[1]}"
        self.accessors.append(keys | {"componentType": _COMPONENTS[array.dtype.str[1:]]})
        return len(self.accessors) - 1

    def paint(self, pixels=None, factor=(1, 1, 1), sampler=None, within="file", **use):
        material = {"baseColorFactor": [*factor, 1]}
        if pixels is not None:
            Image.fromarray(pixels).save(png := io.BytesIO(), "PNG")
            Path("my picture.png").write_bytes(png := png.getvalue())
            image = {
                "file": {"uri": "my%20picture.png"},
                "uri": {"uri": f"data:image/png;base64,{base64.b64encode(png).decode()}"},
                "buffer": {"bufferView": self.view(png), "mimeType": "image/png"},
            }[within]
            self.document |= {"images": [image], "samplers": [sampler or {}]}
            self.document["textures"] = [{"source": 0, "sampler": 0}]
            material["baseColorTexture"] = {"index": 0, **use}
        self.document["materials"] = [{"pbrMetallicRoughness": material}]
        self.primitive["material"] = 0
        return self

    def load(self, name="m.gltf", **changes):
        buffer = {"byteLength": len(self.data)} | ({} if name == "m.glb" else {"uri": "my%20m.bin"})
        arrays = {"buffers": [buffer], "bufferViews": self.views, "accessors": self.accessors}
        text = json.dumps(self.document | arrays | changes).encode()
        if name == "m.glb":
            chunks = (b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", self.data)
            text = b"".join(np.uint32(len(part)).tobytes() + kind + part for kind, part in chunks)
            text = b"glTF" + np.array([2, 12 + len(text)], "<u4").tobytes() + text
        Path("my m.bin").write_bytes(self.data)
        Path(name).write_bytes(text)
        return loaded(name)


@pytest.mark.parametrize("suffix", [".obj", ".stl", ".glb", ".gltf"])
def test_each_kind_of_file_loads(suffix):
    options = {"embed_buffers": True} if suffix == ".gltf" else {}
    trimesh.creation.box((1, 2, 3)).export(f"m{suffix}", **options)
    end = Stage(loaded(f"m{suffix}")).trace_rays((0.1, 0.9, 5), (0, 0, -1))
    assert (end.depth, end.picture.tolist()) == (pytest.approx(3.5), [216] * 3)


@pytest.mark.parametrize(
    ("mode", "indices"),
    [(4, [0, 1, 2, 0, 2, 3]), (5, [0, 1, 3, 2]), (6, [2, 3, 0, 1]), (6, None)],
)
def test_lists_strips_and_fans_cover_the_same_square(mode, indices):
    gltf = Gltf()
    gltf.document["meshes"][0]["primitives"].append(gltf.primitive | {"mode": 1})  # lines
    gltf.primitive |= {"mode": mode, "indices": indices and gltf.add(np.array(indices, "u1"))}
    x, y = np.random.default_rng(0).uniform(-0.2, 1.2, (2, 200))
    hit = Stage(gltf.load()).trace_rays(rows(x, y, 1), (0, 0, -1)).hit
    assert ((hit == 0) == (np.maximum(abs(x - 0.5), abs(y - 0.5)) < 0.5)).all()


@pytest.mark.parametrize("over_zeros", [False, True])
def test_sparse_values_replace_those_under_them(over_zeros):
    gltf, moved = Gltf(), np.array([(7, 0, 1), (9, 9, 9)], "<f4")
    places = {"bufferView": gltf.view(bytes([0, 0, 1, 2])), "byteOffset": 2, "componentType": 5121}
    values = {"bufferView": gltf.view(moved.tobytes())}
    gltf.accessors[0]["sparse"] = {"count": 2, "indices": places, "values": values}
    if over_zeros:
        del gltf.accessors[0]["bufferView"]
    last = [0, 0, 0] if over_zeros else [0, 1, 0]
    assert gltf.load().objects[0].vertices[[1, 2, 5]].tolist() == [*moved.tolist(), last]


def test_nodes_nest_and_share_a_mesh_whose_positions_are_packed():
    gltf = Gltf()
    gltf.primitive["attributes"]["POSITION"] = gltf.add(
        (32767 * SQUARE).astype("<i2"), normalized=True
    )
    turn = {"rotation": [0, 0, 0.5**0.5, 0.5**0.5], "scale": [2, 3, 1], "translation": [0, 0, 5]}
    shift = {"matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 10, 0, 0, 1]}
    nodes = [shift | {"mesh": 0, "children": [1], "camera": 0}, turn | {"mesh": 0}, {"mesh": 0}]
    far_corners = gltf.load(nodes=nodes).objects[0].vertices[2::6]
    assert_allclose(sorted(far_corners.tolist()), [(7, 2, 5), (11, 1, 0)], atol=1e-12)


@pytest.mark.parametrize("linear", [0.2158, 0.004, 0.9])
def test_a_linear_base_colour_is_shown_as_srgb(linear):
    shown = colors(Gltf().paint(factor=[linear] * 3).load(), [(0.5, 0.4)])
    assert shown == [[round(srgb(linear))] * 3]


@pytest.mark.parametrize(
    ("name", "within"), [("m.gltf", "file"), ("m.gltf", "uri"), ("m.glb", "buffer")]
)
def test_a_texture_stands_upright_wherever_it_is_stored(name, within):
    scene = Gltf().paint(QUARTERS, within=within).load(name)
    assert colors(scene, MIDDLES) == [RED, GREEN, BLUE, WHITE]


@pytest.mark.parametrize("dtype", ["<f4", "<u2", "u1"])
def test_the_factor_the_vertices_and_the_texture_multiply_as_light(dtype):
    gltf = Gltf().paint(np.full((1, 1, 3), (188, 255, 128), np.uint8), factor=(0.5, 0.8, 1))
    top = 1 if dtype == "<f4" else np.iinfo(dtype).max
    shades = top * np.array([(0.2, 1, 1, 1), (1, 0.2, 1, 1), (1, 0.2, 1, 1), (0.2, 1, 1, 1)])
    gltf.primitive["attributes"]["COLOR_0"] = gltf.add(shades.astype(dtype), normalized=top > 1)
    light = np.array([0.5029, 1, 0.2159]) * (0.5, 0.8, 1) * (0.4, 0.8, 1)
    assert_allclose(colors(gltf.load(), [(0.25, 0.6)])[0], srgb(light), atol=1)


@pytest.mark.parametrize(
    ("wrap", "expected"),
    [(10497, [GREEN, RED, GREEN]), (33071, [RED, GREEN, GREEN]), (33648, [RED, GREEN, RED])],
)
def test_wrap_modes_on_a_second_set_of_coordinates(wrap, expected):
    """They run from -1 to 3 across, and lie above the picture, where it is clamped."""
    gltf = Gltf().paint(QUARTERS, sampler={"wrapS": wrap, "wrapT": 33071}, texCoord=1)
    uv = np.array([(-1, -0.3), (3, -0.3), (3, -0.2), (-1, -0.2)], "<f4")
    gltf.primitive["attributes"]["TEXCOORD_1"] = gltf.add(uv)
    assert colors(gltf.load(), [((u + 1) / 4, 0.5) for u in (-0.25, 1.25, 1.75)]) == expected


def test_a_textures_transform_and_filter_are_followed():
    turned = {"KHR_texture_transform": {"rotation": math.pi / 2, "offset": [0, 1]}}
    gltf = Gltf().paint(QUARTERS, sampler={"magFilter": 9728}, extensions=turned)
    near_the_middle = 0.4 + 0.2 * np.array(MIDDLES)
    assert colors(gltf.load(), near_the_middle) == [BLUE, RED, WHITE, GREEN]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"nodes": [{"children": [1]}, {"children": [0]}]}, "no triangles"),
        ({"nodes": [{"children": [1]}, {"children": [0], "mesh": 0}]}, "m.gltf: "),
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "export it without"),
        ({"buffers": [{"uri": "gone.bin", "byteLength": 36}]}, "needs the file 'gone.bin'"),
        ({"accessors": [{"count": 10**12, "type": "VEC3", "componentType": 5126}] * 2}, "m.gltf: "),
        ({"accessors": [{"count": 10**8, "type": "VEC3", "componentType": 5126}] * 2}, "its limit"),
    ],
)
def test_a_bad_gltf_file_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        Gltf().load(**changes)


def test_instances_count_towards_the_limit_before_they_are_built():
    gltf = Gltf()
    gltf.primitive["indices"] = gltf.add(np.zeros(50_000, "u1"))
    with pytest.raises(InputError, match="limit of 4,000,000 triangles"):
        gltf.load(nodes=[{"mesh": 0}] * 100, scenes=[{"nodes": list(range(100))}])


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("map_Kd Maps/Würfel 1.png", [RED, GREEN, BLUE, WHITE]),
        ("Kd 0 0 0\nMAP_KD maps\\würfel 1.PNG", [RED, GREEN, BLUE, WHITE]),
        ("Kd 1 0 1\nmap_Kd Maps/Würfel 1.png", [RED, [0, 0, 0], BLUE, [255, 0, 255]]),
        ("map_Kd -bm 1 -s -1 1 1 -o 0 .5 Maps/Würfel 1.png", [WHITE, BLUE, GREEN, RED]),
        ("map_Kd -o 1 0 -clamp on Maps/Würfel 1.png", [GREEN, GREEN, WHITE, WHITE]),
        ("Kd 0 1 0", [GREEN] * 4),
    ],
)
def test_an_obj_from_windows_shows_its_material(lines, expected):
    Path("Maps").mkdir()
    Image.fromarray(QUARTERS).save("Maps/Würfel 1.png")
    texts = {
        "other.mtl": "newmtl b\nKd 1 1 0\n",
        "m.mtl": f"newmtl a\n{lines}\n",
        "M.OBJ": f"# Würfel, with mtllib\nmtllib other.mtl C:\\art\\m.mtl\nusemtl a\n{OBJ_CARD}",
    }
    for name, text in texts.items():
        Path(name).write_bytes(text.replace("\n", "\r\n").encode("cp1252"))
    assert colors(scene := loaded("M.OBJ"), MIDDLES) == expected
    assert not scene.notes


def test_an_objs_vertex_colours_are_blended():
    Path("m.obj").write_text("v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nf 1 2 3\n")
    assert_allclose(colors(loaded("m.obj"), [(0.2, 0.3)])[0], srgb([0.5, 0.2, 0.3]), atol=0.5)


def textured_obj(picture):
    Path("m.mtl").write_text(f"newmtl a\nmap_Kd {picture}\n")
    Path("m.obj").write_text(f"mtllib m.mtl\nusemtl a\n{OBJ_CARD}")
    return "m.obj"


@pytest.mark.parametrize(
    ("name", "cause"), [("gone.png", "is not in its"), ("m.mtl", "cannot be read")]
)
def test_a_film_says_which_texture_it_lacks(name, cause):
    (note,) = render_film(loaded(textured_obj(name)), size=(4, 4)).notes
    assert note.startswith(f"m.obj is drawn without '{name}', which {cause}")


def test_a_colour_or_a_texture_in_the_scene_replaces_the_files():
    Image.fromarray(QUARTERS).save("t.png")
    assert colors(loaded(textured_obj("t.png"), color="blue"), MIDDLES) == [BLUE] * 4
    own = loaded(textured_obj("gone.png"), textures=(Texture(file="t.png"),))
    assert (colors(own, MIDDLES), own.notes) == ([RED, GREEN, BLUE, WHITE], ())


def test_faces_of_several_meshes_keep_their_own_textures():
    green, blue = Texture(pixels=[[GREEN]]), Texture(pixels=[[BLUE] * 3] * 5)
    objects = (
        Mesh(**CARD, textures=(green, blue), face_textures=[1, -1]),
        Mesh(**CARD, color="red", position=(1, 0, 0)),
        Mesh(**CARD, textures=(green,), position=(2, 0, 0)),
    )
    places = [(0.8, 0.1), (0.1, 0.8), (1.5, 0.4), (2.5, 0.4)]
    assert colors(Scene(camera=CAMERA, objects=objects), places) == [BLUE, WHITE, RED, GREEN]


def test_a_pattern_finer_than_the_pixels_shows_its_mean_light():
    checks = np.dstack([255 * (np.indices((200, 200)).sum(axis=0) % 2)] * 3)
    camera = Camera(position=(0.5, 0.5, 1), look_at=(0.5, 0.5, 0), ortho_height=0.9)
    card = Mesh(**CARD, textures=(Texture(pixels=checks),))
    scene = Scene(camera=camera, film=Film(width=17, height=17), objects=(card,))
    assert_allclose(render_film(scene).pictures[0], srgb(0.5), atol=2)


def test_a_background_is_displaced_as_a_blob_deflects_and_its_film_verifies_without_its_files():
    """Red light rises from 0 to 1 across the card, so a pixel's colour tells where it was hit."""
    ramp = np.zeros((1, 64, 3), np.uint8)
    ramp[0, :, 0] = np.rint(srgb((np.arange(64) + 0.5) / 64))
    Image.fromarray(ramp).save("ramp.png")
    scene = Scene(
        camera=Camera(position=(0.5, 0.5, 60), look_at=(0.5, 0.5, 0), ortho_height=0.01),
        film=Film(width=80, height=1),
        fields=(Blob(center=(0.5, 0.5, 50), sigma=0.1, amplitude=-1e-3),),
        objects=(Mesh(file=textured_obj("ramp.png"), glow=True),),
    )
    b = 0.01 * (np.arange(80) - 39.5)
    shift = 50 * math.sqrt(2 * math.pi) * 1e-3 * b / 0.1 * np.exp(-b * b / 0.02)
    assert_allclose(render_film(scene, "out").pictures[0][0, :, 0], srgb(0.5 + b + shift), atol=1.5)
    for name in ("ramp.png", "m.obj", "m.mtl"):
        Path(name).unlink()
    assert pilotlab.verify("out").identical
    assert "sources" not in pilotlab.open("out").header.scene


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"uv": None}, "uv: a texture needs"),
        ({"uv": [(0, 0)]}, "uv: must be two"),
        ({"face_textures": [0, 1]}, "from -1 to 0"),
        ({"vertex_colors": [RED]}, "for each vertex"),
        ({"textures": (Texture(),)}, "needs a file"),
        ({"textures": (Texture(pixels=[1, 2, 3]),)}, r"texture\[0\].pixels"),
    ],
)
def test_paint_that_does_not_fit_is_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        stage(objects=(Mesh(**CARD | {"textures": (Texture(pixels=QUARTERS),)} | keys),))
