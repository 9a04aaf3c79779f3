"""A level's enemy types."""

from pilotlab.kernel.dice import Dice
from pilotlab.shmup.world.level import Enemy, Gun, Limb, Part

BOSS_REACH_PX = 110  # below its anchor, limbs included


def regulars(dice: Dice, heat: float) -> dict[str, Enemy]:
    def scaled(easy: float, hard: float) -> int:
        return round(easy + heat * (hard - easy))

    rate, beat = scaled(7, 13), scaled(44, 26) + dice.whole(0, 6)
    homer = Gun("homer", rate=scaled(5, 8), speed=dice.pick([4, 4.5, 5]), life=scaled(48, 72))
    shell = Gun("shell", rate=scaled(4, 8), life=dice.whole(20, 30), fragments=scaled(8, 14))
    arm = dice.whole(3, 4), 11, 180, dice.whole(70, 110), dice.whole(60, 90), 4
    wings = Part("wing", -18, 2), Part("wing", 18, 2)
    return {
        "drone": Enemy(),
        "link": Enemy(size=(10, 10), score=20),
        "gunner": Enemy(size=(14, 14), health=2, score=100, gun=Gun("aimed", rate=rate)),
        "launcher": Enemy(size=(20, 16), health=scaled(3, 6), score=200, gun=homer),
        "bomber": Enemy(size=(22, 14), health=scaled(3, 6), score=200, gun=shell),
        "carrier": Enemy(size=(24, 20), health=scaled(4, 8), damage=16, score=400, parts=wings),
        "wing": Enemy(health=2, gun=Gun("aimed", rate=rate)),
        "flail": Enemy(size=(18, 18), health=scaled(3, 6), score=300, limbs=(Limb("joint", *arm),)),
        "joint": Enemy(size=(8, 8), armoured=True),
        "left-turret": Enemy(">", health=2, score=100, gun=Gun("right", rate=rate + 1)),
        "right-turret": Enemy("<", health=2, score=100, gun=Gun("left", rate=rate + 1)),
        "left-eye": Enemy(")", health=3, score=150, gun=Gun("right", period=beat, phase=12)),
        "right-eye": Enemy("(", health=3, score=150, gun=Gun("left", period=beat, phase=20)),
        "silo": Enemy("H", health=3, score=200, gun=homer),
        "mortar": Enemy("M", health=3, score=200, gun=shell),
    }


def boss(dice: Dice, heat: float) -> dict[str, Enemy]:
    """Armour on both flanks leaves a gap under the core, which a shield may cover at first."""
    rate = round(8 + 6 * heat)
    heavy = [
        Gun(
            "shell", rate=round(5 + 3 * heat), life=dice.whole(16, 24), fragments=dice.whole(8, 12)
        ),
        Gun("homer", rate=round(5 + 3 * heat), life=round(48 + 24 * heat)),
    ]
    core_gun, pod_gun = dice.shuffled(heavy)
    flank = dice.whole(26, 30)
    parts = [Part("plate", side * flank, 10) for side in (-1, 1)]
    parts += [
        Part(name, side * (flank + 22), -2) for name, side in (("port", -1), ("starboard", 1))
    ]
    if dice.share() < 0.3 + heat:
        parts.append(Part("shield", 0, 24))
    if heat > 0.4:
        parts += [Part("pod", side * (flank + 42), -10) for side in (-1, 1)]
    segments, swing, period = (
        dice.whole(4, 5 + round(heat)),
        dice.whole(30, 50),
        dice.whole(80, 130),
    )

    def shoulder(side: int) -> Enemy:
        arm = Limb("tendon", segments, 12, 180 - side * 20, side * swing, period, 6, "claw")
        return Enemy(size=(16, 16), health=14, score=500, gun=Gun("aimed", rate), limbs=(arm,))

    health = round(32 + 18 * heat) + dice.whole(0, 6)
    return {
        "core": Enemy(None, (28, 24), health, False, True, 16, 5000, core_gun, tuple(parts)),
        "plate": Enemy(size=(22, 28), armoured=True, damage=16),
        "shield": Enemy(size=(28, 10), health=round(6 + 6 * heat), damage=16, score=300),
        "port": shoulder(-1),
        "starboard": shoulder(1),
        "tendon": Enemy(size=(9, 9), armoured=True),
        "claw": Enemy(size=(14, 14), armoured=True, damage=16),
        **({"pod": Enemy(health=6, score=300, gun=pod_gun)} if heat > 0.4 else {}),
    }
