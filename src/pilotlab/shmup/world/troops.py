"""Enemy types, waves and map marks as the bodies that the game spawns."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from pilotlab.core.errors import InputError, suggest
from pilotlab.kernel.exact import cos_sin_deg
from pilotlab.kernel.structs import table
from pilotlab.shmup.rules.fixed import ONE, TURN, to_fixed
from pilotlab.shmup.rules.observation import ARMOURED, MAX_BODIES, Kind, Motion
from pilotlab.shmup.rules.observation import Gun as GunKind
from pilotlab.shmup.rules.paths import Mode
from pilotlab.shmup.world.chart import BUILT_IN, CASH, POWER, REPAIR, SHOP, Mark
from pilotlab.shmup.world.contacts import PICKUP_HALF
from pilotlab.shmup.world.level import Enemy, Gun, Level, Limb, Wave
from pilotlab.shmup.world.scripts import ScriptBook
from pilotlab.shmup.world.state import Spawn

MAX_GROUP = MAX_BODIES // 2  # bodies of one wave, or of one enemy with all its parts
MAX_NESTING = 4
LEAD_PIXELS = 64  # what is anchored to the map appears this far above the screen

_COUNTER_CYCLE = 256
_COUNTER_STAGGER = 97  # so that neighbours do not all fire in the same frame
_SHOT_SPEEDS = {"aimed": 6, "left": 4, "right": 4, "homer": 5, "shell": 3}
_SHOT_LIVES = {"homer": 64, "shell": 28}
_MIRRORED_GUNS = {"left": "right", "right": "left"}
_SWARM_DELAY = 8
_SHOP_HALF = 16 * ONE


class Troops:
    """Makes groups: tables of Spawns that enter together, each after the one that it links to."""

    def __init__(self, level: Level) -> None:
        self.level = level
        self.scripts = ScriptBook(level.paths, level.field.width)
        self.symbols = _symbols(level.enemies)
        self._units: dict[tuple[str, bool], Any] = {}
        self._sizes: dict[str, tuple[int, int]] = {}
        for name, enemy in level.enemies.items():
            self._measure(name, 0)
            if enemy.pattern:
                _known(enemy.pattern, level.patterns, "pattern", f"enemies.{name}.pattern")

    def mark(self, mark: Mark, first_camera_y: int) -> Any:
        if mark.symbol in self.symbols:
            group = self._unit(self.symbols[mark.symbol], Kind.TURRET, mirror=False)
            _stagger(group, mark.row + mark.column)
        else:
            group = self._pickup(mark.symbol)
        bodies = group["body"]
        camera_y = min(to_fixed(mark.y + LEAD_PIXELS) + _extent(group)[3], first_camera_y)
        group["camera_y"], bodies["rides"] = camera_y, True
        bodies["x"] += to_fixed(mark.x)
        bodies["y"] += to_fixed(mark.y) - camera_y
        return group

    def wave(self, index: int, camera_y: int) -> Any:
        wave, place = self.level.waves[index], f"waves[{index}]"
        enemy = self.level.enemies[_known(wave.enemy, self.level.enemies, "enemy", place)]
        _known(wave.path, self.level.paths, "path", place)
        if enemy.core and (wave.chain or self.scripts.can_end(wave.path)):
            cause = "a core flies by itself, on a path that loops and never ends"
            raise InputError(cause, place=place)
        unit = self._unit(wave.enemy, Kind.LINK if wave.chain else Kind.SWARMER, wave.mirror)
        if wave.fire_rate is not None:
            gun = replace(enemy.gun or Gun("aimed", 0), rate=wave.fire_rate, period=None, phase=0)
            _arm(unit["body"][0], gun, wave.mirror)
        unit["body"]["wave"][0] = index + 1
        unseen = (wave.delay or 1) - 1 if wave.chain else 0
        if wave.count * (len(unit) + unseen) > MAX_GROUP:
            raise InputError(f"has more than {MAX_GROUP} bodies, parts included", place=place)
        group = self._chain(wave, unit, place) if wave.chain else self._swarm(wave, unit, place)
        _stagger(group, index)
        group["camera_y"], group["body"]["rides"] = camera_y, wave.rides
        return group

    def _swarm(self, wave: Wave, unit: Any, place: str) -> Any:
        members = np.tile(unit, (wave.count, 1))
        for number, member in enumerate(members):
            x, y = self._set_on_path(member["body"][0], wave, number, _extent(unit), place)
            member["body"]["x"] += x
            member["body"]["y"] += y
        return members.ravel()

    def _chain(self, wave: Wave, unit: Any, place: str) -> Any:
        """Each link is a frame behind the one ahead, so a longer delay takes unseen links."""
        unseen = table(Spawn)
        unseen["body"]["kind"] = Kind.LEADER
        spaced = [*[unseen] * ((wave.delay or 1) - 1), unit]
        links = [unseen, unit, *spaced * (wave.count - 1)]
        group = _together(links)
        lengths = [len(link) for link in links[:-1]]
        followers = np.cumsum(lengths)
        group["link_back"][followers], group["body"]["motion"][followers] = lengths, Motion.FOLLOW
        x, y = self._set_on_path(group["body"][0], wave, 0, _extent(unit), place)
        group["body"]["x"] += x
        group["body"]["y"] += y
        return group

    def _set_on_path(
        self, body: Any, wave: Wave, number: int, extent: tuple[int, ...], place: str
    ) -> tuple[int, int]:
        """Returns where the member waits for its turn."""
        field, (left, top, right, bottom) = self.level.field, extent
        dx, dy = (start + number * by for start, by in zip(wave.offset, wave.spread, strict=True))
        dx = -dx if wave.mirror else dx
        origins = self.scripts.origins(wave.path, wave.mirror)
        for origin in origins:
            x, y = to_fixed(origin.x + dx), to_fixed(origin.y + dy)
            outside = max(-x - right, x + left - field.width * ONE)
            outside = max(outside, -y - bottom, y + top - field.height * ONE)
            if not 0 <= outside <= 900 * ONE:
                cause = (
                    f"member {number} would appear at ({x / ONE:g}, {y / ONE:g}); with its parts it"
                    f" must start off the screen, within 900 pixels: move the origin of"
                    f" '{wave.path}'"
                )
                raise InputError(cause, place=place)
        body["motion"], body["offset_x"], body["offset_y"] = Motion.SCRIPT, *map(to_fixed, (dx, dy))
        body["script"] = (*self.scripts.window(wave.path, wave.mirror), wave.speed, 0)
        delay = _SWARM_DELAY if wave.delay is None else wave.delay
        path = body["path"]
        path["x"], path["y"] = to_fixed(origins[0].x), to_fixed(origins[0].y)
        path["mode"], path["remaining"] = Mode.RESTING, (wave.wait + number * delay) * wave.speed
        return int(path["x"] + body["offset_x"]), int(path["y"] + body["offset_y"])

    def _pickup(self, symbol: str) -> Any:
        amounts = self.level.pickups
        group = table(Spawn)
        body = group["body"]
        body["kind"], body["worth"], half = {
            CASH: (Kind.CASH, amounts.cash, PICKUP_HALF),
            REPAIR: (Kind.REPAIR, amounts.repair, PICKUP_HALF),
            POWER: (Kind.POWER, 1, PICKUP_HALF),
            SHOP: (Kind.SHOP, 0, _SHOP_HALF),
        }[symbol]
        body["left"], body["top"], body["right"], body["bottom"] = -half, -half, half, half
        return group

    def _unit(self, name: str, kind: Kind, mirror: bool) -> Any:
        """An enemy at (0, 0), and then its parts and limbs."""
        if (name, mirror) not in self._units:
            self._units[name, mirror] = self._build(self.level.enemies[name], mirror)
        unit, enemy = self._units[name, mirror].copy(), self.level.enemies[name]
        launches = enemy.gun and enemy.gun.fires == "homer" and kind in (Kind.SWARMER, Kind.TURRET)
        unit["body"]["kind"][0] = Kind.CORE if enemy.core else Kind.LAUNCHER if launches else kind
        return unit

    def _build(self, enemy: Enemy, mirror: bool) -> Any:
        group, side = _alone(enemy, mirror), -1 if mirror else 1
        if enemy.pattern:
            group["pattern"] = sorted(self.level.patterns).index(enemy.pattern) + 1
        for part in enemy.parts:
            unit = self._unit(part.enemy, Kind.PART, mirror)
            group = _join(group, 0, unit, Motion.ATTACHED, side * part.x, part.y)
        for limb in enemy.limbs:
            parent = 0
            for number, name in enumerate(_segments(limb)):
                unit = self._unit(name, Kind.LIMB, mirror)
                unit["body"]["joint"][0] = _joint(limb, number, side)
                group, parent = _join(group, parent, unit, Motion.JOINTED, 0, 0), len(group)
        return group

    def _measure(self, name: str, depth: int) -> tuple[int, int]:
        """An enemy's bodies and levels of parts, checked before any is built."""
        place, enemies = f"enemies.{name}", self.level.enemies
        if name not in self._sizes and depth <= MAX_NESTING:
            bodies, levels = 1, 0
            for key, child in _children(enemies[name]):
                if enemies[_known(child, enemies, "enemy", f"{place}.{key}")].core:
                    raise InputError("a core cannot be a part", place=f"{place}.{key}")
                more, below = self._measure(child, depth + 1)
                bodies, levels = bodies + more, max(levels, below + 1)
            self._sizes[name] = bodies, levels
        if depth > MAX_NESTING or self._sizes[name][1] > MAX_NESTING:
            cause = f"is a part of itself, or its parts nest more than {MAX_NESTING} deep"
            raise InputError(cause, place=place)
        if self._sizes[name][0] > MAX_GROUP:
            raise InputError(f"has more than {MAX_GROUP} bodies, parts included", place=place)
        return self._sizes[name]


def _known(name: str, names: Mapping[str, object], noun: str, place: str) -> str:
    if name not in names:
        hint = suggest(name, names) if names else "the level defines none"
        raise InputError(f"unknown {noun} '{name}'; {hint}", place=place)
    return name


def _symbols(enemies: Mapping[str, Enemy]) -> dict[str, str]:
    symbols: dict[str, str] = {}
    for name, enemy in enemies.items():
        if enemy.symbol is None:
            continue
        place = f"enemies.{name}.symbol"
        if enemy.symbol in BUILT_IN or enemy.symbol in symbols or enemy.symbol.isspace():
            raise InputError(f"'{enemy.symbol}' already has a meaning on the map", place=place)
        if enemy.core:
            raise InputError("a core comes in a wave, not on the map", place=place)
        symbols[enemy.symbol] = name
    return symbols


def _children(enemy: Enemy) -> Iterator[tuple[str, str]]:
    for index, part in enumerate(enemy.parts):
        yield f"parts[{index}]", part.enemy
    for index, limb in enumerate(enemy.limbs):
        yield from ((f"limbs[{index}]", name) for name in _segments(limb))


def _segments(limb: Limb) -> list[str]:
    return [*[limb.enemy] * (limb.segments - 1), limb.tip or limb.enemy]


def _joint(limb: Limb, number: int, side: int) -> tuple[int, ...]:
    rest, amplitude = (side * round(angle * TURN / 360) for angle in (limb.heading, limb.swing))
    rate = TURN * ONE // limb.period
    return to_fixed(limb.length), rest, amplitude, -number * limb.lag * rate % (TURN * ONE), rate


def _alone(enemy: Enemy, mirror: bool) -> Any:
    group = table(Spawn)
    body = group["body"][0]
    body["right"], body["bottom"] = (to_fixed(side / 2) for side in enemy.size)
    body["left"], body["top"] = -body["right"], -body["bottom"]
    body["health"] = ARMOURED if enemy.armoured else enemy.health
    body["damage"], body["worth"] = enemy.damage, enemy.score
    if enemy.gun:
        _arm(body, enemy.gun, mirror)
    return group


def _arm(body: Any, gun: Gun, mirror: bool) -> None:
    fires = _MIRRORED_GUNS.get(gun.fires, gun.fires) if mirror else gun.fires
    counter, rate, cycle = 0, gun.rate, _COUNTER_CYCLE
    if gun.period:
        counter, rate, cycle = -gun.phase % gun.period, 1, gun.period
    speed, life = gun.speed or _SHOT_SPEEDS[fires], gun.life or _SHOT_LIVES.get(fires, 0)
    kind = GunKind[fires.upper()] if rate else GunKind.NONE
    body["weapon"] = kind, counter, rate, cycle, to_fixed(speed), life, gun.fragments


def _stagger(group: Any, first: int) -> None:
    weapons = group["body"]["weapon"]
    counted = (weapons["cycle"] == _COUNTER_CYCLE) & (weapons["counter"] == 0)
    numbers = first + np.arange(counted.sum())
    weapons["counter"][counted] = numbers * _COUNTER_STAGGER % _COUNTER_CYCLE


def _join(group: Any, parent: int, unit: Any, motion: Motion, x: float, y: float) -> Any:
    bodies, anchor = unit["body"], group["body"][parent]
    dx, dy = to_fixed(x), to_fixed(y)
    if motion == Motion.JOINTED:
        dx, dy = _first_offset(bodies["joint"][0])
    unit["link_back"][0], bodies["motion"][0] = len(group) - parent, motion
    bodies["offset_x"][0], bodies["offset_y"][0] = dx, dy
    bodies["x"] += anchor["x"] + dx
    bodies["y"] += anchor["y"] + dy
    return _together([group, unit])


def _together(groups: list[Any]) -> Any:
    """As bytes: NumPy's own joining compares every field of every table first."""
    return np.frombuffer(bytearray().join(group.tobytes() for group in groups), groups[0].dtype)


def _first_offset(joint: Any) -> tuple[int, int]:
    """`joint_offset` of the rules, which only a kernel can call."""
    length, rest, amplitude, phase, _ = joint.item()
    heading = rest + (amplitude * _sine(phase // ONE)) // ONE
    return length * _sine(heading) // ONE, length * _sine(heading - TURN // 4) // ONE


def _sine(heading: int) -> int:
    return to_fixed(cos_sin_deg(heading % TURN * 360 / TURN)[1])


def _extent(group: Any) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of all its boxes."""
    bodies = group["body"]
    x, y = bodies["x"], bodies["y"]
    return (
        int((x + bodies["left"]).min()),
        int((y + bodies["top"]).min()),
        int((x + bodies["right"]).max()),
        int((y + bodies["bottom"]).max()),
    )
