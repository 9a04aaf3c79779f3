"""A ROS 2 node that drives from /scan and /odom to /drive, and stops when either falls silent."""

from __future__ import annotations

import math
import signal
import time

import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from nav_msgs.msg import Odometry
from pilotlab_driver.driver import Driver
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import LaserScan

PARAMETERS = {"max_speed": 2.0, "timeout": 0.1, "lidar_yaw": 0.0, "lidar_upside_down": False}
WATCH_S = 0.02  # between two stops, while nothing arrives


class DriverNode:
    """Ages are by the computer's steady clock, which a stalled or reset ROS clock cannot fool."""

    def __init__(self) -> None:
        self.node = rclpy.create_node("pilotlab_driver")
        for name, default in PARAMETERS.items():
            self.node.declare_parameter(name, default)
        self.driver = Driver()
        self.speed = self.yaw_rate = self.steering_angle = 0.0
        self.scan_time = self.odometry_time = self.command_time = -math.inf
        self.stopped_because: str | None = None
        self.publisher = self.node.create_publisher(AckermannDriveStamped, "/drive", 1)
        # Only the newest message counts. Best effort hears reliable publishers too.
        newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.node.create_subscription(Odometry, "/odom", self.on_odometry, newest)
        self.node.create_subscription(LaserScan, "/scan", self.on_scan, newest)

    def on_odometry(self, odometry: Odometry) -> None:
        twist = odometry.twist.twist
        self.speed, self.yaw_rate = twist.linear.x, twist.angular.z
        self.odometry_time = time.monotonic()

    def on_scan(self, scan: LaserScan) -> None:
        now = time.monotonic()
        dt, self.scan_time = min(now - self.scan_time, self._setting("timeout")), now
        if self._is_stale(self.odometry_time):
            self.command(0.0, "no odometry arrives")
            return
        sense = -1 if self._setting("lidar_upside_down") else 1
        self.steering_angle, speed = self.driver.drive(
            scan.ranges,
            self._setting("lidar_yaw") + sense * scan.angle_min,
            sense * scan.angle_increment,
            self.speed,
            self.yaw_rate,
            dt,
            range_min=scan.range_min,
            range_max=scan.range_max,
        )
        cap = self._setting("max_speed")
        self.command(min(speed, cap) if cap > 0 else 0.0, self.driver.stopped_because)

    def watch(self) -> None:
        if self._is_stale(self.scan_time) and time.monotonic() - self.command_time >= WATCH_S:
            self.command(0.0, "no scan arrives")

    def command(self, speed: float, stopped_because: str | None) -> None:
        message = AckermannDriveStamped()
        message.header.stamp = self.node.get_clock().now().to_msg()
        message.header.frame_id = "base_link"
        message.drive.steering_angle, message.drive.speed = self.steering_angle, speed
        self.publisher.publish(message)
        self.command_time = time.monotonic()
        if stopped_because != self.stopped_because:
            self.stopped_because = stopped_because
            said = f"Stopping: {stopped_because}." if stopped_because else "Driving."
            self.node.get_logger().info(said)

    def _setting(self, name: str) -> float:
        return float(self.node.get_parameter(name).value)

    def _is_stale(self, then: float) -> bool:
        return not time.monotonic() - then < self._setting("timeout")


def main() -> None:
    rclpy.init()
    # These replace rclpy's handlers, which shut it down before a last stop could be sent.
    signals, endings = [], [signal.SIGINT, signal.SIGTERM]
    # A lost SSH connection ends the node too, unless it runs under nohup.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        endings.append(signal.SIGHUP)
    for number in endings:
        signal.signal(number, lambda number, _: signals.append(number))
    driver = DriverNode()
    try:
        while not signals:
            rclpy.spin_once(driver.node, timeout_sec=WATCH_S)
            driver.watch()
    finally:
        driver.command(0.0, "the node is ending")
        time.sleep(5 * WATCH_S)  # for that message to leave
        driver.node.destroy_node()
        rclpy.shutdown()
