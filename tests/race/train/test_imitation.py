"""The founder on roads with junctions."""

import pytest

from pilotlab import race
from pilotlab.race.train.imitation import has_side_ways
from pilotlab.race.train.job import Request, new_job
from tests.race.track.halls import drawn, save
from tests.race.track.test_buildings import building


@pytest.mark.parametrize(("reverse", "opponents"), [(False, 0), (True, 0), (False, 1)])
def test_the_founder_passes_side_corridors_that_lie_straight_ahead(tmp_path, reverse, opponents):
    track = race.load_track(save(tmp_path, building()), reverse=reverse)
    founder = new_job([track], Request(seed=1, opponents=opponents)).founder
    assert race.evaluate(founder, track, laps=2, ideal=False).clean == 1


def test_a_hall_with_hairpins_has_no_side_ways(tmp_path):
    assert not has_side_ways(race.load_track(save(tmp_path, drawn())))
