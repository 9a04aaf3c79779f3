"""`pilotlab.film`, as a program or a notebook uses it."""

import io
import re
from pathlib import Path

import nrrd
import numpy as np
import pytest
from PIL import Image

import pilotlab
from pilotlab import InputError, film
from pilotlab.film.schlieren import Bench, trace_volume
from tests.film.scenes import bell, moving

DENSITY = 1.2 - 0.3 * bell(21, 0.3)
AIR = {"spacing": 1e-3, "quantity": "density"}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def same(ours, theirs):
    return all(
        a.keys() == b.keys() and all(np.array_equal(a[name], b[name]) for name in a)
        for a, b in zip(ours, theirs, strict=True)
    )


def drawn(thing):
    return np.array(Image.open(io.BytesIO(thing._repr_png_())))


def test_a_volume_is_an_array_or_a_file_and_its_options_keywords_or_a_bench():
    view = film.trace_volume(DENSITY, spacing=1e-3, quantity="density")
    assert view.deflection_x.max() == pytest.approx(1.520347 * 0.3 * 2.26e-4, rel=0.03)
    np.save("v.npy", DENSITY)
    nrrd.write("v.nrrd", DENSITY, {"spacings": [1, 1, 1], "units": ["mm"] * 3})
    for other in (
        film.trace_volume("v.npy", spacing=np.full(3, 1e-3), quantity="density"),
        film.trace_volume(Path("v.nrrd"), quantity="density"),
        trace_volume(DENSITY, Bench(spacing_m=(1e-3,) * 3, quantity="density")),
        trace_volume(DENSITY, Bench(spacing_m=(1, 1, 1), quantity="density"), spacing=1e-3),
    ):
        assert np.array_equal(other.opd, view.opd)


def test_a_film_in_memory_is_the_one_that_is_written(tmp_path, monkeypatch):
    options = {"frames": 3, "size": (40, 24), "budget": 0.5, "priors": "p.json"}
    kept = film.render_film(moving(), **options)
    assert not list(tmp_path.iterdir())
    assert (kept.out, kept.video, kept.recording) == (None, None, None)
    assert "priors were not saved" in kept.notes[-1]
    film.render_film("lens", "o", size=(8, 8))
    written = film.render_film(moving(), "o", force=True, **options)
    assert Path(written.video) == Path("o/film.mp4")
    assert np.array_equal(kept.pictures[2], Image.open("o/frame-0002.png"))
    monkeypatch.chdir(tmp_path.parent)
    assert np.array_equal(kept.pictures, written.pictures)
    assert same(kept.arrays[1:], written.arrays[1:])
    assert kept.frames == written.frames


def test_schlieren_in_memory_is_what_is_written(tmp_path):
    series = [DENSITY, DENSITY**2]
    kept = film.render_schlieren(series, knife_angle=30, **AIR)
    assert not list(tmp_path.iterdir())
    written = film.render_schlieren(np.array(series), "o", knife_angle=30, **AIR)
    assert np.array_equal(kept.schlieren[1], Image.open("o/schlieren-0001.png"))
    assert np.array_equal(kept.shadowgraph, written.shadowgraph)
    assert same(kept.arrays, written.arrays)


def test_a_film_too_long_for_memory_is_refused_at_once():
    with pytest.raises(InputError, match="8 GiB in memory; give `out=`"):
        film.render_film("lens", frames=1000)


def test_results_are_brief_and_draw_themselves():
    result = film.render_film(moving(), "o")
    frame, recording = next(film.render_frames(moving())), pilotlab.open("o")
    view, views = film.trace_volume(DENSITY, **AIR), film.render_schlieren(DENSITY, **AIR)
    plume = film.load_scene("plume")
    for thing in (result, result.arrays, frame, recording, recording.frames[0], view, views, plume):
        assert len(repr(thing)) < 80
    assert np.array_equal(drawn(frame), frame.picture)
    assert np.array_equal(drawn(result), drawn(recording))
    assert np.array_equal(drawn(result)[:90:2, :250:2], frame.picture)
    assert np.array_equal(drawn(view), drawn(views))
    assert np.array_equal(drawn(view)[:399:19, :399:19, 0], views.schlieren[0])


@pytest.mark.parametrize(
    ("command", "keyword", "value"),
    [
        ("render", "frames", 0),
        ("render", "antialias", 9),
        ("render", "fps", 0),
        ("render", "subtile_width", 0),
        ("render", "budget", 2),
        ("schlieren", "spacing", -1),
        ("schlieren", "gladstone_dale", 0),
        ("schlieren", "knife_angle", 1e30),
        ("schlieren", "full_scale", 0),
        ("schlieren", "screen_distance", 0),
    ],
)
def test_a_bad_option_is_named_as_it_was_given(run_cli, command, keyword, value):
    np.save("v.npy", DENSITY)
    source, flag = "lens" if command == "render" else "v.npy", "--" + keyword.replace("_", "-")
    with pytest.raises(InputError, match=f"^{keyword}: "):
        (film.render_film if command == "render" else film.render_schlieren)(
            source, **{keyword: value}
        )
    assert f"error: {flag}: " in run_cli("film", command, source, "--out", "o", flag, value).stderr


def test_advice_names_the_keyword_or_the_flag(run_cli):
    np.save("v.npy", DENSITY)
    command = ("film", "schlieren", "v.npy", "--out", "o")
    assert "give --spacing in" in run_cli(*command).stderr
    assert "--quantity density" in run_cli(*command, "--spacing", 1).stderr
    for options in ({"size": 640}, {"size": (0, 9)}, {"scheduler": "fast"}):
        with pytest.raises(InputError, match=f"^{next(iter(options))}: "):
            film.render_film("lens", **options)


def test_the_library_spells_no_flag():
    package = Path(pilotlab.__file__).parent
    for pattern in ("film/**/*.py", "runs/onboard/*.py", "runs/film_sources.py"):
        for path in package.glob(pattern):
            assert not re.search(r"--[a-z]", path.read_text("utf-8")), path
