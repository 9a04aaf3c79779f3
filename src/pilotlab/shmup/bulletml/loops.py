"""Finds what a pattern does for ever, and cuts it down to a single turn.

BulletML has no endless loop. Authors write a reference that leads back to itself, or a huge count
as the last thing that a script does.
"""

from collections.abc import Iterator
from dataclasses import replace

from pilotlab.shmup.bulletml.expression import Term
from pilotlab.shmup.bulletml.parser import Node, Pattern
from pilotlab.shmup.bulletml.program import Op

FOR_EVER = 999  # a count, wait or term that is written with a number this large may mean it

_ONCE = (Term(Op.CONSTANT, 1.0),)
_IDLE = ("wait", "vanish", "times")
_SHOTS = ("fire", "fireRef")


def one_turn(pattern: Pattern) -> Pattern | None:
    """The pattern with each endless loop run once; None if it has no such loop.

    Its references must all be sound, as they are once it has been compiled.
    """
    graph = _Graph(pattern)
    references, numbers = graph.recursions(), graph.endless_numbers()

    def cut(node: Node) -> Node:
        if node in references:
            tag = "bullet" if node.tag == "bulletRef" else "action"
            return replace(node, tag=tag, label="", children=(), parameters=0)
        if node in numbers:
            return replace(node, expression=_ONCE)
        return replace(node, children=tuple(map(cut, node.children)))

    return replace(pattern, root=cut(pattern.root)) if references or numbers else None


def reached(pattern: Pattern) -> set[Node]:
    """All that its top actions lead to. Its references must all be sound."""
    return {node for node, _ in _Graph(pattern).visits()}


class _Graph:
    """Nodes lead to their children, and references to what they name."""

    def __init__(self, pattern: Pattern) -> None:
        self._tops, self._named = pattern.top_actions, pattern.definitions

    def recursions(self) -> set[Node]:
        """A reference in each cycle."""
        found: set[Node] = set()
        done: set[Node] = set()
        for top in self._tops:
            path = {top: self._after(top)}
            while path:
                node = next(reversed(path))
                if (following := next(path[node], None)) is None:
                    done.add(path.popitem()[0])
                elif following in path:
                    found.add(next(each for each in reversed(path) if each.tag.endswith("Ref")))
                elif following not in done:
                    path[following] = self._after(following)
        return found

    def visits(self) -> set[tuple[Node, bool]]:
        """Each node that may run, with whether it is then the last thing that its script does."""
        seen: set[tuple[Node, bool]] = set()
        pending = [(top, True) for top in self._tops]
        while pending:
            if (visit := pending.pop()) not in seen:
                seen.add(visit)
                pending += self._with_lastness(*visit)
        return seen

    def endless_numbers(self) -> set[Node]:
        """Huge counts and waits after which a script does nothing, and huge steady turns."""
        seen, numbers = self.visits(), set()
        for node in {node for node, _ in seen}:
            is_last = (node, False) not in seen
            if node.tag == "wait" and is_last and _is_huge(node):
                numbers.add(node)
            elif is_last and self._is_long_loop(node):
                numbers.update(node.all("times"))
            elif node.tag == "changeDirection" and node.all("direction")[0].type == "sequence":
                numbers.update(filter(_is_huge, node.all("term")))
        return numbers

    def _with_lastness(self, node: Node, is_last: bool) -> Iterator[tuple[Node, bool]]:
        if node.tag in ("bullet", "repeat"):  # a bullet has a script of its own
            is_last = node.tag == "bullet" or (is_last and self._is_long_loop(node))
        for following in reversed(list(self._after(node))):
            yield following, is_last
            is_last &= following.tag in (*_IDLE, "direction", "speed", "param")

    def _is_long_loop(self, node: Node) -> bool:
        """A repeat that never waits is a burst, however many it fires."""
        if node.tag != "repeat" or not _is_huge(node.all("times")[0]):
            return False
        seen, pending = {node}, [node]
        while pending:
            new = {each for each in self._after(pending.pop()) if each.tag not in _SHOTS} - seen
            seen |= new
            pending += new
        return any(each.tag == "wait" for each in seen)

    def _after(self, node: Node) -> Iterator[Node]:
        yield from node.children
        if node.tag.endswith("Ref"):
            yield self._named[node.tag.removesuffix("Ref"), node.label]


def _is_huge(node: Node) -> bool:
    return any(term.op == Op.CONSTANT and term.value >= FOR_EVER for term in node.expression)
