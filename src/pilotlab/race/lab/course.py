"""What the Gymnasium environments share: their settings and their cars."""

from collections.abc import Mapping, Sequence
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
from pilotlab.kernel.float32 import f32
from pilotlab.kernel.streams import u64
from pilotlab.race.lab.env_spaces import with_scan
from pilotlab.race.record.logs import as_saved
from pilotlab.race.sim import remote
from pilotlab.race.sim.car import Car, choose_car
from pilotlab.race.sim.drive import drive_noise_key
from pilotlab.race.sim.layout import Layout, Sensor
from pilotlab.race.sim.model import build_model, new_fleet
from pilotlab.race.sim.policy import Policy, load_policy
from pilotlab.race.sim.rules import STATUSES, TICK_HZ, Control, Limits, Rewards
from pilotlab.race.sim.starts import standing_start, station_starts
from pilotlab.race.sim.state import LANES, ROW, Model, Table
from pilotlab.race.track.load import load_track
from pilotlab.race.track.model import Track
from pilotlab.race.train.founder import default_car, pedal_layout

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


class Episode(NamedTuple):
    start: int  # a row of `Course.starts`
    noise_seed: int


class Course:
    """A track, and all that stays the same from one episode on it to the next."""

    def __init__(self, track: Track, car: Car, layout: Layout, settings: Settings) -> None:
        self.track, self.car, self.layout = track, car, layout
        self.rewards = convert(as_plain(settings.rewards or {}), Rewards, "rewards")
        self.limits = Limits(_limit(settings.laps, "laps"), _limit(settings.contacts, "contacts"))
        self.random_start = settings.random_start

    @cached_property
    def model(self) -> Model:
        return build_model(self.track, self.car, self.layout, self.rewards, self.limits)

    @cached_property
    def starts(self) -> Table:
        find = station_starts if self.random_start else standing_start
        starts = find(self.track, self.car, self.model.road)
        if not len(starts):
            raise InputError(f"has no room for the car '{self.car.name}'", self.track.name)
        return starts

    def draw_episode(self, rng: np.random.Generator) -> Episode:
        seed = int(rng.bit_generator.random_raw()) >> 11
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
    car = as_saved(choose_car(tracks[0], wanted))
    changes = {
        "sensors": settings.sensors,
        "outputs": settings.controls,
        "decision_interval": settings.ticks_per_step,
        "hidden_layers": (),
    }
    fields = msgspec.structs.asdict(policy.layout if policy else pedal_layout(car))
    fields |= {key: value for key, value in changes.items() if value is not None}
    layout = convert(as_plain(fields), Layout, "sensors, controls or ticks_per_step")
    if settings.beams is not None:
        sensors = with_scan(layout.sensors, car, settings.beams)
        layout = msgspec.structs.replace(layout, sensors=sensors)
    return [Course(track, car, layout, settings) for track in tracks]


class Cars:
    """Cars on one course. `inputs` and `reports` have a row for each, and are written in place."""

    def __init__(self, course: Course, inputs: NDArray[f32], reports: Table) -> None:
        self.course, self.inputs, self.reports = course, inputs, reports
        blocks = -(-len(inputs) // LANES)
        self.fleet = new_fleet(course.model.brain, blocks, np.zeros((1, 0), ROW))
        self._clock = 0

    def restart(self, numbers: NDArray[np.int64], episodes: Sequence[Episode]) -> None:
        course = self.course
        starts = course.starts[[episode.start for episode in episodes]]
        keys = np.zeros(len(episodes), u64)
        if course.car.sensor_noise or course.car.lidar:
            keys[:] = [drive_noise_key(episode.noise_seed) for episode in episodes]
        remote.restart(course.model, self.fleet, numbers, starts, keys)
        if len(numbers) == len(self.inputs):
            self._clock = 0

    def act(self, actions: NDArray[f32]) -> None:
        model = self.course.model
        remote.act(
            model, self.fleet, actions, self._clock, model.brain.decision_interval, self.reports
        )
        self._clock += self.course.layout.decision_interval

    def observe(self) -> None:
        remote.observe(self.course.model, self.fleet, self.inputs, self.reports)


def infos(reports: Table, origins: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
    """Named as a recording's columns. `origins` is each car's track's."""
    vx, vy = reports["vx"].astype(float), reports["vy"].astype(float)
    return {
        "tick": reports["ticks"].astype(int),
        "x_m": origins[:, 0] + reports["x"],
        "y_m": origins[:, 1] + reports["y"],
        "heading_rad": np.arctan2(reports["sin"], reports["cos"]).astype(float),
        "speed_mps": np.sqrt(vx * vx + vy * vy),
        "progress_m": reports["progress"].astype(float),
        "contacts": reports["contacts"].astype(int),
        "laps": reports["laps"].astype(int),
        "last_lap_s": reports["last_lap_ticks"] / TICK_HZ,
        "status": _STATUS_NAMES[reports["status"]],
    }


def _limit(count: int | None, name: str) -> int | None:
    if count is not None and not (1 <= count < 2**31 and count == int(count)):
        raise InputError("must be a whole number from 1 up, or None for no limit", place=name)
    return count and int(count)
