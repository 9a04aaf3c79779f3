"""The march and the general integrator, against closed forms and against each other."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter

from pilotlab.film import Camera, Grid, Scene, Stage, trace_rays, trace_volume
from pilotlab.film.flow import bend, march, rays
from tests.film.scenes import bell

NEODYMIUM_M = 1.064e-6
CRITICAL_PER_M3 = 9.8478e26  # from the constants of nature, for that wavelength
PLASMA = {"quantity": "electron_density", "wavelength": NEODYMIUM_M, "spacing": 1e-4}


def turbulent(strength, shape=(37, 30, 70)):
    noise = gaussian_filter(np.random.default_rng(3).normal(size=shape), 3)
    return 1.01 + strength * noise / noise.std()


@pytest.mark.parametrize("strength", [1e-6, 1e-4, 3e-3])
def test_the_march_agrees_with_the_general_integrator(strength, monkeypatch):
    marched = trace_volume(turbulent(strength), spacing=1e-3)
    monkeypatch.setattr(march, "TOLERANCE", 0)
    bent = trace_volume(turbulent(strength), spacing=1e-3)
    assert (marched.bent_rays, bent.bent_rays) == (0, bent.opd.size)
    for name in ("deflection_x", "deflection_y", "opd", "shift_x"):
        ours, exact = getattr(marched, name)[3:-3, 3:-3], getattr(bent, name)[3:-3, 3:-3]
        assert np.std(ours - exact) < 0.003 * np.std(exact), name


@pytest.mark.parametrize("strength", [1e-5, 1e-2])
def test_threads_and_the_layout_in_memory_change_no_bit(strength):
    index = turbulent(strength)
    first = trace_volume(index, spacing=1e-3, threads=1)
    backwards = index[::-1].copy()[::-1]
    across = index.transpose(0, 2, 1).copy().transpose(0, 2, 1)
    for threads, same in enumerate((index, np.asfortranarray(index), backwards, across), 2):
        seen = trace_volume(same, spacing=1e-3, threads=threads)
        assert all(map(np.array_equal, seen[:3], first[:3]))
    assert (0 < first.bent_rays < first.opd.size) == (strength > 1e-3)


@pytest.mark.parametrize("shape", [(21, 45, 256), (2, 2, 99), (9, 3, 34), (5, 18, 150)])
@pytest.mark.parametrize("kind", ["noise", "shock"])
def test_merging_planes_changes_nothing_beyond_the_error_rule(kind, shape, monkeypatch):
    x, y, z = np.indices(shape)
    rough = np.random.default_rng(1).random(shape) if kind == "noise" else x + y > z / 9
    density, options = 1.2 + 0.05 * rough, {"spacing": 1e-3, "quantity": "density"}
    strides = []

    def noted(lattice):
        strides.append(march.likely_stride(lattice))
        return strides[-1]

    monkeypatch.setattr(march, "_BAND_SAMPLES", 1)
    monkeypatch.setattr(rays, "likely_stride", noted)
    merged, shared = (trace_volume(density, threads=threads, **options) for threads in (1, 5))
    assert min(strides) > 1
    assert all(map(np.array_equal, merged[:3], shared[:3]))
    monkeypatch.setattr(rays, "likely_stride", lambda lattice: 1)
    plain = trace_volume(density, **options)
    for ours, exact in zip(merged[:3], plain[:3], strict=True):
        assert_allclose(ours, exact, atol=march.TOLERANCE * np.abs(exact).max())


def test_rays_that_a_small_strong_feature_bends_are_found_among_merged_planes():
    index = np.full((140, 140, 96), 1.0003)
    index[27:40, 27:40, 20:33] += 0.03 * bell(13, 0.3)
    whole, near = (trace_volume(part, spacing=1e-3) for part in (index, index[20:47, 20:47]))
    assert_allclose(whole.deflection_x[-47:-20, 20:47], near.deflection_x, atol=2e-4)


def test_a_graded_rod_has_its_closed_form_whatever_the_window(monkeypatch):
    x, y, _ = np.indices((81, 81, 60)) - 40
    index, options = (
        1.5 * np.sqrt(1 - 0.016**2 * (x * x + y * y)),
        {"ambient_index": 1, "quantity": "index"},
    )
    seen = trace_volume(index, spacing=1e-3, **options)
    start = np.arange(-30, 31)
    turn = 0.016 * 59 / np.sqrt(1 - (0.016 * start) ** 2)
    assert_allclose(1e3 * seen.shift_x[40, 10:-10], start * (np.cos(turn) - 1), atol=2e-3)
    assert_allclose(np.sin(seen.deflection_x[40, 10:-10]), -0.024 * start * np.sin(turn), atol=1e-4)
    monkeypatch.setattr(bend, "_FIRST_MARGIN", 6)
    narrow = trace_volume(index, spacing=1e-3, **options)
    assert_allclose(narrow.deflection_x, seen.deflection_x, atol=1e-6)


def test_any_rays_go_as_they_do_through_a_scenes_grid():
    random, index = np.random.default_rng(5), turbulent(3e-3, (21, 21, 21)) + 0.2
    ways = np.vstack([random.normal(size=(150, 3)), random.normal((0, 0, 1), 0.04, (150, 3))])
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    origins = random.uniform(0.1, 1.9, (300, 3)) - random.choice((0, 4), (300, 1)) * ways
    ends = trace_rays(index, origins, 3 * ways, spacing=0.1, quantity="index", ambient_index=1.1)
    grid = Grid(values=index, bounds=((0, 0, 0), (2, 2, 2)))
    camera = Camera(position=(0, 0, 5), look_at=(0, 0, 0))
    far = Stage(Scene(camera=camera, fields=(grid,), ambient_index=1.1)).trace_rays(origins, ways)
    assert_allclose(ends.direction, far.direction, atol=2e-3)
    rest = np.linalg.norm(far.position - ends.position, axis=1)
    assert np.quantile(np.abs(ends.optical_path + 1.1 * rest - far.optical_path), 0.95) < 1e-3


def test_a_plasma_ramp_turns_a_slanted_ray_on_its_parabola():
    electrons = np.broadcast_to(CRITICAL_PER_M3 * np.arange(60) / 50, (150, 3, 60))
    sine, cosine = 0.6, 0.8
    ends = trace_rays(electrons, (1e-3, 1e-4, 0), (sine, 0, cosine), **PLASMA)
    assert_allclose(ends.direction, (sine, 0, -cosine), atol=1e-3)
    assert_allclose(ends.position, (1e-3 + 4 * 5e-3 * sine * cosine, 1e-4, 0), atol=2e-5)


def test_rays_that_reach_an_overdense_core_are_lost_and_the_rest_bend_away():
    seen = trace_volume(3 * CRITICAL_PER_M3 * bell(33, 0.25), **PLASMA)
    assert np.isnan(seen.opd[15:18, 15:18]).all()
    assert not seen.blocked.any()
    assert (seen.deflection_x[16, 24:] > 0).all()
    foil = np.zeros((4, 4, 40))
    foil[..., 20] = 1.5 * CRITICAL_PER_M3
    assert np.isnan(trace_volume(foil, **PLASMA).opd).all()
