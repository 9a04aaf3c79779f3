"""Where episodes start: along the champion's own lap, and often just before its latest failures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.streams import stream_key, u64, uniforms
from pilotlab.race.sim.placing import BODY_DICE, TrafficPlan
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.sim.state import BODY, START, Table
from pilotlab.race.sim.variants import DICE
from pilotlab.race.train.job import Job
from pilotlab.race.train.rollout import Heats
from pilotlab.race.train.trial import Trial

_TROUBLE_SHARE = 0.5  # of the episodes, while there is trouble
_TROUBLES_KEPT = 12
# How long before a failure to start, as shares of an episode. Where the champion merely stopped,
# a start on the spot leaves the whole episode to reward those that drive on.
_CRASH_RUN_UPS = (0.4, 0.6)
_STALL_RUN_UPS = (0.0, 0.3)
_SCOUTING_SHARE = 0.7  # of the other episodes, until there has been a lap
_SCOUTING_SPEEDS = (0.07, 0.28)  # shares of the top speed
_LATER_SPEEDS = (-0.35, 0.35)  # after a lap; the half below zero start at rest
_EXIT_SECONDS = np.array([-1, 0, 1])  # from an episode's end
_LEVEL_SPEED = 1.0  # m²/s²; a car at its top speed gains none, and is no less on a straight
_BOXED_PACE = 0.6  # of the top speed


class Lessons(NamedTuple):
    """What the trials on one track have shown. Both tables are of START."""

    path: Table  # along the latest clean lap; before the first, of the latest trial
    troubles: Table  # oldest first
    lapped: bool


class TrackStarts(NamedTuple):
    """The starts that a track offers before any trial."""

    standing: Table  # one row
    stations: Table  # at rest
    top_speed_mps: float
    traffic: TrafficPlan

    def own_traffic(self) -> Table:
        """BODY: what a recording from the standing start meets."""
        return np.asarray(self.traffic.draw(self.standing, [self.traffic.traffic.seed])[0])

    def traffic_ahead(self, starts: Table, key: int, seconds: float) -> Table:
        """BODY (starts, bodies), all of which a drive of that length is likely to meet."""
        shape = len(starts), self.traffic.traffic.bodies, BODY_DICE
        dice = uniforms(key, math.prod(shape)).reshape(shape)
        return self.traffic.place(starts, dice, _BOXED_PACE * self.top_speed_mps * seconds)


def first_lessons(track_starts: TrackStarts) -> Lessons:
    return Lessons(track_starts.standing, np.zeros(0, START), lapped=False)


def learn(lessons: Lessons, trial: Trial, episode_s: float, end_on_exits: bool = False) -> Lessons:
    if trial.lap_ticks is not None and not trial.crashed:
        path = _before_exits(trial.path, trial.lap_ticks, episode_s) if end_on_exits else trial.path
        return Lessons(path, lessons.troubles[1:], lapped=True)
    shares = _CRASH_RUN_UPS if trial.crashed else _STALL_RUN_UPS
    run_ups = [max(len(trial.path) - 1 - round(share * episode_s), 0) for share in shares]
    troubles = np.concatenate([lessons.troubles, trial.path[run_ups]])[-_TROUBLES_KEPT:]
    path = lessons.path if lessons.lapped else trial.path[: run_ups[0] + 1]
    return Lessons(path, troubles, lessons.lapped)


def _before_exits(path: Table, lap_ticks: int, episode_s: float) -> Table:
    """The starts from which an episode ends while the car gains speed, and the standing start.

    One that ended on the way into a bend would reward the driver that is too fast to take it.
    """
    gaining = np.diff(path["vx"] * path["vx"] + path["vy"] * path["vy"]) > -_LEVEL_SPEED
    seconds = np.arange(len(path))
    around = seconds[:, None] + round(episode_s) + _EXIT_SECONDS
    is_exit = np.append(gaining, False).take(around, mode="clip").all(axis=1)
    unknown = (around[:, -1] >= len(gaining)) & (seconds * TICK_HZ < lap_ticks)
    return np.asarray(path[is_exit | unknown | (seconds == 0)])


def plan_heats(
    job: Job,
    track_starts: Sequence[TrackStarts],
    lessons: Sequence[Lessons],
    generation: int,
) -> Heats:
    """The tracks take turns, so that each gets its share even where there are more than groups.

    Each recent failure adds a turn, or the easy tracks would outvote what a hard one teaches.
    """
    config, seed = job.config, job.seed
    groups, episodes = config.groups, config.episodes
    shares = [
        1 + config.focus * (len(lesson.troubles) // len(_CRASH_RUN_UPS)) for lesson in lessons
    ]
    turns = np.array([t for turn in range(max(shares)) for t, n in enumerate(shares) if turn < n])
    tracks = np.sort(turns[(generation * groups + np.arange(groups)) % len(turns)])
    dice = uniforms(stream_key(seed, "starts", generation), 5 * groups * episodes)
    dice = dice.reshape(groups, episodes, 5)
    starts = np.zeros((groups, episodes), START)
    bodies = np.zeros((groups, episodes, config.traffic.bodies if config.traffic else 0), BODY)
    for track in np.unique(tracks):
        rows = tracks == track
        starts[rows] = _pick_starts(
            track_starts[track], lessons[track], config.scouting or 0, dice[rows]
        )
        if config.traffic:
            key = stream_key(seed, "traffic", config.traffic.seed, generation, int(track))
            ahead = track_starts[track].traffic_ahead(starts[rows].ravel(), key, config.episode_s)
            bodies[rows] = ahead.reshape(-1, *bodies.shape[1:])
    noise_keys = (dice[..., -1] * 2**53).astype(u64)
    cars = uniforms(stream_key(seed, "cars", generation), DICE * groups * episodes)
    variants = job.variants(cars.reshape(groups, episodes, DICE))
    return Heats(0, tracks, starts, noise_keys, variants, bodies, round(config.episode_s * TICK_HZ))


def _pick_starts(
    track_starts: TrackStarts, lessons: Lessons, scouting_share: float, dice: NDArray[np.float64]
) -> Table:
    troubled, scouting, place, pace, _ = np.moveaxis(dice, -1, 0)

    def pick(table: Table) -> Table:
        rows: NDArray[np.int64] = (place * len(table)).astype(np.int64)
        return table[rows]

    starts = pick(lessons.path)
    if len(track_starts.stations):
        slow, fast = _LATER_SPEEDS if lessons.lapped else _SCOUTING_SPEEDS
        speed = np.maximum(slow + (fast - slow) * pace, 0) * track_starts.top_speed_mps
        scouts, share = (
            pick(track_starts.stations),
            scouting_share if lessons.lapped else _SCOUTING_SHARE,
        )
        scouts["vx"], scouts["vy"] = speed * scouts["cos"], speed * scouts["sin"]
        starts = np.where(scouting < share, scouts, starts)
    if len(lessons.troubles):
        starts = np.where(troubled < _TROUBLE_SHARE, pick(lessons.troubles), starts)
    return starts
