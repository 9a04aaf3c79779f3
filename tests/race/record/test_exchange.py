import json
import re
from pathlib import Path

import jsonschema
import pytest

from pilotlab.race.record.exchange import encode_log, exchange_schema
from pilotlab.race.record.recording import open_race
from tests.race.record.examples import (
    drive_document,
    edited,
    mcap_bytes,
    open_document,
    pose_document,
)

DOCS = Path(__file__).parents[3] / "docs"


def test_version_2_round_trips_exactly():
    log = open_race(mcap_bytes()).log
    text = b"".join(encode_log(log))
    again = open_race(text).log
    assert again == log
    assert b"".join(encode_log(again)) == text


def test_version_1_round_trips_with_irregular_times():
    log = open_document(pose_document()).log
    assert json.loads(b"".join(encode_log(log))) == pose_document()


def test_an_outside_validator_agrees_with_the_schema():
    schema = json.loads(exchange_schema())
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    validator.validate(drive_document())
    validator.validate(pose_document())
    assert not validator.is_valid(edited(pose_document(), "frames.0.x_m", "east"))
    assert not validator.is_valid(pose_document() | {"version": 2})


@pytest.mark.parametrize("version", [1, 2])
def test_the_manual_examples_open(version):
    text = (DOCS / "reference/recordings.md").read_text(encoding="utf-8")
    example = re.findall(r"```json\n(.*?)```", text, re.DOTALL)[version - 1]
    assert json.loads(example)["version"] == version
    assert open_race(example.encode()).values["x_m"]
