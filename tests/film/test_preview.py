"""Previews against the whole picture, and against the plain ways to a quicker one."""

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from pilotlab.film import Film, Schedule, Stage, render_frames
from pilotlab.film.bands import subtile_table, trace_bands
from pilotlab.film.preview.passes import trace_preview
from pilotlab.film.stage import new_arrays
from pilotlab.film.tiling import Tiling
from tests.film.scenes import moving, small


def first(scene, budget=None, **options):
    return next(render_frames(scene, schedule=Schedule("reorder", budget), **options))


def psnr_db(picture, truth):
    resized = Image.fromarray(picture).resize(truth.shape[1::-1], Image.Resampling.LANCZOS)
    return 10 * np.log10(255**2 / np.mean((np.array(resized, float) - truth) ** 2))


@pytest.mark.parametrize("name", ["lens", "mirage", "plume", "black_hole"])
def test_a_quarter_of_the_work_beats_half_the_size_and_no_antialiasing(name):
    scene = small(name, 192, 108)
    stage, rivals = Stage(scene), [small(name, 96, 54)]
    if scene.film.antialias > 1:
        rivals.append(replace(scene, film=replace(scene.film, antialias=1)))
    truth = first(stage).picture
    best = max(psnr_db(first(rival).picture, truth) for rival in rivals)
    assert psnr_db(first(stage, 0.25).picture, truth) > best + 2


@pytest.mark.parametrize("share", [0.05, 0.25, 0.6])
@pytest.mark.parametrize("antialias", [1, 3])
def test_a_preview_keeps_to_its_share_of_the_work(share, antialias):
    stage = Stage(moving(antialias=antialias))
    subtiles, out = subtile_table(Tiling(stage.scene.film)), new_arrays(45, 125)

    def trace(world):
        return trace_bands(world, subtiles, np.indices(subtiles.shape)[1], out, 1)

    spent = trace_preview(stage.world(0), share, out, trace)[0]["work"].sum()
    assert 0.5 * share < spent / trace(stage.world(0))[0]["work"].sum() < 1.1 * share


@pytest.mark.parametrize(
    "film", [{}, {"antialias": 2}, {"stride": 3}, {"antialias": 2, "edge_contrast": 255}]
)
def test_what_is_not_marked_was_traced(film):
    scene = moving(**film)
    previews = render_frames(scene, 5, schedule=Schedule("priors", 0.2))
    for preview, whole in zip(previews, render_frames(scene, 5), strict=True):
        traced = ~preview.stale
        assert preview.summary.rays == traced.sum() == traced.size - preview.summary.filled_pixels
        assert preview.summary.total_hits == (whole.arrays.hit[traced] >= 0).sum()
        assert 0 < traced.mean() < 1
        for found, true in zip(preview.arrays[1:], whole.arrays[1:], strict=True):
            assert (found[traced] == true[traced]).all()
        assert np.isin(preview.arrays.depth, whole.arrays.depth[traced]).all()
        finished = preview.samples == (5 if film == {"antialias": 2} else 1)
        assert finished.any()
        assert (preview.arrays.picture[finished] == whole.arrays.picture[finished]).all()


def test_threads_change_no_bit_and_each_subtile_is_reported_once_it_is_whole():
    seen = []

    def note(done):
        assert done.arrays.depth[done.pixels].all()
        seen.append((done.band, done.subtile))

    one = first(moving(antialias=2), 0.3, threads=1)
    three = first(moving(antialias=2), 0.3, threads=3, on_subtile=note)
    assert all(map(np.array_equal, (*one.arrays, one.samples), (*three.arrays, three.samples)))
    assert seen == [(band.band, subtile) for band in three.bands for subtile in band.order]


@pytest.mark.parametrize("size", [(1, 1), (50, 3), (4, 4), (5, 33), (17, 9), (64, 16)])
@pytest.mark.parametrize("share", [1e-9, 0.1, 0.999])
def test_a_film_of_any_size_is_filled_to_its_edges(size, share):
    scene = replace(moving(), film=Film(width=size[0], height=size[1]))
    frame = first(scene, share)
    assert np.allclose(np.linalg.norm(frame.arrays.direction, axis=2), 1)
    assert frame.picture.any(axis=2).all()


def test_the_whole_budget_gives_the_whole_picture():
    scene = moving(antialias=2)
    assert (first(scene, 1).picture == first(scene).picture).all()
