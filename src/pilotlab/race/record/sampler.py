"""Read a running drive into a sample. Nothing here writes to the simulation."""

import msgspec

from pilotlab.kernel import exact
from pilotlab.kernel.float32 import f32
from pilotlab.race.record.samples import (
    CarState,
    Controls,
    Decision,
    RayHits,
    RewardTotals,
    Sample,
    Summary,
)
from pilotlab.race.sim.drive import Gauges
from pilotlab.race.sim.layout import Layout
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.track.model import Point


def take_sample(drive: Gauges, origin: Point, layout: Layout) -> Sample:
    """The drive's latest tick. `origin` is the track's."""
    commands = drive.commands()
    issued_tick = drive.tick - 1 - drive.model.brain.delay
    commanded = layout.outputs if issued_tick >= 0 else ()
    return Sample(
        tick=drive.tick,
        state=_state(drive, origin),
        rewards=_rewards(drive),
        raw=Controls(*commands.raw),
        applied=Controls(*commands.applied),
        defaults=tuple(control for control in layout.controls if control not in commanded),
        issued_tick=issued_tick if commanded else None,
        decision=_decision(drive, origin),
    )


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
    )


def _state(drive: Gauges, origin: Point) -> CarState:
    return CarState(
        x_m=origin[0] + drive["x"],
        y_m=origin[1] + drive["y"],
        heading_rad=exact.atan2(drive["sin"], drive["cos"]),
        vx_mps=drive["vx"],
        vy_mps=drive["vy"],
        speed_mps=exact.hypot(drive["vx"], drive["vy"]),
        yaw_rate_radps=drive["yaw_rate"],
        acceleration_mps2=drive["acceleration"],
        steering_angle_rad=drive["steering_angle"],
        boost_energy=drive["boost_energy"],
        grip=drive["grip"],
        active=drive.active,
        status=drive.status,
        contacts=drive["contacts"],
        statistics_updates=drive["ticks"],
        piece=drive["piece"],
        progress_m=drive["progress"],
        laps=drive["laps"],
        lap_start_tick=drive["lap_start_tick"],
    )


def _rewards(drive: Gauges) -> RewardTotals:
    parts = [drive[f"{name}_reward"] for name in RewardTotals.__struct_fields__[1:]]
    return RewardTotals(float(sum(map(f32, parts))), *parts)  # in float32, as training adds them


def _decision(drive: Gauges, origin: Point) -> Decision:
    cache = drive.decision()
    if cache is None:
        raise ValueError("a drive has nothing to sample before its first tick")
    rays = RayHits(
        sensor_x_m=origin[0] + cache.sensor_x_m,
        sensor_y_m=origin[1] + cache.sensor_y_m,
        sensor_heading_rad=exact.atan2(cache.sensor_sin, cache.sensor_cos),
        distance_m=tuple([distance for distance, _, _ in cache.ray_hits]),
        x_m=tuple([origin[0] + x for _, x, _ in cache.ray_hits]),
        y_m=tuple([origin[1] + y for _, _, y in cache.ray_hits]),
    )
    activations = tuple([value for layer in cache.hidden for value in layer])
    return Decision(cache.tick, tuple(cache.inputs), activations, tuple(cache.outputs), rays)
