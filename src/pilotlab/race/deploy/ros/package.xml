<?xml version="1.0"?>
<package format="3">
  <name>pilotlab_driver</name>
  <version>1.0.0</version>
  <description>A pilotlab driver, from /scan and /odom to /drive</description>
  <maintainer email="you@example.com">Your team</maintainer>
  <license>MIT</license>

  <exec_depend>ackermann_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
