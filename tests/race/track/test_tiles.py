import math
import re
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import shapely

from pilotlab.core.errors import InputError
from pilotlab.race.track.geometry import free_space, track_length_m
from pilotlab.race.track.layout import Kind
from pilotlab.race.track.load import bundled_tracks, load_track
from pilotlab.race.track.model import SURFACE_GRIP
from tests.race.track.invariants import assert_sound, narrowest_gap_m

STRAIGHT, SPLIT, CROSSING = 'kind="straight"', 'kind="split"', 'kind="crossing"'
LEFT, RIGHT = 'kind="curve", turn="left"', 'kind="curve", turn="right"'


def oval(*side):
    return [*side, LEFT, LEFT, *[STRAIGHT] * len(side), LEFT, LEFT]


@pytest.fixture
def load(tmp_path):
    def write_and_load(tiles, head=""):
        path = tmp_path / "mine.toml"
        path.write_text(f"{head}\ntiles = [{', '.join('{' + tile + '}' for tile in tiles)}]")
        return load_track(path)

    return write_and_load


@pytest.mark.parametrize("name", bundled_tracks())
def test_bundled_tracks_are_sound_and_roomy(name):
    track = load_track(name.upper())
    assert_sound(track)
    assert track.name == name
    assert 600 < track_length_m(track) < 1600
    assert narrowest_gap_m(track) >= 5


def test_bundled_tracks_use_every_piece_and_surface():
    pieces = [piece for name in bundled_tracks() for piece in load_track(name).pieces]
    assert {piece.kind for piece in pieces} == set(get_args(Kind))
    assert {piece.surface for piece in pieces} == set(SURFACE_GRIP)
    assert {piece.surface for piece in load_track("meadow").pieces} == {"asphalt"}


def test_the_example_in_the_manual_loads(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/tracks.md").read_text(encoding="utf-8")
    (tmp_path / "example.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.S)[1])
    assert_sound(load_track(tmp_path / "example.toml"))


@pytest.mark.parametrize("turn", ["left", "right"])
@pytest.mark.parametrize(("kind", "radius"), [("curve", 16), ("wide_curve", 48)])
def test_four_curves_make_a_circle(load, kind, radius, turn):
    track = load([f'kind="{kind}", turn="{turn}"'] * 4)
    assert_sound(track)
    assert track_length_m(track) == pytest.approx(2 * math.pi * radius, rel=0.003)
    ends = np.reshape(track.level_walls(0), (-1, 2, 2))
    for points, tolerance in ((ends[:, 0], 0.001), (ends.mean(axis=1), 0.051)):
        assert abs(abs(np.linalg.norm(points, axis=1) - radius) - 7).max() < tolerance


def test_a_crossing_is_a_bridge(load):
    track = load([CROSSING, LEFT, LEFT, LEFT, CROSSING, RIGHT, RIGHT, RIGHT])
    assert_sound(track)
    assert track.pieces[0].footprint == track.pieces[4].footprint
    assert [piece.hidden for piece in track.pieces] == [(4,)] * 2 + [(0,)] * 4 + [(4,)] * 2


@pytest.mark.parametrize(("tiles", "pieces"), [(1, 1), (2, 2), (3, 2), (5, 2)])
def test_a_divider_runs_over_several_tiles(load, tiles, pieces):
    track = load(oval(*[SPLIT] * tiles))
    assert_sound(track)
    lanes = [free_space(piece) for piece in track.pieces if piece.kind == "split"]
    assert len(lanes) == pieces
    (divider,) = shapely.union_all(lanes).interiors
    assert divider.bounds[2] - divider.bounds[0] == 32 * tiles - 16 + 1.5


def test_a_chicane_cannot_be_taken_straight(load):
    piece = load(oval('kind="chicane"')).pieces[0]
    x, y = piece.stations[0].x_m, piece.stations[0].y_m
    space = free_space(piece)
    for offset in np.arange(-7, 7, 0.25):
        assert not space.covers(shapely.box(x, y + offset, x + 32, y + offset + 0.5))
    assert all(space.contains(shapely.Point(s.x_m, s.y_m).buffer(2)) for s in piece.stations[1:])


def test_a_step_in_width_is_a_wall_of_the_wider_piece(load):
    track = load(oval(STRAIGHT, 'kind="custom"', 'kind="custom"'))
    assert_sound(track)
    narrow, wide, also_wide = track.pieces[:3]
    assert (len(narrow.walls), len(wide.walls)) == (2, 4)
    assert [piece.gate[3] - piece.gate[1] for piece in (wide, also_wide)] == [14, 32]


def test_open_squares_side_by_side_keep_a_wall_between_them(load):
    corner = 'kind="custom", turn="left"'
    track = load(['kind="custom"', corner, corner] * 2)
    assert_sound(track)
    assert [len(piece.walls) for piece in track.pieces] == [2] * 6


def test_own_polygons_turn_with_their_tile(load):
    tile = f"{STRAIGHT}, rotation=90, at=[2,3], obstacles=[[[0,1],[0,3],[4,1]]], posts=[[-9,-2]]"
    track = load(oval(tile))
    assert_sound(track)
    holes = [shapely.Polygon(hole) for hole in free_space(track.pieces[0]).interiors]
    centres = sorted(np.add(hole.centroid.coords[0], track.origin).tolist() for hole in holes)
    assert np.allclose(centres, [(80 - 5 / 3, 112 + 4 / 3), (82, 103)])


def test_the_start_is_kept_exactly(load):
    track = load(oval(STRAIGHT), "start = {x_m = 10.0001, y_m = 17.3, heading_deg = 45}")
    assert track.start.x_m == 10.0001 - track.origin[0]
    assert track.start.y_m == 17.3 - track.origin[1]
    assert track.start.heading_rad == math.pi / 4


def test_names_ignore_case(load):
    written = load(['Kind="Wide Curve", TURN="Left", surface="ICE"'] * 4)
    assert written == load(['kind="wide_curve", turn="left", surface="ice"'] * 4)


def custom(keys):
    return oval(STRAIGHT, f'kind="custom", {keys}')


REFUSED = {
    "tile 2: this straight does not connect to tile 1 (straight at [0, 0]), which leads east "
    "into [1, 0]; it would with rotation = 0": oval(STRAIGHT, STRAIGHT + ", rotation=90"),
    "it would with at = [1, 0]": oval(STRAIGHT, STRAIGHT + ", at=[1,1]"),
    "tile 5: the ring does not close: this last tile leads south into [-1, 0], but tile 1 is "
    "entered east into [0, 0]": oval(STRAIGHT)[:-1],
    "tile 5: square [0, 0] is taken by tile 1": [STRAIGHT, *[LEFT] * 3, CROSSING, *[RIGHT] * 3],
    "tile 1: nothing crosses": oval(CROSSING),
    "tile 1: unknown key 'surfce'; did you mean 'surface'?": oval(STRAIGHT + ', surfce="ice"'),
    "tile 1, kind: unknown name 'chicain'; did you mean 'chicane'?": oval('kind="chicain"'),
    "tile 1: rotation is 45": oval(STRAIGHT + ", rotation=45"),
    "tile 1: a curve needs turn": oval('kind="curve"'),
    "takes no turn": oval(STRAIGHT + ', turn="left"'),
    "only a custom tile takes a road": oval(STRAIGHT + ", road=[[0,0],[1,0],[1,1]]"),
    "given twice": oval(STRAIGHT + ', Kind="split"'),
    "tiles: expected `array` of length <= 256": oval(*[STRAIGHT] * 127),
    "tile 2, posts[0][0]: must be a finite number": custom("posts=[[nan,0]]"),
    "tile 2: post: [20, 0] is off the tile": custom("posts=[[20,0]]"),
    "tile 2: obstacle 1 crosses itself": custom("obstacles=[[[0,0],[2,2],[2,0],[0,2]]]"),
    "tile 2: its road must reach": custom("road=[[0,0],[2,0],[2,2]]"),
    "tile 2: its road does not meet the road of tile 1": custom("road=[[-16,8],[16,0],[-16,9]]"),
    "into 2 separate parts": custom("obstacles=[[[0,-16],[1,-16],[1,16],[0,16]]]"),
    "leave no road": custom("obstacles=[[[-16,-16],[16,-16],[16,16],[-16,16]]]"),
    "tile 2: lanes that are divided": oval(SPLIT, SPLIT + ', surface="ice"', SPLIT),
    "tile 1: a track cannot begin between": [*oval(SPLIT, SPLIT, SPLIT)[1:], SPLIT],
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_wrong_tile_is_named_with_the_cause(load, message):
    with pytest.raises(InputError, match=r"mine\.toml: .*" + re.escape(message)):
        load(REFUSED[message])


def test_a_start_off_the_road_is_refused(load):
    with pytest.raises(InputError, match=r"start: \(10, 2\) is not on the road of tile 1"):
        load(oval(STRAIGHT), "start = {x_m = 10, y_m = 2}")


def test_unknown_names_and_formats_are_refused(tmp_path):
    with pytest.raises(InputError, match="did you mean 'meadow'"):
        load_track("medow")
    (tmp_path / "track.xlsx").touch()
    with pytest.raises(InputError, match=r"a track is a \.toml"):
        load_track(tmp_path / "track.xlsx")
