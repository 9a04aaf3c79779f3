"""Pictures of the shooter, and its videos decoded again."""

import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.core.footage import VideoOptions
from pilotlab.core.picture import Canvas
from pilotlab.runs.recordings import export_recording
from pilotlab.shmup.lab.draw import draw_observation
from pilotlab.shmup.play.picture.art import INKS, ROCKS, SPACE
from pilotlab.shmup.play.picture.painter import Painter, _draw
from pilotlab.shmup.play.picture.scene import boxes, sprites
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Kind
from tests.runs.test_videos import decoded
from tests.shmup.lab.shows import EVERYTHING, SWARM, parade, places_of, rain

WINGS = "#2563d9"


def test_terrain_and_ship_are_where_the_observation_has_them():
    frame = open_shmup(parade()).frame(SWARM)
    picture = draw_observation(frame.observation, 3)
    assert (picture.shape, picture.dtype) == ((576, 960, 3), np.uint8)
    rock = places_of(picture, ROCKS[0][0], 3) / 3
    assert np.percentile(rock[:, 0], 99) < 32 < len(rock) / 100
    ship = frame.message.ship
    assert np.allclose(places_of(picture, WINGS).mean(axis=0) / 3, (ship.x_px, ship.y_px), atol=4)


def test_kept_strips_of_the_map_show_what_a_plain_painter_would():
    recording, painter = open_shmup(parade()), Painter((640, 384))
    for number in (0, 1, SWARM, EVERYTHING):
        seen = recording.frame(number).observation
        seen.status["camera"]["y"] &= -ONE  # at which the map lies on whole pixels
        if number == 1:
            seen.terrain[:] = np.roll(seen.terrain, 3)
            seen.terrain[seen.terrain.dtype.names[0]][::2] ^= 0b1110000
        painter.paint(seen)
        plain = Canvas((640, 384), SPACE)
        _draw(plain, sprites(seen), 2)
        apart = abs(painter.canvas.frame() - plain.frame().astype(int))
        assert apart[8:].max() <= 3  # only the strips have the shadow of a row above the screen


def test_every_kind_but_the_unseen_leader_has_a_shape_of_its_own():
    seen = open_shmup(rain()).frame(0).observation
    one, pictures = seen.bodies[501:502], {}
    for kind in Kind:
        one["kind"] = kind
        pictures[kind] = draw_observation(seen._replace(bodies=one), 1).tobytes()
    assert len(set(pictures.values())) == len(Kind)
    assert pictures[Kind.LEADER] == draw_observation(seen._replace(bodies=one[:0]), 1).tobytes()


def test_any_numbers_can_be_drawn():
    dice = np.random.default_rng(0)
    for _ in range(12):
        seen = open_shmup(parade()).frame(EVERYTHING).observation
        for words in (seen.status.view("<i4"), seen.bodies.view("<i4")):
            places = dice.random(words.shape) < 0.2
            words[places] = dice.choice([-(2**31), -ONE, 0, 1, 77, 2**31 - 1], places.sum())
        seen.status["setup"]["tile_bits"] = dice.integers(31)
        assert np.isfinite(sprites(seen)).all()
        assert np.isfinite(boxes(seen)).all()
        assert max(draw_observation(seen, collision_boxes=True).shape) == 640


def test_a_video_follows_the_ship_and_annotates_only_its_right_half(tmp_path):
    recording, out = open_shmup(parade()), tmp_path / "run.mp4"
    options = VideoOptions(size=(720, 540), speed=20, overlays=True)
    result, frames = export_recording(recording, out, video=options), decoded(out)
    assert (result.fps, result.frames, len(frames)) == (25, 14, 14)  # 0, 20, ... 240,
    assert 259
    assert frames[0].shape == (540, 1440, 3)
    for number, frame in zip(range(0, 260, 20), frames, strict=False):
        ship = recording.message(number).ship
        seen = (np.median(places_of(frame[39:471, :720], "#f6f9ff", 25), axis=0)) / 2.25
        if number < 60:  # later, bolts and enemies have white in them too
            assert np.allclose(seen, (ship.x_px, ship.y_px), atol=12)

    def inks(frame, left):
        field = frame[39:471, left : left + 720]
        return {ink for ink in ("root", "member") if len(places_of(field, INKS[ink], 60)) > 60}

    both = frames[EVERYTHING // 20]
    assert (inks(frames[4], 720), inks(both, 0)) == (set(), set())
    assert inks(both, 720) == {"root", "member"}
    bar = [len(places_of(frame[511:514], "#58a6ff", 50)) / 3 for frame in frames]
    assert np.allclose(bar, np.minimum(np.arange(14) * 20 / 259, 1) * 1440, atol=8)


def test_a_gif_of_a_tall_fast_game_keeps_every_other_frame(tmp_path):
    out = tmp_path / "rain.gif"
    result = export_recording(rain(), out, video=VideoOptions(size=(360, 270), overlays=True))
    frames = decoded(out)
    assert (result.fps, result.frames, len(frames)) == (30, 7, 7)
    lowest = [places_of(frame[:200, :360], "#ff5fb8", 70)[:, 1].max() for frame in frames]
    assert lowest[-1] - lowest[0] == pytest.approx(11 * 225 / 480, abs=1.5)
    with pytest.raises(InputError, match="always shows the whole field"):
        export_recording(rain(), tmp_path / "x.gif", video=VideoOptions(camera="follow"))
