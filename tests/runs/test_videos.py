"""Exported videos, decoded again."""

import json
import math

import av
import numpy as np
import pytest

from pilotlab.core import picture
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.core.footage import Footage, VideoOptions, export_video
from pilotlab.race.lab.draw import CAR, PATH, RAY
from pilotlab.race.lab.generations import race_generations
from pilotlab.runs.recordings import export_recording, open_recording
from tests.inspector.examples import crash, lap, poses
from tests.race.lab.folders import write_run
from tests.race.lab.test_draw import where

SIZE = (720, 540)  # at which a point is a pixel
BAR_TOP = 510


def decoded(path):
    with av.open(str(path)) as file:
        return [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]


def exported(source, out, **options):
    result = export_recording(source, out, video=VideoOptions(size=SIZE, **options), force=True)
    frames = decoded(out)
    assert len(frames) == result.frames
    return frames


def middle(frame, colour, within=30):
    return np.median(where(frame[:BAR_TOP], colour, within), axis=0)


def misfit_px(places_m, seen_px):
    """The worst miss of the best map that only scales, shifts and turns y down."""
    places = np.array(places_m) * (1, -1)
    places, seen = places - places.mean(axis=0), seen_px - np.mean(seen_px, axis=0)
    scale = np.sum(places * seen) / np.sum(places**2)
    assert scale > 0.5
    return np.abs(seen - scale * places).max()


@pytest.mark.parametrize(
    ("duration_s", "times_s"), [(1, [0, 0.5, 1]), (1.1, [0, 0.5, 1, 1.1]), (0, [0])]
)
def test_frames_keep_the_pace_and_end_on_the_end(tmp_path, duration_s, times_s):
    asked, reports = [], []

    def film(shot):
        def draw(time_s, annotated):
            asked.append((time_s, annotated))
            return np.full((*shot.size_px[::-1], 4), 200 * annotated, np.uint8)

        return Footage(duration_s, draw)

    options = VideoOptions(overlays=True, size=(161, 121), fps=4, speed=2)
    video = export_video(tmp_path / "a.gif", film, options, lambda *done: reports.append(done))
    assert asked == [(time_s, annotated) for time_s in times_s for annotated in (False, True)]
    assert reports[-1] == (video.frames, len(times_s))
    last = decoded(tmp_path / "a.gif")[-1]
    assert (last.shape, last[50, 80, 0], last[50, 240, 0]) == ((121, 322, 3), 0, 200)


@pytest.mark.parametrize("name", ["lap.mp4", "lap.gif"])
def test_the_car_is_where_it_was_recorded_and_the_bar_keeps_time(tmp_path, name):
    columns = open_recording(lap()).columns
    times = np.array(columns["time_s"]) - columns["time_s"][0]
    frames = exported(lap(), tmp_path / name, fps=2, speed=16, camera="whole")
    assert len(frames) == math.ceil(times[-1] / 8) + 1
    shown = np.minimum(8 * np.arange(len(frames)), times[-1])
    places = np.column_stack([np.interp(shown, times, columns[axis]) for axis in ("x_m", "y_m")])
    assert misfit_px(places, [middle(frame, CAR) for frame in frames]) < 2
    filled = [len(where(frame[BAR_TOP + 2 :][:1], picture.ACCENT, 40)) for frame in frames]
    assert filled == pytest.approx(SIZE[0] * shown / times[-1], abs=2)


@pytest.mark.parametrize(("drive", "colours"), [(crash, [PATH, picture.BAD]), (lap, [PATH, RAY])])
def test_overlays_annotate_the_right_half_alone(tmp_path, drive, colours):
    last = exported(drive(), tmp_path / "a.gif", overlays=True, fps=1, speed=100)[-1]
    plain, annotated = np.hsplit(last[:BAR_TOP], 2)
    alone = exported(drive(), tmp_path / "b.gif", fps=1, speed=100)[-1][:BAR_TOP]
    assert np.abs(plain - alone.astype(int))[:, :-1].mean() < 0.5
    for half in (plain, annotated):
        assert middle(half[140:], CAR) == pytest.approx([360, 255 - 140], abs=5)
    for colour in colours:
        assert len(where(annotated[:330], colour, 20)) > 3
        assert not len(where(plain, colour, 20))


def test_without_smoothing_a_car_is_only_where_it_was_sampled(tmp_path):
    log = json.dumps(poses([(1.7e9, 5e5, 6e6, 0), (1.7e9 + 1, 5e5 + 40, 6e6, 0)])).encode()
    for smooth, shares in ((True, [0, 0.25, 0.5, 0.75, 1]), (False, [0, 0, 0, 0, 1])):
        frames = exported(log, tmp_path / "a.gif", fps=4, camera="whole", smooth=smooth)
        xs = np.array([middle(frame, CAR)[0] for frame in frames])
        assert (xs - xs[0]) / (xs[-1] - xs[0]) == pytest.approx(shares, abs=0.01)


def test_a_training_folder_gives_its_race_of_generations(tmp_path):
    folder = write_run(tmp_path / "run")
    race = race_generations(folder)
    frames = exported(folder, tmp_path / "a.gif", fps=1, speed=25, overlays=True)
    assert len(frames) == math.ceil(race.ticks[-1] / 60 / 25) + 1
    plain, annotated = np.hsplit(frames[1], 2)
    road = np.s_[:, : SIZE[0] - 216]
    seen = [middle(plain[road], one.colour, 12) for one in race.champions]
    assert misfit_px(np.column_stack([race.x_m[250], race.y_m[250]]), seen) < 2
    assert np.any(plain[road] != annotated[road], axis=2).sum() > 1000
    assert len(where(plain[130:270, -200:], picture.GOOD, 40)) > 50  # the learning curve
    assert export_recording(folder, tmp_path / "best.csv").frames is None
    with pytest.raises(UnavailableError, match="holds no champion yet"):
        export_recording(write_run(tmp_path / "new", ()), tmp_path / "b.gif")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.gif", {"fps": 60}, "fps: must be from 1 to 50"),
        ("a.mp4", {"speed": math.nan}, "speed: must be from"),
        ("a.mp4", {"size": (10, 500)}, "size: must be from 120"),
        ("a.mp4", {"camera": "folow"}, "did you mean 'follow'"),
        ("a.mp4", {}, "more than the limit of 250,000 frames; raise `speed=`"),
        ("a.csv", {"overlays": True}, "the options of a video need .mp4 or .gif"),
    ],
)
def test_refusals_leave_no_file(tmp_path, name, options, message):
    ages = json.dumps(poses([(0, 0, 0, 0), (1e9, 1e20, 0, 0)])).encode()
    with pytest.raises(InputError, match=message):
        export_recording(ages, tmp_path / name, video=VideoOptions(**options))
    assert not list(tmp_path.iterdir())
