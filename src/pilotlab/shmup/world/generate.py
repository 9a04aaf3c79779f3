"""Levels from seeds: passable by construction, and the same on every machine."""

from pilotlab.files import StrPath
from pilotlab.files.writing import output_files
from pilotlab.kernel.dice import Dice
from pilotlab.shmup.world.generator import sections
from pilotlab.shmup.world.generator.draft import HEAVY_ATTACKS, LIGHT_ATTACKS, Draft
from pilotlab.shmup.world.level import Level
from pilotlab.shmup.world.load import save_level

_TRAPS = (sections.comb, sections.fork, sections.barrier, sections.corridor)
_OTHERS = (
    sections.cavern,
    sections.canyon,
    sections.slalom,
    sections.pillars,
    sections.comb,
    sections.fork,
)


def generate_level(seed: int = 0, *, out: StrPath | None = None, force: bool = False) -> Level:
    """Make a random level, as hard as the bundled ones. `out` names a TOML file to write.

    Every level has dead ends, a barrier, a corridor of formations, two shops and a boss.
    """
    with output_files(out, force=force):
        level = _level(seed)
        if out is not None:
            save_level(level, out, force=force)
    return level


def _level(seed: int) -> Level:
    dice = Dice(seed)
    favourites = [*dice.shuffled(LIGHT_ATTACKS)[:2], dice.pick(HEAVY_ATTACKS)]
    draft = Draft(dice, dice.share(), [*LIGHT_ATTACKS * 2, *HEAVY_ATTACKS, *favourites])
    opening = dice.pick([sections.cavern, sections.pillars])
    plan = dice.shuffled([*_TRAPS, *dice.shuffled(_OTHERS)[: dice.whole(3, 4)]])
    draft.add(opening)
    for number, section in enumerate(plan, 1):
        draft.add(section)
        if number in (len(plan) // 2, len(plan)):
            draft.add_depot()
    return draft.finish(f"generated-{seed}")
