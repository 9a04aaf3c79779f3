"""The scanner of bodies, against the protocol's own decoder."""

import json
import math
import random
import re

import pytest

from pilotlab.core.errors import InputError
from pilotlab.shmup.play.attach.protocol import parse
from pilotlab.shmup.play.attach.scan import KINDS, Column, key_of, read_message, sent_bodies
from tests.shmup.play.attach.messages import body, frame

LINE = json.dumps(
    frame(
        body(17, -1.5e-3, 200, kind="own_shot", vx=0.1 + 0.2, vy=-3, life=4, on_map=True),
        body("a b", 1e2, 0, r=2.25, length=9, angle=-30, follows=17, health=-1, on_map=False),
        score=5,
    )
).encode()


def assert_same(sent, structs):
    assert len(sent.values) == len(structs)
    for row, keys, struct in zip(sent.values.tolist(), sent.keys.tolist(), structs, strict=True):
        assert keys[0] == key_of(struct.id)
        for column in Column:
            value = getattr(struct, column.name.lower())
            if column in (Column.FOLLOWS, Column.ATTACHED_TO):
                assert math.isnan(row[column]) if value is None else keys[1] == key_of(value)
            elif column == Column.KIND:
                assert KINDS[0 if math.isnan(row[column]) else int(row[column])] == value
            elif column != Column.ID and (value or not math.isnan(row[column])):
                assert row[column] == pytest.approx(float(value), rel=1e-15, abs=1e-40)


def test_plain_text_is_scanned_and_any_damage_goes_to_the_decoder():
    message, sent = read_message(LINE)
    assert (message.score, message.bodies) == (5, ())
    assert_same(sent, parse(LINE).bodies)
    dice, scanned = random.Random(0), 0
    for _ in range(6000):
        text = bytearray(LINE)
        at = dice.randrange(len(text))
        text[at : at + dice.randrange(3)] = dice.choices(
            b'0123456789e.-+ \t",:{}[]\\x\xc3', k=dice.randrange(3)
        )
        try:
            expected = parse(bytes(text))
        except InputError as error:
            with pytest.raises(InputError, match=re.escape(str(error))):
                read_message(bytes(text))
            continue
        message, sent = read_message(bytes(text))
        scanned += sent is not None
        assert_same(sent or sent_bodies(message.bodies), expected.bodies)
    assert scanned > 300


def test_ids_are_told_apart_as_python_does():
    same = [(7, 7.0), (0, -0.0), (10**17, 1e17)]
    others = [7, "7", 7.5, -7, "", 'é"\\', "é", 2**63 + 1, 2**63 + 2, 10**18 + 1, 10**18]
    assert all(key_of(one) == key_of(other) for one, other in same)
    assert len(set(map(key_of, others))) == len(others)
    message, sent = read_message(json.dumps(frame(*(body(n, 0, 0) for n in others))).encode())
    sent = sent or sent_bodies(message.bodies)
    assert [sent.name(row) for row in range(len(others))] == others
