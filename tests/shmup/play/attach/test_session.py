"""Games in this process."""

import contextlib
import copy
import json
import random

import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.shmup.play.attach.session import Autopilot
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.play.verify import verify_shmup
from tests.shmup.play.attach.messages import FIELD, SHIP, body, frame, hello

END = {"pilotlab": "end", "outcome": "game_over"}


def rain(autopilot, facing="up", unit=1, y_up=False, origin=0j, delay=0, frames=300):
    """One game, told in other coordinates. Returns the ship's path, which ends at a hit."""
    turn = {"up": 1, "right": 1j, "down": -1, "left": -1j}[facing]

    def told(point):
        point = point * turn * unit
        point = (point.conjugate() if y_up else point) + origin
        return {"x": point.real, "y": point.imag}

    corner = (200 + 240j) * turn
    low = complex(min(corner.real, 0), min(corner.imag, 0))
    high = complex(max(corner.real, 0), max(corner.imag, 0))
    field = dict(zip(FIELD, [*told(low / turn).values(), *told(high / turn).values()], strict=True))
    ship = {"w": 8 * unit, "h": 8 * unit, "speed": 3 * unit}
    autopilot.send(hello(field=field, ship=ship, facing=facing, input_delay=delay))
    at, drops, dice, moves, path = 100 + 200j, {}, random.Random(3), [0] * delay, []
    for number in range(frames):
        bodies = [{"id": name, **told(drop), "r": 3 * unit} for name, drop in drops.items()]
        keys = autopilot.send({"pilotlab": "frame", "ship": told(at), "bodies": bodies})
        moves.append(complex(keys["right"] - keys["left"], keys["down"] - keys["up"]) / turn)
        at += 3 * moves.pop(0)
        at = complex(min(max(at.real, 4), 196), min(max(at.imag, 4), 236))
        drops = {name: drop + 3j for name, drop in drops.items() if drop.imag < 250}
        if number % 2 == 0:
            drops[number] = complex(dice.randrange(200), -5)
        if any(max(abs((at - d).real), abs((at - d).imag)) < 6 for d in drops.values()):
            break
        path.append(at)
    autopilot.close()
    return path


@pytest.mark.parametrize("delay", [0, 1, 6])
def test_the_planner_knows_where_a_delayed_ship_will_be(tmp_path, delay):
    path = rain(Autopilot(tmp_path / "run.mcap"), delay=delay)
    assert len(path) == 300 > len(rain(Autopilot(pilot="idle")))
    for message, _, decision in open_shmup(tmp_path / "run.mcap").frames(0, 280):
        planned = (decision[0].path_x + 1j * decision[0].path_y) / 65536
        assert planned[: delay + 1].tolist() == path[message.frame :][: delay + 1]


def test_coordinates_change_no_decision():
    plain = rain(Autopilot(), frames=120)
    assert len(set(plain)) > 10
    for facing in ("right", "down", "left"):
        assert rain(Autopilot(), facing, y_up=facing != "down", origin=-7 + 9j, frames=120) == plain
    small = rain(Autopilot(), unit=1 / 32, y_up=True, frames=120)
    assert rain(Autopilot(), unit=16, frames=120) == small
    assert len(small) == 120


@pytest.mark.parametrize("pilot", ["maneuver", "reflex", "expert"])
def test_the_recording_verifies(tmp_path, pilot):
    autopilot = Autopilot(tmp_path / "run.mcap", pilot=pilot)
    rain(autopilot, frames=70)
    recording = open_shmup(tmp_path / "run.mcap")
    result = verify_shmup(recording)
    assert (result.identical, result.pilot_rerun, result.game_rerun) == (True, True, False)
    assert recording.summary == autopilot.summary
    assert result.frames == autopilot.summary.frames


def test_it_keeps_off_the_edges_only_among_enemies():
    def settled_y(kind):
        y = 230
        with Autopilot() as autopilot:
            autopilot.send(hello())
            for _ in range(60):
                keys = autopilot.send(frame(body(1, 20, 10, kind=kind), y=y))
                y += 3 * (keys["down"] - keys["up"])
        return y

    assert settled_y("bullet") == pytest.approx(178, abs=3)
    assert settled_y("enemy") == pytest.approx(146, abs=3)


def test_it_steers_round_a_wall():
    rows = ["." * 12] * 30
    rows[10] = "#" * 9 + "..#"
    field = {"left": 0, "top": 0, "right": 192, "bottom": 160}
    x, y, camera = 40, 120, 320
    with Autopilot() as autopilot:
        autopilot.send(hello(field=field, tile=16))
        more = {"terrain": {"rows": rows}}
        while camera > 0:
            keys = autopilot.send(frame(x=x, y=y, camera={"y": camera}, **more))
            x += 3 * (keys["right"] - keys["left"])
            if 156 < y + camera < 180:
                x = min(max(x, 148), 172)
            y, camera, more = y + 3 * (keys["down"] - keys["up"]), camera - 1, {}
            if 156 < y + camera < 180 and not 148 <= x <= 172:
                y = 180 - camera
            assert y < 160, "crushed"
    assert y + camera < 156


def test_losses_and_pickups_are_recorded(tmp_path):
    def ship(**more):
        return {"ship": {"x": np.float32(5), "y": np.int64(6), **more}}

    with Autopilot(tmp_path / "run.mcap", pilot="idle") as autopilot:
        autopilot.send(hello())
        autopilot.send(frame(body("gem", 1, 1), body("shot", 2, 2)) | ship(lives=3.0, shield=10))
        autopilot.send(frame(hit_by="shot", collected=["gem"], score=5) | ship(shield=6))
        autopilot.send(frame() | ship(lives=2, shield=10))
        last = autopilot.send(END | {"score": 2**40})
    assert [name for name, value in last.items() if value is True] == ["stop"]
    summary, recording = autopilot.summary, open_shmup(tmp_path / "run.mcap")
    assert (summary.frames, summary.outcome, summary.score) == (3, "game_over", 2**40)
    assert (summary.lives_lost, summary.damage, summary.pickups) == (2, 4, 1)
    assert [(at, event.what, event.body) for at, event in recording.events] == [
        (0, "hit", 2),
        (0, "pickup", 1),
        (1, "shot_down", 0),
        (2, "shot_down", 0),
        (2, "level_end", 0),
    ]


def test_a_failure_in_the_game_keeps_the_frames(tmp_path):
    with contextlib.suppress(KeyError), Autopilot(tmp_path / "r.mcap", pilot="idle") as autopilot:
        for message in (hello(), frame(), frame()):
            autopilot.send(message)
        raise KeyError
    recording = open_shmup(tmp_path / "r.mcap")
    assert (recording.cut, recording.last_frame) == (True, 1)


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ([frame()], "hello: the first message must be a hello"),
        ([hello(version=3, colour=1)], "version: is 3, but this pilotlab speaks versions 1 to 2"),
        ([hello(), hello()], "frame 0: a second hello"),
        ([hello(), END], "before any frame"),
        ([{"pilotlab": "helo"}], '"hello", "frame" or "end"'),
        ([b"{'pilotlab': 'hello'}"], "not valid JSON"),
        ([b'{"pilotlab": "hello", "fps": NaN}'], 'near .*"fps": NaN'),
        ([b'{"x":' + b"[" * 100_000], "nested too deeply"),
        ([hello(input_dely=1)], "did you mean 'input_delay'"),
        ([hello(field=FIELD | {"right": 0})], "field: needs a width and a height"),
        ([hello(ship=SHIP | {"speed": 180})], "ship.speed: .*per frame, not per second"),
        ([hello(tile=2)], "tile: at most 62"),
        ([hello(), frame(body(1, 0, 0, kind="shot"))], r"bodies\[0\].kind: .*'own_shot'"),
        ([hello(), frame(), frame(body(1, float("nan"), 0))], r"frame 1, bodies\[0\].x: "),
        ([hello(), frame({"id": 1, "x": 0, "y": 0, "w": 2})], "either w and h"),
        ([hello(), frame(body(1, 0, 0, length=9))], "give r with either x2 and y2"),
        ([hello(), frame(body(1, 0, 0, r=1, x2=9))], "give r with either x2 and y2"),
        ([hello(ship=SHIP | {"throttle": {"slow": 2, "fast": 1}})], "must rise in that order"),
        ([hello(), frame(ship={"x": 0, "y": 0, "bombs": 1})], "needs `ship.bomb` in the hello"),
        ([hello(), frame(ship={"x": 0, "y": 0, "resource": 1})], "needs `ship.resource` in"),
        ([hello(), frame(body("a", 0, 0), body("a", 1, 1))], "two bodies have the id 'a'"),
        ([hello(), frame(body(1, 0, 0, follows=2), body(2, 0, 0, follows=1))], "lead back"),
        ([hello(), frame(body(object(), 0, 0))], "it holds a"),
        ([hello(), frame(terrain={"rows": ["#"]})], "needs a tile size"),
        ([hello(tile=8), frame(terrain={"rows": ["#", ".é#"]})], r"rows\[1\]: 'é' is no tile"),
    ],
)
def test_a_bad_message_is_named(messages, words):
    autopilot = Autopilot(pilot="idle")
    for message in messages[:-1]:
        autopilot.send(message)
    with pytest.raises(InputError, match=words):
        autopilot.send(messages[-1])
    assert autopilot.send(frame())["stop"]


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


def test_any_message_is_flown_or_refused(tmp_path):
    gun = {"speed": 5, "reload_frames": 3, "length": 4, "width": 2, "at_once": 2, "reach": 90}
    gun["barrels"] = [{"x": 2, "y": -4, "vx": 1, "vy": -5}]
    ship = SHIP | {"speed": [2, 3], "focus": 0.5, "range": FIELD, "gun": gun, "grace_frames": 2}
    ship["inertia"] = {"ramp_frames": 8, "coast_frames": 4, "start": 0.5}
    ship["throttle"] = {"slow": 0.5, "cruise": 1, "fast": 2, "gain": 0.1}
    ship |= {"resource": {"full": 9, "enough": 7}, "bomb": {"wait": 1, "lasts": 9}}
    script = {"start": 0, "window": 5, "rate": 2, "x": 0, "y": 0, "cursor": 0, "remaining": 0}
    weapon = {"aim": "left", "speed": 2, "period": 9, "wait": 1}
    busy = frame(
        body(1, 90, 150, script=script, weapon=weapon, health=3, damage=2, life=30),
        body(2, 95, 150, follows=1, vx=1, vy=1),
        body(3, 80, 150, r=3, attached_to=2, kind="boss", on_map=True),
        body(4, 99, 170, ahead=[[99, 175], [98, 180]], kind="pickup"),
        body(5, 60, 90, kind="supply", refill=1, health=1, worth=5, on_map=True),
        body(6, 20, 90, r=1, length=80, angle=30, spin=2, wait=3),
        body(7, 20, 20, r=1, x2=90, y2=40, on_map=True),
        body(8, 99, 190, kind="own_shot", vx=0, vy=-5),
        camera={"x": 0, "y": 8, "speed": 1},
        terrain={"left": 0, "top": 0, "rows": ["#.+", "##"]},
        scripts=[2, 0, 0, 0, 9],
        score=1,
    )
    busy["ship"] |= {"shield": 3, "lives": 2, "grace": 1, "power": 1, "reload": 0}
    busy["ship"] |= {"vx": 1, "vy": 0, "resource": 3, "bombs": 1}
    opening = hello(ship=ship, tile=16, input_delay=1, deadly_terrain=True)
    good = json.loads(json.dumps([opening, busy, busy]))
    odd = [0, -1, 1e-6, 0.3, 7, 119, 10**6, 1e9, -1e9, 2**31 - 1, -(2**31), 1e300, "", None, [], {}]
    dice, flown = random.Random(0), 0
    for number in range(500):
        messages = copy.deepcopy(good)
        for holder, key in dice.sample([at for m in messages for at in places(m)], 2):
            holder[key] = dice.choice(odd)
        out = tmp_path / f"{number}.mcap" if number % 10 == 0 else None
        with contextlib.suppress(InputError), Autopilot(out) as autopilot:
            for message in messages:
                autopilot.send(message)
        if autopilot.summary:
            flown += 1
            assert out is None or verify_shmup(open_shmup(out)).identical
    assert 50 < flown < 450
