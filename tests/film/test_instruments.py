"""Each instrument against its closed form."""

import math

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from skimage.registration import phase_cross_correlation

from pilotlab.film import render_schlieren, trace_volume
from tests.film.scenes import bell

MM = {"spacing": 1e-3, "quantity": "index", "ambient_index": 1}


def prism(right_rad, up_rad=0.0, size=8):
    x, y, _ = np.indices((size, size, 2))
    return 1 + right_rad * x + up_rad * y


def lens(focus_m, size=41):
    x, y, _ = (np.indices((size, size, 2)) - size // 2) * 1e-3
    return np.where(np.hypot(x, y) < 0.018, 1.001 - (x * x + y * y) / (2e-3 * focus_m), np.nan)


def passes(apart, radius):
    """By counting the points of a unit disc that lie within a circle."""
    x, y = np.ogrid[-1:1:1001j, -1:1:1001j]
    return np.mean((np.hypot(x - apart, y) < radius)[np.hypot(x, y) < 1])


@pytest.mark.parametrize(
    ("options", "brightness"),
    [
        ({}, 0.5 + 0.15),
        ({"knife_angle": 90, "cutoff": 0.7}, 0.3 - 0.2),
        ({"stop": "magnitude"}, 0.5),
        ({"stop": "circular"}, 2 / 3 - math.sqrt(3) / (2 * math.pi)),
        ({"stop": "dark_field"}, 1 / 3 + math.sqrt(3) / (2 * math.pi)),
        ({"stop": "circular", "stop_radius": 2e-5}, passes(1, 0.4)),
        ({"stop": "dark_field", "stop_radius": 8e-5}, 1 - passes(1, 1.6)),
        ({"stop": "dark_field", "stop_radius": 2e-4}, 0),
    ],
)
def test_a_stop_passes_its_share_of_the_source_in_sixteen_bits(tmp_path, options, brightness):
    render_schlieren(prism(3e-5, -4e-5), tmp_path, full_scale=1e-4, bits=16, **MM, **options)
    picture = np.array(Image.open(tmp_path / "schlieren-0000.png"))
    assert picture.dtype == np.uint16
    assert_allclose(picture / 65535, brightness, atol=3e-4)


@pytest.mark.parametrize("distance", [0.3, 0.8, 2.6, -0.8], ids=str)
def test_a_lens_gathers_light_by_the_square_of_its_magnification(distance):
    """In focal lengths: also past the focus, and for a lens that spreads light."""
    seen = trace_volume(lens(math.copysign(1000, distance)), **MM)
    light = seen.shadowgraph(1000 * abs(distance))
    assert_allclose(light[19:22, 19:22], (1 - distance) ** -2, rtol=2e-3)


@pytest.mark.parametrize("distance_m", [1, 30, 150])
def test_a_shadowgraph_conserves_light_through_caustics_and_past_a_solid(distance_m):
    index = np.pad(1 + 3e-5 * bell(41, 0.2), ((20, 20), (20, 20), (0, 0)), constant_values=1)
    index[42:46, 33:38, 3] = np.nan
    light = trace_volume(index, **MM).shadowgraph(distance_m)
    assert light.sum() == pytest.approx(81 * 81 - 20, rel=1e-6)
    assert light.min() >= 0


def test_a_round_blob_casts_a_round_shadow_with_its_closed_form():
    result = render_schlieren(1 - 2e-5 * bell(91, 0.2), **MM)
    light, sigma = result.arrays[0]["shadowgraph"], 9
    power = math.sqrt(2 * math.pi) * 2e-5 * result.screen_distance_m / (sigma * 1e-3)
    b = np.linspace(1e-6, 70, 2000)
    lands = b * (1 + power * np.exp(-0.5 * (b / sigma) ** 2))
    exact = b / lands / np.gradient(lands, b)
    radius = np.hypot(*(np.indices(light.shape) - 45))
    assert_allclose(light, np.interp(radius, lands, exact), atol=0.008)


def test_a_shadowgraph_counts_the_travel_inside_a_deep_test_section():
    x = np.indices((61, 5))[0] - 30
    plane = 1.001 - 0.5 * 1.001 * (2.0 * 2e-4 * x) ** 2  # its rays swing by 2 rad in a metre
    seen = trace_volume(plane, spacing=2e-4, depth=0.4, ambient_index=1.001)
    expected = 1 / (math.cos(0.8) - 0.01 * 2 * math.sin(0.8))
    assert seen.shadowgraph(0.01)[2, 30] == pytest.approx(expected, rel=2e-3)


def test_a_prism_leaves_the_screen_evenly_lit():
    assert_allclose(
        render_schlieren(prism(2e-5, 1e-5), **MM).arrays[0]["shadowgraph"], 1, rtol=1e-4
    )


def test_a_plasmas_interferogram_has_the_phase_of_its_line_density():
    electrons, wavelength_m = 4e23 * bell(51, 0.25), 532e-9
    options = {"quantity": "electron_density", "wavelength": wavelength_m, "fringes": 6}
    result = render_schlieren(electrons, spacing=2e-4, **options)
    phase = -2.81794e-15 * wavelength_m * np.trapezoid(electrons, dx=2e-4).T  # electron's radius
    expected = 0.5 + 0.5 * np.cos(phase + 2 * np.pi * 6 * np.arange(51) / 51)
    assert_allclose(result.interferogram[0] / 255, expected, atol=0.005)


def test_a_background_moves_by_its_displacement_map(tmp_path):
    dots = np.random.default_rng(1).integers(0, 256, (24, 32), np.uint8)
    Image.fromarray(dots).resize((128, 96), Image.Resampling.BICUBIC).save(tmp_path / "dots.png")
    options = {"background": tmp_path / "dots.png", "background_distance": 5}
    result = render_schlieren(prism(4e-5, -6e-5), tmp_path / "o", **MM, **options)
    arrays, pixel_m = result.arrays[0], 8e-3 / 96
    assert_allclose(arrays["displacement_x"], -4e-5 * 5 / pixel_m, rtol=1e-3)
    assert_allclose(arrays["displacement_y"], 6e-5 * 5 / pixel_m, rtol=1e-3)
    plain = np.array(Image.open(tmp_path / "o" / "background-reference.png"))
    window = np.outer(*[np.hanning(96)] * 2)
    pair = ((picture - 127.0) * window for picture in (result.background[0], plain))
    down, right = phase_cross_correlation(*pair, upsample_factor=50, normalization=None)[0]
    assert (right, -down) == pytest.approx((-2.4, 3.6), abs=0.06)


def test_a_figure_has_true_axes_and_scales(tmp_path):
    options = {**MM, "figure": True, "full_scale": 5e-5, "wavelength": 633e-9}
    figure = render_schlieren(prism(3e-5, size=30), **options).figures[0]
    axes = figure.axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("x (mm)", "y (mm)")
    assert axes.images[0].get_extent() == pytest.approx([-0.5, 29.5] * 2)
    assert_allclose(axes.images[0].get_array(), 30, rtol=1e-3)
    assert axes.images[0].colorbar.ax.get_ylabel() == "Deflection towards x (µrad)"
    assert axes.artists[0].txt_label.get_text() == "5 mm"
    assert axes.artists[0].size_bar.get_children()[0].get_width() == pytest.approx(5)
    render_schlieren(prism(3e-5), tmp_path, **options)
    assert (tmp_path / "figure-0000.pdf").read_bytes().startswith(b"%PDF")
    assert Image.open(tmp_path / "figure-0000.png").width > 1500


def test_every_instrument_of_a_series_gets_a_video(tmp_path):
    options = {"wavelength": 633e-9, "background": np.eye(12, dtype=np.uint8), "bits": 16}
    render_schlieren([prism(1e-5), prism(2e-5)], tmp_path, **MM, **options)
    for view in ("schlieren", "shadowgraph", "interferogram", "background"):
        with av.open(str(tmp_path / f"{view}.mp4")) as video:
            assert video.streams[0].frames == 2
