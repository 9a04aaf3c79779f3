"""Beams of camera rays change no bit of what single rays give."""

import numpy as np
import pytest

from benchmarks.bench_film import bumpy_ball
from pilotlab.film import (
    Box,
    Camera,
    Film,
    Light,
    Luneburg,
    Mesh,
    Plane,
    Scene,
    Sphere,
    Stage,
    render_frames,
)
from pilotlab.film import stage as staging
from pilotlab.film.stage import new_arrays
from pilotlab.film.trace.geometry import UNKNOWN
from pilotlab.film.trace.subtiles import SUBTILE, TALLY, trace_subtiles


def ball(rings=12, scale=1.0, shift=0.0, **rest):
    vertices, faces = bumpy_ball(rings)
    return Mesh(vertices=scale * vertices + shift, faces=faces, **rest)


def soup(count, size, seed=0):
    dice = np.random.default_rng(seed)
    corners = dice.uniform(-1, 1, (count, 1, 3)) + size * dice.normal(size=(count, 3, 3))
    return Mesh(vertices=corners.reshape(-1, 3), faces=np.arange(3 * count).reshape(-1, 3))


def steps():
    """Faces that central rays see edge on, and edges that they cross exactly."""
    x, y = np.meshgrid(*[np.repeat(np.linspace(-1, 1, 9), 2)] * 2)
    z = np.random.default_rng(1).integers(0, 4, (10, 10)).repeat(2, 0).repeat(2, 1)[1:-1, 1:-1]
    number = np.arange(x.size).reshape(x.shape)
    quads = np.dstack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]])
    faces = quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return Mesh(vertices=np.dstack([x, y, z / 4]).reshape(-1, 3), faces=faces)


OTHERS = (
    Plane(point=(0, -0.8, 0), normal=(0, 1, 0), checker=0.5),
    Sphere(center=(0.6, 0.3, 0.7), radius=0.4),
    Box(center=(-0.7, 0, 0.5), size=(0.5, 0.5, 0.5)),
)
PARTS = {
    "ball": {"objects": (ball(),)},
    "twins": {"objects": (ball(color="#ff0000"), ball(color="#00ff00"))},
    "soup": {"objects": (soup(300, 0.2),)},
    "dust": {"objects": (soup(8000, 0.01),)},
    "steps": {"objects": (steps(),)},
    "mixed": {"objects": (ball(), *OTHERS), "light": Light(shadows=True)},
    "lens": {"objects": (ball(),), "fields": (Luneburg(center=(0.5, 0.5, 1), radius=0.6),)},
}
CAMERAS = [
    Camera(position=(0.5, 1, 3), look_at=(0, 0, 0), fov_deg=40),
    Camera(position=(0, 0, 3), look_at=(0, 0, 0), fov_deg=60),
    Camera(position=(0.1, 0.2, 0.3), look_at=(1, 0, 0), fov_deg=170),
    Camera(position=(0, 0, 3), look_at=(0, 0, 0), ortho_height=33 / 16),
    Camera(position=(0.2, 0.2, 0.2), look_at=(0, 0, 0), ortho_height=2.5),
]
FILMS = [
    Film(width=33, height=33),
    Film(width=61, height=45, stride=2, antialias=2, band_height=22, subtile_width=26),
]


def traced(scene, shapes_for_beams, monkeypatch):
    monkeypatch.setattr(staging, "SHAPES_FOR_BEAMS", shapes_for_beams)
    frame = next(render_frames(scene, threads=2))
    return [array.tobytes() for array in (*frame.arrays, *frame.counts)]


@pytest.mark.parametrize("name", PARTS)
def test_every_array_is_that_of_single_rays(name, monkeypatch):
    for camera in CAMERAS:
        for film in FILMS:
            stage = Stage(Scene(camera=camera, film=film, **PARTS[name]))
            assert traced(stage, 0, monkeypatch) == traced(stage, 10**9, monkeypatch), camera


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 5e6)])
@pytest.mark.parametrize("parallel", [False, True])
def test_so_it_is_at_any_scale_and_far_from_the_origin(scale, shift, parallel, monkeypatch):
    lens = {"ortho_height": 2.5 * scale} if parallel else {"fov_deg": 40}
    position = tuple(scale * along + shift for along in (0.5, 1, 3))
    camera = Camera(position=position, look_at=(shift,) * 3, **lens)
    scene = Scene(camera=camera, film=FILMS[0], objects=(ball(scale=scale, shift=shift),))
    assert traced(scene, 0, monkeypatch) == traced(scene, 10**9, monkeypatch)


@pytest.mark.parametrize(("name", "answered"), [("ball", True), ("twins", False)])
def test_a_beam_answers_for_its_rays_except_where_two_shapes_tie(name, answered):
    world = Stage(Scene(camera=CAMERAS[0], film=FILMS[0], **PARTS[name])).world(0)
    out, block = new_arrays(33, 33), np.array([(12, 20, 12, 20)], SUBTILE)
    trace_subtiles(world, block, np.zeros(1, np.int64), out, np.zeros(1, TALLY))
    sights = world.sights[0]
    assert (sights["distance"] == out.depth[12:20, 12:20].ravel()).all()
    assert ((sights["shape"] != UNKNOWN) == answered).all()
