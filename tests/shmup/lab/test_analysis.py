import numpy as np
import pytest

from pilotlab.shmup.lab.analysis import analyse_frames, cached_paths
from pilotlab.shmup.lab.analysis_recorded import free_spans, lacking_values, recorded_digest
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.play.replay import analysis_config, replan
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.world.level import Ship
from tests.shmup.lab.shows import EVERYTHING, parade, rain
from tests.shmup.world.scenes import scene


def plain(paths):
    return [path._replace(points=path.points.tolist()) for path in paths]


@pytest.mark.parametrize("pilot", ["maneuver", "idle"])
@pytest.mark.parametrize("reuse", [True, False])
def test_a_frame_is_the_same_in_any_range(pilot, reuse):
    recording = open_shmup(parade(pilot))
    whole = list(analyse_frames(recording, 95, 160, prediction_reuse=reuse))
    for number in (160, 151, 150, 149, 101, 95):
        alone = replan(recording, number, analysis_config(recording, reuse))
        digest, _, paths = whole[number - 95]
        assert tuple(digest.work.values()) == alone.work.item()
        assert plain(paths) == plain(cached_paths(alone, recording.frame(number).observation))
        if pilot == "maneuver":
            assert digest.outcome == recorded_digest(recording.frame(number)).outcome


def test_paths_are_where_the_bodies_then_flew_and_reading_them_changes_nothing():
    recording = open_shmup(parade())
    planner = replan(recording, EVERYTHING)
    before = planner.states.tobytes()
    paths = cached_paths(planner, recording.frame(EVERYTHING).observation)
    assert planner.states.tobytes() == before
    assert {path.role for path in paths} == {"root", "member", "script"}
    for ahead in (16, 32):
        bodies = recording.frame(EVERYTHING + ahead).observation.bodies
        flown = {body.id: [body.x / ONE, body.y / ONE] for body in bodies}
        for path in paths:
            assert path.points[ahead].tolist() == flown[path.id]
            marks = [] if path.role == "member" else [flown[path.id]]
            assert path.marks[ahead // 16 - 1 :][:1].tolist() == marks


def test_free_spans_are_the_gaps_that_the_hull_fits():
    def spans_in_row_7(**tables):
        spans = free_spans(scene({(7, 0): "#.###...%"}, **tables).observe())
        return [(left, right) for left, y, right, _ in spans.tolist() if 72 <= y <= 80]

    assert spans_in_row_7() == [(16, 32), (80, 128), (144, 320)]
    assert spans_in_row_7(ship=Ship(hull=(20, 12))) == [(80, 128), (144, 320)]
    assert np.size(free_spans(open_shmup(rain()).frame(0).observation)) == 0


def test_only_another_game_lacks_values():
    assert lacking_values(open_shmup(parade("idle"))) == set()
    assert lacking_values(open_shmup(rain())) == {"shield", "lives", "score", "cash"}
