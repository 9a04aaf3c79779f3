import hashlib
import math
from typing import Literal

import msgspec
import pytest

from pilotlab.core.errors import InputError
from pilotlab.files.documents import content_hash, convert, read_table


class Ray(msgspec.Struct, tag="ray", tag_field="kind", forbid_unknown_fields=True):
    range_m: float

    def __post_init__(self):
        if self.range_m <= 0:
            raise ValueError("range_m must be positive")


class Speed(msgspec.Struct, tag="speed", tag_field="kind"):
    pass


class Config(msgspec.Struct, forbid_unknown_fields=True):
    sensors: list[Ray | Speed] = []
    surface: Literal["asphalt", "ice"] = "asphalt"
    by_name: dict[str, Ray] = {}


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.toml", "\ufeffspeed = 2\r\n"), ("a.JSON", '\ufeff{"speed": 2}'), ("a", "speed=2")],
)
def test_a_table_is_toml_or_json(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_table(tmp_path / name, 100) == {"speed": 2}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.toml", "a = 1\nb = ?", "not valid TOML.*line 2"),
        ("a.json", '{\n"a": 1,\n"b": ?}', "not valid JSON.*line 3"),
        ("a.json", "[1]", "one JSON object"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.toml", "a = " + "[" * 100_000, "nested too deeply"),
    ],
    ids=["toml", "json", "array", "deep json", "deep toml"],
)
def test_a_broken_table_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / name, 10**6)


def test_valid_data_becomes_a_struct():
    data = {"sensors": [{"kind": "ray", "range_m": 3}, {"kind": "speed"}]}
    assert convert(data, Config) == Config([Ray(3.0), Speed()])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"sensor": []}, "unknown key 'sensor'; did you mean 'sensors'?"),
        ({"surface": "Ice"}, "surface: unknown name 'Ice'; did you mean 'ice'?"),
        ({"surface": 3}, "surface: expected `str`, got `int`"),
        (
            {"sensors": [{"kind": "rays"}]},
            "sensors[0].kind: unknown name 'rays'; did you mean 'ray'?",
        ),
        (
            {"sensors": [{"kind": "ray", "range": 1}]},
            "sensors[0]: unknown key 'range'; did you mean 'range_m'?",
        ),
        (
            {"by_name": {"left": {"range": 1}}},
            "by_name[...]: unknown key 'range'; did you mean 'range_m'?",
        ),
        ({"sensors": [{"kind": "ray", "range_m": 0}]}, "sensors[0]: range_m must be positive"),
        (
            {"sensors": [{"kind": "ray", "range_m": math.inf}]},
            "sensors[0].range_m: must be a finite number",
        ),
    ],
)
def test_invalid_data_is_refused_by_file_place_and_cause(data, message):
    with pytest.raises(InputError) as refusal:
        convert(data, Config, "a.toml")
    assert str(refusal.value) == f"a.toml: {message}"


def test_a_hash_is_of_sorted_compact_json():
    expected = hashlib.sha256(b'{"a":[0.1,2],"b":"x"}').hexdigest()
    assert content_hash({"b": "x", "a": (0.1, 2)}) == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.toml", "a." * 100_000 + "a = 1", "limit is 32 levels"),
        ("a.toml", '"a b" . ' * 100_000 + "a = 1", "limit is 32 levels"),
        ("a.json", '{"a":' + "[" * 40 + "]" * 40 + "}", "limit is 32 levels"),
        ("a.json", '{"a":[' + "[]," * 4_000_001 + "1]}", "8,000,000 values"),
        ("a.toml", "a = 0x" + "f" * 5000, "a: is too large a number"),
    ],
    ids=["dotted", "quoted", "deep", "many", "huge"],
)
def test_a_table_past_a_limit_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / name, 2**24)
