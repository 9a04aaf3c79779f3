"""A recorded drive as a film: what stands where is checked against the recording and the track."""

import json
import math

import av
import numpy as np
import pytest
import shapely
from msgspec.structs import replace
from PIL import Image

import pilotlab
from pilotlab.core.errors import InputError
from pilotlab.files.folder import ResultKind, output_folder
from pilotlab.film.record.recording import open_film
from pilotlab.film.render import render_frames
from pilotlab.film.stage import Stage
from pilotlab.race.lab.draw_road import piece_areas
from pilotlab.race.record.recorder import record_bytes
from pilotlab.race.record.recording import open_race
from pilotlab.race.track.load import load_track
from pilotlab.runs import demo
from pilotlab.runs.onboard.circuit import WALL_M, Circuit
from pilotlab.runs.onboard.scene import drive_scene
from tests.race.drivers import car_with, constant
from tests.race.record.examples import drive_document, mcap_bytes, meadow, pose_document


@pytest.fixture(scope="module")
def drive():
    return open_race(mcap_bytes())


@pytest.fixture
def lap(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "best.mcap").write_bytes(mcap_bytes())
    return tmp_path / "run" / "best.mcap"


def small_drive(tmp_path):
    """A 1:10 car on a ring that lies far from its file's origin."""
    turns = np.arange(60) * math.tau / 60
    rows = [f"{5000 + 6 * math.cos(a)},{-3000 + 6 * math.sin(a)},0.9,0.9" for a in turns]
    (tmp_path / "ring.csv").write_text("\n".join(["# x_m,y_m,w_tr_right_m,w_tr_left_m", *rows]))
    driver = constant(car_with("f1tenth"), throttle=0.3)
    return open_race(record_bytes(load_track(tmp_path / "ring.csv"), driver, seconds=1))


def level_ranges(stage, origin, height, frame=0):
    """How far level rays get in 90 directions."""
    turns = np.arange(90) * math.tau / 90 + 0.01
    ways = np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
    return ways[:, :2], stage.trace_rays((*origin, height), ways, frame).depth


def wall_ranges(walls, origin, ways):
    lines = shapely.MultiLineString([(wall[:2], wall[2:]) for wall in walls])
    rays = shapely.linestrings([(origin, origin + 2000 * way) for way in ways])
    return shapely.distance(shapely.Point(origin), shapely.intersection(rays, lines))


@pytest.mark.parametrize("size", ["gt", "f1tenth"])
def test_rays_meet_the_walls_exactly_where_the_track_has_them(drive, tmp_path, size):
    recording = drive if size == "gt" else small_drive(tmp_path)
    track, scale = recording.log.track, recording.log.car_length_m / 4.5
    scene = drive_scene(recording, frames=1, haze=0)
    stage = Stage(replace(scene, objects=scene.objects[:-1]))  # without the car
    for area in piece_areas(track):
        origin = shapely.get_coordinates(area.representative_point())[0]
        for height in (0.1, 0.9):
            ways, depths = level_ranges(stage, origin, height * WALL_M * scale)
            assert depths == pytest.approx(
                wall_ranges(track.level_walls(0), origin, ways), abs=1e-6
            )
    assert scene.camera.position[:2] == pytest.approx(
        (track.start.x_m, track.start.y_m), abs=0.5 * scale
    )


def test_at_a_crossing_only_the_walls_of_the_cars_level_stand(drive):
    track = load_track("pretzel")
    crossing = [index for index, piece in enumerate(track.pieces) if piece.kind == "crossing"]
    objects = tuple(Circuit(track, 1.0).objects(np.array(crossing)))
    stage = Stage(replace(drive_scene(drive, frames=1, haze=0), objects=objects))
    for frame, piece in enumerate(crossing):
        origin = shapely.get_coordinates(piece_areas(track)[piece].centroid)[0]
        ways, depths = level_ranges(stage, origin, 0.9 * WALL_M, frame)
        expected = wall_ranges(track.level_walls(piece), origin, ways)
        assert depths[expected < 30] == pytest.approx(expected[expected < 30], abs=1e-6)


def test_a_tiny_car_gets_no_more_stripes_than_the_limit(monkeypatch):
    monkeypatch.setattr("pilotlab.runs.onboard.circuit._MAX_STRIPES", 100)
    _, walls, *_ = Circuit(meadow(), 0.005).objects(np.zeros(1, int))
    assert len(walls.faces) < 20_000


def test_car_and_camera_are_at_the_recorded_samples(drive):
    columns, origin = drive.columns, drive.log.track.origin
    start_s = columns["time_s"][10] - columns["time_s"][0]
    for view, ahead_m in (("onboard", 0.47), ("chase", -8.36)):
        scene = drive_scene(drive, view=view, start_s=start_s, seconds=60, fps=10)
        assert scene.film.frames == len(columns["tick"]) - 10
        car, cameras = scene.objects[-1], [scene.camera, *scene.camera.keyframes]
        size = np.ptp(car.vertices, axis=0)[:2]
        assert size == pytest.approx((drive.log.car_length_m, drive.log.car_width_m), abs=0.01)
        for sample, (key, camera) in enumerate(zip(car.keyframes, cameras, strict=True), 10):
            place = np.array([columns["x_m"][sample], columns["y_m"][sample]]) - origin
            turn = math.radians(key.rotate_deg[2]) - columns["heading_rad"][sample]
            assert key.position[:2] == pytest.approx(place, abs=1e-6)
            assert math.cos(turn) == pytest.approx(1)
            looking = np.subtract(camera.look_at, camera.position)[:2]
            assert camera.position[:2] == pytest.approx(place + ahead_m * looking, abs=0.01)


def test_hot_air_turns_the_far_road_into_sky_and_spares_the_grass(drive):
    def frame(**shot):
        scene = drive_scene(drive, frames=1, **shot)
        film = replace(scene.film, width=192, height=108, antialias=1)
        return next(render_frames(replace(scene, film=film)))

    hot, cold = frame(), frame(haze=0)
    mirrored = (cold.arrays.hit == 0) & (hot.arrays.direction[..., 2] > 0)
    assert mirrored.sum() > 40
    assert (hot.arrays.status[mirrored] == 1).any()
    assert cold.arrays.depth[mirrored].min() > 15
    assert hot.summary.out_of_steps == 0
    beyond = (cold.arrays.hit > 2) & (cold.arrays.position[..., 2] > 0.4)
    assert hot.arrays.position[beyond] == pytest.approx(cold.arrays.position[beyond])


def test_the_command_films_a_folder_and_its_recording_verifies(run_cli, lap, tmp_path):
    options = ("--size", "48x28", "--view", "chase", "--start", 1, "--seconds", 0.5, "--fps", 6)
    run = run_cli("film", "render", lap.parent, "--out", tmp_path / "o", *options, "--json")
    assert (len(run.json["frames"]), run.json["rays"]) == (3, 3 * 48 * 28)
    assert np.load(tmp_path / "o" / "frame-0002.npz")["hit"].max() == 5  # the car
    with av.open(run.json["video"]) as video:
        assert (video.streams.video[0].average_rate, len(list(video.decode()))) == (6, 3)
    assert run_cli("verify", tmp_path / "o", "--json").json["identical"]


def test_a_drive_is_filmed_in_memory_as_into_a_folder(lap, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before, options = set(tmp_path.rglob("*")), {"view": "chase", "frames": 2, "size": (32, 18)}
    kept = pilotlab.film_recording(pilotlab.open(lap), **options)
    assert set(tmp_path.rglob("*")) == before
    written = pilotlab.film_recording(lap, "film", **options)
    assert np.array_equal(kept.pictures, written.pictures)
    assert kept.arrays[1]["hit"].max() == 5  # the car
    with pytest.raises(InputError, match=r"^start: "):
        pilotlab.film_recording(lap, start=-1)


def test_a_recording_is_not_replaced_by_its_own_film(lap):
    source = lap.rename(lap.with_name("film.mcap"))
    before = source.read_bytes()
    for given in (source, pilotlab.open(source)):
        with pytest.raises(InputError, match="is an input"):
            pilotlab.film_recording(given, source.parent, frames=1, size=(8, 8), force=True)
    assert source.read_bytes() == before


def test_it_says_what_it_leaves_out(run_cli, tmp_path, monkeypatch):
    monkeypatch.setattr("pilotlab.runs.film_sources.DRIVE_ARRAY_PIXELS", 10)
    monkeypatch.setattr("pilotlab.runs.onboard.scene.DEFAULT_SECONDS", 0.01)
    (tmp_path / "lap.json").write_text(json.dumps(drive_document()))
    run = run_cli("film", "render", tmp_path / "lap.json", "--out", tmp_path / "o", "--size", "8x6")
    assert "This films 0 to 0.01 s of a drive of 5.0 s. --start and --seconds" in run.stderr
    assert "--arrays keeps them" in run.stderr
    assert not list((tmp_path / "o").glob("*.npz"))
    assert Image.open(tmp_path / "o" / "frame-0000.png").size == (8, 6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--start", 9), "before the start at 9 s"),
        (("--seconds", 1, "--frames", 2), "--seconds or --frames, not both"),
        (("--haze", 1), "--haze: "),
        (("--fps", 0), "--fps: "),
        (("--start", -1), "--start: "),
        (("--size", "9000x9"), "--size: "),
    ],
)
def test_bad_options_are_refused(run_cli, lap, tmp_path, options, cause):
    run = run_cli("film", "render", lap, "--out", tmp_path / "o", *options)
    assert (run.exit_code, cause in run.stderr, (tmp_path / "o").exists()) == (2, True, False)


def test_a_log_of_poses_needs_a_track_that_it_is_on():
    with pytest.raises(InputError, match="holds no track"):
        drive_scene(open_race(json.dumps(pose_document()).encode()))
    poses = open_race(json.dumps(pose_document()).encode())
    poses = type(poses)(poses.name, "json", replace(poses.log, track=meadow()))
    with pytest.raises(InputError, match="far from its track"):
        drive_scene(poses)
    near = replace(meadow(), origin=(500_000.0, 5_600_000.0))
    scene = drive_scene(type(poses)("poses", "json", replace(poses.log, track=near)), fps=2)
    assert scene.film.frames == 6
    assert scene.objects[-1].keyframes[-1].position == pytest.approx((2.25, 0, 0))


def test_the_demo_leaves_a_film_of_its_lap(lap, monkeypatch):
    monkeypatch.setattr(demo, "_FILM_FRAMES", 2)
    with output_folder(lap.parent, ResultKind("demo", lambda _: ()), force=False) as folder:
        demo._film_lap(pilotlab.open(lap), folder, None)
    film = open_film(lap.parent / demo.FILM_FILE)
    assert (film.outline.name, len(film.frames)) == ("meadow, chase", 2)
    assert (lap.parent / demo.VIDEO_FILE).exists()
