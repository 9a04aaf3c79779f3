"""Whole games: against the naive twin, from snapshots, and to a known hash."""

import random
from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.kernel.structs import dtype_of
from pilotlab.shmup.rules.observation import BUY, FIRE, MAX_BODIES, Body, Kind, Status
from pilotlab.shmup.world.compile import compile_level
from pilotlab.shmup.world.game import Game
from pilotlab.shmup.world.level import Enemy, Field, Prices, Ship, Wave
from pilotlab.shmup.world.load import load_level
from pilotlab.shmup.world.state import MAX_WAVES, Happening, Progress
from tests.naive.shmup_game import NaiveGame


def inputs(seed):
    share = random.Random(seed).random
    while True:
        held = int(share() * 16) | FIRE * (share() < 0.9) | BUY * int(share() * 4)
        yield from [held] * (1 + int(share() * 14))


@cache
def busy_stage():
    """The citadel's waves on a short map, scrolled fast, for a ship that lasts."""
    level = load_level("citadel")
    pattern = ["#>..$..^..+..$....(#", *["#.................%#"] * 2, "#H.%%%.#####.%%%..M#"]
    pattern += [*["#..................#"] * 2, "#.&.&.&.&.@.&.&.&.&#", "#..................#"]
    rows = ["." * 20] * 12 + pattern * 6
    waves = [replace(wave, row=wave.row // 4 + 10) for wave in level.waves[:-1:2]]
    waves += [Wave(row, "barge", "prowl", speed=8) for row in (0, 20, 30)]
    return compile_level(
        replace(
            level,
            map="\n".join(rows),
            waves=(*waves, replace(level.waves[-1], row=len(rows))),
            enemies=level.enemies | {"barge": Enemy(size=(200, 8))},  # hard to miss
            field=Field(scroll_speed=1.5, reverse_speed=0.75),
            ship=Ship(shield=90, lives=9),
            prices=Prices(20, 20, 10),
        )
    )


def played(frames, seed=0):
    game = Game([busy_stage()], seed)
    for _, command in zip(range(frames), inputs(seed), strict=False):
        game.step(command)
    return game


def test_the_game_is_its_naive_twin():
    kinds, happenings = set(), set()
    fields = ["id", "kind", "x", "y", "health", "link"]
    ship_fields = ["x", "y", "drift", "shield", "power", "engine", "lives", "cash", "score"]
    for seed in (1, 2):
        game, twin = Game([busy_stage()], seed), NaiveGame(busy_stage(), seed)
        for frame, command in zip(range(1100), inputs(seed), strict=False):
            happenings.update(game.step(command)["happening"].tolist())
            twin.step(command)
            status, bodies, terrain, *_ = game.observe()
            expected = [
                tuple(getattr(body, key) for key in fields) for body in twin.bodies.values()
            ]
            assert bodies[fields].tolist() == expected, frame
            ship = tuple(getattr(twin.ship, key) for key in ship_fields)
            assert status["ship"][ship_fields].item() == ship, frame
            assert status["camera"].item() == tuple(vars(twin.camera).values()), frame
            assert np.bitwise_count(terrain["blocked"]).sum() == len(twin.walls), frame
            kinds.update(bodies["kind"].tolist())
    assert kinds == set(Kind) - {Kind.ENEMY, Kind.BULLET, Kind.SUPPLY}
    assert happenings == set(Happening) - {Happening.LEVEL_END}


@pytest.mark.golden
def test_scripted_inputs_end_in_a_known_state():
    game = Game([compile_level(load_level("gauntlet"))], seed=7)
    for _, command in zip(range(900), inputs(7), strict=False):
        game.step(command)
    assert game.state_hash() == "92647fe2a3367cfa611dbe1ee606c88637cd3b51cee5fb93ec83191077f8bf9f"


@pytest.mark.parametrize("frames", [0, 150, 420])
def test_a_restored_game_goes_on_as_the_first_did(frames):
    first, other = played(frames), played(300, seed=5)
    snapshot = first.snapshot()
    other.restore(snapshot)
    for _, command in zip(range(300), inputs(9), strict=False):
        assert first.step(command).tolist() == other.step(command).tolist()
    assert first.state_hash() == other.state_hash()
    assert snapshot == played(frames).snapshot() != first.snapshot()


def test_an_observation_is_a_copy():
    game = played(100)

    def tables():
        return [part for part in game.observe() if part is not None]

    before, seen = game.state_hash(), [part.tobytes() for part in tables()]
    for part in tables():
        part.view(np.uint8)[:] = 255
    assert (game.state_hash(), [part.tobytes() for part in tables()]) == (before, seen)


def edited(snapshot, part, path, value):
    struct = {"status": Status, "progress": Progress, "bodies": Body}[part]
    view = whole = np.frombuffer(bytearray(getattr(snapshot, part)), dtype_of(struct))
    for name in path.split("."):
        view = view[name]
    view[:] = value
    return replace(snapshot, **{part: whole.tobytes()})


def test_a_snapshot_that_does_not_fit_is_refused_and_changes_nothing():
    game, good = played(50), played(100).snapshot()
    before = game.state_hash()
    crowded = replace(good, bodies=bytes(dtype_of(Body).itemsize * (MAX_BODIES + 1)))
    indices = {
        ("status", "ship.engine"): 3,
        ("status", "setup.tile_bits"): 99,
        ("progress", "body_count"): MAX_BODIES,
        ("progress", "next_spawn"): len(busy_stage().spawns) + 1,
        ("progress", "checkpoint"): len(busy_stage().checkpoints),
        ("progress", "outcome"): 4,
        ("bodies", "wave"): MAX_WAVES + 1,
    }
    for bad in [
        *(edited(good, *field, value) for field, high in indices.items() for value in (-1, high)),
        *(replace(good, level=level) for level in (-1, 1)),
        *(replace(good, **{key: getattr(good, key)[:-16]}) for key in good.__struct_fields__[1:5]),
        edited(crowded, "progress", "body_count", MAX_BODIES + 1),
    ]:
        with pytest.raises(InputError, match="snapshot does not fit"):
            game.restore(bad)
        assert game.state_hash() == before


def test_a_damaged_snapshot_is_refused_or_plays_on():
    dice, game, good, accepted = random.Random(3), played(0), played(420).snapshot(), 0
    for _ in range(300):
        part = dice.choice(["status", "progress", "bodies", "bodies", "terrain"])
        words = np.frombuffer(bytearray(getattr(good, part)), np.int32)
        reach = 13 if part == "progress" else len(words)
        for _ in range(1 + reach // 40):
            words[dice.randrange(reach)] = dice.choice([-(2**31), -1, 0, 3, 5, 2**31 - 1])
        try:
            game.restore(replace(good, **{part: words.tobytes()}))
        except InputError:
            continue
        accepted += 1
        for _ in range(10):
            if not game.outcome:
                game.step(FIRE | BUY)
        assert 0 <= game.progress.body_count <= MAX_BODIES
    assert 100 < accepted < 300
