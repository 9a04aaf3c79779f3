"""What goes onto a real car: a driver in plain NumPy, its ROS 2 package, and the same in ONNX."""
