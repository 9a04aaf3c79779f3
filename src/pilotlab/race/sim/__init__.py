"""The 60 Hz simulation: car, sensors, network and walls."""
