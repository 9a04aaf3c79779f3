import math

import msgspec
import pytest
from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.race.track.geometry import MAX_WALLS, check_track
from pilotlab.race.track.load import load_track
from pilotlab.race.track.model import Pose, Station, Track


@pytest.fixture(scope="module")
def track():
    return load_track("glacier")


def test_a_track_survives_json(track):
    decoded = msgspec.json.decode(msgspec.json.encode(track), type=Track)
    check_track(decoded, "run.mcap")
    assert decoded == track
    assert decoded.content_hash() == track.content_hash()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"pieces": ()}, "has 0 pieces"),
        ({"origin": (math.inf, 0.0)}, "origin"),
        ({"start": Pose(4000.0, 0.0, 0.0)}, "outside the first piece"),
        ({"start": Pose(math.nan, 0.0, 0.0)}, "outside the first piece"),
        ({"start": Pose(0.0, 0.0, 1e300)}, "heading"),
    ],
)
def test_a_damaged_track_is_refused(track, damage, message):
    with pytest.raises(InputError, match=f"run.mcap: track.*{message}"):
        check_track(replace(track, **damage), "run.mcap")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"stations": ()}, "no stations"),
        ({"stations": (Station(0.0, 0.0, 2.0, 0.0),)}, "unit vector"),
        ({"stations": (Station(0.0, 0.0, math.nan, 0.0),)}, "unit vector"),
        ({"stations": (Station(0.0, 0.0, 0.0, 1.0),)}, "does not match its gate"),
        ({"walls": ()}, "no walls"),
        ({"walls": ((0.0, 0.0, 1.0, 1.0),) * MAX_WALLS}, "the limit is"),
        ({"walls": ((1.0, 1.0, 1.0, 1.0),)}, "wall of zero length"),
        ({"walls": ((1.0, 1.0, 1.0, 1e30),)}, "not within 8192 m"),
        ({"walls": ((0.0, 0.0, 0.0, 1e-300),)}, "off the grid"),
        ({"gate": (1.0, 1.0, 1.0, 1.0)}, "gate of zero length"),
        ({"footprint": ()}, "fewer than 3 points"),
        *(({"hidden": hidden}, "hides") for hidden in [(-5,), (999,), (0,), (1,), (2,), (9, 9)]),
    ],
)
def test_a_damaged_piece_is_refused(track, damage, message):
    first, second, *rest = track.pieces
    with pytest.raises(InputError, match=f"run.mcap: track.*{message}"):
        check_track(replace(track, pieces=(first, replace(second, **damage), *rest)), "run.mcap")
