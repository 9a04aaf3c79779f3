import random
import re
import tomllib
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.shmup.rules.observation import FIRE
from pilotlab.shmup.world.compile import compile_level, to_level
from pilotlab.shmup.world.game import Game
from pilotlab.shmup.world.level import Curve, Enemy, Field, Level, Origin, Part, Ship, Wave
from pilotlab.shmup.world.load import load_level, save_level
from tests.shmup.world.scenes import level_with, play

DOCS = Path(__file__).parents[3] / "docs"
MANUAL = "".join(
    (DOCS / page).read_text("utf-8") for page in ("autopilot.md", "reference/shmup-files.md")
)
EXAMPLE, PATTERNS, DEFAULTS = re.findall("```toml\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture
def load_text(tmp_path):
    def load(text):
        (tmp_path / "mine.toml").write_bytes(text.encode())
        return load_level(tmp_path / "mine.toml")

    return load


def stage_bytes(level):
    return [part.tobytes() for part in compile_level(level) if part is not None]


def test_the_manual_shows_the_defaults(load_text):
    assert load_text(EXAMPLE + DEFAULTS) == load_text(EXAMPLE)


def test_a_level_survives_saving_and_a_recordings_header(load_text, tmp_path):
    level = load_text(EXAMPLE)
    level = replace(level, name='a "b" \\ é', map=level.map.replace(" 10", ' """ \\n'))
    save_level(level, tmp_path / "again.toml")
    assert load_level(tmp_path / "again.toml") == level
    assert msgspec.json.decode(msgspec.json.encode(level), type=Level) == level


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n\n"),
        lambda text: text.replace("\n", "\n\t"),
        lambda text: text.replace("x = 60", "x = 60.0"),
    ],
    ids=["windows", "blank lines", "indented", "decimals"],
)
def test_a_file_as_people_save_it_is_the_same_level(load_text, retype):
    assert stage_bytes(load_text(retype(EXAMPLE))) == stage_bytes(load_text(EXAMPLE))


CIRCLE = '{do = "curve", heading = 90, turn = 360, steps = 128},'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "has level format version 2"),
        ("format = 1", "", "missing required field `format`"),
        ('name = "first"', "name = first", "is not valid TOML: .*line 2"),
        ("count = 6", "cuont = 6", r"waves\[0\]: unknown key 'cuont'; did you mean 'count'"),
        ("count = 6", "count = 0", r"waves\[0\].count: expected `int` >= 1"),
        ("row = 24", "row = 25", r"waves\[2\].row: must be at most 24"),
        ('"boss", path', '"bos", path', r"waves\[2\]: unknown enemy 'bos'; did you mean 'boss'"),
        ('path = "prowl"', 'path = "prow"', r"waves\[2\]: unknown path 'prow'"),
        ("count = 11", "count = 11, spread = [1, 0]", r"waves\[1\]: a chain's links follow"),
        ("count = 11", "count = 99, delay = 9", r"waves\[1\]: has more than 512 bodies"),
        ("y = -16", "y = -5", r"waves\[0\]: member 0 would appear at \(60, -5\)"),
        ("y = -60", "y = -40", r"waves\[2\]: member 0 .* must start off the screen"),
        ("count = 6", "count = 6, spread = [0, 4]", r"waves\[0\]: member 3 would appear"),
        ('{do = "jump", to = "top"},', "", r"waves\[2\]: a core flies by itself"),
        (
            '{do = "origin", x = 60, y = -16},',
            "",
            r"paths.swoop\[0\]: a path starts with an origin",
        ),
        ("x = 60", "x = nan", r"paths.swoop\[0\].x: must be a finite number"),
        ("steps = 80", "steps = 0", r"paths.swoop\[1\].steps: expected `int` >= 1"),
        ('"delay"', '"dely"', r"paths.prowl\[5\].do: unknown name 'dely'; did you mean 'delay'"),
        ('to = "top"', 'to = "tip"', r"paths.prowl\[8\]: no label 'tip'; did you mean 'top'"),
        ('name = "rest"', 'name = "top"', r"paths.prowl\[4\]: the label 'top' is already taken"),
        (CIRCLE, "", r"paths.prowl\[7\]: jumps in a circle without a step"),
        (CIRCLE, CIRCLE + '{do = "origin", x = 0, y = -99},' * 64, "64 commands in a row"),
        ('["rest", "circle"]', str(["rest"] * 9), r"paths.prowl\[3\].to: .*length <= 8"),
        ("health = 2", "helth = 2", "enemies.turret: unknown key 'helth'; did you mean 'health'"),
        ('"right"', '"rihgt"', "enemies.turret.gun.fires: unknown name 'rihgt'; did you mean"),
        (", period = 40", "", "enemies.turret.gun: needs either a rate or a period"),
        ("period = 40", "period = 40, phase = 40", "enemies.turret.gun: its phase needs"),
        ('symbol = "T"', 'symbol = "#"', "enemies.turret.symbol: '#' already has a meaning"),
        ("core = true", 'core = true\nsymbol = "B"', "enemies.boss.symbol: a core comes in a wave"),
        ("core = true", "core = true\narmoured = true", "enemies.boss: a core cannot be armoured"),
        ('"plate", x = 24', '"boss", x = 24', r"boss.parts\[1\]: a core cannot be a part"),
        ('"drone", seg', '"drne", seg', r"enemies.boss.limbs\[0\]: unknown enemy 'drne'"),
        ("drone = {}", 'drone = {parts = [{enemy = "drone"}]}', "drone: is a part of itself"),
        ("#T.", "#X.", "map, row 9 from the bottom, column 1: 'X' is none of"),
        ("#T.", "#T", "map, row 9 from the bottom: .* has 19 tiles, but the field is 20 wide"),
        ("#T.", "#T ", "map, row 9 from the bottom: .*a space ends the row"),
        ("@", ".", "map: needs a '@' in its lowest 12 rows"),
        ("&", "@", "row 14 from the bottom, column 10: a checkpoint must be"),
        ("width = 320", "width = 330", "field.width: must be a whole number of 16-pixel tiles"),
        ("height = 192", "height = 400", "map: has 24 rows, and needs 26 to 1800"),
        ("[3, 5, 7]", "[3, 5, 15]", "ship.speeds_x: comes to 16.5 pixels with the drift"),
        ("[3, 5, 7]", "[3, 5]", "ship: speeds_x and speeds_y must have the same number"),
        ("[3, 4, 5]", "[3, 4, 16]", "ship.speeds_y: comes to 17 pixels"),
        ("bolt_speed = 10", "bolt_speed = 20", "ship.bolt_speed: comes to 21 pixels"),
    ],
)
def test_a_mistake_is_named_with_file_place_and_cause(load_text, old, new, message):
    text = EXAMPLE + DEFAULTS
    assert old in text
    with pytest.raises(InputError, match=f"mine.toml: .*{message}"):
        load_text(text.replace(old, new, 1))


def test_an_unknown_name_gets_the_likely_one():
    with pytest.raises(InputError, match="did you mean 'gauntlet'"):
        load_level("guantlet")


WALL = "#" * 20


@pytest.mark.parametrize(
    ("tiles", "hull", "passable"),
    [
        ({(9, 0): WALL}, 12, False),
        ({(9, 0): WALL, (9, 4): "."}, 12, True),
        ({(9, 0): WALL, (9, 4): "."}, 20, False),
        ({(9, 0): WALL, (9, 4): "%%"}, 20, True),
        ({(9, 0): WALL, (9, 4): ".", (10, 0): WALL, (10, 5): "."}, 12, False),
        ({(9, 0): WALL, (9, 4): ".", (10, 0): WALL, (10, 4): "%.", (11, 4): "#"}, 12, True),
        ({(9, 0): WALL, (9, 4): ".", (10, 0): WALL, (10, 4): ".%", (11, 4): "#"}, 12, False),
        ({(59, 0): WALL}, 12, True),
    ],
    ids=["wall", "gap", "wide hull", "gate", "diagonal", "above", "only beside", "ceiling"],
)
def test_a_map_needs_a_way_through(tiles, hull, passable):
    level = level_with(tiles, ship=Ship(hull=(hull, 12)))
    if passable:
        assert len(compile_level(level).terrain) == 60
    else:
        with pytest.raises(
            InputError, match="row 2 from the bottom, column 10: the ship has no way"
        ):
            compile_level(level)


def test_a_level_that_came_from_no_file_is_checked_too():
    with pytest.raises(InputError, match=r"level 'scene': field\.tile"):
        compile_level(level_with(field=Field(tile=5)))
    with pytest.raises(InputError, match="the ship's hull does not fit here"):
        compile_level(level_with({(3, 11): "%"}, ship=Ship(hull=(18, 18))))


def test_small_files_cannot_ask_for_endless_bodies_or_scripts():
    nested = {str(n): Enemy(parts=(Part(str(n + 1)),) * 32) for n in range(4)} | {"4": Enemy()}
    path = Origin(0, -20), *[Curve(1, 0)] * 255
    one = {"enemies": {"it": Enemy()}, "paths": {str(n): path for n in range(13)}}
    for tables, message in [
        ({"enemies": nested}, "more than 512 bodies"),
        (one | {"waves": (Wave(0, "it", "0", 128, chain=True, delay=4),) * 2000}, "20,000 bodies"),
        (one | {"waves": tuple(Wave(0, "it", name) for name in one["paths"])}, "16384 words"),
        ({"rows": 1801}, "needs 13 to 1800"),
    ]:
        with pytest.raises(InputError, match=message):
            compile_level(level_with(**tables))


def leaves(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from leaves(value)


def test_any_edit_is_refused_or_gives_a_level_that_runs():
    dice, original, accepted = random.Random(4), tomllib.loads(EXAMPLE + DEFAULTS), 0
    values = [
        0,
        1,
        -1,
        2,
        8,
        32,
        0.3,
        200,
        -999,
        10_000,
        36_000,
        2**63,
        "top",
        "drone",
        True,
        [],
        {},
    ]
    for _ in range(400):
        data = msgspec.to_builtins(original)
        node, key = dice.choice(list(leaves(data)))
        node[key] = dice.choice(values)
        try:
            game = Game([compile_level(to_level(data))])
        except InputError:
            continue
        accepted += 1
        play(game, 5, FIRE)
        game.restore(game.snapshot())
    assert 40 < accepted < 360


def test_the_manuals_patterns_load_and_show_the_defaults(load_text):
    level = load_text(EXAMPLE.partition("waves = [")[0].replace("T", ".") + PATTERNS)
    assert sorted(level.patterns) == ["lotus", "shot"]
    assert level.barrage == load_text(EXAMPLE).barrage
