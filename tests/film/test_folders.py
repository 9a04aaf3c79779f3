"""What `force` replaces in the folder of a film or a schlieren run, and what it never does."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import nrrd
import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

import pilotlab
from pilotlab import InputError, film
from pilotlab.film.schedule.priors import load_priors
from tests.files.kills import MARKS, assert_old_or_new_after_kills, visible
from tests.film.scenes import bell, small
from tests.film.test_meshes import OBJ_CARD

render = partial(film.render_film, "curved_minimal", threads=1)


def schlieren(out, frames=1, strength=1e-4, **options):
    series = [1 + strength * (1 + frame) * bell(9, 0.3) for frame in range(frames)]
    return film.render_schlieren(series, out, spacing=1e-3, threads=1, **options)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def without_its_list(folder):
    """As 0.2.0 left it."""
    (listed,) = folder.glob(".pilotlab-*.files")
    listed.unlink()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(
            partial(render, frames=3, scheduler="reorder"),
            partial(render, frames=2, size=(40, 24)),
            marks=MARKS,
            id="render",
        ),
        pytest.param(
            partial(schlieren, frames=3),
            partial(schlieren, frames=2, strength=-2e-4),
            marks=MARKS,
            id="schlieren",
        ),
    ],
)
def test_a_killed_run_leaves_the_whole_old_result_or_the_whole_new_one(old, new, out):
    def write_new():
        # PyAV keeps workers for each thread that has made a video, and a fork loses them.
        with ThreadPoolExecutor() as pool:
            pool.submit(new, out, force=True).result()

    assert_old_or_new_after_kills(partial(old, out), write_new, out)


def test_an_interrupted_film_waits_beside_the_earlier_one(out):
    def interrupt(frame, _):
        if frame.number == 1:
            raise KeyboardInterrupt

    render(out, frames=3)
    before = visible(out)
    with pytest.raises(KeyboardInterrupt):
        render(out, frames=3, size=(8, 8), force=True, on_frame=interrupt)
    assert visible(out) == before
    assert len(pilotlab.open(out / "unfinished").frames) == 2


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize(
    ("make", "others"),
    [
        (partial(render, scheduler="observe"), ["schlieren.mp4", "schlieren-0000.png"]),
        (partial(render, record=False), ["scheduler.log"]),
        (partial(render, arrays=False), ["frame-0002.npz"]),
        (schlieren, ["film.mp4", "film.mcap", "frame-0001.png", "schlieren-0003.png"]),
    ],
)
def test_a_shorter_result_leaves_no_stale_frame_and_all_other_files(make, others, listed, out):
    make("fresh", frames=1)
    make(out, frames=3)
    if not listed:
        without_its_list(out)
    own = dict.fromkeys([*others, "frame-0003.png", "frame-0500.png", "frame-0500.npz"], b"mine")
    for name, data in own.items():
        (out / name).write_bytes(data)
    with pytest.raises(InputError, match="pass `force=True`"):
        make(out, frames=1)
    make(out, frames=1, force=True)
    assert visible(out) == visible(Path("fresh")) | own


@pytest.mark.parametrize("listed", [True, False])
def test_a_picture_that_was_changed_since_stays(listed, out):
    render(out, frames=3)
    if not listed:
        without_its_list(out)
    Image.new("RGB", (80, 45)).save(out / "frame-0002.png")
    render(out, force=True)
    assert sorted(path.name for path in out.glob("*.png")) == ["frame-0000.png", "frame-0002.png"]


@pytest.mark.parametrize("listed", [True, False])
def test_one_command_leaves_the_others_result_whole(listed, out):
    render(out, frames=2)
    if not listed:
        without_its_list(out)
    before = visible(out)
    with pytest.raises(InputError, match="holds the results of film render"):
        schlieren(out, force=True)
    assert visible(out) == before


@pytest.mark.parametrize("earlier", [False, True], ids=["named", "loaded earlier"])
@pytest.mark.parametrize("kind", ["sky", "scene", "mesh", "texture", "volume", "detached"])
def test_no_file_of_a_scene_is_replaced(kind, earlier, out):
    """Each is, or is a link to, a file whose name the film needs."""
    out.mkdir()
    taken, scene = out / "frame-0000.png", small("curved_minimal")
    if kind == "sky":
        Image.new("RGB", (4, 2)).save(taken)
        scene = replace(scene, sky=film.Sky(file=str(taken)))
    elif kind == "scene":
        scene = taken
        taken.write_text("[camera]\nposition = [0, 0, 5]\nlook_at = [0, 0, 0]\n")
    elif kind == "mesh":
        Path("m.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        taken.hardlink_to("m.obj")
        scene = replace(scene, objects=(film.Mesh(file="m.obj"),))
    elif kind == "texture":
        Image.new("RGB", (4, 2)).save(taken)
        Path("m.mtl").write_text(f"newmtl a\nmap_Kd {taken.resolve()}\n")
        Path("m.obj").write_text(f"mtllib m.mtl\nusemtl a\n{OBJ_CARD}")
        scene = replace(scene, objects=(film.Mesh(file="m.obj"),))
    else:
        np.save("v.npy", np.ones((2, 2, 2)))
        nrrd.write("v.nhdr", np.ones((2, 2, 2)), {"encoding": "raw"})
        file, data = ("v.npy", "v.npy") if kind == "volume" else ("v.nhdr", "v.raw")
        taken.hardlink_to(data)
        scene = replace(scene, fields=(film.Grid(file=file, bounds=((0, 0, 0), (1, 1, 1))),))
    scene = film.load_scene(scene) if earlier else scene
    before = visible(out)
    with pytest.raises(InputError, match="is an input"):
        film.render_film(scene, out, force=True)
    assert visible(out) == before


@pytest.mark.parametrize("listed", [True, False])
def test_a_films_folder_is_an_input_as_a_whole(listed, out):
    render(out, frames=2)
    if not listed:
        without_its_list(out)
    before = visible(out)
    with pytest.raises(InputError, match="is an input"):
        pilotlab.export(out, out / "film.mp4", force=True)
    for source in (out, out / "film.mcap", pilotlab.open(out).scene()):
        with pytest.raises(InputError, match="is an input"):
            pilotlab.film_recording(source, out, force=True)
    assert visible(out) == before


def test_a_series_may_be_written_into_its_own_folder(out):
    out.mkdir()
    for frame in range(2):
        np.save(out / f"frame-{frame:04}.npy", 1 + 1e-4 * frame * bell(9, 0.3))
    volumes = visible(out)
    for force in (False, True):
        assert film.render_schlieren(out, out, spacing=1e-3, force=force).frames == 2
    assert volumes.items() < visible(out).items()


def test_a_second_run_on_one_priors_file_is_refused_before_its_work():
    def meanwhile(*_):
        with ThreadPoolExecutor() as pool, pytest.raises(InputError, match="in use by another"):
            pool.submit(render, "second", priors="p.json", size=(16, 8)).result()

    render("first", priors="p.json", on_frame=meanwhile)
    assert not Path("second").exists()
    firsts = load_priors("p.json").slices
    render("second", priors="p.json", subtile_width=5)
    assert firsts.items() < load_priors("p.json").slices.items()


def test_priors_may_lie_in_the_folder_but_not_under_a_name_of_the_films(out):
    for _ in range(2):
        render(out, priors=out / "p.json", force=True)
    assert max(prior.passes for prior in load_priors(out / "p.json").slices.values()) == 1.85
    shutil.rmtree(out)
    with pytest.raises(InputError, match="named like the film's own files"):
        render(out, priors=out / "scheduler.jsonl")
