"""What the Gymnasium environments share: their settings and their cars."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.core.plain import as_plain
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.kernel.bound import bind
from pilotlab.kernel.float32 import f32
from pilotlab.kernel.streams import u64
from pilotlab.race.lab.env_spaces import with_scan
from pilotlab.race.record.logs import as_saved
from pilotlab.race.record.replays import ReplayOption, choose_traffic
from pilotlab.race.sim import remote
from pilotlab.race.sim.car import Car, choose_car
from pilotlab.race.sim.drive import drive_noise_key
from pilotlab.race.sim.layout import Layout, Sensor
from pilotlab.race.sim.model import build_model, new_fleet, put_bodies, smoothed
from pilotlab.race.sim.placing import TrafficPlan
from pilotlab.race.sim.policy import Policy, load_policy
from pilotlab.race.sim.rules import MEETINGS, STATUSES, Control, Limits, Rewards
from pilotlab.race.sim.starts import standing_start, station_starts
from pilotlab.race.sim.state import LANES, ROW, Model, Table
from pilotlab.race.sim.traffic import Traffic
from pilotlab.race.track.load import load_track
from pilotlab.race.track.model import Track
from pilotlab.race.train.founder import default_car, pedal_layout

REWARD, STATUS = remote.MEASURES.index("reward"), remote.COUNTS.index("status")  # rows
_STATUS_NAMES = np.array(STATUSES, object)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The keyword arguments of both environments. None takes the policy's, or the default."""

    track: Track | StrPath | Sequence[Track | StrPath] = "meadow"
    car: Car | StrPath | None = None
    like: Policy | StrPath | None = None  # a policy whose car, sensors and controls to take
    sensors: Sequence[Sensor | Mapping[str, Any]] | None = None
    beams: int | None = None  # a full scan, in place of the sensors' rays
    controls: Sequence[Control] | None = None
    ticks_per_step: int | None = None
    rewards: Rewards | Mapping[str, float] | None = None
    laps: int | None = 1
    contacts: int | None = None
    random_start: bool = False
    obstacles: int = 0
    opponents: int = 0
    replay: ReplayOption = None


class Episode(NamedTuple):
    start: int  # a row of `Course.starts`
    seed: int  # of the sensor noise and the traffic


class Course:
    """A track, and all that stays the same from one episode on it to the next."""

    def __init__(
        self, track: Track, car: Car, layout: Layout, traffic: Traffic, settings: Settings
    ) -> None:
        self.track, self.car, self.layout, self.traffic = track, car, layout, traffic
        self.rewards = convert(as_plain(settings.rewards or {}), Rewards, "rewards")
        self.limits = Limits(_limit(settings.laps, "laps"), _limit(settings.contacts, "contacts"))
        self.random_start = settings.random_start

    @cached_property
    def model(self) -> Model:
        return self._empty_model._replace(paths=self.plan.paths)

    @cached_property
    def plan(self) -> TrafficPlan:
        return TrafficPlan(self.track, self.car, self.traffic, self._empty_model.road)

    @cached_property
    def _empty_model(self) -> Model:
        return build_model(self.track, self.car, self.layout, self.rewards, self.limits)

    @cached_property
    def starts(self) -> Table:
        find = station_starts if self.random_start else standing_start
        starts = find(self.track, self.car, self.model.road)
        if not len(starts):
            raise InputError(f"has no room for the car '{self.car.name}'", self.track.name)
        return starts

    def draw_episode(self, bits: np.random.BitGenerator) -> Episode:
        seed = int(bits.random_raw()) >> 11
        return Episode(seed % len(self.starts), seed)


def open_courses(settings: Settings) -> list[Course]:
    given = settings.track
    names = [given] if isinstance(given, Track | str | PathLike) else given
    if not names:
        raise InputError("needs at least one track", place="track")
    tracks = [name if isinstance(name, Track) else load_track(name) for name in names]
    like = settings.like
    policy = like if like is None or isinstance(like, Policy) else load_policy(like)
    wanted = settings.car or (policy.car if policy else default_car(tracks))
    car = choose_car(tracks[0], wanted)
    # An agent's recording has no layout to hold that smoothing, so its car does.
    car = as_saved(smoothed(car, policy.layout) if policy else car)
    changes = {
        "sensors": settings.sensors,
        "outputs": settings.controls,
        "decision_interval": settings.ticks_per_step,
        "hidden_layers": (),
        "steering_smoothing_s": 0.0,
    }
    fields = msgspec.structs.asdict(policy.layout if policy else pedal_layout(car))
    fields |= {key: value for key, value in changes.items() if value is not None}
    layout = convert(as_plain(fields), Layout, "sensors, controls or ticks_per_step")
    if settings.beams is not None:
        sensors = with_scan(layout.sensors, car, settings.beams)
        layout = msgspec.structs.replace(layout, sensors=sensors)
    traffic = choose_traffic(settings.obstacles, settings.opponents, settings.replay)
    return [Course(track, car, layout, traffic, settings) for track in tracks]


class Cars:
    """Cars on one course. They write their `rows` of the `report` in place."""

    def __init__(self, course: Course, report: remote.Report, rows: range) -> None:
        self.course, self.report, self.rows = course, report, rows
        blocks, no_weights = -(-len(rows) // LANES), np.zeros((1, 0), ROW)
        fleet = new_fleet(course.model.brain, blocks, no_weights, course.traffic.bodies)
        self.fleet = fleet._replace(units=fleet.units[:1].copy(), hits=fleet.hits[:1].copy())
        self._clock = 0

    def __getstate__(self) -> dict[str, Any]:
        """A copy binds the kernels to its own arrays."""
        return {key: value for key, value in vars(self).items() if key not in ("_act", "_observe")}

    def restart(self, numbers: NDArray[np.int64], episodes: Sequence[Episode]) -> None:
        course, seeds = self.course, [episode.seed for episode in episodes]
        starts = course.starts[[episode.start for episode in episodes]]
        keys = np.zeros(len(episodes), u64)
        if course.car.sensor_noise or course.car.lidar:
            keys[:] = [drive_noise_key(seed) for seed in seeds]
        remote.restart(course.model, self.fleet, numbers, starts, keys)
        if course.traffic:
            put_bodies(self.fleet, numbers, course.plan.draw(starts, seeds))
        if len(numbers) == len(self.rows):
            self._clock = 0
            self.observe()
        else:
            for number in numbers.tolist():
                self.observe(number)

    def act(self, actions: NDArray[f32]) -> None:
        """`actions` has been through `checked_actions`, since the kernel checks nothing."""
        ticks = self.course.layout.decision_interval
        self._act(actions, self._clock, ticks)
        self._clock += ticks

    def observe(self, number: int | None = None) -> None:
        """One car, or all."""
        self._observe(*((0, len(self.rows)) if number is None else (number, number + 1)))

    @cached_property
    def _act(self) -> Callable[[NDArray[f32], int, int], None]:
        return bind(remote.act, self.course.model, self.fleet, rest=(np.zeros((1, 1), f32), 0, 0))

    @cached_property
    def _observe(self) -> Callable[[int, int], None]:
        x, y = self.course.track.origin
        place = self.report, self.rows.start, (float(x), float(y))
        return bind(remote.observe, self.course.model, self.fleet, *place, rest=(0, 0))


def infos(report: remote.Report) -> dict[str, NDArray[Any]]:
    """New arrays, named as a recording's columns."""
    x_m, y_m, speed_mps, progress_m, last_lap_s = report.measures[:REWARD].copy()
    status, tick, contacts, laps, *meetings = report.counts.copy()
    return {
        "tick": tick,
        "x_m": x_m,
        "y_m": y_m,
        "heading_rad": np.arctan2(*report.measures[-2:].astype(f32)).astype(float),
        "speed_mps": speed_mps,
        "progress_m": progress_m,
        "contacts": contacts,
        "laps": laps,
        "last_lap_s": last_lap_s,
        "status": _STATUS_NAMES.take(status),
        **dict(zip(MEETINGS, meetings, strict=False)),
    }


def _limit(count: int | None, name: str) -> int | None:
    if count is not None and not (1 <= count < 2**31 and count == int(count)):
        raise InputError("must be a whole number from 1 up, or None for no limit", place=name)
    return count and int(count)
