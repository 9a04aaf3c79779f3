"""Tracked bodies as an observation's table, and their known futures as path scripts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.kernel.jit import kernel, step
from pilotlab.kernel.structs import Table, table
from pilotlab.shmup.play.attach.protocol import BodyNow
from pilotlab.shmup.play.attach.scan import KINDS, Column, SentBodies
from pilotlab.shmup.play.attach.tracker import (
    AT_X,
    AT_Y,
    KIND,
    LINK,
    NUMBER,
    VELOCITY_X,
    VELOCITY_Y,
    Floats,
    Ints,
    Tracked,
    given,
)
from pilotlab.shmup.play.attach.view import FAR_PX, MAX_SPEED_PX, View, fixed_pair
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

SKIN_PX = 1 / 64  # on every box: many games count touching as a hit, and all of them round

_KIND_NAMES = {
    "enemy": Kind.ENEMY,
    "boss": Kind.CORE,
    "bullet": Kind.BULLET,
    "pickup": Kind.POWER,
    "supply": Kind.SUPPLY,
    "harmless": Kind.ENEMY,
    "own_shot": Kind.BOLT,
}
_KINDS = np.array([_KIND_NAMES[name] for name in KINDS])
_HARMFUL = np.array([name in ("enemy", "boss", "bullet") for name in KINDS])
_GUNS = {"ship": Gun.AIMED, "left": Gun.LEFT, "right": Gun.RIGHT}
_PATH_FIELDS = ("x", "y", "phase", "delta", "acceleration", "remaining", "cursor")
_FOREVER = 2**30


def kept_bodies(view: View, sent: SentBodies, tracked: Tracked, ship: complex) -> Any:
    """Indexes, by rising id: all, or the nearest that an observation has room for."""
    numbers = tracked.ties[NUMBER]
    if len(numbers) <= MAX_BODIES:
        return numbers.argsort()
    column, motion = dict(zip(Column, sent.values.T, strict=True)), tracked.motion
    halves = [np.fmax(column[side] / 2, column[Column.R]) for side in (Column.W, Column.H)]
    span = np.hypot(column[Column.X2] - column[Column.X], column[Column.Y2] - column[Column.Y])
    turned = np.where(np.isnan(column[Column.ANGLE]), 0, np.maximum(*halves))
    longer = np.fmax(np.fmax(span, column[Column.LENGTH]), turned)
    across, down = ((half + longer) * view.scale for half in halves[:: (-1) ** view.quarter_turns])
    gaps = np.maximum(
        abs(motion[:, AT_X] - ship.real) - across, abs(motion[:, AT_Y] - ship.imag) - down
    )
    nearest = np.lexsort((gaps, ~_HARMFUL[motion[:, KIND].astype(int)]))[:MAX_BODIES]
    return nearest[numbers[nearest].argsort()]


def body_table(view: View, sent: SentBodies, tracked: Tracked, kept: Ints, power: int) -> Any:
    bodies, sideways = table(Body, len(kept)), view.quarter_turns % 2
    _fill(bodies, kept, sent.values, tracked.motion, tracked.ties, view.scale, sideways, power)
    return bodies


def add_futures(
    view: View, sent: SentBodies, kept: Ints, bodies: Any, ship: complex, scripts: Sequence[int]
) -> Any:
    """Weapons and paths. Returns the script words: the game's own, and then those made here."""
    words = list(scripts)
    told = [sent.structs[index] for index in kept.tolist()] if sent.structs else []
    special = [
        (abs(view.point(body.x, body.y) - ship), row)
        for row, body in enumerate(told)
        if body.ahead or body.script or body.weapon
    ]
    for _, row in sorted(special):  # the nearest first, in case the words run out
        _add_future(bodies[row], view, told[row], words)
    return np.array(words, np.int32)


def within_reach(point: complex) -> complex:
    return complex(min(max(point.real, -FAR_PX), FAR_PX), min(max(point.imag, -FAR_PX), FAR_PX))


@kernel
def _fill(
    bodies: Table[Body],
    kept: Ints,
    values: Floats,
    motions: Floats,
    ties: Ints,
    scale: float,
    sideways: int,
    power: int,
) -> None:
    for place in range(len(kept)):
        body, index = bodies[place], kept[place]
        row, motion, link = values[index], motions[index], ties[LINK, index]
        body.id, body.kind = ties[NUMBER, index], _KINDS[int(motion[KIND])]
        body.x, body.y = _fixed(motion[AT_X], FAR_PX), _fixed(motion[AT_Y], FAR_PX)
        body.vx = _fixed(motion[VELOCITY_X], MAX_SPEED_PX)
        body.vy = _fixed(motion[VELOCITY_Y], MAX_SPEED_PX)
        _set_shape(body, row, scale, sideways)
        _set_counts(body, row, _HARMFUL[int(motion[KIND])], power)
        if link >= 0:
            follows = not np.isnan(row[Column.FOLLOWS.value])
            body.motion = Motion.FOLLOW if follows else Motion.ATTACHED
            body.link = ties[NUMBER, link]
            body.offset_x = _fixed(motion[AT_X] - motions[link, AT_X], FAR_PX)
            body.offset_y = _fixed(motion[AT_Y] - motions[link, AT_Y], FAR_PX)


@step
def _set_shape(body: Body, row: Floats, scale: float, sideways: int) -> None:
    radius = row[Column.R.value]
    across, down = given(radius, row[Column.W.value] / 2), given(radius, row[Column.H.value] / 2)
    body.right = _fixed((down if sideways else across) * scale + SKIN_PX, FAR_PX)
    body.bottom = _fixed((across if sideways else down) * scale + SKIN_PX, FAR_PX)
    body.left, body.top, body.is_round = -body.right, -body.bottom, not np.isnan(radius)


@step
def _set_counts(body: Body, row: Floats, is_harmful: bool, power: int) -> None:
    health = given(row[Column.HEALTH.value], float(power * (body.kind == Kind.BOLT)))
    worth = given(row[Column.WORTH.value], 0.0)
    body.health = ARMOURED if health < 0 else math.ceil(health)
    body.worth = math.floor(worth) if worth < 0 else math.ceil(worth)
    body.damage = math.ceil(given(row[Column.DAMAGE.value], 1.0)) * is_harmful
    body.rides = int(given(row[Column.ON_MAP.value], 0.0))
    body.life = int(given(row[Column.LIFE.value], 0.0))


@step
def _fixed(length_px: float, limit_px: float) -> int:
    return int(np.rint(min(max(length_px, -limit_px), limit_px) * ONE))


def _add_future(out: Any, view: View, sent: BodyNow, words: list[int]) -> None:
    if (sent.script or (sent.weapon and sent.weapon.aim != "ship")) and not view.is_plain:
        cause = "a script or a sideways weapon needs a game that is not turned, flipped or scaled"
        raise InputError(cause, place=f"body {sent.id!r}")
    if weapon := sent.weapon:
        out.weapon.gun, out.weapon.rate, out.weapon.cycle = _GUNS[weapon.aim], 1, weapon.period
        out.weapon.counter = weapon.period - weapon.wait
        out.weapon.shot_speed = to_fixed(min(weapon.speed * view.scale, MAX_SPEED_PX))
    if out.link:
        return
    if script := sent.script:
        out.motion = Motion.SCRIPT
        out.script.start, out.script.window = script.start, script.window
        out.script.rate = script.rate
        for name in _PATH_FIELDS:
            out.path[name] = getattr(script, name)
        out.path.mode = Mode.RESTING if script.resting else Mode.MOVING
    elif sent.ahead and len(words) + 5 * (len(sent.ahead) + 1) <= MAX_SCRIPT_WORDS:
        points = [within_reach(view.point(*at)) for at in ((sent.x, sent.y), *sent.ahead)]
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
