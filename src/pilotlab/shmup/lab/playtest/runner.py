"""One arena, and the experiments that a playtest makes on it."""

import math
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.kernel.streams import stream_key
from pilotlab.kernel.structs import table
from pilotlab.shmup.bulletml.faults import check
from pilotlab.shmup.bulletml.parser import Pattern
from pilotlab.shmup.bulletml.pool import NEVER
from pilotlab.shmup.lab.playtest import difficulty, flights, refuge, rewinding
from pilotlab.shmup.lab.playtest.saves import Peaks, Saves, new_saves
from pilotlab.shmup.pilot.players import Player
from pilotlab.shmup.play.arena import ArenaGame
from pilotlab.shmup.play.arena_frame import Course, Run, play_frame
from pilotlab.shmup.play.arena_info import MAX_ARENA_FRAMES, Arena
from pilotlab.shmup.rules.fixed import ONE, to_fixed
from pilotlab.shmup.rules.observation import MAX_BODIES, Body

MAX_RUN_WORK = 200_000_000  # bullets' moves and scripts' instructions

_EARLY_FRAMES = 120
_SEARCH_RUNS = 3  # a search's budget is on top of the work of so many runs

Inputs = NDArray[np.uint8]  # one for each frame


class Attempt(NamedTuple):
    inputs: Inputs | None  # that survive
    furthest: int  # frames


class Closing(NamedTuple):
    frame: int
    refuges_px: NDArray[np.float64]  # the centres of the last open cells


class _Idle(NamedTuple):
    """The run of a ship that never moves."""

    survives: bool
    work: int
    peaks: Peaks
    aim_frame: int | None


class ArenaRunner:
    """An experiment within the arena's frames raises if the pattern breaks a limit there."""

    def __init__(self, arena: Arena, pattern: Pattern | None = None) -> None:
        self.arena, self._game = arena, ArenaGame(arena, pattern)
        self._course, self._start, self._run = (
            self._game.course,
            self._game.new_run(),
            self._game.run,
        )
        self._setup = self._start.flights[0].status.setup

    @property
    def pattern(self) -> Pattern:
        return self._game.compiled.patterns[0]

    @property
    def labels(self) -> tuple[str, ...]:
        return self._game.compiled.labels

    @property
    def peak_bullets(self) -> int:
        return self._idle.peaks.bullets

    @property
    def aim_frame(self) -> int | None:
        """It is the same for any inputs."""
        return self._idle.aim_frame

    @property
    def still_ship_survives(self) -> bool:
        return self._idle.survives

    def lasting(self, frames: int) -> "ArenaRunner":
        return ArenaRunner(replace(self.arena, frames=frames), *self._game.compiled.patterns)

    def corners(self) -> list[tuple[int, int]]:
        setup = self._setup
        return list(product((setup.min_x, setup.max_x), (setup.min_y, setup.max_y)))

    def fly(self, inputs: Inputs, radius_px: float | None = None) -> Any:
        """A Moment for each input. Hits do not stop it."""
        return self._fly(inputs, radius_px)[0]

    def follow(self, inputs: Inputs, corner: tuple[int, int] | None = None) -> Any:
        """The Sequel of a pattern, past the arena's frames. It never raises."""
        sequels, (course, run) = table(flights.Sequel), self._fresh()
        if corner:
            ship = run.flights[0].status.ship
            ship.x, ship.y = corner
        flights.follow(sequels, course, run, inputs, MAX_ARENA_FRAMES, MAX_RUN_WORK)
        return sequels[0]

    def slowest_shot(self) -> float:
        """The least speed at which a pattern fires, early on."""
        (course, run), least = self._fresh(), math.inf
        for _ in range(_EARLY_FRAMES):
            play_frame(course, run, 0, 0)
            if fired := run.pool.state["fired"][0]:
                least = min(least, float(run.pool.live["speed"][-fired:].min()))
        return least

    def culled(self, inputs: Inputs) -> int:
        """How many bullets passed the margin with script left."""
        self.fly(inputs)
        return int(self._run.flights[0].culled)

    def shots_after(self, inputs: Inputs) -> Any:
        self.fly(inputs)
        shots: Any = self._run.shots
        return shots[: self._run.flights[0].count].copy()

    def search(self, inputs: Inputs, radius_px: float, budget: int, number: int = 0) -> Attempt:
        """Start from some inputs, and rewrite them until they survive."""
        searches, inputs = table(rewinding.RewindSearch), inputs.copy()
        searches["key"] = stream_key(number, "rewinding", to_fixed(radius_px)) >> 1
        saves, budget = self._saves, budget + _SEARCH_RUNS * self._idle.work
        found = rewinding.search_inputs(searches, *self._fresh(radius_px), saves, inputs, budget)
        return Attempt(inputs if found else None, int(searches[0].furthest))

    def prove(
        self, cell_px: float, frames: int, budget: int, first_frame: int = 0
    ) -> Closing | None:
        """None proves nothing."""
        proofs, setup, cell = table(refuge.Proof), self._setup, to_fixed(cell_px)
        proofs["cell"], proofs["first_frame"] = cell, first_frame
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

    def difficulty(self) -> float:
        frames, idle = self.arena.frames, self._idle
        ships = difficulty.ship_count(idle.work, idle.peaks.bullets)
        saves, weights = new_saves(2 * ships, idle.peaks, 32), np.zeros(2 * ships)
        shares = np.zeros(-(-frames // difficulty.LEG_FRAMES))
        key, runs = stream_key(self.arena.seed, "blind") >> 1, (self._start, self._run)
        difficulty.fly_blind(self._course, *runs, saves, weights, shares, frames, key)
        return difficulty.figure(shares, idle.survives)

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

    @cached_property
    def _idle(self) -> _Idle:
        moments, work = self._fly(np.zeros(self.arena.frames, np.uint8), None)
        state = self._run.pool.state[0]
        used = (moments["bullets"].max(), state["scripts_used"], state["cells_used"])
        aim_frame = None if state["aim_frame"] == NEVER else int(state["aim_frame"])
        return _Idle(bool(moments["gap"].min() >= 0), work, Peaks(*map(int, used)), aim_frame)

    @cached_property
    def _saves(self) -> Saves:
        return rewinding.search_saves(self._idle.peaks)

    def _fly(self, inputs: Inputs, radius_px: float | None) -> tuple[Any, int]:
        moments = table(flights.Moment, len(inputs)).view(np.ndarray)
        work = flights.fly_inputs(*self._fresh(radius_px), inputs, moments, MAX_RUN_WORK)
        check(self._game.compiled, self._run.pool)
        if work > MAX_RUN_WORK:
            cause = (
                f"one run takes more than the limit of {MAX_RUN_WORK:,} bullets' moves and"
                " instructions; playtest fewer `frames=`"
            )
            raise InputError(cause, self.arena.name)
        return moments, work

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
