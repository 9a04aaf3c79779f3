import math

import msgspec
import pytest

from pilotlab import Difference
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.race.record.recording import open_race
from pilotlab.race.record.verify import verify_race
from pilotlab.race.sim.rules import RULES_VERSION
from tests.race.record.examples import (
    drive_document,
    edited,
    mcap_bytes,
    open_document,
    pose_document,
)


def test_an_untouched_recording_is_identical():
    opened = open_race(mcap_bytes())
    result = verify_race(opened)
    assert (result.identical, result.first_difference, result.notes) == (True, None, ())
    for field, value in msgspec.structs.asdict(opened.log.summary).items():
        assert getattr(result, field) == value


@pytest.mark.parametrize(
    ("path", "column"),
    [
        ("state.x_m", "x_m"),
        ("state.boost_energy", "boost_energy"),
        ("rewards.total", "reward_total"),
        ("raw.throttle", "raw_throttle"),
        ("decision.inputs.1", "input_1_forward_speed"),
        ("decision.activations.6", "hidden_1_1"),
        ("decision.outputs.1", "output_steering"),
        ("decision.rays.y_m.1", "ray_2_y_m"),
    ],
)
def test_a_change_of_one_bit_is_named_by_tick_and_field(path, column):
    true = open_race(mcap_bytes()).values[column][7]
    false = math.nextafter(true, math.inf)
    document = edited(drive_document(), f"frames.7.{path}", false)
    result = verify_race(open_document(edited(document, "frames.20.state.y_m", 0)))
    assert not result.identical
    assert result.first_difference == Difference(column, false, true, tick=42)
    assert result.state_hash == document["summary"]["state_hash"]


def test_a_false_summary_is_found_and_the_true_one_reported():
    document = drive_document()
    contacts = document["summary"]["contacts"]
    result = verify_race(open_document(edited(document, "summary.contacts", 0)))
    assert result.first_difference == Difference("summary.contacts", 0, contacts, tick=300)
    assert result.contacts == contacts > 0


def test_samples_after_the_car_has_retired_are_a_difference():
    document = edited(drive_document(), "limits.contacts", 1)
    first = next(f["tick"] for f in document["frames"] if f["state"]["contacts"])
    result = verify_race(open_document(document))
    assert (result.first_difference.tick, result.status) == (first, "crashed")


def test_optional_parts_may_be_left_out():
    document = drive_document()
    del document["hidden_layers"], document["summary"], document["provenance"], document["every"]
    del document["frames"][10:20]
    for frame in document["frames"]:
        del frame["decision"]["activations"], frame["decision"]["rays"], frame["state"]["grip"]
    assert verify_race(open_document(document)).identical
    changed = verify_race(open_document(edited(document, "frames.3.state.vy_mps", 9)))
    assert changed.first_difference.field == "vy_mps"


def test_other_rules_are_named():
    result = verify_race(open_document(edited(drive_document(), "provenance.rules_version", 99)))
    assert (result.recorded_rules_version, result.rules_version) == (99, RULES_VERSION)
    assert "recorded under rules version 99" in result.notes[0]


def test_what_cannot_be_rerun_says_why():
    with pytest.raises(UnavailableError, match="holds poses only"):
        verify_race(open_document(pose_document()))
    for key in ("track", "policy"):
        with pytest.raises(UnavailableError, match=f"holds no {key},"):
            verify_race(open_document(edited(drive_document(), key, ...)))
    endless = edited(edited(drive_document(), "every", ...), "frames.-1.tick", 2**30)
    with pytest.raises(InputError, match="longer than the limit"):
        verify_race(open_document(endless))
