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
    np.save(tmp_path / "wide.npy", 1 + 0.3 * bell(9, 0.3))
    np.save(tmp_path / "lens.npy", np.where(bell(21, 0.3) > 0.2, 1.45, 1.33))
    for name, remark in (("single", "float64"), ("wide", "`quantity="), ("lens", "staircase")):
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


def test_a_faint_bump_keeps_its_strength_wherever_it_lies_in_a_stratified_tank():
    x, y, z = np.indices((25, 25, 150)) - np.array([12, 12, 0])[:, None, None, None]
    for middle in range(30, 120, 13):
        index = 1.35 - 6e-5 * y + 2e-6 * np.exp(-(x * x + y * y + (z - middle) ** 2) / 32)
        peak = trace_volume(index, spacing=3e-4).deflection_x.max()
        assert peak == pytest.approx(1.520347 * 2e-6 / 1.35, rel=0.01)


def test_a_feature_of_one_cell_counts_in_full_wherever_it_lies():
    for plane in (1, 37, 48, 130, 198):
        density = np.full((6, 5, 200), 1.2)
        density[:, :, plane] += 0.01 * np.arange(6)[:, None]
        seen = trace_volume(density, AIR)
        assert_allclose(seen.deflection_x, 0.01 * K / (1 + 1.2 * K), rtol=1e-4)
        assert_allclose(seen.shift_x, seen.deflection_x * (199 - plane) * 1e-3, rtol=1e-4)


def test_pixels_are_square_so_a_ball_is_round():
    x, y, z = np.ogrid[-18:19:3, -18:18.1:0.5, -18:19]
    density = 1.2 - 0.2 * np.exp(-(x * x + y * y + z * z) / 98)
    seen = trace_volume(density, spacing=(3e-3, 5e-4, 1e-3), quantity="density")
    assert seen.opd.shape == (73, 73)
    assert_allclose(seen.opd, seen.opd.T, atol=0.01 * -seen.opd.min())


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("slope", [0.002, 3.0], ids=["marched", "bent"])
def test_a_solid_is_opaque_and_its_rim_bends_nothing(masked, slope):
    x, y, z = np.indices((30, 26, 9))
    clear, body = 1.2 + slope * x, (np.hypot(x - 14, y - 11) < 5) & (z < 3)
    given = np.ma.array(clear * ~body, mask=body) if masked else np.where(body, np.nan, clear)
    before, options = given.copy(), {"spacing": (1e-3, 1e-3, 6e-3), "quantity": "density"}
    result, without = render_schlieren(given, **options), trace_volume(clear, **options)
    arrays, outline = result.arrays[0], body.any(axis=2).T[::-1]
    assert np.array_equal(arrays["blocked"], outline)
    assert_allclose(arrays["deflection_x"][~outline], without.deflection_x[~outline], rtol=1e-3)
    assert not result.schlieren[0][outline].any()
    assert (result.blocked_rays, result.lost_rays) == (outline.sum(), 0)
    assert (result.bent_rays > 0) == (slope > 1)
    assert np.array_equal(given, before, equal_nan=True)


def test_a_few_extreme_rays_do_not_set_the_contrast():
    density = 1.2 + 0.002 * bell(61, 0.25)
    calm = render_schlieren(density, bench=AIR)
    density[5, 7, 30] = 20
    spiked = render_schlieren(density, bench=AIR)
    assert spiked.peak_deflection_rad > 1000 * calm.peak_deflection_rad
    assert spiked.full_scale_rad < 1.6 * calm.full_scale_rad
    assert spiked.screen_distance_m > 0.1 * calm.screen_distance_m


def test_a_small_feature_in_a_wide_calm_field_is_not_burnt_out():
    density = 1.2 + 0.1 * np.pad(bell(31, 0.2), ((100, 100), (100, 100), (0, 0)))
    result = render_schlieren(density, bench=AIR)
    assert result.full_scale_rad == result.peak_deflection_rad


@pytest.mark.parametrize(
    "names",
    [
        ["r_0.05", "r_0.1", "r_0.15", "r_0.2"],
        ["t_-2.5", "t_-1", "t_0", "t_10"],
        ["step-2", "step-10", "step-11", "step-100"],
        ["t5e-05", "t0.0001", "t1.5e-4", "t2E-3"],
    ],
)
def test_a_folder_is_taken_in_the_order_of_its_numbers(tmp_path, names):
    for step, name in enumerate(names):
        np.save(tmp_path / f"{name}.npy", 1.2 + 0.01 * step * np.indices((3, 3, 3))[0])
    result = render_schlieren(tmp_path, bench=AIR)
    assert np.all(np.diff([arrays["deflection_x"].mean() for arrays in result.arrays]) > 0)
    assert not result.notes[1:]


def test_a_folder_of_two_series_is_refused(tmp_path):
    for name in ("rho_1", "rho_2", "T_1", "T_2"):
        np.save(tmp_path / name, np.ones((3, 3, 3)))
    with pytest.raises(InputError, match=r"several series, such as T_\*.npy and rho_\*.npy"):
        render_schlieren(tmp_path, bench=AIR)


@pytest.mark.parametrize("name", ["air_density_010", "jetRho", "RHO_MEAN", "t0", "p_3", "temp"])
def test_a_word_of_a_name_may_speak_against_an_index(tmp_path, name):
    np.save(tmp_path / name, values := 1.34 + 0.01 * bell(5, 0.5))
    np.savez(tmp_path / "f", **{name + "_a": values})
    for file in (tmp_path / f"{name}.npy", tmp_path / "f.npz"):
        if name[0] in "tp":
            assert trace_volume(file, spacing=1e-3).ambient_index == pytest.approx(1.34, abs=0.01)
        else:
            with pytest.raises(InputError, match="its name says density"):
                trace_volume(file, spacing=1e-3)


def test_a_liquid_with_the_constant_of_air_is_remarked_on():
    water = 998 + bell(9, 0.5)
    assert "`gladstone_dale=`" in render_schlieren(water, bench=AIR).notes[0]
    assert not render_schlieren(water, bench=AIR, gladstone_dale=3.3e-4).notes


def test_a_plane_is_extruded_and_needs_its_depth():
    plane = 1.2 + 0.01 * np.indices((7, 5))[1]
    seen = trace_volume(plane, AIR, depth=0.2)
    assert_allclose(seen.deflection_y, 10 * K * 0.2, rtol=1e-3)
    with pytest.raises(InputError, match="is a plane; give the test section's `depth=`"):
        trace_volume(plane, AIR)
    with pytest.raises(InputError, match=r"^depth: is for a plane"):
        trace_volume(np.ones((3, 3, 3)), AIR, depth=0.2)


@pytest.mark.parametrize("radius_first", [False, True])
def test_a_revolved_plane_gives_its_abel_transform(radius_first):
    x, r = np.indices((49, 31))
    plane = 1.2 - 0.3 * np.exp(-((x - 24) ** 2 + r * r) / 72)
    seen = trace_volume(plane.T if radius_first else plane, AIR, axisymmetric=True)
    x, y = np.meshgrid(seen.x_m - seen.x_m.mean(), seen.y_m - seen.y_m.mean())
    opd = -0.3 * K * math.sqrt(2 * math.pi) * 0.006 * np.exp(-(x * x + y * y) / 72e-6)
    assert seen.opd.shape == ((49, 61) if radius_first else (61, 49))
    assert_allclose(seen.opd, opd, atol=0.002 * -opd.min())
    assert_allclose(seen.deflection_y, -y / 36e-6 * opd, atol=0.01 * 1.52 * 0.3 * K)


def test_an_axis_of_symmetry_that_is_not_plain_is_asked_for():
    whole_slice = 1.2 - 0.3 * bell(21, 0.2)[:, :, 10]
    with pytest.raises(InputError, match="give `symmetry_axis=`"):
        trace_volume(whole_slice, AIR, axisymmetric=True)
    assert trace_volume(whole_slice, AIR, axisymmetric=True, symmetry_axis="x").opd.shape == (
        41,
        21,
    )


@pytest.mark.parametrize("direction", [(1, 0, 2), (-1, 0.7, 0.4), (0, 0, -1), (1, 1, 1)])
def test_any_direction_sees_an_ellipsoids_own_projection(direction):
    sigmas, light = np.array([4e-3, 5e-3, 6e-3]), direction / np.linalg.norm(direction)
    places = np.moveaxis(np.indices((51, 51, 51)) - 25, 0, -1) * 1e-3
    density = 1.2 + 0.1 * np.exp(-0.5 * ((places / sigmas) ** 2).sum(axis=-1))
    seen = trace_volume(density, AIR, direction=direction)
    along_m = np.linalg.norm(light / sigmas) ** -1
    assert seen.opd.max() == pytest.approx(0.1 * K * math.sqrt(2 * math.pi) * along_m, rel=0.015)
    total = 0.1 * K * (2 * math.pi) ** 1.5 * sigmas.prod()
    assert seen.opd.sum() * (seen.x_m[1] - seen.x_m[0]) ** 2 == pytest.approx(total, rel=0.002)
    slope = np.gradient(seen.opd, seen.x_m, axis=1)
    assert_allclose(seen.deflection_x, slope, atol=0.03 * slope.max())


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (1.2 - 0.01 * bell(5, 0.5), {}, "unlike a refractive index"),
        (998 + bell(5, 0.5), {}, "unlike a refractive index"),
        (0.41 + 0.01 * bell(5, 0.5), {}, "unlike a refractive index"),
        (1e24 * bell(5, 0.5), {"quantity": "electron_density"}, "`wavelength=`"),
        (1e24 * bell(5, 0.5), {"quantity": "density"}, "index above 1000"),
        (0.5 - bell(5, 0.5), {"quantity": "density"}, "not negative"),
        (np.full((3, 3, 3), np.nan), {}, "holds no gas"),
        (np.ones((3, 3, 3), complex), {}, "real numbers"),
        (np.ones((3, 1, 1)), {}, "at least 2 samples"),
        (np.ones((3, 3, 3)), {"direction": (0, 0, 0)}, "^direction: "),
        (np.ones((3, 3, 3)), {"region": (5, 6, 0, 1)}, "^region: holds too little"),
        (np.ones((3, 3, 3)), {"wavelength": 633}, "^wavelength: must be in metres"),
        (np.ones((3, 3, 3)), {"pressure": 1e5}, "^pressure: needs a file"),
    ],
)
def test_what_would_need_a_guess_is_refused(values, options, cause):
    with pytest.raises(InputError, match=cause):
        trace_volume(values, spacing=1e-3, **options)
