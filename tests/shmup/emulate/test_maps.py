"""What a map makes of memory."""

import pytest

from pilotlab.core.errors import InputError
from pilotlab.shmup.emulate.emulator import Moment
from pilotlab.shmup.emulate.expressions import Memory
from pilotlab.shmup.emulate.memory_map import load_map
from pilotlab.shmup.emulate.translator import Translator

HEAD = '[emulator]\nale = "pong"\n[hello]\n'
RAM = bytes([0x12, 0x34, 0xFE, 0xFF, 0, 1, 1, 0])


def value_of(text, byte_order="little"):
    memory = Memory(b"\7\x09", byte_order)
    memory.ram = RAM
    memory.define("second", "u8(1)")
    memory.define("twice(n)", "2 * n + second - second")
    return memory.compile(text)()


def translator(folder, text, hook=None):
    if hook:
        (folder / "hook.py").write_text(hook)
    (folder / "map.toml").write_text('hook = "hook.py"\n' * bool(hook) + HEAD + text)
    return Translator(load_map(folder / "map.toml"), b"rom")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("u8(2)", 254), ("s8(2)", -2), ("u16(0)", 0x3412), ("s16(2)", -2), ("rom(1)", 9)],
        *[("u32(0)", 0xFFFE3412), ("s32(0)", -0x1CBEE), ("bcd(0, 2)", 1234), ("bcd(1)", 34)],
        *[("second >> 4 & 1", 1), ("twice(3)", 6), ("[5, 6][u8(5)]", 6), ("max(1, 2) / 4", 0.5)],
        ("1 if not u8(4) and 1 < 2 <= 2 else\n 0", 1),
    ],
)
def test_an_expression_has_its_value(text, value):
    assert value_of(text) == value


def test_a_big_endian_machine_reads_the_high_byte_first():
    assert (value_of("u16(0)", "big"), value_of("s16(2)", "big")) == (0x1234, -257)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "__import__('os')",
            "u8.__globals__",
            "open(1)",
            "u8",
            "'a'",
            "9**9",
            "1 << 9",
            "[0] * 9",
        ),
        *(
            "(lambda: 1)()",
            "[n for n in [1]][0]",
            "(i := 1)",
            "u8(address=0)",
            "u8(*[0])",
            "u8($1)",
        ),
        *("", "-" * 999 + "1", "1+" * 600 + "1", "[1][0:1]", "None"),
    ],
)
def test_nothing_but_arithmetic_is_an_expression(text):
    with pytest.raises(InputError):
        value_of(text)


def test_a_wrapping_counter_is_followed_both_ways(tmp_path):
    reader = translator(tmp_path, '[camera]\ny = "unwrap(u8(0), 240)"')
    sent = [reader.message(Moment(bytes([y]), None)) for y in (230, 238, 6, 100, 2, 236)]
    assert [each["camera"]["y"] for each in sent] == [230, 238, 246, 340, 242, 236]


def test_a_table_gives_a_body_for_each_slot_in_use(tmp_path):
    text = """
    [[bodies]]
    count = 4
    when = "u8(4 + i)"
    kind = "bullet"
    x = "10 * i"
    follows = "i - 1"
    ahead = [["i", 7]]
    """
    assert translator(tmp_path, text).message(Moment(RAM, None))["bodies"] == [
        {"id": "0:1", "kind": "bullet", "x": 10, "follows": "0:0", "ahead": [[1, 7]]},
        {"id": "0:2", "kind": "bullet", "x": 20, "follows": "0:1", "ahead": [[2, 7]]},
    ]


def test_terrain_is_sent_when_it_changes(tmp_path):
    tile = "u8(2 * row + column)"
    text = f'[terrain]\nrows = 2\ncolumns = 2\nsolid = "{tile}"\nbreakable = "{tile} == 2"'
    reader = translator(tmp_path, text)
    sent = [reader.message(Moment(ram, None)) for ram in (b"\1\0\0\2", b"\1\0\0\2", b"\1\0\0\0")]
    rows = [each.get("terrain", {}).get("rows") for each in sent]
    assert rows == [["#.", ".+"], None, ["#.", ".."]]


def test_a_hook_changes_the_frame_but_not_the_memory_or_the_emulators_score(tmp_path):
    hook = "def describe(frame, ram, rom):\n    frame['ship']['x'], frame['score'] = ram[0], 9\n"
    frame = translator(tmp_path, "", hook).message(Moment(RAM, None, score=5))
    assert (frame["ship"], frame["score"]) == ({"x": 0x12}, 5)
    with pytest.raises(InputError, match=r"hook\.py: line 3: TypeError"):
        translator(tmp_path, "", hook + "    ram[0] = 1\n").message(Moment(RAM, None))
    with pytest.raises(InputError, match="must define a function"):
        translator(tmp_path, "", "x = 1")


def test_a_map_is_recognised_however_it_was_saved(tmp_path):
    digests = set()
    for mark, line_end in ((b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")):
        (tmp_path / "hook.py").write_bytes(mark + b"x = 1" + line_end)
        text = f'hook = "hook.py"\n# {len(mark)}\n{HEAD}'.encode()
        (tmp_path / "map.toml").write_bytes(mark + text.replace(b"\n", line_end))
        digests.add(load_map(tmp_path / "map.toml").sha256)
    assert len(digests) == 1
