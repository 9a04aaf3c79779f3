"""Paths, checked and assembled into the interpreter's words."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate

from pilotlab.core.errors import InputError, suggest
from pilotlab.shmup.rules.fixed import ONE, TURN, to_fixed
from pilotlab.shmup.rules.observation import MAX_SCRIPT_WORDS
from pilotlab.shmup.rules.paths import MAX_IDLE_COMMANDS, Op
from pilotlab.shmup.world.level import Command, Curve, Delay, End, Jump, Label, Origin, Random

_FULL_PHASE = TURN * ONE


class ScriptBook:
    """The words of the paths that waves use, each once as written and once mirrored at most."""

    def __init__(self, paths: Mapping[str, Sequence[Command]], field_width: int) -> None:
        self.words: list[int] = []
        self._paths = {name: (*commands, End()) for name, commands in paths.items()}
        self._field_width = field_width
        self._windows: dict[tuple[str, bool], tuple[int, int]] = {}
        self._next = {name: _check(name, commands) for name, commands in self._paths.items()}

    def window(self, name: str, mirror: bool) -> tuple[int, int]:
        """The script's start and length."""
        if (name, mirror) not in self._windows:
            words = _assemble(self._commands(name, mirror))
            self._windows[name, mirror] = len(self.words), len(words)
            self.words += words
            if len(self.words) > MAX_SCRIPT_WORDS:
                cause = f"take more than {MAX_SCRIPT_WORDS} words; a command takes about five"
                raise InputError(cause, place="paths")
        return self._windows[name, mirror]

    def origins(self, name: str, mirror: bool) -> list[Origin]:
        return [each for each in self._commands(name, mirror) if isinstance(each, Origin)]

    def can_end(self, name: str) -> bool:
        reached, pending = set(), [0]
        while pending:
            if (index := pending.pop()) not in reached:
                reached.add(index)
                pending += self._next[name][index]
        return any(isinstance(self._paths[name][index], End) for index in reached)

    def _commands(self, name: str, mirror: bool) -> list[Command]:
        return [self._mirrored(each) if mirror else each for each in self._paths[name]]

    def _mirrored(self, command: Command) -> Command:
        match command:
            case Origin(x, y):
                return Origin(self._field_width - x, y)
            case Curve(steps, heading, turn, tighten):
                return Curve(steps, None if heading is None else -heading, -turn, -tighten)
        return command


def _check(name: str, commands: Sequence[Command]) -> list[list[int]]:
    """Returns the commands that may follow each one."""
    if not isinstance(commands[0], Origin):
        raise InputError("a path starts with an origin", place=f"paths.{name}[0]")
    labels: dict[str, int] = {}
    for index, command in enumerate(commands):
        if isinstance(command, Label) and labels.setdefault(command.name, index) != index:
            cause = f"the label '{command.name}' is already taken"
            raise InputError(cause, place=f"paths.{name}[{index}]")
    following = []
    for index, command in enumerate(commands):
        targets = _targets(command)
        for target in targets:
            if target not in labels:
                hint = suggest(target, labels) if labels else "this path has no label"
                raise InputError(f"no label '{target}'; {hint}", place=f"paths.{name}[{index}]")
        onward = [] if isinstance(command, End) else [index + 1]
        following.append([labels[target] for target in targets] or onward)
    _check_progress(name, commands, following)
    return following


def _check_progress(name: str, commands: Sequence[Command], following: list[list[int]]) -> None:
    idle = {
        index: following[index]
        for index, command in enumerate(commands)
        if not isinstance(command, Curve | Delay)
    }
    run: dict[int, int] = {}
    try:
        for index in TopologicalSorter(idle).static_order():
            run[index] = max((run[after] + 1 for after in idle.get(index, ())), default=0)
            if run[index] >= MAX_IDLE_COMMANDS:
                cause = f"{MAX_IDLE_COMMANDS} commands in a row take no step"
                raise InputError(cause, place=f"paths.{name}[{index}]")
    except CycleError as error:
        cause = "jumps in a circle without a step; put a curve or a delay in the loop"
        raise InputError(cause, place=f"paths.{name}[{max(error.args[1])}]") from None


def _targets(command: Command) -> tuple[str, ...]:
    if isinstance(command, Jump):
        return (command.to,)
    return command.to if isinstance(command, Random) else ()


def _assemble(commands: Sequence[Command]) -> list[int]:
    pieces = [_encode(command) for command in commands]
    starts = accumulate(map(len, pieces), initial=0)
    labels = {c.name: at for c, at in zip(commands, starts, strict=False) if isinstance(c, Label)}
    return [labels[word] if isinstance(word, str) else word for piece in pieces for word in piece]


def _encode(command: Command) -> list[int | str]:
    match command:
        case Origin(x, y):
            return [Op.ORIGIN, to_fixed(x), to_fixed(y)]
        case Curve(steps, heading, turn, tighten):
            gains = max(steps * (steps - 1) // 2, 1)
            bend = _phase(turn / steps), _phase(tighten / gains), steps
            if heading is None:
                return [Op.BEND, *bend]
            # Half a heading step more, so that the sine table's index is rounded, not cut.
            return [Op.CURVE, _phase(heading) + ONE // 2, *bend]
        case Delay(steps):
            return [Op.DELAY, steps]
        case Jump(to):
            return [Op.JUMP, to]
        case Random(to):
            return [Op.RANDOM, len(to), *to]
        case Label():
            return []
    return [Op.END]


def _phase(degrees: float) -> int:
    return round(degrees / 360 * _FULL_PHASE)
