from typing import Any, Literal

import msgspec
import pytest

from pilotlab.blackbox.schema import channel_schema
from tests.blackbox.example import Note, Pose

NUMBER = {"type": "number"}
POSE = {"type": "object", "title": "Pose", "properties": {"x_m": NUMBER, "y_m": NUMBER}}


class Tree(msgspec.Struct):
    height_m: float
    branches: list["Tree"]


class Row(msgspec.Struct, array_like=True):
    x_m: float
    y_m: float


def declared(annotation):
    schema = channel_schema(msgspec.defstruct("Message", [("field", annotation)]))
    assert schema["type"] == "object"
    return schema["properties"].get("field")


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        (bool, {"type": "boolean"}),
        (bytes, {"type": "string", "contentEncoding": "base64"}),
        (Literal["a", "b"], {"type": "string", "enum": ["a", "b"]}),
        (Literal[1, 2], {"type": "integer", "enum": [1, 2]}),
        (float | None, NUMBER | {"nullable": True}),
        (Pose, POSE),
        (Pose | None, POSE | {"nullable": True}),
        (list[Pose], {"type": "array", "items": POSE}),
        (tuple[float, float], {"type": "array", "items": NUMBER}),
        (tuple[float, ...], {"type": "array", "items": NUMBER}),
        (Row, {"type": "array", "title": "Row", "items": NUMBER}),
        (Tree, {"type": "object", "title": "Tree", "properties": {"height_m": NUMBER}}),
    ],
    ids=str,
)
def test_each_field_has_one_plain_type(annotation, expected):
    assert declared(annotation) == expected


@pytest.mark.parametrize(
    "annotation",
    [Any, None, int | str, Note | float, dict[str, float], list[list[float]], list[bytes], list],
    ids=str,
)
def test_a_field_that_foxglove_would_reject_is_left_undeclared(annotation):
    assert declared(annotation) is None


def test_a_message_must_be_an_object():
    with pytest.raises(TypeError, match="Row"):
        channel_schema(Row)
