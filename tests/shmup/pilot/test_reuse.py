"""Each part of the reuse does its work, and changes nothing."""

import random

import numpy as np
import pytest

from pilotlab.shmup.pilot.config import REUSE_PARTS, PlannerConfig
from pilotlab.shmup.pilot.decision import Mission
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.pilot.prediction.increments import ENTRIES
from pilotlab.shmup.rules.observation import DOWN, MAX_INPUT_DELAY, Gun, Kind, Motion
from tests.naive.shmup_paths import BEND, CURVE, DELAY, END, JUMP, ONE, ORIGIN, RANDOM, wrap
from tests.shmup.pilot.scenes import Scene, game_of, only, outcome, reference, track_of

HORIZON = PlannerConfig().horizon
ARC = [CURVE, 128 * ONE, ONE // 2, 40, 10_000, END]


def random_script(dice):
    def number(usual):
        return dice.randint(-(2**31), 2**31 - 1) if dice.random() < 0.15 else usual

    def turn():
        return [number(dice.randint(-2 * ONE, 2 * ONE)), number(dice.randint(-900, 900))]

    commands = [
        dice.choice(
            [
                [CURVE, number(dice.randrange(256) * ONE), *turn(), dice.randint(0, 60)],
                [CURVE, dice.randint(96, 160) * ONE, *turn(), dice.randint(1, 200)],
                [BEND, *turn(), dice.randint(1, 40)],
                [ORIGIN, number(dice.randint(-99, 99) * ONE), number(dice.randint(-99, 99) * ONE)],
                [DELAY, dice.randint(0, 30)],
                [JUMP, None],
                [RANDOM, 3, None, None, None],
                [dice.choice([END, 99, DELAY])],
            ]
        )
        for _ in range(dice.randint(1, 7))
    ]
    starts = np.cumsum([0, *map(len, commands)]).tolist()
    return [dice.choice(starts) if word is None else word for row in commands for word in row]


def random_scene(dice):
    scene = Scene(ship=(dice.randint(20, 300), dice.randint(100, 186)), scroll=dice.randint(0, 2))
    scene.status.camera.reserve = 40 * ONE
    scene.status.camera.stop = scene.status.camera.y - dice.randint(10, 200) * ONE
    scene.status.setup.swept = dice.random() < 0.2
    for _ in range(dice.randint(2, 7)):
        x, y = dice.randint(-250, 570), dice.choice([dice.randint(-400, 250), 32760])
        rate, rides = dice.choice([1, 2, 3, 5, 30, 64]), dice.random() < 0.5
        head = scene.add_scripted(x, y, random_script(dice), rate, rides=rides, health=2)
        head.life = dice.choice([0, 0, 0, 20])
        if dice.random() < 0.3:
            head.motion, head.vx, head.vy = Motion.LINEAR, 2 * ONE, ONE
        if dice.random() < 0.4:
            head.damage = head.health = 0
        scene.add_chain(head, dice.choice([0, 0, 3, 11, 20]))
        if dice.random() < 0.4:
            motion = dice.choice([Motion.ATTACHED, Motion.JOINTED])
            part = scene.add(x, y, motion=motion, link=scene.bodies[-1].id, offset_x=9 * ONE)
            part.joint.length, part.joint.amplitude, part.joint.rate = 14 * ONE, 40, 3 * ONE
            scene.add_chain(part, dice.choice([0, 2]))
        weapon = scene.bodies[-1].weapon
        weapon.gun, weapon.rate, weapon.cycle = dice.choice(list(Gun)), 20, 256
        weapon.shot_speed, weapon.shot_life, weapon.fragments = 4 * ONE, 15, 8
    return scene


def disturb(scene, dice):
    """One of the things that an emulator's next frame may hold."""
    body = dice.choice(scene.bodies)
    record, name = dice.choice(
        [(body.path, name) for name in ("x", "y", "phase", "delta", "acceleration", "remaining")]
        + [(body.script, name) for name in body.script.dtype.names]
        + [(body, name) for name in ("x", "y", "left", "right", "top", "bottom", "link", "damage")]
        + [(body.path, "cursor"), (scene.status, "frame"), (scene.status, "run")]
        + [(scene.words, dice.randrange(len(scene.words))), (scene.status.camera, "y")]
    )
    far = name in ("x", "y", "left", "right", "top", "bottom", "phase")
    record[name] = wrap(int(record[name]) + dice.choice([-2, -1, 1, 3]) * (9 * ONE if far else 1))


@pytest.mark.parametrize("seed", range(40))
def test_every_mode_agrees_on_random_scenes(seed):
    dice = random.Random(seed)
    scene = random_scene(dice)
    without = tuple(dice.sample(REUSE_PARTS, dice.randint(1, 3)))
    plain, *others = reference(), Planner(), Planner(PlannerConfig(without=without))
    for frame in range(30):
        observation = scene.observe()
        expected = outcome(plain, observation)
        for planner in others:
            assert outcome(planner, observation) == expected, f"frame {frame}, {planner.config}"
        scene.advance(dice.randrange(8))
        scene.status.pending[0] = dice.choice([plain.decision.command, DOWN])
        if dice.random() < 0.5:
            disturb(scene, dice)


def fields_of(structs):
    for name in structs.dtype.names:
        yield from fields_of(structs[name]) if structs[name].dtype.names else [structs[name]]


def test_every_mode_agrees_on_extreme_values():
    """With NUMBA_BOUNDSCHECK=1, this also shows that they lead no kernel out of its arrays."""
    extremes = [0, 1, -1, 32, 64, 128, ONE, -ONE, 2**30, -(2**30), 2**31 - 1, -(2**31)]
    plain, planner = reference(budget=600), Planner(PlannerConfig(budget=600))
    for seed in range(100):
        dice = random.Random(seed)
        scene = random_scene(dice)
        scene.draw(*("".join(dice.choices("    #%", k=20)) for _ in range(12)))
        scene.bodies["kind"] = dice.choices(list(Kind), k=scene.count)
        for _ in range(4):
            field = dice.choice(list(fields_of(dice.choice([scene.statuses, scene.bodies]))))
            field[:: dice.randint(1, 3)] = dice.choice(extremes)
            observation = scene.observe()
            assert outcome(planner, observation) == outcome(plain, observation), f"seed {seed}"


@pytest.mark.parametrize("level", ["gauntlet", "citadel"])
def test_closed_loop_runs_end_in_the_same_state(level):
    hashes = set()
    for planner in (reference(), Planner(), *map(only, REUSE_PARTS)):
        game = game_of(level)
        while not game.outcome:
            game.step(planner.decide(game.observe()))
        hashes.add(game.state_hash())
    assert len(hashes) == 1


def test_the_reference_reuses_nothing():
    game, planner = game_of("gauntlet"), reference()
    totals = 0
    for _ in range(600):
        game.step(planner.decide(game.observe()))
        totals += np.array(planner.work.tolist())
    done = {name for name, total in zip(planner.work.dtype.names, totals, strict=True) if total}
    assert done == {
        *("script_rebuilds", "script_computed_frames", "group_queries", "simulated_frames"),
        *("navigation_row_builds", "navigation_row_hits"),
    }


def test_a_formation_interprets_its_root_once_for_the_whole_horizon():
    scene = Scene()
    scene.add_chain(scene.add_scripted(60, 50, ARC, damage=0), 11)
    shared, plain = only("formations"), reference()
    assert outcome(shared, scene.observe()) == outcome(plain, scene.observe())
    assert (shared.work.formation_roots, shared.work.formation_tracks) == (1, 11)
    assert (shared.work.script_rebuilds, shared.work.script_computed_frames) == (1, HORIZON)
    assert plain.work.script_computed_frames == sum(HORIZON - depth for depth in range(1, 12))


def test_a_chain_longer_than_the_horizon_needs_only_its_links():
    scene = Scene()
    scene.add_chain(scene.add_scripted(60, 190, ARC, rides=True), HORIZON + 12)
    assert outcome(Planner(), scene.observe()) == outcome(reference(), scene.observe())


def test_a_chain_longer_than_the_longest_forecast_is_foreseen_from_its_links():
    scene = Scene()
    scene.status.setup.input_delay = MAX_INPUT_DELAY
    scene.add_chain(scene.add_scripted(60, 500, ARC), 140)
    scene.add(250, 20, motion=Motion.HOMING)
    tracks = outcome(reference(horizon=80), scene.observe())[0]
    assert tracks[140] == [(link.x, link.y) for link in scene.bodies[140:12:-1]]
    assert tracks == outcome(Planner(PlannerConfig(horizon=80)), scene.observe())[0]


@pytest.mark.parametrize(
    ("fields", "gun", "further"),
    [({}, Gun.AIMED, False), ({}, Gun.HOMER, True), ({"motion": Motion.HOMING}, Gun.NONE, True)],
)
def test_only_homers_and_launchers_lengthen_the_forecast(fields, gun, further):
    scene, planner = Scene(), Planner()
    scene.add_scripted(60, 20)
    scene.add(250, 20, **fields).weapon.gun = gun
    planner.decide(scene.observe())
    assert (len(track_of(planner, 0)) > HORIZON + 1) == further


def test_bounds_reject_a_far_chain_without_making_its_tracks():
    scene, planner = Scene(), Planner()
    scene.add_chain(scene.add_scripted(100, -900, damage=0), 11)
    assert outcome(planner, scene.observe())[0] == {}
    assert (planner.work.formation_bound_rejections, planner.work.formation_tracks) == (11, 0)


def test_a_fast_approach_from_far_off_is_selected():
    scene = Scene()
    scene.add_chain(scene.add_scripted(160, -900, rate=25), 2)
    tracks = outcome(Planner(), scene.observe())[0]
    assert list(tracks) == [0, 1, 2]
    assert tracks == outcome(reference(), scene.observe())[0]


def test_a_grown_box_is_selected_at_once():
    scene, planner = Scene(), Planner()
    scene.add_chain(scene.add_scripted(-200, 0), 1)
    assert outcome(planner, scene.observe())[0] == {}
    scene.advance()
    scene.bodies[1].right = 170 * ONE
    assert list(outcome(planner, scene.observe())[0]) == [1]


def taped_scene(words=ARC):
    scene, planner = Scene(), Planner()
    body = scene.add_scripted(60, 20, [*words, END, END], rides=True)
    scene.advance()
    planner.decide(scene.observe())
    scene.advance()
    return scene, body, planner


def script_work(planner, scene):
    tracks = outcome(planner, scene.observe())[0]
    assert tracks == outcome(reference(), scene.observe())[0]
    work = planner.work
    return work.script_rebuilds, work.script_computed_frames, work.script_reused_frames


def test_a_valid_tape_computes_only_its_new_end():
    scene, _, planner = taped_scene()
    for _ in range(200):  # round the ring
        assert script_work(planner, scene) == (0, 1, HORIZON - 1)
        scene.advance()


def test_anchor_and_camera_velocity_are_applied_after_the_tape():
    scene, body, planner = taped_scene()
    body.x += 7 * ONE
    scene.status.camera.speed = 3 * ONE
    assert script_work(planner, scene) == (0, 1, HORIZON - 1)


@pytest.mark.parametrize(
    "field",
    [
        *("path.x", "path.y", "path.phase", "path.delta", "path.acceleration", "path.remaining"),
        *("path.cursor", "path.mode", "script.start", "script.window", "script.rate"),
        *("script.camera_anchor", "body.id", "status.run", "status.frame", "words.5"),
    ],
)
def test_any_other_change_rebuilds_the_tape(field):
    scene, body, planner = taped_scene()
    owner, name = field.split(".")
    records = {"body": body, "status": scene.status, "words": scene.words}
    record = records[owner] if owner in records else body[owner]
    record[int(name) if name.isdigit() else name] += 1
    assert script_work(planner, scene) == (1, HORIZON, 0)


def test_another_scripts_words_leave_a_tape_alone():
    scene, _, planner = taped_scene()
    scene.words += [DELAY, 4]
    assert script_work(planner, scene)[0] == 0


def test_a_tape_does_not_outlive_a_frame_with_another_updater():
    scene, body, planner = taped_scene()
    body.motion = Motion.LINEAR
    planner.decide(scene.observe())
    assert planner.forecast.interpreter.tapes.kept_count == 0
    body.motion = Motion.SCRIPT
    scene.advance()
    assert script_work(planner, scene)[0] == 1


def test_a_random_branch_is_foreseen_along_the_tangent_and_then_rebuilds():
    scene, _, planner = taped_scene([CURVE, 128 * ONE, 0, 0, 8, RANDOM, 1, 8, *ARC])
    rebuilds = []
    for frame in range(5):
        rebuilds.append(script_work(planner, scene)[0])
        xs = {x for x, _ in track_of(planner, 0)}
        assert (xs == {60 * ONE}) == (frame < 3)
        scene.advance()
    assert rebuilds == [0, 0, 0, 1, 0]


def test_tapes_are_bounded_by_what_was_last_asked_for():
    scene, planner = Scene(), Planner()
    for x in range(10):
        scene.add_scripted(20 * x, 10)
    for frame in range(30):
        scene.bodies["id"] += 10
        planner.decide(scene.observe())
        scene.advance()
        tapes = planner.forecast.interpreter.tapes
        assert tapes.made == tapes.kept_count == 10, frame


def test_a_snapshot_stays_unchanged_and_a_restore_empties_the_caches():
    scene, _, planner = taped_scene()
    snapshot = planner.snapshot()
    kept, observation = bytes(bytearray(snapshot)), scene.observe()
    seen = [part.tobytes() for part in observation if part is not None]
    expected = outcome(planner, observation)[:2]
    assert planner.snapshot() != snapshot == kept
    assert [part.tobytes() for part in observation if part is not None] == seen

    planner.restore(snapshot)
    assert outcome(planner, observation)[:2] == expected
    assert (planner.work.script_rebuilds, planner.work.script_reused_frames) == (1, 0)


def test_increments_are_shared_by_a_swarm_wherever_its_members_are():
    scene, planner = Scene(), only("increments")
    for x in (40, 90, 140):
        scene.add_scripted(x, 10, ARC).path.x = wrap(2**31 - x)
    assert outcome(planner, scene.observe()) == outcome(reference(), scene.observe())
    assert planner.work.increment_hits > 1.9 * HORIZON
    assert len(planner.forecast.interpreter.increments.entries) == ENTRIES == 4096


def crowded_scene():
    scene = Scene()
    for x in range(20, 320, 40):
        scene.add_scripted(x, 60, rate=3)
    return scene


def test_maneuvers_with_a_common_prefix_share_clearance_checks():
    scene, cached, plain = crowded_scene(), only("clearance"), reference()
    assert outcome(cached, scene.observe()) == outcome(plain, scene.observe())
    hits = cached.work.independent_clearance_hits
    assert hits > 0
    assert cached.work.group_queries + hits == plain.work.group_queries


def test_no_clearance_is_remembered_across_observations():
    scene, planner = Scene(), Planner()
    body = scene.add(20, 20)
    planner.decide(scene.observe())
    scene.advance()
    body.x, body.y = scene.status.ship.x, scene.status.ship.y
    planner.decide(scene.observe())
    assert planner.decision.maneuver.verdict.contact_frame == 1


def test_combat_bypasses_the_clearance_cache():
    scene, planner = crowded_scene(), Planner()
    scene.draw("%" * 20, *[""] * 9)
    planner.decide(scene.observe())
    assert planner.decision.mission == Mission.BREACH
    assert planner.decision.maneuvers > 10
    assert planner.work.independent_clearance_hits == 0


def test_aimed_shots_are_still_checked_where_clearance_is_shared():
    scene, planner = Scene(), Planner()
    weapon = scene.add(160, 40, kind=Kind.PART).weapon
    weapon.gun, weapon.rate, weapon.cycle, weapon.shot_speed = Gun.AIMED, 32, 256, 6 * ONE
    assert outcome(planner, scene.observe()) == outcome(reference(), scene.observe())
    assert planner.work.independent_clearance_hits > 0
    assert planner.decision.maneuver.verdict.verified
    assert set(planner.decision.path_x[:HORIZON]) != {160 * ONE}


def test_queries_that_differ_only_in_camera_offset_are_kept_apart():
    """At the bottom edge, holding down moves the camera and not the hull."""
    scene, planner = Scene(ship=(160, 186)), Planner()
    scene.status.camera.reserve = scene.status.setup.reverse_limit = 100 * ONE
    wall = scene.add(160, 160, rides=True)
    wall.left, wall.right = -200 * ONE, 200 * ONE
    assert outcome(planner, scene.observe()) == outcome(reference(), scene.observe())
    assert planner.decision.maneuver.verdict.verified
    assert (planner.decision.maneuver.inputs[:HORIZON] & DOWN != 0).sum() > 12
