import json

import msgspec
import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.drive import start_drive
from pilotlab.race.sim.policy import load_policy, make_policy, save_policy
from pilotlab.race.track.load import load_track
from tests.race.drivers import car_with, constant, wall_follower


def test_a_car_file_changes_only_what_it_names(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b'\xef\xbb\xbfbase = "F1TENTH"\r\n\r\ntop_speed_mps = 5\r\n')
    assert load_car(path) == car_with("f1tenth", name="mine", top_speed_mps=5.0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('base = "gt"\ntop_sped_mps = 5', "did you mean 'top_speed_mps'"),
        ('base = "gtt"', "base: unknown car 'gtt'; did you mean 'gt'"),
        ('base = "gt"\nmass_kg = -1', "mass_kg: expected `float` >= 0.01"),
        ('base = "gt"\ngrip_mps2 = nan', "grip_mps2: must be a finite number"),
        ('base = "gt"\nsensor_forward_m = 3', "outside the body"),
        ("mass_kg = 5", "missing required field `length_m`"),
        ("mass_kg = 5,5", "line 1"),
    ],
)
def test_a_bad_car_names_file_place_and_cause(tmp_path, text, message):
    path = tmp_path / "car.toml"
    path.write_text(text)
    with pytest.raises(InputError, match=f"car.toml: .*{message}"):
        load_car(path)


def test_a_car_too_big_for_the_start_is_refused():
    with pytest.raises(InputError, match=r"meadow: start: the car .* touches a wall"):
        start_drive(load_track("meadow"), constant(car_with(width_m=20.0)))


def test_a_policy_round_trips_with_every_bit(tmp_path):
    follower = wall_follower()
    rng, count = np.random.default_rng(0), follower.layout.weight_count
    genome = (rng.normal(size=count) * 10.0 ** rng.integers(-20, 3, count)).astype(np.float32)
    policy = make_policy(follower.car, follower.layout, genome)
    save_policy(policy, tmp_path / "policy.json")
    loaded = load_policy(tmp_path)
    assert loaded == policy
    assert loaded.genome().tobytes() == genome.tobytes()


def test_the_hash_covers_what_drives_and_nothing_else():
    policy = wall_follower()
    others = [wall_follower(speed_mps=14), wall_follower(decision_interval=2)]
    others.append(wall_follower(car_with(grip_mps2=11.0)))
    assert len({policy.hash, *(other.hash for other in others)}) == 4
    assert wall_follower(car_with(name="renamed")).hash == policy.hash


def edited(tmp_path, edit, keep_hash=False):
    table = json.loads(msgspec.json.encode(wall_follower()))
    if not keep_hash:
        del table["hash"]
    edit(table)
    (tmp_path / "p.json").write_text(json.dumps(table))
    return tmp_path / "p.json"


def test_an_edited_policy_loads_once_its_hash_is_removed(tmp_path):
    def slower(table):
        table["layout"]["decision_interval"] = 5

    with pytest.raises(InputError, match="remove its hash"):
        load_policy(edited(tmp_path, slower, keep_hash=True))
    assert load_policy(edited(tmp_path, slower)).layout.decision_interval == 5


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda t: t["layers"][0]["weights"][1].pop(),
            r"layers\[0\] needs 2 biases and 2 rows of 4",
        ),
        (lambda t: t["layers"].pop(), "needs 2 layers"),
        (lambda t: t["layers"][1].update(biases=[1e30, 0]), r"layers\[1\].biases\[0\]"),
        (lambda t: t["layout"]["sensors"][0].pop("range_m"), r"sensors\[0\]: a ray needs"),
        (lambda t: t["layout"]["sensors"][3].update(kind="yawrate"), "did you mean 'yaw_rate'"),
        (lambda t: t["layout"].update(outputs=["brake", "brake"]), "names brake twice"),
        (lambda t: t["layout"].update(hidden_layers=[512, 512]), "exceed the limit"),
        (lambda t: t.update(version=3), "has policy format version 3"),
    ],
)
def test_a_bad_policy_names_file_place_and_cause(tmp_path, edit, message):
    with pytest.raises(InputError, match=f"p.json: .*{message}"):
        load_policy(edited(tmp_path, edit))
