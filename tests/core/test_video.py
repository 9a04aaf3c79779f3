import tracemalloc

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from pilotlab.core.errors import InputError
from pilotlab.core.video import write_video


def moving_square(count, height=47, width=65):
    """One array, painted over for each frame, as a renderer with a buffer would give."""
    frame = np.empty((height, width, 3), np.uint8)
    for number in range(count):
        frame[:] = (20, 160, 90)
        frame[16:32, number % 40 : number % 40 + 16] = (240, 60, 30)
        yield frame


def decoded(path):
    with av.open(str(path)) as file:
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in file.decode(video=0)]


def test_a_drawing_keeps_its_colours_without_a_tint(tmp_path):
    colours = np.random.default_rng(0).integers(0, 256, (6, 7, 4), np.uint8)
    colours[0, :2] = [[255] * 4, [0] * 4]
    drawing = colours.repeat(16, 0).repeat(16, 1)[:-1, :-1]
    write_video(tmp_path / "a.mp4", [drawing] * 2, 24, drawn=True)
    write_video(tmp_path / "b.mp4", [drawing[..., :3]] * 2, 24)
    drawn, plain = (decoded(tmp_path / name)[1][8::16, 8::16] for name in ("a.mp4", "b.mp4"))
    assert abs(drawn - colours[..., :3]).max() <= 5
    assert abs((drawn - plain).mean(axis=(0, 1))).max() < 0.8


def test_an_mp4_of_odd_size_keeps_its_frames_colours_and_length(tmp_path):
    path = tmp_path / "new folder" / "a.MP4"
    assert write_video(path, moving_square(30), 24) == 30
    frames = decoded(path)
    assert [frame.shape for frame in frames] == [(48, 66, 3)] * 30
    for number, frame in enumerate(frames):
        assert frame[24, number + 8] == pytest.approx([240, 60, 30], abs=8)
        assert frame[-1, -1] == pytest.approx([20, 160, 90], abs=4)
    with av.open(str(path)) as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, file.duration) == ("h264", "yuv420p", 1_250_000)
    data = path.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


def test_a_gif_of_few_colours_is_exact_even_where_nothing_moves(tmp_path):
    frames = [frame.copy() for frame in moving_square(9) for _ in range(2)]
    assert write_video(tmp_path / "a.gif", frames, 25) == 18
    assert np.array_equal(decoded(tmp_path / "a.gif"), frames)


def test_a_gif_follows_colours_that_its_first_frame_lacks(tmp_path):
    ramp = np.linspace(0, 255, 64).astype(np.uint8)
    sunset = np.stack(np.broadcast_arrays(ramp[:, None], ramp[None], np.uint8(90)), axis=2)
    write_video(tmp_path / "a.gif", [np.zeros_like(sunset), sunset], 10)
    assert np.abs(decoded(tmp_path / "a.gif")[1] - sunset.astype(int)).mean() < 4


@pytest.mark.parametrize(("fps", "kept"), [(0.5, 60), (29.97, 60), (50, 60), (60, 40), (120, 25)])
def test_a_gif_lasts_as_long_as_its_frames(tmp_path, fps, kept):
    assert write_video(tmp_path / "a.gif", moving_square(60), fps) == kept
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.info["loop"] == 0
        delays_ms = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert len(delays_ms) == kept
    assert min(delays_ms) >= 20
    assert sum(delays_ms) == pytest.approx(60_000 / fps, abs=10)


def test_a_long_gif_takes_the_memory_of_a_few_frames(tmp_path):
    write_video(tmp_path / "imports.gif", moving_square(1), 25)
    tracemalloc.start()
    write_video(tmp_path / "a.gif", moving_square(100, 200, 300), 25)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 200 * 300 * 3


@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
def test_a_failure_leaves_the_old_file(tmp_path, name):
    path = tmp_path / name
    path.write_text("old")
    with pytest.raises(ValueError, match=r"not uint8 \(47, 65, 3\)"):
        write_video(path, [*moving_square(3), np.zeros((8, 8, 3), np.uint8)], 30)
    with pytest.raises(InputError, match="at least one frame"):
        write_video(path, [], 30)
    with pytest.raises(InputError, match="fps: must be from"):
        write_video(path, moving_square(1), float("nan"))
    with pytest.raises(InputError, match=r"must end in \.mp4 or \.gif"):
        write_video(path.with_suffix(".avi"), moving_square(1), 30)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]
