"""A real car's imported log, as a black box and as version 3 of the exchange format."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import pilotlab
from pilotlab import InputError

V2 = Path(__file__).with_name("v2")


@pytest.mark.parametrize("name", ["car-log.mcap", "exchange-3.json"])
def test_it_opens_whole(name, tmp_path):
    recording = pilotlab.open(V2 / name)
    log = recording.log
    assert [len(rows) for rows in (log.frames, log.speeds, log.commands, log.scans)] == [31] * 4
    assert [(each.kind, each.frame) for each in log.breaks] == [("gap", 11), ("jump", 21)]
    assert (log.lidar, log.start_time_s, log.topics["scan"]) == ((0.09855, 0), 1.7e9, "/scan")
    np.testing.assert_equal(log.scans[3].ranges_m(), [3, math.nan, -math.inf, math.inf, 1.5])
    assert recording.columns["x_m"][-1] == pytest.approx(3.9 + 0.17145)
    assert set(recording.values["command_steering_rad"]) == {0.125}
    pilotlab.export(recording, tmp_path / "again.json")
    stored = json.loads((V2 / "exchange-3.json").read_text())
    assert json.loads((tmp_path / "again.json").read_text()) == stored


def test_a_black_box_that_was_cut_says_so():
    data = (V2 / "car-log.mcap").read_bytes()
    cut = pilotlab.open(data[:-20])
    assert replace(cut.log, cut=False) == pilotlab.open(data).log
    assert cut.cut_note == "The log was cut short; it holds the first 1.9 s."


@pytest.mark.parametrize(
    ("key", "field", "value", "said"),
    [
        ("commands", "time_s", -1, r"commands\[1\].time_s: times must rise"),
        ("scans", "ranges", "AA==", "two bytes for each beam"),
        ("scans", "unit_m", 0, r"scans\[1\].unit_m"),
        ("breaks", "frame", 31, "must be from 1 to 30"),
    ],
)
def test_a_faulty_reading_is_refused(key, field, value, said):
    document = json.loads((V2 / "exchange-3.json").read_text())
    document[key][1][field] = value
    with pytest.raises(InputError, match=said):
        pilotlab.open(json.dumps(document).encode())
