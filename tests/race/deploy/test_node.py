"""The deployed node's `main`, with rosbags' ROS 2 messages passing through their wire format.

rclpy comes only with a ROS installation, so `Ros` stands in for it, and for the clock.
"""

import importlib
import signal
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from lxml import etree
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from pilotlab import race
from tests.race.deploy.world import HOKUYO, ask, corridor, deployed, reckless, scan

TYPES = get_typestore(Stores.ROS2_FOXY)
for name, fields in {
    "AckermannDrive": "float32 steering_angle\nfloat32 steering_angle_velocity\nfloat32 speed\n"
    "float32 acceleration\nfloat32 jerk",
    "AckermannDriveStamped": "std_msgs/Header header\nAckermannDrive drive",
}.items():
    TYPES.register(get_types_from_msg(fields, f"ackermann_msgs/msg/{name}"))
SCAN, ODOMETRY = "sensor_msgs/msg/LaserScan", "nav_msgs/msg/Odometry"
DRIVE = "ackermann_msgs/msg/AckermannDriveStamped"
ROAD = scan(corridor(left=3))


def blank(kind):
    """All zeros, as rclpy makes a message."""
    values = {}
    for name, (node, detail) in TYPES.fielddefs[kind][1]:
        if node.name == "NAME":
            values[name] = blank(detail)
        elif node.name == "BASE":
            values[name] = "" if detail[0] == "string" else 0
        else:
            values[name] = np.zeros(detail[1], detail[0][1][0])
    return TYPES.types[kind](**values)


def wired(message):
    kind = message.__msgtype__
    return TYPES.deserialize_cdr(TYPES.serialize_cdr(message, kind), kind)


def laser(ranges=ROAD, angles=HOKUYO):
    message = blank(SCAN)
    message.angle_min, message.angle_increment = angles[0], angles[1] - angles[0]
    message.range_min, message.range_max, message.ranges = 0.06, 30.0, np.float32(ranges)
    return "/scan", message


def odometry(speed=2.0):
    message = blank(ODOMETRY)
    message.twist.twist.linear.x = speed
    return "/odom", message


class Ros:
    """Delivers (seconds, (topic, message)) in order, and sends Ctrl-C at `end_s`."""

    def __init__(self, events, end_s, parameters):
        self.events, self.end_s = sorted(events, key=lambda event: event[0]), end_s
        self.parameters, self.callbacks, self.handlers = parameters, {}, {}
        self.time_s, self.sent, self.log, self.is_up = 0.0, [], [], False

    def init(self):
        self.is_up = True

    def shutdown(self):
        self.is_up = False

    def spin_once(self, _, timeout_sec):
        if self.events and self.events[0][0] <= self.time_s + timeout_sec:
            self.time_s, (topic, message) = self.events.pop(0)
            kind, callback = self.callbacks[topic]
            assert message.__msgtype__ == kind
            callback(wired(message))
        else:
            self.time_s += timeout_sec
        if self.time_s >= self.end_s:
            self.handlers[signal.SIGINT](signal.SIGINT, None)

    def create_node(self, _):
        stamp = SimpleNamespace(to_msg=lambda: blank("builtin_interfaces/msg/Time"))
        return SimpleNamespace(
            declare_parameter=self.parameters.setdefault,
            get_parameter=lambda name: SimpleNamespace(value=self.parameters[name]),
            create_publisher=lambda _, topic, depth: {"/drive": self}[topic],
            create_subscription=lambda kind, topic, callback, qos: self.callbacks.update(
                {topic: (kind, callback)}
            ),
            get_clock=lambda: SimpleNamespace(now=lambda: stamp),
            get_logger=lambda: SimpleNamespace(info=self.log.append),
            destroy_node=self.callbacks.clear,
        )

    def publish(self, message):
        assert self.is_up
        # rclpy refuses any other type for these fields.
        assert type(message.drive.steering_angle) is type(message.drive.speed) is float
        drive = wired(message).drive
        self.sent.append((self.time_s, drive.steering_angle, drive.speed))

    def speeds(self, start_s, end_s):
        return [speed for time_s, _, speed in self.sent if start_s <= time_s < end_s]


@pytest.fixture
def run(tmp_path, monkeypatch):
    race.deploy_policy(reckless(), tmp_path / "car")
    monkeypatch.syspath_prepend(tmp_path / "car/pilotlab_driver")
    qos = SimpleNamespace(QoSProfile=dict, ReliabilityPolicy=SimpleNamespace(BEST_EFFORT=2))
    for name, module in {
        "rclpy": SimpleNamespace(),
        "rclpy.qos": qos,
        "ackermann_msgs.msg": SimpleNamespace(AckermannDriveStamped=lambda: blank(DRIVE)),
        "nav_msgs.msg": SimpleNamespace(Odometry=ODOMETRY),
        "sensor_msgs.msg": SimpleNamespace(LaserScan=SCAN),
    }.items():
        monkeypatch.setitem(sys.modules, name, module)
    node = importlib.import_module("pilotlab_driver.node")

    def run_node(events, end_s=1.0, **parameters):
        node.rclpy = run_node.ros = ros = Ros(events, end_s, parameters)
        node.time = SimpleNamespace(monotonic=lambda: ros.time_s, sleep=lambda _: None)
        node.signal = SimpleNamespace(**vars(signal) | {"signal": ros.handlers.__setitem__})
        node.main()
        return ros

    yield run_node
    for name in [name for name in sys.modules if name.startswith("pilotlab_driver")]:
        del sys.modules[name]


def at_40_hz(event, start_s=0.0, end_s=1.0):
    return [(time_s, event) for time_s in np.arange(start_s, end_s, 0.025).tolist()]


def test_it_sends_the_drivers_command_under_the_cap(run, tmp_path):
    events = at_40_hz(odometry()) + at_40_hz(laser())
    steering, speed = ask(deployed(reckless(), tmp_path / "plain"), ROAD)
    for parameters, wanted in (
        ({}, 2),
        ({"max_speed": 3}, 3),
        ({"max_speed": 9.0}, speed),
        ({"max_speed": -1.0}, 0),
        ({"max_speed": np.nan}, 0),
    ):
        _, *commands, last = run(events, **parameters).sent
        np.testing.assert_allclose(np.array(commands)[:, 1:], [[steering, wanted]] * 40, atol=1e-6)
        assert last[2] == 0


@pytest.mark.parametrize("silent", ["scan", "odometry"])
def test_it_stops_before_the_first_message_and_while_they_cease(run, silent):
    steady, broken = (odometry(), laser()) if silent == "scan" else (laser(), odometry())
    ros = run(at_40_hz(steady) + at_40_hz(broken, 0.1, 0.39) + at_40_hz(broken, 0.8))
    assert set(ros.speeds(0, 0.1)) == set(ros.speeds(0.375 + 0.1 + 0.03, 0.8)) == {0}
    assert len(ros.speeds(0.5, 0.8)) >= 10
    assert set(ros.speeds(0.13, 0.47)) == set(ros.speeds(0.83, 0.99)) == {2}
    assert f"Stopping: no {silent} arrives." in ros.log


def test_it_stops_when_everything_ceases(run):
    ros = run([(0.0, odometry()), (0.01, laser())])
    (_, steering, speed), (stop_s, held, stop), *_ = ros.sent[1:]
    assert (speed, held, stop) == (2, steering, 0)
    assert 0.11 <= stop_s <= 0.131


def test_bad_messages_stop_it_and_echoes_below_range_min_do_not(run):
    ahead = abs(HOKUYO) < 0.02
    for speed, ranges, wanted in (
        (np.nan, ROAD, 0),
        (2.0, [], 0),
        (2.0, np.where(ahead, -np.inf, ROAD), 0),
        (2.0, np.where(ahead, 0.01, ROAD), 2),
    ):
        ros = run(at_40_hz(odometry(speed), 0, 0.1) + at_40_hz(laser(ranges), 0, 0.1), 0.1)
        assert set(ros.speeds(0.01, 0.09)) == {wanted}
        assert np.isfinite(ros.sent).all()


def test_a_turned_or_upturned_lidar_steers_the_same(run):
    def steering(event, **parameters):
        return run([(0.0, odometry()), (0.01, event)], 0.01, **parameters).sent[-1][1]

    plain = steering(laser())
    assert plain > 0
    assert steering(laser(ROAD[::-1]), lidar_upside_down=True) == pytest.approx(plain)
    assert steering(laser(ROAD, HOKUYO - 1), lidar_yaw=1.0) == pytest.approx(plain)


def test_an_error_ends_it_with_a_stop(run):
    with pytest.raises(KeyError):
        run([(0.0, odometry()), (0.01, laser()), (0.02, ("/unheard", None))])
    assert [speed for *_, speed in run.ros.sent[-2:]] == [2, 0]


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs SIGHUP")
@pytest.mark.parametrize(("before", "ends"), [(signal.SIG_DFL, True), (signal.SIG_IGN, False)])
def test_a_hang_up_ends_it_as_ctrl_c_does_unless_under_nohup(run, monkeypatch, before, ends):
    monkeypatch.setattr(signal, "getsignal", lambda _: before)
    assert (signal.SIGHUP in run([], end_s=0.1).handlers) == ends


def test_the_package_declares_what_the_node_imports():
    files = race.deploy_policy("f1tenth").files
    manifest = etree.fromstring(files["pilotlab_driver/package.xml"])
    lines = files["pilotlab_driver/pilotlab_driver/node.py"].decode().splitlines()
    imported = {line.split()[1].split(".")[0] for line in lines if line.startswith("from ")}
    declared = {*manifest.xpath("exec_depend/text()"), manifest.findtext("name")}
    assert imported - sys.stdlib_module_names == declared - {"python3-numpy"}
