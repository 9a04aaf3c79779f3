"""The film's samples. Its last bits differ between machines, so a re-run is only close."""

from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

from pilotlab.film.render import render_frames
from pilotlab.film.scene_file import load_scene
from pilotlab.film.schedule.priors import load_priors
from pilotlab.runs.recordings import export_recording, open_recording

V1 = Path(__file__).with_name("v1")
V2 = V1.with_name("v2")


def test_a_recording_holds_its_scene_and_its_pictures(tmp_path):
    recording, typed = open_recording(V1 / "film.mcap"), load_scene(V1 / "scene.toml")
    scene = recording.scene()
    assert (scene.camera, scene.film, scene.objects[0]) == (
        typed.camera,
        typed.film,
        typed.objects[0],
    )
    assert_allclose(scene.fields[0].values, np.load(V1 / "volume.npy"))
    assert scene.objects[1].vertices.tolist() == [[1, -1, 0], [3, -1, 0], [2, 1, 0]]
    assert (len(recording.frames), recording.cut) == (2, False)
    for frame in render_frames(scene):
        assert abs(frame.picture - recording.picture(frame.number).astype(int)).mean() < 1
    for suffix in (".csv", ".json"):
        export_recording(recording, tmp_path / f"out{suffix}")


def test_priors_cover_the_film_in_their_file_and_in_the_recording():
    stored, recorded = load_priors(V1 / "priors.json"), open_recording(V1 / "film.mcap").priors()
    assert len(stored.slices) == 8
    assert stored.slices.keys() == recorded.slices.keys()
    assert all(stored.slices[key].passes > prior.passes for key, prior in recorded.slices.items())


def test_a_preview_holds_its_textures_and_what_it_filled_in():
    recording = open_recording(V2 / "film-preview.mcap")
    (mesh,), (typed,) = recording.scene().objects, load_scene(V2 / "textured.toml").objects
    for key in ("uv", "vertex_colors", "face_textures"):
        assert (getattr(mesh, key) == getattr(typed, key)).all()
    assert (mesh.textures[0].pixels == typed.textures[0].pixels).all()
    assert mesh.textures[0].wrap == ("mirror", "clamp")
    traced = recording.samples(0) > 0
    assert recording.frames[0].summary.filled_pixels == (~traced).sum() > 0
    whole = next(render_frames(recording.scene())).picture
    assert abs(whole - recording.picture(0).astype(int))[traced].mean() < 1
