"""A ROS bag becomes a black box."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from io import BytesIO
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pilotlab.blackbox.layout import MIB
from pilotlab.blackbox.writer import write_recording
from pilotlab.core.errors import InputError, UnavailableError, needs_extra
from pilotlab.files import StrPath
from pilotlab.files.reading import as_text
from pilotlab.files.writing import output_files, replacing
from pilotlab.race.logs.assemble import Assembly
from pilotlab.race.logs.bag_files import bag_files, other_parts
from pilotlab.race.logs.contents import Contents
from pilotlab.race.logs.laps import likely_car, split_laps
from pilotlab.race.record.logs import (
    FORMAT,
    LOG_CHANNELS,
    LOG_LIMITS,
    WORLD,
    CarLog,
    as_saved,
    recording_path,
)
from pilotlab.race.record.recording import RaceRecording, open_race
from pilotlab.race.sim.car import Car, load_car
from pilotlab.race.sim.rules import RULES_VERSION
from pilotlab.race.track.load import open_track
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import PlacesOption, PointOption, StartOption, map_options

OnProgress = Callable[[float], None]

_READING_SHARE = 0.6  # of the work
_FARTHEST_POSE_M = 15


@dataclass(frozen=True, repr=False)
class ImportedLog:
    """What `import_bag` found. `recording` opens the black box itself.

    `topics` names the source of each kind of reading, and `choices` all that the bag offers.
    `notes` says what was not logged, left out or assumed.
    """

    samples: int  # poses
    duration_s: float
    laps: int
    lap_times_s: list[float]
    speeds: int
    commands: int
    scans: int
    gaps: int
    jumps: int
    cut: bool
    topics: dict[str, str]
    choices: dict[str, list[str]]
    notes: list[str]
    out: str | None
    _data: bytes = field(compare=False)

    @cached_property
    def recording(self) -> RaceRecording:
        return open_race(self.out or self._data, name="imported log")

    def as_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.__dataclass_fields__ if key != "_data"}

    def __repr__(self) -> str:
        return f"<ImportedLog: {self.samples:,} poses in {self.duration_s:.1f} s, {self.laps} laps>"

    def _repr_png_(self) -> bytes:
        return self.recording._repr_png_()


def import_bag(
    bag: StrPath,
    track: Track | StrPath | None = None,
    *,
    car: Car | StrPath | None = None,
    pose: str | None = None,
    speed: str | None = None,
    command: str | None = None,
    scan: str | None = None,
    pose_offset: float | None = None,
    start: StartOption = None,
    reverse: bool = False,
    despeckle: bool = False,
    close_gaps: float | None = None,
    finish: PointOption = None,
    via: PlacesOption = None,
    wall: PlacesOption = None,
    out: StrPath | None = None,
    force: bool = False,
    on_progress: OnProgress | None = None,
) -> ImportedLog:
    """Read a real car's ROS 1 or ROS 2 bag, a file or a folder, and time its laps of `track`.

    Topics are found by their types. Where there are several, it takes the likeliest, unless `pose`,
    `speed`, `command` or `scan` names one; `"none"` leaves any of the last three out. Poses are
    taken to be of the rear axle of `car`, unless `pose_offset` says how many metres the body's
    centre is ahead of them. `out` saves the black box, which otherwise stays in memory.
    `on_progress` is called with the share of the work that is done. It needs the extra `ros`.
    """
    path = None if out is None else recording_path(out)
    if pose_offset is not None and not abs(pose_offset) <= _FARTHEST_POSE_M:
        cause = f"must be from -{_FARTHEST_POSE_M} to {_FARTHEST_POSE_M} m"
        raise InputError(cause, place="pose_offset")
    options = map_options(start, reverse, despeckle, close_gaps, finish, via, wall)
    if track is None and options.spelled():
        raise InputError(f"{options.spelled()[0]} needs `track=`")
    tell = on_progress or (lambda share: None)
    with output_files(path, force=force), ExitStack() as held:
        files = bag_files(bag)
        road = None if track is None else as_saved(open_track(track, options))
        body = load_car(car or (likely_car(road) if road else "f1tenth"))
        # Beside the result, since the system's own folder for this may be held in memory.
        scratch = TemporaryDirectory(prefix=".pilotlab-import-", dir=path and path.parent)
        folder = Path(held.enter_context(scratch))
        contents = held.enter_context(_contents(files, folder, tell))
        wanted = {"pose": pose, "speed": speed, "command": command, "scan": scan}
        ahead_m = body.rear_axle_m if pose_offset is None else pose_offset
        found = Assembly(bag, contents, wanted, body, ahead_m, road)
        header = CarLog(
            format=FORMAT,
            source=as_text(Path(bag).resolve().name),
            car_length_m=body.length_m,
            car_width_m=body.width_m,
            track_hash=road.content_hash() if road else None,
            track=road,
            frames=(),
            start_time_s=found.start_time_s,
            topics=found.topics,
            notes=tuple(found.notes),
            cut=contents.cut,
            fixed_line=options.start is not None,
            breaks=found.breaks,
            lidar=found.lidar,
        )
        lap_times_s, remarks = _laps(found, road, body, header.fixed_line)
        if open_choices := [
            f"`{kind}=`" for kind, names in found.choices.items() if names[1:] and not wanted[kind]
        ]:
            remarks.append(f"Choose another topic with {' or '.join(open_choices)}.")
        if others := other_parts(Path(bag)):
            remarks.append(
                f"This seems to be one part of {others + 1:,} of a split bag. For the whole, give a"
                " folder that holds them all."
            )
        if contents.cut:
            remarks.append("The bag was cut short. What could be read of it is here.")
        memory = BytesIO()
        _write(held.enter_context(replacing(path)) if path else memory, header, found, tell)
    kinds = [each.kind for each in found.breaks]
    return ImportedLog(
        samples=len(found.times_s),
        duration_s=float(found.times_s[-1]),
        laps=len(lap_times_s),
        lap_times_s=lap_times_s,
        speeds=len(found.tables["speeds"]),
        commands=len(found.tables["commands"]),
        scans=len(found.tables["scans"]),
        gaps=kinds.count("gap"),
        jumps=kinds.count("jump"),
        cut=header.cut,
        topics=found.topics,
        choices=found.choices,
        notes=[*found.notes, *remarks],
        out=None if path is None else str(path),
        _data=memory.getvalue(),
    )


def require_rosbags(what: str) -> None:
    if not find_spec("rosbags"):
        raise UnavailableError(needs_extra(what, "ros"))


@contextmanager
def _contents(files: list[Path], scratch: Path, tell: OnProgress) -> Iterator[Contents]:
    require_rosbags("reading a ROS bag")
    sizes = [file.stat().st_size for file in files]
    with (scratch / "beams").open("w+b", buffering=MIB // 16) as beams:
        contents = Contents(scratch, beams)
        for index, file in enumerate(files):

            def on_share(share: float, index: int = index) -> None:
                tell(_READING_SHARE * (sum(sizes[:index]) + share * sizes[index]) / sum(sizes))

            contents.read(file, on_share)
        yield contents


def _laps(
    found: Assembly, road: Track | None, car: Car, fixed_line: bool
) -> tuple[list[float], list[str]]:
    if road is None:
        return [], ["Laps are timed only with `track=`."]
    if len(found.times_s) < 2:
        return [], []
    timing = split_laps(road, found.times_s, found.points, car.length_m, fixed_line=fixed_line)
    off_road = 1 - float(timing.places.on_road.mean())
    doubt = f"{off_road:.0%} of the poses are off the road of '{road.name}'. Is it the right map?"
    leapt = f"Laps in which the poses leapt along the track were not timed: {timing.leapt:,}."
    remarks = [doubt] * (off_road > 0.2) + [leapt] * (timing.leapt > 0)
    return [round(lap_s, 4) for lap_s in timing.lap_times_s], remarks


def _write(out: Path | BytesIO, header: CarLog, found: Assembly, tell: OnProgress) -> None:
    streams = [zip(found.readings(key), repeat(each)) for key, each in LOG_CHANNELS.items()]
    total = sum(map(len, found.tables.values()))
    with write_recording(
        out,
        world=WORLD,
        rules_version=RULES_VERSION,
        header=header,
        channels=list(LOG_CHANNELS.values()),
        limits=LOG_LIMITS,
    ) as writer:
        merged = heapq.merge(*streams, key=lambda pair: pair[0].time_s)
        for count, (reading, channel) in enumerate(merged):
            writer.write(channel, max(reading.time_s, 0), reading)
            if not count % 1024:
                tell(_READING_SHARE + (1 - _READING_SHARE) * count / total)
    tell(1.0)
