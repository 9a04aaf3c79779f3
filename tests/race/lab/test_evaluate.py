import pytest

from pilotlab.race.lab.evaluate import STRESSES, evaluate
from pilotlab.race.record.recorder import record_drive
from pilotlab.race.record.recording import open_race
from pilotlab.race.route.racing import plan_racing_line
from pilotlab.race.sim.handicap import Handicap
from pilotlab.race.sim.policy import load_policy, save_policy
from pilotlab.race.track.generate import random_circuit
from pilotlab.race.track.load import bundled_tracks, load_track
from pilotlab.race.train.config import load_config
from pilotlab.race.train.job import Request, new_job
from tests.race.drivers import constant, wall_follower
from tests.race.record.examples import meadow
from tests.race.track.halls import u_turn_hall


def test_each_drive_is_the_one_that_a_recording_shows(tmp_path):
    policy, slippery = wall_follower(), Handicap(0.2, 0.3, 3, 0.02)
    result = evaluate(policy, [meadow()], laps=2, stress={"slippery": slippery})
    (row,) = result.tracks
    for outcome, car in ((row, policy.car), (row.stress["slippery"], slippery.apply(policy.car))):
        end = record_drive(meadow(), policy, tmp_path / "a.mcap", laps=2, car=car, force=True)
        assert (outcome.lap_times_s, outcome.contacts) == (end.lap_times_s, end.contacts)
        assert outcome.status == end.status
    columns = open_race(tmp_path / "a.mcap").values
    touched = next(index for index, count in enumerate(columns["contacts"]) if count)
    assert outcome.first_contact_m == pytest.approx(columns["progress_m"][touched], abs=1.5)
    assert (result.clean, result.stress_clean) == (1, {"slippery": 0})
    assert row.ratio == row.lap_s / plan_racing_line(meadow(), policy.car, fastest=True).lap_s


def test_the_command_says_what_went_wrong(run_cli, tmp_path):
    save_policy(constant(throttle=1), tmp_path / "p.json")
    command = ["race", "evaluate", tmp_path / "p.json", "meadow", "--no-ideal", "--stress"]
    text = run_cli(*command).stdout
    assert all(words in text for words in ("first contact at", "stalled at", "Clean on 0 of 1"))
    (row,) = run_cli(*command, "--json").json["tracks"]
    assert (row["lap_s"], row["ratio"], list(row["stress"])) == (None, None, list(STRESSES))
    assert "--laps" in run_cli(*command, "--laps", 0).stderr


@pytest.mark.parametrize(
    ("name", "scale"), [("gt", "full"), ("f1tenth", "small"), ("f1tenth", "hall")]
)
def test_bundled_policies_saw_only_our_own_tracks_and_lap_new_ones(name, scale):
    policy = load_policy(name)
    assert policy.car.name == name
    seen = {
        track.rpartition("-")[0] for track in set(policy.training.tracks) - set(bundled_tracks())
    }
    assert seen <= {"circuit", "generated", "small", "hall", "room", "floor"}
    tracks = [random_circuit(seed, scale) for seed in (2000, 2001)]
    assert evaluate(policy, tracks, ideal=False).clean == 2


@pytest.mark.parametrize(("name", "last"), [("gt", "gt-safe"), ("f1tenth", "f1tenth-safe")])
def test_the_bundled_configs_are_those_of_the_bundled_policies(name, last):
    policy = load_policy(name)
    assert (
        new_job([meadow()], Request(car=name, config=f"{name}-learn")).founder.layout
        == policy.layout
    )
    assert policy.training.ticks <= load_config(last).ticks


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    "sizes_m", [(1.6, 1.6, 1.5), (3.2, 1.5, 4.0), (4.0, 2.0, 2.5), (4.5, 4.5, 4.5)]
)
def test_the_f1tenth_policy_never_turns_back_at_a_u_turn(sizes_m, reverse, tmp_path):
    hall = load_track(u_turn_hall(tmp_path, *sizes_m), reverse=reverse)
    assert evaluate("f1tenth", hall, laps=3, ideal=False).clean == 1


def test_the_gt_policy_laps_real_circuits(test_data):
    tracks = [load_track(path) for path in sorted(test_data.glob("circuits/tracks/*.csv"))]
    assert len(tracks) == 15
    result = evaluate(load_policy("gt"), tracks, ideal=False)
    assert result.clean == 15


def test_the_f1tenth_policy_laps_real_maps(test_data):
    tracks = [load_track(path) for path in sorted(test_data.glob("maps/*.yaml"))]
    assert evaluate(load_policy("f1tenth"), tracks, ideal=False).clean == len(tracks) == 3
