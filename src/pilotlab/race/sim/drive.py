"""One car driven on the CPU a few ticks at a time, and read-outs of the kernels' own memory."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.kernel.bound import bind
from pilotlab.kernel.streams import stream_key, u64
from pilotlab.race.sim import cpu, remote
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.layout import RAY, Layout
from pilotlab.race.sim.model import build_model, new_fleet, shared_bodies
from pilotlab.race.sim.network import lone_weights
from pilotlab.race.sim.placing import TrafficPlan
from pilotlab.race.sim.policy import Policy, load_policy
from pilotlab.race.sim.rules import ACTIVE, CONTROLS, SPEED, STATUSES, Limits, Rewards, Status
from pilotlab.race.sim.sensors import ray_ends
from pilotlab.race.sim.starts import standing_start, station_starts
from pilotlab.race.sim.state import BODY, ROW, STATE, TRAFFIC_STATE, Fleet, Model, StartRow, Table
from pilotlab.race.sim.traffic import Traffic
from pilotlab.race.track.load import load_track
from pilotlab.race.track.model import Track

NO_BODIES: Table = np.zeros(0, BODY)


class Decision(NamedTuple):
    """The cache of the latest inference, in the track's own frame."""

    tick: int  # of the state that it saw; it first drove tick + 1
    sensor_x_m: float
    sensor_y_m: float
    sensor_cos: float
    sensor_sin: float
    inputs: list[float]  # in the sensors' order: scaled, with noise
    hidden: list[list[float]]
    outputs: list[float]
    ray_hits: list[tuple[float, float, float]]  # each ray's distance, x and y, without noise


class Commands(NamedTuple):
    """What drove the latest tick, in the order of the layout's `controls`."""

    raw: list[float]  # as commanded, `delay` ticks earlier; before the first arrives, defaults
    applied: list[float]


class BodyState(NamedTuple):
    """A box or an opponent after the latest tick, in the track's own frame."""

    kind: Literal["opponent", "obstacle"]
    x_m: float
    y_m: float
    cos: float
    sin: float
    length_m: float
    width_m: float
    vx_mps: float
    vy_mps: float
    piece: int
    present: bool  # an opponent leaves the road where its path ends


class Gauges:
    """Reads the first car of a fleet."""

    def __init__(self, model: Model, fleet: Fleet) -> None:
        self.model, self.fleet = model, fleet
        self._car = {name: fleet.cars[name][0] for name in fleet.cars.dtype.names or ()}
        self.lap_ticks: list[int] = []

    def note_lap(self) -> None:
        """To be called at least once a lap."""
        if self["laps"] > len(self.lap_ticks):
            self.lap_ticks.append(self["last_lap_ticks"])

    def __getitem__(self, field: str) -> Any:
        """A field of `TRAFFIC_STATE`, as a Python number."""
        return self._car[field].item(0)

    @property
    def tick(self) -> int:
        return int(self["ticks"])

    @property
    def active(self) -> bool:
        return bool(self["status"] == ACTIVE)

    @property
    def status(self) -> Status:
        return STATUSES[int(self["status"])]

    def state_hash(self) -> str:
        kind = TRAFFIC_STATE if self.fleet.bodies.size else STATE
        state = np.array([tuple(self[name] for name in kind.names or ())], kind)
        places = np.array([body[1:5] for body in self.bodies()], np.float32)
        return hashlib.sha256(state.tobytes() + places.tobytes()).hexdigest()

    def bodies(self) -> list[BodyState]:
        """The opponents, and then the boxes."""
        return [
            BodyState(
                "opponent" if body["cruise"][0] else "obstacle",
                *(body[name].item(0) for name in ("x", "y", "cos", "sin")),
                *(2 * body[name].item(0) for name in ("half_length", "half_width")),
                *(body[name].item(0) for name in ("vx", "vy", "rear_piece")),
                bool(body["present"][0]),
            )  # type: ignore[call-arg]
            for body in self.fleet.bodies[0]
        ]

    def decision(self) -> Decision | None:
        """None after a reset, until the first tick."""
        if self["decision_tick"] < 0:
            return None
        brain = self.model.brain
        units = self.fleet.units["value"][0, :, 0]
        layers = [part.tolist() for part in np.split(units, np.cumsum(brain.widths)[:-1])]
        hits = self.fleet.hits[0][brain.sensors["kind"] == RAY]
        ends = hits["distance"], *ray_ends(self._car["sensor_x"], self._car["sensor_y"], hits)
        return Decision(
            self["decision_tick"],
            self["sensor_x"],
            self["sensor_y"],
            self["sensor_cos"],
            self["sensor_sin"],
            inputs=layers[0],
            hidden=layers[1:-1],
            outputs=layers[-1],
            ray_hits=list(zip(*(each[:, 0].tolist() for each in ends), strict=True)),
        )

    def commands(self) -> Commands:
        """Only meaningful after the first tick."""
        ring = self.fleet.commands["value"][0, :, 0].reshape(-1, len(CONTROLS))
        count = len(CONTROLS) - (self.model.brain.channels["unit"][SPEED] < 0)
        applied = [self[name] for name in CONTROLS[:count]]
        return Commands(ring[self.tick % len(ring), :count].tolist(), applied)


class Drive(Gauges):
    """A car to step by hand. `drive["x"]`, `drive["progress"]` and so on read its state.

    Its positions are metres from the track's `origin`.
    """

    def __init__(
        self,
        model: Model,
        genome: NDArray[np.float32],
        start: StartRow,
        noise_key: int = 0,
        bodies: Table = NO_BODIES,
    ) -> None:
        weights = lone_weights(model.brain.widths, genome)
        super().__init__(model, new_fleet(model.brain, 1, weights, len(bodies)))
        self._start, self._noise_key, self._bodies = start, u64(noise_key), shared_bodies(bodies)
        self.reset()

    @cached_property
    def _drive(self) -> Callable[[NDArray[np.int64], cpu.Words], int]:
        """Binding takes as long as a lap, and training's drives do without it."""
        words, rest = cpu.first_block_words(self.fleet), (np.zeros(1, np.int64), cpu.NO_COPIES)
        return bind(cpu.drive_to_stops, self.model, self.fleet, words, rest=rest)

    def __repr__(self) -> str:
        return f"<Drive: {self.status} at tick {self.tick:,}, {self['progress']:,.1f} m along>"

    def reset(self) -> None:
        cpu.reset(self.model, self.fleet, 0, self._start, self._noise_key)
        self.fleet.bodies[0] = self._bodies
        self.lap_ticks = []

    def advance(self, ticks: int) -> None:
        """Let the policy drive for so many ticks, of 60 a second, or until the car retires."""
        self.stop_at([self.tick + ticks])

    def stop_at(self, ticks: Sequence[int], copies: cpu.Words = cpu.NO_COPIES) -> None:
        """Drive to each tick in turn. `copies` gets a row of its `first_block_words` there."""
        stops, done = np.array(ticks, np.int64), 0
        while done < len(stops):
            done += self._drive(stops[done:], copies[done:])
            self.note_lap()


class AgentDrive(Gauges):
    """A car without a network, which an outside agent commands."""

    def __init__(
        self, model: Model, start: StartRow, noise_key: int, bodies: Table = NO_BODIES
    ) -> None:
        super().__init__(model, new_fleet(model.brain, 1, np.zeros((1, 1), ROW), len(bodies)))
        self.fleet.bodies[0] = shared_bodies(bodies)
        self._held = np.zeros((1, model.brain.widths[-1]), np.float32)
        report = remote.new_report(1, len(model.brain.sensors))
        self._observe = bind(remote.observe, model, self.fleet, report, 0, (0.0, 0.0), 0, 1)
        self._act = bind(remote.act, model, self.fleet, self._held, rest=(0, 0))
        cpu.reset(model, self.fleet, 0, start, u64(noise_key))

    def command(self, outputs: Sequence[float], ticks: int) -> None:
        """Drive on, and answer each decision that falls due with these outputs."""
        end, interval = self.tick + ticks, self.model.brain.decision_interval
        while self.active and self.tick < end:
            if self.tick % interval == 0:
                self._observe()
                self._held[0] = outputs
            span = min(end - self.tick, interval - self.tick % interval, cpu.LAP_POLL_TICKS)
            self._act(self.tick, span)
            self.note_lap()


def start_drive(
    track: Track | StrPath,
    policy: Policy | StrPath,
    limits: Limits | None = None,
    rewards: Rewards | None = None,
    station: int | None = None,
    traffic: Traffic | None = None,
) -> Drive:
    """Put a policy's car at the track's start, or at rest on a station, to `advance` by hand."""
    policy, track = load_policy(policy), load_track(track)
    model, start, noise_key = line_up(track, policy.car, policy.layout, limits, rewards, station)
    model, bodies = join_traffic(model, start, track, policy.car, traffic)
    return Drive(model, policy.genome(), start, noise_key, bodies)


def line_up(
    track: Track,
    car: Car,
    layout: Layout,
    limits: Limits | None,
    rewards: Rewards | None,
    station: int | None,
) -> tuple[Model, StartRow, int]:
    """The model, the start and the noise key of a fresh drive."""
    model = build_model(track, car, layout, rewards or Rewards(), limits or Limits())
    if station is None:
        starts = standing_start(track, car, model.road)
    else:
        starts = station_starts(track, car, model.road)
        starts = starts[starts["station"] == station]
        if not len(starts):
            raise InputError(f"has no station {station} with room for the car", track.name)
    return model, starts[0], drive_noise_key(car.noise_seed)


def join_traffic(
    model: Model, start: StartRow, track: Track, car: Car, traffic: Traffic | None
) -> tuple[Model, Table]:
    """The model with the traffic's paths, and a BODY for each box and opponent."""
    if not traffic:
        return model, NO_BODIES
    plan = TrafficPlan(track, car, convert(msgspec.to_builtins(traffic), Traffic), model.road)
    return model._replace(paths=plan.paths), plan.draw(np.array([start]), [traffic.seed])[0]


def drive_noise_key(noise_seed: int) -> int:
    return stream_key(noise_seed, "sensor noise")
