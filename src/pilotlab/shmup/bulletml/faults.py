"""Turns the status of a pool that has stopped into an error with its pattern's file and line."""

from pilotlab.core.errors import InputError
from pilotlab.shmup.bulletml.compiler import Compiled
from pilotlab.shmup.bulletml.pool import MAX_STACK_CELLS, MAX_STEPS, Pool, Status
from pilotlab.shmup.bulletml.program import MAX_VALUE

_CAUSES = {
    Status.TOO_MANY_BULLETS: "a flood of bullets: more than the limit of {capacity:,} are alive",
    Status.TOO_MANY_STEPS: (
        f"a loop or recursion that never waits: one frame ran more than the limit of "
        f"{MAX_STEPS:,} instructions"
    ),
    Status.TOO_DEEP: (
        f"runaway recursion: more than the limit of {MAX_STACK_CELLS:,} references, parameters "
        "and repeats are open at once"
    ),
    Status.OUT_OF_SCRIPT_MEMORY: (
        "runaway recursion or a flood of bullets: together they run more actions than the limit "
        "for {capacity:,} bullets"
    ),
    Status.DIVISION_BY_ZERO: "division by zero",
    Status.NUMBER_TOO_LARGE: f"a number grew beyond the limit of {MAX_VALUE:g}",
}


def check(compiled: Compiled, pool: Pool) -> None:
    """Raise an InputError if a pattern has stopped the pool."""
    if status := Status(pool.state["status"][0]):
        raise fault(compiled, pool, _CAUSES[status].format(capacity=len(pool.bullets)))


def fault(compiled: Compiled, pool: Pool, cause: str) -> InputError:
    """An error at the line that failed, or else at the last that fired."""
    state = pool.state[0]
    instruction = compiled.program.code[state["address"]]
    return InputError(
        f"{cause}, in frame {max(state['frame'] - 1, 0)}",
        compiled.patterns[instruction["entry"]].name,
        f"line {instruction['line']}",
    )
