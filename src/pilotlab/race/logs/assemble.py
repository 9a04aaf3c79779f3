"""From what a bag holds to one car's log: choose the topics, and bring them into one frame."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.race.logs.clock import Clock
from pilotlab.race.logs.contents import Contents, Kind, Source
from pilotlab.race.logs.frames import BASE_FRAMES, Frames
from pilotlab.race.logs.poses import (
    centre_path,
    faces_its_way,
    find_breaks,
    is_rival,
    pose_sources,
    silences,
)
from pilotlab.race.record.car_log import Floats
from pilotlab.race.record.logs import MAX_READINGS, MAX_SCAN_BYTES
from pilotlab.race.record.readings import Command, Scan, Speed
from pilotlab.race.record.samples import TimedPose
from pilotlab.race.sim.car import Car
from pilotlab.race.track.model import Track

NONE = "none"  # in place of a topic, leaves that kind out

_TYPES = {
    "speed": "Odometry or TwistStamped",
    "command": "AckermannDriveStamped or AckermannDrive",
    "scan": "LaserScan",
}
_BLOCK = 4096  # rows that are Python's numbers at a time
_PROBES = 200  # times at which a topic is judged, or the lidar is placed
_LONGEST_SILENCE_S = 5.0  # of a localiser


class _Mount(NamedTuple):
    place: complex  # ahead and to the left of the body's centre
    yaw_rad: float
    is_upside_down: bool


class Assembly:
    """The log's tables, whose first column is the time, and all that there is to say of them."""

    def __init__(
        self,
        bag: StrPath,
        contents: Contents,
        wanted: Mapping[str, str | None],
        car: Car,
        ahead_m: float,
        road: Track | None,
    ) -> None:
        self.topics: dict[str, str] = {}
        self.choices: dict[str, list[str]] = {}
        self.notes: list[str] = []
        self.lidar = (car.sensor_forward_m, car.sensor_left_m)
        self._contents, self._wanted, self._ahead_m = contents, wanted, ahead_m
        self._frames = Frames(contents)
        self.tables = {"frames": self._poses(bag, road)}
        self.times_s, self.points = self.tables["frames"][:, 0], self.tables["frames"][:, 1:3]
        self.breaks = find_breaks(self.times_s, self.points)
        self.tables |= {
            "speeds": self._speeds(),
            "commands": self._commands(),
            "scans": self._scans(),
        }
        self.notes += self._losses()

    def readings(self, key: str) -> Iterator[Any]:
        """A table's rows as they are stored."""
        table = self.tables[key]
        makers: dict[str, Callable[..., object]] = {
            "frames": TimedPose,
            "speeds": Speed,
            "commands": Command,
            "scans": self._scan,
        }
        for start in range(0, len(table), _BLOCK):
            yield from (makers[key](*row) for row in table[start : start + _BLOCK].tolist())

    def _scan(self, *row: float) -> Scan:
        time_s, first, step, least, most, unit_m, nearest_m, start, end = row
        self._contents.beams.seek(int(start))
        ranges = self._contents.beams.read(int(end - start))
        limits = round(least, 6), round(most, 6)
        return Scan(time_s, first, step, *limits, unit_m, ranges, nearest_m or None)

    def _poses(self, bag: StrPath, road: Track | None) -> Floats:
        contents = self._contents
        sources = pose_sources(contents, self._frames, road)
        if not sources:
            raise InputError(_no_poses(contents), bag)
        index = self._pick("pose", [source.name for source in sources])
        assert index is not None
        self._source = source = sources[index]
        rows = contents.tables[source.timing].rows()
        self._clock = Clock(rows)
        times_s, kept = self._clock.in_order(rows)
        if repeats := len(rows) - len(kept):
            self.notes.append(f"Poses that repeat a time were left out: {repeats:,}.")
        if not self._clock.is_stamped:
            self.notes.append("The poses' stamps are missing or unsound, so times are of arrival.")
        if not source.frame:
            self.notes.append("The poses name no frame, so they are taken to be on the map.")
        elif not source.on_map:
            self.notes.append(
                f"The poses are in the frame '{source.frame}', and no transform leads from there to"
                " 'map'. They may drift, or not match the track."
            )
        self.start_time_s = float(times_s[0])
        every = self._every("pose", len(kept) / MAX_READINGS)
        times_s, kept = times_s[::every], kept[::every]
        points, headings = centre_path(
            source, times_s, kept, self._frames, self._clock, self._ahead_m
        )
        for link, from_s, to_s in silences(source, contents, self._frames, self._clock, times_s):
            if to_s - from_s > _LONGEST_SILENCE_S:
                self.notes.append(
                    f"No transform from '{link.frame}' to '{link.child}' was logged from"
                    f" {from_s:.1f} s to {to_s:.1f} s, so poses and lap times may drift there."
                )
        if not faces_its_way(times_s, points, headings):
            self.notes.append(
                "The poses mostly do not face the way that they move. Unless the car reversed,"
                " their headings are missing or askew, and so is all that is placed by them."
            )
        return np.column_stack([times_s - self.start_time_s, points, headings]).round(6)

    def _speeds(self) -> Floats:
        # A localiser's odometry often has a twist of zeros, and `cmd_vel` is no measurement.
        def is_measured(source: Source) -> bool:
            is_filled = self._contents.tables[source].rows()[:, 2:].any()
            return bool(is_filled and "cmd" not in source.topic)

        sources = self._likeliest("speed")
        table, source = self._table(
            "speed", sources if self._wanted["speed"] else [*filter(is_measured, sources)]
        )
        if source:
            mount = self._mount(source.child, table) or _Mount(-self._ahead_m, 0.0, False)
            sense = -1 if mount.is_upside_down else 1
            velocity = (table[:, 1] + sense * 1j * table[:, 2]) * np.exp(1j * mount.yaw_rad)
            table[:, 3] *= sense
            velocity -= 1j * table[:, 3] * mount.place
            table[:, 1], table[:, 2] = velocity.real, velocity.imag
        return table.round(6)

    def _commands(self) -> Floats:
        """Of a planner's, a joystick's and a multiplexer's, those that the car followed best."""
        times_s, points = self.times_s + self.start_time_s, self.points @ [1, 1j]
        probes = np.linspace(times_s[0], times_s[-1], _PROBES)
        before, after = (np.interp(probes + shift, times_s, points) for shift in (0, 0.5))

        def mismatch(source: Source) -> float:
            own_s, rows = self._clock.in_order(self._contents.tables[source].rows())
            asked = np.interp(probes, own_s, abs(rows[:, 3]), left=0, right=0)
            return round(float(np.mean(abs(asked - abs(after - before) / 0.5))), 1)

        return self._table("command", sorted(self._likeliest("command"), key=mismatch))[0].round(6)

    def _scans(self) -> Floats:
        table, source = self._table("scan", self._likeliest("scan"))
        if source is None:
            return table
        if mount := self._mount(source.frame, table):
            self.lidar = round(mount.place.real, 6), round(mount.place.imag, 6)
            table[:, 1:3] *= -1 if mount.is_upside_down else 1
            table[:, 1] += mount.yaw_rad
        else:
            self.notes.append(
                f"No transform places the lidar's frame '{source.frame}' on the car, so it is taken"
                " to face ahead from where the car's file has it."
            )
        return table

    def _mount(self, frame: str, table: Floats) -> _Mount | None:
        """Where a frame sits on the car, if that is known."""
        frames, base = self._frames, self._source.base
        if base not in frames.paths_from(frame):
            base = frames.nearest(frame, BASE_FRAMES) or ""
        if not base:
            return None
        probes = table[:: -(-len(table) // _PROBES), 0] + self.start_time_s
        placed = frames.placed(frame, base, probes, self._clock)
        forward_m, left_m, _ = np.median(placed.points, axis=0).tolist()
        return _Mount(
            complex(forward_m - self._ahead_m, left_m),
            float(np.angle(np.exp(1j * placed.headings_rad()).mean())),
            bool(np.median(placed.turns.apply([0.0, 0.0, 1.0])[:, 2]) < 0),
        )

    def _likeliest(self, kind: Kind) -> list[Source]:
        """Those of the poses' own topic or namespace first, and then the busiest."""
        pose = self.topics["pose"]
        space = pose.strip("/").partition("/")[0]

        def merit(source: Source) -> tuple[int, ...]:
            is_near = source.topic.strip("/").partition("/")[0] == space
            is_own = is_rival(source.topic) == is_rival(pose)
            return source.topic == pose, is_own, is_near, self._contents.tables[source].count

        return sorted(self._contents.of(kind), key=merit, reverse=True)

    def _table(self, kind: Kind, sources: Sequence[Source]) -> tuple[Floats, Source | None]:
        index = self._pick(kind, [source.topic for source in sources])
        if index is None:
            return np.empty((0, 1)), None
        rows = self._contents.tables[sources[index]].rows()
        times_s, rows = self._clock.in_order(rows, keep_last=kind == "command")
        excess = len(rows) / MAX_READINGS
        if kind == "scan":
            excess = max(excess, np.sum(rows[:, -1] - rows[:, -2]) / MAX_SCAN_BYTES)
        table = np.column_stack([(times_s - self.start_time_s).round(6), rows[:, 2:]])
        return table[:: self._every(kind, excess)], sources[index]

    def _every(self, kind: str, excess: float) -> int:
        if (every := max(math.ceil(excess), 1)) > 1:
            self.notes.append(f"To stay within a log's limits, one {kind} in {every} was kept.")
        return every

    def _pick(self, kind: str, names: list[str]) -> int | None:
        """The topic that was asked for, or else the first."""
        wanted, listed = self._wanted[kind], list(dict.fromkeys(names))
        self.choices[kind] = listed
        if wanted == NONE and kind != "pose":
            self.notes.append(f"The {kind}s were left out, as asked.")
            return None
        if wanted is None and not names:
            self.notes.append(f"No {kind}s were logged (as {_TYPES[kind]}).")
            return None
        index = 0
        if wanted is not None:
            fits = [wanted.strip("/") in (n.strip("/"), n.strip("/").split(":")[0]) for n in names]
            if not any(fits):
                has = f"choose from {', '.join(listed)}" if names else "it has none"
                raise InputError(f"the bag has no {kind}s on '{wanted:.200}'; {has}", place=kind)
            index = fits.index(True)
        elif len(listed) > 1:
            others = ", ".join(listed[1:])
            self.notes.append(f"The {kind}s are from {listed[0]}; the bag also has {others}.")
        self.topics[kind] = names[index]
        return index

    def _losses(self) -> Iterator[str]:
        contents = self._contents
        for topic, count in contents.unusable.items():
            yield f"Messages on {topic} that are unreadable or not finite were left out: {count:,}."
        if contents.damaged:
            yield f"Damaged chunks of the bag were passed over: {contents.damaged:,}."
        for kind, what, unit in (("gap", "Gaps in", "s"), ("jump", "Jumps of", "m")):
            if found := [each for each in self.breaks if each.kind == kind]:
                worst = max(found, key=lambda each: each.size)
                yield (
                    f"{what} the poses: {len(found):,}. The largest is {worst.size:.2f} {unit},"
                    f" at {self.times_s[worst.frame - 1]:.1f} s."
                )


def _no_poses(contents: Contents) -> str:
    cause = (
        "holds no poses, which are Odometry, PoseStamped, PoseWithCovarianceStamped,"
        " TransformStamped, or a moving frame in /tf."
    )
    if contents.cut or contents.damaged:
        cause += " It is damaged, or was cut short."
    if contents.unusable:
        cause += f" Messages on {', '.join(contents.unusable)} are unreadable or not finite."
    if not contents.held:
        return f"{cause} It has no messages at all."
    return f"{cause} Its topics, types and counts of messages are:\n{contents.listing()}"
