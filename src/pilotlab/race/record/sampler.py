"""Read a running drive into samples. Nothing here writes to the simulation."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise, repeat
from operator import attrgetter
from struct import iter_unpack
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.exact_arrays import Floats, atan2, hypot
from pilotlab.race.record.samples import (
    CarState,
    Controls,
    Decision,
    RayHits,
    RewardTotals,
    Sample,
    Summary,
    TrafficBody,
    TrafficState,
)
from pilotlab.race.sim.cpu import Words, first_block_words
from pilotlab.race.sim.drive import Drive, Gauges
from pilotlab.race.sim.layout import RAY, Layout
from pilotlab.race.sim.rules import ACTIVE, CONTROLS, MEETINGS, STATUSES, TICK_HZ
from pilotlab.race.sim.sensors import ray_ends
from pilotlab.race.sim.state import BODY, CARS, LANES, RAY_HIT, Table
from pilotlab.race.track.model import Point

BATCH = 512  # samples, which still fit the processor's cache
_BATCH_TICKS = 4096  # so that Ctrl-C is soon heard, and loses little of a slow drive


class Sampler:
    """Copies the car's memory at each moment, and turns many such copies into samples at once.

    `origin` is the track's. Samples hold what `pack` makes of each decision, if that is given.
    """

    def __init__(
        self,
        drive: Gauges,
        origin: Point,
        layout: Layout,
        pack: Callable[[Decision], Any] | None = None,
    ) -> None:
        self._origin, self._layout, self._brain = origin, layout, drive.model.brain
        self._is_ray, self._pack = self._brain.sensors["kind"] == RAY, pack
        self._memory = [table[:, 0] for table in first_block_words(drive.fleet)]
        self._ends = np.cumsum([len(part) for part in self._memory]).tolist()
        self._copies: list[Words] = []

    def record(self, drive: Drive, every: int, end_tick: int) -> Iterator[list[Sample]]:
        """Tick 1 at once, then each multiple of `every` and the last tick, in batches."""
        ticks = sorted({1, *range(every, end_tick, every), end_tick})
        batch = min(BATCH, 1 + _BATCH_TICKS // every)
        for first, end in pairwise([0, *range(1, len(ticks), batch), len(ticks)]):
            samples = self.stop_at(drive, ticks[first:end])
            if not drive.active:  # the stops after it retired repeat its last tick
                yield samples[: bisect_left(samples, drive.tick, key=attrgetter("tick")) + 1]
                return
            yield samples

    def stop_at(self, drive: Drive, ticks: Sequence[int]) -> list[Sample]:
        """Drive to each of these ticks, and sample it."""
        copies = np.empty((len(ticks), self._ends[-1]), np.uint32)
        drive.stop_at(ticks, copies)
        return self._samples(copies)

    def mark(self) -> None:
        """Keep the latest tick of a drive that something else moves on."""
        self._copies.append(np.concatenate(self._memory))

    def take(self) -> list[Sample]:
        """The ticks that were marked since the last call."""
        copies, self._copies = self._copies, []
        return self._samples(np.array(copies)) if copies else []

    def _samples(self, copies: Words) -> list[Sample]:
        cars, _, _, commands, bodies = self._tables(copies)
        count, controls = len(copies), self._layout.controls
        if cars["decision_tick"].min() < 0:
            raise ValueError("a drive has nothing to sample before its first tick")
        ticks, ring = cars["ticks"], commands.reshape(count, -1, len(CONTROLS))
        raws = ring[np.arange(count), ticks % ring.shape[1], : len(controls)]
        idle = tuple(control for control in controls if control not in self._layout.outputs)
        return [
            Sample(
                tick=tick,
                state=state,
                rewards=rewards,
                raw=raw,
                applied=applied,
                defaults=controls if issued < 0 else idle,
                issued_tick=None if issued < 0 else issued,
                decision=decision,
                traffic=traffic,
            )
            for tick, issued, state, rewards, raw, applied, decision, traffic in zip(
                ticks.tolist(),
                (ticks - 1 - self._brain.delay).tolist(),
                self._states(cars),
                _rewards(cars),
                map(Controls, *raws.T.tolist()),
                map(Controls, *_lists(cars, *controls)),
                self._decisions(cars["decision_tick"], copies),
                self._traffic(cars, bodies),
                strict=True,
            )
        ]

    def _tables(self, copies: Words) -> list[Table]:
        cars, *rest = map(np.ndarray.view, np.hsplit(copies, self._ends[:-1]), _PARTS)
        return [cars[:, 0], *rest]

    def _states(self, cars: Table) -> list[CarState]:
        speeds = hypot(cars["vx"].astype(float), cars["vy"].astype(float)).tolist()
        return [
            CarState(
                x, y, heading, vx, vy, speed, yaw_rate, acceleration, steering, energy, grip,
                active=status == ACTIVE, status=STATUSES[status], contacts=contacts,
                statistics_updates=ticks, piece=piece, progress_m=progress, laps=laps,
                lap_start_tick=lap_start,
            )
            for (
                x, y, heading, speed, vx, vy, yaw_rate, acceleration, steering, energy, grip,
                status, contacts, ticks, piece, progress, laps, lap_start,
            ) in zip(
                *self._poses(cars, ""),
                speeds,
                *_lists(cars, "vx", "vy", "yaw_rate", "acceleration", "steering_angle"),
                *_lists(cars, "boost_energy", "grip", "status", "contacts", "ticks", "piece"),
                *_lists(cars, "progress", "laps", "lap_start_tick"),
                strict=True,
            )
        ]  # fmt: skip

    def _decisions(self, ticks: NDArray[np.int32], copies: Words) -> list[Decision]:
        """Samples between two decisions share one."""
        is_new, widths = np.append(True, ticks[1:] != ticks[:-1]), self._brain.widths
        cars, units, hits, _, _ = self._tables(copies[is_new])
        first, last = widths[0], units.shape[1] - widths[-1]
        layers = units[:, :first], units[:, first:last], units[:, last:]
        places = self._places(*ray_ends(cars["sensor_x"][:, None], cars["sensor_y"][:, None], hits))
        ends = (each[:, self._is_ray] for each in (hits["distance"], *places))
        rays = map(RayHits, *self._poses(cars, "sensor_"), *map(_tuples, ends))
        decisions = map(Decision, ticks[is_new].tolist(), *map(_tuples, layers), rays)
        made = list(map(self._pack, decisions) if self._pack else decisions)
        return [made[index] for index in (is_new.cumsum() - 1).tolist()]

    def _traffic(self, cars: Table, bodies: Table) -> Iterable[TrafficState | None]:
        if not bodies.size:
            return repeat(None, len(cars))
        flat = bodies.flatten()
        speeds = hypot(flat["vx"].astype(float), flat["vy"].astype(float))
        rest = speeds, 2 * flat["half_length"], 2 * flat["half_width"], flat["rear_piece"]
        present = flat["present"].astype(bool).tolist()
        made = map(TrafficBody, present, *self._poses(flat, ""), *(each.tolist() for each in rest))
        return [
            TrafficState(
                bodies=tuple(islice(made, bodies.shape[1])),
                **dict(zip(MEETINGS, counts, strict=True)),
            )
            for counts in zip(*_lists(cars, *MEETINGS), strict=True)
        ]

    def _places(self, x: Table, y: Table) -> tuple[Floats, Floats]:
        return self._origin[0] + x.astype(float), self._origin[1] + y.astype(float)

    def _poses(self, cars: Table, prefix: str) -> list[list[float]]:
        heading = atan2(cars[f"{prefix}sin"].astype(float), cars[f"{prefix}cos"].astype(float))
        places = self._places(cars[f"{prefix}x"], cars[f"{prefix}y"])
        return [column.tolist() for column in (*places, heading)]


def as_agent_sample(sample: Sample, observation: tuple[float, ...] | None) -> Sample:
    """An outside agent's hidden units are not known."""
    decision = msgspec.structs.replace(sample.decision, activations=None, observation=observation)
    return msgspec.structs.replace(sample, decision=decision)


def summarise(drive: Gauges, samples: int) -> Summary:
    lap_times_s = tuple(ticks / TICK_HZ for ticks in drive.lap_ticks)
    return Summary(
        ticks=drive.tick,
        samples=samples,
        laps=drive["laps"],
        lap_s=lap_times_s[0] if lap_times_s else None,
        lap_times_s=lap_times_s,
        contacts=drive["contacts"],
        status=drive.status,
        state_hash=drive.state_hash(),
        **{name: drive[name] for name in MEETINGS if drive.fleet.bodies.size},
    )


def _rewards(cars: Table) -> Iterator[RewardTotals]:
    parts = [cars[f"{name}_reward"] for name in RewardTotals.__struct_fields__[1:]]
    total = sum(parts)  # in float32, as training adds them
    return map(RewardTotals, *np.array([total, *parts]).tolist())


def _lists(table: Table, *fields: str) -> list[list[Any]]:
    return [table[field].tolist() for field in fields]


def _tuples(rows: NDArray[Any]) -> Iterable[tuple[float, ...]]:
    if not rows.size:
        return repeat((), len(rows))
    return iter_unpack(f"{rows.shape[1]}d", rows.astype(float).tobytes())


def _first_lane(block: np.dtype[np.void]) -> np.dtype[np.void]:
    """What is left of a record when only every `LANES`th word is kept: its 32-bit fields."""
    fields = {
        name: (kind.base, offset // LANES)
        for name, (kind, offset, *_) in (block.fields or {}).items()
        if kind.base.itemsize == 4
    }
    return np.dtype(fields)  # type: ignore[call-overload,no-any-return]


_CAR, _HIT = _first_lane(CARS), _first_lane(RAY_HIT)
_PARTS: tuple[Any, ...] = _CAR, np.float32, _HIT, np.float32, BODY  # of a copy
