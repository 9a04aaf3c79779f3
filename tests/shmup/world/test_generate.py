"""What the bundled levels and the generated ones promise."""

import json
from functools import cache

import numpy as np
import pytest

from pilotlab.cli.shmup_play import generate
from pilotlab.core.errors import InputError
from pilotlab.files.documents import content_hash
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Gun, Kind, Motion
from pilotlab.shmup.world.compile import compile_level
from pilotlab.shmup.world.game import Game
from pilotlab.shmup.world.generate import generate_level
from pilotlab.shmup.world.level import Command, Curve
from pilotlab.shmup.world.load import level_names, load_level
from pilotlab.shmup.world.state import Outcome
from tests.naive.shmup_paths import ENDED, advance, plain

NAMES = ["shallows", "foundry", "gauntlet", "warrens", "citadel"]
EVERY = [*NAMES, *range(12)]


@cache
def level_of(which):
    return generate_level(which) if isinstance(which, int) else load_level(which)


@cache
def stage_of(which):
    return compile_level(level_of(which))


def rows_of(level):
    return [line[:20] for line in reversed(level.map.splitlines())]


def slow_ship_gets_through(rows):
    """It is two tiles wide, never backs up, and crosses three tiles in the time that a row takes.

    That is the lowest speed tier without its drift. Turrets count as walls.
    """
    clear = [{n for n in range(19) if set(row[n : n + 2]) <= set(".@$+^&")} for row in rows]
    opened = [{n for n in range(19) if set(row[n : n + 2]) <= set(".@$+^&%")} for row in rows]
    reached = {rows[2].index("@")}
    for row in range(2, len(rows) - 1):
        for _ in range(3):
            reached |= {n + side for n in reached for side in (-1, 1)} & clear[row]
        reached &= opened[row + 1]
    return bool(reached)


@pytest.mark.parametrize("which", EVERY)
def test_a_level_is_long_and_has_shops_checkpoints_and_a_boss(which):
    stage = stage_of(which)
    kinds = stage.spawns["body"]["kind"].tolist()
    assert 2200 <= stage.checkpoints[0].camera_y / ONE <= 3600
    assert (kinds.count(Kind.SHOP), len(stage.checkpoints)) == (2, 3)
    assert {Kind.CORE, Kind.PART, Kind.LIMB, Kind.TURRET} < set(kinds)
    assert stage.terrain["breakable"].any()


def test_a_slow_ship_gets_through_every_level():
    for level in [*map(level_of, NAMES), *map(generate_level, range(150))]:
        assert slow_ship_gets_through(rows_of(level)), level.name
    rows = rows_of(level_of("shallows"))
    assert not slow_ship_gets_through([*rows[:5], "." * 2 + "#" * 18, *rows[5:]])


@pytest.mark.parametrize("which", EVERY)
def test_a_ship_that_does_nothing_never_gets_through(which):
    game = Game([stage_of(which)])
    while not game.outcome:
        game.step(0)
    assert game.outcome == Outcome.GAME_OVER


@pytest.mark.parametrize("which", EVERY)
def test_wall_shooters_stand_beside_a_wall_and_open_to_bolts(which):
    rows = rows_of(level_of(which))
    for row, line in enumerate(rows):
        for column in (n for n, symbol in enumerate(line) if symbol in "<>()HM"):
            assert "#" in (line[column - 1], line[column + 1])
            assert all(below[column] not in "#%" for below in rows[row - 3 : row])


def test_no_path_ends_in_plain_sight():
    for which in EVERY[:9]:
        stage = stage_of(which)
        fliers = stage.spawns["body"][stage.spawns["body"]["motion"] == Motion.SCRIPT]
        fliers = fliers[fliers["kind"] != Kind.CORE]
        for body in fliers[np.unique(fliers["script"]["start"], return_index=True)[1]]:
            path, script = plain(body.path), plain(body.script)
            script.rate, words = 64, stage.scripts.tolist()
            while path.mode != ENDED:
                advance(path, script, words, 0)
            assert not (-6 < path.x / ONE < 326 and -6 < path.y / ONE < 198), (which, script.start)


def test_the_bundled_levels_use_every_mechanic():
    assert level_names() == NAMES
    spawned = np.concatenate([stage_of(name).spawns["body"] for name in NAMES])
    released = {Kind.HOMER, Kind.SHOT, Kind.SHELL, Kind.FRAGMENT, Kind.BOLT}
    assert set(spawned["kind"]) == set(Kind) - released - {Kind.ENEMY, Kind.BULLET, Kind.SUPPLY}
    assert set(spawned["weapon"]["gun"]) == set(Gun)
    commands = [each for name in NAMES for path in level_of(name).paths.values() for each in path]
    assert set(map(type, commands)) == set(Command.__args__)
    assert any(isinstance(each, Curve) and each.tighten for each in commands)


def test_the_gauntlet_is_dense():
    game, counts = Game([stage_of("gauntlet")]), []
    for _ in range(1300):
        game.status.ship.shield = 39
        game.step(0)
        counts.append(game.progress.body_count)
    assert 80 <= np.median(counts[500:]) <= max(counts) <= 200


@pytest.mark.golden
def test_a_seed_gives_one_level_and_seeds_differ():
    assert content_hash(generate_level(1))[:32] == "ae60eb3051414c3e33299ece8182a0bd"
    assert len({level_of(seed).map for seed in range(12)}) == 12


def test_the_command_writes_the_level_and_keeps_an_earlier_file(tmp_path, capsys):
    generate(tmp_path / "a.toml", seed=3, as_json=True)
    assert json.loads(capsys.readouterr().out)["hash"] == content_hash(level_of(3))
    with pytest.raises(InputError, match="`force=True`"):
        generate(tmp_path / "a.toml", seed=4)
    with pytest.raises(InputError, match="seed"):
        generate(tmp_path / "a.toml", seed=-1, force=True)
    assert load_level(tmp_path / "a.toml") == level_of(3)
