"""Tracked bodies as an observation's table, and their known futures as path scripts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.kernel.structs import table
from pilotlab.shmup.play.attach.tracker import Tracked, Tracker
from pilotlab.shmup.play.attach.view import MAX_SPEED_PX, View, fixed_pair
from pilotlab.shmup.rules.fixed import ONE, TURN, to_fixed
from pilotlab.shmup.rules.observation import (
    ARMOURED,
    MAX_BODIES,
    MAX_SCRIPT_WORDS,
    Body,
    Gun,
    Kind,
    Motion,
)
from pilotlab.shmup.rules.paths import MAX_RATE, Mode, Op

FAR_PX = 8000.0  # places and sizes are cut off here, so that a whole forecast fits 16.16
SKIN_PX = 1 / 64  # on every box: many games count touching as a hit, and all of them round

_KINDS = {
    "enemy": Kind.ENEMY,
    "boss": Kind.CORE,
    "bullet": Kind.BULLET,
    "pickup": Kind.POWER,
    "harmless": Kind.ENEMY,
    "own_shot": Kind.BOLT,
}
_HARMFUL = ("enemy", "boss", "bullet")
_GUNS = {"ship": Gun.AIMED, "left": Gun.LEFT, "right": Gun.RIGHT}
_PATH_FIELDS = ("x", "y", "phase", "delta", "acceleration", "remaining", "cursor")
_LIMITS_PX = np.repeat([FAR_PX, MAX_SPEED_PX, FAR_PX], 2)
_FOREVER = 2**30


def body_table(
    view: View, tracker: Tracker, ship: complex, power: int, scripts: Sequence[int]
) -> tuple[Any, Any]:
    """With the script words: the game's own, and then those made here."""
    kept = sorted(_nearest(view, list(tracker.known.values()), ship))
    bodies, words = table(Body, len(kept)), list(scripts)
    if kept:
        _fill(bodies, view, kept, power)
    special = [
        (abs(each.at - ship), index)
        for index, each in enumerate(kept)
        if each.sent.link is not None or each.sent.ahead or each.sent.script or each.sent.weapon
    ]
    for _, index in sorted(special):  # the nearest first, in case the words run out
        _add_detail(bodies[index], view, tracker, kept[index], words)
    return bodies, np.array(words, np.int32)


def within_reach(point: complex) -> complex:
    return complex(*(min(max(part, -FAR_PX), FAR_PX) for part in (point.real, point.imag)))


def _nearest(view: View, bodies: list[Tracked], ship: complex) -> list[Tracked]:
    def rank(body: Tracked) -> tuple[bool, float]:
        apart, half = body.at - ship, view.half(body.sent)
        gap = max(abs(apart.real) - half.real, abs(apart.imag) - half.imag)
        return body.sent.kind not in _HARMFUL, gap

    return bodies if len(bodies) <= MAX_BODIES else sorted(bodies, key=rank)[:MAX_BODIES]


def _fill(bodies: Any, view: View, kept: list[Tracked], power: int) -> None:
    skin = complex(SKIN_PX, SKIN_PX)
    pairs = np.array([(each.at, each.velocity, view.half(each.sent) + skin) for each in kept])
    lengths = np.rint(pairs.view(float).clip(-_LIMITS_PX, _LIMITS_PX) * ONE).T
    for name, column in zip(("x", "y", "vx", "vy", "right", "bottom"), lengths, strict=True):
        bodies[name] = column
    bodies["left"], bodies["top"] = -lengths[4:]
    counts = np.array([_counts(each, power) for each in kept]).T
    names = ("id", "kind", "is_round", "rides", "life", "damage", "health")
    for name, column in zip(names, counts, strict=True):
        bodies[name] = column


def _counts(body: Tracked, power: int) -> tuple[int, ...]:
    sent = body.sent
    damage = math.ceil(1 if sent.damage is None else sent.damage) if sent.kind in _HARMFUL else 0
    health = power if sent.kind == "own_shot" else 0
    if sent.health is not None:
        health = ARMOURED if sent.health < 0 else math.ceil(sent.health)
    return body.id, _KINDS[sent.kind], sent.r is not None, sent.on_map, sent.life, damage, health


def _add_detail(out: Any, view: View, tracker: Tracker, body: Tracked, words: list[int]) -> None:
    sent = body.sent
    if (sent.script or (sent.weapon and sent.weapon.aim != "ship")) and not view.is_plain:
        cause = "a script or a sideways weapon needs a game that is not turned, flipped or scaled"
        raise InputError(cause, place=f"body {sent.id!r}")
    if weapon := sent.weapon:
        out.weapon.gun, out.weapon.rate, out.weapon.cycle = _GUNS[weapon.aim], 1, weapon.period
        out.weapon.counter = weapon.period - weapon.wait
        out.weapon.shot_speed = to_fixed(min(weapon.speed * view.scale, MAX_SPEED_PX))
    if sent.link is not None and (link := tracker.known.get(sent.link)):
        out.motion = Motion.ATTACHED if sent.follows is None else Motion.FOLLOW
        out.link = link.id
        out.offset_x, out.offset_y = fixed_pair(within_reach(body.at - link.at))
    elif script := sent.script:
        out.motion = Motion.SCRIPT
        out.script.start, out.script.window = script.start, script.window
        out.script.rate = script.rate
        for name in _PATH_FIELDS:
            out.path[name] = getattr(script, name)
        out.path.mode = Mode.RESTING if script.resting else Mode.MOVING
    elif sent.ahead and len(words) + 5 * (len(sent.ahead) + 1) <= MAX_SCRIPT_WORDS:
        points = [within_reach(body.at), *(within_reach(view.point(*at)) for at in sent.ahead)]
        out.motion, out.path.x, out.path.y = Motion.SCRIPT, out.x, out.y
        out.script.start, out.script.rate = len(words), _write_path(points, words)
        out.script.window = len(words) - out.script.start


def _write_path(points: list[complex], words: list[int]) -> int:
    """A point a frame, and then straight on. Returns the script's rate."""
    last = points[-1] - points[-2]
    rate = min(round(abs(last)), MAX_RATE)
    for point in points[1:]:
        words += (Op.ORIGIN, *fixed_pair(point), Op.DELAY, max(rate, 1))
    heading = round(math.atan2(last.real, -last.imag) / math.tau * TURN)
    words += (Op.CURVE, heading * ONE, 0, 0, _FOREVER) if rate else (Op.DELAY, _FOREVER)
    return max(rate, 1)
