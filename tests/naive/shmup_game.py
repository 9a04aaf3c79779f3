"""One level of the shooter in plain Python: lists of objects, sets of tiles and real angles."""

import math
from types import SimpleNamespace

from pilotlab.kernel.streams import stream_key
from pilotlab.kernel.structs import table
from pilotlab.shmup.rules.observation import (
    BUY,
    DOWN,
    FIRE,
    LEFT,
    RIGHT,
    UP,
    Body,
    Gun,
    Kind,
    Motion,
    Ware,
)
from tests.naive.shmup_paths import ENDED, ONE, SINE, advance, direction, plain, wrap

BLANK = plain(table(Body)[0])
PARTS = (Motion.ATTACHED, Motion.JOINTED)


def split_mix(key, counter):
    z = (key + counter * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def aim(dx, dy):
    return round(math.atan2(dx, -dy) / math.tau * 8) % 8 * 32 if dx or dy else 128


def scaled(length, heading):
    return [length * part // ONE for part in direction(heading)]


def touches(body, x, y, half_width, half_height):
    across = body.x + body.left < x + half_width and x - half_width < body.x + body.right
    return across and body.y + body.top < y + half_height and y - half_height < body.y + body.bottom


class NaiveGame:
    def __init__(self, stage, seed=0):
        start = plain(stage.start[0])
        self.stage, self.terms, self.words = stage, plain(stage.terms[0]), stage.scripts.tolist()
        self.setup, self.ship, self.camera = start.setup, start.ship, start.camera
        self.checkpoints = [plain(each) for each in stage.checkpoints]
        self.due = stage.spawns["camera_y"].tolist()
        self.cores = stage.spawns["body"]["kind"] == Kind.CORE
        self.key, self.draws, self.last_id = stream_key(seed, "shmup") >> 1, 0, 0
        self.checkpoint = 0
        self.start_life()

    def start_life(self):
        ship, camera, at = self.ship, self.camera, self.checkpoints[self.checkpoint]
        ship.x, ship.y, ship.shield = at.ship_x, at.ship_y, self.setup.full_shield
        ship.drift = ship.reload = ship.grace = camera.reserve = self.pending = 0
        camera.y = camera.furthest = at.camera_y
        self.walls = {
            (row, column): bool(breakable >> column & 1)
            for row, (blocked, breakable) in enumerate(self.stage.terrain.tolist())
            for column in range(62)
            if blocked >> column & 1
        }
        self.bodies, self.wave_left = {}, {}
        self.waiting = [index for index, y in enumerate(self.due) if y <= camera.y]
        self.spawn()

    def step(self, command):
        held, self.pending = self.pending, command
        scroll = self.scroll(held)
        self.fly(held, scroll)
        self.gone = set()
        self.move(scroll)
        self.fire()
        self.shoot(held)
        self.collide(held)
        self.bodies = {
            key: body
            for key, body in self.bodies.items()
            if key not in self.gone and not self.has_left(body)
        }
        self.spawn()
        if self.ship.shield == 0 or self.ship.y > self.setup.height:
            self.ship.lives -= 1
            if self.ship.lives:
                self.start_life()
        else:
            self.checkpoint = max(
                self.checkpoint, sum(at.camera_y >= self.camera.y for at in self.checkpoints) - 1
            )

    def scroll(self, held):
        setup, camera = self.setup, self.camera
        scroll = max(0, min(camera.speed, camera.y - camera.stop))
        pulling = held & DOWN and not held & UP and self.ship.y >= setup.max_y
        if pulling and 0 < setup.reverse_speed <= camera.reserve:
            scroll = -setup.reverse_speed
            camera.reserve -= setup.reverse_speed
        camera.y -= scroll
        new_ground = max(camera.furthest - camera.y, 0)
        camera.reserve = min(camera.reserve + new_ground // 4, setup.reverse_limit)
        camera.furthest -= new_ground
        return scroll

    def tiles_at(self, x, y, half_height):
        """The walls under a box as wide as the hull, at a place on the screen."""
        side, half_width, y = 2**self.setup.tile_bits, self.setup.half_width, y + self.camera.y
        rows = range((y - half_height) // side, -(-(y + half_height) // side))
        columns = range((x - half_width) // side, -(-(x + half_width) // side))
        return [(row, column) for row in rows for column in columns if (row, column) in self.walls]

    def fly(self, held, scroll):
        setup, ship = self.setup, self.ship
        across = bool(held & RIGHT) - bool(held & LEFT)
        down = bool(held & DOWN) - bool(held & UP)
        wanted = across * setup.drift_limit
        ship.drift = sorted([ship.drift - setup.drift_gain, wanted, ship.drift + setup.drift_gain])[
            1
        ]
        x = ship.x + across * self.terms.speeds_x[ship.engine] + ship.drift
        y = ship.y + down * self.terms.speeds_y[ship.engine]
        x, y = sorted([setup.min_x, x, setup.max_x])[1], sorted([setup.min_y, y, setup.max_y])[1]
        carried = ship.y + scroll
        ship.x = slide(ship.x, x, lambda at: self.tiles_at(at, carried, setup.half_height))
        ship.drift *= ship.x == x
        ship.y = slide(carried, y, lambda at: self.tiles_at(ship.x, at, setup.half_height))

    def move(self, scroll):
        before = {key: (b.x, b.y + scroll * b.rides) for key, b in self.bodies.items()}
        for key, body in self.bodies.items():
            body.age += 1
            if body.life == 1:
                self.gone.add(key)
            body.life = max(body.life - 1, 0)
            if body.motion == Motion.HOMING:
                if body.age % 8 == 0:
                    error = (aim(self.ship.x - body.x, self.ship.y - body.y) - body.heading) % 256
                    body.heading += 0 if error == 0 else 32 if error <= 128 else -32
                body.vx, body.vy = scaled(body.speed, body.heading)
            if body.motion in (Motion.LINEAR, Motion.HOMING):
                body.x, body.y = before[key][0] + body.vx, before[key][1] + body.vy
            elif body.motion == Motion.SCRIPT:
                self.draws += 1
                advance(body.path, body.script, self.words, split_mix(self.key, self.draws) >> 33)
                ridden = (body.script.camera_anchor - self.camera.y) * body.rides
                body.x, body.y = body.path.x + body.offset_x, body.path.y + body.offset_y + ridden
                if body.path.mode == ENDED:
                    self.gone.add(key)
            elif body.link not in self.bodies or (body.motion in PARTS and body.link in self.gone):
                self.gone.add(key)
            elif body.motion == Motion.FOLLOW:
                body.x, body.y = before[body.link]
            else:
                if body.motion == Motion.JOINTED:
                    joint = body.joint
                    joint.phase = wrap(joint.phase + joint.rate)
                    swing = joint.amplitude * SINE[joint.phase // ONE % 256] // ONE
                    body.offset_x, body.offset_y = scaled(joint.length, joint.rest + swing)
                parent = self.bodies[body.link]
                body.x, body.y = parent.x + body.offset_x, parent.y + body.offset_y

    def add(self, body):
        body.id = self.last_id = self.last_id + 1
        self.bodies[body.id] = body
        return body

    def make(self, kind, at, half, heading=0, speed=0, **more):
        vx, vy = scaled(speed, heading)
        box = {"left": -half, "top": -half, "right": half, "bottom": half}
        motion = {"x": at.x, "y": at.y, "vx": vx, "vy": vy, "heading": heading, "speed": speed}
        return self.add(SimpleNamespace(**vars(BLANK) | box | motion | more | {"kind": kind}))

    def on_screen(self, body):
        return 0 <= body.x < self.setup.width and 0 <= body.y < self.setup.height

    def fire(self):
        present = list(self.bodies.values())
        for shell in present:
            if shell.kind == Kind.SHELL and shell.id in self.gone:
                for number in range(shell.fragments):
                    heading = number * 256 // shell.fragments
                    self.make(Kind.FRAGMENT, shell, 2 * ONE, heading, shell.speed, damage=4)
        for body in present:
            weapon = body.weapon
            if weapon.gun == Gun.NONE or body.id in self.gone:
                continue
            fires, weapon.counter = divmod(weapon.counter + weapon.rate, weapon.cycle)
            if not fires or not self.on_screen(body):
                continue
            at_ship = aim(self.ship.x - body.x, self.ship.y - body.y)
            flight = {Gun.LEFT: 192, Gun.RIGHT: 64}.get(weapon.gun, at_ship), weapon.shot_speed
            heavy = {"damage": 8, "life": weapon.shot_life}
            if weapon.gun == Gun.HOMER:
                heavy |= {"motion": Motion.HOMING, "health": 1, "worth": 20}
                self.make(Kind.HOMER, body, 4 * ONE, *flight, **heavy)
            elif weapon.gun == Gun.SHELL:
                self.make(Kind.SHELL, body, 4 * ONE, *flight, fragments=weapon.fragments, **heavy)
            else:
                self.make(Kind.SHOT, body, 2 * ONE, *flight, damage=4)

    def shoot(self, held):
        setup, ship = self.setup, self.ship
        ship.reload = max(ship.reload - 1, 0)
        if held & FIRE and not ship.reload:
            ship.reload = setup.reload_frames
            box = {"top": -setup.bolt_half_height, "bottom": setup.bolt_half_height}
            self.make(
                Kind.BOLT, ship, setup.half_width, 0, setup.bolt_speed, health=ship.power, **box
            )
        for bolt in [body for body in self.bodies.values() if body.kind == Kind.BOLT]:
            tiles = self.tiles_at(bolt.x, bolt.y, bolt.bottom)
            struck = [
                body
                for body in self.bodies.values()
                if body.health and body.kind != Kind.BOLT and body.id not in self.gone
                if touches(body, bolt.x, bolt.y, bolt.right, bolt.bottom)
            ]
            if bolt.y < 0 or tiles or struck:
                self.gone.add(bolt.id)
            if bolt.y >= 0 and tiles:
                self.walls = {
                    t: soft for t, soft in self.walls.items() if not (soft and t in tiles)
                }
            elif bolt.y >= 0 and struck and struck[0].health > 0:
                struck[0].health -= bolt.health
                if struck[0].health <= 0:
                    self.destroy(struck[0])

    def destroy(self, body):
        self.ship.score += body.worth
        if body.wave:
            self.wave_left[body.wave] -= 1
            if self.wave_left[body.wave] == 0 and self.on_screen(body):
                self.make(Kind.CASH, body, 6 * ONE, 128, ONE, worth=self.terms.wave_cash)
        self.drop_parts(body)
        if body.kind == Kind.LINK:
            body.kind, body.health, body.damage, body.weapon.gun = Kind.LEADER, 0, 0, Gun.NONE
        else:
            self.gone.add(body.id)

    def drop_parts(self, parent):
        for body in self.bodies.values():
            if body.link == parent.id and body.motion in PARTS:
                self.gone.add(body.id)
                self.drop_parts(body)

    def collide(self, held):
        setup, ship, terms = self.setup, self.ship, self.terms
        ship.grace = max(ship.grace - 1, 0)
        wanted = self.wanted_wares()
        for key, body in self.bodies.items():
            if key in self.gone or not touches(
                body, ship.x, ship.y, setup.half_width, setup.half_height
            ):
                continue
            if body.damage and not ship.grace:
                ship.shield, ship.grace = max(ship.shield - body.damage, 0), setup.grace_frames
                if body.kind in (Kind.SHOT, Kind.SHELL, Kind.FRAGMENT, Kind.HOMER):
                    self.gone.add(key)
            elif body.kind in (Kind.CASH, Kind.REPAIR, Kind.POWER):
                self.gone.add(key)
                if body.kind == Kind.CASH:
                    ship.cash, ship.score = ship.cash + body.worth, ship.score + body.worth
                elif body.kind == Kind.REPAIR:
                    ship.shield = min(ship.shield + body.worth, setup.full_shield)
                else:
                    ship.power = min(ship.power + 1, terms.max_power)
            elif body.kind == Kind.SHOP:
                ware = held // BUY
                if wanted.get(ware) and 0 < terms.prices[ware] <= ship.cash:
                    ship.cash -= terms.prices[ware]
                    ship.power += ware == Ware.WEAPON
                    ship.engine += ware == Ware.ENGINE
                    ship.shield = setup.full_shield if ware == Ware.SHIELD else ship.shield
                    wanted = self.wanted_wares()

    def wanted_wares(self):
        setup, ship, terms = self.setup, self.ship, self.terms
        return {
            Ware.WEAPON: ship.power < terms.max_power,
            Ware.ENGINE: ship.engine < terms.tiers - 1,
            Ware.SHIELD: ship.shield < setup.full_shield,
        }

    def has_left(self, body):
        if body.link or body.kind in (Kind.HOMER, Kind.CORE):
            return False
        setup, margin = self.setup, (1024 if body.motion == Motion.SCRIPT else 16) * ONE
        beside = body.x + body.right < -margin or body.x + body.left > setup.width + margin
        above = body.y + body.bottom < -margin and not body.rides
        below = body.y + body.top > setup.height + margin + setup.reverse_limit * body.rides
        return beside or above or below

    def spawn(self):
        camera = self.camera
        while self.waiting and self.due[self.waiting[0]] >= camera.y:
            spawn = plain(self.stage.spawns[self.waiting.pop(0)])
            body = self.add(spawn.body)
            body.link = spawn.link_back and body.id - spawn.link_back
            body.script.camera_anchor = spawn.camera_y
            body.y += (spawn.camera_y - camera.y) * body.rides
            self.wave_left[body.wave] = self.wave_left.get(body.wave, 0) + 1
        camera.stop = next((self.due[index] for index in self.waiting if self.cores[index]), 0)
        if any(body.kind == Kind.CORE for body in self.bodies.values()):
            camera.stop = camera.furthest


def slide(start, end, is_blocked):
    """The free place nearest to `end`, by bisection."""
    if not is_blocked(end):
        return end
    while abs(end - start) > 1:
        middle = (start + end) // 2
        start, end = (start, middle) if is_blocked(middle) else (middle, end)
    return start
