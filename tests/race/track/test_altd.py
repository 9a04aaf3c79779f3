import gzip
import hashlib
import json
import math
import random

import pytest
import shapely

from benchmarks.altd_tracks import random_track
from pilotlab import race
from pilotlab.core.errors import InputError
from pilotlab.race.track.altd.road import lap_roads
from pilotlab.race.track.altd.tiles import Visit, known_tile
from pilotlab.race.track.geometry import free_space, track_length_m
from tests.race.track.altd_files import PAPERCLIP, SAMPLER, ring, save_track, track_table
from tests.race.track.invariants import assert_sound


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ours.track"


def road_of(track):
    road = shapely.union_all([free_space(piece) for piece in track.pieces])
    return shapely.transform(road, lambda points: points + track.origin)


@pytest.mark.golden
def test_order_surfaces_and_start_are_the_files_own(path):
    track = race.load_track(save_track(path, SAMPLER))
    assert_sound(track)
    assert_sound(race.load_track(path, reverse=True))
    assert [piece.kind for piece in track.pieces[:5]] == [
        *("straight", "fork", "fork", "narrowing", "kink")
    ]
    surfaces = {n: p.surface for n, p in enumerate(track.pieces) if p.surface != "asphalt"}
    assert surfaces == {3: "dirt", 8: "ice"}
    found = race.survey(path)
    assert (found.start.x_m, found.start.y_m, found.start.heading_rad) == (32, -16, 0)
    assert (found.name, found.direction, found.car) == ("ours", "clockwise", "rally")
    assert found.finding.notes == ()
    assert track.content_hash().startswith("45dabfd7ccd5133c")

    back = race.survey(save_track(path, SAMPLER, start=(0, 1), side=0))
    assert (back.start.x_m, back.start.y_m) == (16, -32)
    assert back.start.heading_rad == pytest.approx(-math.pi / 2)
    assert back.direction == "anticlockwise"
    assert road_of(back.track).symmetric_difference(road_of(track)).area < 0.01 * found.length_m


def test_widths_posts_and_islands(path):
    road = road_of(race.load_track(save_track(path, SAMPLER)))

    def across_m(x_m, row):
        section = shapely.LineString([(x_m, -32 * row), (x_m, -32 * row - 32)])
        return [part.length for part in shapely.get_parts(section.intersection(road))]

    assert across_m(48, 0) == [8]
    assert across_m(112, 0) == pytest.approx([8, 8], abs=0.01)  # divided lanes
    assert across_m(176, 0) == across_m(144, 2) == [4]  # narrowing, pinch
    assert across_m(176, 2) == [12]
    assert across_m(80, 2) == pytest.approx([3.25, 3.25], abs=0.01)
    assert len(road.interiors) == 1 + 1 + 4  # the infield, the island, and the posts
    diagonal = shapely.Point(216, -40)
    assert road.boundary.distance(diagonal) == pytest.approx(4, abs=0.01)


def test_every_turn_of_a_shape_is_the_same_road():
    for shape in range(1, 23):
        tiles = list(filter(None, (known_tile(shape, turn) for turn in range(9))))
        assert len({frozenset(way) for tile in tiles for way in tile.ways}) == len(tiles)
        visits = [Visit((0, 0), tile, *way) for tile in tiles for way in tile.ways]
        backs = [visit._replace(entry=visit.exit, exit=visit.entry) for visit in visits]
        roads = [next(lap_roads(pair)) for pair in zip(visits, backs, strict=True)]
        rings = [[(z.real, z.imag) for z in (*road.right, *road.left[::-1])] for road in roads]
        outlines = [shapely.Polygon(ring) for ring in rings]
        assert shapely.is_valid(outlines).all(), shape
        assert all(outline.exterior.is_ccw for outline in outlines), shape
        assert shapely.area(outlines) == pytest.approx(outlines[0].area), shape


def test_diagonals_that_meet_at_a_right_angle_make_a_square_corner(path):
    diamond = {(1, 0): (22, 2), (1, 1): (22, 0), (0, 1): (22, 1), (0, 0): (22, 3)}
    track = race.load_track(save_track(path, diamond))
    assert_sound(track)
    side_m = 16 * math.sqrt(2)
    assert road_of(track).area == pytest.approx((side_m + 8) ** 2 - (side_m - 8) ** 2, abs=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_any_tiles_that_connect_give_a_sound_track(path, seed):
    path.write_text(json.dumps(random_track(random.Random(seed))))
    assert_sound(race.load_track(path))


def test_its_own_car_can_steer_round_the_tightest_hairpin(path):
    save_track(path, PAPERCLIP)
    assert_sound(race.load_track(path))
    assert race.plan(path, line="racing").available
    assert not race.plan(path, line="racing", car="gt").available
    assert race.evaluate("rally", path, ideal=False).clean


@pytest.mark.parametrize(
    ("surfaces", "pieces", "note"),
    [
        ((0, 0, 1), ["asphalt", "dirt"], None),
        ((0, 1, 1), ["asphalt", "dirt"], None),
        ((0, 2, 1), ["asphalt", "dirt"], "tile (3, 0) is dirt, not ice"),
    ],
)
def test_divided_lanes_keep_their_surface_or_say_so(path, surfaces, pieces, note):
    tiles = dict(SAMPLER)
    for column, surface in enumerate(surfaces, 2):
        tiles[column, 0] = (100 * surface + tiles[column, 0][0], tiles[column, 0][1])
    found = race.survey(save_track(path, tiles))
    assert_sound(found.track)
    forks = found.track.pieces[1:3]
    assert [piece.surface for piece in forks] == pieces
    assert shapely.Polygon(forks[1].footprint).bounds[0] + found.track.origin[0] == (
        96 if surfaces[1] else 128
    )
    assert [note in text for text in found.finding.notes[:1]] == ([True] if note else [])


def test_plain_early_and_untidy_files_give_the_same_track(path):
    packed = race.load_track(save_track(path, SAMPLER))
    assert packed.file_sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert race.load_track(packed, reverse=True).file_sha256 == packed.file_sha256
    table = track_table(SAMPLER | {(9, 9): (5, 0), (-3, 2): (2, 1)})
    del table["StartTileConnection"]["Type"]
    plain = path.with_name("PLAIN.TRACK")
    plain.write_text(json.dumps(table, indent=1), "utf-8-sig", newline="\r\n")
    found = race.survey(plain)
    assert found.hash == packed.content_hash()
    assert "tile (-3, 2) and 1 more" in found.finding.notes[0]


def test_the_most_tiles(path):
    track = race.load_track(save_track(path, ring(128, 2)))
    assert len(track.pieces) == 256
    assert track_length_m(track) == pytest.approx(252 * 32 + 4 * 27, abs=4)


@pytest.mark.parametrize(
    ("tiles", "start", "message"),
    [
        (SAMPLER | {(4, 2): (25, 0)}, {}, "tile (4, 2): unknown tile: AtlasId 25 with Altern"),
        (SAMPLER | {(4, 2): (305, 0)}, {}, "tile (4, 2): unknown tile: AtlasId 305"),
        (SAMPLER | {(4, 2): (-95, 0)}, {}, "tile (4, 2): unknown tile: AtlasId -95"),
        (SAMPLER | {(4, 2): (5, 2)}, {}, "tile (4, 2): unknown tile: AtlasId 5 with Altern"),
        (SAMPLER | {(4, 2): (5, "up")}, {}, "tile (4, 2), Block.TileSetId.AlternativeId: exp"),
        (SAMPLER | {(4, 2): (10, 0)}, {}, "square port 1 of its left side, and tile (4, 2) has no"),
        (SAMPLER | {(3, 0): (5, 0)}, {}, "tile (2, 0): the lap does not close"),
        ({(1, 0): (5, 0)}, {}, "and no tile follows"),
        ({}, {}, "StartTileCoords: there is no tile at (1, 0)"),
        (SAMPLER, {"lane": 0}, "tile (1, 0) has no road at port 0 of its left side"),
        (SAMPLER, {"side": 4}, "StartTileConnection.Side: expected `int` <= 3"),
        (SAMPLER, {"start": (3, 0)}, "cannot begin between divided lanes"),
        (SAMPLER, {"start": (1.5, 0)}, "'Vector2i(1.5, 0)' is not a tile's place"),
        (ring(129, 2), {}, "has 258 tiles; the limit is 256"),
    ],
)
def test_a_faulty_track_is_named_with_its_place(path, tiles, start, message):
    with pytest.raises(InputError) as error:
        race.load_track(save_track(path, tiles, **start))
    assert str(error.value).startswith(str(path))
    assert message in str(error.value)


WHOLE = gzip.compress(json.dumps(track_table(SAMPLER)).encode())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is not valid JSON"),
        (b"[]", "must hold one JSON object"),
        (b'{"NeuralNetwork": {}}', "is not a track of AI Learns To Drive"),
        (WHOLE[:-20], "is a damaged gzip file"),
        (WHOLE[:-8] + bytes(8), "is a damaged gzip file"),
        (gzip.compress(b" " * 2**20) * 1000, "holds more than the limit of 2 MiB"),
        (b" " * (2 * 2**20 + 1), "is larger than the limit of 2 MiB"),
    ],
    ids=range(7),
)
def test_a_damaged_or_huge_file_is_refused(path, data, message):
    path.write_bytes(data)
    with pytest.raises(InputError, match=message):
        race.load_track(path)
