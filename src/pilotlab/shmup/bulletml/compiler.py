"""Compiles parsed patterns and links them into one Program."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pilotlab.core.errors import InputError, suggest
from pilotlab.shmup.bulletml.expression import Term, excerpt
from pilotlab.shmup.bulletml.parser import Node, Pattern
from pilotlab.shmup.bulletml.program import (
    INSTRUCTION,
    MAX_TOP_ACTIONS,
    NOWHERE,
    Basis,
    Op,
    Program,
)

MAX_INSTRUCTIONS = 250_000  # for each pattern


@dataclass(frozen=True, eq=False)
class Compiled:
    """A Program, and the names that kernels cannot hold."""

    program: Program
    patterns: tuple[Pattern, ...]  # by entry
    labels: tuple[str, ...]  # by a bullet's `label`; 0 is "", for emitters and unlabelled bullets


def compile_patterns(patterns: Iterable[Pattern]) -> Compiled:
    """Link patterns together. Each one's entry is its place among them."""
    patterns = tuple(patterns)
    code = [_Instruction(Op.END)]
    labels = {"": 0}
    entries = []
    for entry, pattern in enumerate(patterns):
        entries.append(len(code))
        _Compiler(pattern, entry, code, labels).run()
    rows = [tuple(getattr(one, name) for name in INSTRUCTION.names or ()) for one in code]
    program = Program(np.array(rows, INSTRUCTION), np.array(entries, np.int32))
    return Compiled(program, patterns, tuple(labels))


@dataclass(slots=True)
class _Instruction:
    op: Op
    line: int = 0
    entry: int = 0
    register: int = 0
    operand: int = 0
    value: float = 0.0
    target: int = NOWHERE


class _Routine(NamedTuple):
    """Code with an address: what a reference calls, or what an emitter or a bullet starts with."""

    node: Node
    starts_script: bool


class _Compiler:
    """One pattern. Only what its top actions can reach is compiled.

    A call's stack is, from the bottom: the return address, the parameters with $1 last, and a
    counter for each open <repeat>.
    """

    def __init__(
        self, pattern: Pattern, entry: int, code: list[_Instruction], labels: dict[str, int]
    ) -> None:
        self.pattern = pattern
        self.entry = entry
        self.code = code
        self.labels = labels
        self.limit = len(code) + MAX_INSTRUCTIONS
        self.named = pattern.definitions
        self.links: deque[tuple[_Instruction, _Routine]] = deque()
        self.open_loops = 0

    def run(self) -> None:
        tops = self.pattern.top_actions
        if len(tops) > MAX_TOP_ACTIONS:
            raise self.error(tops[-1], f"has more than the limit of {MAX_TOP_ACTIONS} top actions")
        for top in tops:
            self.links.append((self.emit(Op.JUMP, top), _Routine(top, starts_script=True)))
        self.emit(Op.END, self.pattern.root)
        addresses: dict[_Routine, int] = {}
        while self.links:
            instruction, routine = self.links.popleft()
            if routine not in addresses:
                addresses[routine] = len(self.code)
                (self.script if routine.starts_script else self.subroutine)(routine.node)
            instruction.target = addresses[routine]

    def script(self, node: Node) -> None:
        if node.tag == "action":
            self.call(node, node, [])
        else:
            for index, action in enumerate(_actions_of(node)):
                if index:
                    self.emit(Op.NEXT_ACTION, action)
                self.command(action)
        self.emit(Op.END, node)

    def subroutine(self, node: Node) -> None:
        self.command(node, ends=node)
        self.pop_parameters(node)
        self.emit(Op.RETURN, node)

    def command(self, node: Node, ends: Node | None = None) -> None:
        """`ends` is the subroutine in which nothing follows this command, if there is one."""
        match node.tag:
            case "action":
                for child in node.children:
                    self.command(child, ends if child is node.children[-1] else None)
                if not node.children:  # doing nothing still counts as acting in a frame
                    self.emit(Op.CONSTANT, node)
            case "actionRef" | "fireRef" | "bulletRef":
                self.call(node, self.resolve(node), node.all("param"), ends)
            case "repeat":
                self.repeat(node)
            case "fire":
                self.fire(node)
            case "bullet":
                self.bullet(node)
            case "wait":
                self.evaluate(node)
                self.emit(Op.WAIT, node)
            case "vanish":
                self.emit(Op.VANISH, node)
            case _:
                self.change(node)

    def call(self, site: Node, callee: Node, given: list[Node], ends: Node | None = None) -> None:
        for register in range(callee.parameters):
            if register < len(given):
                self.evaluate(given[register], register)
            else:
                self.emit(Op.CONSTANT, site, register, value=1.0)
        # A last call takes over its caller's return address, so an action can loop for ever by
        # naming itself.
        if ends:
            self.pop_parameters(ends)
        return_cell = None if ends else self.emit(Op.PUSH, site)
        for register in reversed(range(callee.parameters)):
            self.emit(Op.PUSH, site, register)
        self.links.append((self.emit(Op.JUMP, site), _Routine(callee, starts_script=False)))
        if return_cell:
            return_cell.target = len(self.code)

    def pop_parameters(self, subroutine: Node) -> None:
        for _ in range(subroutine.parameters):
            self.emit(Op.POP, subroutine)

    def repeat(self, node: Node) -> None:
        (times,) = node.all("times")
        self.evaluate(times)
        self.emit(Op.PUSH, node)
        body = len(self.code)
        self.open_loops += 1
        for child in node.children:
            if child is not times:
                self.command(child)
        self.open_loops -= 1
        self.emit(Op.LOOP, node).target = body

    def fire(self, node: Node) -> None:
        (shot,) = node.all("bullet", "bulletRef")
        bullet = shot if shot.tag == "bullet" else self.resolve(shot)
        self.set_course(node)
        if not node.all("direction") and not bullet.all("direction"):
            self.emit(Op.AIM, node, operand=Basis.AIM)
        if not node.all("speed") and not bullet.all("speed"):
            self.emit(Op.CONSTANT, node, value=1.0)
            self.emit(Op.SPEED, node, operand=Basis.ABSOLUTE)
        self.command(shot)

    def bullet(self, node: Node) -> None:
        self.set_course(node)
        actions = _actions_of(node)
        inherited = max((action.parameters for action in actions), default=0)
        for register in range(inherited):
            self.term(Term(Op.PARAMETER, register + 1), node, register)
        label = self.labels.setdefault(node.label, len(self.labels))
        fire = self.emit(Op.FIRE, node, inherited, operand=label)
        if actions:
            self.links.append((fire, _Routine(node, starts_script=True)))

    def set_course(self, node: Node) -> None:
        for part in node.all("direction", "speed"):
            self.evaluate(part)
            op = Op.DIRECTION if part.tag == "direction" else Op.SPEED
            self.emit(op, part, operand=Basis[part.type.upper()])

    def change(self, node: Node) -> None:
        across, down = (Op.ACCEL_X, Op.ACCEL_Y)[:: -1 if self.pattern.horizontal else 1]
        ops = {
            "direction": Op.CHANGE_DIRECTION,
            "speed": Op.CHANGE_SPEED,
            "horizontal": across,
            "vertical": down,
        }
        # The term is drawn once, and waits in register 0 through both parts of an <accel>.
        self.evaluate(node.all("term")[0])
        for part in node.all(*ops):
            self.evaluate(part, 1)
            self.emit(ops[part.tag], part, 1, operand=Basis[part.type.upper()])

    def evaluate(self, node: Node, register: int = 0) -> None:
        """Leave a node's number in a register, and touch none below it."""
        terms = node.expression
        if self.pattern.horizontal and node.tag == "horizontal":
            terms += (Term(Op.NEGATE),)
        elif self.pattern.horizontal and (node.tag, node.type) == ("direction", "absolute"):
            terms += (Term(Op.CONSTANT, 90.0), Term(Op.SUBTRACT))
        top = register - 1
        for term in terms:
            top += 1 if term.op < Op.NEGATE else -1 if term.op > Op.NEGATE else 0
            self.term(term, node, top)

    def term(self, term: Term, node: Node, register: int) -> None:
        if term.op == Op.PARAMETER:
            self.emit(term.op, node, register, operand=self.open_loops + int(term.value) - 1)
        else:
            self.emit(term.op, node, register, value=term.value)

    def resolve(self, reference: Node) -> Node:
        tag = reference.tag.removesuffix("Ref")
        if found := self.named.get((tag, reference.label)):
            return found
        known = [label[:60] for kind, label in self.named if kind == tag][:50]
        hint = f"; {suggest(reference.label[:60], known)}" if known else ""
        raise self.error(reference, f"no <{tag}> has the label {excerpt(reference.label)}{hint}")

    def emit(
        self, op: Op, node: Node, register: int = 0, *, operand: int = 0, value: float = 0.0
    ) -> _Instruction:
        if len(self.code) == self.limit:
            raise self.error(
                node, f"needs more than the limit of {MAX_INSTRUCTIONS:,} instructions"
            )
        self.code.append(_Instruction(op, node.line, self.entry, register, operand, value))
        return self.code[-1]

    def error(self, node: Node, cause: str) -> InputError:
        return InputError(cause, self.pattern.name, f"line {node.line}")


def _actions_of(bullet: Node) -> list[Node]:
    """In libbulletml's order, which is not always the file's."""
    return bullet.all("action") + bullet.all("actionRef")
