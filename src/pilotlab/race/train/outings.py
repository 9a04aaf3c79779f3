"""Practice drives: many cars with one driver, whose commands are shaken, noted step by step."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.bound import bind
from pilotlab.kernel.float32 import f32
from pilotlab.kernel.streams import stream_key, u64, uniforms
from pilotlab.race.sim import remote
from pilotlab.race.sim.model import new_fleet, put_bodies
from pilotlab.race.sim.placing import BODY_DICE
from pilotlab.race.sim.rules import ACTIVE, FINISHED, TICK_HZ
from pilotlab.race.sim.state import LANES, NO_POINT, ROW, Fleet, Model, Table
from pilotlab.race.sim.variants import DICE, with_variant
from pilotlab.race.train.coach import Coach
from pilotlab.race.train.curriculum import TrackStarts
from pilotlab.race.train.job import Job
from pilotlab.race.train.learner import Array

# Numbers that only the critic is told, and whether each changes its sign in a mirror.
SIDED_HINTS = (False, False, False, False, True, False, True, False, True, False)
HINTS = len(SIDED_HINTS)
# In ticks, for a model car or not. Shaking each tick's command anew would cancel out.
_SHORTEST_HOLDS = {True: 2, False: 5}
_START_SPEEDS = (-0.2, 0.5)  # shares of a wide bend's speed; those below zero start at rest
_BEND_LENGTHS = 12  # of the car: that bend's radius
_STOPPED_SHARE = 0.04  # of that speed
_FASTEST_START = 0.75  # on an empty road, where the coach's speed there is the measure
_PULLING_AWAY_S = 2
_FARTHEST_GAP = 2.5  # times the widest of a drive's own
_ONE_KIND_SHARE = 0.4  # of the cars meet only opponents, and as many only boxes
_NEAR_LENGTHS = 3.5  # of the car; a hint about a body fades beyond this
_RETRIES = 12  # of a block's cars, at most; the episodes that teach most are rare
_RETRIED = 0.85  # the chance of that, so that a hopeless one is dropped in the end
_BELOW_ONE = 1 - 2**-24
_BOLDNESS = 1.25  # on an opponent's speed in bends, where a pass most often goes wrong
_TURNED_BACK_LENGTHS = 1.5  # of the car, behind the farthest point reached
_REWARD, _PROGRESS = map(remote.MEASURES.index, ("reward", "progress_m"))


class Outing(NamedTuple):
    """The last two axes are steps and cars. The first four have a step more, for the end."""

    seen: Array  # a row of ones, the driver's inputs, and the hints
    rewards: Array  # so far
    going: NDArray[np.bool_]
    finished: NDArray[np.bool_]  # an open road
    means: Array  # the network's outputs
    shakes: Array  # what was added to them, in standard deviations
    advice: Array  # the coach's commands
    holds: NDArray[np.int64]  # (cars): the ticks of a step
    ticks: int


def _with_bolder_opponents(model: Model) -> Model:
    points = model.paths.points.copy()
    points["per_tick"] *= _BOLDNESS
    return model._replace(paths=model.paths._replace(points=points))


class Outings:
    def __init__(self, job: Job, models: Sequence[Model], starts: Sequence[TrackStarts]) -> None:
        self._job, self._models, self._starts = job, list(models), starts
        self._blocks = job.config.practice.cars // LANES
        self._bodies = starts[0].traffic.traffic.bodies
        car = job.founder.car
        self._sure_mps = min(
            car.top_speed_mps, math.sqrt(_BEND_LENGTHS * car.length_m * car.grip_mps2)
        )
        self._coach = Coach([model.road for model in models], car)
        self._episode_s = job.config.practice.episode_s or 0
        self.retry_shape = max(len(models), self._blocks), _RETRIES, 4 + self._bodies * BODY_DICE
        if not starts[0].traffic.traffic.replays:
            self._models = [_with_bolder_opponents(model) for model in models]

    def drive(
        self, think: Callable[[Array], Array], spread: Array, generation: int, retries: Array
    ) -> Outing:
        """`retries` holds the dice of episodes that failed, or zeros, and is brought up to date."""
        job, blocks, cars = self._job, self._blocks, self._blocks * LANES
        layout, key = job.founder.layout, stream_key(job.seed, "practice", generation)
        variants = job.variants(uniforms(key, blocks * DICE).reshape(blocks, DICE))
        holds = (
            max(_SHORTEST_HOLDS[job.founder.car.is_model], layout.decision_interval)
            + np.arange(blocks) % 2
        )
        steps = math.ceil(self._episode_s * TICK_HZ / holds.max())
        fleet = new_fleet(self._models[0].brain, blocks, np.zeros((blocks, 0), ROW), self._bodies)
        inputs, outputs = len(layout.sensors), len(layout.outputs)
        report, commands = remote.new_report(cars, inputs), np.zeros((cars, outputs), f32)
        shelves = self._shelves(generation, retries)
        tracks = shelves % len(self._models)
        cast = uniforms(stream_key(key, "episodes"), cars * retries.shape[2])
        cast = cast.astype(f32).clip(0, _BELOW_ONE).reshape(blocks, LANES, -1)
        again = retries[shelves].any(axis=2, keepdims=True) & (cast[:, :_RETRIES, 2:3] < _RETRIED)
        cast[:, :_RETRIES] = np.where(again, retries[shelves], cast[:, :_RETRIES])
        looks, acts = [], []
        for block, track in enumerate(tracks.tolist()):
            model = with_variant(self._models[track], variants[block])
            own, first = Fleet(*(table[block : block + 1] for table in fleet)), block * LANES
            self._line_up(model, own, track, cast[block].astype(float))
            looks.append(bind(remote.observe, model, own, report, first, (0.0, 0.0), 0, LANES))
            acts.append(bind(remote.act, model, own, commands[first : first + LANES], rest=(0, 0)))

        seen = np.ones((1 + inputs + HINTS, steps + 1, cars), f32)
        rewards, status = np.zeros((steps + 1, cars), f32), np.zeros((steps + 1, cars), int)
        progress = np.zeros_like(rewards)
        means = np.zeros((outputs, steps, cars), f32)
        dice = uniforms(stream_key(key, "shakes"), 3 * means.size).reshape(3, *means.shape)
        shakes = (2 * (dice[0] + dice[1] + dice[2]) - 3).astype(f32)  # nearly normal
        motion = np.zeros((6, steps + 1, blocks, 1, LANES), f32)
        traffic = np.zeros((5, steps + 1, blocks, self._bodies, LANES), f32)
        sources = [fleet.cars[name][:, None] for name in ("x", "y", "vx", "vy", "cos", "sin")]
        sources += [fleet.bodies[name] for name in ("x", "y", "vx", "vy", "present")]
        for step in range(steps + 1):
            for look in looks:
                look()
            seen[1 : 1 + inputs, step] = report.inputs.T
            rewards[step], status[step] = report.measures[_REWARD], report.counts[0]
            progress[step] = report.measures[_PROGRESS]
            for notes, source in zip((*motion, *traffic), sources, strict=True):
                notes[step] = source
            if step < steps:
                means[:, step] = think(np.ascontiguousarray(seen[: 1 + inputs, step]))
                commands[:] = (means[:, step] + spread * shakes[:, step]).T
                for act, hold in zip(acts, holds.tolist(), strict=True):
                    act(step * hold, hold)

        distances = progress.reshape(motion[0].shape) + fleet.cars["start_distance"][:, None]
        advice, hints = np.zeros_like(means), self._car_hints(motion, variants, holds)
        if self._bodies:
            hints += self._body_hints(motion, traffic)
        if job.config.practice.coaching or not self._bodies:
            coached, view = self._coach.advise(tracks, distances, motion)
            for row, control in zip(advice, layout.outputs, strict=True):
                row[:] = coached[control].reshape(-1, cars)[:-1] if control in coached else 0
            cap = 4 * (1 - variants["top_speed"] / job.founder.car.top_speed_mps)
            hints += [] if self._bodies else [*view, cap[:, None, None]]
        for row, hint in zip(seen[-HINTS:], hints, strict=True):
            row.reshape(-1, blocks, 1, LANES)[:] = hint
        holds = np.repeat(holds, LANES)
        stuck = self._is_stuck(motion.reshape(6, -1, cars), progress, holds)
        going = np.logical_and.accumulate((status == ACTIVE) & ~stuck)
        failed = (~going[-1] & (status[-1] != FINISHED)).reshape(blocks, LANES, 1)
        for shelf, own_cast, own_failed in zip(shelves, cast, failed, strict=True):
            latest = own_failed[:, 0].argsort(kind="stable")[-_RETRIES:]
            retries[shelf] = (own_cast * own_failed)[latest]
        ticks = int(fleet.cars["ticks"].sum())
        return Outing(seen, rewards, going, status == FINISHED, means, shakes, advice, holds, ticks)

    def _is_stuck(
        self, motion: Array, progress: Array, holds: NDArray[np.int64]
    ) -> NDArray[np.bool_]:
        """Stopped, or on an empty road turned back."""
        # Or waiting behind a box for the episode's end would be safer than passing it.
        _, _, vx, vy, cos, sin = motion
        stuck: NDArray[np.bool_] = vx * cos + vy * sin < _STOPPED_SHARE * self._sure_mps
        stuck &= np.arange(len(stuck))[:, None] * holds > _PULLING_AWAY_S * TICK_HZ
        if not self._bodies:
            lost_m = np.maximum.accumulate(progress) - progress
            stuck |= lost_m > _TURNED_BACK_LENGTHS * self._job.founder.car.length_m
        return stuck

    def _shelves(self, generation: int, retries: Array) -> NDArray[np.intp]:
        """Of `retries`, one for each block. With few tracks, each has several.

        Among many, the easy tracks would outvote what a hard one teaches, unless there is a focus.
        """
        count, focus = len(self._models), self._job.config.practice.focus
        if not focus or count <= self._blocks:
            turns = generation * self._blocks + np.arange(self._blocks)
            return turns % (len(retries) // count * count)
        shares = np.cumsum(1 + focus * retries.any(axis=2).sum(axis=1))
        dice = uniforms(stream_key(self._job.seed, "shelves", generation), self._blocks)
        return np.asarray(np.searchsorted(shares, dice * shares[-1], "right"))

    def _line_up(self, model: Model, fleet: Fleet, track: int, dice: Table) -> None:
        """Each car of the block has its own start and its own traffic."""
        (place, pace, noise, kind), offered = dice[:, :4].T, self._starts[track]
        stations = offered.stations if len(offered.stations) else offered.standing
        starts, (slow, fast) = stations[(place * len(stations)).astype(int)], _START_SPEEDS
        unit: Any = self._sure_mps
        if not self._bodies:
            fast, unit = _FASTEST_START, self._coach.middles[track].speeds[starts["station"]]
        speed = np.maximum(slow + (fast - slow) * pace, 0) * unit
        starts["vx"], starts["vy"] = speed * starts["cos"], speed * starts["sin"]
        remote.restart(model, fleet, np.arange(LANES), starts, (noise * 2**53).astype(u64))

        dice, traffic = dice[:, 4:].reshape(LANES, -1, BODY_DICE), offered.traffic.traffic
        gaps = dice[:, : traffic.opponents, 0]
        gaps *= _FARTHEST_GAP * gaps  # most are near, and some are met at full speed
        reach_m = offered.top_speed_mps * self._episode_s
        bodies = offered.traffic.place(starts, dice, reach_m)
        if traffic.opponents and traffic.obstacles:
            is_box = np.arange(traffic.bodies) >= traffic.opponents
            absent = np.where(is_box, kind[:, None], 1 - kind[:, None]) < _ONE_KIND_SHARE
            bodies["present"][absent], bodies["point"][absent] = 0, NO_POINT
        put_bodies(fleet, np.arange(LANES), bodies)

    def _car_hints(self, motion: Array, variants: Table, holds: NDArray[np.int64]) -> list[Table]:
        """Its variant and its slide."""
        car, (_, _, vx, vy, cos, sin) = self._job.founder.car, motion
        hints = [
            (variants["half_width"] / car.width_m - 0.5) * 8,
            (variants["delay"] + variants["steering_lag"] - car.command_delay_ticks) / 2 - 1,
            3 * car.grip_mps2 / variants["grip"] - 2,
            holds - holds.min(),
        ]
        slide = 2 * (vy * cos - vx * sin) / (car.top_speed_mps / 4)
        return [*(hint[:, None, None] for hint in hints), slide]

    def _body_hints(self, motion: Array, traffic: Array) -> list[Table]:
        """The place and speed of the nearest."""
        car, (x, y, _, _, cos, sin), hints = self._job.founder.car, motion, []
        near_m, pace_mps = _NEAR_LENGTHS * car.length_m, car.top_speed_mps / 4
        dx, dy = (traffic[0] - x) / near_m, (traffic[1] - y) / near_m
        nearness = traffic[4] / (1 + dx * dx + dy * dy)
        nearest = nearness.argmax(axis=2, keepdims=True)
        dx, dy, body_vx, body_vy, nearness = (
            np.take_along_axis(each, nearest, axis=2) for each in (dx, dy, *traffic[2:4], nearness)
        )
        for x, y in ((3 * dx, 3 * dy), (body_vx / pace_mps, body_vy / pace_mps)):
            hints += [(x * cos + y * sin) * nearness, (y * cos - x * sin) * nearness]
        return [*hints, 2 * nearness]
