"""A race as an MCAP file of standard ROS 2 messages, for Foxglove, PlotJuggler and the like."""

import heapq
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mcap.writer
import numpy as np
import shapely

from pilotlab.race.logs.laps import likely_car
from pilotlab.race.logs.ros_types import standard_types
from pilotlab.race.record.car_log import Floats, sent_commands
from pilotlab.race.record.logs import CarLog, DriveLog, Log, own_car
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.sim.car import load_car
from pilotlab.race.track.geometry import subtract
from pilotlab.race.track.model import Track

MAP, BODY, AXLE, LIDAR = "map", "body", "base_link", "laser"

_MAP_SIDE_CELLS = 2048  # at most
_FINEST_CELL_M = 0.025
_FREE, _WALL, _UNKNOWN = 0, 100, -1
_PATH_POSES = 20_000  # at most
_RAY_STEPS_DEG = (1, 0.5, 0.25, 0.1)
_LATCHED = "- {history: 1, depth: 1, reliability: 1, durability: 1, deadline: {sec: 0, nsec: 0}, "
_LATCHED += "lifespan: {sec: 0, nsec: 0}, liveliness: 0, liveliness_lease_duration: {sec: 0, "
_LATCHED += "nsec: 0}, avoid_ros_namespace_conventions: false}"
_MOTION = "time_s", "x_m", "y_m", "heading_rad", "vx_mps", "vy_mps", "yaw_rate_radps"
_COLOURS = {"car": (0.82, 0.09, 0.17), "opponent": (1.0, 0.48, 0.1), "obstacle": (0.91, 0.84, 0.66)}
_ONCE = ("/map", "/path", "/car", "/tf_static")

Sent = tuple[float, str, Any]  # a time, a topic and a message


def write_ros(recording: RaceRecording, path: Path) -> None:
    log, store = recording.log, standard_types()
    columns: dict[str, Floats] = {
        name: np.array(recording.columns[name], float)
        for name in _MOTION
        if name in recording.columns
    }
    streams = [_scene(log, columns), _motion(columns), _commands(log), _scans(log), _traffic(log)]
    origin_s = _origin_s(log, float(columns["time_s"][0]))
    channels: dict[str, int] = {}
    with path.open("wb") as file:
        writer = mcap.writer.Writer(file)
        writer.start(profile="ros2")
        for time_s, topic, message in heapq.merge(*streams, key=lambda sent: sent[0]):
            kind, time_ns = message.__msgtype__, round((origin_s + time_s) * 1e6) * 1000
            if topic not in channels:
                text = store.generate_msgdef(kind, ros_version=2)[0].encode()
                schema = writer.register_schema(kind, "ros2msg", text)
                about = {"offered_qos_profiles": _LATCHED if topic in _ONCE else ""}
                channels[topic] = writer.register_channel(topic, "cdr", schema, about)
            stamp = _new("builtin_interfaces/Time", *divmod(time_ns, 10**9))
            parts = getattr(message, "transforms", None) or getattr(message, "markers", None)
            for part in parts or [message, *getattr(message, "poses", ())]:
                part.header.stamp = stamp
            data = bytes(store.serialize_cdr(message, kind))
            writer.add_message(channels[topic], time_ns, data, time_ns)
        writer.finish()  # type: ignore[no-untyped-call]


def _origin_s(log: Log, first_s: float) -> float:
    """The log's own clock, where ROS can hold it: from 0 to the year 2038."""
    origin_s = 0.0
    if isinstance(log, CarLog):
        origin_s = log.start_time_s
        first_s = min([first_s, *(rows[0].time_s for rows in (log.commands, log.scans) if rows)])
    elif isinstance(log, DriveLog):
        first_s = 0
    return origin_s if 0 <= origin_s + first_s < 2e9 else -first_s


def _new(kind: str, *values: Any, **fields: Any) -> Any:
    return standard_types().types[kind.replace("/", "/msg/")](*values, **fields)


def _header(frame: str) -> Any:
    return _new("std_msgs/Header", None, frame)  # stamped as it is written


def _vector(x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Any:
    return _new("geometry_msgs/Vector3", x, y, z)


def _turn(heading: float) -> Any:
    return _new("geometry_msgs/Quaternion", 0.0, 0.0, math.sin(heading / 2), math.cos(heading / 2))


def _pose(x: float, y: float, heading: float = 0.0) -> Any:
    return _new("geometry_msgs/Pose", _new("geometry_msgs/Point", x, y, 0.0), _turn(heading))


def _tf(*links: tuple[str, str, float, float, float]) -> Any:
    transforms = []
    for parent, child, x, y, heading in links:
        move = _new("geometry_msgs/Transform", _vector(x, y), _turn(heading))
        transforms.append(_new("geometry_msgs/TransformStamped", _header(parent), child, move))
    return _new("tf2_msgs/TFMessage", transforms)


def _scene(log: Log, columns: dict[str, Floats]) -> Iterator[Sent]:
    time_s = float(columns["time_s"][0])
    car = own_car(log) or (
        likely_car(log.track, log.car_length_m) if log.track else load_car("f1tenth")
    )
    links = [(BODY, AXLE, -car.rear_axle_m, 0.0, 0.0)]
    if isinstance(log, CarLog):
        links.append((BODY, LIDAR, *log.lidar, 0.0))
    yield time_s, "/tf_static", _tf(*links)
    if log.track:
        yield time_s, "/map", _grid(log.track)
    size = log.car_length_m or car.length_m, log.car_width_m or car.width_m
    yield time_s, "/car", _box("car", BODY, _pose(0.0, 0.0), *size)
    poses = np.column_stack([columns[name] for name in ("x_m", "y_m", "heading_rad")])
    path = [
        _new("geometry_msgs/PoseStamped", _header(MAP), _pose(*row))
        for row in poses[:: -(-len(poses) // _PATH_POSES)].tolist()
    ]
    yield time_s, "/path", _new("nav_msgs/Path", _header(MAP), path)


def _grid(track: Track) -> Any:
    """The road is free, its edge is occupied, and all else is unknown."""
    from scipy.ndimage import binary_dilation

    road = shapely.union_all([subtract(each.footprint, each.obstacles) for each in track.pieces])
    low, high = np.reshape(road.bounds, (2, 2))
    cell_m = max(float(max(high - low)) / (_MAP_SIDE_CELLS - 7), _FINEST_CELL_M)
    low -= 3 * cell_m
    width, height = (np.ceil((high - low) / cell_m).astype(int) + 3).tolist()
    xs, ys = (
        edge + cell_m * (np.arange(n) + 0.5) for edge, n in zip(low, (width, height), strict=True)
    )
    shapely.prepare(road)
    free = shapely.intersects_xy(road, xs[None, :], ys[:, None])
    cells = np.select([free, binary_dilation(free, iterations=2)], [_FREE, _WALL], _UNKNOWN)
    corner, loaded = _pose(*(low + track.origin)), _new("builtin_interfaces/Time", 0, 0)
    about = _new("nav_msgs/MapMetaData", loaded, cell_m, width, height, corner)
    return _new("nav_msgs/OccupancyGrid", _header(MAP), about, cells.astype(np.int8).ravel())


def _box(kind: str, frame: str, pose: Any, length_m: float, width_m: float) -> Any:
    header, none = _header(frame), np.empty(0, np.uint8)
    unstamped = _new("std_msgs/Header", _new("builtin_interfaces/Time", 0, 0), "")
    return _new(
        "visualization_msgs/Marker",
        header=header,
        **{"ns": kind, "id": 0, "type": 1, "action": 0},  # add a cube
        pose=pose,
        scale=_vector(length_m, width_m, width_m / 2),
        color=_new("std_msgs/ColorRGBA", *_COLOURS[kind], 1.0),
        lifetime=_new("builtin_interfaces/Duration", 0, 0),
        frame_locked=True,
        **{"points": [], "colors": [], "uv_coordinates": [], "text": ""},
        **{"texture_resource": "", "mesh_resource": "", "mesh_use_embedded_materials": False},
        texture=_new("sensor_msgs/CompressedImage", unstamped, "", none),
        mesh_file=_new("visualization_msgs/MeshFile", "", none),
    )


def _motion(columns: dict[str, Floats]) -> Iterator[Sent]:
    """Odometry only where the velocity was recorded."""
    missing = np.full(len(columns["time_s"]), np.nan)
    unknown = np.zeros(36)
    for row in np.column_stack([columns.get(name, missing) for name in _MOTION]):
        time_s, x, y, heading, vx, vy, yaw_rate = row.tolist()
        pose = _pose(x, y, heading)
        yield time_s, "/tf", _tf((MAP, BODY, x, y, heading))
        yield time_s, "/pose", _new("geometry_msgs/PoseStamped", _header(MAP), pose)
        if not math.isnan(vx + vy + yaw_rate):
            own = complex(vx, vy) * complex(math.cos(heading), -math.sin(heading))
            twist = _new("geometry_msgs/Twist", _vector(own.real, own.imag), _vector(z=yaw_rate))
            pose = _new("geometry_msgs/PoseWithCovariance", pose, unknown)
            twist = _new("geometry_msgs/TwistWithCovariance", twist, unknown)
            yield time_s, "/odom", _new("nav_msgs/Odometry", _header(MAP), BODY, pose, twist)


def _traffic(log: Log) -> Iterator[Sent]:
    if not (isinstance(log, DriveLog) and log.traffic):
        return
    for sample in log.frames:
        markers = []
        for number, body in enumerate(sample.traffic.bodies if sample.traffic else ()):
            kind = "opponent" if number < log.traffic.opponents else "obstacle"
            pose = _pose(body.x_m, body.y_m, body.heading_rad)
            marker = _box(kind, MAP, pose, body.length_m, body.width_m)
            marker.id, marker.action = number, marker.ADD if body.present else marker.DELETE
            markers.append(marker)
        yield sample.tick / log.tick_hz, "/traffic", _new("visualization_msgs/MarkerArray", markers)


def _commands(log: Log) -> Iterator[Sent]:
    for each in sent_commands(log):
        drive = _new("ackermann_msgs/AckermannDrive", each.steering_rad, 0.0, each.speed_mps, 0, 0)
        message = _new("ackermann_msgs/AckermannDriveStamped", _header(AXLE), drive)
        yield each.time_s, "/drive", message


def _scan(first: float, step: float, least: float, most: float, ranges: Any) -> Any:
    angles = first, first + step * (len(ranges) - 1), step
    lists = ranges, np.empty(0, np.float32)
    return _new("sensor_msgs/LaserScan", _header(LIDAR), *angles, 0.0, 0.0, least, most, *lists)


def _scans(log: Log) -> Iterator[Sent]:
    if isinstance(log, DriveLog):
        yield from _rays(log)
    for scan in log.scans if isinstance(log, CarLog) else ():
        limits = scan.range_min_m, scan.range_max_m
        message = _scan(scan.angle_min_rad, scan.angle_step_rad, *limits, scan.ranges_m())
        yield scan.time_s, "/scan", message


def _rays(log: DriveLog) -> Iterator[Sent]:
    """A scan's beams are evenly spaced, so those between a driver's few rays are NaN."""
    rays = [sensor for sensor in log.sensors if sensor.kind == "ray"]
    if not rays:
        return
    angles, reach = np.array([(ray.angle_deg or 0, ray.range_m or 0) for ray in rays]).T
    fits = (s for s in _RAY_STEPS_DEG if np.allclose(angles / s, np.rint(angles / s)))
    step = next(fits, _RAY_STEPS_DEG[-1])
    beams = np.rint((angles - angles.min()) / step).astype(int)
    sweep = math.radians(angles.min()), math.radians(step), 0.0, float(reach.max())
    for decision in {frame.decision.tick: frame.decision for frame in log.frames}.values():
        if hits := decision.rays:
            time_s, ranges = decision.tick / log.tick_hz, np.full(beams.max() + 1, np.nan, "f4")
            distances = np.array(hits.distance_m)
            ranges[beams] = np.where(distances < reach * (1 - 1e-6), distances, np.inf)
            place = hits.sensor_x_m, hits.sensor_y_m, hits.sensor_heading_rad
            yield time_s, "/tf", _tf((MAP, LIDAR, *place))
            yield time_s, "/scan", _scan(*sweep, ranges)
