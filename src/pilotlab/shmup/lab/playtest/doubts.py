"""No pass may rest on a guess.

Where the user has not said what their game does, a playtest goes by a default. A doubt is the same
pattern or log under another answer, and a pass needs a way through that too.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.shmup.bulletml.parser import Node, Pattern
from pilotlab.shmup.lab.playtest.length import LogLength, PatternLength
from pilotlab.shmup.lab.playtest.log_file import Log, read_log
from pilotlab.shmup.lab.playtest.log_fit import LogAxes, smaller_field
from pilotlab.shmup.lab.playtest.runner import Inputs
from pilotlab.shmup.play.arena_info import MAX_SIDE_PX, Arena

_NO_PASS = "But that is no pass, since no way through was found"


class Doubt(NamedTuple):
    has_way_through: Callable[[Inputs], bool]  # for a search that starts from these
    text: str  # for the verdict, if there is no way through


def margin_doubts(pattern: Pattern, arena: Arena) -> Iterator[Doubt]:
    if any(map(_may_return, pattern.root.walk())):
        wide = replace(arena, rules=replace(arena.rules, bullet_margin_px=MAX_SIDE_PX))
        yield Doubt(
            PatternLength(wide).has_way_through,
            f"{_NO_PASS} if bullets live on beyond the margin. Pass `bullet_margin=` as far outside"
            f" the field as your game keeps them, from 0 to {MAX_SIDE_PX}.",
        )


def still_emitter_doubt(still: PatternLength) -> Doubt:
    text = f"{_NO_PASS} if its emitter stands still. Pass your game's `emitter_speed=`."
    return Doubt(still.has_way_through, text)


def later_doubt(length: PatternLength) -> Doubt:
    text = f"{_NO_PASS} for what it fires later. To judge only its start, pass `frames=`."
    return Doubt(length.has_way_on, text)


def field_doubts(path: Path, arena: Arena, log: Log, axes: LogAxes) -> Iterator[Doubt]:
    """The ship may have hidden where the log's own field had no room."""
    if smaller := smaller_field(axes, *log.box_px):
        (width, height), (stated_width, stated_height) = smaller.field_px, axes.field_px
        text = (
            f"{_NO_PASS} in a field of {width:g} x {height:g}, which is all that its bullets cover."
            f" Pass your game's `field=`, even if it is {stated_width:g}x{stated_height:g}."
        )
        yield from _log_doubts(path, arena, smaller, text)


def y_up_doubts(path: Path, arena: Arena, upwards: LogAxes) -> Iterator[Doubt]:
    text = f"{_NO_PASS} if its y points up. Say which way it does: `y_up=True` or `y_up=False`."
    yield from _log_doubts(path, arena, upwards, text)


def _may_return(node: Node) -> bool:
    """Only a script can bring anything back from outside the field."""
    if node.tag == "bullet":
        return bool(node.all("action", "actionRef"))
    return node.tag in ("changeSpeed", "accel")


def _log_doubts(path: Path, arena: Arena, axes: LogAxes, text: str) -> Iterator[Doubt]:
    with suppress(InputError):  # the log does not fit these axes, so they are not its own
        log, rules = read_log(path, axes), arena.rules
        start = np.multiply(rules.start, axes.field_px) / rules.field_px
        x, y = start.clip(rules.margin_px, np.subtract(axes.field_px, rules.margin_px)).tolist()
        rules = replace(rules, field_px=axes.field_px, start_px=(x, y))
        length = LogLength(replace(arena, log=log.packed, rules=rules), log.frames)
        yield Doubt(length.has_way_through, text)
