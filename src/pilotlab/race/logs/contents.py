"""One pass over a bag, which sorts its messages by their types into tables on the disk."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
import zstandard

from pilotlab.core.errors import InputError
from pilotlab.race.logs.ros_types import decoder, full_name
from pilotlab.race.logs.storage import BagFile, BagLimitError, Topic, unpacked_message
from pilotlab.race.record.car_log import Floats
from pilotlab.race.record.readings import MAX_BEAMS, pack_ranges

MAX_STREAMS = 4096  # topics, and pairs of frames

Kind = Literal["pose", "transform", "speed", "command", "scan"]

# Every row begins with its times of arrival and of its stamp, in seconds. Then come:
#   pose, transform   x, y, z, and the quaternion's x, y, z, w
#   speed             forwards, leftwards, the yaw rate
#   command           the steering angle, the speed
#   scan              the first angle, its step, the least and the most range, the unit, the nearest
#                     echo or 0, and where its beams begin and end in their own file
ARRIVAL, STAMP = 0, 1
_HELD_NUMBERS = 2**13  # of a table, in memory
_LARGEST = 1e12  # of a number that can be meant
_LATEST_S = 2**32  # that ROS can stamp
_NO_LIMIT_M = 60_000.0
_UNDECODABLE = (zstandard.ZstdError, AttributeError, TypeError, ValueError)


class Source(NamedTuple):
    kind: Kind
    topic: str
    frame: str = ""  # in which a pose is given; of a scan, the lidar's
    child: str = ""  # whose pose it is, where that is said


class Table:
    def __init__(self, file: Path, width: int) -> None:
        self._file, self._width, self._held = file, width, array("d")
        self.count = 0

    def add(self, row: tuple[float, ...]) -> None:
        self._held.extend(row)
        self.count += 1
        if len(self._held) >= _HELD_NUMBERS:
            self._spill()

    def rows(self) -> Floats:
        self._spill()
        return np.fromfile(self._file).reshape(-1, self._width)

    def _spill(self) -> None:
        with self._file.open("ab") as file:
            self._held.tofile(file)
        del self._held[:]


class Contents:
    """What a bag holds. The tables lie in `scratch`, and the scans' packed ranges in `beams`."""

    def __init__(self, scratch: Path, beams: BinaryIO) -> None:
        self.tables: dict[Source, Table] = {}
        self.held: Counter[tuple[str, str]] = Counter()  # messages by topic and type
        self.unusable: Counter[str] = Counter()  # by topic
        self.cut = False
        self.damaged = 0
        self.beams = beams
        self._scratch = scratch

    def read(self, path: Path, on_share: Callable[[float], None]) -> None:
        file = BagFile(path, self._scratch, on_share)
        try:
            for topic, arrival_ns, data in file.messages():
                self._take(topic, arrival_ns / 1e9, data)
        except BagLimitError as error:
            raise InputError(str(error), path) from None
        self.cut |= file.cut
        self.damaged += file.damaged

    def of(self, kind: Kind) -> list[Source]:
        return [source for source in self.tables if source.kind == kind]

    def listing(self) -> str:
        rows = [f"  {name} ({kind}): {count:,}" for (name, kind), count in self.held.items()]
        return "\n".join(sorted(rows))

    def _take(self, topic: Topic, arrival_s: float, data: bytes) -> None:
        name, kind = topic.name, full_name(topic.type)
        self.held[name, kind] += 1
        if len(self.held) + len(self.tables) > MAX_STREAMS:
            raise BagLimitError(f"has more than the limit of {MAX_STREAMS:,} topics and frames")
        if kind not in READERS:
            return
        try:
            message = decoder(kind, topic.definition, topic.encoding)(unpacked_message(data))
            found = list(READERS[kind](self, name, message))
        except _UNDECODABLE:
            self.unusable[name] += 1
            return
        for source, header, values in found:
            stamp_s = header.stamp.sec + header.stamp.nanosec / 1e9 if header else 0.0
            is_placed = source.kind not in ("pose", "transform") or math.hypot(*values[3:]) > 0.1
            if not (math.hypot(*values) < _LARGEST and is_placed and 0 <= arrival_s < _LATEST_S):
                self.unusable[name] += 1
                continue
            if source not in self.tables:
                file = self._scratch / f"table-{len(self.tables)}"
                self.tables[source] = Table(file, 2 + len(values))
            self.tables[source].add((arrival_s, stamp_s, *values))


Found = Iterator[tuple[Source, Any, tuple[float, ...]]]  # each with its header, if it has one


def _frame(name: str) -> str:
    return name.lstrip("/")


def _placed(point: Any, turn: Any) -> tuple[float, ...]:
    return point.x, point.y, point.z, turn.x, turn.y, turn.z, turn.w


def _pose(contents: Contents, topic: str, message: Any) -> Found:
    pose = getattr(message.pose, "pose", message.pose)  # without its covariance
    frames = _frame(message.header.frame_id), _frame(getattr(message, "child_frame_id", ""))
    yield Source("pose", topic, *frames), message.header, _placed(pose.position, pose.orientation)


def _twist(contents: Contents, topic: str, message: Any) -> Found:
    twist = getattr(message.twist, "twist", message.twist)
    source = Source("speed", topic, child=_frame(getattr(message, "child_frame_id", "")))
    yield source, message.header, (twist.linear.x, twist.linear.y, twist.angular.z)


def _odometry(contents: Contents, topic: str, message: Any) -> Found:
    yield from _pose(contents, topic, message)
    yield from _twist(contents, topic, message)


def _transforms(contents: Contents, topic: str, message: Any) -> Found:
    """One by itself is how motion capture gives a pose."""
    kind: Kind = "transform" if hasattr(message, "transforms") else "pose"
    for each in getattr(message, "transforms", [message]):
        source = Source(kind, topic, _frame(each.header.frame_id), _frame(each.child_frame_id))
        yield source, each.header, _placed(each.transform.translation, each.transform.rotation)


def _command(contents: Contents, topic: str, message: Any) -> Found:
    drive, header = getattr(message, "drive", message), getattr(message, "header", None)
    yield Source("command", topic), header, (drive.steering_angle, drive.speed)


def _scan(contents: Contents, topic: str, scan: Any) -> Found:
    if len(scan.ranges) > MAX_BEAMS:
        raise ValueError
    least_m = scan.range_min if scan.range_min > 0 else 0.0
    most_m = scan.range_max if least_m < scan.range_max < _NO_LIMIT_M else _NO_LIMIT_M
    unit_m, packed, nearest_m = pack_ranges(scan.ranges, least_m, most_m)
    start = contents.beams.tell()
    end = start + contents.beams.write(packed)
    values = scan.angle_min, scan.angle_increment, least_m, most_m, unit_m, nearest_m or 0.0
    yield Source("scan", topic, _frame(scan.header.frame_id)), scan.header, (*values, start, end)


READERS: dict[str, Callable[[Contents, str, Any], Found]] = {
    "nav_msgs/msg/Odometry": _odometry,
    "geometry_msgs/msg/PoseStamped": _pose,
    "geometry_msgs/msg/PoseWithCovarianceStamped": _pose,
    "geometry_msgs/msg/TransformStamped": _transforms,
    "tf2_msgs/msg/TFMessage": _transforms,
    "tf/msg/tfMessage": _transforms,
    "geometry_msgs/msg/TwistStamped": _twist,
    "geometry_msgs/msg/TwistWithCovarianceStamped": _twist,
    "ackermann_msgs/msg/AckermannDriveStamped": _command,
    "ackermann_msgs/msg/AckermannDrive": _command,
    "sensor_msgs/msg/LaserScan": _scan,
}
