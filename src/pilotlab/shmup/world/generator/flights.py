"""Families of paths, for the left half of a 320 by 192 field. Each starts and ends off screen."""

from collections.abc import Callable

from pilotlab.kernel.dice import Dice
from pilotlab.shmup.world.level import Command, Curve, Delay, End, Jump, Label, Origin, Random

Path = tuple[Command, ...]
Flight = Callable[[Dice], Path]

_ABOVE = -24
_BESIDE = -24
_UP, _RIGHT, _DOWN, _LEFT = 0, 90, 180, 270


def dive(dice: Dice) -> Path:
    return Origin(dice.whole(30, 110), _ABOVE), Curve(300, dice.whole(150, 180))


def weave(dice: Dice) -> Path:
    slant, steps = dice.whole(50, 75), dice.whole(84, 120)
    swings = [Curve(steps, turn=side * 2 * slant) for side in (-1, 1, -1)]
    return Origin(dice.whole(40, 150), _ABOVE), Curve(steps, _DOWN - slant, 2 * slant), *swings


def hook(dice: Dice) -> Path:
    """Down, around, and back up."""
    depth = dice.whole(90, 130)
    around = Curve(dice.whole(130, 200), turn=-180)
    return Origin(dice.whole(30, 110), _ABOVE), Curve(depth, _DOWN), around, Curve(depth + 8, _UP)


def loop(dice: Dice) -> Path:
    run_in, circle = dice.whole(130, 200), Curve(2 * dice.whole(90, 140), turn=360)
    start = Origin(_BESIDE, dice.whole(8, 36))
    return start, Curve(run_in, dice.whole(92, 102)), circle, Curve(390 - run_in)


def spiral(dice: Dice) -> Path:
    """Winds in, and then out again."""
    steps, turns = dice.whole(220, 280), dice.pick([340, 360, 380])
    inward, outward = Curve(steps, tighten=-turns), Curve(steps, turn=720, tighten=-360)
    start = Origin(dice.whole(70, 130), _ABOVE)
    return start, Curve(1, _DOWN), inward, outward, Curve(220)


def sweep(dice: Dice) -> Path:
    """Across the upper screen three times, lower each time."""
    bend = dice.whole(50, 76)
    across = dice.whole(170, 230)
    return (
        Origin(_BESIDE, dice.whole(10, 34)),
        Curve(across + 74, _RIGHT),
        Curve(bend, turn=180),
        Curve(across, _LEFT),
        Curve(bend, turn=-180),
        Curve(310, _RIGHT),
    )


def eight(dice: Dice) -> Path:
    """A figure of eight, and out at the top."""
    depth, circle = dice.whole(80, 110), 2 * dice.whole(100, 140)
    return (
        Origin(dice.whole(110, 160), _ABOVE),
        Curve(depth, _DOWN),
        Curve(circle, turn=360),
        Curve(circle * 3 // 4, turn=-270),
        Curve(circle // 4, turn=90),
        Curve(depth + 20, _UP),
    )


def skim(dice: Dice) -> Path:
    """Down one side, along the bottom and up the other, so that no corner is safe for long."""
    depth, corner = dice.whole(150, 178), Curve(44, turn=-90)
    start, along = Origin(dice.whole(30, 70), _ABOVE), Curve(dice.whole(90, 160), _RIGHT)
    return start, Curve(depth, _DOWN), corner, along, corner, Curve(depth + 4, _UP)


def pounce(dice: Dice) -> Path:
    """Hovers, and then dives one of three ways at random."""
    fan = dice.whole(18, 34)
    commands: list[Command] = [
        Origin(dice.whole(50, 120), _ABOVE),
        Curve(dice.whole(44, 60), _DOWN),
        Delay(dice.whole(40, 80)),
        Random(("left", "down", "right")),
    ]
    for name, turn in (("left", fan), ("down", 0), ("right", -fan)):
        commands += [Label(name), Curve(60, turn=turn), Curve(190), End()]
    return tuple(commands)


def patrol(dice: Dice) -> Path:
    """Comes in a little way, lingers, and withdraws. It has room for parts and limbs."""
    depth, linger = 100 + dice.whole(24, 44), Delay(dice.whole(60, 100))
    start, aside = Origin(dice.whole(60, 120), -100), Curve(dice.whole(60, 130), _RIGHT)
    return start, Curve(depth, _DOWN), linger, aside, linger, Curve(depth, _UP)


def descent(dice: Dice) -> Path:
    """Straight through, with room for parts and limbs."""
    return Origin(dice.whole(70, 150), -70), Curve(340, dice.whole(170, 180))


def prowl(dice: Dice, reach_px: int) -> Path:
    """A boss flies in, and then picks one closed round after another for ever."""
    sway, lunge, circle = dice.whole(50, 80), dice.whole(16, 28), 2 * dice.whole(40, 56)
    rounds = {
        "left": (Curve(sway, _LEFT), Delay(24), Curve(sway, _RIGHT)),
        "right": (Curve(sway, _RIGHT), Delay(24), Curve(sway, _LEFT)),
        "lunge": (Curve(lunge, _DOWN), Delay(16), Curve(lunge, _UP)),
        "circle": (Curve(circle, _RIGHT, 360), Curve(circle, _LEFT, -360)),
    }
    commands: list[Command] = [
        Origin(160, -reach_px),
        Curve(reach_px + 30, _DOWN),
        Label("choose"),
        Delay(dice.whole(16, 40)),
        Random(tuple(rounds)),
    ]
    for name, moves in rounds.items():
        commands += [Label(name), *moves, Jump("choose")]
    return tuple(commands)
