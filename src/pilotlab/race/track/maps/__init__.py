"""Deriving a track from a ROS occupancy map."""
