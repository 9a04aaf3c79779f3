"""Cameras, shapes, candidates and colours."""

import math

import numpy as np
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose

from pilotlab.film.camera import CameraPath
from pilotlab.film.render import render_frames
from pilotlab.film.scene import (
    Blob,
    Box,
    Disc,
    Film,
    Haze,
    Keyframe,
    Knife,
    Light,
    Mesh,
    Placement,
    Plane,
    Sky,
    Sphere,
)
from tests.film.scenes import CAMERA, rows, stage
from tests.naive import film as naive

PARALLEL = replace(CAMERA, ortho_height=4)
SQUARE = {"vertices": rows([-1, 1, 1, -1], [-1, -1, 1, 1], 0), "faces": [(0, 1, 2), (0, 2, 3)]}
FAINT = Blob(sigma=3, amplitude=1e-13)  # makes every ray take the way of curved ones


def shot(*fields, film=Film(width=4, height=4), **parts):  # noqa: B008
    return next(render_frames(stage(*fields, film=film, **parts)))


def test_rays_go_through_the_centres_of_every_strideth_pixel_top_row_first():
    seen = shot(film=Film(width=9, height=4, stride=2), camera=replace(CAMERA, fov_deg=90))
    x, y = np.meshgrid(np.arange(0, 9, 2) - 4, [1.5, -0.5])
    ways = rows(x / 2, y / 2, -1)
    assert_allclose(
        seen.arrays.direction, ways / np.linalg.norm(ways, axis=2)[..., None], atol=1e-15
    )
    assert seen.picture.shape == (4, 9, 3)


def test_parallel_rays_span_the_height():
    seen = shot(camera=PARALLEL, objects=(Plane(normal=(0, 0, 1)),)).arrays
    assert_allclose(seen.position[0], rows([-1.5, -0.5, 0.5, 1.5], 1.5, 0))
    assert_allclose(seen.depth, 5)


def test_keyframes_glide_and_wait_for_a_cut():
    keys = Keyframe(frame=4, position=(4, 0, 5)), Keyframe(frame=8, position=(9, 0, 5), cut=True)
    path = CameraPath(replace(CAMERA, keyframes=keys))
    assert [path.pose(frame).position[0] for frame in (0, 1, 4, 7, 8, 99)] == [0, 1, 4, 4, 9, 9]
    assert_allclose(
        CameraPath(replace(CAMERA, orbit_deg=30)).pose(3).position, (5, 0, 0), atol=1e-14
    )


@pytest.mark.parametrize("fields", [(), (FAINT,)])
def test_each_shape_is_hit_where_it_is(fields):
    objects = (
        Plane(point=(0, 0, -4), normal=(0, 0, -2)),
        Sphere(center=(-3, 0, 0), radius=1),
        Box(center=(0, 0, 1), size=(1, 1, 2)),
        Disc(center=(3, 0, 0.5), normal=(0, 0, 1), radius=1, inner_radius=0.5),
        Mesh(**SQUARE, scale=0.5, rotate_deg=(0, 45, 0), position=(6, 0, 0)),
    )
    x = [-2.4, 0.4, 3.7, 3.2, 6.2, 6.4]
    end = stage(*fields, objects=objects).trace_rays(rows(x, 0, 5), (0, 0, -1))
    assert end.hit.tolist() == [1, 2, 3, 0, 4, 0]
    assert_allclose(end.depth, [4.2, 3, 4.5, 9, 5.2, 9])
    assert_allclose(end.normal[:, 0], [0.6, 0, 0, 0, math.sqrt(0.5), 0], atol=1e-9)
    assert (end.normal[:, 2] > 0).all()


@pytest.mark.parametrize("fields", [(), (FAINT,)])
@pytest.mark.parametrize("count", [1, 2, 3, 600])
def test_the_tree_finds_what_trying_every_triangle_does(count, fields):
    random = np.random.default_rng(count)
    corners = random.uniform(-1, 1, (count, 1, 3)) + random.normal(size=(count, 3, 3)) / count**0.3
    mesh = Mesh(vertices=corners.reshape(-1, 3), faces=np.arange(3 * count).reshape(-1, 3))
    origins = random.uniform(-2, 2, (150, 3))
    ways = corners.mean(axis=1)[random.integers(count, size=150)] - origins
    ways += 0.2 * random.normal(size=ways.shape)
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    end = stage(*fields, objects=(mesh,)).trace_rays(origins, ways)
    expected = [
        naive.distance_to_triangles(corners, *ray) for ray in zip(origins, ways, strict=True)
    ]
    assert 10 < np.isfinite(expected).sum() < 150
    assert_allclose(np.where(end.hit == 0, end.depth, np.inf), expected, rtol=1e-7)


def test_no_ray_slips_between_triangles_even_if_many_coincide():
    mesh = Mesh(vertices=SQUARE["vertices"], faces=SQUARE["faces"] * 500)
    along_seam = np.linspace(-1, 1, 41)
    end = stage(objects=(mesh,)).trace_rays(
        (0.3, 0.1, 2), rows(along_seam - 0.3, along_seam - 0.1, -2)
    )
    assert (end.hit == 0).all()


@pytest.mark.parametrize("fields", [(), (FAINT,)])
def test_a_candidate_is_an_object_whose_box_a_segments_box_overlaps(fields):
    film = Film(width=40, height=40)
    counts = shot(*fields, film=film, camera=PARALLEL, objects=(Sphere(radius=1),)).counts
    assert counts.hits.sum() == 316
    assert counts.rays.sum() - counts.no_candidate.sum() == 20 * 20


def test_a_mesh_follows_its_keyframes_among_still_objects():
    keys = Placement(frame=0), Placement(frame=2, position=(0, 0, 2), rotate_deg=(0, 0, 180))
    mesh = Mesh(**SQUARE, face_colors=[(255, 0, 0), (0, 0, 255)], glow=True, keyframes=keys)
    objects = (Plane(point=(0, 0, -1), normal=(0, 0, 1)), mesh, Sphere(center=(9, 0, 0), radius=1))
    scene = stage(objects=objects)
    ends = [scene.trace_rays(rows([0.5, 3, 9], 0.1, 5), (0, 0, -1), frame) for frame in range(3)]
    assert scene.frames == 3
    assert_allclose([end.depth for end in ends], [(d, 6, 5 - 0.99**0.5) for d in (5, 4, 3)])
    assert [ends[0].picture[0].tolist(), ends[2].picture[0].tolist()] == [[255, 0, 0], [0, 0, 255]]


def test_checks_alternate():
    board = Plane(normal=(0, 0, 1), color="white", checker=1, checker_color=(0, 0, 0), glow=True)
    picture = shot(camera=PARALLEL, film=Film(width=16, height=16), objects=(board,)).picture
    checks = picture[1::4, 1::4, 0]
    assert sorted(set(checks.ravel())) == [0, 255]
    assert (checks[1:] != checks[:-1]).all()
    assert (checks[:, 1:] != checks[:, :-1]).all()


def test_light_falls_by_the_cosine_and_casts_shadows():
    light = Light(towards=(0, 0.64, math.sqrt(1 - 0.64**2)), ambient=0, shadows=True)
    objects = (Plane(color="white"), Sphere(center=(0, 1.28, 1.54), radius=0.3))
    end = stage(light=light, objects=objects).trace_rays(rows([0, 2], 0.1, 0), (0, -1, 0))
    assert end.picture[:, 0].tolist() == [0, 204]


def test_an_environment_picture_lies_ahead_with_its_top_up():
    pixels = np.zeros((8, 16, 3), np.uint8)
    pixels[:2], pixels[3:5, 7:9], pixels[3:5, 11:13] = (0, 0, 200), (200, 0, 0), (0, 200, 0)
    end = stage(sky=Sky(pixels=pixels)).trace_rays((0, 0, 0), [(0, 0, -1), (1, 0, 0), (0, 1, 0)])
    assert end.picture.tolist() == (200 * np.eye(3)).tolist()


def test_a_knife_shades_by_deflection():
    white = Sky(zenith="white", horizon="white", nadir="white")
    scene = stage(Blob(sigma=1, amplitude=1e-4), sky=white, knife=Knife(full_scale_rad=3.04e-4))
    grey = scene.trace_rays(rows([-1, 0, 1], 0, 9), (0, 0, -1)).picture[:, 0]
    assert_allclose(grey / 255, [0.75, 0.5, 0.25], atol=0.005)


def test_antialiasing_changes_the_picture_alone():
    sharp, smooth = (
        shot(film=Film(width=16, height=16, antialias=n), objects=(Sphere(radius=2),))
        for n in (1, 3)
    )
    assert (sharp.picture != smooth.picture).any()
    assert all((a == b).all() for a, b in zip(sharp.arrays[1:], smooth.arrays[1:], strict=True))


def test_edges_alone_can_be_antialiased():
    sharp, smooth, edges = (
        shot(film=Film(width=40, height=40, **film), objects=(Sphere(radius=2, color="navy"),))
        for film in ({}, {"antialias": 3}, {"antialias": 3, "edge_contrast": 30})
    )
    levels, chosen = sharp.picture.astype(int), np.zeros((40, 40), bool)
    for y, x in np.ndindex(40, 40):
        beside = [*levels[max(y - 1, 0) : y + 2, x], *levels[y, max(x - 1, 0) : x + 2]]
        chosen[y, x] = np.abs(beside - levels[y, x]).max() >= 30
    assert 0.05 < chosen.mean() < 0.3
    assert (edges.picture == np.where(chosen[..., None], smooth.picture, sharp.picture)).all()
    assert all((a == b).all() for a, b in zip(sharp.arrays[1:], edges.arrays[1:], strict=True))
    assert edges.summary.rays == 40 * 40


def test_haze_shimmers_from_frame_to_frame_only_if_asked():
    def change(shimmer):
        scene = stage(Haze(strength=1e-3, thickness=0.1, shimmer=shimmer), objects=(Plane(),))
        first, later = (scene.trace_rays((0, 1, 0), (1, -0.1, 0), frame) for frame in (0, 5))
        return math.dist(first.position, later.position)

    assert change(0) == 0
    assert change(0.5) > 1e-3
