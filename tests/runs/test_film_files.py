"""Film recordings in the commands that take any recording."""

import csv
import json

import pytest
from msgspec.structs import replace
from PIL import Image

from pilotlab.film.output import render_film
from pilotlab.film.record.recording import open_film
from tests.film.test_recording import rewritten


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    folder = tmp_path_factory.mktemp("film")
    render_film("curved_minimal", folder, frames=3, scheduler="reorder", arrays=False)
    return folder


def test_verify_takes_the_folder_and_names_a_difference(run_cli, film, tmp_path):
    assert "matches all 3 frames" in run_cli("verify", film).stdout
    forged = rewritten(
        film, tmp_path / "f.mcap", lambda f: replace(f, summary=replace(f.summary, total_hits=31))
    )
    run = run_cli("verify", forged)
    assert run.exit_code == 1
    assert "frame 2: summary.totalHits was recorded as 31, and the re-run gives 30" in run.stdout


def test_export_writes_each_format(run_cli, film, tmp_path):
    for name, *options in (["e.csv"], ["e.json"], ["e.gif", "--fps", 5]):
        assert run_cli("export", film, "--out", tmp_path / name, *options).exit_code == 0
    rows = list(csv.DictReader((tmp_path / "e.csv").read_text().splitlines()))
    assert (len(rows), sum(int(row["hits"]) for row in rows)) == (240, 90)
    assert json.loads((tmp_path / "e.json").read_text())["schedule"]["mode"] == "reorder"
    gif = Image.open(tmp_path / "e.gif")
    assert (gif.n_frames, gif.info["duration"]) == (3, 200)
    refused = run_cli("export", film, "--out", tmp_path / "e.mp4", "--overlays")
    assert (refused.exit_code, "only --fps" in refused.stderr) == (2, True)


def test_a_films_scene_can_be_rendered_again_in_another_mode(run_cli, film, tmp_path):
    assert run_cli("film", "render", film, "--out", tmp_path).exit_code == 0
    again, first = open_film(tmp_path), open_film(film)
    assert again.schedule.mode == "off"
    assert [frame.hashes for frame in again.frames] == [frame.hashes for frame in first.frames]


def test_a_scene_is_not_taken_for_a_recording(run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    camera = {"position": [0, 0, 5], "look_at": [0, 0, 0]}
    (tmp_path / "s.json").write_text(json.dumps({"camera": camera, "film": {"frames": 1}}))
    (tmp_path / "lens").mkdir()
    assert "film schlieren" in run_cli("film", "render", "n.NPY", "--out", "o").stderr
    for scene in ("s.json", "lens"):
        command = ("film", "render", scene, "--out", "lens", "--size", "8x8", "--force")
        assert run_cli(*command, "--json").json["rays"] == 64
        assert "are for a race recording" in run_cli(*command, "--view", "chase").stderr
