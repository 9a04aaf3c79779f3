"""The arenas of Kenta Cho's games, whose patterns Debian ships. Each number is from their source.

They test a point of the ship against a bullet's track, within one distance. Here ship and bullet
share that distance equally. All remove a bullet at the edge of the field.
"""

import math
from typing import Any

from pilotlab.core.errors import InputError, suggest
from pilotlab.shmup.play.arena_info import ArenaRules

_UNITS_A_FRAME = 10 / 62  # VEL_SDM_SS_RATIO, for a speed of 1 in the games that are written in D


def _arena(hit_px: float, **settings: Any) -> ArenaRules:
    half = round(hit_px / 2, 3)
    return ArenaRules(ship_radius_px=half, bullet_radius_px=half, bullet_margin_px=0, **settings)


PRESETS = {
    # 0.51a: foe.cc, foecommand.cc, ship.c and barragemanager.cc, in 256ths of a pixel.
    "noiz2sa": _arena(
        512 / 256,
        emitter_px=(160, 96),
        start_px=(160, 384),
        margin_px=12,
        ship_speed_px=1280 / 256,
        focus_speed_px=640 / 256,
        speed_scale=800 / 256,
    ),
    # 0.23a: foe.cc, foecommand.h, ship.c and boss.cc. Its hit test counts in 64ths of a pixel.
    "rrootage": _arena(
        300 / 64,
        emitter_px=(160, 80),
        start_px=(160, 432),
        margin_px=12,
        ship_speed_px=1000 / 256,
        focus_speed_px=500 / 256,
        speed_scale=512 / 256,
    ),
    # 0.2: Field.d, BulletActor.d and Ship.d, at 15 pixels a unit. Bullets live in 21 x 31 units.
    "parsec47": _arena(
        15 * math.sqrt(0.2),
        field_px=(315, 465),
        start_px=(157.5, 352.5),
        margin_px=15,
        ship_speed_px=9,
        focus_speed_px=4.5,
        speed_scale=15 * _UNITS_A_FRAME,
        repeat_frames=180,  # a boss's `firePeriod` in EnemyType.d is from 125 to 233
    ),
    # 0.2: field.d, bulletactor.d and ship.d, at 15 pixels a unit. Bullets live in 41 x 31 units.
    "tumiki-fighters": _arena(
        15 * math.sqrt(0.4),
        field_px=(615, 465),
        emitter_px=(465, 232.5),
        emitter_direction_deg=270,
        start_px=(150, 232.5),
        margin_px=15,
        ship_speed_px=6,
        focus_speed_px=4.95,
        speed_scale=15 * _UNITS_A_FRAME,
    ),
    # 0.1a: field.d and ship.d, at 20 pixels a unit. Bullets live in 20 x 24 units.
    "val-and-rick": _arena(
        20 * math.sqrt(0.02),
        field_px=(400, 480),
        start_px=(200, 446.4),
        margin_px=20,
        ship_speed_px=3,
        focus_speed_px=0,
        speed_scale=20 * _UNITS_A_FRAME,
    ),
}

_UNLIKE_AN_ARENA = {
    "torus-trooper": "it is played round a tube, and its bullets' speeds follow the ship's",
    "mu-cade": "its ship and bullets are rigid bodies, and a bullet pushes the ship about",
}


def preset_rules(name: str) -> ArenaRules:
    name = name.lower().replace(" ", "-").replace("_", "-")
    if name in _UNLIKE_AN_ARENA:
        cause = f"no arena stands for {name}: {_UNLIKE_AN_ARENA[name]}; use the default arena"
        raise InputError(cause, place="preset")
    if name not in PRESETS:
        raise InputError(f"'{name}' is no preset; {suggest(name, PRESETS)}", place="preset")
    return PRESETS[name]
