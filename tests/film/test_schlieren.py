import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from pilotlab.core.errors import InputError
from pilotlab.film.schlieren import Bench, render_schlieren, trace_volume
from tests.film.scenes import bell

MM = (1e-3,) * 3
AIR = Bench(spacing_m=MM, quantity="density")
K = 2.26e-4


def grey(path):
    return np.asarray(Image.open(path)).astype(int)


@pytest.mark.parametrize("refine", [1, 2])
def test_a_blob_gives_its_closed_form_in_physical_units(refine):
    sigma, amplitude = 0.006, -0.3 * K
    density = (1.2 - 0.3 * bell(61, sigma, half=0.03)).astype(np.float32)
    seen = trace_volume(density, Bench(spacing_m=MM, quantity="density", refine=refine))
    x, y = np.meshgrid(seen.x_m - 0.03, seen.y_m - 0.03)
    opd = math.sqrt(2 * math.pi) * amplitude * sigma * np.exp(-(x * x + y * y) / (2 * sigma**2))
    assert seen.opd.shape == (60 * refine + 1,) * 2
    assert_allclose(seen.opd, opd, atol=0.002 * np.abs(opd).max())
    assert_allclose(seen.deflection_x, -x / sigma**2 * opd, atol=0.01 * 1.52 * -amplitude)
    assert_allclose(seen.deflection_y, -y / sigma**2 * opd, atol=0.01 * 1.52 * -amplitude)


def test_a_shock_deflects_towards_the_dense_side_without_ringing():
    density = np.full((40, 6, 11), 1.2)
    density[25:] = 3.2
    seen = trace_volume(density, Bench(spacing_m=MM, quantity="density", refine=4))
    jump_m = 2 * K * 0.01
    assert_allclose(seen.opd[:, -1] - seen.opd[:, 0], jump_m, rtol=1e-6)
    assert_allclose(np.trapezoid(seen.deflection_x, seen.x_m), jump_m, rtol=0.01)
    assert seen.deflection_x.min() > -1e-12
    assert np.abs(seen.deflection_x[:, np.abs(seen.x_m - 0.0245) > 0.0016]).max() < 1e-12
    assert np.abs(seen.deflection_y).max() < 1e-12


def test_an_oblique_shock_deflects_by_snells_law():
    x, z = np.meshgrid(np.arange(60.0), np.arange(40.0), indexing="ij")
    density = 1.7 + 0.5 * np.tanh((x + 0.5 * z - 40) / 1.5)
    seen = trace_volume(np.repeat(density[:, None], 3, axis=1), AIR)
    assert_allclose(seen.deflection_x[:, 27:34], K * 1.0 / 0.5, rtol=0.01)


@pytest.mark.parametrize(
    ("axis", "right", "up", "depth_m"), [("x", 2, 3, 0.004), ("y", 1, 3, 0.010), ("z", 1, 2, 0.018)]
)
def test_each_axis_sees_a_uniform_gradient_right_up_to_the_edges(axis, right, up, depth_m):
    spacing_m = (0.001, 0.002, 0.003)
    index = 1 + 1e-4 * np.einsum("i,i...", np.multiply(spacing_m, (1, 2, 3)), np.indices((5, 6, 7)))
    seen = trace_volume(index, Bench(spacing_m=spacing_m, axis=axis))
    assert_allclose(seen.deflection_x, 1e-4 * right * depth_m, rtol=1e-4)
    assert_allclose(seen.deflection_y, 1e-4 * up * depth_m, rtol=1e-4)
    assert (seen.opd[0] > seen.opd[-1]).all()


def test_uniform_gas_is_an_even_grey(tmp_path):
    np.save(tmp_path / "v.npy", np.full((6, 5, 4), 1.2))
    result = render_schlieren(tmp_path / "v.npy", tmp_path, AIR)
    assert result.peak_deflection_rad == 0
    assert result.peak_opd_m < 1e-16
    for name in ("schlieren", "shadowgraph"):
        assert grey(tmp_path / f"{name}-0000.png").tolist() == [[128] * 6] * 5


def test_the_knife_turns_and_cuts_and_a_dense_blob_focuses(tmp_path):
    np.save(tmp_path / "v.npy", 1 + 1e-5 * bell(31, 0.25))
    render_schlieren(tmp_path / "v.npy", tmp_path / "a", Bench(spacing_m=MM))
    bench = Bench(spacing_m=MM, knife_angle_deg=90, cutoff=0.8)
    render_schlieren(tmp_path / "v.npy", tmp_path / "b", bench)
    plain, turned = (grey(tmp_path / name / "schlieren-0000.png") for name in "ab")
    assert (plain[15, 11], plain[0, 0], plain[15, 19]) == pytest.approx((255, 128, 0), abs=2)
    assert (turned[19, 15], turned[0, 0], turned[11, 15]) == pytest.approx((178, 51, 0), abs=2)
    shadow = grey(tmp_path / "a" / "shadowgraph-0000.png")
    assert shadow[15, 15] > 200 > 125 > shadow[15, 22]


@pytest.mark.parametrize("as_folder", [False, True])
def test_a_series_keeps_one_contrast(tmp_path, as_folder):
    series = np.array([1.2 + strength * bell(21, 0.25) for strength in (0.1, 0.2, 0.4)])
    np.save(tmp_path / "all.npy", series)
    (tmp_path / "steps").mkdir()
    for step, volume in zip((2, 10, 100), series, strict=True):
        np.save(tmp_path / "steps" / f"t{step}.npy", volume)
    result = render_schlieren(tmp_path / ("steps" if as_folder else "all.npy"), tmp_path / "o", AIR)
    swings = [np.ptp(grey(tmp_path / "o" / f"schlieren-000{frame}.png")) for frame in range(3)]
    assert swings == pytest.approx([64, 128, 255], rel=0.04)
    assert result.frames == 3
    assert (tmp_path / "o" / "shadowgraph.mp4").exists()


def test_doubtful_volumes_are_remarked_on(tmp_path):
    np.save(tmp_path / "single.npy", (1 + 1e-5 * bell(9, 0.3)).astype(np.float32))
    np.save(tmp_path / "density.npy", 1.2 - 0.3 * bell(9, 0.3))
    for name, remark in (("single", "float64"), ("density", "`quantity='density'`")):
        result = render_schlieren(tmp_path / f"{name}.npy", tmp_path / name, Bench(spacing_m=MM))
        assert any(remark in note for note in result.notes)


def test_rays_that_a_plasma_turns_back_are_nan_and_counted(tmp_path):
    x, _, z = np.indices((60, 2, 30))
    np.save(tmp_path / "v.npy", 0.6 - 0.4 * np.tanh((x + z - 45) / 4))
    result = render_schlieren(tmp_path / "v.npy", tmp_path, Bench(spacing_m=MM))
    assert result.lost_rays == np.isnan(np.load(tmp_path / "frame-0000.npz")["opd"]).sum() > 0


def test_a_series_of_mixed_shapes_or_without_spacing_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((3, 3, 3)))
    np.save(tmp_path / "b.npy", np.ones((3, 3, 4)))
    with pytest.raises(InputError, match=r"b\.npy: has the shape"):
        render_schlieren(tmp_path, tmp_path / "o", AIR)
    assert not (tmp_path / "o").exists()
    with pytest.raises(InputError, match="give `spacing=`"):
        render_schlieren(tmp_path / "a.npy", tmp_path / "p")
