"""Read a running drive into samples. Nothing here writes to the simulation."""

from collections.abc import Iterable, Iterator
from itertools import islice, repeat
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
from pilotlab.race.sim.drive import Gauges
from pilotlab.race.sim.layout import RAY, Layout
from pilotlab.race.sim.rules import ACTIVE, CONTROLS, MEETINGS, STATUSES, TICK_HZ
from pilotlab.race.sim.state import BODY, CARS, LANES, RAY_HIT, Table
from pilotlab.race.track.model import Point

_BATCH = 256  # samples, which still fit the processor's cache


class Sampler:
    """Copies the car's memory at each moment, and turns many such copies into samples at once.

    `origin` is the track's.
    """

    def __init__(self, drive: Gauges, origin: Point, layout: Layout) -> None:
        self._origin, self._layout, self._brain = origin, layout, drive.model.brain
        fleet = drive.fleet
        tables = fleet.cars[:1], fleet.units[0], fleet.hits[0], fleet.commands[0], fleet.bodies[0]
        self._memory = [table.view(np.uint32)[::LANES] for table in tables]
        self._copies: list[bytes] = []

    def follow(self, moments: Iterable[object]) -> Iterator[list[Sample]]:
        """A sample each time that `moments` has moved the drive on, in batches.

        If it fails, as on Ctrl-C, the samples so far come first.
        """
        try:
            for count, _ in enumerate(moments, 1):
                self.mark()
                if count % _BATCH == 0:
                    yield self.take()
        except (Exception, KeyboardInterrupt):
            yield self.take()
            raise
        yield self.take()

    def mark(self) -> None:
        """Keep the drive's latest tick."""
        self._copies += [part.tobytes() for part in self._memory]

    def take(self) -> list[Sample]:
        """The ticks that were marked since the last call."""
        copies, self._copies = self._copies, []
        if not copies:
            return []
        count, parts = len(copies) // len(self._memory), len(self._memory)
        cars, units, hits, commands, bodies = (
            np.frombuffer(b"".join(copies[part::parts]), dtype).reshape(count, -1)
            for part, dtype in enumerate(_PARTS)
        )
        cars, controls = cars[:, 0], self._layout.controls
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
                map(Controls, *(cars[control].tolist() for control in controls)),
                self._decisions(cars, units, hits[:, self._brain.sensors["kind"] == RAY]),
                self._traffic(cars, bodies),
                strict=True,
            )
        ]

    def _states(self, cars: Table) -> list[CarState]:
        speeds = hypot(cars["vx"].astype(float), cars["vy"].astype(float)).tolist()
        motions = cars[["vx", "vy", "yaw_rate", "acceleration", "steering_angle"]].tolist()
        counts = cars[["status", "contacts", "ticks", "piece", "laps", "lap_start_tick"]].tolist()
        return [
            CarState(
                x_m=x,
                y_m=y,
                heading_rad=heading,
                vx_mps=vx,
                vy_mps=vy,
                speed_mps=speed,
                yaw_rate_radps=yaw_rate,
                acceleration_mps2=acceleration,
                steering_angle_rad=steering,
                boost_energy=energy,
                grip=grip,
                active=status == ACTIVE,
                status=STATUSES[status],
                contacts=contacts,
                statistics_updates=ticks,
                piece=piece,
                progress_m=progress,
                laps=laps,
                lap_start_tick=lap_start,
            )
            for (
                x,
                y,
                heading,
                speed,
                (vx, vy, yaw_rate, acceleration, steering),
                (energy, grip, progress),
                (status, contacts, ticks, piece, laps, lap_start),
            ) in zip(
                *self._poses(cars, ""),
                speeds,
                motions,
                cars[["boost_energy", "grip", "progress"]].tolist(),
                counts,
                strict=True,
            )
        ]

    def _decisions(self, cars: Table, units: NDArray[np.float32], hits: Table) -> list[Decision]:
        """Samples between two decisions share one."""
        ticks, widths = cars["decision_tick"], self._brain.widths
        is_new = np.append(True, ticks[1:] != ticks[:-1])
        cars, units, hits = cars[is_new], units[is_new], hits[is_new]
        first, last = widths[0], units.shape[1] - widths[-1]
        layers = units[:, :first], units[:, first:last], units[:, last:]
        ends = (hits["distance"], *self._places(hits, ""))
        rays = map(RayHits, *self._poses(cars, "sensor_"), *map(_tuples, ends))
        made = list(map(Decision, ticks[is_new].tolist(), *map(_tuples, layers), rays))
        return [made[index] for index in (is_new.cumsum() - 1).tolist()]

    def _traffic(self, cars: Table, bodies: Table) -> Iterable[TrafficState | None]:
        if not bodies.size:
            return repeat(None, len(cars))
        flat = bodies.ravel()
        speeds = hypot(flat["vx"].astype(float), flat["vy"].astype(float))
        rest = speeds, 2 * flat["half_length"], 2 * flat["half_width"], flat["rear_piece"]
        present = flat["present"].astype(bool).tolist()
        made = map(TrafficBody, present, *self._poses(flat, ""), *(each.tolist() for each in rest))
        return [
            TrafficState(
                bodies=tuple(islice(made, bodies.shape[1])),
                **dict(zip(MEETINGS, counts, strict=True)),
            )
            for counts in cars[list(MEETINGS)].tolist()
        ]

    def _places(self, table: Table, prefix: str) -> tuple[Floats, Floats]:
        x, y = (table[prefix + axis].astype(float) for axis in "xy")
        return self._origin[0] + x, self._origin[1] + y

    def _poses(self, cars: Table, prefix: str) -> list[list[float]]:
        heading = atan2(cars[f"{prefix}sin"].astype(float), cars[f"{prefix}cos"].astype(float))
        return [column.tolist() for column in (*self._places(cars, prefix), heading)]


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
