"""One arena, and the experiments that a playtest makes on it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.kernel.streams import stream_key
from pilotlab.kernel.structs import table
from pilotlab.shmup.bulletml.faults import check
from pilotlab.shmup.bulletml.pool import NEVER
from pilotlab.shmup.lab.playtest import flights, refuge, rewinding
from pilotlab.shmup.pilot.players import Player
from pilotlab.shmup.play.arena import ArenaGame
from pilotlab.shmup.play.arena_frame import Course, Run
from pilotlab.shmup.play.arena_info import Arena
from pilotlab.shmup.rules.fixed import ONE, to_fixed
from pilotlab.shmup.rules.observation import MAX_BODIES, Body

MAX_RUN_WORK = 200_000_000  # bullets' moves and scripts' instructions

Inputs = NDArray[np.uint8]  # one for each frame


class Attempt(NamedTuple):
    inputs: Inputs | None  # that survive
    furthest: int  # frames


class Closing(NamedTuple):
    frame: int
    refuges_px: NDArray[np.float64]  # the centres of the last open cells


class ArenaRunner:
    """Making one flies the arena with a still ship, and raises if the pattern breaks a limit."""

    def __init__(self, arena: Arena) -> None:
        self.arena, self._game = arena, ArenaGame(arena)
        self._course, self._start, self._run = (
            self._game.course,
            self._game.new_run(),
            self._game.run,
        )
        self._setup = self._start.flights[0].status.setup
        self.idle = self.fly(np.zeros(arena.frames, np.uint8))
        self.peak_bullets = int(self.idle["bullets"].max())
        aim_frame = int(self._run.pool.state["aim_frame"][0])
        self.aim_frame = None if aim_frame == NEVER else aim_frame  # the same for any inputs
        self._saves = rewinding.new_saves(self.peak_bullets)

    @property
    def labels(self) -> tuple[str, ...]:
        return self._game.compiled.labels

    def fly(self, inputs: Inputs, radius_px: float | None = None) -> Any:
        """A Moment for each input. Hits do not stop it."""
        moments = table(flights.Moment, len(inputs)).view(np.ndarray)
        work = flights.fly_inputs(*self._fresh(radius_px), inputs, moments, MAX_RUN_WORK)
        check(self._game.compiled, self._run.pool)
        if work > MAX_RUN_WORK:
            cause = (
                f"one run takes more than the limit of {MAX_RUN_WORK:,} bullets' moves and"
                " instructions; playtest fewer frames"
            )
            raise InputError(cause, self.arena.name)
        return moments

    def survives(self, inputs: Inputs, radius_px: float) -> bool:
        return bool((self.fly(inputs, radius_px)["gap"] >= 0).all())

    def shots_after(self, inputs: Inputs) -> Any:
        self.fly(inputs)
        shots: Any = self._run.shots
        return shots[: self._run.flights[0].count].copy()

    def search(self, inputs: Inputs, radius_px: float, budget: int, number: int = 0) -> Attempt:
        """Start from some inputs, and rewrite them until they survive."""
        searches, inputs = table(rewinding.RewindSearch), inputs.copy()
        searches["key"] = stream_key(number, "rewinding", to_fixed(radius_px)) >> 1
        course, run = self._fresh(radius_px)
        found = rewinding.search_inputs(searches, course, run, self._saves, inputs, budget)
        return Attempt(inputs if found else None, int(searches[0].furthest))

    def prove(self, cell_px: float, frames: int, budget: int) -> Closing | None:
        """None proves nothing."""
        proofs, setup, cell = table(refuge.Proof), self._setup, to_fixed(cell_px)
        proofs["cell"] = cell
        spans = setup.max_y - setup.min_y, setup.max_x - setup.min_x
        grids = refuge.new_grids(*(span // cell + 1 for span in spans))
        course, run = self._fresh()
        if (
            refuge.close_refuges(proofs, course, run, grids, frames, budget)
            != refuge.Finding.CLOSED
        ):
            return None
        centres = (np.argwhere(grids.open)[:, ::-1] + 0.5) * cell + (setup.min_x, setup.min_y)
        return Closing(int(run.flights[0].status.frame) - 1, centres / ONE)

    def fly_player(self, name: str, seed: int) -> int:
        """The frames that a player model survives, with a seed for both it and the pattern."""
        course, run = self._fresh()
        course = course._replace(conditions=course.conditions._replace(seed=seed))
        people, bodies = Player(name, seed).people, table(Body, MAX_BODIES)
        frames = flights.fly_player(course, run, people, bodies, self.arena.frames)
        check(self._game.compiled, run.pool)
        return frames

    def touches(self, inputs: Inputs, spacing_px: float) -> NDArray[np.int32]:
        counts = np.zeros((*self._grid(spacing_px), 2), np.int32)
        flights.count_touches(*self._fresh(), inputs, counts)
        return counts[..., 0]

    def stand_everywhere(self, spacing_px: float) -> tuple[NDArray[np.bool_], int]:
        """Where a still ship survives, and the work that it took to find out."""
        safe, (course, run) = np.zeros(self._grid(spacing_px), bool), self._fresh()
        return safe, flights.stand_at_each(course, self._start, run, self.arena.frames, safe)

    def grid_point(self, shape: tuple[int, ...], row: int, column: int) -> tuple[float, float]:
        setup = self._setup
        x = setup.min_x + column * ((setup.max_x - setup.min_x) // max(shape[1] - 1, 1))
        y = setup.min_y + row * ((setup.max_y - setup.min_y) // max(shape[0] - 1, 1))
        return float(x / ONE), float(y / ONE)

    def _grid(self, spacing_px: float) -> tuple[int, int]:
        """Rows and columns, from edge to edge of where the ship may be."""
        setup, spacing = self._setup, to_fixed(spacing_px)
        rows = round((setup.max_y - setup.min_y) / spacing) + 1
        return rows, round((setup.max_x - setup.min_x) / spacing) + 1

    def _fresh(self, radius_px: float | None = None) -> tuple[Course, Run]:
        flights.restart(self._course, self._start, self._run)
        if radius_px is not None:
            setup = self._run.flights[0].status.setup
            setup.half_width = setup.half_height = to_fixed(radius_px)
        return self._course, self._run
