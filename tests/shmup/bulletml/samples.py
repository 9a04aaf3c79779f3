"""Short ways to write patterns, and random ones that use the whole language."""

import random

from pilotlab.shmup.bulletml.parser import parse_pattern
from pilotlab.shmup.bulletml.trace import trace_pattern

SHOT = "<fire><bullet/></fire>"


def document(top, rest="", kind="vertical"):
    return f'<bulletml type="{kind}"><action label="top">{top}</action>{rest}</bulletml>'


def fire(direction=180, speed=1, action=None, kind="absolute", label=""):
    script = "" if action is None else f"<action>{action}</action>"
    course = f'<direction type="{kind}">{direction}</direction><speed>{speed}</speed>'
    return f'<fire>{course}<bullet label="{label}">{script}</bullet></fire>'


def repeat(times, body):
    return f"<repeat><times>{times}</times><action>{body}</action></repeat>"


def wait(frames):
    return f"<wait>{frames}</wait>"


def change(what, value, term, kind="absolute"):
    tag = f"change{what.title()}"
    return f'<{tag}><{what} type="{kind}">{value}</{what}><term>{term}</term></{tag}>'


def traced(text, **options):
    return trace_pattern(parse_pattern(text, "test.xml"), **options)


def shots(text, **options):
    return traced(text, **options).shots.tolist()


class RandomPattern:
    """References only point to lower levels, so every pattern ends."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        parts = [f'<action label="top{n}">{self.top()}</action>' for n in range(2)]
        for level in range(3):
            parts.append(f'<action label="l{level}">{self.commands(level)}</action>')
            parts.append(f'<fire label="l{level}">{self.shot(level)}</fire>')
            parts.append(f'<bullet label="l{level}">{self.bullet(level)}</bullet>')
        kind = self.random.choice(["vertical", "horizontal"])
        self.text = f'<bulletml type="{kind}">{"".join(parts)}</bulletml>'

    def top(self):
        return repeat(3, f"<fire>{self.shot(3)}</fire>{self.commands(3)}")

    def some(self, make, least, most):
        return "".join(make() for _ in range(self.random.randint(least, most)))

    def number(self, scale):
        base = f"{self.random.uniform(-0.2, 1) * scale:.5f}"
        return base + self.random.choice(["", "+$1", "-$2/3", "*(1-$rank)", "+$rand*$3"])

    def part(self, tag):
        kinds = ["", "absolute", "relative", "sequence"] + ["aim"] * (tag == "direction")
        kind = self.random.choice(kinds)
        attribute = f' type="{kind}"' if kind else ""
        return f"<{tag}{attribute}>{self.number(400 if tag == 'direction' else 1)}</{tag}>"

    def maybe(self, *tags):
        return "".join(self.part(tag) for tag in tags if self.random.random() < 0.5)

    def reference(self, tag, level):
        parameters = self.some(lambda: f"<param>{self.number(2)}</param>", 0, 3)
        return f'<{tag}Ref label="l{level - 1}">{parameters}</{tag}Ref>'

    def action(self, level):
        if self.random.random() < 0.5:
            return self.reference("action", level)
        return f"<action>{self.commands(level - 1, least=0)}</action>"

    def bullet(self, level):
        actions = self.some(lambda: self.action(level), 0, 3) if level else ""
        return self.maybe("direction", "speed") + actions

    def shot(self, level):
        inline = not level or self.random.random() < 0.5
        return self.maybe("direction", "speed") + (
            f"<bullet>{self.bullet(level)}</bullet>" if inline else self.reference("bullet", level)
        )

    def commands(self, level, least=2):
        return self.some(lambda: self.command(level), least, 5)

    def command(self, level):
        term = f"<term>{self.number(12)}</term>"
        makers = [
            *[lambda: wait(self.number(8))] * 3,
            *[lambda: f"<fire>{self.shot(level)}</fire>"] * 3,
            lambda: f"<changeDirection>{self.part('direction')}{term}</changeDirection>",
            lambda: f"<changeSpeed>{self.part('speed')}{term}</changeSpeed>",
            lambda: f"<accel>{self.maybe('horizontal', 'vertical')}{term}</accel>",
        ]
        if level:
            makers += [
                lambda: self.reference("fire", level),
                lambda: self.action(level),
                lambda: f"<repeat><times>{self.number(4)}</times>{self.action(level)}</repeat>",
            ]
        return "<vanish/>" if self.random.random() < 0.03 else self.random.choice(makers)()
