"""Bags as `rosbags` writes them, in each of its formats."""

import math
from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

FORMATS = ("mcap", "sqlite3", "ros1")
EPOCH_S = 1_700_000_000
REAR_AXLE_M = 0.17145

_DRIVE = "steering_angle steering_angle_velocity speed acceleration jerk"
_MORE = {
    "ackermann_msgs/msg/AckermannDrive": "\n".join(f"float32 {name}" for name in _DRIVE.split()),
    "ackermann_msgs/msg/AckermannDriveStamped": "std_msgs/Header header\nAckermannDrive drive",
    "tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms",
}


@cache
def types_of(is_ros1):
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_FOXY)
    for name, text in _MORE.items():
        store.register(get_types_from_msg(text, name))
    return store


class Bag:
    """Each method writes a message, which arrives at its stamp unless `arrival_s` is set."""

    def __init__(self, folder, kind="mcap", packing=None):
        self._is_ros1 = kind == "ros1"
        self._store, self._connections, self.arrival_s = types_of(self._is_ros1), {}, None
        self.path = folder / ("run.bag" if self._is_ros1 else "run")
        if self._is_ros1:
            self._writer = rosbag1.Writer(self.path)
        else:
            plugin = rosbag2.StoragePlugin[kind.upper()]
            self._writer = rosbag2.Writer(self.path, version=9, storage_plugin=plugin)
        if packing and self._is_ros1:
            self._writer.set_compression(rosbag1.Writer.CompressionFormat[packing])
        elif packing:
            zstd = rosbag2.CompressionFormat.ZSTD
            self._writer.set_compression(rosbag2.CompressionMode[packing], zstd)

    def __enter__(self):
        self._writer.open()
        return self

    def __exit__(self, *_):
        self._writer.close()

    def new(self, kind, *values):
        return self._store.types[kind.replace("/", "/msg/")](*values)

    def write(self, topic, time_s, message):
        kind = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=self._store
            )
        pack = self._store.serialize_ros1 if self._is_ros1 else self._store.serialize_cdr
        arrival_ns = _ns(time_s if self.arrival_s is None else self.arrival_s)
        self._writer.write(self._connections[topic], arrival_ns, pack(message, kind))

    def odometry(self, topic, time_s, pose, twist=(0, 0, 0), frames=("map", "base_link")):
        placed = self.new("geometry_msgs/PoseWithCovariance", self._pose(*pose), np.zeros(36))
        parts = self._vector(twist[0], twist[1], 0), self._vector(0, 0, twist[2])
        moving = self.new("geometry_msgs/Twist", *parts)
        moving = self.new("geometry_msgs/TwistWithCovariance", moving, np.zeros(36))
        header = self._header(time_s, frames[0])
        self.write(topic, time_s, self.new("nav_msgs/Odometry", header, frames[1], placed, moving))

    def pose(self, topic, time_s, pose):
        fields = self._header(time_s, "map"), self._pose(*pose)
        self.write(topic, time_s, self.new("geometry_msgs/PoseStamped", *fields))

    def transform(self, topic, time_s, parent, child, pose, turn=None):
        turn = self.new("geometry_msgs/Quaternion", *turn) if turn else self._turn(pose[2])
        move = self.new("geometry_msgs/Transform", self._vector(*pose[:2], 0), turn)
        link = self.new("geometry_msgs/TransformStamped", self._header(time_s, parent), child, move)
        self.write(topic, time_s, self.new("tf2_msgs/TFMessage", [link]))

    def drive(self, topic, time_s, steering, speed, stamped=True):
        drive = self.new("ackermann_msgs/AckermannDrive", steering, 0, speed, 0, 0)
        header = self._header(time_s if stamped else -EPOCH_S, "")
        self.write(topic, time_s, self.new("ackermann_msgs/AckermannDriveStamped", header, drive))

    def scan(self, topic, time_s, ranges, first=-2.35, last=2.35):
        angles = first, last, (last - first) / (len(ranges) - 1)
        lists = np.asarray(ranges, np.float32), np.empty(0, np.float32)
        fields = self._header(time_s, "laser"), *angles, 0, 0, 0.06, 30, *lists
        self.write(topic, time_s, self.new("sensor_msgs/LaserScan", *fields))

    def _header(self, time_s, frame):
        stamp = self.new("builtin_interfaces/Time", *divmod(_ns(time_s), 10**9))
        return self.new("std_msgs/Header", *[0] * self._is_ros1, stamp, frame)

    def _vector(self, *values):
        return self.new("geometry_msgs/Vector3", *values)

    def _turn(self, heading):
        half = heading / 2
        return self.new("geometry_msgs/Quaternion", 0, 0, math.sin(half), math.cos(half))

    def _pose(self, x, y, heading):
        point = self.new("geometry_msgs/Point", x, y, 0)
        return self.new("geometry_msgs/Pose", point, self._turn(heading))


def _ns(time_s):
    return EPOCH_S * 10**9 + round(time_s * 1e9)


def rear_axle(x, y, heading):
    return x - REAR_AXLE_M * math.cos(heading), y - REAR_AXLE_M * math.sin(heading), heading
