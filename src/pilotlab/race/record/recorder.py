"""Record one fresh single-car drive on the CPU, in a single pass."""

import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import msgspec

from pilotlab.blackbox.provenance import current_provenance
from pilotlab.blackbox.writer import write_recording
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.writing import output_files
from pilotlab.race.record.logs import (
    FORMAT,
    MAX_SECONDS,
    MAX_TICKS,
    MCAP_LIMITS,
    SAMPLES,
    SUMMARY,
    WORLD,
    DriveLog,
    Header,
    Phases,
    as_saved,
    most_samples,
    policy_fields,
    recording_path,
)
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.record.sampler import Sampler, summarise
from pilotlab.race.record.samples import Sample, Summary
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.drive import start_drive
from pilotlab.race.sim.layout import Layout
from pilotlab.race.sim.policy import Policy
from pilotlab.race.sim.rules import RULES_VERSION, TICK_HZ, Limits, Rewards
from pilotlab.race.sim.traffic import Traffic
from pilotlab.race.track.model import Track

MAX_LAPS = 10_000


def record_drive(
    track: Track,
    policy: Policy,
    out: StrPath,
    *,
    seconds: float | None = None,
    laps: int | None = None,
    give_up_s: float = MAX_SECONDS,
    every: int = 6,
    car: Car | None = None,
    rewards: Rewards | None = None,
    traffic: Traffic | None = None,
    force: bool = False,
) -> Summary:
    """Drive for `seconds` or for `laps` (one lap by default), or until the car retires.

    It samples tick 1, every `every`th tick and the last. `car` replaces the policy's own. Laps
    that outlast `give_up_s` or the limits of a recording end there, with the status "active".
    """
    with output_files(recording_path(out), force=force):
        policy = msgspec.structs.replace(policy, car=car or policy.car, hash=None)
        return Recorder(track, policy, seconds, laps, every, rewards, give_up_s, traffic).write(
            out, force
        )


class Recorder:
    """A drive that is ready to go, once: to a file, or into memory."""

    def __init__(
        self,
        track: Track,
        policy: Policy,
        seconds: float | None = None,
        laps: int | None = None,
        every: int = 6,
        rewards: Rewards | None = None,
        give_up_s: float = MAX_SECONDS,
        traffic: Traffic | None = None,
    ) -> None:
        traffic = as_saved(traffic) if traffic else None
        limits, max_ticks = _plan(
            policy.layout, traffic.bodies if traffic else 0, seconds, laps, every
        )
        if seconds is None:
            max_ticks = min(max_ticks, max(1, round(give_up_s * TICK_HZ)))
        track, rewards = as_saved(track), as_saved(rewards or Rewards())
        policy = as_saved(msgspec.structs.replace(policy, hash=None))
        policy = msgspec.structs.replace(policy, hash=policy.content_hash())
        self._header = Header(
            format=FORMAT,
            track_hash=track.content_hash(),
            track=track,
            every=every,
            phases=Phases(),
            rewards=rewards,
            limits=limits,
            max_ticks=max_ticks,
            policy=policy,
            traffic=traffic,
            **policy_fields(policy),
        )
        self._track, self._layout = track, policy.layout
        self._every, self._max_ticks = every, max_ticks
        self._drive = start_drive(track, policy, limits, rewards, traffic=traffic)
        self._drive.advance(1)  # compiles, if it must, before there is a file to leave empty

    def write(self, out: StrPath, force: bool) -> Summary:
        with write_recording(
            out,
            world=WORLD,
            rules_version=RULES_VERSION,
            header=self._header,
            channels=[SAMPLES, SUMMARY],
            force=force,
            limits=MCAP_LIMITS,
        ) as writer:
            for count, sample in enumerate(self._samples(), 1):
                writer.write(SAMPLES, sample.tick / TICK_HZ, sample)
                if count == 1:
                    writer.flush()
            summary = summarise(self._drive, count)
            writer.write(SUMMARY, summary.ticks / TICK_HZ, summary)
        return summary

    def record(self, out: Path | None = None, force: bool = False) -> RaceRecording:
        if out:
            summary = self.write(out, force)
            return RaceRecording(str(out), "mcap", out.read_bytes(), summary)
        frames = tuple(self._samples())
        log = DriveLog(
            **msgspec.structs.asdict(self._header),
            provenance=current_provenance(WORLD, RULES_VERSION),
            summary=summarise(self._drive, len(frames)),
            frames=frames,
        )
        return RaceRecording(self._track.name, "memory", log)

    def _samples(self) -> Iterator[Sample]:
        sampler = Sampler(self._drive, self._track.origin, self._layout)
        return chain.from_iterable(sampler.record(self._drive, self._every, self._max_ticks))


def record_bytes(
    track: Track,
    policy: Policy,
    *,
    seconds: float | None = None,
    laps: int | None = None,
    give_up_s: float = MAX_SECONDS,
    every: int = 6,
    traffic: Traffic | None = None,
) -> bytes:
    """The file that `record_drive` would write, to open or to download."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "drive.mcap"
        record_drive(
            track,
            policy,
            out,
            seconds=seconds,
            laps=laps,
            give_up_s=give_up_s,
            every=every,
            traffic=traffic,
        )
        return out.read_bytes()


def _plan(
    layout: Layout, bodies: int, seconds: float | None, laps: int | None, every: int
) -> tuple[Limits, int]:
    """When the car retires, and the tick at which the drive ends if it does not."""
    if seconds is not None and laps is not None:
        raise InputError("give `seconds=` or `laps=`, not both")
    if not 1 <= every <= MAX_TICKS:
        raise InputError(f"must be from 1 to {MAX_TICKS:,}", place="every")
    max_samples = most_samples(layout, bodies)
    max_ticks = min(MAX_TICKS, (max_samples - 1) * every)
    if seconds is None:
        if laps is not None and not 1 <= laps <= MAX_LAPS:
            raise InputError(f"must be from 1 to {MAX_LAPS:,}", place="laps")
        return Limits(laps=laps or 1), max_ticks
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"must be above 0 and at most {MAX_SECONDS:,}", place="seconds")
    ticks = max(1, round(seconds * TICK_HZ))
    if ticks > max_ticks:
        raise InputError(
            f"a recording of this policy holds at most {max_samples:,} samples; raise `every=`",
            place="seconds",
        )
    return Limits(), ticks
