"""The arena in which patterns are traced: a still emitter above a still target, with y down."""

from pilotlab.core.errors import InputError
from pilotlab.shmup.bulletml.script import SEEDED, Conditions

WIDTH, HEIGHT = 320.0, 480.0
EMITTER_X, EMITTER_Y = 160.0, 100.0
TARGET_X, TARGET_Y = 160.0, 400.0


def arena_conditions(*, rank: float = 0.5, rand: float | None = None, seed: int = 0) -> Conditions:
    for name, value in (("rank", rank), ("rand", rand)):
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"must be from 0 to 1, not {value:g}", place=name)
    if not 0 <= seed < 2**63:
        raise InputError(f"must be from 0 to 2^63 - 1, not {seed}", place="seed")
    return Conditions(
        target_x=TARGET_X,
        target_y=TARGET_Y,
        rank=float(rank),
        speed_scale=1.0,
        left=0.0,
        top=0.0,
        right=WIDTH,
        bottom=HEIGHT,
        seed=seed,
        fixed_rand=SEEDED if rand is None else float(rand),
    )
