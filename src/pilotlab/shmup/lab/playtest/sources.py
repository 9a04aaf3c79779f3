"""The arena for a pattern's or a log's file."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.shmup.bulletml.loops import reached
from pilotlab.shmup.bulletml.parser import Pattern, load_pattern
from pilotlab.shmup.lab.playtest.doubts import (
    Doubt,
    field_doubts,
    later_doubt,
    margin_doubts,
    still_emitter_doubt,
    y_up_doubts,
)
from pilotlab.shmup.lab.playtest.inputs import as_text
from pilotlab.shmup.lab.playtest.length import LogLength, PatternLength
from pilotlab.shmup.lab.playtest.log_file import read_log
from pilotlab.shmup.lab.playtest.log_fit import LogAxes
from pilotlab.shmup.lab.playtest.runner import ArenaRunner
from pilotlab.shmup.play.arena_info import MAX_ARENA_FRAMES, Arena, ArenaRules

CARRIED_SPEED = 1.0

_WRAPPERS = frozenset({"action", "actionRef", "param", "repeat", "times"})


class Subject(NamedTuple):
    arena: Arena  # whose frames are still to be chosen
    length: PatternLength | LogLength
    doubts: tuple[Doubt, ...]
    notes: tuple[str, ...] = ()


def pattern_subject(
    file: str,
    rules: ArenaRules,
    rank: float,
    seed: int,
    frames: int | None = None,
    is_margin_stated: bool = True,
) -> Subject:
    pattern, doubts = load_pattern(file), []
    arena = Arena(name=as_text(file), pattern=pattern.text, rules=rules, rank=rank, seed=seed)
    length = PatternLength(arena)
    _require_commands(pattern)
    if rules.emitter_speed is None:
        carried = replace(arena, rules=replace(rules, emitter_speed=CARRIED_SPEED))
        if _needs_speed(pattern, arena, carried):
            doubts.append(still_emitter_doubt(length))
            arena, length = carried, PatternLength(carried)
    if frames is None:
        doubts.append(later_doubt(length))
    if not is_margin_stated:
        doubts += margin_doubts(pattern, arena)
    return Subject(arena, length, tuple(doubts))


def log_subject(
    file: str,
    rules: ArenaRules,
    axes: LogAxes,
    upwards: LogAxes | None,
    seed: int,
    frames: int | None,
) -> Subject:
    """`upwards` are the axes with y up, if the user has not said which way it points."""
    name, path = as_text(file), Path(file)
    log = read_log(path, axes)
    if log.frames > MAX_ARENA_FRAMES and frames is None:
        cause = f"spans more than the limit of {MAX_ARENA_FRAMES:,} frames"
        raise InputError(f"{cause}; to try its start, pass `frames=`", file)
    arena = Arena(name=name, log=log.packed, rules=rules, seed=seed)
    notes = [f"{name}: its frame {log.first_frame:,} is frame 0 here."] * bool(log.first_frame)
    doubts = [] if axes.is_field_stated else list(field_doubts(path, arena, log, axes))
    if log.rises and upwards and rules.start[1] > rules.field_px[1] / 2:
        notes.append(f"{name}: most of its bullets rise. If its y points up, pass `y_up=True`.")
        doubts += y_up_doubts(path, arena, upwards)
    return Subject(arena, LogLength(arena, log.frames), tuple(doubts), tuple(notes))


def _require_commands(pattern: Pattern) -> None:
    """Something must run, and if the file has shots, then one of those."""
    tags = {node.tag for node in reached(pattern)}
    labels = (label for tag, label in pattern.definitions if tag == "action")
    near = next((each for each in labels if "top" in each.lower() and each[:3] != "top"), None)
    hint = f", in lower case; rename '{near[:60]}'" if near else ""
    shot = next((node for node in pattern.root.walk() if node.tag == "fire"), None)
    if not tags:
        cause = f"no action runs: no <action> has a label that starts with 'top'{hint}"
    elif tags <= _WRAPPERS:
        cause = "no action runs: its top actions are empty"
    elif shot and "fire" not in tags:
        cause = (
            f"none of its shots is ever fired: to reach the one in line {shot.line}, refer to it"
            f" from an action whose label starts with 'top'{hint}"
        )
    else:
        return
    raise InputError(cause, pattern.name)


def _needs_speed(pattern: Pattern, still: Arena, carried: Arena) -> bool:
    """Games attach some patterns to a bullet in flight. From a still emitter, they go nowhere."""
    if not any((node.tag, node.type) == ("speed", "relative") for node in pattern.root.walk()):
        return False
    slow, fast = (ArenaRunner(arena).slowest_shot() for arena in (still, carried))
    return slow <= 0 and fast > slow
