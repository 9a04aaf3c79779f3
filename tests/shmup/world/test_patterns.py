"""BulletML patterns on a level's enemies."""

import numpy as np
import pytest
from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.shmup.bulletml.parser import load_pattern
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play.campaign import play_levels
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.play.verify import verify_shmup
from pilotlab.shmup.rules.observation import FIRE, Kind
from pilotlab.shmup.world.barrage import CROWD
from pilotlab.shmup.world.compile import compile_level
from pilotlab.shmup.world.game import Game
from pilotlab.shmup.world.level import Barrage, Enemy, Part, Ship, Wave
from pilotlab.shmup.world.load import load_level, save_level
from pilotlab.shmup.world.state import Happening
from tests.shmup.world.scenes import SHIP_X, bodies, level_with, park, places, play, play_until


def top(commands):
    return f'<bulletml><action label="top">{commands}</action></bulletml>'


def shot(direction=None, speed=2, then=""):
    aim = "" if direction is None else f'<direction type="absolute">{direction}</direction>'
    return f"<fire>{aim}<speed>{speed}</speed><bullet><action>{then}</action></bullet></fire>"


def level_firing(pattern, x=100, health=1000, **tables):
    """Its enemy comes to rest at (x, 0) in frame 1."""
    tables.setdefault("enemies", {"eye": Enemy(pattern="p", health=health)})
    wave = Wave(row=0, enemy="eye", path="stay", speed=40)
    return level_with(waves=(wave,), paths={"stay": park(x, 0)}, patterns={"p": pattern}, **tables)


def game_of(level, seed=0):
    return Game([compile_level(level)], seed)


def test_a_bullet_is_a_body_that_follows_its_script():
    stop_and_go = (
        "<wait>3</wait><changeSpeed><speed>0</speed><term>1</term></changeSpeed>"
        "<wait>3</wait><vanish/>"
    )
    game = game_of(level_firing(top(shot(180, 2, stop_and_go)), barrage=Barrage(speed_scale=1.5)))
    first = play_until(game, Kind.BULLET)
    assert (first.vx, first.vy, first.damage) == (0, 3 * 2**16, 4)
    track = []
    for _ in range(8):
        track.append(places(game, Kind.BULLET))
        game.step(0)
    assert track == [*([(100, y)] for y in (0, 3, 6, 9, 12, 12, 12)), []]


def test_an_aimed_bullet_hits_once_and_is_spent():
    game = game_of(level_firing(top(shot()), barrage=Barrage(damage=7, rest=1000)))
    assert play(game, 120) == [(Happening.HIT, 7)]
    assert len(bodies(game, Kind.BULLET)) == 0


def test_a_pattern_starts_again_after_its_rest_and_ends_with_its_enemy():
    game = game_of(level_firing(top(shot(180, 0)), x=SHIP_X, health=1, barrage=Barrage(rest=8)))
    play(game, 35)
    assert np.diff(bodies(game, Kind.BULLET)["age"]).tolist() == [-10] * 3
    assert (Happening.KILL, 50) in play(game, 20, FIRE)
    left = len(bodies(game, Kind.BULLET))
    play(game, 40)
    assert len(bodies(game, Kind.BULLET)) == left >= 4


def test_parts_and_enemies_on_the_map_fire_from_their_own_places():
    enemies = {"eye": Enemy(parts=(Part("pod", 30, 20),)), "pod": Enemy(pattern="p", symbol="P")}
    level = level_firing(top(shot(0, 0)), enemies=enemies, tiles={(10, 3): "P"})
    game = game_of(level)
    play(game, 3)
    assert places(game, Kind.BULLET) == [(56, 24), (130, 20)]


def test_a_lost_life_clears_the_bullets():
    stream = top(f"<repeat><times>999</times><action>{shot()}<wait>4</wait></action></repeat>")
    game = game_of(level_firing(stream, ship=Ship(shield=1)))
    while not game.progress.lives_lost:
        game.step(0)
    assert len(bodies(game, Kind.BULLET)) == 0
    play(game, 3)
    assert len(bodies(game, Kind.BULLET)) == 1


def test_a_flood_leaves_room_for_bolts_and_a_fault_names_its_line():
    flood = top(f"<repeat><times>2000</times><action>{shot(0, 0)}</action></repeat>")
    game = game_of(level_firing(flood))
    play(game, 4)
    assert len(game.observe().bodies) == CROWD
    assert play_until(game, Kind.BOLT, FIRE).health == 1
    with pytest.raises(InputError, match="pattern 'p': line 2: division by zero"):
        play(game_of(level_firing(top("\n<wait>1/($rank-0.5)</wait>"))), 5)


def test_snapshots_hold_the_pool():
    level = level_firing(load_pattern("pincer").text)
    game, other = game_of(level, seed=3), game_of(level)
    play(game, 90)
    snapshot = game.snapshot()
    other.restore(snapshot)
    assert play(game, 150) == play(other, 150)
    assert game.state_hash() == other.state_hash()
    for damaged in (replace(snapshot, pool=snapshot.pool[:-8]), replace(snapshot, gunners=b"1")):
        with pytest.raises(InputError):
            other.restore(damaged)
    assert game.state_hash() == other.state_hash()


def test_a_level_takes_in_its_pattern_files(tmp_path):
    (tmp_path / "one.xml").write_text(top(shot()))
    enemies = {"eye": Enemy(pattern="one.xml"), "bud": Enemy(pattern="lotus")}
    save_level(replace(level_firing("", enemies=enemies), patterns={}), tmp_path / "level.toml")
    level = load_level(tmp_path / "level.toml")
    assert level.patterns == {"one.xml": top(shot()), "lotus": load_pattern("lotus").text}

    (tmp_path / "one.xml").write_text("<bulletml>\n<oops/></bulletml>")
    with pytest.raises(InputError, match=r"enemies\.eye\.pattern: .*one\.xml: line 2: unknown"):
        load_level(tmp_path / "level.toml")
    save_level(level, tmp_path / "whole.toml")
    assert load_level(tmp_path / "whole.toml") == level
    with pytest.raises(InputError, match=r"unknown pattern 'one\.xml'"):
        compile_level(replace(level, patterns={}))


def test_the_autopilot_dodges_alike_with_and_without_reuse(tmp_path):
    level = level_firing(load_pattern("pincer").text, x=160)
    reused = play_levels(level, tmp_path / "run.mcap", frames=400)
    plain = play_levels(level, config=PlannerConfig(prediction_reuse=False), frames=400)
    assert reused.state_hash == plain.state_hash
    assert reused.damage < play_levels(level, pilot="idle", frames=400).damage
    assert verify_shmup(open_shmup(tmp_path / "run.mcap")).identical
