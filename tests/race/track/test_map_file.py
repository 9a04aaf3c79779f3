import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from pilotlab.core.errors import InputError
from pilotlab.race.track.maps.grid import read_grid
from tests.race.track.halls import save

SHADES = np.arange(256, dtype=np.uint8).reshape(16, 16)


def shades_where(mask):
    return SHADES[mask[-2:0:-1, 1:-1]].tolist()


@pytest.mark.parametrize(
    ("settings", "free", "occupied"),
    [
        ({"free_thresh": 0.196}, range(207, 256), range(90)),
        ({}, [*range(192, 204), *range(207, 256)], range(90)),
        (
            {"mode": "Scale", "occupied_thresh": 0.45, "free_thresh": 0.1},
            range(230, 256),
            range(141),
        ),
        ({"negate": 1}, [*range(49), *range(52, 64)], range(166, 256)),
        ({"negate": "true", "free_thresh": "1e-1"}, range(26), range(166, 256)),
        ({"mode": "raw"}, range(25), range(66, 101)),
    ],
)
def test_shades_follow_the_map_server_but_for_unknown_grey(tmp_path, settings, free, occupied):
    grid = read_grid(save(tmp_path, SHADES, **settings))
    assert shades_where(grid.free) == list(free)
    assert shades_where(grid.occupied) == list(occupied)


@pytest.mark.parametrize("form", ["RGB.png", "RGBA.png", "LA.png", "P.png", "RGB.bmp", "I.pgm"])
def test_every_kind_of_picture_reads_alike(tmp_path, form):
    expected = read_grid(save(tmp_path, SHADES))
    mode = form.partition(".")[0]
    deep = SHADES.astype(np.uint16) * 257
    grid = read_grid(
        save(tmp_path, deep if mode == "I" else Image.fromarray(SHADES).convert(mode), form)
    )
    assert np.array_equal(grid.free, expected.free)
    assert np.array_equal(grid.occupied, expected.occupied)


def test_colours_are_averaged_and_transparency_is_unknown(tmp_path):
    pixels = [(255, 255, 150, 255), (0, 255, 0, 255), (255, 255, 255, 0), (205, 205, 205, 255)]
    grid = read_grid(save(tmp_path, np.array([pixels], np.uint8), "colour.png"))
    assert grid.free[1, 1:-1].tolist() == [True, False, False, False]
    assert grid.occupied[1, 1:-1].tolist() == [False, True, False, False]


def test_the_origin_is_the_bottom_left_corner(tmp_path):
    grid = read_grid(save(tmp_path, SHADES, resolution=2, origin=[10, 20, np.pi / 2]))
    assert grid.metres([[1, 1], [3, 1]]) == pytest.approx(np.array([[9, 21], [9, 25]]))
    assert grid.pixels([9, 25]) == pytest.approx([3, 1])


@pytest.mark.parametrize("image", ["/home/team/maps/hall.pgm", r"C:\maps\hall.pgm", "./hall.pgm"])
def test_a_path_from_another_machine_means_the_picture_beside_the_file(tmp_path, image):
    assert read_grid(save(tmp_path, SHADES, image=image)).free.any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"image": "gone.pgm", "name": "other.pgm"}, "image: no such picture"),
        ({"image": "hall.yaml"}, "is not a PGM, PNG"),
        ({"resolution": "0,05"}, "resolution: is '0,05', which is not a number"),
        ({"resolution": 0}, "resolution: expected"),
        ({"resolution": "nan"}, "resolution: must be a finite number"),
        ({"origin": [1, 2]}, r"origin: must be \[x, y, yaw\]"),
        ({"origin": "[[1], 2, 3]"}, r"origin\[0\]: must be a single value"),
        ({"free_thresh": 25}, "free_thresh: expected"),
        ({"mode": "trinay"}, "did you mean 'trinary'"),
        ({"mode": "a: b"}, "line 7: is not valid YAML"),
        ({"more": "[" * 32 + "]" * 32}, "nested too deeply; the limit is 32"),
        ({"more": "[" * 60_000}, "nested too deeply"),
        ({"more": "x" * 70_000}, "larger than the limit"),
    ],
)
def test_a_faulty_setting_is_named(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        read_grid(save(tmp_path, SHADES, **settings))


def test_other_yaml_is_not_a_map(tmp_path):
    (tmp_path / "a.yaml").write_text("speed: 3\n")
    with pytest.raises(InputError, match="has no image or resolution or origin"):
        read_grid(tmp_path / "a.yaml")


@pytest.mark.parametrize(
    ("named", "saved"), [("map.pgm", "hall.pgm"), ("x.pgm", "x.png"), ("Hall.PNG", "HALL.png")]
)
def test_a_renamed_picture_is_found_and_named(tmp_path, named, saved):
    Image.fromarray(SHADES[:1, :1]).save(tmp_path / "another.png")
    grid = read_grid(save(tmp_path, SHADES, saved, image=named))
    assert grid.free.shape == tuple(np.add(SHADES.shape, 2))
    assert (
        grid.notes == (f"Uses the picture {saved}, since there is no {named}.",)
        or (
            tmp_path / named  # where the file system ignores case
        ).exists()
    )


def test_of_two_pictures_that_may_be_meant_neither_is_guessed(tmp_path):
    Image.fromarray(SHADES).save(tmp_path / "hall.png")
    with pytest.raises(InputError, match=r"name one of hall\.bmp and hall\.png"):
        read_grid(save(tmp_path, SHADES, "hall.bmp", image="map.pgm"))


@pytest.mark.parametrize(("orientation", "quarter_turns"), [(3, 2), (6, 1), (8, -1)])
def test_a_photograph_is_read_the_way_up_that_it_is_shown(tmp_path, orientation, quarter_turns):
    shown = np.kron([[255, 0, 0], [255, 255, 0]], np.ones((16, 16))).astype(np.uint8)
    path, exif = save(tmp_path, shown, "hall.jpg"), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(shown, quarter_turns)).save(tmp_path / "hall.jpg", exif=exif)
    assert np.array_equal(read_grid(path).free[1:-1, 1:-1], shown[::-1] > 0)


@pytest.mark.parametrize("side", [7000, 12_000, 100_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    path = save(tmp_path, SHADES, "big.png")
    data = bytearray((tmp_path / "big.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "big.png").write_bytes(data)
    with pytest.raises(InputError, match="more than 36,000,000 pixels"):
        read_grid(path)


@pytest.mark.parametrize("form", ["yaml", "png", "ppm", "bmp", "jpeg"])
def test_damaged_files_are_read_or_refused(tmp_path, form):
    path, dice, refused = save(tmp_path, SHADES), np.random.default_rng(1), 0
    target, whole = path, path.read_bytes()
    if form != "yaml":
        Image.fromarray(SHADES).save(buffer := io.BytesIO(), form)
        target, whole = tmp_path / "hall.pgm", buffer.getvalue()
    for _ in range(100):
        data = np.frombuffer(whole, np.uint8).copy()
        data[dice.integers(min(len(data), 120), size=2)] = dice.integers(128, size=2)
        target.write_bytes(data[: dice.integers(4 * len(data))].tobytes())
        try:
            grid = read_grid(path)
        except InputError:
            refused += 1
        else:
            assert not (grid.free & grid.occupied).any()
    assert refused
