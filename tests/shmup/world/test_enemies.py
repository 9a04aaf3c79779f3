"""Each kind of enemy, from its entry in a level to its motion, against closed forms."""

import math

import pytest

from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import DOWN, FIRE, LEFT, MAX_BODIES, Kind
from pilotlab.shmup.world.level import (
    Curve,
    Delay,
    End,
    Enemy,
    Gun,
    Label,
    Limb,
    Origin,
    Part,
    Random,
    Wave,
)
from pilotlab.shmup.world.state import Happening, Outcome
from tests.shmup.world.scenes import SHIP_X, SHIP_Y, bodies, park, places, play, play_until, scene

DIVE = Origin(40, -20), Curve(400, 180)
ARC = Origin(40, -20), Curve(600, 170, -200)


def one_wave(path, enemy=None, more=None, seed=0, rows=60, row=0, **wave):
    enemies = {"it": enemy or Enemy(), **(more or {})}
    waves = (Wave(row, "it", "p", **wave),)
    return scene(None, rows, seed, enemies=enemies, paths={"p": path}, waves=waves)


def gunner(gun, x=SHIP_X, y=40):
    return one_wave(park(x, y), Enemy(gun=gun), speed=64)


def test_a_wave_starts_as_its_row_reaches_the_top_of_the_screen():
    game = one_wave(DIVE, row=15)
    assert play_until(game, Kind.SWARMER).y == -20 * ONE
    assert game.status.frame == (15 - 12) * 16


def test_members_wait_their_turn_and_keep_their_offsets():
    game = one_wave(DIVE, count=3, speed=2, delay=5, wait=4, offset=(3, -1), spread=(10, 0))
    play(game, 12)
    assert places(game, Kind.SWARMER) == [(43, -21 + 16), (53, -21 + 6), (63, -21)]


def test_degrees_are_clockwise_from_up_and_steps_are_pixels():
    game = one_wave((Origin(-20, 20), Curve(50, 90), Curve(100, turn=90), Delay(99)), speed=5)
    play(game, 31)
    radius = 100 / (math.pi / 2)
    assert places(game, Kind.SWARMER)[0] == pytest.approx((30 + radius, 20 + radius), abs=0.6)


def test_tighten_adds_its_degrees_by_the_end_of_the_curve():
    game = one_wave((Origin(-20, 20), Curve(100, 90, 20, 70), Delay(99)), speed=5)
    play(game, 21)
    assert bodies(game, Kind.SWARMER)[0].path.phase / ONE / 256 * 360 == pytest.approx(180, abs=1)


def test_a_mirrored_wave_is_the_mirror_image():
    enemy = Enemy(gun=Gun("right", period=30), parts=(Part("wing", 12),), limbs=(Limb("wing", 2),))
    path = Origin(40, -60), *ARC[1:]
    games = [
        one_wave(path, enemy, {"wing": Enemy()}, offset=(9, 0), mirror=m) for m in (False, True)
    ]
    for game in games:
        play(game, 40)
    for kind in (Kind.SWARMER, Kind.PART, Kind.LIMB, Kind.SHOT):
        left, right = (places(game, kind)[-1] for game in games)
        assert (320 - right[0], right[1]) == pytest.approx(left, abs=0.7)


def test_the_seed_picks_the_branches_and_an_end_removes_the_body():
    path = (
        Origin(40, -20),
        Random(("a", "b")),
        Label("a"),
        Curve(9, 90),
        End(),
        Label("b"),
        *DIVE[1:],
    )
    picks = []
    for seed in (1, 1, 2):
        game = one_wave(path, seed=seed, count=40, delay=0)
        play(game, 4)
        picks.append(bodies(game, Kind.SWARMER)["id"].tolist())
    assert picks[0] == picks[1] != picks[2]
    assert 10 < len(picks[0]) < 30


@pytest.mark.parametrize("rides", [False, True])
@pytest.mark.parametrize("delay", [1, 3])
def test_a_link_is_where_the_leader_was_adjusted_for_the_camera(rides, delay):
    game, trail = one_wave(ARC, count=5, speed=2, chain=True, delay=delay, rides=rides), []
    for command in [0] * 30 + [DOWN] * 30:
        game.step(command)
        origin = game.status.camera.y / ONE * rides
        x, y = places(game, Kind.LEADER)[0]
        trail.append((x, y + origin))
        if len(trail) > 15:
            links = [(x, y + origin) for x, y in places(game, Kind.LINK)]
            assert links == trail[-2::-delay][:5]


def test_a_chain_runs_out_one_link_at_a_time():
    game, counts = one_wave((Origin(40, -20), Curve(9, 180)), count=3, chain=True), []
    for _ in range(7):
        game.step(0)
        counts.append(len(bodies(game, Kind.LINK)))
    assert counts == [3, 3, 3, 3, 2, 1, 0]


def test_links_keep_their_course_behind_a_destroyed_one():
    path = Origin(SHIP_X, -20), Curve(130, 180)
    calm, shot = (one_wave(path, count=6, speed=2, chain=True, delay=6) for _ in range(2))
    play(calm, 50)
    play(shot, 9)
    assert play(shot, 1, FIRE) + play(shot, 40) == [(Happening.KILL, 50)]
    assert places(shot, Kind.LINK) == places(calm, Kind.LINK)[1:]


def test_only_a_wave_that_is_destroyed_whole_drops_cash():
    whole = one_wave(park(SHIP_X, 40), count=2, speed=64)
    assert Happening.WAVE_DESTROYED in dict(play(whole, 30, FIRE))
    play(whole, 120)
    assert (whole.status.ship.cash, whole.status.ship.score) == (100, 200)
    half = one_wave(park(SHIP_X, 40), count=2, speed=64, spread=(50, 0))
    assert play(half, 150, FIRE) == [(Happening.KILL, 50)]


def test_parts_keep_their_offsets_and_go_with_their_parent():
    more = {"arm": Enemy(parts=(Part("hand", 5, 7),)), "hand": Enemy(armoured=True)}
    game = one_wave(park(SHIP_X, 40), Enemy(health=3, parts=(Part("arm", 30, -2),)), more)
    play(game, 20)
    assert places(game, Kind.PART) == [(SHIP_X + 30, 18), (SHIP_X + 35, 25)]
    assert dict(play(game, 40, FIRE))[Happening.KILL] == 50
    assert places(game, Kind.PART) == []


def test_each_joint_swings_about_the_one_before():
    limb = Limb("bone", 3, length=10, heading=135, swing=45, period=64, lag=8)
    game = one_wave(park(80, 40), Enemy(limbs=(limb,)), {"bone": Enemy()})
    for frame in range(70):
        ((x, y),) = places(game, Kind.SWARMER)
        for number, place in enumerate(places(game, Kind.LIMB)):
            angle = math.radians(135 + 45 * math.sin(math.tau * (frame - 8 * number) / 64))
            assert place == pytest.approx(
                (x + 10 * math.sin(angle), y - 10 * math.cos(angle)), abs=0.3
            )
            x, y = place
        game.step(0)
    assert number == 2


@pytest.mark.parametrize(
    ("x", "y", "velocity"),
    [
        (150, 40, (0, 6)),
        (60, 40, (4.243, 4.243)),
        (300, 130, (-6, 0)),
        (200, 190, (-4.243, -4.243)),
    ],
)
def test_an_aimed_shot_takes_the_nearest_of_eight_directions(x, y, velocity):
    shot = play_until(gunner(Gun("aimed", period=10), x, y), Kind.SHOT)
    assert (shot.x / ONE, shot.y / ONE) == (x, y)
    assert (shot.vx / ONE, shot.vy / ONE) == pytest.approx(velocity, abs=0.001)


def firing_frames(game, frames):
    fired = []
    for _ in range(frames):
        game.step(0)
        fired += [game.status.frame for shot in bodies(game, Kind.SHOT) if shot.age == 0]
    return fired


def test_a_counter_fires_when_it_overflows():
    overflows = [math.ceil(256 * turn / 24) for turn in range(1, 10)]
    assert firing_frames(gunner(Gun("left", rate=24)), 100) == overflows


def test_a_waves_fire_rate_arms_its_members_but_not_off_the_screen():
    game = one_wave(park(20, 20), speed=1, fire_rate=16)
    assert firing_frames(game, 70) == [48, 64]


def test_a_wall_shooter_rides_the_map_and_fires_at_its_phase():
    turret = Enemy("T", gun=Gun("right", period=20, phase=7))
    game = scene({(10, 0): "#T"}, enemies={"turret": turret})
    assert firing_frames(game, 50) == [7, 27, 47]
    assert places(game, Kind.TURRET) == [(24, 24 + 50)]
    assert places(game, Kind.SHOT)[-1] == (24 + 3 * 4, 24 + 47)


def test_what_stands_on_the_map_appears_well_above_the_screen():
    game = scene({(30, 0): "#T"}, enemies={"silo": Enemy("T", gun=Gun("homer", rate=1))})
    silo = play_until(game, Kind.LAUNCHER)
    assert (silo.y + silo.bottom) / ONE == -64
    assert (silo.y + game.status.camera.y) / ONE == (60 - 30.5) * 16


def test_a_shot_outlives_its_source():
    game = gunner(Gun("aimed", period=99, phase=5, speed=2))
    events = play(game, 70, FIRE)
    assert events.index((Happening.KILL, 50)) < events.index((Happening.HIT, 4))


def test_a_homer_turns_an_eighth_every_eighth_frame_until_its_life_ends():
    game = gunner(Gun("homer", period=999, phase=5, speed=1, life=40), x=SHIP_X, y=SHIP_Y - 30)
    homer, headings = play_until(game, Kind.HOMER), []
    game.status.ship.x, game.status.ship.y = 150 * ONE, 6 * ONE
    for _ in range(45):
        game.step(0)
        headings += bodies(game, Kind.HOMER)["heading"].tolist()
    assert homer.heading == 128
    assert headings == [128] * 7 + [160] * 8 + [192] * 8 + [224] * 8 + [0] * 8


def test_a_homer_can_be_shot_down():
    game = gunner(Gun("homer", period=999, phase=5), y=10)
    play_until(game, Kind.HOMER)
    assert play(game, 1, FIRE) + play(game, 60) == [(Happening.KILL, 20)]


def test_a_shell_bursts_into_a_ring():
    game = gunner(Gun("shell", period=999, phase=5, speed=2, life=10, fragments=16))
    play_until(game, Kind.SHELL)
    play(game, 10 + 5)
    angles = [math.tau * number / 16 for number in range(16)]
    ring = [(SHIP_X + 10 * math.sin(angle), 60 - 10 * math.cos(angle)) for angle in angles]
    assert places(game, Kind.SHELL) == []
    assert places(game, Kind.FRAGMENT) == [pytest.approx(place, abs=0.001) for place in ring]


@pytest.mark.parametrize("row", [14, 20], ids=["midway", "at the top"])
def test_the_camera_waits_until_the_core_is_destroyed(row):
    core = Enemy(size=(60, 12), health=3, core=True, parts=(Part("plate", 0, 20),))
    game = one_wave(park(SHIP_X, 30), core, {"plate": Enemy(armoured=True)}, rows=20, row=row)
    play(game, 200)
    assert play(game, 100, FIRE) == []
    assert (game.status.camera.y / ONE, bodies(game, Kind.CORE)[0].health) == ((20 - row) * 16, 3)
    play(game, 5, LEFT)
    while not game.outcome:
        game.step(FIRE)
    assert (game.outcome, len(bodies(game, Kind.CORE))) == (Outcome.CLEARED, 0)


def test_bodies_beyond_the_limit_are_left_out():
    waves = (Wave(0, "it", "p", count=128, chain=True, delay=3),) * 4
    enemies = {"it": Enemy(gun=Gun("shell", rate=255, life=1, fragments=32))}
    game = scene(enemies=enemies, paths={"p": park(20, 20)}, waves=waves)
    assert len(game.observe().bodies) == MAX_BODIES
    play(game, 30, FIRE)
    assert len(game.observe().bodies) == MAX_BODIES
