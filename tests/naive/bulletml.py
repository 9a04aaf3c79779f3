"""BulletML in the trace arena, by walking the XML with generators and the C library's angles."""

import math
import re
from dataclasses import dataclass, field
from xml.etree import ElementTree


@dataclass
class Bullet:
    x: float
    y: float
    direction: float
    speed: float
    extra_x: float = 0.0
    extra_y: float = 0.0
    gone: bool = False
    scripts: list = field(default_factory=list)


class Arena:
    def __init__(self, text, rank, rand):
        self.root = ElementTree.fromstring(re.sub(r' xmlns="[^"]*"', "", text))
        self.horizontal = self.root.get("type") == "horizontal"
        self.rank, self.rand = rank, rand
        self.frame = 0
        self.shots = []
        self.emitter = Bullet(160.0, 100.0, 180.0, 0.0)
        self.bullets = [self.emitter]
        for action in self.root.iter("action"):
            if action.get("label", "").startswith("top"):
                self.emitter.scripts.append(Script(self, self.emitter, [action], [], 0))

    def run(self, frames):
        for _ in range(frames):
            for bullet in list(self.bullets):
                for script in bullet.scripts:
                    script.run()
                angle = bullet.direction * (math.pi / 180)
                bullet.x += math.sin(angle) * bullet.speed + bullet.extra_x
                bullet.y += -math.cos(angle) * bullet.speed + bullet.extra_y
                inside = 0 <= bullet.x <= 320 and 0 <= bullet.y <= 480
                bullet.gone |= not inside and bullet is not self.emitter
            self.bullets = [bullet for bullet in self.bullets if not bullet.gone]
            self.frame += 1
        return self


class Script:
    def __init__(self, arena, bullet, actions, parameters, clock):
        self.arena, self.bullet, self.clock = arena, bullet, clock
        self.ramps = {}
        self.last = {}  # the direction and speed that a sequence counts from
        self.acted_frame = None
        self.steps = self.in_turn(actions, parameters)

    def run(self):
        frame = self.arena.frame
        for name, (start, end, first, last) in list(self.ramps.items()):
            if frame >= end:
                del self.ramps[name]
                setattr(self.bullet, name, last)
            else:
                setattr(self.bullet, name, first + (last - first) / (end - start) * (frame - start))
        if self.clock <= frame:
            next(self.steps, None)

    def in_turn(self, actions, parameters):
        for action in actions:
            if self.acted_frame == self.arena.frame:
                yield
            yield from self.do(action, parameters)

    def do(self, node, parameters):
        self.acted_frame = self.arena.frame
        if node.tag.endswith("Ref"):
            named = self.arena.root.findall(f".//{node.tag[:-3]}[@label='{node.get('label')}']")
            yield from self.do(named[-1], [self.number(one, parameters) for one in node])
        elif node.tag == "action":
            for child in node:
                yield from self.do(child, parameters)
        elif node.tag == "repeat":
            for _ in range(max(int(self.number(node[0], parameters)), 1)):
                for child in node[1:]:
                    yield from self.do(child, parameters)
        elif node.tag == "wait":
            self.clock += max(int(self.number(node, parameters)), 0)
            if self.clock > self.arena.frame:
                yield
        elif node.tag == "vanish":
            self.bullet.gone = True
        elif node.tag == "fire":
            self.course = {}
            self.set_course(node, parameters)
            yield from self.do(node[-1], parameters)
        elif node.tag == "bullet":
            self.set_course(node, parameters)
            self.shoot(node.findall("action") + node.findall("actionRef"), parameters)
        else:
            term = int(self.number(node[-1], parameters))
            for part in node[:-1]:
                self.change(part, self.number(part, parameters), term)

    def number(self, node, parameters):
        text = re.sub(r"\$(\d)", r"p[\1 - 1]", node.text.strip()).replace("$", "")
        names = {"rank": self.arena.rank, "rand": self.arena.rand, "p": [*parameters, *[1] * 9]}
        return float(eval(text, names))

    def aim(self):
        return math.atan2(160 - self.bullet.x, self.bullet.y - 400) / (math.pi / 180)

    def resolve(self, part, value):
        name = part.tag
        kind = part.get("type", "aim" if name == "direction" else "absolute")
        if kind == "relative":
            value += getattr(self.bullet, name)
        elif kind == "sequence" and name in self.last:
            value += self.last[name]
        elif kind == "sequence":
            value = self.aim() if name == "direction" else 1.0
        elif kind == "aim":
            value += self.aim()
        elif name == "direction" and self.arena.horizontal:
            value -= 90
        while name == "direction" and not 0 <= value <= 360:
            value -= math.copysign(360, value)
        self.last[name] = value
        return value

    def set_course(self, node, parameters):
        for part in node.findall("direction") + node.findall("speed"):
            self.course[part.tag] = self.resolve(part, self.number(part, parameters))

    def shoot(self, actions, parameters):
        self.last = {"direction": self.aim(), "speed": 1.0} | self.course
        shot = Bullet(self.bullet.x, self.bullet.y, **self.last)
        shot.scripts.append(Script(self.arena, shot, actions, parameters, self.arena.frame + 1))
        self.arena.bullets.append(shot)
        self.arena.shots.append((self.arena.frame, shot.direction, shot.speed))

    def change(self, part, value, term):
        name, kind = part.tag, part.get("type")
        if name in ("horizontal", "vertical"):
            value = -value if self.arena.horizontal and name == "horizontal" else value
            name = "extra_x" if (name == "horizontal") != self.arena.horizontal else "extra_y"
        first = getattr(self.bullet, name)
        if kind == "sequence":
            last = first + value * term
        elif name == "direction":
            arc = self.resolve(part, value) - first
            last = first + min(arc - 360 if arc > 0 else arc + 360, arc, key=abs)
        elif name == "speed":
            last = self.resolve(part, value)
        else:
            last = first + value if kind == "relative" else value
        self.ramps[name] = (self.clock, self.clock + term, first, last)
