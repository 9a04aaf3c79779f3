import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.race.sim import wall_packs
from pilotlab.race.sim.model import _road
from pilotlab.race.sim.state import NO_PACK, PACKED_FIELDS, WALL
from pilotlab.race.track.load import load_track
from tests.race.drivers import constant
from tests.race.sim.grounds import endless_model


def test_packs_give_back_each_list_in_order_and_are_stored_once():
    rng = np.random.default_rng(0)
    walls = rng.normal(size=(2**16, 8)).astype("f4").view(WALL)[:, 0]
    given = [rng.choice([0, 1, 2**16 - 1], rng.integers(11)).tolist() for _ in range(400)] * 2
    starts = np.cumsum([0, *map(len, given)]).astype("u4")
    lists, packs = wall_packs.pack_lists(walls, starts, np.concatenate(given).astype("u2"))
    for expected, number in zip(given, lists, strict=True):
        found = []
        while number != NO_PACK:
            pack = packs[number]
            found += pack["walls"][: pack["count"]].tolist()
            assert set(pack["walls"]) == set(pack["walls"][: pack["count"]])
            assert all((pack[name] == walls[name][pack["walls"]]).all() for name in PACKED_FIELDS)
            number = pack["next"]
        assert found == expected
    assert len({pack.tobytes() for pack in packs}) == len(packs)


def test_a_track_that_needs_too_many_packs_is_refused(monkeypatch):
    monkeypatch.setattr(wall_packs, "MAX_PACKS", 50)
    _road.cache_clear()
    with pytest.raises(InputError, match="too many walls in sight"):
        endless_model(load_track("meadow"), constant())
