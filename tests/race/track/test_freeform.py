import hashlib

import numpy as np
import pytest
import shapely

from pilotlab.race.track.freeform import centre_line_csv, random_centre_line
from pilotlab.race.track.generate import random_circuit
from pilotlab.race.track.load import load_track
from tests.race.track.invariants import assert_sound

# The turning circle's radius and the width of each scale's car.
CARS = {"full": (8.3, 2.0), "small": (0.76, 0.31)}


def bends(line):
    """The angle turned at each row, and the rows' spacing."""
    steps = np.diff(line.points @ [1, 1j], append=line.points[0] @ [1, 1j])
    return np.angle(steps / np.roll(steps, 1)), abs(steps).mean()


@pytest.mark.parametrize("scale", CARS)
def test_circuits_are_drivable_and_varied(scale):
    radius_m, width_m = CARS[scale]
    turns, widths, hairpins, chicanes, straights = [], [], 0, 0, 0
    for seed in range(20):
        line = random_centre_line(seed, scale)
        angles, spacing_m = bends(line)
        assert shapely.LinearRing(line.points).is_simple
        assert spacing_m / abs(angles).max() > radius_m
        assert line.widths.sum(axis=1).min() > 3 * width_m
        assert abs(angles[:2]).max() < 0.01
        turns.append(round(angles.sum() / (2 * np.pi)))
        widths.append(line.widths.sum(axis=1).mean())
        assert np.ptp(line.widths.sum(axis=1)) > 0.05 * widths[-1]
        windows = np.lib.stride_tricks.sliding_window_view(angles, 30)
        hairpins += abs(windows.sum(axis=1)).max() > np.radians(140)
        left, right = windows.clip(min=0).sum(axis=1), -windows.clip(max=0).sum(axis=1)
        chicanes += np.minimum(left, right).max() > np.radians(35)
        straights += np.diff(np.flatnonzero(abs(angles) > 0.01)).max() > 50
    assert set(turns) == {-1, 1}
    assert max(widths) > 1.4 * min(widths)
    assert min(hairpins, chicanes, straights) >= 12


@pytest.mark.parametrize("scale", CARS)
def test_the_road_is_sound_and_on_one_level(scale):
    for seed in (30, 31):
        track = random_circuit(seed, scale)
        assert_sound(track)
        assert not any(piece.hidden for piece in track.pieces)


def test_halls_are_sound_with_thin_barriers_and_room_for_a_small_car():
    turns, barriers = set(), 0
    for seed in range(6):
        line, track = random_centre_line(seed, "hall"), random_circuit(seed, "hall")
        assert_sound(track)
        assert not any(piece.hidden for piece in track.pieces)
        assert line.widths.sum(axis=1).min() > 1
        road = shapely.union_all([shapely.Polygon(piece.footprint) for piece in track.pieces])
        barriers += road.buffer(0.3).buffer(-0.3).area > 1.01 * road.area  # thin ones fill in
        turns.add(round(bends(line)[0].sum() / (2 * np.pi)))
    assert turns == {-1, 1}
    assert barriers >= 4


@pytest.mark.golden
def test_a_seed_gives_the_same_file_everywhere():
    texts = [centre_line_csv(random_centre_line(1, scale)) for scale in (*CARS, "hall")]
    assert hashlib.sha256("".join(texts).encode()).hexdigest()[:16] == "231ed72107ff8b29"


def test_the_command_writes_a_numbered_set_or_nothing(run_cli, tmp_path):
    command = ["race", "generate", "--scale", "small", "--count", 2, "--out", tmp_path / "a.csv"]
    first, second = run_cli(*command, "--seed", 9, "--json").json["tracks"]
    assert second["out"] == str(tmp_path / "a-010.csv")
    expected = random_circuit(9, "small").content_hash()
    assert load_track(first["out"]).content_hash() == first["hash"] == expected
    refused = run_cli(*command, "--seed", 8)
    assert (refused.exit_code, len(list(tmp_path.iterdir()))) == (2, 2)
    tiles = run_cli("race", "generate", "--scale", "small", "--out", tmp_path / "a.toml")
    assert "full-scale" in tiles.stderr


@pytest.mark.parametrize("scale", ["room", "floor"])
def test_rooms_and_floors_are_sound_and_their_lanes_differ_in_width(scale):
    ratios = []
    for seed in range(4):
        assert_sound(random_circuit(seed, scale))
        widths = random_centre_line(seed, scale).widths.sum(axis=1)
        ratios.append(widths.max() / widths.min())
    assert max(ratios) > 2.5
