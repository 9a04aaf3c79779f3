import csv
import json
from pathlib import Path

import av
import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from pilotlab.blackbox.reader import Recording
from pilotlab.blackbox.writer import write_recording
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.core.video import encode_png
from pilotlab.film.output import render_film
from pilotlab.film.record import recorder
from pilotlab.film.record.export import WRITERS, write_video
from pilotlab.film.record.messages import ARRAYS, FRAMES, PRIORS, Header
from pilotlab.film.record.recording import open_film
from pilotlab.film.record.verify import verify_film
from pilotlab.film.scene import Grid, Mesh, Sky
from tests.film.scenes import bell, moving

OLD_PREVIEW = Path(__file__).with_name("preview-v1.mcap")  # of curved_minimal, by version 0.2.0


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A preview with priors from an earlier run, of a scene whose files are then deleted."""
    folder = tmp_path_factory.mktemp("film")
    np.save(folder / "n.npy", (1 + 0.1 * bell(9, 0.3)).astype(">f4"))
    scene = replace(
        moving(),
        sky=Sky(pixels=np.arange(96).reshape(4, 8, 3)),
        fields=(Grid(file=str(folder / "n.npy"), bounds=((-1, -1, 1), (1, 1, 3))),),
        objects=(*moving().objects, Mesh(vertices=2 * np.eye(3), faces=[(0, 1, 2)])),
    )
    render_film(scene, folder / "first", priors=folder / "p.json", frames=1)
    frames = []
    options = {"priors": folder / "p.json", "budget": 0.5}
    render_film(scene, folder, **options, on_frame=lambda frame, _: frames.append(frame))
    (folder / "n.npy").unlink()
    return folder, frames


def rewritten(source, out, change=lambda frame: frame, header=lambda header: header):
    """A copy with its header and its third frame changed."""
    file, channels = Recording(source / "film.mcap"), [ARRAYS, PRIORS, FRAMES]
    opening = {"world": "film", "rules_version": 1, "header": header(file.header(Header))}
    with write_recording(out, **opening, channels=channels) as writer:
        for channel in channels:
            for index, value in enumerate(file.read(channel)):
                writer.write(
                    channel, 0, change(value) if (channel, index) == (FRAMES, 2) else value
                )
    return out


def with_order(frame, order):
    return replace(frame, bands=[replace(frame.bands[0], order=order), *frame.bands[1:]])


def test_it_holds_what_was_measured(run):
    folder, frames = run
    recording = open_film(folder)
    assert (len(recording.frames), recording.cut, recording.schedule.budget) == (8, False, 0.5)
    for kept, made in zip(recording.frames, frames, strict=True):
        assert (kept.bands, kept.summary) == (made.bands, made.summary)
        assert np.array_equal(kept.counts, made.counts)
        assert (recording.picture(made.number) == made.picture).all()
        assert (np.array(Image.open(folder / f"frame-000{made.number}.png")) == made.picture).all()
        arrays = np.load(folder / f"frame-000{made.number}.npz")
        assert (recording.samples(made.number) == arrays["samples"]).all()
        assert ((arrays["samples"] == 0) == arrays["stale"]).all()
        assert kept.summary.filled_pixels == arrays["stale"].sum() > 0
    assert recording.frames[0].summary.frame_phase == "cold_start_prior_ranked"


def test_it_runs_again_on_its_own(run):
    result = verify_film(open_film((run[0] / "film.mcap").read_bytes()))
    assert (result.identical, result.first_difference, result.frames) == (True, None, 8)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        (
            lambda f: replace(f, png=encode_png(np.full((45, 125, 3), 255, np.uint8))),
            "picture[0][0]",
        ),
        (lambda f: replace(f, samples=encode_png(np.zeros((45, 125), np.uint8))), "samples[0][0]"),
        (lambda f: replace(f, samples=b""), "is_preview"),
        (lambda f: replace(f, counts=b"\x63" + f.counts[1:]), "rays[0][0]"),
        (lambda f: with_order(f, f.bands[0].order[::-1]), "band[0].order"),
        (lambda f: replace(f, summary=replace(f.summary, total_hits=0)), "summary.totalHits"),
        (lambda f: replace(f, hashes=f.hashes | {"depth": "0"}), "hash.depth"),
    ],
)
def test_verify_finds_the_first_difference(run, tmp_path, change, field):
    result = verify_film(open_film(rewritten(run[0], tmp_path / "r.mcap", change)))
    assert not result.identical
    assert (result.first_difference.frame, result.first_difference.field) == (2, field)


@pytest.mark.parametrize(
    "change",
    [
        lambda f: replace(f, png=b"no"),
        lambda f: replace(f, png=encode_png(np.zeros((2, 2, 3), np.uint8))),
        lambda f: replace(f, samples=f.png),
        lambda f: replace(f, counts=f.counts[4:]),
        lambda f: replace(f, bands=f.bands[1:]),
        lambda f: with_order(f, [0] * 8),
        lambda f: with_order(f, list(range(9, 17))),
    ],
)
def test_a_frame_that_does_not_fit_is_refused(run, tmp_path, change):
    with pytest.raises(InputError, match="frame 2: "):
        open_film(rewritten(run[0], tmp_path / "r.mcap", change))


def test_a_recordings_scene_opens_no_file(run, tmp_path):
    def without_pixels(header):
        return replace(
            header, scene=header.scene | {"sky": {"file": str(run[0] / "frame-0000.png")}}
        )

    with pytest.raises(InputError, match="does not hold the content"):
        open_film(rewritten(run[0], tmp_path / "r.mcap", header=without_pixels)).scene()


def test_a_cut_or_damaged_file_opens_in_part_or_is_refused(run):
    data, random, opened = (run[0] / "film.mcap").read_bytes(), np.random.default_rng(3), 0
    for place in random.integers(len(data), size=30).tolist():
        for variant in (data[:place], data[:place] + b"\xa5" + data[place + 1 :]):
            try:
                recording = open_film(variant)
            except InputError:
                continue
            opened += recording.cut
            assert [f.summary for f in recording.frames] == [f.summary for f in run[1]][
                : len(recording.frames)
            ]
    assert opened


def test_an_interrupted_run_keeps_its_frames(tmp_path):
    def interrupt(frame, _):
        if frame.number == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        render_film(moving(), tmp_path, scheduler="reorder", on_frame=interrupt)
    result = verify_film(open_film(tmp_path))
    assert (result.identical, result.cut, result.frames) == (True, True, 3)
    assert [path.name for path in tmp_path.glob(".*")] == [".pilotlab-film-render.files"]


def test_arrays_past_the_limit_are_left_out_and_verify_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_ARRAY_BYTES", 10)
    render_film(replace(moving(), sky=Sky(pixels=np.ones((2, 2, 3), int))), tmp_path, frames=1)
    with pytest.raises(UnavailableError, match="cannot be re-run"):
        verify_film(open_film(tmp_path))


def test_exports(run, tmp_path):
    folder, frames = run
    for suffix, write in WRITERS.items():
        write(open_film(folder), tmp_path / f"e{suffix}")
    for name in ("e.mp4", "e.gif"):
        write_video(open_film(folder), tmp_path / name, 24)
    rows = list(csv.DictReader((tmp_path / "e.csv").read_text().splitlines()))
    assert sum(int(row["hits"] or 0) for row in rows) == sum(f.summary.total_hits for f in frames)
    document = json.loads((tmp_path / "e.json").read_text())
    assert document["frames"][3]["bands"][2]["order"] == frames[3].bands[2].order
    for path in (tmp_path / "e.mp4", folder / "film.mp4"):
        with av.open(path) as video:
            assert len(list(video.decode())) == 8
    assert Image.open(tmp_path / "e.gif").n_frames == 8


def test_a_recording_of_the_first_version_opens_whole():
    recording = open_film(Path(__file__).with_name("film-v1.mcap"))
    assert [frame.summary.exec_top1_share for frame in recording.frames] == [0, 16 / 30]
    assert recording.frames[1].counts.hits[2].tolist() == [0, 0, 0, 0, 3, 5, 0, 0, 0, 0]
    assert recording.picture(1).shape == (45, 80, 3)
    assert recording.scene().fields[0].amplitude == 1.725


def test_a_preview_of_the_first_rules_opens_and_verify_says_that_they_changed(tmp_path):
    recording = open_film(OLD_PREVIEW)
    assert [frame.counts.stale.sum() for frame in recording.frames] == [0, 56]
    WRITERS[".csv"](recording, tmp_path / "e.csv")
    rows = list(csv.DictReader((tmp_path / "e.csv").read_text().splitlines()))
    assert sum(row["stale"] == "1" and row["ordinal"] == row["rays"] == "" for row in rows) == 56
    result = verify_film(recording)
    assert not result.identical
    assert "The rules have changed" in result.notes[0]
