"""The arena for a pattern's or a log's file."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.shmup.bulletml.parser import Pattern, load_pattern
from pilotlab.shmup.lab.playtest.inputs import as_text
from pilotlab.shmup.lab.playtest.length import LogLength, PatternLength
from pilotlab.shmup.lab.playtest.log_file import read_log
from pilotlab.shmup.lab.playtest.log_fit import LogAxes
from pilotlab.shmup.lab.playtest.runner import ArenaRunner
from pilotlab.shmup.play.arena_info import MAX_ARENA_FRAMES, Arena, ArenaRules

CARRIED_SPEED = 1.0


class Subject(NamedTuple):
    arena: Arena  # whose frames are still to be chosen
    length: PatternLength | LogLength
    notes: tuple[str, ...] = ()


def pattern_subject(file: str, rules: ArenaRules, rank: float, seed: int) -> Subject:
    pattern = load_pattern(file)
    _require_commands(pattern)
    arena = Arena(name=as_text(file), pattern=pattern.text, rules=rules, rank=rank, seed=seed)
    if rules.emitter_speed is None:
        carried = replace(arena, rules=replace(rules, emitter_speed=CARRIED_SPEED))
        arena = carried if _needs_speed(pattern, arena, carried) else arena
    return Subject(arena, PatternLength(arena))


def log_subject(
    file: str, rules: ArenaRules, axes: LogAxes, seed: int, frames: int | None
) -> Subject:
    name, log = as_text(file), read_log(Path(file), axes)
    if log.frames > MAX_ARENA_FRAMES and frames is None:
        cause = f"spans more than the limit of {MAX_ARENA_FRAMES:,} frames"
        raise InputError(f"{cause}; to try its start, pass `frames=`", file)
    arena = Arena(name=name, log=log.packed, rules=rules, seed=seed)
    notes = [f"{name}: its frame {log.first_frame:,} is frame 0 here."] * bool(log.first_frame)
    if log.rises and not axes.y_up and rules.start[1] > rules.field_px[1] / 2:
        notes.append(f"{name}: most of its bullets rise. If its y points up, pass `y_up=True`.")
    return Subject(arena, LogLength(arena, log.frames), tuple(notes))


def _require_commands(pattern: Pattern) -> None:
    tops = pattern.top_actions
    if any(node.tag != "action" for top in tops for node in top.walk()):
        return
    cause = "its top actions are empty"
    if not tops:
        cause = "no <action> has a label that starts with 'top'"
        labels = (label for tag, label in pattern.definitions if tag == "action")
        if near := next((label for label in labels if "top" in label.lower()), None):
            cause += f", in lower case; rename '{near[:60]}'"
    raise InputError(f"no action runs: {cause}", pattern.name)


def _needs_speed(pattern: Pattern, still: Arena, carried: Arena) -> bool:
    """Games attach some patterns to a bullet in flight. From a still emitter, they go nowhere."""
    if not any((node.tag, node.type) == ("speed", "relative") for node in pattern.root.walk()):
        return False
    slow, fast = (ArenaRunner(arena).slowest_shot() for arena in (still, carried))
    return slow <= 0 and fast > slow
