"""Little outside games, with rules of their own that share no code with the planner's."""

import math
import random

from pilotlab.shmup.play.attach.session import ATTACH_CONFIG, Autopilot
from pilotlab.shmup.play.pilots import in_mode


def touch(one, other):
    return all(abs(one[at] - other[at]) <= (one[s] + other[s]) / 2 for at, s in ("xw", "yh"))


def sign(value):
    return (value > 0) - (value < 0)


class Toy:
    """A ship in an empty field. Bodies are the protocol's own dictionaries; `_keys` are secret."""

    size, start, speed, frames = (180, 220), (90, 190), (2, 2), 400

    def __init__(self, seed=0, **settings):
        vars(self).update(settings)
        self.dice, self.frame, self.score, self.outcome = random.Random(seed), 0, 0, None
        self.ship = {"x": self.start[0], "y": self.start[1], "w": 8, "h": 8}
        self.bodies, self.shots, self.serial = [], [], 0
        self.begin()

    def begin(self):
        pass

    def declared(self):
        return {}

    def hello(self):
        field = {"left": 0, "top": 0, "right": self.size[0], "bottom": self.size[1]}
        ship = {"w": 8, "h": 8, "speed": self.speed, **self.declared()}
        return {"pilotlab": "hello", "version": 2, "field": field, "ship": ship}

    def told(self):
        bodies = [{k: v for k, v in each.items() if k[0] != "_"} for each in self.shown()]
        ship = {"x": self.ship["x"], "y": self.ship["y"]}
        return {"pilotlab": "frame", "ship": ship, "bodies": bodies, "score": self.score}

    def shown(self):
        return self.bodies + self.shots

    def add(self, x, y, w, h, to=None, **more):
        self.serial += 1
        body = {"id": self.serial, "x": x, "y": y, "w": w, "h": h, **more}
        (self.bodies if to is None else to).append(body)
        return body

    def move(self, dx, dy):
        self.shift(dx * self.speed[0], dy * self.speed[1])

    def shift(self, dx, dy):
        for at, by, end in zip("xy", (dx, dy), self.size, strict=True):
            self.ship[at] = min(max(self.ship[at] + by, 4), end - 4)

    def fire(self, vx, vy, dx=0):
        at = self.ship["x"] + dx, self.ship["y"] + (6 if vy > 0 else -6)
        self.add(*at, 2, 6, self.shots, kind="own_shot", _vx=vx, _vy=vy)

    def fly_shots(self):
        for shot in list(self.shots):
            shot["x"], shot["y"] = shot["x"] + shot["_vx"], shot["y"] + shot["_vy"]
            hit = next((b for b in self.bodies if b.get("health") and touch(b, shot)), None)
            if hit or not (0 <= shot["y"] <= self.size[1] and 0 <= shot["x"] <= self.size[0]):
                self.shots.remove(shot)
            if hit and hit["health"] > 0:
                hit["health"] -= 1
                if not hit["health"]:
                    self.bodies.remove(hit)
                    self.score += hit.get("worth", 10)

    def is_hit(self):
        harmful = (b for b in self.bodies if b.get("kind") in (None, "bullet", "boss"))
        return any(touch(self.ship, body) for body in harmful)

    def update(self, keys):
        pass

    def step(self, keys):
        self.move(keys["right"] - keys["left"], keys["down"] - keys["up"])
        self.update(keys)
        self.frame += 1
        if self.is_hit():
            self.outcome = "game_over"
        elif self.frame == self.frames:
            self.outcome = self.outcome or "time_up"


def play(game, architecture=None, out=None, pilot="maneuver", **mode):
    """Returns the summary."""
    config = in_mode(ATTACH_CONFIG, mode.get("prediction_reuse"), None, architecture)
    with Autopilot(out, pilot=pilot, config=config if pilot == "maneuver" else None) as autopilot:
        autopilot.send(game.hello())
        while not game.outcome:
            game.step(autopilot.send(game.told()))
        autopilot.send({"pilotlab": "end", "outcome": game.outcome, "score": game.score})
    return autopilot.summary


class Rocks(Toy):
    """Wide rocks fall on a ship that is slow to start, or to stop, between two lanes of spikes."""

    speed, frames, ramp, coast, drag, rounds, inertia = (1.5, 0), 500, 24, 1, None, False, None

    def begin(self):
        self.velocity = 0.0
        self.add(25, 190, 6, 30, kind="bullet")
        self.add(155, 190, 6, 30, kind="bullet")

    def declared(self):
        return {} if self.inertia is None else {"inertia": self.inertia}

    def told(self):
        message = super().told()
        message["ship"]["x"] = math.floor(self.ship["x"]) if self.rounds else self.ship["x"]
        return message

    def move(self, dx, dy):
        top, speed = self.speed[0], self.velocity
        if self.drag:
            speed = speed * self.drag + dx * top * (1 - self.drag)
        elif dx:
            speed = min(
                max(speed * (self.coast > 1 or speed * dx > 0) + dx * top / self.ramp, -top), top
            )
        else:
            speed = sign(speed) * max(abs(speed) - top / self.coast, 0)
        self.velocity = speed
        self.shift(speed, 0)

    def update(self, keys):
        if self.frame % 90 == 10:
            self.add(self.ship["x"], 120, 26, 8, vx=0, vy=1)
        for rock in self.bodies[2:]:
            rock["y"] += 1
        self.bodies[2:] = [rock for rock in self.bodies[2:] if rock["y"] < 215]


class Gates(Toy):
    """The ship cannot move at all. Only its throttle gets it between the sliding gates."""

    speed, frames, throttle = (0, 0), 700, None

    def begin(self):
        self.scroll, self.flown = 1.5, 0.0

    def declared(self):
        return {"throttle": self.throttle} if self.throttle else {}

    def told(self):
        return super().told() | {"camera": {"y": -self.flown, "speed": self.scroll}}

    def move(self, dx, dy):
        wanted = 1.5 - dy * 1.25
        self.scroll += min(max(wanted - self.scroll, -0.25), 0.25)
        self.flown += self.scroll

    def update(self, keys):
        if self.frame % 80 == 79:  # it meets a ship that holds its speed
            self.add(90 - 2 * 40, 190 - 40 * self.scroll, 16, 8, on_map=True, kind="bullet")
        for gate in self.bodies:
            gate["x"], gate["y"] = gate["x"] + 2, gate["y"] + self.scroll
        self.bodies = [gate for gate in self.bodies if gate["x"] < 200]


class Gallery(Toy):
    """Still targets, and a gun whose barrels are (x, vx, vy). It is cleared when all are gone."""

    barrels, targets, frames = ((0, 0, -6),), ((30, 40), (150, 70), (100, 20)), 900
    gun, reports, health, kind = True, True, 2, "enemy"

    def begin(self):
        for x, y in self.targets:
            self.add(x, y, 12, 12, health=self.health, kind=self.kind)

    def declared(self):
        gun = {"speed": 6, "reload_frames": 5}
        return {"gun": gun | self.gun if isinstance(self.gun, dict) else gun} if self.gun else {}

    def shown(self):
        return self.bodies + self.shots * self.reports

    def is_hit(self):
        return any(touch(self.ship, body) for body in self.bodies if body["kind"] != "harmless")

    def update(self, keys):
        self.fly_shots()
        for dx, vx, vy in self.barrels if keys["fire"] and self.frame % 5 == 0 else ():
            self.fire(vx, vy, dx)
        if not any(body.get("worth", 1) > 0 for body in self.bodies):
            self.outcome = "cleared"


class Weavers(Toy):
    """One shot at a time, at targets that weave high above a ship that moves only sideways."""

    speed, frames, declares, fired = (1, 0), 1500, True, 0

    def declared(self):
        return {"gun": {"speed": 4, "reload_frames": 1, "at_once": 1}} if self.declares else {}

    def update(self, keys):
        while len(self.bodies) < 3:
            home, phase = self.dice.uniform(50, 130), self.dice.uniform(0, 6)
            self.add(home, self.dice.uniform(20, 80), 10, 8, health=1, _home=home, _phase=phase)
        for body in self.bodies:
            body["x"] = body["_home"] + 35 * math.sin(self.frame / 25 + body["_phase"])
        self.fly_shots()
        if keys["fire"] and not self.shots:
            self.fire(0, -4)
            self.fired += 1


class Canyon(Toy):
    """Deadly banks, islands, barriers to shoot, and fuel in depots that a shot destroys."""

    size, start, speed, frames, fuel = (192, 176), (96, 150), (1.25, 0), 2500, 100.0

    def begin(self):
        self.scroll, self.flown, self.held, self.rows, self.sent = 1.0, 0.0, 0, [], None
        left, right = 14, 34
        for number in range(1500):  # from the start on; tiles are 4 long
            phase = number % 130
            if phase == 0:
                aims = self.dice.randint(6, 18), self.dice.randint(30, 42)
            goal = (21, 27) if phase > 105 else aims
            if number > 45 and number % 2:
                left, right = left + sign(goal[0] - left), right + sign(goal[1] - right)
            row = ["." if left <= column < right else "#" for column in range(48)]
            if number > 130 and 45 < phase < 75:
                half = min(phase - 45, 75 - phase, 2)
                row[24 - half : 24 + half] = "#" * 2 * half
            self.rows.append("".join(row))
            y = self.size[1] - 4 * number - 2
            x = 4 * self.dice.choice(
                [c for c in range(1, 47) if row[c - 2 : c + 2] == ["."] * 4] or [24]
            )
            if number > 60 and phase == 129:
                self.add(96, y, 4 * (right - left), 8, health=1, worth=500, on_map=True)
            elif phase == 90:
                self.add(x, y, 8, 24, kind="supply", refill=1, health=1, worth=80, on_map=True)
            elif number > 45 and phase in (20, 35, 60):
                self.add(x, y, 12, 6, health=1, worth=50, on_map=True)

    def hello(self):
        return super().hello() | {"tile": 4, "deadly_terrain": True}

    def declared(self):
        return {
            "inertia": {"ramp_frames": 20},
            "throttle": {"slow": 0.5, "cruise": 1, "fast": 2, "gain": 1 / 32},
            "gun": {"speed": 5, "reload_frames": 1, "at_once": 1, "width": 2},
            "resource": {"full": 100},
        }

    def shown(self):
        return [body for body in super().shown() if -12 < body["y"] < 190]

    def told(self):
        message = super().told() | {"camera": {"y": -self.flown, "speed": self.scroll}}
        message["ship"]["resource"] = self.fuel
        if (first := int(self.flown // 4)) != self.sent:
            self.sent, top = first, self.size[1] - 4 * (first + 48)
            message["terrain"] = {"top": top, "rows": self.rows[first : first + 48][::-1]}
        return message

    def is_rock(self, box):
        low, high = (self.size[1] + self.flown - box["y"] + s * box["h"] / 2 for s in (-1, 1))
        left, right = (box["x"] + side * box["w"] / 2 for side in (-1, 1))
        rows = self.rows[int(low // 4) : math.ceil(high / 4)]
        return any("#" in row[int(left // 4) : math.ceil(right / 4)] for row in rows)

    def move(self, dx, dy):
        self.held = self.held * (self.held * dx > 0) + dx
        self.shift(min(max(self.held / 20, -1), 1) * self.speed[0], 0)
        self.scroll += min(max((1, 0.5, 2)[dy] - self.scroll, -1 / 32), 1 / 32)
        self.flown += self.scroll

    def update(self, keys):
        for body in self.bodies:
            body["y"] += self.scroll
        hidden = [body for body in self.bodies if body["y"] <= -12]
        self.bodies = [body for body in self.bodies if -12 < body["y"] < 190]
        self.fly_shots()
        self.shots = [shot for shot in self.shots if not self.is_rock(shot)]
        if keys["fire"] and not self.shots:
            self.fire(0, -5)
        over = any(body.get("refill") and touch(body, self.ship) for body in self.bodies)
        self.fuel = min(self.fuel - 0.08 + over, 100)
        self.bodies += hidden

    def is_hit(self):
        return self.fuel <= 0 or self.is_rock(self.ship) or super().is_hit()


class Depots(Toy):
    """A rapid gun, and fuel that a shot destroys. Each depot appears in line with the ship."""

    frames, fuel, has_prey, depots_shot = 700, 40.0, True, 0

    def declared(self):
        return {"gun": {"speed": 5, "reload_frames": 4}, "resource": {"full": 40}}

    def told(self):
        message = super().told()
        message["ship"]["resource"] = self.fuel
        return message

    def update(self, keys):
        if self.frame % 140 == 60:
            self.add(self.ship["x"], 0, 14, 20, kind="supply", refill=2, health=1, worth=0)
        if self.has_prey and self.frame % 140 == 0:
            self.add(self.dice.uniform(60, 120), 20, 12, 12, health=1)
        for body in self.bodies:
            body["y"] += 1.5
        self.bodies = [body for body in self.bodies if body["y"] < 230]
        depots = [body for body in self.bodies if "refill" in body]
        self.fly_shots()
        self.depots_shot += sum(depot["health"] == 0 for depot in depots)
        if keys["fire"] and self.frame % 4 == 0:
            self.fire(0, -5)
        over = any(touch(depot, self.ship) for depot in depots)
        self.fuel = max(min(self.fuel - 0.15 + 2 * over, 40), 0)

    def is_hit(self):
        return self.fuel == 0 or super().is_hit()


class Fork(Toy):
    """Walls are bodies. The nearer, wider lane is closed far above the screen."""

    size, start, frames, side, has_camera = (240, 200), (120, 170), 560, 1, True

    def begin(self):
        more = {"kind": "bullet", "on_map": self.has_camera}
        self.add(120 + 45 * self.side, -250, 10, 500, **more)
        self.add(120 - 37 * self.side, -495, 166, 10, **more)

    def told(self):
        return super().told() | ({"camera": {"y": -1.5 * self.frame}} if self.has_camera else {})

    def update(self, keys):
        for wall in self.bodies:
            wall["y"] += 1.5


class Curtains(Toy):
    """Every 100 frames comes a wall of bullets with no gap. A bomb clears the screen."""

    frames, bombs, wait, lit = 360, 3, 0, None

    def declared(self):
        return {"bomb": {"wait": self.wait}}

    def told(self):
        message = super().told()
        message["ship"]["bombs"] = self.bombs
        return message

    def update(self, keys):
        if keys["bomb"] and self.bombs:
            self.bombs, self.lit = self.bombs - 1, self.frame + self.wait
        if self.frame == self.lit:
            self.bodies = []
        for x in range(0, 190, 10) if self.frame % 100 == 20 else ():
            self.add(x, 0, 10, 10, kind="bullet")
        for bullet in self.bodies:
            bullet["y"] += 4


class Balls(Toy):
    """Fast balls that bounce off the field's sides, or curve, round a slow ship. It counts hits."""

    frames, speed, count, turn, hits = 600, (1, 1), 14, 0.0, 0

    def is_hit(self):
        missing = [ball for ball in self.bodies if not touch(self.ship, ball)]
        self.hits, self.bodies = self.hits + len(self.bodies) - len(missing), missing
        return False

    def update(self, keys):
        if len(self.bodies) < self.count and self.frame % 3 == 0:
            heading = self.dice.uniform(0.2, math.pi - 0.2)
            velocity = 4 * complex(math.cos(heading), math.sin(heading))
            turn = self.turn * self.dice.choice([-1, 1])
            self.add(
                self.dice.uniform(20, 160),
                30,
                12,
                12,
                kind="bullet",
                _v=velocity,
                _turn=turn,
                _age=0,
            )
        for ball in self.bodies:
            v = ball["_v"] * complex(math.cos(ball["_turn"]), math.sin(ball["_turn"]))
            if not self.turn:
                v = -v.conjugate() if not 6 < ball["x"] + v.real < 174 else v
                v = v.conjugate() if not 6 < ball["y"] + v.imag < 214 else v
            ball.update(x=ball["x"] + v.real, y=ball["y"] + v.imag, _v=v, _age=ball["_age"] + 1)
        self.bodies = [ball for ball in self.bodies if not self.turn or ball["_age"] < 90]
