"""Rays against closed forms, and against SciPy where there is none."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pilotlab.core.errors import InputError
from pilotlab.film.medium import indices_at
from pilotlab.film.output import render_film
from pilotlab.film.scene import (
    BlackHole,
    Blob,
    Camera,
    Film,
    FishEye,
    Grid,
    Haze,
    Luneburg,
    Mirage,
    Plane,
    Radial,
    Rod,
    Scene,
    Sphere,
    Trace,
)
from pilotlab.film.trace.ray import CAPTURED, ESCAPED, HIT, OUT_OF_STEPS
from tests.film.scenes import bell, rows, stage
from tests.naive import film as naive

CUBE = ((-1, -1, -1), (1, 1, 1))
FINE = Trace(tolerance=1e-10)


def close(found, expected, within):
    assert_allclose(found, np.broadcast_to(expected, np.shape(found)), rtol=0, atol=within)


@pytest.mark.parametrize(
    ("trace", "within"), [(Trace(), 2e-6), (Trace(tolerance=1e-5), 1e-5), (FINE, 1e-9)]
)
def test_a_luneburg_lens_focuses_on_its_rim(trace, within):
    b = np.linspace(0, 0.99999, 4000)
    end = stage(Luneburg(), trace=trace).trace_rays(rows(-2, b, 0), (1, 0, 0))
    beyond = np.linalg.norm(end.position - (1, 0, 0), axis=1)
    assert (end.status == ESCAPED).all()
    close(end.direction, rows(np.sqrt(1 - b * b), -b, 0), within)
    close(end.position - beyond[:, None] * end.direction, (1, 0, 0), within)
    close(end.optical_path - beyond - 1, 1 + math.pi / 2, within)


@pytest.mark.parametrize("radius", [1e-3, 1, 1e4])
def test_a_screen_at_the_focus_is_hit_there_at_any_scale(radius):
    lens = Luneburg(center=(0, 3 * radius, 0), radius=radius)
    screen = Plane(point=(radius, 0, 0), normal=(1, 0, 0))
    origins = radius * rows(-1, 3 + np.linspace(-0.95, 0.95, 101), 0)
    end = stage(lens, objects=(screen,)).trace_rays(origins, (1, 0, 0))
    close(end.position / radius, (1, 3, 0), 1e-5)
    close(end.optical_path / radius, 1 + math.pi / 2, 1e-5)


def test_a_fish_eye_images_every_ray():
    angle = np.linspace(0.4, 2.7, 50)
    screen = Plane(normal=(0, 1, 0))
    end = stage(FishEye(), objects=(screen,)).trace_rays(
        (0.5, 1e-12, 0), rows(np.cos(angle), np.sin(angle), 0.3)
    )
    close(end.position, (-2, 0, 0), 1e-5)
    close(end.optical_path, math.pi, 1e-5)


def test_a_rod_has_its_pitch():
    pitch = 2 * math.pi / 0.3 * math.sqrt(1 - (0.3 * 0.5) ** 2)
    assert pitch == pytest.approx(20.706991)
    rod = Rod(radius=1, length=100, index=1.6, gradient=0.3)
    for share, height, slope in ((0.25, 0, -0.15), (0.5, -0.5, 0), (1, 0.5, 0)):
        screen = Plane(point=(0, 0, share * pitch), normal=(0, 0, 1))
        end = stage(rod, objects=(screen,)).trace_rays((0.5, 0, 0), (0, 0, 1))
        close(end.position[0], height, 1e-5)
        close(end.direction[0], slope, 1e-5)


def test_a_mirage_is_a_parabola():
    layer, angle = Mirage(gradient=0.01, level=0, top=10), math.radians(-5)
    beta = math.sqrt(1.02) * math.cos(angle)
    for x in (5, 40, 17.712114):
        screen = Plane(point=(x, 0, 0), normal=(1, 0, 0))
        end = stage(layer, objects=(screen,)).trace_rays((0, 2, 0), (1, math.tan(angle), 0))
        close(end.position[1], 2 + x * math.tan(angle) + 0.01 * x * x / (4 * beta**2), 1e-6)
    close([end.position[1], end.direction[1]], (1.225195, 0), 1e-6)


def test_ground_on_a_layers_edge_is_hit_exactly_when_the_parabola_reaches_it():
    slope = np.linspace(0.01, 0.2, 500)
    layer = stage(Mirage(gradient=0.01, top=1), objects=(Plane(),))
    end = layer.trace_rays((0, 2, 0), rows(1, -slope, 0))
    assert ((end.status == HIT) == (slope**2 / (1 + slope**2) > 0.01)).all()


@pytest.mark.parametrize(("tolerance", "within"), [(Trace().tolerance, 1e-5), (1e-11, 1e-8)])
def test_a_black_hole_deflects_and_casts_its_shadow(tolerance, within):
    hole = stage(BlackHole(mass=1), trace=Trace(tolerance=tolerance, bound=2e10))
    end = hole.trace_rays(rows(-1e10, [1000, 100, 10], 0), (1, 0, 0))
    deflection = np.arctan2(-end.direction[:, 1], end.direction[:, 0])
    close(deflection, [0.00401182, 0.04122254, 0.59039579], within)
    b = math.sqrt(27) * np.array([0, 0.5, 1 - 10 * within, 1 + 10 * within, 2])
    assert (
        hole.trace_rays(rows(-1e10, b, 0), (1, 0, 0)).status.tolist()
        == [CAPTURED] * 3 + [ESCAPED] * 2
    )


@pytest.mark.parametrize("amplitude", [1e-4, -1e-4, 1e-9])
@pytest.mark.parametrize("samples", [None, 101, 41])
def test_a_blob_deflects_within_one_percent(amplitude, samples):
    sigma = 0.25
    field = Blob(sigma=sigma, amplitude=amplitude)
    if samples:
        field = Grid(values=1 + amplitude * bell(samples, sigma), bounds=CUBE)
    b = np.linspace(-0.95, 0.95, 191)
    end = stage(field).trace_rays(rows(b, 0, -3), (0, 0, 1))
    expected = -math.sqrt(2 * math.pi) * amplitude * b / sigma * np.exp(-b * b / 2 / sigma**2)
    assert np.abs(expected).max() == pytest.approx(1.520347 * abs(amplitude))
    close(end.direction[:, 0], expected, (0.01 if samples else 0.001) * np.abs(expected).max())


def test_thin_cells_across_the_ray_cost_no_steps():
    values = 1 + 1e-12 * np.random.default_rng(2).random((20, 20, 20))
    grid = Grid(values=values, bounds=((-1e-4, -1, -1), (1e-4, 1, 1)))
    assert (
        stage(grid, trace=Trace(max_steps=2000)).trace_rays((0, 0, -2), (0, 0, 1)).status == ESCAPED
    )


def test_a_small_feature_of_a_large_grid_is_not_stepped_over():
    for depth in range(20, 40, 3):
        values = np.ones((15, 15, 120))
        values[:, :, depth : depth + 15] += 1e-5 * bell(15, 1.5, half=7)
        grid = Grid(values=values, bounds=((-7, -7, 0), (7, 7, 119)))
        end = stage(grid).trace_rays((1.5, 0, -1), (0, 0, 1))
        assert end.direction[0] == pytest.approx(-1.520347e-5, rel=0.08)


@pytest.mark.parametrize("backdrop", ["layers", "swell"])
@pytest.mark.parametrize(("sigma", "within"), [(3, 0.02), (1.5, 0.08)])
def test_a_faint_bump_beside_a_strong_smooth_field_has_its_strength(backdrop, sigma, within):
    """The strong field bends rays only up and down, so the bump alone turns them sideways."""
    x, y, z = np.meshgrid(np.arange(-12, 13), np.arange(-12, 13), np.arange(100), indexing="ij")
    water = 1.4 - 2e-5 * y * (1 if backdrop == "layers" else np.sin(z / 40))
    camera = Camera(position=(0, 0, 101), look_at=(0, 0, 0), ortho_height=2 * sigma)
    for depth in range(30, 70, 4):
        bump = 1e-7 * np.exp(-(x * x + y * y + (z - depth) ** 2) / (2 * sigma**2))
        grid = Grid(values=water + bump, bounds=((-12, -12, 0), (12, 12, 99)))
        scene = Scene(camera=camera, film=Film(width=2, height=1), fields=(grid,))
        turns = render_film(scene).arrays[0]["direction"][0, :, 0]
        assert_allclose(turns, np.array([1, -1]) * 1.520347e-7 / 1.4, rtol=within)


def test_a_long_grid_does_not_use_up_a_rays_steps():
    grid = Grid(values=np.full((2, 2, 30_000), 1.001), bounds=CUBE)
    assert stage(grid).trace_rays((0, 0, -2), (0, 0, 1)).status == ESCAPED


@pytest.mark.parametrize(("quantity", "value"), [("index", 1.000277), ("density", 1.2)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_uniform_gas_deflects_nothing_at_any_angle(quantity, value, dtype):
    gas = stage(Grid(values=np.full((5, 6, 7), value, dtype), bounds=CUBE, quantity=quantity))
    ways = np.random.default_rng(0).normal(size=(500, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    end = gas.trace_rays(0.3 - 3 * ways, ways)
    close(end.direction, ways, 1e-15)
    held = float(dtype(value))
    assert_allclose(
        end.optical_path / end.depth, held if quantity == "index" else 1 + 2.26e-4 * held
    )


def test_air_in_a_vacuum_refracts():
    air = Grid(values=np.full((2, 2, 2), 1.000272), bounds=CUBE)
    angle = math.radians(10)
    end = stage(air, ambient_index=1, objects=(Plane(normal=(0, 0, 1)),)).trace_rays(
        (0, 0, -2), (math.sin(angle), 0, math.cos(angle))
    )
    assert angle - math.asin(end.direction[0]) == pytest.approx(48e-6, rel=0.01)


def test_a_glass_ball_obeys_snell():
    b = np.linspace(0, 0.999, 200)
    end = stage(Radial(radius=1, index=(1.5, 1.5))).trace_rays(rows(-2, b, 0), (1, 0, 0))
    turn = 2 * (np.arcsin(b) - np.arcsin(b / 1.5))
    close(end.direction, rows(np.cos(turn), -np.sin(turn), 0), 1e-7)


def glass(low, high):
    return Grid(values=np.full((2, 2, 2), 1.5), bounds=(low, high))


def test_light_is_totally_reflected_past_the_critical_angle():
    slab = stage(
        glass((-9, -1, -9), (9, 1, 9)), ambient_index=1, objects=(Plane(point=(0, -0.5, 0)),)
    )
    sines = np.array([0.666, 0.667])
    end = slab.trace_rays((0, 0, 0), rows(sines, np.sqrt(1 - sines**2), 0))
    assert end.status.tolist() == [ESCAPED, HIT]
    close(end.direction[:, 0], (1.5 * 0.666, 0.667), 1e-12)


def test_blocks_that_touch_have_no_gap_between_them():
    blocks = glass((-9, -1, -9), (9, 0, 9)), glass((-9, 0, -9), (9, 1, 9))
    end = stage(*blocks, ambient_index=1, objects=(Plane(point=(0, 0.5, 0)),)).trace_rays(
        (0, -0.5, 0), (3, 1, 0)
    )
    close(end.position, (3, 0.5, 0), 1e-9)


def test_a_ray_along_a_grids_face_gets_through():
    values = 1 + 1e-4 * np.random.default_rng(1).random((9, 9, 9))
    end = stage(Grid(values=values, bounds=CUBE)).trace_rays(
        rows(1 - np.geomspace(1e-16, 1e-6, 50), 0.1, -2), (0, 0, 1)
    )
    assert (end.status == ESCAPED).all()


def overlapping_index(point):
    def distance(center):
        return np.linalg.norm(point - center)

    power = math.exp(0.3 * max(1 - distance((0.4, 0, 0)) / 1.5, 0) ** 3)
    blob = -0.2 * math.exp(-(distance((-0.5, 0.3, 0)) ** 2) / (2 * 0.3**2))
    return 1.2 + power - 1 + blob + math.sqrt(max(2 - distance((0, -0.2, 0.1)) ** 2, 1)) - 1


@pytest.mark.parametrize("height", [-0.7, 0.1, 0.6])
def test_overlapping_departures_add(height):
    fields = (
        Radial(center=(0.4, 0, 0), radius=1.5, amplitude=0.3),
        Blob(center=(-0.5, 0.3, 0), sigma=0.3, amplitude=-0.2),
        Luneburg(center=(0, -0.2, 0.1)),
    )
    ball = Sphere(center=(2.9, 0, 0), radius=2)
    end = stage(*fields, ambient_index=1.2, objects=(ball,)).trace_rays((-3, height, 0), (1, 0, 0))
    position, direction, optical_path, length = naive.trace(
        overlapping_index, (-3, height, 0), (1, 0, 0), lambda p: math.dist(p, ball.center) - 2, 0.2
    )
    close([end.position, end.direction], [position, direction], 2e-5)
    close([end.optical_path, end.depth], [optical_path, length], 2e-5)


@pytest.mark.parametrize(
    "field",
    [
        Haze(strength=0.004, thickness=0.3, shimmer=0.6, ripple=3),
        Radial(radius=4, index=(1.1, 1.08, 1.02, 1, 1), radii=(0, 1, 2.5, 3.5, 4)),
    ],
)
def test_a_fields_gradient_is_that_of_its_index(field):
    scene = stage(field, objects=(Plane(point=(6, 0, 0), normal=(1, 0, 0)),))
    ray = (-6, 1.2, 0), (1, -0.08, 0.02)
    end = scene.trace_rays(*ray)
    position, direction, *_ = naive.trace(
        lambda point: indices_at(scene.medium, point)[0], *ray, lambda point: point[0] - 6, 0.5
    )
    assert math.dist(direction, ray[1] / np.linalg.norm(ray[1])) > 0.01
    close([end.position / end.depth, end.direction], [position / end.depth, direction], 1e-5)


@pytest.mark.parametrize("gap", [-0.5, -1e-3, 1e-3, 2])
def test_a_ray_goes_from_one_field_into_the_next_whether_or_not_they_meet(gap):
    ball = Radial(center=(2 + gap, 0, 0), radius=1, index=(1.5, 1.5))
    end = stage(Luneburg(), ball, trace=Trace(bound=9)).trace_rays((-2, 0, 0), (1, 0, 0))
    lens = 1 + math.pi / 2 - 2  # more than in a vacuum
    close([end.depth, end.optical_path], [11, 11 + lens + 1], 1e-5)


def test_the_bound_may_cut_through_a_field():
    end = stage(Luneburg(center=(20, 0, 0)), trace=Trace(bound=20)).trace_rays((0, 0, 0), (1, 0, 0))
    close(end.position, (20, 0, 0), 1e-7)


def test_a_ray_that_circles_is_marked_and_not_a_miss():
    end = stage(FishEye(), trace=Trace(max_steps=200)).trace_rays((0.5, 0, 0), (0, 1, 0))
    assert (end.status, end.hit) == (OUT_OF_STEPS, -1)
    assert end.picture.tolist() == [255, 0, 255]


@pytest.mark.parametrize("fields", [(), (BlackHole(mass=0.1),)])
def test_rays_end_at_the_bound(fields):
    end = stage(*fields, trace=Trace(bound=20)).trace_rays((0, 3, 5), [(0, 0, -1), (1, 1, 0)])
    close(np.linalg.norm(end.position, axis=1), 20, 1e-7)


def test_fields_that_add_up_to_no_index_are_refused():
    hollow = Blob(sigma=1, amplitude=-0.6)
    with pytest.raises(InputError, match=r"add up to an index of -0\.2 at \(0, 0, 0\)"):
        stage(hollow, hollow)
