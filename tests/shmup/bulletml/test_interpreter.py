"""The pool, as a game uses it."""

import hashlib
import random

import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.kernel.jit import kernel
from pilotlab.shmup.bulletml.arena import arena_conditions
from pilotlab.shmup.bulletml.compiler import compile_patterns
from pilotlab.shmup.bulletml.faults import check
from pilotlab.shmup.bulletml.interpreter import NOT_FOUND, advance, find_emitter, start_emitter
from pilotlab.shmup.bulletml.parser import bundled_patterns, load_pattern, parse_pattern
from pilotlab.shmup.bulletml.pool import NEVER, Status, copy_pool, new_pool, release_scripts
from pilotlab.shmup.bulletml.storage import pool_from_bytes, pool_to_bytes
from tests.naive.bulletml import Arena
from tests.shmup.bulletml.samples import RandomPattern, change, document, fire, repeat, wait

ARENA = arena_conditions()


def started(*texts, capacity=5000):
    """Each pattern on an emitter whose owner is its entry plus 10."""
    compiled = compile_patterns(parse_pattern(text, f"{n}.xml") for n, text in enumerate(texts))
    pool = new_pool(capacity)
    for entry in range(len(texts)):
        assert start_emitter(compiled.program, pool, entry, 160.0, 100.0, 10 + entry) == entry
    return compiled, pool


def run(compiled, pool, frames, conditions=ARENA):
    for _ in range(frames):
        advance(compiled.program, pool, conditions)
    return pool.live


def busy(capacity=5000):
    texts = [load_pattern(name).text for name in bundled_patterns()]
    compiled, pool = started(*texts, capacity=capacity)
    run(compiled, pool, 150)
    return compiled, pool


def test_positions_agree_with_the_naive_twin():
    for seed in range(2000, 2020):
        text = RandomPattern(seed).text
        live = run(*started(text), 50, arena_conditions(rand=0.5))
        expected = Arena(text, 0.5, 0.5).run(50).bullets
        assert live["x"] == pytest.approx([bullet.x for bullet in expected], abs=1e-9)
        assert live["y"] == pytest.approx([bullet.y for bullet in expected], abs=1e-9)


def test_linked_patterns_keep_their_owners_and_share_labels_by_name():
    compiled, pool = started(
        document(fire(label="big") + fire()), document(fire(label="dot") + fire(label="big"))
    )
    live = run(compiled, pool, 1)
    assert [compiled.labels[label] for label in live["label"]] == ["", "", "big", "", "dot", "big"]
    assert live["owner"].tolist() == [10, 11, 10, 10, 11, 11]
    assert live["emitter"].tolist() == [True, True, False, False, False, False]
    assert live["id"].tolist() == [1, 2, 3, 4, 5, 6]
    assert start_emitter(compiled.program, pool, 2, 0.0, 0.0, 0) == NOT_FOUND


def test_displacement_is_scaled_and_a_script_finishes_with_its_last_change():
    compiled, pool = started(document(fire(180, 1, change("speed", 3, 2))))
    scaled = ARENA._replace(speed_scale=2.0)
    seen = [run(compiled, pool, 1, scaled)[["y", "dy", "finished"]][1].item() for _ in range(4)]
    assert seen == [(100, 0, False), (102, 2, False), (106, 4, False), (112, 6, True)]


def test_bullets_leave_the_field_but_emitters_do_not():
    live = run(
        *started(document(fire(speed=2) + change("speed", 9, 1))), 12, ARENA._replace(bottom=120.0)
    )
    assert live[["emitter", "y"]].tolist() == [(True, 199)]


@kernel
def move_emitter(pool, owner, x, y):
    emitter = pool.bullets[find_emitter(pool, owner)]
    emitter.x, emitter.y = x, y


@kernel
def drop(pool, index):
    """As a level does: the next frame removes it."""
    release_scripts(pool, pool.bullets[index])
    pool.bullets[index].vanished = True


def test_an_emitter_follows_its_owner_and_its_bullets_outlive_it():
    compiled, pool = started(*[document(repeat(99, fire(speed=0) + wait(1)))] * 2)
    move_emitter(pool, 11, 30.0, 40.0)
    run(compiled, pool, 1)
    drop(pool, find_emitter(pool, 11))
    live = run(compiled, pool, 3)
    assert (find_emitter(pool, 10), find_emitter(pool, 11)) == (0, NOT_FOUND)
    assert live[live["owner"] == 11][["x", "y"]].tolist() == [(30, 40)]
    assert len(live) == 6


def test_removing_an_emitter_changes_no_random_number_of_another():
    text = document(repeat(99, fire("$rand * 360", 1, wait(2) + fire("$rand * 360")) + wait(1)))
    (compiled, both), (_, one) = started(text, text), started(text, text)
    drop(one, find_emitter(one, 10))
    together, alone = run(compiled, both, 30), run(compiled, one, 30)
    assert together[together["owner"] == 11]["x"].tolist() == alone["x"].tolist()
    assert together[together["owner"] == 10]["x"].tolist() != alone["x"].tolist()


def test_removed_bullets_give_their_scripts_back():
    compiled, pool = started(
        document(repeat(1e6, fire(action=repeat(9, wait(9))) * 2 + wait(1))), capacity=8
    )
    for frame in range(500):
        assert advance(compiled.program, pool, ARENA) == Status.RUNNING
        if frame < 499:
            drop(pool, 2)
            drop(pool, 1)
    assert pool.live["id"].tolist() == [1, 1000, 1001]
    assert pool.state["cells_used"] < 10


def test_no_bullet_depends_on_the_target_before_the_aim_frame():
    aimed = 0
    for seed in range(40):
        text = RandomPattern(seed).text
        (compiled, here), (_, there) = started(text), started(text)
        for _ in range(40):
            ours = run(compiled, here, 1)
            theirs = run(compiled, there, 1, ARENA._replace(target_x=7.0))
            if here.state["aim_frame"] != NEVER:
                aimed += 1
                break
            assert ours[["x", "y"]].tolist() == theirs[["x", "y"]].tolist()
            if here.state["aim_read_frame"] == NEVER:
                assert pool_to_bytes(here) == pool_to_bytes(there)
    assert aimed > 20


def test_a_failure_names_its_own_pattern_and_stops_the_pool():
    compiled, pool = started(document(fire()), document("\n" + wait(3) + wait("1/0")))
    run(compiled, pool, 9)
    assert pool.state[["status", "frame"]].item() == (Status.DIVISION_BY_ZERO, 4)
    with pytest.raises(InputError, match=r"1\.xml: line 2: division by zero, in frame 3"):
        check(compiled, pool)


def test_a_full_pool_refuses_an_emitter():
    compiled, pool = started(document(fire()), capacity=1)
    assert start_emitter(compiled.program, pool, 0, 0.0, 0.0, 0) == NOT_FOUND
    with pytest.raises(InputError, match=r"0\.xml: line 1: a flood"):
        check(compiled, pool)


def test_copies_and_saved_bytes_run_on_identically():
    compiled, pool = busy()
    _, used = busy(capacity=4000)
    run(compiled, used, 333)
    assert not copy_pool(pool, new_pool(10))
    assert copy_pool(pool, used)
    pools = [pool, used, pool_from_bytes(pool_to_bytes(pool), compiled)]
    for one in pools:
        run(compiled, one, 400)
    assert len({pool_to_bytes(one) for one in pools}) == 1


@kernel
def ride_and_look_ahead(program, pool, future, conditions):
    start_emitter(program, pool, 0, 0.0, 0.0, 7)
    for frame in range(3):
        move_emitter(pool, 7, 10.0 * frame, 50.0)
        advance(program, pool, conditions)
    drop(pool, find_emitter(pool, 7))
    copy_pool(pool, future)
    return advance(program, future, conditions)


def test_another_kernel_can_run_patterns():
    compiled = compile_patterns([parse_pattern(document(repeat(9, fire() + wait(1))))])
    pool, future = new_pool(10), new_pool(10)
    assert ride_and_look_ahead(compiled.program, pool, future, ARENA) == Status.RUNNING
    assert pool.live["y"][1:].tolist() == [52, 51, 50]
    assert future.live["y"].tolist() == [53, 52, 51]
    assert future.live["x"] == pytest.approx([0, 10, 20])


@pytest.mark.golden
def test_every_machine_gets_the_same_bits():
    compiled, pool = started(*(RandomPattern(seed).text for seed in range(12)))
    live = run(compiled, pool, 60)
    assert len(live) > 100
    motion = np.stack([live[name] for name in ("x", "y", "vx", "vy")])
    assert hashlib.sha256(motion.tobytes()).hexdigest()[:16] == "eeb42ee83139d283"


def test_damaged_bytes_are_refused_or_run_safely():
    compiled, pool = busy()
    data = pool_to_bytes(pool)
    for cut in (b"", data[:-1], data + b"\0"):
        with pytest.raises(InputError, match="damaged"):
            pool_from_bytes(cut, compiled)
    draw = random.Random(0)
    refused = 0
    for _ in range(200):
        damaged = bytearray(data)
        for _ in range(4):
            damaged[draw.randrange(draw.choice([112, *[len(data)] * 9]))] = draw.randrange(256)
        try:
            loaded = pool_from_bytes(bytes(damaged), compiled, 5000)
        except InputError:
            refused += 1
        else:
            run(compiled, loaded, 30)
    assert 20 < refused < 180
